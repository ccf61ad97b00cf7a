//! Sliding compaction, in two passes: one updates the slots, on two cores, and one moves the objects.
//!
//! The oldest objects seldom die, and closing one small hole among them would move the whole heap.
//! So the bottom of the heap is *settled*, holes and all, as far up as it is nearly all live.

use std::ops::Range;
use std::sync::Mutex;

use super::live_words::{BLOCK_BYTES, LiveWords};
use super::mark::Marker;
use super::trace::{REGION_SHIFT, Region};
use super::{POISON, parallel, weak_roots};
use crate::address::Address;
use crate::{ClassIndex, Heap, Oop, Roots};

/// The settled part has at least this many live words for each dead one.
const SETTLED_WASTE: usize = 64;

/// The slots of a larger object are shared out in parts of this many.
const PART_SLOTS: usize = 1 << 16;

/// Where each live word is going.
struct Plan {
    live: LiveWords,
    /// For each block of the bitmap, the bytes below it that are live or settled.
    live_before: Vec<usize>,
    old: Range<Address>,
    /// Everything below here stays where it is.
    settled: Address,
    /// The start of each pinned object, and the dead bytes below it, which cannot be closed up.
    pins: Vec<(Address, usize)>,
}

impl Plan {
    fn new(live: LiveWords, mut pinned: Vec<Oop>, old: Range<Address>) -> Plan {
        let blocks = live.position(old.end).0 + 1;
        let mut live_before = Vec::with_capacity(blocks);
        let (mut total, mut dense_blocks) = (0, 0);
        for block in 0..blocks {
            let bits = live.block(block);
            live_before.push(total);
            total += 8 * bits.count_ones() as usize;
            if bits == u64::MAX && total + total / SETTLED_WASTE >= (block + 1) * BLOCK_BYTES {
                dense_blocks = block + 1;
            }
        }
        let wasted = dense_blocks * BLOCK_BYTES - live_before[dense_blocks];
        live_before[dense_blocks..].iter_mut().for_each(|before| *before += wasted);
        let settled = live.first(old.start + dense_blocks * BLOCK_BYTES..old.end, false);
        let mut plan = Plan { live, live_before, old, settled, pins: Vec::new() };
        pinned.retain(|object| object.start() >= settled);
        pinned.sort_unstable();
        pinned.dedup();
        plan.pins = pinned
            .iter()
            .map(|object| (object.start(), object.start() - plan.packed(object.start())))
            .collect();
        plan
    }

    #[inline(always)]
    fn packed(&self, address: Address) -> Address {
        let (block, bit) = self.live.position(address);
        self.old.start
            + self.live_before[block]
            + 8 * (self.live.block(block) & ((1 << bit) - 1)).count_ones() as usize
    }

    #[inline(always)]
    fn destination(&self, address: Address) -> Address {
        if address < self.settled {
            return address;
        }
        let pins_below = self.pins.partition_point(|&(start, _)| start <= address);
        self.packed(address) + pins_below.checked_sub(1).map_or(0, |last| self.pins[last].1)
    }

    #[inline(always)]
    fn moves(&self, oop: Oop) -> bool {
        // One comparison, which most often says no for immediates and settled objects alike.
        let word = (oop.bits() as usize).wrapping_sub(self.settled.0).rotate_right(Oop::TAG_BITS);
        word < (self.old.end - self.settled) / 8
    }

    #[inline(always)]
    fn moved(&self, oop: Oop) -> Oop {
        if self.moves(oop) { Oop::from_word(self.destination(oop.address()).0 as u64) } else { oop }
    }

    #[inline(always)]
    fn update_slots(&self, object: Oop, slots: Range<usize>) {
        for slot in slots.map(|index| object.slot(index)) {
            if self.moves(slot.oop()) {
                slot.set_oop(self.moved(slot.oop()));
            }
        }
    }

    /// In the regions that refer to anything from the word `lowest` on.
    fn update_heap(&self, regions: &[Region], lowest: usize) {
        let affected =
            |&index: &usize| regions[index].highest_referent >= lowest && regions[index].has_objects();
        let (affected, parts): (Vec<usize>, _) =
            ((0..regions.len()).filter(affected).collect(), Mutex::new(Vec::new()));
        parallel::for_each(affected.len(), affected.len() << REGION_SHIFT, |position| {
            let index = affected[position];
            let end = self.old.end.min(self.old.start + ((index + 1) << REGION_SHIFT));
            for object in self.live.objects(self.old.start + 8 * regions[index].first_object..end) {
                match object.pointer_count() {
                    count @ ..=PART_SLOTS => self.update_slots(object, 0..count),
                    count => (parts.lock().expect("no part panics")).extend(
                        (0..count)
                            .step_by(PART_SLOTS)
                            .map(|first| (object, first..count.min(first + PART_SLOTS))),
                    ),
                }
            }
        });
        let parts = parts.into_inner().expect("no part panics");
        parallel::for_each(parts.len(), 8 * PART_SLOTS * parts.len(), |index| {
            self.update_slots(parts[index].0, parts[index].1.clone())
        });
    }

    /// Moves each run of live words, and answers where the last one ends.
    fn slide(&self, heap: &mut Heap) -> Address {
        let (mut from, mut top) = (self.old.start, self.old.start);
        let stops = self.pins.iter().map(|&(start, _)| start).chain([self.old.end]);
        for stop in stops {
            while from < stop {
                let start = self.live.first(from..stop, true);
                from = self.live.first(start..stop, false);
                if start < self.settled {
                    leave_gap(heap, top..start);
                    top = start;
                } else if start != top && start < from {
                    start.move_down(top, from - start);
                }
                top = top + (from - start);
            }
            if stop < self.old.end {
                leave_gap(heap, top..stop);
                top = stop;
            }
        }
        top
    }
}

/// Answers the class indices that were freed.
pub fn run(heap: &mut Heap, roots: &mut dyn Roots, marker: Marker) -> Vec<ClassIndex> {
    let (base, old_top) = (heap.space.old.start, heap.old_top);
    let plan = Plan::new(marker.live, marker.tracer.findings.pinned, base..old_top);
    let survivor = |oop: Oop| {
        Some(oop.followed()).filter(|&it| plan.live.has_word(plan.live.word_of(it))).map(|it| plan.moved(it))
    };
    roots.strong(&mut |oop| plan.moved(oop));
    let freed = weak_roots(heap, roots, survivor);
    heap.special_objects = plan.moved(heap.special_objects);
    heap.mourners.iter_mut().for_each(|mourner| *mourner = plan.moved(*mourner));
    let lowest = if plan.moves(marker.highest_bypass) { 0 } else { (plan.settled - base) / 8 };
    plan.update_heap(&marker.tracer.regions, lowest);

    heap.gap_bytes = 0;
    let top = plan.slide(heap);
    heap.old_top = top;
    heap.classes.move_floors(
        |floor| plan.live.first(floor..old_top, true),
        |live| if live < old_top { plan.destination(live) } else { top },
    );
    if heap.is_stressed {
        top.fill((old_top - top) / 8, POISON);
    }
    freed
}

fn leave_gap(heap: &mut Heap, gap: Range<Address>) {
    heap.space.release(gap.clone());
    gap.start.fill_gap(gap.end - gap.start);
    heap.gap_bytes += gap.end - gap.start;
}
