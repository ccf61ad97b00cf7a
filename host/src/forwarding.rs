//! Lending a signal to the image. Whatever handled it before is out of the way until it is given back.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::io::{self, ErrorKind};
use std::mem::zeroed;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::relay::Relay;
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
/// Wakes the thread which passes them on.
static RELAY: Relay = Relay::new();

fn loans() -> MutexGuard<'static, BTreeMap<c_int, Loan>> {
    LOANS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has another thread call `receiver` when the signal comes. Answers the former handler's address.
pub fn lend(signal: c_int, receiver: impl Fn() + Send + 'static) -> io::Result<usize> {
    let mut loans = loans();
    if !(1..=64).contains(&signal) || KEPT.contains(&signal) || loans.contains_key(&signal) {
        return Err(ErrorKind::InvalidInput.into());
    }
    if !RELAY.is_started() {
        start_thread()?;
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
    // At most one is on its way, so this never waits.
    if PENDING.fetch_or(1 << (signal - 1), SeqCst) == 0 {
        RELAY.send(0);
    }
}

fn start_thread() -> io::Result<()> {
    RELAY.start("forwarding", |_| {
        let pending = PENDING.swap(0, SeqCst);
        loans()
            .iter()
            .filter(|(signal, _)| pending >> (*signal - 1) & 1 != 0)
            .for_each(|(_, it)| (it.receiver)());
    })
}

/// For a copy of the process. The signals that had come were its parent's.
pub(crate) fn renew() -> io::Result<()> {
    let _loans = loans();
    if RELAY.is_started() {
        start_thread()?;
    }
    PENDING.store(0, SeqCst);
    Ok(())
}
