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
    pub fn optimised_code_holding(&mut self, object: Oop) -> Vec<Rc<Code>> {
        let (mut found, mut settled) = (Vec::new(), std::mem::take(&mut self.segments.settled));
        let mut check = |(oop, address): Held| {
            if oop == object {
                found.extend(self.code.zone.code_at(address).cloned());
            }
        };
        let is_current = settled.epoch == Some(self.epoch());
        let old = settled.mark.filter(|_| is_current);
        let mut frames = self.segments.top_of(self.segments.active).into_iter().flat_map(Frame::and_callers);
        // A mark that has gone was too high, so the next one is lower.
        let mark = frames.find_map(|frame| {
            self.each_held_by(frame, &mut check);
            let here = (frame.fp, frame.context()?);
            old.is_none_or(|old| here == old || here.0 > old.0).then_some(here)
        });
        if !is_current || mark != old {
            (settled.epoch, settled.mark) = (Some(self.epoch()), mark);
            settled.held.clear();
            let idle = self.segments.in_use().filter(|&id| id != self.segments.active);
            for frame in frames.chain(idle.flat_map(|id| self.segments[id].frames())) {
                self.each_held_by(frame, &mut |held| settled.held.push(held));
            }
        }
        settled.held.iter().copied().for_each(check);
        self.segments.settled = settled;
        found
    }

    #[inline(always)]
    fn each_held_by(&self, frame: Frame, take: &mut impl FnMut(Held)) {
        let address = frame.resume.get();
        if self.code.zone.code_at(address).is_some_and(|code| code.is_optimised() && code.is_valid.get()) {
            frame.visit(&self.code.zone, self.code.shared(), &mut |oop| {
                take((oop, address));
                oop
            });
        }
    }
}
