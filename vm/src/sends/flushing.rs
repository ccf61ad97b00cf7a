//! Keeping the global caches and the sites true when what they name changes.

use rustc_hash::FxHashSet;
use simoun_image::ClassIndex;
use simoun_image::shared::{Entry, Link, RoutineId};

use super::Sends;

impl Sends<'_> {
    /// Makes every link to a routine look up again.
    pub fn forget_routine(&self, id: RoutineId) {
        if self.code.entry(id).has(Entry::IS_BLOCK) {
            self.caches.blocks.evict_routine(id);
        }
        for &hash in &self.code.routine(id).selectors {
            self.unlink_selector(hash, |link| link.routine.get() == id);
        }
    }

    /// Makes the sends of the selectors with this hash look up again.
    pub fn forget_selector(&self, hash: u32) {
        self.unlink_selector(hash, |_| true);
    }

    fn unlink_selector(&self, hash: u32, is_chosen: impl Fn(&Link) -> bool) {
        self.caches.global.unlink(hash, &is_chosen);
        self.unlink_sites(hash, is_chosen);
    }

    /// It costs as much as has been looked up since the last time.
    pub fn forget_all(&mut self) {
        self.caches.global.clear();
        self.caches.blocks.clear();
        self.unlink_all_sites();
    }

    /// After a collection of old space, forgets what has died in it. `freed_classes` are in order.
    pub fn sweep_caches(&mut self, freed_classes: &[ClassIndex], dead: &[RoutineId]) {
        self.caches.blocks.clear();
        if freed_classes.is_empty() && dead.is_empty() {
            return;
        }
        let dead: FxHashSet<RoutineId> = dead.iter().copied().collect();
        let is_freed =
            |link: &Link| link.seen_class().is_some_and(|class| freed_classes.binary_search(&class).is_ok());
        self.caches.global.retain(|link| !is_freed(link) && !dead.contains(&link.routine.get()));
        self.sweep_sites(is_freed, &dead);
    }
}
