//! The interpreter's registers, and its unchecked access to bytecodes and literals.
//!
//! The invariant behind each block: the method was verified before it ran, and the registers are
//! reloaded after anything that may have moved it.
#![allow(unsafe_code)]

use simoun_image::shared::{Entry, RoutineId};
use simoun_image::{Oop, frame};

use super::{Detour, Step};
use crate::common::Transfer;
use crate::runtime::Vm;
use crate::stack::{Frame, Position, Word, build_frame};

/// Every method here is inlined into the loop, so that the fields live in machine registers.
pub struct Interpreter<'vm, const SISTA: bool> {
    pub vm: &'vm mut Vm,
    pc: *const u8,
    method: Oop,
    pub sp: Word,
    pub fp: Word,
}

impl<'vm, const SISTA: bool> Interpreter<'vm, SISTA> {
    #[inline(always)]
    pub fn new(vm: &'vm mut Vm, answer: Option<Oop>) -> Self {
        let fp = vm.segments.fp();
        let mut interpreter = Interpreter { vm, pc: std::ptr::null(), method: Oop::small(0), sp: fp, fp };
        interpreter.load(fp);
        if let Some(answer) = answer {
            interpreter.push(answer);
        }
        interpreter
    }

    #[inline(always)]
    fn load(&mut self, fp: Word) {
        let position = Position::of(fp);
        self.method = fp.at(frame::METHOD).oop();
        self.pc = (self.method.bits() as usize + position.pc) as *const u8;
        (self.fp, self.sp) = (fp, position.sp);
    }

    /// The sign of a method's header gives its bytecode set.
    #[inline(always)]
    fn can_run(&self, fp: Word) -> bool {
        // SAFETY: a frame's method has a header.
        (unsafe { self.vm.heap.slot_unchecked(fp.at(frame::METHOD).oop(), 0) }.untagged() < 0) == SISTA
    }

    #[inline(always)]
    pub fn next(&mut self) -> usize {
        // SAFETY: the module's invariant.
        unsafe {
            let byte = *self.pc;
            self.pc = self.pc.add(1);
            byte.into()
        }
    }

    /// The next bytecode, which exists unless this one returns or jumps.
    #[inline(always)]
    pub fn peek(&self) -> usize {
        // SAFETY: the module's invariant.
        unsafe { *self.pc }.into()
    }

    #[inline(always)]
    pub fn skip(&mut self, bytes: isize) {
        self.pc = self.pc.wrapping_offset(bytes);
    }

    /// In bytes from the method's header.
    #[inline(always)]
    pub fn pc(&self) -> usize {
        self.pc as usize - self.method.bits() as usize
    }

    #[inline(always)]
    pub fn method(&self) -> Oop {
        self.method
    }

    #[inline(always)]
    pub fn routine(&self) -> RoutineId {
        RoutineId(self.fp.at(frame::ROUTINE).get() as i32)
    }

    #[inline(always)]
    pub fn literal(&self, index: usize) -> Oop {
        // SAFETY: the module's invariant.
        unsafe { self.vm.heap.slot_unchecked(self.method, index + 1) }
    }

    #[inline(always)]
    pub fn receiver(&self) -> Oop {
        self.fp.at(frame::RECEIVER).oop()
    }

    #[inline(always)]
    pub fn temporary(&self, index: usize) -> Word {
        self.fp.at(frame::FIRST_TEMPORARY - index as isize)
    }

    #[inline(always)]
    pub fn field(&self, index: usize) -> Oop {
        self.vm.heap.field(self.receiver(), index)
    }

    #[inline(always)]
    pub fn push(&mut self, value: Oop) {
        self.sp.push_oop(value);
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Oop {
        self.sp = self.sp.at(1);
        self.sp.at(-1).oop()
    }

    #[inline(always)]
    pub fn replace(&mut self, count: usize, value: Oop) {
        self.sp = self.sp.at(count as isize - 1);
        self.sp.set_oop(value);
    }

    #[inline(always)]
    pub fn is_tripped(&self) -> bool {
        self.vm.code.shared().is_tripped(self.sp.0)
    }

    /// Saves the position, with the top `sent` values given to the callee, and pushes a return address.
    #[inline(always)]
    fn prepare_call(&mut self, sent: usize) {
        Position { pc: self.pc(), sp: self.sp.at(sent as isize) }.save(self.fp);
        self.sp.push(self.vm.code.stubs.interpreter);
    }

    /// Parks this frame and has the runtime do something.
    #[inline(always)]
    pub fn call(&mut self, sent: usize, runtime: impl FnOnce(&mut Vm) -> Transfer) -> Step {
        Err(Detour::Follow(self.call_runtime(sent, runtime)))
    }

    #[inline(always)]
    fn call_runtime(&mut self, sent: usize, runtime: impl FnOnce(&mut Vm) -> Transfer) -> Transfer {
        self.prepare_call(sent);
        self.vm.segments.set_top(Frame { fp: self.fp, resume: self.sp });
        runtime(self.vm)
    }

    /// `Err` leaves the loop, for compiled code, the other bytecode set or the end of the run.
    #[inline(always)]
    pub fn take(&mut self, detour: Detour) -> Result<(), Transfer> {
        let transfer = match detour {
            Detour::Return(answer) => return self.return_to_caller(answer),
            Detour::Follow(transfer) => transfer,
            Detour::Send { selector, arguments } => {
                let class = self.vm.heap.class_index(self.sp.at(arguments as isize).oop());
                match self.vm.caches.global.routine_for(class, selector, arguments) {
                    Some(id) if self.try_invoke(id, arguments) => return Ok(()),
                    Some(id) => self.call_runtime(arguments + 1, |vm| vm.invoke(id)),
                    None => self.call_runtime(arguments + 1, |vm| vm.send(selector, arguments)),
                }
            }
        };
        let is_return =
            transfer.target == Transfer::RETURN && self.vm.segments.is_interpreted(self.vm.segments.top());
        if !(is_return || transfer.target == Transfer::INTERPRET) || !self.can_run(self.vm.segments.fp()) {
            return Err(transfer);
        }
        self.load(self.vm.segments.fp());
        if is_return {
            self.push(transfer.value());
        }
        Ok(())
    }

    /// Runs a routine whose receiver and arguments have been pushed, unless that takes the runtime.
    #[inline(always)]
    fn try_invoke(&mut self, id: RoutineId, arguments: usize) -> bool {
        const UNUSUAL: u16 = Entry::IS_MALFORMED | Entry::WANTS_ERROR | Entry::IS_SISTA;
        let entry = self.vm.code.entry(id);
        let is_plain = entry.flags.get() & UNUSUAL == if SISTA { Entry::IS_SISTA } else { 0 };
        if entry.primitive.get() == 0 && entry.code.get() == 0 && is_plain && !self.is_tripped() {
            self.prepare_call(arguments + 1);
            let entry = self.vm.code.entry(id);
            (self.fp, self.sp) = build_frame(&self.vm.heap, entry, self.sp, self.fp);
            self.method = entry.method.get();
            self.pc = (self.method.bits() as usize + entry.start.get() as usize) as *const u8;
            self.vm.code.shared().fp.set(self.fp.0);
            return true;
        }
        let is_getter = entry.has(Entry::IS_GETTER) && arguments == 0;
        if is_getter {
            let index = entry.primitive_number.get() - simoun_image::primitive::QUICK_FIELDS.start();
            self.sp.set_oop(self.vm.heap.fetch(self.sp.oop(), index.into()));
        }
        is_getter
    }

    #[inline(always)]
    fn return_to_caller(&mut self, answer: Oop) -> Result<(), Transfer> {
        let caller =
            Frame { fp: Word(self.fp.at(frame::CALLER).get()), resume: self.fp.at(frame::RETURN_ADDRESS) };
        if !self.vm.segments.is_interpreted(caller) || !self.can_run(caller.fp) {
            self.vm.segments.set_top(caller);
            return Err(Transfer::returning(answer));
        }
        self.vm.code.shared().fp.set(caller.fp.0);
        self.load(caller.fp);
        self.push(answer);
        Ok(())
    }
}
