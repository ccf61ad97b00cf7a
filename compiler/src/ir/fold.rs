//! Folding: what an operation or a test comes to without being run. The builder asks as it emits,
//! and value numbering asks again once more is known.

use simoun_image::{ClassIndex, Oop};
use smallvec::smallvec;

use super::{Arguments, Binary, Boxed, FloatBinary, Graph, Op, Relation, Test, Type, Value};

pub enum Folded {
    To(Value),
    /// Another operation does the same for less.
    Into(Op, Arguments),
    Not,
}

impl Binary {
    /// The result, and whether it overflowed.
    pub(super) fn apply(self, a: i64, b: i64) -> Option<(i64, bool)> {
        Some(match self {
            Binary::Add => a.overflowing_add(b),
            Binary::Subtract => a.overflowing_sub(b),
            Binary::Multiply => a.overflowing_mul(b),
            Binary::And => (a & b, false),
            Binary::Or => (a | b, false),
            Binary::Xor => (a ^ b, false),
            Binary::ShiftLeft => (a.wrapping_shl(b as u32), false),
            Binary::ShiftRight => (a.wrapping_shr(b as u32), false),
            Binary::ShiftRightUnsigned => ((a as u64).wrapping_shr(b as u32) as i64, false),
            Binary::MultiplyHigh => (((u128::from(a as u64) * u128::from(b as u64)) >> 64) as i64, false),
            Binary::Quotient => (a.checked_div(b)?, false),
            Binary::FloorQuotient => (a.checked_div_euclid(b)?, false),
            Binary::Modulo => (a.checked_rem_euclid(b)?, false),
        })
    }

    pub fn commutes(self) -> bool {
        matches!(self, Binary::Add | Binary::Multiply | Binary::And | Binary::Or | Binary::Xor)
    }
}

impl FloatBinary {
    pub(super) fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            FloatBinary::Add => a + b,
            FloatBinary::Subtract => a - b,
            FloatBinary::Multiply => a * b,
            FloatBinary::Divide => a / b,
        }
    }
}

impl Relation {
    pub(super) fn holds_of_floats(self, a: f64, b: f64) -> bool {
        match self {
            Relation::Equal => a == b,
            Relation::LessOrEqual => a <= b,
            Relation::Less | Relation::Below => a < b,
        }
    }
}

impl Graph {
    /// What `op` reads from a box that this code has made, provided that nothing has written to it since.
    pub fn contents_of(&self, op: Op, boxed: Value) -> Option<Value> {
        matches!(
            (op, self[boxed].op),
            (Op::Unbox, Op::Box(Boxed::Float)) | (Op::UnboxUnsigned, Op::Box(Boxed::Unsigned))
        )
        .then(|| self.resolve(self[boxed].arguments[0]))
    }

    pub fn fold(&mut self, op: Op, arguments: &[Value]) -> Folded {
        let double = |value: Value| {
            if let Op::Double(bits) = self[value].op { Some(f64::from_bits(bits)) } else { None }
        };
        let immediate_float = |value: Value| Oop::immediate(self.word_of(value)? as u64)?.as_small_float();
        let constant = match (op, arguments) {
            (Op::Binary(binary), &[a, b]) => return self.fold_binary(binary, a, b),
            (Op::Checked(binary), &[a, b]) if self.range_of_result(binary, a, b).is_some() => {
                return Folded::Into(Op::Binary(binary), smallvec![a, b]);
            }
            (Op::Checked(Binary::Subtract), &[a, b]) => {
                let Some(negated) = self.word_of(b).and_then(i64::checked_neg) else { return Folded::Not };
                return Folded::Into(Op::Checked(Binary::Add), smallvec![a, self.word(negated)]);
            }
            (Op::Checked(binary), &[a, b])
                if binary.commutes() && self.word_of(a).is_some() && self.word_of(b).is_none() =>
            {
                return Folded::Into(op, smallvec![b, a]);
            }
            (Op::Float(binary), &[a, b]) => {
                double(a).zip(double(b)).map(|(a, b)| Op::Double(binary.apply(a, b).to_bits()))
            }
            (Op::IntegerToFloat, &[a]) => {
                self.word_of(a).map(|integer| Op::Double((integer as f64).to_bits()))
            }
            (Op::Unbox, &[oop, float]) if self[oop].known == Type::Class(ClassIndex::SMALL_FLOAT) => {
                return Folded::To(float);
            }
            (Op::Unbox, &[a]) => immediate_float(a).map(|float| Op::Double(float.to_bits())),
            (Op::ImmediateFloat, &[a]) => {
                let is_none = !self.dialect.immediate_floats
                    || self[a].op.is_constant()
                    || self[a].known != Type::Unknown && !self[a].known.is_float();
                immediate_float(a).or(is_none.then_some(0.0)).map(|float| Op::Double(float.to_bits()))
            }
            (Op::Box(Boxed::Either), &[oop, float]) if self[oop].op == Graph::FLOAT_MARKER => {
                return Folded::Into(Op::Box(Boxed::Float), smallvec![float]);
            }
            (Op::Box(Boxed::Either), &[oop, _]) if self[oop].op.is_constant() => return Folded::To(oop),
            (Op::Box(Boxed::Float), &[a]) if self.dialect.immediate_floats => {
                double(a).and_then(Oop::small_float).map(|oop| Op::Word(oop.bits() as i64))
            }
            (Op::Follow, &[a]) if self[a].known != Type::Unknown => return Folded::To(a),
            (Op::ElementCount(3), &[a]) => {
                if let Op::Allocate(shape) = self[a].op {
                    Some(Op::Word(shape.slots.into()))
                } else {
                    None
                }
            }
            _ => None,
        };
        constant.map_or(Folded::Not, |constant| Folded::To(self.constant(constant)))
    }

    /// `value` as another value combined with a constant.
    pub fn with_constant(&self, value: Value, binary: Binary) -> Option<(Value, i64)> {
        let node = &self[value];
        let is_same = node.op == Op::Binary(binary) || node.op == Op::Checked(binary);
        is_same
            .then(|| Some((self.resolve(node.arguments[0]), self.word_of(self.resolve(node.arguments[1]))?)))
            .flatten()
    }

    fn fold_binary(&mut self, binary: Binary, a: Value, b: Value) -> Folded {
        use Binary::*;
        let constant = match (self.word_of(a), self.word_of(b)) {
            (Some(a), Some(b)) => {
                return binary.apply(a, b).map_or(Folded::Not, |(result, _)| Folded::To(self.word(result)));
            }
            (Some(_), None) if binary.commutes() => return Folded::Into(Op::Binary(binary), smallvec![b, a]),
            (_, Some(constant)) => constant,
            _ => return Folded::Not,
        };
        let (binary, a, constant) = match (binary, constant) {
            (Add | Subtract | Or | Xor | ShiftLeft | ShiftRight | ShiftRightUnsigned, 0)
            | (Multiply | Quotient | FloorQuotient, 1)
            | (And, -1) => {
                return Folded::To(a);
            }
            (Subtract, _) => (Add, a, constant.wrapping_neg()),
            (Multiply, 2..) if constant.count_ones() == 1 => (ShiftLeft, a, constant.trailing_zeros().into()),
            (FloorQuotient, 2..) if constant.count_ones() == 1 => {
                (ShiftRight, a, constant.trailing_zeros().into())
            }
            (Modulo, 1..) if constant.count_ones() == 1 => (And, a, constant - 1),
            // A checked sum is kept: skipping it would keep its operand alive as well.
            (Add, _) if self[a].op == Op::Binary(Add) => {
                let Some((inner, first)) = self.with_constant(a, Add) else { return Folded::Not };
                (Add, inner, first.wrapping_add(constant))
            }
            (ShiftRight, 3) => return self.untagged(a).map_or(Folded::Not, Folded::To),
            _ => return Folded::Not,
        };
        Folded::Into(Op::Binary(binary), smallvec![a, self.word(constant)])
    }

    /// The raw integer that `value` was made from by tagging it, if no bits were lost.
    fn untagged(&self, value: Value) -> Option<Value> {
        let (shifted, _) =
            self.with_constant(value, Binary::Add).filter(|&(_, tag)| (0..8).contains(&tag))?;
        let (raw, _) = self.with_constant(shifted, Binary::ShiftLeft).filter(|&(_, count)| count == 3)?;
        (self[value].known.is_immediate()).then_some(raw)
    }

    /// The test's answer, if that follows from its arguments and what is known of their types.
    pub fn decide(&self, test: Test, arguments: &[Value], type_of: impl Fn(Value) -> Type) -> Option<bool> {
        match (test, arguments) {
            (Test::HasClass(wanted), &[value]) => match type_of(value) {
                Type::Class(class) => Some(class == wanted),
                Type::Float => (!Type::Class(wanted).is_float()).then_some(false),
                Type::Unknown => None,
            },
            (Test::IsNumber, &[value]) => Some(type_of(value))
                .filter(|&known| known != Type::Unknown)
                .map(|known| known.is_float() || known == Type::INTEGER),
            (Test::IsUnsigned, &[value]) => (self[value].op == Op::Box(Boxed::Unsigned)
                || type_of(value) == Type::INTEGER && self.range_of(value).low >= 0)
                .then_some(true),
            (Test::IsFloat, &[value]) => {
                Some(type_of(value)).filter(|&known| known != Type::Unknown).map(Type::is_float)
            }
            (Test::Identical | Test::IdenticalToSettled | Test::Compare(Relation::Equal), &[a, b])
                if a == b =>
            {
                Some(true)
            }
            (Test::Identical | Test::IdenticalToSettled | Test::Compare(Relation::Equal), &[a, b]) => {
                let is_own = |value: Value| {
                    matches!(self[value].op, Op::Word(_) | Op::Special(_) | Op::Literal(_) | Op::Allocate(_))
                };
                // Any word may be raw, and then its low bits say nothing of a class.
                let is_oop = |value: Value| {
                    test != Test::Compare(Relation::Equal)
                        || self[value].representation == super::Representation::Oop
                };
                let is_special = |value: Value| matches!(self[value].op, Op::Special(_));
                let (of_a, of_b) = (type_of(a), type_of(b));
                let differ =
                    of_a != Type::Unknown && of_b != Type::Unknown && of_a.join(of_b) == Type::Unknown;
                let are_oops = [a, b].into_iter().any(|value| is_oop(value) || is_special(value));
                (is_own(a) && is_own(b) || differ && are_oops).then_some(false)
            }
            (Test::Compare(relation), &[a, b]) => self.range_of(a).relates(relation, self.range_of(b)),
            (Test::AnyBits, &[a, b]) => self.word_of(a).zip(self.word_of(b)).map(|(a, b)| a & b != 0),
            (Test::Overflows(binary), &[a, b]) => self.range_of_result(binary, a, b).map(|_| false),
            (Test::CompareFloats(relation), &[a, b]) => {
                let (Op::Double(a), Op::Double(b)) = (self[a].op, self[b].op) else { return None };
                Some(relation.holds_of_floats(f64::from_bits(a), f64::from_bits(b)))
            }
            _ => None,
        }
    }

    /// Whether a plain comparison tells if these are identical. Nothing is ever forwarded to an
    /// immediate, `nil`, `true` or `false`, and a value of known class is no forwarder.
    pub fn needs_no_following(&self, [a, b]: [Value; 2], type_of: impl Fn(Value) -> Type) -> bool {
        let is_fixed =
            |value: Value| matches!(self[value].op, Op::Special(_)) || type_of(value).is_immediate();
        let is_settled =
            |value: Value| matches!(self[value].op, Op::Literal(_)) || type_of(value) != Type::Unknown;
        let is_float = |value: Value| type_of(value) == Type::Class(ClassIndex::SMALL_FLOAT);
        !is_float(a)
            && !is_float(b)
            && (is_fixed(a) || is_fixed(b) || is_settled(a) && is_settled(b) && !type_of(a).is_float())
    }
}
