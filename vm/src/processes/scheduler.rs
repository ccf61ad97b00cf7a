//! Choosing the process that runs. Scheduling only changes lists and the active process; a switch
//! then changes stacks, once, however many processes were woken.

use simoun_image::Heap;
use simoun_image::file::Settings;
use simoun_image::layout::process;

use super::lists::{Process, ProcessList};
use super::processor::{Processor, priority_of, ready_lists};

pub struct Scheduler {
    /// No process that the VM has made ready has a higher priority than this.
    highest_ready: usize,
}

impl Scheduler {
    /// An image saved by a VM that runs several processes at once may list some that have ended.
    /// They are dropped.
    pub fn new(heap: &mut Heap) -> Scheduler {
        for list in ready_lists(heap).to_vec() {
            while let Some(list) = ProcessList::of(heap, list)
                && list.first(heap).is_some_and(|it| it.get(process::SUSPENDED_CONTEXT) == heap.nil())
            {
                list.remove_first(heap);
            }
        }
        Scheduler { highest_ready: usize::MAX }
    }

    /// Lets a process run: now if it outranks the active one, else in its turn.
    pub fn make_runnable(&mut self, heap: &mut Heap, woken: Process) {
        if let Some(processor) = Processor::of(heap) {
            self.schedule(heap, processor, woken);
        }
    }

    /// Lets a process run in its turn, even if it outranks the active one.
    pub fn make_ready(&mut self, heap: &mut Heap, woken: Process) {
        if let Some(list) = Processor::of(heap).and_then(|it| it.ready_list_of(heap, woken)) {
            list.add_last(heap, woken);
            self.highest_ready = self.highest_ready.max(priority_of(woken));
        }
    }

    /// Makes `next` active, whatever its priority. The process that was runs again in its turn.
    pub fn hand_over(&mut self, heap: &mut Heap, processor: Processor, next: Process) {
        self.make_ready(heap, processor.active);
        processor.make_active(heap, next);
    }

    /// As `make_runnable`. Answers whether `woken` has become the active process.
    #[inline(always)]
    pub fn schedule(&mut self, heap: &mut Heap, processor: Processor, woken: Process) -> bool {
        let preempts = priority_of(woken) > priority_of(processor.active);
        let waiting = if preempts { processor.active } else { woken };
        self.highest_ready = self.highest_ready.max(priority_of(waiting));
        if let Some(list) = processor.ready_list(heap, priority_of(waiting)) {
            if preempts && heap.settings.has(Settings::PREEMPTION_KEEPS_PLACE) {
                list.add_first(heap, waiting);
            } else {
                list.add_last(heap, waiting);
            }
        }
        if preempts {
            processor.make_active(heap, woken);
        }
        preempts
    }

    /// `None` if no process is ready.
    #[inline(always)]
    pub fn activate_best_ready(&mut self, heap: &mut Heap, processor: Processor) -> Option<Process> {
        // No ready process outranks the one that is running, unless the image has changed priorities.
        self.highest_ready = self.highest_ready.max(priority_of(processor.active));
        let peer = processor.ready_list(heap, self.highest_ready).and_then(|list| list.remove_first(heap));
        let next = peer.or_else(|| self.remove_best_ready(heap, processor))?;
        processor.make_active(heap, next);
        Some(next)
    }

    #[inline(never)]
    fn remove_best_ready(&mut self, heap: &mut Heap, processor: Processor) -> Option<Process> {
        let top = ready_lists(heap).len();
        let likely = self.highest_ready.min(top);
        (1..=likely).rev().chain((likely + 1..=top).rev()).find_map(|priority| {
            self.highest_ready = priority;
            processor.ready_list(heap, priority)?.remove_first(heap)
        })
    }
}
