//! The block cache, from a closure's code to its routine. The interpreter and generated code both probe it.
#![allow(unsafe_code)]

use rustc_hash::FxHashSet;
use simoun_image::layout::{closure, context};
use simoun_image::shared::{Entry, Link, RoutineId};
use simoun_image::{ClassIndex, Heap, Oop, RecordArea};

use crate::code::{BLOCK_CACHE_LINKS, BLOCK_HISTORY_BYTES, BlockHistoryRow, Records, SCATTER};

pub struct BlockCache {
    area: RecordArea,
    /// Where the links are among the records.
    pub(super) offset: i32,
    /// Where the table of the blocks that links have changed to is.
    pub(super) history: i32,
    /// The positions of the methods that are in the nursery.
    young: FxHashSet<usize>,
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

impl BlockCache {
    pub fn new(records: &mut Records) -> BlockCache {
        BlockCache {
            offset: records.reserve::<Link>(BLOCK_CACHE_LINKS),
            history: records.reserve::<BlockHistoryRow>(BLOCK_HISTORY_BYTES / size_of::<BlockHistoryRow>()),
            area: records.clone(),
            young: FxHashSet::default(),
        }
    }

    #[inline(always)]
    fn links(&self) -> &[Link; BLOCK_CACHE_LINKS] {
        // SAFETY: the offset was reserved for this many.
        unsafe { self.area.get_unchecked(self.offset) }
    }

    #[inline(always)]
    pub fn routine_for(&self, key: BlockKey) -> Option<RoutineId> {
        let link = &self.links()[position_of(key)];
        (link.selector.get() == key.method
            && link.operand.get() == key.slots
            && link.class.get() == key.class
            && link.argument_count.get() as usize == key.arguments)
            .then(|| link.routine.get())
    }

    /// Answers where the link is among the records.
    pub(super) fn remember(&mut self, heap: &Heap, key: BlockKey, entry: &Entry) -> i32 {
        let position = position_of(key);
        if heap.is_young(key.method) {
            self.young.insert(position);
        }
        let link = &self.links()[position];
        link.selector.set(key.method);
        link.class.set(key.class);
        link.operand.set(key.slots);
        link.routine.set(entry.link.routine.get());
        link.argument_count.set(key.arguments as u16);
        link.target.set(entry.link.target.get());
        self.offset + (position * size_of::<Link>()) as i32
    }

    /// The blocks that the link at this offset has lately changed to. Some may be no more.
    pub fn seen_by(&self, link: i32) -> Vec<RoutineId> {
        let row = link & (BLOCK_HISTORY_BYTES - size_of::<BlockHistoryRow>()) as i32;
        let changes = self.area.get::<BlockHistoryRow>(self.history + row).iter();
        changes.filter(|change| change.link.get() == link).map(|change| change.routine.get()).collect()
    }

    pub(super) fn evict_routine(&self, id: RoutineId) {
        self.links().iter().filter(|link| link.routine.get() == id).for_each(evict);
    }

    pub(super) fn clear(&mut self) {
        self.links().iter().for_each(evict);
        self.young.clear();
    }

    /// A scavenge is about to move them.
    pub(super) fn evict_young_keys(&mut self) {
        self.young.iter().for_each(|&position| evict(&self.links()[position]));
        self.young.clear();
    }
}

/// The stubs compute this hash as well.
#[inline(always)]
fn position_of(key: BlockKey) -> usize {
    let hash = (key.method.bits() >> 3) as usize ^ (key.class.0.wrapping_mul(SCATTER) >> 19) as usize;
    hash & (BLOCK_CACHE_LINKS - 1)
}

fn evict(link: &Link) {
    // SAFETY: a key is only compared.
    link.selector.set(unsafe { Oop::from_raw(0) });
}
