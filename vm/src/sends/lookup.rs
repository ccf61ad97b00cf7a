//! Finding the method for a class and a selector.

use simoun_image::layout::behavior;
use simoun_image::shared::{Link, RoutineId};
use simoun_image::{ClassIndex, Header, Oop};

use super::global_cache::Key;
use super::{BlockKey, Sends};
use crate::code::RoutineKey;

/// What a lookup finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    Routine(RoutineId),
    /// Something other than a method, which is sent `run:with:in:`.
    Object(Oop),
    /// This class has no method dictionary.
    Uninterpretable(Oop),
    /// A method that would unbalance the stack if it ran.
    WrongArgumentCount,
    Nothing,
}

impl Sends<'_> {
    /// The lookup itself, with no cache.
    pub fn search(&mut self, class: ClassIndex, selector: Oop, arguments: usize) -> Found {
        let found = self.search_classes(self.heap.class_at(class), selector);
        let Found::Routine(id) = found else { return found };
        if self.code.entry(id).argument_count() != arguments {
            return Found::WrongArgumentCount;
        }
        let hash = self.selector_hash(selector);
        if !self.code.routine(id).selectors.contains(&hash) {
            self.code.routine_mut(id).selectors.push(hash);
        }
        found
    }

    fn search_classes(&mut self, class: Oop, selector: Oop) -> Found {
        let heap = &*self.heap;
        let found = heap.ancestry(class).find_map(|each| {
            match heap.not_nil(heap.fetch(each, behavior::METHOD_DICTIONARY)) {
                Some(dictionary) => heap.method_in(dictionary, selector).map(Found::Object),
                None => Some(Found::Uninterpretable(each)),
            }
        });
        match found {
            Some(Found::Object(method)) => self
                .code
                .routine_for(self.heap, method, RoutineKey::Method)
                .map_or(Found::Object(method), Found::Routine),
            other => other.unwrap_or(Found::Nothing),
        }
    }

    /// Puts a routine in the global cache, or the fact that there is none.
    pub fn remember(&mut self, class: ClassIndex, selector: Oop, found: Found) {
        let found = match found {
            Found::Routine(id) => Some((id, self.code.entry(id).argument_count())),
            Found::Nothing => None,
            _ => return,
        };
        self.statistics.lookups += 1;
        let key = Key { class, selector, hash: self.selector_hash(selector) };
        self.caches.global.remember(key, found, self.code.stubs.global_miss);
    }

    pub fn remember_block(&mut self, key: BlockKey, id: RoutineId) {
        let link = self.caches.blocks.remember(self.heap, key, self.code.entry(id));
        self.note_link(id, link, false);
    }

    /// Lets generated code take a link of the global cache, which leads to `id`.
    pub fn link_globally(&mut self, offset: i32, id: RoutineId, (target, operand): (usize, Option<i32>)) {
        let link: &Link = self.code.records.get(offset);
        link.target.set(target);
        link.operand.set(operand.unwrap_or(0));
        self.note_link(id, offset, false);
    }

    /// Selectors are filed by this, because it survives collections.
    pub fn selector_hash(&mut self, selector: Oop) -> u32 {
        self.heap.set_flag(selector, Header::KNOWN, true);
        self.heap.identity_hash(selector).unwrap_or(0)
    }

    /// `None` for a selector that nothing has been cached about.
    pub fn known_selector_hash(&self, selector: Oop) -> Option<u32> {
        self.heap.header(selector).map_or(Some(0), |header| header.has(Header::KNOWN).then(|| header.hash()))
    }
}
