//! Slow work for a primitive that has no semaphore to signal. It is done on another thread, and only
//! the process that asked waits for it.

use simoun_image::Oop;
use simoun_image::layout::Special;

use crate::plugin::{Answer, Failure, Transfer, Vm};

/// Places in `Vm::handles`, where each errand has a semaphore for its process to wait on.
#[derive(Default)]
struct Errands {
    busy: Vec<usize>,
    free: Vec<usize>,
}

impl Vm {
    /// The process may go on before `work` has ended, if the image is saved or resumes it.
    pub fn run_errand(&mut self, answer: Oop, work: impl FnOnce() + Send + 'static) -> Answer<Transfer> {
        let scheduler = self.scheduler().ok_or(Failure::Inappropriate)?;
        let semaphore = self.heap.instantiate(self.heap.special(Special::ClassSemaphore), 0);
        let list = semaphore.and_then(|semaphore| self.heap.fields(semaphore));
        // With no other process to run, the VM itself may as well wait.
        let Some(list) = list.filter(|_| self.is_any_process_ready()) else {
            work();
            return Ok(Transfer::returning(answer));
        };
        let place = self.state::<Errands>().free.pop().unwrap_or(self.handles.len());
        let signaller = self.signaller.clone();
        let thread = std::thread::Builder::new().name("errand".into()).spawn(move || {
            work();
            signaller.run_on_vm(move |vm| vm.finish_errand(place));
        });
        thread.or(Err(Failure::LimitExceeded))?;
        self.add_last(list, scheduler.active);
        self.handles.resize(self.handles.len().max(place + 1), self.heap.nil());
        self.handles[place] = list.oop();
        self.state::<Errands>().busy.push(place);
        Ok(self.yield_to_next(scheduler, answer))
    }

    fn finish_errand(&mut self, place: usize) {
        let errands = self.state::<Errands>();
        errands.busy.retain(|&other| other != place);
        errands.free.push(place);
        self.signal(self.heap.follow(self.handles[place]));
    }

    /// Nothing would ever wake them in a saved image. The active process stays so.
    pub(crate) fn stop_waiting_for_errands(&mut self) {
        for place in self.state::<Errands>().busy.clone() {
            let semaphore = self.heap.fields(self.heap.follow(self.handles[place]));
            if let Some(waiter) = semaphore.and_then(|list| self.remove_first(list))
                && let Some(ready) = self.ready_list_of(waiter)
            {
                self.add_last(ready, waiter);
                self.highest_ready = usize::MAX;
            }
        }
    }
}
