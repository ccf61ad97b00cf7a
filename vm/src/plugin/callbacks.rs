//! Calling Smalltalk from inside a primitive, as C code does when it calls back.
//!
//! The primitive's Rust and C frames stay on the thread's stack, and a second run loop goes on above
//! them. Any process may run in it. It ends when the image calls a primitive that leaves the
//! callback, so callbacks end in the reverse of the order that they began in.
#![allow(unsafe_code)]

use simoun_image::Oop;
use simoun_image::shared::RoutineId;

use super::Proxy;
use crate::common::{Activity, Answer, Failure, Transfer};
use crate::interpreter::run_until_stopped;
use crate::memory::Root;
use crate::stack::Arguments;

/// Each takes some of the thread's stack.
const MAX_DEPTH: usize = 256;

/// For each callback that is under way, outermost first, the context that called its primitive.
#[derive(Default)]
struct Callers(Vec<Root>);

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
        let has_caller = self.vm.segments.top_of(self.vm.segments.active).is_some();
        if !has_caller || arguments.routine == RoutineId::NONE {
            return Err(Transfer::failing(Failure::Inappropriate));
        }
        if self.state::<Callers>().0.len() == MAX_DEPTH || !(1..=u8::MAX.into()).contains(&send.len()) {
            return Err(Transfer::failing(Failure::LimitExceeded));
        }
        let method = self.primitive_method(*arguments);
        let kept = self.vm.held.keep([method].into_iter().chain(arguments.all()));
        // An interpreted frame knows where its stack ends, however often it is called back from.
        self.vm.stack().convert_top();
        self.vm.segments.repark(0);
        let caller = self.vm.stack().active_context();
        let caller = self.hold(caller);
        self.state::<Callers>().0.push(caller);

        let frameless_sends = std::mem::take(&mut self.vm.frameless_sends);
        self.vm.segments.push_send(0, send.iter().copied());
        self.vm.busy_with(Activity::RUNTIME, |vm| {
            let first = vm.send(selector, send.len() - 1);
            run_until_stopped(vm, first);
        });
        self.vm.frameless_sends = frameless_sends;

        let caller = self.state::<Callers>().0.pop().expect("it was pushed above");
        self.release(caller);
        let kept = self.vm.held.take_back(kept);
        if self.vm.ending.is_some() {
            return Err(Transfer::stopping());
        }
        self.vm.segments.push_send(0, kept[1..].iter().copied());
        *arguments = Arguments::below(self.vm.segments.sp(), arguments.count(), arguments.routine);
        Ok(())
    }

    /// For a primitive to answer. It ends the activations of the innermost callback, without running
    /// their unwind blocks. It fails, and changes nothing, unless it is called from among those.
    pub fn leave_callback(&mut self) -> Answer<Transfer> {
        let caller = self.held_by(|callers: &Callers| callers.0.last()).ok_or(Failure::Inappropriate)?;
        match self.vm.stack().unwind_to(caller) {
            Some(true) => Ok(Transfer::stopping()),
            Some(false) => Err(Failure::Inappropriate),
            None => Ok(self.vm.fault("the context that a callback returns to is malformed")),
        }
    }
}
