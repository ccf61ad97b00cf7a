//! Numbers as JavaScript reads and prints them, where a whole Float is an Integer.

use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, Proxy};

use super::strings::Text;

const BASES: std::ops::RangeInclusive<u32> = 2..=36;

fn number(heap: &mut Heap, value: f64) -> Oop {
    if value == value as i64 as f64 && value.abs() < i64::MAX as f64 {
        heap.integer(value as i64)
    } else {
        heap.float(value)
    }
}

fn value_of(heap: &Heap, number: Oop) -> Answer<f64> {
    number.as_small().map(|it| it as f64).or(heap.float_value(number)).ok_or(Failure::BadArgument)
}

pub fn raised_to(vm: &mut Proxy, base: Oop, exponent: Oop) -> Answer {
    let power = libm::pow(value_of(vm.heap(), base)?, value_of(vm.heap(), exponent)?);
    Ok(number(vm.heap_mut(), power))
}

pub fn at_random(_: &mut Proxy, limit: u32) -> Answer<u64> {
    let random = getrandom::u64().or(Err(Failure::OperationFailed))?;
    Ok(random.checked_rem(limit.into()).ok_or(Failure::BadReceiver)? + 1)
}

pub fn parse(vm: &mut Proxy, text: Text) -> Answer {
    let text = text.to_string();
    let is_decimal = text.trim_start_matches('-').starts_with(|it: char| it.is_ascii_digit())
        && text.ends_with(|it: char| it.is_ascii_digit());
    let value = match text.split_once('r') {
        Some((base, digits)) => (base.parse().ok().filter(|base| BASES.contains(base)))
            .and_then(|base| i64::from_str_radix(digits, base).ok())
            .map(|integer| integer as f64),
        None if is_decimal || ["NaN", "Infinity", "-Infinity"].contains(&&*text) => text.parse().ok(),
        None => None,
    };
    Ok(number(vm.heap_mut(), value.ok_or(Failure::BadReceiver)?))
}

pub fn print(vm: &mut Proxy, number: Oop, base: u32) -> Answer<String> {
    match (number.as_small(), vm.heap().float_value(number)) {
        (Some(integer), _) if base == 10 => Ok(integer.to_string()),
        (Some(integer), _) if BASES.contains(&base) => {
            let digits = dashu_int::IBig::from(integer).in_radix(base as u8).to_string();
            Ok(format!("{base}r{digits}"))
        }
        (_, Some(float)) if base == 10 => Ok(print_float(float)),
        _ => Err(Failure::BadArgument),
    }
}

fn print_float(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        f64::INFINITY => value.to_string().replace("inf", "Infinity"),
        1e21.. => format!("{value:e}").replace('e', "e+"),
        ..1e-6 => format!("{value:e}"),
        _ => value.to_string(),
    }
}
