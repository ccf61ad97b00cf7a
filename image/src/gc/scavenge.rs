//! Cheney's copying collection of the nursery. An object that survives twice is tenured.

use std::ops::Range;

use super::LastScavenge;
use super::POISON;
use crate::address::Address;
use crate::space::{CARD_SHIFT, EDEN_BYTES, MB, SURVIVOR_BYTES, UNCARDED_SLOTS};
use crate::{Format, Header, Heap, Oop, Roots};

/// How far ahead of its scan the scavenger fetches what copies refer to, in bytes.
const LOOKAHEAD: usize = 256;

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
    /// Weak objects, each with slots that may refer to the nursery. One object's entries are together.
    weak_slots: Vec<(Oop, Range<usize>)>,
    ephemerons: Vec<Oop>,
}

pub fn run(heap: &mut Heap, roots: &mut dyn Roots, tenure_all: bool) {
    let [_, past, eden] = heap.regions();
    let future = 1 - heap.survivor.0;
    heap.statistics.last_scavenge =
        LastScavenge { remembered: heap.remembered_counts().0, ..Default::default() };
    let (to_start, old_top) = (heap.space.survivors[future], heap.old_top);
    let from_start = past.start.min(eden.start).0;
    let mut scavenger = Scavenger {
        from_start,
        from_bytes: past.end.max(eden.end).0 - from_start,
        eden: eden.clone(),
        to_top: to_start,
        to_limit: to_start + if tenure_all { 0 } else { SURVIVOR_BYTES },
        to_scanned: to_start,
        old_scanned: old_top,
        weak_slots: Vec::new(),
        ephemerons: Vec::new(),
        heap,
    };
    scavenger.evacuate_heap_roots();
    roots.strong(&mut |oop| scavenger.evacuate(oop));
    scavenger.scan_remembered();
    scavenger.scan_copies();
    scavenger.resolve_ephemerons();
    scavenger.clear_weak_slots();

    heap_after(scavenger.to_top, future, old_top, eden.end - eden.start, heap);
    if heap.is_stressed {
        for region in [past, eden] {
            region.start.fill((region.end - region.start) / 8, POISON);
        }
    }
}

fn heap_after(to_top: Address, future: usize, old_top: Address, allocated: usize, heap: &mut Heap) {
    heap.survivor = (future, to_top);
    heap.shared().eden_top.set(heap.space.eden.0);
    let tenured = heap.old_top - old_top;
    heap.tenure_early = tenured + heap.young_bytes() > EDEN_BYTES / 2 + SURVIVOR_BYTES / 2;
    // Clearing one huge page can take longer than a scavenge. A short run is spared the memory.
    if heap.tenure_early {
        let least = (heap.statistics.tenured_bytes as usize).clamp(8 * MB, 32 * MB);
        heap.space.prepare_beyond(heap.old_top, (heap.old_bytes() / 4).clamp(least, 1024 * MB));
    } else if heap.statistics.tenured_bytes > 8 * MB as u64 {
        heap.space.prepare_beyond(heap.old_top, 8 * MB);
    }
    heap.statistics.tenured_bytes += tenured as u64;
    heap.statistics.allocated_bytes += allocated as u64;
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
            let top = if stays_young { &mut self.to_top } else { &mut self.heap.old_top };
            let destination = std::mem::replace(top, *top + bytes);
            start.move_down(destination, bytes);
            let copy = Oop::from_word((destination.0 + (object.address() - start)) as u64);
            object.forward_to(copy);
            copy
        })
    }

    fn evacuate_heap_roots(&mut self) {
        self.heap.special_objects = self.evacuate(self.heap.special_objects);
        for index in 0..self.heap.mourners.len() {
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
                self.heap.note_store(object, index, moved);
            }
        }
    }

    fn scan_weakly(&mut self, object: Oop, slots: Range<usize>) {
        let first_weak = self.heap.named_count(object).clamp(slots.start, slots.end);
        self.scan_slots(object, slots.start..first_weak);
        self.weak_slots.push((object, first_weak..slots.end));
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

    /// The set is rebuilt in place: scanning an object adds back that object at most.
    fn scan_remembered(&mut self) {
        let start = self.heap.space.remembered;
        let end = self.heap.shared().remembered_top.replace(start.0);
        for entry in (start.0..end).step_by(8) {
            let object = Address(entry).oop();
            object.set_header(object.header().with(Header::REMEMBERED, false));
            let count = object.pointer_count();
            match object.header().format() {
                format if count <= UNCARDED_SLOTS || format == Format::EPHEMERON => self.scan(object),
                Format::WEAK => self.scan_carded(object, count, Self::scan_weakly),
                _ => self.scan_carded(object, count, Self::scan_slots),
            }
        }
    }

    fn scan_carded(&mut self, object: Oop, count: usize, scan: impl Fn(&mut Self, Oop, Range<usize>)) {
        const CARD_BYTES: usize = 1 << CARD_SHIFT;
        const STRIDE: usize = 64;
        scan(self, object, 0..UNCARDED_SLOTS);
        let (first, end) = (object.slot(UNCARDED_SLOTS), object.slot(count));
        let mut card = Address(first.0 & !(CARD_BYTES - 1));
        while card < end {
            if self.heap.space.cards(card, STRIDE).iter().fold(0, |any, dirty| any | dirty) == 0 {
                card = card + STRIDE * CARD_BYTES;
                continue;
            }
            for _ in 0..STRIDE.min((end - card).div_ceil(CARD_BYTES)) {
                let (low, high) = (card.max(first), end.min(card + CARD_BYTES));
                let dirty = &mut self.heap.space.cards(card, 1)[0];
                if *dirty != 0 {
                    // The last card may be shared with the next object, whose own scan cannot
                    // depend on it: its first slots are uncarded.
                    *dirty = 0;
                    scan(self, object, (low - object.slot(0)) / 8..(high - object.slot(0)) / 8);
                }
                card = card + CARD_BYTES;
            }
        }
    }

    fn scan_copies(&mut self) {
        let (mut survivors, mut tenured) = (0, 0);
        while self.to_scanned < self.to_top || self.old_scanned < self.heap.old_top {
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
        for entries in std::mem::take(&mut self.weak_slots).chunk_by(|(one, _), (other, _)| one == other) {
            let (weakling, mut lost_any) = (entries[0].0, false);
            for (_, slots) in entries {
                for index in slots.clone() {
                    let oop = weakling.slot(index).oop();
                    if self.is_condemned(oop) {
                        let survivor = self.survivor_of(oop);
                        lost_any |= survivor.is_err();
                        let survivor = survivor.unwrap_or(self.heap.nil());
                        weakling.slot(index).set_oop(survivor);
                        self.heap.note_store(weakling, index, survivor);
                    }
                }
            }
            if lost_any {
                self.heap.bereave(weakling);
            }
        }
    }
}
