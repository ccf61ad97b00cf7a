//! The kinds of memory that loads and stores are told apart by.

use simoun_image::ClassIndex;
use simoun_image::layout::closure;

/// Loads and stores in different areas never touch the same word, except as `classes_written` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Area {
    /// An instance variable, by its index.
    Field(u16),
    /// A slot of a vector of temporaries, by its index.
    Remote(u16),
    Element,
    Bits,
    /// The value of a boxed float, which only a primitive can change.
    Float,
    /// What the VM may change whenever it gets control: flags, hashes, weak slots, its own tables.
    Volatile,
    Immutable,
}

impl Area {
    pub const COUNT: usize = 21;

    /// Areas are hashed into this many classes.
    pub fn class(self) -> usize {
        match self {
            Area::Field(index) => index as usize % 12,
            Area::Remote(index) => 12 + index as usize % 4,
            Area::Element => 16,
            Area::Bits => 17,
            Area::Volatile => 18,
            Area::Float => 19,
            Area::Immutable => 20,
        }
    }

    /// A closure's slots are written like any others: the named ones as variables, and the copied
    /// values by `at:put:`.
    pub fn of_closure(class: ClassIndex, slot: usize) -> Area {
        let is_full = class == ClassIndex::FULL_BLOCK_CLOSURE;
        let named = if is_full { closure::FULL_FIRST_COPIED } else { closure::FIRST_COPIED };
        if slot < named { Area::Field(slot as u16) } else { Area::Element }
    }

    /// A bit for each class that a store here may change. A vector of temporaries is an Array, which
    /// the image can take out of a closure and send `at:put:`.
    pub(super) fn classes_written(self) -> u32 {
        let overlapping = match self {
            Area::Element => 0b1111 << Area::Remote(0).class(),
            Area::Remote(_) => 1 << Area::Element.class(),
            _ => 0,
        };
        1 << self.class() | overlapping
    }
}
