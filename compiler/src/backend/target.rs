//! What the back end has to be told about a processor.

use crate::ir::{Binary, Op, Width};

pub trait Target {
    /// What a rule says to emit.
    type Instruction: Copy;

    const REGISTERS: RegisterFile;
    /// What an address can add to its base for nothing.
    const OFFSETS: &[Tree];
    /// The cost of bringing a constant into a register.
    const CONSTANT_COST: u32;

    /// Gives `rule` each way of doing `op`: a tree for each argument, a cost, and the instruction. The
    /// last tree serves for any further arguments. The first of equally cheap rules wins.
    fn rules(op: Op, rule: impl FnMut(&[Tree], u32, Self::Instruction));

    fn overwrites(instruction: Self::Instruction) -> Overwrites;
}

/// Registers are numbered from 0 to 31, and a set of them has a bit for each.
#[derive(Clone, Copy)]
pub struct RegisterFile {
    /// Those that may hold words and oops.
    pub general: u32,
    pub floats: u32,
    /// It always holds `nil`.
    pub nil: u8,
    /// It holds a call's answer.
    pub answer: u8,
    /// It holds no value, and can break a cycle of moves.
    pub aside: u8,
}

/// Which of an instruction's operands may be in the same register as its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overwrites {
    None,
    First,
    /// The first, unless that is another operand too. The instruction may have to be undone.
    FirstIfDistinct,
    Any,
}

/// The shape that a rule wants an argument to have.
#[derive(Clone, Copy, Debug)]
pub enum Tree {
    /// Any value, in a register.
    Register,
    /// Any value, wherever it is: a register, the frame or a constant.
    Anywhere,
    /// A constant of 32 bits.
    Immediate,
    /// An oop in the table beside the code.
    Literal,
    // The parts of the instruction's one address.
    Base,
    Index,
    Scale,
    Displacement,
    /// The cheapest of `Target::OFFSETS`.
    Offset,
    /// A node that the instruction computes on its way, with the shapes of that node's arguments.
    Node(Inner, &'static [Tree]),
}

/// The operations that can be part of another's instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inner {
    Sum,
    ShiftLeft,
    LoadWord,
    LoadDouble,
}

impl Inner {
    pub fn of(op: Op) -> Option<Inner> {
        match op {
            Op::Binary(Binary::Add) => Some(Inner::Sum),
            Op::Binary(Binary::ShiftLeft) => Some(Inner::ShiftLeft),
            Op::Load(Width::Oop | Width::Word64, _) => Some(Inner::LoadWord),
            Op::Load(Width::Float64, _) => Some(Inner::LoadDouble),
            _ => None,
        }
    }
}
