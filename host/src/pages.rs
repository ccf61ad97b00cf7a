//! Reserved addresses, which take memory only where they are touched.
#![allow(unsafe_code)]

use std::io;
use std::ops::Range;

use memmap2::{MmapOptions, MmapRaw};

use crate::system;

pub fn page_size() -> usize {
    // SAFETY: it only reads a constant of the system.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Pages that can be read and written, and that start as zeroes. Ranges are of addresses.
pub struct Reservation(pub(crate) MmapRaw);

impl Reservation {
    pub fn new(bytes: usize) -> io::Result<Reservation> {
        Ok(Reservation(MmapOptions::new().len(bytes).no_reserve_swap().map_anon()?.into()))
    }

    pub fn start(&self) -> usize {
        self.0.as_ptr() as usize
    }

    /// Only advice: a system without huge pages works the same.
    pub fn prefer_huge_pages(&self, range: Range<usize>) {
        self.advise(system::PREFER_HUGE_PAGES, range);
    }

    /// Has the system supply these pages now, so that their first use does not wait. Only advice.
    pub fn populate(&self, range: Range<usize>) {
        self.advise(system::POPULATE, range);
    }

    fn advise(&self, advice: memmap2::Advice, range: Range<usize>) {
        _ = self.0.advise_range(advice, range.start - self.start(), range.len());
    }

    /// Gives the whole pages in the range back to the system.
    ///
    /// # Safety
    /// Nothing needs what they hold.
    pub unsafe fn release(&self, range: Range<usize>) {
        let size = page_size();
        let pages = range.start.next_multiple_of(size)..range.end / size * size;
        if !pages.is_empty() {
            // SAFETY: the caller's promise.
            _ = unsafe {
                self.0.unchecked_advise_range(system::RELEASE, pages.start - self.start(), pages.len())
            };
        }
    }
}
