//! Calling an ExternalFunction.
#![allow(unsafe_code)]

use libffi::middle::{Arg, CodePtr, Ret};
use simoun_image::Oop;
use simoun_image::layout::Special;
use simoun_vm::plugin::Proxy;
use smallvec::{SmallVec, smallvec};

use super::signatures::Signatures;
use super::values::{Outgoing, result_object};
use super::{HANDLE_SLOT, Outcome, Problem, address_in, is_kind_of, libraries, library_name};
use crate::objects::overwrite;

mod slot {
    pub const FLAGS: usize = 1;
    /// The result's type, then those of the arguments.
    pub const TYPES: usize = 2;
    pub const NAME: usize = 3;
    pub const MODULE: usize = 4;
}

/// `cdecl` and `apicall`, which differ only on 32-bit Windows.
const CONVENTIONS: [i64; 2] = [0, 1];

/// A function that names no module is looked for in the receiver, which is then an ExternalLibrary.
pub fn call(vm: &mut Proxy, function: Oop, receiver: Oop, arguments: &[Oop]) -> Outcome<Oop> {
    if !is_kind_of(vm.heap(), function, Special::ClassExternalFunction) {
        return Err(Problem::NotAFunction);
    }
    if !vm.heap().fetch(function, slot::FLAGS).as_small().is_some_and(|flags| CONVENTIONS.contains(&flags)) {
        return Err(Problem::CallType);
    }
    let address = address_of(vm, function, receiver)?;
    let (signatures, heap) = vm.state_and_heap::<Signatures>();
    let types = heap.fetch(function, slot::TYPES);
    let signature = signatures.of(heap, heap.array(types).ok_or(Problem::BadArguments)?)?;
    if signature.parameters.len() != arguments.len() {
        return Err(Problem::BadArguments);
    }
    let mut outgoing = Outgoing::default();
    for ((place, shape), &argument) in signature.parameters.iter().zip(arguments) {
        outgoing.add(heap, heap.fetch(types, *place), shape, heap.follow(argument))?;
    }
    let mut values = SmallVec::<[Arg; 16]>::new();
    outgoing.values().for_each(|value| values.push(Arg::new(value)));
    let mut answer: SmallVec<[u64; 4]> = smallvec![0; signature.result.room()];
    let code = CodePtr(std::ptr::with_exposed_provenance_mut(address));
    let name = || heap.text(heap.fetch(function, slot::NAME)).unwrap_or_else(|| format!("{address:#x}"));
    // SAFETY: each buffer has the size of its type, and no reference into the heap is alive. The
    // image promises that the function has the signature that it declared.
    simoun_host::foreign::call(&name, || unsafe {
        signature.interface.call_return_into(code, &values, Ret::new(answer.as_mut_slice()))
    });
    result_object(heap, heap.fetch(types, 0), &signature.result, &answer)
}

/// Kept in the function's handle, which the image clears when it starts.
fn address_of(vm: &mut Proxy, function: Oop, receiver: Oop) -> Outcome<usize> {
    let heap = vm.heap();
    let handle = heap.fetch(function, HANDLE_SLOT);
    match address_in(heap, handle).ok_or(Problem::BadAddress)? {
        0 => {}
        known => return Ok(known),
    }
    let name = heap.bytes(heap.fetch(function, slot::NAME)).ok_or(Problem::BadAddress)?.to_vec();
    let module = heap.not_nil(heap.fetch(function, slot::MODULE));
    let library = module.or(is_kind_of(heap, receiver, Special::ClassExternalLibrary).then_some(receiver));
    let library = library_name(heap, library.ok_or(Problem::NoModule)?)?;
    let address = libraries::symbol(vm, &library, &name)?;
    // A read-only handle only means looking again next time.
    _ = overwrite(vm.heap_mut(), handle, &address.to_ne_bytes());
    Ok(address)
}
