//! Value numbering, in one walk down the dominator tree. It folds constants, reuses earlier values
//! and loads, forwards stores, and removes the guards, branches and barriers that facts decide.
//!
//! Memory has a version for each class of area, which changes at each store there. A load is the
//! same as an earlier one if it has the same arguments and sees the same version.

use rustc_hash::FxHashMap;
use simoun_image::Header;
use smallvec::SmallVec;

use super::phis;
use crate::ir::*;

type Memory = [u32; Area::COUNT];

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Value(Op, Arguments, u32),
    Test(Test, Arguments, u32),
}

/// Facts, each with the block from which on it holds.
type Facts<T> = SmallVec<[(Block, T); 1]>;

struct Numbering<'graph> {
    graph: &'graph mut Graph,
    flow: &'graph Flow,
    block: Block,
    values: FxHashMap<Key, Facts<Value>>,
    answers: FxHashMap<Key, Facts<bool>>,
    types: FxHashMap<Value, Facts<Type>>,
    /// Words that a word is known to be at most, under `true`, or at least.
    bounds: FxHashMap<(Value, bool), Facts<Value>>,
    memory: Memory,
    last_version: u32,
    /// Memory as it was when each object was made.
    births: FxHashMap<Value, Memory>,
}

pub fn run(graph: &mut Graph) -> bool {
    let flow = Flow::of(graph);
    phis::prune(graph, &flow);
    let mut after: Table<Option<Memory>> = graph.per_block(None);
    let mut numbering = Numbering {
        graph,
        flow: &flow,
        block: Graph::ENTRY,
        values: FxHashMap::default(),
        answers: FxHashMap::default(),
        types: FxHashMap::default(),
        bounds: FxHashMap::default(),
        memory: [0; Area::COUNT],
        last_version: 0,
        births: FxHashMap::default(),
    };
    for &block in &flow.order {
        if numbering.enter(block, &after) {
            numbering.graph[block].nodes.clone().into_iter().for_each(|value| numbering.visit(value));
            after[block] = Some(numbering.memory);
        }
    }
    numbering.type_loop_phis();
    let flow = Flow::of(graph);
    phis::prune(graph, &flow);
    false
}

impl Numbering<'_> {
    fn holding<T: Copy>(&self, facts: Option<&Facts<T>>, block: Block) -> Option<T> {
        facts?.iter().rev().find(|&&(from, _)| self.flow.dominates(from, block)).map(|&(_, fact)| fact)
    }

    fn type_in(&self, value: Value, block: Block) -> Type {
        match self.graph[value].known {
            exact @ Type::Class(_) => exact,
            vague => self.holding(self.types.get(&value), block).unwrap_or(vague),
        }
    }

    fn type_of(&self, value: Value) -> Type {
        self.type_in(value, self.block)
    }

    fn clobber(&mut self, effect: Effect) {
        self.last_version += 1;
        match effect {
            Effect::Writes(area) => self.memory[area.class()] = self.last_version,
            Effect::Calls => self.memory[..Area::Immutable.class()].fill(self.last_version),
            _ => {}
        }
    }

    /// Answers false for a block that folding has cut off.
    fn enter(&mut self, block: Block, after: &Table<Option<Memory>>) -> bool {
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
        if let Some(body) = self.flow.loop_headed_by(block) {
            for &inside in &body.blocks {
                (0..self.graph[inside].nodes.len())
                    .for_each(|index| self.clobber(self.graph[self.graph[inside].nodes[index]].op.effect()));
            }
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
            self.learn(test, &branch.arguments, self.graph[from].successors[0] == block);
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
        let is_volatile = test.is_volatile();
        Key::Test(test, arguments.into(), if is_volatile { self.memory[Area::Volatile.class()] } else { 0 })
    }

    fn learn(&mut self, test: Test, arguments: &[Value], answer: bool) {
        self.answers.entry(self.test_key(test, arguments)).or_default().push((self.block, answer));
        match (test, arguments) {
            (Test::HasClass(_) | Test::IsFloat, &[value]) if answer => {
                self.types.entry(value).or_default().push((self.block, Type::proved_by(test)))
            }
            (Test::Compare(Relation::Less | Relation::LessOrEqual), &[a, b]) => {
                let (lower, upper) = if answer { (a, b) } else { (b, a) };
                self.bounds.entry((lower, true)).or_default().push((self.block, upper));
                self.bounds.entry((upper, false)).or_default().push((self.block, lower));
            }
            _ => {}
        }
    }

    fn answer(&self, test: Test, arguments: &[Value]) -> Option<bool> {
        if matches!(test, Test::IsGuarded | Test::IsYoung)
            && self.is_unchanged_since_birth(arguments[0], Area::Volatile)
        {
            return Some(test == Test::IsYoung);
        }
        let remembered = || self.holding(self.answers.get(&self.test_key(test, arguments)), self.block);
        self.graph.decide(test, arguments, |value| self.type_of(value)).or_else(remembered)
    }

    fn is_unchanged_since_birth(&self, object: Value, area: Area) -> bool {
        self.births.get(&object).is_some_and(|birth| birth[area.class()] == self.memory[area.class()])
    }

    fn visit(&mut self, value: Value) {
        self.graph.resolve_arguments(value);
        let (op, arguments) = (self.graph[value].op, self.graph[value].arguments.clone());
        match op {
            Op::Guard { test, .. } | Op::Branch(test) => self.visit_test(value, test, &arguments),
            Op::Barrier { .. } => {
                let is_never_young = self.type_of(arguments[2]).is_immediate()
                    || matches!(self.graph[arguments[2]].op, Op::Special(_));
                if is_never_young || self.is_unchanged_since_birth(arguments[0], Area::Volatile) {
                    self.graph.remove(value);
                }
            }
            Op::Store(width, area) => {
                self.clobber(op.effect());
                if matches!(width, Width::Oop | Width::Float64) {
                    let key =
                        Key::Value(Op::Load(width, area), arguments[..2].into(), self.memory[area.class()]);
                    self.values.entry(key).or_default().push((self.block, arguments[2]));
                }
            }
            Op::Allocate(_) | Op::AllocateFilled => _ = self.births.insert(value, self.memory),
            _ => match op.effect() {
                Effect::Pure | Effect::Checks => self.visit_value(value, 0),
                Effect::Reads(area) => self.visit_value(value, self.memory[area.class()]),
                effect => self.clobber(effect),
            },
        }
    }

    fn visit_test(&mut self, value: Value, mut test: Test, arguments: &[Value]) {
        if test == Test::Identical
            && self.graph.needs_no_following([arguments[0], arguments[1]], |each| self.type_of(each))
        {
            test = Test::Compare(Relation::Equal);
        }
        let answer = self.answer(test, arguments);
        match self.graph[value].op {
            Op::Guard { expected, .. } if answer == Some(expected) => self.graph.remove(value),
            // What follows a guard that always fails must not run on facts that it contradicts.
            Op::Guard { reason, .. } if answer.is_some() => {
                let position = self.graph[self.block]
                    .nodes
                    .iter()
                    .position(|&each| each == value)
                    .expect("it is in this block");
                self.graph[self.block]
                    .nodes
                    .split_off(position + 1)
                    .into_iter()
                    .for_each(|rest| self.graph.remove(rest));
                self.graph[self.block]
                    .successors
                    .clone()
                    .into_iter()
                    .for_each(|successor| self.graph.unlink(self.block, successor));
                (self.graph[value].op, self.graph[value].arguments) = (Op::Exit(reason), Arguments::new());
            }
            Op::Guard { expected, reason, .. } => {
                self.graph[value].op = Op::Guard { test, expected, reason };
                self.learn(test, arguments, expected);
            }
            _ => match answer {
                Some(answer) => {
                    self.graph.unlink(self.block, self.graph[self.block].successors[usize::from(answer)]);
                    (self.graph[value].op, self.graph[value].arguments) = (Op::Jump, Arguments::new());
                }
                None => self.graph[value].op = Op::Branch(test),
            },
        }
    }

    fn visit_value(&mut self, value: Value, version: u32) {
        let same = loop {
            let (op, arguments) = (self.graph[value].op, self.graph[value].arguments.clone());
            let folded = match op {
                Op::Checked(Binary::Add) if self.stays_within_bound(&arguments) => {
                    Folded::Into(Op::Binary(Binary::Add), [arguments[0], arguments[1]])
                }
                Op::Follow if self.type_of(arguments[0]) != Type::Unknown => Folded::To(arguments[0]),
                Op::Load(Width::Oop, area) if let Some(field) = self.initial_field(&arguments, area) => {
                    Folded::To(field)
                }
                // Or the guard on a vector of temporaries would keep it from being removed.
                Op::Load(Width::Byte, Area::Immutable)
                    if let Op::Allocate(shape) = self.graph[arguments[0]].op
                        && self.graph.word_of(arguments[1]) == Some((Header::SLOTS_SHIFT / 8).into()) =>
                {
                    Folded::To(self.graph.word(Header::OVERFLOW_SLOTS.min(shape.slots.into()) as i64))
                }
                _ => self.graph.fold(op, &arguments),
            };
            match folded {
                Folded::To(same) => break same,
                Folded::Into(op, arguments) => {
                    let node = &mut self.graph[value];
                    (node.op, node.arguments) = (op, arguments[..].into());
                    node.state = node.state.filter(|_| op.effect() == Effect::Checks);
                }
                Folded::Not => {
                    let key = Key::Value(op, arguments, version);
                    match self.holding(self.values.get(&key), self.block) {
                        Some(same) => break same,
                        None => return self.values.entry(key).or_default().push((self.block, value)),
                    }
                }
            }
        };
        // Being a SmallInteger here may rest on a guard that the earlier value comes before.
        let known = self.graph[value].known;
        if known != Type::Unknown && self.type_of(same) == Type::Unknown {
            self.types.entry(same).or_default().push((self.block, known));
        }
        self.graph.replace(value, same);
    }

    /// A loop's counter cannot overflow if it has been compared with something that is far from doing so.
    fn stays_within_bound(&self, arguments: &[Value]) -> bool {
        let Some(step) = self.graph.word_of(arguments[1]) else { return false };
        let bound = self
            .holding(self.bounds.get(&(arguments[0], step >= 0)), self.block)
            .map(|bound| self.graph.range_of(bound));
        bound.is_some_and(|bound| if step >= 0 { bound.high } else { bound.low }.checked_add(step).is_some())
    }

    fn initial_field(&self, arguments: &[Value], area: Area) -> Option<Value> {
        let object = &self.graph[arguments[0]];
        let index = usize::try_from(self.graph.word_of(arguments[1])? / 8 - 1).ok()?;
        let is_initial =
            matches!(object.op, Op::Allocate(_)) && self.is_unchanged_since_birth(arguments[0], area);
        object.arguments.get(index).filter(|_| is_initial).map(|&field| self.graph.resolve(field))
    }
}
