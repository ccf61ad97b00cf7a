//! Decoding the V3 set as it was before Spur, where `[:each | ...]` may be
//!
//! ```text
//! push thisContext; push 1; send blockCopy:; jump over; store each and pop; ...; block return
//! ```
//!
//! Such a block has no temporaries of its own. It uses those of its home context.

use super::{BytecodeSet, Instruction, Reader, Variable, v3};

const PUSH_CONTEXT: u8 = 137;
const BLOCK_COPY: u8 = 200;

/// The bytes between the `blockCopy:` and the block.
pub const JUMP_BYTES: usize = 2;

pub(super) fn decode(reader: &mut Reader) -> Option<Instruction> {
    let instruction = match *reader.bytecodes.get(reader.pc..)? {
        [BLOCK_COPY, ..] => {
            let start = reader.pc + 1 + JUMP_BYTES;
            Instruction::BlockCopy { start, end: block_end(reader.bytecodes, reader.pc)? }
        }
        [PUSH_CONTEXT, ..] => match BytecodeSet::V3.decode(reader.bytecodes, reader.pc + 1) {
            Some((Instruction::Push(_), next)) if block_end(reader.bytecodes, next).is_some() => {
                Instruction::PushHome
            }
            _ => Instruction::PushContext,
        },
        _ => return v3::decode(reader),
    };
    reader.pc += 1;
    Some(instruction)
}

/// Where the block ends whose `blockCopy:` is at `pc`. With no jump after it, the block is empty.
fn block_end(bytecodes: &[u8], pc: usize) -> Option<usize> {
    let start = pc + 1 + JUMP_BYTES;
    (bytecodes.get(pc) == Some(&BLOCK_COPY)).then(|| match BytecodeSet::V3.decode(bytecodes, pc + 1) {
        Some((Instruction::Jump(end), _)) => end.max(start),
        _ => start,
    })
}

/// A bit for each temporary that the instructions from `start` to `end` name.
pub(super) fn temporaries_between(bytecodes: &[u8], start: usize, end: usize) -> u64 {
    let (mut pc, mut named) = (start, 0);
    while pc < end
        && let Some((instruction, next)) = BytecodeSet::V3.decode(bytecodes, pc)
    {
        if let Instruction::Load(Variable::Temporary(index))
        | Instruction::Store { variable: Variable::Temporary(index), .. } = instruction
        {
            named |= 1 << index;
        }
        pc = next;
    }
    named
}
