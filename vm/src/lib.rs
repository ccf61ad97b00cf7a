//! Frames and contexts, the interpreter, sends, processes and the numbered primitives; installing,
//! entering and leaving compiled code.
//!
//! One rule holds the parts together. Whenever Smalltalk code calls the runtime, interpreted or
//! compiled, it leaves its frame parked: `Shared::fp` names the frame and `Shared::sp` its return
//! address. The runtime may then rearrange any stack, and answers a `Transfer` that says how to go on.
// These panic when the stream cannot be written, and nothing unwinds through generated code.
#![deny(clippy::print_stderr, clippy::print_stdout)]

mod backtrace;
mod block_contexts;
pub mod clock;
mod code;
mod cycles;
mod errands;
mod evaluation;
mod events;
mod interpreter;
mod interrupts;
mod jit;
mod memory;
mod misfits;
mod options;
pub mod plugin;
mod primitives;
mod process_lists;
pub mod profiling;
mod routines;
mod sandbox;
mod scheduler;
mod sends;
mod side;
mod stack;
mod statistics;
mod transfer;
mod vm;

pub use events::{EventSource, Request, Signaller};
pub use options::{JitMode, Options};
pub use primitives::{PrimitiveName, PrimitiveTable};
pub use sandbox::Sandbox;
pub use simoun_host::report;
pub use statistics::Statistics;
pub use vm::{Ending, Vm};
