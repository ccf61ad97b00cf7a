//! Arithmetic and comparison on SmallIntegers and floats, for bytecodes and primitives alike.

use simoun_image::bytecode::SpecialSelector::{self, *};
use simoun_image::{ClassIndex, Oop};

use super::{Builder, Path};
use crate::ir::{Binary, Boxed, FloatBinary, Op, Relation, Test, Value};
use crate::maps::ExitReason;

/// Integers up to this size are floats exactly.
const EXACT_IN_FLOAT: i64 = 1 << 53;

/// The relation, whether its operands are swapped, and the answer that means true.
fn comparison(which: SpecialSelector) -> Option<(Relation, bool, bool)> {
    Some(match which {
        Less | Greater => (Relation::Less, which == Greater, true),
        LessOrEqual | GreaterOrEqual => (Relation::LessOrEqual, which == GreaterOrEqual, true),
        Equal | NotEqual => (Relation::Equal, false, which == Equal),
        _ => return None,
    })
}

fn float_operation(which: SpecialSelector) -> Option<FloatBinary> {
    Some(match which {
        Add => FloatBinary::Add,
        Subtract => FloatBinary::Subtract,
        Multiply => FloatBinary::Multiply,
        Divide => FloatBinary::Divide,
        _ => return None,
    })
}

/// Whether the interpreter does it itself for floats too.
pub(super) fn takes_floats(which: SpecialSelector) -> bool {
    comparison(which).is_some() || float_operation(which).is_some()
}

/// What an operand is taken to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Integer,
    Float,
}

impl Builder<'_> {
    /// The operands are the top two values.
    pub(super) fn on_numbers(&mut self, which: SpecialSelector, kinds: [Kind; 2]) -> Path {
        let operands = [self.top(1), self.top(0)];
        for (operand, kind) in operands.into_iter().zip(kinds) {
            let test =
                if kind == Kind::Float { Test::IsFloat } else { Test::HasClass(ClassIndex::SMALL_INTEGER) };
            self.require(test, &[operand], true, ExitReason::WrongClass)?;
        }
        if kinds == [Kind::Integer; 2] {
            return self.on_integers(which);
        }
        let is_comparison = comparison(which).is_some();
        let (a, b) = (
            self.as_float(operands[0], kinds[0], is_comparison)?,
            self.as_float(operands[1], kinds[1], is_comparison)?,
        );
        let Some(operation) = float_operation(which) else {
            return self.answer_comparison(which, Test::CompareFloats, a, b);
        };
        if which == Divide {
            let zero = self.graph.constant(Op::Double(0));
            self.require(
                Test::CompareFloats(Relation::Equal),
                &[b, zero],
                false,
                ExitReason::PrimitiveFailed,
            )?;
        }
        let result = self.compute(Op::Float(operation), &[a, b]);
        self.answer_float(2, result)
    }

    pub(super) fn answer_float(&mut self, count: usize, float: Value) -> Path {
        let boxed = self.compute(Op::Box(Boxed::Float), &[float]);
        self.answer(count, boxed)
    }

    fn as_float(&mut self, number: Value, kind: Kind, must_be_exact: bool) -> Path<Value> {
        if kind == Kind::Float {
            return Ok(self.compute(Op::Unbox, &[number]));
        }
        let raw = self.untag(number);
        if must_be_exact {
            self.require_within(raw, -EXACT_IN_FLOAT, EXACT_IN_FLOAT)?;
        }
        Ok(self.compute(Op::IntegerToFloat, &[raw]))
    }

    fn answer_comparison(
        &mut self,
        which: SpecialSelector,
        test: fn(Relation) -> Test,
        a: Value,
        b: Value,
    ) -> Path {
        let (relation, swaps, expected) = comparison(which).expect("the other selectors calculate");
        self.answer_test(2, test(relation), &if swaps { [b, a] } else { [a, b] }, expected)
    }

    /// The top two values are SmallIntegers.
    pub(super) fn on_integers(&mut self, which: SpecialSelector) -> Path {
        let (a, b) = (self.top(1), self.top(0));
        let result = match which {
            Add | Subtract => {
                // A constant loses its tag for free.
                let (a, b) = if which == Add && self.graph.word_of(a).is_some() { (b, a) } else { (a, b) };
                let eightfold = self.without_tag(b);
                self.checked(if which == Add { Binary::Add } else { Binary::Subtract }, a, eightfold)?
            }
            Multiply => {
                let (a, b) = if self.graph.word_of(a).is_some() { (b, a) } else { (a, b) };
                let (eightfold, raw) = (self.without_tag(a), self.untag(b));
                let product = self.checked(Binary::Multiply, eightfold, raw)?;
                self.with_tag(product)
            }
            BitAnd | BitOr => {
                let result = self.binary(if which == BitAnd { Binary::And } else { Binary::Or }, a, b);
                return self.answer_integer(2, result, false);
            }
            Divide | Modulo | FloorDivide => {
                let result = self.divide(which, a, b)?;
                return self.answer_integer(2, result, false);
            }
            BitShift => return self.shift(a, b),
            _ => return self.answer_comparison(which, Test::Compare, a, b),
        };
        self.answer_integer(2, result, true)
    }

    /// `may_have_grown` asks for the range check of an image with narrow integers.
    pub(super) fn answer_integer(&mut self, count: usize, tagged: Value, may_have_grown: bool) -> Path {
        let (dialect, integer) = (self.graph.dialect, self.as_integer(tagged));
        if may_have_grown && dialect.has_narrow_integers() {
            let [low, high] = [dialect.min_small_integer(), dialect.max_small_integer()]
                .map(|end| Oop::small(end).bits() as i64);
            self.require_within(integer, low, high)?;
        }
        self.answer(count, integer)
    }

    /// Only by a positive divisor, which is nearly all of them.
    fn divide(&mut self, which: SpecialSelector, a: Value, b: Value) -> Path<Value> {
        let zero = self.integer(0);
        self.require_that(zero, Relation::Less, b)?;
        let (dividend, divisor) = (self.untag(a), self.untag(b));
        let constant = self.graph.word_of(divisor).filter(|&divisor| divisor > 0);
        if let (Modulo, Some(power)) = (which, constant.filter(|divisor| divisor.count_ones() == 1)) {
            return Ok(self.with_word(Binary::And, a, Oop::small(power - 1).bits() as i64));
        }
        let quotient = match constant {
            Some(divisor) if divisor.count_ones() > 1 => self.divide_by_constant(dividend, divisor),
            _ if which == Modulo => {
                let remainder = self.binary(Binary::Modulo, dividend, divisor);
                return Ok(self.tag(remainder));
            }
            _ => self.binary(Binary::FloorQuotient, dividend, divisor),
        };
        if which == FloorDivide {
            return Ok(self.tag(quotient));
        }
        let product = self.binary(Binary::Multiply, quotient, divisor);
        if which == Divide {
            self.require_that(product, Relation::Equal, dividend)?;
            return Ok(self.tag(quotient));
        }
        let remainder = self.binary(Binary::Subtract, dividend, product);
        Ok(self.tag(remainder))
    }

    /// Multiplies by the rounded-up reciprocal. The dividend has spare bits, so that is exact.
    fn divide_by_constant(&mut self, dividend: Value, divisor: i64) -> Value {
        let shift = divisor.ilog2() - 1;
        let reciprocal = (1u128 << (64 + shift)).div_ceil(divisor as u128);
        // A negative dividend is complemented on the way in and out, which rounds down.
        let sign = self.with_word(Binary::ShiftRight, dividend, 63);
        let positive = self.binary(Binary::Xor, dividend, sign);
        let high = self.with_word(Binary::MultiplyHigh, positive, reciprocal as i64);
        let quotient = self.with_word(Binary::ShiftRight, high, shift.into());
        self.binary(Binary::Xor, quotient, sign)
    }

    fn shift(&mut self, value: Value, count: Value) -> Path {
        const LONGEST: i64 = 63;
        let (count, zero) = (self.untag(count), self.graph.word(0));
        self.require_within(count, -LONGEST, LONGEST)?;
        self.either(Test::Compare(Relation::Less), &[count, zero], |builder, is_right| {
            if is_right {
                let distance = builder.binary(Binary::Subtract, zero, count);
                let shifted = builder.binary(Binary::ShiftRight, value, distance);
                let eightfold = builder.with_word(Binary::And, shifted, !(Oop::TAG_MASK as i64));
                let result = builder.with_tag(eightfold);
                return builder.answer_integer(2, result, false);
            }
            let eightfold = builder.without_tag(value);
            let shifted = builder.binary(Binary::ShiftLeft, eightfold, count);
            if builder.graph.range_of_result(Binary::ShiftLeft, eightfold, count).is_none() {
                let back = builder.binary(Binary::ShiftRight, shifted, count);
                builder.require(
                    Test::Compare(Relation::Equal),
                    &[back, eightfold],
                    true,
                    ExitReason::Overflow,
                )?;
            }
            let result = builder.with_tag(shifted);
            builder.answer_integer(2, result, true)
        })
    }
}
