//! Calling an ExternalFunction.
#![allow(unsafe_code)]

use libffi::middle::{Arg, CodePtr, Ret};
use simoun_image::layout::Special;
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Arguments, Proxy, Transfer};
use smallvec::SmallVec;

use super::reentry::{self, Loans};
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
/// `arguments` are the function's, and `sent` the primitive's.
pub fn call(
    vm: &mut Proxy,
    function: Oop,
    receiver: Oop,
    arguments: impl ExactSizeIterator<Item = Oop>,
    mut sent: Arguments,
) -> Outcome<Transfer> {
    if !is_kind_of(vm.heap(), function, Special::ClassExternalFunction) {
        return Err(Problem::NotAFunction);
    }
    if !vm.heap().fetch(function, slot::FLAGS).as_small().is_some_and(|flags| CONVENTIONS.contains(&flags)) {
        return Err(Problem::CallType);
    }
    let address = address_of(vm, function, receiver)?;
    let (signatures, heap) = vm.state_and_heap::<Signatures>();
    let types = heap.fetch(function, slot::TYPES);
    let signature = signatures.of(heap, address, heap.array(types).ok_or(Problem::BadArguments)?)?;
    if signature.parameters.len() != arguments.len() {
        return Err(Problem::BadArguments);
    }
    let (mut outgoing, mut loans) = (Outgoing::default(), Loans::default());
    for ((place, shape), argument) in signature.parameters.iter().zip(arguments) {
        if !outgoing.try_add_number(heap, shape, argument) {
            outgoing.add(heap, &mut loans, heap.fetch(types, *place), shape, heap.follow(argument))?;
        }
    }
    let mut values = SmallVec::<[Arg; 16]>::new();
    if signature.in_registers.is_none() {
        let shapes = signature.parameters.iter().map(|(_, shape)| shape);
        outgoing.values(shapes).for_each(|value| values.push(Arg::new(value)));
    }
    let (mut small_answer, mut large_answer) = ([0; 4], Vec::new());
    let answer: &mut [u64] = match signature.result.room() {
        room if room <= small_answer.len() => &mut small_answer,
        room => {
            large_answer.resize(room, 0);
            &mut large_answer
        }
    };
    let code = CodePtr(std::ptr::with_exposed_provenance_mut(address));
    let name = |heap: &Heap, function| {
        heap.text(heap.fetch(function, slot::NAME)).unwrap_or_else(|| format!("{address:#x}"))
    };
    // SAFETY: each buffer has the size of its type, and no oop but the function is used afterwards. The
    // image promises that the function has the signature that it declared.
    let outcome = unsafe {
        let code = || match &signature.in_registers {
            Some(in_registers) => answer[0] = in_registers.call(address, outgoing.words()),
            None => signature.interface.call_return_into(code, &values, Ret::new(answer)),
        };
        reentry::run(vm, &mut sent, function, &mut loans, name, code)
    };
    let (heap, function) = match outcome {
        Ok(function) => (vm.heap_mut(), function),
        Err(stop) => return Ok(stop),
    };
    let kind = heap.fetch(heap.fetch(function, slot::TYPES), 0);
    result_object(heap, &loans, kind, &signature.result, answer).map(Transfer::returning)
}

/// Kept in the function's handle, which the image clears when it starts.
#[inline]
fn address_of(vm: &mut Proxy, function: Oop, receiver: Oop) -> Outcome<usize> {
    let handle = vm.heap().fetch(function, HANDLE_SLOT);
    match address_in(vm.heap(), handle).ok_or(Problem::BadAddress)? {
        0 => look_up(vm, function, handle, receiver),
        known => Ok(known),
    }
}

#[cold]
fn look_up(vm: &mut Proxy, function: Oop, handle: Oop, receiver: Oop) -> Outcome<usize> {
    let heap = vm.heap();
    let name = heap.bytes(heap.fetch(function, slot::NAME)).ok_or(Problem::BadAddress)?.to_vec();
    let module = heap.not_nil(heap.fetch(function, slot::MODULE));
    let library = module.or(is_kind_of(heap, receiver, Special::ClassExternalLibrary).then_some(receiver));
    let library = library_name(heap, library.ok_or(Problem::NoModule)?)?;
    let address = libraries::symbol(vm, &library, &name)?;
    // A read-only handle only means looking again next time.
    _ = overwrite(vm.heap_mut(), handle, &address.to_ne_bytes());
    Ok(address)
}
