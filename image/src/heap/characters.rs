//! Characters, which are immediate in Spur and objects before it.

use crate::layout::{Special, character};
use crate::{Heap, Oop};

impl Heap {
    /// `None` if the VM cannot make a Character with this code.
    #[inline]
    pub fn character(&self, code: u64) -> Option<Oop> {
        if self.dialect.immediate_characters {
            return (code <= Oop::MAX_CHARACTER.into()).then(|| Oop::character(code as u32));
        }
        self.not_nil(self.fetch(self.special(Special::CharacterTable), code as usize))
    }

    #[inline]
    pub fn character_code(&self, oop: Oop) -> Option<u32> {
        oop.as_character().or_else(|| {
            let is_character = self.class_of(oop) == self.special(Special::ClassCharacter);
            is_character.then(|| self.integer_value(self.fetch(oop, character::VALUE)))?
        })
    }
}
