//! Filling and flushing the caches of sends, and what that means for compiled code.

use simoun_image::bytecode::SpecialSelector;
use simoun_image::shared::{RoutineId, Site};
use simoun_image::{ClassIndex, Oop};

use super::Jit;
use crate::common::Transfer;
use crate::sends::{BlockKey, Found};

/// What is to be done for a send that its site is not linked for.
pub enum Unlinked {
    /// Running what its lookup from `class` has found.
    Send { found: Found, class: ClassIndex, selector: Oop, arguments: usize },
    /// What the interpreter does when this special selector meets a closure.
    Evaluation(SpecialSelector),
}

impl Jit<'_> {
    /// For the compiler's questions, which neither fill the cache nor cause more compiling.
    pub fn lookup_only(&mut self, class: ClassIndex, selector: Oop, arguments: usize) -> Found {
        if let Some(id) = self.caches.global.routine_for(class, selector, arguments) {
            return Found::Routine(id);
        }
        let found = self.sends().search(class, selector, arguments);
        if let Found::Routine(id) = found {
            self.check_receiver_class(id, class);
        }
        found
    }

    /// Looks up from the class at `class`, through the global cache.
    #[inline(never)]
    pub fn lookup_and_cache(&mut self, class: ClassIndex, selector: Oop, arguments: usize) -> Found {
        if let Some(id) = self.caches.global.routine_for(class, selector, arguments) {
            return Found::Routine(id);
        }
        if self.caches.global.is_not_understood(class, selector) {
            return Found::Nothing;
        }
        let found = self.lookup_only(class, selector, arguments);
        log::trace!(target: "sends", "looked up {} in {}", self.heap.describe(selector), self.heap.describe(self.heap.class_at(class)));
        if let Found::Routine(id) = found {
            self.compile_if_eager(id);
        }
        self.sends().remember(class, selector, found);
        found
    }

    /// The routine of a closure that the block cache lacks.
    #[inline(never)]
    pub fn cache_block(&mut self, block: Oop, key: BlockKey) -> Option<RoutineId> {
        let id = self.code.routine_of_closure(self.heap, block)?;
        self.compile_if_eager(id);
        self.sends().remember_block(key, id);
        Some(id)
    }

    /// The site has no link for its receiver. Makes one, and answers the way into its target.
    pub fn link(&mut self, offset: i32) -> Result<Transfer, Unlinked> {
        self.statistics.send_misses += 1;
        let site: &Site = self.code.records.get(offset);
        let (selector, arguments) = (site.first.selector.get(), site.first.argument_count.get() as usize);
        let (is_super, pushed) = (site.is_super.get(), self.segments.sp().at(1 + arguments as isize).oop());
        let receiver = self.segments.receiver_of_send(self.heap, arguments);
        if receiver != pushed {
            self.note_forwarder(1);
        }
        let class = self.heap.class_index(receiver);
        let (start, link) =
            (self.sends().lookup_class(offset, class), self.sends().note_receiver(offset, class));
        let found = self.lookup_and_cache(start, selector, arguments);
        let unlinked = Unlinked::Send { found, class: start, selector, arguments };
        let is_replaced = self.is_replaced_value(class, selector, found);
        if is_replaced && let Some(which) = self.special_selector_at(offset) {
            return Err(Unlinked::Evaluation(which));
        }
        let Found::Routine(id) = found else { return Err(unlinked) };
        self.check_receiver(id, receiver);
        if is_replaced {
            return Err(unlinked);
        }
        let target = self.target_for(id, (link.is_some() || !is_super).then_some(class));
        // A super send finds the same method for all classes, so its first link serves those that have none.
        let link =
            link.or(is_super.then_some(offset)).or_else(|| self.caches.global.link_for(class, selector));
        let (Some(target), Some(link)) = (target, link) else { return Err(unlinked) };
        Ok(Transfer::jumping(target.0, self.sends().link_site((offset, link), class, id, target)))
    }

    /// Sends of this selector may find something else now.
    pub fn flush_selector(&mut self, selector: Oop) {
        if let Some(hash) = self.sends().known_selector_hash(selector) {
            self.flush_selector_hash(hash);
        }
    }

    pub fn flush_selector_hash(&mut self, hash: u32) {
        self.sends().forget_selector(hash);
        self.recheck_lookups(Some(hash));
    }

    /// Any send may find something else now.
    pub fn flush_all(&mut self) {
        self.sends().forget_all();
        self.recheck_lookups(None);
    }
}
