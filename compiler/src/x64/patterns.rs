//! The tree patterns that x86-64 can do in one instruction, with their costs.
//!
//! `select` covers each expression tree with the cheapest of these. An operation that no rule is
//! rooted at is a fixed sequence, and takes its arguments as `plain_operand` says.

use crate::ir::{Binary, Op, Test, Width};

/// A family of operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Add,
    ShiftLeft,
    Shift,
    /// What has a form `op register, register or memory`.
    Arithmetic,
    Float,
    Load,
    LoadWord,
    LoadDouble,
    Store,
    /// A guard or a branch.
    Compare,
    CompareFloats,
}

impl Kind {
    pub fn includes(self, op: Op) -> bool {
        use Binary::*;
        match self {
            Kind::Add => op == Op::Binary(Add),
            Kind::ShiftLeft => op == Op::Binary(ShiftLeft),
            Kind::Shift => matches!(op, Op::Binary(ShiftLeft | ShiftRight | ShiftRightUnsigned)),
            Kind::Arithmetic => {
                matches!(op, Op::Checked(_) | Op::Binary(Add | Subtract | Multiply | And | Or | Xor))
                    || matches!(op.test(), Some(Test::Overflows(_)))
            }
            Kind::Float => matches!(op, Op::Float(_)),
            Kind::Load => matches!(op, Op::Load(..)),
            Kind::LoadWord => matches!(op, Op::Load(Width::Oop | Width::Word64, _)),
            Kind::LoadDouble => matches!(op, Op::Load(Width::Float64, _)),
            Kind::Store => matches!(op, Op::Store(..)),
            Kind::Compare => matches!(op.test(), Some(Test::Compare(_) | Test::AnyBits)),
            Kind::CompareFloats => matches!(op.test(), Some(Test::CompareFloats(_))),
        }
    }
}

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
    /// The cheapest of `OFFSETS`.
    Offset,
    Node(Kind, &'static [Tree]),
}

/// How the operands are used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// By the instruction that the operation names.
    Natural,
    /// The address itself is the result.
    Lea,
}

pub struct Rule {
    pub tree: Tree,
    pub cost: u32,
    pub form: Form,
}

const fn rule(kind: Kind, operands: &'static [Tree], cost: u32, form: Form) -> Rule {
    Rule { tree: Node(kind, operands), cost, form }
}

use Form::*;
use Kind::*;
use Tree::*;

const SCALED: Tree = Node(ShiftLeft, &[Index, Scale]);
const WORD_IN_MEMORY: Tree = Node(LoadWord, &[Base, Offset]);
const DOUBLE_IN_MEMORY: Tree = Node(LoadDouble, &[Base, Offset]);

/// What can be added to a base for nothing.
#[rustfmt::skip]
pub const OFFSETS: &[Tree] = &[
    Displacement,                           // [base + 16]
    Node(Add, &[SCALED, Displacement]),     // [base + index * 4 + 4]
    Node(Add, &[Index, Displacement]),      // [base + index - 1], where the index is still tagged
    SCALED,                                 // [base + index * 8]
    Index,                                  // [base + index]
];

/// The first of equally cheap rules wins. A cost is roughly in half cycles.
#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    rule(Load,          &[Base, Offset],                            2, Natural), // mov r, [address]
    rule(Store,         &[Base, Offset, Immediate],                 2, Natural), // mov [address], 1
    rule(Store,         &[Base, Offset, Register],                  3, Natural), // mov [address], r

    rule(Add,           &[SCALED, Displacement],                    2, Lea),     // lea r, [r * 8 + 1]: tagging
    rule(Add,           &[Base, Offset],                            2, Lea),     // lea r, [r + r - 1]: a tagged sum
    rule(Add,           &[Node(Add, &[Base, Displacement]), Index], 2, Lea),
    rule(ShiftLeft,     &[Index, Scale],                            2, Lea),     // lea r, [r * 8]

    rule(Shift,         &[Anywhere, Immediate],                     3, Natural), // sar r, 3
    rule(Arithmetic,    &[Anywhere, Immediate],                     3, Natural), // add r, 8
    rule(Arithmetic,    &[Anywhere, WORD_IN_MEMORY],                4, Natural), // sub r, [address]
    rule(Arithmetic,    &[Anywhere, Anywhere],                      3, Natural), // sub r, r
    rule(Float,         &[Anywhere, DOUBLE_IN_MEMORY],              4, Natural), // mulsd x, [address]
    rule(Float,         &[Anywhere, Anywhere],                      3, Natural), // mulsd x, x

    // The jump is part of each of these, so a comparison never makes a value.
    rule(Compare,       &[WORD_IN_MEMORY, Immediate],               3, Natural), // cmp [address], 1; jcc
    rule(Compare,       &[Anywhere, Immediate],                     2, Natural), // cmp r, 1; jcc
    rule(Compare,       &[Immediate, Anywhere],                     2, Natural),
    rule(Compare,       &[Register, Literal],                       2, Natural), // cmp r, [rip + literal]; jcc
    rule(Compare,       &[WORD_IN_MEMORY, Register],                3, Natural), // cmp [address], r; jcc
    rule(Compare,       &[Register, WORD_IN_MEMORY],                3, Natural), // cmp r, [address]; jcc
    rule(Compare,       &[Register, Anywhere],                      3, Natural), // cmp r, r; jcc
    rule(CompareFloats, &[Register, Register],                      3, Natural), // ucomisd x, x; jcc
];

/// How a fixed sequence wants its arguments.
pub fn plain_operand(op: Op, index: usize) -> Tree {
    match (op, index) {
        (Op::Send(_) | Op::Call(_) | Op::Service(_) | Op::Return | Op::Variable, _) => Anywhere,
        (Op::Allocate(_) | Op::FrameContext(_) | Op::Binary(_), _)
        | (Op::Barrier { .. }, 1)
        | (Op::AllocateFilled, 0) => Anywhere,
        _ => Register,
    }
}
