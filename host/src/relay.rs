//! Passing numbers from a signal handler, which may take no lock, to a thread that may.
#![allow(unsafe_code)]

use std::io::{self, Read};
use std::os::fd::IntoRawFd;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;

/// The end of a pipe, which is never closed.
pub struct Relay(AtomicI32);

impl Relay {
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Relay {
        Relay(AtomicI32::new(-1))
    }

    pub fn is_started(&self) -> bool {
        self.0.load(SeqCst) >= 0
    }

    /// From now on, a new thread of this name receives what is sent.
    pub fn start(&self, name: &str, receive: impl Fn(usize) + Send + 'static) -> io::Result<()> {
        let (mut reader, writer) = io::pipe()?;
        std::thread::Builder::new().name(name.into()).spawn(move || {
            let mut number = [0; size_of::<usize>()];
            while reader.read_exact(&mut number).is_ok() {
                receive(usize::from_ne_bytes(number));
            }
        })?;
        self.0.store(writer.into_raw_fd(), SeqCst);
        Ok(())
    }

    /// Once it has started, this leaves `errno` as it is. It waits only if thousands are yet to be received.
    pub fn send(&self, number: usize) {
        // SAFETY: a handler may call this, and the pointer and the size are a local's.
        unsafe { libc::write(self.0.load(SeqCst), (&raw const number).cast(), size_of::<usize>()) };
    }
}
