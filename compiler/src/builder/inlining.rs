//! Whether to inline a method or a block, and doing it.

use simoun_image::shared::{Entry, RoutineId};

use super::blocks::KnownBlock;
use super::sends::Send;
use super::{Builder, Ended, Failure, Path};
use crate::Decision;
use crate::ir::*;
use crate::maps::ActivationMap;

const MAX_DEPTH: usize = 12;
/// Copies of one method that may be inside each other.
const MAX_RECURSION: usize = 2;
/// Once the graph has this many nodes only what is tiny, or removes a closure, is inlined; at twice
/// as many, nothing is.
const NODE_BUDGET: usize = 2500;

/// In bytes of machine code.
const LARGE_CODE: usize = 4000;

/// Limits in instructions.
const TINY: usize = 12;
const WARM: usize = 45;
const HOT: usize = 110;
const WITH_BLOCK: usize = 140;
const BLOCK: usize = 400;

impl Builder<'_> {
    pub(super) fn decide(&mut self, callee: Option<RoutineId>, outcome: &'static str) {
        self.decisions.push(Decision {
            scope: self.current().scope,
            pc: self.current().pc as u32,
            callee,
            outcome,
        });
    }

    /// Why not to inline, if there is a reason. `is_own_block` is for a closure that this code makes.
    pub(super) fn refusal_to_inline(
        &self,
        callee: RoutineId,
        send: &Send,
        is_own_block: bool,
    ) -> Option<&'static str> {
        let (body, sent) = (self.program.body(callee), self.top_values(send.arguments + 1));
        let takes_block = sent.iter().any(|value| self.closures.contains_key(value));
        let (frequency, nodes) = (self.here.frequency / self.scale(), self.graph.nodes.len());
        let is_in_loop = self.activations.iter().any(|activation| !activation.loops.is_empty());
        let limit = match frequency {
            _ if nodes > 2 * NODE_BUDGET => 0,
            _ if is_own_block => BLOCK,
            _ if takes_block => WITH_BLOCK,
            ..0.01 => 0,
            _ if nodes > NODE_BUDGET => TINY,
            ..0.08 => TINY,
            _ if send.cases > 2 || frequency < 0.3 => WARM,
            _ if is_in_loop => HOT,
            _ => WARM,
        };
        let copies = self.activations.iter().filter(|activation| activation.routine == callee).count();
        let receiver = self.type_of(sent[0]);
        let lacks_fields =
            matches!(receiver, Type::Class(class) if self.named_count(class) < body.field_count);
        Some(match () {
            _ if !self.program.may_inline(callee) || self.entry(callee).primitive_number.get() != 0 => {
                "it has to have a frame of its own"
            }
            _ if body.uses_context || self.needs_own_frame() => "it is asked for its context",
            _ if !self.entry(callee).has(Entry::IS_BLOCK)
                && (lacks_fields || matches!(receiver, Type::Class(class) if class.is_context())) =>
            {
                "its receiver is unusual"
            }
            _ if self.activations.len() >= MAX_DEPTH => "the calls are too deep",
            // Cases within cases multiply the code, and the branches that the processor has to learn.
            _ if send.cases > 2 && self.activations.iter().any(|activation| activation.is_one_of_many) => {
                "it is a case within a case"
            }
            // A helper such as `do:` is inside itself whenever its loops nest.
            _ if copies > MAX_RECURSION || copies > 0 && !takes_block && body.instruction_count() > WARM => {
                "it is recursive"
            }
            _ if self.entry(callee).activations.get() == 0
                && body.instruction_count() > TINY
                && !is_own_block =>
            {
                "its quick code has not run"
            }
            _ if !takes_block && self.is_better_alone(callee) => "its own optimised code has more room",
            _ if body.instruction_count() > limit && nodes > NODE_BUDGET => "the budget is spent",
            _ if body.instruction_count() > limit => "it is too large for how often it runs",
            _ => return None,
        })
    }

    /// Inlined, it would have only what is left of the budget and the depth, so its innermost loops
    /// would be the part that is cut off. Beside those, the call costs nothing.
    fn is_better_alone(&self, callee: RoutineId) -> bool {
        self.program.optimised_code(callee).is_some_and(|(bytes, maps)| {
            let is_too_deep = || {
                self.program.body(callee).makes_closures && self.activations.len() + maps.depth() > MAX_DEPTH
            };
            maps.has_loops() && (bytes > LARGE_CODE || is_too_deep())
        })
    }

    fn needs_own_frame(&self) -> bool {
        let (routine, pc) = (self.current().routine, self.current().next_pc as u32);
        [self.root(), routine].into_iter().any(|root| self.program.lessons(root, routine, pc).needs_own_frame)
    }

    /// `home` is the activation that the callee's `^` returns from.
    pub(super) fn inline_or_call(
        &mut self,
        send: &Send,
        callee: RoutineId,
        block: Option<&KnownBlock>,
        home: Option<usize>,
    ) -> Path {
        let sent = self.top_values(send.arguments + 1);
        let is_own_block = block.is_some() && self.closures.contains_key(&sent[0]);
        if let Some(reason) = self.refusal_to_inline(callee, send, is_own_block) {
            self.decide(Some(callee), reason);
            self.literal(self.entry(callee).method.get());
            return self.answer_call(Op::Call(callee), send);
        }
        self.decide(Some(callee), "inlined");
        let (state_before, frequency) = (self.state_before, self.here.frequency);
        let waiting = self.here.values[..self.here.values.len() - sent.len()].into();
        self.current_mut().waiting = waiting;
        let standing = block.map_or_else(|| self.proofs_of_type(sent[0]), |block| block.standing.clone());
        self.push_activation(callee, home, standing);
        self.current_mut().is_one_of_many = send.cases > 2;
        self.start_activation(callee, &sent, block);
        if self.current().body.makes_closures && !self.is_in_block_context() {
            self.here.values[ActivationMap::CONTEXT] = self.new_context(Op::Allocate);
        }
        _ = self.with_exits(|builder| {
            if block.is_some() && !is_own_block {
                builder.require_fields()?;
            }
            builder.run_activation();
            Ok(())
        });
        let returns = self.activations.pop().expect("it was pushed above").returns;
        self.state_before = state_before;

        // What the callee's own counts say of its returns is no guide to how often this goes on.
        let total: f32 = returns.iter().map(|edge| edge.frequency).sum();
        let never_returns_early = block.is_none() || total > frequency;
        for mut edge in returns {
            let answer = edge.values[0];
            edge.values.clone_from(&self.current().waiting);
            edge.frequency *= if never_returns_early { frequency / total } else { 1.0 };
            self.here = edge;
            _ = self.answer(0, answer);
        }
        Err(Ended)
    }

    /// Builds something whose failed tests must not be taken for a failure of the attempt around it.
    pub(super) fn with_exits(&mut self, build: impl FnOnce(&mut Self) -> Path) -> Path {
        let outer = std::mem::replace(&mut self.failure, Failure::Exit);
        let built = build(self);
        self.failure = outer;
        built
    }
}
