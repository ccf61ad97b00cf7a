//! The fast paths of the hot primitives. Each is for receivers of one class, and falls back on the
//! primitive's definition in the VM. Optimised code has them inline, and a site of quick code links
//! to one that has been compiled on its own.

use simoun_image::bytecode::SpecialSelector::{self, *};
use simoun_image::layout::{Special, behavior};
use simoun_image::{ClassFormat, ClassIndex, Format, Header, Oop, primitive, shared_offset};

use super::arithmetic::Kind;
use super::elements::Element;
use super::tuning::MIXED_OPERANDS;
use super::{Builder, Failure, Path};
use crate::ir::{Area, Arguments, Binary, Op, Proof, Relation, Test, Type, Value, Width};
use crate::maps::ExitReason;
use crate::request::Refusal;

/// An Array of a constant size up to this is made slot by slot, so that escape analysis can see it.
const SMALL_ARRAY: usize = 16;
/// Objects with more slots than this are left to the VM.
const LARGEST_OBJECT: usize = Header::OVERFLOW_SLOTS - 1;

#[derive(Clone, Copy)]
enum FastPath {
    Integers(SpecialSelector),
    Floats(SpecialSelector),
    Quotient,
    BitXor,
    MakePoint,
    AsFloat,
    Truncated,
    SquareRoot,
    HashMultiply,
    At(Element),
    AtPut(Element),
    Size,
    Replace,
    ObjectAt,
    SpecialObjects,
    New,
    NewWithSize,
    ShallowCopy,
    IdentityHash,
    Identical(bool),
    Class,
    AsCharacter,
    CodePoint,
    Temporary,
    Slot,
    StackPointer,
}

/// For a count of values: the primitive works on the last.
const ANY: usize = 0;

/// The fast path, and how many values it takes. Mirror forms take more, and have none.
#[rustfmt::skip]
fn fast_path_of(number: u16) -> Option<(FastPath, usize)> {
    use primitive::*;
    const IN_ORDER: [SpecialSelector; 12] =
        [Add, Subtract, Less, Greater, LessOrEqual, GreaterOrEqual, Equal, NotEqual, Multiply, Divide, Modulo, FloorDivide];
    let of_boxed_float = number.checked_sub(SMALL_FLOAT_OFFSET).filter(|it| (FLOAT_ADD..=FLOAT_EXP).contains(it));
    Some(match of_boxed_float.unwrap_or(number) {
        which @ ADD..=FLOOR_DIVIDE       => (FastPath::Integers(IN_ORDER[usize::from(which - ADD)]), 2),
        QUOTIENT                         => (FastPath::Quotient, 2),
        BIT_AND                          => (FastPath::Integers(BitAnd), 2),
        BIT_OR                           => (FastPath::Integers(BitOr), 2),
        BIT_XOR                          => (FastPath::BitXor, 2),
        BIT_SHIFT                        => (FastPath::Integers(BitShift), 2),
        MAKE_POINT                       => (FastPath::MakePoint, 2),
        AS_FLOAT                         => (FastPath::AsFloat, 1),
        which @ FLOAT_ADD..=FLOAT_DIVIDE => (FastPath::Floats(IN_ORDER[usize::from(which - FLOAT_ADD)]), 2),
        FLOAT_TRUNCATED                  => (FastPath::Truncated, 1),
        FLOAT_SQUARE_ROOT                => (FastPath::SquareRoot, 1),
        AT                               => (FastPath::At(Element::Plain), 2),
        AT_PUT                           => (FastPath::AtPut(Element::Plain), 3),
        SIZE                             => (FastPath::Size, 1),
        CHARACTER_AT                     => (FastPath::At(Element::Character), 2),
        CHARACTER_AT_PUT                 => (FastPath::AtPut(Element::Character), 3),
        OBJECT_AT                        => (FastPath::ObjectAt, 2),
        NEW                              => (FastPath::New, 1),
        NEW_WITH_SIZE                    => (FastPath::NewWithSize, 2),
        INST_VAR_AT | SLOT_AT            => (FastPath::Slot, 2),
        INST_VAR_AT_PUT | SLOT_AT_PUT    => (FastPath::Slot, 3),
        IDENTITY_HASH | CLASS_HASH       => (FastPath::IdentityHash, 1),
        SET_STACK_POINTER                => (FastPath::StackPointer, 2),
        REPLACE                          => (FastPath::Replace, 5),
        IDENTICAL | NOT_IDENTICAL        => (FastPath::Identical(number == IDENTICAL), 2),
        CLASS                            => (FastPath::Class, ANY),
        SPECIAL_OBJECTS                  => (FastPath::SpecialObjects, 1),
        SHORT_AT                         => (FastPath::At(Element::Sample), 2),
        SHORT_AT_PUT                     => (FastPath::AtPut(Element::Sample), 3),
        SHALLOW_COPY                     => (FastPath::ShallowCopy, 1),
        HASH_MULTIPLY                    => (FastPath::HashMultiply, 1),
        SIGNED_AT                        => (FastPath::At(Element::Signed), 2),
        SIGNED_AT_PUT                    => (FastPath::AtPut(Element::Signed), 3),
        AS_CHARACTER                     => (FastPath::AsCharacter, ANY),
        IMMEDIATE_AS_INTEGER             => (FastPath::CodePoint, 1),
        CONTEXT_AT                       => (FastPath::Temporary, 2),
        CONTEXT_AT_PUT                   => (FastPath::Temporary, 3),
        FLOAT_AT                         => (FastPath::At(Element::Float), 2),
        FLOAT_AT_PUT                     => (FastPath::AtPut(Element::Float), 3),
        _ => return None,
    })
}

pub fn has_fast_path(number: u16) -> bool {
    fast_path_of(number).is_some()
}

impl Builder<'_> {
    pub(super) fn build_fast_path(&mut self, class: ClassIndex) {
        let (number, count) =
            (self.entry(self.root()).primitive_number.get(), self.entry(self.root()).argument_count() + 1);
        self.here.values = self.parameters(count);
        self.literal(self.program.heap().class_at(class));
        // The site has checked the class, and nothing here can change it.
        self.graph[self.here.values[0]].known = Type::Class(class);
        self.failure = Failure::Primitive;
        _ = self.fast_path(number, count, Type::Class(class));
        if self.graph.nodes.iter().all(|node| node.op != Op::Return) {
            self.refuse(Refusal::NoFastPath);
        }
    }

    /// Whether failing is part of this primitive's ordinary work, and so no reason to leave the code.
    pub(super) fn often_fails(&mut self, number: u16, count: usize, receiver: Type) -> bool {
        let shape = self.shape_of(receiver);
        match fast_path_of(number) {
            Some((FastPath::AsCharacter, _)) => !self.graph.dialect.immediate_characters,
            Some((_, expected)) if expected != count && expected != ANY => true,
            Some((FastPath::NewWithSize, _)) => self
                .graph
                .word_of(self.top(0))
                .is_none_or(|size| !(1..=SMALL_ARRAY as i64).contains(&(size >> 3))),
            Some((FastPath::New, _)) => {
                self.class_described_by(receiver).is_none_or(|(.., shape)| shape.kind > Format::FIXED)
            }
            Some((
                FastPath::IdentityHash | FastPath::Replace | FastPath::Temporary | FastPath::StackPointer,
                _,
            )) => true,
            Some((FastPath::At(Element::Plain) | FastPath::Size | FastPath::ObjectAt, _))
                if self.is_method(receiver) =>
            {
                false
            }
            Some((FastPath::ObjectAt | FastPath::Slot, _)) => true,
            Some((FastPath::ShallowCopy, _)) => shape.is_none_or(|shape| shape.kind > Format::FIXED),
            Some((FastPath::At(_) | FastPath::AtPut(_) | FastPath::Size, _)) => {
                self.indexable_shape(receiver).is_none()
            }
            Some((
                FastPath::Integers(_) | FastPath::Quotient | FastPath::BitXor | FastPath::HashMultiply,
                _,
            )) => receiver != Type::INTEGER,
            _ => false,
        }
    }

    /// What the primitive answers if it succeeds, where the fast path knows that and a call would not.
    pub(super) fn usual_answer(&mut self, number: u16, count: usize, receiver: Type) -> Option<Type> {
        match fast_path_of(number).filter(|&(_, expected)| expected == count)?.0 {
            FastPath::NewWithSize => {
                self.class_described_by(receiver).map(|(_, class, _)| Type::Class(class))
            }
            FastPath::ShallowCopy | FastPath::Replace => self.indexable_shape(receiver).and(Some(receiver)),
            FastPath::IdentityHash => Some(Type::INTEGER),
            _ => None,
        }
    }

    /// The optimiser could not tell which loads and stores meet a slot whose index is not constant.
    pub(super) fn has_only_its_own_fast_path(&self, number: u16, count: usize) -> bool {
        matches!(fast_path_of(number), Some((FastPath::Slot, expected)) if expected == count)
            && self.graph.word_of(self.top(count - 2)).is_none()
    }

    pub(super) fn shape_of(&self, receiver: Type) -> Option<ClassFormat> {
        let (Type::Class(class), heap) = (receiver, self.program.heap()) else { return None };
        heap.class_format(heap.class_at(class)).filter(|_| !class.is_immediate() && !class.is_context())
    }

    pub(super) fn inapplicable(&mut self) -> super::Ended {
        self.fail(ExitReason::PrimitiveFailed)
    }

    /// The receiver and the arguments are the top `count` values.
    pub(super) fn fast_path(&mut self, number: u16, count: usize, known: Type) -> Path {
        let Some((path, _)) =
            fast_path_of(number).filter(|&(_, expected)| expected == count || expected == ANY)
        else {
            return Err(self.inapplicable());
        };
        let (receiver, last) = (self.top(count - 1), self.top(0));
        match path {
            FastPath::Integers(which) => self.on_numbers(which, [Kind::Integer; 2]),
            FastPath::Floats(which) => {
                self.attempt(MIXED_OPERANDS, |builder| builder.on_numbers(which, [Kind::Float; 2]))?;
                self.on_numbers(which, [Kind::Float, Kind::Integer])
            }
            FastPath::At(Element::Plain) if self.is_method(known) => self.bytecode_at(),
            FastPath::ObjectAt if self.is_method(known) => self.object_at(),
            FastPath::Replace => self.replace(known),
            FastPath::SpecialObjects => {
                let array = self.literal(self.program.heap().special_objects());
                self.answer(1, array)
            }
            FastPath::At(element) => self.at(known, element),
            FastPath::AtPut(element) => self.at_put(known, element),
            FastPath::Size => self.size(known),
            FastPath::New | FastPath::NewWithSize => self.instantiate(known, count),
            FastPath::ShallowCopy if self.indexable_shape(known).is_some() => self.copy_elements(known),
            FastPath::ShallowCopy => self.shallow_copy(known),
            FastPath::Identical(expected) => {
                self.answer_test(2, Test::Identical, &[receiver, last], expected)
            }
            FastPath::Class => self.answer_class(count),
            FastPath::Temporary => self.access_temporary(known, count),
            FastPath::Slot => self.access_slot(known, count),
            FastPath::StackPointer => self.set_stack_pointer(known),
            FastPath::MakePoint => self.make_point(),
            FastPath::IdentityHash if self.shape_of(known).is_some() => self.identity_hash(receiver),
            FastPath::AsCharacter if self.graph.dialect.immediate_characters => {
                self.require_integer(last)?;
                let code = self.untag(last);
                self.require_within(code, 0, Oop::MAX_CHARACTER.into())?;
                let character = self.tag_as(code, ClassIndex::CHARACTER);
                self.answer(count, character)
            }
            FastPath::CodePoint => {
                self.require_class(receiver, ClassIndex::CHARACTER)?;
                let code = self.untag(receiver);
                let integer = self.tag(code);
                self.answer(1, integer)
            }
            FastPath::Truncated | FastPath::SquareRoot => self.float_function(path, receiver),
            FastPath::IdentityHash | FastPath::AsCharacter | FastPath::ObjectAt => Err(self.inapplicable()),
            _ => self.integer_function(path, receiver, last, count),
        }
    }

    fn integer_function(&mut self, path: FastPath, receiver: Value, last: Value, count: usize) -> Path {
        self.require_integer(receiver)?;
        self.require_integer(last)?;
        let (a, b) = (self.untag(receiver), self.untag(last));
        let result = match path {
            FastPath::AsFloat => {
                let float = self.compute(Op::IntegerToFloat, &[a]);
                return self.answer_float(1, float);
            }
            FastPath::BitXor => {
                let eightfold = self.without_tag(last);
                self.binary(Binary::Xor, receiver, eightfold)
            }
            FastPath::Quotient => {
                let zero = self.graph.word(0);
                self.require_that(zero, Relation::Less, b)?;
                let quotient = self.binary(Binary::Quotient, a, b);
                self.tag(quotient)
            }
            _ => {
                let product = self.with_word(Binary::Multiply, a, primitive::HASH_MULTIPLIER);
                let hash = self.with_word(Binary::And, product, primitive::HASH_MASK);
                self.tag(hash)
            }
        };
        self.answer_integer(count, result, false)
    }

    fn float_function(&mut self, path: FastPath, receiver: Value) -> Path {
        self.require(Test::IsFloat, &[receiver], true, ExitReason::WrongClass)?;
        let float = self.compute(Op::Unbox, &[receiver]);
        if let FastPath::SquareRoot = path {
            let zero = self.graph.constant(Op::Double(0));
            self.require(
                Test::CompareFloats(Relation::Less),
                &[float, zero],
                false,
                ExitReason::PrimitiveFailed,
            )?;
            let root = self.compute(Op::SquareRoot, &[float]);
            return self.answer_float(1, root);
        }
        // The least SmallInteger itself is left to the primitive. NaN fails both tests.
        let bound = self.graph.dialect.min_small_integer() as f64;
        let [low, high] = [bound, -bound].map(|end| self.graph.constant(Op::Double(end.to_bits())));
        for pair in [[low, float], [float, high]] {
            self.require(Test::CompareFloats(Relation::Less), &pair, true, ExitReason::PrimitiveFailed)?;
        }
        let raw = self.compute(Op::Truncate, &[float]);
        let integer = self.tag(raw);
        self.answer(1, integer)
    }

    fn make_point(&mut self) -> Path {
        let coordinates = self.top_values(2);
        for &coordinate in &coordinates {
            if self.type_of(coordinate) != Type::INTEGER && !self.type_of(coordinate).is_float() {
                self.require(Test::IsNumber, &[coordinate], true, ExitReason::PrimitiveFailed)?;
            }
        }
        let class = self.program.heap().special(Special::ClassPoint);
        let Some(index) = self.program.class_index(class) else { return Err(self.inapplicable()) };
        self.literal(class);
        let point = self.allocate(index, Format::FIXED, &coordinates);
        self.answer(2, point)
    }

    /// A hash of zero has yet to be assigned.
    fn identity_hash(&mut self, object: Value) -> Path {
        let half = self.load(Width::Word32, Area::Volatile, object, (Header::HASH_SHIFT / 8).into());
        let (hash, zero) = (self.with_word(Binary::And, half, Header::HASH_MASK as i64), self.graph.word(0));
        self.require_that(zero, Relation::Less, hash)?;
        let visible = match self.graph.dialect.is_spur() {
            true => hash,
            false => self.with_word(Binary::And, hash, self.graph.dialect.hash_mask().into()),
        };
        let integer = self.tag(visible);
        self.answer(1, integer)
    }

    pub(super) fn answer_class(&mut self, count: usize) -> Path {
        let class = match self.type_of(self.top(0)) {
            Type::Class(class) => self.literal(self.program.heap().class_at(class)),
            _ => {
                let (object, nil) = (self.compute(Op::Follow, &[self.top(0)]), self.nil());
                let (index, table) = (
                    self.add(Op::ClassIndex, &[object]),
                    self.load(Width::Word64, Area::Volatile, nil, shared_offset!(class_table).into()),
                );
                let offset = self.with_word(Binary::ShiftLeft, index, 3);
                // Every object's class is in the table.
                self.rely_on([Proof::Given]);
                self.add(Op::Load(Width::Oop, Area::Volatile), &[table, offset])
            }
        };
        self.answer(count, class)
    }

    /// The class that is the one instance of a metaclass, with its index and its format.
    fn class_described_by(&mut self, metaclass: Type) -> Option<(Oop, ClassIndex, ClassFormat)> {
        let (Type::Class(metaclass), heap) = (metaclass, self.program.heap()) else { return None };
        let class = heap.sole_instance(heap.class_at(metaclass))?;
        let shape = heap.class_format(class).filter(|shape| shape.named <= LARGEST_OBJECT)?;
        let index = self
            .program
            .class_index(class)
            .filter(|&index| !index.is_context() && index != ClassIndex::BOXED_FLOAT)?;
        (!index.is_immediate()).then_some((class, index, shape))
    }

    fn instantiate(&mut self, metaclass: Type, count: usize) -> Path {
        let suits = |&(.., shape): &(Oop, ClassIndex, ClassFormat)| match shape.kind {
            Format::EMPTY | Format::FIXED => count == 1,
            kind => {
                count == 2
                    && (kind.is_bits() || matches!(kind, Format::INDEXABLE | Format::FIXED_AND_INDEXABLE))
            }
        };
        let Some((class, index, shape)) = self.class_described_by(metaclass).filter(suits) else {
            return Err(self.inapplicable());
        };
        let (receiver, constant, format) = (
            self.top(count - 1),
            self.literal(class),
            self.literal(self.program.heap().fetch(class, behavior::FORMAT)),
        );
        self.require_that(receiver, Relation::Equal, constant)?;
        let format_now = self.load_field(constant, behavior::FORMAT);
        self.require_that(format_now, Relation::Equal, format)?;

        let size = if count == 1 {
            Some(0)
        } else {
            self.graph.word_of(self.top(0)).and_then(|bits| Oop::immediate(bits as u64)?.as_index())
        };
        let object = match size.filter(|&size| {
            size <= SMALL_ARRAY && shape.kind.is_pointers() && shape.named + size <= LARGEST_OBJECT
        }) {
            Some(size) => {
                let fields = Arguments::from_elem(self.nil(), shape.named + size);
                self.allocate(index, shape.kind, &fields)
            }
            None => self.allocate_sized(index, shape)?,
        };
        self.answer(count, object)
    }

    /// The size is on top.
    fn allocate_sized(&mut self, class: ClassIndex, shape: ClassFormat) -> Path<Value> {
        let (named, spare_shift) = (
            if shape.kind.is_pointers() { shape.named as i64 } else { 0 },
            3 - i64::from(shape.kind.element_shift()),
        );
        self.require_integer(self.top(0))?;
        let size = self.untag(self.top(0));
        self.require_within(size, 0, ((LARGEST_OBJECT as i64) << spare_shift) - named)?;
        let (elements, spare) = (self.with_word(Binary::Add, size, named), (1 << spare_shift) - 1);
        let padded = self.with_word(Binary::Add, elements, spare);
        let slots = self.with_word(Binary::ShiftRight, padded, spare_shift);
        let counted = self.with_word(Binary::ShiftLeft, slots, Header::SLOTS_SHIFT.into());
        let mut header = self.with_word(Binary::Or, counted, Header::new(class, shape.kind, 0).0 as i64);
        if spare > 0 {
            let complement = self.with_word(Binary::Xor, padded, spare);
            let unused = self.with_word(Binary::And, complement, spare);
            let in_format = self.with_word(Binary::ShiftLeft, unused, Header::FORMAT_SHIFT.into());
            header = self.binary(Binary::Or, header, in_format);
        }
        let filler = if shape.kind.is_pointers() { self.nil() } else { self.graph.word(0) };
        // Even an empty object has one word.
        let less_one = self.with_word(Binary::Subtract, slots, 1);
        let if_empty = self.with_word(Binary::ShiftRightUnsigned, less_one, 63);
        let words = self.binary(Binary::Add, slots, if_empty);
        let object = self.add(Op::AllocateFilled, &[header, words, filler]);
        self.graph[object].known = if self.is_optimising { Type::Class(class) } else { Type::Unknown };
        Ok(object)
    }

    fn shallow_copy(&mut self, known: Type) -> Path {
        const LARGEST_COPY: usize = 16;
        let shape =
            self.shape_of(known).filter(|shape| shape.kind <= Format::FIXED && shape.named <= LARGEST_COPY);
        let (Some(shape), Type::Class(class), original) = (shape, known, self.top(0)) else {
            return Err(self.inapplicable());
        };
        let fields: Arguments = (0..shape.named).map(|index| self.load_field(original, index)).collect();
        let copy = self.allocate(class, shape.kind, &fields);
        self.answer(1, copy)
    }
}
