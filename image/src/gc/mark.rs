//! Marking old space, all at once or a slice at a time. It also bypasses forwarders, fires ephemerons
//! and clears weak slots.
//!
//! Between slices the image runs, and may store an unmarked object into one that has been scanned. The
//! write barrier remembers every such store, and each scavenge hands them to `rescan`. New objects start
//! unmarked. So marking is complete when the nursery is empty, the roots are marked and no work is left.

use std::time::Instant;

use super::ephemerons::Waiting;
use super::live_words::LiveWords;
use super::parallel;
use super::trace::{Edge, Marks, PIECE, Tracer};
use crate::address::Address;
use crate::heap::Slots;
use crate::{ClassIndex, Format, Heap, Oop, Retained, Roots};

/// How much marking may be done now.
#[derive(Clone, Copy)]
pub struct Budget {
    /// Of objects scanned.
    pub bytes: usize,
    pub deadline: Option<Instant>,
}

impl Budget {
    pub const UNLIMITED: Budget = Budget { bytes: usize::MAX, deadline: None };
}

pub struct Marker {
    pub live: LiveWords,
    pub tracer: Tracer,
    /// The highest object that a slot has been redirected to, which no `Region` tells of.
    pub highest_bypass: Oop,
    /// Marked ones. Following a chain shortens it with no barrier, so they count as roots.
    pub(super) forwarders: Vec<Oop>,
    pub(super) waiting: Waiting,
    /// The weak slots whose referents were not marked when they were looked at.
    doubtful: Vec<(Oop, usize)>,
    /// Until the first weak object is looked at, no store into one matters.
    has_begun_weak: bool,
}

/// Borrows no more of the marker than its marks.
macro_rules! marks {
    ($marker:expr, $heap:expr) => {
        Marks { own: &$marker.live, others: None, class_table: $heap.class_table() }
    };
}

impl Marker {
    /// For objects below `end`. It keeps that many summaries for compaction.
    pub fn new(heap: &Heap, end: Address, region_count: usize) -> Marker {
        let mut marker = Marker {
            live: LiveWords::new(heap.space.old.start..end),
            tracer: Tracer::new(heap.nil(), region_count),
            highest_bypass: heap.nil(),
            forwarders: Vec::new(),
            waiting: Waiting::default(),
            doubtful: Vec::new(),
            has_begun_weak: false,
        };
        for fixed in [heap.nil(), heap.boolean(false), heap.boolean(true)] {
            marker.tracer.mark_whole(marks!(marker, heap), fixed);
            marker.tracer.mark_class(marks!(marker, heap), fixed.header());
        }
        marker
    }

    /// Young objects and immediates count as marked.
    pub fn is_marked(&self, oop: Oop) -> bool {
        self.live.has_word(self.live.word_of(oop))
    }

    /// Where the highest live object ends, once marking is complete.
    pub fn end_of_highest(&self) -> Address {
        self.live.end_of_last(self.tracer.nil.address()..self.tracer.highest.end())
    }

    /// What `oop` has become, unless that is dead.
    pub fn survivor(&self, oop: Oop) -> Option<Oop> {
        Some(oop.followed()).filter(|&object| self.is_marked(object))
    }

    /// The nursery is empty.
    pub fn mark_roots(&mut self, heap: &mut Heap, roots: &mut dyn Roots) {
        heap.special_objects = heap.special_objects.followed();
        heap.mourners.iter_mut().filter(|it| !self.is_marked(**it)).for_each(|it| *it = it.followed());
        // The table's entries may have changed since their instances were marked.
        let indices: Vec<_> =
            (0..ClassIndex::FIRST_ASSIGNED.0 as usize).chain(self.tracer.marked_classes()).collect();
        let marks = marks!(self, heap);
        heap.mourners.iter().for_each(|&mourner| self.tracer.shade(marks, mourner));
        let mut mark = |oop: Oop| {
            let object = oop.followed();
            self.tracer.shade(marks, object);
            object
        };
        mark(heap.special_objects);
        indices.into_iter().for_each(|index| _ = mark(marks.class_table[index]));
        roots.strong(&mut mark);
        roots.retained(&mut |retained| match retained {
            Retained::Object(oop) => _ = mark(oop),
            Retained::Class(index) => _ = mark(heap.class_at(index)),
        });
        for forwarder in &self.forwarders {
            forwarder.slot(0).set_oop(mark(forwarder.slot(0).oop()));
        }
    }

    /// These slots of a marked object have been stored into.
    pub fn rescan(&mut self, heap: &Heap, slots: Slots) {
        let (object, header) = (slots.object, slots.object.header());
        match header.format() {
            Format::FORWARDER => self.keep_forwarder(object),
            Format::WEAK if !self.has_begun_weak && slots.range.start >= heap.named_count(object) => {}
            Format::WEAK | Format::EPHEMERON => self.tracer.findings.weak.push(slots),
            _ => self.tracer.work.pieces.push(slots),
        }
    }

    /// An old object has another class, and perhaps another format.
    pub fn note_new_class(&mut self, heap: &Heap, object: Oop) {
        if self.is_marked(object) {
            self.tracer.mark_class(marks!(self, heap), object.header());
            self.tracer.findings.weak.push(Slots::all(object));
        }
    }

    fn keep_forwarder(&mut self, forwarder: Oop) {
        self.forwarders.push(forwarder);
        self.tracer.work.pieces.push(Slots { object: forwarder, range: 0..1 });
    }

    /// Does the bulk of the work on two cores, if that is worthwhile.
    pub fn share_work(&mut self, heap: &Heap) {
        if parallel::is_worthwhile(heap.old_bytes()) {
            parallel::trace(&mut self.tracer, marks!(self, heap), heap.old_top);
        }
    }

    /// Answers whether all the work is done.
    pub fn advance(&mut self, heap: &Heap, budget: Budget) -> bool {
        const STEPS_PER_CLOCK: usize = 16;
        let enough = self.tracer.scanned_bytes.saturating_add(budget.bytes);
        for step in 1.. {
            if !self.step(heap) {
                return true;
            }
            let is_late =
                step % STEPS_PER_CLOCK == 0 && budget.deadline.is_some_and(|it| Instant::now() > it);
            if is_late || self.tracer.scanned_bytes >= enough {
                break;
            }
        }
        self.tracer.work.settle();
        false
    }

    /// Weak objects come last, when most of their referents are marked.
    #[inline]
    fn step(&mut self, heap: &Heap) -> bool {
        if let Some(edge) = self.tracer.findings.forwarded.pop() {
            self.bypass(heap, edge);
        } else if !self.tracer.work.is_empty() {
            self.tracer.advance(marks!(self, heap));
        } else if let Some(key) = self.tracer.findings.awaited.pop() {
            self.tracer.findings.weak.extend(self.waiting.release(key).map(Slots::all));
        } else if self.tracer.findings.weak.is_empty() {
            return false;
        } else {
            self.has_begun_weak = true;
            self.sort_out_weak(heap);
        }
        true
    }

    fn bypass(&mut self, heap: &Heap, Edge { slot, target: forwarder }: Edge) {
        let target = forwarder.followed();
        if heap.is_young(target) {
            // The slot's object is not remembered, but the forwarder is.
            if !self.is_marked(forwarder) {
                self.tracer.mark_whole(marks!(self, heap), forwarder);
                self.keep_forwarder(forwarder);
            }
            return;
        }
        if slot != Edge::NO_SLOT && slot.oop() == forwarder {
            self.redirect(slot, target);
        }
        self.tracer.shade(marks!(self, heap), target);
    }

    fn redirect(&mut self, slot: Address, target: Oop) {
        slot.set_oop(target);
        if !target.is_immediate() {
            self.highest_bypass = self.highest_bypass.max(target);
        }
    }

    /// Takes a few at once, so that memory is waited for once.
    fn sort_out_weak(&mut self, heap: &Heap) {
        const BATCH: usize = 16;
        let all = &mut self.tracer.findings.weak;
        let batch = all.split_off(all.len().saturating_sub(BATCH));
        batch.iter().for_each(|slots| slots.prefetch());
        for slots in batch {
            self.tracer.scanned_bytes += 8 * slots.range.len().min(PIECE);
            match slots.object.header().format() {
                Format::WEAK => self.scan_weakling(heap, slots),
                Format::EPHEMERON => match self.dead_key(heap, slots.object) {
                    Some(key) => self.waiting.add(slots.object, key),
                    None => self.scan_strongly(slots.object),
                },
                _ => self.tracer.work.pieces.push(slots),
            }
        }
    }

    fn scan_strongly(&mut self, object: Oop) {
        self.tracer.work.pieces.push(Slots::all(object));
    }

    /// The key of an ephemeron, unless it is alive or young.
    fn dead_key(&self, heap: &Heap, ephemeron: Oop) -> Option<Oop> {
        let is_ephemeron = ephemeron.header().format() == Format::EPHEMERON;
        let key = *heap.references(ephemeron).first().filter(|_| is_ephemeron)?;
        (!self.is_marked(key)).then(|| key.followed()).filter(|&key| !self.is_marked(key))
    }

    fn scan_weakling(&mut self, heap: &Heap, Slots { object, range }: Slots) {
        let end = range.end.min(object.slot_count()).max(range.start);
        let first_weak = heap.named_count(object).clamp(range.start, end);
        if first_weak > range.start {
            self.tracer.work.pieces.push(Slots { object, range: range.start..first_weak });
        }
        let stop = end.min(first_weak + PIECE);
        if stop < end {
            self.tracer.findings.weak.push(Slots { object, range: stop..end });
        }
        let mut highest_referent = 0;
        for index in first_weak..stop {
            let word = self.live.word_of(object.slot(index).oop());
            highest_referent = highest_referent.max(word);
            if !self.live.has_word(word) {
                self.doubtful.push((object, index));
            }
        }
        self.tracer.note_referents(object.start(), highest_referent);
    }

    /// The nursery is empty. Answers whether marking is complete, and then the weak slots are cleared.
    pub fn finish(&mut self, heap: &mut Heap, budget: Budget) -> bool {
        while self.advance(heap, budget) {
            if !self.resolve_ephemerons(heap) {
                self.clear_weak_slots(heap);
                return true;
            }
        }
        false
    }

    /// Only ephemerons reach the keys that are still waited for, so those fire. But one that the image has
    /// changed meanwhile may reach any of them, and goes first. Answers whether there is more to mark.
    fn resolve_ephemerons(&mut self, heap: &mut Heap) -> bool {
        let waiting: Vec<Oop> = std::mem::take(&mut self.waiting).all().collect();
        let mut has_changed = false;
        for (position, &ephemeron) in waiting.iter().enumerate() {
            waiting.get(position + 32).inspect(|later| later.address().prefetch());
            waiting.get(position + 16).inspect(|later| Address(later.slot(0).read() as usize).prefetch());
            has_changed |= self.dead_key(heap, ephemeron).is_none();
        }
        if has_changed {
            self.tracer.findings.weak.extend(waiting.into_iter().map(Slots::all));
            return true;
        }
        for (position, &ephemeron) in waiting.iter().enumerate() {
            waiting.get(position + 16).inspect(|later| later.address().prefetch());
            // It may be on the list twice.
            if ephemeron.header().format() == Format::EPHEMERON {
                heap.fire(ephemeron);
                self.scan_strongly(ephemeron);
            }
        }
        !waiting.is_empty()
    }

    fn clear_weak_slots(&mut self, heap: &mut Heap) {
        let (doubtful, mut bereaved) = (std::mem::take(&mut self.doubtful), Vec::new());
        for (position, &(weakling, index)) in doubtful.iter().enumerate() {
            let later = |distance: usize| {
                doubtful.get(position + distance).map(|&(object, index)| object.slot(index))
            };
            later(32).inspect(|slot| slot.prefetch());
            later(16).inspect(|slot| Address(slot.read() as usize).prefetch());
            let slot = weakling.slot(index);
            if weakling.header().format() == Format::WEAK && !self.is_marked(slot.oop()) {
                let survivor = self.survivor(slot.oop());
                self.redirect(slot, survivor.unwrap_or(heap.nil()));
                bereaved.extend(survivor.is_none().then_some(weakling));
            }
        }
        heap.bereave(bereaved);
    }
}
