//! Returns that leave a segment or skip activations, and the searches for handlers and unwind
//! blocks, which make contexts only for what they find.

use simoun_image::layout::{Special, closure, context};
use simoun_image::shared::Entry;
use simoun_image::{Oop, frame, primitive};

use super::contexts::Activation;
use super::frames::Frame;
use super::segments::{Caller, SegmentId, Top};
use super::words::Word;
use super::{Onward, SpecialSend, Stack};
use crate::common::{CircleCheck, Transfer};

/// Closures nest no deeper than this; a longer chain of outer contexts is a cycle.
const MAX_NESTING: usize = 1 << 16;

/// How a walk down the senders ended.
enum Search {
    Marked(Activation),
    Limit(Activation),
    Bottom,
}

impl Stack<'_> {
    /// The base frame of the active segment has returned.
    #[inline(always)]
    pub fn return_from_base(&mut self, answer: Oop) -> Onward {
        let id = self.segments.active;
        let (caller, returner) = (self.segments[id].caller, self.segments[id].base_context);
        self.segments.release(id);
        let sender = match caller {
            Caller::Segment(below) if self.segments[below].state == Top::Returned => {
                self.innermost_context(self.segments[below].top)
            }
            Caller::Segment(below) => {
                self.segments.activate(below);
                return Ok(Transfer::returning(answer));
            }
            Caller::Context(sender) => self.heap.follow(sender),
        };
        self.return_into(sender, answer, returner)
    }

    /// No segment is active. If `sender` is dead, `returner` is told so.
    #[inline(always)]
    fn return_into(&mut self, sender: Oop, answer: Oop, returner: Oop) -> Onward {
        self.try_resume(sender, Some(answer)).ok_or_else(|| self.refuse_return(sender, answer, returner))
    }

    #[cold]
    fn refuse_return(&mut self, sender: Oop, answer: Oop, returner: Oop) -> SpecialSend {
        if !self.heap.is_context(returner) {
            return self.cannot_return(sender, answer);
        }
        // It has not returned after all, so the handlers below it still apply.
        self.heap.mark_dead(returner);
        self.set_sender(returner, sender);
        self.cannot_return(returner, answer)
    }

    /// As `try_resume`, for the running context once the image has changed it or its method. If it can
    /// no longer run, the image hears of it.
    pub fn resume_changed(&mut self, context: Oop, answer: Option<Oop>) -> Onward {
        self.try_resume(context, answer)
            .ok_or_else(|| self.cannot_return(context, answer.unwrap_or(self.heap.nil())))
    }

    fn cannot_return(&mut self, context: Oop, answer: Oop) -> SpecialSend {
        self.send_above(Caller::Context(context), Special::SelectorCannotReturn, &[context, answer])
    }

    fn send_above(&mut self, caller: Caller, selector: Special, values: &[Oop]) -> SpecialSend {
        let id = self.segments.open(caller);
        self.segments.activate(id);
        self.segments.push_send(0, values.iter().copied());
        SpecialSend { selector, arguments: values.len() - 1 }
    }

    fn has_primitive(&self, single: Oop, number: u16) -> bool {
        self.heap.closure_of_context(single) == self.heap.nil()
            && self
                .heap
                .method(self.heap.fetch(single, context::METHOD))
                .is_some_and(|it| it.primitive() == number)
    }

    /// Walks from `start` itself to the first marked activation, or to the context `limit`.
    #[inline(always)]
    fn search(&mut self, start: Option<Activation>, limit: Oop, mark: Option<(u16, u16)>) -> Search {
        let (mut next, mut cycle) = (start, CircleCheck::new());
        // It may be widowed. Meeting its frame on the way saves a walk to find that out.
        let limit_fp = self.heap.is_context(limit).then(|| self.frame_pointer_in(limit)).flatten();
        while let Some(mut activation) = next {
            match activation {
                Activation::Framed(first, first_depth) => {
                    // Most frames are of no interest, and are passed without a look at their maps.
                    for frame in first.and_callers() {
                        if Some(frame.fp) == limit_fp
                            && let Some(depth) = self.depth_in(frame, limit)
                            && (frame != first || depth <= first_depth)
                        {
                            return Search::Limit(Activation::Framed(frame, depth));
                        }
                        // A marked method is never inlined, so it is a frame's outermost activation.
                        activation = Activation::Framed(frame, 0);
                        if mark.is_some_and(|(flag, _)| self.code.entry(frame.routine(self.code)).has(flag)) {
                            return Search::Marked(activation);
                        }
                    }
                }
                Activation::Single(single) if single == limit => return Search::Limit(activation),
                Activation::Single(single)
                    if mark.is_some_and(|(_, number)| self.has_primitive(single, number)) =>
                {
                    return Search::Marked(activation);
                }
                Activation::Single(_) => {}
            }
            next = if cycle.has_seen(activation) { None } else { self.below(activation) };
        }
        Search::Bottom
    }

    fn reaches(&mut self, start: Option<Activation>, limit: Oop) -> bool {
        matches!(self.search(start, limit, None), Search::Limit(_))
    }

    /// The sender's activation. Unlike `below`, this steps through an optimised frame.
    fn step_down(&mut self, activation: Activation) -> Option<Activation> {
        match activation {
            Activation::Framed(frame, depth @ 1..) => Some(Activation::Framed(frame, depth - 1)),
            _ => self.below(activation),
        }
    }

    fn context_found(&mut self, search: Search) -> Oop {
        match search {
            Search::Marked(activation) => self.context_of(activation),
            _ => self.heap.nil(),
        }
    }

    /// The first handler context from `start` on, or nil.
    pub fn find_handler(&mut self, start: Oop) -> Oop {
        let start = self.locate(start);
        let search =
            self.search(Some(start), self.heap.nil(), Some((Entry::IS_HANDLER, primitive::HANDLER_MARKER)));
        self.context_found(search)
    }

    /// The first unwind context strictly between `start` and `limit`, or nil.
    pub fn find_unwind(&mut self, start: Oop, limit: Oop) -> Oop {
        let start = self.locate(start);
        let sender = self.step_down(start);
        let search = self.search(sender, limit, Some((Entry::IS_UNWIND, primitive::UNWIND_MARKER)));
        self.context_found(search)
    }

    fn home_of(&self, block: Oop) -> Oop {
        let heap = &*self.heap;
        if heap.is_block_context(block) {
            return heap.home_context(block);
        }
        let outer_of = |block| heap.fetch(block, closure::OUTER_CONTEXT);
        std::iter::successors(Some(outer_of(block)), |&outer| {
            heap.not_nil(heap.fetch(outer, context::CLOSURE)).map(outer_of)
        })
        .take(MAX_NESTING)
        .last()
        .unwrap_or(heap.nil())
    }

    /// `^answer` in an activation of `block`, which is the top frame's innermost.
    #[inline(always)]
    pub fn non_local_return(&mut self, block: Oop, answer: Oop) -> Onward {
        let home = self.home_of(block);
        let top = self.segments.top().innermost(self.code);
        match self.search(Some(top), home, Some((Entry::IS_UNWIND, primitive::UNWIND_MARKER))) {
            // The image would unwind into any home, even one in another process.
            Search::Marked(unwind) if self.reaches(Some(unwind), home) => {
                let unwind = self.context_of(unwind);
                let active = self.active_context();
                self.send_instead_of_returning(Special::SelectorAboutToReturn, &[active, answer, unwind])
            }
            Search::Limit(target) if self.has_live_sender(target) => self.return_from(home, target, answer),
            _ => {
                let active = self.active_context();
                self.send_instead_of_returning(Special::SelectorCannotReturn, &[active, answer])
            }
        }
    }

    /// The top frame is past its return bytecode, where there may be no other. So the send gets a
    /// segment of its own, and the frame is checked if the send should ever come back.
    fn send_instead_of_returning(&mut self, selector: Special, values: &[Oop]) -> Onward {
        let returning = self.segments.active;
        self.segments.deactivate(Top::Returned);
        Err(self.send_above(Caller::Segment(returning), selector, values))
    }

    fn has_live_sender(&mut self, activation: Activation) -> bool {
        match activation {
            Activation::Framed(frame, depth) if depth > 0 || frame.caller().is_some() => true,
            _ => match self.below(activation) {
                Some(Activation::Single(sender)) => self.heap.fetch(sender, context::PC).is_small(),
                sender => sender.is_some(),
            },
        }
    }

    /// Ends every activation from the top one down to and including `home`, which is among them.
    #[inline(always)]
    fn return_from(&mut self, home: Oop, target: Activation, answer: Oop) -> Onward {
        let active = self.segments.active;
        let frame = match target {
            Activation::Framed(frame, 0) if self.segments.of(frame) == active => frame,
            _ => {
                self.segments.deactivate(Top::Awaiting);
                self.terminate_down_to(Caller::Segment(active), home);
                let Some(frame) = self.own_frame(home) else {
                    let sender = self.heap.fetch(home, context::SENDER);
                    self.heap.mark_dead(home);
                    return self.return_into(sender, answer, home);
                };
                self.split_above(frame);
                let id = self.segments.of(frame);
                self.segments.detach_callee(id, home);
                self.segments.activate(id);
                frame
            }
        };
        self.segments.set_top(Frame {
            fp: Word(frame.fp.at(frame::CALLER).get()),
            resume: frame.fp.at(frame::RETURN_ADDRESS),
        });
        Ok(Transfer::returning(answer))
    }

    /// Ends every activation above `context`, which then is the top one and waits for an answer. Answers
    /// false, and changes nothing, unless the top activation returns to it. `None` if it is malformed.
    pub fn unwind_to(&mut self, context: Oop) -> Option<bool> {
        let top = self.segments.top_of(self.segments.active).map(|top| top.innermost(self.code));
        if !self.reaches(top, context) {
            return Some(false);
        }
        let active = self.segments.active;
        self.segments.deactivate(Top::Awaiting);
        self.terminate_down_to(Caller::Segment(active), context);
        let transfer = self.try_resume(context, Some(self.heap.nil()))?;
        self.await_answer(transfer);
        Some(true)
    }

    /// Takes back the answer that the top frame has just been resumed with, so that it waits for another.
    pub fn await_answer(&mut self, resumed: Transfer) {
        self.convert_top();
        self.segments.repark(usize::from(resumed.target == Transfer::INTERPRET));
    }

    /// Makes `sender` the sender of `context`, and ends the activations that were between them.
    pub fn terminate_to(&mut self, context: Oop, sender: Oop) {
        if sender == self.heap.nil()
            && let Some(segment) = self.make_base(context)
        {
            self.segments[segment].is_ending = true;
            let senders = self.segments.unlink(segment);
            return self.abandon(senders);
        }
        let start = self.locate(context);
        let first = self.step_down(start);
        if let Search::Limit(limit) = self.search(first, sender, None) {
            if first == Some(limit) {
                return;
            }
            if let (Activation::Framed(frame, 0), Activation::Framed(survivor, depth)) = (start, limit)
                && depth == survivor.innermost_depth(self.code)
                && self.returns_through(frame, survivor)
            {
                return self.cut_out_between(frame, survivor, context);
            }
            let between = match self.make_base(context) {
                Some(segment) => self.segments.unlink(segment),
                None => Caller::Context(self.heap.fetch(context, context::SENDER)),
            };
            self.terminate_down_to(between, sender);
        }
        self.set_sender(context, sender);
    }

    /// Whether `lower` is in the segment of `upper`, or in one that that is linked to without a context.
    fn returns_through(&self, upper: Frame, lower: Frame) -> bool {
        let below = |&id: &SegmentId| match self.segments[id].caller {
            Caller::Segment(below) => Some(below),
            Caller::Context(_) => None,
        };
        std::iter::successors(Some(self.segments.of(upper)), below).any(|id| id == self.segments.of(lower))
    }

    /// The usual case of `terminate_to`, where nothing between the two frames can be running elsewhere.
    fn cut_out_between(&mut self, frame: Frame, survivor: Frame, context: Oop) {
        let (above, below) = (self.make_base_of(frame, context), self.segments.of(survivor));
        let mut between = self.segments.unlink(above);
        while let Caller::Segment(doomed) = between
            && doomed != below
        {
            between = self.segments.unlink(doomed);
            self.segments.release(doomed);
        }
        let segment = &mut self.segments[below];
        (segment.top, segment.state, segment.callee) = (survivor, Top::Awaiting, Some(above));
        self.segments[above].caller = Caller::Segment(below);
    }

    /// Ends the activations from `next` down to just above `survivor`, which is below them all.
    fn terminate_down_to(&mut self, mut next: Caller, survivor: Oop) {
        loop {
            let id = match next {
                Caller::Segment(id) => id,
                Caller::Context(doomed) => {
                    let doomed = self.heap.follow(doomed);
                    if doomed == survivor || !self.heap.is_context(doomed) {
                        return;
                    }
                    let Some(frame) = self.own_frame(doomed) else {
                        next = Caller::Context(self.heap.fetch(doomed, context::SENDER));
                        self.heap.mark_dead(doomed);
                        continue;
                    };
                    // Frames above this one belong to some other chain of senders.
                    self.split_above(frame);
                    self.segments.detach_callee(self.segments.of(frame), doomed);
                    self.segments.of(frame)
                }
            };
            match self.locate(survivor) {
                Activation::Framed(frame, depth) if self.segments.of(frame) == id => {
                    self.segments[id].state = Top::Awaiting;
                    self.segments.set_top_of(id, frame);
                    if depth != frame.innermost_depth(self.code) {
                        let own = self.convert_for_reflection(frame)[depth];
                        self.segments.set_top_of(id, own);
                    }
                    return;
                }
                _ if id == self.segments.active => return,
                _ => {
                    next = self.segments.unlink(id);
                    self.segments.release(id);
                }
            }
        }
    }
}
