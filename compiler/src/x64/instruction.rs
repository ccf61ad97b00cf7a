//! What a rule can name: one x86-64 instruction, or a fixed sequence of them. The emitter sees only
//! these, and never the operation that a rule has matched.

use simoun_image::ClassIndex;
use simoun_image::shared::{RoutineId, Service};

use super::encode::{Alu, Condition, Shift, Size, Sse};
use crate::backend::Overwrites;
use crate::ir::{Scan, Shape};

#[derive(Clone, Copy)]
pub enum Instruction {
    /// A parameter is where its caller has pushed it.
    Nothing,
    Mov,
    Movzx(Size),
    Movsx(Size),
    Store(Size),
    /// A float of 32 bits in memory, which is one of 64 in a register.
    LoadSingle,
    StoreSingle,
    Lea,
    Arithmetic(Alu),
    /// Exits on overflow.
    CheckedArithmetic(Alu),
    Shift(Shift),
    /// Compares its first two operands, and takes the third if the condition holds or else the fourth.
    Cmov(Condition),
    Float(Sse),
    /// Exits unless the check has this answer.
    Guard(Check, bool),
    Branch(Check),
    Jmp,
    Ret,
    /// Hands the frame to the VM.
    Stop,
    Call(Callee),
    TailPrimitive(RoutineId),
    Number(Number),
    Object(Object),
    Scan(Scan),
    Bookkeeping(Bookkeeping),
}

/// What sets the flags for a conditional jump. `conditions.rs` emits these.
#[derive(Clone, Copy)]
pub enum Check {
    Cmp(Condition),
    CmpSwapped(Condition),
    TestByte,
    Ucomisd(Condition),
    Overflow(Alu),
    /// An immediate with any of these tag bits.
    Tag(u64),
    TagOrBoxedFloat(u64),
    Class(ClassIndex),
    Unsigned,
    Guarded,
    Young,
    Identical,
    IdenticalToSettled,
}

/// `numbers.rs` emits these.
#[derive(Clone, Copy)]
pub enum Number {
    ShiftByCl(Shift),
    Idiv,
    FloorQuotient,
    Modulo,
    /// The upper half of the product.
    Mul,
    Sqrtsd,
    Cvtsi2sd,
    Cvttsd2si,
    BoxFloat,
    BoxIfMarker,
    BoxUnsigned,
    UnboxFloat,
    DecodeFloat,
    UnboxUnsigned,
}

/// `objects.rs` emits these.
#[derive(Clone, Copy)]
pub enum Object {
    ClassIndex,
    ElementCount(u8),
    Follow,
    Copy { has_odd_bytes: bool },
    Barrier { marks_card: bool },
    Allocate(Shape),
    AllocateFilled,
    Marry(Shape),
}

/// `runtime.rs` emits these, and calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bookkeeping {
    Poll,
    Stress,
    Heat(RoutineId),
    Count(i32),
    Mark(i32),
    MarkTag(i32),
}

#[derive(Clone, Copy)]
pub enum Callee {
    Site(i32),
    Routine(RoutineId),
    Service(Service),
}

impl Instruction {
    pub fn overwrites(self) -> Overwrites {
        use Instruction::*;
        match self {
            Mov | Movzx(_) | Movsx(_) | LoadSingle | Lea => Overwrites::Any,
            Number(self::Number::Sqrtsd) | Object(self::Object::ClassIndex) => Overwrites::Any,
            // An exit can undo a sum, and so find the operand again.
            CheckedArithmetic(Alu::Add | Alu::Sub) => Overwrites::FirstIfDistinct,
            Arithmetic(_) | Shift(_) | Float(_) | Object(self::Object::Follow) => Overwrites::First,
            Number(self::Number::ShiftByCl(_) | self::Number::Idiv | self::Number::Mul) => Overwrites::First,
            Number(self::Number::FloorQuotient | self::Number::Modulo) => Overwrites::Any,
            Cmov(_) => Overwrites::Any,
            _ => Overwrites::None,
        }
    }
}
