//! Calling Smalltalk from inside a primitive, as C code does when it calls back.
//!
//! The primitive's Rust and C frames stay on the thread's stack, and a second run loop goes on above
//! them. Any process may run in it. It ends when the image calls a primitive that leaves the
//! callback, so callbacks end in the reverse of the order that they began in.
#![allow(unsafe_code)]

use simoun_image::Oop;
use simoun_image::layout::{Special, process};
use simoun_image::shared::RoutineId;

use super::Proxy;
use crate::common::{Activity, Answer, Failure, Transfer};
use crate::interpreter::run_until_stopped;
use crate::memory::Root;
use crate::processes::{ProcessList, Processor};
use crate::runtime::Vm;
use crate::stack::{Arguments, Top};

/// Each takes some of the thread's stack.
const MAX_DEPTH: usize = 256;

/// Those of the callbacks that are under way, outermost first.
#[derive(Default)]
struct Callers(Vec<Caller>);

/// Who called the primitive that is calling back.
struct Caller {
    context: Root,
    /// Its process, unless the callback runs in that.
    suspended: Option<Root>,
    /// Set if the caller cannot go on. The primitive is abandoned, and the active process gets this.
    instead: Option<Root>,
}

impl Proxy {
    /// Sends a message in the active process, and runs the image until it calls `leave_callback`.
    /// `send` has the receiver and the arguments. The method must not return, or this never does.
    /// `arguments` are the running primitive's, and are brought up to date. The primitive has to answer
    /// the error at once: the callback could not begin, or the VM has stopped.
    ///
    /// # Safety
    /// Objects move meanwhile. No oop from before the call may be used after it, and so the primitive
    /// must not answer `()`.
    pub unsafe fn call_back(
        &mut self,
        arguments: &mut Arguments,
        selector: Oop,
        send: &[Oop],
    ) -> Result<(), Transfer> {
        if !(1..=u8::MAX.into()).contains(&send.len()) {
            return Err(Transfer::failing(Failure::LimitExceeded));
        }
        self.nest(arguments, None, |vm| {
            vm.segments.push_send(0, send.iter().copied());
            vm.send(selector, send.len() - 1)
        })
    }

    /// As `call_back`, but signals the semaphore at this index of the external objects and suspends the
    /// active process. The others run until one of them calls `resume_after_callback`.
    ///
    /// # Safety
    /// As for `call_back`.
    pub unsafe fn suspend_for_callback(
        &mut self,
        arguments: &mut Arguments,
        semaphore: usize,
    ) -> Result<(), Transfer> {
        let heap = &self.vm.heap;
        let semaphore = heap.fetch(heap.special(Special::ExternalObjects), semaphore.wrapping_sub(1));
        let processor = Processor::of(heap).filter(|_| heap.is_semaphore(semaphore));
        let (processor, waiters) = processor
            .zip(ProcessList::of(heap, semaphore))
            .ok_or(Transfer::failing(Failure::Inappropriate))?;
        self.nest(arguments, Some(processor.active.oop()), |vm| {
            if let Some(waiter) = waiters.release_waiter(&mut vm.heap) {
                vm.scheduler.make_ready(&mut vm.heap, waiter);
            }
            vm.yield_to_next(processor, vm.heap.nil())
        })
    }

    /// Runs the image from the transfer that `begin` answers. No object moves before that is called.
    fn nest(
        &mut self,
        arguments: &mut Arguments,
        suspended: Option<Oop>,
        begin: impl FnOnce(&mut Vm) -> Transfer,
    ) -> Result<(), Transfer> {
        let has_caller = self.vm.segments.top_of(self.vm.segments.active).is_some();
        if !has_caller || arguments.routine == RoutineId::NONE {
            return Err(Transfer::failing(Failure::Inappropriate));
        }
        if self.state::<Callers>().0.len() == MAX_DEPTH {
            return Err(Transfer::failing(Failure::LimitExceeded));
        }
        let method = self.primitive_method(*arguments);
        let kept = self.vm.held.keep([method].into_iter().chain(arguments.all()));
        // An interpreted frame knows where its stack ends, however often it is called back from.
        self.vm.stack().convert_top();
        self.vm.segments.repark(0);
        let context = self.vm.stack().active_context();
        let (context, suspended) = (self.hold(context), suspended.map(|process| self.hold(process)));
        self.state::<Callers>().0.push(Caller { context, suspended, instead: None });

        let frameless_sends = std::mem::take(&mut self.vm.frameless_sends);
        self.vm.busy_with(Activity::RUNTIME, |vm| {
            let first = begin(vm);
            run_until_stopped(vm, first);
        });
        self.vm.frameless_sends = frameless_sends;

        let caller = self.state::<Callers>().0.pop().expect("it was pushed above");
        self.release(caller.context);
        caller.suspended.map(|process| self.release(process));
        let instead = caller.instead.map(|answer| self.release(answer));
        let kept = self.vm.held.take_back(kept);
        if self.vm.ending.is_some() {
            return Err(Transfer::stopping());
        }
        if let Some(answer) = instead {
            return Err(Transfer::returning(answer));
        }
        self.vm.segments.push_send(0, kept[1..].iter().copied());
        *arguments = Arguments::below(self.vm.segments.sp(), arguments.count(), arguments.routine);
        Ok(())
    }

    /// For a primitive to answer. It ends the innermost callback, and goes on in the process that this
    /// suspended. The active process gets `answer` in its turn. `None` if the callback suspended none.
    pub fn resume_after_callback(&mut self, answer: Oop) -> Option<Transfer> {
        let suspended = self.held_by(|callers: &Callers| callers.0.last()?.suspended.as_ref())?;
        let context = self.held_by(|callers: &Callers| Some(&callers.0.last()?.context))?;
        let heap = &self.vm.heap;
        let processor = Processor::of(heap)?;
        let is_untouched = heap.fetch(suspended, process::SUSPENDED_CONTEXT) == context
            && heap.fetch(suspended, process::LIST) == heap.nil();
        let Some(caller) =
            heap.fields(suspended).filter(|_| is_untouched).filter(|_| self.vm.stack().is_alive(context))
        else {
            log::warn!("a call to C was abandoned, because its process ended or ran on during a callback");
            let answer = self.hold(answer);
            self.state::<Callers>().0.last_mut()?.instead = Some(answer);
            return Some(Transfer::stopping());
        };
        self.vm.scheduler.hand_over(&mut self.vm.heap, processor, caller);
        let transfer = self.vm.switch_from(processor.active.oop(), Top::Holding(answer));
        if !transfer.is_stop() {
            self.vm.stack().await_answer(transfer);
        }
        Some(Transfer::stopping())
    }

    /// For a primitive to answer. It ends the activations of the innermost callback, without running
    /// their unwind blocks. It fails, and changes nothing, unless it is called from among those.
    pub fn leave_callback(&mut self) -> Answer<Transfer> {
        let caller = self.held_by(|callers: &Callers| {
            callers.0.last().filter(|it| it.suspended.is_none()).map(|it| &it.context)
        });
        let caller = caller.ok_or(Failure::Inappropriate)?;
        match self.vm.stack().unwind_to(caller) {
            Some(true) => Ok(Transfer::stopping()),
            Some(false) => Err(Failure::Inappropriate),
            None => Ok(self.vm.fault("the context that a callback returns to is malformed")),
        }
    }
}
