//! Splitting a segment, which is the one thing that copies frames.

use simoun_image::frame;
use simoun_image::layout::context;

use super::Stack;
use super::frames::Frame;
use super::segments::{Caller, SegmentId, Top};
use super::words::Word;

/// An overflow moves this much to the new segment, so that a loop near the end of the old one
/// does not overflow on every send.
const OVERFLOW_BYTES: usize = 4 << 10;
/// A segment that has overflowed takes the room of this many of those that processes wait in.
const FULL_SEGMENT_COST: isize = 16;

impl Stack<'_> {
    /// Makes `frame` the top of its segment by moving its callees to a new one. Any `Frame` that
    /// named one of those is stale afterwards.
    #[inline]
    pub fn split_above(&mut self, frame: Frame) {
        let top = self.segments.top_of(self.segments.of(frame)).expect("the segment holds `frame`");
        if top.fp != frame.fp {
            self.move_callees(top, frame);
        }
    }

    #[inline(never)]
    fn move_callees(&mut self, top: Frame, frame: Frame) {
        let old = self.segments.of(frame);
        let Some(callee) = top.and_callers().take_while(|each| each.fp != frame.fp).last() else { return };
        // An interpreted frame has copied its arguments, but a compiled one uses them in place.
        let parameters = self.code.zone.code_at(callee.resume.get()).map_or(0, |code| code.parameter_count);
        let end = callee.fp.at(frame::LAST_ARGUMENT + parameters as isize);

        let above = self.segments[old].callee;
        let new = self.segments.open(Caller::Segment(old));
        let shift = self.segments.ceiling(new).0.wrapping_sub(end.0);
        let moved = |word: Word| Word(word.0.wrapping_add(shift));
        top.resume.copy_to(moved(top.resume), end.0 - top.resume.0);
        let new_top = Frame { fp: moved(top.fp), resume: moved(top.resume) };
        for each in top.and_callers() {
            let copy = Frame { fp: moved(each.fp), resume: moved(each.resume) };
            if let Some(context) = each.context() {
                self.heap.store(context, context::SENDER, copy.as_sender());
            }
            for context in each.inlined_contexts(&self.code.zone, self.code.shared()).flatten() {
                self.heap.store(context, context::SENDER, copy.as_sender());
            }
            if each.fp == callee.fp {
                break;
            }
            copy.fp.at(frame::CALLER).set(moved(Word(each.fp.at(frame::CALLER).get())).0);
        }
        moved(callee.fp).at(frame::CALLER).set(0);
        moved(callee.fp).at(frame::RETURN_ADDRESS).set(self.code.stubs.base);

        let state = std::mem::replace(&mut self.segments[old].state, Top::Awaiting);
        self.segments[old].top = callee.caller().expect("`frame` is its caller");
        self.segments[new].top = new_top;
        self.segments[new].callee = above;
        if let Some(above) = above {
            self.segments[above].caller = Caller::Segment(new);
        }
        if self.segments.active == old {
            self.segments.active = new;
            self.segments.set_top(new_top);
        }
        self.segments[new].state = state;
    }

    /// The top frame has crossed the real stack limit.
    pub fn overflow(&mut self) {
        if self.split_off(self.segments.active, OVERFLOW_BYTES) {
            self.statistics.stack_overflows += 1;
            self.segments.adjust_limit(-FULL_SEGMENT_COST);
        }
    }

    /// Moves at least this much from the top of a segment to a new one, if it has more.
    pub(super) fn split_off(&mut self, id: SegmentId, bytes: usize) -> bool {
        let Some(top) = self.segments.top_of(id) else { return false };
        let stays = top.and_callers().skip(1).find(|frame| frame.resume.0 - top.resume.0 > bytes);
        stays.inspect(|&stays| self.split_above(stays)).is_some()
    }
}
