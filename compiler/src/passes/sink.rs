//! Moves each marrying of the frame down to where its context is needed. A frame has only one
//! context, however often it is asked for it, so this may be done anywhere.

use crate::ir::*;

pub fn run(graph: &mut Graph) -> bool {
    let flow = Flow::of(graph);
    let mut needed_in: Table<Option<Block>> = graph.per_value(None);
    let need = |needed_in: &mut Table<Option<Block>>, value: Value, block: Block| {
        needed_in[value] = Some(needed_in[value].map_or(block, |other| flow.common_dominator(block, other)));
    };
    for &block in &flow.order {
        for &phi in &graph[block].phis {
            graph[phi]
                .arguments
                .iter()
                .zip(&graph[block].predecessors)
                .for_each(|(&input, &from)| need(&mut needed_in, input, from));
        }
    }
    for &block in flow.order.iter().rev() {
        for position in (0..graph[block].nodes.len()).rev() {
            let (value, mut home) = (graph[block].nodes[position], block);
            if let Some(needed) = needed_in[value].filter(|_| matches!(graph[value].op, Op::FrameContext(_)))
            {
                home = outside_further_loops(&flow, needed, block);
            }
            if home != block {
                graph[block].nodes.remove(position);
                graph[home].nodes.insert(0, value);
            }
            graph[value]
                .arguments
                .iter()
                .copied()
                .chain(graph.state_uses(value))
                .for_each(|used| need(&mut needed_in, used, home));
        }
    }
    false
}

/// The nearest dominator of `block` that is in no loop which `origin` is not in.
fn outside_further_loops(flow: &Flow, mut block: Block, origin: Block) -> Block {
    while flow.innermost[block].is_some_and(|inner| flow.loops_around(origin).all(|around| around != inner)) {
        block = flow.dominator[block];
    }
    block
}
