//! The types that a primitive can take and answer.

use simoun_image::{Heap, Oop};

use crate::common::{Answer, Failure, Transfer};
use crate::stack::Arguments;

/// A type that a receiver or an argument can be asked for as.
pub trait FromOop: Sized {
    fn from_oop(heap: &Heap, oop: Oop) -> Option<Self>;
}

/// A type that a primitive can answer. `()` answers the receiver, and `None` nil.
pub trait IntoAnswer: Sized {
    fn into_oop(self, heap: &mut Heap, receiver: Oop) -> Oop;

    #[inline(always)]
    fn into_transfer(self, heap: &mut Heap, receiver: Oop) -> Transfer {
        Transfer::returning(self.into_oop(heap, receiver))
    }
}

impl FromOop for Oop {
    #[inline(always)]
    fn from_oop(heap: &Heap, oop: Oop) -> Option<Oop> {
        Some(heap.follow(oop))
    }
}

impl FromOop for bool {
    #[inline(always)]
    fn from_oop(heap: &Heap, oop: Oop) -> Option<bool> {
        heap.boolean_value(oop)
    }
}

/// Floats only: an integer is not converted.
impl FromOop for f64 {
    #[inline(always)]
    fn from_oop(heap: &Heap, oop: Oop) -> Option<f64> {
        heap.float_value(oop)
    }
}

/// `None` for nil.
impl<T: FromOop> FromOop for Option<T> {
    #[inline(always)]
    fn from_oop(heap: &Heap, oop: Oop) -> Option<Option<T>> {
        if oop == heap.nil() { Some(None) } else { T::from_oop(heap, oop).map(Some) }
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        /// A small or a large integer in this type's range.
        impl FromOop for $type {
            #[inline(always)]
            fn from_oop(heap: &Heap, oop: Oop) -> Option<$type> {
                heap.integer_value(oop)
            }
        }

        impl IntoAnswer for $type {
            #[inline(always)]
            fn into_oop(self, heap: &mut Heap, _: Oop) -> Oop {
                heap.integer(self as i128)
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, i128);

impl IntoAnswer for Oop {
    #[inline(always)]
    fn into_oop(self, _: &mut Heap, _: Oop) -> Oop {
        self
    }
}

impl IntoAnswer for () {
    #[inline(always)]
    fn into_oop(self, _: &mut Heap, receiver: Oop) -> Oop {
        receiver
    }
}

impl IntoAnswer for bool {
    #[inline(always)]
    fn into_oop(self, heap: &mut Heap, _: Oop) -> Oop {
        heap.boolean(self)
    }
}

impl IntoAnswer for f64 {
    #[inline(always)]
    fn into_oop(self, heap: &mut Heap, _: Oop) -> Oop {
        heap.float(self)
    }
}

/// Its UTF-8 bytes, as a ByteString.
impl IntoAnswer for String {
    fn into_oop(self, heap: &mut Heap, _: Oop) -> Oop {
        heap.new_string(self.as_bytes())
    }
}

impl<T: IntoAnswer> IntoAnswer for Option<T> {
    #[inline(always)]
    fn into_oop(self, heap: &mut Heap, receiver: Oop) -> Oop {
        self.map_or(heap.nil(), |value| value.into_oop(heap, receiver))
    }
}

/// For the VM's own primitives that activate something or switch process.
impl IntoAnswer for Transfer {
    fn into_oop(self, _: &mut Heap, receiver: Oop) -> Oop {
        if self.target == Transfer::RETURN { self.value() } else { receiver }
    }

    #[inline(always)]
    fn into_transfer(self, _: &mut Heap, _: Oop) -> Transfer {
        self
    }
}

impl Arguments {
    /// Argument `index`, counted from zero.
    #[inline(always)]
    pub fn get<T: FromOop>(self, heap: &Heap, index: usize) -> Answer<T> {
        let argument = self.count().checked_sub(index + 1).and_then(|depth| self.from_last(depth));
        T::from_oop(heap, argument.ok_or(Failure::BadNumberOfArguments)?).ok_or(Failure::BadArgument)
    }
}
