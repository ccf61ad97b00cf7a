//! The kinds of memory that loads and stores are told apart by.

use simoun_image::ClassIndex;
use simoun_image::layout::closure;

/// A set of classes of area, with a bit for each.
pub type Classes = u128;

/// Instance variables are told apart by their index, modulo this.
const INDICES: usize = 12;
const FIELD_CLASSES: usize = INDICES * (1 + Area::OWNERS);

/// Loads and stores in different areas never touch the same word, except as `classes_written` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Area {
    /// An instance variable, by its index.
    Field(u16),
    /// The same, of an object whose class is known. The instances of one class all have the same owner.
    FieldOf {
        owner: u8,
        index: u16,
    },
    /// A slot of a vector of temporaries, by its index.
    Remote(u16),
    Element,
    Bits,
    /// The value of a boxed float, which only a primitive can change.
    Float,
    /// Whether an object is read-only or watched. An interrupt check that changes this converts the frame.
    Flags,
    /// What the VM may change whenever it gets control: hashes, weak slots, its own tables.
    Volatile,
    Immutable,
}

impl Area {
    pub const OWNERS: usize = 6;
    pub const COUNT: usize = FIELD_CLASSES + 10;

    /// Areas are hashed into `COUNT` classes.
    pub fn class(self) -> usize {
        match self {
            Area::Field(index) => index as usize % INDICES * (1 + Self::OWNERS),
            Area::FieldOf { owner, index } => Area::Field(index).class() + 1 + owner as usize,
            Area::Remote(index) => FIELD_CLASSES + index as usize % 4,
            Area::Element => FIELD_CLASSES + 4,
            Area::Bits => FIELD_CLASSES + 5,
            Area::Volatile => FIELD_CLASSES + 6,
            Area::Float => FIELD_CLASSES + 7,
            Area::Flags => FIELD_CLASSES + 8,
            Area::Immutable => FIELD_CLASSES + 9,
        }
    }

    pub fn is_among(self, classes: Classes) -> bool {
        classes >> self.class() & 1 != 0
    }

    /// What it would be if the object's class were not known.
    pub fn without_owner(self) -> Area {
        if let Area::FieldOf { index, .. } = self { Area::Field(index) } else { self }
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
    pub(super) fn classes_written(self) -> Classes {
        let overlapping = match self {
            Area::Field(_) => ((2 << Self::OWNERS) - 1) << self.class(),
            Area::FieldOf { index, .. } => 1 << Area::Field(index).class(),
            Area::Element => 0b1111 << Area::Remote(0).class(),
            Area::Remote(_) => 1 << Area::Element.class(),
            _ => 0,
        };
        1 << self.class() | overlapping
    }
}
