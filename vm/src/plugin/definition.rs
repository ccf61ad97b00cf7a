//! From a typed function to a `Primitive`.

use simoun_image::Oop;

use super::Proxy;
use super::conversions::{FromOop, IntoAnswer};
use crate::common::{Answer, Failure, Transfer};
use crate::runtime::Vm;
use crate::stack::Arguments;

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

/// What a primitive works on: a plugin's on the proxy, and the VM's own on all of it.
pub trait Access {
    /// The code for being given too few arguments. Cog's plugins give none.
    const TOO_FEW: Failure;

    fn of(vm: &mut Vm) -> &mut Self;
}

impl Access for Vm {
    const TOO_FEW: Failure = Failure::BadNumberOfArguments;

    #[inline(always)]
    fn of(vm: &mut Vm) -> &mut Vm {
        vm
    }
}

impl Access for Proxy {
    const TOO_FEW: Failure = Failure::Generic;

    #[inline(always)]
    fn of(vm: &mut Vm) -> &mut Proxy {
        vm.proxy()
    }
}

/// The functions that `primitive!` accepts.
pub trait Definition<On, Signature> {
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
impl<On: Access, F: FnOnce(&mut On, Arguments) -> Answer<R>, R: IntoAnswer> Definition<On, Arguments> for F {
    #[inline(always)]
    fn call(self, vm: &mut Vm, arguments: Arguments) -> Transfer {
        let receiver = arguments.receiver();
        finish(self(On::of(vm), arguments), vm, receiver)
    }
}

/// Given more arguments than it takes, a primitive uses the last ones. That makes each its own
/// mirror form, where the object to work on is an argument.
macro_rules! definitions {
    ($(($($name:ident $depth:literal),*) $count:literal)*) => {$(
        impl<On: Access, F, R: IntoAnswer, Receiver: FromOop, $($name: FromOop),*>
            Definition<On, (Receiver, $($name),*)> for F
        where
            F: FnOnce(&mut On, Receiver, $($name),*) -> Answer<R>,
        {
            #[inline(always)]
            #[allow(non_snake_case)]
            fn call(self, vm: &mut Vm, arguments: Arguments) -> Transfer {
                let Some(receiver) = arguments.from_last($count) else {
                    return Transfer::failing(On::TOO_FEW);
                };
                $(let Some($name) = arguments.from_last($depth).and_then(|oop| $name::from_oop(&vm.heap, oop)) else {
                    return Transfer::failing(Failure::BadArgument);
                };)*
                let Some(typed) = Receiver::from_oop(&vm.heap, receiver) else {
                    return Transfer::failing(Failure::BadReceiver);
                };
                finish(self(On::of(vm), typed, $($name),*), vm, receiver)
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
