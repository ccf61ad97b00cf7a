//! Arithmetic on words and floats, and putting floats in and out of oops.

use dynasmrt::DynamicLabel;
use simoun_image::Oop;
use simoun_image::header::slot_offset;

use super::allocate::Place;
use super::emit::{Emitter, register};
use super::encode::*;
use crate::ir::{Binary, Boxed, FloatBinary, Op};

const DOUBLE: u8 = 0xF2;

impl Emitter<'_> {
    pub fn number(&mut self, op: Op, result: u8, operands: &[Place]) {
        match (op, operands) {
            (
                Op::Binary(binary @ (Binary::ShiftLeft | Binary::ShiftRight | Binary::ShiftRightUnsigned)),
                &[a, b],
            ) => self.shift(binary, result, a, b),
            (Op::Binary(binary @ (Binary::Quotient | Binary::MultiplyHigh)), &[a, b]) => {
                self.through_rax(binary, result, a, b)
            }
            (Op::Binary(binary), &[a, b]) => self.arithmetic(binary, result, a, b),
            (Op::Float(binary), &[a, b]) => {
                let opcode = match binary {
                    FloatBinary::Add => 0x58,
                    FloatBinary::Multiply => 0x59,
                    FloatBinary::Subtract => 0x5C,
                    FloatBinary::Divide => 0x5E,
                };
                let b = self.code.rm(b);
                self.code.load(result, a);
                self.code.sse(DOUBLE, opcode, result, b);
            }
            (Op::SquareRoot, &[a]) => {
                self.code.load(result, a);
                self.code.sse(DOUBLE, 0x51, result, Rm::Register(result));
            }
            (Op::IntegerToFloat, &[a]) => {
                // Clearing it first breaks the dependence on what the register held.
                self.code.load(result, Place::Constant(Op::Double(0)));
                self.code.encode(DOUBLE, Size::Word, &[0x0F, 0x2A], result, Rm::Register(register(a)), &[]);
            }
            (Op::Truncate, &[a]) => {
                self.code.encode(DOUBLE, Size::Word, &[0x0F, 0x2C], result, Rm::Register(register(a)), &[])
            }
            (Op::Box(Boxed::Unsigned), &[bits]) => self.box_unsigned(result, register(bits)),
            (Op::UnboxUnsigned, &[oop]) => {
                self.code.test_byte(Rm::Register(register(oop)), Oop::INTEGER_TAG);
                let done = self.rarely(Condition::NotEqual, move |this| {
                    this.code.load(result, oop);
                    this.code.shift(Shift::Right, result, Oop::TAG_BITS);
                });
                self.code.load_rm(result, at(register(oop), slot_offset(0)));
                self.code.bind(done);
            }
            (Op::Box(Boxed::Float), &[a]) => self.box_float(result, register(a)),
            (Op::Unbox, &[a]) => self.unbox_float(result, register(a)),
            (Op::Unbox, &[oop, float]) => {
                self.code.load(result, float);
                let done = self.unbox_if_boxed(result, register(oop));
                self.code.bind(done);
            }
            (Op::ImmediateFloat, &[a]) => self.decode_float(result, register(a)),
            (Op::Box(Boxed::Either), &[oop, float]) => {
                let done = self.code.label();
                self.code.load(result, oop);
                self.compare_with_marker(oop);
                self.code.jump_if(Condition::NotEqual, done);
                self.box_float(result, register(float));
                self.code.bind(done);
            }
            _ => unreachable!("{op:?} is no arithmetic"),
        }
    }

    fn compare_with_marker(&mut self, oop: Place) {
        self.code.alu_immediate(Alu::Cmp, Size::Word, Rm::Register(register(oop)), Oop::FLOAT_TAG as i32);
    }

    /// Sets the overflow flag.
    pub fn arithmetic(&mut self, binary: Binary, result: u8, a: Place, b: Place) {
        let alu = match binary {
            Binary::Add => Some(Alu::Add),
            Binary::Subtract => Some(Alu::Sub),
            Binary::And => Some(Alu::And),
            Binary::Or => Some(Alu::Or),
            Binary::Xor => Some(Alu::Xor),
            _ => None,
        };
        if let (None, Some(factor)) = (alu, Encoder::immediate_of(b)) {
            let a = self.code.rm(a);
            return self.code.encode(0, Size::Word, &[0x69], result, a, &factor.to_le_bytes());
        }
        self.code.load(result, a);
        match (alu, Encoder::immediate_of(b)) {
            (Some(alu), Some(value)) => self.code.alu_immediate(alu, Size::Word, Rm::Register(result), value),
            _ => {
                let b = self.code.rm(b);
                match alu {
                    Some(alu) => self.code.alu(alu, result, b),
                    None => self.code.op(Size::Word, &[0x0F, 0xAF], result, b),
                }
            }
        }
    }

    pub fn checked(&mut self, binary: Binary, result: u8, operands: &[Place], safepoint: Option<usize>) {
        let (a, b) = (operands[0], operands[1]);
        self.arithmetic(binary, result, a, b);
        let exit = self.later(move |this| {
            if a == Place::Register(result) {
                this.arithmetic(
                    if binary == Binary::Add { Binary::Subtract } else { Binary::Add },
                    result,
                    a,
                    b,
                );
            }
            this.stop(safepoint);
        });
        self.code.jump_if(Condition::Overflow, exit);
    }

    fn shift(&mut self, binary: Binary, result: u8, a: Place, count: Place) {
        let shift = match binary {
            Binary::ShiftLeft => Shift::Left,
            Binary::ShiftRight => Shift::RightSigned,
            _ => Shift::Right,
        };
        if let Some(count) = Encoder::immediate_of(count) {
            self.code.load(result, a);
            return self.code.shift(shift, result, count as u32 & 63);
        }
        self.code.load(SCRATCH, a);
        self.code.copy(SCRATCH_2, RCX);
        self.code.load(RCX, count);
        self.code.op(Size::Word, &[0xD3], shift as u8, Rm::Register(SCRATCH));
        self.code.copy(RCX, SCRATCH_2);
        self.code.copy(result, SCRATCH);
    }

    /// These two insist on `rax` and `rdx`, which are put aside meanwhile.
    fn through_rax(&mut self, binary: Binary, result: u8, a: Place, b: Place) {
        self.code.load(SCRATCH, b);
        self.code.copy(SCRATCH_2, RAX);
        self.code.copy(FLOAT_SCRATCH, RDX);
        self.code.load(RAX, a);
        if binary == Binary::Quotient {
            self.code.copy(RDX, RAX);
            self.code.shift(Shift::RightSigned, RDX, 63);
        }
        self.code.op(
            Size::Word,
            &[0xF7],
            if binary == Binary::Quotient { 7 } else { 4 },
            Rm::Register(SCRATCH),
        );
        self.code.copy(SCRATCH, if binary == Binary::Quotient { RAX } else { RDX });
        self.code.copy(RAX, SCRATCH_2);
        self.code.copy(RDX, FLOAT_SCRATCH);
        self.code.copy(result, SCRATCH);
    }

    /// Most values of 64 random bits are large.
    fn box_unsigned(&mut self, result: u8, bits: u8) {
        let largest = self.code.pooled(self.graph.dialect.max_small_integer() as u64);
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
        if !self.graph.dialect.immediate_floats {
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
        if !self.graph.dialect.immediate_floats {
            return self.code.load_rm(result, at(oop, slot_offset(0)));
        }
        let done = self.unbox_if_boxed(result, oop);
        self.decode_float(result, oop);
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
