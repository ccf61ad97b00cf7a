//! Primitives that activate something: blocks, `perform:`, a given method, another primitive.

use simoun_image::layout::{closure, context};
use simoun_image::primitive as number;
use simoun_image::shared::RoutineId;
use simoun_image::{ClassIndex, Format, Oop, classic};
use smallvec::SmallVec;

use super::methods;
use crate::code::{PrimitiveName, RoutineKey};
use crate::plugin::{Answer, Arguments, Failure, Plugin, Transfer, primitive};
use crate::runtime::Vm;
use crate::sends::Found;

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[],
    numbered: &[
        (number::PERFORM, primitive!(perform)),
        (number::PERFORM_WITH_ARGUMENTS, primitive!(perform_with_arguments)),
        (number::PERFORM_IN_CLASS, primitive!(perform_in_class)),
        (number::TRY_PRIMITIVE, primitive!(try_primitive)),
        (number::EXECUTE_WITH_ARGUMENTS, primitive!(execute_with_arguments)),
        (number::EXECUTE, primitive!(execute)),
        (number::CLOSURE_COPY, primitive!(closure_copy)),
        (number::BLOCK_VALUE, primitive!(value)),
        (number::BLOCK_VALUE_1, primitive!(value)),
        (number::BLOCK_VALUE_2, primitive!(value)),
        (number::BLOCK_VALUE_3, primitive!(value)),
        (number::BLOCK_VALUE_4, primitive!(value)),
        (number::BLOCK_VALUE_WITH_ARGUMENTS, primitive!(value_with_arguments)),
        (number::FULL_BLOCK_VALUE, primitive!(value)),
        (number::FULL_BLOCK_VALUE_WITH_ARGUMENTS, primitive!(value_with_arguments)),
        (number::FULL_BLOCK_VALUE_NO_SWITCH, primitive!(value_without_switching)),
        (number::TRY_NAMED_PRIMITIVE, primitive!(try_named_primitive)),
        (number::BLOCK_VALUE_NO_SWITCH, primitive!(value_without_switching)),
        (number::BLOCK_VALUE_1_NO_SWITCH, primitive!(value_without_switching)),
    ],
};

/// A receiver and its arguments.
type Send = SmallVec<[Oop; 8]>;

/// More arguments than any method or block can take.
const MAX_ARGUMENTS: usize = 128;

#[inline(always)]
fn spread(vm: &Vm, receiver: Oop, array: Oop) -> Answer<Send> {
    let elements = vm.heap.array(array).ok_or(Failure::BadArgument)?;
    if elements.len() > MAX_ARGUMENTS {
        return Err(Failure::BadNumberOfArguments);
    }
    let mut send = Send::new();
    send.push(receiver);
    elements.iter().for_each(|&element| send.push(element));
    Ok(send)
}

/// The last `N` of the receiver and the arguments, so that a mirror form may have more in front.
fn last<const N: usize>(vm: &Vm, arguments: Arguments) -> Answer<[Oop; N]> {
    arguments.from_last(N - 1).ok_or(Failure::BadNumberOfArguments)?;
    Ok(std::array::from_fn(|index| {
        vm.heap.follow(arguments.from_last(N - 1 - index).unwrap_or(vm.heap.nil()))
    }))
}

#[inline(always)]
fn value(vm: &mut Vm, arguments: Arguments) -> Answer<Transfer> {
    let id = vm.lookup_block(arguments.receiver(), arguments.count()).ok_or(Failure::Generic)?;
    Ok(vm.activate(id))
}

fn value_without_switching(vm: &mut Vm, arguments: Arguments) -> Answer<Transfer> {
    vm.code.shared().unswitchable.set(vm.segments.sp().0);
    value(vm, arguments)
}

fn value_with_arguments(vm: &mut Vm, arguments: Arguments) -> Answer<Transfer> {
    let [block, array] = last(vm, arguments)?;
    let send = spread(vm, block, array)?;
    let id = vm.lookup_block(block, send.len() - 1).ok_or(Failure::Generic)?;
    vm.segments.push_send(arguments.count() + 1, send);
    Ok(vm.activate(id))
}

fn perform(vm: &mut Vm, arguments: Arguments) -> Answer<Transfer> {
    let selector = arguments.get(&vm.heap, 0)?;
    let mut send = Send::new();
    send.push(vm.heap.follow(arguments.receiver()));
    arguments.all().skip(2).for_each(|argument| send.push(argument));
    perform_from(vm, arguments, vm.heap.class_index(send[0]), selector, send)
}

fn perform_with_arguments(vm: &mut Vm, arguments: Arguments) -> Answer<Transfer> {
    let [receiver, selector, array] = last(vm, arguments)?;
    perform_from(vm, arguments, vm.heap.class_index(receiver), selector, spread(vm, receiver, array)?)
}

fn perform_in_class(vm: &mut Vm, arguments: Arguments) -> Answer<Transfer> {
    let [receiver, selector, array, class] = last(vm, arguments)?;
    let is_ancestor = vm.heap.ancestry(vm.heap.class_of(receiver)).any(|each| each == class);
    let start = is_ancestor.then(|| vm.heap.register_class(class)).flatten().ok_or(Failure::BadArgument)?;
    perform_from(vm, arguments, start, selector, spread(vm, receiver, array)?)
}

#[inline(always)]
fn perform_from(
    vm: &mut Vm,
    replaced: Arguments,
    class: ClassIndex,
    selector: Oop,
    send: Send,
) -> Answer<Transfer> {
    let count = send.len() - 1;
    let found = vm.lookup(class, selector, count);
    if found == Found::WrongArgumentCount {
        return Err(Failure::BadNumberOfArguments);
    }
    if let Found::Routine(id) = found {
        if class != vm.heap.class_index(send[0]) {
            vm.jit().check_receiver(id, send[0]);
        } else if !vm.segments.is_interpreted(vm.segments.top()) {
            vm.jit().link_for_perform(class, selector, id);
        }
    }
    vm.segments.push_send(replaced.count() + 1, send.iter().copied());
    Ok(vm.nested(|vm| vm.run_found(found, class, selector, count)))
}

fn execute(vm: &mut Vm, arguments: Arguments) -> Answer<Transfer> {
    let mut send: Send = arguments.all().map(|oop| vm.heap.follow(oop)).collect();
    let method = send.pop().filter(|_| !send.is_empty()).ok_or(Failure::BadNumberOfArguments)?;
    execute_method(vm, arguments, method, send)
}

fn execute_with_arguments(vm: &mut Vm, arguments: Arguments) -> Answer<Transfer> {
    let [receiver, array, method] = last(vm, arguments)?;
    execute_method(vm, arguments, method, spread(vm, receiver, array)?)
}

fn execute_method(vm: &mut Vm, replaced: Arguments, method: Oop, send: Send) -> Answer<Transfer> {
    let id = vm.code.routine_for(&mut vm.heap, method, RoutineKey::Method).ok_or(Failure::BadArgument)?;
    if vm.code.entry(id).argument_count() != send.len() - 1 {
        return Err(Failure::BadNumberOfArguments);
    }
    if !vm.heap.has_fields(send[0], vm.code.routine(id).body.field_count) {
        return Err(Failure::BadReceiver);
    }
    vm.jit().compile_if_eager(id);
    vm.segments.push_send(replaced.count() + 1, send);
    Ok(vm.nested(|vm| vm.invoke(id)))
}

/// For the image's simulator, which stands at the jump over the block's bytecodes.
fn closure_copy(vm: &mut Vm, outer: Oop, argument_count: u8, copied: Oop) -> Answer {
    const JUMP_BYTES: i64 = 2;
    let mut fields = spread(vm, Oop::small(argument_count.into()), copied)?;
    let pc = vm
        .heap
        .is_context(outer)
        .then(|| vm.stack().read_field(outer, context::PC).as_small())
        .flatten()
        .ok_or(Failure::BadReceiver)?;
    fields.insert_from_slice(closure::OUTER_CONTEXT, &[outer, vm.heap.integer(pc + JUMP_BYTES)]);
    Ok(vm.heap.allocate_with(ClassIndex::BLOCK_CLOSURE, Format::FIXED_AND_INDEXABLE, &fields))
}

fn try_primitive(vm: &mut Vm, receiver: Oop, number: u16, array: Oop) -> Answer<Transfer> {
    if number::QUICK.contains(&number) {
        return methods::quick_answer(vm, number, receiver).map(Transfer::returning);
    }
    let name = PrimitiveName::numbered(classic::primitive_number(&vm.heap.dialect, number));
    attempt(vm, &name, spread(vm, receiver, array)?)
}

/// The image's simulator reads the error code from the first temporary of the method that failed.
fn try_named_primitive(vm: &mut Vm, method: Oop, receiver: Oop, array: Oop) -> Answer<Transfer> {
    let (name, send) =
        (PrimitiveName::of(&vm.heap, method).ok_or(Failure::BadMethod)?, spread(vm, receiver, array)?);
    vm.proxy().note_tried(method);
    attempt(vm, &name, send)
}

/// Runs a primitive on `send`. If it fails, the stack is as it was.
fn attempt(vm: &mut Vm, name: &PrimitiveName, send: Send) -> Answer<Transfer> {
    // Each attempt keeps its send on the stack, and a snapshot that fails could not put ours back.
    const MAX_NESTING: u32 = 4;
    if vm.frameless_sends > MAX_NESTING
        || matches!(name, PrimitiveName::Numbered(number::SNAPSHOT | number::SNAPSHOT_EMBEDDED))
    {
        return Err(Failure::LimitExceeded);
    }
    let (definition, count) = (vm.primitives.find(name).ok_or(Failure::Generic)?, send.len());
    vm.segments.push_send(0, send);
    let transfer =
        vm.nested(|vm| definition(vm, Arguments::below(vm.segments.sp(), count - 1, RoutineId::NONE)));
    if transfer.target == Transfer::FAILED {
        vm.segments.push_send(count, []);
    }
    Ok(transfer)
}
