//! The image's ProcessorScheduler: the active process, and a list of ready ones for each priority.

use simoun_image::layout::{Special, association, process, scheduler};
use simoun_image::{Fields, Heap, Oop};

use super::lists::{Process, ProcessList};

/// It is read once for all the steps of one operation.
#[derive(Clone, Copy)]
pub struct Processor {
    object: Fields<{ scheduler::ACTIVE_PROCESS + 1 }>,
    pub active: Process,
}

pub fn active_process(heap: &Heap) -> Oop {
    Processor::of(heap).map_or(heap.nil(), |processor| processor.active.oop())
}

/// Lowest priority first.
pub fn ready_lists(heap: &Heap) -> &[Oop] {
    Processor::of(heap).map_or(&[], |it| heap.references(it.object.get(scheduler::READY_LISTS)))
}

/// Whether scheduling may store into it: the scheduler, its lists, and any list, process or semaphore.
pub fn is_written_by_scheduling(heap: &Heap, object: Oop) -> bool {
    let is_like = |other: &Oop| heap.class_index(object) == heap.class_index(*other);
    let is_own = |it: Processor| [it.object.oop(), it.object.get(scheduler::READY_LISTS)].contains(&object);
    heap.is_semaphore(object)
        || Processor::of(heap).is_some_and(is_own)
        || ready_lists(heap).first().into_iter().chain([&active_process(heap)]).any(is_like)
}

pub fn is_any_process_ready(heap: &Heap) -> bool {
    ready_lists(heap)
        .iter()
        .filter_map(|&list| ProcessList::of(heap, list))
        .any(|it| it.first(heap).is_some())
}

#[inline(always)]
pub fn priority_of(of: Process) -> usize {
    of.get(process::PRIORITY).as_index().unwrap_or(0)
}

impl Processor {
    /// `None` if the image has wrecked it.
    #[inline(always)]
    pub fn of(heap: &Heap) -> Option<Processor> {
        let binding = heap.special(Special::SchedulerAssociation);
        let object = heap.fields(heap.field(binding, association::VALUE))?;
        Some(Processor { object, active: heap.fields(object.get(scheduler::ACTIVE_PROCESS))? })
    }

    #[inline(always)]
    pub(super) fn make_active(self, heap: &mut Heap, chosen: Process) {
        heap.set(self.object, scheduler::ACTIVE_PROCESS, chosen.oop());
        heap.set(chosen, process::LIST, heap.nil());
    }

    /// `None` if that priority has no list.
    #[inline(always)]
    pub(super) fn ready_list(self, heap: &Heap, priority: usize) -> Option<ProcessList> {
        ProcessList::of(heap, heap.fetch(self.object.get(scheduler::READY_LISTS), priority.checked_sub(1)?))
    }

    pub fn ready_list_of(self, heap: &Heap, of: Process) -> Option<ProcessList> {
        self.ready_list(heap, priority_of(of))
    }
}
