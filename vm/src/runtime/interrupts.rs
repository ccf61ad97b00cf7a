//! What happens when the stack limit trips: overflow, collection, samples, timers and signals.

use std::sync::atomic::Ordering;

use simoun_image::layout::Special;
use simoun_image::shared::Shared;

use super::Vm;
use crate::common::{Activity, Ending, Transfer};
use crate::processes::{Request, active_process};
use crate::stack::Top;

impl Vm {
    /// The top frame has just been activated, or is at the head of a loop. It waits for no answer.
    #[cold]
    pub(crate) fn check_interrupts(&mut self, may_switch: bool) -> Transfer {
        self.busy_with(Activity::CHECKING_INTERRUPTS, |vm| vm.serve_interrupts(may_switch))
    }

    fn serve_interrupts(&mut self, may_switch: bool) -> Transfer {
        self.statistics.interrupt_checks += 1;
        // Requests are read after this, so one that trips the limit meanwhile is not lost.
        self.code.shared().stack_limit.store(Shared::UNTRIPPED, Ordering::SeqCst);
        self.profiling().name_samples_of_active_process();
        self.jit().stop_inlining_what_is_overexposed();
        if Shared::is_past(self.segments.sp().0, Shared::UNTRIPPED) {
            if self.segments.is_interpreted(self.segments.top())
                && self.segments.top().depth() > u8::MAX.into()
            {
                return self
                    .fault("a frame's stack keeps growing: the image returns values that nothing asked for");
            }
            self.busy_with(Activity::CHANGING_SEGMENT, |vm| vm.stack().overflow());
        }
        self.stack().cut_up_long_segment();
        if let Err(exhausted) = self.make_room() {
            return exhausted;
        }
        if !may_switch {
            if self.signaller.events.has_requests() || self.heap.wants_finalization || self.low_space.is_due {
                self.heap.trip();
            }
            return self.stack().proceed();
        }
        let previous = active_process(&self.heap);
        let before = (self.statistics.signals, self.compilations.watches);
        if let Err(stop) = self.serve_requests() {
            return stop;
        }
        // An optimised loop may be holding what it once read from a semaphore, or from a header.
        if (self.statistics.signals, self.compilations.watches) != before {
            self.stack().convert_top();
        }
        self.switch_from(previous, Top::Ready)
    }

    /// A run of returns, of primitives or of bytecodes meets no interrupt check. So whatever may have
    /// allocated passes its answer through here, which collects if that is due and switches no process.
    #[inline(always)]
    pub(crate) fn keep_up(&mut self, transfer: Transfer) -> Transfer {
        if self.heap.is_tripped() { self.catch_up(transfer) } else { transfer }
    }

    /// Any transfer but these two has a send on the stack, and leads to a check of its own.
    #[cold]
    pub(crate) fn catch_up(&mut self, transfer: Transfer) -> Transfer {
        let is_due = self.heap.wants_scavenge()
            || self.segments.has_surplus()
            || self.heap.wants_old_space_collected();
        match transfer.target {
            Transfer::RETURN if is_due => {
                let kept = self.held.keep([transfer.value()]);
                let outcome = self.make_room();
                let answer = self.held.take_back(kept)[0];
                outcome.err().unwrap_or(Transfer::returning(answer))
            }
            Transfer::INTERPRET if is_due => self.make_room().err().unwrap_or(transfer),
            _ => transfer,
        }
    }

    fn make_room(&mut self) -> Result<(), Transfer> {
        let stress = self.options.stress_gc;
        self.memory().make_room(stress).map_err(|cause| self.fault(cause))
    }

    /// May change the active process, but not the stack.
    pub(crate) fn serve_requests(&mut self) -> Result<(), Transfer> {
        let requests = self.signaller.events.take_requests();
        if requests.has(Request::Terminate) {
            return Err(self.stop(Ending::Terminated));
        }
        if requests.has(Request::PrintStacks) {
            simoun_host::report(format_args!("{}", self.processes().all_backtraces()));
        }
        if requests.has(Request::Install) {
            self.busy_with(Activity::COMPILING, |vm| vm.jit().install_finished_code());
        }
        if requests.has(Request::Sample) {
            self.jit().take_sample();
        }
        if std::mem::take(&mut self.low_space.is_due) {
            self.heap.set_special(Special::ProcessSignallingLowSpace, active_process(&self.heap));
            self.signal_special(Special::LowSpaceSemaphore);
        }
        if requests.has(Request::Interrupt) {
            self.signal_special(Special::InterruptSemaphore);
        }
        if requests.has(Request::Timer) {
            self.signal_special(Special::TimerSemaphore);
        }
        if std::mem::take(&mut self.heap.wants_finalization) {
            self.signal_special(Special::FinalizationSemaphore);
        }
        if requests.has(Request::ExternalSignals) {
            for index in self.signaller.events.take_external_signals() {
                let semaphore =
                    self.heap.fetch(self.heap.special(Special::ExternalObjects), index.wrapping_sub(1));
                if self.heap.is_semaphore(semaphore) {
                    self.processes().signal(semaphore);
                }
            }
        }
        if requests.has(Request::Tasks) {
            self.tasks.try_iter().collect::<Vec<_>>().into_iter().for_each(|task| task(self));
        }
        if self.ending.is_some() { Err(Transfer::stopping()) } else { Ok(()) }
    }

    fn signal_special(&mut self, which: Special) {
        let semaphore = self.heap.special(which);
        self.processes().signal(semaphore);
    }
}
