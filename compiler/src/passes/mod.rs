//! The optimiser. Inlining has been done by the builder, which can read the heap; these passes
//! work on the graph alone.

mod dead_code;
mod escape;
mod floats;
mod hoist;
mod number;
mod phis;
mod sink;

use crate::Refusal;
use crate::ir::Graph;

/// Removing one object can free those that it held, so escape analysis gets a few turns.
const ESCAPE_ROUNDS: usize = 3;

pub fn optimise(graph: &mut Graph) -> Result<(), Refusal> {
    run(graph, "numbering values", number::run)?;
    for _ in 0..ESCAPE_ROUNDS {
        if !run(graph, "removing allocations", escape::run)? {
            break;
        }
        run(graph, "numbering values", number::run)?;
    }
    let unboxed = run(graph, "unboxing floats", floats::run)?;
    if unboxed {
        run(graph, "numbering values", number::run)?;
    }
    if run(graph, "hoisting", hoist::run)? {
        run(graph, "numbering values", number::run)?;
    }
    run(graph, "removing dead code", dead_code::run)?;
    run(graph, "sinking boxes", sink::run)?;
    Ok(())
}

/// A pass answers whether it has changed anything that later ones could build on.
fn run(graph: &mut Graph, name: &str, pass: fn(&mut Graph) -> bool) -> Result<bool, Refusal> {
    let changed = pass(graph);
    if graph.verifies {
        graph.verify().map_err(|fault| Refusal::Fault(format!("after {name}, {fault}")))?;
    }
    Ok(changed)
}
