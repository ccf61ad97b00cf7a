//! The operations of the IR, and the one table of their effects that every pass reads.
//!
//! SmallIntegers stay tagged, so that the processor's overflow flag is exact and a slot's offset is
//! its index less one. Arithmetic here is on machine words, and the builder spells out the tags.

use simoun_image::shared::{RoutineId, Service};
use simoun_image::{ClassIndex, Format};

use super::{Area, Classes};
use crate::maps::ExitReason;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    /// Keeps the sign.
    ShiftRight,
    ShiftRightUnsigned,
    /// The upper half of an unsigned product.
    MultiplyHigh,
    /// Signed, rounded towards zero.
    Quotient,
    /// Rounded down, and what that leaves. The divisor is positive.
    FloorQuotient,
    Modulo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatBinary {
    Add,
    Subtract,
    Multiply,
    Divide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    Less,
    LessOrEqual,
    /// Less, as unsigned numbers.
    Below,
}

/// What a guard or a branch asks about its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Compare(Relation),
    CompareFloats(Relation),
    /// A word has any of the bits of a constant byte.
    AnyBits,
    Overflows(Binary),
    /// The same object, seen through forwarders.
    Identical,
    /// The same, where the second is known to be no forwarder.
    IdenticalToSettled,
    HasClass(ClassIndex),
    /// An immediate or a boxed float.
    IsFloat,
    /// A SmallInteger or a float.
    IsNumber,
    /// The object is read-only or watched.
    IsGuarded,
    IsYoung,
    /// An integer that 64 unsigned bits can hold.
    IsUnsigned,
    /// A closure that this code has made still has the slots that it was made with.
    IsIntact,
}

impl Test {
    /// What its answer depends on, besides its arguments.
    pub fn reads(self) -> Area {
        match self {
            Test::IsGuarded => Area::Flags,
            Test::IsYoung | Test::Identical | Test::IdenticalToSettled | Test::IsIntact => Area::Volatile,
            _ => Area::Immutable,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    Oop,
    /// Zero-extended.
    Byte,
    Short,
    Word32,
    Word64,
    Signed16,
    Signed32,
    Float32,
    Float64,
}

/// A loop over the first bytes of an object. The arguments are the object, how many bytes, and those named here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scan {
    /// another object: the index from zero of the first byte that differs, or else the count or more.
    Mismatch,
    /// a hash to start with: a word whose low bits are the hash of Strings.
    Hash,
    /// a byte, an index from zero: the index of the next such byte, or else the count or more.
    Find,
}

/// What a box is made from. Unless it turns out to be immediate, a box is an object like any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Boxed {
    Float,
    /// oop, float: the oop or, if that is `Graph::FLOAT_MARKER`, the float boxed. Where the oop is any
    /// other immediate float, the float is its value.
    Either,
    /// 64 unsigned bits, which make a SmallInteger or a LargePositiveInteger.
    Unsigned,
}

impl Boxed {
    /// Of the object, where one is needed.
    pub const fn shape(self) -> Shape {
        match self {
            Boxed::Float | Boxed::Either => {
                Shape { class: ClassIndex::BOXED_FLOAT, format: Format::WORDS, slots: 1 }
            }
            Boxed::Unsigned => {
                Shape { class: ClassIndex::LARGE_POSITIVE_INTEGER, format: Format::BYTES, slots: 1 }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub class: ClassIndex,
    pub format: Format,
    pub slots: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // Constants belong to no block, and are made afresh at each use.
    /// A raw word or an immediate oop.
    Word(i64),
    Double(u64),
    /// `nil`, `false` or `true`, by its distance from nil.
    Special(i32),
    Literal(u16),
    /// What a context married to this frame has for a sender.
    FrameSender,
    /// In a state: the context of the frame, which is made on demand.
    OwnContext,
    /// In a state: an inlined activation without a context.
    NoContext,
    /// In a state: an allocation that was removed. The state has its fields.
    Virtual(Shape),
    /// In a state: a box that has not been made so far. The arguments are its parts.
    Unmade(Boxed),

    /// Counted from the first that the caller pushed.
    Parameter(u16),
    Phi,
    Binary(Binary),
    /// Exits if the operation overflows.
    Checked(Binary),
    /// a, b, x, y: x if the relation holds of the words a and b, and otherwise y.
    Select(Relation),
    Float(FloatBinary),
    SquareRoot,
    IntegerToFloat,
    /// Towards zero. The float must have been tested to lie within a word's range.
    Truncate,
    Box(Boxed),
    /// The value of a float of either class. A second argument is that value, if the float is immediate.
    Unbox,
    /// The value of an immediate float. For any other oop it is some float.
    ImmediateFloat,
    UnboxUnsigned,
    ClassIndex,
    /// Of a body of elements with this log2 size.
    ElementCount(u8),
    /// The object that its argument has become.
    Follow,
    /// Its argument, in a place of its own, which the image may write to during the next call.
    Variable,

    /// base, offset in bytes
    Load(Width, Area),
    /// base, offset, value
    Store(Width, Area),
    Scan(Scan),
    /// to, its offset, from, its offset, bytes. The objects differ, and need no barrier.
    Copy(Area),
    /// object, offset, value. Only an element can lie far enough in to need its card marked.
    Barrier {
        marks_card: bool,
    },
    /// The arguments are its first slots, which is all of them except in a context.
    Allocate(Shape),
    /// header, slot count, what to fill them with. There are from 1 to 254.
    AllocateFilled,
    /// Marries the frame if need be. The arguments are the context's slots.
    FrameContext(Shape),

    /// Exits unless the test answers `expected`.
    Guard {
        test: Test,
        expected: bool,
        reason: ExitReason,
    },
    /// Exits now and then, under `--stress=deopt`.
    Stress,
    /// Holds the state in which a loop is entered, for the guards that are moved in front of it.
    LoopEntry,
    Poll,

    /// Through the site at this offset.
    Send(i32),
    Call(RoutineId),
    Service(Service),

    Jump,
    /// The first successor is for true.
    Branch(Test),
    Return,
    Exit(ExitReason),
    /// A fast path does not apply: run the routine's primitive in full.
    TailPrimitive(RoutineId),

    /// Replaced by its argument, until `Graph::sweep`.
    Alias,
    Removed,
}

/// What kind of register a value needs, and whether the collector must see it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Representation {
    Oop,
    /// A raw word, or an oop that is certainly immediate.
    Word,
    Float,
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Constant,
    /// Depends on its arguments alone.
    Pure,
    /// Depends on its arguments and on that area.
    Reads(Area),
    /// Can go if nothing uses it, but is never the same as another.
    Allocates,
    /// May leave the code, and does nothing else.
    Checks,
    Writes(Area),
    /// May change anything, and preserves no register.
    Calls,
    /// Must stay where it is, but no load sees what it does.
    Pinned,
    Ends,
}

impl Effect {
    /// A bit for each class of area that it may change.
    pub fn classes_written(self) -> Classes {
        match self {
            Effect::Writes(area) => area.classes_written(),
            Effect::Calls => (1 << Area::Immutable.class()) - 1,
            _ => 0,
        }
    }
}

/// What an operation takes on trust, and so must have proofs of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trusts {
    Nothing,
    /// The kind of object that its first argument is.
    Class,
    /// That, and whatever else has been required of its arguments, such as an index's bounds.
    Requirements,
}

impl Op {
    #[rustfmt::skip]
    #[inline(always)]
    pub fn signature(self) -> (Effect, Representation) {
        use {Effect::*, Representation::*};
        match self {
            Op::Word(_) | Op::Special(_) | Op::FrameSender      => (Constant, Word),
            Op::Double(_)                                       => (Constant, Float),
            Op::Literal(_) | Op::OwnContext | Op::NoContext     => (Constant, Oop),
            Op::Virtual(_) | Op::Unmade(_)                      => (Constant, Oop),
            Op::Parameter(_) | Op::Phi | Op::Alias              => (Allocates, Oop),
            Op::Binary(_) | Op::Truncate                        => (Pure, Word),
            Op::Checked(_)                                      => (Checks, Word),
            Op::Float(_) | Op::SquareRoot | Op::IntegerToFloat  => (Pure, Float),
            Op::ImmediateFloat                                  => (Pure, Float),
            Op::FrameContext(_)                                 => (Pure, Oop),
            Op::Box(_)                                          => (Allocates, Oop),
            Op::Select(_)                                       => (Pure, Oop),
            Op::UnboxUnsigned | Op::Scan(_)                     => (Reads(Area::Bits), Word),
            // Its value is only a register to count in.
            Op::Copy(area)                                      => (Writes(area), Word),
            Op::Unbox                                           => (Reads(Area::Float), Float),
            Op::ElementCount(_)                                 => (Reads(Area::Immutable), Word),
            Op::ClassIndex                                      => (Reads(Area::Volatile), Word),
            Op::Follow                                          => (Reads(Area::Immutable), Oop),
            Op::Load(Width::Oop, area)                          => (Reads(area), Oop),
            Op::Load(Width::Float32 | Width::Float64, area)     => (Reads(area), Float),
            Op::Load(_, area)                                   => (Reads(area), Word),
            Op::Store(_, area)                                  => (Writes(area), Nothing),
            Op::Allocate(_) | Op::AllocateFilled | Op::Variable => (Allocates, Oop),
            Op::Guard { .. }                                    => (Checks, Nothing),
            Op::Poll                                            => (Writes(Area::Volatile), Nothing),
            Op::Barrier { .. } | Op::Stress | Op::LoopEntry     => (Pinned, Nothing),
            Op::Send(_) | Op::Call(_) | Op::Service(_)          => (Calls, Oop),
            Op::Jump | Op::Branch(_) | Op::Return               => (Ends, Nothing),
            Op::Exit(_) | Op::TailPrimitive(_)                  => (Ends, Nothing),
            Op::Removed                                         => (Allocates, Nothing),
        }
    }

    #[inline(always)]
    pub fn effect(self) -> Effect {
        self.signature().0
    }

    #[inline(always)]
    pub fn is_constant(self) -> bool {
        self.effect() == Effect::Constant
    }

    /// Whether it may go when nothing uses its value.
    pub fn is_removable(self) -> bool {
        matches!(self.effect(), Effect::Constant | Effect::Pure | Effect::Reads(_) | Effect::Allocates)
    }

    #[inline]
    pub fn trusts(self) -> Trusts {
        match self {
            Op::Unbox | Op::UnboxUnsigned | Op::ElementCount(_) => Trusts::Class,
            Op::Load(..) | Op::Store(..) | Op::Copy(_) | Op::Barrier { .. } | Op::AllocateFilled => {
                Trusts::Requirements
            }
            Op::Binary(Binary::Quotient | Binary::FloorQuotient | Binary::Modulo) | Op::Truncate => {
                Trusts::Requirements
            }
            Op::Scan(_) => Trusts::Requirements,
            _ if self.test() == Some(Test::IsGuarded) => Trusts::Requirements,
            _ => Trusts::Nothing,
        }
    }

    pub fn test(self) -> Option<Test> {
        match self {
            Op::Guard { test, .. } | Op::Branch(test) => Some(test),
            _ => None,
        }
    }
}
