//! A thunk is a few instructions that an image writes, so that C has an address to call. Every thunk
//! calls one entry, and tells it which thunk it is and where the stack was.

use std::io::{Error, Result};

use super::processor;
pub use super::processor::note_written;
use crate::pages::page_size;

/// Where a call's arguments are. The addresses are good until it returns.
pub struct Arrival {
    pub thunk: usize,
    /// The first argument that was not in a register.
    pub stack: usize,
    /// A copy of the registers for integers and pointers, a word each.
    pub integers: usize,
    /// The same for floats.
    pub floats: usize,
    /// Where the caller wants its result, if that is a structure too large for registers.
    pub structure: usize,
}

pub trait Callee {
    /// The caller finds these bits both where it would look for an integer and for a float.
    fn answer(arrival: &Arrival) -> u64;
}

/// The address for thunks to call.
pub fn entry<C: Callee>() -> usize {
    (processor::entry::<C> as *const ()).expose_provenance()
}

/// The address of a page of zeroes that is never freed. An image writes a thunk at the address that
/// it runs at, so the page is both writable and executable.
pub fn new_page() -> Result<usize> {
    let (access, kind) =
        (libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC, libc::MAP_PRIVATE | libc::MAP_ANON);
    // SAFETY: the system chooses an address that nothing uses.
    let page = unsafe { libc::mmap(std::ptr::null_mut(), page_size(), access, kind, -1, 0) };
    if page == libc::MAP_FAILED { Err(Error::last_os_error()) } else { Ok(page.expose_provenance()) }
}
