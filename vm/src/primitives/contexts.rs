//! Primitives of contexts. Each checks everything before it touches a frame, because converting
//! the top one overwrites the arguments that a failure would need.

use simoun_image::Oop;
use simoun_image::layout::context;
use simoun_image::primitive as number;

use super::Index;
use crate::plugin::{Answer, Failure, Plugin, Transfer, primitive};
use crate::runtime::Vm;

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[],
    numbered: &[
        (number::SET_STACK_POINTER, primitive!(set_stack_pointer)),
        (number::FIND_UNWIND, primitive!(find_unwind)),
        (number::TERMINATE_TO, primitive!(terminate_to)),
        (number::FIND_HANDLER, primitive!(find_handler)),
    ],
};

fn check_context(vm: &Vm, oop: Oop) -> Answer<()> {
    vm.heap.is_context(oop).then_some(()).ok_or(Failure::BadReceiver)
}

fn check_context_or_nil(vm: &Vm, oop: Oop) -> Answer<()> {
    (oop == vm.heap.nil() || vm.heap.is_context(oop)).then_some(()).ok_or(Failure::BadArgument)
}

pub(super) fn temporary_at(vm: &mut Vm, activation: Oop, index: Index) -> Answer {
    vm.stack().read_temporary(activation, index.0).ok_or(Failure::BadIndex)
}

pub(super) fn temporary_at_put(vm: &mut Vm, activation: Oop, index: Index, value: Oop) -> Answer<Transfer> {
    if vm.stack().write_temporary(activation, index.0, value) {
        return Ok(Transfer::returning(value));
    }
    if index.0 >= vm.stack().stack_depth(activation) {
        return Err(Failure::BadIndex);
    }
    Ok(vm.write_field(activation, context::FIRST_TEMPORARY + index.0, value, Some(value)))
}

fn set_stack_pointer(vm: &mut Vm, activation: Oop, depth: u16) -> Answer<Transfer> {
    check_context(vm, activation)?;
    if context::FIRST_TEMPORARY + depth as usize > vm.heap.slot_count(activation) {
        return Err(Failure::BadArgument);
    }
    Ok(vm.write_field(activation, context::STACK_POINTER, Oop::small(depth.into()), Some(activation)))
}

fn find_unwind(vm: &mut Vm, start: Oop, limit: Oop) -> Answer {
    check_context(vm, start).and(check_context_or_nil(vm, limit))?;
    Ok(vm.stack().find_unwind(start, limit))
}

fn find_handler(vm: &mut Vm, start: Oop) -> Answer {
    check_context(vm, start)?;
    Ok(vm.stack().find_handler(start))
}

fn terminate_to(vm: &mut Vm, activation: Oop, sender: Oop) -> Answer<()> {
    check_context(vm, activation).and(check_context_or_nil(vm, sender))?;
    if activation == sender {
        return Err(Failure::BadArgument);
    }
    vm.stack().terminate_to(activation, sender);
    Ok(())
}
