//! Taking samples, choosing methods from them, and exporting profiles.
//!
//! Nothing here knows a VM. `sampler` interrupts a thread, a `Profile` adds up the named stacks
//! that the VM makes of those interruptions, and `export` writes one in any format.

pub mod export;
pub mod guards;
pub mod native;
pub mod picking;
mod profile;
pub mod sampler;

pub use profile::{Frame, FrameId, Kind, Mark, Profile, Unit};
