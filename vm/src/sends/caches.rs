//! Lookup, and the two global caches that the interpreter and generated code both probe: one from
//! class and selector to a method, and one from a closure's code to its block.

use rustc_hash::FxHashMap;
use simoun_image::layout::{behavior, closure, context};
use simoun_image::shared::{Link, RoutineId};
use simoun_image::{ClassIndex, Header, Oop};

use crate::Vm;
use crate::code::{BLOCK_CACHE_LINKS, GLOBAL_CACHE_LINKS, SCATTER};
use crate::routines::RoutineKey;
use crate::side::SideAllocator;

/// In place of the argument count of a link whose lookup found nothing, so that no send takes it.
const NOT_UNDERSTOOD: usize = u16::MAX as usize;

const ALL_LINKS: usize = GLOBAL_CACHE_LINKS + BLOCK_CACHE_LINKS;

pub struct Caches {
    /// Offsets in the side area.
    pub global: i32,
    pub blocks: i32,
    /// For each link of both caches, its selector's hash and its routine. Scanning these is several
    /// times faster than scanning the links, and flushing and installing code each do that.
    hashes: Vec<u32>,
    routines: Vec<RoutineId>,
    /// Some link's key may be in the nursery.
    has_young_keys: bool,
    /// The offsets of the send sites, by the identity hash of their selector.
    pub(super) sites: FxHashMap<u32, Vec<i32>>,
}

impl Caches {
    pub fn new(side: &mut SideAllocator) -> Caches {
        let global = side.allocate::<[Link; ALL_LINKS]>();
        Caches {
            global,
            blocks: global + (GLOBAL_CACHE_LINKS * size_of::<Link>()) as i32,
            hashes: vec![0; GLOBAL_CACHE_LINKS],
            routines: vec![RoutineId::NONE; ALL_LINKS],
            has_young_keys: false,
            sites: FxHashMap::default(),
        }
    }
}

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

impl Vm {
    /// The stubs compute these two hashes as well.
    #[inline(always)]
    pub(crate) fn global_link(&self, class: ClassIndex, selector: Oop) -> &Link {
        let index = ((selector.bits() >> 3) as usize ^ (class.0 as usize * 5)) & (GLOBAL_CACHE_LINKS - 1);
        self.side.at(self.caches.global + (index * size_of::<Link>()) as i32)
    }

    #[inline(always)]
    fn block_link(&self, method: Oop, key: ClassIndex) -> &Link {
        let index = ((method.bits() >> 3) as usize ^ (key.0.wrapping_mul(SCATTER) >> 19) as usize)
            & (BLOCK_CACHE_LINKS - 1);
        self.side.at(self.caches.blocks + (index * size_of::<Link>()) as i32)
    }

    fn cache_links(&self) -> &[Link; ALL_LINKS] {
        self.side.at(self.caches.global)
    }

    fn position_of(&self, link: &Link) -> usize {
        (self.side.offset_of(std::ptr::from_ref(link) as usize) - self.caches.global) as usize
            / size_of::<Link>()
    }

    /// The links whose entry in `keys` is `wanted`.
    fn links_with<'vm, K: Copy + Eq>(
        &'vm self,
        keys: &'vm [K],
        wanted: K,
    ) -> impl Iterator<Item = &'vm Link> {
        const STRIDE: usize = 64;
        let chunks = keys.chunks(STRIDE).zip(self.cache_links().chunks(STRIDE));
        // Folding, unlike `any`, is done with vector instructions.
        let likely =
            chunks.filter(move |(keys, _)| keys.iter().fold(false, |found, &key| found | (key == wanted)));
        likely.flat_map(move |(keys, links)| {
            keys.iter().zip(links).filter(move |&(&key, _)| key == wanted).map(|(_, link)| link)
        })
    }

    fn evict_links(&self, is_stale: impl Fn(&Link) -> bool) {
        self.cache_links().iter().filter(|link| is_stale(link)).for_each(evict);
    }

    #[inline(always)]
    pub(crate) fn cached_routine(
        &self,
        class: ClassIndex,
        selector: Oop,
        arguments: usize,
    ) -> Option<RoutineId> {
        let link = self.global_link(class, selector);
        (link.selector.get() == selector
            && link.class.get() == class
            && link.argument_count.get() as usize == arguments)
            .then(|| link.routine.get())
    }

    /// Looks up from the class at `class`, through the global cache.
    #[inline]
    pub(crate) fn lookup(&mut self, class: ClassIndex, selector: Oop, arguments: usize) -> Found {
        self.cached_routine(class, selector, arguments)
            .map_or_else(|| self.lookup_and_cache(class, selector, arguments), Found::Routine)
    }

    /// For the compiler's questions, which neither fill the cache nor cause more compiling.
    pub(crate) fn lookup_only(&mut self, class: ClassIndex, selector: Oop, arguments: usize) -> Found {
        if let Some(id) = self.cached_routine(class, selector, arguments) {
            return Found::Routine(id);
        }
        let found = self.search_classes(self.heap.class_at(class), selector);
        let Found::Routine(id) = found else { return found };
        if self.entry(id).argument_count() != arguments {
            return Found::WrongArgumentCount;
        }
        self.check_receiver_class(id, class);
        let hash = self.selector_hash(selector);
        if !self.routine(id).selectors.contains(&hash) {
            self.routine_mut(id).selectors.push(hash);
        }
        found
    }

    #[inline(never)]
    fn lookup_and_cache(&mut self, class: ClassIndex, selector: Oop, arguments: usize) -> Found {
        if self.cached_routine(class, selector, NOT_UNDERSTOOD).is_some() {
            return Found::Nothing;
        }
        let found = self.lookup_only(class, selector, arguments);
        log::trace!(target: "sends", "looked up {} in {}", self.heap.describe(selector), self.heap.describe(self.heap.class_at(class)));
        let (id, arguments) = match found {
            Found::Routine(id) => {
                self.compile_if_eager(id);
                (id, arguments)
            }
            Found::Nothing => (RoutineId::NONE, NOT_UNDERSTOOD),
            _ => return found,
        };
        self.caches.has_young_keys |= self.heap.is_young(selector);
        let link = self.global_link(class, selector);
        link.selector.set(selector);
        link.class.set(class);
        link.routine.set(id);
        link.argument_count.set(arguments as u16);
        link.target.set(self.jit.stubs.global_miss);
        let position = self.position_of(link);
        (self.caches.hashes[position], self.caches.routines[position]) = (self.selector_hash(selector), id);
        found
    }

    /// The lookup itself, with no cache.
    fn search_classes(&mut self, class: Oop, selector: Oop) -> Found {
        let heap = &self.heap;
        let found = heap.ancestry(class).find_map(|each| {
            match heap.not_nil(heap.fetch(each, behavior::METHOD_DICTIONARY)) {
                Some(dictionary) => heap.method_in(dictionary, selector).map(Found::Object),
                None => Some(Found::Uninterpretable(each)),
            }
        });
        match found {
            Some(Found::Object(method)) => {
                self.routine_for(method, RoutineKey::Method).map_or(Found::Object(method), Found::Routine)
            }
            other => other.unwrap_or(Found::Nothing),
        }
    }

    /// Selectors are filed by this, because it survives collections.
    pub(crate) fn selector_hash(&mut self, selector: Oop) -> u32 {
        self.heap.set_flag(selector, Header::KNOWN, true);
        self.heap.identity_hash(selector).unwrap_or(0)
    }

    /// The routine of `block`, if that is a closure which takes this many arguments.
    #[inline]
    pub(crate) fn lookup_block(&mut self, block: Oop, arguments: usize) -> Option<RoutineId> {
        let (outer, start, count) = match (self.heap.is_block_context(block), self.heap.pointers(block)?) {
            (true, &[_, _, _, count, start, home, ..]) => (home, start, count),
            (false, &[outer, start, count, ..]) => (outer, start, count),
            _ => return None,
        };
        if count != Oop::small(arguments as i64) {
            return None;
        }
        let (method, start) = match start.is_small() {
            true => (self.heap.fetch(outer, context::METHOD), start.bits() as u32),
            false => (self.heap.fetch(block, closure::START), 0),
        };
        let key = ClassIndex(start << 4 ^ arguments as u32);
        let slots = self.heap.header(self.heap.follow(block))?.short_slot_count() as i32;
        let link = self.block_link(method, key);
        if link.selector.get() == method
            && link.operand.get() == slots
            && link.class.get() == key
            && link.argument_count.get() as usize == arguments
        {
            return Some(link.routine.get());
        }
        let id = self.routine_of_closure(block)?;
        self.compile_if_eager(id);
        self.caches.has_young_keys |= self.heap.is_young(method);
        let link = self.block_link(method, key);
        link.selector.set(method);
        link.class.set(key);
        link.operand.set(slots);
        link.routine.set(id);
        link.argument_count.set(arguments as u16);
        link.target.set(self.entry(id).link.target.get());
        let position = self.position_of(link);
        self.caches.routines[position] = id;
        Some(id)
    }

    /// A scavenge is about to move them.
    pub(crate) fn forget_young_cache_keys(&mut self) {
        if std::mem::take(&mut self.caches.has_young_keys) {
            self.evict_links(|link| link.selector.get() < self.heap.nil());
        }
    }

    /// After a full collection, which has moved every key.
    pub(crate) fn sweep_caches(&mut self, freed_classes: &[ClassIndex], dead: &[RoutineId]) {
        self.evict_links(|_| true);
        self.sweep_sites(freed_classes, dead);
    }

    /// The way into a routine that has no primitive has changed.
    pub(crate) fn retarget_links(&self, id: RoutineId, target: usize) {
        self.links_with(&self.caches.routines, id).for_each(|link| link.target.set(target));
        self.routine(id).selectors.iter().for_each(|&hash| self.retarget_sites(hash, id, target));
    }

    /// Makes every link to a routine look up again.
    pub(crate) fn forget_routine(&mut self, id: RoutineId) {
        self.links_with(&self.caches.routines, id).for_each(evict);
        for &hash in &self.routine(id).selectors {
            self.unlink_sites(hash, |link| link.routine.get() == id);
        }
    }

    /// Sends of this selector may find something else now.
    pub(crate) fn flush_selector(&mut self, selector: Oop) {
        if let Some(hash) = self.known_selector_hash(selector) {
            self.flush_selector_hash(hash);
        }
    }

    /// `None` for a selector that nothing has been cached about.
    pub(crate) fn known_selector_hash(&self, selector: Oop) -> Option<u32> {
        self.heap.header(selector).map_or(Some(0), |header| header.has(Header::KNOWN).then(|| header.hash()))
    }

    pub(crate) fn flush_selector_hash(&mut self, hash: u32) {
        self.links_with(&self.caches.hashes, hash).for_each(evict);
        self.unlink_sites(hash, |_| true);
        self.recheck_lookups(Some(hash));
    }

    /// Any send may find something else now.
    pub(crate) fn flush_all(&mut self) {
        self.evict_links(|_| true);
        self.caches.sites.keys().for_each(|&hash| self.unlink_sites(hash, |_| true));
        self.recheck_lookups(None);
    }
}

fn evict(link: &Link) {
    link.selector.set(Oop::from_bits(0));
}
