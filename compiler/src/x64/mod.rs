//! Everything in the compiler that knows x86-64.

mod conditions;
pub mod convention;
mod emit;
mod encode;
mod instruction;
mod numbers;
mod objects;
mod patterns;
mod quick;
mod runtime;
mod scans;

use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};

use self::instruction::Instruction;
pub use self::quick::translate;
use crate::backend::{self, Overwrites, RegisterFile, Target, Tree};
use crate::ir::{Flow, Graph, Op};
use crate::maps::MachineCode;
use crate::request::Refusal;

struct X64;

impl Target for X64 {
    type Instruction = Instruction;

    /// `r10`, `r11`, `xmm14` and `xmm15` are the emitter's.
    const REGISTERS: RegisterFile = RegisterFile {
        general: 0b0111_0011_1100_1111,
        floats: 0x3FFF << encode::FIRST_FLOAT,
        nil: encode::NIL,
        answer: encode::RAX,
        aside: encode::SCRATCH_2,
    };
    const OFFSETS: &[Tree] = patterns::OFFSETS;
    const CONSTANT_COST: u32 = 2;

    fn rules(op: Op, rule: impl FnMut(&[Tree], u32, Instruction)) {
        patterns::rules(op, rule);
    }

    fn overwrites(instruction: Instruction) -> Overwrites {
        instruction.overwrites()
    }
}

pub(crate) fn generate(mut graph: Graph, wants_listing: bool) -> Result<MachineCode, Refusal> {
    let flow = Flow::of(&mut graph);
    let lowered = backend::lower::<X64>(&mut graph, &flow)?;
    Ok(with_listing(emit::run(&graph, lowered)?, wants_listing.then(|| graph.listing(&flow))))
}

/// Given the start of a listing, adds that many bytes of the code's instructions to it.
fn with_listing((mut code, instructions): (MachineCode, usize), start: Option<String>) -> MachineCode {
    code.listing = start.map(|mut listing| {
        for (offset, text) in
            disassemble(&code.bytes[..instructions]).into_iter().filter(|&(offset, _)| offset >= code.entry)
        {
            _ = writeln!(listing, "{offset:5x}  {text}");
        }
        listing
    });
    code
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
