//! Waiting in a primitive that has no semaphore to signal. Only the process that called it waits,
//! either while another thread does the work, or until it is worth calling the primitive again.

use simoun_image::Oop;
use simoun_image::bytecode::{Instruction, Lookup, Selector};
use simoun_image::layout::context;
use simoun_image::shared::RoutineId;

use crate::plugin::{Answer, Arguments, Failure, Transfer, Vm};
use crate::sends::Found;

/// Places in `Vm::handles`, each with a list of waiting processes.
#[derive(Default)]
struct Errands {
    busy: Vec<usize>,
    free: Vec<usize>,
    /// The busy place of all those that will call their primitive again.
    retrying: Option<usize>,
}

impl Vm {
    /// The process may go on before `work` has ended, if the image is saved or resumes it.
    pub fn run_errand(&mut self, answer: Oop, work: impl FnOnce() + Send + 'static) -> Answer<Transfer> {
        // With no other process to run, the VM itself may as well wait.
        if !self.is_any_process_ready() {
            work();
            return Ok(Transfer::returning(answer));
        }
        let (place, signaller) =
            (self.new_waiting_list().ok_or(Failure::Inappropriate)?, self.signaller.clone());
        let thread = std::thread::Builder::new().name("errand".into()).spawn(move || {
            work();
            signaller.run_on_vm(move |vm| vm.finish_errand(place));
        });
        thread.inspect_err(|_| self.finish_errand(place)).or(Err(Failure::LimitExceeded))?;
        self.wait_at(place, answer).ok_or(Failure::Inappropriate)
    }

    /// Puts the active process back before the send that called this primitive, to wait for `retry`.
    /// `None` if no other process can run or no plain send called it. `arguments` is stale either way.
    pub fn retry_later(&mut self, arguments: Arguments) -> Option<Transfer> {
        // Making the caller's context may move the stack that these are on.
        let (receiver, values): (_, Vec<_>) = (arguments.receiver(), arguments.all().skip(1).collect());
        let caller = self.is_any_process_ready().then(|| self.active_context())?;
        let pc = self.pc_of_send(caller, receiver, arguments.routine)?;
        let place = self.state::<Errands>().retrying.or_else(|| self.new_waiting_list())?;
        self.state::<Errands>().retrying = Some(place);

        // Switching process may collect. The receiver goes back on the stack as the send's answer.
        let first_handle = self.handles.len();
        self.handles.extend([caller].into_iter().chain(values));
        let transfer = self.wait_at(place, receiver);
        let kept = self.handles.split_off(first_handle);
        let (transfer, caller, values) = (transfer?, kept[0], &kept[1..]);
        self.divorce(caller);
        self.heap.store(caller, context::PC, Oop::small(pc as i64));
        let depth = self.stack_depth(caller);
        self.heap.set_stack_depth(caller, depth + values.len());
        for (index, &value) in (context::FIRST_TEMPORARY + depth..).zip(values) {
            self.heap.store(caller, index, value);
        }
        Some(transfer)
    }

    /// Lets every process that `retry_later` put back call its primitive again.
    pub fn retry(&mut self) {
        if let Some(place) = self.state::<Errands>().retrying.take() {
            self.finish_errand(place);
        }
    }

    /// Where `caller` made the send that is under way, if making it again would call this primitive.
    fn pc_of_send(&mut self, caller: Oop, receiver: Oop, primitive: RoutineId) -> Option<usize> {
        let (id, pc) = (self.routine_of_context(caller)?, self.read_field(caller, context::PC).as_index()?);
        let method = self.heap.method(self.entry(id).method.get())?;
        let initial_pc = self.heap.initial_pc(method.header);
        let send = self.routine(id).body.pcs().take_while(|&each| initial_pc + each < pc).last()?;
        let Instruction::Send {
            selector: Selector::Literal(index),
            arguments: count,
            lookup: Lookup::Ordinary,
        } = method.header.bytecode_set().decode(method.bytecodes, send)?.0
        else {
            return None;
        };
        let selector = self.heap.follow(*method.literals.get(index)?);
        let found = self.lookup_only(self.heap.class_index(receiver), selector, count);
        (found == Found::Routine(primitive)).then_some(initial_pc + send)
    }

    /// It is of the ready lists' class. A process that is suspended on a semaphore would be sent back
    /// to `wait` again, which is not what these were doing.
    fn new_waiting_list(&mut self) -> Option<usize> {
        let list = self.heap.instantiate(self.heap.class_of(*self.ready_lists().first()?), 0)?;
        let place = self.state::<Errands>().free.pop().unwrap_or(self.handles.len());
        self.handles.resize(self.handles.len().max(place + 1), self.heap.nil());
        self.handles[place] = list;
        self.state::<Errands>().busy.push(place);
        Some(place)
    }

    fn wait_at(&mut self, place: usize, answer: Oop) -> Option<Transfer> {
        let scheduler = self.scheduler()?;
        self.add_last(self.heap.fields(self.heap.follow(self.handles[place]))?, scheduler.active);
        Some(self.yield_to_next(scheduler, answer))
    }

    fn finish_errand(&mut self, place: usize) {
        let errands = self.state::<Errands>();
        errands.busy.retain(|&other| other != place);
        errands.free.push(place);
        let list = self.heap.fields(self.heap.follow(self.handles[place]));
        while let Some(waiter) = list.and_then(|list| self.remove_first(list)) {
            self.make_runnable(waiter);
        }
    }

    /// Nothing would ever wake them in a saved image. The active process stays so.
    pub(crate) fn stop_waiting_for_errands(&mut self) {
        for place in self.state::<Errands>().busy.clone() {
            let list = self.heap.fields(self.heap.follow(self.handles[place]));
            while let Some(waiter) = list.and_then(|list| self.remove_first(list))
                && let Some(ready) = self.ready_list_of(waiter)
            {
                self.add_last(ready, waiter);
                self.highest_ready = usize::MAX;
            }
        }
    }
}
