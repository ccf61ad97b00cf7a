//! Contexts on demand. While its activation is in a frame, a context is *married*: its sender slot
//! holds the frame pointer as a SmallInteger, and its pc and stack are the frame's. Returning does
//! not tell the context, which learns that it is *widowed* when it is next looked at.

use simoun_compiler::maps::{ActivationMap, Location};
use simoun_image::layout::context;
use simoun_image::shared::RoutineId;
use simoun_image::{Oop, frame};
use smallvec::{SmallVec, smallvec};

use super::segments::{Caller, SegmentId};
use super::{Frame, Word};
use crate::Vm;

/// Where the state of an activation is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    /// At this inlining depth of a frame; zero is the outermost.
    Framed(Frame, usize),
    /// In the context itself, which may be dead.
    Single(Oop),
}

impl Frame {
    /// What a married context has for a sender.
    #[inline]
    pub fn as_sender(self) -> Oop {
        Oop::from_bits(self.fp.0 as u64 | Oop::INTEGER_TAG)
    }
}

impl Vm {
    #[inline]
    pub(crate) fn is_context(&self, oop: Oop) -> bool {
        self.heap.class_index(oop).is_context() && self.heap.slot_count(oop) >= context::FIRST_TEMPORARY
    }

    /// The context of each of a frame's activations, outermost first, where one has been made.
    #[inline]
    pub(crate) fn contexts_in(&self, frame: Frame) -> SmallVec<[Option<Oop>; 4]> {
        let mut contexts = smallvec![frame.context()];
        if let Some((code, safepoint)) =
            self.safepoint_of(frame).filter(|(_, safepoint)| safepoint.inlining_depth() > 0)
        {
            contexts.extend(code.maps.activations(safepoint)[1..].iter().map(|inlined| {
                match code.maps.locations(inlined.values)[ActivationMap::CONTEXT] {
                    Location::Oop(place) => Some(Oop::from_bits(frame.read(place, self.heap.shared()))),
                    _ => None,
                }
            }));
        }
        contexts
    }

    /// Finds a context's activation, and marks it dead if its frame has returned.
    #[inline]
    pub(crate) fn locate(&mut self, context: Oop) -> Activation {
        let sender = self.heap.fetch(context, context::SENDER);
        if sender.is_small() {
            if let Some(found) = self.find_frame(context, Word((sender.bits() - Oop::INTEGER_TAG) as usize)) {
                return found;
            }
            self.mark_dead(context);
        }
        Activation::Single(context)
    }

    /// The words at `fp` may be anything by now, so the frame has to be found by walking to it.
    #[inline]
    fn find_frame(&self, context: Oop, fp: Word) -> Option<Activation> {
        let top = self.top_of(self.segments.holding(fp)?)?;
        let frame = top.and_callers().find(|frame| frame.fp >= fp).filter(|frame| frame.fp == fp)?;
        if frame.context() == Some(context) {
            return Some(Activation::Framed(frame, 0));
        }
        Some(Activation::Framed(
            frame,
            self.contexts_in(frame).iter().position(|&each| each == Some(context))?,
        ))
    }

    pub(crate) fn is_alive(&mut self, context: Oop) -> bool {
        matches!(self.locate(context), Activation::Framed(..))
            || self.heap.fetch(context, context::PC).is_small()
    }

    pub(crate) fn mark_dead(&mut self, context: Oop) {
        self.heap.store_all(context, context::SENDER, &[self.heap.nil(); 2]);
    }

    #[inline]
    pub(crate) fn innermost(&self, frame: Frame) -> Activation {
        Activation::Framed(frame, self.innermost_depth(frame))
    }

    /// The context of the activation that has called the runtime.
    pub(crate) fn active_context(&mut self) -> Oop {
        match self.top_of(self.segments.active) {
            Some(top) => self.context_of(self.innermost(top)),
            None => self.context_of_caller(self.segments.active),
        }
    }

    /// May convert the activation's frame, and so move that frame's callees.
    pub(crate) fn context_of(&mut self, activation: Activation) -> Oop {
        let (frame, depth) = match activation {
            Activation::Single(context) => return context,
            Activation::Framed(frame, depth) => (frame, depth),
        };
        let made = if depth == 0 { frame.context() } else { self.contexts_in(frame)[depth] };
        made.or_else(|| (depth == 0).then(|| self.marry_compiled(frame)).flatten()).unwrap_or_else(|| {
            let frame = self.convert_for_reflection(frame)[depth];
            self.marry_interpreted(frame.fp)
        })
    }

    /// The context of an interpreted frame, which may be running.
    #[inline]
    pub(crate) fn marry_interpreted(&mut self, fp: Word) -> Oop {
        let frame = Frame { fp, resume: fp };
        frame.context().unwrap_or_else(|| {
            let routine = RoutineId(fp.at(frame::ROUTINE).get() as i32);
            let arguments = (0..self.entry(routine).argument_count().min(self.kept_by_context(routine)))
                .map(|index| frame.temporary(index).oop());
            self.marry(frame, routine, fp.at(frame::CLOSURE).oop(), fp.at(frame::RECEIVER).oop(), arguments)
        })
    }

    /// `None` if that would take an object that the code has not made.
    fn marry_compiled(&mut self, frame: Frame) -> Option<Oop> {
        let Some((code, safepoint)) = self.safepoint_of(frame) else {
            return Some(self.marry_interpreted(frame.fp));
        };
        let (code, root) = (code.clone(), code.maps.activations(safepoint)[0]);
        let count = self.entry(root.routine).argument_count().min(self.kept_by_context(root.routine));
        let wanted = ActivationMap::CLOSURE..ActivationMap::STACK + count;
        let mut values = SmallVec::<[Oop; 8]>::new();
        for &location in code.maps.locations(root.values).get(wanted)? {
            values.push(self.read_plain(frame, &code, location)?);
        }
        Some(self.marry(frame, root.routine, values[0], values[1], values[2..].iter().copied()))
    }

    /// A married context keeps the arguments, because that is all it will have once it is widowed.
    #[inline]
    pub(crate) fn marry(
        &mut self,
        frame: Frame,
        routine: RoutineId,
        closure: Oop,
        receiver: Oop,
        arguments: impl ExactSizeIterator<Item = Oop>,
    ) -> Oop {
        let (nil, method) = (self.heap.nil(), self.entry(routine).method.get());
        let size = self.routine(routine).context_size;
        let context =
            self.heap.new_context([frame.as_sender(), nil, nil, method, closure, receiver], arguments, size);
        if self.entry(routine).shared_temporaries.get() != 0 {
            self.heap.set_stack_depth(context, self.kept_by_context(routine));
        }
        frame.fp.at(frame::CONTEXT).set_oop(context);
        let segment = self.segments.of(frame);
        self.segments[segment].is_clean = false;
        context
    }

    /// The next activation down that has a frame or a context of its own. This skips the rest of
    /// an optimised frame, and changes no frame.
    #[inline]
    pub(crate) fn below(&mut self, activation: Activation) -> Option<Activation> {
        let sender = match activation {
            Activation::Single(context) => self.heap.fetch(context, context::SENDER),
            Activation::Framed(frame, _) => {
                match (frame.caller(), self.segments[self.segments.of(frame)].caller) {
                    (Some(caller), _) => return Some(self.innermost(caller)),
                    (None, Caller::Segment(below)) => return Some(self.innermost(self.segments[below].top)),
                    (None, Caller::Context(sender)) => self.heap.follow(sender),
                }
            }
        };
        self.is_context(sender).then(|| self.locate(sender))
    }

    /// The activation that a segment's base frame returns to.
    pub(crate) fn below_segment(&mut self, segment: SegmentId) -> Option<Activation> {
        match self.segments[segment].caller {
            Caller::Segment(below) => self.top_of(below).map(|top| self.innermost(top)),
            Caller::Context(sender) => {
                let sender = self.heap.follow(sender);
                self.is_context(sender).then(|| self.locate(sender))
            }
        }
    }

    /// May convert a frame, as `context_of` may.
    pub(crate) fn sender_of(&mut self, activation: Activation) -> Oop {
        match activation {
            Activation::Single(context) => self.heap.fetch(context, context::SENDER),
            Activation::Framed(frame, 0) => match frame.caller() {
                Some(caller) => self.context_of(self.innermost(caller)),
                None => self.context_of_caller(self.segments.of(frame)),
            },
            Activation::Framed(frame, depth) => self.context_of(Activation::Framed(frame, depth - 1)),
        }
    }

    pub(crate) fn context_of_caller(&mut self, segment: SegmentId) -> Oop {
        match self.segments[segment].caller {
            Caller::Segment(below) => self.context_of(self.innermost(self.segments[below].top)),
            Caller::Context(sender) => self.heap.follow(sender),
        }
    }
}
