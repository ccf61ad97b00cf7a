//! Message sends: lookup, the caches in front of it, and activation.

mod activation;
mod caches;
mod sites;

pub use caches::{Caches, Found};
