//! The small types that every part of the VM speaks in. They use no other part.

mod activity;
pub mod arithmetic;
mod circular_chains;
mod options;
mod sandbox;
mod statistics;
mod transfer;

pub use activity::{Activity, Share};
pub use circular_chains::CircleCheck;
pub use options::{JitMode, Options};
pub use sandbox::Sandbox;
pub use statistics::Statistics;
pub use transfer::{Answer, Ending, Failure, Transfer};
