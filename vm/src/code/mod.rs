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

/// The sizes of the two global caches, which the stubs probe as the interpreter does.
pub const GLOBAL_CACHE_LINKS: usize = 16384;
pub const BLOCK_CACHE_LINKS: usize = 2048;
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
}

impl CodeSpace {
    /// Without `runtime` for them to call, there are no stubs, and no memory for code at all.
    pub fn new(
        records: Records,
        primitives: PrimitiveDirectory,
        caches: CacheOffsets,
        runtime: Option<RuntimeCalls>,
    ) -> std::io::Result<CodeSpace> {
        let mut zone = Zone::new(runtime.is_some())?;
        let stubs = runtime.map_or_else(Stubs::without_code, |runtime| {
            let (stubs, bytes) = backend::generate(zone.base(), records.shared(), caches, &runtime);
            zone.install_stubs(&bytes);
            stubs
        });
        Ok(CodeSpace { records, routines: Routines::default(), zone, stubs, primitives })
    }

    #[inline(always)]
    pub fn shared(&self) -> &Shared {
        self.records.shared()
    }
}
