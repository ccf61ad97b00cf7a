//! Tests, each fused with its jump.

use dynasmrt::DynamicLabel;
use simoun_image::header::slot_offset;
use simoun_image::{ClassIndex, Header, Oop};

use super::emit::{Emitter, immediate, register};
use super::encode::*;
use super::instruction::Check;
use crate::backend::Place;
use crate::ir::Boxed;

impl Emitter<'_> {
    /// Falls through if the check answers `expected`, and jumps to `otherwise` if not.
    pub fn check(&mut self, check: Check, operands: &[Place], expected: bool, otherwise: DynamicLabel) {
        let done = self.code.label();
        let (if_true, if_false) = if expected { (done, otherwise) } else { (otherwise, done) };
        // Each arm leaves the answer in the flags, unless it has jumped with it.
        let holds = match check {
            Check::Cmp(holds) => self.compare(operands[0], operands[1], holds),
            Check::CmpSwapped(holds) => self.compare(operands[1], operands[0], holds),
            Check::TestByte => {
                let word = self.code.rm(operands[0]);
                self.code.test_byte(word, immediate(operands[1]) as u64);
                Condition::NotEqual
            }
            Check::Ucomisd(holds) => {
                self.code.sse(Sse::Ucomisd, register(operands[1]), Rm::Register(register(operands[0])));
                if holds == Condition::Equal {
                    self.code.jump_if(Condition::Parity, if_false);
                }
                holds
            }
            Check::Overflow(alu) => {
                self.arithmetic(alu, SCRATCH, operands[0], operands[1]);
                Condition::Overflow
            }
            Check::Guarded => {
                self.code.test_byte(at(register(operands[0]), 2), Header::GUARDED >> 16);
                Condition::NotEqual
            }
            Check::Young => {
                self.code.alu(Alu::Cmp, register(operands[0]), Rm::Register(NIL));
                Condition::Below
            }
            Check::Unsigned => {
                let (value, large) = (register(operands[0]), Boxed::Unsigned.shape());
                let small = self.later(move |this| {
                    this.code.test(value);
                    this.code.jump_if(Condition::Sign, if_false);
                    this.code.jump(if_true);
                });
                self.code.test_byte(Rm::Register(value), Oop::INTEGER_TAG);
                self.code.jump_if(Condition::NotEqual, small);
                self.jump_if_immediate(value, if_false);
                let shape_bits = Header::CLASS_MASK
                    | Header::FORMAT_MASK << Header::FORMAT_SHIFT
                    | 0xFF << Header::SLOTS_SHIFT;
                let [mask, wanted] =
                    [shape_bits, Header::new(large.class, large.format, large.slots.into()).0]
                        .map(|bits| self.code.pooled(bits));
                self.code.load_rm(SCRATCH, at(value, 0));
                self.code.alu(Alu::And, SCRATCH, mask);
                self.code.alu(Alu::Cmp, SCRATCH, wanted);
                Condition::Equal
            }
            Check::Tag(tag) => {
                self.code.test_byte(Rm::Register(register(operands[0])), tag);
                Condition::NotEqual
            }
            Check::Class(class) => self.has_heap_class(register(operands[0]), class, if_false),
            Check::TagOrBoxedFloat(tags) => {
                let value = register(operands[0]);
                self.code.test_byte(Rm::Register(value), tags);
                if expected {
                    let boxed = self.later(move |this| {
                        let holds = this.has_heap_class(value, ClassIndex::BOXED_FLOAT, if_false);
                        this.code.jump_if(holds, if_true);
                        this.code.jump(if_false);
                    });
                    self.code.jump_if(Condition::Equal, boxed);
                    return self.code.bind(done);
                }
                self.code.jump_if(Condition::NotEqual, if_true);
                self.has_heap_class(value, ClassIndex::BOXED_FLOAT, if_false)
            }
            Check::IdenticalToSettled => {
                let (value, settled) = (register(operands[0]), self.code.rm(operands[1]));
                self.code.alu(Alu::Cmp, value, settled);
                self.code.jump_if(Condition::Equal, if_true);
                self.jump_if_immediate(value, if_false);
                let forwarded = self.later(move |this| {
                    this.code.copy(SCRATCH, value);
                    this.follow(SCRATCH);
                    this.code.alu(Alu::Cmp, SCRATCH, settled);
                    this.code.jump_if(Condition::Equal, if_true);
                    this.code.jump(if_false);
                });
                self.code.test_half(at(value, 0), Header::NOT_FORWARDER);
                self.code.jump_if(Condition::Equal, forwarded);
                if expected {
                    self.code.jump(otherwise);
                }
                return self.code.bind(done);
            }
            Check::Identical => {
                self.identical([register(operands[0]), register(operands[1])], if_true, if_false);
                if expected {
                    self.code.jump(otherwise);
                }
                return self.code.bind(done);
            }
        };
        self.code.jump_if(holds.negated_if(expected), otherwise);
        self.code.bind(done);
    }

    pub fn select(&mut self, holds: Condition, result: u8, operands: &[Place]) {
        let &[a, b, if_holds, otherwise] = operands else { unreachable!("its rule gives it four") };
        self.compare(a, b, holds);
        let is_there = if_holds == Place::Register(result);
        let (first, second) = if is_there { (if_holds, otherwise) } else { (otherwise, if_holds) };
        self.code.load(result, first);
        let second = self.code.rm(second);
        self.code.cmov(holds.negated_if(is_there), result, second);
    }

    fn compare(&mut self, a: Place, b: Place, holds: Condition) -> Condition {
        let left = self.code.rm(a);
        match (left, Encoder::immediate_of(b)) {
            (_, Some(value)) => self.code.alu_immediate(Alu::Cmp, Size::Word, left, value),
            (Rm::Register(left), None) => {
                let right = self.code.rm(b);
                self.code.alu(Alu::Cmp, left, right);
            }
            _ => self.code.compare_memory(left, register(b)),
        }
        holds
    }

    pub fn jump_if_immediate(&mut self, value: u8, label: DynamicLabel) {
        self.code.test_byte(Rm::Register(value), Oop::TAG_MASK);
        self.code.jump_if(Condition::NotEqual, label);
    }

    pub fn load_class_index(&mut self, to: u8, object: u8) {
        self.code.movzx(Size::Half, to, at(object, 0));
        self.code.alu_immediate(Alu::And, Size::Half, Rm::Register(to), Header::CLASS_MASK as i32);
    }

    fn has_heap_class(&mut self, value: u8, class: ClassIndex, if_immediate: DynamicLabel) -> Condition {
        self.jump_if_immediate(value, if_immediate);
        self.load_class_index(SCRATCH, value);
        self.code.alu_immediate(Alu::Cmp, Size::Half, Rm::Register(SCRATCH), class.0 as i32);
        Condition::Equal
    }

    /// Falls through if they differ. Nothing is forwarded to an immediate for long, so one of those
    /// settles it.
    fn identical(&mut self, [a, b]: [u8; 2], if_true: DynamicLabel, if_false: DynamicLabel) {
        self.code.alu(Alu::Cmp, a, Rm::Register(b));
        self.code.jump_if(Condition::Equal, if_true);
        self.code.copy(SCRATCH, a);
        self.code.alu(Alu::Or, SCRATCH, Rm::Register(b));
        self.jump_if_immediate(SCRATCH, if_false);
        let forwarded = self.later(move |this| {
            for (copy, original) in [(SCRATCH, a), (SCRATCH_2, b)] {
                this.code.copy(copy, original);
                this.follow(copy);
            }
            this.code.alu(Alu::Cmp, SCRATCH, Rm::Register(SCRATCH_2));
            this.code.jump_if(Condition::Equal, if_true);
            this.code.jump(if_false);
        });
        for object in [a, b] {
            self.code.test_half(at(object, 0), Header::NOT_FORWARDER);
            self.code.jump_if(Condition::Equal, forwarded);
        }
    }

    /// Replaces the oop in a register with the object that it has become.
    pub fn follow(&mut self, oop: u8) {
        let (again, done) = (self.code.label(), self.code.label());
        let forwarded = self.later(move |this| {
            this.code.load_rm(oop, at(oop, slot_offset(0)));
            this.code.jump(again);
        });
        self.code.bind(again);
        self.jump_if_immediate(oop, done);
        self.code.test_half(at(oop, 0), Header::NOT_FORWARDER);
        self.code.jump_if(Condition::Equal, forwarded);
        self.code.bind(done);
    }
}
