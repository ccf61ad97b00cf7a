//! Instruction selection: covers the graph with the target's rules, at the least total cost.
//!
//! The expression trees are implicit. A node is part of its user's tree if computing it there is as
//! good as where it stands. One pass from the leaves up finds what each such subtree would cost as
//! instructions of its own. A second, from the roots down, takes the rule for which the rule and the
//! subtrees that it leaves uncovered cost least. A node gets an instruction only if some user needs it.

use std::marker::PhantomData;

use smallvec::SmallVec;

use super::lists::Lists;
use super::target::{Inner, Overwrites, Target, Tree};
use crate::ir::*;

/// `[base + index * (1 << scale) + displacement]`, of values or of registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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

type Operands = SmallVec<[Operand; 3]>;

/// The piece of a tree that one instruction covers.
pub struct Tile {
    /// Its root.
    pub value: Value,
    pub operands: Operands,
    pub overwrites: Overwrites,
}

impl Tile {
    pub fn inputs(&self) -> impl Iterator<Item = Value> {
        self.operands.iter().flat_map(|operand| operand.values(false))
    }
}

/// The address that is being put together, which is started if need be.
fn address(operands: &mut Operands) -> &mut Address<Value> {
    if !matches!(operands.last(), Some(Operand::Memory(_))) {
        operands.push(Operand::Memory(Address::default()));
    }
    let Some(Operand::Memory(address)) = operands.last_mut() else { unreachable!("it was just pushed") };
    address
}

struct Selector<'graph, T> {
    graph: &'graph Graph,
    is_shared: Table<bool>,
    /// Nodes with the same number are in one block, with no store or call between them.
    stretches: Table<u32>,
    /// For a node that may be part of a tree, the least cost of its subtree by itself.
    costs: Table<u32>,
    target: PhantomData<T>,
}

/// Answers each block's tiles, and the instruction for each one's root.
pub fn run<T: Target>(graph: &Graph, flow: &Flow) -> (Lists<Tile>, Table<Option<T::Instruction>>) {
    let (stretches, costs) = (graph.per_value(0), graph.per_value(0));
    let mut selector =
        Selector::<T> { graph, is_shared: graph.per_value(false), stretches, costs, target: PhantomData };
    let mut is_needed = selector.find_trees(flow);
    for (_, value) in graph.placed(&flow.order).filter(|&(_, value)| Inner::of(graph[value].op).is_some()) {
        selector.costs[value] = selector.cheapest(value).0;
    }
    let (mut tiles, mut instructions) = (Lists::new(graph, graph.nodes.len()), graph.per_value(None));
    for &block in flow.order.iter().rev() {
        for &value in graph[block].nodes.iter().rev() {
            if is_needed[value] || !graph[value].op.is_removable() {
                let (_, instruction, operands) = selector.cheapest(value);
                let tile = Tile { value, operands, overwrites: T::overwrites(instruction) };
                tile.inputs().for_each(|input| is_needed[input] = true);
                tiles.push(tile);
                instructions[value] = Some(instruction);
            }
        }
        tiles.finish(block).reverse();
    }
    (tiles, instructions)
}

impl<T: Target> Selector<'_, T> {
    /// Answers the values that states and phis hold, which have to be computed whatever covers them.
    fn find_trees(&mut self, flow: &Flow) -> Table<bool> {
        let graph = self.graph;
        let (mut is_used, mut is_held, mut stretch) = (graph.per_value(false), graph.per_value(false), 0);
        for &block in &flow.order {
            stretch += 1;
            for &value in graph[block].phis.iter().chain(&graph[block].nodes) {
                let node = &graph[value];
                for &used in &node.arguments {
                    self.is_shared[used] |= std::mem::replace(&mut is_used[used], true);
                }
                let phi_inputs = node.arguments.iter().copied().filter(|_| node.op == Op::Phi);
                for held in graph.state_uses(value).chain(phi_inputs) {
                    (is_held[held], self.is_shared[held]) = (true, true);
                }
                self.stretches[value] = stretch;
                stretch += u32::from(matches!(node.op.effect(), Effect::Writes(_) | Effect::Calls));
            }
        }
        is_held
    }

    fn cheapest(&self, root: Value) -> (u32, T::Instruction, Operands) {
        let mut best: Option<(u32, T::Instruction, Operands)> = None;
        T::rules(self.graph[root].op, |trees, own_cost, instruction| {
            let mut operands = Operands::new();
            let least = best.as_ref().map_or(u32::MAX, |&(least, ..)| least);
            if own_cost < least
                && let Some(rest) = self.cover_arguments(trees, root, root, &mut operands)
                && own_cost + rest < least
            {
                best = Some((own_cost + rest, instruction, operands));
            }
        });
        best.unwrap_or_else(|| panic!("no rule covers {}", self.graph[root].op))
    }

    /// Whether `value` may be computed as part of `root`'s instruction.
    fn is_in_tree_of(&self, value: Value, root: Value) -> bool {
        let (node, is_near) = (&self.graph[value], self.stretches[value] == self.stretches[root]);
        match Inner::of(node.op) {
            // These are free in an address, so there is no harm in doing them again.
            Some(Inner::Sum | Inner::ShiftLeft) => {
                self.graph.word_of(node.arguments[1]).is_some() && (is_near || !self.is_shared[value])
            }
            Some(Inner::LoadWord | Inner::LoadDouble) => is_near && !self.is_shared[value],
            None => false,
        }
    }

    /// What it takes to have `value` ready for `root`, if its tile does not cover it.
    fn cost_of_leaf(&self, value: Value, root: Value, wants_register: bool) -> u32 {
        match self.graph[value].op {
            Op::Special(0) => 0,
            op if op.is_constant() => T::CONSTANT_COST * u32::from(wants_register),
            _ if self.is_in_tree_of(value, root) => self.costs[value],
            _ => 0,
        }
    }

    fn cover_arguments(
        &self,
        trees: &[Tree],
        value: Value,
        root: Value,
        operands: &mut Operands,
    ) -> Option<u32> {
        let arguments = self.graph[value].arguments.iter().enumerate();
        arguments
            .map(|(index, &argument)| self.cover(trees[index.min(trees.len() - 1)], argument, root, operands))
            .sum()
    }

    /// `None` if the value has another shape. Otherwise adds its operands, and answers what they cost.
    fn cover(&self, tree: Tree, value: Value, root: Value, operands: &mut Operands) -> Option<u32> {
        let op = self.graph[value].op;
        let small = || self.graph.word_of(value).and_then(|word| i32::try_from(word).ok());
        match tree {
            Tree::Register => operands.push(Operand::Register(value)),
            Tree::Anywhere => operands.push(Operand::Anywhere(value)),
            Tree::Immediate => operands.push(small().and(Some(Operand::Anywhere(value)))?),
            Tree::Literal => operands.push(matches!(op, Op::Literal(_)).then_some(Operand::Anywhere(value))?),
            Tree::Base => address(operands).base = Some(value),
            Tree::Index => address(operands).index = Some(value),
            Tree::Scale => address(operands).scale = small().filter(|scale| (0..=3).contains(scale))? as u8,
            Tree::Displacement => address(operands).displacement = small()?,
            Tree::Offset => return self.cover_offset(value, root, operands),
            Tree::Node(inner, trees) => {
                (Inner::of(op) == Some(inner) && self.is_in_tree_of(value, root)).then_some(())?;
                return self.cover_arguments(trees, value, root, operands);
            }
        }
        Some(self.cost_of_leaf(value, root, matches!(tree, Tree::Register | Tree::Base | Tree::Index)))
    }

    fn cover_offset(&self, value: Value, root: Value, operands: &mut Operands) -> Option<u32> {
        let before = *address(operands);
        let covers = T::OFFSETS.iter().filter_map(|&offset| {
            *address(operands) = before;
            Some((self.cover(offset, value, root, operands)?, *address(operands)))
        });
        let (cost, cheapest) = covers.min_by_key(|&(cost, _)| cost)?;
        *address(operands) = cheapest;
        Some(cost)
    }
}
