//! Message sends up to the routine that they find: lookup, the global caches in front of it, and the
//! send sites of compiled code.

mod caches;
mod flushing;
mod lookup;
mod sites;

use simoun_image::Heap;

use crate::code::CodeSpace;
use crate::common::Statistics;

pub use caches::{BlockKey, Caches};
pub use lookup::Found;

/// The caches, with what it takes to fill and to flush them.
pub struct Sends<'vm> {
    pub caches: &'vm mut Caches,
    pub heap: &'vm mut Heap,
    pub code: &'vm mut CodeSpace,
    pub statistics: &'vm mut Statistics,
}
