//! Arithmetic on 64 unsigned bits, as hashes and random numbers do it, without making LargeIntegers.
//!
//! A sum, a product or a left shift qualifies when the next bytecodes mask it, so that the bits
//! which a machine word drops are never seen. Each of those sends must mean what its name says.

use simoun_image::bytecode::{Instruction, Operand, Selector, SpecialSelector, Variable};
use simoun_image::{ClassIndex, Oop, primitive};

use super::meanings::{NATURALS, Operation};
use super::sends::Send;
use super::{Builder, Path};
use crate::ir::{Binary, Boxed, Op, Test, Type, Value};
use crate::maps::{ActivationMap, ExitReason};

const LARGE: Type = Type::Class(ClassIndex::LARGE_POSITIVE_INTEGER);

/// The bytecodes after an operation: perhaps a sum, and then a mask.
struct Masking {
    addend: Option<Value>,
    mask: u64,
    end: usize,
}

impl Builder<'_> {
    /// Builds the send if it has met LargeIntegers and can do without. Otherwise does nothing.
    pub(super) fn try_unsigned(&mut self, send: &Send) -> Path {
        let (a, b) = (self.top(1), self.top(0));
        let Some((operation, binary)) =
            self.has_met_large_naturals(send).then(|| self.operation_of(send)).flatten()
        else {
            return Ok(());
        };
        let count = self.graph.word_of(b).and_then(|bits| Oop::immediate(bits as u64)?.as_small());
        let grows = matches!(operation, Operation::Add | Operation::Multiply)
            || operation == Operation::Shift && count.is_some_and(|count| (1..64).contains(&count));
        let masking = if grows { self.masking_after(self.current().next_pc) } else { None };
        let arguments = if operation == Operation::Shift { &[ClassIndex::SMALL_INTEGER] } else { NATURALS };
        if grows && masking.is_none() || !self.means(send, operation, arguments) {
            return Ok(());
        }
        let a = self.unsigned(a)?;
        let mut result = if operation == Operation::Shift {
            self.require_integer(b)?;
            let (count, zero) = (self.untag(b), self.graph.word(0));
            let (distance, shift) = if grows {
                (count, binary)
            } else {
                (self.binary(Binary::Subtract, zero, count), Binary::ShiftRightUnsigned)
            };
            self.require_within(distance, 0, 63)?;
            self.binary(shift, a, distance)
        } else {
            let b = self.unsigned(b)?;
            self.binary(binary, a, b)
        };
        let mut next_pc = self.current().next_pc;
        if let Some(Masking { addend, mask, end }) = masking {
            if let Some(addend) = addend {
                let addend = self.unsigned(addend)?;
                result = self.binary(Binary::Add, result, addend);
            }
            (result, next_pc) = (self.with_word(Binary::And, result, mask as i64), end);
        }
        let range = self.graph.range_of(result);
        let is_small = range.low >= 0 && range.high <= self.graph.dialect.max_small_integer();
        let answer = if is_small { self.tag(result) } else { self.add(Op::Box(Boxed::Unsigned), &[result]) };
        self.here.values.truncate(self.here.values.len() - 2);
        self.here.values.push(answer);
        self.go_to(next_pc)
    }

    fn has_met_large_naturals(&self, send: &Send) -> bool {
        let is_natural = |&each: &Type| each == LARGE || each == Type::INTEGER;
        let Some(seen) = self.seen_types(send).filter(|seen| seen.iter().all(is_natural)) else {
            return false;
        };
        // Arithmetic on SmallIntegers is sent only when it overflows, or has an argument in the heap.
        let integer_tags = 1 << ClassIndex::FILLER.0 | 1 << ClassIndex::SMALL_INTEGER.0;
        let has_outgrown = send.arithmetic.is_some()
            && !seen.is_empty()
            && self.site(send).argument_tags.get() & !integer_tags == 0;
        let is_unboxed =
            [0, 1].iter().any(|&depth| self.graph[self.top(depth)].op == Op::Box(Boxed::Unsigned));
        (seen.contains(&LARGE) || has_outgrown || is_unboxed)
            && send.lessons.wrong_guesses == 0
            && !self.graph.dialect.has_narrow_integers()
    }

    /// What the send looks like. `bitXor:` has no bytecode, and is known by SmallInteger's primitive.
    fn operation_of(&mut self, send: &Send) -> Option<(Operation, Binary)> {
        Some(match send.arithmetic {
            Some(SpecialSelector::Add) => (Operation::Add, Binary::Add),
            Some(SpecialSelector::Multiply) => (Operation::Multiply, Binary::Multiply),
            Some(SpecialSelector::BitAnd) => (Operation::And, Binary::And),
            Some(SpecialSelector::BitOr) => (Operation::Or, Binary::Or),
            Some(SpecialSelector::BitShift) => (Operation::Shift, Binary::ShiftLeft),
            Some(_) => return None,
            None => {
                let (routine, _) = self.program.lookup(send.site, ClassIndex::SMALL_INTEGER)?;
                let is_xor = self.entry(routine).primitive_number.get() == primitive::BIT_XOR;
                is_xor.then_some((Operation::Xor, Binary::Xor))?
            }
        })
    }

    fn unsigned(&mut self, integer: Value) -> Path<Value> {
        if let Some(constant) =
            self.constant_integer(integer).and_then(|constant| u64::try_from(constant).ok())
        {
            return Ok(self.graph.word(constant as i64));
        }
        self.require(Test::IsUnsigned, &[integer], true, ExitReason::WrongClass)?;
        Ok(if self.type_of(integer) == Type::INTEGER {
            self.untag(integer)
        } else {
            self.compute(Op::UnboxUnsigned, &[integer])
        })
    }

    /// Even a literal LargeInteger can be written to.
    fn constant_integer(&mut self, value: Value) -> Option<i128> {
        match self.graph[value].op {
            Op::Word(bits) => Oop::immediate(bits as u64).and_then(Oop::as_small).map(i128::from),
            Op::Literal(index) => {
                let large = self.literals[index as usize];
                self.program.heap().integer_value(large).filter(|_| self.assume_unchanging(large))
            }
            _ => None,
        }
    }

    /// An operand and the send that takes it, and the pc after them.
    fn operation_at(&mut self, pc: usize) -> Option<(Value, Send, usize)> {
        let (push, send_pc) = self.decode(pc)?;
        let (Instruction::Send { selector: selector @ Selector::Special(_), arguments, lookup }, end) =
            self.decode(send_pc)?
        else {
            return None;
        };
        let operand = match push {
            Instruction::Push(operand @ (Operand::Literal(_) | Operand::Integer(_))) => {
                self.operand(operand, self.receiver())
            }
            // The operands of the send in hand are still on the stack, and are no temporaries.
            Instruction::Load(Variable::Temporary(index)) if !self.current().body.shares(index) => {
                *self.here.values[..self.here.values.len() - 2].get(ActivationMap::STACK + index)?
            }
            Instruction::Load(Variable::Global(literal)) => self.global(self.method_literal(literal)),
            _ => return None,
        };
        Some((operand, self.send_at(self.current().routine, send_pc, selector, arguments, lookup), end))
    }

    fn masking_after(&mut self, pc: usize) -> Option<Masking> {
        let (mut operand, mut send, mut end) = self.operation_at(pc)?;
        let addend = (send.arithmetic == Some(SpecialSelector::Add)).then_some(operand);
        if addend.is_some() {
            self.means(&send, Operation::Add, NATURALS).then_some(())?;
            (operand, send, end) = self.operation_at(end)?;
        }
        let (operation, mask) = match (send.arithmetic?, self.constant_integer(operand)?) {
            (SpecialSelector::BitAnd, mask) => (Operation::And, mask),
            (SpecialSelector::Modulo, power) if power > 0 && power.count_ones() == 1 => {
                (Operation::Modulo, power - 1)
            }
            _ => return None,
        };
        let (mask, Type::Class(class)) = (mask.try_into().ok()?, self.type_of(operand)) else { return None };
        self.means(&send, operation, &[class]).then_some(Masking { addend, mask, end })
    }
}
