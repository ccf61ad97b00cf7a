//! Collecting, enumerating, finalizing and running low.

use simoun_image::layout::Special;
use simoun_image::primitive as number;
use simoun_image::{Heap, Oop};

use super::Small;
use super::processes::register;
use crate::memory::CollectionSemaphore;
use crate::plugin::{Answer, Arguments, Failure, Plugin, Transfer, primitive};
use crate::runtime::Vm;
use crate::stack::Top;

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[
        ("primitiveForceTenure", primitive!(|vm: &mut Vm, receiver: Oop| Ok(vm.memory().tenure(receiver)))),
        ("primitiveSetGCSemaphore", primitive!(signal_after_collections)),
    ],
    numbered: &[
        (number::SOME_INSTANCE, primitive!(some_instance)),
        (number::NEXT_INSTANCE, primitive!(next_instance)),
        (number::BYTES_LEFT, primitive!(|vm: &mut Vm, _: Arguments| Ok(free_bytes(vm)))),
        (
            number::LOW_SPACE_SEMAPHORE,
            primitive!(|vm: &mut Vm, _: Oop, semaphore: Oop| register(
                vm,
                Special::LowSpaceSemaphore,
                semaphore
            )),
        ),
        (number::SIGNAL_AT_BYTES_LEFT, primitive!(signal_at_bytes_left)),
        (number::SPECIAL_OBJECTS, primitive!(|vm: &mut Vm, _: Oop| Ok(vm.heap.special_objects()))),
        (number::FULL_COLLECTION, primitive!(collect_fully)),
        (number::SCAVENGE, primitive!(scavenge)),
        (number::SOME_OBJECT, primitive!(some_object)),
        (number::NEXT_OBJECT, primitive!(next_object)),
        (
            number::FETCH_MOURNER,
            primitive!(|vm: &mut Vm, _: Oop| vm.heap.mourners.pop_front().ok_or(Failure::NotFound)),
        ),
        (number::ALL_INSTANCES, primitive!(all_instances)),
        (number::ALL_OBJECTS, primitive!(all_objects)),
        (number::GROW, primitive!(grow)),
    ],
};

pub(super) fn free_bytes(vm: &Vm) -> usize {
    vm.heap.limit().saturating_sub(vm.heap.old_bytes()).min(vm.heap.dialect.max_small_integer() as usize)
}

fn collect_fully(vm: &mut Vm, _: Oop) -> Answer<Transfer> {
    vm.memory().collect_fully();
    Ok(Transfer::returning(vm.heap.integer(free_bytes(vm) as u64)))
}

fn scavenge(vm: &mut Vm, _: Oop) -> Answer<Transfer> {
    vm.memory().scavenge();
    Ok(Transfer::returning(vm.heap.integer(free_bytes(vm) as u64)))
}

fn signal_at_bytes_left(vm: &mut Vm, _: Oop, bytes: usize) -> Answer<()> {
    vm.low_space.threshold = bytes;
    Ok(())
}

/// Takes an index of the external objects. One below 1 asks for no more signals.
fn signal_after_collections(vm: &mut Vm, _: Oop, Small(index): Small) -> Answer<()> {
    vm.collection_semaphore = (index > 0)
        .then(|| CollectionSemaphore { events: vm.signaller.events.clone(), index: index as usize });
    Ok(())
}

/// The heap grows by itself, so this only says whether it could.
fn grow(vm: &mut Vm, _: Oop, bytes: usize) -> Answer<usize> {
    (vm.heap.can_grow_by(bytes) && bytes <= free_bytes(vm)).then_some(bytes).ok_or(Failure::NoMemory)
}

/// Answers an Array of what `search` finds once the heap has the wanted objects that optimised code
/// removed.
fn with_all_objects_made(
    vm: &mut Vm,
    class: Option<Oop>,
    search: impl FnOnce(&Heap) -> Option<Vec<Oop>>,
) -> Answer<Transfer> {
    let search = |vm: &mut Vm| search(&vm.heap).map(|found| vm.heap.new_array(&found));
    if !vm.memory().has_virtual_objects(class) {
        return search(vm).map(Transfer::returning).ok_or(Failure::NoMemory);
    }
    let running = vm.stack().spill_everything(Top::Awaiting);
    // With its frame gone, the primitive can no longer fail.
    let found = search(vm).unwrap_or(vm.heap.nil());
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
    vm.heap.keep_order_for_a_while();
    let found = search(&vm.heap, from);
    if !found.into_iter().chain([from]).any(|oop| vm.heap.is_young(oop)) {
        return found.or(at_end).map(Transfer::returning).ok_or(Failure::Generic);
    }
    let from = vm.memory().tenure(from);
    Ok(Transfer::returning(search(&vm.heap, from).or(at_end).unwrap_or(vm.heap.nil())))
}

fn some_object(vm: &mut Vm, _: Oop) -> Answer<Transfer> {
    vm.heap.keep_order_for_a_while();
    vm.memory().scavenge_tenuring(true);
    Ok(Transfer::returning(vm.heap.nil()))
}

fn next_object(vm: &mut Vm, object: Oop) -> Answer<Transfer> {
    step(vm, object, |heap, object| heap.objects_after(object).next(), Some(Oop::small(0)))
}

fn some_instance(vm: &mut Vm, class: Oop) -> Answer<Transfer> {
    let first = |heap: &Heap, class: Oop| heap.instances_of(class).next();
    if !vm.memory().has_virtual_objects(Some(class)) {
        return step(vm, class, first, None);
    }
    vm.heap.keep_order_for_a_while();
    let running = vm.stack().spill_everything(Top::Awaiting);
    let kept = vm.held.keep([running]);
    let class = vm.memory().tenure(class);
    let running = vm.held.take_back(kept)[0];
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
    with_all_objects_made(vm, Some(class), |heap| heap.gather(heap.instances_of(class)))
}

fn all_objects(vm: &mut Vm, _: Oop) -> Answer<Transfer> {
    with_all_objects_made(vm, None, |heap| heap.gather(heap.objects()))
}
