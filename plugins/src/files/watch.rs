//! Letting the other processes run while one waits for a pipe or a terminal.

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use simoun_vm::plugin::{Proxy, Signaller};

/// Whether a read would answer at once, now or within `patience`. An end or an error is an answer.
pub fn has_input(file: &File, patience: Option<Duration>) -> bool {
    let patience = patience.and_then(|patience| patience.try_into().ok());
    poll(&mut [PollFd::new(file, PollFlags::IN)], patience.as_ref())
        .map_or_else(|error| error != rustix::io::Errno::INTR, |ready| ready > 0)
}

/// Whether a write of up to `PIPE_BUF` bytes would answer at once.
pub fn has_room(file: &File) -> bool {
    poll(&mut [PollFd::new(file, PollFlags::OUT)], Some(&Default::default())).is_ok_and(|ready| ready > 0)
}

/// Fails if nothing will ever take a write, as with a terminal that every program has closed.
pub fn await_room(file: &File) -> io::Result<()> {
    let mut wait = [PollFd::new(file, PollFlags::OUT)];
    rustix::io::retry_on_intr(|| poll(&mut wait, None))?;
    if wait[0].revents() == PollFlags::OUT { Ok(()) } else { Err(io::ErrorKind::BrokenPipe.into()) }
}

/// At most one thread for a file, however many readers give up waiting for it.
#[derive(Default)]
pub struct Watch {
    is_on: Arc<AtomicBool>,
}

impl Watch {
    pub fn is_on(&self) -> bool {
        self.is_on.load(Ordering::SeqCst)
    }

    /// Has the waiting processes try again once `file` has input.
    pub fn start(&self, file: &File, signaller: Signaller) -> io::Result<()> {
        let (file, is_on) = (file.try_clone()?, self.is_on.clone());
        if is_on.swap(true, Ordering::SeqCst) {
            return Ok(());
        }
        let thread = std::thread::Builder::new().name("input".into()).spawn(move || {
            while !has_input(&file, None) {}
            is_on.store(false, Ordering::SeqCst);
            signaller.run_on_vm(Proxy::retry);
        });
        thread.map(drop).inspect_err(|_| self.is_on.store(false, Ordering::SeqCst))
    }
}
