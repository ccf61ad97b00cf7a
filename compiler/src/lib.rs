//! Bytecodes and feedback in, machine code and its maps out. It runs nothing and changes no object.
//!
//! ```text
//! bytecodes -> graph -> optimised graph -> instructions and registers -> x86-64
//!       builder/      passes/        backend/                       x64/
//! ```
//!
//! `build` reads the heap, so it runs on the VM's thread. Its graph, which `ir/` defines, is plain
//! data, and `compile` may run on any. Quick code needs no graph: `translate` makes it in one pass.

mod backend;
mod builder;
mod ir;
pub mod maps;
mod passes;
mod request;
mod techniques;
pub mod x64;

pub use builder::program::*;
pub use builder::{build, has_fast_path};
pub use ir::Graph;
pub use maps::MachineCode;
pub use request::*;
pub use techniques::Technique;
pub use x64::translate;

pub fn compile(mut graph: Graph, wants_listing: bool) -> Result<MachineCode, Refusal> {
    if graph.verifies {
        graph.verify().map_err(|fault| Refusal::Fault(format!("as built, {fault}")))?;
    }
    if graph.request.tier == Tier::Optimised {
        passes::optimise(&mut graph)?;
    }
    x64::generate(graph, wants_listing)
}
