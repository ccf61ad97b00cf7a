//! What differs between image formats once they share one layout in memory.

use crate::Oop;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    /// The version number in the image file.
    pub format: u32,
    /// Bytes in a word as the image sees it. Pcs count a method's literals in these.
    pub word_size: usize,
    /// Bits in a SmallInteger, with its sign.
    pub integer_bits: u32,
    pub hash_bits: u32,
    pub immediate_floats: bool,
    /// Before Spur a Character is an object that holds its code, and a table has the first 256.
    pub immediate_characters: bool,
}

impl Dialect {
    pub const SPUR_64: Dialect = Dialect {
        format: 68021,
        word_size: 8,
        integer_bits: 61,
        hash_bits: 22,
        immediate_floats: true,
        immediate_characters: true,
    };
    pub const SPUR_32: Dialect =
        Dialect { format: 6521, word_size: 4, integer_bits: 31, immediate_floats: false, ..Self::SPUR_64 };
    /// Before Spur, and with this format number before closures too.
    pub const CLASSIC: Dialect =
        Dialect { format: 6502, hash_bits: 12, immediate_characters: false, ..Self::SPUR_32 };
    /// The format flag of an image that may hold methods of both bytecode sets.
    pub const MULTIPLE_BYTECODE_SETS: u32 = 512;

    /// `None` for a format that is not supported.
    pub const fn of(format: u32) -> Option<Dialect> {
        let family = match format {
            6502 | 6504 | 6505 => Self::CLASSIC,
            6521 | 7033 => Self::SPUR_32,
            68021 | 68533 => Self::SPUR_64,
            _ => return None,
        };
        Some(Dialect { format, ..family })
    }

    /// Whether classes and methods describe themselves as Spur's do. `classic` has the other way.
    #[inline]
    pub const fn is_spur(&self) -> bool {
        self.immediate_characters
    }

    pub const fn has_closures(&self) -> bool {
        self.format != Self::CLASSIC.format
    }

    /// Whether the image takes a Float's first word for the most significant. In memory it never is.
    #[inline]
    pub const fn floats_start_high(&self) -> bool {
        self.format & 1 == 0
    }

    /// The bits of an object's hash that the image sees.
    #[inline]
    pub const fn hash_mask(&self) -> u32 {
        (1 << self.hash_bits) - 1
    }

    #[inline]
    pub const fn max_small_integer(&self) -> i64 {
        (1 << (self.integer_bits - 1)) - 1
    }

    #[inline]
    pub const fn min_small_integer(&self) -> i64 {
        -self.max_small_integer() - 1
    }

    /// Whether SmallIntegers are narrower than an oop, so that arithmetic on oops can leave their
    /// range without overflowing.
    #[inline]
    pub const fn has_narrow_integers(&self) -> bool {
        self.integer_bits + Oop::TAG_BITS < u64::BITS
    }

    /// `value` as a SmallInteger, if it is one in this image.
    #[inline]
    pub fn small_integer(&self, value: i64) -> Option<Oop> {
        let spare = u64::BITS - self.integer_bits;
        (value << spare >> spare == value).then(|| Oop::small(value))
    }
}
