//! Float primitives. Boxed and immediate floats have different numbers for the same definitions.

use simoun_image::Oop;
use simoun_image::bytecode::SpecialSelector::*;
use simoun_image::primitive as number;

use super::{Index, Small};
use crate::common::arithmetic::{calculate_floats, compare_floats, satisfies};
use crate::plugin::{Answer, Failure, Plugin, primitive};
use crate::runtime::Vm;

macro_rules! arithmetic {
    ($which:ident) => {
        primitive!(|vm: &mut Vm, left: Oop, right: Oop| calculate_floats(&mut vm.heap, $which, left, right)
            .ok_or(Failure::BadArgument))
    };
}

macro_rules! comparison {
    ($which:ident) => {
        primitive!(|vm: &mut Vm, left: Oop, right: Oop| {
            compare_floats(&vm.heap, left, right)
                .map(|order| satisfies($which, order))
                .ok_or(Failure::BadArgument)
        })
    };
}

macro_rules! function {
    ($function:ident) => {
        primitive!(|_: &mut Vm, value: f64| Ok(value.$function()))
    };
}

macro_rules! for_both_classes {
    ($(($number:expr, $definition:expr)),* ; $($others:expr),*) => {
        &[$(($number, $definition), (number::SMALL_FLOAT_OFFSET + $number, $definition),)* $($others),*]
    };
}

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[],
    numbered: for_both_classes![
        (number::FLOAT_ADD, arithmetic!(Add)),
        (number::FLOAT_SUBTRACT, arithmetic!(Subtract)),
        (number::FLOAT_LESS, comparison!(Less)),
        (number::FLOAT_GREATER, comparison!(Greater)),
        (number::FLOAT_LESS_OR_EQUAL, comparison!(LessOrEqual)),
        (number::FLOAT_GREATER_OR_EQUAL, comparison!(GreaterOrEqual)),
        (number::FLOAT_EQUAL, comparison!(Equal)),
        (number::FLOAT_NOT_EQUAL, comparison!(NotEqual)),
        (number::FLOAT_MULTIPLY, arithmetic!(Multiply)),
        (number::FLOAT_DIVIDE, arithmetic!(Divide)),
        (number::FLOAT_TRUNCATED, primitive!(truncated)),
        (number::FLOAT_FRACTION, primitive!(|_: &mut Vm, value: f64| Ok(libm::modf(value).0))),
        (number::FLOAT_EXPONENT, primitive!(|_: &mut Vm, value: f64| Ok(libm::frexp(value).1 - 1))),
        (number::FLOAT_TIMES_TWO_POWER, primitive!(times_two_power)),
        (number::FLOAT_SQUARE_ROOT, primitive!(square_root)),
        (number::FLOAT_SINE, function!(sin)),
        (number::FLOAT_ARC_TAN, function!(atan)),
        (number::FLOAT_LN, function!(ln)),
        (number::FLOAT_EXP, function!(exp));
        (number::FLOAT_COSINE, function!(cos)),
        (number::SMALL_FLOAT_COSINE, function!(cos)),
        (number::FLOAT_WORD_AT, primitive!(word_at)),
        (number::FLOAT_WORD_AT_PUT, primitive!(word_at_put)),
        (number::AS_FLOAT, primitive!(|_: &mut Vm, value: Small| Ok(value.0 as f64)))
    ],
};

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
