//! The send sites of compiled code. A site goes from unlinked to monomorphic to a polymorphic
//! inline cache (PIC) to probing the global cache. It is data, so linking patches no code, and the
//! quick and the optimised code of a routine share it.

use rustc_hash::FxHashSet;
use simoun_compiler::SendSite;
use simoun_image::ClassIndex;
use simoun_image::shared::{Link, RoutineId, Site};

use super::caches::Found;
use crate::Vm;
use crate::transfer::Transfer;

type Pic = [Link; Site::PIC_LINKS];

impl Vm {
    /// The offset of the site for the send at `pc`, which is made on first use.
    pub(crate) fn site_for(&mut self, send: SendSite) -> i32 {
        let SendSite { routine: owner, pc, selector, arguments, is_super, is_arithmetic } = send;
        if let Some(&offset) = self.routine(owner).sites.get(&pc) {
            return offset;
        }
        let (offset, hash) = (self.side_allocator.allocate::<Site>(), self.selector_hash(selector));
        let site: &Site = self.side.at(offset);
        site.first.class.set(ClassIndex::FILLER);
        site.first.routine.set(RoutineId::NONE);
        site.first.selector.set(selector);
        site.first.argument_count.set(arguments as u16);
        site.dispatch.set(self.jit.stubs.miss);
        site.owner.set(owner);
        site.pc.set(pc);
        site.is_super.set(is_super);
        site.is_arithmetic.set(is_arithmetic);
        site.pic.take();
        site.has_met_integers.take();
        site.argument_tags.take();
        site.is_megamorphic.take();
        self.caches.sites.entry(hash).or_default().push(offset);
        self.routine_mut(owner).sites.insert(pc, offset);
        if self.heap.is_young(selector) {
            self.routines.young.push(owner);
        }
        offset
    }

    /// `sweep_sites` has already taken it off its selector's list.
    pub(crate) fn free_site(&mut self, offset: i32) {
        match self.side.at::<Site>(offset).pic.get() {
            0 => {}
            pic => self.side_allocator.free::<Pic>(pic),
        }
        self.side_allocator.free::<Site>(offset);
    }

    /// Where the site's lookup starts for a receiver of `class`.
    pub(crate) fn lookup_class(&mut self, offset: i32, class: ClassIndex) -> ClassIndex {
        let site: &Site = self.side.at(offset);
        match site.is_super.get() {
            true => self.above(self.heap.method_class(self.entry(site.owner.get()).method.get())),
            false => class,
        }
    }

    /// The site has no link for its receiver. Makes one, and does the send.
    pub(crate) fn send_miss(&mut self, offset: i32) -> Transfer {
        self.statistics.send_misses += 1;
        let receiver =
            self.sp().at(1 + self.side.at::<Site>(offset).first.argument_count.get() as isize).oop();
        if self.heap.follow(receiver) != receiver {
            self.note_forwarder(1);
        }
        let side = self.side.clone();
        let site: &Site = side.at(offset);
        let (selector, arguments) = (site.first.selector.get(), site.first.argument_count.get() as usize);
        let class = self.heap.class_index(self.receiver_of_send(arguments));
        let (start, link) = (self.lookup_class(offset, class), self.note_receiver(offset, class));
        let id = match self.lookup(start, selector, arguments) {
            Found::Routine(id) => id,
            found => return self.run_found(found, start, selector, arguments),
        };
        self.check_receiver(id, self.receiver_of_send(arguments));
        let (target, operand) =
            self.target_for(id, (link.is_some() || !site.is_super.get()).then_some(class));
        let link: &Link = match link {
            Some(link) => side.at(link),
            None if site.is_super.get() => &site.first,
            None => self.global_link(start, selector),
        };
        // Making a fast path looks other selectors up, which may have taken this line of the cache.
        if site.is_megamorphic.get()
            && !site.is_super.get()
            && self.cached_routine(start, selector, arguments).is_none()
        {
            return self.invoke(id);
        }
        link.routine.set(id);
        // A `value` that is linked again keeps its record of blocks.
        if link.target.get() != target || operand.is_some() {
            link.operand.set(operand.unwrap_or(0));
            link.block_changes.set(0);
        }
        link.class.set(class);
        link.target.set(target);
        link.argument_count.set(arguments as u16);
        site.dispatch.set(match (site.is_megamorphic.get(), site.pic.get()) {
            (true, _) if site.is_super.get() => target,
            (true, _) => self.jit.stubs.megamorphic,
            (false, 0) => self.jit.stubs.with_class_check(target),
            (false, _) => self.jit.stubs.polymorphic,
        });
        Transfer::jumping(target, std::ptr::from_ref(link) as usize)
    }

    /// Records that the site has met `class`. Answers the offset of the link for it, which is stale
    /// if it is new, or `None` once there are too many classes.
    pub(crate) fn note_receiver(&mut self, offset: i32, class: ClassIndex) -> Option<i32> {
        let side = self.side.clone();
        let site: &Site = side.at(offset);
        if site.is_megamorphic.get() {
            return None;
        }
        if site.pic.get() == 0 && site.first.seen_class().is_some_and(|seen| seen != class) {
            site.pic.set(self.side_allocator.allocate::<Pic>());
            let pic: &Pic = side.at(site.pic.get());
            pic.iter().for_each(|link| link.class.set(ClassIndex::FILLER));
            copy_link(&site.first, &pic[0]);
            site.dispatch.set(self.jit.stubs.polymorphic);
            self.statistics.polymorphic_sites += 1;
        }
        let links = site.links(&side);
        let position = |wanted| links.iter().find(|link| link.seen_class() == wanted);
        let Some(link) = position(Some(class)).or_else(|| position(None)) else {
            site.is_megamorphic.set(true);
            site.dispatch.set(self.jit.stubs.miss);
            self.statistics.megamorphic_sites += 1;
            return None;
        };
        if link.seen_class().is_none() {
            link.class.set(ClassIndex(class.0 | Link::STALE));
            link.routine.set(RoutineId::NONE);
            link.target.set(0);
            self.statistics.monomorphic_sites += u64::from(links.len() == 1);
        }
        Some(side.offset_of(std::ptr::from_ref(link) as usize))
    }

    /// Points the links to one routine at its new target.
    pub(super) fn retarget_sites(&self, hash: u32, id: RoutineId, target: usize) {
        for &offset in self.caches.sites.get(&hash).into_iter().flatten() {
            let site: &Site = self.side.at(offset);
            if site.is_megamorphic.get() && site.is_super.get() {
                site.dispatch.set(self.jit.stubs.miss);
            }
            for link in site.links(&self.side).iter().filter(|link| link.routine.get() == id) {
                link.target.set(target);
                if site.pic.get() == 0 {
                    site.dispatch.set(self.jit.stubs.with_class_check(target));
                }
            }
        }
    }

    /// Makes the chosen links of one selector's sites look up again on their next send.
    pub(crate) fn unlink_sites(&self, hash: u32, is_chosen: impl Fn(&Link) -> bool) {
        for &offset in self.caches.sites.get(&hash).into_iter().flatten() {
            let site: &Site = self.side.at(offset);
            for link in
                site.links(&self.side).iter().filter(|link| link.seen_class().is_some() && is_chosen(link))
            {
                self.unlink(site, link, ClassIndex(link.class.get().0 | Link::STALE));
            }
            if site.is_super.get() && site.is_megamorphic.get() {
                site.dispatch.set(self.jit.stubs.miss);
            }
        }
    }

    /// A site with one link dispatches into its target's code, which may be freed from now on.
    fn unlink(&self, site: &Site, link: &Link, class: ClassIndex) {
        link.class.set(class);
        link.routine.set(RoutineId::NONE);
        if site.pic.get() == 0 {
            site.dispatch.set(self.jit.stubs.miss);
        }
    }

    /// Forgets the sites of dead routines, and the links to dead routines and classes.
    pub(crate) fn sweep_sites(&mut self, freed_classes: &[ClassIndex], dead: &[RoutineId]) {
        if freed_classes.is_empty() && dead.is_empty() {
            return;
        }
        let dead: FxHashSet<RoutineId> = dead.iter().copied().collect();
        self.caches.sites.retain(|_, sites| {
            sites.retain(|&offset| !dead.contains(&self.side.at::<Site>(offset).owner.get()));
            !sites.is_empty()
        });
        for (&hash, sites) in &self.caches.sites {
            self.unlink_sites(hash, |link| dead.contains(&link.routine.get()));
            for site in sites.iter().map(|&offset| self.side.at::<Site>(offset)) {
                let is_freed = |link: &&Link| {
                    link.seen_class().is_some_and(|class| freed_classes.binary_search(&class).is_ok())
                };
                site.links(&self.side)
                    .iter()
                    .filter(is_freed)
                    .for_each(|link| self.unlink(site, link, ClassIndex::FILLER));
            }
        }
    }

    /// After a `become:` that may have involved selectors.
    pub(crate) fn follow_site_selectors(&mut self) {
        for offset in std::mem::take(&mut self.caches.sites).into_values().flatten() {
            let site: &Site = self.side.at(offset);
            let (selector, owner) = (self.heap.follow(site.first.selector.get()), site.owner.get());
            site.first.selector.set(selector);
            if self.heap.is_young(selector) {
                self.routines.young.push(owner);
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
