//! From a graph to instructions with their registers, for any processor. A `Target` describes one:
//! its registers, and the tree patterns that its instructions cover. Encoding them is left to it.

mod allocate;
pub mod allocation_budget;
mod edges;
mod layout;
mod lists;
mod liveness;
mod safepoints;
mod select;
mod target;

pub use allocate::{Place, Step};
pub use lists::Lists;
pub use select::Address;
pub use target::{Inner, Overwrites, RegisterFile, Target, Tree};

use self::allocate::Allocated;
use crate::ir::{Block, Flow, Graph, Table};
use crate::maps::Maps;
use crate::request::Refusal;

/// All that a target needs to emit the code.
pub struct Lowered<Instruction> {
    /// The blocks, in the order that they will have in memory.
    pub layout: Vec<Block>,
    pub steps: Lists<Step>,
    /// What each block does before its last step, so that the registers suit the block that it jumps to.
    pub moves: Lists<Step>,
    /// What was selected for each node that has a step.
    pub instructions: Table<Option<Instruction>>,
    /// The words of the frame that hold values.
    pub slot_count: usize,
    /// The safepoints have no offsets yet.
    pub maps: Maps,
}

pub fn lower<T: Target>(graph: &mut Graph, flow: &Flow) -> Result<Lowered<T::Instruction>, Refusal> {
    let layout = layout::lay_out(graph, flow);
    let (tiles, instructions) = select::run::<T>(graph, flow);
    let Allocated { steps, moves, slot_count, maps } =
        allocate::run(graph, flow, &layout, &tiles, T::REGISTERS)?;
    Ok(Lowered { layout, steps, moves, instructions, slot_count, maps })
}
