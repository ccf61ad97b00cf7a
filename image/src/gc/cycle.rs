//! The collections of old space that the VM starts. A *cycle* marks a slice at a time while the image
//! runs, and moves nothing. What is left unmarked becomes holes, and the large ones go back to the system.
#![allow(unsafe_code)]

use std::ops::Range;
use std::time::{Duration, Instant};

use super::holes::Holes;
use super::mark::{Budget, Marker};
use super::{POISON, Roots, weak_roots};
use crate::address::Address;
use crate::heap::Slots;
use crate::space::{EDEN_BYTES, MB};
use crate::{ClassIndex, Heap, Oop};

/// The longest that a slice may take.
const SLICE: Duration = Duration::from_millis(4);
/// The least that it scans, so that a cycle ends even if nothing is being tenured.
const LEAST_SLICE_BYTES: usize = 2 * MB;
const MARKED_BY_HUGE_PAGE: usize = 128 * MB;
const STRESSED_SLICE_BYTES: usize = 4 << 10;

#[derive(Default)]
pub(crate) enum Cycle {
    #[default]
    Resting,
    Marking(Box<Marking>),
    /// The holes in this range are still to be given back.
    Releasing(Range<Address>),
}

pub(crate) struct Marking {
    pub marker: Marker,
    /// The bytes to scan for each byte that old space takes in, if marking is to end at the goal.
    pace: usize,
    /// How many bytes should have been scanned by now.
    due: usize,
    /// The size of old space at the last slice.
    last_size: usize,
    /// The marks of the words below here have their memory.
    populated: Address,
    /// How often the roots have led to more than one slice could mark.
    failures: u32,
    class_changes: usize,
}

impl Marking {
    pub fn note_new_class(&mut self, heap: &mut Heap, object: Oop) {
        const CHANGES_PER_SLICE: usize = 1 << 14;
        self.marker.note_new_class(heap, object);
        // A loop that does nothing else would cause no slice, and the marker's work would pile up.
        self.class_changes += 1;
        if self.class_changes.is_multiple_of(CHANGES_PER_SLICE) {
            heap.request_collection();
        }
    }

    pub fn rescan_all(&mut self, heap: &Heap, stored: &[Slots]) {
        for slots in stored {
            if self.marker.is_marked(slots.object) && !slots.range.is_empty() {
                self.due += 8 * slots.range.len().min(slots.object.slot_count());
                self.marker.rescan(heap, slots.clone());
            }
        }
    }
}

/// What a slice has come to.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Progress {
    Done,
    /// The cycle cannot go on without `Heap::mark_roots`.
    NeedsRoots,
}

impl Heap {
    pub fn is_marking(&self) -> bool {
        matches!(self.cycle, Cycle::Marking(_))
    }

    pub fn is_in_cycle(&self) -> bool {
        !matches!(self.cycle, Cycle::Resting)
    }

    /// Gives the marker a turn, if there is one.
    #[inline]
    pub(crate) fn with_marking<R>(&mut self, work: impl FnOnce(&mut Marking, &mut Heap) -> R) -> Option<R> {
        if !self.is_marking() {
            return None;
        }
        let Cycle::Marking(mut marking) = std::mem::take(&mut self.cycle) else { return None };
        let answer = work(&mut marking, self);
        self.cycle = Cycle::Marking(marking);
        Some(answer)
    }

    pub(super) fn enter(&mut self, cycle: Cycle) -> Cycle {
        let is_marking = matches!(cycle, Cycle::Marking(_));
        self.shared().barrier_limit.set(if is_marking {
            self.space.old.end.0
        } else {
            self.space.old.start.0
        });
        std::mem::replace(&mut self.cycle, cycle)
    }

    /// Does the next part of a cycle. When the image has nothing to do, that is as large as it may be.
    pub fn collect_slice(&mut self, is_idle: bool) -> Progress {
        let start = Instant::now();
        let progress = match &self.cycle {
            Cycle::Resting => Progress::NeedsRoots,
            Cycle::Marking(_) => {
                self.with_marking(|it, heap| heap.mark_slice(it, is_idle)).expect("it is marking")
            }
            Cycle::Releasing(rest) => self.release_slice(rest.clone(), start + SLICE),
        };
        self.schedule_slice();
        self.statistics.note_slice(start);
        progress
    }

    fn mark_slice(&mut self, marking: &mut Marking, is_idle: bool) -> Progress {
        let (size, scanned) = (self.old_bytes(), marking.marker.tracer.scanned_bytes);
        let grown = size.saturating_sub(marking.last_size);
        // Large objects can fill old space faster than short slices mark it.
        let slices = if marking.last_size > self.schedule.goal { grown / (2 * EDEN_BYTES) } else { 1 };
        marking.due += marking.pace * grown;
        marking.last_size = size;
        // Marks are set all over, and a slice that had to wait for every page of them would be long.
        if marking.populated + MARKED_BY_HUGE_PAGE < self.old_top {
            marking.marker.live.populate(marking.populated..marking.populated + MARKED_BY_HUGE_PAGE);
            marking.populated = marking.populated + MARKED_BY_HUGE_PAGE;
            return Progress::Done;
        }
        let least = match () {
            _ if is_idle => usize::MAX,
            _ if self.is_stressed => STRESSED_SLICE_BYTES,
            _ => LEAST_SLICE_BYTES,
        };
        let budget = Budget {
            bytes: marking.due.saturating_sub(scanned).max(least),
            deadline: Some(Instant::now() + SLICE * slices.max(1) as u32),
        };
        let is_drained = marking.marker.advance(self, budget);
        self.schedule.is_behind = !is_drained && marking.marker.tracer.scanned_bytes < marking.due;
        if is_drained { Progress::NeedsRoots } else { Progress::Done }
    }

    /// Starts a cycle, or tries to end its marking. The nursery must be empty. If marking has ended, this
    /// answers the class indices that were freed.
    ///
    /// # Safety
    /// Objects may be freed. No oop that `roots` does not show may be used afterwards.
    pub unsafe fn mark_roots(&mut self, roots: &mut dyn Roots) -> Option<Vec<ClassIndex>> {
        assert_eq!(self.young_bytes(), 0, "the nursery is tenured first");
        let (start, is_new) = (Instant::now(), !self.is_marking());
        if is_new {
            let size = self.old_bytes();
            let marker = Marker::new(self, self.space.old.end, 0);
            let pace = 3 + size / self.schedule.runway();
            let marking = Marking {
                marker,
                pace,
                due: 0,
                last_size: size,
                populated: self.space.old.start,
                failures: 0,
                class_changes: 0,
            };
            self.enter(Cycle::Marking(Box::new(marking)));
        }
        let is_complete = self.with_marking(|marking, heap| {
            marking.marker.mark_roots(heap, roots);
            // Each failure gets the next try more time, so that one succeeds.
            let deadline = start + SLICE / 2 + SLICE / 16 * marking.failures;
            marking.failures += 1;
            // A small heap is done with at once.
            let is_small = heap.old_bytes() < LEAST_SLICE_BYTES && !heap.schedule.marks_all_the_time;
            (!is_new || is_small)
                && marking.marker.finish(heap, Budget { deadline: Some(deadline), ..Budget::UNLIMITED })
        });
        let freed = (is_complete == Some(true)).then(|| self.end_marking(roots));
        self.schedule_slice();
        self.statistics.note_slice(start);
        freed
    }

    fn end_marking(&mut self, roots: &mut dyn Roots) -> Vec<ClassIndex> {
        let Cycle::Marking(marking) = self.enter(Cycle::Resting) else { unreachable!("it is marking") };
        let (marker, former_size) = (marking.marker, self.old_bytes());
        let freed = weak_roots(self, roots, |oop| marker.survivor(oop));
        let (base, old_top, top) = (self.space.old.start, self.old_top, marker.end_of_highest());
        self.classes.move_floors(|floor| marker.live.first(floor..top, true), |floor| floor);
        (self.old_top, self.gap_bytes) = (top, top - base - marker.tracer.marked_bytes);
        let holes = self.holes.insert(Holes::new(marker.live, base..top));
        if self.is_stressed {
            let mut from = base;
            while let Some(hole) = holes.find(from..top, 8) {
                hole.start.fill((hole.end - hole.start) / 8, POISON);
                from = hole.end;
            }
            top.fill((old_top - top) / 8, POISON);
            self.verify().expect("the heap is sound after a cycle");
        }
        self.schedule_next(former_size);
        self.statistics.cycles += 1;
        // Holes are filled from the bottom, so those below the goal will soon be of use again.
        let kept = self.space.old.end.min(base + self.schedule.goal);
        let end = self.space.forget_prepared(kept.max(top)).max(old_top);
        self.enter(Cycle::Releasing(kept..end));
        freed
    }

    fn release_slice(&mut self, mut rest: Range<Address>, deadline: Instant) -> Progress {
        // A smaller hole would free a page or two at most.
        const LEAST_BYTES: usize = 16 << 10;
        const STRETCH: usize = 2 * MB;
        while !rest.is_empty() && Instant::now() < deadline {
            let (mut from, end) =
                (rest.start, rest.end.min(Address((rest.start.0 + 1).next_multiple_of(STRETCH))));
            while let Some(hole) = self.holes.as_ref().and_then(|holes| holes.find(from..end, LEAST_BYTES)) {
                from = hole.end;
                self.space.release(hole);
            }
            self.space.release(rest.start.max(self.old_top)..end);
            rest.start = end;
        }
        self.enter(if rest.is_empty() { Cycle::Resting } else { Cycle::Releasing(rest) });
        Progress::Done
    }
}
