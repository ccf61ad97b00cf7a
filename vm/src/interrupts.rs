//! What happens when the stack limit trips: overflow, collection, samples, timers and signals.

use std::sync::atomic::Ordering;

use simoun_image::Oop;
use simoun_image::layout::Special;
use simoun_image::shared::Shared;

use crate::events::Request;
use crate::profiling::Activity;
use crate::stack::Top;
use crate::transfer::Transfer;
use crate::{Ending, Vm};

impl Vm {
    /// The top frame has just been activated, or is at the head of a loop. It waits for no answer.
    #[cold]
    pub(crate) fn check_interrupts(&mut self, may_switch: bool) -> Transfer {
        self.busy_with(Activity::RUNTIME, |vm| vm.serve_interrupts(may_switch))
    }

    fn serve_interrupts(&mut self, may_switch: bool) -> Transfer {
        self.statistics.interrupt_checks += 1;
        // Requests are read after this, so one that trips the limit meanwhile is not lost.
        self.heap.shared().stack_limit.store(Shared::UNTRIPPED, Ordering::SeqCst);
        self.name_samples_of_active_process();
        if Shared::is_past(self.sp().0, Shared::UNTRIPPED) {
            if self.is_interpreted(self.top()) && self.top().depth() > u8::MAX.into() {
                return self
                    .fault("a frame's stack keeps growing: the image returns values that nothing asked for");
            }
            self.overflow();
        }
        self.cut_up_long_segment();
        if let Err(exhausted) = self.make_room() {
            return exhausted;
        }
        if !may_switch {
            if self.signaller.has_requests() || self.heap.wants_finalization || self.is_space_low {
                self.heap.trip();
            }
            return self.proceed();
        }
        let previous = self.active_process();
        let signals = self.statistics.signals;
        if let Err(stop) = self.serve_requests() {
            return stop;
        }
        // An optimised loop may be holding what it once read from a semaphore.
        if self.statistics.signals != signals {
            self.convert(self.top());
        }
        self.switch_from(previous, Top::Ready)
    }

    /// A run of returns, of primitives or of bytecodes meets no interrupt check. So whatever may have
    /// allocated passes its answer through here, which collects if that is due and switches no process.
    #[inline(always)]
    pub(crate) fn keep_up(&mut self, transfer: Transfer) -> Transfer {
        if self.heap.is_tripped() { self.catch_up(transfer) } else { transfer }
    }

    /// Any other transfer has a send on the stack, and leads to a check of its own.
    #[cold]
    pub(crate) fn catch_up(&mut self, transfer: Transfer) -> Transfer {
        let is_parked = matches!(transfer.target, Transfer::RETURN | Transfer::INTERPRET);
        if is_parked && self.is_behind() { self.during(transfer, Vm::make_room) } else { transfer }
    }

    #[inline(always)]
    pub(crate) fn is_behind(&self) -> bool {
        self.heap.wants_scavenge() || self.segments.has_surplus() || self.heap.wants_full_collection()
    }

    fn make_room(&mut self) -> Result<(), Transfer> {
        for id in self.segments.surplus() {
            self.spill_segment(id);
        }
        self.collect_if_needed()
    }

    /// May change the active process, but not the stack.
    pub(crate) fn serve_requests(&mut self) -> Result<(), Transfer> {
        let requests = self.signaller.take_requests();
        if requests.has(Request::Terminate) {
            return Err(self.stop(Ending::Terminated));
        }
        if requests.has(Request::PrintStacks) {
            simoun_host::report(format_args!("{}", self.all_backtraces()));
        }
        if requests.has(Request::Install) {
            self.busy_with(Activity::COMPILING, Vm::install_finished_code);
        }
        if requests.has(Request::Sample) {
            self.take_sample();
        }
        if std::mem::take(&mut self.is_space_low) {
            self.heap.set_special(Special::ProcessSignallingLowSpace, self.active_process());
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
            for index in self.signaller.take_external_signals() {
                let semaphore =
                    self.heap.fetch(self.heap.special(Special::ExternalObjects), index.wrapping_sub(1));
                if self.is_semaphore(semaphore) {
                    self.signal(semaphore);
                }
            }
        }
        if requests.has(Request::Callbacks) {
            self.signaller.take_callbacks().into_iter().for_each(|callback| callback(self));
        }
        if self.ending.is_some() { Err(Transfer::stopping()) } else { Ok(()) }
    }

    pub(crate) fn is_semaphore(&self, oop: Oop) -> bool {
        self.heap.class_of(oop) == self.heap.special(Special::ClassSemaphore)
    }

    fn signal_special(&mut self, which: Special) {
        self.signal(self.heap.special(which));
    }
}
