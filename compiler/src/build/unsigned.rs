//! Arithmetic on 64 unsigned bits, as hashes and random numbers do it, without making LargeIntegers.
//!
//! A sum, a product or a left shift qualifies when the next bytecodes mask it, so that the bits
//! which a machine word drops are never seen. Like the SmallInteger bytecodes, this takes the
//! operators to mean what they always have.

use simoun_image::bytecode::{Instruction, Operand, Selector, SpecialSelector, Variable};
use simoun_image::{ClassIndex, Oop};

use super::sends::Send;
use super::{Builder, Path};
use crate::ir::{Binary, Op, Test, Type, Value};
use crate::maps::{ActivationMap, ExitReason};

/// The bytecodes after an operation: perhaps a sum, and then a mask.
struct Masking {
    addend: Option<Value>,
    mask: u64,
    end: usize,
}

impl Builder<'_> {
    /// Builds the send if it has met LargeIntegers and can do without. Otherwise does nothing.
    pub(super) fn try_unsigned(&mut self, send: &Send, binary: Binary) -> Path {
        let (a, b) = (self.top(1), self.top(0));
        let (large, site) = (Type::Class(ClassIndex::LARGE_POSITIVE_INTEGER), self.site(send));
        let Some(seen) = self
            .seen_types(send)
            .filter(|seen| seen.iter().all(|&each| each == large || each == Type::INTEGER))
        else {
            return Ok(());
        };
        let has_met_large = seen.contains(&large)
            || site.is_arithmetic.get() && !seen.is_empty() && site.argument_tags.get() & !0b11 == 0;
        let is_unboxed = [a, b].into_iter().any(|operand| self.graph[operand].op == Op::BoxUnsigned);
        if !(has_met_large || is_unboxed)
            || send.lessons.wrong_guesses > 0
            || self.graph.dialect.has_narrow_integers()
        {
            return Ok(());
        }
        let count = self.graph.word_of(b).and_then(|bits| Oop::from_bits(bits as u64).as_small());
        let grows = matches!(binary, Binary::Add | Binary::Multiply)
            || binary == Binary::ShiftLeft && count.is_some_and(|count| (1..64).contains(&count));
        let masking = if grows { self.masking_after(self.current().next_pc) } else { None };
        if grows && masking.is_none() {
            return Ok(());
        }
        let a = self.unsigned(a)?;
        let mut result = if binary == Binary::ShiftLeft {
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
        let answer = if is_small { self.tag(result) } else { self.add(Op::BoxUnsigned, &[result]) };
        self.here.values.truncate(self.here.values.len() - 2);
        self.here.values.push(answer);
        self.go_to(next_pc)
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

    fn constant_integer(&self, value: Value) -> Option<i128> {
        match self.graph[value].op {
            Op::Word(bits) => Oop::from_bits(bits as u64).as_small().map(i128::from),
            Op::Literal(index) => self.program.heap().integer_value(self.literals[index as usize]),
            _ => None,
        }
    }

    /// An operand and the operator that takes it, and the pc after them.
    fn operation_at(&mut self, pc: usize) -> Option<(Value, SpecialSelector, usize)> {
        let (push, send_pc) = self.decode(pc)?;
        let (Instruction::Send { selector: Selector::Special(which), .. }, end) = self.decode(send_pc)?
        else {
            return None;
        };
        let operand = match push {
            Instruction::Push(operand @ (Operand::Literal(_) | Operand::Integer(_))) => {
                self.operand(operand, self.receiver())
            }
            Instruction::Load(Variable::Temporary(index)) => {
                *self.here.values.get(ActivationMap::STACK + index)?
            }
            Instruction::Load(Variable::Global(literal)) => self.global(self.method_literal(literal)),
            _ => return None,
        };
        Some((operand, which, end))
    }

    fn masking_after(&mut self, pc: usize) -> Option<Masking> {
        let (mut operand, mut which, mut end) = self.operation_at(pc)?;
        let addend = (which == SpecialSelector::Add).then_some(operand);
        if addend.is_some() {
            (operand, which, end) = self.operation_at(end)?;
        }
        let mask = match (which, self.constant_integer(operand)?) {
            (SpecialSelector::BitAnd, mask) => mask,
            (SpecialSelector::Modulo, power) if power > 0 && power.count_ones() == 1 => power - 1,
            _ => return None,
        };
        Some(Masking { addend, mask: mask.try_into().ok()?, end })
    }
}
