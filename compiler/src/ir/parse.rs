//! Reads a graph from the text that `print` writes, so that tests can give a pass exactly the case
//! that they mean. It knows the operations that `evaluate` does.

use simoun_image::shared::RoutineId;
use simoun_image::{ClassIndex, Dialect, Format};

use super::*;
use crate::maps::ExitReason;
use crate::request::{Start, Tier};

/// An operation is read by finding the one that prints that way.
fn vocabulary() -> Vec<Op> {
    use Binary::*;
    let classes = [ClassIndex::SMALL_INTEGER, ClassIndex::ARRAY, ClassIndex::BLOCK_CLOSURE];
    let mut tests = vec![Test::IsFloat, Test::IsUnsigned, Test::IsIntact, Test::Identical];
    tests.extend([Test::IsGuarded, Test::IsYoung]);
    tests.extend(classes.map(Test::HasClass));
    for relation in [Relation::Equal, Relation::Less, Relation::LessOrEqual, Relation::Below] {
        tests.extend([Test::Compare(relation), Test::CompareFloats(relation)]);
    }
    let mut all = vec![Op::Phi, Op::Unbox, Op::UnboxUnsigned, Op::ElementCount(3), Op::Send(0), Op::Poll];
    all.extend([Op::LoopEntry, Op::Jump, Op::Return, Op::Box(Boxed::Float), Op::Box(Boxed::Unsigned)]);
    all.push(Op::Copy(Area::Element));
    all.extend((0..4).map(Op::Parameter));
    all.extend([FloatBinary::Add, FloatBinary::Subtract, FloatBinary::Multiply].map(Op::Float));
    all.extend([Add, Subtract, Multiply].map(Op::Checked));
    all.extend([Add, Subtract, Multiply, And, Xor, ShiftLeft, ShiftRight, Quotient, Modulo].map(Op::Binary));
    all.extend(classes.map(|class| Op::Allocate(Shape { class, format: Format::INDEXABLE, slots: 0 })));
    let owned = [0, 1].map(|owner| Area::FieldOf { owner, index: 0 });
    for area in [Area::Field(0), Area::Remote(0), Area::Element].into_iter().chain(owned) {
        all.extend([Op::Load(Width::Oop, area), Op::Store(Width::Oop, area)]);
    }
    for (test, expected) in tests.into_iter().flat_map(|test| [(test, true), (test, false)]) {
        let reasons = [ExitReason::WrongClass, ExitReason::Interpreted];
        all.extend(reasons.map(|reason| Op::Guard { test, expected, reason }));
        all.push(Op::Branch(test));
    }
    all
}

/// The number in a name such as `v3`.
fn number(name: &str, prefix: char) -> Option<u32> {
    name.strip_prefix(prefix)?.trim_end_matches(':').parse().ok()
}

fn split_off<'text>(line: &'text str, keyword: &str) -> (&'text str, Option<&'text str>) {
    line.split_once(keyword).map_or((line, None), |(before, after)| (before, Some(after)))
}

impl Graph {
    /// Panics on text that it cannot read.
    pub fn parse(text: &str, dialect: Dialect) -> Graph {
        let request = Request { routine: RoutineId::NONE, tier: Tier::Optimised, start: Start::Activation };
        let (mut graph, vocabulary) = (Graph::new(request, dialect), vocabulary());
        graph.verifies = true;
        // Names are numbers, and may be used before their line.
        let count =
            |prefix| text.split_whitespace().filter_map(|word| number(word, prefix)).max().unwrap_or(0);
        (0..=count('v')).for_each(|_| _ = graph.node(Op::Removed, &[], Origin::default()));
        (0..=count('b')).for_each(|_| _ = graph.block(1.0, false));
        let mut block = Graph::ENTRY;
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            match line.split(' ').filter_map(|word| number(word, 'b')).map(Block).collect::<Vec<_>>()[..] {
                [this, ref from @ ..] if line.starts_with('b') => {
                    block = this;
                    if line.contains(" cold") {
                        (graph[block].is_cold, graph[block].frequency) = (true, 0.001);
                    }
                    if !from.is_empty() {
                        graph[block].predecessors = from.into();
                    }
                }
                _ => graph.parse_node(block, line, &vocabulary),
            }
        }
        graph
    }

    fn parse_value(&mut self, name: &str) -> Value {
        if let Some(index) = number(name, 'v') {
            return Value(index);
        }
        let float = || name.parse().map(|float: f64| Op::Double(float.to_bits())).ok();
        let constant =
            name.parse().map(Op::Word).ok().or_else(float).or((name == "nil").then_some(Op::Special(0)));
        self.constant(constant.unwrap_or_else(|| panic!("{name} is no value")))
    }

    fn parse_node(&mut self, block: Block, line: &str, vocabulary: &[Op]) {
        let (line, state) = split_off(line, "  at ");
        let (line, proofs) = split_off(line, "  given ");
        let (name, line) = line.split_once(" = ").map_or((None, line), |(name, rest)| (Some(name), rest));
        let rest_after =
            |op: &Op| line.strip_prefix(&op.to_string()).filter(|it| it.is_empty() || it.starts_with(' '));
        let found = vocabulary.iter().find_map(|op| Some((*op, rest_after(op)?)));
        let (mut op, operands) = found.unwrap_or_else(|| panic!("{line} starts with no operation"));
        let mut arguments = Vec::new();
        for operand in operands.split_whitespace() {
            match number(operand, 'b').map(Block) {
                Some(to) if self[to].predecessors.contains(&block) => self[block].successors.push(to),
                Some(to) => self.link(block, to),
                None => arguments.push(self.parse_value(operand)),
            }
        }
        match &mut op {
            Op::Allocate(shape) => shape.slots = arguments.len() as u16,
            Op::Parameter(_) => self.parameter_count += 1,
            _ => {}
        }
        let mut value = self.node(op, &arguments, Origin::default());
        if let Some(named) = name.map(|name| self.parse_value(name)) {
            self.nodes.swap(named.0 as usize, value.0 as usize);
            value = named;
        }
        self[value].proofs = (proofs.unwrap_or_default().split_whitespace())
            .map(|name| match (number(name, 'v'), number(name, 'b')) {
                (Some(guard), _) => Proof::Guard(Value(guard)),
                (_, Some(arrival)) => Proof::Arrival(Block(arrival)),
                _ => Proof::Given,
            })
            .chain((op == Op::Phi).then_some(Proof::Arrival(block)))
            .collect();
        self[value].state = state.map(|state| self.parse_state(state));
        if op == Op::Phi { self[block].phis.push(value) } else { self[block].nodes.push(value) }
    }

    fn parse_state(&mut self, text: &str) -> StateId {
        let (pc, values) = text.trim_end_matches(']').split_once(" [").expect("a state is a pc and values");
        let values: SmallVec<_> = values.split_whitespace().map(|name| self.parse_value(name)).collect();
        let (pc, count) = (pc.parse().expect("a pc is a number"), values.len() as u32);
        let activations = smallvec![StateActivation { routine: RoutineId::NONE, pc, count }];
        self.state(State { activations, objects: Vec::new(), values })
    }
}
