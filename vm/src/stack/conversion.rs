//! Deoptimisation: reading a compiled frame through its map, and turning it into the interpreted
//! frames that it stands for.

use std::ops::Range;

use simoun_compiler::maps::{ActivationMap, Location, Safepoint};
use simoun_image::layout::context;
use simoun_image::shared::{Entry, RoutineId};
use simoun_image::{ClassIndex, Oop, frame};
use smallvec::{SmallVec, smallvec};

use super::{Frame, Position, Word};
use crate::Vm;
use crate::jit::Code;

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
    fn read(&mut self, vm: &mut Vm, location: Location) -> Oop {
        match location {
            Location::Virtual(index) => {
                self.made[index as usize].unwrap_or_else(|| self.make(vm, index as usize))
            }
            Location::FrameContext => self.frame.context().unwrap_or_else(|| self.marry(vm)),
            _ => vm.read_plain(self.frame, self.code, location).unwrap_or(vm.heap.nil()),
        }
    }

    fn make(&mut self, vm: &mut Vm, index: usize) -> Oop {
        let shape = self.code.maps.virtuals(&self.safepoint)[index];
        if shape.format.is_bits() {
            let boxed = self.read(vm, self.code.maps.locations(shape.fields)[0]);
            return *self.made[index].insert(boxed);
        }
        let object = vm.heap.allocate(shape.class, shape.format, shape.slots as usize);
        self.made[index] = Some(object);
        for (slot, &field) in self.code.maps.locations(shape.fields).iter().enumerate() {
            let value = self.read(vm, field);
            vm.heap.store(object, slot, value);
        }
        // If its activation is still there it is about to be married; if not, it is widowed.
        if shape.class == ClassIndex::CONTEXT {
            vm.heap.store(object, context::SENDER, self.frame.as_sender());
        }
        object
    }

    /// The arguments may refer back to this very context, so they are filled in afterwards.
    fn marry(&mut self, vm: &mut Vm) -> Oop {
        let root = self.code.maps.activations(&self.safepoint)[0];
        let (nil, count) = (vm.heap.nil(), vm.entry(root.routine).argument_count());
        vm.segments.note_change(self.frame);
        if vm.entry(root.routine).has(Entry::IS_BLOCK_CONTEXT) {
            let block = self.read(vm, self.code.maps.locations(root.values)[ActivationMap::CLOSURE]);
            return self.frame.marry(
                &mut vm.heap,
                vm.side.entry(root.routine),
                [block, nil],
                std::iter::empty(),
            );
        }
        let blanks = std::iter::repeat_n(nil, count);
        let married = self.frame.marry(&mut vm.heap, vm.side.entry(root.routine), [nil; 2], blanks);
        let values = self.code.maps.locations(root.values)[ActivationMap::CLOSURE..].iter().take(2 + count);
        for (slot, &location) in (context::CLOSURE..).zip(values) {
            let value = self.read(vm, location);
            vm.heap.store(married, slot, value);
        }
        married
    }

    fn state(&mut self, vm: &mut Vm, map: ActivationMap, stacks: &mut Vec<Oop>) -> State {
        let values = self.code.maps.locations(map.values);
        let context = match values[ActivationMap::CONTEXT] {
            Location::Absent | Location::FrameContext => None,
            location => Some(self.read(vm, location)),
        };
        let receiver = self.read(vm, values[ActivationMap::RECEIVER]);
        let start = stacks.len();
        stacks.extend(values[ActivationMap::STACK..].iter().map(|&location| self.read(vm, location)));
        State {
            routine: map.routine,
            pc: map.pc as usize,
            context,
            closure: self.read(vm, values[ActivationMap::CLOSURE]),
            receiver: vm.heap.follow(receiver),
            stack: start..stacks.len(),
        }
    }
}

impl Vm {
    /// `None` for an object that has not been made.
    #[inline(always)]
    pub(crate) fn read_plain(&mut self, frame: Frame, code: &Code, location: Location) -> Option<Oop> {
        if let Some(oop) = frame.oop_at(location, code, &self.jit, self.heap.shared()) {
            return Some(if let Location::Literal(_) = location { self.heap.follow(oop) } else { oop });
        }
        match location {
            Location::Float(place) | Location::OopOrFloat(_, place) => {
                Some(self.heap.float(f64::from_bits(frame.read(place, self.heap.shared()))))
            }
            Location::Unsigned(place) => Some(self.heap.integer(frame.read(place, self.heap.shared()))),
            _ => None,
        }
    }

    /// Lends `take` the frame's activations. Objects that compiled code had removed are made, so the
    /// frame must not run again.
    #[inline(always)]
    pub(super) fn with_states<R>(&mut self, frame: Frame, take: impl FnOnce(&mut Vm, &mut States) -> R) -> R {
        let mut states = self.spare_states.take().unwrap_or_default();
        self.read_states(frame, &mut states);
        let answer = take(self, &mut states);
        self.spare_states = Some(states);
        answer
    }

    fn read_states(&mut self, frame: Frame, States { activations, values }: &mut States) {
        activations.clear();
        values.clear();
        let Some((code, &safepoint)) = self.safepoint_of(frame) else {
            let (fp, routine) = (frame.fp, self.routine_of_frame(frame));
            values.extend(frame.stack());
            return activations.push(State {
                routine,
                pc: Position::of(fp).pc - self.method_header(fp.at(frame::METHOD).oop()).bytecodes_offset(),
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
    pub(crate) fn push_state(&mut self, caller: Frame, state: &State, values: &[Oop]) -> Frame {
        let (fp, method) = (caller.resume.at(-1), self.entry(state.routine).method.get());
        fp.at(frame::CALLER).set(caller.fp.0);
        fp.at(frame::CONTEXT).set(state.context.map_or(0, |context| context.bits() as usize));
        fp.at(frame::ROUTINE).set(state.routine.0 as usize);
        fp.at(frame::METHOD).set_oop(method);
        fp.at(frame::CLOSURE).set_oop(state.closure);
        let mut sp = fp.at(frame::RECEIVER);
        sp.set_oop(state.receiver);
        values[state.stack.clone()].iter().for_each(|&value| sp.push_oop(value));
        let frame =
            self.park(fp, Position { pc: self.method_header(method).bytecodes_offset() + state.pc, sp });
        if let Some(context) = state.context {
            self.heap.store(context, context::SENDER, frame.as_sender());
        }
        frame
    }

    /// Replaces a compiled frame with one interpreted frame for each activation, outermost first.
    /// Its callees move to another segment. The code stays valid.
    pub(crate) fn convert(&mut self, frame: Frame) -> SmallVec<[Frame; 4]> {
        if self.is_interpreted(frame) {
            return smallvec![frame];
        }
        self.split_above(frame);
        let mut top =
            Frame { fp: Word(frame.fp.at(frame::CALLER).get()), resume: frame.fp.at(frame::RETURN_ADDRESS) };
        let mut frames = SmallVec::new();
        self.with_states(frame, |vm, states| {
            for state in &states.activations {
                top = vm.push_state(top, state, &states.values);
                frames.push(top);
            }
        });
        self.set_top_of(self.segments.of(frame), top);
        frames
    }

    /// As `convert`, because the image wants what the frame cannot give. The compiler hears of it.
    pub(crate) fn convert_for_reflection(&mut self, frame: Frame) -> SmallVec<[Frame; 4]> {
        let compiled = self.safepoint_of(frame).map(|(code, &safepoint)| (code.clone(), safepoint));
        let frames = self.convert(frame);
        if let Some((code, safepoint)) = compiled {
            self.note_conversion(&code, &safepoint);
        }
        frames
    }
}
