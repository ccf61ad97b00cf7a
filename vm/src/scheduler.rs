//! Processes and semaphores. Scheduling only changes lists and the active process;
//! `switch_from` then changes stacks, once, however many processes were woken.

use simoun_image::Oop;
use simoun_image::file::Settings;
use simoun_image::layout::{Special, association, process, process_list, scheduler};

use crate::Vm;
use crate::cycles::CycleCheck;
use crate::stack::Top;
use crate::transfer::Transfer;

impl Vm {
    #[inline(always)]
    fn scheduler(&self) -> Oop {
        self.heap.field(self.heap.special(Special::SchedulerAssociation), association::VALUE)
    }

    #[inline]
    pub fn active_process(&self) -> Oop {
        self.heap.fetch(self.scheduler(), scheduler::ACTIVE_PROCESS)
    }

    /// The image may have put anything on a list, and the first slots of a method or a context are
    /// not to be written as a process's are.
    #[inline(always)]
    pub(crate) fn set_link(&mut self, object: Oop, index: usize, value: Oop) {
        if !self.heap.try_store_field(object, index, value) {
            self.set_irregular_link(object, index, value);
        }
    }

    #[cold]
    fn set_irregular_link(&mut self, object: Oop, index: usize, value: Oop) {
        let object = self.heap.follow(object);
        if self.heap.pointers(object).is_some() && !self.is_context(object) {
            self.heap.store(object, index, value);
        }
    }

    #[inline]
    fn make_active(&mut self, chosen: Oop) {
        self.set_link(self.scheduler(), scheduler::ACTIVE_PROCESS, chosen);
        self.set_link(chosen, process::LIST, self.heap.nil());
    }

    #[inline]
    pub(crate) fn ready_lists(&self) -> &[Oop] {
        self.heap.references(self.heap.fetch(self.scheduler(), scheduler::READY_LISTS))
    }

    #[inline]
    fn priority_of(&self, of: Oop) -> usize {
        self.heap.fetch(of, process::PRIORITY).as_index().unwrap_or(0)
    }

    /// `None` if its priority has no list.
    pub(crate) fn ready_list_of(&self, of: Oop) -> Option<Oop> {
        self.ready_lists().get(self.priority_of(of).checked_sub(1)?).map(|&list| self.heap.follow(list))
    }

    #[inline]
    pub(crate) fn first_in(&self, list: Oop) -> Option<Oop> {
        self.heap.not_nil(self.heap.fetch(list, process_list::FIRST))
    }

    pub(crate) fn add_last(&mut self, list: Oop, link: Oop) {
        match self.first_in(list) {
            Some(_) => self.set_link(self.heap.fetch(list, process_list::LAST), process::NEXT_LINK, link),
            None => self.set_link(list, process_list::FIRST, link),
        }
        self.set_link(list, process_list::LAST, link);
        self.set_link(link, process::LIST, list);
    }

    fn add_first(&mut self, list: Oop, link: Oop) {
        match self.first_in(list) {
            Some(first) => self.set_link(link, process::NEXT_LINK, first),
            None => self.set_link(list, process_list::LAST, link),
        }
        self.set_link(list, process_list::FIRST, link);
        self.set_link(link, process::LIST, list);
    }

    pub(crate) fn remove_first(&mut self, list: Oop) -> Option<Oop> {
        let first = self.first_in(list)?;
        self.unlink_after(list, None, first);
        Some(first)
    }

    /// Answers whether `link` was there.
    pub(crate) fn remove(&mut self, list: Oop, link: Oop) -> bool {
        let (mut previous, mut next) = (None, self.first_in(list));
        let mut cycle = CycleCheck::new();
        while let Some(each) = next.filter(|&each| each != link) {
            if cycle.has_seen(each) {
                return false;
            }
            (previous, next) = (next, self.heap.not_nil(self.heap.fetch(each, process::NEXT_LINK)));
        }
        next.inspect(|_| self.unlink_after(list, previous, link)).is_some()
    }

    fn unlink_after(&mut self, list: Oop, previous: Option<Oop>, link: Oop) {
        let (nil, is_last) = (self.heap.nil(), self.heap.fetch(list, process_list::LAST) == link);
        let next = if is_last { nil } else { self.heap.fetch(link, process::NEXT_LINK) };
        match previous {
            Some(previous) => self.set_link(previous, process::NEXT_LINK, next),
            None => self.set_link(list, process_list::FIRST, next),
        }
        if is_last {
            self.set_link(list, process_list::LAST, previous.unwrap_or(nil));
        }
        self.set_link(link, process::NEXT_LINK, nil);
    }

    /// An image saved by a VM that runs several processes at once may list some that have ended.
    pub(crate) fn drop_ended_processes(&mut self) {
        for list in self.ready_lists().to_vec() {
            while let Some(first) = self.first_in(list)
                && self.heap.fetch(first, process::SUSPENDED_CONTEXT) == self.heap.nil()
            {
                self.remove_first(list);
            }
        }
    }

    /// Lets a process run: now if it outranks the active one, else in its turn.
    pub fn make_runnable(&mut self, woken: Oop) {
        let active = self.active_process();
        let preempts = self.priority_of(woken) > self.priority_of(active);
        let waiting = if preempts { active } else { woken };
        self.highest_ready = self.highest_ready.max(self.priority_of(waiting));
        if let Some(list) = self.ready_list_of(waiting) {
            if preempts && self.heap.settings.has(Settings::PREEMPTION_KEEPS_PLACE) {
                self.add_first(list, waiting);
            } else {
                self.add_last(list, waiting);
            }
        }
        if preempts {
            self.make_active(woken);
        }
    }

    /// Does nothing for nil, which is what an image has where it registered no semaphore.
    pub fn signal(&mut self, semaphore: Oop) {
        self.statistics.signals += 1;
        match self.remove_first(semaphore) {
            Some(waiter) => self.make_runnable(waiter),
            None => {
                if let Some(excess) = self.heap.fetch(semaphore, process_list::EXCESS_SIGNALS).as_small() {
                    self.set_link(semaphore, process_list::EXCESS_SIGNALS, Oop::small(excess + 1));
                }
            }
        }
    }

    /// The active process has just been put on some list, or on none. The best ready one goes on.
    pub(crate) fn yield_to_next(&mut self, state: Top) -> Transfer {
        let previous = self.active_process();
        self.activate_best_ready().map_or_else(|fault| fault, |()| self.switch_from(previous, state))
    }

    #[inline]
    fn activate_best_ready(&mut self) -> Result<(), Transfer> {
        let (previous, lists) = (self.active_process(), self.ready_lists());
        // No ready process outranks the one that is running, unless the image has changed priorities.
        let lower = &lists[..self.priority_of(previous).max(self.highest_ready).min(lists.len())];
        let is_waiting = |&(_, &list): &(usize, &Oop)| self.first_in(list).is_some();
        let found = lower
            .iter()
            .enumerate()
            .rfind(is_waiting)
            .or_else(|| lists.iter().enumerate().skip(lower.len()).rfind(is_waiting));
        let (rank, list) = found.map(|(rank, &list)| (rank + 1, list)).unzip();
        self.highest_ready = rank.unwrap_or(0);
        let Some(next) = list.and_then(|list| self.remove_first(list)) else {
            return Err(self.fault("every process is waiting, and none can run"));
        };
        self.make_active(next);
        Ok(())
    }

    /// Goes on in the active process. The stack is still that of `previous`, whose top frame is in
    /// `state`.
    pub(crate) fn switch_from(&mut self, previous: Oop, state: Top) -> Transfer {
        let next = self.active_process();
        match state {
            Top::Holding(answer) if next == previous => return Transfer::returning(answer),
            _ if next == previous => return self.proceed(),
            Top::Ready => _ = self.convert(self.top()),
            _ => {}
        }
        self.statistics.process_switches += 1;
        let suspended = self.active_context();
        self.set_link(previous, process::SUSPENDED_CONTEXT, suspended);
        self.deactivate_segment(state);
        let transfer = self.resume_active_process();
        self.name_samples(previous);
        transfer
    }

    /// One whose context is dead or malformed is dropped, and the next that is ready runs instead.
    fn resume_active_process(&mut self) -> Transfer {
        let mut cycle = CycleCheck::new();
        loop {
            let active = self.active_process();
            let context = self.heap.fetch(active, process::SUSPENDED_CONTEXT);
            self.set_link(active, process::SUSPENDED_CONTEXT, self.heap.nil());
            if let Some(transfer) = self.try_resume(context, None) {
                return transfer;
            }
            if cycle.has_seen(active) {
                return self.fault("a list of ready processes is malformed");
            }
            log::warn!("dropped a process that cannot go on in {}", self.describe_context(context));
            if let Err(fault) = self.activate_best_ready() {
                return fault;
            }
        }
    }
}
