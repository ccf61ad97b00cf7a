//! Moves what a loop does on most turns, and with the same result, in front of it.
//!
//! A guard takes the state in which the loop is entered. That is a guess, since the loop may not
//! turn at all, and the VM turns hoisting off for a routine where it fails. Anything else goes only
//! once its arguments and its proofs have.
//!
//! It is a bolder guess, a *prediction*, to move a guard that only some turns pass, or whose failure
//! would otherwise be no fault of the code's. The VM turns those off by themselves.

use rustc_hash::FxHashSet;
use simoun_image::ClassIndex;
use smallvec::smallvec;

use crate::ir::*;
use crate::maps::ExitReason;
use crate::techniques::Technique;

const IS_INTEGER: Test = Test::HasClass(ClassIndex::SMALL_INTEGER);
/// The least share of a loop's turns that a block must run on for its work to be moved.
const USUAL: f32 = 0.2;

/// A way out of a branch with less than this share of its runs is predicted not to be taken.
const RARE: f32 = 0.02;

/// Answers whether a branch has been predicted, after which the loop may write less.
pub fn run(graph: &mut Graph) -> bool {
    let (flow, mut has_decided) = (Flow::of(graph), false);
    for body in flow.loops.iter().rev() {
        let varying: FxHashSet<Value> = graph.placed(&body.blocks).map(|(_, value)| value).collect();
        let written = varying.iter().fold(0, |all, &value| all | graph[value].op.effect().classes_written());
        let entry_state = entry_state(graph, body);
        has_decided |= Hoisting { flow: &flow, body, entry_state, varying, written }.run(graph);
    }
    graph.sweep();
    has_decided
}

/// The state in which the loop is entered, for the guards in front of it.
pub fn entry_state(graph: &Graph, body: &Loop) -> Option<StateId> {
    let marker = graph[body.entry].nodes.iter().rev().find(|&&value| graph[value].op == Op::LoopEntry)?;
    graph[*marker].state.filter(|_| graph.uses(Technique::Hoisting))
}

struct Hoisting<'flow> {
    flow: &'flow Flow,
    body: &'flow Loop,
    entry_state: Option<StateId>,
    /// The nodes that are still in the loop.
    varying: FxHashSet<Value>,
    written: Classes,
}

impl Hoisting<'_> {
    fn run(mut self, graph: &mut Graph) -> bool {
        let (mut visited, mut predicted) = (FxHashSet::default(), FxHashSet::default());
        for &block in &self.body.blocks {
            let is_certain = self.flow.dominates(block, self.body.latch);
            let is_usual = predicted.contains(&block) || self.is_usual(graph, block);
            if is_certain || visited.contains(&self.flow.dominator[block]) && is_usual {
                visited.insert(block);
                let mut nodes = std::mem::take(&mut graph[block].nodes);
                nodes.retain(|&mut value| !self.try_to_move(graph, value, is_certain));
                graph[block].nodes = nodes;
                predicted.extend(self.predict_branch(graph, block));
            }
        }
        !predicted.is_empty()
    }

    /// Puts a predicted guard in front of the loop, if there may be one.
    fn predict(
        &self,
        graph: &mut Graph,
        (test, expected): (Test, bool),
        arguments: &[Value],
        like: Value,
    ) -> Option<Value> {
        let state = self.entry_state.filter(|_| graph.uses(Technique::Prediction))?;
        let guard = graph.node(
            Op::Guard { test, expected, reason: ExitReason::Predicted },
            arguments,
            graph[like].origin,
        );
        (graph[guard].state, graph[guard].proofs) = (Some(state), graph[like].proofs.clone());
        graph.append(self.body.entry, guard);
        Some(guard)
    }

    /// For a branch that goes the same way on every turn, and nearly always the same one. Answers where to.
    fn predict_branch(&self, graph: &mut Graph, block: Block) -> Option<Block> {
        let branch = graph.end_of(block);
        // How often a class comes is not counted.
        let (Op::Branch(test @ Test::Compare(_)), &[if_true, if_false]) =
            (graph[branch].op, &graph[block].successors[..])
        else {
            return None;
        };
        let expected = graph[if_true].frequency > graph[if_false].frequency;
        let (usual, rare) = if expected { (if_true, if_false) } else { (if_false, if_true) };
        let stays = |block: Block| self.body.blocks.contains(&block);
        let is_lopsided =
            graph[rare].frequency < RARE * graph[usual].frequency && stays(usual) && stays(rare);
        if !is_lopsided || !self.is_invariant(&graph[branch]) {
            return None;
        }
        let guard = self.predict(graph, (test, expected), &graph[branch].arguments.clone(), branch)?;
        graph.discharge(Proof::Arrival(usual), smallvec![Proof::Guard(guard)]);
        Some(usual)
    }

    /// A phi that every turn leaves a SmallInteger need only be tested as it comes in.
    fn predict_integer(&self, graph: &mut Graph, guard: Value) {
        let phi = graph[guard].arguments[0];
        if graph[self.body.header].phis.contains(&phi)
            && let &[first, next] = &graph[phi].arguments[..]
            && graph[phi].known == Type::Unknown
            && graph[next].known == Type::INTEGER
            && graph[first].known == Type::Unknown
            && self.predict(graph, (IS_INTEGER, true), &[first], guard).is_some()
        {
            graph[phi].known = Type::INTEGER;
        }
    }

    fn is_invariant(&self, node: &Node) -> bool {
        self.are_invariant(&node.arguments) && node.proofs.iter().all(|&proof| self.holds_on_entry(proof))
    }

    /// Behind a test that is the same on every turn, a guard may be one that is meant not to be reached. So it may
    /// behind a test of a class, which other callers of a shared method may have been the ones to bring.
    fn is_usual(&self, graph: &Graph, block: Block) -> bool {
        let branch = &graph[graph.end_of(self.flow.dominator[block])];
        let is_doubtful = match branch.op {
            _ if graph[block].predecessors.len() > 1 => false,
            Op::Branch(Test::HasClass(_) | Test::IsFloat) => true,
            op => op != Op::Jump && self.are_invariant(&branch.arguments),
        };
        !is_doubtful && graph[block].frequency >= USUAL * graph[self.body.header].frequency
    }

    fn are_invariant(&self, values: &[Value]) -> bool {
        values.iter().all(|value| !self.varying.contains(value))
    }

    fn holds_on_entry(&self, proof: Proof) -> bool {
        match proof {
            Proof::Given => true,
            Proof::Guard(guard) => !self.varying.contains(&guard),
            Proof::Arrival(block) => self.flow.dominates(block, self.body.entry),
        }
    }

    /// What a guard in front of the loop would fail with, if there may be one.
    fn reason(&self, graph: &Graph, original: ExitReason, is_certain: bool) -> Option<ExitReason> {
        match self.entry_state {
            None => None,
            _ if is_certain && original.is_wrong_guess() && original != ExitReason::Predicted => {
                Some(ExitReason::Hoisted)
            }
            _ => graph.uses(Technique::Prediction).then_some(ExitReason::Predicted),
        }
    }

    fn try_to_move(&mut self, graph: &mut Graph, value: Value, is_certain: bool) -> bool {
        graph.resolve_arguments(value);
        if is_certain && matches!(graph[value].op, Op::Guard { test: IS_INTEGER, expected: true, .. }) {
            self.predict_integer(graph, value);
        }
        let node = &graph[value];
        if !self.is_invariant(node) {
            return false;
        }
        match (node.op, node.op.effect()) {
            (Op::Guard { test, expected, reason }, _)
                if !test.reads().is_among(self.written) && test != Test::IsIntact =>
            {
                let Some(reason) = self.reason(graph, reason, is_certain) else { return false };
                (graph[value].op, graph[value].state) =
                    (Op::Guard { test, expected, reason }, self.entry_state);
            }
            (Op::Checked(binary), _) => {
                let Some(reason) = self.reason(graph, ExitReason::Overflow, is_certain) else { return false };
                let (arguments, origin) = (node.arguments.clone(), node.origin);
                let op = Op::Guard { test: Test::Overflows(binary), expected: false, reason };
                let guard = graph.node(op, &arguments, origin);
                graph[guard].state = self.entry_state;
                graph.append(self.body.entry, guard);
                (graph[value].op, graph[value].state) = (Op::Binary(binary), None);
                include(&mut graph[value].proofs, [Proof::Guard(guard)]);
            }
            // This may allocate, which is better left to the paths that need it.
            (Op::FrameContext(_), _) => return false,
            (_, Effect::Pure) => {}
            (_, Effect::Reads(area)) if !area.is_among(self.written) => {}
            _ => return false,
        }
        self.varying.remove(&value);
        graph.append(self.body.entry, value);
        true
    }
}
