//! Image segments: objects in the layout of an image file, held in an array of words.
//!
//! A segment starts with a version and its array of roots. Its objects name each other by their
//! offsets in it. What lies outside they name by a place in an array of *out pointers*, with the
//! highest bit set.

mod load;
mod store;

pub use load::{Loaded, load};
pub use store::store;

use crate::Dialect;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SegmentError {
    /// It is no segment, or one for another format.
    Version,
    Damaged,
    NoMemory,
    /// The format has no way to say what is to be stored.
    Inexpressible,
}

/// The top byte of a version is that of the word 'does', which tells the writer's byte order.
const LITTLE_ENDIAN: u32 = b's' as u32;
const BIG_ENDIAN: u32 = b'd' as u32;
const ORDER_SHIFT: u32 = 24;

/// Spur's headers have room for only a class index, so a class is named in a shorter way there.
const OUTSIDE_CLASS: u32 = 1 << 21;
const FIRST_INSIDE_CLASS: u32 = 16;
const CLASS_GRAIN: u64 = 8;

/// How the objects of one dialect's segments name others.
#[derive(Clone, Copy)]
struct Addressing {
    /// The 32-bit words before the first object.
    version_words: usize,
    /// The address of that object's first word.
    first_object: u64,
    first_outside: u64,
    word_size: u64,
}

impl Addressing {
    /// Before Spur an address counts from the header of the segment, or of the out pointers.
    fn of(dialect: &Dialect) -> Addressing {
        let word_size = dialect.word_size as u64;
        let outside = 1 << (8 * word_size - 1);
        if dialect.is_spur() {
            Addressing { version_words: 2, first_object: 0, first_outside: outside, word_size }
        } else {
            Addressing { version_words: 1, first_object: 8, first_outside: outside + 4, word_size }
        }
    }

    fn inside(self, word: usize) -> u64 {
        self.first_object + 4 * (word - self.version_words) as u64
    }

    fn outside(self, index: usize) -> u64 {
        self.first_outside + self.word_size * index as u64
    }

    fn outside_index(self, address: u64) -> Option<usize> {
        Some((address.checked_sub(self.first_outside)? / self.word_size) as usize)
    }
}
