//! Pharo's threaded FFI. Its primitives belong to no module, because Pharo's VM has them built in.
//!
//! The image describes C types, and from those the definition of a function. A *runner* makes the
//! call: either the VM's own thread, or a worker thread while the image goes on.

mod accessors;
mod callbacks;
mod calls;
mod definitions;
mod handles;
mod mailbox;
mod pointers;
mod types;
mod workers;

use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Plugin, Primitive, Proxy, primitive};

pub use self::workers::renew;
use super::{memory, new_address};
use crate::objects::{HostName, bytes};

const LOAD_SYMBOL: (&str, Primitive) = ("primitiveLoadSymbolFromModule", primitive!(load_symbol));

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[
        ("primitiveCallbackReturn", primitive!(callbacks::finish)),
        ("primitiveCopyFromTo", primitive!(pointers::copy)),
        ("primitiveCreateWorker", primitive!(workers::create)),
        ("primitiveDefineFunction", primitive!(definitions::define)),
        ("primitiveDefineVariadicFunction", primitive!(definitions::define_variadic)),
        ("primitiveFFIAllocate", primitive!(memory::allocate)),
        ("primitiveFFIFree", primitive!(memory::free)),
        ("primitiveFFIIntegerAt", primitive!(memory::integer_at)),
        ("primitiveFFIIntegerAtPut", primitive!(memory::integer_at_put)),
        ("primitiveFillBasicType", primitive!(types::fill_basic)),
        ("primitiveFreeDefinition", primitive!(definitions::free)),
        ("primitiveFreeStruct", primitive!(types::free_structure)),
        ("primitiveGetAddressOfOOP", primitive!(pointers::address_of)),
        ("primitiveGetObjectFromAddress", primitive!(pointers::object_at)),
        ("primitiveGetSameThreadRunnerAddress", primitive!(calls::runner)),
        ("primitiveInitializeStructType", primitive!(types::define_structure)),
        // Pharo spells it so.
        ("primitiveInitilizeCallbacks", primitive!(callbacks::set_semaphore)),
        LOAD_SYMBOL,
        ("primitivePerformWorkerCall", primitive!(workers::call_in_place)),
        ("primitiveReadNextCallback", primitive!(callbacks::next)),
        ("primitiveRegisterCallback", primitive!(callbacks::register)),
        ("primitiveReleaseWorker", primitive!(workers::release)),
        ("primitiveSameThreadCallout", primitive!(calls::call_out)),
        ("primitiveStructByteSize", primitive!(types::byte_size)),
        ("primitiveTypeByteSize", primitive!(types::byte_size)),
        ("primitiveUnregisterCallback", primitive!(callbacks::unregister)),
        ("primitiveWorkerCallout", primitive!(workers::call_out)),
        ("primitiveWorkerExtractReturnValue", primitive!(workers::take_result)),
    ],
    numbered: accessors::PRIMITIVES,
};

/// Without a module, the image may also mean two things that Pharo's VM exports. It looks for this
/// very primitive to learn whether there is a threaded FFI.
fn load_symbol(vm: &mut Proxy, receiver: Oop, name: Oop, module: Option<HostName>) -> Answer {
    vm.sandbox().check_foreign_code()?;
    let address = match (bytes(vm.heap(), name)?, &module) {
        (name, None) if name == LOAD_SYMBOL.0.as_bytes() => LOAD_SYMBOL.1 as usize,
        (b"mainThreadWorker", None) => workers::main_worker_variable(vm)?,
        _ => return super::load_symbol(vm, receiver, name, module),
    };
    new_address(vm.heap_mut(), address)
}
