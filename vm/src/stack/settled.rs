//! Finding the optimised frames that hold an object. A program may ask again and again, by changing the
//! classes of objects, while all but its top few frames wait. So what those hold is noted once.

use std::rc::Rc;

use simoun_image::Oop;

use super::Stack;
use super::frames::Frame;
use super::walking::Epoch;
use super::words::Word;
use crate::code::Code;

/// An oop, and the address in optimised code at which a frame holds it.
type Held = (Oop, usize);

/// What the idle segments hold, and the active one below a mark. None of those frames has run for as
/// long as the marked one keeps its place and its context.
#[derive(Default)]
pub struct Settled {
    epoch: Option<Epoch>,
    mark: Option<(Word, Oop)>,
    held: Vec<Held>,
}

impl Stack<'_> {
    /// The same code may come several times, and some of it may be invalid by now.
    #[inline]
    pub fn optimised_code_holding(&mut self, object: Oop) -> Vec<Rc<Code>> {
        let (mut found, is_current) = (Vec::new(), self.segments.settled.epoch == Some(self.epoch()));
        let old = self.segments.settled.mark.filter(|_| is_current);
        let (mut next, mut mark) = (self.segments.top_of(self.segments.active), None);
        while let Some(frame) = next.filter(|_| mark.is_none()) {
            self.each_held_by(frame, |held| found.extend(self.code_if_it_is(object, held)));
            // A mark that has gone was too high, so the next one is lower.
            let is_fit = |here: &(Word, Oop)| old.is_none_or(|old| *here == old || here.0 > old.0);
            (next, mark) =
                (frame.caller(), frame.context().map(|context| (frame.fp, context)).filter(is_fit));
        }
        if !is_current || mark != old {
            self.settle(mark, next);
        }
        for &held in &self.segments.settled.held {
            if let Some(code) = self.code_if_it_is(object, held) {
                found.push(code);
            }
        }
        found
    }

    #[inline(always)]
    fn code_if_it_is(&self, object: Oop, (oop, address): Held) -> Option<Rc<Code>> {
        if oop == object { self.code.zone.code_at(address).cloned() } else { None }
    }

    #[inline(never)]
    fn settle(&mut self, mark: Option<(Word, Oop)>, below: Option<Frame>) {
        let mut held = std::mem::take(&mut self.segments.settled.held);
        held.clear();
        let idle = self.segments.in_use().filter(|&id| id != self.segments.active);
        for frame in below
            .into_iter()
            .flat_map(Frame::and_callers)
            .chain(idle.flat_map(|id| self.segments[id].frames()))
        {
            self.each_held_by(frame, |each| held.push(each));
        }
        self.segments.settled = Settled { epoch: Some(self.epoch()), mark, held };
    }

    #[inline(always)]
    fn each_held_by(&self, frame: Frame, mut take: impl FnMut(Held)) {
        let address = frame.resume.get();
        if self.code.zone.code_at(address).is_some_and(|code| code.is_optimised() && code.is_valid.get()) {
            frame.visit(&self.code.zone, self.code.shared(), &mut |oop| {
                if !oop.is_immediate() {
                    take((oop, address));
                }
                oop
            });
        }
    }
}
