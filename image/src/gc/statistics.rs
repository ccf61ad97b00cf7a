//! What the collector has done, and how long it has kept the image waiting.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

#[derive(Clone, Debug, Default)]
pub struct GcStatistics {
    pub scavenges: u64,
    pub scavenge_pauses: Pauses,
    /// Collections of old space that were done in slices.
    pub cycles: u64,
    pub slice_pauses: Pauses,
    pub full_collections: u64,
    pub full_collection_pauses: Pauses,
    /// The part of the full collections that went on compacting.
    pub compacting_time: Duration,
    /// Each time that the VM has stopped the image of its own accord, for all that was due then.
    pub stops: Pauses,
    /// How many collections have let old space grow further than before, and how many less far.
    pub growths: u64,
    pub shrinkings: u64,
    pub tenured_bytes: u64,
    pub tenured_objects: u64,
    /// Through the nursery, up to the last scavenge.
    pub allocated_bytes: u64,
    /// Straight into old space.
    pub allocated_old_bytes: u64,
    pub last_scavenge: LastScavenge,
    /// When the last collection of any kind ended.
    pub last_end: Option<Instant>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct LastScavenge {
    pub time: Duration,
    /// The entries of the remembered set when it began.
    pub remembered: usize,
    /// The objects that it left in the nursery.
    pub survivors: usize,
}

impl GcStatistics {
    pub(super) fn note_slice(&mut self, start: Instant) {
        self.slice_pauses.add(start.elapsed());
        self.last_end = Some(Instant::now());
    }

    /// The totals stay.
    pub fn forget_single_pauses(&mut self) {
        [
            &mut self.scavenge_pauses,
            &mut self.slice_pauses,
            &mut self.full_collection_pauses,
            &mut self.stops,
        ]
        .into_iter()
        .for_each(|pauses| pauses.counts.clear());
    }

    /// The time that has gone on old space.
    pub fn old_space_time(&self) -> Duration {
        self.slice_pauses.total + self.full_collection_pauses.total
    }
}

#[derive(Clone, Debug, Default)]
pub struct Pauses {
    pub total: Duration,
    /// How many took each number of `STEP`s, rounded up.
    counts: BTreeMap<u32, u64>,
}

impl Pauses {
    const STEP: Duration = Duration::from_micros(50);

    pub fn add(&mut self, pause: Duration) {
        self.total += pause;
        *self.counts.entry(pause.div_duration_f64(Self::STEP).ceil() as u32).or_default() += 1;
    }

    pub fn count(&self) -> u64 {
        self.counts.values().sum()
    }

    /// The time that this share of them did not exceed.
    pub fn quantile(&self, share: f64) -> Duration {
        let (mut so_far, wanted) = (0, share * self.count() as f64);
        let reached = self.counts.iter().find(|&(_, count)| {
            so_far += count;
            so_far as f64 >= wanted
        });
        reached.map_or(Duration::ZERO, |(&steps, _)| Self::STEP * steps)
    }
}
