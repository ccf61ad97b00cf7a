//! Moves what a loop does on every turn, and with the same result, in front of it.
//!
//! A guard takes the state in which the loop is entered. That is a guess, since the loop may not
//! turn at all, and the VM turns hoisting off for a routine where it fails. Anything else goes only
//! once its arguments and its proofs have.

use rustc_hash::FxHashSet;

use crate::ir::*;
use crate::maps::ExitReason;

pub fn run(graph: &mut Graph) -> bool {
    let flow = Flow::of(graph);
    for body in flow.loops.iter().rev() {
        let marker = graph[body.entry].nodes.iter().rev().find(|&&value| graph[value].op == Op::LoopEntry);
        let entry_state = marker.and_then(|&marker| graph[marker].state).filter(|_| graph.may_hoist);
        let varying: FxHashSet<Value> = graph.placed(&body.blocks).map(|(_, value)| value).collect();
        let written = varying.iter().fold(0, |all, &value| all | graph[value].op.effect().classes_written());
        Hoisting { flow: &flow, body, entry_state, varying, written }.run(graph);
    }
    for value in (0..graph.nodes.len() as u32).map(Value) {
        if graph[value].op == Op::LoopEntry {
            graph.remove(value);
        }
    }
    graph.sweep();
    !flow.loops.is_empty()
}

struct Hoisting<'flow> {
    flow: &'flow Flow,
    body: &'flow Loop,
    entry_state: Option<StateId>,
    /// The nodes that are still in the loop.
    varying: FxHashSet<Value>,
    /// A bit for each class of area that the loop may change.
    written: u32,
}

impl Hoisting<'_> {
    fn run(mut self, graph: &mut Graph) {
        let (flow, body) = (self.flow, self.body);
        for &block in body.blocks.iter().filter(|&&block| flow.dominates(block, body.latch)) {
            let mut nodes = std::mem::take(&mut graph[block].nodes);
            nodes.retain(|&mut value| {
                let moves = self.may_move(&graph[value]);
                if moves {
                    self.varying.remove(&value);
                    graph.append(body.entry, value);
                    let node = &mut graph[value];
                    node.state = node.state.and(self.entry_state);
                    if let Op::Guard { reason, .. } = &mut node.op {
                        *reason = ExitReason::Hoisted;
                    }
                }
                !moves
            });
            graph[block].nodes = nodes;
        }
    }

    fn holds_on_entry(&self, proof: Proof) -> bool {
        match proof {
            Proof::Given => true,
            Proof::Guard(guard) => !self.varying.contains(&guard),
            Proof::Arrival(block) => self.flow.dominates(block, self.body.entry),
        }
    }

    fn may_move(&self, node: &Node) -> bool {
        let is_movable = match (node.op, node.op.effect()) {
            (Op::Guard { test, reason, .. }, _) => {
                !test.is_volatile() && reason.is_wrong_guess() && self.entry_state.is_some()
            }
            // This may allocate, which is better left to the paths that need it.
            (Op::FrameContext(_), _) => false,
            (_, Effect::Pure) => true,
            (_, Effect::Reads(area)) => self.written >> area.class() & 1 == 0,
            _ => false,
        };
        is_movable
            && node.arguments.iter().all(|argument| !self.varying.contains(argument))
            && node.proofs.iter().all(|&proof| self.holds_on_entry(proof))
    }
}
