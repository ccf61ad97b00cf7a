//! The intermediate representation: a graph of blocks in SSA form. It is plain data.
//!
//! A branch leads only to blocks that have no other predecessor, so there is always a place for the
//! moves of an edge. A loop has one way in and one backward jump.

mod area;
#[cfg(test)]
pub mod evaluate;
mod flow;
mod fold;
mod op;
#[cfg(test)]
mod parse;
mod print;
mod proofs;
mod range;
mod types;
mod verify;

use rustc_hash::FxHashMap;
use simoun_image::shared::RoutineId;
use simoun_image::{Dialect, Oop};
use smallvec::{SmallVec, smallvec};

pub use area::{Area, Classes};
pub use flow::{Flow, Loop};
pub use fold::Folded;
pub use op::*;
pub use proofs::{Proof, Proofs, include};
pub use range::Range;
pub use types::Type;

use crate::maps::Scope;
use crate::request::{Request, Tier};
use crate::techniques::Technique;

/// A node, and the value that it computes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StateId(u32);

pub type Arguments = SmallVec<[Value; 4]>;

/// The bytecode that a node was made for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub scope: u16,
    pub pc: u32,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub arguments: Arguments,
    /// What an interpreter would have here, if the code can stop here.
    pub state: Option<StateId>,
    /// The tests that make it safe, and its `known` type true. It must stay after them all.
    pub proofs: Proofs,
    pub representation: Representation,
    /// True wherever the value is.
    pub known: Type,
    pub origin: Origin,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// Their arguments are in the order of `predecessors`.
    pub phis: SmallVec<[Value; 4]>,
    /// The last one ends the block.
    pub nodes: SmallVec<[Value; 8]>,
    pub predecessors: SmallVec<[Block; 2]>,
    pub successors: SmallVec<[Block; 2]>,
    /// How often it runs for each activation, roughly.
    pub frequency: f32,
    pub is_cold: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct StateActivation {
    pub routine: RoutineId,
    pub pc: u32,
    /// How many of the state's values are its own, laid out as in an `ActivationMap`.
    pub count: u32,
}

#[derive(Clone, Debug, Default)]
pub struct State {
    /// Outermost first.
    pub activations: SmallVec<[StateActivation; 2]>,
    /// Each removed allocation that the values reach, and how many fields it has.
    pub objects: Vec<(Value, u32)>,
    /// The activations' values, and then the objects' fields.
    pub values: SmallVec<[Value; 12]>,
}

pub struct Graph {
    pub request: Request,
    pub dialect: Dialect,
    pub parameter_count: usize,
    /// What has been turned off, or has guessed wrongly in this routine before.
    pub without: Vec<Technique>,
    /// Check the graph after each pass.
    pub verifies: bool,
    pub nodes: Vec<Node>,
    pub blocks: Vec<BlockData>,
    pub states: Vec<State>,
    pub scopes: Vec<Scope>,
    constants: FxHashMap<Op, Value>,
    /// What stands for each test that has been removed since the last `sweep`.
    discharged: FxHashMap<Proof, Proofs>,
}

/// A table with a row for each value or each block.
macro_rules! indexed_by {
    ($($index:ty => $field:ident: $row:ty),*) => {$(
        impl std::ops::Index<$index> for Graph {
            type Output = $row;
            #[inline]
            fn index(&self, index: $index) -> &$row {
                &self.$field[index.0 as usize]
            }
        }

        impl std::ops::IndexMut<$index> for Graph {
            #[inline]
            fn index_mut(&mut self, index: $index) -> &mut $row {
                &mut self.$field[index.0 as usize]
            }
        }

        impl<T> std::ops::Index<$index> for Table<T> {
            type Output = T;
            #[inline]
            fn index(&self, index: $index) -> &T {
                &self.0[index.0 as usize]
            }
        }

        impl<T> std::ops::IndexMut<$index> for Table<T> {
            #[inline]
            fn index_mut(&mut self, index: $index) -> &mut T {
                &mut self.0[index.0 as usize]
            }
        }
    )*};
}
indexed_by!(Value => nodes: Node, Block => blocks: BlockData, StateId => states: State);

/// What a pass notes for each value, or for each block.
#[derive(Clone)]
pub struct Table<T>(pub Vec<T>);

impl Graph {
    pub const ENTRY: Block = Block(0);
    /// In an `Either`, this oop means that the float is the value.
    pub const FLOAT_MARKER: Op = Op::Word(Oop::FLOAT_TAG as i64);

    pub fn new(request: Request, dialect: Dialect) -> Graph {
        Graph {
            request,
            dialect,
            parameter_count: 0,
            without: Vec::new(),
            verifies: cfg!(debug_assertions),
            nodes: Vec::with_capacity(128),
            blocks: Vec::with_capacity(32),
            states: Vec::with_capacity(16),
            scopes: Vec::new(),
            constants: FxHashMap::default(),
            discharged: FxHashMap::default(),
        }
    }

    pub fn uses(&self, technique: Technique) -> bool {
        self.request.tier == Tier::Optimised && !self.without.contains(&technique)
    }

    pub fn per_value<T: Clone>(&self, initial: T) -> Table<T> {
        Table(vec![initial; self.nodes.len()])
    }

    pub fn per_block<T: Clone>(&self, initial: T) -> Table<T> {
        Table(vec![initial; self.blocks.len()])
    }

    /// A node that is in no block yet.
    pub fn node(&mut self, op: Op, arguments: &[Value], origin: Origin) -> Value {
        let known = match op {
            Op::Word(bits) => Oop::immediate(bits as u64).map_or(Type::Unknown, |it| Type::Class(it.tag())),
            Op::Allocate(shape) | Op::FrameContext(shape) => Type::Class(shape.class),
            Op::Box(Boxed::Float) => Type::Float,
            _ => Type::Unknown,
        };
        let representation = op.signature().1;
        self.nodes.push(Node {
            op,
            arguments: Arguments::from_slice(arguments),
            state: None,
            proofs: Proofs::new(),
            representation,
            known,
            origin,
        });
        Value(self.nodes.len() as u32 - 1)
    }

    pub fn constant(&mut self, op: Op) -> Value {
        self.constants.get(&op).copied().unwrap_or_else(|| {
            let value = self.node(op, &[], Origin::default());
            self.constants.insert(op, value);
            value
        })
    }

    pub fn word(&mut self, word: i64) -> Value {
        self.constant(Op::Word(word))
    }

    #[inline]
    pub fn word_of(&self, value: Value) -> Option<i64> {
        if let Op::Word(word) = self[value].op { Some(word) } else { None }
    }

    pub fn block(&mut self, frequency: f32, is_cold: bool) -> Block {
        self.blocks.push(BlockData { frequency, is_cold, ..BlockData::default() });
        Block(self.blocks.len() as u32 - 1)
    }

    /// What is known of a phi comes from the ways into its block, so that is its proof.
    pub fn phi(&mut self, block: Block, inputs: &[Value], representation: Representation) -> Value {
        let phi = self.node(Op::Phi, inputs, Origin::default());
        (self[phi].representation, self[phi].proofs) = (representation, smallvec![Proof::Arrival(block)]);
        self[block].phis.push(phi);
        phi
    }

    pub fn state(&mut self, state: State) -> StateId {
        self.states.push(state);
        StateId(self.states.len() as u32 - 1)
    }

    pub fn link(&mut self, from: Block, to: Block) {
        self[from].successors.push(to);
        self[to].predecessors.push(from);
    }

    pub fn unlink(&mut self, from: Block, to: Block) {
        self[from].successors.retain(|each| *each != to);
        let position = self.position_in(from, to);
        self[to].predecessors.remove(position);
        for index in 0..self[to].phis.len() {
            let phi = self[to].phis[index];
            if self[phi].op == Op::Phi {
                self[phi].arguments.remove(position);
            }
        }
    }

    /// Which argument of the phis of `to` comes from `from`.
    pub fn position_in(&self, from: Block, to: Block) -> usize {
        self[to].predecessors.iter().position(|&each| each == from).expect("the edge exists")
    }

    /// Puts `value` last in `block`, before the node that ends it.
    pub fn append(&mut self, block: Block, value: Value) {
        let end = self[block].nodes.len() - 1;
        self[block].nodes.insert(end, value);
    }

    /// Puts a new node last in `block`, unless it folds.
    pub fn compute_in(&mut self, block: Block, op: Op, arguments: &[Value], origin: Origin) -> Value {
        match self.fold(op, arguments) {
            Folded::To(value) => value,
            Folded::Into(op, arguments) => self.compute_in(block, op, &arguments, origin),
            Folded::Not => {
                let value = self.node(op, arguments, origin);
                self.append(block, value);
                value
            }
        }
    }

    /// The node that ends a block.
    pub fn end_of(&self, block: Block) -> Value {
        *self[block].nodes.last().expect("a block that is reached has an end")
    }

    /// Every use of `old` becomes one of `new` at the next `sweep`.
    pub fn replace(&mut self, old: Value, new: Value) {
        (self[old].op, self[old].arguments, self[old].state) = (Op::Alias, smallvec![new], None);
    }

    pub fn remove(&mut self, value: Value) {
        (self[value].op, self[value].arguments, self[value].state) = (Op::Removed, SmallVec::new(), None);
    }

    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while self[value].op == Op::Alias {
            value = self[value].arguments[0];
        }
        value
    }

    pub fn resolve_arguments(&mut self, value: Value) {
        for index in 0..self[value].arguments.len() {
            self[value].arguments[index] = self.resolve(self[value].arguments[index]);
        }
        self.resolve_proofs(value);
    }

    /// Takes replaced and removed nodes out of their blocks, and out of every use.
    pub fn sweep(&mut self) {
        if !self.discharged.is_empty() {
            (0..self.nodes.len() as u32).for_each(|index| self.resolve_proofs(Value(index)));
            self.discharged.clear();
        }
        let resolved: Vec<Value> =
            (0..self.nodes.len() as u32).map(|index| self.resolve(Value(index))).collect();
        let uses = self.nodes.iter_mut().flat_map(|node| &mut node.arguments);
        uses.chain(self.states.iter_mut().flat_map(|state| &mut state.values))
            .for_each(|each| *each = resolved[each.0 as usize]);
        for block in &mut self.blocks {
            let stays =
                |value: &mut Value| !matches!(self.nodes[value.0 as usize].op, Op::Alias | Op::Removed);
            block.phis.retain(stays);
            block.nodes.retain(stays);
        }
    }

    /// The values that the node's state keeps alive. Of a box that has not been made, those are its parts.
    pub fn state_uses(&self, value: Value) -> impl Iterator<Item = Value> {
        let values = self[value].state.map_or(&[][..], |state| &self[state].values);
        let parts = values.iter().flat_map(|each| match self[*each].op {
            Op::Unmade(_) => &self[*each].arguments[..],
            _ => std::slice::from_ref(each),
        });
        parts.copied().filter(|&each| !self[each].op.is_constant())
    }

    /// The phis and the other nodes of these blocks, in order, each with its block.
    pub fn placed<'graph>(&'graph self, blocks: &'graph [Block]) -> impl Iterator<Item = (Block, Value)> {
        blocks.iter().flat_map(|&block| {
            self[block].phis.iter().chain(&self[block].nodes).map(move |&value| (block, value))
        })
    }
}
