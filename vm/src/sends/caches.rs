//! The two global caches that the interpreter and generated code both probe: one from class and
//! selector to a method, and one from a closure's code to its block.
#![allow(unsafe_code)]

use rustc_hash::FxHashMap;
use simoun_image::layout::{closure, context};
use simoun_image::shared::{Entry, Link, RoutineId};
use simoun_image::{ClassIndex, Heap, Oop, RecordArea};

use crate::code::{BLOCK_CACHE_LINKS, CacheOffsets, GLOBAL_CACHE_LINKS, Records, SCATTER};

/// In place of the argument count of a link whose lookup found nothing, so that no send takes it.
const NOT_UNDERSTOOD: usize = u16::MAX as usize;

const ALL_LINKS: usize = GLOBAL_CACHE_LINKS + BLOCK_CACHE_LINKS;

pub struct Caches {
    area: RecordArea,
    /// Where the links of both caches are among the records.
    offset: i32,
    /// For each link of both caches, its selector's hash and its routine. Scanning these is several
    /// times faster than scanning the links, and flushing and installing code each do that.
    hashes: Vec<u32>,
    routines: Vec<RoutineId>,
    /// Some link's key may be in the nursery.
    has_young_keys: bool,
    /// The offsets of the send sites, by the identity hash of their selector.
    pub(super) sites: FxHashMap<u32, Vec<i32>>,
}

/// What tells the closures of one block from all others.
#[derive(Clone, Copy)]
pub struct BlockKey {
    method: Oop,
    /// Its start and its argument count.
    class: ClassIndex,
    slots: i32,
    arguments: usize,
}

impl BlockKey {
    /// `None` unless `block` is a closure which takes this many arguments.
    #[inline(always)]
    pub fn of(heap: &Heap, block: Oop, arguments: usize) -> Option<BlockKey> {
        let (outer, start, count) = match (heap.is_block_context(block), heap.pointers(block)?) {
            (true, &[_, _, _, count, start, home, ..]) => (home, start, count),
            (false, &[outer, start, count, ..]) => (outer, start, count),
            _ => return None,
        };
        if count != Oop::small(arguments as i64) {
            return None;
        }
        let (method, start) = match start.is_small() {
            true => (heap.fetch(outer, context::METHOD), start.bits() as u32),
            false => (heap.fetch(block, closure::START), 0),
        };
        let slots = heap.header(heap.follow(block))?.short_slot_count() as i32;
        Some(BlockKey { method, class: ClassIndex(start << 4 ^ arguments as u32), slots, arguments })
    }
}

impl Caches {
    pub fn new(records: &mut Records) -> Caches {
        Caches {
            offset: records.allocate::<[Link; ALL_LINKS]>(),
            area: records.clone(),
            hashes: vec![0; GLOBAL_CACHE_LINKS],
            routines: vec![RoutineId::NONE; ALL_LINKS],
            has_young_keys: false,
            sites: FxHashMap::default(),
        }
    }

    pub fn offsets(&self) -> CacheOffsets {
        CacheOffsets {
            global: self.offset,
            blocks: self.offset + size_of::<[Link; GLOBAL_CACHE_LINKS]>() as i32,
        }
    }

    #[inline(always)]
    fn links(&self) -> &[Link; ALL_LINKS] {
        // SAFETY: the offset was allocated for this type.
        unsafe { self.area.get_unchecked(self.offset) }
    }

    #[inline(always)]
    pub fn global_link(&self, class: ClassIndex, selector: Oop) -> &Link {
        &self.links()[global_position(class, selector)]
    }

    #[inline(always)]
    pub fn cached_routine(&self, class: ClassIndex, selector: Oop, arguments: usize) -> Option<RoutineId> {
        let link = self.global_link(class, selector);
        (link.selector.get() == selector
            && link.class.get() == class
            && link.argument_count.get() as usize == arguments)
            .then(|| link.routine.get())
    }

    pub fn is_not_understood(&self, class: ClassIndex, selector: Oop) -> bool {
        self.cached_routine(class, selector, NOT_UNDERSTOOD).is_some()
    }

    /// `found` has the routine and its argument count, unless the selector is not understood.
    pub(super) fn remember_lookup(
        &mut self,
        heap: &Heap,
        (class, selector, hash): (ClassIndex, Oop, u32),
        found: Option<(RoutineId, usize)>,
        target: usize,
    ) {
        let (id, arguments) = found.unwrap_or((RoutineId::NONE, NOT_UNDERSTOOD));
        let position = global_position(class, selector);
        let link = &self.links()[position];
        link.selector.set(selector);
        link.class.set(class);
        link.routine.set(id);
        link.argument_count.set(arguments as u16);
        link.target.set(target);
        (self.hashes[position], self.routines[position]) = (hash, id);
        self.has_young_keys |= heap.is_young(selector);
    }

    #[inline(always)]
    pub fn cached_block(&self, key: BlockKey) -> Option<RoutineId> {
        let link = &self.links()[block_position(key)];
        (link.selector.get() == key.method
            && link.operand.get() == key.slots
            && link.class.get() == key.class
            && link.argument_count.get() as usize == key.arguments)
            .then(|| link.routine.get())
    }

    pub fn remember_block(&mut self, heap: &Heap, key: BlockKey, entry: &Entry) {
        let (position, id) = (block_position(key), entry.link.routine.get());
        let link = &self.links()[position];
        link.selector.set(key.method);
        link.class.set(key.class);
        link.operand.set(key.slots);
        link.routine.set(id);
        link.argument_count.set(key.arguments as u16);
        link.target.set(entry.link.target.get());
        self.routines[position] = id;
        self.has_young_keys |= heap.is_young(key.method);
    }

    /// The links whose entry in `keys` is `wanted`.
    fn links_with<'caches, K: Copy + Eq>(
        &'caches self,
        keys: &'caches [K],
        wanted: K,
    ) -> impl Iterator<Item = &'caches Link> {
        const STRIDE: usize = 64;
        let chunks = keys.chunks(STRIDE).zip(self.links().chunks(STRIDE));
        // Folding, unlike `any`, is done with vector instructions.
        let likely =
            chunks.filter(move |(keys, _)| keys.iter().fold(false, |found, &key| found | (key == wanted)));
        likely.flat_map(move |(keys, links)| {
            keys.iter().zip(links).filter(move |&(&key, _)| key == wanted).map(|(_, link)| link)
        })
    }

    pub(super) fn retarget(&self, id: RoutineId, target: usize) {
        self.links_with(&self.routines, id).for_each(|link| link.target.set(target));
    }

    pub(super) fn evict_routine(&self, id: RoutineId) {
        self.links_with(&self.routines, id).for_each(evict);
    }

    pub(super) fn evict_selector(&self, hash: u32) {
        self.links_with(&self.hashes, hash).for_each(evict);
    }

    pub(super) fn evict_all(&self) {
        self.links().iter().for_each(evict);
    }

    /// A scavenge is about to move them.
    pub fn evict_young_keys(&mut self, nil: Oop) {
        if std::mem::take(&mut self.has_young_keys) {
            self.links().iter().filter(|link| link.selector.get() < nil).for_each(evict);
        }
    }
}

/// The stubs compute these two hashes as well.
#[inline(always)]
fn global_position(class: ClassIndex, selector: Oop) -> usize {
    ((selector.bits() >> 3) as usize ^ (class.0 as usize * 5)) & (GLOBAL_CACHE_LINKS - 1)
}

#[inline(always)]
fn block_position(key: BlockKey) -> usize {
    let hash = (key.method.bits() >> 3) as usize ^ (key.class.0.wrapping_mul(SCATTER) >> 19) as usize;
    GLOBAL_CACHE_LINKS + (hash & (BLOCK_CACHE_LINKS - 1))
}

fn evict(link: &Link) {
    // SAFETY: a key is only compared.
    link.selector.set(unsafe { Oop::from_raw(0) });
}
