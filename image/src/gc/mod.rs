//! The collector: a copying nursery, and an old space that is marked and compacted.
#![allow(unsafe_code)]

mod compact;
mod live_words;
mod mark;
mod scavenge;
mod verify;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::{ClassIndex, Format, Header, Heap, Oop};

/// The references into the heap that its user holds. Each callback answers where the object is
/// now, and must see each place exactly once.
pub trait Roots {
    fn strong(&mut self, visit: &mut dyn FnMut(Oop) -> Oop);

    /// References that keep nothing alive; `None` is the answer for a dead object. Only a full
    /// collection asks, so `strong` has to include the young ones during a scavenge.
    fn weak(&mut self, _visit: &mut dyn FnMut(Oop) -> Option<Oop>) {}

    /// Objects that must survive a full collection although only `weak` holds them.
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

#[derive(Clone, Debug, Default)]
pub struct GcStatistics {
    pub scavenges: u64,
    pub scavenge_time: Duration,
    /// How many scavenges took each number of `PAUSE_STEP`s, rounded up.
    pub scavenge_pauses: BTreeMap<u32, u64>,
    pub full_collections: u64,
    pub full_collection_time: Duration,
    /// The part of that time which went on marking. The rest went on compacting.
    pub marking_time: Duration,
    /// How many full collections have let old space grow further than before, and how many less far.
    pub growths: u64,
    pub shrinkings: u64,
    pub tenured_bytes: u64,
    pub tenured_objects: u64,
    /// Through the nursery, up to the last scavenge.
    pub allocated_bytes: u64,
    /// Straight into old space.
    pub allocated_old_bytes: u64,
    pub last_scavenge: LastScavenge,
    /// When the last collection of either kind ended.
    pub last_end: Option<Instant>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct LastScavenge {
    pub time: Duration,
    /// The old objects that were remembered when it began.
    pub remembered: usize,
    /// The objects that it left in the nursery.
    pub survivors: usize,
}

const PAUSE_STEP: Duration = Duration::from_micros(50);

impl GcStatistics {
    /// The time that this share of the scavenges did not exceed.
    pub fn scavenge_pause(&self, share: f64) -> Duration {
        let (mut so_far, total) = (0, self.scavenge_pauses.values().sum::<u64>());
        let reached = self.scavenge_pauses.iter().find(|&(_, count)| {
            so_far += count;
            so_far as f64 >= share * total as f64
        });
        reached.map_or(Duration::ZERO, |(&steps, _)| PAUSE_STEP * steps)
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
        scavenge::run(self, roots, tenure_all || self.tenure_early);
        let pause = start.elapsed();
        let statistics = &mut self.statistics;
        statistics.scavenges += 1;
        statistics.scavenge_time += pause;
        (statistics.last_scavenge.time, statistics.last_end) = (pause, Some(start + pause));
        *statistics.scavenge_pauses.entry(pause.div_duration_f64(PAUSE_STEP).ceil() as u32).or_default() += 1;
        // Verifying is linear in the heap, so it has to be rarer than the scavenges are.
        if self.is_stressed
            && statistics
                .scavenges
                .is_multiple_of(1 + (self.old_top.0 - self.space.old.start.0) as u64 / 32768)
        {
            self.verify().expect("the heap is sound after a scavenge");
        }
    }

    /// Collects old space, which leaves no forwarders; the nursery must be empty. Answers the
    /// class indices that were freed.
    ///
    /// # Safety
    /// Objects move. No oop that `roots` does not show may be used afterwards.
    pub unsafe fn collect_old_space(&mut self, roots: &mut dyn Roots) -> Vec<ClassIndex> {
        assert_eq!(self.young_bytes(), 0, "the nursery is tenured first");
        let start = Instant::now();
        let (before, capacity) = (self.old_bytes(), self.full_collection_at);
        let marking = mark::run(self, roots);
        self.statistics.marking_time += start.elapsed();
        let freed = compact::run(self, roots, marking);
        // A heap that is still being built is left alone for longer.
        let was_due = (1..=before).contains(&self.full_collection_at);
        let was_futile = was_due && self.old_bytes() > before - before / 16;
        self.full_collection_at = self.grown_by(Self::GROWTH + usize::from(was_futile));
        self.statistics.full_collections += 1;
        self.statistics.full_collection_time += start.elapsed();
        self.statistics.last_end = Some(Instant::now());
        self.statistics.growths += u64::from(self.full_collection_at > capacity.max(before));
        self.statistics.shrinkings += u64::from(self.full_collection_at < capacity.max(before));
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

    /// A weak object has lost a referent.
    fn bereave(&mut self, weakling: Oop) {
        self.wants_finalization = true;
        if self.settings.queues_weaklings() {
            self.mourners.push_back(weakling);
        }
    }

    /// Only ephemerons reach this one's key. It is an ordinary object from now on.
    fn fire(&mut self, ephemeron: Oop) {
        ephemeron.set_header(Header::with_format(ephemeron.header(), Format::FIXED));
        self.wants_finalization = true;
        self.mourners.push_back(ephemeron);
    }
}
