//! The loop for the V3 set with closures.

use simoun_image::Oop;
use simoun_image::bytecode::SpecialSelector;

use super::{Interpreter, Step, by_bytecode, run_bytecodes};
use crate::common::Transfer;
use crate::runtime::Vm;

#[inline(never)]
pub fn run(vm: &mut Vm, answer: Option<Oop>, observe: impl Fn(u8, usize)) -> Transfer {
    run_bytecodes!(Interpreter::new(vm, answer), step, observe)
}

#[inline(always)]
pub fn step<const BYTE: usize>(it: &mut Interpreter<false>) -> Step {
    let byte = BYTE;
    by_bytecode! { BYTE;
        0..=15 => it.push(it.field(byte)),
        16..=31 => it.push(it.temporary(byte - 16).oop()),
        32..=63 => it.push(it.literal(byte - 32)),
        64..=95 => it.push_global(byte - 64),
        96..=103 => it.store_field(byte - 96, true)?,
        104..=111 => it.store_temporary(byte - 104, true),
        112 => it.push(it.receiver()),
        113 => it.push_boolean(true),
        114 => it.push_boolean(false),
        115 => it.push(it.vm.heap.nil()),
        116..=119 => it.push(Oop::small(byte as i64 - 117)),
        120 => it.return_from_method(it.receiver())?,
        121 | 122 => it.return_from_method(it.vm.heap.boolean(byte == 121))?,
        123 => it.return_from_method(it.vm.heap.nil())?,
        124 => {
            let answer = it.pop();
            it.return_from_method(answer)?;
        },
        125 => it.return_from_block(it.sp.oop())?,
        128 => extended_push(it),
        129 | 130 => extended_store(it, byte == 130)?,
        131 | 134 => {
            let (operand, bits) = (it.next(), if byte == 131 { 5 } else { 6 });
            it.send(it.literal(operand & ((1 << bits) - 1)), operand >> bits)?;
        },
        132 => double_extended(it)?,
        133 => {
            let operand = it.next();
            it.send_super(it.literal(operand & 31), operand >> 5, None)?;
        },
        135 => _ = it.pop(),
        136 => it.push(it.sp.oop()),
        137 => it.push_context(),
        138 => it.push_new_array()?,
        139 => it.skip(2),
        140 => it.push_remote(),
        141 | 142 => it.store_remote(byte == 142),
        143 => {
            let (counts, size) = (it.next(), it.next() << 8 | it.next());
            it.push_closure(counts & 15, counts >> 4, size)?;
        },
        144..=151 => it.skip(byte as isize - 143),
        152..=159 => it.jump_if(false, (byte as isize & 7) + 1)?,
        160..=167 => {
            let distance = (byte as isize - 164) * 256 + it.next() as isize;
            it.jump(distance)?;
        },
        168..=175 => {
            let distance = (byte & 3) << 8 | it.next();
            it.jump_if(byte < 172, distance as isize)?;
        },
        176..=207 => it.send_special(const { SpecialSelector::ALL[BYTE.wrapping_sub(176) % 32] })?,
        208..=223 => it.send(it.literal(byte - 208), 0)?,
        224..=239 => it.send(it.literal(byte - 224), 1)?,
        240..=255 => it.send(it.literal(byte - 240), 2)?,
        _ => it.call(0, |vm| vm.fault("a running method's bytecodes were changed"))?,
    }
    Ok(())
}

#[inline(always)]
fn extended_push(it: &mut Interpreter<false>) {
    let operand = it.next();
    let index = operand & 63;
    match operand >> 6 {
        0 => it.push(it.field(index)),
        1 => it.push(it.temporary(index).oop()),
        2 => it.push(it.literal(index)),
        _ => it.push_global(index),
    }
}

#[inline(always)]
fn extended_store(it: &mut Interpreter<false>, pop: bool) -> Step {
    let operand = it.next();
    match operand >> 6 {
        0 => return it.store_field(operand & 63, pop),
        1 => it.store_temporary(operand & 63, pop),
        _ => return it.store_global(operand & 63, pop),
    }
    Ok(())
}

#[inline(always)]
fn double_extended(it: &mut Interpreter<false>) -> Step {
    let (operand, index) = (it.next(), it.next());
    match operand >> 5 {
        0 => it.send(it.literal(index), operand & 31)?,
        1 => it.send_super(it.literal(index), operand & 31, None)?,
        2 => it.push_field_checked(index)?,
        3 => it.push(it.literal(index)),
        4 => it.push_global(index),
        kind @ (5 | 6) => it.store_field(index, kind == 6)?,
        _ => it.store_global(index, false)?,
    }
    Ok(())
}
