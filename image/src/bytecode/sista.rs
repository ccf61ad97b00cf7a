//! Decoding the SistaV1 set.

use super::Instruction::{self, *};
use super::{Lookup, Operand, Reader, SpecialSelector, Variable};

/// No operand needs more prefixes than this.
const MAX_PREFIXES: usize = 6;

#[inline]
pub(super) fn decode(reader: &mut Reader) -> Option<Instruction> {
    let (mut a, mut b) = (0, None::<isize>);
    for _ in 0..=MAX_PREFIXES {
        match reader.next()? {
            224 => a = a << 8 | reader.next()?,
            225 => {
                let byte = reader.next()?;
                b = Some(b.map_or(byte as i8 as isize, |high| high << 8 | byte as isize));
            }
            byte @ ..224 if a == 0 && (b.is_none() || byte == 82) => return short(reader, byte, b),
            byte => return long(reader, byte, a, b.unwrap_or(0)),
        }
    }
    None
}

#[inline]
fn short(reader: &Reader, byte: usize, b: Option<isize>) -> Option<Instruction> {
    let pseudo_variable =
        [Operand::Receiver, Operand::Boolean(true), Operand::Boolean(false), Operand::Nil][byte & 3];
    Some(match byte {
        0..=15 => Load(Variable::field(byte)),
        16..=31 => Load(Variable::Global(byte & 15)),
        32..=63 => Push(Operand::Literal(byte & 31)),
        64..=75 => Load(Variable::Temporary(byte - 64)),
        76..=79 => Push(pseudo_variable),
        80 | 81 => Push(Operand::Integer(byte as i64 - 80)),
        82 => *[PushContext, PushProcess].get(b.unwrap_or(0) as usize)?,
        83 => Duplicate,
        88..=91 => Return(Some(pseudo_variable)),
        92 => Return(None),
        93 => BlockReturn(Some(Operand::Nil)),
        94 => BlockReturn(None),
        95 => Nop,
        96..=127 => SpecialSelector::send(byte as u8 - 96),
        128..=175 => Instruction::send(byte & 15, (byte - 128) >> 4, Lookup::Ordinary),
        176..=183 => Jump(reader.pc + (byte & 7) + 1),
        184..=199 => JumpIf { condition: byte < 192, target: reader.pc + (byte & 7) + 1 },
        200..=207 => Store { variable: Variable::field(byte & 7), pop: true },
        208..=215 => Store { variable: Variable::Temporary(byte & 7), pop: true },
        216 => Pop,
        _ => return None,
    })
}

fn long(reader: &mut Reader, byte: usize, a: usize, b: isize) -> Option<Instruction> {
    match byte {
        231 => return reader.new_array(),
        248 => return reader.call_primitive(),
        251 => return Some(Load(reader.remote()?)),
        252 | 253 => return Some(Store { variable: reader.remote()?, pop: byte == 253 }),
        _ => {}
    }
    let operand = reader.next()?;
    let (with_a, with_b) = (a << 8 | operand, b << 8 | operand as isize);
    Some(match byte {
        226 => Load(Variable::long_field(with_a)),
        227 => Load(Variable::Global(with_a)),
        228 => Push(Operand::Literal(with_a)),
        229 => Load(Variable::Temporary(operand)),
        232 => Push(Operand::Integer(i32::try_from(with_b).ok()?.into())),
        // Compilers disagree on which prefix extends a character.
        233 => Push(Operand::Character(u32::try_from(with_a | with_b as usize).ok()?)),
        234 | 235 => {
            const DIRECTED: usize = 64;
            let b = usize::try_from(b).ok()?;
            let (lookup, b) = match byte {
                234 => (Lookup::Ordinary, b),
                _ if b >= DIRECTED => (Lookup::DirectedSuper, b - DIRECTED),
                _ => (Lookup::Super, b),
            };
            Instruction::send(a << 5 | operand >> 3, b << 3 | operand & 7, lookup)
        }
        237 => Jump(reader.target(with_b)?),
        238 | 239 => JumpIf { condition: byte == 238, target: reader.target(with_b)? },
        240 | 243 => Store { variable: Variable::long_field(with_a), pop: byte == 240 },
        241 | 244 => Store { variable: Variable::Global(with_a), pop: byte == 241 },
        242 | 245 => Store { variable: Variable::Temporary(operand), pop: byte == 242 },
        249 => {
            let flags = reader.next()?;
            FullClosure {
                literal: with_a,
                copied: flags & 63,
                receiver_on_stack: flags & 128 != 0,
                without_context: flags & 64 != 0,
            }
        }
        250 => {
            let size = usize::try_from(b << 8).ok()? | reader.next()?;
            Closure {
                arguments: (a & 15) << 3 | operand & 7,
                copied: (a >> 4) << 3 | operand >> 3 & 7,
                end: reader.pc + size,
            }
        }
        _ => return None,
    })
}
