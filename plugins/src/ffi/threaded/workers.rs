//! Runners that call C on a thread of their own. The image waits on a semaphore, and then collects the
//! result, so only the process that made the call is held up.
#![allow(unsafe_code)]

use std::ptr::with_exposed_provenance_mut;
use std::sync::{Arc, OnceLock, mpsc};
use std::thread;

use simoun_host::budget::Part;
use simoun_host::foreign;
use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Failure, Proxy};

use super::calls::name_of;
use super::definitions::{self, Definition, Frame};
use super::handles::{Handles, address, handle_of};
use super::mailbox::Wait;
use crate::ffi::new_address;
use crate::objects::require;

/// Its thread ends once it is dropped and has made the calls that it was given.
struct Worker(Wait);

impl Worker {
    fn start() -> Answer<Worker> {
        let (sender, started) = mpsc::channel();
        let builder = thread::Builder::new().name("ffi worker".into()).stack_size(Part::DeepStack.bytes());
        builder
            .spawn(move || Wait::until_ended(|wait| _ = sender.send(wait)))
            .or(Err(Failure::LimitExceeded))?;
        started.recv().map(Worker).or(Err(Failure::LimitExceeded))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.0.end();
    }
}

struct Task {
    definition: Arc<Definition>,
    finished: OnceLock<Frame>,
}

#[derive(Default)]
struct Workers {
    all: Handles<Worker>,
    tasks: Handles<Arc<Task>>,
    /// The handle of the worker for TFMainThreadRunner, which reads it from here.
    main: Box<usize>,
}

/// For a copy of the VM. The mailboxes of its parent's threads may have been in use, and are left alone.
pub fn renew(vm: &mut Proxy) -> std::io::Result<()> {
    for worker in vm.state::<Workers>().all.values_mut() {
        let fresh = Worker::start().or(Err(std::io::ErrorKind::QuotaExceeded))?;
        std::mem::forget(std::mem::replace(worker, fresh));
    }
    Ok(())
}

pub fn create(vm: &mut Proxy, runner: Oop) -> Answer<()> {
    vm.sandbox().check_foreign_code()?;
    let (workers, heap) = vm.state_and_heap::<Workers>();
    workers.all.attach(heap, runner, Worker::start()?)
}

pub fn release(vm: &mut Proxy, runner: Oop) -> Answer<()> {
    let (workers, heap) = vm.state_and_heap::<Workers>();
    workers.all.detach(heap, runner).map(drop)
}

pub fn main_worker_variable(vm: &mut Proxy) -> Answer<usize> {
    let workers = vm.state::<Workers>();
    if workers.all.get(*workers.main).is_err() {
        *workers.main = workers.all.add(Worker::start()?);
    }
    Ok((&raw const *workers.main).expose_provenance())
}

/// Answers the handle of the task.
pub fn call_out(vm: &mut Proxy, runner: Oop, function: Oop, arguments: Oop, semaphore: usize) -> Answer {
    let (address, definition) = definitions::resolve(vm, function)?;
    let signaller = vm.signaller().clone();
    let (workers, heap) = vm.state_and_heap::<Workers>();
    let Worker(thread) = workers.all.get(handle_of(heap, runner)?)?;
    let (name, mut frame) = (name_of(heap, function, address), Frame::new());
    definition.marshal(heap, arguments, &mut frame)?;
    let task = Arc::new(Task { definition, finished: OnceLock::new() });
    let handle = new_address(heap, workers.tasks.add(task.clone()))?;
    thread.send(move || {
        // SAFETY: the image promises that the function is as it has defined.
        let call = || unsafe { task.definition.call(address, &mut frame, &mut Vec::new()) };
        foreign::call(&|| name.clone(), call);
        task.finished.get_or_init(|| frame);
        signaller.signal_semaphore(semaphore);
    });
    Ok(handle)
}

/// For an image that lays out the call in C memory: a vector of the arguments' addresses, and room for
/// the result. There is no task to collect.
pub fn call_in_place(
    vm: &mut Proxy,
    runner: Oop,
    function: Oop,
    places: Oop,
    result: Oop,
    semaphore: usize,
) -> Answer<()> {
    let (entry, definition) = definitions::resolve(vm, function)?;
    let signaller = vm.signaller().clone();
    let (workers, heap) = vm.state_and_heap::<Workers>();
    let Worker(thread) = workers.all.get(handle_of(heap, runner)?)?;
    let (name, places, result) =
        (name_of(heap, function, entry), address(heap, places)?, address(heap, result)?);
    require(definition.can_use(places, result), Failure::BadArgument)?;
    thread.send(move || {
        let (places, result) = (with_exposed_provenance_mut(places), with_exposed_provenance_mut(result));
        // SAFETY: the image promises that the function is as it has defined, and keeps the memory meanwhile.
        foreign::call(&|| name.clone(), || unsafe { definition.call_in_place(entry, places, result) });
        signaller.signal_semaphore(semaphore);
    });
    Ok(())
}

/// Fails while the function is still running.
pub fn take_result(vm: &mut Proxy, runner: Oop, task: Oop) -> Answer {
    let (workers, heap) = vm.state_and_heap::<Workers>();
    let handle = address(heap, task)?;
    let task = workers.tasks.get(handle)?;
    let answer = task.definition.answer(heap, task.finished.get().ok_or(Failure::Inappropriate)?, runner);
    workers.tasks.remove(handle).and(answer)
}
