//! Frames on stack segments, and the contexts that stand for them on demand.

mod backtrace;
mod contexts;
mod conversion;
mod frames;
mod marriage;
mod reflection;
mod segments;
mod settled;
mod spilling;
mod splitting;
mod top;
mod unwinding;
mod walking;
mod words;

use simoun_image::Heap;
use simoun_image::layout::Special;

use crate::code::CodeSpace;
use crate::common::{Statistics, Transfer};

pub use contexts::Activation;
pub use frames::{Frame, Position, build_frame};
pub use segments::{SEGMENT_BYTES, Segments, Top};
pub use words::{Arguments, Word};

/// The segments, with what it takes to read their frames and to make contexts of them.
pub struct Stack<'vm> {
    pub segments: &'vm mut Segments,
    pub heap: &'vm mut Heap,
    pub code: &'vm mut CodeSpace,
    pub statistics: &'vm mut Statistics,
}

/// How to go on once the stack has changed. The error is for a change that only the image can finish.
pub type Onward = Result<Transfer, SpecialSend>;

/// A message that the VM has to send. Its receiver and its arguments have been pushed.
pub struct SpecialSend {
    pub selector: Special,
    pub arguments: usize,
}
