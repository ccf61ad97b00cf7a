//! The tree patterns of x86-64. Each rule gives the shapes of an operation's arguments, a cost in about
//! half cycles, and the instruction that does it all. `backend::select` finds the cheapest cover.

use simoun_image::Oop;

use super::encode::{self, Alu, Condition, Size, Sse};
use super::instruction::Instruction::{self, *};
use super::instruction::{Bookkeeping as Books, Callee, Check, Number as Numeric, Object as Objects};
use crate::backend::Inner::*;
use crate::backend::Tree::{self, *};
use crate::ir::{Area, Binary, Boxed, FloatBinary, Op, Relation, Test, Width};

const SCALED: Tree = Node(ShiftLeft, &[Index, Scale]);
const WORD_IN_MEMORY: Tree = Node(LoadWord, &[Base, Offset]);
const DOUBLE_IN_MEMORY: Tree = Node(LoadDouble, &[Base, Offset]);

#[rustfmt::skip]
pub const OFFSETS: &[Tree] = &[
    Displacement,                           // [base + 16]
    Node(Sum, &[SCALED, Displacement]),     // [base + index * 4 + 4]
    Node(Sum, &[Index, Displacement]),      // [base + index - 1], where the index is still tagged
    SCALED,                                 // [base + index * 8]
    Index,                                  // [base + index]
];

/// The cost of an operation that has one rule, and so nothing to be compared with.
const ONLY: u32 = 8;

#[rustfmt::skip]
pub fn rules(op: Op, mut rule: impl FnMut(&[Tree], u32, Instruction)) {
    match op {
        Op::Load(width, _) =>
            rule(&[Base, Offset],                            2, load(width)),       // mov r, [address]
        Op::Store(Width::Float32, _) =>
            rule(&[Base, Offset, Register],               ONLY, StoreSingle),
        Op::Store(width, _) => {
            rule(&[Base, Offset, Immediate],                 2, Store(size(width))); // mov [address], 1
            rule(&[Base, Offset, Register],                  3, Store(size(width))); // mov [address], r
        }

        Op::Binary(Binary::Add) => {
            rule(&[SCALED, Displacement],                    2, Lea);               // lea r, [r * 8 + 1]: tagging
            rule(&[Base, Offset],                            2, Lea);               // lea r, [r + r - 1]: a tagged sum
            rule(&[Node(Sum, &[Base, Displacement]), Index], 2, Lea);
            arithmetic(Arithmetic(Alu::Add), rule);
        }
        Op::Binary(Binary::ShiftLeft) => {
            rule(&[Index, Scale],                            2, Lea);               // lea r, [r * 8]
            shift(encode::Shift::Left, rule);
        }
        Op::Binary(Binary::ShiftRight)         => shift(encode::Shift::RightSigned, rule),
        Op::Binary(Binary::ShiftRightUnsigned) => shift(encode::Shift::Right, rule),
        Op::Binary(Binary::Quotient)           => rule(&[Anywhere], ONLY, Number(Numeric::Idiv)),
        Op::Binary(Binary::FloorQuotient)      => rule(&[Anywhere], ONLY, Number(Numeric::FloorQuotient)),
        Op::Binary(Binary::Modulo)             => rule(&[Anywhere], ONLY, Number(Numeric::Modulo)),
        Op::Binary(Binary::MultiplyHigh)       => rule(&[Anywhere], ONLY, Number(Numeric::Mul)),
        Op::Binary(binary)                     => arithmetic(Arithmetic(alu(binary)), rule),
        Op::Checked(binary)                    => arithmetic(CheckedArithmetic(alu(binary)), rule),

        Op::Select(relation) =>
            rule(&[Register, Anywhere],                   ONLY, Cmov(conditions(relation).0)),

        Op::Float(binary) => {
            rule(&[Anywhere, DOUBLE_IN_MEMORY],              4, Float(sse(binary))); // mulsd x, [address]
            rule(&[Anywhere, Anywhere],                      3, Float(sse(binary))); // mulsd x, x
        }

        // The jump is part of each of these, so a test never makes a value.
        Op::Guard { test, expected, .. } => checks(test, |trees, cost, check| rule(trees, cost, Guard(check, expected))),
        Op::Branch(test)                 => checks(test, |trees, cost, check| rule(trees, cost, Branch(check))),

        _ => {
            let (trees, instruction) = sequence(op);
            rule(trees, ONLY, instruction);
        }
    }
}

#[rustfmt::skip]
fn arithmetic<I: Copy>(instruction: I, mut rule: impl FnMut(&[Tree], u32, I)) {
    rule(&[Anywhere, Immediate],            3, instruction);                        // sub r, 8
    rule(&[Anywhere, WORD_IN_MEMORY],       4, instruction);                        // sub r, [address]
    rule(&[Anywhere, Anywhere],             3, instruction);                        // sub r, r
}

#[rustfmt::skip]
fn shift(direction: encode::Shift, mut rule: impl FnMut(&[Tree], u32, Instruction)) {
    rule(&[Anywhere, Immediate],            3, Shift(direction));                   // sar r, 3
    rule(&[Anywhere, Anywhere],             8, Number(Numeric::ShiftByCl(direction)));
}

#[rustfmt::skip]
fn checks(test: Test, mut rule: impl FnMut(&[Tree], u32, Check)) {
    match test {
        Test::Compare(relation) => {
            let (holds, holds_swapped) = conditions(relation);
            rule(&[WORD_IN_MEMORY, Immediate], 3, Check::Cmp(holds));               // cmp [address], 1
            rule(&[Anywhere, Immediate],       2, Check::Cmp(holds));               // cmp r, 1
            rule(&[Immediate, Anywhere],       2, Check::CmpSwapped(holds_swapped));
            rule(&[Register, Literal],         2, Check::Cmp(holds));               // cmp r, [rip + literal]
            rule(&[WORD_IN_MEMORY, Register],  3, Check::Cmp(holds));               // cmp [address], r
            rule(&[Register, WORD_IN_MEMORY],  3, Check::Cmp(holds));               // cmp r, [address]
            rule(&[Register, Anywhere],        3, Check::Cmp(holds));               // cmp r, r
        }
        Test::AnyBits => {
            rule(&[WORD_IN_MEMORY, Immediate], 3, Check::TestByte);                 // test [address], 7
            rule(&[Anywhere, Immediate],       2, Check::TestByte);                 // test r, 7
        }
        // The operands are swapped, so that an unordered pair reads as false.
        Test::CompareFloats(relation) => rule(&[Register], ONLY, Check::Ucomisd(match relation {
            Relation::Less | Relation::Below => Condition::Above,
            Relation::LessOrEqual => Condition::AboveOrEqual,
            Relation::Equal => Condition::Equal,
        })),
        Test::Overflows(binary) => arithmetic(Check::Overflow(alu(binary)), rule),
        Test::HasClass(class) if class.is_immediate() => rule(&[Register], ONLY, Check::Tag(class.0.into())),
        Test::HasClass(class) => rule(&[Register], ONLY, Check::Class(class)),
        Test::IsFloat         => rule(&[Register], ONLY, Check::TagOrBoxedFloat(Oop::FLOAT_TAG)),
        Test::IsNumber        => rule(&[Register], ONLY, Check::TagOrBoxedFloat(Oop::FLOAT_TAG | Oop::INTEGER_TAG)),
        Test::IsUnsigned      => rule(&[Register], ONLY, Check::Unsigned),
        Test::IsGuarded       => rule(&[Register], ONLY, Check::Guarded),
        Test::IsYoung         => rule(&[Register], ONLY, Check::Young),
        Test::IdenticalToSettled => {
            rule(&[Register, Literal], 4, Check::IdenticalToSettled);
            rule(&[Register],       ONLY, Check::IdenticalToSettled);
        }
        Test::Identical       => rule(&[Register], ONLY, Check::Identical),
        // It has become a test of each slot.
        Test::IsIntact => {}
    }
}

/// The operations that take a fixed sequence of instructions, and how each wants its arguments.
#[rustfmt::skip]
fn sequence(op: Op) -> (&'static [Tree], Instruction) {
    match op {
        Op::SquareRoot             => (&[Register], Number(Numeric::Sqrtsd)),
        Op::IntegerToFloat         => (&[Register], Number(Numeric::Cvtsi2sd)),
        Op::Truncate               => (&[Register], Number(Numeric::Cvttsd2si)),
        Op::Box(Boxed::Float)      => (&[Register], Number(Numeric::BoxFloat)),
        Op::Box(Boxed::Either)     => (&[Register], Number(Numeric::BoxIfMarker)),
        Op::Box(Boxed::Unsigned)   => (&[Register], Number(Numeric::BoxUnsigned)),
        Op::Unbox                  => (&[Register], Number(Numeric::UnboxFloat)),
        Op::ImmediateFloat         => (&[Register], Number(Numeric::DecodeFloat)),
        Op::UnboxUnsigned          => (&[Register], Number(Numeric::UnboxUnsigned)),

        Op::Variable               => (&[Anywhere], Mov),
        Op::ClassIndex             => (&[Register], Object(Objects::ClassIndex)),
        Op::ElementCount(shift)    => (&[Register], Object(Objects::ElementCount(shift))),
        Op::Follow                 => (&[Register], Object(Objects::Follow)),
        Op::Scan(scan)             => (&[Register], Scan(scan)),
        Op::Copy(area)             => (&[Register], Object(Objects::Copy { has_odd_bytes: area == Area::Bits })),
        Op::Barrier { marks_card } => (&[Register, Anywhere, Register], Object(Objects::Barrier { marks_card })),
        Op::Allocate(shape)        => (&[Anywhere], Object(Objects::Allocate(shape))),
        Op::AllocateFilled         => (&[Anywhere, Register], Object(Objects::AllocateFilled)),
        Op::FrameContext(shape)    => (&[Anywhere], Object(Objects::Marry(shape))),

        Op::Poll                   => (&[], Bookkeeping(Books::Poll)),
        Op::Stress                 => (&[], Bookkeeping(Books::Stress)),

        Op::Send(site)             => (&[Anywhere], Call(Callee::Site(site))),
        Op::Call(routine)          => (&[Anywhere], Call(Callee::Routine(routine))),
        Op::Service(service)       => (&[Anywhere], Call(Callee::Service(service))),
        Op::TailPrimitive(routine) => (&[], TailPrimitive(routine)),
        Op::Jump                   => (&[], Jmp),
        Op::Return                 => (&[Anywhere], Ret),
        Op::Exit(_)                => (&[], Stop),
        Op::Parameter(_)           => (&[], Nothing),
        _ => unreachable!("{op} does not reach the back end"),
    }
}

fn load(width: Width) -> Instruction {
    match width {
        Width::Oop | Width::Word64 | Width::Float64 => Mov,
        Width::Byte | Width::Short | Width::Word32 => Movzx(size(width)),
        Width::Signed16 | Width::Signed32 => Movsx(size(width)),
        Width::Float32 => LoadSingle,
    }
}

fn size(width: Width) -> Size {
    match width {
        Width::Byte => Size::Byte,
        Width::Short | Width::Signed16 => Size::Short,
        Width::Word32 | Width::Signed32 | Width::Float32 => Size::Half,
        Width::Oop | Width::Word64 | Width::Float64 => Size::Word,
    }
}

fn alu(binary: Binary) -> Alu {
    match binary {
        Binary::Add => Alu::Add,
        Binary::Subtract => Alu::Sub,
        Binary::Multiply => Alu::Imul,
        Binary::And => Alu::And,
        Binary::Or => Alu::Or,
        Binary::Xor => Alu::Xor,
        _ => unreachable!("{binary:?} has rules of its own"),
    }
}

fn sse(binary: FloatBinary) -> Sse {
    match binary {
        FloatBinary::Add => Sse::Addsd,
        FloatBinary::Subtract => Sse::Subsd,
        FloatBinary::Multiply => Sse::Mulsd,
        FloatBinary::Divide => Sse::Divsd,
    }
}

/// After `cmp`, with the operands in order and with them swapped.
fn conditions(relation: Relation) -> (Condition, Condition) {
    match relation {
        Relation::Equal => (Condition::Equal, Condition::Equal),
        Relation::Less => (Condition::Less, Condition::Greater),
        Relation::LessOrEqual => (Condition::LessOrEqual, Condition::GreaterOrEqual),
        Relation::Below => (Condition::Below, Condition::Above),
    }
}
