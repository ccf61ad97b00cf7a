//! Collecting, enumerating, finalizing and running low.

use simoun_image::layout::Special;
use simoun_image::{Heap, Oop};

use super::processes::register;
use crate::plugin::{Answer, Arguments, Failure, Plugin, Transfer, Vm, primitive};
use crate::stack::Top;

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[("primitiveForceTenure", primitive!(|vm: &mut Vm, receiver: Oop| Ok(vm.tenure(receiver))))],
    numbered: &[
        (77, primitive!(some_instance)),
        (78, primitive!(next_instance)),
        (112, primitive!(|vm: &mut Vm, _: Arguments| Ok(free_bytes(vm)))),
        (
            124,
            primitive!(|vm: &mut Vm, _: Oop, semaphore: Oop| register(
                vm,
                Special::LowSpaceSemaphore,
                semaphore
            )),
        ),
        (125, primitive!(signal_at_bytes_left)),
        (129, primitive!(|vm: &mut Vm, _: Oop| Ok(vm.heap.special_objects()))),
        (130, primitive!(collect_fully)),
        (131, primitive!(scavenge)),
        (138, primitive!(some_object)),
        (139, primitive!(next_object)),
        (172, primitive!(|vm: &mut Vm, _: Oop| vm.heap.mourners.pop_front().ok_or(Failure::NotFound))),
        (177, primitive!(all_instances)),
        (178, primitive!(all_objects)),
        (180, primitive!(grow)),
    ],
};

pub(super) fn free_bytes(vm: &Vm) -> usize {
    vm.heap.limit().saturating_sub(vm.heap.old_bytes()).min(vm.heap.dialect.max_small_integer() as usize)
}

fn collect_fully(vm: &mut Vm, _: Oop) -> Answer<Transfer> {
    vm.collect_fully();
    Ok(Transfer::returning(vm.heap.integer(free_bytes(vm) as u64)))
}

fn scavenge(vm: &mut Vm, _: Oop) -> Answer<Transfer> {
    vm.scavenge();
    Ok(Transfer::returning(vm.heap.integer(free_bytes(vm) as u64)))
}

fn signal_at_bytes_left(vm: &mut Vm, _: Oop, bytes: usize) -> Answer<()> {
    vm.low_space_threshold = bytes;
    Ok(())
}

/// The heap grows by itself, so this only says whether it could.
fn grow(vm: &mut Vm, _: Oop, bytes: usize) -> Answer<usize> {
    (vm.heap.can_grow_by(bytes) && bytes <= free_bytes(vm)).then_some(bytes).ok_or(Failure::NoMemory)
}

/// Answers what `search` finds once the heap has the wanted objects that optimised code removed.
fn with_all_objects_made(
    vm: &mut Vm,
    class: Option<Oop>,
    search: impl FnOnce(&mut Vm) -> Oop,
) -> Answer<Transfer> {
    if !vm.has_virtual_objects(class) {
        return Ok(Transfer::returning(search(vm)));
    }
    let running = vm.spill_everything(Top::Awaiting);
    let found = search(vm);
    Ok(vm.resume(running, Some(found)))
}

/// A scavenge reorders the nursery, while old space keeps its order. So a walk that goes one object
/// at a time has what is young tenured before it gets there.
fn step(
    vm: &mut Vm,
    from: Oop,
    search: impl Fn(&Heap, Oop) -> Option<Oop>,
    at_end: Option<Oop>,
) -> Answer<Transfer> {
    let found = search(&vm.heap, from);
    if !found.into_iter().chain([from]).any(|oop| vm.heap.is_young(oop)) {
        return found.or(at_end).map(Transfer::returning).ok_or(Failure::Generic);
    }
    let from = vm.tenure(from);
    Ok(Transfer::returning(search(&vm.heap, from).or(at_end).unwrap_or(vm.heap.nil())))
}

fn some_object(vm: &mut Vm, _: Oop) -> Answer<Transfer> {
    vm.scavenge_tenuring(true);
    Ok(Transfer::returning(vm.heap.nil()))
}

fn next_object(vm: &mut Vm, object: Oop) -> Answer<Transfer> {
    step(vm, object, |heap, object| heap.objects_after(object).next(), Some(Oop::small(0)))
}

fn some_instance(vm: &mut Vm, class: Oop) -> Answer<Transfer> {
    let first = |heap: &Heap, class: Oop| heap.instances_of(class).next();
    if !vm.has_virtual_objects(Some(class)) {
        return step(vm, class, first, None);
    }
    let running = vm.spill_everything(Top::Awaiting);
    vm.handles.push(running);
    let class = vm.tenure(class);
    let running = vm.handles.pop().expect("it was just pushed");
    Ok(vm.resume(running, Some(first(&vm.heap, class).unwrap_or(vm.heap.nil()))))
}

fn next_instance(vm: &mut Vm, object: Oop) -> Answer<Transfer> {
    vm.heap.header(object).ok_or(Failure::BadReceiver)?;
    let next = |heap: &Heap, object: Oop| {
        let class = heap.class_of(object);
        heap.objects_after(object).find(|&each| heap.class_of(each) == class)
    };
    step(vm, object, next, None)
}

fn all_instances(vm: &mut Vm, class: Oop) -> Answer<Transfer> {
    with_all_objects_made(vm, Some(class), |vm| {
        let mut instances = Vec::new();
        // Unlike `collect`, this walks each region in one tight loop.
        vm.heap.instances_of(class).for_each(|instance| instances.push(instance));
        vm.heap.new_array(&instances)
    })
}

fn all_objects(vm: &mut Vm, _: Oop) -> Answer<Transfer> {
    with_all_objects_made(vm, None, |vm| {
        let objects: Vec<Oop> = vm.heap.objects().collect();
        vm.heap.new_array(&objects)
    })
}
