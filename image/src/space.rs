//! The one reserved mapping that holds a VM's memory, and where each part of it lies.
//!
//! ```text
//! cards | remembered set | survivors | eden, slack | survivors | records | Shared | old space
//!                                                                                ^ nil
//! ```
//!
//! Generated code keeps `nil` in one register. That gives it `false` and `true`, the shared state
//! and the send sites at fixed offsets, and makes "is young" one comparison.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use simoun_host::budget::Part;
use simoun_host::pages::Reservation;

use crate::address::Address;
use crate::shared::{Entry, Record, RoutineId, Shared};

pub(crate) const MB: usize = 1 << 20;
const HUGE_PAGE: usize = 2 * MB;
pub(crate) const EDEN_BYTES: usize = 4 * MB;
/// A short run keeps to one huge page of eden, even with what it allocates past the limit.
const FIRST_EDEN_BYTES: usize = HUGE_PAGE / 4 * 3;
pub(crate) const SURVIVOR_BYTES: usize = 2 * MB;

/// Log2 of the bytes of old space that one card stands for.
pub const CARD_SHIFT: u32 = 6;
/// The bits of a card.
pub mod card {
    /// It is in the remembered set.
    pub const REMEMBERED: u8 = 1;
    /// One of the stores was of an old object.
    pub const HAS_OLD: u8 = 2;
}

/// An object's first slots are remembered together, and the rest a card at a time.
pub const UNCARDED_SLOTS: usize = 16;
/// A remembered set of this many words takes a scavenge a few milliseconds.
const REMEMBERED_WORDS: usize = 96 << 10;

/// The sizes of the larger parts, in bytes. They shrink when the address space is limited, all but the slack.
struct Sizes {
    /// Generated code allocates past the end of eden until its next interrupt check.
    slack: usize,
    records: usize,
    old: usize,
}

impl Sizes {
    /// Old space gets what the other parts leave of the budget, if it wants that much.
    fn within(budget: usize, wanted: usize) -> Sizes {
        // The nursery, and the padding that puts each of the five lowest parts on a huge page.
        const FIXED: usize = EDEN_BYTES + 2 * SURVIVOR_BYTES + 3 * HUGE_PAGE;
        // The VM's own allocations take up to a megabyte of the slack, and one object more.
        let slack = (crate::frame::EDEN_OVERRUN + 5 * MB / 4).next_multiple_of(HUGE_PAGE);
        let records = (budget / 32).next_multiple_of(HUGE_PAGE).clamp(8 * MB, 1024 * MB);
        let cost_of_card = (1 << CARD_SHIFT) * 3 / 2 + 1;
        let affordable = (budget.saturating_sub(FIXED + slack + records) / cost_of_card) << CARD_SHIFT;
        Sizes { slack, records, old: wanted.min(affordable) }
    }
}

pub(crate) struct Space {
    mapping: Arc<Reservation>,
    cards: Address,
    record_bytes: usize,
    pub remembered: Address,
    pub survivors: [Address; 2],
    pub eden: Address,
    pub old: Range<Address>,
    /// How far `prepare_beyond` has got.
    prepared: Address,
    /// Shared with the thread that prepares pages, while one runs. Its handle would not survive a fork.
    preparer: Arc<()>,
}

impl Space {
    /// The most that old space can have of this process's addresses.
    pub fn largest() -> usize {
        Sizes::within(Part::Heap.bytes(), usize::MAX).old
    }

    /// Old space is smaller than `wanted` if that is more than `largest`.
    pub fn reserve(wanted: usize) -> std::io::Result<Space> {
        let Sizes { slack, records: record_bytes, old: old_bytes } =
            Sizes::within(Part::Heap.bytes(), wanted);
        // Every object takes two words or more, so half the old space always holds its remembered set.
        let parts =
            [old_bytes >> CARD_SHIFT, old_bytes / 2, SURVIVOR_BYTES, EDEN_BYTES + slack, SURVIVOR_BYTES];
        let below: usize = parts.iter().map(|bytes| bytes.next_multiple_of(HUGE_PAGE)).sum();
        let total = HUGE_PAGE + below + record_bytes + old_bytes;
        let mapping = Reservation::new(total)?;
        let mut next = mapping.start().next_multiple_of(HUGE_PAGE);
        let [cards, remembered, low, eden, high] = parts.map(|bytes| {
            let start = Address(next);
            next += bytes.next_multiple_of(HUGE_PAGE);
            start
        });
        let old = Address(next + record_bytes)..Address(next + record_bytes + old_bytes);
        let space = Space {
            mapping: Arc::new(mapping),
            cards,
            record_bytes,
            remembered,
            survivors: [low, high],
            eden,
            prepared: old.start,
            preparer: Arc::default(),
            old,
        };
        space.mapping.prefer_huge_pages(eden.0..eden.0 + EDEN_BYTES);
        space.mapping.prefer_huge_pages(space.old.start.0..space.old.end.0);
        let shared = space.shared();
        shared.card_bias.set(cards.0.wrapping_sub(space.old.start.0 >> CARD_SHIFT));
        shared.remembered_top.set(remembered.0);
        shared.remembered_limit.set(remembered.0 + 8 * REMEMBERED_WORDS);
        shared.barrier_limit.set(space.old.start.0);
        shared.eden_top.set(eden.0);
        shared.eden_limit.set(eden.0 + FIRST_EDEN_BYTES);
        Ok(space)
    }

    /// How many words the remembered set holds, and how many it can.
    pub fn remembered_counts(&self) -> (usize, usize) {
        (
            (self.shared().remembered_top.get() - self.remembered.0) / 8,
            (self.survivors[0] - self.remembered) / 8,
        )
    }

    #[inline(always)]
    pub fn shared(&self) -> &Shared {
        shared_below(self, self.old.start.0)
    }

    #[inline(always)]
    fn card_of(&self, slot: Address) -> Address {
        self.cards + ((slot - self.old.start) >> CARD_SHIFT)
    }

    #[inline(always)]
    pub fn card(&mut self, slot: Address) -> &mut u8 {
        // SAFETY: the cards are mapped, and the answer borrows the space exclusively.
        unsafe { &mut self.card_of(slot).slice_mut(1)[0] }
    }

    #[inline(always)]
    pub fn prefetch_card(&self, slot: Address) {
        self.card_of(slot).prefetch();
    }

    pub fn is_card_marked(&self, slot: Address) -> bool {
        self.card_of(slot).slice::<u8>(1)[0] != 0
    }

    /// Gives the whole pages of dead memory back to the system.
    pub fn release(&mut self, dead: Range<Address>) {
        // SAFETY: nothing refers into dead memory.
        unsafe { self.mapping.release(dead.start.0..dead.end.0) };
    }

    /// The memory from `start` on is about to be released. Answers how far it may have been prepared.
    pub fn forget_prepared(&mut self, start: Address) -> Address {
        let prepared = self.prepared;
        self.prepared = prepared.min(start);
        prepared
    }

    /// Has another thread fault in the memory after `top`, so that the scavenges which are about to
    /// tenure into it do not wait for the system to clear it.
    pub fn prepare_beyond(&mut self, top: Address, ahead: usize) {
        const STRETCH: usize = 32 * MB;
        let start = Address(self.prepared.max(top).0.next_multiple_of(HUGE_PAGE));
        let end = self.old.end.min(top + ahead);
        if start + ahead / 4 < end && Arc::strong_count(&self.preparer) == 1 {
            let (mapping, first, last) = (self.mapping.clone(), start.0, end.0);
            self.prepared = end;
            // Each stretch from its far end, or the VM would catch up and clear every page a second time.
            let preparer = self.preparer.clone();
            let populate = move || {
                let _until_the_end = preparer;
                for stretch in (first..last).step_by(STRETCH) {
                    for page in (stretch..last.min(stretch + STRETCH)).step_by(HUGE_PAGE).rev() {
                        mapping.populate(page..last.min(page + HUGE_PAGE));
                    }
                }
            };
            // Only advice, so neither a thread nor a kernel that refuses matters.
            _ = std::thread::Builder::new().name("pages".into()).spawn(populate);
        }
    }

    pub fn record_area(&self) -> RecordArea {
        RecordArea { mapping: self.mapping.clone(), nil: self.old.start.0, bytes: self.record_bytes }
    }

    pub fn tripwire(&self) -> Tripwire {
        Tripwire { _mapping: self.mapping.clone(), shared: self.shared() as *const Shared as usize }
    }
}

#[inline(always)]
fn shared_below<Owner>(_keeps_mapping: &Owner, nil: usize) -> &Shared {
    // SAFETY: the mapping reserves these bytes, zero is valid for every field, and every field is
    // a cell, so generated code may write while the reference lives.
    unsafe { &*((nil - size_of::<Shared>()) as *const Shared) }
}

/// Lets any thread make the VM's next stack-limit check fail.
#[derive(Clone)]
pub struct Tripwire {
    _mapping: Arc<Reservation>,
    shared: usize,
}

impl Tripwire {
    pub fn trip(&self) {
        // SAFETY: the mapping is kept alive, and only this atomic field is touched.
        unsafe { &(*(self.shared as *const Shared)).stack_limit }.store(Shared::TRIPPED, Ordering::SeqCst);
    }
}

/// Zeroed memory below `nil` for the records that generated code shares with the VM. A record is
/// named by its (negative) offset from `nil`.
#[derive(Clone)]
pub struct RecordArea {
    mapping: Arc<Reservation>,
    nil: usize,
    bytes: usize,
}

impl RecordArea {
    /// `Shared` lies between this offset and `nil`.
    pub const END: i32 = -4096;

    #[inline]
    pub fn offsets(&self) -> Range<i32> {
        -(self.bytes as i32)..Self::END
    }

    #[inline]
    pub fn holds<T: Record>(&self, offset: i32) -> bool {
        let end = i64::from(offset) + size_of::<T>() as i64;
        offset >= self.offsets().start
            && end <= Self::END.into()
            && (offset as usize).is_multiple_of(align_of::<T>())
    }

    /// Asks for huge pages wherever a whole one fits among these records, all of which are unused.
    pub fn renew_with_huge_pages(&self, offsets: Range<i32>) {
        let [start, end] =
            [offsets.start, offsets.end].map(|offset| offset.clamp(self.offsets().start, Self::END));
        let pages =
            self.address_of(start).next_multiple_of(HUGE_PAGE)..self.address_of(end) / HUGE_PAGE * HUGE_PAGE;
        if !pages.is_empty() {
            // SAFETY: records are cells of plain numbers, and zero is as valid as any.
            unsafe { self.mapping.release(pages.clone()) };
            self.mapping.prefer_huge_pages(pages);
        }
    }

    /// Panics unless a `T` could be there.
    #[inline]
    pub fn get<T: Record>(&self, offset: i32) -> &T {
        assert!(self.holds::<T>(offset), "no record is at {offset}");
        // SAFETY: just checked.
        unsafe { self.get_unchecked(offset) }
    }

    /// # Safety
    /// The area `holds` a `T` at this offset.
    #[inline(always)]
    pub unsafe fn get_unchecked<T: Record>(&self, offset: i32) -> &T {
        debug_assert!(self.holds::<T>(offset));
        // SAFETY: it is inside the mapping and aligned, and a `Record` is all cells of plain numbers.
        unsafe { &*(self.address_of(offset) as *const T) }
    }

    /// For those who cannot borrow the heap.
    #[inline(always)]
    pub fn shared(&self) -> &Shared {
        shared_below(self, self.nil)
    }

    #[inline(always)]
    pub fn entry(&self, routine: RoutineId) -> &Entry {
        self.get(routine.0)
    }

    #[inline(always)]
    pub fn address_of(&self, offset: i32) -> usize {
        self.nil.wrapping_add_signed(offset as isize)
    }

    #[inline]
    pub fn offset_of(&self, address: usize) -> i32 {
        address.wrapping_sub(self.nil) as i32
    }
}
