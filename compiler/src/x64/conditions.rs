//! Tests, each fused with its jump.

use dynasmrt::DynamicLabel;
use simoun_image::header::slot_offset;
use simoun_image::{ClassIndex, Header, Oop};

use super::allocate::Place;
use super::emit::{Emitter, register};
use super::encode::*;
use crate::ir::{Boxed, Relation, Test};

impl Emitter<'_> {
    /// Falls through if the test answers `expected`, and jumps to `otherwise` if not.
    pub fn test(&mut self, test: Test, operands: &[Place], expected: bool, otherwise: DynamicLabel) {
        let done = self.code.label();
        let (if_true, if_false) = if expected { (done, otherwise) } else { (otherwise, done) };
        // Each arm leaves the answer in the flags, unless it has jumped with it.
        let holds = match test {
            Test::Compare(relation) => self.compare(relation, operands[0], operands[1]),
            Test::AnyBits => {
                let (word, bits) = (self.code.rm(operands[0]), Encoder::immediate_of(operands[1]));
                self.code.test_byte(word, bits.expect("the builder tests for constant bits") as u64);
                Condition::NotEqual
            }
            Test::CompareFloats(relation) => {
                // Swapped, so that an unordered pair reads as false.
                self.code.sse(0x66, 0x2E, register(operands[1]), Rm::Register(register(operands[0])));
                match relation {
                    Relation::Less | Relation::Below => Condition::Above,
                    Relation::LessOrEqual => Condition::AboveOrEqual,
                    Relation::Equal => {
                        self.code.jump_if(Condition::Parity, if_false);
                        Condition::Equal
                    }
                }
            }
            Test::Overflows(binary) => {
                self.arithmetic(binary, SCRATCH, operands[0], operands[1]);
                Condition::Overflow
            }
            Test::IsGuarded => {
                self.code.test_byte(at(register(operands[0]), 2), Header::GUARDED >> 16);
                Condition::NotEqual
            }
            Test::IsIntact => unreachable!("it has become a test of each slot"),
            Test::IsYoung => {
                self.code.alu(Alu::Cmp, register(operands[0]), Rm::Register(NIL));
                Condition::Below
            }
            Test::IsUnsigned => {
                let (value, large) = (register(operands[0]), Boxed::Unsigned.shape());
                let small = self.later(move |this| {
                    this.code.op(Size::Word, &[0x85], value, Rm::Register(value));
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
            Test::HasClass(class) if class.is_immediate() => {
                self.code.test_byte(Rm::Register(register(operands[0])), class.0.into());
                Condition::NotEqual
            }
            Test::HasClass(class) => self.has_heap_class(register(operands[0]), class, if_false),
            Test::IsFloat | Test::IsNumber => {
                let (value, tags) = (
                    register(operands[0]),
                    Oop::FLOAT_TAG | if test == Test::IsNumber { Oop::INTEGER_TAG } else { 0 },
                );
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
            Test::Identical => {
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

    fn compare(&mut self, relation: Relation, a: Place, b: Place) -> Condition {
        let is_swapped = Encoder::immediate_of(a).is_some() && Encoder::immediate_of(b).is_none();
        let (a, b) = if is_swapped { (b, a) } else { (a, b) };
        let left = self.code.rm(a);
        match (left, Encoder::immediate_of(b)) {
            (_, Some(value)) => self.code.alu_immediate(Alu::Cmp, Size::Word, left, value),
            (Rm::Register(left), None) => {
                let right = self.code.rm(b);
                self.code.alu(Alu::Cmp, left, right);
            }
            _ => self.code.op(Size::Word, &[0x39], register(b), left),
        }
        match (relation, is_swapped) {
            (Relation::Equal, _) => Condition::Equal,
            (Relation::Less, false) => Condition::Less,
            (Relation::Less, true) => Condition::Greater,
            (Relation::LessOrEqual, false) => Condition::LessOrEqual,
            (Relation::LessOrEqual, true) => Condition::GreaterOrEqual,
            (Relation::Below, false) => Condition::Below,
            (Relation::Below, true) => Condition::Above,
        }
    }

    pub fn jump_if_immediate(&mut self, value: u8, label: DynamicLabel) {
        self.code.test_byte(Rm::Register(value), Oop::TAG_MASK);
        self.code.jump_if(Condition::NotEqual, label);
    }

    pub fn load_class_index(&mut self, to: u8, object: u8) {
        self.code.op(Size::Half, &[0x8B], to, at(object, 0));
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
