//! Bytecodes and feedback in, machine code and its maps out. It runs nothing and changes no object.
//!
//! ```text
//! bytecodes -> SSA -> [optimise] -> expression trees -> patterns -> registers -> x86-64
//!  builder/    ir/     passes/       x64/select        x64/patterns  x64/allocate  x64/emit
//! ```
//!
//! `build` reads the heap, so it runs on the VM's thread. Its graph is plain data, and `compile`
//! may run on any.

mod allocation_budget;
mod builder;
mod ir;
pub mod maps;
mod passes;
mod program;
pub mod x64;

pub use builder::{build, has_fast_path};
pub use ir::Graph;
pub use program::*;

pub fn compile(mut graph: Graph, wants_listing: bool) -> Result<MachineCode, Refusal> {
    if graph.verifies {
        graph.verify().map_err(|fault| Refusal::Fault(format!("as built, {fault}")))?;
    }
    if graph.request.tier == Tier::Optimised {
        passes::optimise(&mut graph)?;
    }
    x64::generate(graph, wants_listing)
}
