//! Loops over the bytes of an object.

use simoun_image::header::slot_offset;
use simoun_image::primitive::HASH_MULTIPLIER;

use super::emit::{Emitter, register};
use super::encode::*;
use crate::backend::Place;
use crate::ir::Scan;

impl Emitter<'_> {
    pub fn scan(&mut self, scan: Scan, result: u8, operands: &[Place]) {
        let [object, count, other] = [0, 1, 2].map(|index| register(operands[index]));
        let (index, step, first) = match scan {
            Scan::Mismatch => (result, 8, None),
            Scan::Hash => (SCRATCH_2, 1, None),
            Scan::Find => (result, 1, Some(register(operands[3]))),
        };
        let [again, done] = [(); 2].map(|()| self.code.label());
        let element = |object| indexed(Some(object), index, 0, slot_offset(0));
        match first {
            Some(first) => self.code.copy(index, first),
            None => self.code.load_word(index, 0),
        }
        if scan == Scan::Hash {
            self.code.copy(result, other);
        }
        self.code.alu(Alu::Cmp, index, Rm::Register(count));
        self.code.jump_if(Condition::GreaterOrEqual, done);
        self.code.bind(again);
        match scan {
            // An object is whole words, and a difference in its padding lies past the count.
            Scan::Mismatch => {
                let differs = self.later(move |this| {
                    this.code.bsf(SCRATCH, Rm::Register(SCRATCH));
                    this.code.shift(Shift::Right, SCRATCH, 3);
                    this.code.alu(Alu::Add, index, Rm::Register(SCRATCH));
                    this.code.jump(done);
                });
                self.code.load_rm(SCRATCH, element(object));
                self.code.alu(Alu::Xor, SCRATCH, element(other));
                self.code.jump_if(Condition::NotEqual, differs);
            }
            Scan::Hash => {
                self.code.movzx(Size::Byte, SCRATCH, element(object));
                self.code.alu(Alu::Add, result, Rm::Register(SCRATCH));
                self.code.imul_immediate(result, Rm::Register(result), HASH_MULTIPLIER as i32);
            }
            Scan::Find => {
                self.code.movzx(Size::Byte, SCRATCH, element(object));
                self.code.alu(Alu::Cmp, SCRATCH, Rm::Register(other));
                self.code.jump_if(Condition::Equal, done);
            }
        }
        self.code.alu_immediate(Alu::Add, Size::Word, Rm::Register(index), step);
        self.code.alu(Alu::Cmp, index, Rm::Register(count));
        self.code.jump_if(Condition::Less, again);
        self.code.bind(done);
    }
}
