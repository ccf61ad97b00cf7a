//! Everything in the compiler that knows x86-64.

mod allocate;
mod conditions;
pub mod convention;
mod edges;
mod emit;
mod encode;
mod liveness;
mod numbers;
mod objects;
mod patterns;
mod safepoints;
mod select;

use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};

use crate::ir::{Block, Flow, Graph};
use crate::{MachineCode, Refusal};

pub(crate) fn generate(mut graph: Graph, wants_listing: bool) -> Result<MachineCode, Refusal> {
    let flow = Flow::of(&mut graph);
    let layout = lay_out(&mut graph, &flow);
    let selected = select::run(&graph, &flow);
    let allocated = allocate::run(&graph, &flow, &layout, &selected)?;
    let (mut code, instructions) = emit::run(&graph, &layout, allocated)?;
    if wants_listing {
        let mut listing = graph.listing(&flow);
        for (offset, text) in
            disassemble(&code.bytes[..instructions]).into_iter().filter(|&(offset, _)| offset >= code.entry)
        {
            _ = writeln!(listing, "{offset:5x}  {text}");
        }
        code.listing = Some(listing);
    }
    Ok(code)
}

/// Hot blocks in order, and then the cold ones. Each hot block is given a hot way in.
fn lay_out(graph: &mut Graph, flow: &Flow) -> Vec<Block> {
    for &block in flow.order.iter().rev() {
        let before =
            || graph[block].predecessors.iter().copied().filter(|&from| !flow.is_backward(from, block));
        if !graph[block].is_cold
            && before().all(|from| graph[from].is_cold)
            && let Some(warmest) = before().max_by(|&a, &b| graph[a].frequency.total_cmp(&graph[b].frequency))
        {
            graph[warmest].is_cold = false;
        }
    }
    let mut layout = flow.order.clone();
    layout.sort_by_key(|&block| graph[block].is_cold);
    layout
}

/// Each instruction's offset and text.
pub fn disassemble(bytes: &[u8]) -> Vec<(usize, String)> {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_space_after_operand_separator(true);
    options.set_branch_leading_zeros(false);
    options.set_rip_relative_addresses(true);
    options.set_show_branch_size(false);
    let instructions = Decoder::new(64, bytes, DecoderOptions::NONE).into_iter().map(|instruction| {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        (instruction.ip() as usize, text)
    });
    instructions.collect()
}
