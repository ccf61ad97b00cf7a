//! Choosing the process that runs. Scheduling only changes lists and the active process; `switch`
//! then changes stacks, once, however many processes were woken.

use simoun_image::file::Settings;
use simoun_image::layout::{Special, association, process, process_list, scheduler};
use simoun_image::{Fields, Oop};

use crate::Vm;
use crate::cycles::CycleCheck;
use crate::process_lists::{Process, ProcessList};
use crate::stack::Top;
use crate::transfer::Transfer;

/// The image's ProcessorScheduler, read once for all the steps of one operation.
#[derive(Clone, Copy)]
pub(crate) struct Scheduler {
    object: Fields<{ scheduler::ACTIVE_PROCESS + 1 }>,
    pub active: Process,
}

#[inline(always)]
fn priority_of(of: Process) -> usize {
    of.get(process::PRIORITY).as_index().unwrap_or(0)
}

impl Vm {
    /// `None` if the image has wrecked it.
    #[inline(always)]
    pub(crate) fn scheduler(&self) -> Option<Scheduler> {
        let binding = self.heap.special(Special::SchedulerAssociation);
        let object = self.heap.fields(self.heap.field(binding, association::VALUE))?;
        Some(Scheduler { object, active: self.heap.fields(object.get(scheduler::ACTIVE_PROCESS))? })
    }

    pub fn active_process(&self) -> Oop {
        self.scheduler().map_or(self.heap.nil(), |scheduler| scheduler.active.oop())
    }

    #[inline(always)]
    fn make_active(&mut self, scheduler: Scheduler, chosen: Process) {
        self.heap.set(scheduler.object, scheduler::ACTIVE_PROCESS, chosen.oop());
        self.heap.set(chosen, process::LIST, self.heap.nil());
    }

    pub(crate) fn ready_lists(&self) -> &[Oop] {
        self.scheduler().map_or(&[], |it| self.heap.references(it.object.get(scheduler::READY_LISTS)))
    }

    /// `None` if that priority has no list.
    #[inline(always)]
    fn ready_list(&self, scheduler: Scheduler, priority: usize) -> Option<ProcessList> {
        self.heap
            .fields(self.heap.fetch(scheduler.object.get(scheduler::READY_LISTS), priority.checked_sub(1)?))
    }

    pub(crate) fn ready_list_of(&self, of: Process) -> Option<ProcessList> {
        self.ready_list(self.scheduler()?, priority_of(of))
    }

    pub(crate) fn is_any_process_ready(&self) -> bool {
        self.ready_lists()
            .iter()
            .filter_map(|&list| self.heap.fields(list))
            .any(|it| self.first_in(it).is_some())
    }

    /// An image saved by a VM that runs several processes at once may list some that have ended.
    pub(crate) fn drop_ended_processes(&mut self) {
        for list in self.ready_lists().to_vec() {
            while let Some(list) = self.heap.fields(list)
                && self.first_in(list).is_some_and(|it| it.get(process::SUSPENDED_CONTEXT) == self.heap.nil())
            {
                self.remove_first(list);
            }
        }
    }

    /// Lets a process run: now if it outranks the active one, else in its turn.
    pub(crate) fn make_runnable(&mut self, woken: Process) {
        if let Some(scheduler) = self.scheduler() {
            self.schedule(scheduler, woken);
        }
    }

    /// As `make_runnable`, then goes on in the active process. The running one will get `answer`.
    #[inline(always)]
    pub(crate) fn wake(&mut self, woken: Process, answer: Oop) -> Transfer {
        match self.scheduler() {
            Some(it) if self.schedule(it, woken) => self.switch(it.active, woken, Top::Holding(answer)),
            _ => Transfer::returning(answer),
        }
    }

    /// Answers whether `woken` has become the active process.
    #[inline(always)]
    fn schedule(&mut self, scheduler: Scheduler, woken: Process) -> bool {
        let preempts = priority_of(woken) > priority_of(scheduler.active);
        let waiting = if preempts { scheduler.active } else { woken };
        self.highest_ready = self.highest_ready.max(priority_of(waiting));
        if let Some(list) = self.ready_list(scheduler, priority_of(waiting)) {
            if preempts && self.heap.settings.has(Settings::PREEMPTION_KEEPS_PLACE) {
                self.add_first(list, waiting);
            } else {
                self.add_last(list, waiting);
            }
        }
        if preempts {
            self.make_active(scheduler, woken);
        }
        preempts
    }

    /// Does nothing for nil, which is what an image has where it registered no semaphore.
    pub fn signal(&mut self, semaphore: Oop) {
        self.statistics.signals += 1;
        if let Some(waiter) = self.heap.fields(semaphore).and_then(|it| self.release_waiter(it)) {
            self.make_runnable(waiter);
        }
    }

    /// The process that a signal is for. If none is waiting, the semaphore keeps the signal.
    #[inline(always)]
    pub(crate) fn release_waiter(&mut self, semaphore: ProcessList) -> Option<Process> {
        let waiter = self.remove_first(semaphore);
        if waiter.is_none()
            && let Some(excess) = self.heap.field(semaphore.oop(), process_list::EXCESS_SIGNALS).as_small()
        {
            self.heap.store(semaphore.oop(), process_list::EXCESS_SIGNALS, Oop::small(excess + 1));
        }
        waiter
    }

    /// The active process has just been put on some list, or on none. It will get `answer`, and
    /// the best ready one goes on.
    #[inline(always)]
    pub(crate) fn yield_to_next(&mut self, scheduler: Scheduler, answer: Oop) -> Transfer {
        match self.activate_best_ready(scheduler) {
            Some(next) => self.switch(scheduler.active, next, Top::Holding(answer)),
            None => self.fault("every process is waiting, and none can run"),
        }
    }

    #[inline(always)]
    fn activate_best_ready(&mut self, scheduler: Scheduler) -> Option<Process> {
        // No ready process outranks the one that is running, unless the image has changed priorities.
        self.highest_ready = self.highest_ready.max(priority_of(scheduler.active));
        let peer = self.ready_list(scheduler, self.highest_ready).and_then(|list| self.remove_first(list));
        let next = peer.or_else(|| self.remove_best_ready(scheduler))?;
        self.make_active(scheduler, next);
        Some(next)
    }

    #[inline(never)]
    fn remove_best_ready(&mut self, scheduler: Scheduler) -> Option<Process> {
        let top = self.ready_lists().len();
        let likely = self.highest_ready.min(top);
        (1..=likely).rev().chain((likely + 1..=top).rev()).find_map(|priority| {
            self.highest_ready = priority;
            self.remove_first(self.ready_list(scheduler, priority)?)
        })
    }

    /// Goes on in the active process. The stack is still that of `previous`, whose top frame is in
    /// `state`.
    pub(crate) fn switch_from(&mut self, previous: Oop, state: Top) -> Transfer {
        match (self.heap.fields(previous), self.scheduler()) {
            (Some(previous), Some(scheduler)) => self.switch(previous, scheduler.active, state),
            _ => self.stay(state),
        }
    }

    fn stay(&mut self, state: Top) -> Transfer {
        if let Top::Holding(answer) = state { Transfer::returning(answer) } else { self.proceed() }
    }

    fn switch(&mut self, previous: Process, next: Process, state: Top) -> Transfer {
        if next == previous {
            return self.stay(state);
        }
        if state == Top::Ready {
            self.convert(self.top());
        }
        self.statistics.process_switches += 1;
        let suspended = self.active_context();
        self.heap.set(previous, process::SUSPENDED_CONTEXT, suspended);
        self.deactivate_segment(state);
        let context = self.take_context(next);
        let transfer = self.try_resume(context, None).unwrap_or_else(|| self.resume_another(context));
        self.name_samples(previous.oop());
        if self.is_behind() { self.catch_up(transfer) } else { transfer }
    }

    #[inline(always)]
    fn take_context(&mut self, of: Process) -> Oop {
        let context = self.heap.follow(of.get(process::SUSPENDED_CONTEXT));
        self.heap.set(of, process::SUSPENDED_CONTEXT, self.heap.nil());
        context
    }

    /// The active process's context is dead or malformed. It is dropped, and the next that is ready runs.
    #[cold]
    fn resume_another(&mut self, mut context: Oop) -> Transfer {
        let mut cycle = CycleCheck::new();
        while !cycle.has_seen(self.active_process()) {
            log::warn!("dropped a process that cannot go on in {}", self.describe_context(context));
            let Some(next) = self.scheduler().and_then(|it| self.activate_best_ready(it)) else {
                return self.fault("every process is waiting, and none can run");
            };
            context = self.take_context(next);
            if let Some(transfer) = self.try_resume(context, None) {
                return transfer;
            }
        }
        self.fault("a list of ready processes is malformed")
    }
}
