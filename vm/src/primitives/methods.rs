//! Making and changing methods, quick methods, and flushing what has been cached about lookups.

use simoun_image::bytecode::Operand;
use simoun_image::primitive::{self as number, CONTEXT_GETTER, Quick};
use simoun_image::{MethodHeader, Oop};

use super::Index;
use crate::plugin::{Answer, Arguments, Failure, Plugin, Primitive, Transfer, primitive};
use crate::runtime::Vm;

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[],
    numbered: &[
        (number::OBJECT_AT, primitive!(object_at)),
        (number::OBJECT_AT_PUT, primitive!(object_at_put)),
        (number::NEW_METHOD, primitive!(new_method)),
        (number::FLUSH_CACHE, primitive!(flush_all)),
        (number::FLUSH_METHOD, primitive!(flush_method)),
        (number::FLUSH_SELECTOR, primitive!(flush_selector)),
        (number::VOID_VM_STATE, primitive!(flush_all)),
        (number::VOID_METHOD, primitive!(void_method)),
    ],
};

pub const QUICK: Primitive = primitive!(quick);

fn quick(vm: &mut Vm, arguments: Arguments) -> Answer {
    let entry = vm.code.entry(arguments.routine);
    match entry.primitive_number.get() {
        CONTEXT_GETTER => {
            let number = vm.heap.method(entry.method.get()).ok_or(Failure::BadMethod)?.primitive();
            let Some(Quick::Field(index)) = Quick::of(number) else { return Err(Failure::BadMethod) };
            Ok(vm.stack().read_field(arguments.receiver(), index))
        }
        number => quick_answer(vm, number, arguments.receiver()),
    }
}

#[inline]
pub fn quick_answer(vm: &Vm, number: u16, receiver: Oop) -> Answer {
    Ok(match Quick::of(number).ok_or(Failure::Generic)? {
        Quick::Field(index) => vm.heap.fetch(receiver, index),
        Quick::Operand(Operand::Receiver) => receiver,
        Quick::Operand(Operand::Boolean(value)) => vm.heap.boolean(value),
        Quick::Operand(Operand::Integer(value)) => Oop::small(value),
        Quick::Operand(_) => vm.heap.nil(),
    })
}

/// The header is object 1, and the literals follow.
fn object_at(vm: &mut Vm, method: Oop, index: Index) -> Answer {
    let parts = vm.heap.method(method).ok_or(Failure::BadReceiver)?;
    match index.0 {
        0 => Ok(parts.header.for_image()),
        literal => parts.literals.get(literal - 1).copied().ok_or(Failure::BadIndex),
    }
}

fn object_at_put(vm: &mut Vm, method: Oop, index: Index, value: Oop) -> Answer<Transfer> {
    let count = vm.heap.method(method).ok_or(Failure::BadReceiver)?.literals.len();
    if index.0 > count {
        return Err(Failure::BadIndex);
    }
    let header =
        || MethodHeader::from_image(&vm.heap.dialect, value).filter(|it| it.literal_count() == count);
    let stored = if index.0 == 0 { header().ok_or(Failure::BadArgument)?.0 } else { value };
    let onward = vm.memory().edit_method(method, value, |heap| heap.store(method, index.0, stored))?;
    Ok(vm.follow(onward))
}

fn new_method(vm: &mut Vm, class: Oop, bytecode_count: usize, header: Oop) -> Answer {
    let header = MethodHeader::from_image(&vm.heap.dialect, header).ok_or(Failure::BadArgument)?;
    let index = vm
        .heap
        .class_format(class)
        .filter(|shape| shape.kind.is_method())
        .and_then(|_| vm.heap.register_class(class));
    vm.heap.new_method(index.ok_or(Failure::BadReceiver)?, header, bytecode_count).ok_or(Failure::NoMemory)
}

fn flush_all(vm: &mut Vm, _: Oop) -> Answer<()> {
    vm.jit().flush_all();
    Ok(())
}

fn flush_selector(vm: &mut Vm, selector: Oop) -> Answer<()> {
    vm.jit().flush_selector(selector);
    Ok(())
}

/// Flushes the selectors that the method has been found under, and the one that it is meant for.
fn flush_method(vm: &mut Vm, method: Oop) -> Answer<()> {
    let routines = vm.code.routines.of_method(method);
    let mut hashes: Vec<u32> =
        routines.iter().flat_map(|&id| vm.code.routine(id).selectors.clone()).collect();
    hashes.extend(
        vm.heap.method_selector(method).and_then(|selector| vm.sends().known_selector_hash(selector)),
    );
    hashes.sort_unstable();
    hashes.dedup();
    hashes.into_iter().for_each(|hash| vm.jit().flush_selector_hash(hash));
    Ok(())
}

fn void_method(vm: &mut Vm, method: Oop) -> Answer<()> {
    flush_method(vm, method)?;
    if vm.heap.method(method).is_some() {
        vm.jit().retire_method(method);
    }
    Ok(())
}
