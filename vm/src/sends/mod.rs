//! Message sends: lookup, the caches in front of it, and activation.

mod activation;
mod caches;
mod sites;

pub use caches::{BLOCK_CACHE_LINKS, Caches, Found, GLOBAL_CACHE_LINKS, SCATTER};
