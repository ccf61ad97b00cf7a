//! What every pass must leave true.

use super::{Block, Effect, Flow, Graph, Op, Proof, Representation, Table, Trusts, Value};
use crate::request::Tier;

struct Verifier<'graph> {
    graph: &'graph Graph,
    flow: Flow,
    /// Each node's block, and its position there, counting the phis.
    places: Table<Option<(Block, usize)>>,
}

type Verdict = Result<(), &'static str>;

fn require(holds: bool, fault: &'static str) -> Verdict {
    holds.then_some(()).ok_or(fault)
}

impl Graph {
    pub fn verify(&mut self) -> Result<(), String> {
        let flow = Flow::of(self);
        let mut places = self.per_value(None);
        for &block in &flow.order {
            for (position, (_, value)) in self.placed(&[block]).enumerate() {
                if places[value].replace((block, position)).is_some() {
                    return Err(format!("v{} is in two places", value.0));
                }
            }
        }
        let verifier = Verifier { graph: self, flow, places };
        self.placed(&verifier.flow.order).try_for_each(|(block, value)| {
            let place = || format!("v{} = {} in b{}", value.0, self[value].op, block.0);
            verifier.check(block, value).map_err(|fault| format!("{} {fault}", place()))
        })
    }
}

impl Verifier<'_> {
    fn comes_before(&self, earlier: Value, (block, position): (Block, usize)) -> bool {
        self.graph[earlier].op.is_constant()
            || self.places[earlier].is_some_and(|(home, at)| {
                if home == block { at < position } else { self.flow.dominates(home, block) }
            })
    }

    fn check(&self, block: Block, value: Value) -> Verdict {
        let (graph, node) = (self.graph, &self.graph[value]);
        let place @ (_, position) = self.places[value].expect("it has been placed");
        let is_made = |&used: &Value| {
            !matches!(graph[used].op, Op::Virtual(_) | Op::Unmade(_) | Op::OwnContext | Op::NoContext)
        };
        require(node.arguments.iter().all(is_made), "uses what only a state may")?;
        let data = &graph[block];
        if position < data.phis.len() {
            return self.check_phi(block, value);
        }
        let mut uses = node.arguments.iter().copied().chain(graph.state_uses(value));
        require(uses.all(|used| self.comes_before(used, place)), "uses what is not available")?;
        if let Some(state) = node.state.map(|state| &graph[state]) {
            let is_listed = |&used: &Value| state.objects.iter().any(|&(object, _)| object == used);
            let mut removed = state.values.iter().filter(|&&used| matches!(graph[used].op, Op::Virtual(_)));
            require(removed.all(is_listed), "has a removed object in its state, without its fields")?;
        }
        let is_last = data.nodes.last() == Some(&value);
        require((node.op.effect() == Effect::Ends) == is_last, "ends its block, or fails to")?;
        let stops = matches!(node.op.effect(), Effect::Checks | Effect::Calls)
            || matches!(node.op, Op::Poll | Op::Exit(_));
        require(!stops || node.state.is_some(), "has no state")?;
        let is_split = |&successor: &Block| graph[successor].predecessors.len() == 1;
        let is_branch = matches!(node.op, Op::Branch(_));
        require(!is_branch || data.successors.iter().all(is_split), "branches to a merge")?;
        self.check_proofs(value, place)
    }

    fn check_phi(&self, block: Block, phi: Value) -> Verdict {
        let (node, predecessors) = (&self.graph[phi], &self.graph[block].predecessors);
        require(node.op == Op::Phi && node.arguments.len() == predecessors.len(), "is no phi of its block")?;
        let is_float = |value: Value| self.graph[value].representation == Representation::Float;
        node.arguments.iter().zip(predecessors).try_for_each(|(&input, &from)| {
            require(self.comes_before(input, (from, usize::MAX)), "has an input that is not available")?;
            require(is_float(input) == is_float(phi), "mixes floats and words")
        })
    }

    /// No pass moves anything in quick code, so that keeps no proofs.
    fn check_proofs(&self, value: Value, place: (Block, usize)) -> Verdict {
        let node = &self.graph[value];
        let needs_none = node.op.trusts() == Trusts::Nothing || self.graph.request.tier == Tier::Quick;
        require(needs_none || !node.proofs.is_empty(), "is unchecked, and has no proof")?;
        let has_happened = |proof: &Proof| match *proof {
            Proof::Given => true,
            Proof::Guard(guard) => {
                matches!(self.graph[guard].op, Op::Guard { .. }) && self.comes_before(guard, place)
            }
            Proof::Arrival(block) => {
                !self.graph[block].nodes.is_empty() && self.flow.dominates(block, place.0)
            }
        };
        require(node.proofs.iter().all(has_happened), "does not come after its proofs")
    }
}
