//! Calling a C function whose arguments all travel in registers.
//!
//! Both processors fill the integer and the float registers independently, and a function ignores those
//! that it has no parameter for. So one signature that fills them all does for every such function.

use super::INTEGER_REGISTERS;

const FLOAT_REGISTERS: usize = 8;
/// As many as x86-64 has. ARM64 has two more.
const INTEGERS_USED: usize = 6;
const _: () = assert!(INTEGERS_USED <= INTEGER_REGISTERS);

/// The `...` has x86-64 also say how many float registers are in use, in case the function is variadic.
type Function<Result> =
    unsafe extern "C" fn(u64, u64, u64, u64, u64, u64, f64, f64, f64, f64, f64, f64, f64, f64, ...) -> Result;

#[derive(Default)]
pub struct Registers {
    integers: [u64; INTEGERS_USED],
    floats: [f64; FLOAT_REGISTERS],
    integer_count: usize,
    float_count: usize,
}

impl Registers {
    pub fn can_hold(integers: usize, floats: usize) -> bool {
        integers <= INTEGERS_USED && floats <= FLOAT_REGISTERS
    }

    /// A narrow integer has been extended, and a single float is in the low half. Panics if the
    /// registers are full.
    #[inline]
    pub fn add(&mut self, bits: u64, is_float: bool) {
        if is_float {
            self.floats[self.float_count] = f64::from_bits(bits);
            self.float_count += 1;
        } else {
            self.integers[self.integer_count] = bits;
            self.integer_count += 1;
        }
    }

    /// Answers the whole register that the result is in.
    ///
    /// # Safety
    /// A function is at `address`, takes the values that were added, and answers no structure.
    #[inline]
    pub unsafe fn call(&self, address: usize, answers_float: bool) -> u64 {
        // SAFETY: the caller's promise.
        unsafe {
            if answers_float { self.call_for::<f64>(address).to_bits() } else { self.call_for(address) }
        }
    }

    #[inline(always)]
    unsafe fn call_for<Result>(&self, address: usize) -> Result {
        let ([a, b, c, d, e, f], [s, t, u, v, w, x, y, z]) = (self.integers, self.floats);
        let code = std::ptr::with_exposed_provenance::<()>(address);
        // SAFETY: the promise of `call`'s caller, and the conventions that this file opens with.
        unsafe {
            std::mem::transmute::<*const (), Function<Result>>(code)(a, b, c, d, e, f, s, t, u, v, w, x, y, z)
        }
    }
}
