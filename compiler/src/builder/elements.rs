//! The fast paths of `at:`, `at:put:` and `size`, for a receiver whose format is known.

use simoun_image::header::slot_offset;
use simoun_image::layout::{Special, character};
use simoun_image::{ClassFormat, ClassIndex, Format, Header, MethodHeader, Oop};

use super::{Builder, Ended, Path};
use crate::ir::*;
use crate::maps::ExitReason;

/// What the image takes an element for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Element {
    /// An oop, or an unsigned integer.
    Plain,
    Character,
    Signed,
    /// Sixteen signed bits, of which a SoundBuffer has two in each word.
    Sample,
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

    /// Only where a method's indices are its byte offsets.
    pub(super) fn is_method(&self, receiver: Type) -> bool {
        self.graph.dialect.word_size == size_of::<Oop>()
            && self.shape_of(receiver).is_some_and(|shape| shape.kind.is_method())
    }

    /// The raw index on top, and how many slots of the method below it hold its header and literals.
    fn index_into_method(&mut self) -> Path<(Value, Value)> {
        self.require_integer(self.top(0))?;
        let header = self.load_slot(Area::Element, self.top(1), 0);
        let fields = self.untag(header);
        let literals =
            self.with_word(Binary::And, fields, MethodHeader(Oop::small(-1)).literal_count() as i64);
        Ok((self.untag(self.top(0)), self.with_word(Binary::Add, literals, 1)))
    }

    pub(super) fn object_at(&mut self) -> Path {
        let (index, slots) = self.index_into_method()?;
        let from_zero = self.with_word(Binary::Subtract, index, 1);
        self.require_that(from_zero, Relation::Below, slots)?;
        let offset = self.with_word(Binary::ShiftLeft, index, 3);
        let object = self.add(Op::Load(Width::Oop, Area::Element), &[self.top(1), offset]);
        self.answer(2, object)
    }

    pub(super) fn bytecode_at(&mut self) -> Path {
        let ((index, slots), method) = (self.index_into_method()?, self.top(1));
        let (before, size) =
            (self.with_word(Binary::ShiftLeft, slots, 3), self.compute(Op::ElementCount(0), &[method]));
        self.require_that(before, Relation::Less, index)?;
        self.require_that(index, Relation::LessOrEqual, size)?;
        let offset = self.with_word(Binary::Add, index, i64::from(slot_offset(0)) - 1);
        let byte = self.add(Op::Load(Width::Byte, Area::Bits), &[method, offset]);
        let integer = self.tag(byte);
        self.answer(2, integer)
    }

    /// `replaceFrom:to:with:startingAt:` of a few bytes, or of a few slots of a young Array. For
    /// those the call would cost more than the copy.
    pub(super) fn replace(&mut self, known: Type) -> Path {
        const MOST_BYTES: i64 = 512;
        let shape = self
            .indexable_shape(known)
            .filter(|shape| matches!(shape.kind, Format::BYTES | Format::INDEXABLE));
        let (Some(shape), &[to, first, last, from, start]) = (shape, &self.top_values(5)[..]) else {
            return Err(self.inapplicable());
        };
        let (shift, failed) = (i64::from(shape.kind.element_shift()), ExitReason::PrimitiveFailed);
        self.require_format(from, shape.kind)?;
        self.require(Test::Compare(Relation::Equal), &[to, from], false, failed)?;
        self.require(Test::IsGuarded, &[to], false, failed)?;
        if shape.kind.is_pointers() {
            self.require(Test::IsYoung, &[to], true, failed)?;
        }
        [first, last, start].into_iter().try_for_each(|index| self.require_integer(index))?;
        let [first, last, start] = [first, last, start].map(|index| self.untag(index));
        let span = self.binary(Binary::Subtract, last, first);
        let count = self.with_word(Binary::Add, span, 1);
        self.require_within(count, 0, MOST_BYTES >> shift)?;
        let mut arguments = Arguments::new();
        for (object, index) in [(to, first), (from, start)] {
            let (skipped, zero) = (self.with_word(Binary::Subtract, index, 1), self.graph.word(0));
            let (end, size) = (self.binary(Binary::Add, skipped, count), self.element_count(object, shape));
            self.require_that(zero, Relation::LessOrEqual, skipped)?;
            self.require_that(end, Relation::LessOrEqual, size)?;
            let bytes = self.with_word(Binary::ShiftLeft, skipped, shift);
            arguments.extend([object, self.with_word(Binary::Add, bytes, slot_offset(0).into())]);
        }
        arguments.push(self.with_word(Binary::ShiftLeft, count, shift));
        self.add(Op::Copy(if shape.kind.is_pointers() { Area::Element } else { Area::Bits }), &arguments);
        self.answer(5, to)
    }

    /// The object holds nothing but elements of this kind.
    pub(super) fn require_format(&mut self, object: Value, kind: Format) -> Path {
        if self.indexable_shape(self.type_of(object)) == Some(ClassFormat { kind, named: 0 }) {
            self.rely_on_types(&[object]);
            return Ok(());
        }
        let [tags, wanted] = [Oop::TAG_MASK as i64, kind.0.into()].map(|word| self.graph.word(word));
        self.require(Test::AnyBits, &[object, tags], false, ExitReason::PrimitiveFailed)?;
        let byte = self.load(Width::Byte, Area::Immutable, object, (Header::FORMAT_SHIFT / 8).into());
        let unused = (8 >> kind.element_shift()) - 1;
        let actual = self.with_word(Binary::And, byte, (Header::FORMAT_MASK & !unused) as i64);
        self.require_that(actual, Relation::Equal, wanted)
    }

    /// `pointsTo:`, where it asks whether a short literal Array holds an immediate. Otherwise does nothing.
    pub(super) fn try_literal_includes(&mut self) -> Path {
        const MOST_ELEMENTS: usize = 12;
        let (array, wanted) = (self.top(1), self.top(0));
        let Op::Literal(index) = self.graph[array].op else { return Ok(()) };
        let size = self.program.heap().array(self.literals[index as usize]).map(<[Oop]>::len);
        let Some(size) = size.filter(|&size| size <= MOST_ELEMENTS && self.type_of(wanted).is_immediate())
        else {
            return Ok(());
        };
        for index in 0..size {
            let element = self.load_slot(Area::Element, array, index);
            let (is_equal, differs) =
                self.branch(Test::Compare(Relation::Equal), &[element, wanted], true, 0.9);
            let yes = self.boolean(true);
            _ = is_equal.and_then(|()| self.answer(2, yes));
            self.here = differs.ok_or(Ended)?;
        }
        let no = self.boolean(false);
        self.answer(2, no)
    }

    /// `shallowCopy` of a short Array or of a few bits.
    pub(super) fn copy_elements(&mut self, known: Type) -> Path {
        const MOST_SLOTS: i64 = 64;
        let shape =
            self.indexable_shape(known).filter(|it| it.kind.is_bits() || it.kind == Format::INDEXABLE);
        let (Some(shape), Type::Class(class), original) = (shape, known, self.top(0)) else {
            return Err(self.inapplicable());
        };
        let slots = self.short_slot_count(original);
        self.require_within(slots, 1, MOST_SLOTS)?;
        let whole = self.load(Width::Word64, Area::Immutable, original, 0);
        let kept =
            Header::CLASS_MASK | Header::FORMAT_MASK << Header::FORMAT_SHIFT | 0xFF << Header::SLOTS_SHIFT;
        let (header, nil) = (self.with_word(Binary::And, whole, kept as i64), self.nil());
        let copy = self.add(Op::AllocateFilled, &[header, slots, nil]);
        self.graph[copy].known = if self.is_optimising { Type::Class(class) } else { Type::Unknown };
        let (first, bytes) =
            (self.graph.word(slot_offset(0).into()), self.with_word(Binary::ShiftLeft, slots, 3));
        let area = if shape.kind.is_pointers() { Area::Element } else { Area::Bits };
        self.add(Op::Copy(area), &[copy, first, original, first, bytes]);
        self.answer(1, copy)
    }

    /// Where an image without immediate characters has one for each byte.
    fn character_table(&self) -> Option<Oop> {
        let heap = self.program.heap();
        let table = heap.special(Special::CharacterTable);
        (!heap.dialect.immediate_characters && heap.array(table)?.len() > u8::MAX.into()).then_some(table)
    }

    fn element_count(&mut self, object: Value, shape: ClassFormat) -> Value {
        let all = self.all_elements(object, shape.kind);
        self.with_word(Binary::Subtract, all, shape.named as i64)
    }

    /// Named variables included. A literal changes size only by `become:`, which invalidates the code.
    pub(super) fn all_elements(&mut self, object: Value, kind: Format) -> Value {
        let heap = self.program.heap();
        if let Op::Literal(index) = self.graph[object].op
            && let literal = self.literals[index as usize]
            && heap.format_of(literal).is_some_and(|format| format.kind() == kind)
        {
            return self.graph.word(heap.element_count(literal) as i64);
        }
        self.compute(Op::ElementCount(kind.element_shift() as u8), &[object])
    }

    pub(super) fn size(&mut self, known: Type) -> Path {
        let as_bytes = self.is_method(known).then_some(ClassFormat { kind: Format::BYTES, named: 0 });
        let Some(shape) = self.indexable_shape(known).or(as_bytes) else { return Err(self.inapplicable()) };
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
            (kind, Element::Character) if !self.graph.dialect.immediate_characters => {
                (kind == Format::BYTES && self.character_table().is_some()).then_some(Width::Byte)
            }
            (Format::BYTES, Element::Plain | Element::Character) => Some(Width::Byte),
            (Format::SHORTS, Element::Plain | Element::Character) => Some(Width::Short),
            (Format::WORDS, Element::Plain | Element::Character) => Some(Width::Word32),
            (Format::WORDS, Element::Signed) => Some(Width::Signed32),
            (Format::WORDS | Format::SHORTS, Element::Sample) => Some(Width::Signed16),
            (Format::WORDS, Element::Float) => Some(Width::Float32),
            (Format::DOUBLE_WORDS, Element::Float) => Some(Width::Float64),
            (Format::DOUBLE_WORDS, Element::Plain) => Some(Width::Word64),
            _ => None,
        });
        let Some((shape, width)) = shape.zip(width) else { return Err(self.inapplicable()) };
        self.require_integer(index)?;
        let whole = i64::from(shape.kind.element_shift());
        let (count, shift) =
            (self.element_count(object, shape), if element == Element::Sample { 1 } else { whole });
        let count = self.with_word(Binary::ShiftLeft, count, whole - shift);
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

    /// `instVarAt:` or `instVarAt:put:`, by how many values it takes, for a named variable.
    pub(super) fn access_slot(&mut self, known: Type, count: usize) -> Path {
        let (object, index) = (self.top(count - 1), self.top(count - 2));
        let named = self.shape_of(known).filter(|shape| shape.kind == Format::FIXED).map(|shape| shape.named);
        let Some(named) = named.filter(|&named| named > 0) else { return Err(self.inapplicable()) };
        self.require_integer(index)?;
        let raw = self.untag(index);
        self.require_within(raw, 1, named as i64)?;
        // Images read the instances of a class that is changing shape this way, so the object has the last word.
        let slots = self.compute(Op::ElementCount(Format::FIXED.element_shift() as u8), &[object]);
        self.require_that(raw, Relation::LessOrEqual, slots)?;
        let area = self.graph.word_of(raw).map_or(Area::Volatile, |raw| Area::Field(raw as u16 - 1));
        let offset = self.with_word(Binary::ShiftLeft, raw, 3);
        self.access(area, [object, offset], count)
    }

    /// Answers the oop there or, of three values, stores the last.
    pub(super) fn access(&mut self, area: Area, [object, offset]: [Value; 2], count: usize) -> Path {
        let value = if count == 2 {
            self.add(Op::Load(Width::Oop, area), &[object, offset])
        } else {
            self.require(Test::IsGuarded, &[object], false, ExitReason::PrimitiveFailed)?;
            self.store_oop(area, object, offset, self.top(0));
            self.top(0)
        };
        self.answer(count, value)
    }

    pub(super) fn at(&mut self, known: Type, element: Element) -> Path {
        let object = self.top(1);
        let (offset, width, area) = self.locate([object, self.top(0)], known, element)?;
        let (loaded, dialect) = (self.add(Op::Load(width, area), &[object, offset]), self.graph.dialect);
        let answer = match (width, element, self.character_table()) {
            (Width::Oop, ..) => loaded,
            (_, Element::Float, _) => return self.answer_float(2, loaded),
            (_, Element::Character, Some(table)) => {
                let (table, scaled) = (self.literal(table), self.with_word(Binary::ShiftLeft, loaded, 3));
                let offset = self.with_word(Binary::Add, scaled, slot_offset(0).into());
                self.add(Op::Load(Width::Oop, Area::Element), &[table, offset])
            }
            (_, Element::Character, None) => {
                self.require_within(loaded, 0, Oop::MAX_CHARACTER.into())?;
                self.tag_as(loaded, ClassIndex::CHARACTER)
            }
            _ => {
                let low = if element == Element::Plain { 0 } else { dialect.min_small_integer() };
                self.require_within(loaded, low, dialect.max_small_integer())?;
                self.tag(loaded)
            }
        };
        self.answer(2, answer)
    }

    pub(super) fn at_put(&mut self, known: Type, element: Element) -> Path {
        let (object, value) = (self.top(2), self.top(0));
        if self.indexable_shape(known).is_none() {
            return Err(self.inapplicable());
        }
        // This comes first so as not to rest on the index, which would keep it inside a loop.
        self.require(Test::IsGuarded, &[object], false, ExitReason::PrimitiveFailed)?;
        let (offset, width, area) = self.locate([object, self.top(1)], known, element)?;
        let stored = match (width, element) {
            (Width::Oop, _) => {
                self.store_oop(area, object, offset, value);
                return self.answer(3, value);
            }
            (_, Element::Character) if !self.graph.dialect.immediate_characters => {
                self.require_class(value, ClassIndex::BOXED_CHARACTER)?;
                let code = self.load_field(value, character::VALUE);
                // Without its low eight bits, it has to be the SmallInteger zero.
                let rest = self.with_word(Binary::And, code, !(i64::from(u8::MAX) << Oop::TAG_BITS));
                let zero = self.integer(0);
                self.require_that(rest, Relation::Equal, zero)?;
                self.untag(code)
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
