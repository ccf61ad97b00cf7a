//! The arithmetic that the interpreter's special selectors and the primitives share.
//!
//! A SmallInteger that meets a float is converted, as the image would do. It is compared exactly,
//! unless converting it would round and the image's header asks to decide such cases itself.

use std::cmp::Ordering;

use simoun_image::bytecode::SpecialSelector::{self, *};
use simoun_image::{Heap, Oop};

/// `None` where the answer is not a machine integer, or there is none.
#[inline(always)]
pub fn calculate_integers(which: SpecialSelector, left: i64, right: i64) -> Option<i64> {
    let rounds_up = |remainder: i64| remainder != 0 && (remainder < 0) != (right < 0);
    match which {
        Add => Some(left + right),
        Subtract => Some(left - right),
        Multiply => left.checked_mul(right),
        Divide => (left.checked_rem(right)? == 0).then(|| left / right),
        Modulo => {
            left.checked_rem(right).map(|remainder| remainder + if rounds_up(remainder) { right } else { 0 })
        }
        FloorDivide => {
            left.checked_rem(right).map(|remainder| left / right - i64::from(rounds_up(remainder)))
        }
        BitAnd => Some(left & right),
        BitOr => Some(left | right),
        BitShift if right < 0 => Some(left >> (-right).min(63)),
        BitShift => (right < 64).then(|| left << right).filter(|shifted| shifted >> right == left),
        _ => None,
    }
}

/// Whether a comparison holds. NaN has no order, and differs from everything.
#[inline(always)]
pub fn satisfies(which: SpecialSelector, order: Option<Ordering>) -> bool {
    order.map_or(which == NotEqual, |order| match which {
        Less => order.is_lt(),
        Greater => order.is_gt(),
        LessOrEqual => order.is_le(),
        GreaterOrEqual => order.is_ge(),
        Equal => order.is_eq(),
        _ => order.is_ne(),
    })
}

/// `None` unless both are floats or SmallIntegers, or for a division by zero.
#[inline(always)]
pub fn calculate_floats(heap: &mut Heap, which: SpecialSelector, left: Oop, right: Oop) -> Option<Oop> {
    let number = |oop: Oop| oop.as_small().map(|integer| integer as f64).or_else(|| heap.float_value(oop));
    let (left, right) = (number(left)?, number(right)?);
    let result = match which {
        Add => left + right,
        Subtract => left - right,
        Multiply => left * right,
        _ => (right != 0.0).then_some(left / right)?,
    };
    Some(heap.float(result))
}

/// `None` unless one is a float and the other a float or a SmallInteger, and it is ours to say.
#[inline]
pub fn compare_floats(heap: &Heap, left: Oop, right: Oop) -> Option<Option<Ordering>> {
    // Rounding the integer can only make it equal to the float, which is then a whole number.
    let mixed = |integer: i64, float: f64| {
        let is_ours =
            integer.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS || heap.settings.mixes_comparisons();
        let order = (integer as f64).partial_cmp(&float);
        is_ours.then(|| order.map(|order| order.then_with(|| integer.cmp(&(float as i64)))))
    };
    Some(match (left.as_small(), right.as_small()) {
        (Some(left), _) => mixed(left, heap.float_value(right)?)?,
        (_, Some(right)) => mixed(right, heap.float_value(left)?)?.map(Ordering::reverse),
        _ => heap.float_value(left)?.partial_cmp(&heap.float_value(right)?),
    })
}
