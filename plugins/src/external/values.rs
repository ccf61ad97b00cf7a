//! The types that the table's functions take and answer, and what each is in C.

use simoun_image::Oop;

use super::call::Call;

pub trait FromC {
    type C;
    fn from_c(value: Self::C, call: &Call) -> Self;
}

pub trait IntoC {
    type C: Default;
    fn into_c(self) -> Self::C;
}

/// An oop of which only the tag is looked at, so that it may be any word.
pub struct Raw(pub u64);

impl Raw {
    pub fn immediate(self) -> Option<Oop> {
        Oop::immediate(self.0)
    }
}

impl FromC for Raw {
    type C = u64;
    fn from_c(bits: u64, _: &Call) -> Raw {
        Raw(bits)
    }
}

/// A plugin may go on with the zero that a failed function answered. That is taken for nil.
impl FromC for Oop {
    type C = u64;
    fn from_c(bits: u64, call: &Call) -> Oop {
        // SAFETY: a plugin is trusted to pass only oops that it was given, and none has moved since.
        if bits == 0 { call.heap().nil() } else { call.heap().follow(unsafe { Oop::from_raw(bits) }) }
    }
}

impl IntoC for Oop {
    type C = u64;
    fn into_c(self) -> u64 {
        self.bits()
    }
}

impl FromC for bool {
    type C = isize;
    fn from_c(flag: isize, _: &Call) -> bool {
        flag != 0
    }
}

impl IntoC for bool {
    type C = isize;
    fn into_c(self) -> isize {
        self.into()
    }
}

impl IntoC for () {
    type C = isize;
    fn into_c(self) -> isize {
        0
    }
}

macro_rules! unchanged {
    ($($type:ty),*) => {$(
        impl FromC for $type {
            type C = $type;
            fn from_c(value: $type, _: &Call) -> $type {
                value
            }
        }

        impl IntoC for $type {
            type C = $type;
            fn into_c(self) -> $type {
                self
            }
        }
    )*};
}
unchanged!(i32, u32, i64, u64, isize, usize, f64);
