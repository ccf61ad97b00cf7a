//! The heap. Each file here gives it one group of abilities.

mod access;
mod allocation;
mod barrier;
mod characters;
mod classes;
mod contexts;
mod enumeration;
mod fields;
mod identity;
mod limits;
mod names;
mod numbers;

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::Ordering;

pub use access::Others;
pub(crate) use barrier::Slots;
pub use classes::ClassFormat;
pub(crate) use classes::ClassTable;
pub use fields::Fields;
pub use identity::{Become, BecomeError};
use limits::Limits;

use crate::address::Address;
use crate::file::Settings;
use crate::gc::{Cycle, Holes, Schedule};
use crate::layout::Special;
use crate::shared::{FALSE_OFFSET, Shared, TRUE_OFFSET};
use crate::space::{EDEN_BYTES, SURVIVOR_BYTES, Space};
use crate::{ClassIndex, Dialect, Format, GcStatistics, Oop, RecordArea, Tripwire};

pub struct Heap {
    pub dialect: Dialect,
    /// What the image file's header remembers between runs.
    pub settings: Settings,
    pub statistics: GcStatistics,
    /// Weak objects that lost a referent and ephemerons that fired, for the image to finalize.
    pub mourners: VecDeque<Oop>,
    /// Set when a collection has left the image something to finalize.
    pub wants_finalization: bool,
    /// No mourner before this many at the end is young.
    pub(crate) recent_mourners: usize,
    pub(crate) space: Space,
    pub(crate) classes: ClassTable,
    pub(crate) special_objects: Oop,
    pub(crate) old_top: Address,
    /// Dead bytes below `old_top`: holes, and the gaps that a full collection has not closed.
    pub(crate) gap_bytes: usize,
    /// Which survivor space is in use, and how far.
    pub(crate) survivor: (usize, Address),
    /// How many scavenges in a row have found most of eden alive. Ageing it first would only copy it twice.
    pub(crate) crowded_scavenges: u64,
    pub(crate) holes: Option<Holes>,
    pub(crate) cycle: Cycle,
    pub(crate) schedule: Schedule,
    /// Where a scavenge copies the remembered set to. It is kept for its capacity.
    pub(crate) spare_entries: Vec<Slots>,
    /// Poison what is freed, and verify the heap.
    pub(crate) is_stressed: bool,
    limits: Limits,
    /// The limit has refused an allocation since this was last taken.
    has_refused: Cell<bool>,
    hash_seed: u32,
}

impl Heap {
    /// A heap that may grow to `limit` bytes, with no objects at all.
    pub(crate) fn reserve(dialect: Dialect, limit: usize) -> std::io::Result<Heap> {
        let limit = limit.min(Heap::largest_limit());
        let space = Space::reserve(Limits::room_wanted(limit))?;
        let nil = Oop::from_word(space.old.start.0 as u64);
        space.shared().false_object.set(Oop::from_word(nil.bits() + FALSE_OFFSET as u64));
        space.shared().true_object.set(Oop::from_word(nil.bits() + TRUE_OFFSET as u64));
        let mut heap = Heap {
            dialect,
            settings: Settings::default(),
            statistics: GcStatistics::default(),
            mourners: VecDeque::new(),
            wants_finalization: false,
            recent_mourners: 0,
            classes: ClassTable::new(nil),
            special_objects: nil,
            old_top: space.old.start,
            gap_bytes: 0,
            survivor: (0, space.survivors[0]),
            crowded_scavenges: 0,
            holes: None,
            cycle: Cycle::Resting,
            schedule: Schedule::new(space.old.end),
            spare_entries: Vec::new(),
            is_stressed: false,
            limits: Limits::new(limit, space.old.end - space.old.start),
            has_refused: Cell::new(false),
            hash_seed: 0x2545_F491,
            space,
        };
        heap.schedule_next(0);
        Ok(heap)
    }

    /// A heap that holds only `nil`, `false` and `true`, which are instances of the classes that
    /// the caller will put at these three indices.
    pub fn new(dialect: Dialect, limit: usize, classes: [ClassIndex; 3]) -> std::io::Result<Heap> {
        let mut heap = Heap::reserve(dialect, limit)?;
        for class in classes {
            heap.allocate_old(class, Format::EMPTY, 0);
        }
        Ok(heap)
    }

    #[inline(always)]
    pub fn nil(&self) -> Oop {
        Oop::from_word(self.space.old.start.0 as u64)
    }

    #[inline(always)]
    pub fn boolean(&self, value: bool) -> Oop {
        Oop::from_word(self.nil().bits() + if value { TRUE_OFFSET } else { FALSE_OFFSET } as u64)
    }

    #[inline]
    pub fn boolean_value(&self, oop: Oop) -> Option<bool> {
        [false, true].into_iter().find(|&value| self.boolean(value) == oop)
    }

    #[inline]
    pub fn not_nil(&self, oop: Oop) -> Option<Oop> {
        (oop != self.nil()).then_some(oop)
    }

    #[inline]
    pub fn special_objects(&self) -> Oop {
        self.special_objects.followed()
    }

    pub fn set_special_objects(&mut self, array: Oop) {
        self.special_objects = array;
    }

    #[inline]
    pub fn special(&self, which: Special) -> Oop {
        self.fetch(self.special_objects, which as usize)
    }

    pub fn set_special(&mut self, which: Special, value: Oop) {
        self.store(self.special_objects, which as usize, value);
    }

    #[inline(always)]
    pub(crate) fn shared(&self) -> &Shared {
        self.space.shared()
    }

    /// # Safety
    /// Whoever gets it keeps `Shared` true, and takes no oop from a record that it has not put one in.
    #[allow(unsafe_code)]
    pub unsafe fn record_area(&self) -> RecordArea {
        self.space.record_area()
    }

    pub fn tripwire(&self) -> Tripwire {
        self.space.tripwire()
    }

    /// Makes the next interrupt check fail.
    #[inline]
    pub fn trip(&self) {
        self.shared().trip();
    }

    /// Whether something has asked for an interrupt check.
    #[inline(always)]
    pub fn is_tripped(&self) -> bool {
        self.shared().stack_limit.load(Ordering::Relaxed) == Shared::TRIPPED
    }

    #[inline(always)]
    pub fn is_young(&self, oop: Oop) -> bool {
        !oop.is_immediate() && oop < self.nil()
    }

    #[inline]
    pub fn old_bytes(&self) -> usize {
        self.old_top - self.space.old.start - self.gap_bytes
    }

    pub fn young_bytes(&self) -> usize {
        self.shared().eden_top.get() - self.space.eden.0
            + (self.survivor.1 - self.space.survivors[self.survivor.0])
    }

    pub fn eden_capacity(&self) -> usize {
        self.shared().eden_limit.get() - self.space.eden.0
    }

    /// Eden and both survivor spaces.
    pub fn young_capacity(&self) -> usize {
        self.eden_capacity() + 2 * SURVIVOR_BYTES
    }

    /// How many words the remembered set holds, and how many it can.
    pub fn remembered_counts(&self) -> (usize, usize) {
        self.space.remembered_counts()
    }

    /// The size of every object that has been made since the image was loaded.
    pub fn allocated_bytes(&self) -> u64 {
        let in_eden = self.shared().eden_top.get() - self.space.eden.0;
        self.statistics.allocated_bytes + self.statistics.allocated_old_bytes + in_eden as u64
    }

    /// Collect after every few kilobytes, mark all the time, poison what is freed, and verify the heap.
    pub fn stress(&mut self) {
        self.mark_all_the_time();
        self.is_stressed = true;
        self.shared().eden_limit.set(self.space.eden.0 + EDEN_BYTES / 128);
    }

    #[inline]
    pub fn wants_scavenge(&self) -> bool {
        self.shared().eden_top.get() >= self.shared().eden_limit.get() || self.remembers_too_much()
    }
}
