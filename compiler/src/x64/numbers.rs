//! Arithmetic on words and floats, and putting floats in and out of oops.

use dynasmrt::DynamicLabel;
use simoun_image::Oop;
use simoun_image::header::slot_offset;

use super::emit::{Emitter, register};
use super::encode::*;
use super::instruction::Number;
use crate::backend::Place;
use crate::ir::{Boxed, Op};

impl Emitter<'_> {
    pub fn number(&mut self, which: Number, result: u8, operands: &[Place]) {
        match (which, operands) {
            (Number::ShiftByCl(shift), &[a, count]) => self.shift_by_cl(shift, result, a, count),
            (Number::Idiv, &[a, b]) => self.through_rax(result, [a, b], RAX, |this| this.code.idiv(SCRATCH)),
            (Number::FloorQuotient, &[a, b]) => self.through_rax(result, [a, b], RAX, Self::divide_down),
            (Number::Modulo, &[a, b]) => self.through_rax(result, [a, b], RDX, Self::divide_down),
            (Number::Mul, &[a, b]) => self.through_rax(result, [a, b], RDX, |this| this.code.mul(SCRATCH)),
            (Number::Sqrtsd, &[a]) => {
                self.code.load(result, a);
                self.code.sse(Sse::Sqrtsd, result, Rm::Register(result));
            }
            (Number::Cvtsi2sd, &[a]) => {
                // Clearing it first breaks the dependence on what the register held.
                self.code.load(result, Place::Constant(Op::Double(0)));
                self.code.sse(Sse::Cvtsi2sd, result, Rm::Register(register(a)));
            }
            (Number::Cvttsd2si, &[a]) => self.code.sse(Sse::Cvttsd2si, result, Rm::Register(register(a))),
            (Number::BoxUnsigned, &[bits]) => self.box_unsigned(result, register(bits)),
            (Number::UnboxUnsigned, &[oop]) => {
                self.code.test_byte(Rm::Register(register(oop)), Oop::INTEGER_TAG);
                let done = self.rarely(Condition::NotEqual, move |this| {
                    this.code.load(result, oop);
                    this.code.shift(Shift::Right, result, Oop::TAG_BITS);
                });
                self.code.load_rm(result, at(register(oop), slot_offset(0)));
                self.code.bind(done);
            }
            (Number::BoxFloat, &[a]) => self.box_float(result, register(a)),
            (Number::UnboxFloat, &[a]) => self.unbox_float(result, register(a)),
            (Number::UnboxFloat, &[oop, float]) => {
                self.code.load(result, float);
                let done = self.unbox_if_boxed(result, register(oop));
                self.code.bind(done);
            }
            (Number::DecodeFloat, &[a]) => self.decode_float(result, register(a)),
            (Number::BoxIfMarker, &[oop, float]) => {
                let done = self.code.label();
                self.code.load(result, oop);
                self.code.alu_immediate(
                    Alu::Cmp,
                    Size::Word,
                    Rm::Register(register(oop)),
                    Oop::FLOAT_TAG as i32,
                );
                self.code.jump_if(Condition::NotEqual, done);
                self.box_float(result, register(float));
                self.code.bind(done);
            }
            _ => unreachable!("its rule gives it other operands"),
        }
    }

    /// Sets the overflow flag.
    pub fn arithmetic(&mut self, alu: Alu, result: u8, a: Place, b: Place) {
        match (alu, Encoder::immediate_of(b)) {
            (Alu::Imul, Some(factor)) => {
                let a = self.code.rm(a);
                self.code.imul_immediate(result, a, factor);
            }
            (_, Some(value)) => {
                self.code.load(result, a);
                self.code.alu_immediate(alu, Size::Word, Rm::Register(result), value);
            }
            (_, None) => {
                self.code.load(result, a);
                let b = self.code.rm(b);
                self.code.alu(alu, result, b);
            }
        }
    }

    pub fn checked(&mut self, alu: Alu, result: u8, operands: &[Place], safepoint: Option<usize>) {
        let (a, b) = (operands[0], operands[1]);
        self.arithmetic(alu, result, a, b);
        let exit = self.later(move |this| {
            if a == Place::Register(result) {
                this.arithmetic(if alu == Alu::Add { Alu::Sub } else { Alu::Add }, result, a, b);
            }
            this.stop(safepoint);
        });
        self.code.jump_if(Condition::Overflow, exit);
    }

    fn shift_by_cl(&mut self, shift: Shift, result: u8, a: Place, count: Place) {
        self.code.load(SCRATCH, a);
        self.code.copy(SCRATCH_2, RCX);
        self.code.load(RCX, count);
        self.code.shift_by_cl(shift, SCRATCH);
        self.code.copy(RCX, SCRATCH_2);
        self.code.copy(result, SCRATCH);
    }

    /// For an instruction that insists on `rax` and `rdx`, which are put aside meanwhile. It finds `a`
    /// in `rax` and `b` in the scratch register, and leaves its answer in `answer`.
    fn through_rax(&mut self, result: u8, [a, b]: [Place; 2], answer: u8, emit: fn(&mut Self)) {
        let kept = [(RAX, SCRATCH_2), (RDX, FLOAT_SCRATCH)].into_iter().filter(|&(own, _)| own != result);
        self.code.load(SCRATCH, b);
        kept.clone().for_each(|(own, aside)| self.code.copy(aside, own));
        self.code.load(RAX, a);
        emit(self);
        self.code.copy(result, answer);
        kept.for_each(|(own, aside)| self.code.copy(own, aside));
    }

    /// The processor rounds towards zero, which is one too many if it leaves a negative remainder.
    fn divide_down(&mut self) {
        self.code.idiv(SCRATCH);
        self.code.test(RDX);
        self.detour(Condition::Sign, |this| {
            this.code.alu(Alu::Add, RDX, Rm::Register(SCRATCH));
            this.code.alu_immediate(Alu::Sub, Size::Word, Rm::Register(RAX), 1);
        });
    }

    /// Most values of 64 random bits are large.
    fn box_unsigned(&mut self, result: u8, bits: u8) {
        let largest = self.code.pooled(self.dialect.max_small_integer() as u64);
        self.code.alu(Alu::Cmp, bits, largest);
        let done = self.rarely(Condition::BelowOrEqual, move |this| {
            this.code.lea(result, indexed(None, bits, 3, Oop::INTEGER_TAG as i32))
        });
        self.allocate(result, Boxed::Unsigned.shape(), &[Place::Register(bits)]);
        self.code.bind(done);
    }

    fn allocate_float(&mut self, result: u8, float: u8) {
        self.allocate(result, Boxed::Float.shape(), &[Place::Register(float)]);
    }

    /// The same encoding as `Oop::small_float`.
    fn box_float(&mut self, result: u8, float: u8) {
        if !self.dialect.immediate_floats {
            return self.allocate_float(result, float);
        }
        // Taking two more off lets one comparison catch zero too, and the `lea` puts them back.
        let (offset, count) =
            (self.code.pooled(Oop::FLOAT_EXPONENT_OFFSET + 2), self.code.pooled((1 << 61) - 2));
        self.code.copy(result, float);
        self.code.shift(Shift::RotateLeft, result, 1);
        self.code.alu(Alu::Sub, result, offset);
        self.code.alu(Alu::Cmp, result, count);
        let done = self.code.label();
        let away = self.later(move |this| {
            let boxed = this.code.label();
            this.code.alu(Alu::Add, result, offset);
            this.code.alu_immediate(Alu::Cmp, Size::Word, Rm::Register(result), 1);
            this.code.jump_if(Condition::Above, boxed);
            this.code.lea(result, indexed(None, result, 3, Oop::FLOAT_TAG as i32));
            this.code.jump(done);
            this.code.bind(boxed);
            this.allocate_float(result, float);
            this.code.jump(done);
        });
        self.code.jump_if(Condition::AboveOrEqual, away);
        self.code.lea(result, indexed(None, result, 3, 2 * 8 + Oop::FLOAT_TAG as i32));
        self.code.bind(done);
    }

    fn unbox_float(&mut self, result: u8, oop: u8) {
        if !self.dialect.immediate_floats {
            return self.code.load_rm(result, at(oop, slot_offset(0)));
        }
        // An address has none of the top eight bits, and nor has zero, so one test sets both aside.
        let least = self.code.pooled(1 << 56);
        self.code.alu(Alu::Cmp, oop, least);
        let done = self.rarely(Condition::Below, move |this| {
            let done = this.unbox_if_boxed(result, oop);
            this.decode_float(result, oop);
            this.code.bind(done);
        });
        // The tag lands in the top bits of the exponent, where it is a little more than the offset.
        let excess = self.code.pooled((Oop::FLOAT_TAG << 60) - (Oop::FLOAT_EXPONENT_OFFSET >> 1));
        self.code.copy(SCRATCH, oop);
        self.code.shift(Shift::RotateRight, SCRATCH, Oop::TAG_BITS + 1);
        self.code.alu(Alu::Sub, SCRATCH, excess);
        self.code.copy(result, SCRATCH);
        self.code.bind(done);
    }

    /// Falls through for an immediate. A boxed float goes on at the label answered.
    fn unbox_if_boxed(&mut self, result: u8, oop: u8) -> DynamicLabel {
        self.code.test_byte(Rm::Register(oop), Oop::FLOAT_TAG);
        self.rarely(Condition::Equal, move |this| this.code.load_rm(result, at(oop, slot_offset(0))))
    }

    fn decode_float(&mut self, result: u8, oop: u8) {
        let (offset, rotate) = (self.code.pooled(Oop::FLOAT_EXPONENT_OFFSET), self.code.label());
        self.code.copy(SCRATCH, oop);
        self.code.shift(Shift::Right, SCRATCH, Oop::TAG_BITS);
        self.code.alu_immediate(Alu::Cmp, Size::Word, Rm::Register(SCRATCH), 1);
        self.code.jump_if(Condition::BelowOrEqual, rotate);
        self.code.alu(Alu::Add, SCRATCH, offset);
        self.code.bind(rotate);
        self.code.shift(Shift::RotateRight, SCRATCH, 1);
        self.code.copy(result, SCRATCH);
    }
}
