//! Float primitives. Boxed and immediate floats have different numbers for the same definitions.
//!
//! A SmallInteger operand is converted for arithmetic, as the image would do. It is compared exactly,
//! unless converting it would round and the image's header asks to decide such cases itself.

use std::cmp::Ordering;

use simoun_image::bytecode::SpecialSelector::{self, *};
use simoun_image::{Heap, Oop};

use super::integers::satisfies;
use super::{Index, Small};
use crate::plugin::{Answer, Failure, Plugin, Vm, primitive};

macro_rules! arithmetic {
    ($which:ident) => {
        primitive!(|vm: &mut Vm, left: Oop, right: Oop| calculate(&mut vm.heap, $which, left, right)
            .ok_or(Failure::BadArgument))
    };
}

macro_rules! comparison {
    ($which:ident) => {
        primitive!(|vm: &mut Vm, left: Oop, right: Oop| {
            compare(&vm.heap, left, right).map(|order| satisfies($which, order)).ok_or(Failure::BadArgument)
        })
    };
}

macro_rules! function {
    ($function:ident) => {
        primitive!(|_: &mut Vm, value: f64| Ok(value.$function()))
    };
}

macro_rules! for_both_classes {
    ($(($number:literal, $definition:expr)),* ; $($others:expr),*) => {
        &[$(($number, $definition), (500 + $number, $definition),)* $($others),*]
    };
}

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[],
    numbered: for_both_classes![
        (41, arithmetic!(Add)),
        (42, arithmetic!(Subtract)),
        (43, comparison!(Less)),
        (44, comparison!(Greater)),
        (45, comparison!(LessOrEqual)),
        (46, comparison!(GreaterOrEqual)),
        (47, comparison!(Equal)),
        (48, comparison!(NotEqual)),
        (49, arithmetic!(Multiply)),
        (50, arithmetic!(Divide)),
        (51, primitive!(truncated)),
        (52, primitive!(|_: &mut Vm, value: f64| Ok(libm::modf(value).0))),
        (53, primitive!(|_: &mut Vm, value: f64| Ok(libm::frexp(value).1 - 1))),
        (54, primitive!(times_two_power)),
        (55, primitive!(square_root)),
        (56, function!(sin)),
        (57, function!(atan)),
        (58, function!(ln)),
        (59, function!(exp));
        (150, function!(cos)),
        (560, function!(cos)),
        (38, primitive!(word_at)),
        (39, primitive!(word_at_put)),
        (40, primitive!(|_: &mut Vm, value: Small| Ok(value.0 as f64)))
    ],
};

/// `None` unless both are floats or SmallIntegers, or for a division by zero.
#[inline(always)]
pub fn calculate(heap: &mut Heap, which: SpecialSelector, left: Oop, right: Oop) -> Option<Oop> {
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
pub fn compare(heap: &Heap, left: Oop, right: Oop) -> Option<Option<Ordering>> {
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

fn truncated(vm: &mut Vm, value: f64) -> Answer {
    vm.heap.dialect.small_integer(value as i64).filter(|_| !value.is_nan()).ok_or(Failure::Generic)
}

fn times_two_power(_: &mut Vm, value: f64, power: Small) -> Answer<f64> {
    Ok(libm::scalbn(value, power.0.clamp(i16::MIN.into(), i16::MAX.into()) as i32))
}

fn square_root(_: &mut Vm, value: f64) -> Answer<f64> {
    if value < 0.0 { Err(Failure::Generic) } else { Ok(value.sqrt()) }
}

/// The image counts from the most significant word.
fn word_at(_: &mut Vm, value: f64, index: Index) -> Answer<u32> {
    [(value.to_bits() >> 32) as u32, value.to_bits() as u32].get(index.0).copied().ok_or(Failure::BadIndex)
}

fn word_at_put(vm: &mut Vm, float: Oop, index: Index, word: u32) -> Answer<u32> {
    if float.is_immediate() || vm.heap.float_value(float).is_none() {
        return Err(Failure::BadReceiver);
    }
    let words = vm.heap.elements_mut::<u32>(float).ok_or(Failure::NoModification)?;
    *words.iter_mut().rev().nth(index.0).ok_or(Failure::BadIndex)? = word;
    Ok(word)
}
