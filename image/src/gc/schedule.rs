//! When old space is collected, and in which way. All sizes are the bytes of its objects.

use crate::Heap;
use crate::address::Address;
use crate::space::{EDEN_BYTES, MB};

/// Growing by a factor keeps the total cost of collecting linear in what is allocated. It is in percent of
/// what is alive.
const GROWTH: usize = 33;
/// A full collection is a long stop, so it had better be rare.
const GROWTH_UNTIL_FULL_COLLECTION: usize = 100;
const LEAST_GROWTH: usize = 32 * MB;
/// A heap that is still being built may double, by up to this much, which saves marking it again and again.
const GROWTH_WHILE_BUILDING: usize = 256 * MB;

pub(crate) struct Schedule {
    /// What was alive at the last collection.
    live: usize,
    /// That one freed next to nothing.
    is_building: bool,
    /// The size that the next collection should be over by.
    pub goal: usize,
    /// The size at which the next slice is due. It may be the first of a cycle.
    slice_at: usize,
    full_collection_at: usize,
    /// Holes that nothing fits could make old space spread without end.
    highest_top: Address,
    /// The last slice has not kept pace.
    pub is_behind: bool,
    /// New objects are not put in holes before this many scavenges.
    pub keeps_order_until: u64,
    pub marks_all_the_time: bool,
}

impl Schedule {
    pub fn new(end: Address) -> Schedule {
        Schedule {
            live: 0,
            is_building: false,
            goal: 0,
            slice_at: usize::MAX,
            full_collection_at: usize::MAX,
            highest_top: end,
            is_behind: false,
            keeps_order_until: 0,
            marks_all_the_time: false,
        }
    }

    /// How much old space grows during a cycle. What dies meanwhile may stay until the next one.
    pub fn runway(&self) -> usize {
        (self.live / 8).min((self.goal - self.live) / 2).max(MB)
    }
}

impl Heap {
    /// Call it when all that old space holds is alive. It had `former_size` until now.
    pub(crate) fn schedule_next(&mut self, former_size: usize) {
        let (grown, freed) =
            (former_size.saturating_sub(self.schedule.live), former_size.saturating_sub(self.old_bytes()));
        self.schedule.is_building = grown > LEAST_GROWTH / 2 && freed < grown / 8;
        let before = self.schedule.goal;
        (self.schedule.live, self.schedule.is_behind) = (self.old_bytes(), false);
        self.reschedule();
        let has_collected = self.statistics.scavenges > 0;
        self.statistics.growths += u64::from(has_collected && self.schedule.goal > before);
        self.statistics.shrinkings += u64::from(has_collected && self.schedule.goal < before);
    }

    pub(crate) fn reschedule(&mut self) {
        let (live, limit) = (self.schedule.live, self.limit());
        let growth = |percent: usize| (live / 100 * percent).max(LEAST_GROWTH);
        let highest = limit.max(live + EDEN_BYTES);
        let least = if self.schedule.is_building { live.min(GROWTH_WHILE_BUILDING) } else { 0 };
        let goal = (live + growth(GROWTH).max(least)).min(limit - limit / 16);
        // Only a full collection can tell exactly whether the image is running out of space.
        let has_cycles = goal >= live + live / 8 + 2 * EDEN_BYTES && self.may_fill_holes_ever();
        let schedule = &mut self.schedule;
        schedule.goal =
            if has_cycles { goal } else { (live + growth(GROWTH_UNTIL_FULL_COLLECTION)).min(highest) };
        schedule.full_collection_at = if has_cycles { highest } else { schedule.goal };
        if self.holes.is_none() {
            schedule.highest_top = (self.space.old.start + limit).max(self.old_top + (highest - live));
        }
        self.schedule_slice();
    }

    fn has_cycles(&self) -> bool {
        self.schedule.goal < self.schedule.full_collection_at
    }

    /// During a cycle each scavenge is followed by a slice. So is making as much straight in old space.
    pub(super) fn schedule_slice(&mut self) {
        self.schedule.slice_at = match () {
            _ if self.is_in_cycle() => self.old_bytes() + EDEN_BYTES,
            _ if self.has_cycles() => self.schedule.goal - self.schedule.runway(),
            _ => usize::MAX,
        };
    }

    pub(super) fn schedule_after_scavenge(&mut self) {
        if self.is_in_cycle() || self.schedule.marks_all_the_time && self.has_cycles() {
            self.schedule.slice_at = 0;
        }
    }

    #[inline]
    pub fn wants_slice(&self) -> bool {
        self.old_bytes() >= self.schedule.slice_at
    }

    #[inline]
    pub fn wants_full_collection(&self) -> bool {
        // An image that keeps walking the heap would never fill the holes of a cycle.
        let is_walking = self.statistics.scavenges < self.schedule.keeps_order_until && self.holes.is_some();
        let Schedule { goal, full_collection_at, highest_top, .. } = self.schedule;
        self.old_bytes() >= full_collection_at
            || self.old_top > highest_top
            || is_walking && self.old_bytes() >= goal
    }

    #[inline]
    pub fn wants_old_space_collected(&self) -> bool {
        self.wants_slice() || self.wants_full_collection()
    }

    /// Has old space collected soon, or the cycle that is under way go on.
    pub fn request_collection(&mut self) {
        self.suggest_collection();
        self.trip();
    }

    /// The same, but it waits for an interrupt check that is made for some other reason.
    pub fn suggest_collection(&mut self) {
        if self.has_cycles() { self.schedule.slice_at = 0 } else { self.schedule.full_collection_at = 0 }
    }

    pub fn request_full_collection(&mut self) {
        self.schedule.full_collection_at = 0;
        self.trip();
    }

    /// Whether a cycle is under way, or so nearly due that an idle image might as well have it now.
    pub fn has_idle_work(&self) -> bool {
        let Schedule { live, goal, .. } = self.schedule;
        self.is_in_cycle() || self.has_cycles() && self.old_bytes() > live + (goal - live) / 2
    }

    /// How large old space may grow before it is next collected.
    pub fn old_capacity(&self) -> usize {
        self.schedule.goal.max(self.old_bytes())
    }

    /// Starts each cycle as soon as the last has ended.
    pub fn mark_all_the_time(&mut self) {
        self.schedule.marks_all_the_time = true;
    }

    /// An image that walks the heap stops at an object that it made for the purpose. So that one, and all
    /// that are young now, must come after the others.
    pub fn keep_order_for_a_while(&mut self) {
        const SCAVENGES: u64 = 4;
        let until = &mut self.schedule.keeps_order_until;
        *until = (self.statistics.scavenges + SCAVENGES).max(*until);
    }

    /// Objects will lie in the order that they came to old space in, which takes full collections.
    pub fn keep_order_for_good(&mut self) {
        self.schedule.keeps_order_until = u64::MAX;
        self.reschedule();
    }

    /// Images from before Spur count on that order, in their image segments for one.
    fn may_fill_holes_ever(&self) -> bool {
        self.dialect.is_spur() && self.schedule.keeps_order_until != u64::MAX
    }

    #[inline]
    pub(crate) fn may_fill_holes(&self) -> bool {
        self.holes.is_some() && self.statistics.scavenges >= self.schedule.keeps_order_until
    }
}
