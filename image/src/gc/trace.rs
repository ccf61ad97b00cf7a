//! The inner loop of marking: following strong references through old space. It only reads the heap, so
//! two threads can do it at once, and it can stop anywhere. Whatever needs more is set aside for `mark.rs`.
//!
//! What it costs is waiting for memory and guessing branches wrong. So the references of the oldest
//! objects are filtered without a branch, and a distant object waits in a queue while it is prefetched.
#![allow(unsafe_code)]

use std::hint::select_unpredictable;
use std::ops::Range;

use super::live_words::LiveWords;
use crate::address::Address;
use crate::heap::Slots;
use crate::{Format, Header, MethodHeader, Oop};

/// Log2 of the bytes that one `Region` summarises.
pub const REGION_SHIFT: u32 = 16;
/// A large object is scanned this many slots at a time, which keeps the work list short and in cache.
pub const PIECE: usize = 512;
/// So many objects are on their way from memory while one is visited.
const QUEUE: usize = 32;
/// The marks of this many words stay in the processor's cache. The objects that an image starts with lie there.
const OLDEST_WORDS: usize = 8 << 20;
/// So many are visited in one go.
const VISITS: usize = 512;

/// A reference to an object that was not marked when it was read. The slot may have changed since.
#[derive(Clone, Copy)]
pub struct Edge {
    pub slot: Address,
    pub target: Oop,
}

impl Edge {
    /// The slot of an edge that comes from a root.
    pub const NO_SLOT: Address = Address(0);
}

/// What compaction needs to skip the objects that refer to none that moves. Both count words from `nil`.
#[derive(Clone, Copy)]
pub struct Region {
    pub first_object: usize,
    pub highest_referent: usize,
}

impl Region {
    pub const EMPTY: Region = Region { first_object: usize::MAX, highest_referent: 0 };

    pub fn has_objects(&self) -> bool {
        self.first_object != Self::EMPTY.first_object
    }

    /// For an object that starts this many bytes from `nil`.
    #[inline(always)]
    fn note(regions: &mut [Region], offset: usize, highest_referent: usize) {
        if let Some(region) = regions.get_mut(offset >> REGION_SHIFT) {
            region.include(Region { first_object: offset / 8, highest_referent });
        }
    }

    #[inline(always)]
    fn include(&mut self, other: Region) {
        self.first_object = self.first_object.min(other.first_object);
        self.highest_referent = self.highest_referent.max(other.highest_referent);
    }
}

/// What tracing has met, beyond plain objects.
#[derive(Default)]
pub struct Findings {
    /// Weak objects and ephemerons. They are marked, but not scanned.
    pub weak: Vec<Slots>,
    pub forwarded: Vec<Edge>,
    /// Keys that ephemerons were waiting for.
    pub awaited: Vec<Oop>,
    pub pinned: Vec<Oop>,
}

/// What is marked or seen, but not yet scanned.
#[derive(Default)]
pub struct Work {
    pub edges: Vec<Edge>,
    pub pieces: Vec<Slots>,
    /// Plain objects of pointers. The image could change their format, so `settle` must empty this first.
    newer: Vec<Oop>,
}

impl Work {
    pub fn is_empty(&self) -> bool {
        self.edges.is_empty() && self.pieces.is_empty() && self.newer.is_empty()
    }

    /// Call it before the image runs again.
    pub fn settle(&mut self) {
        self.pieces.extend(self.newer.drain(..).map(Slots::all));
    }

    /// Takes about half, if that is enough to be worth another thread's while.
    pub fn split(&mut self) -> Option<Work> {
        let mut half = Work::default();
        let longest = self.pieces.iter_mut().rev().take(VISITS).max_by_key(|piece| piece.range.len());
        if let Some(piece) = longest.filter(|piece| piece.range.len() > 4 * PIECE) {
            let middle = piece.range.start + piece.range.len() / 2;
            half.pieces.push(Slots { object: piece.object, range: middle..piece.range.end });
            piece.range.end = middle;
        } else if self.edges.len() + self.pieces.len() + self.newer.len() >= QUEUE {
            half.newer.extend(self.newer.drain(..self.newer.len() / 2));
            half.edges.extend(self.edges.drain(..self.edges.len() / 2));
            half.pieces.extend(self.pieces.drain(..self.pieces.len() / 2));
        }
        (!half.is_empty()).then_some(half)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ClassMark {
    Unmarked,
    Marked,
    /// Marked, but its instances are contexts, whose slots are not all in use.
    OfContexts,
}

/// Whether the header says all that marking needs to know. No forwarder's class is ever marked.
#[inline(always)]
fn is_plain(classes: &[ClassMark], header: Header) -> bool {
    classes.get(header.class().0 as usize) == Some(&ClassMark::Marked)
        && header.short_slot_count() != Header::OVERFLOW_SLOTS
        && !header.has(Header::PINNED | Header::AWAITED)
        && !matches!(header.format(), Format::WEAK | Format::EPHEMERON)
}

pub struct Tracer {
    pub work: Work,
    pub findings: Findings,
    /// Empty unless old space is about to be compacted.
    pub regions: Vec<Region>,
    pub marked_bytes: usize,
    pub scanned_bytes: usize,
    /// No object above this one is marked.
    pub highest: Oop,
    classes: Vec<ClassMark>,
    /// What `visit_edges` has just passed over.
    unusual: Vec<Edge>,
    pub nil: Oop,
}

/// What a tracer reads, and the marks that it adds to.
#[derive(Clone, Copy)]
pub struct Marks<'a> {
    pub own: &'a LiveWords,
    /// Those of a second thread. An object that both mark is only scanned twice.
    pub others: Option<&'a LiveWords>,
    pub class_table: &'a [Oop],
}

impl Tracer {
    pub fn new(nil: Oop, region_count: usize) -> Tracer {
        Tracer {
            work: Work::default(),
            findings: Findings::default(),
            regions: vec![Region::EMPTY; region_count],
            marked_bytes: 0,
            scanned_bytes: 0,
            highest: nil,
            classes: Vec::new(),
            unusual: Vec::new(),
            nil,
        }
    }

    /// Takes in what another has found. Neither has any work left.
    pub fn absorb(&mut self, other: Tracer) {
        self.regions.iter_mut().zip(other.regions).for_each(|(region, other)| region.include(other));
        self.findings.weak.extend(other.findings.weak);
        self.findings.forwarded.extend(other.findings.forwarded);
        self.findings.awaited.extend(other.findings.awaited);
        self.findings.pinned.extend(other.findings.pinned);
    }

    /// The indices of the classes whose instances have been marked.
    pub fn marked_classes(&self) -> impl Iterator<Item = usize> {
        (0..self.classes.len()).filter(|&index| self.classes[index] != ClassMark::Unmarked)
    }

    /// Does a few microseconds of work. Answers false if there was none.
    pub fn advance(&mut self, marks: Marks) -> bool {
        let has_work = !self.work.is_empty();
        if self.work.newer.len() < VISITS {
            self.scan_pieces(marks);
            self.visit_edges(marks.own, marks.others);
        }
        self.scan_newer(marks.own, marks.others);
        while let Some(edge) = self.unusual.pop() {
            self.visit_unusual(marks, edge);
        }
        has_work
    }

    /// Enough to keep `visit_edges` busy. An object may have changed since it was put on the list.
    fn scan_pieces(&mut self, marks: Marks) {
        const AHEAD: usize = 8;
        for _ in 0..QUEUE {
            let Some(Slots { object, range }) =
                self.work.pieces.pop_if(|_| self.work.edges.len() < PIECE / 2)
            else {
                return;
            };
            self.work.pieces.iter().nth_back(AHEAD).inspect(|later| later.prefetch());
            let end = range.end.min(object.pointer_count());
            let stop = end.min(range.start + PIECE);
            if stop < end {
                self.work.pieces.push(Slots { object, range: stop..end });
            }
            self.scanned_bytes += 8 * (range.start..stop).len();
            let highest_referent =
                Stack::with_room(&mut self.work.edges, PIECE).scan(marks.own, object, range.start..stop);
            self.note_referents(object.start(), highest_referent);
        }
    }

    /// Marks and scans the small, plain objects that most are.
    #[inline(never)]
    fn visit_edges(&mut self, own: &LiveWords, others: Option<&LiveWords>) {
        let (classes, regions, base) = (&self.classes[..], &mut self.regions[..], self.nil.address());
        let mut stack = Stack::with_room(&mut self.work.edges, VISITS * Header::OVERFLOW_SLOTS);
        let mut queue = [Edge { slot: Edge::NO_SLOT, target: self.nil }; QUEUE];
        let (mut last, mut marked_bytes, mut highest) = (0, 0, self.highest);
        for first in 0.. {
            while last - first < QUEUE
                && last < VISITS
                && let Some(edge) = stack.pop()
            {
                edge.target.address().prefetch();
                (edge.target.address() + 32).prefetch();
                own.prefetch(edge.target.address());
                queue[last % QUEUE] = edge;
                last += 1;
            }
            if first == last {
                break;
            }
            let object = queue[first % QUEUE].target;
            if own.contains(object.address()) {
                continue;
            }
            if others.is_some_and(|others| others.contains(object.address())) {
                // So that the next reference to it is filtered out.
                own.insert(object.address(), 8);
                continue;
            }
            let header = object.header();
            if !is_plain(classes, header) {
                self.unusual.push(queue[first % QUEUE]);
                continue;
            }
            let (format, slots) = (header.format(), header.short_slot_count());
            let bytes = 8 + 8 * slots.max(1);
            own.insert(object.address(), bytes);
            (marked_bytes, highest) = (marked_bytes + bytes, highest.max(object));
            if format.is_pointers() && object.address() - base >= 8 * OLDEST_WORDS {
                self.work.newer.push(object);
                continue;
            }
            let count = if format.is_pointers() {
                slots
            } else {
                let literals = MethodHeader(object.slot(0).oop()).literal_count();
                select_unpredictable(format.is_method(), slots.min(1 + literals), 0)
            };
            let highest_referent = stack.scan(own, object, 0..count);
            Region::note(regions, object.address() - base, highest_referent);
        }
        (self.marked_bytes, self.highest) = (self.marked_bytes + marked_bytes, highest);
        self.scanned_bytes += marked_bytes;
    }

    /// What a program builds is regular, and what is tenured together lies together. So among the newer
    /// objects branches are predicted, and it is fastest to mark a referent at once if it is near.
    #[inline(never)]
    fn scan_newer(&mut self, own: &LiveWords, others: Option<&LiveWords>) {
        const REACH: usize = 4 << 20;
        let (nil, mut marked_bytes, mut highest) = (self.nil, 0, self.highest);
        for _ in 0..2 * VISITS {
            let Some(object) = self.work.newer.pop() else { break };
            let mut highest_referent = nil;
            // Backwards, so that the list gives the referents back in the order they were made in.
            for slot in (0..object.header().short_slot_count()).rev().map(|index| object.slot(index)) {
                let target = slot.oop();
                if target.is_immediate() || target <= nil {
                    continue;
                }
                highest_referent = highest_referent.max(target);
                let address = target.address();
                if (address.0 + REACH).wrapping_sub(slot.0) >= 2 * REACH {
                    if address - nil.address() >= 8 * OLDEST_WORDS || !own.contains(address) {
                        self.work.edges.push(Edge { slot, target });
                    }
                } else if !own.contains(address) {
                    let header = target.header();
                    let is_new = others.is_none_or(|others| !others.contains(address));
                    if is_new && is_plain(&self.classes, header) && !header.format().is_method() {
                        let bytes = 8 + 8 * header.short_slot_count().max(1);
                        own.insert(address, bytes);
                        marked_bytes += bytes;
                        if header.format().is_pointers() {
                            self.work.newer.push(target);
                        }
                    } else {
                        self.work.edges.push(Edge { slot, target });
                    }
                }
            }
            if highest_referent != nil {
                highest = highest.max(highest_referent);
                self.note_referents(object.address(), (highest_referent.address() - nil.address()) / 8);
            }
        }
        (self.marked_bytes, self.highest) = (self.marked_bytes + marked_bytes, highest);
        self.scanned_bytes += marked_bytes;
    }

    fn visit_unusual(&mut self, marks: Marks, edge: Edge) {
        let (object, header) = (edge.target, edge.target.header());
        if marks.own.contains(object.address()) {
            return;
        }
        if header.is_forwarder() {
            return self.findings.forwarded.push(edge);
        }
        self.mark_whole(marks, object);
        if header.has(Header::PINNED) {
            self.findings.pinned.push(object);
        }
        if header.has(Header::AWAITED) {
            self.findings.awaited.push(object);
        }
        self.mark_class(marks, header);
        match header.format() {
            Format::WEAK | Format::EPHEMERON => self.findings.weak.push(Slots::all(object)),
            _ => self.work.pieces.push(Slots::all(object)),
        }
    }

    pub fn mark_whole(&mut self, marks: Marks, object: Oop) {
        marks.own.insert(object.start(), object.footprint());
        self.marked_bytes += object.footprint();
        self.highest = self.highest.max(object);
    }

    pub fn mark_class(&mut self, marks: Marks, header: Header) {
        let (class, index) = (header.class(), header.class().0 as usize);
        self.classes.resize(marks.class_table.len(), ClassMark::Unmarked);
        if self.classes[index] == ClassMark::Unmarked {
            self.classes[index] = if class.is_context() { ClassMark::OfContexts } else { ClassMark::Marked };
            self.shade(marks, marks.class_table[index]);
        }
    }

    /// Sees to it that `oop` gets marked, if it is in old space.
    #[inline]
    pub fn shade(&mut self, marks: Marks, oop: Oop) {
        if !marks.own.has_word(marks.own.word_of(oop)) {
            self.work.edges.push(Edge { slot: Edge::NO_SLOT, target: oop });
        }
    }

    /// The object that starts there refers to nothing above that word.
    pub fn note_referents(&mut self, start: Address, highest_referent: usize) {
        Region::note(&mut self.regions, start - self.nil.address(), highest_referent);
    }
}

/// A list of edges, with its length in a register.
struct Stack<'a> {
    edges: &'a mut Vec<Edge>,
    start: *mut Edge,
    count: usize,
}

impl<'a> Stack<'a> {
    /// No more than `slots` are to be scanned.
    #[inline(always)]
    fn with_room(edges: &'a mut Vec<Edge>, slots: usize) -> Stack<'a> {
        edges.reserve(slots);
        Stack { start: edges.as_mut_ptr(), count: edges.len(), edges }
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Edge> {
        self.count = self.count.checked_sub(1)?;
        // SAFETY: all below the count have been written.
        Some(unsafe { self.start.add(self.count).read() })
    }

    /// Pushes the slots that may lead to an unmarked object, and answers the highest word that any names.
    /// Young objects are passed over, because whatever refers to one is remembered, and will be scanned again.
    #[inline(always)]
    fn scan(&mut self, marks: &LiveWords, object: Oop, slots: Range<usize>) -> usize {
        let mut highest = 0;
        for slot in slots.map(|index| object.slot(index)) {
            let (target, word) = (slot.oop(), marks.word_of(slot.oop()));
            highest = highest.max(word);
            // The marks of the newer objects are not waited for.
            let is_newer = word >= OLDEST_WORDS;
            let is_marked = marks.has_word(select_unpredictable(is_newer, 0, word));
            // SAFETY: there is room for an edge for each slot.
            unsafe { self.start.add(self.count).write(Edge { slot, target }) };
            self.count += usize::from(is_newer | !is_marked);
        }
        highest
    }
}

impl Drop for Stack<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: that many have been written.
        unsafe { self.edges.set_len(self.count) };
    }
}
