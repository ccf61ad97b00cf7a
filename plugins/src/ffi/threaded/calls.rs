//! The runner that calls C on the VM's own thread, which waits meanwhile.
#![allow(unsafe_code)]

use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Arguments, Proxy, Transfer};

use super::definitions::{self, Frame};
use crate::ffi::new_address;
use crate::ffi::reentry::{self, Loans};

/// Of a TFExternalFunction.
const NAME_SLOT: usize = 2;

/// No worker has it.
const RUNNER_HANDLE: usize = usize::MAX;

pub fn runner(vm: &mut Proxy, _: Oop) -> Answer {
    new_address(vm.heap_mut(), RUNNER_HANDLE)
}

pub fn name_of(heap: &Heap, function: Oop, address: usize) -> String {
    heap.text(heap.fetch(function, NAME_SLOT)).unwrap_or_else(|| format!("{address:#x}"))
}

/// Takes a TFExternalFunction and an Array. The image has pinned whatever it passes by address.
pub fn call_out(vm: &mut Proxy, mut arguments: Arguments) -> Answer<Transfer> {
    let function = arguments.get(vm.heap(), 0)?;
    let (address, definition) = definitions::resolve(vm, function)?;
    let (mut frame, mut places) = (Frame::new(), Vec::new());
    definition.marshal(vm.heap(), arguments.get(vm.heap(), 1)?, &mut frame)?;
    let name = |heap: &Heap, function| name_of(heap, function, address);
    // SAFETY: the image promises that the function is as it has defined. Only `arguments` are used
    // afterwards.
    let outcome = unsafe {
        let code = || definition.call(address, &mut frame, &mut places);
        reentry::run(vm, &mut arguments, function, &mut Loans::default(), name, code)
    };
    match outcome {
        Ok(_) => definition.answer(vm.heap_mut(), &frame, arguments.receiver()).map(Transfer::returning),
        Err(instead) => Ok(instead),
    }
}
