//! From a send to a running method or block, for the interpreter, compiled code and primitives.
//!
//! On entry to each function here, the receiver, the arguments and a return address are on the stack.

use simoun_image::bytecode::SpecialSelector;
use simoun_image::layout::Special;
use simoun_image::shared::{Entry, RoutineId};
use simoun_image::{ClassIndex, Format, Oop, frame};
use smallvec::SmallVec;

use super::Vm;
use crate::common::{Activity, Failure, Transfer};
use crate::sends::{BlockKey, Found};
use crate::stack::{Arguments, Position, build_frame};

impl Vm {
    /// Looks up from the class at `class`, through the global cache.
    #[inline]
    pub(crate) fn lookup(&mut self, class: ClassIndex, selector: Oop, arguments: usize) -> Found {
        match self.caches.global.routine_for(class, selector, arguments) {
            Some(id) => Found::Routine(id),
            None => self.jit().lookup_and_cache(class, selector, arguments),
        }
    }

    /// The routine of `block`, if that is a closure which takes this many arguments.
    #[inline]
    pub(crate) fn lookup_block(&mut self, block: Oop, arguments: usize) -> Option<RoutineId> {
        let key = BlockKey::of(&self.heap, block, arguments)?;
        self.caches.blocks.routine_for(key).or_else(|| self.jit().cache_block(block, key))
    }

    pub(crate) fn send(&mut self, selector: Oop, arguments: usize) -> Transfer {
        let (class, selector) = (
            self.heap.class_index(self.segments.receiver_of_send(&self.heap, arguments)),
            self.heap.follow(selector),
        );
        let found = self.lookup(class, selector, arguments);
        self.run_found(found, class, selector, arguments)
    }

    /// The bytecode for `value` or `value:` has met a closure. Only one that cannot be activated is sent to.
    pub(crate) fn evaluate_or_send(&mut self, which: SpecialSelector) -> Transfer {
        let arguments = which.argument_count();
        match self.lookup_block(self.segments.receiver_of_send(&self.heap, arguments), arguments) {
            Some(id) => self.activate(id),
            None => self.send(self.held.special_selectors[which as usize], arguments),
        }
    }

    /// A send whose lookup starts in another class than the receiver's.
    #[inline]
    pub(crate) fn send_from(&mut self, class: ClassIndex, selector: Oop, arguments: usize) -> Transfer {
        let (receiver, found) =
            (self.segments.receiver_of_send(&self.heap, arguments), self.lookup(class, selector, arguments));
        // The lookup has checked the method only against instances of `class`.
        if let Found::Routine(id) = found {
            self.jit().check_receiver(id, receiver);
        }
        self.run_found(found, class, selector, arguments)
    }

    #[inline(always)]
    pub(crate) fn run_found(
        &mut self,
        found: Found,
        class: ClassIndex,
        selector: Oop,
        arguments: usize,
    ) -> Transfer {
        match found {
            Found::Routine(id) => self.invoke(id),
            _ => self.send_irregular(found, self.heap.class_at(class), selector, arguments),
        }
    }

    /// Has the top frame send one of the selectors that the VM knows. `values` are the receiver and
    /// the arguments.
    pub(crate) fn send_special(&mut self, selector: Special, values: &[Oop]) -> Transfer {
        self.segments.push_send(0, values.iter().copied());
        self.send(self.heap.special(selector), values.len() - 1)
    }

    #[inline(never)]
    fn send_irregular(&mut self, found: Found, class: Oop, selector: Oop, count: usize) -> Transfer {
        let sent = Arguments::below(self.segments.sp(), count, RoutineId::NONE);
        let (receiver, arguments) =
            (sent.receiver(), self.heap.allocate(ClassIndex::ARRAY, Format::INDEXABLE, count));
        sent.all()
            .skip(1)
            .enumerate()
            .for_each(|(index, argument)| self.heap.store(arguments, index, argument));
        let (handler, start) = match found {
            Found::Object(stand_in) => {
                self.segments.push_send(count + 1, [stand_in, selector, arguments, receiver]);
                return self.nested(|vm| vm.send(vm.heap.special(Special::SelectorRunWithIn), 3));
            }
            Found::Uninterpretable(empty) => {
                (Special::SelectorCannotInterpret, self.heap.superclass_index(empty))
            }
            _ => (
                Special::SelectorDoesNotUnderstand,
                self.heap.register_class(class).unwrap_or(self.heap.class_index(receiver)),
            ),
        };
        let handler = self.heap.special(handler);
        if selector == handler {
            return self.fault(format!(
                "{} does not even understand {}",
                self.heap.describe(receiver),
                self.heap.describe(handler)
            ));
        }
        let message_class = self.heap.special(Special::ClassMessage);
        let size = self.heap.class_format(message_class).map_or(0, |shape| shape.named);
        let index = self.heap.special_class(Special::ClassMessage);
        let message = self.heap.allocate(index, Format::FIXED, size);
        for (index, field) in [selector, arguments, class].into_iter().enumerate() {
            self.heap.store(message, index, field);
        }
        self.segments.push_send(count + 1, [receiver, message]);
        self.nested(|vm| vm.send_from(start, handler, 1))
    }

    /// For sends that make another send without building a frame, and so could recurse without end.
    pub(crate) fn nested(&mut self, send: impl FnOnce(&mut Vm) -> Transfer) -> Transfer {
        const MAX_NESTING: u32 = 200;
        if self.frameless_sends == MAX_NESTING {
            return self
                .fault("sends through perform:, stand-in methods or doesNotUnderstand: nest without end");
        }
        self.frameless_sends += 1;
        let transfer = send(self);
        self.frameless_sends -= 1;
        transfer
    }

    /// Tries the routine's primitive, and activates it if there is none or that fails.
    #[inline]
    pub(crate) fn invoke(&mut self, id: RoutineId) -> Transfer {
        let entry = self.code.entry(id);
        if !entry.tries_primitive() {
            return self.activate(id);
        }
        let (definition, arguments) = (
            self.primitives.definition(entry.primitive.get()),
            Arguments::below(self.segments.sp(), entry.argument_count(), id),
        );
        let transfer = self.busy_with(Activity::primitive_of(id), |vm| definition(vm, arguments));
        self.after_primitive(id, transfer)
    }

    #[inline]
    pub(crate) fn after_primitive(&mut self, id: RoutineId, mut transfer: Transfer) -> Transfer {
        if transfer.target == Transfer::FAILED && self.heap.take_refusal() {
            transfer = self.retry_after_collecting(id);
        }
        if transfer.target != Transfer::FAILED {
            return transfer;
        }
        if self.code.entry(id).has(Entry::WANTS_ERROR) {
            let error = self.error_object(transfer.value as usize);
            self.code.shared().primitive_error.set(error);
        }
        self.activate(id)
    }

    /// The heap's limit has made the routine's primitive fail, but garbage may be all that is in its way.
    #[cold]
    fn retry_after_collecting(&mut self, id: RoutineId) -> Transfer {
        let (count, method) = (self.code.entry(id).argument_count(), self.code.entry(id).method.get());
        let kept =
            self.held.keep([method].into_iter().chain(Arguments::below(self.segments.sp(), count, id).all()));
        self.memory().collect_fully();
        let kept = self.held.take_back(kept);
        self.segments.push_send(count + 1, kept[1..].iter().copied());
        let definition = self.primitives.definition(self.code.entry(id).primitive.get());
        let arguments = Arguments::below(self.segments.sp(), count, id);
        let transfer = self.busy_with(Activity::primitive_of(id), |vm| definition(vm, arguments));
        if self.heap.take_refusal() && transfer.target == Transfer::FAILED {
            self.memory().report_shortage();
        }
        transfer
    }

    /// What the image calls a failure code, or the bare number if it has no name for it.
    #[cold]
    fn error_object(&mut self, code: usize) -> Oop {
        const OS_ERROR_CODE: usize = 1;
        let Some(&error) =
            self.heap.references(self.heap.special(Special::PrimitiveErrorTable)).get(code - 1)
        else {
            return Oop::small(code as i64);
        };
        if code != Failure::OsError as usize
            || self.heap.pointers(error).is_none_or(|slots| slots.len() <= OS_ERROR_CODE)
        {
            return self.heap.follow(error);
        }
        let (copy, number) =
            (self.heap.shallow_copy(self.heap.follow(error)), self.heap.integer(self.os_error));
        self.heap.store(copy, OS_ERROR_CODE, number);
        copy
    }

    /// Starts the routine's bytecodes, compiled if they are.
    #[inline]
    pub(crate) fn activate(&mut self, id: RoutineId) -> Transfer {
        match self.code.entry(id).code.get() {
            0 => self.activate_interpreted(id),
            code => Transfer::jumping(code, self.code.records.address_of(id.0)),
        }
    }

    pub(crate) fn activate_interpreted(&mut self, id: RoutineId) -> Transfer {
        let (entry, call) = (self.code.entry(id), self.segments.sp());
        if entry.has(Entry::IS_MALFORMED) {
            return self.refuse_malformed(id);
        }
        let (fp, sp) = build_frame(&self.heap, entry, call, self.segments.fp());
        if entry.has(Entry::WANTS_ERROR) {
            sp.set_oop(self.code.shared().primitive_error.get());
        }
        self.segments.set_top(self.segments.park(fp, Position { pc: entry.start.get() as usize, sp }));
        if !self.code.shared().is_tripped(sp.0) {
            return Transfer::interpreting();
        }
        let is_atomic = entry.has(Entry::IS_ATOMIC) || self.code.shared().unswitchable.take() == call.0;
        let switches = self.statistics.process_switches;
        let transfer = self.check_interrupts(!is_atomic);
        if transfer.target == Transfer::INTERPRET && switches == self.statistics.process_switches {
            return self.restart_compiled(id).unwrap_or(transfer);
        }
        transfer
    }

    /// The receiver, or the closure, does not understand the selector of the malformed method.
    #[cold]
    fn refuse_malformed(&mut self, id: RoutineId) -> Transfer {
        let (method, count) = (self.code.entry(id).method.get(), self.code.entry(id).argument_count());
        let selector = self.heap.method_selector(method).unwrap_or(self.heap.nil());
        self.send_irregular(
            Found::Nothing,
            self.heap.class_of(self.segments.receiver_of_send(&self.heap, count)),
            selector,
            count,
        )
    }

    /// The top frame has run no bytecode yet. If it was built only to serve an interrupt, takes it
    /// down again and goes into the routine's code.
    fn restart_compiled(&mut self, id: RoutineId) -> Option<Transfer> {
        let (entry, top) = (self.code.entry(id), self.segments.top());
        let is_tripped = self.code.shared().is_tripped(top.resume.0);
        if entry.code.get() == 0 || entry.has(Entry::WANTS_ERROR) || top.context().is_some() || is_tripped {
            return None;
        }
        let first =
            top.fp.at(if entry.has(Entry::IS_BLOCK) { frame::CLOSURE } else { frame::RECEIVER }).oop();
        let values: SmallVec<[Oop; 8]> =
            std::iter::once(first).chain(top.stack().take(entry.argument_count())).collect();
        self.segments.replace_frame_with_send(top, &values);
        Some(self.activate(id))
    }
}
