//! Building, reading and walking frames. `simoun_image::frame` has their layout.

use std::rc::Rc;

use simoun_compiler::maps::{ActivationMap, Location, Place, Safepoint};
use simoun_image::layout::{closure, context};
use simoun_image::shared::{Entry, RoutineId, Shared};
use simoun_image::{Heap, Oop, frame};

use super::words::{Word, oop_in_frame};
use crate::code::{Code, CodeSpace, Zone};

/// A frame that is not running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    pub fp: Word,
    /// Holds the address that the frame goes on at.
    pub resume: Word,
}

/// Where an interpreted frame is in its method and on its stack.
#[derive(Clone, Copy)]
pub struct Position {
    /// In bytes from the method's header.
    pub pc: usize,
    pub sp: Word,
}

impl Position {
    #[inline(always)]
    pub fn of(fp: Word) -> Position {
        let word = fp.at(frame::POSITION).get();
        Position { pc: word as u32 as usize, sp: Word(fp.0 - (word >> 32)) }
    }

    #[inline(always)]
    pub fn save(self, fp: Word) {
        fp.at(frame::POSITION).set((fp.0 - self.sp.0) << 32 | self.pc);
    }
}

impl Frame {
    /// `None` for the base frame of a segment.
    #[inline]
    pub fn caller(self) -> Option<Frame> {
        let fp = self.fp.at(frame::CALLER).get();
        (fp != 0).then(|| Frame { fp: Word(fp), resume: self.fp.at(frame::RETURN_ADDRESS) })
    }

    /// This frame and its callers in the same segment.
    pub fn and_callers(self) -> impl Iterator<Item = Frame> {
        std::iter::successors(Some(self), |frame| frame.caller())
    }

    /// The context of its outermost activation.
    #[inline]
    pub fn context(self) -> Option<Oop> {
        Some(self.fp.at(frame::CONTEXT).oop()).filter(|oop| oop.bits() != 0)
    }

    /// `None` for an interpreted frame.
    #[inline(always)]
    pub fn safepoint(self, code: &CodeSpace) -> Option<(&Rc<Code>, &Safepoint)> {
        code.zone.safepoint_at(self.resume.get())
    }

    /// The routine of its outermost activation.
    #[inline]
    pub fn routine(self, code: &CodeSpace) -> RoutineId {
        match code.zone.code_at(self.resume.get()) {
            Some(code) => code.routine,
            None => RoutineId(self.fp.at(frame::ROUTINE).get() as i32),
        }
    }

    /// How many activations are inlined in it, where it is now.
    #[inline(always)]
    pub fn innermost_depth(self, code: &CodeSpace) -> usize {
        self.safepoint(code).map_or(0, |(_, safepoint)| safepoint.inlining_depth())
    }

    /// The context of each activation that is inlined in it, outermost first, where one has been made.
    #[inline(always)]
    pub fn inlined_contexts(self, zone: &Zone, shared: &Shared) -> impl Iterator<Item = Option<Oop>> {
        let (inlined, locations) = match zone.safepoint_at(self.resume.get()) {
            Some((code, safepoint)) => (&code.maps.activations(safepoint)[1..], &code.maps.locations[..]),
            None => (&[][..], &[][..]),
        };
        inlined.iter().map(move |each| match locations[each.values.start as usize + ActivationMap::CONTEXT] {
            Location::Oop(place) => Some(self.oop_in(place, shared)),
            _ => None,
        })
    }

    /// The temporaries and operands of an interpreted frame.
    pub fn stack(self) -> impl ExactSizeIterator<Item = Oop> {
        (0..self.depth()).map(move |index| self.temporary(index).oop())
    }

    pub fn depth(self) -> usize {
        (self.fp.at(frame::RECEIVER).0 - Position::of(self.fp).sp.0) / 8
    }

    pub fn temporary(self, index: usize) -> Word {
        self.fp.at(frame::FIRST_TEMPORARY - index as isize)
    }

    /// `None` for a value that has no object yet.
    #[inline(always)]
    pub fn oop_at(self, location: Location, code: &Code, zone: &Zone, shared: &Shared) -> Option<Oop> {
        let oop = |place| self.oop_in(place, shared);
        Some(match location {
            Location::Oop(place) => oop(place),
            Location::OopOrFloat(place, _) if oop(place).bits() != Oop::FLOAT_TAG => oop(place),
            Location::Nil => shared.nil(),
            Location::Boolean(true) => shared.true_object.get(),
            Location::Boolean(false) => shared.false_object.get(),
            Location::Immediate(bits) => oop_in_frame(i64::from(bits) as u64),
            Location::WideImmediate(index) => oop_in_frame(code.maps.wide_immediates[index as usize]),
            Location::Literal(index) => zone.literal(code, index as usize),
            Location::FrameContext => self.context()?,
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn read(self, place: Place, shared: &Shared) -> u64 {
        match place {
            Place::Frame(offset) => self.fp.at(offset.into()).get() as u64,
            Place::Register(index) => shared.registers[index as usize].get(),
        }
    }

    /// For a place that the map says holds an oop.
    #[inline(always)]
    pub fn oop_in(self, place: Place, shared: &Shared) -> Oop {
        oop_in_frame(self.read(place, shared))
    }

    fn write(self, place: Place, shared: &Shared, oop: Oop) {
        match place {
            Place::Frame(offset) => self.fp.at(offset.into()).set_oop(oop),
            Place::Register(index) => shared.registers[index as usize].set(oop.bits()),
        }
    }

    /// Replaces each oop that the frame holds with what `visit` answers for it.
    #[inline]
    pub fn visit(self, zone: &Zone, shared: &Shared, visit: &mut (impl FnMut(Oop) -> Oop + ?Sized)) {
        if let Some(context) = self.context() {
            self.fp.at(frame::CONTEXT).set_oop(visit(context));
        }
        if let Some((code, safepoint)) = zone.safepoint_at(self.resume.get()) {
            for &place in code.maps.oops(safepoint) {
                self.write(place, shared, visit(self.oop_in(place, shared)));
            }
        } else {
            for word in (Position::of(self.fp).sp.0..=self.fp.at(frame::METHOD).0).step_by(8).map(Word) {
                word.set_oop(visit(word.oop()));
            }
        }
    }
}

/// Builds an interpreted frame for a send whose return address is at `sp`. Answers the new frame
/// pointer and stack pointer, and leaves the position unset.
#[inline(always)]
pub fn build_frame(heap: &Heap, entry: &Entry, mut sp: Word, caller: Word) -> (Word, Word) {
    let count = entry.argument_count() as isize;
    let first = sp.at(count + 1);
    entry.interpretations.update(|count| count.wrapping_add(1));
    sp.push(caller.0);
    let fp = sp;
    fp.at(frame::CONTEXT).set(0);
    fp.at(frame::ROUTINE).set(entry.link.routine.get().0 as usize);
    fp.at(frame::METHOD).set_oop(entry.method.get());
    sp = fp.at(frame::RECEIVER);
    (1..=count).for_each(|index| sp.push(std::hint::black_box(first.at(-index).get())));
    if entry.has(Entry::IS_BLOCK) {
        let block = first.oop();
        let (receiver, first_copied) = if entry.has(Entry::IS_FULL_BLOCK) {
            (heap.fetch(block, closure::FULL_RECEIVER), closure::FULL_FIRST_COPIED)
        } else if entry.has(Entry::IS_BLOCK_CONTEXT) {
            (heap.receiver_of_context(block), 0)
        } else {
            (heap.fetch(heap.fetch(block, closure::OUTER_CONTEXT), context::RECEIVER), closure::FIRST_COPIED)
        };
        fp.at(frame::CLOSURE).set_oop(block);
        fp.at(frame::RECEIVER).set_oop(receiver);
        (0..entry.copied_count.get() as usize)
            .for_each(|index| sp.push_oop(heap.fetch(block, first_copied + index)));
    } else {
        fp.at(frame::CLOSURE).set_oop(heap.nil());
        fp.at(frame::RECEIVER).set_oop(first.oop());
    }
    // These loops run once or twice; `black_box` keeps them from being unrolled for long runs.
    (0..entry.local_count.get()).for_each(|_| sp.push_oop(std::hint::black_box(heap.nil())));
    (fp, sp)
}
