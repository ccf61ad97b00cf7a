//! What every pass must leave true.

use super::{Effect, Flow, Graph, Op, Representation, Value};

impl Graph {
    pub fn verify(&mut self) -> Result<(), String> {
        let flow = Flow::of(self);
        let mut place = self.per_value(None);
        for &block in &flow.order {
            for (position, &value) in self[block].phis.iter().chain(&self[block].nodes).enumerate() {
                if place[value].replace((block, position)).is_some() {
                    return Err(format!("v{} is in two places", value.0));
                }
            }
        }
        let is_available = |used: Value, block, position| {
            self[used].op.is_constant()
                || place[used].is_some_and(|(home, at)| {
                    if home == block { at < position } else { flow.dominates(home, block) }
                })
        };
        for &block in &flow.order {
            let data = &self[block];
            let require = |holds: bool, value: Value, what: &str| {
                holds.then_some(()).ok_or_else(|| format!("v{} in b{} {what}", value.0, block.0))
            };
            for &phi in &data.phis {
                require(
                    self[phi].op == Op::Phi && self[phi].arguments.len() == data.predecessors.len(),
                    phi,
                    "is no phi of its block",
                )?;
                for (&input, &from) in self[phi].arguments.iter().zip(&data.predecessors) {
                    let is_float = |value: Value| self[value].representation == Representation::Float;
                    require(
                        is_available(input, from, usize::MAX),
                        phi,
                        "has an input that is not available",
                    )?;
                    require(is_float(input) == is_float(phi), phi, "mixes floats and words")?;
                }
            }
            for (index, &value) in data.nodes.iter().enumerate() {
                let (node, is_last) = (&self[value], index + 1 == data.nodes.len());
                let uses = || node.arguments.iter().copied().chain(self.state_uses(value));
                require(
                    uses().all(|used| is_available(used, block, data.phis.len() + index)),
                    value,
                    "uses what is not available",
                )?;
                require((node.op.effect() == Effect::Ends) == is_last, value, "ends its block, or fails to")?;
                let is_made =
                    |&used: &Value| !matches!(self[used].op, Op::Virtual(_) | Op::OwnContext | Op::NoContext);
                require(node.arguments.iter().all(is_made), value, "uses what only a state may")?;
                let stops = matches!(node.op.effect(), Effect::Checks | Effect::Calls)
                    || matches!(node.op, Op::Poll | Op::Exit(_));
                require(!stops || node.state.is_some(), value, "has no state")?;
                let is_split = |&successor: &super::Block| self[successor].predecessors.len() == 1;
                require(
                    !matches!(node.op, Op::Branch(_)) || data.successors.iter().all(is_split),
                    value,
                    "branches to a merge",
                )?;
            }
        }
        Ok(())
    }
}
