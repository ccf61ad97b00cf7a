//! Running C code that may call back into Smalltalk, whichever interface the image uses for that.
//!
//! A callback can run only on the VM's thread, while that is in C code by way of `run`. It either sends
//! a message in the process that made the call, or suspends that process and lets another do the work.
#![allow(unsafe_code)]

mod loans;

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};

use simoun_host::foreign::{self, Exit};
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Arguments, Proxy, Transfer};

pub use self::loans::Loans;

/// Until C has something to call, no call needs to prepare for it.
static IS_EXPECTED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Null unless this thread is running the C code of a call.
    static CURRENT: Cell<*mut Call<'static>> = const { Cell::new(std::ptr::null_mut()) };
}

/// To be called before the image can have an address for C to call back.
pub fn expect_callbacks() {
    IS_EXPECTED.store(true, Ordering::Relaxed);
}

fn is_expected() -> bool {
    IS_EXPECTED.load(Ordering::Relaxed)
}

/// A call to C that is under way.
pub struct Call<'a> {
    vm: *mut Proxy,
    arguments: &'a mut Arguments,
    subject: &'a Cell<Oop>,
    loans: &'a mut Loans,
    exit: &'a Exit,
    /// What the primitive has to answer, once the VM has stopped or the caller has gone.
    stop: Option<Transfer>,
}

/// Why a callback did not run.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("it came on another thread, or outside a call through the FFI")]
    NoCall,
    #[error("callbacks are nested too deeply, or no method made the call")]
    CannotBegin,
    #[error("the image has no method for it")]
    NotUnderstood,
}

/// Runs `code` for the primitive that has these `arguments`, and keeps those up to date. Answers where
/// `subject` is afterwards, or else what the primitive has to answer at once. `name` names the
/// function, if that crashes.
///
/// # Safety
/// Objects may move meanwhile, so no oop from before may be used after. `code` must not touch the VM,
/// and must hold nothing that needs dropping, because it is abandoned if the VM stops.
#[inline]
pub unsafe fn run(
    vm: &mut Proxy,
    arguments: &mut Arguments,
    subject: Oop,
    loans: &mut Loans,
    name: impl Fn(&Heap, Oop) -> String,
    mut code: impl FnMut(),
) -> Result<Oop, Transfer> {
    if !is_expected() {
        foreign::call(&|| name(vm.heap(), subject), code);
        return Ok(subject);
    }
    let (pointer, subject, exit) = (std::ptr::from_mut(vm), Cell::new(subject), Exit::default());
    let mut call = Call { vm: pointer, arguments, subject: &subject, loans, exit: &exit, stop: None };
    // SAFETY: it is asked only while the C code runs, when nothing else is using the VM.
    let name = || name(unsafe { &*pointer }.heap(), subject.get());
    let outer = CURRENT.replace((&raw mut call).cast());
    foreign::call(&name, || exit.around(&mut code));
    CURRENT.set(outer);
    call.loans.end(vm);
    call.stop.map_or(Ok(subject.get()), Err)
}

/// For a function that C has called. If the VM stops during `work`, this does not return to C, which
/// might go on for ever.
///
/// # Safety
/// No Rust frame between here and the C code has anything to drop.
pub unsafe fn enter<T: Copy>(work: impl FnOnce(&mut Call) -> Result<T, Refusal>) -> Result<T, Refusal> {
    let current = CURRENT.replace(std::ptr::null_mut());
    // SAFETY: `run` is waiting further down this stack, and nothing else has the pointer now.
    let call = unsafe { current.as_mut() }.ok_or(Refusal::NoCall)?;
    let answer = foreign::called_back(|| work(call));
    if call.stop.is_some() {
        // SAFETY: the promises of this function's caller, and of `run`'s.
        unsafe { call.exit.take() }
    }
    CURRENT.set(current);
    answer
}

impl Call<'_> {
    pub fn vm(&mut self) -> &mut Proxy {
        // SAFETY: `run` has lent it for the length of the call.
        unsafe { &mut *self.vm }
    }

    /// Runs the image until it leaves the callback. `send` has the receiver and the arguments.
    ///
    /// # Safety
    /// Objects move meanwhile. No oop from before may be used after.
    pub unsafe fn send(&mut self, selector: Oop, send: &[Oop]) -> Result<(), Refusal> {
        // SAFETY: `nest` holds the subject and the loans, and the caller has promised the rest.
        self.nest(|vm, arguments| unsafe { vm.call_back(arguments, selector, send) })
    }

    /// Signals an external semaphore, and runs other processes until one resumes the caller.
    ///
    /// # Safety
    /// As for `send`.
    pub unsafe fn suspend(&mut self, semaphore: usize) -> Result<(), Refusal> {
        // SAFETY: as in `send`.
        self.nest(|vm, arguments| unsafe { vm.suspend_for_callback(arguments, semaphore) })
    }

    fn nest(
        &mut self,
        run: impl FnOnce(&mut Proxy, &mut Arguments) -> Result<(), Transfer>,
    ) -> Result<(), Refusal> {
        // SAFETY: as in `vm`.
        let vm = unsafe { &mut *self.vm };
        let subject = vm.hold(self.subject.get());
        self.loans.before_callback(vm);
        let outcome = run(vm, self.arguments);
        self.loans.after_callback(vm);
        self.subject.set(vm.release(subject));
        self.stop = outcome.err().filter(|transfer| !transfer.is_failure());
        outcome.or(Err(Refusal::CannotBegin))
    }
}
