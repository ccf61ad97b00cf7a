//! Going on in another process.

use simoun_image::Oop;

use super::Vm;
use crate::common::Transfer;
use crate::processes::{ALL_WAITING, Process, Processor};
use crate::stack::Top;

impl Vm {
    /// Lets a process run, and goes on in the active one. The running one will get `answer`.
    #[inline(always)]
    pub(crate) fn wake(&mut self, woken: Process, answer: Oop) -> Transfer {
        match Processor::of(&self.heap) {
            Some(it) if self.scheduler.schedule(&mut self.heap, it, woken) => {
                self.switch(it.active, woken, Top::Holding(answer))
            }
            _ => Transfer::returning(answer),
        }
    }

    /// The active process has just been put on some list, or on none. It will get `answer`, and
    /// the best ready one goes on.
    #[inline(always)]
    pub(crate) fn yield_to_next(&mut self, processor: Processor, answer: Oop) -> Transfer {
        match self.scheduler.activate_best_ready(&mut self.heap, processor) {
            Some(next) => self.switch(processor.active, next, Top::Holding(answer)),
            None => self.fault(ALL_WAITING),
        }
    }

    /// Goes on in the active process. The stack is still that of `previous`, whose top frame is in
    /// `state`.
    pub(crate) fn switch_from(&mut self, previous: Oop, state: Top) -> Transfer {
        match (self.heap.fields(previous), Processor::of(&self.heap)) {
            (Some(previous), Some(processor)) => self.switch(previous, processor.active, state),
            _ => self.stay(state),
        }
    }

    #[inline(always)]
    pub(crate) fn prepare_switch(&mut self) {
        if let Some(task) = self.before_switch {
            self.before_switch = None;
            task(self);
        }
    }

    fn stay(&mut self, state: Top) -> Transfer {
        if let Top::Holding(answer) = state { Transfer::returning(answer) } else { self.stack().proceed() }
    }

    fn switch(&mut self, previous: Process, next: Process, state: Top) -> Transfer {
        if next == previous {
            return self.stay(state);
        }
        self.prepare_switch();
        let transfer =
            self.processes().switch(previous, next, state).unwrap_or_else(|cause| self.fault(cause));
        if self.recorder.has_samples() {
            self.profiling().name_samples(previous.oop());
        }
        self.keep_up(transfer)
    }

    /// Makes `context` the running activation, handing it `answer` if there is one. No segment is
    /// active beforehand.
    pub(crate) fn resume(&mut self, context: Oop, answer: Option<Oop>) -> Transfer {
        self.stack().try_resume(context, answer).unwrap_or_else(|| {
            self.fault(format!(
                "cannot resume {}: it is dead or malformed",
                self.heap.describe_context(context)
            ))
        })
    }
}
