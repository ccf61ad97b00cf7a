//! Taking samples, choosing methods from them, and exporting profiles.

pub mod picking;
