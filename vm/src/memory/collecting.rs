//! When to collect, and what follows a collection.
//!
//! The top frame must be parked, and what it has pushed for a send is not kept.
#![allow(unsafe_code)]

use std::time::Instant;

use simoun_image::shared::RoutineId;
use simoun_image::{ClassIndex, Heap, Oop, Progress, Roots};
use simoun_profiler::Event;

use super::Memory;
use super::roots::AllRoots;
use crate::processes::Events;

/// The warning that an image asks for.
#[derive(Default)]
pub struct LowSpace {
    /// Free bytes below which the low-space semaphore is signalled; zero once it has been.
    pub threshold: usize,
    /// The next chance to switch process signals it.
    pub is_due: bool,
    /// The user has been told, which is done once.
    pub is_reported: bool,
}

/// The external semaphore of an image that wants to hear of collections.
pub struct CollectionSemaphore {
    pub events: Events,
    pub index: usize,
}

impl Memory<'_> {
    pub(super) fn with_roots<R>(
        &mut self,
        is_scavenge: bool,
        collect: impl FnOnce(&mut Heap, &mut dyn Roots) -> R,
    ) -> (R, Vec<RoutineId>) {
        self.segments.record_top();
        self.statistics.note_stack_scan(self.segments.count());
        let mut roots = AllRoots {
            held: self.held,
            segments: self.segments,
            code: self.code,
            caches: self.caches,
            compilations: self.compilations,
            nil: self.heap.nil(),
            is_scavenge,
            dead: Vec::new(),
        };
        (collect(self.heap, &mut roots), roots.dead)
    }

    pub fn scavenge(&mut self) {
        self.scavenge_tenuring(false);
    }

    pub fn scavenge_tenuring(&mut self, tenure_all: bool) {
        self.caches.evict_young_keys();
        let collection = self.profiling().begin_collection(Event::Scavenge);
        // SAFETY: whoever asks for a collection has put what it needs among the held objects.
        self.with_roots(true, |heap, roots| unsafe { heap.scavenge(roots, tenure_all) });
        self.profiling().end_collection(collection);
        // Every collection of old space ends in a pause that has a scavenge, so this covers those too.
        if let Some(CollectionSemaphore { events, index }) = self.collection_semaphore {
            events.signal_semaphores(vec![*index]);
        }
        if self.heap.wants_finalization || self.heap.wants_full_collection() {
            self.heap.trip();
        }
    }

    /// Only the running process keeps its frames, so that one which nothing refers to can die.
    pub fn collect_fully(&mut self) {
        let collection = self.profiling().begin_collection(Event::FullCollection);
        self.stack().spill_idle_segments();
        self.scavenge_tenuring(true);
        // SAFETY: as for a scavenge.
        let (freed_classes, dead) =
            self.with_roots(false, |heap, roots| unsafe { heap.collect_old_space(roots) });
        self.forget_the_dead(&freed_classes, dead);
        let reserve = self.low_space.threshold.max(self.heap.limit() / 16);
        if self.low_space.threshold > 0 && self.heap.old_bytes() + reserve > self.heap.limit() {
            (self.low_space.threshold, self.low_space.is_due) = (0, true);
        }
        if self.heap.old_bytes() + reserve > self.heap.limit() {
            self.report_shortage();
        }
        self.heap.trip();
        self.profiling().end_collection(collection);
    }

    /// Does the next part of a cycle, or starts one.
    pub fn collect_slice(&mut self, is_idle: bool) {
        let collection = self.profiling().begin_collection(Event::Slice);
        if self.heap.collect_slice(is_idle) == Progress::NeedsRoots {
            if !self.heap.is_marking() {
                self.stack().spill_idle_segments();
            }
            self.scavenge_tenuring(true);
            // SAFETY: as for a scavenge.
            let (freed_classes, dead) =
                self.with_roots(false, |heap, roots| unsafe { heap.mark_roots(roots) });
            if let Some(freed_classes) = freed_classes {
                self.forget_the_dead(&freed_classes, dead);
                log::info!(target: "gc", "a cycle has ended, with {:.1} MB alive", self.heap.old_bytes() as f64 / 1e6);
                self.heap.trip();
            }
        }
        self.profiling().end_collection(collection);
    }

    fn forget_the_dead(&mut self, freed_classes: &[ClassIndex], dead: Vec<RoutineId>) {
        self.jit().sweep_code();
        self.sends().sweep_caches(freed_classes, &dead);
        dead.into_iter().for_each(|id| self.code.free_routine(id));
        self.code.live_footprint = self.code.footprint();
    }

    /// Spills and collects as far as that is due, or under `stress` scavenges anyway. The error says
    /// why the image cannot go on.
    pub fn make_room(&mut self, stress: bool) -> Result<(), String> {
        for id in self.segments.surplus() {
            self.stack().spill_segment(id);
        }
        if self.code.wants_collection(self.heap.old_bytes()) {
            self.heap.suggest_collection();
        }
        if !(stress || self.heap.wants_scavenge() || self.heap.wants_old_space_collected()) {
            return Ok(());
        }
        let start = Instant::now();
        let outcome = self.collect_what_is_due(stress);
        self.heap.statistics.stops.add(start.elapsed());
        outcome
    }

    fn collect_what_is_due(&mut self, stress: bool) -> Result<(), String> {
        if self.heap.wants_scavenge() || stress {
            self.scavenge();
        }
        if self.heap.wants_full_collection() {
            self.collect_fully();
            if self.heap.is_exhausted() {
                let megabytes = self.heap.limit() >> 20;
                return Err(format!(
                    "out of memory: the heap is limited to {megabytes} MB (see --max-heap and ulimit -v)"
                ));
            }
        } else if self.heap.wants_slice() {
            self.collect_slice(false);
        }
        Ok(())
    }

    /// Moves an object to old space, and answers where it is there.
    pub fn tenure(&mut self, object: Oop) -> Oop {
        let kept = self.held.keep([object]);
        self.scavenge_tenuring(true);
        self.held.take_back(kept)[0]
    }

    /// Whether any frame stands for an instance of `class`, or any object, that was never made.
    pub fn has_virtual_objects(&mut self, class: Option<Oop>) -> bool {
        self.segments.record_top();
        let frames = self.segments.in_use().flat_map(|id| self.segments[id].frames());
        let mut virtuals = frames
            .filter_map(|frame| frame.safepoint(self.code))
            .flat_map(|(code, safepoint)| code.maps.virtuals(safepoint));
        virtuals.any(|object| class.is_none_or(|class| self.heap.class_at(object.class) == class))
    }
}
