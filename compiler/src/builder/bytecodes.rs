//! One bytecode at a time: pushes, stores, and the way to everything else.

use simoun_image::bytecode::{Instruction, Operand, Variable};
use simoun_image::layout::{association, context};
use simoun_image::{ClassIndex, Format, Oop};

use super::{Builder, Path};
use crate::ir::*;
use crate::maps::{ActivationMap, ExitReason};

impl Builder<'_> {
    pub(super) fn top(&self, depth: usize) -> Value {
        self.here.values[self.here.values.len() - 1 - depth]
    }

    pub(super) fn top_values(&self, count: usize) -> Arguments {
        self.here.values[self.here.values.len() - count..].into()
    }

    pub(super) fn receiver(&self) -> Value {
        self.here.values[ActivationMap::RECEIVER]
    }

    pub(super) fn method_literal(&self, index: usize) -> Oop {
        self.program.heap().fetch(self.current().method, 1 + index)
    }

    pub(super) fn build_instruction(&mut self, instruction: Instruction) -> Path {
        match instruction {
            Instruction::Push(operand) => {
                let value = self.operand(operand, self.receiver());
                self.answer(0, value)
            }
            Instruction::Load(variable) => self.load_variable(variable),
            Instruction::Store { variable, pop } => self.store_variable(variable, pop),
            Instruction::Pop => self.drop_top(true),
            Instruction::Duplicate => self.answer(0, self.top(0)),
            Instruction::PushContext => {
                let context = self.own_context();
                self.answer(0, context)
            }
            Instruction::PushHome => self.push_home(),
            Instruction::BlockCopy { start, .. } => self.block_copy(start),
            Instruction::PushProcess => Err(self.exit(ExitReason::Interpreted)),
            Instruction::NewArray { size, pop } => {
                let fields = if pop { self.top_values(size) } else { Arguments::from_elem(self.nil(), size) };
                let array = self.allocate(ClassIndex::ARRAY, Format::INDEXABLE, &fields);
                self.answer(if pop { size } else { 0 }, array)
            }
            Instruction::Closure { arguments, copied, end } => self.embedded_closure(arguments, copied, end),
            Instruction::FullClosure { literal, copied, receiver_on_stack, without_context } => {
                self.full_closure(literal, copied, receiver_on_stack, without_context)
            }
            Instruction::Send { selector, arguments, lookup } => self.send(selector, arguments, lookup),
            Instruction::Jump(target) => self.go_to(target),
            Instruction::JumpIf { condition, target } => self.jump_if(condition, target),
            Instruction::Return(operand) | Instruction::BlockReturn(operand) => {
                let answer = match operand {
                    Some(operand) => self.operand(operand, self.receiver()),
                    None => self.top(0),
                };
                match instruction {
                    Instruction::Return(_) => self.return_from_home(answer, operand.is_none().into()),
                    _ => self.return_from(self.activations.len() - 1, answer),
                }
            }
            Instruction::Nop => self.next(),
        }
    }

    pub(super) fn operand(&mut self, operand: Operand, receiver: Value) -> Value {
        match operand {
            Operand::Receiver => receiver,
            Operand::Nil => self.nil(),
            Operand::Boolean(value) => self.boolean(value),
            Operand::Integer(value) => self.integer(value),
            Operand::Character(code) => self.literal(Oop::character(code)),
            Operand::Literal(index) => self.literal(self.method_literal(index)),
        }
    }

    pub(super) fn allocate(&mut self, class: ClassIndex, format: Format, fields: &[Value]) -> Value {
        self.add(Op::Allocate(Shape { class, format, slots: fields.len() as u16 }), fields)
    }

    pub(super) fn drop_top(&mut self, pop: bool) -> Path {
        self.here.values.truncate(self.here.values.len() - usize::from(pop));
        self.next()
    }

    fn temporary(&self, index: usize) -> Value {
        self.here.values[ActivationMap::STACK + index]
    }

    /// The Array of shared temporaries in a temporary, which has slot `index`. One that was not
    /// made here may have been forwarded, or replaced by anything.
    fn vector(&mut self, temporary: usize, index: usize) -> Path<Value> {
        let vector = self.temporary(temporary);
        match self.graph[vector].op {
            Op::Allocate(shape) if shape.class == ClassIndex::ARRAY && index < shape.slots.into() => {}
            _ => {
                self.guard(Test::HasClass(ClassIndex::ARRAY), &[vector], true, ExitReason::Interpreted)?;
                let slots = self.short_slot_count(vector);
                let index = self.graph.word(index as i64);
                self.guard(Test::Compare(Relation::Below), &[index, slots], true, ExitReason::Interpreted)?;
            }
        }
        Ok(vector)
    }

    fn load_variable(&mut self, variable: Variable) -> Path {
        let value = match variable {
            Variable::Temporary(index) => match self.shared_slot(index) {
                Some((area, home, slot)) => self.load_slot(area, home, slot),
                None => self.temporary(index),
            },
            Variable::Remote { index, vector } => {
                let vector = self.vector(vector, index)?;
                self.load_slot(Area::Remote(index as u16), vector, index)
            }
            Variable::Global(literal) => self.global(self.method_literal(literal)),
            Variable::Field { index, may_be_context } => {
                if (may_be_context || self.current().body.reaches_contexts) && index <= context::STACK_POINTER
                {
                    self.read_if_married(index)?;
                }
                self.load_field(self.receiver(), index)
            }
        };
        self.answer(0, value)
    }

    /// A binding that is still nil is waiting to be initialised, so it is no constant.
    pub(super) fn global(&mut self, binding: Oop) -> Value {
        let heap = self.program.heap();
        let value = heap.not_nil(heap.fetch(binding, association::VALUE));
        let Some(value) = value.filter(|_| self.assume_unchanging(binding)) else {
            let binding = self.literal(binding);
            return self.load_field(binding, association::VALUE);
        };
        self.literal(value)
    }

    /// Answers whether the code may build in what the object holds now. If so, the VM will watch it.
    pub(super) fn assume_unchanging(&mut self, object: Oop) -> bool {
        let may = self.is_optimising && self.program.is_constant(object);
        if may {
            let index = self.literal_index(object);
            self.assumptions.bindings.push(index);
        }
        may
    }

    fn store_variable(&mut self, variable: Variable, pop: bool) -> Path {
        let value = self.top(0);
        match variable {
            Variable::Temporary(index) => match self.shared_slot(index) {
                Some((area, home, slot)) => self.store_slot(area, home, slot, value),
                None => self.here.values[ActivationMap::STACK + index] = value,
            },
            Variable::Remote { index, vector } => {
                let vector = self.vector(vector, index)?;
                self.store_slot(Area::Remote(index as u16), vector, index, value)
            }
            Variable::Global(literal) => {
                let binding = self.literal(self.method_literal(literal));
                self.store_field(binding, association::VALUE, value)?;
            }
            Variable::Field { index, may_be_context } => {
                if may_be_context || self.current().body.reaches_contexts {
                    self.write_if_married(index, pop)?;
                }
                self.store_field(self.receiver(), index, value)?;
            }
        }
        self.drop_top(pop)
    }

    fn store_field(&mut self, object: Value, index: usize, value: Value) -> Path {
        self.guard(Test::IsGuarded, &[object], false, ExitReason::GuardedStore)?;
        let area = self.field_area(object, index);
        self.store_slot(area, object, index, value);
        Ok(())
    }

    /// A call that takes the top `consumed` values, and comes back to the next bytecode.
    pub(super) fn call(&mut self, op: Op, arguments: &[Value], consumed: usize) -> Value {
        self.expose_temporaries(consumed);
        let rest: Arguments = self.here.values[..self.here.values.len() - consumed].into();
        let state = self.state_at(self.current().next_pc, &rest);
        let call = self.add(op, arguments);
        self.graph[call].state = Some(state);
        call
    }
}
