//! Deoptimisation: reading a compiled frame through its map, and turning it into the interpreted
//! frames that it stands for.

use std::ops::Range;

use simoun_compiler::maps::{ActivationMap, Location, Safepoint};
use simoun_image::layout::context;
use simoun_image::shared::{Entry, RoutineId};
use simoun_image::{ClassIndex, Oop, frame};
use smallvec::{SmallVec, smallvec};

use super::Stack;
use super::frames::{Frame, Position};
use super::words::Word;
use crate::code::Code;
use crate::common::Activity;

/// How often reflection may take apart one piece of code's inlined frames before that is not done
/// to it again.
const TOLERATED_CONVERSIONS: u32 = 30;

/// An activation, out of its frame.
pub struct State {
    pub routine: RoutineId,
    /// An index into the method's bytecodes.
    pub pc: usize,
    pub context: Option<Oop>,
    pub closure: Oop,
    pub receiver: Oop,
    /// Where its temporaries and operands are in `States::values`.
    pub stack: Range<usize>,
}

/// The activations of one frame, outermost first. The VM keeps one of these, to reuse its memory.
#[derive(Default)]
pub struct States {
    pub activations: Vec<State>,
    pub values: Vec<Oop>,
}

/// Reads one compiled frame. It makes each virtual object once, so that identities hold.
struct Reader<'code> {
    frame: Frame,
    code: &'code Code,
    safepoint: Safepoint,
    made: SmallVec<[Option<Oop>; 8]>,
}

impl Reader<'_> {
    fn read(&mut self, stack: &mut Stack, location: Location) -> Oop {
        match location {
            Location::Virtual(index) => {
                self.made[index as usize].unwrap_or_else(|| self.make(stack, index as usize))
            }
            Location::FrameContext => self.frame.context().unwrap_or_else(|| self.marry(stack)),
            _ => stack.read_plain(self.frame, self.code, location).unwrap_or(stack.heap.nil()),
        }
    }

    fn make(&mut self, stack: &mut Stack, index: usize) -> Oop {
        let shape = self.code.maps.virtuals(&self.safepoint)[index];
        if shape.format.is_bits() {
            let boxed = self.read(stack, self.code.maps.locations(shape.fields)[0]);
            return *self.made[index].insert(boxed);
        }
        let object = stack.heap.allocate(shape.class, shape.format, shape.slots as usize);
        self.made[index] = Some(object);
        for (slot, &field) in self.code.maps.locations(shape.fields).iter().enumerate() {
            let value = self.read(stack, field);
            stack.heap.store(object, slot, value);
        }
        // If its activation is still there it is about to be married; if not, it is widowed.
        if shape.class == ClassIndex::CONTEXT {
            stack.heap.store(object, context::SENDER, self.frame.as_sender());
        }
        object
    }

    /// The arguments may refer back to this very context, so they are filled in afterwards.
    fn marry(&mut self, stack: &mut Stack) -> Oop {
        let root = self.code.maps.activations(&self.safepoint)[0];
        let (nil, count) = (stack.heap.nil(), stack.code.entry(root.routine).argument_count());
        stack.segments.note_change(self.frame);
        if stack.code.entry(root.routine).has(Entry::IS_BLOCK_CONTEXT) {
            let block = self.read(stack, self.code.maps.locations(root.values)[ActivationMap::CLOSURE]);
            return self.frame.marry(
                stack.heap,
                stack.code.entry(root.routine),
                [block, nil],
                std::iter::empty(),
            );
        }
        let blanks = std::iter::repeat_n(nil, count);
        let married = self.frame.marry(stack.heap, stack.code.entry(root.routine), [nil; 2], blanks);
        let values = self.code.maps.locations(root.values)[ActivationMap::CLOSURE..].iter().take(2 + count);
        for (slot, &location) in (context::CLOSURE..).zip(values) {
            let value = self.read(stack, location);
            stack.heap.store(married, slot, value);
        }
        married
    }

    fn state(&mut self, stack: &mut Stack, map: ActivationMap, stacks: &mut Vec<Oop>) -> State {
        let values = self.code.maps.locations(map.values);
        let context = match values[ActivationMap::CONTEXT] {
            Location::Absent | Location::FrameContext => None,
            location => Some(self.read(stack, location)),
        };
        let receiver = self.read(stack, values[ActivationMap::RECEIVER]);
        let start = stacks.len();
        stacks.extend(values[ActivationMap::STACK..].iter().map(|&location| self.read(stack, location)));
        State {
            routine: map.routine,
            pc: map.pc as usize,
            context,
            closure: self.read(stack, values[ActivationMap::CLOSURE]),
            receiver: stack.heap.follow(receiver),
            stack: start..stacks.len(),
        }
    }
}

impl Stack<'_> {
    /// `None` for an object that has not been made.
    #[inline(always)]
    pub fn read_plain(&mut self, frame: Frame, code: &Code, location: Location) -> Option<Oop> {
        if let Some(oop) = frame.oop_at(location, code, &self.code.zone, self.code.shared()) {
            return Some(if let Location::Literal(_) = location { self.heap.follow(oop) } else { oop });
        }
        match location {
            Location::Float(place) | Location::OopOrFloat(_, place) => {
                Some(self.heap.float(f64::from_bits(frame.read(place, self.code.shared()))))
            }
            Location::Unsigned(place) => Some(self.heap.integer(frame.read(place, self.code.shared()))),
            _ => None,
        }
    }

    /// Lends `take` the frame's activations. Objects that compiled code had removed are made, so the
    /// frame must not run again.
    #[inline(always)]
    pub(super) fn with_states<R>(
        &mut self,
        frame: Frame,
        take: impl FnOnce(&mut Self, &mut States) -> R,
    ) -> R {
        let mut states = self.segments.spare_states.take().unwrap_or_default();
        self.read_states(frame, &mut states);
        let answer = take(self, &mut states);
        self.segments.spare_states = Some(states);
        answer
    }

    fn read_states(&mut self, frame: Frame, States { activations, values }: &mut States) {
        activations.clear();
        values.clear();
        let Some((code, &safepoint)) = frame.safepoint(self.code) else {
            let (fp, routine) = (frame.fp, frame.routine(self.code));
            values.extend(frame.stack());
            return activations.push(State {
                routine,
                pc: Position::of(fp).pc
                    - self.heap.method_header(fp.at(frame::METHOD).oop()).bytecodes_offset(),
                context: frame.context(),
                closure: fp.at(frame::CLOSURE).oop(),
                receiver: fp.at(frame::RECEIVER).oop(),
                stack: 0..values.len(),
            });
        };
        let code = code.clone();
        let made = smallvec![None; code.maps.virtuals(&safepoint).len()];
        let mut reader = Reader { frame, code: &code, safepoint, made };
        activations
            .extend(code.maps.activations(&safepoint).iter().map(|&map| reader.state(self, map, values)));
        activations[0].context = frame.context();
    }

    /// Builds an interpreted frame under `caller`, whose return address is in place.
    pub fn push_state(&mut self, caller: Frame, state: &State, values: &[Oop]) -> Frame {
        let (fp, method) = (caller.resume.at(-1), self.code.entry(state.routine).method.get());
        fp.at(frame::CALLER).set(caller.fp.0);
        fp.at(frame::CONTEXT).set(state.context.map_or(0, |context| context.bits() as usize));
        fp.at(frame::ROUTINE).set(state.routine.0 as usize);
        fp.at(frame::METHOD).set_oop(method);
        fp.at(frame::CLOSURE).set_oop(state.closure);
        let mut sp = fp.at(frame::RECEIVER);
        sp.set_oop(state.receiver);
        values[state.stack.clone()].iter().for_each(|&value| sp.push_oop(value));
        let frame = self
            .segments
            .park(fp, Position { pc: self.heap.method_header(method).bytecodes_offset() + state.pc, sp });
        if let Some(context) = state.context {
            self.heap.store(context, context::SENDER, frame.as_sender());
        }
        frame
    }

    /// Replaces a compiled frame with one interpreted frame for each activation, outermost first.
    /// Its callees move to another segment. The code stays valid.
    pub fn convert(&mut self, frame: Frame) -> SmallVec<[Frame; 4]> {
        if self.segments.is_interpreted(frame) {
            return smallvec![frame];
        }
        self.split_above(frame);
        let mut top =
            Frame { fp: Word(frame.fp.at(frame::CALLER).get()), resume: frame.fp.at(frame::RETURN_ADDRESS) };
        let mut frames = SmallVec::new();
        self.with_states(frame, |stack, states| {
            for state in &states.activations {
                top = stack.push_state(top, state, &states.values);
                frames.push(top);
            }
        });
        self.segments.set_top_of(self.segments.of(frame), top);
        frames
    }

    pub fn convert_top(&mut self) {
        self.convert(self.segments.top());
    }

    /// As `convert`, because the image wants what the frame cannot give. The compiler hears of it.
    pub fn convert_for_reflection(&mut self, frame: Frame) -> SmallVec<[Frame; 4]> {
        let compiled = frame.safepoint(self.code).map(|(code, &safepoint)| (code.clone(), safepoint));
        let interrupted = compiled.is_some().then(|| Activity::DEOPTIMISING.begin(self.code.shared()));
        let frames = self.convert(frame);
        interrupted.map(|activity| activity.begin(self.code.shared()));
        if let Some((code, safepoint)) = compiled {
            self.statistics.conversions += 1;
            if safepoint.inlining_depth() > 0 {
                code.conversions.update(|count| count + 1);
                if code.conversions.get() > TOLERATED_CONVERSIONS && code.is_valid.get() {
                    self.segments.overexposed.push((code, safepoint));
                    self.heap.trip();
                }
            }
        }
        frames
    }
}
