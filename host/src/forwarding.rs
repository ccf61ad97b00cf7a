//! Lending a signal to the image. Whatever handled it before is out of the way until it is given back.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::io::{self, ErrorKind, PipeReader, Read};
use std::mem::zeroed;
use std::os::fd::IntoRawFd;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicU64};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::signals::{self, check};

/// Faults cannot be returned from, and the last is the profiler's.
const KEPT: [c_int; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGPROF];

struct Loan {
    former: libc::sigaction,
    receiver: Box<dyn Fn() + Send>,
}

static LOANS: Mutex<BTreeMap<c_int, Loan>> = Mutex::new(BTreeMap::new());
/// A bit for each signal, from 1, that has come and has not been passed on.
static PENDING: AtomicU64 = AtomicU64::new(0);
/// The pipe that wakes the thread which passes them on, once there is one.
static ROPE: AtomicI32 = AtomicI32::new(-1);

fn loans() -> MutexGuard<'static, BTreeMap<c_int, Loan>> {
    LOANS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has another thread call `receiver` when the signal comes. Answers the former handler's address.
pub fn lend(signal: c_int, receiver: impl Fn() + Send + 'static) -> io::Result<usize> {
    let mut loans = loans();
    if !(1..=64).contains(&signal) || KEPT.contains(&signal) || loans.contains_key(&signal) {
        return Err(ErrorKind::InvalidInput.into());
    }
    if ROPE.load(SeqCst) < 0 {
        let (bell, rope) = io::pipe()?;
        std::thread::Builder::new().name("forwarding".into()).spawn(|| pass_on(bell))?;
        ROPE.store(rope.into_raw_fd(), SeqCst);
    }
    signals::use_signal_stack()?;
    let former = exchange(signal, None)?;
    signals::handle(signal, on_signal)?;
    loans.insert(signal, Loan { former, receiver: Box::new(receiver) });
    Ok(former.sa_sigaction)
}

/// Answers the address of the handler that it had on loan.
pub fn take_back(signal: c_int) -> io::Result<usize> {
    let loan = loans().remove(&signal).ok_or(ErrorKind::NotFound)?;
    Ok(exchange(signal, Some(&loan.former))?.sa_sigaction)
}

fn exchange(signal: c_int, action: Option<&libc::sigaction>) -> io::Result<libc::sigaction> {
    // SAFETY: zeroes are a valid action, and any new one came from the system.
    unsafe {
        let mut former = zeroed();
        let action = action.map_or(std::ptr::null(), std::ptr::from_ref);
        check(libc::sigaction(signal, action, &mut former)).map(|()| former)
    }
}

extern "C" fn on_signal(signal: c_int, _: &libc::siginfo_t, _: &libc::ucontext_t) {
    // The pipe never fills, so the write neither waits nor changes `errno`.
    if PENDING.fetch_or(1 << (signal - 1), SeqCst) == 0 {
        // SAFETY: a handler may call this, and the pipe is never closed.
        unsafe { libc::write(ROPE.load(SeqCst), c"".as_ptr().cast(), 1) };
    }
}

fn pass_on(mut bell: PipeReader) {
    while bell.read_exact(&mut [0]).is_ok() {
        let pending = PENDING.swap(0, SeqCst);
        let loans = loans();
        loans
            .iter()
            .filter(|(signal, _)| pending >> (*signal - 1) & 1 != 0)
            .for_each(|(_, it)| (it.receiver)());
    }
}
