//! Removes the overflow checks, bounds checks and comparisons that the ranges of words decide.
//!
//! One walk down the dominator tree learns two things from each comparison that is passed: a narrower
//! range for its operands, and that one is at most the other plus a constant. A loop's phi that only
//! ever goes up is at least what it starts as, and the other way round.
//!
//! What a removed check rests on is given as the block that it was in and the guards before it there.
//! That pins its dependents down, so this comes after the passes that move them.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::ir::*;

/// How many inequalities are chained to prove one.
const HOPS: u32 = 3;
/// How far the operations that made a word are followed.
const DEPTH: u32 = 6;

/// A word times a power of two, as a whole number that does not wrap around.
type Term = (Value, u32);

/// `term + offset`. A constant has no term.
#[derive(Clone, Copy)]
struct Linear {
    term: Option<Term>,
    offset: i128,
}

/// Facts, each with the block from which on it holds.
type Facts<T> = SmallVec<[(Block, T); 2]>;

struct Ranges<'pass> {
    graph: &'pass mut Graph,
    flow: &'pass Flow,
    block: Block,
    /// What is known here rests on these.
    proofs: Proofs,
    /// Each is within the ones before it that hold there.
    ranges: FxHashMap<Value, Facts<Range>>,
    /// What each term is at most.
    ceilings: FxHashMap<Term, Facts<Linear>>,
    has_changed: bool,
}

pub fn run(graph: &mut Graph) -> bool {
    let flow = Flow::of(graph);
    let (ranges, ceilings) = Default::default();
    let mut pass = Ranges {
        graph,
        flow: &flow,
        block: Graph::ENTRY,
        proofs: Proofs::new(),
        ranges,
        ceilings,
        has_changed: false,
    };
    for &block in &flow.order {
        pass.enter(block);
        pass.graph[block].nodes.clone().into_iter().for_each(|value| pass.visit(value));
    }
    let has_changed = pass.has_changed;
    graph.sweep();
    has_changed
}

impl Ranges<'_> {
    fn range_in(&self, value: Value, block: Block) -> Range {
        let facts = self.ranges.get(&value).into_iter().flatten();
        let latest = facts.rev().find(|&&(from, _)| self.flow.dominates(from, block));
        latest.map_or_else(|| self.graph.range_of(value), |&(_, range)| range)
    }

    /// What has been learnt about the operand of a sum since the sum was made counts too.
    fn range(&self, value: Value) -> Range {
        let own = self.range_in(value, self.block);
        let of_sum = self.graph.with_constant(value, Binary::Add).and_then(|(operand, constant)| {
            self.range_in(operand, self.block).combine(Binary::Add, Range::only(constant))
        });
        of_sum.map_or(own, |range| own.intersection(range))
    }

    fn narrow(&mut self, value: Value, range: Range) {
        let before = self.range_in(value, self.block);
        if range.contains(before) || self.graph[value].op.is_constant() {
            return;
        }
        let now = before.intersection(range);
        self.ranges.entry(value).or_default().push((self.block, now));
        // Even a sum that wraps around can be undone, if undoing it does not wrap.
        if let Some((operand, constant)) = self.graph.with_constant(value, Binary::Add)
            && let Some(undone) = now.combine(Binary::Subtract, Range::only(constant))
        {
            self.narrow(operand, undone);
        } else if let Some((operand, count)) = self.graph.with_constant(value, Binary::ShiftRight)
            && let Some(least) = now.combine(Binary::ShiftLeft, Range::only(count))
        {
            self.narrow(operand, Range { low: least.low, high: least.high | ((1 << count) - 1) });
        }
    }

    fn linear(&self, value: Value, depth: u32) -> Linear {
        let exactly = |binary| {
            let (operand, constant) = self.graph.with_constant(value, binary).filter(|_| depth > 0)?;
            let is_exact = matches!(self.graph[value].op, Op::Checked(_))
                || self.range(operand).combine(binary, Range::only(constant)).is_some();
            is_exact.then(|| (self.linear(operand, depth - 1), constant))
        };
        if let Some(word) = self.graph.word_of(value) {
            Linear { term: None, offset: word.into() }
        } else if let Some((inner, constant)) = exactly(Binary::Add) {
            inner.plus(constant.into())
        } else if let Some((inner, count @ 0..=3)) = exactly(Binary::ShiftLeft) {
            inner.shifted(count as u32)
        } else {
            Linear { term: Some((value, 0)), offset: 0 }
        }
    }

    /// `a + gap <= b` as a term and what that is at most. Untagging the left is undone, by tagging the right.
    fn inequality(&self, a: Value, gap: i128, b: Value) -> Option<(Term, Linear)> {
        let left = self.linear(a, DEPTH);
        let (term, ceiling) = (left.term?, self.linear(b, DEPTH).plus(-left.offset - gap));
        let Some((tagged, count @ 1..=3)) =
            self.graph.with_constant(term.0, Binary::ShiftRight).filter(|_| term.1 == 0)
        else {
            return Some((term, ceiling));
        };
        let left = self.linear(tagged, DEPTH);
        Some((left.term?, ceiling.shifted(count as u32).plus((1 << count) - 1 - left.offset)))
    }

    fn is_at_most(&self, term: Term, ceiling: Linear, hops: u32) -> bool {
        if ceiling.term == Some(term) {
            return ceiling.offset >= 0;
        }
        let facts = self.ceilings.get(&term).filter(|_| hops > 0).into_iter().flatten();
        // A long method may compare one word thousands of times.
        let mut latest = facts.rev().take(8).filter(|&&(from, _)| self.flow.dominates(from, self.block));
        latest.any(|&(_, known)| {
            known.term.is_some_and(|next| self.is_at_most(next, ceiling.plus(-known.offset), hops - 1))
        })
    }

    /// Whether `a + gap <= b`.
    fn proves(&self, a: Value, gap: i64, b: Value) -> bool {
        i128::from(self.range(a).high) + i128::from(gap) <= self.range(b).low.into()
            || self
                .inequality(a, gap.into(), b)
                .is_some_and(|(term, ceiling)| self.is_at_most(term, ceiling, HOPS))
    }

    fn learn_order(&mut self, a: Value, gap: i64, b: Value) {
        let (of_a, of_b) = (self.range(a), self.range(b));
        self.narrow(a, Range { low: of_a.low, high: of_b.high.saturating_sub(gap) });
        self.narrow(b, Range { low: of_a.low.saturating_add(gap), high: of_b.high });
        if let Some((term, ceiling)) = self.inequality(a, gap.into(), b).filter(|(_, it)| it.term.is_some()) {
            self.ceilings.entry(term).or_default().push((self.block, ceiling));
        }
    }

    fn learn(&mut self, relation: Relation, [a, b]: [Value; 2], answer: bool) {
        match (relation, answer) {
            (Relation::Less, true) => self.learn_order(a, 1, b),
            (Relation::LessOrEqual, true) => self.learn_order(a, 0, b),
            (Relation::Less, false) => self.learn_order(b, 0, a),
            (Relation::LessOrEqual, false) => self.learn_order(b, 1, a),
            (Relation::Below, true) if self.range(b).low >= 0 => {
                self.narrow(a, Range { low: 0, high: self.range(b).high });
                self.learn_order(a, 1, b);
            }
            _ => {}
        }
    }

    fn answer(&self, relation: Relation, [a, b]: [Value; 2]) -> Option<bool> {
        let gap = match relation {
            Relation::Equal => return self.range(a).relates(relation, self.range(b)),
            Relation::Below => return (self.range(a).low >= 0 && self.proves(a, 1, b)).then_some(true),
            _ => i64::from(relation == Relation::Less),
        };
        if self.proves(a, gap, b) { Some(true) } else { self.proves(b, 1 - gap, a).then_some(false) }
    }

    fn enter(&mut self, block: Block) {
        (self.block, self.proofs) = (block, smallvec![Proof::Arrival(block)]);
        let from = self.graph[block].predecessors.clone();
        for phi in self.graph[block].phis.clone() {
            let inputs = self.graph[phi].arguments.clone();
            if self.flow.loop_headed_by(block).is_none() {
                let ranges = inputs.iter().zip(&from).map(|(&input, &from)| self.range_in(input, from));
                self.narrow(phi, ranges.reduce(Range::union).unwrap_or(Range::ANY));
            } else if self.moves_one_way(inputs[1], phi, true, DEPTH) {
                self.narrow(phi, Range { low: self.range(inputs[0]).low, high: i64::MAX });
            } else if self.moves_one_way(inputs[1], phi, false, DEPTH) {
                self.learn_order(phi, 0, inputs[0]);
            }
        }
        if let [from] = from[..]
            && let branch = &self.graph[self.graph.end_of(from)]
            && let (Op::Branch(Test::Compare(relation)), &[a, b]) = (branch.op, &branch.arguments[..])
        {
            self.learn(relation, [a, b], self.graph[from].successors[0] == block);
        }
    }

    /// Whether `next` is never below the phi, if it `rises`, or else never above it.
    fn moves_one_way(&self, next: Value, phi: Value, rises: bool, depth: u32) -> bool {
        let node = &self.graph[next];
        let is_on_the_way = |value: Value| depth > 0 && self.moves_one_way(value, phi, rises, depth - 1);
        match node.op {
            _ if next == phi => true,
            Op::Checked(Binary::Add) => {
                let step = self.range(node.arguments[1]);
                (if rises { step.low >= 0 } else { step.high <= 0 }) && is_on_the_way(node.arguments[0])
            }
            // Another phi of the same header has a value from an earlier turn.
            Op::Phi if node.arguments.len() == 2 && !self.graph[self.block].phis.contains(&next) => {
                node.arguments.iter().copied().all(is_on_the_way)
            }
            _ => false,
        }
    }

    fn visit(&mut self, value: Value) {
        let (op, &[a, b]) = (self.graph[value].op, &self.graph[value].arguments[..]) else { return };
        match op {
            Op::Binary(binary) | Op::Checked(binary) => self.visit_arithmetic(value, binary, [a, b]),
            Op::Guard { test: Test::Overflows(binary), expected: false, .. }
                if self.range(a).combine(binary, self.range(b)).is_some() =>
            {
                self.remove_guard(value);
            }
            Op::Guard { test: Test::Compare(relation), expected, .. } => {
                if self.answer(relation, [a, b]) == Some(expected) {
                    self.remove_guard(value);
                } else if relation != Relation::Equal {
                    self.learn(relation, [a, b], expected);
                    self.proofs.push(Proof::Guard(value));
                }
            }
            Op::Branch(Test::Compare(relation)) => {
                if let Some(answer) = self.answer(relation, [a, b]) {
                    self.decide_branch(value, answer);
                }
            }
            _ => {}
        }
    }

    fn remove_guard(&mut self, guard: Value) {
        self.graph.discharge(Proof::Guard(guard), self.proofs.clone());
        self.graph.remove(guard);
    }

    /// It becomes a test of constants, which value numbering knows how to remove. What rests on the way
    /// that it goes must stay behind the facts that have decided it.
    fn decide_branch(&mut self, branch: Value, answer: bool) {
        let arguments = [0, i64::from(answer)].map(|word| self.graph.word(word));
        let node = &mut self.graph[branch];
        (node.op, node.arguments) = (Op::Branch(Test::Compare(Relation::Less)), arguments[..].into());
        self.graph.discharge(
            Proof::Arrival(self.graph[self.block].successors[usize::from(!answer)]),
            self.proofs.clone(),
        );
        self.has_changed = true;
    }

    fn visit_arithmetic(&mut self, value: Value, binary: Binary, [a, b]: [Value; 2]) {
        let (of_a, of_b, is_checked) =
            (self.range(a), self.range(b), self.graph[value].op == Op::Checked(binary));
        let Some(range) = of_a.combine(binary, of_b) else {
            if is_checked && binary == Binary::Add {
                let (low, high) = (of_a.low.saturating_add(of_b.low), of_a.high.saturating_add(of_b.high));
                self.narrow(value, Range { low, high });
            }
            return;
        };
        self.ranges.entry(value).or_default().push((self.block, range));
        if is_checked {
            let node = &mut self.graph[value];
            (node.op, node.state) = (Op::Binary(binary), None);
            include(&mut node.proofs, self.proofs.iter().copied());
        }
        // This is the sign of a dividend.
        if binary == Binary::ShiftRight && of_b == Range::only(63) && range.low == range.high {
            let node = self.graph.word(range.low);
            self.graph.replace(value, node);
            self.has_changed = true;
        }
    }
}

impl Linear {
    fn plus(self, offset: i128) -> Linear {
        Linear { offset: self.offset + offset, ..self }
    }

    fn shifted(self, count: u32) -> Linear {
        Linear { term: self.term.map(|(value, shift)| (value, shift + count)), offset: self.offset << count }
    }
}
