//! Frames on stack segments, and the contexts that stand for them on demand.

mod contexts;
mod conversion;
mod frames;
mod marriage;
mod reflection;
mod segments;
mod spilling;
mod splitting;
mod unwinding;
mod words;

pub use contexts::Activation;
pub use conversion::States;
pub use frames::{Frame, Position, build_frame};
pub use segments::{SEGMENT_BYTES, Segments, Top};
pub use words::{Arguments, Word};
