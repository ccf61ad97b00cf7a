//! Montgomery multiplication, the step of `raisedTo:modulo:`.

use dashu_int::UBig;

/// The size of the digits that the image reckons in. The work is done two at a time.
pub const DIGIT_BITS: usize = 32;

/// `left * right / R` modulo `modulus`, where R is the least power of the digit base above the modulus.
/// `inverse * modulus` is -1 modulo that base. Answers `None` if an operand is not below R.
pub fn multiply(left: UBig, right: &UBig, modulus: &UBig, inverse: u32) -> Option<UBig> {
    use dashu_int::ops::BitTest;
    let digits = |value: &UBig| value.bit_len().div_ceil(DIGIT_BITS);
    if digits(&left).max(digits(right)) > digits(modulus) {
        return None;
    }
    // Whole words may divide by one digit more than R does, so make up for it first.
    let left = left << (digits(modulus) % 2 * DIGIT_BITS);
    let words = modulus.as_words();
    // One step of Newton's method doubles the bits for which the inverse holds.
    let inverse =
        u64::from(inverse).wrapping_mul(words.first()?.wrapping_mul(inverse.into()).wrapping_add(2));
    let mut sum = (left * right).as_words().to_vec();
    sum.resize(2 * words.len() + 1, 0);
    let mut overflow = false;
    for place in 0..words.len() {
        let multiple = sum[place].wrapping_mul(inverse);
        let mut carry = 0;
        for (total, &word) in sum[place..].iter_mut().zip(words) {
            (*total, carry) = word.carrying_mul_add(multiple, *total, carry);
        }
        (sum[place + words.len()], overflow) = sum[place + words.len()].carrying_add(carry, overflow);
    }
    sum[2 * words.len()] = overflow.into();
    let product = UBig::from_words(&sum[words.len()..]);
    Some(if product >= *modulus { product - modulus } else { product })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::tests::seeded(500))]
        #[test]
        fn multiplying_by_the_radix_gives_the_product(digits in prop::collection::vec((1..=u32::MAX, any::<[u32; 2]>()), 1..9)) {
            let number = |digits: Vec<u32>| UBig::from_le_bytes(bytemuck::cast_slice(&digits));
            let modulus = number(digits.iter().map(|digit| digit.0).collect()) | UBig::ONE;
            let [left, right] = [0, 1].map(|which| number(digits.iter().map(|digit| digit.1[which]).collect()) % &modulus);
            let inverse = (digits[0].0 | 1).wrapping_pow((1 << 31) - 1).wrapping_neg();
            let product = multiply(left.clone(), &right, &modulus, inverse).unwrap();
            prop_assert!(product < modulus);
            prop_assert_eq!((product << (DIGIT_BITS * digits.len())) % &modulus, left * right % &modulus);
        }
    }
}
