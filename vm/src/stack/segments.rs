//! Stacks are small linked segments. Switching process or changing a sender relinks them.

use std::ops::RangeInclusive;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use simoun_compiler::maps::Safepoint;
use simoun_host::budget::Part;
use simoun_host::pages::Reservation;
use simoun_image::{Oop, RecordArea, frame};

use super::conversion::States;
use super::frames::Frame;
use super::settled::Settled;
use super::walking::Bookmark;
use super::words::Word;
use crate::code::{Code, CodeSpace};

/// Segments are aligned to this too, because of `Shared::stack_limit`.
pub const SEGMENT_BYTES: usize = 1 << u16::BITS;
/// Beyond its limit of segments, the VM spills the idlest to heap contexts. The limit rises while
/// spilled processes keep coming back, as a server's do, and falls as stacks grow deep.
const LIMITS: RangeInclusive<usize> = 256..=16384;
const LEAST_SPILLED: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SegmentId(usize);

impl SegmentId {
    /// Never allocated. It is the active one in the moments when no frame is running.
    pub const NONE: SegmentId = SegmentId(0);
}

/// Where a segment's base frame returns to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    /// The top frame of that segment, which needs no context for it.
    Segment(SegmentId),
    /// Whatever the image has made the sender.
    Context(Oop),
}

/// What the top frame of an idle segment needs in order to go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Top {
    /// The answer to its send.
    Awaiting,
    /// Only to be given this answer, which the image sees as already on its stack.
    Holding(Oop),
    /// Nothing: it is interpreted, and was stopped between bytecodes.
    Ready,
    /// A check of its pc: it has run a return bytecode, and the image was asked to finish the job.
    Returned,
}

pub struct Segment {
    /// For the active segment, `Shared::sp` and `fp` are the truth instead.
    pub top: Frame,
    pub state: Top,
    pub caller: Caller,
    /// The segment whose `caller` is this one.
    pub callee: Option<SegmentId>,
    /// The base frame's context if that is known, to complain to if it cannot return. Else nil.
    pub base_context: Oop,
    /// No frame has changed since a scavenge found that none refers to the nursery.
    pub is_clean: bool,
    /// How often `become:` has looked through it since any frame changed.
    searches: u8,
    /// Its process has cut off its own senders, as one does just before it suspends itself for good.
    pub is_ending: bool,
    /// How far the searches for contexts deep inside it have gone, in all.
    pub walked_bytes: usize,
    /// Zero while the segment is free.
    last_used: u64,
}

impl Segment {
    /// From the top down. The active segment's `top` has to be brought up to date first.
    pub fn frames(&self) -> impl Iterator<Item = Frame> + use<> {
        Some(self.top).filter(|top| top.fp.0 != 0).into_iter().flat_map(Frame::and_callers)
    }

    /// Replaces each oop that the segment holds outside its frames.
    pub fn visit_links(&mut self, visit: &mut dyn FnMut(Oop) -> Oop) {
        self.base_context = visit(self.base_context);
        if let Caller::Context(sender) = &mut self.caller {
            *sender = visit(*sender);
        }
        if let Top::Holding(answer) = &mut self.state {
            *answer = visit(*answer);
        }
    }
}

pub struct Segments {
    _memory: Reservation,
    base: usize,
    capacity: usize,
    pub all: Vec<Segment>,
    free: Vec<SegmentId>,
    pub active: SegmentId,
    /// The next interrupt check cuts this one up.
    pub too_long: Option<SegmentId>,
    /// The next interrupt check reports these to the compiler: code whose inlined activations the image
    /// keeps asking for, and where it last did.
    pub overexposed: Vec<(Rc<Code>, Safepoint)>,
    pub(super) spare_states: Option<Box<States>>,
    pub(super) area: RecordArea,
    /// The return address of every interpreted frame, and the one at the bottom of a segment.
    pub(super) interpreter: usize,
    bottom: usize,
    /// How often a segment has been opened or activated.
    pub(super) uses: u64,
    pub(super) bookmark: Option<Bookmark>,
    pub(super) settled: Settled,
    /// What the frames hold, for some of the segments that have been searched often.
    contents: FxHashMap<SegmentId, FxHashSet<Oop>>,
    soft_limit: usize,
    nil: Oop,
}

impl std::ops::Index<SegmentId> for Segments {
    type Output = Segment;
    fn index(&self, id: SegmentId) -> &Segment {
        &self.all[id.0]
    }
}

impl std::ops::IndexMut<SegmentId> for Segments {
    fn index_mut(&mut self, id: SegmentId) -> &mut Segment {
        let segment = &mut self.all[id.0];
        (segment.is_clean, segment.searches) = (false, 0);
        segment
    }
}

impl Segments {
    pub fn new(code: &CodeSpace) -> std::io::Result<Segments> {
        let capacity = Part::SmalltalkStacks.bytes() / SEGMENT_BYTES;
        let memory = Reservation::new((capacity + 1) * SEGMENT_BYTES)?;
        let mut segments = Segments {
            base: memory.start().next_multiple_of(SEGMENT_BYTES),
            _memory: memory,
            capacity,
            all: Vec::new(),
            free: Vec::new(),
            active: SegmentId::NONE,
            too_long: None,
            overexposed: Vec::new(),
            spare_states: None,
            area: code.records.clone(),
            interpreter: code.stubs.interpreter,
            bottom: code.stubs.base,
            uses: 0,
            bookmark: None,
            contents: FxHashMap::default(),
            settled: Settled::default(),
            soft_limit: *LIMITS.start(),
            nil: code.shared().nil(),
        };
        segments.adjust_limit(0);
        segments.all.push(segments.unused());
        Ok(segments)
    }

    fn unused(&self) -> Segment {
        Segment {
            top: Frame { fp: Word(0), resume: Word(0) },
            state: Top::Awaiting,
            caller: Caller::Context(self.nil),
            callee: None,
            base_context: self.nil,
            is_clean: false,
            searches: 0,
            is_ending: false,
            walked_bytes: 0,
            last_used: 0,
        }
    }

    #[cold]
    fn grow(&mut self) -> SegmentId {
        assert!(self.all.len() < self.capacity, "interrupt checks keep the number of segments bounded");
        self.all.push(self.unused());
        SegmentId(self.all.len() - 1)
    }

    pub fn addresses(&self) -> std::ops::Range<usize> {
        self.floor(SegmentId::NONE)..self.floor(SegmentId(self.capacity))
    }

    pub fn in_use(&self) -> impl Iterator<Item = SegmentId> + use<'_> {
        (1..self.all.len()).map(SegmentId).filter(|&id| self.is_in_use(id))
    }

    pub fn is_in_use(&self, id: SegmentId) -> bool {
        self[id].last_used != 0
    }

    pub fn count(&self) -> usize {
        self.all.len() - 1 - self.free.len()
    }

    /// The least that any segment has left untouched of the room below its stack limit, in bytes.
    pub fn unused_headroom(&self) -> usize {
        let untouched = |index| {
            let floor = Word(self.floor(SegmentId(index)));
            (0..frame::HEADROOM as isize / 8).take_while(|&word| floor.at(word).get() == 0).count() * 8
        };
        (1..self.all.len()).map(untouched).min().unwrap_or(frame::HEADROOM)
    }

    /// The segment in use that `word` lies in.
    #[inline]
    pub fn holding(&self, word: Word) -> Option<SegmentId> {
        let index = word.0.wrapping_sub(self.base) / SEGMENT_BYTES;
        self.all.get(index).is_some_and(|segment| segment.last_used != 0).then_some(SegmentId(index))
    }

    #[inline]
    pub fn of(&self, frame: Frame) -> SegmentId {
        SegmentId((frame.resume.0 - self.base) / SEGMENT_BYTES)
    }

    fn floor(&self, id: SegmentId) -> usize {
        self.base + id.0 * SEGMENT_BYTES
    }

    /// Segments start at different offsets, so that their busy ends do not share cache sets. The
    /// offsets are small enough for the frames of a process that waits to fit in one page.
    pub fn ceiling(&self, id: SegmentId) -> Word {
        Word(self.floor(id) + SEGMENT_BYTES - id.0 % 16 * 128)
    }

    /// Whether a context with this sender would be taken for married.
    #[inline(always)]
    pub fn is_frame_pointer(&self, sender: Oop) -> bool {
        sender.is_small() && self.addresses().contains(&((sender.bits() - Oop::INTEGER_TAG) as usize))
    }

    /// An empty segment, whose return address leads to `caller`.
    #[inline(always)]
    pub fn open(&mut self, caller: Caller) -> SegmentId {
        let id = self.free.pop().unwrap_or_else(|| self.grow());
        self.uses += 1;
        let top = self.empty_top(id);
        top.resume.set(self.bottom);
        let (last_used, base_context) = (self.uses, self.nil);
        let state = Top::Awaiting;
        self[id] = Segment {
            top,
            state,
            caller,
            callee: None,
            base_context,
            is_clean: false,
            searches: 0,
            is_ending: false,
            walked_bytes: 0,
            last_used,
        };
        if let Caller::Segment(below) = caller {
            self[below].callee = Some(id);
        }
        if self.has_surplus() {
            self.area.shared().trip();
        }
        id
    }

    #[inline(always)]
    pub fn activate(&mut self, id: SegmentId) {
        self.uses += 1;
        self.active = id;
        let uses = self.uses;
        let segment = &mut self[id];
        (segment.last_used, segment.state) = (uses, Top::Awaiting);
        let top = segment.top;
        self.set_top(top);
    }

    /// False only if no frame of the segment holds any of these. One that is deep, and keeps being asked
    /// while it waits, gets a list of what it holds.
    pub fn may_hold(&mut self, id: SegmentId, objects: &[Oop], code: &CodeSpace) -> bool {
        const SEARCHES_BEFORE_LISTING: u8 = 4;
        const LEAST_BYTES: usize = 1 << 10;
        if id == self.active || self.ceiling(id).0 - self[id].top.resume.0 < LEAST_BYTES {
            return true;
        }
        let segment = &mut self.all[id.0];
        segment.searches = segment.searches.saturating_add(1);
        if segment.searches == SEARCHES_BEFORE_LISTING {
            let held = self.contents.entry(id).or_default();
            held.clear();
            for frame in segment.frames() {
                frame.visit(&code.zone, code.shared(), &mut |oop| {
                    held.extend(Some(oop).filter(|oop| !oop.is_immediate()));
                    oop
                });
            }
        }
        segment.searches < SEARCHES_BEFORE_LISTING
            || objects.iter().any(|oop| self.contents[&id].contains(oop))
    }

    /// The frame may refer to the nursery from now on.
    #[inline]
    pub fn note_change(&mut self, frame: Frame) {
        let id = self.of(frame);
        self[id].is_clean = false;
    }

    #[inline(always)]
    pub fn release(&mut self, id: SegmentId) {
        self.unlink(id);
        self[id].last_used = 0;
        self.free.push(id);
        if self.active == id {
            self.active = SegmentId::NONE;
        }
    }

    /// What stands for the top of a segment that has no frames.
    #[inline(always)]
    pub fn empty_top(&self, id: SegmentId) -> Frame {
        Frame { fp: Word(0), resume: self.ceiling(id).at(-1) }
    }

    /// Takes away a segment's caller, and answers it.
    #[inline(always)]
    pub fn unlink(&mut self, id: SegmentId) -> Caller {
        let none = Caller::Context(self.nil);
        let caller = std::mem::replace(&mut self[id].caller, none);
        if let Caller::Segment(below) = caller {
            self.all[below.0].callee = None;
        }
        caller
    }

    /// The top frame of `id`, whose context this is, is about to run or to go. A segment that was
    /// to return to it can no longer count on finding it there.
    #[inline(always)]
    pub fn detach_callee(&mut self, id: SegmentId, context: Oop) {
        if let Some(callee) = self[id].callee.take() {
            self[callee].caller = Caller::Context(context);
        }
    }

    #[inline(always)]
    pub fn has_surplus(&self) -> bool {
        self.count() > self.soft_limit
    }

    pub fn adjust_limit(&mut self, change: isize) {
        let wanted = self.soft_limit.saturating_add_signed(change).clamp(*LIMITS.start(), *LIMITS.end());
        // The other half is for those that are made before the next interrupt check.
        self.soft_limit = wanted.min(self.capacity / 2);
    }

    /// The segments to spill.
    pub fn surplus(&mut self) -> Vec<SegmentId> {
        if !self.has_surplus() {
            return Vec::new();
        }
        let mut idle: Vec<_> =
            self.in_use().filter(|&id| id != self.active).map(|id| (self[id].last_used, id.0)).collect();
        // Choosing them takes a look at every one, so it is worth doing only for many.
        let count = self.count() - self.soft_limit
            + (self.soft_limit / 8).max(LEAST_SPILLED).min(self.soft_limit / 2);
        idle.select_nth_unstable(count);
        idle[..count].sort_unstable();
        self.adjust_limit(-(count as isize) / 4);
        idle[..count].iter().map(|&(_, index)| SegmentId(index)).collect()
    }
}
