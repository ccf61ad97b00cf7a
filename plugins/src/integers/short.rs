//! Multiplying by a short integer, straight from the digits in the heap. At this size, copying the
//! operands into the library's own numbers would cost more than the multiplication.

use smallvec::SmallVec;

const SHORT_BYTES: usize = 64;

pub type Words = SmallVec<[u64; 2 * SHORT_BYTES / 8 + 2]>;

/// The whole words of some digits, and the rest as one more.
fn split(digits: &[u8]) -> (impl ExactSizeIterator<Item = u64> + Clone, u64) {
    let (words, rest) = digits.as_chunks();
    (
        words.iter().map(|&word| u64::from_le_bytes(word)),
        rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    )
}

/// Leaves the product in `product`, which starts empty. Answers false if neither operand is short.
pub fn multiply(left: &[u8], right: &[u8], product: &mut Words) -> bool {
    let (short, long) = if left.len() < right.len() { (left, right) } else { (right, left) };
    if short.len() > SHORT_BYTES {
        return false;
    }
    let ((factors, top_factor), (words, top)) = (split(short), split(long));
    *product = Words::from_elem(0, factors.len() + words.len() + 2);
    for (place, factor) in factors.chain([top_factor]).enumerate().filter(|&(_, factor)| factor != 0) {
        let (low, high) = product[place..].split_at_mut(words.len());
        let mut carry = 0;
        for (total, word) in low.iter_mut().zip(words.clone()) {
            (*total, carry) = word.carrying_mul_add(factor, carry, *total);
        }
        (high[0], high[1]) = top.carrying_mul_add(factor, carry, high[0]);
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;
    use dashu_int::UBig;
    use proptest::prelude::*;

    fn digits(longest: usize) -> impl Strategy<Value = Vec<u8>> {
        prop::collection::vec(prop_oneof![Just(0), Just(255), any::<u8>()], 0..=longest)
    }

    proptest! {
        #![proptest_config(crate::tests::seeded(500))]
        #[test]
        fn agrees_with_the_library(left in digits(SHORT_BYTES), right in digits(200)) {
            let mut product = Words::new();
            prop_assert!(multiply(&left, &right, &mut product));
            prop_assert_eq!(UBig::from_words(&product), UBig::from_le_bytes(&left) * UBig::from_le_bytes(&right));
        }
    }
}
