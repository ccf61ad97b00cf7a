//! Choosing methods from samples, reporting on profiles, and surveying heaps.
//!
//! Nothing here knows a VM. The host layer's sampler interrupts a thread, and a `Profile` adds up the
//! named stacks that the VM makes of those interruptions. `costs` charges them to methods, `comparison`
//! finds what changed between two, and `export` writes any `View` of one in any format.

mod comparison;
mod costs;
pub mod export;
pub mod memory;
pub mod native;
pub mod picking;
mod profile;
mod timeline;
mod view;

pub use profile::{Frame, FrameId, Kind, Mark, Profile, StackId, Unit};
pub use timeline::{Event, Marker};
pub use view::View;
