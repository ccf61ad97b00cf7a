//! Keeps compiled code within eden's slack, which it allocates into until the next collection.
//!
//! Activations and backward jumps check for interrupts, so between two checks each frame of one
//! stack segment runs each of its instructions at most once, on its way to returning. Code that may
//! allocate more than a frame's share meanwhile looks at eden when it returns.

use simoun_image::frame::{LARGEST_CODE_ALLOCATION, UNCHECKED_FRAME_ALLOCATION};
use simoun_image::header::{Header, footprint};

use crate::ir::{Graph, Op};
use crate::request::{Refusal, Start};

/// Whether the code has to give the VM a chance to collect as it returns.
pub fn checks_on_return(graph: &Graph) -> Result<bool, Refusal> {
    let nodes = graph.blocks.iter().flat_map(|block| &block.nodes);
    let bytes: usize = nodes.map(|&node| most_bytes(graph[node].op)).sum();
    // A fast path has no frame and no interrupt check, so one frame may run any number of them.
    let share = if let Start::FastPath(_) = graph.request.start { 0 } else { UNCHECKED_FRAME_ALLOCATION };
    exceeds(share, bytes)
}

/// Whether code that may allocate this many bytes takes more than its share.
pub fn exceeds(share: usize, bytes: usize) -> Result<bool, Refusal> {
    if bytes > LARGEST_CODE_ALLOCATION { Err(Refusal::TooLarge) } else { Ok(bytes > share) }
}

fn most_bytes(op: Op) -> usize {
    match op {
        Op::Allocate(shape) | Op::FrameContext(shape) => footprint(shape.slots.into()),
        Op::AllocateFilled => footprint(Header::OVERFLOW_SLOTS),
        Op::Box(_) => footprint(1),
        _ => 0,
    }
}
