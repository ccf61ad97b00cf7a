//! What runs: routines, their machine code, and the records and stubs that machine code relies on.

#[cfg_attr(target_arch = "x86_64", path = "x64/mod.rs")]
#[cfg_attr(not(target_arch = "x86_64"), path = "no_backend.rs")]
pub mod backend;
mod block_contexts;
mod names;
mod primitive_names;
mod records;
mod routines;
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "only a back end reads these"))]
mod stubs;
mod versions;
mod zone;

use simoun_image::shared::{Link, Shared, Site};

pub use primitive_names::{PrimitiveDirectory, PrimitiveName};
pub use records::Records;
pub use routines::{RoutineKey, Routines};
pub use stubs::{CacheOffsets, RuntimeCalls, Stubs};
pub use versions::Version;
pub use zone::{Code, Zone};

/// What the stubs need to probe the two global caches as the interpreter does.
pub const CLASS_SCATTER: u32 = 0x9E37_79B1;
pub const SELECTOR_SCATTER: u32 = 0x85EB_CA6B;
pub const BLOCK_CACHE_LINKS: usize = 4096;
/// The latest changes of block are kept in a table of this many bytes. A link has the row at its own
/// offset, and writes to each place in that row in turn.
pub const BLOCK_HISTORY_BYTES: usize = 1 << 15;
pub type BlockHistoryRow = [simoun_image::shared::BlockChange; 8];
/// Methods lie about as far apart as the blocks in one do, which would otherwise share lines.
pub const SCATTER: u32 = 0x2545_F491;

/// A polymorphic inline cache: the links of a site that has met more than one class.
pub type Pic = [Link; Site::PIC_LINKS];

pub struct CodeSpace {
    pub records: Records,
    pub routines: Routines,
    pub zone: Zone,
    pub stubs: Stubs,
    pub primitives: PrimitiveDirectory,
    /// What `footprint` was after the last full collection.
    pub live_footprint: usize,
}

impl CodeSpace {
    /// Without `runtime` for them to call, there are no stubs, and no memory for code at all.
    pub fn new(
        records: Records,
        primitives: PrimitiveDirectory,
        caches: CacheOffsets,
        runtime: Option<RuntimeCalls>,
    ) -> std::io::Result<CodeSpace> {
        records.expect_growth();
        let mut zone = Zone::new(runtime.is_some())?;
        let stubs = runtime.map_or_else(Stubs::without_code, |runtime| {
            let (stubs, bytes) = backend::generate(zone.base(), records.shared(), caches, &runtime);
            zone.install_stubs(&bytes);
            stubs
        });
        Ok(CodeSpace { records, routines: Routines::default(), zone, stubs, primitives, live_footprint: 0 })
    }

    /// An estimate of the bytes that routines and their code take, with their maps and sites.
    pub fn footprint(&self) -> usize {
        const BYTES_PER_ROUTINE: usize = 768;
        const BYTES_PER_CODE_BYTE: usize = 4;
        BYTES_PER_ROUTINE * self.routines.count() + BYTES_PER_CODE_BYTE * self.zone.used_bytes
    }

    /// Only a full collection finds that a method is dead, and a dead do-it takes far more room here
    /// than in the heap. So one is due once this has doubled, and has grown enough to repay it.
    pub fn wants_collection(&self, heap_bytes: usize) -> bool {
        const LEAST_GROWTH: usize = 8 << 20;
        let growth = self.live_footprint.max(heap_bytes / 2).max(LEAST_GROWTH);
        self.zone.wants_sweep() || self.footprint() > self.live_footprint + growth
    }

    #[inline(always)]
    pub fn shared(&self) -> &Shared {
        self.records.shared()
    }
}
