//! Reading and writing temporaries, instance variables and globals.

use dynasmrt::DynamicLabel;
use simoun_image::bytecode::Variable;
use simoun_image::header::slot_offset;
use simoun_image::layout::{association, context};
use simoun_image::shared::Service;
use simoun_image::{ClassIndex, Header, Oop, UNCARDED_SLOTS};

use super::Translator;
use super::stack::{integer, slot};
use crate::backend::Place;
use crate::ir::Op;
use crate::maps::{ExitReason, SafepointKind};
use crate::x64::encode::*;
use crate::x64::instruction::{Callee, Check, Object};

/// The object whose slot is read or written.
const HOLDER: Place = Place::Register(RDX);

impl Translator<'_> {
    pub fn load_variable(&mut self, variable: Variable) {
        if let Some(index) = self.own_temporary(variable) {
            return self.push(self.stack.value(index));
        }
        if let Some(index) = self.context_field(variable).filter(|&index| index <= context::STACK_POINTER) {
            let (plain, done) = (self.unless_context(true), self.out.code.label());
            let (service, depth) = (Callee::Service(Service::ReadField), self.stack.depth());
            self.call(service, &[HOLDER, integer(index)], SafepointKind::Send, depth);
            self.out.code.jump(done);
            self.out.code.bind(plain);
            self.out.code.load(RAX, slot(RDX, index));
            self.out.code.bind(done);
            return self.push(Place::Register(RAX));
        }
        let (index, value) = (self.find_holder(variable), self.free_register());
        self.out.code.load(value, slot(RDX, index));
        self.push(Place::Register(value));
    }

    pub fn store_variable(&mut self, variable: Variable, pop: bool) {
        if let Some(index) = self.own_temporary(variable) {
            let word = self.word_to_overwrite(index);
            self.out.code.store(word, self.stack.top(0));
            return self.pop(pop.into());
        }
        let done = self.context_field(variable).map(|index| self.store_if_context(index, pop));
        let index = self.find_holder(variable);
        if matches!(variable, Variable::Field { .. } | Variable::Global(_)) {
            let exit = self.exit(ExitReason::GuardedStore);
            self.out.check(Check::Guarded, &[HOLDER], false, exit);
        }
        let (value, word) = (self.stack.top(0), at(RDX, slot_offset(index)));
        if let Place::Register(NIL) | Place::Constant(Op::Word(_) | Op::Special(_)) = value {
            self.out.code.store(word, value);
        } else {
            let (value, offset) =
                (self.in_register(value, RCX), Place::Constant(Op::Word(slot_offset(index).into())));
            self.out.code.store_register(word, value);
            let barrier = Object::Barrier { marks_card: index >= UNCARDED_SLOTS };
            self.out.object(barrier, RCX, &[HOLDER, offset, Place::Register(value)]);
        }
        self.pop(pop.into());
        done.inspect(|&done| self.out.code.bind(done));
    }

    /// `None` unless it is in the frame.
    fn own_temporary(&self, variable: Variable) -> Option<usize> {
        if let Variable::Temporary(index) = variable {
            Some(index).filter(|&it| !self.body.shares(it))
        } else {
            None
        }
    }

    /// `None` unless it is an instance variable of a receiver that may be a context.
    fn context_field(&self, variable: Variable) -> Option<usize> {
        let Variable::Field { index, may_be_context } = variable else { return None };
        (may_be_context || self.body.reaches_contexts).then_some(index)
    }

    /// Puts the object that has the variable in its register, and answers the variable's slot.
    fn find_holder(&mut self, variable: Variable) -> usize {
        let (holder, index) = match variable {
            Variable::Field { index, .. } => (Place::Frame(self.stack.receiver), index),
            Variable::Global(literal) => (self.literal(self.method_literal(literal)), association::VALUE),
            Variable::Temporary(index) => (self.home(), context::FIRST_TEMPORARY + index),
            Variable::Remote { index, vector } => (self.stack.value(vector), index),
        };
        self.out.code.load(RDX, holder);
        // The Array of shared temporaries may have been forwarded, or replaced by anything.
        if let Variable::Remote { .. } = variable {
            let exit = self.exit(ExitReason::Interpreted);
            self.out.check(Check::Class(ClassIndex::ARRAY), &[HOLDER], true, exit);
            self.require_slots(index + 1, exit);
        }
        index
    }

    /// Of the object in `rdx`. Its header cannot tell apart counts from `Header::OVERFLOW_SLOTS` on.
    pub fn require_slots(&mut self, count: usize, exit: DynamicLabel) {
        self.out.code.movzx(Size::Byte, RCX, at(RDX, Header::SLOTS_SHIFT as i32 / 8));
        self.out.code.alu_immediate(Alu::Cmp, Size::Half, Rm::Register(RCX), count as i32);
        self.out.code.jump_if(Condition::Below, exit);
    }

    /// Pushes all, and loads the receiver. Goes on if its slots are the VM's business, as those of a
    /// context with a frame are, and else jumps to the label that it answers.
    fn unless_context(&mut self, only_if_married: bool) -> DynamicLabel {
        let (plain, is_context) = (self.out.code.label(), self.out.code.label());
        self.flush();
        self.out.code.load(RDX, Place::Frame(self.stack.receiver));
        if !self.out.dialect.is_spur() {
            self.out.check(Check::Class(ClassIndex::BLOCK_CONTEXT), &[HOLDER], false, is_context);
        }
        self.out.check(Check::Class(ClassIndex::CONTEXT), &[HOLDER], true, plain);
        if only_if_married && self.out.dialect.is_spur() {
            self.out.code.test_byte(at(RDX, slot_offset(context::SENDER)), Oop::INTEGER_TAG);
            self.out.code.jump_if(Condition::Equal, plain);
        }
        self.out.code.bind(is_context);
        plain
    }

    /// Goes on where it is a plain store after all. Answers the label to bind after that.
    fn store_if_context(&mut self, index: usize, pop: bool) -> DynamicLabel {
        // An integer for a sender would read as a frame pointer, and a stack pointer uncovers slots.
        let is_harmless = match index {
            context::SENDER => self.stack.top(0) == Place::Register(NIL),
            _ => index != context::STACK_POINTER,
        };
        let (plain, done, depth) =
            (self.unless_context(is_harmless), self.out.code.label(), self.stack.depth());
        let operands = [HOLDER, integer(index), self.stack.top(0)];
        self.call(
            Callee::Service(Service::WriteField),
            &operands,
            SafepointKind::Call,
            depth - usize::from(pop),
        );
        self.out.code.jump(done);
        self.out.code.bind(plain);
        self.stack.reset(depth);
        done
    }
}
