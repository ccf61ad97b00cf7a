//! Making objects, copying their slots, reading their headers, and the write barrier.

use simoun_image::header::{footprint, slot_offset};
use simoun_image::shared::Shared;
use simoun_image::{CARD_SHIFT, Header, Oop, UNCARDED_SLOTS, card, frame, shared_offset};

use super::emit::{Emitter, register};
use super::encode::*;
use super::instruction::Object;
use crate::backend::Place;
use crate::ir::{Op, Shape};

const EDEN_TOP: Rm = at(NIL, shared_offset!(eden_top));

impl Emitter<'_> {
    pub fn object(&mut self, which: Object, result: u8, operands: &[Place]) {
        match (which, operands) {
            (Object::Barrier { marks_card }, &[object, offset, value]) => {
                self.barrier(register(object), marks_card.then_some(offset), register(value))
            }
            (Object::Copy { has_odd_bytes }, &[to, to_offset, from, from_offset, bytes]) => {
                self.copy(result, [to, to_offset, from, from_offset, bytes].map(register), has_odd_bytes);
            }
            (Object::Allocate(shape), _) => self.allocate(result, shape, operands),
            (Object::AllocateFilled, &[header, slots, filler]) => {
                self.allocate_filled(result, header, register(slots), register(filler))
            }
            (Object::Marry(shape), _) => {
                let (slot, married) = (at(RBP, 8 * frame::CONTEXT as i32), self.code.label());
                self.code.load_rm(result, slot);
                self.code.test(result);
                self.code.jump_if(Condition::NotEqual, married);
                self.allocate(result, shape, operands);
                self.code.store_register(slot, result);
                self.code.bind(married);
            }
            (Object::ElementCount(shift), &[object]) => {
                self.element_count(result, register(object), shift.into())
            }
            (Object::Follow, &[oop]) => {
                self.code.load(result, oop);
                self.follow(result);
            }
            (Object::ClassIndex, &[oop]) => {
                self.code.test_byte(Rm::Register(register(oop)), Oop::TAG_MASK);
                let done = self.rarely(Condition::NotEqual, move |this| {
                    this.code.load(result, oop);
                    this.code.alu_immediate(Alu::And, Size::Half, Rm::Register(result), Oop::TAG_MASK as i32);
                });
                self.load_class_index(result, register(oop));
                self.code.bind(done);
            }
            _ => unreachable!("its rule gives it other operands"),
        }
    }

    /// Counts up to zero from the ends of both ranges: by words, and then by the bytes left.
    fn copy(&mut self, index: u8, [to, to_offset, from, from_offset, bytes]: [u8; 5], has_odd_bytes: bool) {
        for (end, object, offset) in [(SCRATCH_2, to, to_offset), (SCRATCH, from, from_offset)] {
            self.code.lea(end, indexed(Some(object), offset, 0, 0));
            self.code.alu(Alu::Add, end, Rm::Register(bytes));
        }
        self.code.load_word(index, 0);
        self.code.alu(Alu::Sub, index, Rm::Register(bytes));
        // The data passes through a register that is put back afterwards.
        self.code.copy(FLOAT_SCRATCH, to);
        for (size, step) in
            [(Size::Word, 8), (Size::Byte, 1)].into_iter().take(1 + usize::from(has_odd_bytes))
        {
            let (again, done) = (self.code.label(), self.code.label());
            let element = |end| indexed(Some(end), index, 0, 0);
            self.code.alu_immediate(Alu::Cmp, Size::Word, Rm::Register(index), -step);
            self.code.jump_if(Condition::Greater, done);
            self.code.bind(again);
            self.code.movzx(size, to, element(SCRATCH));
            self.code.store_sized(size, element(SCRATCH_2), Place::Register(to));
            self.code.alu_immediate(Alu::Add, Size::Word, Rm::Register(index), step);
            self.code.alu_immediate(Alu::Cmp, Size::Word, Rm::Register(index), -step);
            self.code.jump_if(Condition::LessOrEqual, again);
            self.code.bind(done);
        }
        self.code.copy(to, FLOAT_SCRATCH);
    }

    /// Everything young lies below nil. Does what `Heap::note_store` does.
    fn barrier(&mut self, object: u8, carded_offset: Option<Place>, value: u8) {
        const FLAGS: i32 = 3;
        const TOP: Rm = at(NIL, shared_offset!(remembered_top));
        let done = self.code.label();
        self.code.alu(Alu::Cmp, object, Rm::Register(NIL));
        self.code.jump_if(Condition::Below, done);
        self.jump_if_immediate(value, done);
        self.code.alu(Alu::Cmp, value, at(NIL, shared_offset!(barrier_limit)));
        let remember = self.later(move |this| {
            let add_object = this.code.label();
            if let Some(offset) = carded_offset {
                let (uncarded, is_young) = (this.code.label(), this.code.label());
                this.code.load(SCRATCH, offset);
                this.code.alu_immediate(
                    Alu::Cmp,
                    Size::Word,
                    Rm::Register(SCRATCH),
                    slot_offset(UNCARDED_SLOTS),
                );
                this.code.jump_if(Condition::Below, uncarded);
                this.code.lea(SCRATCH_2, indexed(Some(object), SCRATCH, 0, 1));
                this.code.copy(SCRATCH, SCRATCH_2);
                this.code.shift(Shift::Right, SCRATCH, CARD_SHIFT);
                this.code.alu(Alu::Add, SCRATCH, at(NIL, shared_offset!(card_bias)));
                this.code.alu(Alu::Cmp, value, Rm::Register(NIL));
                this.code.jump_if(Condition::Below, is_young);
                this.code.alu_immediate(Alu::Or, Size::Byte, at(SCRATCH, 0), card::HAS_OLD.into());
                this.code.bind(is_young);
                this.code.test_byte(at(SCRATCH, 0), card::REMEMBERED.into());
                this.code.jump_if(Condition::NotEqual, done);
                this.code.alu_immediate(Alu::Or, Size::Byte, at(SCRATCH, 0), card::REMEMBERED.into());
                this.code.load_rm(SCRATCH, TOP);
                this.code.store_register(at(SCRATCH, 0), SCRATCH_2);
                this.code.lea(SCRATCH, at(SCRATCH, 8));
                this.code.jump(add_object);
                this.code.bind(uncarded);
            }
            let bit = Header::REMEMBERED >> (8 * FLAGS);
            this.code.test_byte(at(object, FLAGS), bit);
            this.code.jump_if(Condition::NotEqual, done);
            this.code.alu_immediate(Alu::Or, Size::Byte, at(object, FLAGS), bit as i32);
            this.code.load_rm(SCRATCH, TOP);
            this.code.bind(add_object);
            this.code.store_register(at(SCRATCH, 0), object);
            this.code.lea(SCRATCH, at(SCRATCH, 8));
            this.code.store_register(TOP, SCRATCH);
            this.code.alu(Alu::Cmp, SCRATCH, at(NIL, shared_offset!(remembered_limit)));
            this.code.jump_if(Condition::Below, done);
            this.trip();
            this.code.jump(done);
        });
        self.code.jump_if(Condition::Below, remember);
        self.code.bind(done);
    }

    fn trip(&mut self) {
        self.code.store_immediate(Size::Short, at(NIL, shared_offset!(stack_limit)), Shared::TRIPPED.into());
    }

    /// The new top of eden is in the scratch register. Eden has slack, so going past its limit only
    /// asks for a scavenge at the next check.
    fn move_eden_top(&mut self) {
        self.code.store_register(EDEN_TOP, SCRATCH);
        self.code.alu(Alu::Cmp, SCRATCH, at(NIL, shared_offset!(eden_limit)));
        self.detour(Condition::AboveOrEqual, |this| this.trip());
    }

    pub fn allocate(&mut self, result: u8, shape: Shape, fields: &[Place]) {
        self.code.load_rm(result, EDEN_TOP);
        self.code.lea(SCRATCH, at(result, footprint(shape.slots.into()) as i32));
        self.move_eden_top();
        let header = Header::new(shape.class, shape.format, shape.slots.into());
        self.code.store(at(result, 0), Place::Constant(Op::Word(header.0 as i64)));
        fields
            .iter()
            .enumerate()
            .for_each(|(index, &field)| self.code.store(at(result, slot_offset(index)), field));
    }

    fn allocate_filled(&mut self, result: u8, header: Place, slots: u8, filler: u8) {
        let again = self.code.label();
        self.code.load_rm(result, EDEN_TOP);
        self.code.lea(SCRATCH, indexed(Some(result), slots, 3, slot_offset(0)));
        self.move_eden_top();
        self.code.store(at(result, 0), header);
        self.code.copy(SCRATCH, slots);
        self.code.bind(again);
        self.code.store_register(indexed(Some(result), SCRATCH, 3, 0), filler);
        self.code.alu_immediate(Alu::Sub, Size::Half, Rm::Register(SCRATCH), 1);
        self.code.jump_if(Condition::NotEqual, again);
    }

    fn element_count(&mut self, result: u8, object: u8, element_shift: u32) {
        self.code.movzx(Size::Byte, result, at(object, Header::SLOTS_SHIFT as i32 / 8));
        self.code.alu_immediate(Alu::Cmp, Size::Half, Rm::Register(result), Header::OVERFLOW_SLOTS as i32);
        self.detour(Condition::Equal, move |this| {
            this.code.load_rm(result, at(object, -8));
            this.code.shift(Shift::Left, result, 8);
            this.code.shift(Shift::Right, result, 8);
        });
        if let per_word_shift @ 1.. = 3 - element_shift {
            self.code.shift(Shift::Left, result, per_word_shift);
            self.code.movzx(Size::Byte, SCRATCH, at(object, Header::FORMAT_SHIFT as i32 / 8));
            self.code.alu_immediate(Alu::And, Size::Half, Rm::Register(SCRATCH), (1 << per_word_shift) - 1);
            self.code.alu(Alu::Sub, result, Rm::Register(SCRATCH));
        }
    }
}
