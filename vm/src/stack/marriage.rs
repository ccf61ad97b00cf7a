//! Making the context of an activation that is in a frame.
//!
//! Every process switch and every change of sender comes through here, so nothing is buffered on
//! the way from the frame to the context.

use simoun_compiler::maps::{ActivationMap, Location};
use simoun_image::shared::{Entry, RoutineId};
use simoun_image::{Heap, Oop, frame};

use super::Stack;
use super::contexts::Activation;
use super::frames::Frame;
use super::words::Word;

impl Frame {
    /// What a married context has for a sender.
    #[inline]
    pub fn as_sender(self) -> Oop {
        Oop::small(self.fp.0 as i64 >> Oop::TAG_BITS)
    }

    /// A married context keeps the arguments, because that is all it will have once it is widowed.
    #[inline(always)]
    pub(super) fn marry(
        self,
        heap: &mut Heap,
        entry: &Entry,
        [closure, receiver]: [Oop; 2],
        arguments: impl ExactSizeIterator<Item = Oop>,
    ) -> Oop {
        let fields = [self.as_sender(), heap.nil(), heap.nil(), entry.method.get(), closure, receiver];
        let context = heap.new_context(fields, arguments, entry.context_size.get().into());
        if entry.shared_temporaries.get() != 0 {
            heap.set_stack_depth(context, entry.kept_by_context());
        }
        self.fp.at(frame::CONTEXT).set_oop(context);
        context
    }
}

impl Stack<'_> {
    /// The context of the activation that has called the runtime.
    #[inline(always)]
    pub fn active_context(&mut self) -> Oop {
        match self.segments.top_of(self.segments.active) {
            Some(top) => self.innermost_context(top),
            None => self.context_of_caller(self.segments.active),
        }
    }

    /// May convert the activation's frame, and so move that frame's callees.
    pub fn context_of(&mut self, activation: Activation) -> Oop {
        let (frame, depth) = match activation {
            Activation::Single(context) => return context,
            Activation::Framed(frame, depth) => (frame, depth),
        };
        let made = match depth.checked_sub(1) {
            None => frame.context().or_else(|| self.marry_outermost(frame, false)),
            Some(inlined) => {
                frame.inlined_contexts(&self.code.zone, self.code.shared()).nth(inlined).flatten()
            }
        };
        made.unwrap_or_else(|| {
            let frame = self.convert_for_reflection(frame)[depth];
            self.marry_interpreted(frame.fp)
        })
    }

    /// `context_of` the frame's innermost activation.
    #[inline(never)]
    pub fn innermost_context(&mut self, frame: Frame) -> Oop {
        self.marry_outermost(frame, true).unwrap_or_else(|| self.context_of(frame.innermost(self.code)))
    }

    /// The context of an interpreted frame, which may be running.
    #[inline]
    pub fn marry_interpreted(&mut self, fp: Word) -> Oop {
        let frame = Frame { fp, resume: fp };
        frame.context().unwrap_or_else(|| {
            let entry = self.code.entry(RoutineId(fp.at(frame::ROUTINE).get() as i32));
            let count = entry.argument_count().min(entry.kept_by_context());
            let header = [fp.at(frame::CLOSURE).oop(), fp.at(frame::RECEIVER).oop()];
            self.segments.note_change(frame);
            frame.marry(self.heap, entry, header, (0..count).map(|index| frame.temporary(index).oop()))
        })
    }

    /// `None` if that would take an object that the code has not made, or if the activation has to
    /// be the frame's only one and is not.
    #[inline(always)]
    fn marry_outermost(&mut self, frame: Frame, has_to_be_alone: bool) -> Option<Oop> {
        let Some((code, safepoint)) = self.code.zone.safepoint_at(frame.resume.get()) else {
            return Some(self.marry_interpreted(frame.fp));
        };
        if has_to_be_alone && safepoint.inlining_depth() > 0 {
            return None;
        }
        if let Some(context) = frame.context() {
            return Some(context);
        }
        let (entry, zone, shared) = (self.code.entry(code.routine), &self.code.zone, self.code.shared());
        let values = code.maps.locations(code.maps.activations(safepoint).first()?.values);
        let count = entry.argument_count().min(entry.kept_by_context());
        let [_, closure, receiver, ref arguments @ ..] = *values.get(..ActivationMap::STACK + count)? else {
            return None;
        };
        let header =
            [frame.oop_at(closure, code, zone, shared)?, frame.oop_at(receiver, code, zone, shared)?];
        let read = |&location: &Location| frame.oop_at(location, code, zone, shared);
        for argument in arguments {
            read(argument)?;
        }
        self.segments.note_change(frame);
        let arguments = arguments.iter().map(|argument| read(argument).unwrap_or(shared.nil()));
        Some(frame.marry(self.heap, entry, header, arguments))
    }
}
