//! The optimiser. Inlining has been done by the builder, which can read the heap; these passes
//! work on the graph alone. Each keeps the graph's meaning by itself.

mod boxes;
mod chains;
mod closures;
mod dead_code;
mod escape;
mod floats;
mod hoist;
mod number;
mod partial_escape;
mod phis;
mod places;
mod predict;
mod ranges;
mod selects;
mod sink;
#[cfg(test)]
mod tests;

use crate::ir::{Graph, Op, Test};
use crate::request::Refusal;
use crate::techniques::Technique;

/// Its name, and a function that answers whether it has changed anything that others could build on.
type Pass = (&'static str, fn(&mut Graph) -> bool);

const NUMBER: Pass = ("numbering values", number::run);
const PARTIAL_ESCAPE: Pass = ("making objects later", partial_escape::run);
const ESCAPE: Pass = ("removing allocations", escape::run);
const CLOSURES: Pass = ("checking closures", closures::run);
const DEAD_CODE: Pass = ("removing dead code", dead_code::run);
const FLOATS: Pass = ("splitting float phis", floats::run);
const BOXES: Pass = ("placing boxes", boxes::run);
const HOIST: Pass = ("hoisting", hoist::run);
const PREDICT: Pass = ("predicting loops", predict::run);
const RANGES: Pass = ("finding ranges", ranges::run);
const SELECTS: Pass = ("choosing without jumps", selects::run);
const CHAINS: Pass = ("sharing class tests", chains::run);
const CONSTANT_PARTS: Pass = ("placing constant parts", boxes::place_constant_parts);
const SINK: Pass = ("sinking the frame's context", sink::run);

/// Removing one object can free those that it held, so escape analysis gets a few turns.
const ESCAPE_ROUNDS: usize = 5;

pub fn optimise(graph: &mut Graph) -> Result<(), Refusal> {
    // Most graphs give most passes nothing to do, and looking costs less than finding their loops.
    let has = |graph: &Graph, wanted: fn(Op) -> bool| graph.nodes.iter().any(|node| wanted(node.op));
    run(graph, NUMBER)?;
    for _ in 0..ESCAPE_ROUNDS {
        if !has(graph, |op| matches!(op, Op::Allocate(_))) {
            break;
        }
        // A use that is dead would have an object made for nothing.
        run(graph, DEAD_CODE)?;
        run_if_used(graph, Technique::PartialEscape, PARTIAL_ESCAPE)?;
        let loads = |graph: &Graph| graph.nodes.iter().filter(|node| matches!(node.op, Op::Load(..))).count();
        let before = loads(graph);
        if !run(graph, ESCAPE)? {
            break;
        }
        // Only a load that has become a value gives more to fold.
        if loads(graph) < before {
            run(graph, NUMBER)?;
        }
    }
    if has(graph, |op| op.test() == Some(Test::IsIntact)) && run(graph, CLOSURES)? {
        run(graph, NUMBER)?;
    }
    let has_boxes = has(graph, |op| matches!(op, Op::Box(_)));
    if has_boxes {
        // A use that is dead would have a box made for nothing.
        run_all(graph, &[DEAD_CODE, FLOATS, BOXES, NUMBER])?;
    }
    if has(graph, |op| op == Op::LoopEntry) {
        if run(graph, HOIST)? {
            run_all(graph, &[NUMBER, HOIST])?;
        }
        run_all(graph, &[NUMBER, PREDICT])?;
        if run_if_used(graph, Technique::Ranges, RANGES)? {
            run(graph, NUMBER)?;
        }
    }
    if has_boxes {
        run(graph, CONSTANT_PARTS)?;
    }
    run(graph, DEAD_CODE)?;
    run_if_used(graph, Technique::Selects, SELECTS)?;
    run_if_used(graph, Technique::Chains, CHAINS)?;
    if has(graph, |op| matches!(op, Op::FrameContext(_))) {
        run(graph, SINK)?;
    }
    Ok(())
}

fn run_if_used(graph: &mut Graph, technique: Technique, pass: Pass) -> Result<bool, Refusal> {
    if graph.uses(technique) { run(graph, pass) } else { Ok(false) }
}

fn run_all(graph: &mut Graph, passes: &[Pass]) -> Result<(), Refusal> {
    passes.iter().try_for_each(|&pass| run(graph, pass).map(drop))
}

fn run(graph: &mut Graph, (name, pass): Pass) -> Result<bool, Refusal> {
    let changed = pass(graph);
    if graph.verifies {
        graph.verify().map_err(|fault| Refusal::Fault(format!("after {name}, {fault}")))?;
    }
    Ok(changed)
}
