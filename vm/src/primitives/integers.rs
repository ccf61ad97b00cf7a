//! SmallInteger and Character primitives.

use std::cmp::Ordering;

use simoun_image::Oop;
use simoun_image::bytecode::SpecialSelector::*;
use simoun_image::primitive as number;

use super::Small;
use crate::common::arithmetic::{calculate_integers, compare_floats, satisfies};
use crate::plugin::{Answer, Failure, Plugin, primitive};
use crate::runtime::Vm;

macro_rules! arithmetic {
    ($which:ident) => {
        primitive!(|vm: &mut Vm, left: Small, right: Small| small(
            vm,
            calculate_integers($which, left.0, right.0)
        ))
    };
}

macro_rules! comparison {
    ($which:ident) => {
        primitive!(|vm: &mut Vm, left: Small, right: Oop| compare(vm, left, right)
            .map(|order| satisfies($which, order)))
    };
}

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[],
    numbered: &[
        (number::ADD, arithmetic!(Add)),
        (number::SUBTRACT, arithmetic!(Subtract)),
        (number::LESS, comparison!(Less)),
        (number::GREATER, comparison!(Greater)),
        (number::LESS_OR_EQUAL, comparison!(LessOrEqual)),
        (number::GREATER_OR_EQUAL, comparison!(GreaterOrEqual)),
        (number::EQUAL, comparison!(Equal)),
        (number::NOT_EQUAL, comparison!(NotEqual)),
        (number::MULTIPLY, arithmetic!(Multiply)),
        (number::DIVIDE, arithmetic!(Divide)),
        (number::MODULO, arithmetic!(Modulo)),
        (number::FLOOR_DIVIDE, arithmetic!(FloorDivide)),
        (
            number::QUOTIENT,
            primitive!(|vm: &mut Vm, left: Small, right: Small| small(vm, left.0.checked_div(right.0))),
        ),
        (
            number::BIT_AND,
            primitive!(|vm: &mut Vm, left: Oop, right: Oop| bitwise(vm, left, right, |a, b| a & b)),
        ),
        (
            number::BIT_OR,
            primitive!(|vm: &mut Vm, left: Oop, right: Oop| bitwise(vm, left, right, |a, b| a | b)),
        ),
        (
            number::BIT_XOR,
            primitive!(|vm: &mut Vm, left: Oop, right: Oop| bitwise(vm, left, right, |a, b| a ^ b)),
        ),
        (number::BIT_SHIFT, primitive!(bit_shift)),
        (number::MAKE_POINT, primitive!(make_point)),
        (number::HASH_MULTIPLY, primitive!(hash_multiply)),
        (number::AS_CHARACTER, primitive!(as_character)),
        (number::IMMEDIATE_AS_INTEGER, primitive!(immediate_as_integer)),
        (number::HIGH_BIT, primitive!(high_bit)),
    ],
};

/// A float is compared here if the image allows it, because its own code might round the integer.
#[inline(always)]
fn compare(vm: &Vm, left: Small, right: Oop) -> Answer<Option<Ordering>> {
    match right.as_small() {
        Some(right) => Ok(Some(left.0.cmp(&right))),
        None if vm.heap.settings.mixes_comparisons() => {
            compare_floats(&vm.heap, Oop::small(left.0), right).ok_or(Failure::BadArgument)
        }
        None => Err(Failure::BadArgument),
    }
}

#[inline(always)]
fn small(vm: &Vm, result: Option<i64>) -> Answer {
    result.and_then(|value| vm.heap.dialect.small_integer(value)).ok_or(Failure::Generic)
}

/// Takes positive LargeIntegers of up to 64 bits too, which hashes and masks often are.
#[inline(always)]
fn bitwise(vm: &mut Vm, left: Oop, right: Oop, operation: fn(u64, u64) -> u64) -> Answer {
    if left.is_small() && right.is_small() {
        return Ok(Oop::small(operation(left.untagged() as u64, right.untagged() as u64) as i64));
    }
    let (left, right) =
        vm.heap.integer_value(left).zip(vm.heap.integer_value(right)).ok_or(Failure::Generic)?;
    Ok(vm.heap.integer(operation(left, right)))
}

fn bit_shift(_: &mut Vm, value: Small, count: Small) -> Answer<i128> {
    match count.0 {
        0..64 => Ok(i128::from(value.0) << count.0),
        _ => calculate_integers(BitShift, value.0, count.0).map(i128::from).ok_or(Failure::Generic),
    }
}

fn make_point(vm: &mut Vm, x: Oop, y: Oop) -> Answer {
    let is_number = |oop: Oop| oop.is_small() || vm.heap.float_value(oop).is_some();
    if is_number(x) && is_number(y) { Ok(vm.heap.new_point(x, y)) } else { Err(Failure::Generic) }
}

fn hash_multiply(vm: &mut Vm, hash: Oop) -> Answer<u64> {
    let is_large = vm.heap.class_index(hash) == simoun_image::ClassIndex::LARGE_POSITIVE_INTEGER;
    let low_digits = || {
        Some(
            vm.heap
                .bytes(hash)
                .filter(|_| is_large)?
                .iter()
                .take(4)
                .rfold(0, |low, &digit| low << 8 | i64::from(digit)),
        )
    };
    let value = hash.as_small().or_else(low_digits).ok_or(Failure::BadReceiver)?;
    Ok((value.wrapping_mul(number::HASH_MULTIPLIER) & number::HASH_MASK) as u64)
}

fn as_character(_: &mut Vm, code: u32) -> Answer {
    if code <= Oop::MAX_CHARACTER { Ok(Oop::character(code)) } else { Err(Failure::BadReceiver) }
}

/// A float's answer has its sign where an integer's is.
fn immediate_as_integer(_: &mut Vm, immediate: Oop) -> Answer<i64> {
    match immediate.as_small_float() {
        Some(_) => Ok((immediate.bits() >> 4 << 3 | immediate.bits() >> 3 << 63) as i64 >> 3),
        None if immediate.is_immediate() => Ok(immediate.untagged()),
        None => Err(Failure::BadReceiver),
    }
}

fn high_bit(_: &mut Vm, value: Small) -> Answer<u32> {
    u64::try_from(value.0).map(|value| u64::BITS - value.leading_zeros()).or(Err(Failure::BadReceiver))
}
