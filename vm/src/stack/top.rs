//! The top frame. Whoever calls the runtime leaves it parked in `Shared::sp` and `fp`.

use simoun_image::{Heap, Oop, frame};

use super::frames::{Frame, Position};
use super::segments::{SegmentId, Segments, Top};
use super::words::Word;

impl Segments {
    #[inline(always)]
    pub fn sp(&self) -> Word {
        Word(self.area.shared().sp.get())
    }

    #[inline(always)]
    pub fn fp(&self) -> Word {
        Word(self.area.shared().fp.get())
    }

    #[inline(always)]
    pub fn set_top(&self, frame: Frame) {
        self.area.shared().sp.set(frame.resume.0);
        self.area.shared().fp.set(frame.fp.0);
    }

    /// The frame that has called the runtime.
    #[inline(always)]
    pub fn top(&self) -> Frame {
        Frame { fp: self.fp(), resume: self.sp() }
    }

    /// Leaves an interpreted frame ready to be resumed.
    #[inline(always)]
    pub fn park(&self, fp: Word, position: Position) -> Frame {
        position.save(fp);
        let resume = position.sp.at(-1);
        resume.set(self.interpreter);
        Frame { fp, resume }
    }

    /// Pops values off the top frame, which is interpreted, and drops what it has pushed for a send.
    pub fn repark(&self, popped: usize) {
        let position = Position::of(self.fp());
        self.set_top(self.park(self.fp(), Position { sp: position.sp.at(popped as isize), ..position }));
    }

    /// Makes the top frame wait for a send of `values`: a receiver and its arguments. The `replaced`
    /// values of the send that it was waiting for are dropped.
    pub fn push_send(&self, replaced: usize, values: impl IntoIterator<Item = Oop>) {
        let (return_address, mut sp) = (self.sp().get(), self.sp().at(1 + replaced as isize));
        values.into_iter().for_each(|value| sp.push_oop(value));
        sp.push(return_address);
        self.area.shared().sp.set(sp.0);
    }

    #[inline(always)]
    pub fn is_interpreted(&self, frame: Frame) -> bool {
        frame.resume.get() == self.interpreter
    }

    /// The receiver of the send, which is no forwarder from here on.
    #[inline]
    pub fn receiver_of_send(&self, heap: &Heap, arguments: usize) -> Oop {
        let word = self.sp().at(arguments as isize + 1);
        word.set_oop(heap.follow(word.oop()));
        word.oop()
    }

    /// Takes the top frame down, and leaves `values` as the send that its caller is waiting for.
    pub fn replace_frame_with_send(&self, top: Frame, values: &[Oop]) {
        self.set_top(Frame {
            fp: Word(top.fp.at(frame::CALLER).get()),
            resume: top.fp.at(frame::RETURN_ADDRESS),
        });
        self.push_send(0, values.iter().copied());
    }

    /// `None` only for a segment whose first send has not built its frame yet.
    #[inline]
    pub fn top_of(&self, id: SegmentId) -> Option<Frame> {
        let top = if id == self.active && id != SegmentId::NONE { self.top() } else { self[id].top };
        (top.fp.0 != 0).then_some(top)
    }

    #[inline(always)]
    pub fn set_top_of(&mut self, id: SegmentId, top: Frame) {
        self[id].top = top;
        if id == self.active {
            self.set_top(top);
        }
    }

    /// Brings the active segment's `top` up to date, for a walk over all segments.
    pub fn record_top(&mut self) {
        if self.active != SegmentId::NONE {
            self.set_top_of(self.active, self.top());
        }
    }

    /// Leaves the active segment idle, with no other in its place.
    #[inline(always)]
    pub fn deactivate(&mut self, state: Top) {
        let (active, top) = (self.active, self.top());
        self[active].state = state;
        self[active].top = top;
        self.active = SegmentId::NONE;
    }
}
