//! Doing what can still be done when a thread crashes, and then dying of its signal.
//!
//! The thread that crashed may hold any lock, even that of `malloc`, and may have no stack left. So
//! its handler only writes one line and stops the *watched* thread, which is the one that runs the
//! VM. A reporter that has been waiting since the start then takes the owner's steps, each on a
//! fresh thread. A step that hangs or crashes in its turn is left behind, and the next one is taken.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_int;
use std::io::{self, Write};
use std::os::fd::BorrowedFd;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::signals::{self, Registers};
use crate::{foreign, system};

const SIGNALS: [(c_int, &str); 5] = [
    (libc::SIGSEGV, "SIGSEGV (segmentation fault)"),
    (libc::SIGBUS, "SIGBUS (bus error)"),
    (libc::SIGILL, "SIGILL (illegal instruction)"),
    (libc::SIGFPE, "SIGFPE (arithmetic fault)"),
    (libc::SIGABRT, "SIGABRT (abort)"),
];
/// How long a step may take before it counts as hung.
const PATIENCE: Duration = Duration::from_secs(4);
/// A bad address this near the stack pointer is the end of the stack.
const OVERFLOW_REACH: usize = 64 << 10;

pub struct Crash {
    /// The instruction that crashed, on whichever thread.
    pub instruction: usize,
    /// Where the watched thread has stopped.
    pub watched: Registers,
    calling: usize,
}

impl Crash {
    /// The foreign function that the watched thread was calling.
    pub fn foreign_function(&self) -> Option<String> {
        // SAFETY: the thread has stopped for good inside the call that lent this.
        unsafe { (self.calling as *const foreign::Name).as_ref() }.map(|name| name())
    }
}

pub type Step = Box<dyn FnOnce(&Crash) + Send>;

// A signal's handler belongs to the whole process, and so these do too.
static REPORTER: AtomicPtr<Thread> = AtomicPtr::new(std::ptr::null_mut());
static STEPS: Mutex<Vec<Step>> = Mutex::new(Vec::new());
/// The `pthread_t` of the watched thread, or zero once it has ended.
static WATCHED: AtomicUsize = AtomicUsize::new(0);
static HAS_CRASHED: AtomicBool = AtomicBool::new(false);
static INSTRUCTION: AtomicUsize = AtomicUsize::new(0);
static CRASH: OnceLock<Crash> = OnceLock::new();
static STEPS_BEGUN: AtomicUsize = AtomicUsize::new(0);
static IS_REPORTED: AtomicBool = AtomicBool::new(false);

struct Watched;

impl Drop for Watched {
    fn drop(&mut self) {
        WATCHED.store(0, SeqCst);
    }
}

/// Watches the calling thread. After a crash on any thread, the steps are taken in order, but only
/// if the watched one has stopped for good. A process can ask for this once, and does so before it
/// starts a `guards::Watch`, which hands on the faults that are not its own.
pub fn report(steps: Vec<Step>) -> io::Result<()> {
    thread_local!(static UNTIL_THE_END: Cell<Option<Watched>> = const { Cell::new(None) });
    if reporter().is_some() {
        return Err(io::Error::other("crashes are being reported already"));
    }
    *STEPS.lock().unwrap_or_else(PoisonError::into_inner) = steps;
    start_reporter()?;
    UNTIL_THE_END.set(Some(Watched));
    WATCHED.store(this_thread(), SeqCst);
    signals::use_signal_stack()?;
    SIGNALS.iter().try_for_each(|&(signal, _)| signals::handle(signal, on_crash))
}

fn reporter() -> Option<&'static Thread> {
    // SAFETY: one that has been stored is never freed.
    unsafe { REPORTER.load(SeqCst).as_ref() }
}

fn start_reporter() -> io::Result<()> {
    let reporter = thread::Builder::new().name("crashes".into()).spawn(take_steps)?;
    REPORTER.store(Box::into_raw(Box::new(reporter.thread().clone())), SeqCst);
    Ok(())
}

/// For a copy of the process.
pub(crate) fn renew() -> io::Result<()> {
    reporter().map_or(Ok(()), |_| start_reporter())
}

fn take_steps() {
    let crash = loop {
        match CRASH.get() {
            Some(crash) => break crash,
            None => thread::park(),
        }
    };
    let steps = std::mem::take(&mut *STEPS.lock().unwrap_or_else(PoisonError::into_inner));
    for step in steps {
        STEPS_BEGUN.fetch_add(1, SeqCst);
        if let Ok(taker) = thread::Builder::new().spawn(move || step(crash)) {
            wait_until(PATIENCE, || taker.is_finished());
        }
    }
    IS_REPORTED.store(true, SeqCst);
}

pub(crate) extern "C" fn on_crash(signal: c_int, info: &libc::siginfo_t, context: &libc::ucontext_t) {
    let (at, address) = (system::registers(context), bad_address(signal, info));
    let Some(reporter) = reporter() else { signals::die_of(signal) };
    let (watched, is_first) = (WATCHED.load(SeqCst), !HAS_CRASHED.swap(true, SeqCst));
    let is_watched = watched == this_thread();
    if is_first {
        INSTRUCTION.store(at.ip, SeqCst);
        announce(signal, address, at, is_watched);
    }
    if is_watched {
        let (instruction, calling) = (INSTRUCTION.load(SeqCst), foreign::CALLING.get() as usize);
        CRASH.get_or_init(|| Crash { instruction, watched: at, calling });
        reporter.unpark();
    } else if is_first && watched != 0 {
        // SAFETY: the thread has not ended. The signal brings it to this handler.
        unsafe { libc::pthread_kill(watched as libc::pthread_t, signal) };
    }
    if is_first {
        if watched != 0 {
            wait_for_report();
        }
        signals::die_of(signal);
    }
    loop {
        thread::sleep(PATIENCE);
    }
}

/// Gives up if the reporter itself is stuck, as it is if it shares a locked `malloc` arena.
fn wait_for_report() {
    let is_over = || IS_REPORTED.load(SeqCst);
    while !is_over() {
        let begun = STEPS_BEGUN.load(SeqCst);
        if !wait_until(PATIENCE * 5 / 4, || is_over() || STEPS_BEGUN.load(SeqCst) != begun) {
            return;
        }
    }
}

/// A signal that a process has sent has no address.
fn bad_address(signal: c_int, info: &libc::siginfo_t) -> Option<usize> {
    let has_address = matches!(signal, libc::SIGSEGV | libc::SIGBUS) && system::is_from_processor(info);
    // SAFETY: these signals have that field.
    has_address.then(|| unsafe { info.si_addr() } as usize)
}

/// Neither allocates nor locks.
fn announce(signal: c_int, address: Option<usize>, at: Registers, is_watched: bool) {
    let name = SIGNALS.iter().find(|(each, _)| *each == signal).map_or("a signal", |(_, name)| name);
    let mut line = io::Cursor::new([0; 200]);
    _ = write!(line, "simoun: crashed with {name}");
    _ = match address {
        Some(address) if address.abs_diff(at.sp) < OVERFLOW_REACH => write!(line, " by overflowing a stack"),
        Some(address) => write!(line, " at address {address:#x}"),
        None => Ok(()),
    };
    _ = writeln!(line, "{}", if is_watched { "" } else { ", on a thread other than the VM's" });
    // SAFETY: Rust keeps the standard descriptors open.
    let stderr = unsafe { BorrowedFd::borrow_raw(libc::STDERR_FILENO) };
    _ = rustix::io::write(stderr, &line.get_ref()[..line.position() as usize]);
}

/// Polls, because a handler may do little else. Answers whether it came true in time.
fn wait_until(patience: Duration, condition: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !condition() && start.elapsed() < patience {
        thread::sleep(Duration::from_millis(1));
    }
    condition()
}

fn this_thread() -> usize {
    // SAFETY: it has no conditions.
    unsafe { libc::pthread_self() as usize }
}
