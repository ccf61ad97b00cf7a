//! Interrupts one thread by signal, at a steady rate of wall-clock time.
//!
//! The handler runs on a stack of its own, because the thread may be on a small Smalltalk segment.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::io::{Error, Result};
use std::mem::zeroed;
use std::ptr::{NonNull, null_mut};
use std::rc::Rc;
use std::time::Duration;

/// Room for the kernel's copy of every vector register, and for the unwinder.
const SIGNAL_STACK_BYTES: usize = 256 << 10;

/// Where the thread was.
#[derive(Clone, Copy, Debug, Default)]
pub struct Registers {
    pub ip: usize,
    pub sp: usize,
    pub fp: usize,
}

/// Runs in a signal handler, between any two instructions: it must not allocate, lock or panic.
pub trait Observer {
    /// `ticks` is more than one if the thread was kept from running, or was `undisturbed`.
    fn tick(&self, at: Registers, ticks: u64);
}

thread_local! {
    static OBSERVER: Cell<Option<(NonNull<dyn Observer>, libc::timer_t)>> = const { Cell::new(None) };
}

/// Samples the thread that started it, until it is dropped. A thread has one at a time.
pub struct Sampler {
    timer: libc::timer_t,
    former_stack: libc::stack_t,
    _signal_stack: Box<[u8]>,
    _observer: Rc<dyn Observer>,
}

impl Sampler {
    pub fn start(interval: Duration, observer: Rc<dyn Observer>) -> Result<Sampler> {
        if OBSERVER.get().is_some() {
            return Err(Error::other("this thread is being sampled already"));
        }
        let mut signal_stack = vec![0; SIGNAL_STACK_BYTES].into_boxed_slice();
        let stack = libc::stack_t {
            ss_sp: signal_stack.as_mut_ptr().cast(),
            ss_flags: 0,
            ss_size: SIGNAL_STACK_BYTES,
        };
        let period =
            libc::timespec { tv_sec: interval.as_secs() as _, tv_nsec: interval.subsec_nanos().into() };
        // SAFETY: zeroes are valid for these C structures and every pointer is to a local. The
        // sampler owns the stack and the observer, and withdraws both before it frees them.
        unsafe {
            handle(libc::SIGPROF, on_tick)?;
            let (mut event, mut timer, mut former_stack) = (zeroed::<libc::sigevent>(), zeroed(), zeroed());
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_signo = libc::SIGPROF;
            event.sigev_notify_thread_id = libc::gettid();
            check(libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer))?;
            check(libc::sigaltstack(&stack, &mut former_stack))?;
            OBSERVER.set(Some((NonNull::from(&*observer), timer)));
            let sampler = Sampler { timer, former_stack, _signal_stack: signal_stack, _observer: observer };
            let schedule = libc::itimerspec { it_interval: period, it_value: period };
            check(libc::timer_settime(timer, 0, &schedule, null_mut()))?;
            Ok(sampler)
        }
    }

    /// Lets the thread sleep in peace. The ticks that it misses arrive as one, before this returns.
    pub fn undisturbed<T>(&self, sleep: impl FnOnce() -> T) -> T {
        // SAFETY: the set is a local, and is initialised before it is used.
        let mask = |how| unsafe {
            let mut set = zeroed();
            libc::sigemptyset(&mut set);
            libc::sigaddset(&mut set, libc::SIGPROF);
            libc::pthread_sigmask(how, &set, null_mut());
        };
        mask(libc::SIG_BLOCK);
        let answer = sleep();
        mask(libc::SIG_UNBLOCK);
        answer
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        // SAFETY: the timer is ours, and the former stack is the one that this thread had.
        unsafe {
            libc::timer_delete(self.timer);
            libc::sigaltstack(&self.former_stack, null_mut());
        }
        OBSERVER.set(None);
    }
}

extern "C" fn on_tick(_: c_int, info: &libc::siginfo_t, context: *mut c_void) {
    let Some((observer, timer)) = OBSERVER.get().filter(|_| info.si_code == libc::SI_TIMER) else { return };
    // SAFETY: a running sampler keeps both alive, and the context is the kernel's.
    unsafe { observer.as_ref().tick(registers(context), 1 + libc::timer_getoverrun(timer).max(0) as u64) }
}

pub(crate) type Handler = extern "C" fn(c_int, &libc::siginfo_t, *mut c_void);

/// Answers the former action. No tick interrupts a handler.
pub(crate) fn handle(signal: c_int, handler: Handler) -> Result<libc::sigaction> {
    // SAFETY: zeroes are a valid action, and the handler has the signature that the flags promise.
    unsafe {
        let (mut action, mut former) = (zeroed::<libc::sigaction>(), zeroed());
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
        libc::sigaddset(&mut action.sa_mask, libc::SIGPROF);
        check(libc::sigaction(signal, &action, &mut former))?;
        Ok(former)
    }
}

/// # Safety
/// `context` is what the kernel handed to a running handler.
pub(crate) unsafe fn registers(context: *mut c_void) -> Registers {
    // SAFETY: the caller's promise.
    let saved = unsafe { &(*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs };
    let [ip, sp, fp] =
        [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP].map(|name| saved[name as usize] as usize);
    Registers { ip, sp, fp }
}

fn check(status: c_int) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(Error::last_os_error()) }
}
