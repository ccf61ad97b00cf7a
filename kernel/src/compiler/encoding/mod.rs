//! What the assembler asks for, which each bytecode set spells in its own way.

mod sista;
mod v3;

use super::syntax::Constant;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Bytecodes {
    /// SistaV1, where each block is a method of its own.
    #[default]
    Sista,
    /// V3 with closures, where a block's code is inside its method's.
    V3,
}

/// Where a variable lives.
#[derive(Clone, Copy)]
pub enum Place {
    Slot(usize),
    Shared {
        vector_slot: usize,
        index: usize,
    },
    Instance(usize),
    /// VMs look for a context's frame only behind the longest forms of these bytecodes.
    ContextInstance(usize),
    /// The index of an association among the literals.
    Binding(usize),
}

/// In the order that both sets push and return them.
#[derive(Clone, Copy)]
pub enum Pseudo {
    Receiver,
    True,
    False,
    Nil,
}

impl Pseudo {
    pub fn of(constant: &Constant) -> Option<Self> {
        match constant {
            Constant::Boolean(true) => Some(Self::True),
            Constant::Boolean(false) => Some(Self::False),
            Constant::Nil => Some(Self::Nil),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Lookup {
    Ordinary,
    Super,
    /// The class to look above is on the stack.
    DirectedSuper,
}

/// A literal or a selector is an index into the literal frame.
#[derive(Clone, Copy)]
pub enum Op {
    CallPrimitive(u16),
    PushPseudo(Pseudo),
    PushContext,
    PushLiteral(usize),
    Push(Place),
    Store(Place),
    PopInto(Place),
    Pop,
    Duplicate,
    PushNewArray(usize),
    PopIntoNewArray(usize),
    PushFullClosure {
        literal: usize,
        copied: usize,
    },
    /// The block's `length` bytes of code follow.
    PushEmbeddedClosure {
        arguments: usize,
        copied: usize,
        length: usize,
    },
    SendSpecial(usize),
    Send {
        selector: usize,
        arity: usize,
        lookup: Lookup,
    },
    ReturnPseudo(Pseudo),
    ReturnTop,
    BlockReturnTop,
    /// Forward, if the Boolean that it pops equals the condition. Distances count from the jump's end.
    Jump {
        condition: Option<bool>,
        distance: usize,
    },
    JumpBack(usize),
}

/// The error states the limit that an operand is past.
pub type Encoded = Result<(), &'static str>;

/// In the operand of a new array: the elements come from the stack.
const FROM_STACK: u8 = 0x80;

impl Bytecodes {
    pub(super) fn encode(self, op: Op, out: &mut Vec<u8>) -> Encoded {
        match self {
            Self::Sista => sista::encode(op, out),
            Self::V3 => v3::encode(op, out),
        }
    }

    /// The bytecodes for a number or a character that needs no literal.
    pub(super) fn immediate(self, constant: &Constant) -> Option<Vec<u8>> {
        match self {
            Self::Sista => sista::immediate(constant),
            Self::V3 => v3::immediate(constant),
        }
    }

    pub(super) fn backward_jump_bytes(self) -> usize {
        match self {
            Self::Sista => 4,
            Self::V3 => 2,
        }
    }

    /// Not counting a method's two trailing literals.
    pub fn max_literals(self) -> usize {
        match self {
            Self::Sista => 0x7FFF - 2,
            Self::V3 => 256,
        }
    }
}
