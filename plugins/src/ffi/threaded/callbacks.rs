//! Callbacks as Pharo has them. The VM queues an *invocation*, and signals a semaphore. Some process
//! takes it, reads the arguments and writes the result through it, and finishes it with a primitive.
//!
//! What happens meanwhile depends on the thread that C called on. The VM's own thread suspends the
//! process that called C, and runs the others. Any other thread waits.
#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use libffi::low::{self, ffi_cif, ffi_closure};
use libffi::raw::{ffi_prep_closure_loc, ffi_status_FFI_OK};
use rustc_hash::FxHashMap;
use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Arguments, Failure, Proxy, Signaller, Transfer};

use super::definitions::Definition;
use super::handles::{Handles, address, handle_of, set_address, set_handle};
use super::mailbox::Wait;
use super::types::{Type, Types};
use crate::ffi::new_address;
use crate::ffi::reentry::{self, Call, Refusal};
use crate::objects::require;

/// Of a TFCallback, whose handle is the address that C calls.
mod slot {
    pub const DATA: usize = 1;
    pub const PARAMETER_TYPES: usize = 2;
    pub const RESULT_TYPE: usize = 3;
}

/// The image reads this, and knows it by its address.
#[repr(C)]
struct Invocation {
    callback: usize,
    result: usize,
    /// Of an array with the address of each argument.
    arguments: usize,
}

/// What other threads share with the VM's.
#[derive(Default)]
struct Queue {
    /// Its index among the image's external objects.
    semaphore: Option<usize>,
    pending: VecDeque<usize>,
    /// The invocations that are under way on other threads.
    waits: FxHashMap<usize, Wait>,
}

fn lock(queue: &Mutex<Queue>) -> MutexGuard<'_, Queue> {
    queue.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Callback {
    handle: usize,
    definition: Definition,
    closure: NonNull<ffi_closure>,
    queue: Arc<Mutex<Queue>>,
    signaller: Signaller,
    vm_thread: ThreadId,
    under_way: AtomicUsize,
}

impl Drop for Callback {
    fn drop(&mut self) {
        // SAFETY: `register` has allocated it for this callback alone.
        unsafe { low::closure_free(self.closure.as_ptr()) }
    }
}

#[derive(Default)]
struct Callbacks {
    /// These outlast the VM, because C may still call them while the program exits.
    registered: Handles<ManuallyDrop<Arc<Callback>>>,
    queue: Arc<Mutex<Queue>>,
    /// The invocations that are under way on the VM's thread, outermost first.
    nested: Vec<usize>,
}

/// What C calls, by way of `libffi`.
unsafe extern "C" fn arrive(
    _: *mut ffi_cif,
    result: *mut c_void,
    arguments: *mut *mut c_void,
    data: *mut c_void,
) {
    // SAFETY: `register` gave this, and the image promises to keep a callback for as long as C calls it.
    let callback = unsafe { &*data.cast::<Callback>() };
    callback.under_way.fetch_add(1, Ordering::SeqCst);
    let size = match &callback.definition.result {
        void if void.is_void() => 0,
        structure @ Type::Structure(_) => structure.size(),
        _ => size_of::<low::ffi_arg>(),
    };
    // SAFETY: `libffi` has this much room for a result. The image writes only the bytes of its type.
    unsafe { result.cast::<u8>().write_bytes(0, size) };
    let (result, arguments) = (result.expose_provenance(), arguments.expose_provenance());
    let invocation = Invocation { callback: callback.handle, result, arguments };
    let invocation = ptr::from_ref(&invocation).expose_provenance();
    let semaphore = lock(&callback.queue).semaphore.ok_or(Refusal::NotUnderstood);
    let outcome = semaphore.and_then(|semaphore| {
        if thread::current().id() != callback.vm_thread {
            callback.wait_for_vm(invocation, semaphore);
            return Ok(());
        }
        // SAFETY: nothing here or in `libffi` needs dropping.
        unsafe { reentry::enter(|call| nest(call, invocation, semaphore)) }
    });
    if let Err(refusal) = outcome {
        log::warn!("a callback from C was not run, and answered 0: {refusal}");
    }
    callback.under_way.fetch_sub(1, Ordering::SeqCst);
}

impl Callback {
    fn wait_for_vm(&self, invocation: usize, semaphore: usize) {
        Wait::until_ended(|wait| {
            let mut queue = lock(&self.queue);
            queue.pending.push_back(invocation);
            queue.waits.insert(invocation, wait);
            self.signaller.signal_semaphore(semaphore);
        });
    }
}

fn nest(call: &mut Call, invocation: usize, semaphore: usize) -> Result<(), Refusal> {
    let callbacks = call.vm().state::<Callbacks>();
    callbacks.nested.push(invocation);
    lock(&callbacks.queue).pending.push_back(invocation);
    // SAFETY: no oop is used afterwards.
    let outcome = unsafe { call.suspend(semaphore) };
    let callbacks = call.vm().state::<Callbacks>();
    callbacks.nested.pop();
    lock(&callbacks.queue).pending.retain(|&each| each != invocation);
    outcome
}

pub fn set_semaphore(vm: &mut Proxy, _: Oop, index: usize) -> Answer<()> {
    lock(&vm.state::<Callbacks>().queue).semaphore = Some(index);
    Ok(())
}

/// An argument, if there is one, only describes the callback.
pub fn register(vm: &mut Proxy, arguments: Arguments) -> Answer<()> {
    vm.sandbox().check_foreign_code()?;
    let (types, heap) = vm.state_and_heap::<Types>();
    let owner = heap.follow(arguments.receiver());
    let parameters = types.listed(heap, heap.fetch(owner, slot::PARAMETER_TYPES), handle_of)?;
    let result = types.get(handle_of(heap, heap.fetch(owner, slot::RESULT_TYPE))?)?.clone();
    let definition = Definition::new(parameters, result, None)?;
    let (signaller, vm_thread) = (vm.signaller().clone(), thread::current().id());
    let (callbacks, heap) = vm.state_and_heap::<Callbacks>();
    let (closure, code) = low::try_closure_alloc().ok_or(Failure::NoCMemory)?;
    let closure = NonNull::new(closure).ok_or(Failure::NoCMemory)?;
    let (handle, queue) = (callbacks.registered.next(), callbacks.queue.clone());
    #[expect(clippy::arc_with_non_send_sync, reason = "other threads leave the closure alone")]
    let callback =
        Arc::new(Callback { handle, definition, closure, queue, signaller, vm_thread, under_way: 0.into() });
    let (interface, data) = (callback.definition.interface.as_raw_ptr(), Arc::as_ptr(&callback).cast_mut());
    // SAFETY: the callback owns the closure and the interface, and does not move.
    let status =
        unsafe { ffi_prep_closure_loc(closure.as_ptr(), interface, Some(arrive), data.cast(), code.0) };
    require(status == ffi_status_FFI_OK, Failure::Unsupported)?;
    handle_of(heap, owner)?;
    set_address(heap, heap.fetch(owner, slot::DATA), handle)?;
    set_handle(heap, owner, code.0.expose_provenance())?;
    callbacks.registered.add(ManuallyDrop::new(callback));
    reentry::expect_callbacks();
    Ok(())
}

/// A callback that is under way is never freed, because C has yet to return through it.
pub fn unregister(vm: &mut Proxy, _: Oop, data: Oop) -> Answer<()> {
    let (callbacks, heap) = vm.state_and_heap::<Callbacks>();
    let handle = address(heap, data)?;
    if handle != 0 {
        let callback = callbacks.registered.remove(handle)?;
        if callback.under_way.load(Ordering::SeqCst) == 0 {
            drop(ManuallyDrop::into_inner(callback));
        }
    }
    Ok(())
}

pub fn next(vm: &mut Proxy, _: Oop) -> Answer<Option<Oop>> {
    let (callbacks, heap) = vm.state_and_heap::<Callbacks>();
    let invocation = lock(&callbacks.queue).pending.pop_front();
    invocation.map(|address| new_address(heap, address)).transpose()
}

/// Answers false for an invocation on the VM's thread that has another inside it.
pub fn finish(vm: &mut Proxy, invocation: Oop) -> Answer<Transfer> {
    let (callbacks, heap) = vm.state_and_heap::<Callbacks>();
    let invocation = handle_of(heap, invocation)?;
    let [finished, too_early] = [true, false].map(|answer| heap.boolean(answer));
    if callbacks.nested.contains(&invocation) {
        let is_innermost = callbacks.nested.last() == Some(&invocation);
        let resumed = is_innermost.then(|| vm.resume_after_callback(finished)).flatten();
        return Ok(resumed.unwrap_or(Transfer::returning(too_early)));
    }
    lock(&callbacks.queue).waits.remove(&invocation).ok_or(Failure::BadReceiver)?.end();
    Ok(Transfer::returning(finished))
}
