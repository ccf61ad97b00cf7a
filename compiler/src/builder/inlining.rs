//! Whether to inline a method or a block, and doing it.

use simoun_image::ClassIndex;
use simoun_image::shared::{Entry, RoutineId};

use super::blocks::KnownBlock;
use super::program::Decision;
use super::sends::Send;
use super::tuning::*;
use super::{Builder, Ended, Failure, Path};
use crate::ir::*;
use crate::maps::ActivationMap;

/// What stands to be gained by inlining at one send.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Gain {
    /// It runs a closure that this code makes, which can then be removed.
    OwnBlock,
    /// It passes such a closure on, to a method that may well run it.
    TakesBlock,
    /// The send itself, and whatever follows from knowing the arguments.
    Call,
}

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
        let gain = match self.top_values(send.arguments + 1) {
            _ if is_own_block => Gain::OwnBlock,
            sent if sent.iter().any(|value| self.closures.contains_key(value)) => Gain::TakesBlock,
            _ => Gain::Call,
        };
        self.why_impossible(callee, send).or_else(|| self.why_unprofitable(callee, send, gain))
    }

    fn why_impossible(&self, callee: RoutineId, send: &Send) -> Option<&'static str> {
        let (body, entry) = (self.program.body(callee), self.entry(callee));
        let is_unusual = |class: ClassIndex| class.is_context() || self.named_count(class) < body.field_count;
        Some(match self.type_of(self.top(send.arguments)) {
            _ if !self.program.may_inline(callee) || entry.primitive_number.get() != 0 => {
                "it has to have a frame of its own"
            }
            _ if body.uses_context || self.needs_own_frame() => "it is asked for its context",
            Type::Class(class) if !entry.has(Entry::IS_BLOCK) && is_unusual(class) => {
                "its receiver is unusual"
            }
            _ => return None,
        })
    }

    fn why_unprofitable(&self, callee: RoutineId, send: &Send, gain: Gain) -> Option<&'static str> {
        let size = self.program.body(callee).instruction_count();
        let copies = self.activations.iter().filter(|activation| activation.routine == callee).count();
        let is_within_case = self.activations.iter().any(|activation| activation.is_one_of_many);
        let has_no_feedback = self.entry(callee).activations.get() == 0;
        Some(match gain {
            _ if self.activations.len() >= MOST_DEPTH => "the calls are too deep",
            // Cases within cases multiply the code, and the branches that the processor has to learn.
            _ if send.cases > FEW_CASES && is_within_case => "it is a case within a case",
            _ if copies > MOST_RECURSION => "it is recursive",
            Gain::Call if copies > 0 && size > WARM => "it is recursive",
            Gain::Call | Gain::TakesBlock if has_no_feedback && size > TINY => "its quick code has not run",
            Gain::Call if self.runs_long(callee) => "it runs too long for the call to matter",
            Gain::Call if self.is_better_alone(callee) => "its own optimised code has more room",
            _ if size <= self.room_for(send, gain) => return None,
            _ if self.graph.nodes.len() > NODE_BUDGET => "the budget is spent",
            _ => "it is too large for how often it runs",
        })
    }

    /// The size of the largest callee that is worth inlining here.
    fn room_for(&self, send: &Send, gain: Gain) -> usize {
        let (frequency, nodes) = (self.here.frequency / self.scale(), self.graph.nodes.len());
        let is_in_loop = self.activations.iter().any(|activation| !activation.loops.is_empty());
        match gain {
            _ if nodes > 2 * NODE_BUDGET => 0,
            Gain::OwnBlock => OWN_BLOCK,
            Gain::TakesBlock => WITH_BLOCK,
            Gain::Call if frequency < HARDLY_EVER => 0,
            Gain::Call if frequency < SELDOM || nodes > NODE_BUDGET => TINY,
            Gain::Call if frequency < SOMETIMES || send.cases > FEW_CASES || !is_in_loop => WARM,
            Gain::Call => HOT,
        }
    }

    /// A method that has become hot in a few calls has loops, of its own or in the methods that it gives blocks to.
    fn runs_long(&self, callee: RoutineId) -> bool {
        let (body, activations) = (self.program.body(callee), self.entry(callee).activations.get());
        let has_optimised_loops =
            || self.program.optimised_code(callee).is_some_and(|(_, maps)| maps.has_loops());
        !body.loops.is_empty() && self.program.branches_taken(callee) > LONG_RUNNING * u64::from(activations)
            || activations < TELLING_ACTIVATIONS && has_optimised_loops()
    }

    /// Inlined, it would have only what is left of the budget and the depth, so its innermost loops
    /// would be the part that is cut off. Beside those, the call costs nothing.
    fn is_better_alone(&self, callee: RoutineId) -> bool {
        self.program.optimised_code(callee).is_some_and(|(bytes, maps)| {
            let is_too_deep = || {
                self.program.body(callee).makes_closures && self.activations.len() + maps.depth() > MOST_DEPTH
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
        self.current_mut().is_one_of_many = send.cases > FEW_CASES;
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
