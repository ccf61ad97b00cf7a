//! Linux, on x86-64 and ARM64.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::fs::File;
use std::io::{Error, Result};
use std::mem::zeroed;
use std::os::fd::{AsRawFd, OwnedFd};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use memmap2::{Advice, UncheckedAdvice};
use mio::Interest;
use rustix::io::Errno;
use rustix::time::{self, Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec};

use crate::signals::{Registers, check};

pub const PREFER_HUGE_PAGES: Advice = Advice::HugePage;
pub const POPULATE: Advice = Advice::PopulateWrite;
pub const RELEASE: UncheckedAdvice = UncheckedAdvice::DontNeed;

pub const SOCKET_CHANGES: Interest = Interest::READABLE.add(Interest::WRITABLE).add(Interest::PRIORITY);

/// Keeps what `malloc` reserves ahead of need to about this many bytes. The GNU one would give each
/// thread an arena, and reserves all of an arena at once, except for the first.
pub fn limit_malloc_reserve(bytes: usize) {
    const ARENA_BYTES: usize = 64 << 20;
    let arenas = c_int::try_from(1 + bytes / ARENA_BYTES).unwrap_or(c_int::MAX);
    // SAFETY: it only changes a setting.
    unsafe { libc::mallopt(libc::M_ARENA_MAX, arenas) };
}

/// Has `getrusage` answer for the calling thread.
pub const THREAD_USAGE: c_int = libc::RUSAGE_THREAD;
/// The bytes that `ru_maxrss` counts in.
pub const PEAK_MEMORY_UNIT: usize = 1024;

pub fn file_in_memory(name: &str) -> Result<File> {
    Ok(rustix::fs::memfd_create(name, rustix::fs::MemfdFlags::CLOEXEC)?.into())
}

/// Replaces two mappings by two views of the same fresh memory, one to write and one to run.
///
/// # Safety
/// Both mappings have this size and are the caller's, and nothing needs what they hold.
pub unsafe fn map_twice(writable: *mut u8, executable: *mut u8, bytes: usize) -> Result<()> {
    use libc::*;
    let anonymous = MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;
    // SAFETY: the caller's promise.
    let succeeded = unsafe {
        mmap(writable.cast(), bytes, PROT_READ | PROT_WRITE, anonymous, -1, 0) != MAP_FAILED
            && mremap(writable.cast(), 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, executable) != MAP_FAILED
            && mprotect(executable.cast(), bytes, PROT_READ | PROT_EXEC) == 0
    };
    if succeeded { Ok(()) } else { Err(Error::last_os_error()) }
}

/// C has no call for this, but its `feof` macro has fixed where the flag is.
///
/// # Safety
/// The stream is open.
pub unsafe fn mark_end_of(stream: *mut libc::FILE) {
    const END_SEEN: c_int = 0x10;
    // SAFETY: the flags are a stream's first field.
    unsafe { *stream.cast::<c_int>() |= END_SEEN };
}

/// Lets a writer get further ahead of its reader, so that they take turns less often. It is only advice.
pub fn widen_pipe(pipe: &File) {
    const BYTES: c_int = 256 << 10;
    // SAFETY: these take only numbers, and fail for what is not a pipe.
    unsafe {
        if (0..BYTES).contains(&libc::fcntl(pipe.as_raw_fd(), libc::F_GETPIPE_SZ)) {
            libc::fcntl(pipe.as_raw_fd(), libc::F_SETPIPE_SZ, BYTES);
        }
    }
}

/// Keeps the calling thread from taking the core of the thread that wakes it. It is only advice.
pub fn never_preempt_others() {
    // SAFETY: the parameter is a local, and zero names this thread.
    unsafe { libc::sched_setscheduler(0, libc::SCHED_BATCH, &libc::sched_param { sched_priority: 0 }) };
}

#[cfg(target_arch = "x86_64")]
pub fn registers(context: &libc::ucontext_t) -> Registers {
    let saved = |name: c_int| context.uc_mcontext.gregs[name as usize] as usize;
    Registers { ip: saved(libc::REG_RIP), sp: saved(libc::REG_RSP), fp: saved(libc::REG_RBP) }
}

#[cfg(target_arch = "aarch64")]
pub fn registers(context: &libc::ucontext_t) -> Registers {
    const FRAME_POINTER: usize = 29;
    let saved = &context.uc_mcontext;
    Registers { ip: saved.pc as usize, sp: saved.sp as usize, fp: saved.regs[FRAME_POINTER] as usize }
}

/// Whether the signal is for a fault at a known address. One that no page could have, for instance,
/// comes from the kernel in general.
pub fn is_from_processor(info: &libc::siginfo_t) -> bool {
    info.si_code > libc::SI_USER && info.si_code != libc::SI_KERNEL
}

/// Sends a signal again and again to the thread that started it.
#[derive(Clone, Copy)]
pub struct ThreadTimer(libc::timer_t);

impl ThreadTimer {
    pub fn start(signal: c_int, interval: Duration) -> Result<ThreadTimer> {
        let period =
            libc::timespec { tv_sec: interval.as_secs() as _, tv_nsec: interval.subsec_nanos().into() };
        let schedule = libc::itimerspec { it_interval: period, it_value: period };
        // SAFETY: zeroes are valid for these C structures, and every pointer is to a local.
        unsafe {
            let (mut event, mut timer) = (zeroed::<libc::sigevent>(), zeroed());
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_signo = signal;
            event.sigev_notify_thread_id = libc::gettid();
            check(libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer))?;
            check(libc::timer_settime(timer, 0, &schedule, null_mut()))?;
            Ok(ThreadTimer(timer))
        }
    }

    /// How many intervals a signal stands for, unless it is not from a timer.
    pub fn ticks_in(self, info: &libc::siginfo_t) -> Option<u64> {
        // SAFETY: the kernel checks the timer's name.
        (info.si_code == libc::SI_TIMER).then(|| 1 + unsafe { libc::timer_getoverrun(self.0) }.max(0) as u64)
    }

    pub fn delete(self) {
        // SAFETY: the kernel checks the timer's name.
        unsafe { libc::timer_delete(self.0) };
    }
}

/// A timer that is never due. The kernel cancels a wait for it when the wall clock moves against the
/// steady one, which it does on a resume too.
pub struct ClockJumps {
    timer: OwnedFd,
    is_closed: AtomicBool,
}

impl ClockJumps {
    pub fn new() -> Result<ClockJumps> {
        let timer = time::timerfd_create(TimerfdClockId::Realtime, TimerfdFlags::CLOEXEC)?;
        let jumps = ClockJumps { timer, is_closed: AtomicBool::new(false) };
        jumps.set(i64::MAX).map(|()| jumps)
    }

    fn set(&self, unix_seconds: i64) -> Result<()> {
        let it_value = Timespec { tv_sec: unix_seconds, tv_nsec: 0 };
        let flags = TimerfdTimerFlags::ABSTIME | TimerfdTimerFlags::CANCEL_ON_SET;
        time::timerfd_settime(
            &self.timer,
            flags,
            &Itimerspec { it_interval: Timespec::default(), it_value },
        )?;
        Ok(())
    }

    /// Waits for the next jump. Answers false if this is closed instead.
    pub fn wait(&self) -> bool {
        let outcome = rustix::io::retry_on_intr(|| rustix::io::read(&self.timer, &mut [0; size_of::<u64>()]));
        outcome == Err(Errno::CANCELED) && !self.is_closed.load(Ordering::SeqCst)
    }

    pub fn close(&self) {
        self.is_closed.store(true, Ordering::SeqCst);
        _ = self.set(1);
    }
}
