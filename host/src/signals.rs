//! Handling a signal on the thread that it interrupts.
#![allow(unsafe_code)]

use std::cell::OnceCell;
use std::ffi::{c_int, c_void};
use std::io::{Error, Result};
use std::mem::zeroed;
use std::ptr::null_mut;

use crate::pages::Reservation;

/// Room for the kernel's copy of every vector register, and for the unwinder.
const SIGNAL_STACK_BYTES: usize = 256 << 10;

/// Where a thread was.
#[derive(Clone, Copy, Debug, Default)]
pub struct Registers {
    pub ip: usize,
    pub sp: usize,
    pub fp: usize,
}

pub type Handler = extern "C" fn(c_int, &libc::siginfo_t, &libc::ucontext_t);

/// No tick of the sampler interrupts a handler.
pub fn handle(signal: c_int, handler: Handler) -> Result<()> {
    // SAFETY: zeroes are a valid action, and the handler has the signature that the flags promise.
    unsafe {
        let mut action = zeroed::<libc::sigaction>();
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
        libc::sigaddset(&mut action.sa_mask, libc::SIGPROF);
        check(libc::sigaction(signal, &action, null_mut()))
    }
}

/// Has the signal do nothing. Unlike ignoring it, this is not passed on to other programs.
pub fn disregard(signal: c_int) -> Result<()> {
    extern "C" fn nothing(_: c_int, _: &libc::siginfo_t, _: &libc::ucontext_t) {}
    handle(signal, nothing)
}

/// Whether the signal is ignored, as whoever started the process may have arranged.
pub fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeroes are a valid action, and without a new one the call only fills in the old.
    unsafe {
        let mut action = zeroed::<libc::sigaction>();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// While a signal is blocked, it waits for this thread. Answers whether it was blocked before.
pub fn set_blocked(signal: c_int, is_blocked: bool) -> bool {
    // SAFETY: the sets are locals, and are initialised before they are used.
    unsafe {
        let (mut set, mut former) = (zeroed(), zeroed());
        libc::sigemptyset(&mut set);
        libc::sigaddset(&mut set, signal);
        libc::pthread_sigmask(
            if is_blocked { libc::SIG_BLOCK } else { libc::SIG_UNBLOCK },
            &set,
            &mut former,
        );
        libc::sigismember(&former, signal) == 1
    }
}

/// Ends the process as the signal would with no handler, core dump and all.
pub fn die_of(signal: c_int) -> ! {
    // SAFETY: these calls touch no memory of ours, and a handler may make them.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        set_blocked(signal, false);
        libc::raise(signal);
        // The first process of a container is not ended by a signal that it sends itself.
        libc::_exit(128 + signal)
    }
}

struct SignalStack {
    _memory: Reservation,
}

impl Drop for SignalStack {
    fn drop(&mut self) {
        let none =
            libc::stack_t { ss_sp: null_mut(), ss_flags: libc::SS_DISABLE, ss_size: SIGNAL_STACK_BYTES };
        // SAFETY: the pointer is to a local.
        unsafe { libc::sigaltstack(&none, null_mut()) };
    }
}

/// Gives this thread's handlers a stack of their own, for as long as it lives. The thread may be on
/// a small Smalltalk segment when a signal comes, or have overflowed its stack.
pub fn use_signal_stack() -> Result<()> {
    thread_local!(static STACK: OnceCell<SignalStack> = const { OnceCell::new() });
    STACK.with(|own| {
        if own.get().is_none() {
            let memory = Reservation::new(SIGNAL_STACK_BYTES)?;
            let stack = libc::stack_t {
                ss_sp: memory.start() as *mut c_void,
                ss_flags: 0,
                ss_size: SIGNAL_STACK_BYTES,
            };
            // SAFETY: the memory is kept until it has been withdrawn.
            check(unsafe { libc::sigaltstack(&stack, null_mut()) })?;
            own.get_or_init(|| SignalStack { _memory: memory });
        }
        Ok(())
    })
}

/// Moves the handlers that libraries have installed to this thread's signal stack too.
pub fn use_signal_stack_for_all() -> Result<()> {
    for signal in 1..=64 {
        // SAFETY: zeroes are a valid action, and the new one is the system's own but for a flag.
        unsafe {
            let mut action = zeroed::<libc::sigaction>();
            if libc::sigaction(signal, std::ptr::null(), &mut action) == 0
                && ![libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction)
            {
                action.sa_flags |= libc::SA_ONSTACK;
                libc::sigaction(signal, &action, null_mut());
            }
        }
    }
    use_signal_stack()
}

pub fn check(status: c_int) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(Error::last_os_error()) }
}
