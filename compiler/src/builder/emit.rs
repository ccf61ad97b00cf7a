//! Adding nodes, folded on the way in, and the vocabulary of tags that the other files write in.

use simoun_image::header::slot_offset;
use simoun_image::shared::{FALSE_OFFSET, TRUE_OFFSET};
use simoun_image::{ClassIndex, Header, Oop};

use super::{Builder, MAX_NODES};
use crate::ir::*;
use crate::request::Refusal;
use crate::techniques::Technique;

const TAG: i64 = Oop::INTEGER_TAG as i64;

impl Builder<'_> {
    pub(super) fn add(&mut self, op: Op, arguments: &[Value]) -> Value {
        let origin = Origin { scope: self.current().scope, pc: self.current().pc as u32 };
        let value = self.graph.node(op, arguments, origin);
        self.graph[self.here.block].nodes.push(value);
        if self.is_optimising && op.trusts() != Trusts::Nothing {
            self.graph[value].proofs = self.proofs_for(op, arguments);
        }
        if matches!(op.effect(), Effect::Calls | Effect::Writes(Area::Bits)) {
            self.last_write = value;
        }
        if self.graph.nodes.len() > MAX_NODES {
            self.refuse(Refusal::TooLarge);
        }
        value
    }

    pub(super) fn compute(&mut self, op: Op, arguments: &[Value]) -> Value {
        if let Some(contents) = self.graph.contents_of(op, arguments[0])
            && arguments[0] > self.last_write
        {
            return contents;
        }
        match self.graph.fold(op, arguments) {
            Folded::To(value) => value,
            Folded::Into(op, arguments) => self.compute(op, &arguments),
            Folded::Not => self.add(op, arguments),
        }
    }

    pub(super) fn binary(&mut self, binary: Binary, a: Value, b: Value) -> Value {
        self.compute(Op::Binary(binary), &[a, b])
    }

    pub(super) fn with_word(&mut self, binary: Binary, a: Value, word: i64) -> Value {
        let b = self.graph.word(word);
        self.binary(binary, a, b)
    }

    pub(super) fn load(&mut self, width: Width, area: Area, base: Value, offset: i64) -> Value {
        let offset = self.graph.word(offset);
        self.add(Op::Load(width, area), &[base, offset])
    }

    pub(super) fn load_slot(&mut self, area: Area, object: Value, index: usize) -> Value {
        self.load(Width::Oop, area, object, slot_offset(index).into())
    }

    pub(super) fn load_field(&mut self, object: Value, index: usize) -> Value {
        let area = self.field_area(object, index);
        self.load_slot(area, object, index)
    }

    /// Objects of different classes share no variable, and optimised code is told when one changes class.
    pub(super) fn field_area(&mut self, object: Value, index: usize) -> Area {
        let (Type::Class(class), true) = (self.type_of(object), self.graph.uses(Technique::Aliases)) else {
            return Area::Field(index as u16);
        };
        let position = self.owners.iter().position(|&each| each == class).unwrap_or_else(|| {
            self.owners.push(class);
            self.owners.len() - 1
        });
        Area::FieldOf { owner: (position % Area::OWNERS) as u8, index: index as u16 }
    }

    /// As the header has it: `Header::OVERFLOW_SLOTS` for any more than that.
    pub(super) fn short_slot_count(&mut self, object: Value) -> Value {
        self.load(Width::Byte, Area::Immutable, object, (Header::SLOTS_SHIFT / 8).into())
    }

    /// With the write barrier, unless the value is one that no collection moves or frees.
    pub(super) fn store_oop(&mut self, area: Area, object: Value, offset: Value, value: Value) {
        self.add(Op::Store(Width::Oop, area), &[object, offset, value]);
        if !self.type_of(value).is_immediate() && !matches!(self.graph[value].op, Op::Special(_)) {
            let is_near = self
                .graph
                .word_of(offset)
                .is_some_and(|offset| offset < slot_offset(simoun_image::UNCARDED_SLOTS).into());
            self.add(Op::Barrier { marks_card: !is_near }, &[object, offset, value]);
        }
    }

    pub(super) fn store_slot(&mut self, area: Area, object: Value, index: usize, value: Value) {
        let offset = self.graph.word(slot_offset(index).into());
        self.store_oop(area, object, offset, value);
    }

    pub(super) fn nil(&mut self) -> Value {
        self.literal(self.program.heap().nil())
    }

    pub(super) fn boolean(&mut self, value: bool) -> Value {
        self.literal(self.program.heap().boolean(value))
    }

    pub(super) fn boolean_of(&self, value: Value) -> Option<bool> {
        match self.graph[value].op {
            Op::Special(offset @ (FALSE_OFFSET | TRUE_OFFSET)) => Some(offset == TRUE_OFFSET),
            _ => None,
        }
    }

    pub(super) fn integer(&mut self, value: i64) -> Value {
        self.graph.word(Oop::small(value).bits() as i64)
    }

    /// Any oop as a constant. Only optimised code is told when a literal changes class.
    pub(super) fn literal(&mut self, oop: Oop) -> Value {
        let (heap, oop) = (self.program.heap(), self.program.heap().follow(oop));
        let (class, distance) = (heap.class_index(oop), oop.bits().wrapping_sub(heap.nil().bits()));
        let op = match oop.is_immediate() {
            true => Op::Word(oop.bits() as i64),
            false if distance <= TRUE_OFFSET as u64 => Op::Special(distance as i32),
            false => Op::Literal(self.literal_index(oop)),
        };
        let value = self.graph.constant(op);
        if self.is_optimising || !matches!(op, Op::Literal(_)) {
            self.graph[value].known = Type::Class(class);
        }
        value
    }

    pub(super) fn literal_index(&mut self, oop: Oop) -> u16 {
        if self.literals.len() == u16::MAX.into() {
            self.refuse(Refusal::TooLarge);
            return 0;
        }
        *self.literal_indices.entry(oop).or_insert_with(|| {
            self.literals.push(oop);
            self.literals.len() as u16 - 1
        })
    }

    /// Says that a word which has just been computed is an immediate of this class. That rests on
    /// what has been required of its operands.
    pub(super) fn as_immediate(&mut self, word: Value, class: ClassIndex) -> Value {
        let is_new = word.0 as usize + 1 == self.graph.nodes.len();
        if is_new && matches!(self.graph[word].op, Op::Binary(_) | Op::Checked(_)) {
            self.graph[word].known = Type::Class(class);
            if self.is_optimising {
                include(&mut self.graph[word].proofs, self.here.required.iter().copied());
            }
        }
        word
    }

    pub(super) fn as_integer(&mut self, word: Value) -> Value {
        self.as_immediate(word, ClassIndex::SMALL_INTEGER)
    }

    /// The raw integer must fit.
    pub(super) fn tag_as(&mut self, raw: Value, class: ClassIndex) -> Value {
        let shifted = self.with_word(Binary::ShiftLeft, raw, Oop::TAG_BITS.into());
        let tagged = self.with_word(Binary::Add, shifted, class.0.into());
        self.as_immediate(tagged, class)
    }

    pub(super) fn tag(&mut self, raw: Value) -> Value {
        self.tag_as(raw, ClassIndex::SMALL_INTEGER)
    }

    pub(super) fn untag(&mut self, immediate: Value) -> Value {
        self.with_word(Binary::ShiftRight, immediate, Oop::TAG_BITS.into())
    }

    /// A SmallInteger's value times eight.
    pub(super) fn without_tag(&mut self, integer: Value) -> Value {
        self.with_word(Binary::Add, integer, -TAG)
    }

    pub(super) fn with_tag(&mut self, eightfold: Value) -> Value {
        let tagged = self.with_word(Binary::Add, eightfold, TAG);
        self.as_integer(tagged)
    }
}
