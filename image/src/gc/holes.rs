//! The dead space that a cycle leaves among the live objects, and making new objects there.
//!
//! Nothing sweeps. The cycle's marks say which words are occupied, and a new object sets its own. Each size
//! looks for the lowest hole that fits, and goes on from there the next time.

use std::ops::Range;

use super::live_words::{BLOCK_BYTES, LiveWords};
use crate::Oop;
use crate::address::Address;

/// Up to this many words each size has a cursor. Larger ones share one for each power of two.
const EXACT_SIZES: usize = 32;
const CURSORS: usize = EXACT_SIZES + usize::BITS as usize;

pub struct Holes {
    occupied: LiveWords,
    /// There are no holes from here on, and `occupied` says nothing.
    pub end: Address,
    cursors: [Address; CURSORS],
    /// The steps of searching that allocations have earned, and not yet used.
    credit: usize,
}

impl Holes {
    pub fn new(occupied: LiveWords, among: Range<Address>) -> Holes {
        Holes { occupied, end: among.end, cursors: [among.start; CURSORS], credit: 0 }
    }

    /// The place for an object of this size.
    #[inline(always)]
    pub fn take(&mut self, bytes: usize) -> Option<Address> {
        let words = bytes / 8;
        // Within a large hole, the next free word will do.
        if let Some(cursor) = self.cursors[..EXACT_SIZES].get_mut(words) {
            if *cursor + BLOCK_BYTES > self.end {
                return None;
            }
            if let Some(start) = self.occupied.insert_in_block(*cursor, words) {
                *cursor = start + bytes;
                return Some(start);
            }
        }
        self.take_further_on(bytes)
    }

    /// It gives up rather than search for long, and so does a scavenge that has many objects to place.
    #[inline(never)]
    fn take_further_on(&mut self, bytes: usize) -> Option<Address> {
        const MOST_SAVED: usize = 1 << 14;
        let words = bytes / 8;
        let size = if words < EXACT_SIZES { words } else { EXACT_SIZES + words.ilog2() as usize };
        let mut steps = self.credit.min(MOST_SAVED) + 2 * words;
        let found = self.search(self.cursors[size]..self.end, bytes, &mut steps);
        (self.cursors[size], self.credit) =
            (found.map_or_else(|stopped| stopped, |start| start + bytes), steps);
        found.ok().inspect(|&start| self.occupied.insert(start, bytes))
    }

    /// The first place in the range with `bytes` free, or else how far the search has got.
    #[inline(always)]
    fn search(&self, range: Range<Address>, bytes: usize, steps: &mut usize) -> Result<Address, Address> {
        let mut start = range.start;
        while *steps > 0 {
            *steps -= 1;
            start = self.occupied.first(start..range.end.min(start + 4 * BLOCK_BYTES), false);
            if start + bytes > range.end {
                break;
            }
            // Looking from the far end passes over many small holes at once.
            match self.occupied.end_of_last(start..start + bytes) {
                blocked if blocked > start => start = blocked,
                _ => return Ok(start),
            }
        }
        Err(start)
    }

    /// The first hole in the range that has at least `bytes`.
    pub fn find(&self, range: Range<Address>, bytes: usize) -> Option<Range<Address>> {
        let end = range.end.min(self.end);
        let start = self.search(range.start.min(end)..end, bytes, &mut { usize::MAX }).ok()?;
        Some(start..self.occupied.first(start..end, true))
    }

    /// The objects from `start` to the end of the holes.
    #[inline]
    pub fn objects_from(&self, start: Address) -> impl Iterator<Item = Oop> {
        self.occupied.objects(start..self.end)
    }
}
