//! Plugins that are written in C for the OpenSmalltalk VMs, and loaded from files.
//!
//! Such a plugin is given a table of functions, the `InterpreterProxy`. Its primitives take no
//! parameters, and use those functions to reach a stack that has their receiver and arguments.
//! Here that stack is a `Call`'s own, so a plugin never sees a frame.
#![allow(unsafe_code)]

mod call;
mod exports;
mod functions;
mod loading;
mod table;
mod values;

use simoun_vm::plugin::{Answer, Arguments, Failure, Plugin, Proxy, primitive};

pub const PLUGIN: Plugin =
    Plugin { name: Plugin::ANY, named: &[(Plugin::ANY, primitive!(call_primitive))], numbered: &[] };

fn call_primitive(vm: &mut Proxy, arguments: Arguments) -> Answer {
    vm.sandbox().check_foreign_code().or(Err(Failure::NotFound))?;
    let method = vm.named_primitive_method(arguments);
    let (name, function) = loading::primitive(vm, method).ok_or(Failure::NotFound)?;
    let stack = arguments.all().map(|oop| vm.heap().follow(oop)).collect();
    call::perform(vm, method, stack, || {
        // SAFETY: the image has asked for this function as a primitive.
        simoun_host::foreign::call(&|| name.to_string(), || unsafe { function() })
    })
}
