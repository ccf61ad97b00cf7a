//! Calling a C function whose arguments all travel in registers, without the cost of `libffi`.
//!
//! Both processors fill the integer and the float registers independently, and a function ignores those
//! that it has no parameter for. So one signature that fills them all does for every such function.

/// As many as x86-64 has. ARM64 has two more.
const INTEGERS: usize = 6;
const FLOATS: usize = 8;

/// The `...` has x86-64 also say how many float registers are in use, in case the function is variadic.
type Function<Result> =
    unsafe extern "C" fn(u64, u64, u64, u64, u64, u64, f64, f64, f64, f64, f64, f64, f64, f64, ...) -> Result;

/// How a value travels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Register {
    Integer,
    Float,
}

/// Where a function takes its arguments, and leaves its result.
pub struct InRegisters {
    /// For each parameter, its place among the integer registers and then the float ones.
    places: Vec<usize>,
    result: Register,
}

impl InRegisters {
    /// `None` if there are too many parameters, or if one of them is `None`.
    pub fn plan(parameters: impl Iterator<Item = Option<Register>>, result: Register) -> Option<InRegisters> {
        let (mut integers, mut floats) = (0..INTEGERS, INTEGERS..INTEGERS + FLOATS);
        let places =
            parameters.map(|each| if each? == Register::Float { floats.next() } else { integers.next() });
        Some(InRegisters { places: places.collect::<Option<_>>()?, result })
    }

    /// A narrow integer has been extended, and a single float is in the low half of its word. Answers the
    /// whole register that the result is in.
    ///
    /// # Safety
    /// A function with these parameters and this result is at `address`.
    #[inline]
    pub unsafe fn call(&self, address: usize, arguments: &[u64]) -> u64 {
        let mut registers = [0; INTEGERS + FLOATS];
        self.places.iter().zip(arguments).for_each(|(&place, &bits)| registers[place] = bits);
        // SAFETY: the caller's promise.
        unsafe {
            match self.result {
                Register::Integer => call_with(address, registers),
                Register::Float => call_with::<f64>(address, registers).to_bits(),
            }
        }
    }
}

#[inline(always)]
unsafe fn call_with<Result>(address: usize, registers: [u64; INTEGERS + FLOATS]) -> Result {
    let [a, b, c, d, e, f, floats @ ..] = registers;
    let [s, t, u, v, w, x, y, z] = floats.map(f64::from_bits);
    let code = std::ptr::with_exposed_provenance::<()>(address);
    // SAFETY: the promise of `call`'s caller, and the conventions that this file opens with.
    unsafe {
        std::mem::transmute::<*const (), Function<Result>>(code)(a, b, c, d, e, f, s, t, u, v, w, x, y, z)
    }
}
