//! Reads number literals: `42`, `16rFF`, `1e6`, `2.5e-3`, `2r1.1`.

use super::error::{Checked, complain};
use super::syntax::Constant;

/// Converting digits takes quadratic time, so their count is limited.
const MAX_DIGITS: usize = 10_000;
/// Enough for the smallest Float in radix 2.
const MAX_EXPONENT: i32 = 1100;
/// Enough for the mantissa of a Float in radix 2.
const SIGNIFICANT_DIGITS: usize = 64;

/// Reads the number that starts with the digit at `start`, and answers it with its end.
pub fn read(source: &[u8], start: usize) -> Checked<(Constant, usize)> {
    let mut reader = Reader { source, position: start };
    let mut radix = 10;
    let mut digits = reader.digits(radix);
    let mut negative = false;
    if reader.skip(b"r") {
        radix = saturated(&digits) as u32;
        if !(2..=36).contains(&radix) {
            return complain(start, "a radix must be between 2 and 36");
        }
        negative = reader.skip(b"-");
        digits = reader.digits(radix);
        if digits.is_empty() {
            return complain(reader.position, format!("expected a digit in radix {radix}"));
        }
    }
    let fraction = reader.digits_after(b".", radix);
    let exponent = saturated(&reader.digits_after(b"e", 10)) - saturated(&reader.digits_after(b"e-", 10));
    if !reader.digits_after(b"s", 10).is_empty() {
        return complain(start, "scaled decimals are not supported");
    }
    if digits.len() + fraction.len() > MAX_DIGITS {
        return complain(start, format!("a number may have at most {MAX_DIGITS} digits"));
    }
    if exponent.abs() > MAX_EXPONENT {
        return complain(start, format!("an exponent may be at most {MAX_EXPONENT}"));
    }
    let number = if fraction.is_empty() && exponent >= 0 {
        digits.resize(digits.len() + exponent as usize, 0);
        Constant::Integer { negative: false, magnitude: magnitude(&digits, radix) }
    } else {
        digits.extend(&fraction);
        Constant::Float(float(&digits, radix, exponent - fraction.len() as i32).to_bits())
    };
    Ok((if negative { number.negated() } else { number }, reader.position))
}

struct Reader<'a> {
    source: &'a [u8],
    position: usize,
}

impl Reader<'_> {
    fn skip(&mut self, prefix: &[u8]) -> bool {
        let found = self.source[self.position..].starts_with(prefix);
        self.position += if found { prefix.len() } else { 0 };
        found
    }

    /// Digits above 9 are capitals, which leaves `e` to mark the exponent.
    fn digits(&mut self, radix: u32) -> Vec<u8> {
        let value = |&byte: &u8| char::from(byte).to_digit(radix).filter(|_| !byte.is_ascii_lowercase());
        let digits: Vec<u8> = self.source[self.position..].iter().map_while(value).map(|d| d as u8).collect();
        self.position += digits.len();
        digits
    }

    /// Leaves `prefix` unread unless digits follow it.
    fn digits_after(&mut self, prefix: &[u8], radix: u32) -> Vec<u8> {
        let start = self.position;
        let digits = if self.skip(prefix) { self.digits(radix) } else { Vec::new() };
        if digits.is_empty() {
            self.position = start;
        }
        digits
    }
}

fn saturated(digits: &[u8]) -> i32 {
    digits.iter().fold(0, |value, &digit| (value * 10 + i32::from(digit)).min(1_000_000))
}

fn magnitude(digits: &[u8], radix: u32) -> Vec<u8> {
    /// This many digits of any radix, times a byte, fit 64 bits.
    const GROUP: usize = 10;
    let (mut bytes, radix) = (Vec::new(), u64::from(radix));
    for group in digits.chunks(GROUP) {
        let scale = radix.pow(group.len() as u32);
        let mut carry = group.iter().fold(0, |value, &digit| value * radix + u64::from(digit));
        for byte in &mut bytes {
            carry += u64::from(*byte) * scale;
            *byte = carry as u8;
            carry >>= 8;
        }
        while carry > 0 {
            bytes.push(carry as u8);
            carry >>= 8;
        }
    }
    bytes
}

fn float(digits: &[u8], radix: u32, exponent: i32) -> f64 {
    if radix == 10 {
        let digits: String = digits.iter().map(|digit| char::from(b'0' + digit)).collect();
        return format!("{digits}e{exponent}").parse().unwrap_or(f64::NAN);
    }
    // More digits than a Float can tell apart would only make the mantissa overflow.
    let Some(first) = digits.iter().position(|&digit| digit != 0) else { return 0.0 };
    let (kept, dropped) = digits[first..].split_at(SIGNIFICANT_DIGITS.min(digits.len() - first));
    let (radix, exponent) = (f64::from(radix), exponent + dropped.len() as i32);
    let mantissa = kept.iter().fold(0.0, |value, &digit| value * radix + f64::from(digit));
    // Scaling in two steps reaches the subnormal numbers.
    mantissa * radix.powi(exponent / 2) * radix.powi(exponent - exponent / 2)
}
