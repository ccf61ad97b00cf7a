//! Giving the links to a routine their new target, when it gets compiled code or loses it.
//!
//! Each routine has a list of the links that have led to it. Nothing takes a link off that list when
//! it is flushed or reused, so each is checked as it is read.

use simoun_image::shared::{Link, RoutineId, Site};

use super::Sends;

/// Set in the listed offset of a link that is the first of a site, and so has the site's offset.
const IS_SITE: i32 = 1;

impl Sends<'_> {
    /// The link at `offset`, which is a site's first or any other, now leads to `id`.
    pub(super) fn note_link(&mut self, id: RoutineId, offset: i32, is_site: bool) {
        // The way into a primitive never changes.
        if self.code.entry(id).tries_primitive() {
            return;
        }
        let links = &self.code.routine(id).links;
        if links.len() == links.capacity() {
            self.prune_links(id);
        }
        self.code.routine_mut(id).links.push(if is_site { offset | IS_SITE } else { offset });
    }

    /// Leaves the list at most half full, so that pruning costs little for each link.
    fn prune_links(&mut self, id: RoutineId) {
        let mut links = std::mem::take(&mut self.code.routine_mut(id).links);
        links.retain(|&mut listed| self.listed_link(listed).routine.get() == id);
        links.sort_unstable();
        links.dedup();
        links.reserve(links.len());
        self.code.routine_mut(id).links = links;
    }

    fn listed_link(&self, listed: i32) -> &Link {
        self.code.records.get(listed & !IS_SITE)
    }

    /// The way into a routine that has no primitive has changed.
    pub fn retarget_links(&self, id: RoutineId, target: usize) {
        for &listed in &self.code.routine(id).links {
            let link = self.listed_link(listed);
            if link.routine.get() != id {
                continue;
            }
            link.target.set(target);
            if listed & IS_SITE != 0 {
                let site: &Site = self.code.records.get(listed & !IS_SITE);
                if site.pic.get() == 0 {
                    site.dispatch.set(self.code.stubs.with_class_check(target));
                } else if site.is_megamorphic.get() && site.is_super.get() {
                    site.dispatch.set(self.code.stubs.miss);
                }
            }
        }
    }
}
