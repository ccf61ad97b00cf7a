//! What running another program costs.
#![allow(unsafe_code)]

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use crate::system;

pub struct Cost {
    /// From its start to its exit.
    pub time: Duration,
    /// The most memory that was resident at once.
    pub peak_bytes: usize,
}

/// `None` if it had to be killed, because it took longer than `limit`.
pub fn run(command: &mut Command, limit: Duration) -> io::Result<Option<(ExitStatus, Cost)>> {
    // This makes it a true fork. A child that shares our memory until it starts inherits our peak.
    // SAFETY: the closure does nothing.
    unsafe { command.pre_exec(|| Ok(())) };
    let (start, mut child) = (Instant::now(), command.spawn()?);
    let (pid, (ended, ending)) = (Pid::from_child(&child), channel());
    // It is left to be reaped below, so that its id is still its own if it has to be killed.
    std::thread::Builder::new().spawn(move || {
        _ = waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        _ = ended.send(start.elapsed());
    })?;
    let Ok(time) = ending.recv_timeout(limit) else {
        child.kill()?;
        return child.wait().map(|_| None);
    };
    // SAFETY: zeroes are a valid `rusage`.
    let (mut status, mut usage) = (0, unsafe { std::mem::zeroed() });
    // SAFETY: it writes only these two locals.
    if unsafe { libc::wait4(pid.as_raw_nonzero().get(), &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error());
    }
    let peak_bytes = usage.ru_maxrss as usize * system::PEAK_MEMORY_UNIT;
    Ok(Some((ExitStatus::from_raw(status), Cost { time, peak_bytes })))
}
