//! What runs: routines, their machine code and the stubs.

#[cfg_attr(target_arch = "x86_64", path = "x64/mod.rs")]
#[cfg_attr(not(target_arch = "x86_64"), path = "no_backend.rs")]
pub mod backend;
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "only a back end reads these"))]
mod stubs;

pub use stubs::{CacheOffsets, RuntimeCalls, Stubs};

/// The sizes of the two global caches, which the stubs probe as the interpreter does.
pub const GLOBAL_CACHE_LINKS: usize = 16384;
pub const BLOCK_CACHE_LINKS: usize = 2048;
/// Methods lie about as far apart as the blocks in one do, which would otherwise share lines.
pub const SCATTER: u32 = 0x2545_F491;
