//! The loop for the SistaV1 set.

use simoun_image::Oop;
use simoun_image::bytecode::SpecialSelector;

use super::{Interpreter, Step, by_bytecode, run_bytecodes};
use crate::common::Transfer;
use crate::processes::active_process;
use crate::runtime::Vm;

#[inline(never)]
pub fn run(vm: &mut Vm, answer: Option<Oop>, observe: impl Fn(u8, usize)) -> Transfer {
    run_bytecodes!(Interpreter::new(vm, answer), step, observe)
}

#[inline(always)]
fn step<const BYTE: usize>(it: &mut Interpreter<true>) -> Step {
    let byte = BYTE;
    by_bytecode! { BYTE;
        0..=15 => it.push(it.field(byte)),
        16..=31 => it.push_global(byte - 16),
        32..=63 => it.push(it.literal(byte - 32)),
        64..=75 => it.push(it.temporary(byte - 64).oop()),
        76 => it.push(it.receiver()),
        77 => it.push_boolean(true),
        78 => it.push_boolean(false),
        79 => it.push(it.vm.heap.nil()),
        80 | 81 => it.push(Oop::small(byte as i64 - 80)),
        82 => it.push_context(),
        83 => it.push(it.sp.oop()),
        88 => it.return_from_method(it.receiver())?,
        89 | 90 => it.return_from_method(it.vm.heap.boolean(byte == 89))?,
        91 => it.return_from_method(it.vm.heap.nil())?,
        92 => {
            let answer = it.pop();
            it.return_from_method(answer)?;
        },
        93 => it.return_from_block(it.vm.heap.nil())?,
        94 => it.return_from_block(it.sp.oop())?,
        95 => {},
        96..=127 => it.send_special(const { SpecialSelector::ALL[BYTE.wrapping_sub(96) % 32] })?,
        128..=143 => it.send(it.literal(byte - 128), 0)?,
        144..=159 => it.send(it.literal(byte - 144), 1)?,
        160..=175 => it.send(it.literal(byte - 160), 2)?,
        176..=183 => it.skip(byte as isize - 175),
        184..=191 => it.jump_if(true, (byte as isize & 7) + 1)?,
        192..=199 => it.jump_if(false, (byte as isize & 7) + 1)?,
        200..=207 => it.store_field(byte - 200, true)?,
        208..=215 => it.store_temporary(byte - 208, true),
        216 => _ = it.pop(),
        _ => extended(it, byte)?,
    }
    Ok(())
}

/// An instruction of two bytes or more, with the prefixes that widen its operands.
#[inline(always)]
fn extended(it: &mut Interpreter<true>, mut byte: usize) -> Step {
    let (mut a, mut b) = (0, None::<isize>);
    while let 224 | 225 = byte {
        let operand = it.next();
        if byte == 224 {
            a = a << 8 | operand;
        } else {
            b = Some(b.map_or(operand as i8 as isize, |high| high << 8 | operand as isize));
        }
        byte = it.next();
    }
    match byte {
        82 if b == Some(1) => it.push(active_process(&it.vm.heap)),
        82 => it.push_context(),
        231 => it.push_new_array()?,
        248 => it.skip(2),
        251 => it.push_remote(),
        252 | 253 => it.store_remote(byte == 253),
        _ => return with_operand(it, byte, a, b.unwrap_or(0)),
    }
    Ok(())
}

#[inline(always)]
fn with_operand(it: &mut Interpreter<true>, byte: usize, a: usize, b: isize) -> Step {
    const DIRECTED: usize = 64;
    let operand = it.next();
    let (with_a, with_b) = (a << 8 | operand, b << 8 | operand as isize);
    let (selector, arguments) = (a << 5 | operand >> 3, (b as usize % DIRECTED) << 3 | operand & 7);
    match byte {
        226 => it.push_field_checked(with_a)?,
        227 => it.push_global(with_a),
        228 => it.push(it.literal(with_a)),
        229 => it.push(it.temporary(operand).oop()),
        232 => it.push(Oop::small(with_b as i64)),
        233 => it.push(Oop::character((with_a | with_b as usize) as u32)),
        234 => it.send(it.literal(selector), arguments)?,
        235 => {
            let class = (b as usize >= DIRECTED).then(|| it.pop());
            it.send_super(it.literal(selector), arguments, class)?;
        }
        237 => it.jump(with_b)?,
        238 | 239 => it.jump_if(byte == 238, with_b)?,
        240 | 243 => it.store_field(with_a, byte == 240)?,
        241 | 244 => it.store_global(with_a, byte == 241)?,
        242 | 245 => it.store_temporary(operand, byte == 242),
        249 => {
            let flags = it.next();
            it.push_full_closure(with_a, flags)?;
        }
        250 => {
            let size = (b as usize) << 8 | it.next();
            it.push_closure((a & 15) << 3 | operand & 7, (a >> 4) << 3 | operand >> 3 & 7, size)?;
        }
        _ => it.call(0, |vm| vm.fault("a running method's bytecodes were changed"))?,
    }
    Ok(())
}
