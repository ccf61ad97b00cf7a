//! Value numbering, in one walk down the dominator tree. It folds constants, reuses earlier values
//! and loads, forwards stores, and removes the guards, branches and barriers that facts decide.
//!
//! Memory has a version for each class of area, which changes at each store there. A load is the
//! same as an earlier one if it has the same arguments and sees the same version.
//!
//! Each fact is kept with its proofs, which take the place of any test that the fact removes.

use rustc_hash::FxHashMap;
use simoun_image::Header;
use smallvec::{SmallVec, smallvec};

use super::phis;
use crate::ir::*;

type Memory = [u32; Area::COUNT];

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Value(Op, Arguments, u32),
    Test(Test, Arguments, u32),
}

/// A version names the last write that an area may have had, so it means the same whatever the owner.
fn value_key(op: Op, arguments: &[Value], version: u32) -> Key {
    let op = if let Op::Load(width, area) = op { Op::Load(width, area.without_owner()) } else { op };
    Key::Value(op, arguments.into(), version)
}

/// Facts, each with the block from which on it holds.
type Facts<T> = SmallVec<[(Block, T); 1]>;

struct Numbering<'graph> {
    graph: &'graph mut Graph,
    flow: &'graph Flow,
    block: Block,
    values: FxHashMap<Key, Facts<Value>>,
    answers: FxHashMap<Key, Facts<(bool, Proof)>>,
    types: FxHashMap<Value, Facts<(Type, Proofs)>>,
    memory: Memory,
    last_version: u32,
    /// Memory as it was when each object was made.
    births: FxHashMap<Value, Memory>,
}

pub fn run(graph: &mut Graph) -> bool {
    let flow = Flow::of(graph);
    phis::prune(graph, &flow);
    let mut after: Table<Option<Memory>> = graph.per_block(None);
    let size: usize = flow.order.iter().map(|&block| graph[block].nodes.len()).sum();
    let mut numbering = Numbering {
        graph,
        flow: &flow,
        block: Graph::ENTRY,
        values: FxHashMap::with_capacity_and_hasher(size / 2, Default::default()),
        answers: FxHashMap::with_capacity_and_hasher(size / 4, Default::default()),
        types: FxHashMap::default(),
        memory: [0; Area::COUNT],
        last_version: 0,
        births: FxHashMap::default(),
    };
    let written = written_in_loops(numbering.graph, &flow);
    for &block in &flow.order {
        if numbering.enter(block, &after, &written) {
            numbering.graph[block].nodes.clone().into_iter().for_each(|value| numbering.visit(value));
            after[block] = Some(numbering.memory);
        }
    }
    numbering.type_loop_phis();
    let flow = Flow::of(graph);
    phis::prune(graph, &flow);
    false
}

/// What each loop may change.
fn written_in_loops(graph: &Graph, flow: &Flow) -> Vec<Classes> {
    let mut written = vec![0; flow.loops.len()];
    for &block in flow.order.iter().filter(|&&block| flow.innermost[block].is_some()) {
        let own =
            graph[block].nodes.iter().fold(0, |all, &value| all | graph[value].op.effect().classes_written());
        flow.loops_around(block).for_each(|index| written[index] |= own);
    }
    written
}

impl Numbering<'_> {
    fn holding<'facts, T>(&self, facts: Option<&'facts Facts<T>>, block: Block) -> Option<&'facts T> {
        facts?.iter().rev().find(|&&(from, _)| self.flow.dominates(from, block)).map(|(_, fact)| fact)
    }

    /// What tests have added to the value's own `known` type.
    fn tested_type(&self, value: Value, block: Block) -> Option<&(Type, Proofs)> {
        let is_exact = matches!(self.graph[value].known, Type::Class(_));
        if is_exact { None } else { self.holding(self.types.get(&value), block) }
    }

    fn type_in(&self, value: Value, block: Block) -> Type {
        self.tested_type(value, block).map_or(self.graph[value].known, |&(tested, _)| tested)
    }

    fn proofs_of_types(&self, values: &[Value]) -> Proofs {
        let mut all = Proofs::new();
        for &value in values {
            let tested = self.tested_type(value, self.block).map(|(_, proofs)| proofs.clone());
            include(&mut all, tested.unwrap_or_else(|| self.graph.proofs_of_known(value)));
        }
        all
    }

    fn type_of(&self, value: Value) -> Type {
        self.type_in(value, self.block)
    }

    /// `classes` has a bit for each class of area that may have changed.
    fn clobber(&mut self, mut classes: Classes) {
        self.last_version += 1;
        if classes == Effect::Calls.classes_written() {
            return self.memory[..Area::Immutable.class()].fill(self.last_version);
        }
        while classes != 0 {
            self.memory[classes.trailing_zeros() as usize] = self.last_version;
            classes &= classes - 1;
        }
    }

    /// Answers false for a block that folding has cut off.
    fn enter(&mut self, block: Block, after: &Table<Option<Memory>>, written: &[Classes]) -> bool {
        self.block = block;
        for from in self.graph[block].predecessors.clone() {
            if after[from].is_none() && !self.flow.is_backward(from, block) {
                self.graph.unlink(from, block);
            }
        }
        let mut arriving = self.graph[block].predecessors.iter().filter_map(|&from| after[from]);
        let Some(mut memory) = arriving.next() else { return block == Graph::ENTRY };
        self.last_version += 1;
        for other in arriving {
            memory
                .iter_mut()
                .zip(other)
                .filter(|(ours, theirs)| **ours != *theirs)
                .for_each(|(ours, _)| *ours = self.last_version);
        }
        self.memory = memory;
        if let Some(index) =
            self.flow.innermost[block].filter(|&index| self.flow.loops[index].header == block)
        {
            self.clobber(written[index]);
            return true;
        }
        for phi in self.graph[block].phis.clone() {
            match phis::sole_input(self.graph, phi) {
                Some(input) => self.graph.replace(phi, input),
                None => {
                    self.graph[phi].known = self.type_of_inputs(block, phi, |_| None).unwrap_or(Type::Unknown)
                }
            }
        }
        if let &[from] = &self.graph[block].predecessors[..]
            && let Some(branch) = self.graph[from].nodes.last().map(|&last| self.graph[last].clone())
            && let Op::Branch(test) = branch.op
        {
            let answer = self.graph[from].successors[0] == block;
            self.learn(test, &branch.arguments, answer, Proof::Arrival(block));
        }
        true
    }

    /// `assumed` gives the types of phis that are still being worked out; `Some(None)` is no type yet.
    fn type_of_inputs(
        &self,
        block: Block,
        phi: Value,
        assumed: impl Fn(Value) -> Option<Option<Type>>,
    ) -> Option<Type> {
        let inputs = self.graph[phi]
            .arguments
            .iter()
            .map(|&input| self.graph.resolve(input))
            .zip(&self.graph[block].predecessors);
        let types = inputs.filter_map(|(input, &from)| match self.type_in(input, from) {
            Type::Unknown => assumed(input).unwrap_or(Some(Type::Unknown)),
            known => Some(known),
        });
        types.reduce(Type::join)
    }

    /// Assumes the best of every phi, and lowers that until nothing changes. The next run uses it.
    fn type_loop_phis(&mut self) {
        let blocks = self.flow.order.iter().filter(|&&block| self.flow.innermost[block].is_some());
        let phis: Vec<(Block, Value)> =
            blocks.flat_map(|&block| self.graph[block].phis.iter().map(move |&phi| (block, phi))).collect();
        let mut assumed: FxHashMap<Value, Option<Type>> = phis
            .iter()
            .filter(|(_, phi)| self.graph[*phi].op == Op::Phi)
            .map(|&(_, phi)| (phi, None))
            .collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &(block, phi) in &phis {
                let Some(&before) = assumed.get(&phi) else { continue };
                let now = self
                    .type_of_inputs(block, phi, |input| assumed.get(&input).copied())
                    .into_iter()
                    .chain(before)
                    .reduce(Type::join);
                changed |= assumed.insert(phi, now) != Some(now);
            }
        }
        for (phi, known) in assumed {
            if let Some(known) = known.filter(|&known| known != Type::Unknown) {
                self.graph[phi].known = known;
            }
        }
    }

    fn test_key(&self, test: Test, arguments: &[Value]) -> Key {
        Key::Test(test, arguments.into(), self.memory[test.reads().class()])
    }

    fn learn(&mut self, test: Test, arguments: &[Value], answer: bool, proof: Proof) {
        self.answers.entry(self.test_key(test, arguments)).or_default().push((self.block, (answer, proof)));
        if answer && matches!(test, Test::HasClass(_) | Test::IsFloat) {
            let fact = (Type::proved_by(test), smallvec![proof]);
            self.types.entry(arguments[0]).or_default().push((self.block, fact));
        }
    }

    fn answer(&self, test: Test, arguments: &[Value]) -> Option<(bool, Proofs)> {
        if matches!(test, Test::IsGuarded | Test::IsYoung) && self.is_newborn(arguments[0], test.reads()) {
            return Some((test == Test::IsYoung, Proofs::new()));
        }
        if let Some(answer) = self.graph.decide(test, arguments, |value| self.type_of(value)) {
            return Some((answer, self.proofs_of_types(arguments)));
        }
        let &(answer, proof) = self.holding(self.answers.get(&self.test_key(test, arguments)), self.block)?;
        Some((answer, smallvec![proof]))
    }

    /// It is as it was made, which is young and unguarded, as far as this area goes. A box may
    /// turn out to be an immediate, or an older object.
    fn is_newborn(&self, object: Value, area: Area) -> bool {
        !matches!(self.graph[object].op, Op::Box(_)) && self.is_unchanged_since_birth(object, area)
    }

    fn is_unchanged_since_birth(&self, object: Value, area: Area) -> bool {
        self.births.get(&object).is_some_and(|birth| birth[area.class()] == self.memory[area.class()])
    }

    fn visit(&mut self, value: Value) {
        self.graph.resolve_arguments(value);
        let (op, arguments) = (self.graph[value].op, self.graph[value].arguments.clone());
        match op {
            // No version of memory says whether it holds. `closures` settles it.
            Op::Guard { test: Test::IsIntact, .. } => {}
            Op::Guard { test, .. } | Op::Branch(test) => self.visit_test(value, test),
            Op::Barrier { .. } => {
                let is_permanent = self.type_of(arguments[2]).is_immediate()
                    || matches!(self.graph[arguments[2]].op, Op::Special(_));
                if is_permanent || self.is_newborn(arguments[0], Area::Volatile) {
                    self.graph.remove(value);
                }
            }
            Op::Store(width, area) => {
                self.clobber(op.effect().classes_written());
                if matches!(width, Width::Oop | Width::Float64) {
                    let key = value_key(Op::Load(width, area), &arguments[..2], self.memory[area.class()]);
                    self.values.entry(key).or_default().push((self.block, arguments[2]));
                }
            }
            Op::Allocate(_) | Op::AllocateFilled => _ = self.births.insert(value, self.memory),
            // A box may fold to an immediate, but it is never the same as another.
            Op::Box(_) => match self.fold(value) {
                Some(same) => self.replace(value, same),
                None => _ = self.births.insert(value, self.memory),
            },
            _ => match op.effect() {
                Effect::Pure | Effect::Checks => self.visit_value(value, 0),
                Effect::Reads(area) => self.visit_value(value, self.memory[area.class()]),
                effect => self.clobber(effect.classes_written()),
            },
        }
    }

    /// What is known of the two objects may spare looking for forwarders, in one of them or in both.
    fn simplify_identity(&mut self, value: Value) -> Test {
        let &[a, b] = &self.graph[value].arguments[..] else { unreachable!("it compares two") };
        let is_settled = |each: Value| matches!(self.type_of(each), Type::Class(_));
        let (test, arguments) = match (is_settled(a), is_settled(b)) {
            _ if self.graph.needs_no_following([a, b], |each| self.type_of(each)) => {
                (Test::Compare(Relation::Equal), [a, b])
            }
            (_, true) => (Test::IdenticalToSettled, [a, b]),
            (true, _) => (Test::IdenticalToSettled, [b, a]),
            _ => return Test::Identical,
        };
        let proofs = self.proofs_of_types(&arguments);
        include(&mut self.graph[value].proofs, proofs.into_iter().filter(|&proof| proof != Proof::Given));
        self.graph[value].arguments = arguments[..].into();
        test
    }

    fn visit_test(&mut self, value: Value, mut test: Test) {
        if matches!(test, Test::Identical | Test::IdenticalToSettled) {
            test = self.simplify_identity(value);
        }
        let arguments = &self.graph[value].arguments.clone()[..];
        let (answer, proofs) = self.answer(test, arguments).unzip();
        match self.graph[value].op {
            Op::Guard { expected, .. } if answer == Some(expected) => {
                self.graph.discharge(Proof::Guard(value), proofs.unwrap_or_default());
                self.graph.remove(value);
            }
            // What follows a guard that always fails must not run on facts that it contradicts.
            Op::Guard { reason, .. } if answer.is_some() => {
                let position = self.graph[self.block]
                    .nodes
                    .iter()
                    .position(|&each| each == value)
                    .expect("it is in this block");
                let rest: Vec<Value> = self.graph[self.block].nodes.drain(position + 1..).collect();
                rest.into_iter().for_each(|rest| self.graph.remove(rest));
                self.graph[self.block]
                    .successors
                    .clone()
                    .into_iter()
                    .for_each(|successor| self.graph.unlink(self.block, successor));
                (self.graph[value].op, self.graph[value].arguments) = (Op::Exit(reason), Arguments::new());
            }
            Op::Guard { expected, reason, .. } => {
                self.graph[value].op = Op::Guard { test, expected, reason };
                self.learn(test, arguments, expected, Proof::Guard(value));
            }
            _ => match answer {
                Some(answer) => {
                    self.graph.unlink(self.block, self.graph[self.block].successors[usize::from(answer)]);
                    (self.graph[value].op, self.graph[value].arguments) = (Op::Jump, Arguments::new());
                    let taken = Proof::Arrival(self.graph[self.block].successors[0]);
                    self.graph.discharge(taken, proofs.unwrap_or_default());
                }
                None => self.graph[value].op = Op::Branch(test),
            },
        }
    }

    fn visit_value(&mut self, value: Value, version: u32) {
        if let Some(same) = self.fold(value) {
            return self.replace(value, same);
        }
        let key = value_key(self.graph[value].op, &self.graph[value].arguments, version);
        match self.holding(self.values.get(&key), self.block) {
            Some(&same) => self.replace(value, same),
            None => self.values.entry(key).or_default().push((self.block, value)),
        }
    }

    fn replace(&mut self, value: Value, same: Value) {
        // Being a SmallInteger here may rest on a guard that the earlier value comes before.
        let known = self.graph[value].known;
        if known != Type::Unknown && self.type_of(same) == Type::Unknown {
            let fact = (known, self.graph.proofs_of_known(value));
            self.types.entry(same).or_default().push((self.block, fact));
        }
        self.graph.replace(value, same);
    }

    /// Simplifies the node in place, unless it comes to another value altogether.
    fn fold(&mut self, value: Value) -> Option<Value> {
        loop {
            let (op, arguments) = (self.graph[value].op, self.graph[value].arguments.clone());
            if let Some(same) = self.known_already(op, &arguments) {
                return Some(same);
            }
            match self.graph.fold(op, &arguments) {
                Folded::To(same) => return Some(same),
                Folded::Not => return None,
                Folded::Into(op, arguments) => {
                    let node = &mut self.graph[value];
                    (node.op, node.arguments) = (op, arguments);
                    node.state = node.state.filter(|_| op.effect() == Effect::Checks);
                }
            }
        }
    }

    /// What a read comes to, if this code has made the object or knows its class.
    fn known_already(&mut self, op: Op, arguments: &[Value]) -> Option<Value> {
        let (Effect::Reads(area), object) = (op.effect(), arguments[0]) else { return None };
        match (op, self.graph[object].op) {
            (Op::Follow, _) => (self.type_of(object) != Type::Unknown).then_some(object),
            _ if !self.is_unchanged_since_birth(object, area) => None,
            (Op::Load(Width::Oop, _), Op::Allocate(_)) => {
                let index = usize::try_from(self.graph.word_of(arguments[1])? / 8 - 1).ok()?;
                Some(self.graph.resolve(*self.graph[object].arguments.get(index)?))
            }
            // Or the guard on a vector of temporaries would keep it from being removed.
            (Op::Load(Width::Byte, Area::Immutable), Op::Allocate(shape)) => {
                let is_slot_count = self.graph.word_of(arguments[1])? == (Header::SLOTS_SHIFT / 8).into();
                is_slot_count.then(|| self.graph.word(Header::OVERFLOW_SLOTS.min(shape.slots.into()) as i64))
            }
            _ => self.graph.contents_of(op, object),
        }
    }
}
