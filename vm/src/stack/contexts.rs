//! Contexts on demand. While its activation is in a frame, a context is *married*: its sender slot
//! holds the frame pointer as a SmallInteger, and its pc and stack are the frame's. Returning does
//! not tell the context, which learns that it is *widowed* when it is next looked at.

use simoun_image::Oop;
use simoun_image::layout::context;

use super::Stack;
use super::frames::Frame;
use super::segments::{Caller, SegmentId};
use super::walking::SHORT_WALK_BYTES;
use super::words::Word;
use crate::code::CodeSpace;

/// Where the state of an activation is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    /// At this inlining depth of a frame; zero is the outermost.
    Framed(Frame, usize),
    /// In the context itself, which may be dead.
    Single(Oop),
}

impl Frame {
    #[inline]
    pub fn innermost(self, code: &CodeSpace) -> Activation {
        Activation::Framed(self, self.innermost_depth(code))
    }
}

impl Stack<'_> {
    /// Finds a context's activation, and marks it dead if its frame has returned.
    #[inline(always)]
    pub fn locate(&mut self, context: Oop) -> Activation {
        if let Some(fp) = self.frame_pointer_in(context) {
            if let Some(found) = self.find_frame(context, fp) {
                return found;
            }
            // Any integer that is no address in the stacks is just a value that the image has stored.
            if self.segments.addresses().contains(&fp.0) {
                self.heap.mark_dead(context);
            }
        }
        Activation::Single(context)
    }

    /// The words at `fp` may be anything by now, so the frame has to be found by walking to it.
    #[inline(always)]
    fn find_frame(&mut self, context: Oop, fp: Word) -> Option<Activation> {
        let id = self.segments.holding(fp)?;
        let top = self.segments.top_of(id)?;
        let frame = match fp.0 > top.fp.0 + SHORT_WALK_BYTES {
            true => self.walk_far(top, fp)?,
            false => top.and_callers().find(|frame| frame.fp >= fp)?,
        };
        if frame.fp != fp {
            return None;
        }
        Some(Activation::Framed(frame, self.depth_in(frame, context)?))
    }

    /// Which of the frame's activations has this context, if any has.
    #[inline(always)]
    pub(super) fn depth_in(&self, frame: Frame, context: Oop) -> Option<usize> {
        if frame.context() == Some(context) { Some(0) } else { self.inlined_depth_in(frame, context) }
    }

    #[inline(never)]
    fn inlined_depth_in(&self, frame: Frame, context: Oop) -> Option<usize> {
        Some(
            1 + frame
                .inlined_contexts(&self.code.zone, self.code.shared())
                .position(|each| each == Some(context))?,
        )
    }

    /// The idle segment whose top activation is this one, and has a frame to itself.
    #[inline(always)]
    pub(super) fn segment_topped_by(&self, context: Oop) -> Option<SegmentId> {
        let fp = self.frame_pointer_in(context)?;
        let id = self.segments.holding(fp)?;
        let top = self.segments[id].top;
        (top.fp == fp && top.context() == Some(context) && top.innermost_depth(self.code) == 0).then_some(id)
    }

    /// `None` for a context that is known to be single.
    #[inline(always)]
    pub(super) fn frame_pointer_in(&self, context: Oop) -> Option<Word> {
        let sender = self.heap.fetch(context, context::SENDER);
        sender.is_small().then(|| Word((sender.bits() - Oop::INTEGER_TAG) as usize))
    }

    pub fn is_alive(&mut self, context: Oop) -> bool {
        matches!(self.locate(context), Activation::Framed(..))
            || self.heap.fetch(context, context::PC).is_small()
    }

    /// The next activation down that has a frame or a context of its own. This skips the rest of
    /// an optimised frame, and changes no frame.
    #[inline]
    pub fn below(&mut self, activation: Activation) -> Option<Activation> {
        let sender = match activation {
            Activation::Single(context) => self.heap.fetch(context, context::SENDER),
            Activation::Framed(frame, _) => {
                match (frame.caller(), self.segments[self.segments.of(frame)].caller) {
                    (Some(caller), _) => return Some(caller.innermost(self.code)),
                    (None, Caller::Segment(below)) => {
                        return Some(self.segments[below].top.innermost(self.code));
                    }
                    (None, Caller::Context(sender)) => self.heap.follow(sender),
                }
            }
        };
        self.heap.is_context(sender).then(|| self.locate(sender))
    }

    /// The activation that a segment's base frame returns to.
    pub fn below_segment(&mut self, segment: SegmentId) -> Option<Activation> {
        match self.segments[segment].caller {
            Caller::Segment(below) => self.segments.top_of(below).map(|top| top.innermost(self.code)),
            Caller::Context(sender) => {
                let sender = self.heap.follow(sender);
                self.heap.is_context(sender).then(|| self.locate(sender))
            }
        }
    }

    /// May convert a frame, as `context_of` may.
    #[inline]
    pub fn sender_of(&mut self, activation: Activation) -> Oop {
        match activation {
            Activation::Single(context) => self.heap.fetch(context, context::SENDER),
            Activation::Framed(frame, 0) => match frame.caller() {
                Some(caller) => self.innermost_context(caller),
                None => self.context_of_caller(self.segments.of(frame)),
            },
            Activation::Framed(frame, depth) => self.context_of(Activation::Framed(frame, depth - 1)),
        }
    }

    pub fn context_of_caller(&mut self, segment: SegmentId) -> Oop {
        match self.segments[segment].caller {
            Caller::Segment(below) => self.innermost_context(self.segments[below].top),
            Caller::Context(sender) => self.heap.follow(sender),
        }
    }
}
