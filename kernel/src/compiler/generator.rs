//! Generates the code of a method, and of each of its closures, from the analysed tree.
//!
//! A frame holds the arguments, then a closure's copied values, then the temporaries. Those of
//! inlined blocks come last, and their slots are used again once the block has ended. Each scope
//! with shared temporaries makes a temp vector on entry, so every turn of a loop has its own.

use super::analysis::Analysis;
use super::assembler::{Assembler, Fragment, LiteralFrame};
use super::encoding::{Bytecodes, Op, Place, Pseudo};
use super::error::{Checked, complain};
use super::syntax::{Constant, Primitive};
use super::tree::{Node, Scope, Temporary, TemporaryId, Variable};
use super::{Code, Literal, MAX_FRAME_SLOTS, Target};

/// A longer brace array is filled one element at a time, to keep the stack shallow.
const MAX_STACKED_ELEMENTS: usize = 8;

mod quick {
    pub const RECEIVER: u16 = 256;
    pub const TRUE: u16 = 257;
    pub const FALSE: u16 = 258;
    pub const NIL: u16 = 259;
    pub const ZERO: u16 = 261;
    pub const INSTANCE_VARIABLE: u16 = 264;
}

pub fn generate(analysis: &Analysis, primitive: Option<&Primitive>, target: &Target) -> Checked<Code> {
    let (scope, is_context) = (&analysis.scope, target.is_context);
    let mut generator = Generator::new(&analysis.temporaries, target, scope);
    let number = primitive.map(|primitive| primitive.number).or_else(|| quick_primitive(scope, is_context));
    if let Some((module, function)) = primitive.and_then(|primitive| primitive.name.clone()) {
        // The VM caches the function in the last two elements, so no other literal shares this one.
        let description = vec![module, function, Constant::integer(0), Constant::integer(0)];
        generator.code.literals.all.push(Literal::Constant(Constant::Array(description)));
    }
    if let Some(number) = number {
        generator.code.emit(Op::CallPrimitive(number), 0);
    }
    let vector = generator.declare(scope);
    if let Some(id) = analysis.error_variable {
        // The VM leaves the code in the last slot, which is on top, if the body starts with this store.
        let place = generator.allocate(Slot::Value(id));
        generator.code.store(place);
    }
    generator.make_vector(vector);
    generator.statements(&scope.statements, Use::Effect)?;
    generator.code.leave(Op::ReturnPseudo(Pseudo::Receiver), 0);
    let (code, literals) = generator.finish(scope, 0)?;
    Ok(Code { primitive: number, literals: literals.all, ..code })
}

/// The primitive that answers for a method which only returns a constant or a variable.
fn quick_primitive(scope: &Scope, is_context: bool) -> Option<u16> {
    let value = match scope.statements.as_slice() {
        _ if !scope.arguments.is_empty() => return None,
        [] => &Node::Receiver,
        [Node::Return(value)] => value,
        _ => return None,
    };
    match value {
        Node::Receiver => Some(quick::RECEIVER),
        Node::Constant(Constant::Boolean(true)) => Some(quick::TRUE),
        Node::Constant(Constant::Boolean(false)) => Some(quick::FALSE),
        Node::Constant(Constant::Nil) => Some(quick::NIL),
        Node::Constant(constant) => {
            let value = constant.as_i64().filter(|value| (-1..=2).contains(value))?;
            quick::ZERO.checked_add_signed(value as i16)
        }
        Node::Read(Variable::Instance(index @ 0..256)) if !is_context => {
            Some(quick::INSTANCE_VARIABLE + *index as u16)
        }
        _ => None,
    }
}

fn check_frame(slots: usize, position: usize) -> Checked<()> {
    if slots > MAX_FRAME_SLOTS {
        return complain(position, format!("temporaries and operands need over {MAX_FRAME_SLOTS} slots"));
    }
    Ok(())
}

/// Whether an expression leaves its value on the stack.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Value,
    Effect,
}

/// What a slot of the frame holds.
#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Value(TemporaryId),
    /// The temp vector of the scope that starts with this temporary.
    Vector(TemporaryId),
    LoopLimit,
}

struct Generator<'a> {
    temporaries: &'a [Temporary],
    target: &'a Target,
    is_block: bool,
    code: Assembler,
    slots: Vec<Slot>,
    max_slots: usize,
    /// An embedded block runs in a frame of the size that its method asks for.
    largest_block_frame: usize,
}

impl<'a> Generator<'a> {
    fn new(temporaries: &'a [Temporary], target: &'a Target, scope: &Scope) -> Self {
        let slots: Vec<Slot> = scope.arguments.iter().copied().map(Slot::Value).collect();
        Self {
            temporaries,
            target,
            is_block: false,
            code: Assembler::new(target.bytecodes),
            largest_block_frame: 0,
            max_slots: slots.len(),
            slots,
        }
    }

    /// The code has no literals yet, since they may be its method's too.
    fn finish(self, scope: &Scope, position: usize) -> Checked<(Code, LiteralFrame)> {
        let frame_slots = self.largest_block_frame.max(self.max_slots + self.code.max_depth);
        check_frame(frame_slots, position)?;
        let max_literals = self.code.set.max_literals();
        if self.code.literals.all.len() > max_literals {
            return complain(position, format!("at most {max_literals} literals are allowed"));
        }
        if let Some(limit) = self.code.excess {
            return complain(position, limit);
        }
        let (bytecodes, positions, literals) = self.code.finish();
        let (arguments, temporaries) = (scope.arguments.len(), self.max_slots);
        Ok((
            Code {
                arguments,
                temporaries,
                frame_slots,
                primitive: None,
                literals: Vec::new(),
                bytecodes,
                positions,
            },
            literals,
        ))
    }

    fn allocate(&mut self, slot: Slot) -> Place {
        self.slots.push(slot);
        self.max_slots = self.max_slots.max(self.slots.len());
        Place::Slot(self.slots.len() - 1)
    }

    fn slot_for(&self, id: TemporaryId) -> Slot {
        let temporary = &self.temporaries[id];
        if temporary.is_shared() { Slot::Vector(temporary.scope) } else { Slot::Value(id) }
    }

    fn index_of(&self, slot: Slot) -> usize {
        self.slots.iter().position(|each| *each == slot).expect("analysis puts each variable in scope")
    }

    fn temporary_place(&self, id: TemporaryId) -> Place {
        match self.slot_for(id) {
            Slot::Vector(first) => Place::Shared {
                vector_slot: self.index_of(Slot::Vector(first)),
                index: self.temporaries[first..id].iter().filter(|earlier| earlier.is_shared()).count(),
            },
            slot => Place::Slot(self.index_of(slot)),
        }
    }

    fn place(&mut self, variable: &Variable) -> Place {
        match variable {
            Variable::Temporary(id) => self.temporary_place(*id),
            Variable::Instance(index) if self.target.is_context => Place::ContextInstance(*index),
            Variable::Instance(index) => Place::Instance(*index),
            Variable::Free(name) => Place::Binding(self.code.literal(Literal::Variable(name.clone()))),
        }
    }

    /// Gives the temporaries slots, and answers the place and size of their vector if they need one.
    fn declare(&mut self, scope: &Scope) -> Option<(Place, usize)> {
        let (shared, own): (Vec<_>, Vec<_>) =
            scope.temporaries.iter().partition(|&&id| self.temporaries[id].is_shared());
        for id in own {
            self.allocate(Slot::Value(id));
        }
        Some((self.allocate(self.slot_for(*shared.first()?)), shared.len()))
    }

    fn make_vector(&mut self, vector: Option<(Place, usize)>) {
        if let Some((place, size)) = vector {
            self.code.push_new_array(size);
            self.code.pop_into(place);
        }
    }

    fn inline(&mut self, scope: &Scope, usage: Use) -> Checked<()> {
        let outer_slots = self.slots.len();
        let vector = self.declare(scope);
        check_frame(self.slots.len(), 0)?;
        self.make_vector(vector);
        for &id in &scope.temporaries {
            let temporary = &self.temporaries[id];
            if !temporary.is_shared() && temporary.is_assigned_first == Some(false) {
                self.code.push_constant(&Constant::Nil);
                self.code.pop_into(self.temporary_place(id));
            }
        }
        self.statements(&scope.statements, usage)?;
        self.slots.truncate(outer_slots);
        Ok(())
    }

    fn statements(&mut self, statements: &[Node], usage: Use) -> Checked<()> {
        let Some((last, others)) = statements.split_last() else {
            return self.node(&Node::Constant(Constant::Nil), usage);
        };
        others.iter().try_for_each(|statement| self.node(statement, Use::Effect))?;
        self.node(last, usage)
    }

    fn fragment(&mut self, popped: usize, emit: impl FnOnce(&mut Self) -> Checked<()>) -> Checked<Fragment> {
        let (outer, outer_slots) = (self.code.begin_fragment(popped), self.slots.len());
        emit(self)?;
        self.slots.truncate(outer_slots);
        Ok(self.code.end_fragment(outer))
    }

    fn value(&mut self, node: &Node) -> Checked<()> {
        self.node(node, Use::Value)
    }

    fn node(&mut self, node: &Node, usage: Use) -> Checked<()> {
        match node {
            Node::Receiver | Node::Constant(_) | Node::Read(_) if usage == Use::Effect => return Ok(()),
            Node::Assign(variable, value) => {
                self.value(value)?;
                let place = self.place(variable);
                self.assign(place, usage);
                return Ok(());
            }
            Node::Return(value) => return self.method_return(value, usage),
            Node::Cascade { receiver, parts } => return self.cascade(receiver, parts, usage),
            Node::If { condition, expected, branches } => {
                return self.conditional(condition, *expected, branches, usage);
            }
            Node::IfNil { value, if_nil, if_not_nil } => {
                return self.nil_test(value, if_nil.as_deref(), if_not_nil.as_deref(), usage);
            }
            Node::While { condition, body } => return self.while_loop(condition, body, usage),
            Node::Count { start, limit, step, is_upward, body } => {
                return self.counting_loop([start, limit], step, *is_upward, body, usage);
            }
            Node::Receiver => self.code.emit(Op::PushPseudo(Pseudo::Receiver), 1),
            Node::ThisContext => self.code.emit(Op::PushContext, 1),
            Node::Constant(constant) => self.code.push_constant(constant),
            Node::Read(variable) => {
                let place = self.place(variable);
                self.code.push(place);
            }
            Node::Cascaded => {}
            Node::Send { receiver, selector, arguments, is_super, position } => {
                self.value(receiver)?;
                arguments.iter().try_for_each(|argument| self.value(argument))?;
                self.code.note_position(*position);
                if *is_super {
                    self.code.super_send(selector, arguments.len(), self.is_block);
                } else {
                    self.code.send(selector, arguments.len());
                }
            }
            Node::Brace(elements) => self.brace(elements)?,
            Node::Closure { scope, captured, position } => self.closure(scope, captured, *position)?,
        }
        if usage == Use::Effect {
            self.code.pop();
        }
        Ok(())
    }

    fn assign(&mut self, place: Place, usage: Use) {
        match usage {
            Use::Value => self.code.store(place),
            Use::Effect => self.code.pop_into(place),
        }
    }

    fn method_return(&mut self, value: &Node, usage: Use) -> Checked<()> {
        // The depth after a return is what the code that joins this branch expects.
        let left = isize::from(usage == Use::Value);
        let pseudo = match value {
            Node::Receiver => Some(Pseudo::Receiver),
            Node::Constant(constant) => Pseudo::of(constant),
            _ => None,
        };
        match pseudo {
            Some(pseudo) => self.code.leave(Op::ReturnPseudo(pseudo), left),
            None => {
                self.value(value)?;
                self.code.leave(Op::ReturnTop, left - 1);
            }
        }
        Ok(())
    }

    fn cascade(&mut self, receiver: &Node, parts: &[Node], usage: Use) -> Checked<()> {
        self.value(receiver)?;
        let Some((last, others)) = parts.split_last() else { return Ok(()) };
        for part in others {
            self.code.duplicate();
            self.node(part, Use::Effect)?;
        }
        self.node(last, usage)
    }

    fn brace(&mut self, elements: &[Node]) -> Checked<()> {
        if elements.is_empty() {
            self.code.push_new_array(0);
        } else if elements.len() <= MAX_STACKED_ELEMENTS {
            elements.iter().try_for_each(|element| self.value(element))?;
            self.code.pop_into_new_array(elements.len());
        } else {
            // An empty array's class is Array, whatever that name means here.
            self.code.push_new_array(0);
            self.code.send("class", 0);
            self.code.push_constant(&Constant::integer(elements.len()));
            self.code.send("new:", 1);
            for (index, element) in elements.iter().enumerate() {
                self.code.duplicate();
                self.code.push_constant(&Constant::integer(index + 1));
                self.value(element)?;
                self.code.send("at:put:", 2);
                self.code.pop();
            }
        }
        Ok(())
    }

    fn closure(&mut self, scope: &Scope, captured: &[TemporaryId], position: usize) -> Checked<()> {
        let mut inner = Box::new(Self { is_block: true, ..Self::new(self.temporaries, self.target, scope) });
        for &id in captured {
            let slot = self.slot_for(id);
            if !inner.slots.contains(&slot) {
                inner.allocate(slot);
                self.code.push(Place::Slot(self.index_of(slot)));
            }
        }
        let copied = inner.slots.len() - scope.arguments.len();
        let is_embedded = self.target.bytecodes == Bytecodes::V3;
        if is_embedded {
            inner.code.literals = std::mem::take(&mut self.code.literals);
        }
        let vector = inner.declare(scope);
        inner.make_vector(vector);
        inner.statements(&scope.statements, Use::Value)?;
        inner.code.leave(Op::BlockReturnTop, -1);
        let (code, literals) = inner.finish(scope, position)?;
        if is_embedded {
            self.code.literals = literals;
            self.largest_block_frame = self.largest_block_frame.max(code.frame_slots);
            self.code.push_embedded_closure(&code, copied);
        } else {
            self.code.push_full_closure(Code { literals: literals.all, ..code }, copied);
        }
        Ok(())
    }

    fn conditional(
        &mut self,
        condition: &Node,
        expected: bool,
        branches: &[Scope; 2],
        usage: Use,
    ) -> Checked<()> {
        self.value(condition)?;
        let first = self.fragment(1, |this| this.inline(&branches[0], usage))?;
        let second = self.fragment(1, |this| this.inline(&branches[1], usage))?;
        self.code.branch(expected, first, second);
        Ok(())
    }

    fn nil_test(
        &mut self,
        value: &Node,
        if_nil: Option<&Scope>,
        if_not_nil: Option<&Scope>,
        usage: Use,
    ) -> Checked<()> {
        let is_bound = if_not_nil.is_some_and(|scope| !scope.arguments.is_empty());
        let is_kept = is_bound || (usage == Use::Value && (if_nil.is_none() || if_not_nil.is_none()));
        self.value(value)?;
        if is_kept {
            self.code.duplicate();
        }
        self.code.push_constant(&Constant::Nil);
        self.code.send("==", 1);
        let mut branch = |scope: Option<&Scope>| {
            self.fragment(1, |this| {
                if let Some(&id) = scope.and_then(|scope| scope.arguments.first()) {
                    let place = this.allocate(Slot::Value(id));
                    this.code.pop_into(place);
                } else if is_kept && (scope.is_some() || usage == Use::Effect) {
                    this.code.pop();
                }
                scope.map_or(Ok(()), |scope| this.inline(scope, usage))
            })
        };
        let (when_nil, otherwise) = (branch(if_nil)?, branch(if_not_nil)?);
        match if_nil {
            Some(_) => self.code.branch(true, when_nil, otherwise),
            None => self.code.branch(false, otherwise, when_nil),
        }
        Ok(())
    }

    fn while_loop(
        &mut self,
        condition: &Option<(Box<Scope>, bool)>,
        body: &Scope,
        usage: Use,
    ) -> Checked<()> {
        let start = self.code.position();
        if let Some((test, _)) = condition {
            self.inline(test, Use::Value)?;
        }
        let body = self.fragment(condition.iter().len(), |this| this.inline(body, Use::Effect))?;
        self.code.close_loop(start, condition.as_ref().map(|(_, flag)| *flag), body);
        self.node(&Node::Constant(Constant::Nil), usage)
    }

    /// Its value is the start, as that of `Number>>to:do:` is.
    fn counting_loop(
        &mut self,
        [start, limit]: [&Node; 2],
        step: &Constant,
        is_upward: bool,
        body: &Scope,
        usage: Use,
    ) -> Checked<()> {
        let outer_slots = self.slots.len();
        self.value(start)?;
        let counter = self.allocate(Slot::Value(body.arguments[0]));
        self.assign(counter, usage);
        let saved_limit = match limit {
            Node::Constant(_) | Node::Receiver => None,
            Node::Read(Variable::Temporary(id)) if self.temporaries[*id].is_argument => None,
            _ => {
                self.value(limit)?;
                let place = self.allocate(Slot::LoopLimit);
                self.code.pop_into(place);
                Some(place)
            }
        };
        let top = self.code.position();
        self.code.push(counter);
        match saved_limit {
            Some(place) => self.code.push(place),
            None => self.value(limit)?,
        }
        self.code.send(if is_upward { "<=" } else { ">=" }, 1);
        let body = self.fragment(1, |this| {
            this.inline(body, Use::Effect)?;
            this.code.push(counter);
            this.code.push_constant(step);
            this.code.send("+", 1);
            this.code.pop_into(counter);
            Ok(())
        })?;
        self.code.close_loop(top, Some(true), body);
        self.slots.truncate(outer_slots);
        Ok(())
    }
}
