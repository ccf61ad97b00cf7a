//! Choosing methods from samples, and exporting profiles.
//!
//! Nothing here knows a VM. The host layer's sampler interrupts a thread, a `Profile` adds up the named
//! stacks that the VM makes of those interruptions, and `export` writes one in any format.

pub mod export;
pub mod native;
pub mod picking;
mod profile;

pub use profile::{Frame, FrameId, Kind, Mark, Profile, Unit};
