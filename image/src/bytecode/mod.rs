//! The bytecode sets, decoded into one kind of instruction for all but the interpreter.

mod classic;
mod sista;
mod v3;
mod verify;

pub use classic::JUMP_BYTES;
pub use verify::{Body, Malformed, verify, verify_block_context};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BytecodeSet {
    /// Smalltalk-80's set, with closures added.
    V3,
    /// The same before Spur, where it can also make BlockContexts.
    Classic,
    Sista,
}

/// What can be pushed and stored into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    /// `may_be_context` is set for the long forms, which compilers use for a context's fields.
    Field {
        index: usize,
        may_be_context: bool,
    },
    Temporary(usize),
    /// A slot of the array in temporary `vector`.
    Remote {
        index: usize,
        vector: usize,
    },
    /// The value of the binding in this literal.
    Global(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Receiver,
    Nil,
    Boolean(bool),
    Integer(i64),
    Character(u32),
    Literal(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selector {
    Literal(usize),
    Special(SpecialSelector),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    Ordinary,
    Super,
    /// Above the class that was pushed after the arguments.
    DirectedSuper,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    Push(Operand),
    Load(Variable),
    Store {
        variable: Variable,
        pop: bool,
    },
    Pop,
    Duplicate,
    PushContext,
    PushProcess,
    /// An Array of the top `size` values if `pop`, else of nils.
    NewArray {
        size: usize,
        pop: bool,
    },
    /// The block's bytecodes follow this instruction, up to `end`.
    Closure {
        arguments: usize,
        copied: usize,
        end: usize,
    },
    /// The `thisContext` that is about to be sent `blockCopy:`, which only wants its home.
    PushHome,
    /// A BlockContext, from a context and an argument count. A jump over its bytecodes follows.
    BlockCopy {
        start: usize,
        end: usize,
    },
    FullClosure {
        literal: usize,
        copied: usize,
        receiver_on_stack: bool,
        without_context: bool,
    },
    Send {
        selector: Selector,
        arguments: usize,
        lookup: Lookup,
    },
    Jump(usize),
    JumpIf {
        condition: bool,
        target: usize,
    },
    /// From the home method; `None` returns the top of the stack.
    Return(Option<Operand>),
    /// From the block to its caller.
    BlockReturn(Option<Operand>),
    /// Also the bytecode that names a method's primitive, which has been tried by then.
    Nop,
}

/// The selectors that have bytecodes of their own, in the order of those bytecodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub enum SpecialSelector {
    Add, Subtract, Less, Greater, LessOrEqual, GreaterOrEqual, Equal, NotEqual,
    Multiply, Divide, Modulo, MakePoint, BitShift, FloorDivide, BitAnd, BitOr,
    At, AtPut, Size, Next, NextPut, AtEnd, Identical, Class,
    NotIdentical, Value, ValueWith, Do, New, NewWith, X, Y,
}

impl SpecialSelector {
    #[rustfmt::skip]
    pub const ALL: [SpecialSelector; 32] = {
        use SpecialSelector::*;
        [
            Add, Subtract, Less, Greater, LessOrEqual, GreaterOrEqual, Equal, NotEqual,
            Multiply, Divide, Modulo, MakePoint, BitShift, FloorDivide, BitAnd, BitOr,
            At, AtPut, Size, Next, NextPut, AtEnd, Identical, Class,
            NotIdentical, Value, ValueWith, Do, New, NewWith, X, Y,
        ]
    };

    #[rustfmt::skip]
    pub const fn name(self) -> &'static str {
        [
            "+", "-", "<", ">", "<=", ">=", "=", "~=",
            "*", "/", "\\\\", "@", "bitShift:", "//", "bitAnd:", "bitOr:",
            "at:", "at:put:", "size", "next", "nextPut:", "atEnd", "==", "class",
            "~~", "value", "value:", "do:", "new", "new:", "x", "y",
        ][self as usize]
    }

    #[inline(always)]
    pub const fn argument_count(self) -> usize {
        use SpecialSelector::*;
        match self {
            AtPut => 2,
            Size | Next | AtEnd | Class | Value | New | X | Y => 0,
            _ => 1,
        }
    }

    /// Whether the VM does it itself for two SmallIntegers.
    pub const fn is_arithmetic(self) -> bool {
        (self as u8) < SpecialSelector::At as u8 && !matches!(self, SpecialSelector::MakePoint)
    }

    const fn send(index: u8) -> Instruction {
        let selector = Self::ALL[index as usize];
        Instruction::Send {
            selector: Selector::Special(selector),
            arguments: selector.argument_count(),
            lookup: Lookup::Ordinary,
        }
    }
}

impl Instruction {
    const fn send(literal: usize, arguments: usize, lookup: Lookup) -> Instruction {
        Instruction::Send { selector: Selector::Literal(literal), arguments, lookup }
    }
}

impl Variable {
    const fn field(index: usize) -> Variable {
        Variable::Field { index, may_be_context: false }
    }

    const fn long_field(index: usize) -> Variable {
        Variable::Field { index, may_be_context: index < crate::layout::context::FIRST_TEMPORARY }
    }
}

impl BytecodeSet {
    /// The instruction at `pc`, with its prefixes, and the pc after it. `None` if there is no
    /// valid one.
    #[inline]
    pub fn decode(self, bytecodes: &[u8], pc: usize) -> Option<(Instruction, usize)> {
        let mut reader = Reader { bytecodes, pc };
        let instruction = match self {
            BytecodeSet::V3 => v3::decode(&mut reader),
            BytecodeSet::Classic => classic::decode(&mut reader),
            BytecodeSet::Sista => sista::decode(&mut reader),
        };
        Some((instruction?, reader.pc))
    }
}

struct Reader<'method> {
    bytecodes: &'method [u8],
    pc: usize,
}

impl Reader<'_> {
    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        self.pc += 1;
        self.bytecodes.get(self.pc - 1).map(|&byte| byte as usize)
    }

    /// Jumps count from the end of their instruction.
    #[inline(always)]
    fn target(&self, distance: isize) -> Option<usize> {
        self.pc.checked_add_signed(distance)
    }

    #[inline(always)]
    fn remote(&mut self) -> Option<Variable> {
        Some(Variable::Remote { index: self.next()?, vector: self.next()? })
    }

    #[inline(always)]
    fn new_array(&mut self) -> Option<Instruction> {
        let byte = self.next()?;
        Some(Instruction::NewArray { size: byte & 127, pop: byte > 127 })
    }

    #[inline(always)]
    fn call_primitive(&mut self) -> Option<Instruction> {
        self.next()?;
        self.next().map(|_| Instruction::Nop)
    }
}
