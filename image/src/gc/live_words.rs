//! One bit for each word of old space. Counting the set bits below an object gives its place after
//! compaction, so objects need no forwarding word. A run of clear bits is a hole.
#![allow(unsafe_code)]

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use simoun_host::pages::Reservation;

use crate::Oop;
use crate::address::Address;
use crate::space::MB;

/// The bytes whose bits make one block of the bitmap.
pub const BLOCK_BYTES: usize = 8 * 64;

/// One thread at a time may change it, and another may read it meanwhile.
pub struct LiveWords {
    base: Address,
    blocks: usize,
    /// Where `pages` start.
    start: Address,
    pages: Reservation,
}

impl LiveWords {
    /// It takes memory only where it is used.
    pub fn new(covered: Range<Address>) -> LiveWords {
        let blocks = (covered.end - covered.start) / BLOCK_BYTES + 2;
        let pages = Reservation::new(8 * blocks).expect("there are addresses left for the collector's marks");
        // The marks of a large heap are read all over. A small one is spared the memory.
        if 8 * blocks > MB {
            pages.prefer_huge_pages(pages.start() + MB..pages.start() + 8 * blocks);
        }
        LiveWords { base: covered.start, blocks, start: Address(pages.start()), pages }
    }

    /// Has the system supply the memory for these words now. A page that is read first costs two faults.
    pub fn populate(&self, words: Range<Address>) {
        let [first, last] = [words.start, words.end].map(|word| self.position(word).0);
        self.pages.populate(self.start.0 + 8 * first..self.start.0 + 8 * (last + 1));
    }

    #[inline(always)]
    fn at(&self, block: usize) -> &AtomicU64 {
        debug_assert!(block < self.blocks);
        // SAFETY: the collector asks only about addresses that are covered, and there is a block to spare.
        // The pages start as zeroes, and are reached in no other way.
        unsafe { &*(self.start.0 as *const AtomicU64).add(block) }
    }

    #[inline(always)]
    pub fn block(&self, block: usize) -> u64 {
        self.at(block).load(Relaxed)
    }

    #[inline(always)]
    fn add(&self, block: usize, bits: u64) {
        self.at(block).store(self.block(block) | bits, Relaxed);
    }

    /// The block that covers `address`, and the bit within it.
    #[inline(always)]
    pub fn position(&self, address: Address) -> (usize, usize) {
        let word = (address - self.base) / 8;
        (word / 64, word % 64)
    }

    #[inline(always)]
    pub fn contains(&self, address: Address) -> bool {
        let (block, bit) = self.position(address);
        self.block(block) >> bit & 1 != 0
    }

    /// Which word `oop` names. Anything that is not covered, such as an immediate, counts as the first.
    #[inline(always)]
    pub fn word_of(&self, oop: Oop) -> usize {
        let word = (oop.bits() as usize).wrapping_sub(self.base.0).rotate_right(Oop::TAG_BITS);
        select_unpredictable(word < 64 * self.blocks, word, 0)
    }

    #[inline(always)]
    pub fn has_word(&self, word: usize) -> bool {
        self.block(word / 64) >> (word % 64) & 1 != 0
    }

    #[inline(always)]
    pub fn prefetch(&self, address: Address) {
        (self.start + 8 * self.position(address).0).prefetch();
    }

    #[inline(always)]
    pub fn insert(&self, start: Address, bytes: usize) {
        let ((block, bit), words) = (self.position(start), bytes / 8);
        if words >= 64 {
            return self.insert_many(block, bit, words);
        }
        let bits = (1 << words) - 1;
        self.add(block, bits << bit);
        if bit + words > 64 {
            self.add(block + 1, bits >> (64 - bit));
        }
    }

    #[inline(never)]
    fn insert_many(&self, block: usize, bit: usize, words: usize) {
        self.add(block, !0 << bit);
        let rest = words - (64 - bit);
        (block + 1..block + 1 + rest / 64).for_each(|whole| self.at(whole).store(!0, Relaxed));
        self.add(block + 1 + rest / 64, (1 << (rest % 64)) - 1);
    }

    /// Inserts that many words at the first dead one from `from` on, if they are dead and in its block.
    #[inline(always)]
    pub fn insert_in_block(&self, from: Address, words: usize) -> Option<Address> {
        let (block, bit) = self.position(from);
        let skipped = (self.block(block) >> bit).trailing_ones() as usize;
        let bits = (bit + skipped + words <= 64).then(|| ((1 << words) - 1) << (bit + skipped))?;
        (self.block(block) & bits == 0).then(|| self.add(block, bits))?;
        Some(from + 8 * skipped)
    }

    /// Inserts what `other` has below `end`.
    pub fn insert_all(&self, other: &LiveWords, end: Address) {
        (0..=self.position(end).0).for_each(|block| self.add(block, other.block(block)));
    }

    /// The first word in the range that is live, or dead if `live` is false. Otherwise, its end.
    #[inline(always)]
    pub fn first(&self, Range { start, end }: Range<Address>, live: bool) -> Address {
        if start >= end {
            return end;
        }
        let flip = if live { 0 } else { !0 };
        let ((mut block, bit), last) = (self.position(start), self.position(end).0);
        let mut candidates = (self.block(block) ^ flip) & !0 << bit;
        while candidates == 0 && block < last {
            block += 1;
            candidates = self.block(block) ^ flip;
        }
        end.min(self.base + 8 * (64 * block + candidates.trailing_zeros() as usize))
    }

    /// Where the last live word of the range ends. If there is none, its start.
    #[inline(always)]
    pub fn end_of_last(&self, Range { start, end }: Range<Address>) -> Address {
        let (first, (mut block, bit)) = (self.position(start).0, self.position(end));
        let mut candidates = self.block(block) & ((1 << bit) - 1);
        while candidates == 0 && block > first {
            block -= 1;
            candidates = self.block(block);
        }
        start.max(self.base + 8 * (64 * (block + 1) - candidates.leading_zeros() as usize))
    }

    /// The live objects that start in the range. No object lies across its start.
    #[inline]
    pub fn objects(&self, Range { mut start, end }: Range<Address>) -> impl Iterator<Item = Oop> {
        std::iter::from_fn(move || {
            if start < end && !self.contains(start) {
                start = self.first(start..end, true);
            }
            (start + 1024).prefetch();
            (start < end).then(|| start.object()).inspect(|object| start = object.end())
        })
    }
}
