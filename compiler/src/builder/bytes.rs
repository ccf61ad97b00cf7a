//! Comparing, hashing and searching Strings in optimised code. Most are so short that calling the
//! primitive would cost more than its work.

use simoun_image::header::slot_offset;
use simoun_image::shared::RoutineId;
use simoun_image::{Format, primitive};

use super::sends::Send;
use super::tuning::{LONG_STRINGS, RARELY};
use super::{Builder, Path};
use crate::ir::*;
use crate::maps::ExitReason;
use crate::techniques::Technique;

/// Beyond this many bytes the primitives, which use vectors, are faster at hashing and searching.
const SHORT: i64 = 32;
/// The size of a table that gives each byte its place in an order.
const TABLE: i64 = 256;

impl Builder<'_> {
    /// The module and the name of the routine's named primitive.
    pub(super) fn primitive_name(&self, routine: RoutineId) -> Option<[String; 2]> {
        let (heap, entry) = (self.program.heap(), self.entry(routine));
        let part = |index| heap.text(heap.fetch(heap.fetch(entry.method.get(), 1), index));
        (entry.primitive_number.get() == primitive::NAMED).then(|| Some([part(0)?, part(1)?]))?
    }

    /// Builds the usual case if the routine has one of these primitives, and goes on with the others.
    pub(super) fn try_bytes(&mut self, send: &Send, routine: RoutineId) -> Path {
        if !self.graph.uses(Technique::Bytes) {
            return Ok(());
        }
        let if_doubted = (send.lessons.wrong_guesses > 0).then_some(RARELY);
        let name = self.primitive_name(routine).filter(|[module, _]| module == "MiscPrimitivePlugin");
        match (name.as_ref().map(|[_, name]| name.as_str()), &self.top_values(send.arguments + 1)[..]) {
            (Some("primitiveCompareString"), &[_, left, right, order]) => {
                self.attempt_unless_last(if_doubted, |builder| builder.collate([left, right], order))
            }
            (Some("primitiveStringHash"), &[_, string, initial]) => {
                self.attempt(LONG_STRINGS, |builder| builder.hash_bytes(string, initial))
            }
            (Some("primitiveIndexOfAsciiInString"), &[_, byte, string, start]) => {
                self.attempt(LONG_STRINGS, |builder| builder.find_byte(byte, string, start))
            }
            (None, &[left, right, ref order @ ..])
                if self.entry(routine).primitive_number.get() == primitive::COMPARE_BYTES
                    && order.len() <= 1 =>
            {
                self.attempt_unless_last(if_doubted, |builder| {
                    builder.subtract([left, right], order.first().copied())
                })
            }
            _ => Ok(()),
        }
    }

    fn require_byte_count(&mut self, object: Value) -> Path<Value> {
        self.require_format(object, Format::BYTES)?;
        Ok(self.all_elements(object, Format::BYTES))
    }

    fn byte_at(&mut self, object: Value, index: Value) -> Value {
        let offset = self.with_word(Binary::Add, index, slot_offset(0).into());
        self.add(Op::Load(Width::Byte, Area::Bits), &[object, offset])
    }

    /// Gives `answer` the two numbers that decide the order of two Strings: the places of the first bytes
    /// that differ, or else the sizes. Different bytes with the same place are left to the primitive.
    fn compare_bytes(
        &mut self,
        strings: [Value; 2],
        order: Option<Value>,
        answer: impl Fn(&mut Self, [Value; 2]) -> Path,
    ) -> Path {
        let sizes = [self.require_byte_count(strings[0])?, self.require_byte_count(strings[1])?];
        if let Some(order) = order {
            let (size, wanted) = (self.require_byte_count(order)?, self.graph.word(TABLE));
            self.require_that(size, Relation::Equal, wanted)?;
        }
        let common = self.add(Op::Select(Relation::Less), &[sizes[0], sizes[1], sizes[0], sizes[1]]);
        self.graph[common].representation = Representation::Word;
        let index = self.add(Op::Scan(Scan::Mismatch), &[strings[0], common, strings[1]]);
        self.either(Test::Compare(Relation::Less), &[index, common], |builder, differ| {
            if !differ {
                return answer(builder, sizes);
            }
            let mut places = strings.map(|string| builder.byte_at(string, index));
            if let Some(order) = order {
                places = places.map(|byte| builder.byte_at(order, byte));
                builder.require(
                    Test::Compare(Relation::Equal),
                    &places,
                    false,
                    ExitReason::PrimitiveFailed,
                )?;
            }
            answer(builder, places)
        })
    }

    /// Answers 1, 2 or 3, for less, equal or greater.
    fn collate(&mut self, strings: [Value; 2], order: Value) -> Path {
        self.compare_bytes(strings, Some(order), |builder, [a, b]| {
            let [less, equal, greater] = [1, 2, 3].map(|answer| builder.integer(answer));
            let unequal = builder.select_integer(Relation::Less, [a, b, less, greater]);
            let answer = builder.select_integer(Relation::Equal, [a, b, equal, unequal]);
            builder.answer(4, answer)
        })
    }

    fn select_integer(&mut self, relation: Relation, arguments: [Value; 4]) -> Value {
        let selected = self.add(Op::Select(relation), &arguments);
        (self.graph[selected].known, self.graph[selected].representation) =
            (Type::INTEGER, Representation::Word);
        selected
    }

    /// Answers a number whose sign is the order.
    fn subtract(&mut self, strings: [Value; 2], order: Option<Value>) -> Path {
        self.compare_bytes(strings, order, |builder, [a, b]| {
            let difference = builder.binary(Binary::Subtract, a, b);
            let integer = builder.tag(difference);
            builder.answer_integer(2 + usize::from(order.is_some()), integer, true)
        })
    }

    fn hash_bytes(&mut self, string: Value, initial: Value) -> Path {
        let size = self.require_byte_count(string)?;
        self.require_within(size, 0, SHORT)?;
        self.require_integer(initial)?;
        let initial = self.untag(initial);
        let word = self.add(Op::Scan(Scan::Hash), &[string, size, initial]);
        let hash = self.with_word(Binary::And, word, primitive::HASH_MASK);
        let integer = self.tag(hash);
        self.answer(3, integer)
    }

    fn find_byte(&mut self, byte: Value, string: Value, start: Value) -> Path {
        let size = self.require_byte_count(string)?;
        self.require_within(size, 0, SHORT)?;
        self.require_integer(byte)?;
        self.require_integer(start)?;
        let (byte, start) = (self.untag(byte), self.untag(start));
        self.require_within(start, 1, SHORT + 1)?;
        let from_zero = self.with_word(Binary::Subtract, start, 1);
        let index = self.add(Op::Scan(Scan::Find), &[string, size, byte, from_zero]);
        self.either(Test::Compare(Relation::Less), &[index, size], |builder, is_found| {
            let position =
                if is_found { builder.with_word(Binary::Add, index, 1) } else { builder.graph.word(0) };
            let integer = builder.tag(position);
            builder.answer(4, integer)
        })
    }
}
