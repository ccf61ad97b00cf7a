//! Waiting in a primitive that has no semaphore to signal. Only the process that called it waits,
//! either while another thread does the work, or until it is worth calling the primitive again.

use rustc_hash::FxHashMap;
use simoun_image::bytecode::{Instruction, Lookup, Selector};
use simoun_image::layout::context;
use simoun_image::shared::RoutineId;
use simoun_image::{Heap, Oop};

use super::Proxy;
use crate::common::{Answer, Failure, Transfer};
use crate::memory::Root;
use crate::processes::{Process, ProcessList, Processor, Scheduler, is_any_process_ready, ready_lists};
use crate::sends::Found;
use crate::stack::Arguments;

/// The lists that such processes wait in, by number.
#[derive(Default)]
struct WaitingLists {
    lists: FxHashMap<u64, Root>,
    last_number: u64,
    /// The list of all those that will call their primitive again.
    retrying: Option<u64>,
}

impl Proxy {
    /// The process may go on before `work` has ended, if the image is saved or resumes it.
    pub fn run_in_background(
        &mut self,
        answer: Oop,
        work: impl FnOnce() + Send + 'static,
    ) -> Answer<Transfer> {
        // With no other process to run, the VM itself may as well wait.
        if !is_any_process_ready(&self.vm.heap) {
            work();
            return Ok(Transfer::returning(answer));
        }
        let (number, signaller) =
            (self.new_waiting_list().ok_or(Failure::Inappropriate)?, self.vm.signaller.clone());
        let thread = std::thread::Builder::new().name("background".into()).spawn(move || {
            work();
            signaller.run_on_vm(move |vm| vm.end_waiting(number, Scheduler::make_runnable));
        });
        thread
            .inspect_err(|_| self.end_waiting(number, Scheduler::make_runnable))
            .or(Err(Failure::LimitExceeded))?;
        self.wait_in(number, answer).ok_or(Failure::Inappropriate)
    }

    /// Stops the active process until the image resumes it. `None` if no other process can run.
    pub fn suspend(&mut self, answer: Oop) -> Option<Transfer> {
        let number = is_any_process_ready(&self.vm.heap).then(|| self.new_waiting_list())??;
        self.wait_in(number, answer)
    }

    /// Puts the active process back before the send that called this primitive, to wait for `retry`.
    /// `None` if no other process can run or no plain send called it. `arguments` is stale either way.
    pub fn retry_later(&mut self, arguments: Arguments) -> Option<Transfer> {
        // Making the caller's context may move the stack that these are on.
        let (receiver, values): (_, Vec<_>) = (arguments.receiver(), arguments.all().skip(1).collect());
        let caller = is_any_process_ready(&self.vm.heap).then(|| self.vm.stack().active_context())?;
        let pc = self.pc_of_send(caller, receiver, arguments.routine)?;
        let number = self.state::<WaitingLists>().retrying.or_else(|| self.new_waiting_list())?;
        self.state::<WaitingLists>().retrying = Some(number);

        // Switching process may collect. The receiver goes back on the stack as the send's answer.
        let kept = self.vm.held.keep([caller].into_iter().chain(values));
        let transfer = self.wait_in(number, receiver);
        let kept = self.vm.held.take_back(kept);
        let (transfer, caller, values) = (transfer?, kept[0], &kept[1..]);
        self.vm.stack().divorce(caller);
        self.vm.heap.store(caller, context::PC, Oop::small(pc as i64));
        let depth = self.vm.stack().stack_depth(caller);
        self.vm.heap.set_stack_depth(caller, depth + values.len());
        for (index, &value) in (context::FIRST_TEMPORARY + depth..).zip(values) {
            self.vm.heap.store(caller, index, value);
        }
        Some(transfer)
    }

    /// Lets every process that `retry_later` put back call its primitive again.
    pub fn retry(&mut self) {
        if let Some(number) = self.state::<WaitingLists>().retrying.take() {
            self.end_waiting(number, Scheduler::make_runnable);
        }
    }

    /// Nothing would ever wake them in a saved image. The active process stays so.
    pub(crate) fn stop_waiting(&mut self) {
        self.vm.prepare_switch();
        let waiting = self.state::<WaitingLists>();
        waiting.retrying = None;
        for number in waiting.lists.keys().copied().collect::<Vec<_>>() {
            self.end_waiting(number, Scheduler::make_ready);
        }
    }

    /// Where `caller` made the send that is under way, if making it again would call this primitive.
    fn pc_of_send(&mut self, caller: Oop, receiver: Oop, primitive: RoutineId) -> Option<usize> {
        let (id, pc) = (
            self.vm.code.routine_of_context(&mut self.vm.heap, caller)?,
            self.vm.stack().read_field(caller, context::PC).as_index()?,
        );
        let method = self.vm.heap.method(self.vm.code.entry(id).method.get())?;
        let initial_pc = self.vm.heap.initial_pc(method.header);
        let send = self.vm.code.routine(id).body.pcs().take_while(|&each| initial_pc + each < pc).last()?;
        let Instruction::Send {
            selector: Selector::Literal(index),
            arguments: count,
            lookup: Lookup::Ordinary,
        } = method.header.bytecode_set().decode(method.bytecodes, send)?.0
        else {
            return None;
        };
        let selector = self.vm.heap.follow(*method.literals.get(index)?);
        let class = self.vm.heap.class_index(receiver);
        let found = self.vm.jit().lookup_only(class, selector, count);
        (found == Found::Routine(primitive)).then_some(initial_pc + send)
    }

    /// It is of the ready lists' class. A process that is suspended on a semaphore would be sent back
    /// to `wait` again, which is not what these were doing.
    fn new_waiting_list(&mut self) -> Option<u64> {
        let list =
            self.vm.heap.instantiate(self.vm.heap.class_of(*ready_lists(&self.vm.heap).first()?), 0)?;
        let root = self.hold(list);
        let waiting = self.state::<WaitingLists>();
        waiting.last_number += 1;
        waiting.lists.insert(waiting.last_number, root);
        Some(waiting.last_number)
    }

    fn wait_in(&mut self, number: u64, answer: Oop) -> Option<Transfer> {
        let list = self.held_by(|waiting: &WaitingLists| waiting.lists.get(&number))?;
        let processor = Processor::of(&self.vm.heap)?;
        ProcessList::of(&self.vm.heap, list)?.add_last(&mut self.vm.heap, processor.active);
        Some(self.vm.yield_to_next(processor, answer))
    }

    fn end_waiting(&mut self, number: u64, wake: fn(&mut Scheduler, &mut Heap, Process)) {
        let Some(root) = self.state::<WaitingLists>().lists.remove(&number) else { return };
        let list = self.release(root);
        while let Some(waiter) =
            ProcessList::of(&self.vm.heap, list).and_then(|it| it.remove_first(&mut self.vm.heap))
        {
            wake(&mut self.vm.scheduler, &mut self.vm.heap, waiter);
        }
    }
}
