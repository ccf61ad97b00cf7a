//! Removes the phis that only ever have one value.

use crate::ir::{Flow, Graph, Op, Value};

/// The one value that reaches `phi` from anywhere but itself.
pub fn sole_input(graph: &Graph, phi: Value) -> Option<Value> {
    let mut inputs =
        graph[phi].arguments.iter().map(|&input| graph.resolve(input)).filter(|&input| input != phi);
    let first = inputs.next()?;
    inputs.all(|input| input == first).then_some(first)
}

/// Sweeps the graph too.
pub fn prune(graph: &mut Graph, flow: &Flow) {
    let phis: Vec<Value> = flow.order.iter().flat_map(|&block| &graph[block].phis).copied().collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &phi in &phis {
            if graph[phi].op == Op::Phi
                && let Some(input) = sole_input(graph, phi)
            {
                graph.replace(phi, input);
                changed = true;
            }
        }
    }
    graph.sweep();
}
