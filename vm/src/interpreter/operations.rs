//! What bytecodes do, whichever set encodes them.

use simoun_image::bytecode::SpecialSelector;
use simoun_image::layout::{Special, association, context};
use simoun_image::{ClassIndex, Format, Heap, Oop, frame};
use smallvec::SmallVec;

use super::{Detour, Interpreter, Step};
use crate::common::Transfer;
use crate::runtime::Vm;
use crate::stack::Word;

impl<const SISTA: bool> Interpreter<'_, SISTA> {
    #[inline(always)]
    pub fn push_boolean(&mut self, value: bool) {
        self.push(self.vm.heap.boolean(value));
    }

    #[inline(always)]
    pub fn take_top(&mut self, pop: bool) -> Oop {
        if pop { self.pop() } else { self.sp.oop() }
    }

    /// The long form, which may be reading a context.
    #[inline(always)]
    pub fn push_field_checked(&mut self, index: usize) -> Step {
        let receiver = self.receiver();
        if index <= context::STACK_POINTER && self.vm.heap.is_context(receiver) {
            return self.call(0, |vm| vm.answer_field(receiver, index));
        }
        self.push(self.field(index));
        Ok(())
    }

    #[inline(always)]
    pub fn store_field(&mut self, index: usize, pop: bool) -> Step {
        let (receiver, value) = (self.receiver(), self.take_top(pop));
        if self.vm.heap.try_store_field(receiver, index, value) {
            Ok(())
        } else {
            self.store_guarded(receiver, index, value)
        }
    }

    #[inline(always)]
    fn store_guarded(&mut self, object: Oop, index: usize, value: Oop) -> Step {
        self.call(0, |vm| store_for_bytecode(vm, object, index, value))
    }

    #[inline(always)]
    pub fn push_global(&mut self, literal: usize) {
        self.push(self.vm.heap.fetch(self.literal(literal), association::VALUE));
    }

    #[inline(always)]
    pub fn store_global(&mut self, literal: usize, pop: bool) -> Step {
        let (binding, value) = (self.vm.heap.follow(self.literal(literal)), self.take_top(pop));
        self.store_guarded(binding, association::VALUE, value)
    }

    #[inline(always)]
    pub fn store_temporary(&mut self, index: usize, pop: bool) {
        let value = self.take_top(pop);
        self.temporary(index).set_oop(value);
    }

    #[inline(always)]
    pub fn push_remote(&mut self) {
        let (index, vector) = (self.next(), self.next());
        self.push(self.vm.heap.fetch(self.temporary(vector).oop(), index));
    }

    #[inline(always)]
    pub fn store_remote(&mut self, pop: bool) {
        let (index, vector) = (self.next(), self.next());
        let (vector, value) = (self.temporary(vector).oop(), self.take_top(pop));
        // Nothing but an Array is written, whatever malformed code has put there.
        if self.vm.heap.array(vector).is_some() {
            self.vm.heap.store(vector, index, value);
        }
    }

    /// Ends each bytecode that makes an object every time that it runs.
    #[inline(always)]
    pub fn after_allocating(&mut self) -> Step {
        match self.vm.heap.is_tripped() {
            true => self.call(0, |vm| vm.catch_up(Transfer::interpreting())),
            false => Ok(()),
        }
    }

    #[inline(always)]
    pub fn push_new_array(&mut self) -> Step {
        let operand = self.next();
        let (size, pops) = (operand & 127, operand > 127);
        let array = match pops {
            true => {
                pop_into_object(&mut self.vm.heap, ClassIndex::ARRAY, Format::INDEXABLE, &[], self.sp, size)
            }
            false => self.vm.heap.allocate(ClassIndex::ARRAY, Format::INDEXABLE, size),
        };
        self.replace(if pops { size } else { 0 }, array);
        self.after_allocating()
    }

    /// The running activation's, which is made if need be.
    #[inline(always)]
    pub fn context(&mut self) -> Oop {
        context_of(self.vm, self.fp)
    }

    #[inline(always)]
    pub fn push_context(&mut self) {
        let context = self.context();
        self.push(context);
    }

    /// The block's bytecodes come next.
    #[inline(always)]
    pub fn push_closure(&mut self, arguments: usize, copied: usize, size: usize) -> Step {
        let header = self.vm.heap.method_header(self.method());
        let start = self.vm.heap.initial_pc(header) + self.pc() - header.bytecodes_offset();
        let fields = [self.context(), Oop::small(start as i64), Oop::small(arguments as i64)];
        let closure = pop_into_object(
            &mut self.vm.heap,
            ClassIndex::BLOCK_CLOSURE,
            Format::FIXED_AND_INDEXABLE,
            &fields,
            self.sp,
            copied,
        );
        self.replace(copied, closure);
        self.skip(size as isize);
        self.after_allocating()
    }

    #[inline(always)]
    pub fn push_full_closure(&mut self, literal: usize, flags: usize) -> Step {
        let (copied, receiver_on_stack, without_context) = (flags & 63, flags & 128 != 0, flags & 64 != 0);
        let block = self.vm.heap.follow(self.literal(literal));
        let outer = if without_context { self.vm.heap.nil() } else { self.context() };
        let receiver = if receiver_on_stack { self.sp.at(copied as isize).oop() } else { self.receiver() };
        let fields =
            [outer, block, Oop::small(self.vm.heap.method_header(block).argument_count() as i64), receiver];
        let closure = pop_into_object(
            &mut self.vm.heap,
            ClassIndex::FULL_BLOCK_CLOSURE,
            Format::FIXED_AND_INDEXABLE,
            &fields,
            self.sp,
            copied,
        );
        self.replace(copied + usize::from(receiver_on_stack), closure);
        self.after_allocating()
    }

    #[inline(always)]
    pub fn send(&mut self, selector: Oop, arguments: usize) -> Step {
        Err(Detour::Send { selector, arguments })
    }

    #[inline(always)]
    pub fn special_selector(&self, which: SpecialSelector) -> Oop {
        self.vm.held.special_selectors[which as usize]
    }

    /// Looks up above `class`, or above the class of the method.
    #[inline(always)]
    pub fn send_super(&mut self, selector: Oop, arguments: usize, class: Option<Oop>) -> Step {
        let method = self.method();
        self.call(arguments + 1, |vm| {
            let start = vm.heap.superclass_index(class.unwrap_or_else(|| vm.heap.method_class(method)));
            vm.send_from(start, vm.heap.follow(selector), arguments)
        })
    }

    #[inline(always)]
    pub fn return_from_block(&mut self, answer: Oop) -> Step {
        Err(Detour::Return(answer))
    }

    /// `^answer`, which in a block returns from its home method.
    #[inline(always)]
    pub fn return_from_method(&mut self, answer: Oop) -> Step {
        match self.vm.heap.not_nil(self.fp.at(frame::CLOSURE).oop()) {
            None => Err(Detour::Return(answer)),
            Some(block) => self.call(0, |vm| vm.non_local_return(block, answer)),
        }
    }

    #[inline(always)]
    pub fn jump(&mut self, distance: isize) -> Step {
        self.skip(distance);
        if distance >= 0 {
            Ok(())
        } else if self.is_tripped() {
            self.call(0, |vm| vm.check_interrupts(true))
        } else if self.vm.compilations.count_turn(self.vm.code.entry(self.routine())) {
            self.call(0, |vm| vm.jit().enter_loop())
        } else {
            Ok(())
        }
    }

    #[inline(always)]
    pub fn jump_if(&mut self, condition: bool, distance: isize) -> Step {
        let value = self.pop();
        if value == self.vm.heap.boolean(condition) {
            self.jump(distance)
        } else if value == self.vm.heap.boolean(!condition) {
            Ok(())
        } else {
            self.call(0, |vm| vm.send_special(Special::SelectorMustBeBoolean, &[value]))
        }
    }
}

/// Unlike the operations, this is inlined only where that pays.
#[inline]
fn context_of(vm: &mut Vm, fp: Word) -> Oop {
    vm.stack().marry_interpreted(fp)
}

/// An object of `fields` and then the top `count` values of the stack at `sp`.
fn pop_into_object(
    heap: &mut Heap,
    class: ClassIndex,
    format: Format,
    fields: &[Oop],
    sp: Word,
    count: usize,
) -> Oop {
    let popped = (0..count).rev().map(|depth| sp.at(depth as isize).oop());
    let values: SmallVec<[Oop; 16]> = fields.iter().copied().chain(popped).collect();
    heap.allocate_with(class, format, &values)
}

/// An assignment whose object may be a context, too small, watched or read-only. In the last case the
/// image is sent `attemptToAssign:withIndex:`, which has to leave without pushing an answer.
fn store_for_bytecode(vm: &mut Vm, object: Oop, index: usize, value: Oop) -> Transfer {
    if vm.heap.is_context(object) {
        return vm.write_field(object, index, value, None);
    }
    if !vm.heap.has_fields(object, index + 1) {
        return Transfer::interpreting();
    }
    if vm.prepare_store(object).is_err() {
        return vm
            .send_special(Special::SelectorAttemptToAssign, &[object, value, Oop::small(index as i64 + 1)]);
    }
    vm.heap.store(object, index, value);
    Transfer::interpreting()
}
