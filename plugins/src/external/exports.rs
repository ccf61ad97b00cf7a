//! Names in Cog's executable that plugins link to, as well as using the table. `cli/build.rs` lists
//! them for the linker.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::os::fd::FromRawFd;
use std::sync::atomic::AtomicU32;

use rustix::fs::OFlags;
use rustix::io::FdFlags;
use simoun_vm::plugin::Failure;

use super::{call, table};
use crate::files::asynchronous::{self, Handle};
use crate::objects::require;

#[unsafe(export_name = "sqGetInterpreterProxy")]
extern "C" fn interpreter_proxy() -> *const c_void {
    table::address()
}

#[unsafe(export_name = "signalSemaphoreWithIndex")]
pub extern "C" fn signal_semaphore(index: usize) -> isize {
    call::signal_semaphore(index);
    1
}

#[unsafe(no_mangle)]
extern "C" fn success(flag: isize) {
    call::with(|_| require(flag != 0, Failure::Generic));
}

#[unsafe(export_name = "sqUnixAsyncFileSessionID")]
pub static ASYNC_FILE_SESSION: AtomicU32 = AtomicU32::new(0);

/// What the key of an attached file is the address of.
#[repr(C)]
struct FileRecord {
    descriptor: c_int,
    semaphore: c_int,
    /// Cog keeps the state of its transfers here, and a plugin may write to it.
    unused: [u64; 5],
}

/// Makes a descriptor, such as that of a terminal, one of `AsynchFilePlugin`'s files.
#[unsafe(export_name = "asyncFileAttach")]
extern "C" fn attach_async_file(handle: &mut Handle, descriptor: c_int, semaphore: c_int) -> u64 {
    call::with(|call| {
        require(descriptor >= 0, Failure::BadArgument)?;
        // SAFETY: the plugin gives the descriptor up.
        let file = unsafe { File::from_raw_fd(descriptor) };
        // Neither can fail on a descriptor that is open.
        _ = rustix::fs::fcntl_getfl(&file)
            .map(|flags| rustix::fs::fcntl_setfl(&file, flags | OFlags::NONBLOCK));
        _ = rustix::io::fcntl_setfd(&file, FdFlags::CLOEXEC);
        // It is never freed, because a plugin's signal handler may look at it after the file is closed.
        let record = Box::into_raw(Box::new(FileRecord { descriptor, semaphore, unused: [0; 5] }));
        *handle = asynchronous::attach(call.vm, record.expose_provenance() as u64, file, semaphore as usize);
        Ok(handle[1])
    })
}

#[unsafe(export_name = "asyncFileClose")]
extern "C" fn close_async_file(handle: &mut Handle) -> c_int {
    call::with(|call| asynchronous::detach(call.vm, *handle).map(|()| handle[1] = 0));
    0
}
