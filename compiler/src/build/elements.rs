//! The fast paths of `at:`, `at:put:` and `size`, for a receiver whose format is known.

use simoun_image::header::slot_offset;
use simoun_image::{ClassFormat, ClassIndex, Format, Oop};

use super::{Builder, Path};
use crate::ir::*;
use crate::maps::ExitReason;

/// What the image takes an element for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Element {
    /// An oop, or an unsigned integer.
    Plain,
    Character,
    Signed,
    Float,
}

impl Builder<'_> {
    /// Methods and contexts are indexable too, but in ways of their own.
    pub(super) fn indexable_shape(&self, receiver: Type) -> Option<ClassFormat> {
        let shape = self
            .shape_of(receiver)
            .filter(|shape| shape.kind.is_indexable() && !shape.kind.is_method() && !receiver.is_float())?;
        Some(ClassFormat { named: if shape.kind.is_pointers() { shape.named } else { 0 }, ..shape })
    }

    fn element_count(&mut self, object: Value, shape: ClassFormat) -> Value {
        let all = self.compute(Op::ElementCount(shape.kind.element_shift() as u8), &[object]);
        self.with_word(Binary::Subtract, all, shape.named as i64)
    }

    pub(super) fn size(&mut self, known: Type) -> Path {
        let Some(shape) = self.indexable_shape(known) else { return Err(self.inapplicable()) };
        let count = self.element_count(self.top(0), shape);
        let size = self.tag(count);
        self.answer_integer(1, size, true)
    }

    /// Checks the index, and answers the element's offset, width and area.
    fn locate(
        &mut self,
        [object, index]: [Value; 2],
        known: Type,
        element: Element,
    ) -> Path<(Value, Width, Area)> {
        let shape = self.indexable_shape(known);
        let width = shape.and_then(|shape| match (shape.kind, element) {
            (kind, Element::Plain) if kind.is_pointers() => Some(Width::Oop),
            (_, Element::Character) if !self.graph.dialect.immediate_characters => None,
            (Format::BYTES, Element::Plain | Element::Character) => Some(Width::Byte),
            (Format::SHORTS, Element::Plain | Element::Character) => Some(Width::Short),
            (Format::WORDS, Element::Plain | Element::Character) => Some(Width::Word32),
            (Format::WORDS, Element::Signed) => Some(Width::Signed32),
            (Format::WORDS, Element::Float) => Some(Width::Float32),
            (Format::DOUBLE_WORDS, Element::Float) => Some(Width::Float64),
            (Format::DOUBLE_WORDS, Element::Plain) => Some(Width::Word64),
            _ => None,
        });
        let Some((shape, width)) = shape.zip(width) else { return Err(self.inapplicable()) };
        self.require_integer(index)?;
        let (count, shift) = (self.element_count(object, shape), i64::from(shape.kind.element_shift()));
        let offset = if shift == i64::from(Oop::TAG_BITS) {
            // The tagged index is already the offset, but for a constant.
            let first = Oop::small(1).bits() as i64;
            let (from_zero, bytes) = (
                self.with_word(Binary::Subtract, index, first),
                self.with_word(Binary::ShiftLeft, count, shift),
            );
            self.require_that(from_zero, Relation::Below, bytes)?;
            self.with_word(Binary::Add, index, i64::from(slot_offset(shape.named)) - first)
        } else {
            let raw = self.untag(index);
            let from_zero = self.with_word(Binary::Subtract, raw, 1);
            self.require_that(from_zero, Relation::Below, count)?;
            let scaled = self.with_word(Binary::ShiftLeft, raw, shift);
            self.with_word(Binary::Add, scaled, i64::from(slot_offset(0)) - (1 << shift))
        };
        let area = match shape.kind {
            Format::WEAK => Area::Volatile,
            kind if kind.is_pointers() => Area::Element,
            _ => Area::Bits,
        };
        Ok((offset, width, area))
    }

    pub(super) fn at(&mut self, known: Type, element: Element) -> Path {
        let object = self.top(1);
        let (offset, width, area) = self.locate([object, self.top(0)], known, element)?;
        let (loaded, dialect) = (self.add(Op::Load(width, area), &[object, offset]), self.graph.dialect);
        let answer = match (width, element) {
            (Width::Oop, _) => loaded,
            (_, Element::Float) => return self.answer_float(2, loaded),
            (_, Element::Character) => {
                self.require_within(loaded, 0, Oop::MAX_CHARACTER.into())?;
                self.tag_as(loaded, ClassIndex::CHARACTER)
            }
            _ => {
                let low = if element == Element::Signed { dialect.min_small_integer() } else { 0 };
                self.require_within(loaded, low, dialect.max_small_integer())?;
                self.tag(loaded)
            }
        };
        self.answer(2, answer)
    }

    pub(super) fn at_put(&mut self, known: Type, element: Element) -> Path {
        let (object, value) = (self.top(2), self.top(0));
        let (offset, width, area) = self.locate([object, self.top(1)], known, element)?;
        self.require(Test::IsGuarded, &[object], false, ExitReason::PrimitiveFailed)?;
        let stored = match (width, element) {
            (Width::Oop, _) => {
                self.store_oop(area, object, offset, value);
                return self.answer(3, value);
            }
            (_, Element::Float) => {
                self.require(Test::IsFloat, &[value], true, ExitReason::WrongClass)?;
                self.compute(Op::Unbox, &[value])
            }
            _ => {
                self.require_class(
                    value,
                    if element == Element::Character {
                        ClassIndex::CHARACTER
                    } else {
                        ClassIndex::SMALL_INTEGER
                    },
                )?;
                let (raw, range) = (self.untag(value), width.range());
                self.require_within(
                    raw,
                    range.low.max(if width == Width::Word64 { 0 } else { i64::MIN }),
                    range.high,
                )?;
                raw
            }
        };
        self.add(Op::Store(width, area), &[object, offset, stored]);
        self.answer(3, value)
    }
}
