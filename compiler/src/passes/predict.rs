//! Puts guards in front of a loop, from which `ranges` can prove the checks inside it needless.
//!
//! They say that a counter starts and ends at modest numbers, that so is whatever else goes into an
//! index, and that an index which follows the counter is in bounds at both ends. A guard only ever
//! leaves the code, so a poor guess here costs time and can change no answer.
//!
//! This is the last pass to need the states in which loops are entered, and it removes them.

use rustc_hash::FxHashSet;

use super::hoist::entry_state;
use crate::ir::*;
use crate::maps::ExitReason;
use crate::techniques::Technique;

/// The product of two such words does not overflow, and one comparison with 32 bits tests for them.
const MODEST: Range = Range { low: -(1 << 29), high: (1 << 30) - 1 };
/// An end that is known to be within this, as a size is, leaves room enough to count.
const SIZES: Range = Range { low: -(1 << 60), high: 1 << 60 };
/// How far back from a bounds check its index is followed.
const DEPTH: u32 = 8;

/// A phi that goes up or down by a constant, and the invariant that the loop's test compares it with.
#[derive(Clone, Copy)]
struct Counter {
    phi: Value,
    first: Value,
    limit: Value,
    /// What takes the limit to the last value that passes the test.
    to_last: i64,
    rises: bool,
}

struct Predictions<'pass> {
    graph: &'pass mut Graph,
    body: &'pass Loop,
    state: StateId,
    varying: FxHashSet<Value>,
    modest: FxHashSet<Value>,
}

pub fn run(graph: &mut Graph) -> bool {
    let flow = Flow::of(graph);
    for body in &flow.loops {
        if let Some(state) = entry_state(graph, body).filter(|_| graph.uses(Technique::Prediction)) {
            let varying = graph.placed(&body.blocks).map(|(_, value)| value).collect();
            Predictions { graph, body, state, varying, modest: FxHashSet::default() }.run(&flow);
        }
    }
    for value in (0..graph.nodes.len() as u32).map(Value) {
        if graph[value].op == Op::LoopEntry {
            graph.remove(value);
        }
    }
    graph.sweep();
    false
}

impl Predictions<'_> {
    fn run(mut self, flow: &Flow) {
        let body = self.body;
        // Guards on each entry would cost an outer loop more than its own checks do.
        let is_innermost =
            body.blocks.iter().all(|&block| flow.innermost[block] == flow.innermost[body.header]);
        let Some(counter) = self.counter(flow).filter(|_| is_innermost) else { return };
        let on_every_turn = body.blocks.iter().copied().filter(|&block| flow.dominates(block, body.latch));
        let checks: Vec<Value> = (on_every_turn.flat_map(|block| &self.graph[block].nodes).copied())
            .filter(|&value| {
                matches!(
                    self.graph[value].op,
                    Op::Guard { test: Test::Compare(Relation::Below), expected: true, .. }
                )
            })
            .collect();
        for check in checks {
            let [index, count] = [0, 1].map(|position| self.graph[check].arguments[position]);
            if self.varying.contains(&count) || !self.depends_on(index, counter.phi, DEPTH) {
                continue;
            }
            for end in [counter.first, counter.limit] {
                if !SIZES.contains(self.graph.range_of(end)) {
                    self.predict_modest(end, 0);
                }
            }
            self.predict_modest(index, DEPTH);
            // A loop that has other ways out may never mean to reach its limit.
            let exits = body.blocks.iter().flat_map(|&block| &self.graph[block].successors);
            let mut exits = exits.filter(|&&to| !body.blocks.contains(&to) && !self.graph[to].is_cold);
            if exits.nth(1).is_none() && self.follows(index, counter.phi) {
                self.predict_bounds(counter, index, count);
            }
        }
    }

    fn counter(&self, flow: &Flow) -> Option<Counter> {
        let (graph, body) = (&*self.graph, self.body);
        let exit = *body.blocks.iter().find(|&&block| graph[block].successors.len() == 2)?;
        let test = &graph[graph.end_of(exit)];
        let Op::Branch(Test::Compare(relation @ (Relation::Less | Relation::LessOrEqual))) = test.op else {
            return None;
        };
        let stays = body.blocks.contains(&graph[exit].successors[0]);
        let (mut lower, mut upper) = (test.arguments[0], test.arguments[1]);
        if !stays {
            (lower, upper) = (upper, lower);
        }
        let rises = graph[body.header].phis.contains(&lower);
        let (phi, limit) = if rises { (lower, upper) } else { (upper, lower) };
        let is_test = graph[exit].successors.iter().any(|to| !body.blocks.contains(to));
        if !is_test || !flow.dominates(exit, body.latch) || !graph[body.header].phis.contains(&phi) {
            return None;
        }
        let next = &graph[graph[phi].arguments[1]];
        let is_step = next.op == Op::Checked(Binary::Add) && next.arguments[0] == phi;
        let step = is_step.then(|| graph.word_of(next.arguments[1]))??;
        let to_last = if (relation == Relation::Less) == stays { -step.signum() } else { 0 };
        let counter = Counter { phi, first: graph[phi].arguments[0], limit, to_last, rises };
        (!self.varying.contains(&limit) && (step > 0) == rises).then_some(counter)
    }

    /// The operands of the arithmetic that indices are made with.
    fn operands(&self, value: Value) -> Arguments {
        use Binary::*;
        match self.graph[value].op {
            Op::Checked(_) | Op::Binary(Add | Subtract | ShiftRight) => self.graph[value].arguments.clone(),
            _ => Arguments::new(),
        }
    }

    fn depends_on(&self, value: Value, phi: Value, depth: u32) -> bool {
        value == phi
            || depth > 0 && self.operands(value).iter().any(|&it| self.depends_on(it, phi, depth - 1))
    }

    /// Whether the index is the phi, but for sums and shifts with constants.
    fn follows(&self, index: Value, phi: Value) -> bool {
        let node = &self.graph[index];
        index == phi
            || matches!(node.op, Op::Checked(Binary::Add) | Op::Binary(Binary::Add | Binary::ShiftRight))
                && self.graph.word_of(node.arguments[1]).is_some()
                && self.follows(node.arguments[0], phi)
    }

    /// Of the invariants that go into `value`.
    fn predict_modest(&mut self, value: Value, depth: u32) {
        if self.varying.contains(&value) {
            let operands = if depth > 0 { self.operands(value) } else { Arguments::new() };
            return operands.into_iter().for_each(|operand| self.predict_modest(operand, depth - 1));
        }
        let is_word =
            self.graph[value].representation != Representation::Float && !self.graph[value].op.is_constant();
        if is_word && !MODEST.contains(self.graph.range_of(value)) && self.modest.insert(value) {
            let (above, count) =
                (self.add(value, -MODEST.low), self.graph.word(MODEST.high - MODEST.low + 1));
            self.guard(Relation::Below, [above, count]);
        }
    }

    fn predict_bounds(&mut self, counter: Counter, index: Value, count: Value) {
        let last = self.add(counter.limit, counter.to_last);
        let (lowest, highest) = if counter.rises { (counter.first, last) } else { (last, counter.first) };
        let [lowest, highest] = [lowest, highest].map(|end| self.substitute(index, counter.phi, end));
        let zero = self.graph.word(0);
        self.guard(Relation::LessOrEqual, [zero, lowest]);
        self.guard(Relation::Less, [highest, count]);
    }

    /// An index that `follows` the phi, computed in front of the loop for this value of it.
    fn substitute(&mut self, index: Value, phi: Value, value: Value) -> Value {
        if index == phi {
            return value;
        }
        let Node { op: Op::Binary(binary) | Op::Checked(binary), arguments, origin, .. } =
            self.graph[index].clone()
        else {
            unreachable!("it follows the phi")
        };
        let inner = self.substitute(arguments[0], phi, value);
        self.graph.compute_in(self.body.entry, Op::Binary(binary), &[inner, arguments[1]], origin)
    }

    fn origin(&self) -> Origin {
        self.graph[self.graph.end_of(self.body.entry)].origin
    }

    fn add(&mut self, value: Value, constant: i64) -> Value {
        let (constant, origin) = (self.graph.word(constant), self.origin());
        self.graph.compute_in(self.body.entry, Op::Binary(Binary::Add), &[value, constant], origin)
    }

    /// Unless its answer is known, in which case it is needless or a wrong guess.
    fn guard(&mut self, relation: Relation, arguments: [Value; 2]) {
        let test = Test::Compare(relation);
        if self.graph.decide(test, &arguments, |_| Type::Unknown).is_none() {
            let op = Op::Guard { test, expected: true, reason: ExitReason::Predicted };
            let guard = self.graph.node(op, &arguments, self.origin());
            self.graph[guard].state = Some(self.state);
            self.graph.append(self.body.entry, guard);
        }
    }
}
