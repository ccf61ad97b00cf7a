//! Integers and floats of any size, to and from Rust's.

use crate::{ClassIndex, Format, Heap, Oop};

impl Heap {
    /// A SmallInteger if it fits, else a LargeInteger.
    #[inline]
    pub fn integer(&mut self, value: impl Into<i128>) -> Oop {
        let value: i128 = value.into();
        let small = i64::try_from(value).ok().and_then(|value| self.dialect.small_integer(value));
        small.unwrap_or_else(|| self.large_integer(value < 0, value.unsigned_abs()))
    }

    fn large_integer(&mut self, is_negative: bool, magnitude: u128) -> Oop {
        let length = (u128::BITS - magnitude.leading_zeros()).div_ceil(8) as usize;
        let class =
            if is_negative { ClassIndex::LARGE_NEGATIVE_INTEGER } else { ClassIndex::LARGE_POSITIVE_INTEGER };
        let object = self.allocate(class, Format::BYTES, length);
        object.slot(0).write(magnitude as u64);
        if length > 8 {
            object.slot(1).write((magnitude >> 64) as u64);
        }
        object
    }

    /// The value of a SmallInteger or a LargeInteger, if it fits a `T`.
    #[inline]
    pub fn integer_value<T: TryFrom<i128>>(&self, oop: Oop) -> Option<T> {
        let value = match oop.as_small() {
            Some(small) => small.into(),
            None => self.large_integer_value(oop.followed())?,
        };
        T::try_from(value).ok()
    }

    fn large_integer_value(&self, oop: Oop) -> Option<i128> {
        let sign = match self.class_index(oop) {
            ClassIndex::LARGE_POSITIVE_INTEGER => 1,
            ClassIndex::LARGE_NEGATIVE_INTEGER => -1,
            _ => return None,
        };
        let (digits, mut magnitude) = (self.bytes(oop)?, [0; 16]);
        magnitude.get_mut(..digits.len())?.copy_from_slice(digits);
        Some(sign * i128::try_from(u128::from_le_bytes(magnitude)).ok()?)
    }

    #[inline]
    pub fn float(&mut self, value: f64) -> Oop {
        Oop::small_float(value).filter(|_| self.dialect.immediate_floats).unwrap_or_else(|| {
            let object = self.allocate(ClassIndex::BOXED_FLOAT, Format::WORDS, 2);
            object.slot(0).write(value.to_bits());
            object
        })
    }

    /// `None` for anything but a Float.
    #[inline]
    pub fn float_value(&self, oop: Oop) -> Option<f64> {
        oop.as_small_float().or_else(|| {
            let oop = Some(oop.followed()).filter(|&oop| self.class_index(oop) == ClassIndex::BOXED_FLOAT)?;
            self.bits(oop)?.first().copied()
        })
    }
}
