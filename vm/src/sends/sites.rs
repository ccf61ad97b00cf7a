//! The send sites of compiled code. A site goes from unlinked to monomorphic to a polymorphic
//! inline cache (PIC) to probing the global cache. It is data, so linking patches no code, and the
//! quick and the optimised code of a routine share it.

use rustc_hash::FxHashSet;
use simoun_compiler::SendSite;
use simoun_image::shared::{Link, RoutineId, Site};
use simoun_image::{ClassIndex, Oop};

use super::Sends;
use crate::code::Pic;

impl Sends<'_> {
    /// The offset of the site for the send at `pc`, which is made on first use.
    pub fn site_for(&mut self, send: SendSite) -> i32 {
        let SendSite { routine: owner, pc, selector, arguments, is_super, is_arithmetic } = send;
        if let Some(&offset) = self.code.tiers(owner).sites.get(&pc) {
            return offset;
        }
        let (offset, hash) = (self.code.records.allocate::<Site>(), self.selector_hash(selector));
        let site: &Site = self.code.records.get(offset);
        site.first.class.set(ClassIndex::FILLER);
        site.first.routine.set(RoutineId::NONE);
        site.first.selector.set(selector);
        site.first.argument_count.set(arguments as u16);
        site.dispatch.set(self.code.stubs.miss);
        site.owner.set(owner);
        site.pc.set(pc);
        site.is_super.set(is_super);
        site.is_arithmetic.set(is_arithmetic);
        site.pic.take();
        site.has_met_integers.take();
        site.argument_tags.take();
        site.is_megamorphic.take();
        self.caches.sites.entry(hash).or_default().push(offset);
        self.code.tiers_mut(owner).sites.insert(pc, offset);
        if self.heap.is_young(selector) {
            self.code.routines.young.push(owner);
        }
        offset
    }

    /// Where the site's lookup starts for a receiver of `class`.
    pub fn lookup_class(&mut self, offset: i32, class: ClassIndex) -> ClassIndex {
        let site: &Site = self.code.records.get(offset);
        match site.is_super.get() {
            true => self
                .heap
                .superclass_index(self.heap.method_class(self.code.entry(site.owner.get()).method.get())),
            false => class,
        }
    }

    /// Makes `link`, which serves the site for `class`, run a routine by way of `target`. For a site
    /// that has met too many classes, that is a link of the global cache. Answers the link's address.
    pub fn link_site(
        &mut self,
        (offset, link): (i32, i32),
        class: ClassIndex,
        id: RoutineId,
        (target, operand): (usize, Option<i32>),
    ) -> usize {
        self.note_link(id, link, link == offset);
        let (site, link): (&Site, &Link) = (self.code.records.get(offset), self.code.records.get(link));
        if !site.is_listed.replace(true) {
            self.caches.linked_sites.push(offset);
        }
        link.routine.set(id);
        // A `value` that is linked again keeps its record of blocks.
        if link.target.get() != target || operand.is_some() {
            link.operand.set(operand.unwrap_or(0));
            link.block_changes.set(0);
        }
        link.class.set(class);
        link.target.set(target);
        link.argument_count.set(site.first.argument_count.get());
        site.dispatch.set(match (site.is_megamorphic.get(), site.pic.get()) {
            (true, _) if site.is_super.get() => target,
            (true, _) => self.code.stubs.megamorphic,
            (false, 0) => self.code.stubs.with_class_check(target),
            (false, _) => self.code.stubs.polymorphic,
        });
        std::ptr::from_ref(link) as usize
    }

    /// Records that the site has met `class`. Answers the offset of the link for it, which is stale
    /// if it is new, or `None` once there are too many classes.
    pub fn note_receiver(&mut self, offset: i32, class: ClassIndex) -> Option<i32> {
        let records = self.code.records.clone();
        let site: &Site = records.get(offset);
        if site.is_megamorphic.get() {
            return None;
        }
        if site.pic.get() == 0 && site.first.seen_class().is_some_and(|seen| seen != class) {
            site.pic.set(self.code.records.allocate::<Pic>());
            let pic: &Pic = records.get(site.pic.get());
            pic.iter().for_each(|link| link.class.set(ClassIndex::FILLER));
            copy_link(&site.first, &pic[0]);
            if site.first.routine.get() != RoutineId::NONE {
                self.note_link(site.first.routine.get(), site.pic.get(), false);
            }
            site.dispatch.set(self.code.stubs.polymorphic);
            self.statistics.polymorphic_sites += 1;
        }
        let links = site.links(&records);
        let position = |wanted| links.iter().find(|link| link.seen_class() == wanted);
        let Some(link) = position(Some(class)).or_else(|| position(None)) else {
            site.is_megamorphic.set(true);
            site.dispatch.set(self.code.stubs.miss);
            self.statistics.megamorphic_sites += 1;
            return None;
        };
        if link.seen_class().is_none() {
            link.class.set(ClassIndex(class.0 | Link::STALE));
            link.routine.set(RoutineId::NONE);
            link.target.set(0);
            self.statistics.monomorphic_sites += u64::from(links.len() == 1);
        }
        Some(records.offset_of(std::ptr::from_ref(link) as usize))
    }

    /// Makes the chosen links of one selector's sites look up again on their next send.
    pub(super) fn unlink_sites(&self, hash: u32, is_chosen: impl Fn(&Link) -> bool) {
        for &offset in self.caches.sites.get(&hash).into_iter().flatten() {
            self.unlink_site(self.code.records.get(offset), &is_chosen);
        }
    }

    pub(super) fn unlink_all_sites(&mut self) {
        for offset in std::mem::take(&mut self.caches.linked_sites) {
            let site: &Site = self.code.records.get(offset);
            site.is_listed.set(false);
            self.unlink_site(site, |_| true);
        }
    }

    fn unlink_site(&self, site: &Site, is_chosen: impl Fn(&Link) -> bool) {
        for link in site.links(&self.code.records) {
            if link.seen_class().is_some() && is_chosen(link) {
                self.unlink(site, link, ClassIndex(link.class.get().0 | Link::STALE));
            }
        }
        if site.is_super.get() && site.is_megamorphic.get() {
            site.dispatch.set(self.code.stubs.miss);
        }
    }

    /// A site with one link dispatches into its target's code, which may be freed from now on.
    fn unlink(&self, site: &Site, link: &Link, class: ClassIndex) {
        link.class.set(class);
        link.routine.set(RoutineId::NONE);
        if site.pic.get() == 0 {
            site.dispatch.set(self.code.stubs.miss);
        }
    }

    /// Forgets the sites of dead routines, and the links to dead routines and classes.
    pub(super) fn sweep_sites(
        &mut self,
        has_freed_class: impl Fn(&Link) -> bool,
        dead: &FxHashSet<RoutineId>,
    ) {
        self.caches.sites.retain(|_, sites| {
            sites.retain(|&offset| !dead.contains(&self.code.records.get::<Site>(offset).owner.get()));
            !sites.is_empty()
        });
        for site in self.caches.sites.values().flatten().map(|&offset| self.code.records.get::<Site>(offset))
        {
            self.unlink_site(site, |link| dead.contains(&link.routine.get()));
            for link in site.links(&self.code.records).iter().filter(|link| has_freed_class(link)) {
                self.unlink(site, link, ClassIndex::FILLER);
            }
        }
    }

    pub fn is_selector_of_a_site(&self, object: Oop) -> bool {
        let sites = self.known_selector_hash(object).and_then(|hash| self.caches.sites.get(&hash));
        let selector_of = |&offset: &i32| self.code.records.get::<Site>(offset).first.selector.get();
        sites.into_iter().flatten().map(selector_of).any(|selector| selector == object)
    }

    /// After a `become:` that may have involved selectors.
    pub fn follow_site_selectors(&mut self) {
        for offset in std::mem::take(&mut self.caches.sites).into_values().flatten() {
            let site: &Site = self.code.records.get(offset);
            let (selector, owner) = (self.heap.follow(site.first.selector.get()), site.owner.get());
            site.first.selector.set(selector);
            if self.heap.is_young(selector) {
                self.code.routines.young.push(owner);
            }
            let hash = self.selector_hash(selector);
            self.caches.sites.entry(hash).or_default().push(offset);
        }
    }
}

fn copy_link(from: &Link, to: &Link) {
    to.class.set(from.class.get());
    to.routine.set(from.routine.get());
    to.target.set(from.target.get());
    to.operand.set(from.operand.get());
    to.block_changes.set(from.block_changes.get());
    to.argument_count.set(from.argument_count.get());
}
