//! Leaving one process's stack for another's.

use simoun_image::layout::process;
use simoun_image::{Heap, Oop};

use super::Processes;
use super::lists::{Process, ProcessList};
use super::processor::{Processor, active_process};
use crate::common::{CircleCheck, Transfer};
use crate::stack::Top;

pub const ALL_WAITING: &str = "every process is waiting, and none can run";

impl Processes<'_> {
    /// Does nothing for nil, which is what an image has where it registered no semaphore.
    pub fn signal(&mut self, semaphore: Oop) {
        let heap = &mut *self.stack.heap;
        self.stack.statistics.signals += 1;
        if let Some(waiter) = ProcessList::of(heap, semaphore).and_then(|it| it.release_waiter(heap)) {
            self.scheduler.make_runnable(heap, waiter);
        }
    }

    /// The stack is still that of `previous`, whose top frame is in `state`. The error says why no
    /// process can go on.
    #[inline(always)]
    pub fn switch(&mut self, previous: Process, next: Process, state: Top) -> Result<Transfer, &'static str> {
        let stack = &mut self.stack;
        if state == Top::Ready {
            stack.convert_top();
        }
        stack.statistics.process_switches += 1;
        let suspended = stack.active_context();
        stack.heap.set(previous, process::SUSPENDED_CONTEXT, suspended);
        let left = stack.segments.active;
        stack.segments.deactivate(state);
        if std::mem::take(&mut stack.segments[left].is_ending) {
            stack.spill_segment(left);
        }
        let context = take_context(stack.heap, next);
        stack.try_resume(context, None).map_or_else(|| self.resume_another(context), Ok)
    }

    /// The active process's context is dead or malformed. It is dropped, and the next that is ready runs.
    #[cold]
    fn resume_another(&mut self, mut context: Oop) -> Result<Transfer, &'static str> {
        let mut circle = CircleCheck::new();
        while !circle.has_seen(active_process(self.stack.heap)) {
            let heap = &mut *self.stack.heap;
            log::warn!("dropped a process that cannot go on in {}", heap.describe_context(context));
            let next = Processor::of(heap).and_then(|it| self.scheduler.activate_best_ready(heap, it));
            context = take_context(heap, next.ok_or(ALL_WAITING)?);
            if let Some(transfer) = self.stack.try_resume(context, None) {
                return Ok(transfer);
            }
        }
        Err("a list of ready processes is malformed")
    }
}

#[inline(always)]
fn take_context(heap: &mut Heap, of: Process) -> Oop {
    let context = heap.follow(of.get(process::SUSPENDED_CONTEXT));
    heap.set(of, process::SUSPENDED_CONTEXT, heap.nil());
    context
}
