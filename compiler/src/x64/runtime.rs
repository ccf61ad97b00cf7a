//! Where generated code meets the VM: its frame, calls, interrupt checks and the records that it keeps.

use std::mem::offset_of;

use dynasmrt::{DynamicLabel, DynasmApi, dynasm};
use simoun_image::shared::{Entry, Link, RoutineId, Site, Stub};
use simoun_image::{Oop, shared_offset};

use super::emit::{Emitter, register};
use super::encode::*;
use super::instruction::{Bookkeeping, Callee};
use crate::backend::Place;
use crate::request::Start;

impl Emitter<'_> {
    pub fn prologue(&mut self) {
        let routine = self.request.routine;
        match self.request.start {
            Start::Activation => {
                let interpret = self.later(move |this| this.go_to_stub(Stub::Interpret, routine));
                self.compare_with_stack_limit();
                self.code.jump_if(Condition::BelowOrEqual, interpret);
                dynasm!(self.code.asm; .arch x64; push rbp; mov rbp, rsp; push BYTE 0);
                if self.frame_bytes > 8 {
                    self.code.alu_immediate(Alu::Sub, Size::Word, Rm::Register(RSP), self.frame_bytes - 8);
                }
            }
            Start::Loop(_) => self.reset_stack_pointer(),
            Start::FastPath(_) => {}
        }
    }

    pub fn epilogue(&mut self, answer: Place) {
        self.code.load(RAX, answer);
        if !self.code.is_frameless {
            dynasm!(self.code.asm; .arch x64; leave);
        }
        if self.checks_on_return {
            let collect = self.later(|this| this.code.jump_through(at(NIL, Stub::CollectAndReturn.offset())));
            self.code.load_rm(SCRATCH, at(NIL, shared_offset!(eden_top)));
            self.code.alu(Alu::Cmp, SCRATCH, at(NIL, shared_offset!(eden_limit)));
            self.code.jump_if(Condition::AboveOrEqual, collect);
        }
        dynasm!(self.code.asm; .arch x64; ret);
    }

    pub fn stop(&mut self, safepoint: Option<usize>) {
        self.code.call(at(NIL, Stub::Stop.offset()));
        self.mark_safepoint(safepoint);
    }

    pub fn go_to_stub(&mut self, stub: Stub, routine: RoutineId) {
        self.code.lea(RCX, at(NIL, routine.0));
        self.code.jump_through(at(NIL, stub.offset()));
    }

    fn compare_with_stack_limit(&mut self) {
        dynasm!(self.code.asm; .arch x64; cmp sp, [BYTE r15 + shared_offset!(stack_limit) as i8]);
    }

    /// Always the long form, so that invalidating the code can overwrite it.
    fn reset_stack_pointer(&mut self) {
        dynasm!(self.code.asm; .arch x64; lea rsp, [DWORD rbp - self.frame_bytes]);
    }

    /// A loop's interrupt check can be its backward jump too.
    pub fn poll_and_jump(&mut self, header: DynamicLabel, safepoint: Option<usize>) {
        self.compare_with_stack_limit();
        self.code.jump_if(Condition::Above, header);
        self.stop(safepoint);
        self.code.jump(header);
    }

    /// Without `operands`, they have been pushed, and a site's receiver is in its register.
    pub fn call(&mut self, callee: Callee, operands: &[Place], safepoint: Option<usize>) {
        operands.iter().for_each(|&operand| self.code.push(operand));
        let through = match callee {
            Callee::Site(site) => {
                operands.first().inspect(|&&receiver| self.code.load(RDX, receiver));
                self.code.lea(RCX, at(NIL, site));
                at(RCX, offset_of!(Site, dispatch) as i32)
            }
            Callee::Routine(routine) => {
                self.code.lea(RCX, at(NIL, routine.0));
                at(RCX, offset_of!(Link, target) as i32)
            }
            Callee::Service(service) => {
                self.code.load_word(RCX, service as i64);
                at(NIL, Stub::Service.offset())
            }
        };
        self.code.call(through);
        self.mark_safepoint(safepoint);
        self.reset_stack_pointer();
    }

    pub fn bookkeeping(&mut self, which: Bookkeeping, operands: &[Place], safepoint: Option<usize>) {
        let stop = move |this: &mut Self| this.stop(safepoint);
        match which {
            Bookkeeping::Poll => {
                self.compare_with_stack_limit();
                self.detour(Condition::BelowOrEqual, stop);
            }
            Bookkeeping::Heat(routine) => {
                let heat = at(NIL, routine.0 + offset_of!(Entry, heat) as i32);
                self.code.alu_immediate(Alu::Sub, Size::Half, heat, 1);
                self.detour(Condition::Sign, stop);
            }
            Bookkeeping::Stress => {
                self.code.alu_immediate(
                    Alu::Sub,
                    Size::Word,
                    at(NIL, shared_offset!(guards_until_stress)),
                    1,
                );
                self.detour(Condition::LessOrEqual, stop);
            }
            Bookkeeping::Count(offset) => self.code.increment(Size::Half, at(NIL, offset)),
            Bookkeeping::Mark(offset) => self.code.store_immediate(Size::Byte, at(NIL, offset), 1),
            Bookkeeping::MarkTag(offset) => {
                self.code.copy(SCRATCH, register(operands[0]));
                dynasm!(self.code.asm; .arch x64
                    ; and r11d, BYTE Oop::TAG_MASK as i8
                    ; xor r10d, r10d
                    ; bts r10d, r11d
                    ; or BYTE [r15 + offset], r10b
                );
            }
        }
    }
}
