//! The LargeIntegers plugin, and the numbered primitives of large integers.
//!
//! The numbered ones take operands of any size, where other VMs fail beyond 64 bits and leave the
//! image to reach the same answer through the plugin. Every answer is normalised.

mod montgomery;
mod short;
mod value;

use std::cmp::Ordering;

use dashu_int::ops::{BitTest, DivRem};
use dashu_int::{IBig, Sign};
use simoun_image::primitive as number;
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

use self::value::{answer, answer_words, narrow, parts, require_room, value, with_digits};
use crate::objects::require;

macro_rules! comparison {
    ($test:ident) => {
        primitive!(
            |vm: &mut Proxy, left: Oop, right: Oop| compare(vm.heap(), left, right).map(Ordering::$test)
        )
    };
}

pub const PLUGIN: Plugin = Plugin {
    name: "LargeIntegers",
    named: &[
        ("primAnyBitFromTo", primitive!(any_bit)),
        ("primDigitAdd", primitive!(add_magnitudes)),
        ("primDigitBitAnd", primitive!(bit_and)),
        ("primDigitBitOr", primitive!(bit_or)),
        ("primDigitBitShiftMagnitude", primitive!(shift_magnitude)),
        ("primDigitBitXor", primitive!(bit_xor)),
        (
            "primDigitCompare",
            primitive!(|vm: &mut Proxy, left: Oop, right: Oop| Ok(
                compare_magnitudes(vm.heap(), left, right)? as i8
            )),
        ),
        ("primDigitDivNegative", primitive!(divide_magnitudes)),
        ("primDigitMultiplyNegative", primitive!(multiply_magnitudes)),
        ("primDigitSubtract", primitive!(subtract_magnitudes)),
        ("primMontgomeryDigitLength", primitive!(|_: &mut Proxy, _: Oop| Ok(montgomery::DIGIT_BITS))),
        ("primMontgomeryTimesModulo", primitive!(montgomery_multiply)),
        ("primNormalizeNegative", primitive!(normalize)),
        ("primNormalizePositive", primitive!(normalize)),
    ],
    numbered: &[
        (number::LARGE_REMAINDER, primitive!(remainder)),
        (number::LARGE_ADD, primitive!(add)),
        (number::LARGE_SUBTRACT, primitive!(subtract)),
        (number::LARGE_LESS, comparison!(is_lt)),
        (number::LARGE_GREATER, comparison!(is_gt)),
        (number::LARGE_LESS_OR_EQUAL, comparison!(is_le)),
        (number::LARGE_GREATER_OR_EQUAL, comparison!(is_ge)),
        (number::LARGE_EQUAL, comparison!(is_eq)),
        (number::LARGE_NOT_EQUAL, comparison!(is_ne)),
        (number::LARGE_MULTIPLY, primitive!(multiply)),
        (number::LARGE_DIVIDE, primitive!(divide_exactly)),
        (number::LARGE_MODULO, primitive!(modulo)),
        (number::LARGE_FLOOR_DIVIDE, primitive!(floor_divide)),
        (number::LARGE_QUOTIENT, primitive!(quotient)),
        (number::LARGE_BIT_AND, primitive!(bit_and)),
        (number::LARGE_BIT_OR, primitive!(bit_or)),
        (number::LARGE_BIT_XOR, primitive!(bit_xor)),
        (number::LARGE_BIT_SHIFT, primitive!(shift)),
    ],
};

/// Tries the operation in 128 bits, and then at any size.
#[inline(always)]
fn arithmetic(
    vm: &mut Proxy,
    (left, right): (Oop, Oop),
    in_128_bits: impl FnOnce(i128, i128) -> Option<i128>,
    at_any_size: impl FnOnce(IBig, IBig) -> IBig,
) -> Answer {
    let heap = vm.heap_mut();
    if let Some(result) = narrow(heap, left).and_then(|left| in_128_bits(left, narrow(heap, right)?)) {
        return Ok(heap.integer(result));
    }
    let result = at_any_size(value(heap, left)?, value(heap, right)?);
    answer(heap, &result)
}

fn add(vm: &mut Proxy, left: Oop, right: Oop) -> Answer {
    arithmetic(vm, (left, right), i128::checked_add, |l, r| l + r)
}

fn subtract(vm: &mut Proxy, left: Oop, right: Oop) -> Answer {
    arithmetic(vm, (left, right), i128::checked_sub, |l, r| l - r)
}

fn multiply(vm: &mut Proxy, left: Oop, right: Oop) -> Answer {
    let heap = vm.heap_mut();
    if let Some(product) = narrow(heap, left).and_then(|left| left.checked_mul(narrow(heap, right)?)) {
        return Ok(heap.integer(product));
    }
    multiply_magnitudes_as(heap, left, right, |left, right| left * right)
}

/// The product of two magnitudes, with a sign that is worked out from theirs.
fn multiply_magnitudes_as(
    heap: &mut Heap,
    left: Oop,
    right: Oop,
    sign: impl FnOnce(Sign, Sign) -> Sign,
) -> Answer {
    require_room(heap, heap.footprint(left) + heap.footprint(right))?;
    let mut words = short::Words::new();
    let (sign, is_short) = with_digits(heap, left, |left_sign, left| {
        with_digits(heap, right, |right_sign, right| {
            (sign(left_sign, right_sign), short::multiply(left, right, &mut words))
        })
    })??;
    if is_short {
        return answer_words(heap, sign, &words);
    }
    let product = parts(heap, left)?.1 * parts(heap, right)?.1;
    answer_words(heap, sign, product.as_words())
}

fn bit_and(vm: &mut Proxy, left: Oop, right: Oop) -> Answer {
    arithmetic(vm, (left, right), |l, r| Some(l & r), |l, r| l & r)
}

fn bit_or(vm: &mut Proxy, left: Oop, right: Oop) -> Answer {
    arithmetic(vm, (left, right), |l, r| Some(l | r), |l, r| l | r)
}

fn bit_xor(vm: &mut Proxy, left: Oop, right: Oop) -> Answer {
    arithmetic(vm, (left, right), |l, r| Some(l ^ r), |l, r| l ^ r)
}

fn divisor(heap: &Heap, integer: Oop) -> Answer<Oop> {
    require(with_digits(heap, integer, |_, digits| !digits.is_empty())?, Failure::Generic)?;
    Ok(integer)
}

fn quotient(vm: &mut Proxy, left: Oop, right: Oop) -> Answer {
    arithmetic(vm, (left, divisor(vm.heap(), right)?), i128::checked_div, |l, r| l / r)
}

fn remainder(vm: &mut Proxy, left: Oop, right: Oop) -> Answer {
    arithmetic(vm, (left, divisor(vm.heap(), right)?), i128::checked_rem, |l, r| l % r)
}

/// Whether truncating, which left this remainder, rounded the quotient up.
fn rounded_up<T: PartialOrd + Default>(remainder: &T, divisor: &T) -> bool {
    let zero = T::default();
    *remainder != zero && (*remainder < zero) != (*divisor < zero)
}

fn floor_divide(vm: &mut Proxy, left: Oop, right: Oop) -> Answer {
    let in_128_bits = |l: i128, r: i128| Some(l / r - i128::from(rounded_up(&(l % r), &r)));
    arithmetic(vm, (left, divisor(vm.heap(), right)?), in_128_bits, |l, r| {
        let (quotient, remainder) = l.div_rem(&r);
        quotient - u8::from(rounded_up(&remainder, &r))
    })
}

fn modulo(vm: &mut Proxy, left: Oop, right: Oop) -> Answer {
    fn floored<T: PartialOrd + Default + std::ops::Add<Output = T>>(remainder: T, divisor: T) -> T {
        if rounded_up(&remainder, &divisor) { remainder + divisor } else { remainder }
    }
    arithmetic(
        vm,
        (left, divisor(vm.heap(), right)?),
        |l, r| Some(floored(l % r, r)),
        |l, r| floored(l % &r, r),
    )
}

/// Only for narrow operands: when a long division is not exact, the image would repeat it.
fn divide_exactly(vm: &mut Proxy, left: Oop, right: Oop) -> Answer<i128> {
    let (left, right) = narrow(vm.heap(), left).zip(narrow(vm.heap(), right)).ok_or(Failure::BadArgument)?;
    left.checked_div(right).filter(|quotient| quotient * right == left).ok_or(Failure::Generic)
}

fn compare_magnitudes(heap: &Heap, left: Oop, right: Oop) -> Answer<Ordering> {
    with_digits(heap, left, |_, left| {
        with_digits(heap, right, |_, right| {
            left.len().cmp(&right.len()).then_with(|| left.iter().rev().cmp(right.iter().rev()))
        })
    })?
}

fn compare(heap: &Heap, left: Oop, right: Oop) -> Answer<Ordering> {
    let is_negative =
        |integer| with_digits(heap, integer, |sign, digits| sign == Sign::Negative && !digits.is_empty());
    match (is_negative(left)?, is_negative(right)?) {
        (false, false) => compare_magnitudes(heap, left, right),
        (true, true) => compare_magnitudes(heap, right, left),
        (left, right) => Ok(right.cmp(&left)),
    }
}

/// To the right, it rounds down.
fn shifted(heap: &Heap, value: IBig, count: i64) -> Answer<IBig> {
    let distance = count.unsigned_abs() as usize;
    if count < 0 || value.is_zero() {
        return Ok(value >> distance);
    }
    require_room(heap, (value.bit_len() + distance) / 8)?;
    Ok(value << distance)
}

fn shift(vm: &mut Proxy, integer: Oop, count: i64) -> Answer {
    let result = shifted(vm.heap(), value(vm.heap(), integer)?, count)?;
    answer(vm.heap_mut(), &result)
}

fn shift_magnitude(vm: &mut Proxy, integer: Oop, count: i64) -> Answer {
    let (sign, magnitude) = parts(vm.heap(), integer)?;
    let result = shifted(vm.heap(), magnitude.into(), count)? * sign;
    answer(vm.heap_mut(), &result)
}

/// The answer has the receiver's sign.
fn add_magnitudes(vm: &mut Proxy, left: Oop, right: Oop) -> Answer {
    let ((sign, left), (_, right)) = (parts(vm.heap(), left)?, parts(vm.heap(), right)?);
    answer(vm.heap_mut(), &IBig::from_parts(sign, left + right))
}

/// The answer has the receiver's sign, unless the argument's magnitude is greater.
fn subtract_magnitudes(vm: &mut Proxy, left: Oop, right: Oop) -> Answer {
    let ((sign, left), (_, right)) = (parts(vm.heap(), left)?, parts(vm.heap(), right)?);
    answer(vm.heap_mut(), &((IBig::from(left) - right) * sign))
}

fn multiply_magnitudes(vm: &mut Proxy, left: Oop, right: Oop, negative: bool) -> Answer {
    multiply_magnitudes_as(vm.heap_mut(), left, right, |_, _| negative.into())
}

/// Answers the quotient, and the remainder with the receiver's sign.
fn divide_magnitudes(vm: &mut Proxy, left: Oop, right: Oop, negative: bool) -> Answer {
    let heap = vm.heap_mut();
    let ((sign, left), (_, right)) = (parts(heap, left)?, parts(heap, divisor(heap, right)?)?);
    let (quotient, remainder) = left.div_rem(right);
    let both = [
        answer(heap, &IBig::from_parts(negative.into(), quotient))?,
        answer(heap, &IBig::from_parts(sign, remainder))?,
    ];
    Ok(heap.new_array(&both))
}

fn montgomery_multiply(vm: &mut Proxy, left: Oop, right: Oop, modulus: Oop, inverse: u32) -> Answer {
    let magnitude = |integer| parts(vm.heap(), integer).map(|(_, magnitude)| magnitude);
    let product = montgomery::multiply(magnitude(left)?, &magnitude(right)?, &magnitude(modulus)?, inverse);
    answer(vm.heap_mut(), &product.ok_or(Failure::BadArgument)?.into())
}

fn normalize(vm: &mut Proxy, integer: Oop) -> Answer {
    let heap = vm.heap_mut();
    let is_trimmed = value::digits(heap, integer)?.1.len() == heap.element_count(integer);
    let is_large = heap.integer_value(integer).and_then(|value| heap.dialect.small_integer(value)).is_none();
    if is_trimmed && is_large { Ok(integer) } else { answer(heap, &value(heap, integer)?) }
}

/// Whether the magnitude has any of the bits from `first` to `last`, which count from one.
fn any_bit(vm: &mut Proxy, integer: Oop, first: usize, last: usize) -> Answer<bool> {
    require(first > 0 && last > 0, Failure::BadArgument)?;
    with_digits(vm.heap(), integer, |_, digits| {
        (first - 1..last.min(8 * digits.len())).any(|bit| digits[bit / 8] >> (bit % 8) & 1 != 0)
    })
}
