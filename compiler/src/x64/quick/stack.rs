//! The temporaries and operands, each of which has its own word of the frame.
//!
//! ```text
//!       receiver or closure, arguments      stay where the caller has pushed them
//!       return address, frame pointer, context
//!       a block's receiver and home context
//!       the other temporaries, and the operands
//! ```
//!
//! The stack pointer is at the last value that has been pushed. The top few are only noted, because the
//! next bytecode often takes them. Wherever the code can stop or be jumped to, all have been pushed.

use dynasmrt::DynamicLabel;
use simoun_image::bytecode::{Body, Operand};
use simoun_image::header::slot_offset;
use simoun_image::shared::{Entry, TRUE_OFFSET};
use simoun_image::{Oop, frame};
use smallvec::SmallVec;

use super::{Bytecode, Translator};
use crate::backend::{Address, Place};
use crate::ir::Op;
use crate::maps::{self, ActivationMap, ExitReason, Location, Maps, Safepoint, SafepointKind, Span};
use crate::request::Start;
use crate::x64::encode::*;
use crate::x64::instruction::Bookkeeping;

pub const RBX: u8 = 3;
pub const RSI: u8 = 6;
pub const RDI: u8 = 7;
/// Noted values may be in these. `rcx` and `rdx` are free for each bytecode's own use.
const VALUE_REGISTERS: [u8; 4] = [RAX, RSI, RDI, RBX];

pub const fn memory(base: u8, displacement: i32) -> Place {
    Place::Memory(Address { base: Some(base), index: None, scale: 0, displacement })
}

/// A slot of the object in a register.
pub const fn slot(object: u8, index: usize) -> Place {
    memory(object, slot_offset(index))
}

pub const fn integer(value: usize) -> Place {
    Place::Constant(Op::Word(Oop::small(value as i64).bits() as i64))
}

/// Places are in words from the frame pointer.
pub struct Stack {
    pub parameter_count: usize,
    pub closure: Option<i16>,
    pub receiver: i16,
    /// Of a BlockContext.
    pub home: Option<i16>,
    /// How many values stay where the caller has pushed them, and where the first of the others goes.
    in_place: usize,
    first_own: i16,
    pushed: usize,
    noted: SmallVec<[Place; 8]>,
}

impl Stack {
    pub fn new(entry: &Entry, body: &Body, start: Start, bytecodes: &[Bytecode]) -> Stack {
        let (arguments, is_block) = (entry.argument_count(), entry.has(Entry::IS_BLOCK));
        let depth_at = |pc| body.depth_at(pc).expect("it can run");
        let parameter_count =
            if let Start::Loop(pc) = start { 2 + depth_at(pc as usize) } else { 1 + arguments };
        let first = (frame::LAST_ARGUMENT + parameter_count as isize - 1) as i16;
        let mut first_own = frame::FIRST_SPILL as i16;
        let mut take = || {
            first_own -= 1;
            first_own + 1
        };
        let receiver = match start {
            Start::Loop(_) => first - 1,
            _ if is_block => take(),
            _ => first,
        };
        let home = entry.has(Entry::IS_BLOCK_CONTEXT).then(take);
        // What is popped has to be at the stack pointer, and a BlockContext pops its arguments.
        let keeps_arguments =
            |each: &Bytecode| depth_at(each.pc) - each.instruction.stack_effect().0 >= arguments;
        let in_place =
            if start == Start::Activation && bytecodes.iter().all(keeps_arguments) { arguments } else { 0 };
        let closure = is_block.then_some(first);
        Stack {
            parameter_count,
            closure,
            receiver,
            home,
            in_place,
            first_own,
            pushed: in_place,
            noted: SmallVec::new(),
        }
    }

    /// Lists the places of the deepest stack. Each safepoint has the first so many of them.
    pub fn describe(&self, body: &Body, maps: &mut Maps) {
        let values = (0..=body.max_depth).map(|index| self.word_of(index));
        let located = |word| Location::Oop(maps::Place::Frame(word));
        let header =
            [Location::FrameContext, self.closure.map_or(Location::Nil, located), located(self.receiver)];
        maps.locations = header.into_iter().chain(values.clone().map(located)).collect();
        maps.oops = self.header_words().chain(values).map(maps::Place::Frame).collect();
    }

    fn header_words(&self) -> impl Iterator<Item = i16> + use<> {
        self.closure.into_iter().chain([self.receiver]).chain(self.home)
    }

    fn word_of(&self, index: usize) -> i16 {
        match index.checked_sub(self.in_place) {
            Some(own) => self.first_own - own as i16,
            None => (frame::LAST_ARGUMENT as usize + self.in_place - 1 - index) as i16,
        }
    }

    /// How far the stack pointer is below the frame pointer once that many values have been pushed.
    pub fn bytes_at(&self, depth: usize) -> i32 {
        -8 * (i32::from(self.word_of(depth)) + 1)
    }

    pub fn depth(&self) -> usize {
        self.pushed + self.noted.len()
    }

    pub fn value(&self, index: usize) -> Place {
        index.checked_sub(self.pushed).map_or_else(|| Place::Frame(self.word_of(index)), |it| self.noted[it])
    }

    pub fn top(&self, below: usize) -> Place {
        self.value(self.depth() - 1 - below)
    }

    pub fn top_values(&self, count: usize) -> impl Iterator<Item = Place> {
        (self.depth() - count..self.depth()).map(|index| self.value(index))
    }

    /// For a place in the code that is reached with that many values pushed.
    pub fn reset(&mut self, depth: usize) {
        self.pushed = depth;
        self.noted.clear();
    }
}

impl Translator<'_> {
    /// Pushes those of the last `count` parameters that do not stay in place.
    pub fn copy_parameters(&mut self, count: usize) {
        for below in (0..count - self.stack.in_place).rev() {
            self.push(Place::Frame((frame::LAST_ARGUMENT as usize + below) as i16));
        }
        self.flush();
    }

    pub fn push(&mut self, value: Place) {
        self.stack.noted.push(value);
    }

    /// Keeps the flags.
    pub fn pop(&mut self, count: usize) {
        let depth = self.stack.depth() - count;
        self.stack.noted.truncate(depth.saturating_sub(self.stack.pushed));
        if depth < self.stack.pushed {
            self.stack.pushed = depth;
            self.out.code.lea(RSP, at(RBP, -self.stack.bytes_at(depth)));
        }
    }

    pub fn flush(&mut self) {
        self.flush_below(0);
    }

    /// Pushes all that is noted but the top `count` values.
    pub fn flush_below(&mut self, count: usize) {
        let due = self.stack.noted.len().saturating_sub(count);
        self.stack.noted.drain(..due).for_each(|value| self.out.code.push(value));
        self.stack.pushed += due;
    }

    /// Answers the word of a temporary that is about to be stored into, which nothing noted stands for.
    pub fn word_to_overwrite(&mut self, index: usize) -> Rm {
        let word = Place::Frame(self.stack.word_of(index));
        if index >= self.stack.pushed || self.stack.noted.contains(&word) {
            self.flush();
        }
        self.out.code.located(word)
    }

    /// One that holds no noted value.
    pub fn free_register(&mut self) -> u8 {
        let is_free = |register: &u8| !self.stack.noted.contains(&Place::Register(*register));
        VALUE_REGISTERS.into_iter().find(is_free).unwrap_or_else(|| {
            self.flush();
            RAX
        })
    }

    /// Answers the register that has the value, which is `spare` unless it was in one already.
    pub fn in_register(&mut self, value: Place, spare: u8) -> u8 {
        let register = if let Place::Register(own) = value { own } else { spare };
        self.out.code.load(register, value);
        register
    }

    pub fn operand(&mut self, operand: Operand) -> Place {
        let heap = self.program.heap();
        self.literal(match operand {
            Operand::Receiver => return Place::Frame(self.stack.receiver),
            Operand::Nil => heap.nil(),
            Operand::Boolean(value) => heap.boolean(value),
            Operand::Integer(value) => Oop::small(value),
            Operand::Character(code) => Oop::character(code),
            Operand::Literal(index) => self.method_literal(index),
        })
    }

    pub fn literal(&mut self, oop: Oop) -> Place {
        /// Looking further for a literal that is used twice would make a huge method quadratic.
        const SEARCHED: usize = 64;
        let distance = oop.bits().wrapping_sub(self.program.heap().nil().bits());
        Place::Constant(match distance {
            _ if oop.is_immediate() => Op::Word(oop.bits() as i64),
            0 => return Place::Register(NIL),
            _ if distance <= TRUE_OFFSET as u64 => Op::Special(distance as i32),
            _ => Op::Literal(
                self.literals.iter().take(SEARCHED).position(|&each| each == oop).unwrap_or_else(|| {
                    self.literals.push(oop);
                    self.literals.len() - 1
                }) as u16,
            ),
        })
    }

    /// A point where `depth` values have been pushed, and the bytecode at `pc` is to come.
    pub fn safepoint(&mut self, kind: SafepointKind, pc: usize, depth: usize) -> Option<usize> {
        let (maps, first) = (&mut self.out.maps, |count: usize| Span { start: 0, end: count as u32 });
        let index = maps.safepoints.len();
        let values = first(ActivationMap::STACK + depth);
        maps.activations.push(ActivationMap { routine: self.out.request.routine, pc: pc as u32, values });
        maps.safepoints.push(Safepoint {
            offset: 0,
            kind,
            has_variables: matches!(kind, SafepointKind::Send | SafepointKind::Call),
            activations: Span { start: index as u32, end: index as u32 + 1 },
            virtuals: Span::default(),
            oops: first(self.stack.header_words().count() + depth),
        });
        Some(index)
    }

    /// Gives the VM a turn if it is due one, with the bytecode at `pc` to come.
    pub fn check(&mut self, which: Bookkeeping, kind: SafepointKind, pc: usize) {
        self.flush();
        let safepoint = self.safepoint(kind, pc, self.stack.depth());
        self.out.bookkeeping(which, &[], safepoint);
    }

    /// Where to jump for the interpreter to run the current bytecode, with the stack as it is now.
    pub fn exit(&mut self, reason: ExitReason) -> DynamicLabel {
        let safepoint = self.safepoint(SafepointKind::Exit(reason), self.bytecode().pc, self.stack.depth());
        let noted = self.stack.noted.clone();
        self.out.later(move |out| {
            noted.into_iter().for_each(|value| out.code.push(value));
            out.stop(safepoint);
        })
    }
}
