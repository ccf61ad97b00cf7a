//! Decoding the V3 set with closures.

use super::Instruction::{self, *};
use super::{Lookup, Operand, Reader, SpecialSelector, Variable};

#[inline]
pub(super) fn decode(reader: &mut Reader) -> Option<Instruction> {
    let byte = reader.next()?;
    Some(match byte {
        0..=15 => Load(Variable::field(byte)),
        16..=31 => Load(Variable::Temporary(byte & 15)),
        32..=63 => Push(Operand::Literal(byte & 31)),
        64..=95 => Load(Variable::Global(byte & 31)),
        96..=103 => Store { variable: Variable::field(byte & 7), pop: true },
        104..=111 => Store { variable: Variable::Temporary(byte & 7), pop: true },
        112..=115 => Push(pseudo_variable(byte)),
        116..=119 => Push(Operand::Integer(byte as i64 - 117)),
        120..=123 => Return(Some(pseudo_variable(byte))),
        124 => Return(None),
        125 => BlockReturn(None),
        128..=130 => {
            let descriptor = reader.next()?;
            let index = descriptor & 63;
            let variable = match descriptor >> 6 {
                0 => Variable::field(index),
                1 => Variable::Temporary(index),
                2 => return (byte == 128).then_some(Push(Operand::Literal(index))),
                _ => Variable::Global(index),
            };
            if byte == 128 { Load(variable) } else { Store { variable, pop: byte == 130 } }
        }
        131 | 133 => {
            let descriptor = reader.next()?;
            Instruction::send(
                descriptor & 31,
                descriptor >> 5,
                if byte == 131 { Lookup::Ordinary } else { Lookup::Super },
            )
        }
        132 => {
            let (descriptor, index) = (reader.next()?, reader.next()?);
            match descriptor >> 5 {
                0 => Instruction::send(index, descriptor & 31, Lookup::Ordinary),
                1 => Instruction::send(index, descriptor & 31, Lookup::Super),
                2 => Load(Variable::long_field(index)),
                3 => Push(Operand::Literal(index)),
                4 => Load(Variable::Global(index)),
                kind @ (5 | 6) => Store { variable: Variable::long_field(index), pop: kind == 6 },
                _ => Store { variable: Variable::Global(index), pop: false },
            }
        }
        134 => {
            let descriptor = reader.next()?;
            Instruction::send(descriptor & 63, descriptor >> 6, Lookup::Ordinary)
        }
        135 => Pop,
        136 => Duplicate,
        137 => PushContext,
        138 => reader.new_array()?,
        139 => reader.call_primitive()?,
        140 => Load(reader.remote()?),
        141 | 142 => Store { variable: reader.remote()?, pop: byte == 142 },
        143 => {
            let (counts, size) = (reader.next()?, reader.next()? << 8 | reader.next()?);
            Closure { arguments: counts & 15, copied: counts >> 4, end: reader.pc + size }
        }
        144..=151 => Jump(reader.pc + (byte & 7) + 1),
        152..=159 => JumpIf { condition: false, target: reader.pc + (byte & 7) + 1 },
        160..=167 => {
            let distance = (byte as isize - 164) * 256 + reader.next()? as isize;
            Jump(reader.target(distance)?)
        }
        168..=175 => {
            let distance = (byte & 3) << 8 | reader.next()?;
            JumpIf { condition: byte < 172, target: reader.pc + distance }
        }
        176..=207 => SpecialSelector::send(byte as u8 - 176),
        208..=255 => Instruction::send(byte & 15, (byte - 208) >> 4, Lookup::Ordinary),
        _ => return None,
    })
}

fn pseudo_variable(byte: usize) -> Operand {
    [Operand::Receiver, Operand::Boolean(true), Operand::Boolean(false), Operand::Nil][byte & 3]
}
