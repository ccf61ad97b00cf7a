//! Instruction selection: covers the graph with the cheapest patterns.
//!
//! The expression trees are implicit. A node is part of its user's tree if computing it there is as
//! good as where it stands, and it gets an instruction of its own only if some user needs that.

use smallvec::SmallVec;

use super::patterns::{Form, OFFSETS, RULES, Tree, plain_operand};
use crate::ir::*;

/// `[base + index * (1 << scale) + displacement]`, of values or of registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address<R> {
    pub base: Option<R>,
    pub index: Option<R>,
    pub scale: u8,
    pub displacement: i32,
}

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Register(Value),
    Anywhere(Value),
    Memory(Address<Value>),
}

impl Operand {
    /// Those that must be in registers, if `only_registers`.
    pub fn values(self, only_registers: bool) -> impl Iterator<Item = Value> {
        let (first, second) = match self {
            Operand::Register(value) => (Some(value), None),
            Operand::Anywhere(value) => ((!only_registers).then_some(value), None),
            Operand::Memory(address) => (address.base, address.index),
        };
        first.into_iter().chain(second)
    }
}

pub struct Instruction {
    pub value: Value,
    pub form: Form,
    pub operands: SmallVec<[Operand; 3]>,
}

impl Instruction {
    pub fn inputs(&self) -> impl Iterator<Item = Value> {
        self.operands.iter().flat_map(|operand| operand.values(false))
    }
}

#[derive(Clone, Default)]
struct Cover {
    operands: SmallVec<[Operand; 3]>,
    cost: u32,
}

impl Cover {
    /// The address that is being put together, which is started if need be.
    fn address(&mut self) -> &mut Address<Value> {
        if !matches!(self.operands.last(), Some(Operand::Memory(_))) {
            self.operands.push(Operand::Memory(Address {
                base: None,
                index: None,
                scale: 0,
                displacement: 0,
            }));
        }
        let Some(Operand::Memory(address)) = self.operands.last_mut() else {
            unreachable!("it was just pushed")
        };
        address
    }
}

struct Selector<'graph> {
    graph: &'graph Graph,
    use_counts: Table<u32>,
    /// Nodes with the same number are in one block, with no store or call between them.
    stretches: Table<u32>,
}

/// What a subtree costs if it is left to an instruction of its own.
const SEPARATE: u32 = 2;

pub fn run(graph: &Graph, flow: &Flow) -> Table<Vec<Instruction>> {
    let mut selector = Selector { graph, use_counts: graph.per_value(0), stretches: graph.per_value(0) };
    let (mut is_needed, mut stretch) = (graph.per_value(false), 0);
    for &block in &flow.order {
        stretch += 1;
        for &value in graph[block].phis.iter().chain(&graph[block].nodes) {
            graph[value].arguments.iter().for_each(|&used| selector.use_counts[used] += 1);
            let phi_inputs = graph[value].arguments.iter().copied().filter(|_| graph[value].op == Op::Phi);
            for held in graph.state_uses(value).chain(phi_inputs) {
                (is_needed[held], selector.use_counts[held]) = (true, u32::MAX / 2);
            }
            selector.stretches[value] = stretch;
            stretch += u32::from(matches!(graph[value].op.effect(), Effect::Writes(_) | Effect::Calls));
        }
    }
    let mut selected = Table((0..graph.blocks.len()).map(|_| Vec::new()).collect());
    for &block in flow.order.iter().rev() {
        for &value in graph[block].nodes.iter().rev() {
            if is_needed[value] || !graph[value].op.is_removable() {
                let instruction = selector.select(value);
                instruction.inputs().for_each(|input| is_needed[input] = true);
                selected[block].push(instruction);
            }
        }
        selected[block].reverse();
    }
    selected
}

impl Selector<'_> {
    fn select(&self, value: Value) -> Instruction {
        let node = &self.graph[value];
        let candidates =
            RULES.iter().filter(|rule| matches!(rule.tree, Tree::Node(kind, _) if kind.includes(node.op)));
        let covers = candidates.filter_map(|rule| {
            let mut cover = Cover { cost: rule.cost, ..Cover::default() };
            self.matches(rule.tree, value, value, &mut cover).then_some((cover, rule.form))
        });
        let (cover, form) = covers.min_by_key(|(cover, _)| cover.cost).unwrap_or_else(|| {
            let mut cover = Cover::default();
            for (index, &argument) in node.arguments.iter().enumerate() {
                self.matches(plain_operand(node.op, index), argument, value, &mut cover);
            }
            (cover, Form::Natural)
        });
        Instruction { value, form, operands: cover.operands }
    }

    /// Whether `value` may be computed as part of `root`'s instruction.
    fn is_in_tree_of(&self, value: Value, root: Value) -> bool {
        let (node, is_only_use) = (&self.graph[value], self.use_counts[value] == 1);
        match node.op {
            // These are free in an address, so there is no harm in doing them again.
            Op::Binary(Binary::Add | Binary::ShiftLeft) => {
                self.graph.word_of(node.arguments[1]).is_some()
                    && (is_only_use || self.stretches[value] == self.stretches[root])
            }
            Op::Load(..) => is_only_use && self.stretches[value] == self.stretches[root],
            _ => false,
        }
    }

    fn matches(&self, tree: Tree, value: Value, root: Value, cover: &mut Cover) -> bool {
        let node = &self.graph[value];
        let small = self.graph.word_of(value).and_then(|word| i32::try_from(word).ok());
        if let Tree::Register | Tree::Anywhere | Tree::Base | Tree::Index = tree {
            let is_loaded = node.op.is_constant()
                && !matches!((tree, node.op), (Tree::Anywhere, _) | (_, Op::Special(0)));
            cover.cost += if is_loaded || self.is_in_tree_of(value, root) { SEPARATE } else { 0 };
        }
        match (tree, small) {
            (Tree::Register, _) => cover.operands.push(Operand::Register(value)),
            (Tree::Anywhere, _) | (Tree::Immediate, Some(_)) => cover.operands.push(Operand::Anywhere(value)),
            (Tree::Literal, _) if matches!(node.op, Op::Literal(_)) => {
                cover.operands.push(Operand::Anywhere(value))
            }
            (Tree::Base, _) => cover.address().base = Some(value),
            (Tree::Index, _) => cover.address().index = Some(value),
            (Tree::Scale, Some(scale @ 0..=3)) => cover.address().scale = scale as u8,
            (Tree::Displacement, Some(displacement)) => cover.address().displacement = displacement,
            (Tree::Offset, _) => {
                let covers = OFFSETS.iter().filter_map(|&offset| {
                    let mut extended = cover.clone();
                    self.matches(offset, value, root, &mut extended).then_some(extended)
                });
                *cover = covers.min_by_key(|cover| cover.cost).expect("any value can be an index");
            }
            (Tree::Node(kind, operands), _) => {
                return kind.includes(node.op)
                    && (value == root || self.is_in_tree_of(value, root))
                    && operands
                        .iter()
                        .zip(&node.arguments)
                        .all(|(&operand, &argument)| self.matches(operand, argument, root, cover));
            }
            _ => return false,
        }
        true
    }
}
