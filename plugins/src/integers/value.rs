//! Integers of any size, to and from the heap.

use dashu_int::{IBig, Sign, UBig};
use simoun_image::{ClassIndex, Format, Heap, Oop};
use simoun_vm::plugin::{Answer, Failure};

use crate::objects::require;

/// A LargeInteger's sign and its bytes, least significant first, without leading zeros.
#[inline]
pub fn digits(heap: &Heap, integer: Oop) -> Answer<(Sign, &[u8])> {
    let sign = match heap.class_index(integer) {
        ClassIndex::LARGE_POSITIVE_INTEGER => Sign::Positive,
        ClassIndex::LARGE_NEGATIVE_INTEGER => Sign::Negative,
        _ => return Err(Failure::BadArgument),
    };
    let bytes = heap.bytes(integer).ok_or(Failure::BadArgument)?;
    Ok((sign, &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]))
}

/// Lends the sign and digits of a small or a large integer.
#[inline]
pub fn with_digits<R>(heap: &Heap, integer: Oop, work: impl FnOnce(Sign, &[u8]) -> R) -> Answer<R> {
    let Some(small) = integer.as_small() else {
        return digits(heap, integer).map(|(sign, bytes)| work(sign, bytes));
    };
    let magnitude = small.unsigned_abs();
    Ok(work(Sign::from(small < 0), &magnitude.to_le_bytes()[..8 - magnitude.leading_zeros() as usize / 8]))
}

/// The value of an integer of up to 15 bytes, two of which can be added without overflow.
#[inline]
pub fn narrow(heap: &Heap, integer: Oop) -> Option<i128> {
    if let Some(small) = integer.as_small() {
        return Some(small.into());
    }
    let (sign, bytes) = digits(heap, integer).ok()?;
    // Two overlapping loads, where a copy of variable length would be a call.
    let magnitude = match (bytes.len(), bytes.first_chunk(), bytes.last_chunk()) {
        (16.., ..) => return None,
        (length, Some(&low), Some(&high)) => {
            i128::from(u64::from_le_bytes(low)) | i128::from(u64::from_le_bytes(high)) << (8 * (length - 8))
        }
        _ => bytes.iter().rfold(0, |value, &byte| value << 8 | i128::from(byte)),
    };
    Some(if sign == Sign::Negative { -magnitude } else { magnitude })
}

pub fn parts(heap: &Heap, integer: Oop) -> Answer<(Sign, UBig)> {
    with_digits(heap, integer, |sign, bytes| (sign, UBig::from_le_bytes(bytes)))
}

pub fn value(heap: &Heap, integer: Oop) -> Answer<IBig> {
    parts(heap, integer).map(|(sign, magnitude)| IBig::from_parts(sign, magnitude))
}

pub fn require_room(heap: &Heap, bytes: usize) -> Answer<()> {
    require(heap.has_room_for(Format::BYTES, bytes), Failure::NoMemory)
}

pub fn answer(heap: &mut Heap, value: &IBig) -> Answer {
    let (sign, words) = value.as_sign_words();
    answer_words(heap, sign, words)
}

/// A SmallInteger if it fits, and otherwise a normalised LargeInteger.
pub fn answer_words(heap: &mut Heap, sign: Sign, words: &[u64]) -> Answer {
    let top = words.iter().rposition(|&word| word != 0).unwrap_or(0);
    if top == 0 {
        let magnitude = i128::from(words.first().copied().unwrap_or(0));
        return Ok(heap.integer(if sign == Sign::Negative { -magnitude } else { magnitude }));
    }
    let bytes = &bytemuck::cast_slice(words)[..8 * (top + 1) - words[top].leading_zeros() as usize / 8];
    require_room(heap, bytes.len())?;
    let class = match sign {
        Sign::Positive => ClassIndex::LARGE_POSITIVE_INTEGER,
        Sign::Negative => ClassIndex::LARGE_NEGATIVE_INTEGER,
    };
    Ok(heap.new_bytes(class, bytes))
}
