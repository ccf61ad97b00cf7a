//! Sliding compaction, in one pass that both moves objects and updates their slots.
//!
//! The oldest objects seldom die, and closing one small hole among them would move the whole heap.
//! So the bottom of the heap is *settled*, holes and all, as far up as it is nearly all live.
#![allow(unsafe_code)]

use super::POISON;
use super::live_words::LiveWords;
use super::mark::{Marking, REGION_SHIFT};
use crate::address::{Address, objects_between};
use crate::{ClassIndex, Heap, Oop, Roots};

/// The settled part has at least this many live words for each dead one.
const SETTLED_WASTE: usize = 64;

/// Where each live word is going.
struct Plan {
    live: LiveWords,
    /// For each element of the bitmap, the bytes below it that are live or settled.
    live_before: Vec<usize>,
    base: Address,
    /// Everything below here stays where it is.
    settled: Address,
    /// The start of each pinned object, and the dead bytes below it, which cannot be closed up.
    pins: Vec<(Address, usize)>,
}

impl Plan {
    fn new(live: LiveWords, mut pinned: Vec<Oop>, base: Address) -> Plan {
        const BLOCK_BYTES: usize = 8 * u64::BITS as usize;
        let mut live_before = Vec::with_capacity(live.bits.len());
        let (mut total, mut dense_blocks) = (0, 0);
        for (block, bits) in live.bits.iter().enumerate() {
            live_before.push(total);
            total += 8 * bits.count_ones() as usize;
            if *bits == u64::MAX && total + total / SETTLED_WASTE >= (block + 1) * BLOCK_BYTES {
                dense_blocks = block + 1;
            }
        }
        let wasted = dense_blocks * BLOCK_BYTES - live_before[dense_blocks];
        live_before[dense_blocks..].iter_mut().for_each(|before| *before += wasted);
        let settled = live.next(base + dense_blocks * BLOCK_BYTES, false);
        let settled = settled.expect("the bitmap is longer than the heap");
        let mut plan = Plan { live, live_before, base, settled, pins: Vec::new() };
        pinned.retain(|object| object.start() >= settled);
        pinned.sort_unstable();
        plan.pins = pinned
            .iter()
            .map(|object| (object.start(), object.start() - plan.packed(object.start())))
            .collect();
        plan
    }

    #[inline(always)]
    fn packed(&self, address: Address) -> Address {
        let (block, bit) = self.live.position(address);
        self.base
            + self.live_before[block]
            + 8 * (self.live.bits[block] & ((1 << bit) - 1)).count_ones() as usize
    }

    #[inline(always)]
    fn destination(&self, address: Address) -> Address {
        let pins_below = self.pins.partition_point(|&(start, _)| start <= address);
        self.packed(address) + pins_below.checked_sub(1).map_or(0, |last| self.pins[last].1)
    }

    #[inline(always)]
    fn moved(&self, oop: Oop) -> Oop {
        if oop.is_immediate() || oop.address() < self.settled {
            return oop;
        }
        Oop::from_word(self.destination(oop.address()).0 as u64)
    }

    #[inline(always)]
    fn update_slots(&self, object: Oop) {
        // SAFETY: these are the slots of one object, and the loop reads no slot otherwise.
        for slot in unsafe { object.slot(0).slice_mut::<Oop>(object.pointer_count()) } {
            let moved = self.moved(*slot);
            if moved != *slot {
                *slot = moved;
            }
        }
    }
}

/// Answers the class indices that were freed.
pub fn run(heap: &mut Heap, roots: &mut dyn Roots, marking: Marking) -> Vec<ClassIndex> {
    let (base, old_top) = (heap.space.old.start, heap.old_top);
    let plan = Plan::new(marking.live, marking.pinned, base);
    let freed = update_roots(heap, roots, &plan);

    heap.gap_bytes = 0;
    let mut from = base;
    while let Some(hole) = plan.live.next(from, false).filter(|&hole| hole < plan.settled) {
        from = plan.live.next(hole, true).expect("the settled part ends with a live object");
        leave_gap(heap, hole..from);
    }
    for (index, region) in marking.regions.iter().enumerate() {
        if region.highest_referent.bits() as usize >= plan.settled.0 {
            let end = plan.settled.min(base + ((index + 1) << REGION_SHIFT));
            objects_between(region.first_object, end).for_each(|object| plan.update_slots(object));
        }
    }

    let (mut from, mut top, mut pins) = (plan.settled, plan.settled, plan.pins.iter().peekable());
    while let Some(start) = plan.live.next(from, true) {
        let object = start.object();
        from = object.end();
        plan.update_slots(object);
        if pins.next_if(|(pinned, _)| *pinned == start).is_some() {
            leave_gap(heap, top..start);
            top = start;
        }
        start.move_down(top, from - start);
        top = top + (from - start);
    }
    heap.old_top = top;
    // In order, so that a long run of dead objects is passed once.
    let mut floors: Vec<_> = heap.classes.floors.values_mut().collect();
    floors.sort_unstable();
    let mut next_live = Some(base);
    for floor in floors {
        next_live = next_live.and_then(|live| plan.live.next(live.max(*floor), true));
        *floor =
            next_live.map_or(top, |live| if live < plan.settled { live } else { plan.destination(live) });
    }

    if heap.is_stressed {
        top.fill((old_top - top) / 8, POISON);
    }
    // What will be filled again before the next collection is worth keeping.
    let kept = base + heap.gap_bytes + heap.grown_by(Heap::GROWTH);
    heap.space.release_top(kept..old_top);
    freed
}

fn leave_gap(heap: &mut Heap, gap: std::ops::Range<Address>) {
    heap.space.release(gap.clone());
    gap.start.fill_gap(gap.end - gap.start);
    heap.gap_bytes += gap.end - gap.start;
}

fn update_roots(heap: &mut Heap, roots: &mut dyn Roots, plan: &Plan) -> Vec<ClassIndex> {
    let survivor = |oop: Oop| {
        let oop = oop.followed();
        (oop.is_immediate() || plan.live.contains(oop.address())).then(|| plan.moved(oop))
    };
    roots.strong(&mut |oop| plan.moved(oop));
    roots.weak(&mut |oop| survivor(oop));
    heap.special_objects = plan.moved(heap.special_objects);
    heap.mourners.iter_mut().for_each(|mourner| *mourner = plan.moved(*mourner));

    let (nil, mut freed) = (heap.nil(), Vec::new());
    for (index, class) in heap.classes.entries.iter_mut().enumerate() {
        *class = survivor(*class).unwrap_or_else(|| {
            freed.push(ClassIndex(index as u32));
            nil
        });
    }
    if let Some(lowest) = freed.first() {
        heap.classes.search_from = heap.classes.search_from.min(lowest.0 as usize);
    }
    freed
}
