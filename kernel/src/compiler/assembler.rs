//! Encodes SistaV1 bytecodes, and keeps the literal frame and the depth of the stack.
//!
//! Nothing is emitted where control cannot reach. Code that a jump passes over is assembled first,
//! as a `Fragment`, so each jump gets its shortest form at once.

use rustc_hash::FxHashMap;
use simoun_image::bytecode::SpecialSelector;

use super::syntax::Constant;
use super::{Code, Literal};

pub mod op {
    pub const PUSH_INSTANCE: u8 = 0;
    pub const PUSH_BINDING: u8 = 16;
    pub const PUSH_LITERAL: u8 = 32;
    pub const PUSH_TEMPORARY: u8 = 64;
    pub const PUSH_RECEIVER: u8 = 76;
    pub const PUSH_TRUE: u8 = 77;
    pub const PUSH_FALSE: u8 = 78;
    pub const PUSH_NIL: u8 = 79;
    pub const PUSH_ZERO: u8 = 80;
    pub const PUSH_CONTEXT: u8 = 82;
    pub const DUPLICATE: u8 = 83;
    pub const RETURN_RECEIVER: u8 = 88;
    pub const RETURN_TRUE: u8 = 89;
    pub const RETURN_FALSE: u8 = 90;
    pub const RETURN_NIL: u8 = 91;
    pub const RETURN_TOP: u8 = 92;
    pub const BLOCK_RETURN_TOP: u8 = 94;
    pub const SEND_SPECIAL: u8 = 96;
    pub const SEND: u8 = 128;
    pub const JUMP: u8 = 176;
    pub const JUMP_IF_TRUE: u8 = 184;
    pub const JUMP_IF_FALSE: u8 = 192;
    pub const POP_INTO_INSTANCE: u8 = 200;
    pub const POP_INTO_TEMPORARY: u8 = 208;
    pub const POP: u8 = 216;
    pub const EXTEND_A: u8 = 224;
    pub const EXTEND_B: u8 = 225;
    pub const LONG_PUSH_INSTANCE: u8 = 226;
    pub const LONG_PUSH_BINDING: u8 = 227;
    pub const LONG_PUSH_LITERAL: u8 = 228;
    pub const LONG_PUSH_TEMPORARY: u8 = 229;
    pub const NEW_ARRAY: u8 = 231;
    pub const PUSH_INTEGER: u8 = 232;
    pub const PUSH_CHARACTER: u8 = 233;
    pub const LONG_SEND: u8 = 234;
    pub const SUPER_SEND: u8 = 235;
    pub const LONG_JUMP: u8 = 237;
    pub const LONG_JUMP_IF_TRUE: u8 = 238;
    pub const LONG_JUMP_IF_FALSE: u8 = 239;
    pub const LONG_POP_INTO_INSTANCE: u8 = 240;
    pub const POP_INTO_BINDING: u8 = 241;
    pub const LONG_POP_INTO_TEMPORARY: u8 = 242;
    pub const STORE_INSTANCE: u8 = 243;
    pub const STORE_BINDING: u8 = 244;
    pub const STORE_TEMPORARY: u8 = 245;
    pub const CALL_PRIMITIVE: u8 = 248;
    pub const PUSH_CLOSURE: u8 = 249;
    pub const PUSH_SHARED: u8 = 251;
    pub const STORE_SHARED: u8 = 252;
    pub const POP_INTO_SHARED: u8 = 253;
}

/// In `NEW_ARRAY`'s operand: the elements come from the stack.
const FROM_STACK: u8 = 0x80;
/// In a super send's extension B: the class to look above is on the stack.
const DIRECTED: usize = 64;
const BACKWARD_JUMP_BYTES: usize = 4;

/// Where a variable lives.
#[derive(Clone, Copy)]
pub enum Place {
    Slot(usize),
    Shared {
        vector_slot: usize,
        index: usize,
    },
    Instance(usize),
    /// VMs look for a context's frame only behind the long forms of these bytecodes.
    ContextInstance(usize),
    /// The index of an association among the literals.
    Binding(usize),
}

pub struct Fragment {
    bytes: Vec<u8>,
    falls_through: bool,
    depth: usize,
}

/// The state that `begin_fragment` puts aside.
pub struct Suspended(Fragment);

#[derive(Default)]
pub struct Assembler {
    bytes: Vec<u8>,
    is_unreachable: bool,
    depth: usize,
    pub max_depth: usize,
    pub literals: Vec<Literal>,
    indices: FxHashMap<Literal, usize>,
    pub has_overlong_jump: bool,
}

impl Assembler {
    pub fn finish(self) -> (Vec<u8>, Vec<Literal>) {
        (self.bytes, self.literals)
    }

    pub fn position(&self) -> usize {
        self.bytes.len()
    }

    pub fn emit(&mut self, bytes: &[u8], stack_change: isize) {
        if !self.is_unreachable {
            self.bytes.extend(bytes);
        }
        self.depth = self.depth.saturating_add_signed(stack_change);
        self.max_depth = self.max_depth.max(self.depth);
    }

    pub fn literal(&mut self, literal: Literal) -> usize {
        *self.indices.entry(literal).or_insert_with_key(|literal| {
            self.literals.push(literal.clone());
            self.literals.len() - 1
        })
    }

    fn extend(&mut self, extension: u8, value: usize) {
        if value > 0 {
            self.extend(extension, value >> 8);
            self.emit(&[extension, value as u8], 0);
        }
    }

    fn long(&mut self, opcode: u8, index: usize, stack_change: isize) {
        self.extend(op::EXTEND_A, index >> 8);
        self.emit(&[opcode, index as u8], stack_change);
    }

    /// `short` starts a run of `count` one-byte forms.
    fn short_or_long(&mut self, (short, count): (u8, usize), long: u8, index: usize, stack_change: isize) {
        if index < count {
            self.emit(&[short + index as u8], stack_change);
        } else {
            self.long(long, index, stack_change);
        }
    }

    pub fn push_constant(&mut self, constant: &Constant) {
        match (constant, constant.as_i64()) {
            (Constant::Nil, _) => self.emit(&[op::PUSH_NIL], 1),
            (Constant::Boolean(true), _) => self.emit(&[op::PUSH_TRUE], 1),
            (Constant::Boolean(false), _) => self.emit(&[op::PUSH_FALSE], 1),
            (Constant::Character(code @ 0..=255), _) => self.emit(&[op::PUSH_CHARACTER, *code as u8], 1),
            (_, Some(value @ 0..=1)) => self.emit(&[op::PUSH_ZERO + value as u8], 1),
            (_, Some(value @ 2..=255)) => self.emit(&[op::PUSH_INTEGER, value as u8], 1),
            _ => {
                let index = self.literal(Literal::Constant(constant.clone()));
                self.short_or_long((op::PUSH_LITERAL, 32), op::LONG_PUSH_LITERAL, index, 1);
            }
        }
    }

    pub fn push(&mut self, place: Place) {
        match place {
            Place::Slot(i) => self.short_or_long((op::PUSH_TEMPORARY, 12), op::LONG_PUSH_TEMPORARY, i, 1),
            Place::Instance(i) => self.short_or_long((op::PUSH_INSTANCE, 16), op::LONG_PUSH_INSTANCE, i, 1),
            Place::ContextInstance(i) => self.long(op::LONG_PUSH_INSTANCE, i, 1),
            Place::Binding(i) => self.short_or_long((op::PUSH_BINDING, 16), op::LONG_PUSH_BINDING, i, 1),
            Place::Shared { vector_slot, index } => {
                self.emit(&[op::PUSH_SHARED, index as u8, vector_slot as u8], 1);
            }
        }
    }

    pub fn store(&mut self, place: Place) {
        match place {
            Place::Slot(i) => self.long(op::STORE_TEMPORARY, i, 0),
            Place::Instance(i) | Place::ContextInstance(i) => self.long(op::STORE_INSTANCE, i, 0),
            Place::Binding(i) => self.long(op::STORE_BINDING, i, 0),
            Place::Shared { vector_slot, index } => {
                self.emit(&[op::STORE_SHARED, index as u8, vector_slot as u8], 0);
            }
        }
    }

    pub fn pop_into(&mut self, place: Place) {
        match place {
            Place::Slot(i) => {
                self.short_or_long((op::POP_INTO_TEMPORARY, 8), op::LONG_POP_INTO_TEMPORARY, i, -1)
            }
            Place::Instance(i) => {
                self.short_or_long((op::POP_INTO_INSTANCE, 8), op::LONG_POP_INTO_INSTANCE, i, -1)
            }
            Place::ContextInstance(i) => self.long(op::LONG_POP_INTO_INSTANCE, i, -1),
            Place::Binding(i) => self.long(op::POP_INTO_BINDING, i, -1),
            Place::Shared { vector_slot, index } => {
                self.emit(&[op::POP_INTO_SHARED, index as u8, vector_slot as u8], -1);
            }
        }
    }

    pub fn pop(&mut self) {
        self.emit(&[op::POP], -1);
    }

    pub fn duplicate(&mut self) {
        self.emit(&[op::DUPLICATE], 1);
    }

    pub fn push_new_array(&mut self, size: usize) {
        self.emit(&[op::NEW_ARRAY, size as u8], 1);
    }

    pub fn pop_into_new_array(&mut self, size: usize) {
        self.emit(&[op::NEW_ARRAY, FROM_STACK | size as u8], 1 - size as isize);
    }

    pub fn push_closure(&mut self, code: Code, copied: usize) {
        let index = self.literals.len();
        self.literals.push(Literal::Block(code));
        self.extend(op::EXTEND_A, index >> 8);
        self.emit(&[op::PUSH_CLOSURE, index as u8, copied as u8], 1 - copied as isize);
    }

    pub fn send(&mut self, selector: &str, arity: usize) {
        let stack_change = -(arity as isize);
        if let Some(index) = SpecialSelector::ALL.iter().position(|special| special.name() == selector) {
            return self.emit(&[op::SEND_SPECIAL + index as u8], stack_change);
        }
        let index = self.literal(Literal::Constant(Constant::symbol(selector)));
        if index < 16 && arity < 3 {
            self.emit(&[op::SEND + (arity * 16 + index) as u8], stack_change);
        } else {
            self.long_send(op::LONG_SEND, index, arity, 0);
        }
    }

    /// A block's last literal is not its class, so there the send is told the class.
    pub fn super_send(&mut self, selector: &str, arity: usize, is_in_block: bool) {
        let index = self.literal(Literal::Constant(Constant::symbol(selector)));
        if is_in_block {
            let class = self.literal(Literal::MethodClass);
            self.push(Place::Binding(class));
            self.long_send(op::SUPER_SEND, index, arity, DIRECTED);
            self.emit(&[], -1);
        } else {
            self.long_send(op::SUPER_SEND, index, arity, 0);
        }
    }

    fn long_send(&mut self, opcode: u8, index: usize, arity: usize, flags: usize) {
        self.extend(op::EXTEND_A, index >> 5);
        self.extend(op::EXTEND_B, flags | arity >> 3);
        self.emit(&[opcode, (index << 3 | arity & 7) as u8], -(arity as isize));
    }

    /// Emits a return, after which nothing is reachable.
    pub fn leave(&mut self, opcode: u8, stack_change: isize) {
        self.emit(&[opcode], stack_change);
        self.is_unreachable = true;
    }

    /// Starts code that begins with `popped` fewer values on the stack than there are now.
    pub fn begin_fragment(&mut self, popped: usize) -> Suspended {
        let outer = self.take_fragment();
        self.depth = self.depth.saturating_sub(popped);
        Suspended(outer)
    }

    pub fn end_fragment(&mut self, Suspended(outer): Suspended) -> Fragment {
        let fragment = self.take_fragment();
        self.append(outer);
        fragment
    }

    fn take_fragment(&mut self) -> Fragment {
        let bytes = std::mem::take(&mut self.bytes);
        Fragment { bytes, falls_through: !self.is_unreachable, depth: self.depth }
    }

    fn append(&mut self, fragment: Fragment) {
        if self.bytes.is_empty() {
            self.bytes = fragment.bytes;
        } else {
            self.bytes.extend(fragment.bytes);
        }
        self.is_unreachable = !fragment.falls_through;
        self.depth = fragment.depth;
    }

    /// Pops a Boolean, and runs `first` if it equals `expected` and otherwise `second`.
    pub fn branch(&mut self, expected: bool, mut first: Fragment, mut second: Fragment) {
        if first.falls_through && !second.bytes.is_empty() {
            first.bytes.extend(self.jump(None, second.bytes.len()));
        }
        let jump = self.jump(Some(!expected), first.bytes.len());
        self.emit(&jump, -1);
        second.falls_through |= first.falls_through;
        self.append(first);
        self.append(second);
    }

    /// Runs `body` and goes back to `start`. With a flag, it first pops a Boolean and leaves the
    /// loop unless they are equal.
    pub fn close_loop(&mut self, start: usize, flag: Option<bool>, body: Fragment) {
        let exits = flag.is_some() && !self.is_unreachable;
        if let Some(flag) = flag {
            let back = if body.falls_through { BACKWARD_JUMP_BYTES } else { 0 };
            let jump = self.jump(Some(!flag), body.bytes.len() + back);
            self.emit(&jump, -1);
        }
        self.append(body);
        let [high, low] = self.offset(start as isize - (self.position() + BACKWARD_JUMP_BYTES) as isize);
        self.emit(&[op::EXTEND_B, high, op::LONG_JUMP, low], 0);
        self.is_unreachable = !exits;
    }

    fn jump(&mut self, condition: Option<bool>, distance: usize) -> Vec<u8> {
        let (short, long) = match condition {
            None => (op::JUMP, op::LONG_JUMP),
            Some(true) => (op::JUMP_IF_TRUE, op::LONG_JUMP_IF_TRUE),
            Some(false) => (op::JUMP_IF_FALSE, op::LONG_JUMP_IF_FALSE),
        };
        match self.offset(distance as isize) {
            [0, low @ 1..=8] => vec![short + low - 1],
            [0, low] => vec![long, low],
            [high, low] => vec![op::EXTEND_B, high, long, low],
        }
    }

    fn offset(&mut self, distance: isize) -> [u8; 2] {
        self.has_overlong_jump |= i16::try_from(distance).is_err();
        (distance as i16).to_be_bytes()
    }
}
