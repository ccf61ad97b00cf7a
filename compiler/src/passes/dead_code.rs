//! Removes what has no effect and whose value nothing needs, cycles of phis included.

use crate::ir::{Flow, Graph, Op, Value};

pub fn run(graph: &mut Graph) -> bool {
    let flow = Flow::of(graph);
    let placed = graph.placed(&flow.order).map(|(_, value)| value);
    let mut pending: Vec<Value> = placed.filter(|&value| !graph[value].op.is_removable()).collect();
    let mut is_live = graph.per_value(false);
    pending.iter().for_each(|&value| is_live[value] = true);
    while let Some(value) = pending.pop() {
        for used in graph[value].arguments.iter().copied().chain(graph.state_uses(value)) {
            if !std::mem::replace(&mut is_live[used], true) {
                pending.push(used);
            }
        }
    }
    for &block in &flow.order {
        graph[block].phis.retain(|&value| is_live[value]);
        let mut nodes = std::mem::take(&mut graph[block].nodes);
        nodes.retain(|&value| is_live[value] || matches!(graph[value].op, Op::Parameter(_)));
        graph[block].nodes = nodes;
    }
    false
}
