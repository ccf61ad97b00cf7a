//! Lays out the code of a method or a block, and keeps the literal frame and the depth of the stack.
//!
//! Nothing is emitted where control cannot reach. Code that a jump passes over is assembled first,
//! as a `Fragment`, so each jump gets its shortest form at once.

use rustc_hash::FxHashMap;
use simoun_image::bytecode::SpecialSelector;

use super::encoding::{Bytecodes, Lookup, Op, Place, Pseudo};
use super::syntax::Constant;
use super::{Code, Literal, Positions};

pub struct Fragment {
    bytes: Vec<u8>,
    positions: Positions,
    falls_through: bool,
    depth: usize,
}

/// The state that `begin_fragment` puts aside.
pub struct Suspended(Fragment);

#[derive(Default)]
pub struct LiteralFrame {
    pub all: Vec<Literal>,
    indices: FxHashMap<Literal, usize>,
}

#[derive(Default)]
pub struct Assembler {
    pub set: Bytecodes,
    bytes: Vec<u8>,
    positions: Positions,
    is_unreachable: bool,
    depth: usize,
    pub max_depth: usize,
    pub literals: LiteralFrame,
    /// The first limit of the bytecode set that the code has passed.
    pub excess: Option<&'static str>,
}

impl Assembler {
    pub fn new(set: Bytecodes) -> Self {
        Self { set, ..Self::default() }
    }

    pub fn finish(self) -> (Vec<u8>, Positions, LiteralFrame) {
        (self.bytes, self.positions, self.literals)
    }

    /// The next instruction is for this position in the source.
    pub fn note_position(&mut self, position: usize) {
        self.add_positions(self.bytes.len(), &[(0, position)]);
    }

    fn add_positions(&mut self, start: usize, positions: &[(usize, usize)]) {
        self.positions.extend(positions.iter().map(|&(offset, position)| (start + offset, position)));
    }

    pub fn position(&self) -> usize {
        self.bytes.len()
    }

    pub fn emit(&mut self, op: Op, stack_change: isize) {
        if !self.is_unreachable {
            self.excess = self.excess.or(self.set.encode(op, &mut self.bytes).err());
        }
        self.emit_bytes(&[], stack_change);
    }

    fn emit_bytes(&mut self, bytes: &[u8], stack_change: isize) {
        if !self.is_unreachable {
            self.bytes.extend(bytes);
        }
        self.depth = self.depth.saturating_add_signed(stack_change);
        self.max_depth = self.max_depth.max(self.depth);
    }

    pub fn literal(&mut self, literal: Literal) -> usize {
        let LiteralFrame { all, indices } = &mut self.literals;
        *indices.entry(literal).or_insert_with_key(|literal| {
            all.push(literal.clone());
            all.len() - 1
        })
    }

    pub fn push_constant(&mut self, constant: &Constant) {
        if let Some(pseudo) = Pseudo::of(constant) {
            self.emit(Op::PushPseudo(pseudo), 1);
        } else if let Some(bytes) = self.set.immediate(constant) {
            self.emit_bytes(&bytes, 1);
        } else {
            let index = self.literal(Literal::Constant(constant.clone()));
            self.emit(Op::PushLiteral(index), 1);
        }
    }

    pub fn push(&mut self, place: Place) {
        self.emit(Op::Push(place), 1);
    }

    pub fn store(&mut self, place: Place) {
        self.emit(Op::Store(place), 0);
    }

    pub fn pop_into(&mut self, place: Place) {
        self.emit(Op::PopInto(place), -1);
    }

    pub fn pop(&mut self) {
        self.emit(Op::Pop, -1);
    }

    pub fn duplicate(&mut self) {
        self.emit(Op::Duplicate, 1);
    }

    pub fn push_new_array(&mut self, size: usize) {
        self.emit(Op::PushNewArray(size), 1);
    }

    pub fn pop_into_new_array(&mut self, size: usize) {
        self.emit(Op::PopIntoNewArray(size), 1 - size as isize);
    }

    pub fn push_full_closure(&mut self, code: Code, copied: usize) {
        self.literals.all.push(Literal::Block(code));
        self.emit(Op::PushFullClosure { literal: self.literals.all.len() - 1, copied }, 1 - copied as isize);
    }

    /// It has no header to count its temporaries, so it starts by pushing them.
    pub fn push_embedded_closure(&mut self, code: &Code, copied: usize) {
        let (arguments, mut body) = (code.arguments, Self::new(self.set));
        (arguments + copied..code.temporaries).for_each(|_| body.push_constant(&Constant::Nil));
        body.bytes.extend(&code.bytecodes);
        self.emit(Op::PushEmbeddedClosure { arguments, copied, length: body.bytes.len() }, 0);
        self.add_positions(self.bytes.len() + body.bytes.len() - code.bytecodes.len(), &code.positions);
        self.emit_bytes(&body.bytes, 1 - copied as isize);
    }

    pub fn send(&mut self, selector: &str, arity: usize) {
        let op = match SpecialSelector::ALL.iter().position(|special| special.name() == selector) {
            Some(index) => Op::SendSpecial(index),
            None => Op::Send { selector: self.selector(selector), arity, lookup: Lookup::Ordinary },
        };
        self.emit(op, -(arity as isize));
    }

    /// A full block's last literal is not its class, so there the send is told the class.
    pub fn super_send(&mut self, selector: &str, arity: usize, is_in_block: bool) {
        let selector = self.selector(selector);
        if is_in_block && self.set == Bytecodes::Sista {
            let class = self.literal(Literal::MethodClass);
            self.push(Place::Binding(class));
            self.emit(Op::Send { selector, arity, lookup: Lookup::DirectedSuper }, -1 - arity as isize);
        } else {
            self.emit(Op::Send { selector, arity, lookup: Lookup::Super }, -(arity as isize));
        }
    }

    fn selector(&mut self, selector: &str) -> usize {
        self.literal(Literal::Constant(Constant::symbol(selector)))
    }

    /// Emits a return, after which nothing is reachable.
    pub fn leave(&mut self, op: Op, stack_change: isize) {
        self.emit(op, stack_change);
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
        let (bytes, positions) = (std::mem::take(&mut self.bytes), std::mem::take(&mut self.positions));
        Fragment { bytes, positions, falls_through: !self.is_unreachable, depth: self.depth }
    }

    fn append(&mut self, fragment: Fragment) {
        if self.bytes.is_empty() {
            (self.bytes, self.positions) = (fragment.bytes, fragment.positions);
        } else {
            self.add_positions(self.bytes.len(), &fragment.positions);
            self.bytes.extend(fragment.bytes);
        }
        self.is_unreachable = !fragment.falls_through;
        self.depth = fragment.depth;
    }

    /// Pops a Boolean, and runs `first` if it equals `expected` and otherwise `second`.
    pub fn branch(&mut self, expected: bool, mut first: Fragment, mut second: Fragment) {
        if first.falls_through && !second.bytes.is_empty() {
            let jump = Op::Jump { condition: None, distance: second.bytes.len() };
            self.excess = self.excess.or(self.set.encode(jump, &mut first.bytes).err());
        }
        self.emit(Op::Jump { condition: Some(!expected), distance: first.bytes.len() }, -1);
        second.falls_through |= first.falls_through;
        self.append(first);
        self.append(second);
    }

    /// Runs `body` and goes back to `start`. With a flag, it first pops a Boolean and leaves the
    /// loop unless they are equal.
    pub fn close_loop(&mut self, start: usize, flag: Option<bool>, body: Fragment) {
        let exits = flag.is_some() && !self.is_unreachable;
        if let Some(flag) = flag {
            let back = if body.falls_through { self.set.backward_jump_bytes() } else { 0 };
            self.emit(Op::Jump { condition: Some(!flag), distance: body.bytes.len() + back }, -1);
        }
        self.append(body);
        self.emit(Op::JumpBack(self.position() + self.set.backward_jump_bytes() - start), 0);
        self.is_unreachable = !exits;
    }
}
