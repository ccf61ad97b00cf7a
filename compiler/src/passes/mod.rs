//! The optimiser. Inlining has been done by the builder, which can read the heap; these passes
//! work on the graph alone. Each keeps the graph's meaning by itself.

mod boxes;
mod closures;
mod dead_code;
mod escape;
mod floats;
mod hoist;
mod number;
mod phis;
mod sink;
#[cfg(test)]
mod tests;

use crate::ir::Graph;
use crate::request::Refusal;

/// Its name, and a function that answers whether it has changed anything that others could build on.
type Pass = (&'static str, fn(&mut Graph) -> bool);

const NUMBER: Pass = ("numbering values", number::run);
const ESCAPE: Pass = ("removing allocations", escape::run);
const CLOSURES: Pass = ("checking closures", closures::run);
const DEAD_CODE: Pass = ("removing dead code", dead_code::run);
const FLOATS: Pass = ("splitting float phis", floats::run);
const BOXES: Pass = ("placing boxes", boxes::run);
const HOIST: Pass = ("hoisting", hoist::run);
const CONSTANT_PARTS: Pass = ("placing constant parts", boxes::place_constant_parts);
const SINK: Pass = ("sinking the frame's context", sink::run);

/// Removing one object can free those that it held, so escape analysis gets a few turns.
const ESCAPE_ROUNDS: usize = 3;

pub fn optimise(graph: &mut Graph) -> Result<(), Refusal> {
    run(graph, NUMBER)?;
    for _ in 0..ESCAPE_ROUNDS {
        if !run(graph, ESCAPE)? {
            break;
        }
        run(graph, NUMBER)?;
    }
    run(graph, CLOSURES)?;
    // A use that is dead would have a box made for nothing.
    run(graph, DEAD_CODE)?;
    run(graph, FLOATS)?;
    if run(graph, BOXES)? {
        run(graph, NUMBER)?;
    }
    if run(graph, HOIST)? {
        run(graph, NUMBER)?;
    }
    [CONSTANT_PARTS, DEAD_CODE, SINK].into_iter().try_for_each(|pass| run(graph, pass).map(drop))
}

fn run(graph: &mut Graph, (name, pass): Pass) -> Result<bool, Refusal> {
    let changed = pass(graph);
    if graph.verifies {
        graph.verify().map_err(|fault| Refusal::Fault(format!("after {name}, {fault}")))?;
    }
    Ok(changed)
}
