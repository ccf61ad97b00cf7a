//! Frames and contexts, the interpreter, sends, processes and the numbered primitives; installing,
//! entering and leaving compiled code.
//!
//! One rule holds the parts together. Whenever Smalltalk code calls the runtime, interpreted or
//! compiled, it leaves its frame parked: `Shared::fp` names the frame and `Shared::sp` its return
//! address. The runtime may then rearrange any stack, and answers a `Transfer` that says how to go on.
//!
//! Each folder uses only those below it in this list.
//!
//! | Folder | Its type | Its job |
//! |---|---|---|
//! | `primitives` | | The numbered primitives |
//! | `plugin` | `Proxy` | How a primitive is written, and all that a plugin can reach |
//! | `interpreter` | | Bytecodes, and the loop that passes control to compiled code and back |
//! | `runtime` | `Vm` | Owns the state of the parts below, and joins them |
//! | `memory` | `Memory` | Roots, when to collect, `become:`, watched stores |
//! | `jit` | `Jit` | Picking, compiling, installing, linking, invalidating |
//! | `profiling` | `Profiling` | Samples, counts and explanations |
//! | `processes` | `Processes` | The scheduler, clocks, events from other threads |
//! | `stack` | `Stack` | Segments, frames, contexts, unwinding |
//! | `sends` | `Sends` | Lookup, the global caches, send sites |
//! | `code` | `CodeSpace` | Routines, their machine code and the stubs |
//! | `common` | | Transfers, options, statistics |
// These panic when the stream cannot be written, and nothing unwinds through generated code.
#![deny(clippy::print_stderr, clippy::print_stdout)]

mod code;
mod common;
mod interpreter;
mod jit;
mod memory;
pub mod plugin;
mod primitives;
mod processes;
mod profiling;
mod runtime;
mod sends;
mod stack;
mod vm;

pub use code::PrimitiveName;
pub use common::{Ending, JitMode, Options, Share, Statistics};
pub use processes::Request;
pub use profiling::{Interrupted, Recording, Settings as ProfilerSettings};
pub use runtime::{PrimitiveTable, Rescue, Signaller, Vm, report_crashes};
pub use simoun_compiler::Technique;
pub use simoun_host::report;
