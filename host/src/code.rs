//! Memory for generated code. It has two views, one to write and one to run, so that no address is
//! ever both writable and executable.
#![allow(unsafe_code)]

use std::io;

use memmap2::{MmapMut, MmapOptions, MmapRaw};
use rustix::process::Resource;

use crate::budget::{Part, limit_on};
use crate::pages::{Reservation, page_size};
use crate::system;

/// Less would hold too little code to be of use.
const LEAST_BYTES: usize = 64 << 10;

pub struct CodeMemory {
    executable: MmapRaw,
    writable: MmapMut,
}

impl CodeMemory {
    /// The views are of a file in memory, because tools such as Valgrind can follow those. So
    /// `ulimit -f` makes them smaller, and if it leaves no room they belong to no file.
    pub fn new() -> io::Result<CodeMemory> {
        let wanted = Part::Code.bytes();
        let allowed = wanted.min(limit_on(Resource::Fsize)) / page_size() * page_size();
        if allowed < LEAST_BYTES {
            let (executable, writable) = (Reservation::new(wanted)?.0, MmapMut::map_anon(wanted)?);
            let mut memory = CodeMemory { executable, writable };
            return memory.become_anonymous(0).map(|()| memory);
        }
        let file = system::file_in_memory("simoun-code")?;
        file.set_len(allowed as u64)?;
        // SAFETY: nothing else can reach the file to change it under the mappings.
        let (executable, writable) =
            unsafe { (MmapOptions::new().map_exec(&file)?, MmapMut::map_mut(&file)?) };
        Ok(CodeMemory { executable: executable.into(), writable })
    }

    /// The address that the first byte runs at.
    #[inline(always)]
    pub fn start(&self) -> usize {
        self.executable.as_ptr() as usize
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        &self.writable
    }

    #[inline(always)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.writable
    }

    /// Moves the first `used` bytes to memory that belongs to no file, at the same addresses. `perf`
    /// looks in its map only for such code. None of the code may be running.
    pub fn become_anonymous(&mut self, used: usize) -> io::Result<()> {
        let (contents, size) = (self.writable[..used].to_vec(), self.writable.len());
        // SAFETY: both views are ours and of this size, and nothing borrows either.
        unsafe { system::map_twice(self.writable.as_mut_ptr(), self.executable.as_mut_ptr(), size) }?;
        self.writable[..used].copy_from_slice(&contents);
        Ok(())
    }
}
