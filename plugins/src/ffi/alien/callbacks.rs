//! Callbacks as Alien has them. The image writes a thunk, and C calls it. The VM sends Alien the
//! address of a record of that call. The image reads the arguments through the record, writes the
//! result into it, and returns with a primitive.
#![allow(unsafe_code)]

use std::ptr::{self, with_exposed_provenance, with_exposed_provenance_mut};

use simoun_host::foreign::thunks::{self, Arrival, Callee};
use simoun_host::pages::page_size;
use simoun_image::Oop;
use simoun_image::layout::Special;
use simoun_vm::plugin::{Answer, Arguments, Failure, Proxy, Transfer};

use super::data::Data;
use crate::ffi::reentry::{self, Call, Refusal};
use crate::ffi::{memory, new_bytes};
use crate::objects::require;

/// What C gets from a callback that could not run.
const REFUSED: u64 = u64::MAX;

/// The kinds of result are a word, a long word, a float, and this.
const STRUCTURE: u8 = 4;

/// The image's VMCallbackContext.
#[repr(C)]
struct Record {
    thunk: usize,
    stack: usize,
    integers: usize,
    floats: usize,
    unused: [usize; 2],
    /// A value, or else a structure's address and size.
    result: [usize; 2],
}

#[derive(Default)]
struct Callbacks {
    /// The addresses of the records of those under way, outermost first.
    records: Vec<usize>,
    /// Of the result that the latest to return has.
    kind: u8,
    /// How many have been told to wait for their turn to return, since one last did.
    waiting: usize,
}

impl Callee for Callbacks {
    fn answer(arrival: &Arrival) -> u64 {
        // SAFETY: nothing here or in the thunks' entry needs dropping.
        unsafe { reentry::enter(|call| invoke(call, arrival)) }.unwrap_or_else(|refusal| {
            log::warn!("a callback from C was not run, and answered -1: {refusal}");
            REFUSED
        })
    }
}

fn invoke(call: &mut Call, arrival: &Arrival) -> Result<u64, Refusal> {
    let &Arrival { thunk, stack, integers, floats, structure } = arrival;
    let mut record = Record { thunk, stack, integers, floats, unused: [0; 2], result: [0; 2] };
    let address = (&raw mut record).expose_provenance();
    let (callbacks, heap) = call.vm().state_and_heap::<Callbacks>();
    let selector = heap.special(Special::SelectorInvokeCallback);
    let takes_record = heap.bytes(selector).is_some_and(|name| name.split(|&it| it == b':').count() == 2);
    let alien = heap.not_nil(heap.special(Special::ClassAlien)).filter(|_| takes_record);
    let send = [alien.ok_or(Refusal::NotUnderstood)?, heap.integer(address as u64)];
    callbacks.records.push(address);
    // SAFETY: no oop is used afterwards.
    let outcome = unsafe { call.send(selector, &send) };
    let callbacks = call.vm().state::<Callbacks>();
    callbacks.records.pop();
    outcome?;
    let [value, size] = record.result;
    if callbacks.kind != STRUCTURE {
        return Ok(value as u64);
    }
    if memory::offset(value, 1).is_ok() {
        // SAFETY: the image promises that the caller expects a structure of this size.
        unsafe {
            ptr::copy::<u8>(with_exposed_provenance(value), with_exposed_provenance_mut(structure), size)
        };
    }
    Ok(structure as u64)
}

/// The receiver points to a record. The arguments are a Semaphore, which may be left out, the kind of
/// result, and the context that the VM's send made. Only the innermost callback can return. Any other
/// is answered false, and the Semaphore is signalled when it is worth its trying again.
pub fn return_as(vm: &mut Proxy, arguments: Arguments) -> Answer<Transfer> {
    vm.sandbox().check_foreign_code()?;
    let (callbacks, heap) = vm.state_and_heap::<Callbacks>();
    let semaphore: Option<Oop> = match arguments.count() {
        2 => None,
        3 => Some(arguments.get(heap, 0)?),
        _ => return Err(Failure::BadNumberOfArguments),
    };
    let kind = arguments.get(heap, arguments.count() - 2)?;
    let is_sound = (1..=STRUCTURE).contains(&kind) && semaphore.is_none_or(|it| heap.is_semaphore(it));
    require(is_sound, Failure::BadArgument)?;
    let Data::Outside { address, .. } = Data::of(heap, heap.follow(arguments.receiver()))? else {
        return Err(Failure::BadReceiver);
    };
    if callbacks.records.last() != Some(&address) {
        require(semaphore.is_some() && callbacks.records.contains(&address), Failure::Inappropriate)?;
        callbacks.waiting += 1;
        return Ok(Transfer::returning(heap.boolean(false)));
    }
    callbacks.kind = kind;
    let waiting = callbacks.waiting;
    let transfer = vm.leave_callback()?;
    if let Some(semaphore) = semaphore.filter(|_| waiting > 0) {
        vm.state::<Callbacks>().waiting = 0;
        let root = vm.hold(semaphore);
        // One signal each, so that a process which has not begun to wait yet does not miss its own.
        vm.signaller().run_on_vm(move |vm| {
            let semaphore = vm.release(root);
            (0..waiting).for_each(|_| vm.signal(semaphore));
        });
    }
    Ok(transfer)
}

pub fn most_recent_context(vm: &mut Proxy, _: Oop) -> Answer<usize> {
    vm.sandbox().check_foreign_code()?;
    Ok(vm.state::<Callbacks>().records.last().copied().unwrap_or(0))
}

pub fn thunk_entry_address(vm: &mut Proxy, _: Oop) -> Answer<usize> {
    vm.sandbox().check_foreign_code()?;
    reentry::expect_callbacks();
    Ok(thunks::entry::<Callbacks>())
}

pub fn allocate_executable_page(vm: &mut Proxy, _: Oop) -> Answer {
    vm.sandbox().check_foreign_code()?;
    let fields = [page_size().wrapping_neg(), thunks::new_page().or(Err(Failure::NoCMemory))?];
    new_bytes(vm.heap_mut(), Special::ClassAlien, bytemuck::cast_slice(&fields))
}
