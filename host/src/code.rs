//! Memory for generated code. It has two views, one to write and one to run, so that no address is
//! ever both writable and executable.
#![allow(unsafe_code)]

use std::io;
use std::sync::atomic::{Ordering, compiler_fence};

use memmap2::{MmapMut, MmapOptions, MmapRaw, UncheckedAdvice};
use rustix::process::Resource;

use crate::budget::{Part, limit_on};
use crate::pages::{Reservation, page_size};
use crate::system;

/// Less would hold too little code to be of use.
const LEAST_BYTES: usize = 64 << 10;
/// A page counts as resident once for each view that has touched it, and most are written only when new.
const WRITES_PER_RELEASE: usize = 512;

pub struct CodeMemory {
    executable: MmapRaw,
    writable: MmapMut,
    /// How many writes there have been since the writable view last gave up its pages.
    writes: usize,
}

impl CodeMemory {
    /// The views are of a file in memory, because tools such as Valgrind can follow those. So
    /// `ulimit -f` makes them smaller, and if it leaves no room they belong to no file.
    pub fn new() -> io::Result<CodeMemory> {
        let wanted = Part::Code.bytes();
        let allowed = wanted.min(limit_on(Resource::Fsize)) / page_size() * page_size();
        if allowed < LEAST_BYTES {
            let (executable, writable) = (Reservation::new(wanted)?.0, MmapMut::map_anon(wanted)?);
            let mut memory = CodeMemory { executable, writable, writes: 0 };
            return memory.become_anonymous(0).map(|()| memory);
        }
        let file = system::file_in_memory("simoun-code")?;
        file.set_len(allowed as u64)?;
        // SAFETY: nothing else can reach the file to change it under the mappings.
        let (executable, writable) =
            unsafe { (MmapOptions::new().map_exec(&file)?, MmapMut::map_mut(&file)?) };
        Ok(CodeMemory { executable: executable.into(), writable, writes: 0 })
    }

    /// The address that the first byte runs at.
    #[inline(always)]
    pub fn start(&self) -> usize {
        self.executable.as_ptr() as usize
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: this view can be read too, and it changes only under `&mut self`.
        unsafe { std::slice::from_raw_parts(self.executable.as_ptr(), self.executable.len()) }
    }

    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        self.writable[offset..offset + bytes.len()].copy_from_slice(bytes);
        // The compiler cannot know that the two views are the same memory.
        compiler_fence(Ordering::SeqCst);
        self.writes += 1;
        if self.writes == WRITES_PER_RELEASE {
            self.writes = 0;
            // SAFETY: the memory is shared, so it keeps what it holds.
            _ = unsafe { self.writable.unchecked_advise(UncheckedAdvice::DontNeed) };
        }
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
