//! Moves what a loop does on every turn, and with the same result, in front of it.
//!
//! A guard takes the state in which the loop is entered. That is a guess, since the loop may not
//! turn at all, and the VM turns hoisting off for a routine where it fails. A load may go only if
//! no test that stays behind could be what makes it safe.

use rustc_hash::FxHashSet;

use crate::ir::*;
use crate::maps::ExitReason;

pub fn run(graph: &mut Graph) -> bool {
    let flow = Flow::of(graph);
    for body in flow.loops.iter().rev() {
        let marker = graph[body.entry].nodes.iter().rev().find(|&&value| graph[value].op == Op::LoopEntry);
        let entry_state = marker.and_then(|&marker| graph[marker].state).filter(|_| graph.may_hoist);
        Hoisting::new(graph, body, entry_state).run(graph, &flow, body);
    }
    for value in (0..graph.nodes.len() as u32).map(Value) {
        if graph[value].op == Op::LoopEntry {
            graph.remove(value);
        }
    }
    graph.sweep();
    !flow.loops.is_empty()
}

struct Hoisting {
    entry_state: Option<StateId>,
    varying: FxHashSet<Value>,
    is_written: [bool; Area::COUNT],
    /// The values that a test inside the loop has looked at.
    tested: FxHashSet<Value>,
}

impl Hoisting {
    fn new(graph: &Graph, body: &Loop, entry_state: Option<StateId>) -> Hoisting {
        let varying: FxHashSet<Value> = body
            .blocks
            .iter()
            .flat_map(|&block| graph[block].phis.iter().chain(&graph[block].nodes))
            .copied()
            .collect();
        let mut is_written = [false; Area::COUNT];
        for &value in &varying {
            match graph[value].op.effect() {
                Effect::Writes(area) => is_written[area.class()] = true,
                Effect::Calls => is_written[..Area::Immutable.class()].fill(true),
                _ => {}
            }
        }
        Hoisting { entry_state, varying, is_written, tested: FxHashSet::default() }
    }

    fn run(mut self, graph: &mut Graph, flow: &Flow, body: &Loop) {
        for &block in body.blocks.iter().filter(|&&block| flow.dominates(block, body.latch)) {
            let mut nodes = std::mem::take(&mut graph[block].nodes);
            nodes.retain(|&value| {
                let moves = self.may_move(graph, value);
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

    fn may_move(&mut self, graph: &Graph, value: Value) -> bool {
        let node = &graph[value];
        if node.arguments.iter().any(|argument| self.varying.contains(argument)) {
            return false;
        }
        match (node.op, node.op.effect()) {
            (Op::Guard { test, .. } | Op::Branch(test), _) if test.is_volatile() => false,
            (Op::Guard { reason, .. }, _) if reason.is_wrong_guess() && self.entry_state.is_some() => true,
            (Op::Guard { .. } | Op::Branch(_), _) => {
                self.tested.extend(node.arguments.iter().flat_map(|&argument| sources(graph, argument)));
                false
            }
            // These may allocate, which is better left to the paths that need it.
            (op, _) if op.is_box() => false,
            (_, Effect::Pure) => true,
            (_, Effect::Reads(area)) => {
                let is_tested = |&argument: &Value| {
                    sources(graph, argument).iter().any(|source| self.tested.contains(source))
                };
                !self.is_written[area.class()] && !node.arguments.iter().any(is_tested)
            }
            _ => false,
        }
    }
}

/// `value`, and what it is computed from by arithmetic alone.
fn sources(graph: &Graph, value: Value) -> FxHashSet<Value> {
    let (mut sources, mut pending) = (FxHashSet::default(), vec![value]);
    while let Some(source) = pending.pop() {
        let op = graph[source].op;
        if !op.is_constant()
            && sources.insert(source)
            && matches!(op, Op::Binary(_) | Op::Checked(_) | Op::Either)
        {
            pending.extend(&graph[source].arguments);
        }
    }
    sources
}
