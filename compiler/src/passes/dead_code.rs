//! Removes what has no effect and whose value nothing needs, cycles of phis included.

use crate::ir::{Flow, Graph, Op, Value};

pub fn run(graph: &mut Graph) -> bool {
    remove(graph, false);
    false
}

/// A box that only states mention must stay while values may still fold: they cannot see through
/// the box of a constant.
pub fn remove(graph: &mut Graph, keeps_boxes: bool) {
    let flow = Flow::of(graph);
    let placed: Vec<Value> = flow
        .order
        .iter()
        .flat_map(|&block| graph[block].phis.iter().chain(&graph[block].nodes))
        .copied()
        .collect();
    let (mut is_live, mut pending) = (graph.per_value(false), placed.clone());
    pending.retain(|&value| !graph[value].op.is_removable());
    pending.iter().for_each(|&value| is_live[value] = true);
    while let Some(value) = pending.pop() {
        let state = graph[value].state.filter(|_| keeps_boxes).map_or(&[][..], |state| &graph[state].values);
        let boxes = state.iter().filter(|&&each| graph.unboxed(each).is_some());
        for used in graph[value].arguments.iter().chain(boxes).copied().chain(graph.state_uses(value)) {
            if !std::mem::replace(&mut is_live[used], true) {
                pending.push(used);
            }
        }
    }
    // A box that only states mention keeps its arguments, so that they can still see through it.
    for &block in &flow.order {
        graph[block].phis.retain(|&value| is_live[value]);
        let nodes = std::mem::take(&mut graph[block].nodes);
        graph[block].nodes = nodes
            .into_iter()
            .filter(|&value| is_live[value] || matches!(graph[value].op, Op::Parameter(_)))
            .collect();
    }
}
