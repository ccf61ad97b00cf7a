//! Tests, and what their failure leads to.
//!
//! A bytecode is built as a series of attempts. Each is written straight through, as a list of
//! requirements and then an answer; `Builder::failure` decides whether a requirement becomes a guard
//! or a branch to the next attempt. So a fast path is written once, to be inlined and to stand alone.

use simoun_image::ClassIndex;

use super::tuning::{COLD, RARELY};
use super::{Builder, Edge, Ended, Failure, Path};
use crate::ir::*;
use crate::maps::ExitReason;

impl Builder<'_> {
    /// How often the innermost loop turns.
    pub(super) fn scale(&self) -> f32 {
        let innermost = self.activations.iter().rev().find_map(|activation| activation.loops.last());
        innermost.map_or(1.0, |open| self.graph[open.header].frequency)
    }

    pub(super) fn new_block(&mut self, frequency: f32) -> Block {
        self.graph.block(frequency, frequency < COLD * self.scale())
    }

    /// Says how often this path runs. A loop's exit is never cold, however rarely it is taken.
    pub(super) fn set_frequency(&mut self, frequency: f32, leaves_loop: bool) {
        let (block, is_cold) = (self.here.block, frequency < COLD * self.scale() && !leaves_loop);
        self.here.frequency = frequency;
        // A block that has other work in it was not made for this path.
        if self.graph[block].predecessors.len() == 1
            && self.graph[block].nodes.iter().all(|&node| matches!(self.graph[node].op, Op::Guard { .. }))
        {
            (self.graph[block].frequency, self.graph[block].is_cold) = (frequency, is_cold);
        }
    }

    pub(super) fn simplified(&self, test: Test, arguments: &[Value]) -> Result<Test, bool> {
        let type_of = |value| self.type_of(value);
        let is_plain =
            test == Test::Identical && self.graph.needs_no_following([arguments[0], arguments[1]], type_of);
        let test = if is_plain { Test::Compare(Relation::Equal) } else { test };
        self.graph.decide(test, arguments, type_of).map_or(Ok(test), Err)
    }

    /// Goes on where the test answers `expected`, and answers the other edge, which gets this share
    /// of the runs. Either may not exist.
    pub(super) fn branch(
        &mut self,
        test: Test,
        arguments: &[Value],
        expected: bool,
        other_share: f32,
    ) -> (Path, Option<Edge>) {
        let test = match self.simplified(test, arguments) {
            Ok(test) => test,
            Err(answer) => {
                self.rely_on_types(arguments);
                return if answer == expected {
                    (Ok(()), None)
                } else {
                    (Err(Ended), Some(self.here.clone()))
                };
            }
        };
        self.add(Op::Branch(test), arguments);
        let (from, mut other) = (self.here.block, self.here.clone());
        other.frequency *= other_share;
        self.here.frequency *= 1.0 - other_share;
        (self.here.block, other.block) =
            (self.new_block(self.here.frequency), self.new_block(other.frequency));
        for to in if expected { [self.here.block, other.block] } else { [other.block, self.here.block] } {
            self.graph.link(from, to);
        }
        self.pass(test, arguments, expected, Proof::Arrival(self.here.block));
        if self.is_optimising {
            other.required.push(Proof::Arrival(other.block));
        }
        (Ok(()), Some(other))
    }

    /// The test has answered `answer` on this path.
    fn pass(&mut self, test: Test, arguments: &[Value], answer: bool, proof: Proof) {
        self.rely_on([proof]);
        if answer {
            self.learn(test, arguments[0], proof);
        }
    }

    /// Builds both outcomes of a test.
    pub(super) fn either(
        &mut self,
        test: Test,
        arguments: &[Value],
        mut build: impl FnMut(&mut Self, bool) -> Path,
    ) -> Path {
        let (holds, otherwise) = self.branch(test, arguments, true, 0.5);
        _ = holds.and_then(|()| build(self, true));
        self.here = otherwise.ok_or(Ended)?;
        build(self, false)
    }

    pub(super) fn require(
        &mut self,
        test: Test,
        arguments: &[Value],
        expected: bool,
        reason: ExitReason,
    ) -> Path {
        if let Failure::Exit = self.failure {
            return self.guard(test, arguments, expected, reason);
        }
        let (passes, failed) = self.branch(test, arguments, expected, RARELY);
        self.fail_along(failed, reason);
        passes
    }

    /// The attempt does not apply on this other edge, if there is one.
    pub(super) fn fail_along(&mut self, failed: Option<Edge>, reason: ExitReason) {
        if let Some(failed) = failed {
            let passed = std::mem::replace(&mut self.here, failed);
            self.fail(reason);
            self.here = passed;
        }
    }

    /// This attempt does not apply.
    pub(super) fn fail(&mut self, reason: ExitReason) -> Ended {
        match &mut self.failure {
            Failure::Exit => _ = self.exit(reason),
            Failure::Retry(edges) => edges.push(self.here.clone()),
            Failure::Primitive => _ = self.add(Op::TailPrimitive(self.root()), &[]),
        }
        Ended
    }

    /// A requirement whose failure is the interpreter's business wherever it is made.
    pub(super) fn guard(
        &mut self,
        test: Test,
        arguments: &[Value],
        expected: bool,
        reason: ExitReason,
    ) -> Path {
        match self.simplified(test, arguments) {
            Err(answer) if answer == expected => self.rely_on_types(arguments),
            Err(_) => return Err(self.exit(reason)),
            Ok(test) => {
                let guard = self.add_check(Op::Guard { test, expected, reason }, arguments);
                self.pass(test, arguments, expected, Proof::Guard(guard));
            }
        }
        Ok(())
    }

    fn add_check(&mut self, op: Op, arguments: &[Value]) -> Value {
        let is_first = self.state_before.is_none();
        let state = Some(self.state_before());
        if is_first && self.is_optimising && self.program.stresses_guards() {
            let stress = self.add(Op::Stress, &[]);
            self.graph[stress].state = state;
        }
        let check = self.add(op, arguments);
        self.graph[check].state = state;
        check
    }

    pub(super) fn require_class(&mut self, value: Value, class: ClassIndex) -> Path {
        self.require(Test::HasClass(class), &[value], true, ExitReason::WrongClass)
    }

    pub(super) fn require_integer(&mut self, value: Value) -> Path {
        self.require_class(value, ClassIndex::SMALL_INTEGER)
    }

    pub(super) fn require_that(&mut self, a: Value, relation: Relation, b: Value) -> Path {
        self.require(Test::Compare(relation), &[a, b], true, ExitReason::PrimitiveFailed)
    }

    /// The word lies from `low` to `high`, both included.
    pub(super) fn require_within(&mut self, word: Value, low: i64, high: i64) -> Path {
        let range = self.graph.range_of(word);
        if low <= range.low && range.high <= high {
            self.rely_on([Proof::Given]);
            return Ok(());
        }
        let (offset, count) = (
            self.with_word(Binary::Subtract, word, low),
            self.graph.word(high.wrapping_sub(low).wrapping_add(1)),
        );
        self.require_that(offset, Relation::Below, count)
    }

    /// An operation on words that must not overflow.
    pub(super) fn checked(&mut self, binary: Binary, a: Value, b: Value) -> Path<Value> {
        match (self.graph.fold(Op::Checked(binary), &[a, b]), &self.failure) {
            (Folded::Into(Op::Checked(binary), folded), _) => self.checked(binary, folded[0], folded[1]),
            (Folded::Not, Failure::Exit) => Ok(self.add_check(Op::Checked(binary), &[a, b])),
            _ => {
                self.require(Test::Overflows(binary), &[a, b], false, ExitReason::Overflow)?;
                Ok(self.binary(binary, a, b))
            }
        }
    }

    /// Builds an attempt that has others after it, and goes on where it has failed. `other_share` is
    /// how much of the time that is.
    pub(super) fn attempt(&mut self, other_share: f32, build: impl FnOnce(&mut Self) -> Path) -> Path {
        let (values, required) = (self.here.values.clone(), self.here.required.clone());
        let frequency = self.here.frequency;
        let first_block = self.graph.blocks.len();
        let outer = std::mem::replace(&mut self.failure, Failure::Retry(Vec::new()));
        self.here.frequency *= 1.0 - other_share;
        _ = build(self);
        let Failure::Retry(mut failed) = std::mem::replace(&mut self.failure, outer) else {
            unreachable!("attempts nest")
        };
        // The first test is the one that tells this case from the others.
        if let Some(first) = failed.first_mut() {
            let has_begun = first.block.0 as usize >= first_block;
            first.frequency = if has_begun { frequency * other_share } else { frequency };
            let is_cold = first.frequency < COLD * self.scale();
            (self.graph[first.block].frequency, self.graph[first.block].is_cold) =
                (first.frequency, is_cold && has_begun);
        }
        for edge in &mut failed {
            edge.values.clone_from(&values);
            edge.required.clone_from(&required);
        }
        self.here = self.merge(failed)?;
        Ok(())
    }

    /// As `attempt` if there is a share for others; otherwise the last attempt.
    pub(super) fn attempt_unless_last(
        &mut self,
        other_share: Option<f32>,
        build: impl FnOnce(&mut Self) -> Path,
    ) -> Path {
        match other_share {
            Some(share) => self.attempt(share, build),
            None => build(self).and(Err(Ended)),
        }
    }
}
