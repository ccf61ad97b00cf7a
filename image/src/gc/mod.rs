//! The collector. The nursery is copied. Old space is marked, either in slices, which leaves holes, or
//! all at once, and then it is compacted.
#![allow(unsafe_code)]

mod compact;
mod cycle;
mod ephemerons;
mod holes;
mod live_words;
mod mark;
mod parallel;
mod scavenge;
mod schedule;
mod statistics;
mod trace;
mod verify;

use std::time::Instant;

pub(crate) use cycle::Cycle;
pub use cycle::Progress;
pub(crate) use holes::Holes;
use mark::{Budget, Marker};
pub(crate) use schedule::Schedule;
pub use statistics::{GcStatistics, Pauses};

use crate::{ClassIndex, Format, Header, Heap, Oop};

/// The references into the heap that its user holds. Each callback answers where the object is
/// now, and must see each place exactly once.
pub trait Roots {
    fn strong(&mut self, visit: &mut dyn FnMut(Oop) -> Oop);

    /// References that keep nothing alive; `None` is the answer for a dead object. Only a collection
    /// of old space asks, so `strong` has to include the young ones during a scavenge.
    fn weak(&mut self, _visit: &mut dyn FnMut(Oop) -> Option<Oop>) {}

    /// Objects that must survive a collection of old space although only `weak` holds them.
    fn retained(&mut self, _keep: &mut dyn FnMut(Retained)) {}
}

pub enum Retained {
    Object(Oop),
    Class(ClassIndex),
}

pub struct NoRoots;

impl Roots for NoRoots {
    fn strong(&mut self, _visit: &mut dyn FnMut(Oop) -> Oop) {}
}

impl Roots for Vec<Oop> {
    fn strong(&mut self, visit: &mut dyn FnMut(Oop) -> Oop) {
        self.iter_mut().for_each(|oop| *oop = visit(*oop));
    }
}

/// What freed memory holds under stress: not an immediate, and not an address either.
const POISON: u64 = 0xDEAD_0000_DEAD_0000;

impl Heap {
    /// Collects the nursery. With `tenure_all`, it is empty afterwards.
    ///
    /// # Safety
    /// Objects move. No oop that `roots` does not show may be used afterwards.
    pub unsafe fn scavenge(&mut self, roots: &mut dyn Roots, tenure_all: bool) {
        let start = Instant::now();
        scavenge::run(self, roots, tenure_all || self.crowded_scavenges > 0);
        let pause = start.elapsed();
        let statistics = &mut self.statistics;
        statistics.scavenges += 1;
        statistics.scavenge_pauses.add(pause);
        (statistics.last_scavenge.time, statistics.last_end) = (pause, Some(start + pause));
        self.schedule_after_scavenge();
        // Verifying is linear in the heap, so it has to be rarer than the scavenges are.
        let period = 1 + (self.old_top - self.space.old.start) as u64 / 32768;
        if self.is_stressed && self.statistics.scavenges.is_multiple_of(period) {
            self.verify().expect("the heap is sound after a scavenge");
        }
    }

    /// Collects old space at once, which leaves no forwarders and no holes. The nursery must be empty.
    /// Answers the class indices that were freed.
    ///
    /// # Safety
    /// Objects move. No oop that `roots` does not show may be used afterwards.
    pub unsafe fn collect_old_space(&mut self, roots: &mut dyn Roots) -> Vec<ClassIndex> {
        assert_eq!(self.young_bytes(), 0, "the nursery is tenured first");
        let start = Instant::now();
        // What a cycle has marked so far may have died since.
        if let Cycle::Releasing(rest) = self.enter(Cycle::Resting) {
            self.space.release(rest.start.max(self.old_top)..rest.end);
        }
        self.holes = None;
        let former_size = self.old_bytes();
        let region_count = ((self.old_top - self.space.old.start) >> trace::REGION_SHIFT) + 1;
        let mut marker = Marker::new(self, self.old_top, region_count);
        marker.live.populate(self.space.old.start..self.old_top);
        marker.mark_roots(self, roots);
        marker.share_work(self);
        marker.finish(self, Budget::UNLIMITED);
        let (marked, old_top) = (Instant::now(), self.old_top);
        let freed = compact::run(self, roots, marker);
        self.schedule_next(former_size);
        // What will be filled again before the next collection is worth keeping.
        let kept = self.old_top + (self.old_capacity() - self.old_bytes());
        let end = self.space.forget_prepared(kept).max(old_top);
        self.space.release(kept..end);
        self.statistics.full_collections += 1;
        self.statistics.full_collection_pauses.add(start.elapsed());
        self.statistics.compacting_time += marked.elapsed();
        self.statistics.last_end = Some(Instant::now());
        if self.is_stressed {
            self.verify().expect("the heap is sound after a full collection");
        }
        freed
    }

    /// # Safety
    /// Objects move. No oop that `roots` does not show may be used afterwards.
    pub unsafe fn collect_everything(&mut self, roots: &mut dyn Roots) {
        // SAFETY: the caller's promise.
        unsafe {
            self.scavenge(roots, true);
            self.collect_old_space(roots);
        }
    }

    /// These weak objects have lost referents. Each is queued once, however often it is named.
    fn bereave(&mut self, mut weaklings: Vec<Oop>) {
        self.wants_finalization |= !weaklings.is_empty();
        if self.settings.queues_weaklings() {
            let note =
                |weakling: Oop, is_seen| weakling.set_header(weakling.header().with(Header::SEEN, is_seen));
            weaklings.retain(|&it| (!it.header().has(Header::SEEN), note(it, true)).0);
            weaklings.iter().for_each(|&weakling| note(weakling, false));
            self.mourners.extend(weaklings);
        }
    }

    /// Only ephemerons reach this one's key. It is an ordinary object from now on.
    fn fire(&mut self, ephemeron: Oop) {
        ephemeron.set_header(Header::with_format(ephemeron.header(), Format::FIXED));
        self.wants_finalization = true;
        self.mourners.push_back(ephemeron);
    }
}

/// Tells those who hold objects weakly what has become of them. Answers the class indices that were freed.
fn weak_roots(
    heap: &mut Heap,
    roots: &mut dyn Roots,
    survivor: impl Fn(Oop) -> Option<Oop>,
) -> Vec<ClassIndex> {
    roots.weak(&mut |oop| survivor(oop));
    heap.classes.sweep(survivor)
}
