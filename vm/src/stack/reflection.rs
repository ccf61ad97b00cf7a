//! A context's slots as the image sees them, wherever its activation is.
//!
//! Reading goes through the frame's map where it can. Writing converts that activation only.

use std::cmp::Ordering;

use simoun_compiler::maps::{ActivationMap, Location, Place};
use simoun_image::layout::context;
use simoun_image::{Oop, frame};

use super::contexts::Activation;
use super::frames::{Frame, Position};
use super::segments::{Caller, SegmentId, Top};
use super::words::Word;
use super::{Onward, Stack};
use crate::common::Transfer;

/// Where one of the temporaries or operands of an activation in a frame is.
enum Slot {
    /// A word that may be written.
    Own(Word),
    /// Compiled code may have it elsewhere too. `None` if it has not made the object.
    Copy(Option<Oop>),
    /// It is shared with BlockContexts.
    InContext,
    /// It is the answer that the segment holds.
    Held(Oop),
    BeyondStack,
}

impl Stack<'_> {
    /// The answer that a suspended frame's send has produced, which is the top of its stack.
    fn held_answer(&self, frame: Frame, depth: usize) -> Option<Oop> {
        let id = self.segments.of(frame);
        match self.segments[id].state {
            Top::Holding(answer)
                if self.segments.top_of(id) == Some(frame) && depth == frame.innermost_depth(self.code) =>
            {
                Some(answer)
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn slot_of(&self, frame: Frame, depth: usize, index: usize) -> Slot {
        let (routine, count, slot) = match frame.safepoint(self.code) {
            None => (frame.routine(self.code), frame.depth(), Slot::Own(frame.temporary(index))),
            Some((code, safepoint)) => {
                let map = code.maps.activations(safepoint)[depth];
                let (stack, entry) =
                    (&code.maps.locations(map.values)[ActivationMap::STACK..], self.code.entry(map.routine));
                let is_local = index.wrapping_sub(entry.argument_count()) < entry.local_count.get().into();
                let slot = match stack.get(index) {
                    Some(&Location::Oop(Place::Frame(offset))) if safepoint.has_variables && is_local => {
                        Slot::Own(frame.fp.at(offset.into()))
                    }
                    Some(&location) => {
                        Slot::Copy(frame.oop_at(location, code, &self.code.zone, self.code.shared()))
                    }
                    None => Slot::BeyondStack,
                };
                (map.routine, stack.len(), slot)
            }
        };
        match index.cmp(&count) {
            Ordering::Less if self.code.is_shared_slot(routine, index) => Slot::InContext,
            Ordering::Less => slot,
            Ordering::Equal => self.held_answer(frame, depth).map_or(Slot::BeyondStack, Slot::Held),
            Ordering::Greater => Slot::BeyondStack,
        }
    }

    fn frame_depth(&self, frame: Frame, depth: usize) -> usize {
        frame.safepoint(self.code).map_or_else(
            || frame.depth(),
            |(code, safepoint)| {
                code.maps.locations(code.maps.activations(safepoint)[depth].values).len()
                    - ActivationMap::STACK
            },
        )
    }

    /// How many temporaries and operands the context has. This changes no frame.
    pub fn stack_depth(&mut self, context: Oop) -> usize {
        match self.locate(context) {
            Activation::Single(_) => self.heap.references(context).len() - context::FIRST_TEMPORARY,
            Activation::Framed(frame, depth) => {
                self.frame_depth(frame, depth) + self.held_answer(frame, depth).iter().len()
            }
        }
    }

    /// Slot `index` of any object, counted from zero. May convert a frame.
    pub fn read_field(&mut self, object: Oop, index: usize) -> Oop {
        if !self.heap.is_context(object) || (context::METHOD..context::FIRST_TEMPORARY).contains(&index) {
            return self.heap.fetch(object, index);
        }
        if let Some(temporary) = index.checked_sub(context::FIRST_TEMPORARY) {
            return self.read_temporary(object, temporary).unwrap_or(self.heap.nil());
        }
        let activation @ Activation::Framed(frame, depth) = self.locate(object) else {
            return self.heap.fetch(object, index);
        };
        match index {
            context::SENDER => self.sender_of(activation),
            context::PC => {
                let header = self.heap.method_header(self.heap.method_of_context(object));
                let pc = match frame.safepoint(self.code) {
                    Some((code, safepoint)) => code.maps.activations(safepoint)[depth].pc as usize,
                    None => Position::of(frame.fp).pc - header.bytecodes_offset(),
                };
                Oop::small((self.heap.initial_pc(header) + pc) as i64)
            }
            _ => Oop::small(self.stack_depth(object) as i64),
        }
    }

    /// `None` beyond the context's stack. May convert a frame.
    pub fn read_temporary(&mut self, context: Oop, index: usize) -> Option<Oop> {
        if let Activation::Framed(frame, depth) = self.locate(context) {
            match self.slot_of(frame, depth, index) {
                Slot::Own(word) => return Some(word.oop()),
                Slot::Copy(Some(value)) | Slot::Held(value) => return Some(value),
                Slot::Copy(None) => {
                    return Some(self.convert_for_reflection(frame)[depth].temporary(index).oop());
                }
                Slot::BeyondStack => return None,
                Slot::InContext => {}
            }
        }
        self.heap
            .references(context)
            .get(context::FIRST_TEMPORARY + index)
            .map(|&value| self.heap.follow(value))
    }

    /// Stores into slot `index` of a context, then goes on in the top frame, handing it `answer` if
    /// it is waiting for one.
    #[inline(always)]
    pub fn write_field(&mut self, object: Oop, index: usize, value: Oop, answer: Option<Oop>) -> Onward {
        let was_running = self.segments.active != SegmentId::NONE;
        match index.checked_sub(context::FIRST_TEMPORARY) {
            None if index == context::SENDER => self.set_sender(object, value),
            Some(temporary) if self.write_temporary(object, temporary, value) => {}
            _ => {
                self.divorce(object);
                match value.as_index().filter(|_| index == context::STACK_POINTER) {
                    Some(depth) => _ = self.heap.set_stack_depth(object, depth),
                    None => self.heap.store(object, index, value),
                }
            }
        }
        if was_running && self.segments.active == SegmentId::NONE {
            return self.resume_changed(object, answer);
        }
        Ok(answer.map_or_else(|| self.proceed(), Transfer::returning))
    }

    /// Answers false, and changes nothing, unless the temporary is in a frame.
    pub fn write_temporary(&mut self, context: Oop, index: usize, value: Oop) -> bool {
        let Activation::Framed(frame, depth) = self.locate(context) else { return false };
        match self.slot_of(frame, depth, index) {
            Slot::Own(word) => word.set_oop(value),
            Slot::Copy(_) => self.convert_for_reflection(frame)[depth].temporary(index).set_oop(value),
            Slot::InContext => self.heap.store(context, context::FIRST_TEMPORARY + index, value),
            Slot::Held(_) | Slot::BeyondStack => return false,
        }
        self.segments.note_change(frame);
        true
    }

    #[inline]
    pub fn set_sender(&mut self, context: Oop, sender: Oop) {
        // Only a forgery would read as a frame pointer.
        let sender = if self.segments.is_frame_pointer(sender) { self.heap.nil() } else { sender };
        match self.make_base(context) {
            Some(segment) => {
                self.segments.unlink(segment);
                self.segments[segment].caller = Caller::Context(sender);
            }
            None => self.heap.store(context, context::SENDER, sender),
        }
    }

    /// Makes a married context's activation the bottom of a segment, and answers that segment.
    pub(super) fn make_base(&mut self, context: Oop) -> Option<SegmentId> {
        let Activation::Framed(mut frame, depth) = self.locate(context) else { return None };
        if depth > 0 {
            frame = self.convert_for_reflection(frame)[depth];
        }
        Some(self.make_base_of(frame, context))
    }

    /// `context` is the frame's own.
    #[inline]
    pub(super) fn make_base_of(&mut self, frame: Frame, context: Oop) -> SegmentId {
        let mut segment = self.segments.of(frame);
        if let Some(caller) = frame.caller() {
            self.split_above(caller);
            segment = self.segments[segment].callee.expect("splitting has made it");
        }
        self.segments[segment].base_context = context;
        segment
    }

    /// A single copy of a context, married or not. May convert a frame.
    pub fn copy_context(&mut self, original: Oop) -> Oop {
        let fields = std::array::from_fn(|index| self.read_field(original, index));
        let depth = self.stack_depth(original);
        let stack: Vec<Oop> =
            (0..depth).map(|index| self.read_field(original, context::FIRST_TEMPORARY + index)).collect();
        let size = self.heap.slot_count(original) - context::FIRST_TEMPORARY;
        self.heap.allocate_context(self.heap.class_index(original), fields, stack.into_iter(), size)
    }

    /// Goes on in a top frame that waits for no answer.
    pub fn proceed(&mut self) -> Transfer {
        let top = self.segments.top();
        if self.code.zone.code_at(top.resume.get()).is_some_and(|code| code.is_valid.get()) {
            return Transfer::returning(self.heap.nil());
        }
        self.convert(top);
        debug_assert_ne!(self.segments.fp().at(frame::ROUTINE).get(), 0);
        Transfer::interpreting()
    }
}
