//! Reading and writing contexts. One that is married to a frame is the VM's business. One that is
//! single, as the debugger's simulator uses by the million, is nearly an ordinary object.

use simoun_image::header::slot_offset;
use simoun_image::layout::context;
use simoun_image::shared::{Entry, Service};
use simoun_image::{ClassIndex, Oop};

use super::{Builder, Path};
use crate::ir::*;
use crate::maps::{ActivationMap, ExitReason};

const IS_INTEGER: Test = Test::HasClass(ClassIndex::SMALL_INTEGER);
const STACK_POINTER: Area = Area::Field(context::STACK_POINTER as u16);

impl Builder<'_> {
    /// Handling an exception writes to the temporaries of `ensure:` and its kin while they wait for
    /// a call. This lets the VM do so in place. A loop has no phis for what only the image changes.
    pub(super) fn expose_temporaries(&mut self, consumed: usize) {
        let entry = self.entry(self.root());
        let is_marked = entry.has(Entry::IS_UNWIND | Entry::IS_HANDLER);
        if is_marked && self.activations.len() == 1 && self.current().body.loops.is_empty() {
            let first = ActivationMap::STACK + entry.argument_count();
            let end = first + usize::from(entry.local_count.get());
            for index in first..end.min(self.here.values.len() - consumed) {
                self.here.values[index] = self.add(Op::Variable, &[self.here.values[index]]);
            }
        }
    }

    /// Builds the case of a receiver that is a context with a frame, and goes on with the others.
    pub(super) fn read_if_married(&mut self, index: usize) -> Path {
        self.if_context(true, |builder, receiver| {
            let arguments = [receiver, builder.integer(index as i64)];
            let value = builder.call(Op::Service(Service::ReadField), &arguments, 0);
            builder.answer(0, value)
        })
    }

    /// As `read_if_married`, for a store of the top value.
    pub(super) fn write_if_married(&mut self, index: usize, pop: bool) -> Path {
        // An integer for a sender would read as a frame pointer, and a stack pointer uncovers slots.
        let is_plain = match index {
            context::SENDER => self.top(0) == self.nil(),
            _ => index != context::STACK_POINTER,
        };
        self.if_context(is_plain, |builder, receiver| {
            let arguments = [receiver, builder.integer(index as i64), builder.top(0)];
            builder.call(Op::Service(Service::WriteField), &arguments, pop.into());
            builder.drop_top(pop)
        })
    }

    fn if_context(&mut self, only_if_married: bool, build: impl Fn(&mut Self, Value) -> Path) -> Path {
        let (receiver, is_spur) = (self.receiver(), self.graph.dialect.is_spur());
        let block_context = (!is_spur).then_some(ClassIndex::BLOCK_CONTEXT);
        std::iter::once(ClassIndex::CONTEXT).chain(block_context).try_for_each(|class| {
            self.attempt(0.5, |builder| {
                builder.require_class(receiver, class)?;
                if only_if_married && is_spur {
                    let sender = builder.sender_of(receiver);
                    let (is_married, single) = builder.branch(IS_INTEGER, &[sender], true, 0.5);
                    builder.fail_along(single, ExitReason::Interpreted);
                    is_married?;
                }
                build(builder, receiver)
            })
        })
    }

    fn sender_of(&mut self, activation: Value) -> Value {
        self.load_field(activation, context::SENDER)
    }

    /// Answers its raw stack pointer. Before Spur, a context's slots may be temporaries of this code.
    fn require_single(&mut self, activation: Value, known: Type) -> Path<Value> {
        if known != Type::Class(ClassIndex::CONTEXT) || !self.graph.dialect.is_spur() {
            return Err(self.inapplicable());
        }
        let sender = self.sender_of(activation);
        self.require(IS_INTEGER, &[sender], false, ExitReason::PrimitiveFailed)?;
        let depth = self.load_slot(STACK_POINTER, activation, context::STACK_POINTER);
        self.require_integer(depth)?;
        Ok(self.untag(depth))
    }

    /// The offset of the slot at a raw index, counted from one, which is at most `last`.
    fn offset_in_stack(&mut self, activation: Value, index: Value, last: Value) -> Path<Value> {
        let slots = self.compute(Op::ElementCount(Oop::TAG_BITS as u8), &[activation]);
        let capacity = self.with_word(Binary::Subtract, slots, context::FIRST_TEMPORARY as i64);
        let from_zero = self.with_word(Binary::Subtract, index, 1);
        self.require_that(from_zero, Relation::Below, capacity)?;
        self.require_that(index, Relation::LessOrEqual, last)?;
        let bytes = self.with_word(Binary::ShiftLeft, from_zero, 3);
        Ok(self.with_word(Binary::Add, bytes, slot_offset(context::FIRST_TEMPORARY).into()))
    }

    /// `at:` or `at:put:`, by how many values it takes.
    pub(super) fn access_temporary(&mut self, known: Type, count: usize) -> Path {
        let (activation, index) = (self.top(count - 1), self.top(count - 2));
        let depth = self.require_single(activation, known)?;
        self.require_integer(index)?;
        let index = self.untag(index);
        let offset = self.offset_in_stack(activation, index, depth)?;
        self.access(Area::Element, [activation, offset], count)
    }

    /// `stackp:`, for a pop or for one push.
    pub(super) fn set_stack_pointer(&mut self, known: Type) -> Path {
        let (activation, wanted) = (self.top(1), self.top(0));
        let depth = self.require_single(activation, known)?;
        self.require_integer(wanted)?;
        let (raw, next) = (self.untag(wanted), self.with_word(Binary::Add, depth, 1));
        let offset = self.offset_in_stack(activation, raw, next)?;
        self.either(Test::Compare(Relation::Equal), &[raw, next], |builder, uncovers_slot| {
            if uncovers_slot {
                let nil = builder.nil();
                builder.store_oop(Area::Element, activation, offset, nil);
            }
            builder.store_slot(STACK_POINTER, activation, context::STACK_POINTER, wanted);
            builder.answer(2, activation)
        })
    }
}
