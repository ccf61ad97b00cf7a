//! CompilerPlugin: lets the built-in image compile source with the compiler that built it.

use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

pub const PLUGIN: Plugin =
    Plugin { name: "CompilerPlugin", named: &[("primitiveCompile", primitive!(compile))], numbered: &[] };

fn compile(vm: &mut Proxy, _: Oop, source: Oop, class: Oop, is_do_it: Oop, first_line: Oop) -> Answer {
    simoun_kernel::primitive_compile(vm.heap_mut(), [source, class, is_do_it, first_line])
        .ok_or(Failure::BadArgument)
}
