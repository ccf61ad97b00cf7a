//! Files that C's `stdio` knows too. Some images take a `FILE *` out of a file's handle, and call
//! `fileno`, `feof` and `fflush` on it.
#![allow(unsafe_code)]

use std::fs::File;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::os::fd::{AsRawFd, FromRawFd, RawFd};

use crate::system;

pub struct SharedFile {
    /// The stream closes it, unless there is none.
    file: ManuallyDrop<File>,
    stream: *mut libc::FILE,
}

impl SharedFile {
    pub fn new(file: File) -> SharedFile {
        SharedFile { stream: stream_on(file.as_raw_fd()), file: ManuallyDrop::new(file) }
    }

    pub fn stream_address(&self) -> usize {
        self.stream.expose_provenance()
    }

    /// Sets what `feof` answers.
    pub fn set_at_end(&self, is_at_end: bool) {
        if !self.stream.is_null() {
            // SAFETY: the stream is open.
            unsafe { if is_at_end { system::mark_end_of(self.stream) } else { libc::clearerr(self.stream) } }
        }
    }
}

impl Deref for SharedFile {
    type Target = File;

    fn deref(&self) -> &File {
        &self.file
    }
}

impl Drop for SharedFile {
    fn drop(&mut self) {
        // SAFETY: one of the two owns the descriptor, and neither is used again.
        unsafe {
            if self.stream.is_null() {
                ManuallyDrop::drop(&mut self.file)
            } else {
                _ = libc::fclose(self.stream)
            }
        }
    }
}

fn stream_on(descriptor: RawFd) -> *mut libc::FILE {
    // SAFETY: the mode is a C string, and a descriptor that is not open gives null.
    unsafe {
        let mode = match libc::fcntl(descriptor, libc::F_GETFL) & libc::O_ACCMODE {
            libc::O_RDONLY => c"r",
            libc::O_WRONLY => c"w",
            _ => c"r+",
        };
        libc::fdopen(descriptor, mode.as_ptr())
    }
}

/// The address of a new stream that is never closed, for a descriptor that is not.
pub fn lasting_stream_on(descriptor: RawFd) -> usize {
    stream_on(descriptor).expose_provenance()
}

/// # Safety
/// The address is that of an open stream.
pub unsafe fn descriptor_of(stream: usize) -> RawFd {
    // SAFETY: the caller's promise.
    unsafe { libc::fileno(std::ptr::with_exposed_provenance_mut(stream)) }
}

/// Takes over a descriptor that C code has opened, or that the process has inherited. Those that Rust
/// code owns are told apart by being closed on `exec`, and so is this one from now on.
pub fn adopt(descriptor: RawFd) -> Option<File> {
    // SAFETY: it is open, and nothing in this program has it.
    unsafe {
        (descriptor > libc::STDERR_FILENO && libc::fcntl(descriptor, libc::F_GETFD) == 0).then(|| {
            libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
            File::from_raw_fd(descriptor)
        })
    }
}
