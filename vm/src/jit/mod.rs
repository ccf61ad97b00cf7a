//! Compiled code from the VM's side: choosing it, having it made, installing it, linking sends to it,
//! leaving it, and throwing it away.

mod block_values;
mod exits;
mod invalidation;
mod jobs;
mod linking;
mod literals;
mod program;
mod short_receivers;
mod targets;
mod tiers;

use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};
use simoun_image::shared::RoutineId;
use simoun_image::{ClassIndex, Heap};
use simoun_profiler::picking::SamplingRate;

use crate::code::CodeSpace;
use crate::common::{Options, Statistics};
use crate::processes::Events;
use crate::profiling::{Profiling, Recorder};
use crate::sends::{Caches, Sends};
use crate::stack::{Segments, Stack};
use invalidation::Dependents;
use jobs::Jobs;

pub use linking::Unlinked;

/// The code that is on its way, and what the installed code assumes.
pub struct Compilations {
    options: Options,
    events: Events,
    started: Instant,
    jobs: Jobs,
    dependents: Dependents,
    rate: SamplingRate,
    /// The identity hashes of bindings that have changed while code assumed they would not.
    variable_bindings: FxHashSet<u32>,
    /// How often compiled code has called a primitive for a class, while it had no fast path.
    primitive_calls: FxHashMap<(RoutineId, ClassIndex), u8>,
    /// Turns that interpreted loops take before they look again for code that was not there.
    turns_to_skip: u32,
    /// How often code has asked for objects to be watched.
    pub watches: u64,
    /// A flush has come since the last sample.
    wants_recheck: bool,
    /// What forwarders have cost since they last caused a collection, in sends.
    forwarders_met: usize,
}

impl Compilations {
    pub fn new(options: &Options, events: &Events) -> std::io::Result<Compilations> {
        let (rate, has_thread) = (SamplingRate::default(), options.jit.has_thread());
        if has_thread {
            events.set_sample_interval(Some(rate.interval()));
        }
        Ok(Compilations {
            options: options.clone(),
            events: events.clone(),
            started: Instant::now(),
            jobs: Jobs::new(has_thread.then(|| events.clone()))?,
            dependents: Dependents::default(),
            rate,
            variable_bindings: FxHashSet::default(),
            primitive_calls: FxHashMap::default(),
            turns_to_skip: 0,
            watches: 0,
            wants_recheck: false,
            forwarders_met: 0,
        })
    }
}

/// The compilations, with the code that they make and the sends and frames that use it.
pub struct Jit<'vm> {
    pub compilations: &'vm mut Compilations,
    pub caches: &'vm mut Caches,
    pub recorder: &'vm mut Recorder,
    pub segments: &'vm mut Segments,
    pub heap: &'vm mut Heap,
    pub code: &'vm mut CodeSpace,
    pub statistics: &'vm mut Statistics,
}

impl Jit<'_> {
    #[inline(always)]
    fn stack(&mut self) -> Stack<'_> {
        Stack { segments: self.segments, heap: self.heap, code: self.code, statistics: self.statistics }
    }

    #[inline(always)]
    fn sends(&mut self) -> Sends<'_> {
        Sends { caches: self.caches, heap: self.heap, code: self.code, statistics: self.statistics }
    }

    #[inline(always)]
    fn profiling(&mut self) -> Profiling<'_> {
        Profiling {
            recorder: self.recorder,
            segments: self.segments,
            heap: self.heap,
            code: self.code,
            statistics: self.statistics,
        }
    }
}
