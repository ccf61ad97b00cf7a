//! Moving activations out of frames into heap contexts, and back.

use simoun_image::Oop;
use simoun_image::layout::context;
use simoun_image::shared::Entry;
use smallvec::SmallVec;

use super::Stack;
use super::contexts::Activation;
use super::conversion::{State, States};
use super::frames::Frame;
use super::segments::{Caller, SegmentId, Top};
use crate::common::Transfer;

impl Stack<'_> {
    /// Writes an activation into its context, or into a new one, which is single from then on.
    fn spill_state(&mut self, state: &State, stack: &mut [Oop], sender: Oop) -> Oop {
        let (method, size) =
            (self.code.entry(state.routine).method.get(), self.code.entry(state.routine).context_size.get());
        let pc = Oop::small((self.heap.initial_pc(self.heap.method_header(method)) + state.pc) as i64);
        let fields = [sender, pc, Oop::small(0), method, state.closure, state.receiver];
        let Some(context) = state.context else {
            return self.heap.new_context(fields, stack.iter().copied(), stack.len().max(size.into()));
        };
        self.code.read_shared_slots(self.heap, state.routine, context, stack);
        self.heap.refill_context(context, self.heap.context_fields(fields).1, stack.iter().copied());
        context
    }

    /// Spills a frame whose sender is known, and answers the context of its innermost activation.
    fn spill_frame(&mut self, frame: Frame, sender: Oop, state: Top) -> Oop {
        self.with_states(frame, |stack, States { activations, values }| {
            if let (Top::Holding(answer), Some(innermost)) = (state, activations.last_mut()) {
                values.push(answer);
                innermost.stack.end += 1;
            }
            activations
                .iter()
                .fold(sender, |sender, each| stack.spill_state(each, &mut values[each.stack.clone()], sender))
        })
    }

    /// Frees an idle segment, and answers the context of its top activation.
    pub fn spill_segment(&mut self, id: SegmentId) -> Oop {
        let mut context = self.context_of_caller(id);
        let mut frames = SmallVec::<[Frame; 16]>::new();
        self.segments
            .top_of(id)
            .into_iter()
            .flat_map(Frame::and_callers)
            .for_each(|frame| frames.push(frame));
        for (index, &frame) in frames.iter().enumerate().rev() {
            context = self.spill_frame(
                frame,
                context,
                if index == 0 { self.segments[id].state } else { Top::Awaiting },
            );
        }
        self.segments.detach_callee(id, context);
        self.segments.release(id);
        self.statistics.spilled_segments += 1;
        context
    }

    /// Nothing returns to these frames any more, so they are spilled while they are still in the processor's
    /// cache. The image cannot reach those above the first that has a context.
    pub(super) fn abandon(&mut self, mut frames: Caller) {
        while let Caller::Segment(id) = frames {
            let has_context = |frame: &Frame| {
                frame.context().is_some()
                    || frame.inlined_contexts(&self.code.zone, self.code.shared()).any(|it| it.is_some())
            };
            if let Some(top) = self.segments[id].frames().find(has_context) {
                if top != self.segments[id].top {
                    (self.segments[id].top, self.segments[id].state) = (top, Top::Awaiting);
                }
                self.spill_segment(id);
                return;
            }
            frames = self.segments.unlink(id);
            self.segments.release(id);
        }
    }

    /// Spills every segment but those that the active one returns through.
    pub fn spill_idle_segments(&mut self) {
        let mut running = vec![self.segments.active];
        while let Some(Caller::Segment(below)) = running.last().map(|&id| self.segments[id].caller) {
            running.push(below);
        }
        let idle: Vec<_> = self.segments.in_use().filter(|id| !running.contains(id)).collect();
        idle.into_iter().for_each(|id| _ = self.spill_segment(id));
    }

    /// Leaves no frames at all, and answers the context that was running.
    pub fn spill_everything(&mut self, state: Top) -> Oop {
        let active = self.segments.active;
        self.segments.deactivate(state);
        let context = self.spill_segment(active);
        self.spill_idle_segments();
        context
    }

    /// The frame that holds this activation and no other, if it is in a frame at all.
    pub fn own_frame(&mut self, context: Oop) -> Option<Frame> {
        let Activation::Framed(frame, depth) = self.locate(context) else { return None };
        Some(if frame.innermost_depth(self.code) == 0 {
            frame
        } else {
            self.convert_for_reflection(frame)[depth]
        })
    }

    /// Makes a context single. If it was the one running, nothing is afterwards.
    pub fn divorce(&mut self, context: Oop) {
        let Some(frame) = self.own_frame(context) else { return };
        let sender = self.sender_of(Activation::Framed(frame, 0));
        let frame = self.own_frame(context).expect("finding its sender may move a frame, but no more");
        self.split_above(frame);
        let id = self.segments.of(frame);
        // The image may be about to make the context one that its callee cannot return to.
        if let Some(callee) = self.segments[id].callee
            && let Some(base) = self.segments.top_of(callee).and_then(|top| top.and_callers().last())
        {
            self.segments[callee].base_context = self.context_of(Activation::Framed(base, 0));
        }
        if id == self.segments.active {
            self.segments.deactivate(Top::Awaiting);
        }
        let state = std::mem::replace(&mut self.segments[id].state, Top::Awaiting);
        self.spill_frame(frame, sender, state);
        self.segments.detach_callee(id, context);
        match frame.caller() {
            Some(caller) => self.segments.set_top_of(id, caller),
            None => self.segments.release(id),
        }
    }

    /// Makes `context` the running activation, handing it `answer` if there is one. No segment is
    /// active beforehand. `None` if it is dead or malformed.
    #[inline(always)]
    pub fn try_resume(&mut self, context: Oop, answer: Option<Oop>) -> Option<Transfer> {
        if let Some(id) = self.segment_topped_by(context)
            && let Some(transfer) = self.resume_segment(id, context, answer)
        {
            return Some(transfer);
        }
        // Unwrapping it here keeps the usual answer, above, in registers.
        let Transfer { value, target } = self.resume_anywhere(context, answer)?;
        Some(Transfer { value, target })
    }

    /// `None` if its top frame, whose context this is, waits for an answer and gets none, or the reverse.
    #[inline(always)]
    fn resume_segment(&mut self, id: SegmentId, context: Oop, answer: Option<Oop>) -> Option<Transfer> {
        let transfer = match (self.segments[id].state, answer) {
            (Top::Awaiting, Some(answer)) | (Top::Holding(answer), None) => Transfer::returning(answer),
            (Top::Ready, None) => Transfer::interpreting(),
            _ => return None,
        };
        self.segments.detach_callee(id, context);
        self.segments.activate(id);
        Some(transfer)
    }

    #[inline(never)]
    fn resume_anywhere(&mut self, context: Oop, answer: Option<Oop>) -> Option<Transfer> {
        if !self.heap.is_context(context) {
            return None;
        }
        if let Activation::Framed(mut frame, depth) = self.locate(context) {
            if depth != frame.innermost_depth(self.code) {
                frame = self.convert_for_reflection(frame)[depth];
            }
            self.split_above(frame);
            if let Some(transfer) = self.resume_segment(self.segments.of(frame), context, answer) {
                return Some(transfer);
            }
            self.divorce(context);
        }
        self.instate(context, answer)
    }

    /// Builds a frame for a single context, after checking that the interpreter can trust it.
    fn instate(&mut self, context: Oop, answer: Option<Oop>) -> Option<Transfer> {
        let routine = self
            .code
            .routine_of_context(self.heap, context)
            .filter(|&id| !self.code.entry(id).has(Entry::IS_MALFORMED))?;
        let (heap, entry) = (&*self.heap, self.code.entry(routine));
        let header = self.heap.method_header(entry.method.get());
        let pc = heap.fetch(context, context::PC).as_index()?.checked_sub(heap.initial_pc(header))?;
        let body = &self.code.routine(routine).body;
        let (expected, receiver) = (body.depth_at(pc)?, heap.receiver_of_context(context));
        let mut stack = SmallVec::<[Oop; 16]>::new();
        heap.references(context)[context::FIRST_TEMPORARY..]
            .iter()
            .for_each(|&oop| stack.push(heap.follow(oop)));
        let answer_slot = stack.len();
        answer.into_iter().for_each(|answer| stack.push(answer));
        if stack.len() < expected {
            stack.resize(expected, heap.nil());
        }
        if stack.len() > u8::MAX.into() {
            return None;
        }
        let has_waited = answer.is_none() && pc != entry.start.get() as usize - header.bytecodes_offset();
        let (closure, kept) = (heap.closure_of_context(context), entry.kept_by_context());
        let id = self.segments.open(Caller::Context(heap.fetch(context, context::SENDER)));
        self.heap.set_stack_depth(context, kept.min(stack.len()));
        // `ContextPart>>jump` pops a value and returns it, even when that is the last temporary.
        if let Some(answer) = answer.filter(|_| answer_slot < kept) {
            self.heap.store(context, context::FIRST_TEMPORARY + answer_slot, answer);
        }
        let state = State { routine, pc, context: Some(context), closure, receiver, stack: 0..stack.len() };
        self.segments[id].top = self.push_state(self.segments[id].top, &state, &stack);
        self.segments[id].base_context = context;
        self.segments.adjust_limit(has_waited.into());
        self.segments.activate(id);
        Some(Transfer::interpreting())
    }
}
