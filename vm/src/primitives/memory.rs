//! Collecting, enumerating, finalizing and running low.

use simoun_image::Oop;
use simoun_image::layout::Special;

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
        (138, primitive!(|vm: &mut Vm, _: Oop| Ok(vm.heap.nil()))),
        (
            139,
            primitive!(|vm: &mut Vm, object: Oop| Ok(vm
                .heap
                .objects_after(object)
                .next()
                .unwrap_or(Oop::small(0)))),
        ),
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
    (bytes <= free_bytes(vm)).then_some(bytes).ok_or(Failure::NoMemory)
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

fn some_instance(vm: &mut Vm, class: Oop) -> Answer<Transfer> {
    if !vm.has_virtual_objects(Some(class)) {
        return vm.heap.instances_of(class).next().map(Transfer::returning).ok_or(Failure::Generic);
    }
    with_all_objects_made(vm, Some(class), |vm| vm.heap.instances_of(class).next().unwrap_or(vm.heap.nil()))
}

fn next_instance(vm: &mut Vm, object: Oop) -> Answer {
    let class =
        vm.heap.header(object).map(|header| vm.heap.class_at(header.class())).ok_or(Failure::BadReceiver)?;
    vm.heap.objects_after(object).find(|&each| vm.heap.class_of(each) == class).ok_or(Failure::Generic)
}

fn all_instances(vm: &mut Vm, class: Oop) -> Answer<Transfer> {
    with_all_objects_made(vm, Some(class), |vm| {
        let has_any = vm.heap.class_table().contains(&class);
        let instances: Vec<Oop> = if has_any { vm.heap.instances_of(class).collect() } else { Vec::new() };
        vm.heap.new_array(&instances)
    })
}

fn all_objects(vm: &mut Vm, _: Oop) -> Answer<Transfer> {
    with_all_objects_made(vm, None, |vm| {
        let objects: Vec<Oop> = vm.heap.objects().collect();
        vm.heap.new_array(&objects)
    })
}
