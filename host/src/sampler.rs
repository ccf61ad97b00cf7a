//! Interrupts one thread by signal, at a steady rate of wall-clock time.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_int;
use std::io::{Error, Result};
use std::ptr::NonNull;
use std::rc::Rc;
use std::time::Duration;

use crate::signals::{self, Registers};
use crate::system::{self, ThreadTimer};

/// Runs in a signal handler, between any two instructions: it must not allocate, lock or panic.
pub trait Observer {
    /// `ticks` is more than one if the thread was kept from running, or was `undisturbed`.
    fn tick(&self, at: Registers, ticks: u64);
}

thread_local! {
    static OBSERVER: Cell<Option<(NonNull<dyn Observer>, ThreadTimer)>> = const { Cell::new(None) };
}

/// Samples the thread that started it, until it is dropped. A thread has one at a time.
pub struct Sampler {
    timer: ThreadTimer,
    _observer: Rc<dyn Observer>,
}

impl Sampler {
    pub fn start(interval: Duration, observer: Rc<dyn Observer>) -> Result<Sampler> {
        if OBSERVER.get().is_some() {
            return Err(Error::other("this thread is being sampled already"));
        }
        signals::use_signal_stack()?;
        signals::handle(libc::SIGPROF, on_tick)?;
        let timer = ThreadTimer::start(libc::SIGPROF, interval)?;
        OBSERVER.set(Some((NonNull::from(&*observer), timer)));
        Ok(Sampler { timer, _observer: observer })
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        OBSERVER.set(None);
        self.timer.delete();
    }
}

/// Keeps the sampler, if there is one, from cutting short a system call that `work` waits in. The
/// ticks that the thread misses arrive as one, before this returns.
#[inline]
pub fn undisturbed<T>(work: impl FnOnce() -> T) -> T {
    let must_unblock = OBSERVER.get().is_some() && !signals::set_blocked(libc::SIGPROF, true);
    let answer = work();
    if must_unblock {
        signals::set_blocked(libc::SIGPROF, false);
    }
    answer
}

/// Lets the sampler in again, for `work` that is inside something `undisturbed`.
#[inline]
pub fn sampled<T>(work: impl FnOnce() -> T) -> T {
    let must_block = OBSERVER.get().is_some() && signals::set_blocked(libc::SIGPROF, false);
    let answer = work();
    if must_block {
        signals::set_blocked(libc::SIGPROF, true);
    }
    answer
}

extern "C" fn on_tick(_: c_int, info: &libc::siginfo_t, context: &libc::ucontext_t) {
    if let Some((observer, timer)) = OBSERVER.get()
        && let Some(ticks) = timer.ticks_in(info)
    {
        // SAFETY: a running sampler keeps its observer alive.
        unsafe { observer.as_ref() }.tick(system::registers(context), ticks);
    }
}
