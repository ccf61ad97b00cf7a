//! Message sends up to the routine that they find: lookup, the global caches in front of it, and the
//! send sites of compiled code.

mod block_cache;
mod flushing;
mod global_cache;
mod lookup;
mod retargeting;
mod sites;

use rustc_hash::FxHashMap;
use simoun_image::Heap;

use crate::code::{CacheOffsets, CodeSpace, Records};
use crate::common::Statistics;
use block_cache::BlockCache;
use global_cache::GlobalCache;

pub use block_cache::BlockKey;
pub use lookup::Found;

/// Everything that remembers a lookup.
pub struct Caches {
    pub global: GlobalCache,
    pub blocks: BlockCache,
    /// The offsets of the send sites, by the identity hash of their selector.
    sites: FxHashMap<u32, Vec<i32>>,
    /// Those that have been linked since all were last flushed.
    linked_sites: Vec<i32>,
}

impl Caches {
    pub fn new(records: &mut Records) -> Caches {
        let (global, blocks) = (GlobalCache::new(records), BlockCache::new(records));
        Caches { global, blocks, sites: FxHashMap::default(), linked_sites: Vec::new() }
    }

    pub fn offsets(&self) -> CacheOffsets {
        CacheOffsets {
            global: self.global.offset,
            blocks: self.blocks.offset,
            block_history: self.blocks.history,
        }
    }

    /// A scavenge is about to move them.
    pub fn evict_young_keys(&mut self) {
        self.global.evict_young_keys();
        self.blocks.evict_young_keys();
    }
}

/// The caches, with what it takes to fill and to flush them.
pub struct Sends<'vm> {
    pub caches: &'vm mut Caches,
    pub heap: &'vm mut Heap,
    pub code: &'vm mut CodeSpace,
    pub statistics: &'vm mut Statistics,
}
