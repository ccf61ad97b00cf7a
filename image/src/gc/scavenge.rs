//! Cheney's copying collection of the nursery. An object that survives twice is tenured.

use std::ops::Range;

use super::POISON;
use super::statistics::LastScavenge;
use crate::address::Address;
use crate::heap::Slots;
use crate::space::{EDEN_BYTES, MB, SURVIVOR_BYTES};
use crate::{Format, Heap, Oop, Roots};

/// How far ahead of its scan the scavenger fetches what copies refer to, in bytes.
const LOOKAHEAD: usize = 256;
/// Eden grows only once this much has been allocated.
const SHORT_RUN_BYTES: u64 = 48 << 20;

struct Scavenger<'heap> {
    heap: &'heap mut Heap,
    /// Eden lies between the survivor spaces, so what is evacuated is one range either way.
    from_start: usize,
    from_bytes: usize,
    /// Objects outside this range have survived before.
    eden: Range<Address>,
    to_top: Address,
    to_limit: Address,
    to_scanned: Address,
    old_scanned: Address,
    first_young_mourner: usize,
    fills_holes: bool,
    /// The objects that have been tenured into holes, and are still to be scanned.
    in_holes: Vec<Oop>,
    /// Those that may refer to the nursery.
    weak_slots: Vec<Slots>,
    ephemerons: Vec<Oop>,
}

pub fn run(heap: &mut Heap, roots: &mut dyn Roots, tenure_all: bool) {
    let [_, past, eden] = heap.regions();
    let future = 1 - heap.survivor.0;
    heap.statistics.last_scavenge =
        LastScavenge { remembered: heap.remembered_counts().0, ..Default::default() };
    let (to_start, old_top, old_bytes) = (heap.space.survivors[future], heap.old_top, heap.old_bytes());
    let mut remembered = std::mem::take(&mut heap.spare_entries);
    heap.take_remembered(&mut remembered);
    let from_start = past.start.min(eden.start).0;
    let first_young_mourner = heap.mourners.len().saturating_sub(heap.recent_mourners);
    let mut scavenger = Scavenger {
        from_start,
        from_bytes: past.end.max(eden.end).0 - from_start,
        eden: eden.clone(),
        to_top: to_start,
        to_limit: to_start + if tenure_all { 0 } else { SURVIVOR_BYTES },
        to_scanned: to_start,
        old_scanned: old_top,
        first_young_mourner,
        fills_holes: heap.may_fill_holes(),
        in_holes: Vec::new(),
        weak_slots: Vec::new(),
        ephemerons: Vec::new(),
        heap,
    };
    scavenger.evacuate_heap_roots();
    roots.strong(&mut |oop| scavenger.evacuate(oop));
    scavenger.scan_remembered(&mut remembered);
    scavenger.scan_copies();
    scavenger.resolve_ephemerons();
    scavenger.clear_weak_slots();

    let to_top = scavenger.to_top;
    heap.survivor = (future, to_top);
    heap.with_marking(|marking, heap| marking.rescan_all(heap, &remembered));
    heap.spare_entries = remembered;
    heap.recent_mourners =
        heap.mourners.range(first_young_mourner..).skip_while(|&&it| !heap.is_young(it)).count();
    prepare_next(heap, eden.end - eden.start, heap.old_bytes() - old_bytes, heap.old_top > old_top);
    if heap.is_stressed {
        for region in [past, eden] {
            region.start.fill((region.end - region.start) / 8, POISON);
        }
    }
}

fn prepare_next(heap: &mut Heap, allocated: usize, tenured: usize, has_grown: bool) {
    heap.shared().eden_top.set(heap.space.eden.0);
    let is_crowded = tenured + heap.young_bytes() > heap.eden_capacity() / 4 * 3;
    heap.crowded_scavenges = if is_crowded { heap.crowded_scavenges + 1 } else { 0 };
    // Clearing one huge page can take longer than a scavenge. A short run is spared the memory.
    if has_grown && is_crowded {
        let ahead = (heap.statistics.tenured_bytes as usize).clamp(8 * MB, 32 * MB);
        heap.space.prepare_beyond(heap.old_top, ahead);
    } else if has_grown && heap.statistics.tenured_bytes > 8 * MB as u64 {
        heap.space.prepare_beyond(heap.old_top, 8 * MB);
    }
    heap.statistics.tenured_bytes += tenured as u64;
    heap.statistics.allocated_bytes += allocated as u64;
    // A smaller eden makes for shorter stops, and more slices of marking.
    let eden = match () {
        _ if heap.is_stressed => return,
        _ if heap.schedule.is_behind => (heap.eden_capacity() / 2).max(EDEN_BYTES / 16),
        // What outlives a small eden may die in a large one, so that is tried, ever less often.
        _ if heap.crowded_scavenges > 1 && heap.crowded_scavenges.is_power_of_two() => EDEN_BYTES,
        _ if heap.statistics.allocated_bytes < SHORT_RUN_BYTES => heap.eden_capacity(),
        _ if is_crowded => (2 * heap.eden_capacity()).min(EDEN_BYTES / 2),
        _ => (2 * heap.eden_capacity()).min(EDEN_BYTES),
    };
    heap.shared().eden_limit.set(heap.space.eden.0 + eden);
}

impl Scavenger<'_> {
    #[inline(always)]
    fn is_condemned(&self, oop: Oop) -> bool {
        (oop.bits() as usize).wrapping_sub(self.from_start) < self.from_bytes && !oop.is_immediate()
    }

    /// Follows the forwarders of `become:` and of this scavenge alike. `Err` is an object that has
    /// not been copied.
    #[inline(always)]
    fn survivor_of(&self, mut oop: Oop) -> Result<Oop, Oop> {
        while self.is_condemned(oop) {
            if !oop.header().is_forwarder() {
                return Err(oop);
            }
            let next = oop.slot(0).oop();
            // Many objects may lead into one long chain, so each halves it.
            if self.is_condemned(next) && next.header().is_forwarder() {
                oop.slot(0).set_oop(next.slot(0).oop());
            }
            oop = next;
        }
        Ok(oop)
    }

    #[inline(always)]
    fn evacuate(&mut self, oop: Oop) -> Oop {
        self.survivor_of(oop).unwrap_or_else(|object| {
            let (start, bytes) = (object.start(), object.footprint());
            let stays_young = self.eden.contains(&start) && self.to_top + bytes <= self.to_limit;
            let hole = if !stays_young && self.fills_holes { self.take_hole(object, bytes) } else { None };
            let destination = hole.unwrap_or_else(|| {
                let top = if stays_young { &mut self.to_top } else { &mut self.heap.old_top };
                std::mem::replace(top, *top + bytes)
            });
            start.move_down(destination, bytes);
            let copy = Oop::from_word((destination.0 + (object.address() - start)) as u64);
            object.forward_to(copy);
            copy
        })
    }

    #[inline(always)]
    fn take_hole(&mut self, object: Oop, bytes: usize) -> Option<Address> {
        let hole = self.heap.take_hole(object.header().class(), bytes)?;
        // The next holes are most likely there.
        (hole + 512).prefetch();
        self.in_holes.push(Oop::from_word((hole.0 + (object.address() - object.start())) as u64));
        Some(hole)
    }

    fn evacuate_heap_roots(&mut self) {
        self.heap.special_objects = self.evacuate(self.heap.special_objects);
        for index in self.first_young_mourner..self.heap.mourners.len() {
            self.heap.mourners[index] = self.evacuate(self.heap.mourners[index]);
        }
        if std::mem::take(&mut self.heap.classes.has_young) {
            for index in 0..self.heap.classes.entries.len() {
                let class = self.evacuate(self.heap.classes.entries[index]);
                self.heap.classes.entries[index] = class;
                self.heap.classes.has_young |= self.heap.is_young(class);
            }
        }
    }

    #[inline(always)]
    fn scan_slots(&mut self, object: Oop, slots: Range<usize>) {
        for index in slots {
            let oop = object.slot(index).oop();
            if self.is_condemned(oop) {
                let moved = self.evacuate(oop);
                object.slot(index).set_oop(moved);
                self.heap.remember_if_young(object, index, moved);
            }
        }
    }

    fn scan_weakly(&mut self, object: Oop, slots: Range<usize>) {
        let first_weak = self.heap.named_count(object).clamp(slots.start, slots.end);
        self.scan_slots(object, slots.start..first_weak);
        self.weak_slots.push(Slots { object, range: first_weak..slots.end });
    }

    #[inline(always)]
    fn scan(&mut self, object: Oop) {
        match object.header().format() {
            Format::WEAK => {
                self.scan_weakly(object, 0..object.slot_count());
            }
            Format::EPHEMERON if !self.has_live_key(object) => self.ephemerons.push(object),
            _ => self.scan_slots(object, 0..object.pointer_count()),
        }
    }

    /// Narrows the entries down to what the marker has to look at again.
    fn scan_remembered(&mut self, entries: &mut [Slots]) {
        const AHEAD: usize = 16;
        for position in 0..entries.len() {
            if let Some(later) = entries.get(position + AHEAD) {
                later.prefetch();
                later.object.slot(later.range.end - 1).prefetch();
                self.heap.space.prefetch_card(later.object.slot(later.range.start));
            }
            let entry = &mut entries[position];
            let (object, Range { start, end }) = (entry.object, entry.range.clone());
            let slots = start..end.min(object.pointer_count()).max(start);
            if !self.heap.forget(entry) && self.heap.is_marking() {
                let is_young = |index: usize| u32::from(self.is_condemned(object.slot(index).oop()));
                let young = slots.clone().fold(0, |bits, index| bits | is_young(index) << (index - start));
                entry.range = start + young.trailing_zeros() as usize
                    ..start + (u32::BITS - young.leading_zeros()) as usize;
            }
            match object.header().format() {
                Format::WEAK => self.scan_weakly(object, slots),
                Format::EPHEMERON if start == 0 && !self.has_live_key(object) => self.ephemerons.push(object),
                _ => self.scan_slots(object, slots),
            }
        }
    }

    fn scan_copies(&mut self) {
        let (mut survivors, mut tenured, mut batch) = (0, 0, Vec::new());
        while self.to_scanned < self.to_top
            || self.old_scanned < self.heap.old_top
            || !self.in_holes.is_empty()
        {
            std::mem::swap(&mut batch, &mut self.in_holes);
            tenured += batch.len() as u64;
            batch.drain(..).for_each(|object| self.scan(object));
            while self.to_scanned < self.to_top {
                let object = self.to_scanned.object();
                self.to_scanned = object.end();
                survivors += 1;
                self.scan(object);
            }
            while self.old_scanned < self.heap.old_top {
                self.prefetch_referents_ahead();
                let object = self.old_scanned.object();
                self.old_scanned = object.end();
                tenured += 1;
                self.scan(object);
            }
        }
        self.heap.statistics.last_scavenge.survivors += survivors;
        self.heap.statistics.tenured_objects += tenured;
    }

    /// The words there need not be slots, since fetching from any address is harmless.
    #[inline(always)]
    fn prefetch_referents_ahead(&self) {
        let ahead = self.old_scanned + LOOKAHEAD;
        if ahead + 24 <= self.heap.old_top {
            Address((ahead + 8).read() as usize).prefetch();
            Address((ahead + 16).read() as usize).prefetch();
        }
    }

    fn has_live_key(&self, ephemeron: Oop) -> bool {
        ephemeron.slot_count() == 0 || self.survivor_of(ephemeron.slot(0).oop()).is_ok()
    }

    fn resolve_ephemerons(&mut self) {
        // Each round may free only one more of a chain. Old space is marked in linear time, so after
        // a few rounds the rest are kept for it to judge.
        const ROUNDS: usize = 8;
        for round in 0.. {
            let pending = std::mem::take(&mut self.ephemerons);
            if pending.is_empty() {
                return;
            }
            let (mut ready, waiting): (Vec<_>, Vec<_>) =
                pending.iter().partition(|&&each| round >= ROUNDS || self.has_live_key(each));
            if ready.is_empty() {
                ready = waiting;
                ready.iter().for_each(|&ephemeron| self.heap.fire(ephemeron));
            } else {
                self.ephemerons = waiting;
            }
            for ephemeron in ready {
                self.scan_slots(ephemeron, 0..ephemeron.slot_count());
            }
            self.scan_copies();
        }
    }

    fn clear_weak_slots(&mut self) {
        let mut bereaved = Vec::new();
        for Slots { object: weakling, range } in std::mem::take(&mut self.weak_slots) {
            for index in range {
                let oop = weakling.slot(index).oop();
                if self.is_condemned(oop) {
                    let survivor = self.survivor_of(oop);
                    bereaved.extend(survivor.is_err().then_some(weakling));
                    let survivor = survivor.unwrap_or(self.heap.nil());
                    weakling.slot(index).set_oop(survivor);
                    self.heap.remember_if_young(weakling, index, survivor);
                }
            }
        }
        self.heap.bereave(bereaved);
    }
}
