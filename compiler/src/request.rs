//! What the compiler can be asked for, and why it may refuse.

use simoun_image::ClassIndex;
use simoun_image::shared::RoutineId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tier {
    /// Assumes nothing, and records what it sees.
    Quick,
    /// Speculates on that record.
    Optimised,
}

/// Where the code is entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Start {
    /// At the first bytecode, by a send.
    Activation,
    /// At the head of the loop at this pc, from an interpreted frame. The parameters are its
    /// closure, its receiver and its stack, and the frame's header is already built.
    Loop(u32),
    /// The fast path of the routine's primitive for receivers of one class. It has no frame.
    FastPath(ClassIndex),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    pub routine: RoutineId,
    pub tier: Tier,
    pub start: Start,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("it is too large")]
    TooLarge,
    #[error("its frame would be too large")]
    FrameTooLarge,
    #[error("it jumps into the middle of a loop")]
    IrregularLoop,
    #[error("its primitive has no fast path for this class")]
    NoFastPath,
    #[error("the compiler failed: {0}")]
    Fault(String),
}
