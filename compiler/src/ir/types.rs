//! What the compiler can know of a value's class.

use simoun_image::ClassIndex;

use super::Test;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Unknown,
    /// Either class of float.
    Float,
    Class(ClassIndex),
}

impl Type {
    pub const INTEGER: Type = Type::Class(ClassIndex::SMALL_INTEGER);

    pub fn is_float(self) -> bool {
        matches!(self, Type::Float | Type::Class(ClassIndex::SMALL_FLOAT | ClassIndex::BOXED_FLOAT))
    }

    pub fn is_closure(self) -> bool {
        matches!(self, Type::Class(ClassIndex::BLOCK_CLOSURE | ClassIndex::FULL_BLOCK_CLOSURE))
    }

    pub fn is_immediate(self) -> bool {
        matches!(self, Type::Class(class) if class.is_immediate())
    }

    /// What is known of a value that has one type or the other.
    pub fn join(self, other: Type) -> Type {
        match self == other {
            true => self,
            false if self.is_float() && other.is_float() => Type::Float,
            false => Type::Unknown,
        }
    }

    /// What passing `test` proves.
    pub fn proved_by(test: Test) -> Type {
        match test {
            Test::HasClass(class) => Type::Class(class),
            Test::IsFloat => Type::Float,
            _ => Type::Unknown,
        }
    }
}
