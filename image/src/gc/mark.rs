//! Marking old space. It also bypasses every forwarder, fires ephemerons and clears weak slots.

use rustc_hash::FxHashMap;

use super::live_words::LiveWords;
use crate::address::Address;
use crate::{ClassIndex, Format, Header, Heap, Oop, Retained, Roots};

/// Log2 of the bytes that one `Region` summarises.
pub const REGION_SHIFT: u32 = 16;

/// With an empty nursery nothing is remembered, so marking can borrow that bit.
const AWAITED: u64 = Header::REMEMBERED;

/// What compaction needs to skip a stretch of objects that neither move nor refer to any that do.
#[derive(Clone, Copy)]
pub struct Region {
    /// The first that refers to any.
    pub first_object: Address,
    pub highest_referent: Oop,
}

pub struct Marking {
    pub live: LiveWords,
    pub regions: Vec<Region>,
    pub pinned: Vec<Oop>,
}

struct Marker<'heap> {
    heap: &'heap mut Heap,
    marking: Marking,
    /// Marked objects still to scan.
    work: Vec<Oop>,
    /// Large ones, each with the slot to go on from.
    large: Vec<(Oop, usize)>,
    marked_classes: Vec<bool>,
    weaklings: Vec<Oop>,
    /// Those whose key was not live when they were reached.
    ephemerons: Vec<Oop>,
    /// The same, by key. Such a key has `AWAITED` set.
    waiting: FxHashMap<Oop, Vec<Oop>>,
}

pub fn run(heap: &mut Heap, roots: &mut dyn Roots) -> Marking {
    let (base, top) = (heap.space.old.start, heap.old_top);
    let empty = Region { first_object: top, highest_referent: heap.nil() };
    let mut marker = Marker {
        marking: Marking {
            live: LiveWords::new(base, top),
            regions: vec![empty; ((top - base) >> REGION_SHIFT) + 1],
            pinned: Vec::new(),
        },
        work: Vec::new(),
        large: Vec::new(),
        marked_classes: vec![false; heap.classes.entries.len()],
        weaklings: Vec::new(),
        ephemerons: Vec::new(),
        waiting: FxHashMap::default(),
        heap,
    };
    marker.mark_heap_roots();
    roots.strong(&mut |oop| marker.mark(oop));
    roots.retained(&mut |retained| match retained {
        Retained::Object(oop) => _ = marker.mark(oop),
        Retained::Class(index) => _ = marker.mark(marker.heap.class_at(index)),
    });
    marker.drain();
    marker.resolve_ephemerons();
    marker.clear_weak_slots();
    marker.marking
}

impl Marker<'_> {
    fn mark_heap_roots(&mut self) {
        for fixed in [self.heap.nil(), self.heap.boolean(false), self.heap.boolean(true)] {
            self.mark(fixed);
        }
        self.heap.special_objects = self.mark(self.heap.special_objects);
        for index in 0..self.heap.mourners.len() {
            self.heap.mourners[index] = self.mark(self.heap.mourners[index]);
        }
        for index in 0..ClassIndex::FIRST_ASSIGNED.0 {
            self.mark(self.heap.class_at(ClassIndex(index)));
        }
    }

    fn is_live(&self, oop: Oop) -> bool {
        oop.is_immediate() || self.marking.live.contains(oop.address())
    }

    /// Answers the object that `oop` forwards to.
    #[inline(always)]
    fn mark(&mut self, oop: Oop) -> Oop {
        if self.is_live(oop) {
            return oop;
        }
        let header = oop.header();
        let is_usual =
            header.short_slot_count() != Header::OVERFLOW_SLOTS && !header.has(Header::PINNED | AWAITED);
        // No forwarder's class is ever marked.
        if !is_usual || !self.marked_classes[header.class().0 as usize] {
            return self.mark_unusual(oop);
        }
        self.note_live(oop, oop.address(), 8 + 8 * header.short_slot_count().max(1));
        oop
    }

    #[inline(always)]
    fn note_live(&mut self, object: Oop, start: Address, bytes: usize) {
        self.marking.live.insert(start, bytes);
        if !object.header().format().is_bits() {
            self.work.push(object);
        }
    }

    #[inline(never)]
    fn mark_unusual(&mut self, oop: Oop) -> Oop {
        let object = oop.followed();
        if !self.is_live(object) {
            self.note_live(object, object.start(), object.footprint());
            if object.header().has(Header::PINNED) {
                self.marking.pinned.push(object);
            }
            if object.header().has(AWAITED) {
                object.set_header(object.header().with(AWAITED, false));
                self.work.extend(self.waiting.remove(&object).into_iter().flatten());
            }
            let class = object.header().class();
            if !std::mem::replace(&mut self.marked_classes[class.0 as usize], true) {
                self.mark_unusual(self.heap.class_at(class));
            }
        }
        object
    }

    #[inline(always)]
    fn region_of(&mut self, object: Oop) -> &mut Region {
        &mut self.marking.regions[(object.start() - self.heap.space.old.start) >> REGION_SHIFT]
    }

    #[inline(always)]
    fn scan_slots(&mut self, object: Oop, slots: std::ops::Range<usize>) {
        let mut highest = self.heap.nil();
        // Backwards, so that the stack gives the referents back in the order they were made in.
        for index in slots.rev() {
            let oop = object.slot(index).oop();
            if !oop.is_immediate() {
                let target = self.mark(oop);
                if target != oop {
                    object.slot(index).set_oop(target);
                }
                highest = highest.max(target);
            }
        }
        if highest != self.heap.nil() {
            let region = self.region_of(object);
            *region = Region {
                first_object: region.first_object.min(object.start()),
                highest_referent: region.highest_referent.max(highest),
            };
        }
    }

    fn drain(&mut self) {
        // A large object is scanned in pieces, which keeps the work list short and in cache.
        const PIECE: usize = 128;
        loop {
            while let Some(object) = self.work.pop() {
                let header = object.header();
                match header.format() {
                    Format::FIXED | Format::INDEXABLE if header.short_slot_count() <= PIECE => {
                        self.scan_slots(object, 0..header.short_slot_count())
                    }
                    _ => self.sort_out(object),
                }
            }
            let Some((object, start)) = self.large.pop() else { return };
            let count = object.pointer_count();
            if count > start + PIECE {
                self.large.push((object, start + PIECE));
                self.prefetch_referents(object, start + PIECE..count.min(start + 2 * PIECE));
            }
            self.scan_slots(object, start..count.min(start + PIECE));
        }
    }

    /// For all but the small, plain objects that most are.
    #[inline(never)]
    fn sort_out(&mut self, object: Oop) {
        match object.header().format() {
            Format::WEAK => {
                self.scan_slots(object, 0..self.heap.named_count(object));
                self.weaklings.push(object);
            }
            Format::EPHEMERON if !self.has_live_key(object) => {
                let key = object.slot(0).oop().followed();
                key.set_header(key.header().with(AWAITED, true));
                self.waiting.entry(key).or_default().push(object);
                self.ephemerons.push(object);
            }
            _ => self.large.push((object, 0)),
        }
    }

    fn prefetch_referents(&self, object: Oop, slots: std::ops::Range<usize>) {
        for oop in object.slot(slots.start).slice::<Oop>(slots.len()) {
            if !oop.is_immediate() {
                oop.address().prefetch();
            }
        }
    }

    fn has_live_key(&self, ephemeron: Oop) -> bool {
        ephemeron.slot_count() == 0 || self.is_live(ephemeron.slot(0).oop().followed())
    }

    /// Those whose key has come alive have been scanned by then. Firing the rest may reach more.
    fn resolve_ephemerons(&mut self) {
        while !self.ephemerons.is_empty() {
            for ephemeron in std::mem::take(&mut self.ephemerons) {
                if !self.has_live_key(ephemeron) {
                    self.heap.fire(ephemeron);
                    self.work.push(ephemeron);
                }
            }
            self.drain();
        }
    }

    fn clear_weak_slots(&mut self) {
        for weakling in std::mem::take(&mut self.weaklings) {
            let slots = self.heap.named_count(weakling)..weakling.slot_count();
            let mut lost_any = false;
            for slot in slots.clone().map(|index| weakling.slot(index)) {
                if !self.is_live(slot.oop().followed()) {
                    slot.set_oop(self.heap.nil());
                    lost_any = true;
                }
            }
            // What is left is live, so this only bypasses forwarders and notes the referents.
            self.scan_slots(weakling, slots);
            if lost_any {
                self.heap.bereave(weakling);
            }
        }
    }
}
