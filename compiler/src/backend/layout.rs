//! The order of the blocks in memory.

use crate::ir::{Block, Flow, Graph};

/// Hot blocks in order, and then the cold ones. Each hot block is given a hot way in.
pub fn lay_out(graph: &mut Graph, flow: &Flow) -> Vec<Block> {
    for &block in flow.order.iter().rev() {
        let before =
            || graph[block].predecessors.iter().copied().filter(|&from| !flow.is_backward(from, block));
        if !graph[block].is_cold
            && before().all(|from| graph[from].is_cold)
            && let Some(warmest) = before().max_by(|&a, &b| graph[a].frequency.total_cmp(&graph[b].frequency))
        {
            graph[warmest].is_cold = false;
        }
    }
    let mut layout = flow.order.clone();
    layout.sort_by_key(|&block| graph[block].is_cold);
    layout
}
