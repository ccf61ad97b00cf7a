//! Object pointers, and the integers, characters and floats that fit inside one.

use crate::ClassIndex;

/// An immediate value, or the address of an object's header.
///
/// Objects move only in a collection, so an `Oop` is good until the next one.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Oop(u64);

impl Oop {
    pub const TAG_BITS: u32 = 3;
    pub const TAG_MASK: u64 = 7;
    pub const INTEGER_TAG: u64 = 1;
    pub const CHARACTER_TAG: u64 = 2;
    pub const FLOAT_TAG: u64 = 4;
    /// An immediate float keeps 8 of the 11 exponent bits, counted from here. The sign is rotated
    /// to the low end first.
    pub const FLOAT_EXPONENT_OFFSET: u64 = 896 << 53;
    pub const MAX_CHARACTER: u32 = (1 << 30) - 1;

    /// `None` unless the bits have the tag of a SmallInteger, a Character or a float.
    #[inline]
    pub const fn immediate(bits: u64) -> Option<Oop> {
        match bits & Self::TAG_MASK {
            Self::INTEGER_TAG | Self::CHARACTER_TAG | Self::FLOAT_TAG => Some(Oop(bits)),
            _ => None,
        }
    }

    /// # Safety
    /// The bits are those of an oop that is still good, or no heap is ever given the answer.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub const unsafe fn from_raw(bits: u64) -> Oop {
        Oop(bits)
    }

    /// For a word of the heap, or the address of a header.
    #[inline(always)]
    pub(crate) const fn from_word(bits: u64) -> Oop {
        Oop(bits)
    }

    #[inline]
    pub const fn bits(self) -> u64 {
        self.0
    }

    /// `value` must be a SmallInteger in this image. `Heap::integer` takes any value.
    #[inline]
    pub const fn small(value: i64) -> Oop {
        Oop((value << Self::TAG_BITS) as u64 | Self::INTEGER_TAG)
    }

    #[inline]
    pub const fn character(code: u32) -> Oop {
        Oop((code as u64) << Self::TAG_BITS | Self::CHARACTER_TAG)
    }

    /// `None` where the exponent is out of the immediate range.
    #[inline]
    pub fn small_float(value: f64) -> Option<Oop> {
        let mut rotated = value.to_bits().rotate_left(1);
        if rotated > 1 {
            rotated = rotated.wrapping_sub(Self::FLOAT_EXPONENT_OFFSET);
            if rotated <= 1 || rotated >> (64 - Self::TAG_BITS) != 0 {
                return None;
            }
        }
        Some(Oop(rotated << Self::TAG_BITS | Self::FLOAT_TAG))
    }

    #[inline]
    pub const fn is_immediate(self) -> bool {
        self.0 & Self::TAG_MASK != 0
    }

    #[inline]
    pub const fn is_small(self) -> bool {
        self.0 & Self::INTEGER_TAG != 0
    }

    /// An immediate's tag is also its class index.
    #[inline]
    pub const fn tag(self) -> ClassIndex {
        ClassIndex((self.0 & Self::TAG_MASK) as u32)
    }

    /// The value of what is known to be a SmallInteger or a Character.
    #[inline]
    pub const fn untagged(self) -> i64 {
        self.0 as i64 >> Self::TAG_BITS
    }

    #[inline]
    pub const fn as_small(self) -> Option<i64> {
        if self.is_small() { Some(self.untagged()) } else { None }
    }

    /// The value of a SmallInteger that is not negative.
    #[inline]
    pub fn as_index(self) -> Option<usize> {
        usize::try_from(self.as_small()?).ok()
    }

    #[inline]
    pub const fn as_character(self) -> Option<u32> {
        if self.0 & Self::CHARACTER_TAG != 0 { Some(self.untagged() as u32) } else { None }
    }

    #[inline]
    pub fn as_small_float(self) -> Option<f64> {
        (self.0 & Self::FLOAT_TAG != 0).then(|| {
            let rotated = self.0 >> Self::TAG_BITS;
            let offset = if rotated > 1 { Self::FLOAT_EXPONENT_OFFSET } else { 0 };
            f64::from_bits((rotated + offset).rotate_right(1))
        })
    }
}

impl std::fmt::Debug for Oop {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.as_small(), self.as_character(), self.as_small_float()) {
            (Some(integer), ..) => write!(out, "{integer}"),
            (_, Some(code), _) => write!(out, "character({code})"),
            (.., Some(float)) => write!(out, "{float:?}"),
            _ => write!(out, "@{:x}", self.0),
        }
    }
}
