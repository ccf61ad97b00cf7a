//! macOS on ARM64. This file is type-checked, and has not been run. It has what the interpreter
//! needs, and answers an error for the rest.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::fs::File;
use std::io::{Error, ErrorKind, Result};
use std::time::Duration;

use memmap2::{Advice, UncheckedAdvice};
use mio::Interest;

use crate::signals::Registers;

/// There are no huge pages to ask for.
pub const PREFER_HUGE_PAGES: Advice = Advice::Normal;
pub const POPULATE: Advice = Advice::WillNeed;
pub const RELEASE: UncheckedAdvice = UncheckedAdvice::Free;

pub const SOCKET_CHANGES: Interest = Interest::READABLE.add(Interest::WRITABLE);

/// There is only the usage of the whole process.
pub const THREAD_USAGE: c_int = libc::RUSAGE_SELF;
/// The bytes that `ru_maxrss` counts in.
pub const PEAK_MEMORY_UNIT: usize = 1;

fn unsupported<T>(what: &str) -> Result<T> {
    Err(Error::new(ErrorKind::Unsupported, format!("Simoun has no {what} on macOS")))
}

/// This system's `malloc` has no such setting.
pub fn limit_malloc_reserve(_bytes: usize) {}

pub fn file_in_memory(_name: &str) -> Result<File> {
    unsupported("memory for generated code")
}

/// # Safety
/// It does nothing.
pub unsafe fn map_twice(_writable: *mut u8, _executable: *mut u8, _bytes: usize) -> Result<()> {
    unsupported("memory for generated code")
}

/// # Safety
/// It does nothing, so `feof` never sees the end.
pub unsafe fn mark_end_of(_stream: *mut libc::FILE) {}

/// This system sizes its pipes itself.
pub fn widen_pipe(_pipe: &File) {}

/// Keeps the calling thread from taking the core of the thread that wakes it. It is only advice.
pub fn never_preempt_others() {
    // SAFETY: it only changes a setting of this thread.
    unsafe { libc::pthread_set_qos_class_self_np(libc::qos_class_t::QOS_CLASS_UTILITY, 0) };
}

pub fn registers(context: &libc::ucontext_t) -> Registers {
    // SAFETY: the kernel's context points to the state that it saved.
    let saved = unsafe { &(*context.uc_mcontext).__ss };
    Registers { ip: saved.__pc as usize, sp: saved.__sp as usize, fp: saved.__fp as usize }
}

/// Whether the signal is for a fault at a known address.
pub fn is_from_processor(info: &libc::siginfo_t) -> bool {
    const SI_USER: c_int = 0x10001;
    (1..SI_USER).contains(&info.si_code)
}

#[derive(Clone, Copy)]
pub enum ThreadTimer {}

impl ThreadTimer {
    pub fn start(_signal: c_int, _interval: Duration) -> Result<ThreadTimer> {
        unsupported("timer to take samples with")
    }

    pub fn ticks_in(self, _info: &libc::siginfo_t) -> Option<u64> {
        match self {}
    }

    pub fn delete(self) {
        match self {}
    }
}

pub enum ClockJumps {}

impl ClockJumps {
    pub fn new() -> Result<ClockJumps> {
        unsupported("notice of a resume")
    }

    pub fn wait(&self) -> bool {
        match *self {}
    }

    pub fn close(&self) {
        match *self {}
    }
}
