//! The loop for images from before Spur. It differs from V3's in three ways: `blockCopy:` makes
//! BlockContexts, the temporaries that those use are in the home context, and any bytecode for an
//! instance variable may be meeting a context.

use simoun_image::bytecode::{JUMP_BYTES, SpecialSelector};
use simoun_image::layout::{block_context, context};
use simoun_image::shared::Entry;
use simoun_image::{ClassIndex, Oop, frame};

use super::{Interpreter, Step, by_bytecode, run_bytecodes, v3};
use crate::common::Transfer;
use crate::runtime::Vm;

/// `~~` has taken this selector's place.
const BLOCK_COPY: SpecialSelector = SpecialSelector::NotIdentical;

pub fn run(vm: &mut Vm, answer: Option<Oop>, observe: impl Fn(u8, usize)) -> Transfer {
    run_bytecodes!(Interpreter::new(vm, answer), step, observe)
}

#[inline(always)]
fn step<const BYTE: usize>(it: &mut Interpreter<false>) -> Step {
    by_bytecode! { BYTE;
        0..=2 => it.push_field_checked(BYTE)?,
        16..=31 => push_temporary(it, BYTE & 15),
        104..=111 => store_temporary(it, BYTE & 7, true),
        128..=130 => {
            if it.peek() >= 128 {
                return v3::step::<BYTE>(it);
            }
            let operand = it.next();
            match (BYTE, operand >> 6, operand & 63) {
                (128, 0, index) => it.push_field_checked(index)?,
                (128, _, index) => push_temporary(it, index),
                (_, 0, index) => it.store_field(index, BYTE == 130)?,
                (_, _, index) => store_temporary(it, index, BYTE == 130),
            }
        },
        200 => block_copy(it)?,
        _ => v3::step::<BYTE>(it)?,
    }
    Ok(())
}

/// The context that holds this temporary, unless the frame does.
#[inline(always)]
fn home_of_temporary(it: &mut Interpreter<false>, index: usize) -> Option<Oop> {
    let entry = it.vm.code.entry(it.routine());
    if entry.shared_temporaries.get() >> index & 1 == 0 {
        None
    } else if entry.has(Entry::IS_BLOCK_CONTEXT) {
        Some(it.vm.heap.fetch(it.fp.at(frame::CLOSURE).oop(), block_context::HOME))
    } else {
        Some(it.context())
    }
}

#[inline(always)]
fn push_temporary(it: &mut Interpreter<false>, index: usize) {
    match home_of_temporary(it, index) {
        Some(home) => it.push(it.vm.heap.fetch(home, context::FIRST_TEMPORARY + index)),
        None => it.push(it.temporary(index).oop()),
    }
}

#[inline(always)]
fn store_temporary(it: &mut Interpreter<false>, index: usize, pop: bool) {
    let (home, value) = (home_of_temporary(it, index), it.take_top(pop));
    match home {
        Some(home) => it.vm.heap.store(home, context::FIRST_TEMPORARY + index, value),
        None => it.temporary(index).set_oop(value),
    }
}

#[inline(always)]
fn block_copy(it: &mut Interpreter<false>) -> Step {
    let (home, count) = (it.vm.heap.home_context(it.sp.at(1).oop()), it.sp.oop());
    if it.vm.heap.class_index(home) != ClassIndex::CONTEXT {
        return it.send(it.special_selector(BLOCK_COPY), 1);
    }
    let header = it.vm.heap.method_header(it.method());
    let start = it.vm.heap.initial_pc(header) + it.pc() - header.bytecodes_offset() + JUMP_BYTES;
    let block = it.vm.heap.new_block_context(home, Oop::small(start as i64), count);
    it.replace(2, block);
    it.after_allocating()
}
