//! Keeping the global caches and the sites true when what they name changes.

use simoun_image::ClassIndex;
use simoun_image::shared::RoutineId;

use super::Sends;

impl Sends<'_> {
    /// The way into a routine that has no primitive has changed.
    pub fn retarget_links(&self, id: RoutineId, target: usize) {
        self.caches.retarget(id, target);
        self.code.routine(id).selectors.iter().for_each(|&hash| self.retarget_sites(hash, id, target));
    }

    /// Makes every link to a routine look up again.
    pub fn forget_routine(&self, id: RoutineId) {
        self.caches.evict_routine(id);
        for &hash in &self.code.routine(id).selectors {
            self.unlink_sites(hash, |link| link.routine.get() == id);
        }
    }

    /// Makes the sends of the selectors with this hash look up again.
    pub fn forget_selector(&self, hash: u32) {
        self.caches.evict_selector(hash);
        self.unlink_sites(hash, |_| true);
    }

    pub fn forget_all(&self) {
        self.caches.evict_all();
        self.caches.sites.keys().for_each(|&hash| self.unlink_sites(hash, |_| true));
    }

    /// After a full collection, which has moved every key.
    pub fn sweep_caches(&mut self, freed_classes: &[ClassIndex], dead: &[RoutineId]) {
        self.caches.evict_all();
        self.sweep_sites(freed_classes, dead);
    }
}
