//! Comparing, searching and hashing bytes, where a table says which bytes count as the same.

use std::cmp::Ordering;

use simoun_image::primitive::{HASH_MASK, HASH_MULTIPLIER};

use crate::simd::vectorised;

pub type Table = [u8; 256];

/// How many leading bytes are identical.
#[inline(always)]
fn common_prefix(left: &[u8], right: &[u8]) -> usize {
    fn equal_chunks<const N: usize>(left: &[u8], right: &[u8]) -> usize {
        N * left.as_chunks::<N>().0.iter().zip(right.as_chunks::<N>().0).take_while(|(l, r)| l == r).count()
    }
    let mut length = equal_chunks::<32>(left, right);
    length += equal_chunks::<8>(&left[length..], &right[length..]);
    length + equal_chunks::<1>(&left[length..], &right[length..])
}

#[inline]
pub fn compare(left: &[u8], right: &[u8], order: &Table) -> Ordering {
    let mut index = 0;
    while let (Some(&l), Some(&r)) = (left.get(index), right.get(index)) {
        match order[l as usize].cmp(&order[r as usize]) {
            Ordering::Equal => index += 1,
            unequal => return unequal,
        }
        // Identical bytes collate alike whatever the table, so runs of them can be skipped.
        if index % 8 == 1 {
            index += common_prefix(&left[index..], &right[index..]);
        }
    }
    left.len().cmp(&right.len())
}

/// The first byte whose entry in `set` is not zero.
pub fn find_member(bytes: &[u8], set: &Table) -> Option<usize> {
    // One branch for eight bytes.
    let has_none = |group: &&[u8; 8]| group.iter().fold(0, |any, &byte| any | set[byte as usize]) == 0;
    let skipped = 8 * bytes.as_chunks().0.iter().take_while(has_none).count();
    bytes[skipped..].iter().position(|&byte| set[byte as usize] != 0).map(|offset| skipped + offset)
}

pub fn find_substring(key: &[u8], body: &[u8], table: &Table) -> Option<usize> {
    /// Below this, studying the table costs more than it saves.
    const LONG_BODY: usize = 32;
    let class = |byte: u8| table[byte as usize];
    let (&first, &last) = (key.first()?, key.last()?);
    let starts = body.len().checked_sub(key.len())? + 1;
    let matches_at = |&start: &usize| key.iter().zip(&body[start..]).all(|(&k, &b)| class(k) == class(b));
    if starts < LONG_BODY {
        return (0..starts).find(|start| class(body[*start]) == class(first) && matches_at(start));
    }
    vectorised(
        #[inline(always)]
        || {
            let mut start = 0;
            if let (Some(firsts), Some(lasts)) = (spellings(first, table), spellings(last, table)) {
                // Test many places at once for the key's two ends, and look closer only where both fit.
                let is = |byte: u8, [one, other]: [u8; 2]| u8::from(byte == one) | u8::from(byte == other);
                let (heads, tails) =
                    (body[..starts].as_chunks::<32>().0, body[key.len() - 1..].as_chunks::<32>().0);
                for (heads, tails) in heads.iter().zip(tails) {
                    let fits = |place: usize| is(heads[place], firsts) & is(tails[place], lasts);
                    if (0..32).fold(0, |any, place| any | fits(place)) != 0
                        && let Some(found) = (start..start + 32).find(matches_at)
                    {
                        return Some(found);
                    }
                    start += 32;
                }
            }
            (start..starts).find(matches_at)
        },
    )
}

/// The bytes that match `byte`, unless there are more than two: usually its upper and lower case.
#[inline(always)]
fn spellings(byte: u8, table: &Table) -> Option<[u8; 2]> {
    let (mut count, mut sum) = (0u8, 0u8);
    for (index, &class) in table.iter().enumerate() {
        let matches = class == table[byte as usize];
        count = count.wrapping_add(matches.into());
        sum = sum.wrapping_add(if matches { index as u8 } else { 0 });
    }
    match count {
        1 => Some([byte, byte]),
        2 => Some([byte, sum.wrapping_sub(byte)]),
        _ => None,
    }
}

/// `hash := (hash + byte) * 1664525` for each byte, to 28 bits.
pub fn hash(bytes: &[u8], initial: u32) -> u32 {
    // Unrolled, the steps over a block are a dot product with powers of the multiplier.
    const BLOCK: usize = 64;
    const POWERS: [u32; BLOCK] = {
        let mut powers = [0; BLOCK];
        let mut index = 0;
        while index < BLOCK {
            powers[index] = (HASH_MULTIPLIER as u32).wrapping_pow((BLOCK - index) as u32);
            index += 1;
        }
        powers
    };
    #[inline(always)]
    fn absorb<const N: usize>(hash: u32, bytes: &[u8]) -> (u32, &[u8]) {
        let (blocks, rest) = bytes.as_chunks::<N>();
        let powers = &POWERS[BLOCK - N..];
        let step = |hash: u32, block: &[u8; N]| {
            let terms = block.iter().zip(powers).map(|(&byte, power)| power.wrapping_mul(byte.into()));
            terms.fold(0, u32::wrapping_add).wrapping_add(hash.wrapping_mul(powers[0]))
        };
        (blocks.iter().fold(hash, step), rest)
    }
    if bytes.len() < 16 {
        return absorb::<1>(initial, bytes).0 & HASH_MASK as u32;
    }
    vectorised(
        #[inline(always)]
        || {
            let (hash, rest) = absorb::<BLOCK>(initial, bytes);
            let (hash, rest) = absorb::<8>(hash, rest);
            absorb::<1>(hash, rest).0 & HASH_MASK as u32
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn text(longest: usize) -> impl Strategy<Value = Vec<u8>> {
        prop::collection::vec(prop::sample::select(&b"aaaaAbB"[..]), 0..longest)
    }

    fn tables() -> impl Strategy<Value = Table> {
        let foldings: [fn(u8) -> u8; 3] = [|byte| byte, |byte| byte.to_ascii_uppercase(), |byte| byte % 4];
        prop::sample::select(foldings.map(|fold| std::array::from_fn(|byte| fold(byte as u8))).to_vec())
    }

    fn translated(bytes: &[u8], table: &Table) -> Vec<u8> {
        bytes.iter().map(|&byte| table[byte as usize]).collect()
    }

    proptest! {
        #![proptest_config(crate::tests::seeded(1000))]
        #[test]
        fn compares_as_the_translated_strings_do(prefix in text(100), left in text(4), right in text(4), table in tables()) {
            let (left, right) = ([&prefix[..], &left].concat(), [&prefix[..], &right].concat());
            prop_assert_eq!(compare(&left, &right, &table), translated(&left, &table).cmp(&translated(&right, &table)));
        }

        #[test]
        fn finds_the_first_match(key in text(8), body in text(300), table in tables()) {
            let expected = memchr::memmem::find(&translated(&body, &table), &translated(&key, &table));
            prop_assert_eq!(find_substring(&key, &body, &table), expected.filter(|_| !key.is_empty()));
        }

        #[test]
        fn hashes_as_the_image_does(bytes in prop::collection::vec(any::<u8>(), 0..300), initial: u32) {
            let step = |hash: u32, &byte: &u8| hash.wrapping_add(byte.into()).wrapping_mul(1_664_525);
            prop_assert_eq!(hash(&bytes, initial), bytes.iter().fold(initial, step) & 0x0FFF_FFFF);
        }
    }
}
