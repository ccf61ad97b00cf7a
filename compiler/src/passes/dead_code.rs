//! Removes what has no effect and whose value nothing needs, cycles of phis included.

use crate::ir::{Flow, Graph, Op, Table, Value};

pub fn run(graph: &mut Graph) -> bool {
    let flow = Flow::of(graph);
    let placed = graph.placed(&flow.order).map(|(_, value)| value);
    let mut pending: Vec<Value> = placed.filter(|&value| !graph[value].op.is_removable()).collect();
    let (mut is_live, mut is_seen) = (graph.per_value(false), Table(vec![false; graph.states.len()]));
    pending.iter().for_each(|&value| is_live[value] = true);
    while let Some(value) = pending.pop() {
        // The guards of one bytecode share a state.
        let has_new_state =
            graph[value].state.is_some_and(|state| !std::mem::replace(&mut is_seen[state], true));
        let mut keep = |used: Value| {
            if !std::mem::replace(&mut is_live[used], true) {
                pending.push(used);
            }
        };
        graph[value].arguments.iter().copied().for_each(&mut keep);
        if has_new_state {
            graph.state_uses(value).for_each(keep);
        }
    }
    for &block in &flow.order {
        graph[block].phis.retain(|&mut value| is_live[value]);
        let mut nodes = std::mem::take(&mut graph[block].nodes);
        nodes.retain(|&mut value| is_live[value] || matches!(graph[value].op, Op::Parameter(_)));
        graph[block].nodes = nodes;
    }
    false
}
