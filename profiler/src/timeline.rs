//! When each sample was taken, and what the VM did meanwhile.

use std::ops::Range;
use std::time::{Instant, SystemTime};

use crate::profile::StackId;

/// These bound a timeline's memory. The first is fifty minutes at the usual rate.
const MAX_SAMPLES: usize = 1_000_000;
const MAX_MARKERS: usize = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Scavenge,
    /// A part of a collection of old space that is done while the image runs.
    Slice,
    FullCollection,
    Compilation,
    /// A guard of optimised code has failed.
    Deoptimisation,
    /// Compiled code has been thrown away.
    Invalidation,
}

#[derive(Clone)]
pub struct Marker {
    pub event: Event,
    /// Empty for what takes no time to speak of.
    pub time: Range<Instant>,
    pub detail: String,
}

#[derive(Clone, Copy)]
pub struct TimedSample {
    pub time: Instant,
    pub stack: StackId,
    pub weight: u32,
}

#[derive(Clone)]
pub struct Timeline {
    pub start: (Instant, SystemTime),
    pub samples: Vec<TimedSample>,
    pub markers: Vec<Marker>,
}

impl Timeline {
    pub fn starting_now() -> Timeline {
        Timeline { start: (Instant::now(), SystemTime::now()), samples: Vec::new(), markers: Vec::new() }
    }

    pub fn add_sample(&mut self, sample: TimedSample) {
        push_to_latest(&mut self.samples, sample, MAX_SAMPLES);
    }

    pub fn add_marker(&mut self, marker: Marker) {
        push_to_latest(&mut self.markers, marker, MAX_MARKERS);
    }

    pub(crate) fn forget_before(&mut self, time: Instant) {
        self.samples.retain(|sample| sample.time >= time);
        self.markers.retain(|marker| marker.time.start >= time);
        self.start = (time.max(self.start.0), self.start.1 + time.saturating_duration_since(self.start.0));
    }
}

/// A long run is usually stopped soon after what was to be seen, so the oldest items make room.
fn push_to_latest<T>(items: &mut Vec<T>, item: T, most: usize) {
    if items.len() == most {
        items.drain(..most / 4);
    }
    items.push(item);
}
