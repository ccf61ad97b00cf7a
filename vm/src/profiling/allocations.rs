//! Allocated bytes by stack and class. Points are picked at random ahead of the allocation pointer,
//! a guard page at the next one captures the stack, and each stands for the mean distance between two.
#![allow(unsafe_code)]

use std::io;
use std::rc::Rc;

use simoun_host::Registers;
use simoun_host::guards::{Guard, Watch, Watcher};
use simoun_image::{ClassIndex, Format, Oop};
use simoun_profiler::{Kind, Unit};

use super::Profiling;
use super::capture::Probe;
use super::names::Names;

const MEAN_DISTANCE: usize = 256 << 10;

/// One for the nursery, and one for old space, where large objects are made.
struct Traps([(Guard, Probe); 2]);

impl Watcher for Traps {
    fn touched(&self, address: usize, at: Registers) -> bool {
        let Some((guard, probe)) = self.0.iter().find(|(guard, _)| guard.covers(address)) else {
            return false;
        };
        guard.lift();
        probe.capture(at, 0);
        true
    }
}

#[derive(Clone, Copy, Default)]
struct Progress {
    /// The start of the first object that has not been looked at.
    seen: usize,
    next_point: usize,
}

pub struct Allocations {
    pub names: Names,
    traps: Rc<Traps>,
    progress: [Progress; 2],
    random: fastrand::Rng,
    page_size: usize,
    _watch: Watch,
}

impl Allocations {
    pub fn start(view: &mut Profiling) -> io::Result<Allocations> {
        // A guard page cannot watch the holes.
        view.heap.keep_order_for_good();
        let traps = Rc::new(Traps([(); 2].map(|()| (Guard::default(), Probe::for_one_sample(view)))));
        let mut allocations = Allocations {
            names: Names::new(Unit::Bytes),
            progress: [Progress { seen: 0, next_point: MEAN_DISTANCE }; 2],
            random: fastrand::Rng::with_seed(0),
            page_size: traps.0[0].0.page_size(),
            _watch: Watch::start(traps.clone())?,
            traps,
        };
        allocations.resume(view);
        Ok(allocations)
    }

    pub fn has_samples(&self) -> bool {
        self.traps.0.iter().any(|(_, probe)| probe.has_samples())
    }

    pub fn name_samples(&mut self, view: &mut Profiling, previous: Oop) {
        if !self.has_samples() {
            return;
        }
        let (traps, mut levels) = (self.traps.clone(), Vec::new());
        for (space, (_, probe)) in traps.0.iter().enumerate() {
            probe.drain(|sample| {
                view.levels_of(sample, &mut levels);
                levels.retain(|level| level.is_activation());
                let process = view.process_of(sample, previous);
                for class in self.classes_at_passed_points(view, space) {
                    let name = view.heap.class_name(view.heap.class_at(class));
                    let leaf = self.names.profile.intern(&name, Kind::Label);
                    self.names.add(view, process, &levels, &[leaf], MEAN_DISTANCE as u64);
                }
            });
        }
        // Without this, a loop whose objects add up to a power of two would always have the same one
        // at the start of a page.
        traps.0[0].0.lift();
        view.heap.allocate(ClassIndex::FILLER, Format::BYTES, self.random.usize(8..4096));
        for (space, (guard, _)) in traps.0.iter().enumerate() {
            self.classes_at_passed_points(view, space);
            guard.place(self.progress[space].next_point);
        }
    }

    fn classes_at_passed_points(&mut self, view: &Profiling, space: usize) -> Vec<ClassIndex> {
        let (top, progress, mut classes) =
            (view.heap.allocation_tops()[space], &mut self.progress[space], Vec::new());
        if progress.next_point >= top {
            return classes;
        }
        // SAFETY: both are tops of this space, and `resume` starts afresh after a collection.
        let mut objects = unsafe { view.heap.extents_between(progress.seen, top) }.peekable();
        while progress.next_point < top {
            while objects.next_if(|(_, extent)| extent.end <= progress.next_point).is_some() {}
            let covering = objects.peek().filter(|(_, extent)| extent.contains(&progress.next_point));
            classes.extend(covering.map(|&(class, _)| class));
            progress.next_point += self.page_size * self.random.usize(1..2 * MEAN_DISTANCE / self.page_size);
        }
        progress.seen = top;
        classes
    }

    /// What the collector copies is no allocation. Keeps the distances that are left to go.
    pub fn pause(&mut self, view: &Profiling) {
        for (space, top) in view.heap.allocation_tops().into_iter().enumerate() {
            self.traps.0[space].0.lift();
            let progress = &mut self.progress[space];
            progress.next_point = progress.next_point.saturating_sub(top.next_multiple_of(self.page_size));
        }
    }

    pub fn resume(&mut self, view: &Profiling) {
        for (space, top) in view.heap.allocation_tops().into_iter().enumerate() {
            let next_point = self.progress[space].next_point + top.next_multiple_of(self.page_size);
            self.progress[space] = Progress { seen: top, next_point };
            self.traps.0[space].0.place(next_point);
        }
    }
}
