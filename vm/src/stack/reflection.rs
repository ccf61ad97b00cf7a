//! A context's slots as the image sees them, wherever its activation is.
//!
//! Reading goes through the frame's map where it can. Writing converts that activation only.

use simoun_compiler::maps::ActivationMap;
use simoun_image::layout::context;
use simoun_image::shared::RoutineId;
use simoun_image::{Oop, frame};

use super::segments::{Caller, SegmentId, Top};
use super::{Activation, Frame, Position};
use crate::Vm;
use crate::transfer::Transfer;

impl Vm {
    /// The answer that a suspended frame's send has produced, which is the top of its stack.
    fn held_answer(&self, frame: Frame, depth: usize) -> Option<Oop> {
        let id = self.segments.of(frame);
        match self.segments[id].state {
            Top::Holding(answer)
                if self.top_of(id) == Some(frame) && depth == self.innermost_depth(frame) =>
            {
                Some(answer)
            }
            _ => None,
        }
    }

    fn routine_at(&self, frame: Frame, depth: usize) -> RoutineId {
        match self.safepoint_of(frame) {
            Some((code, safepoint)) => code.maps.activations(safepoint)[depth].routine,
            None => self.routine_of_frame(frame),
        }
    }

    fn frame_depth(&self, frame: Frame, depth: usize) -> usize {
        self.safepoint_of(frame).map_or_else(
            || frame.depth(),
            |(code, safepoint)| {
                code.maps.locations(code.maps.activations(safepoint)[depth].values).len()
                    - ActivationMap::STACK
            },
        )
    }

    /// How many temporaries and operands the context has. This changes no frame.
    pub(crate) fn stack_depth(&mut self, context: Oop) -> usize {
        match self.locate(context) {
            Activation::Single(_) => self.heap.references(context).len() - context::FIRST_TEMPORARY,
            Activation::Framed(frame, depth) => {
                self.frame_depth(frame, depth) + self.held_answer(frame, depth).iter().len()
            }
        }
    }

    /// Slot `index` of any object, counted from zero. May convert a frame.
    pub(crate) fn read_field(&mut self, object: Oop, index: usize) -> Oop {
        if !self.is_context(object) || (context::METHOD..context::FIRST_TEMPORARY).contains(&index) {
            return self.heap.fetch(object, index);
        }
        let activation @ Activation::Framed(frame, depth) = self.locate(object) else {
            return self.heap.fetch(object, index);
        };
        match index {
            context::SENDER => self.sender_of(activation),
            context::PC => {
                let header = self.method_header(self.heap.method_of_context(object));
                let pc = match self.safepoint_of(frame) {
                    Some((code, safepoint)) => code.maps.activations(safepoint)[depth].pc as usize,
                    None => Position::of(frame.fp).pc - header.bytecodes_offset(),
                };
                Oop::small((self.heap.initial_pc(header) + pc) as i64)
            }
            context::STACK_POINTER => Oop::small(self.stack_depth(object) as i64),
            _ if self.is_shared_slot(self.routine_at(frame, depth), index - context::FIRST_TEMPORARY) => {
                self.heap.fetch(object, index)
            }
            _ => self.read_temporary(frame, depth, index - context::FIRST_TEMPORARY),
        }
    }

    fn read_temporary(&mut self, frame: Frame, depth: usize, index: usize) -> Oop {
        let count = self.frame_depth(frame, depth);
        if index >= count {
            return self.held_answer(frame, depth).filter(|_| index == count).unwrap_or(self.heap.nil());
        }
        let mapped = self.safepoint_of(frame).map(|(code, safepoint)| {
            (
                code.clone(),
                code.maps.locations(code.maps.activations(safepoint)[depth].values)
                    [ActivationMap::STACK + index],
            )
        });
        mapped
            .and_then(|(code, location)| self.read_plain(frame, &code, location))
            .unwrap_or_else(|| self.convert_for_reflection(frame)[depth].temporary(index).oop())
    }

    /// Stores into slot `index` of a context, then goes on in the top frame, handing it `answer` if
    /// it is waiting for one.
    pub(crate) fn write_field(
        &mut self,
        object: Oop,
        index: usize,
        value: Oop,
        answer: Option<Oop>,
    ) -> Transfer {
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
        answer.map_or_else(|| self.proceed(), Transfer::returning)
    }

    /// Answers false unless the temporary is in a frame.
    fn write_temporary(&mut self, context: Oop, index: usize, value: Oop) -> bool {
        let Activation::Framed(frame, depth) = self.locate(context) else { return false };
        if self.is_shared_slot(self.routine_at(frame, depth), index) {
            self.heap.store(context, context::FIRST_TEMPORARY + index, value);
            return true;
        }
        let is_in_frame = index < self.frame_depth(frame, depth);
        if is_in_frame {
            let frame = self.convert_for_reflection(frame)[depth];
            frame.temporary(index).set_oop(value);
            self.segments.note_change(frame);
        }
        is_in_frame
    }

    pub(crate) fn set_sender(&mut self, context: Oop, sender: Oop) {
        match self.make_base(context) {
            Some(segment) => {
                self.segments.unlink(segment);
                self.segments[segment].caller = Caller::Context(sender);
            }
            // An integer there would read as a frame pointer.
            None => self.heap.store(
                context,
                context::SENDER,
                if sender.is_small() { self.heap.nil() } else { sender },
            ),
        }
    }

    /// Makes a married context's activation the bottom of a segment, and answers that segment.
    pub(super) fn make_base(&mut self, context: Oop) -> Option<SegmentId> {
        let Activation::Framed(mut frame, depth) = self.locate(context) else { return None };
        if depth > 0 {
            frame = self.convert_for_reflection(frame)[depth];
        }
        let mut segment = self.segments.of(frame);
        if let Some(caller) = frame.caller() {
            self.split_above(caller);
            segment = self.segments[segment].callee.expect("splitting has made it");
        }
        self.segments[segment].base_context = context;
        Some(segment)
    }

    /// A single copy of a context, married or not. May convert a frame.
    pub(crate) fn copy_context(&mut self, original: Oop) -> Oop {
        let fields = std::array::from_fn(|index| self.read_field(original, index));
        let depth = self.stack_depth(original);
        let stack: Vec<Oop> =
            (0..depth).map(|index| self.read_field(original, context::FIRST_TEMPORARY + index)).collect();
        let size = self.heap.slot_count(original) - context::FIRST_TEMPORARY;
        self.heap.allocate_context(self.heap.class_index(original), fields, stack.into_iter(), size)
    }

    /// Goes on in a top frame that waits for no answer.
    pub(crate) fn proceed(&mut self) -> Transfer {
        let top = self.top();
        if self.jit.zone.code_at(top.resume.get()).is_some_and(|code| code.is_valid.get()) {
            return Transfer::returning(self.heap.nil());
        }
        self.convert(top);
        debug_assert_ne!(self.fp().at(frame::ROUTINE).get(), 0);
        Transfer::interpreting()
    }
}
