//! The operations of the IR, and the one table of their effects that every pass reads.
//!
//! SmallIntegers stay tagged, so that the processor's overflow flag is exact and a slot's offset is
//! its index less one. Arithmetic here is on machine words, and the builder spells out the tags.

use simoun_image::shared::{RoutineId, Service};
use simoun_image::{ClassIndex, Format};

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
}

impl Test {
    /// Its answer may change whenever the VM gets control.
    pub fn is_volatile(self) -> bool {
        matches!(self, Test::IsGuarded | Test::IsYoung | Test::Identical)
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

/// Loads and stores in different areas never touch the same word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Area {
    /// An instance variable, by its index.
    Field(u16),
    /// A slot of a vector of temporaries, by its index.
    Remote(u16),
    Element,
    Bits,
    /// The value of a boxed float, which only a primitive can change.
    Float,
    /// What the VM may change whenever it gets control: flags, hashes, weak slots, its own tables.
    Volatile,
    Immutable,
}

impl Area {
    pub const COUNT: usize = 21;

    /// Areas are hashed into this many classes.
    pub fn class(self) -> usize {
        match self {
            Area::Field(index) => index as usize % 12,
            Area::Remote(index) => 12 + index as usize % 4,
            Area::Element => 16,
            Area::Bits => 17,
            Area::Volatile => 18,
            Area::Float => 19,
            Area::Immutable => 20,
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

    /// Counted from the first that the caller pushed.
    Parameter(u16),
    Phi,
    Binary(Binary),
    /// Exits if the operation overflows.
    Checked(Binary),
    Float(FloatBinary),
    SquareRoot,
    IntegerToFloat,
    /// Answers the most negative word where the float has no such integer.
    Truncate,
    Box,
    Unbox,
    /// oop, float: the oop or, if that is the immediate 0.0, the float boxed.
    Either,
    /// A SmallInteger or a LargePositiveInteger, from and to 64 unsigned bits.
    BoxUnsigned,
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
    /// Takes one from the routine's heat, and stops if there is none left.
    Heat(RoutineId),
    /// Adds one to the count at this offset in the side area.
    Count(i32),
    /// Sets the byte at this offset in the side area.
    Mark(i32),
    /// Sets the bit of its argument's tag in the byte at this offset.
    MarkTag(i32),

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
    /// Depends on its arguments alone, and is safe anywhere.
    Pure,
    /// Safe only after the tests that have been made of its arguments.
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

impl Op {
    #[rustfmt::skip]
    #[inline(always)]
    pub fn signature(self) -> (Effect, Representation) {
        use {Effect::*, Representation::*};
        match self {
            Op::Word(_) | Op::Special(_) | Op::FrameSender      => (Constant, Word),
            Op::Double(_)                                       => (Constant, Float),
            Op::Literal(_) | Op::OwnContext | Op::NoContext     => (Constant, Oop),
            Op::Virtual(_)                                      => (Constant, Oop),
            Op::Parameter(_) | Op::Phi | Op::Alias              => (Allocates, Oop),
            Op::Binary(Binary::Quotient)                        => (Reads(Area::Immutable), Word),
            Op::Binary(_) | Op::Truncate                        => (Pure, Word),
            Op::Checked(_)                                      => (Checks, Word),
            Op::Float(_) | Op::SquareRoot | Op::IntegerToFloat  => (Pure, Float),
            Op::Box | Op::Either | Op::FrameContext(_)          => (Pure, Oop),
            Op::BoxUnsigned                                     => (Pure, Oop),
            Op::UnboxUnsigned                                   => (Reads(Area::Bits), Word),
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
            Op::Poll | Op::Heat(_)                              => (Writes(Area::Volatile), Nothing),
            Op::Barrier { .. } | Op::Stress | Op::LoopEntry     => (Pinned, Nothing),
            Op::Count(_) | Op::Mark(_) | Op::MarkTag(_)         => (Pinned, Nothing),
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

    /// Makes an object, but one whose identity does not depend on where that is done.
    pub fn is_box(self) -> bool {
        matches!(self, Op::Box | Op::Either | Op::BoxUnsigned | Op::FrameContext(_))
    }

    pub fn test(self) -> Option<Test> {
        match self {
            Op::Guard { test, .. } | Op::Branch(test) => Some(test),
            _ => None,
        }
    }
}

/// What is known of an oop's class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Unknown,
    /// Either class of float.
    Float,
    Class(ClassIndex),
}

impl Type {
    pub const INTEGER: Type = Type::Class(ClassIndex::SMALL_INTEGER);

    pub fn is_float(self) -> bool {
        matches!(self, Type::Float | Type::Class(ClassIndex::SMALL_FLOAT | ClassIndex::BOXED_FLOAT))
    }

    pub fn is_immediate(self) -> bool {
        matches!(self, Type::Class(class) if class.is_immediate())
    }

    /// What is known of a value that has one type or the other.
    pub fn join(self, other: Type) -> Type {
        match self == other {
            true => self,
            false if self.is_float() && other.is_float() => Type::Float,
            false => Type::Unknown,
        }
    }

    /// What passing `test` proves.
    pub fn proved_by(test: Test) -> Type {
        match test {
            Test::HasClass(class) => Type::Class(class),
            Test::IsFloat => Type::Float,
            _ => Type::Unknown,
        }
    }
}
