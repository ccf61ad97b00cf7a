//! How a primitive is written. Plugins need nothing else from this crate.
//!
//! A primitive is a function of the VM, its receiver and its arguments, each typed:
//!
//! ```ignore
//! fn byte_at(vm: &mut Vm, receiver: Oop, index: usize) -> Answer<u8> {
//!     let bytes = vm.heap.bytes(receiver).ok_or(Failure::BadReceiver)?;
//!     bytes.get(index.wrapping_sub(1)).copied().ok_or(Failure::BadIndex)
//! }
//! ```
//!
//! `primitive!(byte_at)` makes it callable from the interpreter and from compiled code. Objects do
//! not move while it runs, and it is never given a forwarder. If it fails it must leave its
//! arguments as they were. An oop kept in plugin state is stale once the primitive returns.

use simoun_image::{Heap, Oop};

pub use crate::events::Signaller;
pub use crate::primitive;
pub use crate::stack::Arguments;
pub use crate::transfer::Transfer;
pub use crate::vm::Vm;

/// A family of primitives. With an empty name, the named ones belong to no module.
#[derive(Clone, Copy)]
pub struct Plugin {
    pub name: &'static str,
    pub named: &'static [(&'static str, Primitive)],
    pub numbered: &'static [(u16, Primitive)],
}

/// Generated code calls these itself.
pub type Primitive = extern "C" fn(&mut Vm, Arguments) -> Transfer;

pub type Answer<T = Oop> = Result<T, Failure>;

/// Why a primitive failed. The values are positions in the image's table of error codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Generic = 1,
    BadReceiver,
    BadArgument,
    BadIndex,
    BadNumberOfArguments,
    Inappropriate,
    Unsupported,
    NoModification,
    NoMemory,
    NoCMemory,
    NotFound,
    BadMethod,
    NamedInternal,
    ObjectMayMove,
    LimitExceeded,
    ObjectIsPinned,
    WritePastObject,
    /// Made by `Vm::os_error`, which keeps the code.
    OsError = 21,
    OperationFailed = 24,
}

/// Wraps a typed function, or a closure that captures nothing, as a `Primitive`.
#[macro_export]
macro_rules! primitive {
    ($definition:expr) => {{
        extern "C" fn call(
            vm: &mut $crate::Vm,
            arguments: $crate::plugin::Arguments,
        ) -> $crate::plugin::Transfer {
            $crate::plugin::Definition::call($definition, vm, arguments)
        }
        call as $crate::plugin::Primitive
    }};
}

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
    fn into_oop(self, _: &mut Heap, _: Oop) -> Oop {
        self.value()
    }

    #[inline(always)]
    fn into_transfer(self, _: &mut Heap, _: Oop) -> Transfer {
        self
    }
}

/// The functions that `primitive!` accepts.
pub trait Definition<Signature> {
    fn call(self, vm: &mut Vm, arguments: Arguments) -> Transfer;
}

#[inline(always)]
fn finish(answer: Answer<impl IntoAnswer>, vm: &mut Vm, receiver: Oop) -> Transfer {
    answer.map_or_else(Transfer::failing, |value| {
        let transfer = value.into_transfer(&mut vm.heap, receiver);
        vm.keep_up(transfer)
    })
}

/// A primitive that takes any number of arguments asks for them all at once.
impl<F: FnOnce(&mut Vm, Arguments) -> Answer<R>, R: IntoAnswer> Definition<Arguments> for F {
    #[inline(always)]
    fn call(self, vm: &mut Vm, arguments: Arguments) -> Transfer {
        let receiver = arguments.receiver();
        finish(self(vm, arguments), vm, receiver)
    }
}

/// Given more arguments than it takes, a primitive uses the last ones. That makes each its own
/// mirror form, where the object to work on is an argument.
macro_rules! definitions {
    ($(($($name:ident $depth:literal),*) $count:literal)*) => {$(
        impl<F, R: IntoAnswer, Receiver: FromOop, $($name: FromOop),*> Definition<(Receiver, $($name),*)> for F
        where
            F: FnOnce(&mut Vm, Receiver, $($name),*) -> Answer<R>,
        {
            #[inline(always)]
            #[allow(non_snake_case)]
            fn call(self, vm: &mut Vm, arguments: Arguments) -> Transfer {
                let Some(receiver) = arguments.from_last($count) else {
                    return Transfer::failing(Failure::BadNumberOfArguments);
                };
                $(let Some($name) = arguments.from_last($depth).and_then(|oop| $name::from_oop(&vm.heap, oop)) else {
                    return Transfer::failing(Failure::BadArgument);
                };)*
                let Some(typed) = Receiver::from_oop(&vm.heap, receiver) else {
                    return Transfer::failing(Failure::BadReceiver);
                };
                finish(self(vm, typed, $($name),*), vm, receiver)
            }
        }
    )*};
}
definitions! {
    () 0
    (A 0) 1
    (A 1, B 0) 2
    (A 2, B 1, C 0) 3
    (A 3, B 2, C 1, D 0) 4
    (A 4, B 3, C 2, D 1, E 0) 5
    (A 5, B 4, C 3, D 2, E 1, G 0) 6
    (A 6, B 5, C 4, D 3, E 2, G 1, H 0) 7
    (A 7, B 6, C 5, D 4, E 3, G 2, H 1, I 0) 8
}
