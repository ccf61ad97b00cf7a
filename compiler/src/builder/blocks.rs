//! Closures and the contexts that they refer to, and calling a block.

use simoun_image::layout::{block_context, closure, context};
use simoun_image::shared::{Entry, Link, RoutineId};
use simoun_image::{ClassIndex, Format, Header, MethodHeader, Oop};

use super::sends::Send;
use super::tuning::MOST_BLOCK_CHANGES;
use super::{Builder, Path};
use crate::ir::*;
use crate::maps::{ActivationMap, ExitReason};

/// A closure whose parts are at hand.
#[derive(Clone)]
pub(super) struct KnownBlock {
    pub routine: RoutineId,
    pub receiver: Value,
    pub copied: Arguments,
    /// The index and the scope of the activation that `^` returns from.
    pub home: Option<(usize, u16)>,
    /// What its activation can stand on.
    pub standing: Proofs,
}

impl Builder<'_> {
    /// The current activation's context. An inlined one has had it from its start.
    pub(super) fn own_context(&mut self) -> Value {
        if self.activations.len() == 1 {
            self.new_context(Op::FrameContext)
        } else {
            self.here.values[ActivationMap::CONTEXT]
        }
    }

    /// A context married to this frame, which keeps the arguments as the VM's own do.
    pub(super) fn new_context(&mut self, op: fn(Shape) -> Op) -> Value {
        let (routine, method) = (self.current().routine, self.current().method);
        let mut fields = Arguments::from_slice(&[self.graph.constant(Op::FrameSender), self.nil()]);
        let class = if self.is_in_block_context() {
            let block = self.here.values[ActivationMap::CLOSURE];
            let [count, start] = [block_context::ARGUMENT_COUNT, block_context::START]
                .map(|slot| self.load_field(block, slot));
            fields.extend([self.integer(0), count, start, self.home_context()]);
            ClassIndex::BLOCK_CONTEXT
        } else {
            let count =
                self.entry(routine).argument_count().min(self.here.values.len() - ActivationMap::STACK);
            let locals = if self.current().body.shared == 0 {
                0
            } else {
                self.entry(routine).local_count.get().into()
            };
            fields.extend([self.integer((count + locals) as i64), self.literal(method)]);
            fields.extend_from_slice(&self.here.values[ActivationMap::CLOSURE..ActivationMap::STACK + count]);
            fields.extend(std::iter::repeat_n(self.nil(), locals));
            ClassIndex::CONTEXT
        };
        let slots = context::FIRST_TEMPORARY as u16 + self.entry(routine).context_size.get();
        self.add(op(Shape { class, format: Format::FIXED_AND_INDEXABLE, slots }), &fields)
    }

    pub(super) fn header_of(&self, method: Oop) -> MethodHeader {
        MethodHeader(self.program.heap().fetch(method, 0))
    }

    pub(super) fn embedded_closure(&mut self, arguments: usize, copied: usize, end: usize) -> Path {
        let (method, start) = (self.current().method, self.current().next_pc);
        let start_pc = self.program.heap().initial_pc(self.header_of(method)) + start;
        let fields = [self.own_context(), self.integer(start_pc as i64), self.integer(arguments as i64)];
        let routine =
            self.is_optimising.then(|| self.program.block(method, Some(start), arguments, copied)).flatten();
        self.current_mut().next_pc = end;
        let made = self.make_closure(ClassIndex::BLOCK_CLOSURE, &fields, copied, routine, self.receiver());
        self.answer(copied, made)
    }

    pub(super) fn full_closure(
        &mut self,
        literal: usize,
        copied: usize,
        receiver_on_stack: bool,
        without_context: bool,
    ) -> Path {
        let (block, receiver) = (
            self.method_literal(literal),
            if receiver_on_stack { self.top(copied) } else { self.receiver() },
        );
        let arguments = self.header_of(block).argument_count();
        let outer = if without_context { self.nil() } else { self.own_context() };
        let fields = [outer, self.literal(block), self.integer(arguments as i64), receiver];
        let is_ordinary = self.is_optimising && !without_context && !receiver_on_stack;
        let routine = is_ordinary.then(|| self.program.block(block, None, arguments, copied)).flatten();
        let made = self.make_closure(ClassIndex::FULL_BLOCK_CLOSURE, &fields, copied, routine, receiver);
        self.answer(copied + usize::from(receiver_on_stack), made)
    }

    fn make_closure(
        &mut self,
        class: ClassIndex,
        fields: &[Value],
        copied: usize,
        routine: Option<RoutineId>,
        receiver: Value,
    ) -> Value {
        let copied = self.top_values(copied);
        let made = self.allocate(class, Format::FIXED_AND_INDEXABLE, &[fields, &copied].concat());
        if let Some(routine) = routine {
            self.note_own_block(made, routine, receiver, copied);
        }
        made
    }

    pub(super) fn note_own_block(
        &mut self,
        made: Value,
        routine: RoutineId,
        receiver: Value,
        copied: Arguments,
    ) {
        let home = self.current().home.map(|index| (index, self.activations[index].scope));
        let standing = self.current().standing.clone();
        self.closures.insert(made, KnownBlock { routine, receiver, copied, home, standing });
    }

    fn outer_context(&mut self, block: Value, routine: RoutineId) -> Value {
        match self.entry(routine).has(Entry::IS_BLOCK_CONTEXT) {
            true => self.home_of(block),
            false => self.load_field(block, closure::OUTER_CONTEXT),
        }
    }

    /// The parts of a closure that is known to be one of `routine`.
    pub(super) fn read_closure(&mut self, block: Value, routine: RoutineId) -> KnownBlock {
        let (receiver, first_copied) = if self.entry(routine).has(Entry::IS_FULL_BLOCK) {
            (self.load_field(block, closure::FULL_RECEIVER), closure::FULL_FIRST_COPIED)
        } else {
            let outer = self.outer_context(block, routine);
            (self.load_field(outer, context::RECEIVER), closure::FIRST_COPIED)
        };
        let receiver = if self.program.body(routine).field_count > 0 {
            self.compute(Op::Follow, &[receiver])
        } else {
            receiver
        };
        let count = self.entry(routine).copied_count.get() as usize;
        let copied =
            (0..count).map(|index| self.load_slot(Area::Element, block, first_copied + index)).collect();
        KnownBlock { routine, receiver, copied, home: None, standing: self.here.required.clone() }
    }

    /// A closure outlives its method's checks, and its receiver may have become something smaller.
    pub(super) fn require_fields(&mut self) -> Path {
        const NOT_POINTERS: i64 = 0b11000;
        let (receiver, count) =
            (self.receiver(), self.current().body.field_count.min(Header::OVERFLOW_SLOTS));
        self.state_before = None;
        if count > 0 {
            let [tags, not_pointers, count] =
                [Oop::TAG_MASK as i64, NOT_POINTERS, count as i64].map(|word| self.graph.word(word));
            self.guard(Test::AnyBits, &[receiver, tags], false, ExitReason::Interpreted)?;
            let format = self.load(Width::Byte, Area::Immutable, receiver, (Header::FORMAT_SHIFT / 8).into());
            let slots = self.short_slot_count(receiver);
            self.guard(Test::AnyBits, &[format, not_pointers], false, ExitReason::Interpreted)?;
            self.guard(Test::Compare(Relation::LessOrEqual), &[count, slots], true, ExitReason::Interpreted)?;
            self.stand_on_requirements();
        }
        Ok(())
    }

    /// `value` and its kin, sent to a closure of `class`.
    pub(super) fn call_block(&mut self, send: &Send, class: ClassIndex) -> Path {
        let block = self.top(send.arguments);
        let known = match self.closures.get(&block).cloned() {
            Some(known) if class == ClassIndex::BLOCK_CONTEXT => known,
            Some(known) => {
                self.guard(Test::IsIntact, &[block], true, ExitReason::WrongBlock)?;
                known
            }
            None => match self
                .usual_block(send, class)
                .filter(|&usual| self.refusal_to_inline(usual, send, false).is_none())
            {
                Some(usual) => {
                    self.require_block(block, usual)?;
                    self.read_closure(block, usual)
                }
                None => return self.send_through_site(send),
            },
        };
        if self.entry(known.routine).argument_count() != send.arguments
            || self.entry(known.routine).has(Entry::IS_MALFORMED)
        {
            return self.send_through_site(send);
        }
        let is_on_stack = |&(index, scope): &(usize, u16)| {
            self.activations.get(index).is_some_and(|home| home.scope == scope)
        };
        let home = known.home.filter(is_on_stack).map(|(index, _)| index);
        self.inline_or_call(send, known.routine, Some(&known), home)
    }

    fn usual_block(&self, send: &Send, class: ClassIndex) -> Option<RoutineId> {
        let records = self.program.records();
        let is_steady = |link: &&Link| {
            (1..=MOST_BLOCK_CHANGES).contains(&link.block_changes.get()) && send.lessons.wrong_guesses == 0
        };
        let link = self
            .site(send)
            .links(records)
            .iter()
            .find(|link| link.seen_class() == Some(class))
            .filter(is_steady)?;
        let usual = Some(RoutineId(link.operand.get()))
            .filter(|&usual| usual != RoutineId::NONE && self.program.may_inline(usual))?;
        let has_class = self.entry(usual).has(Entry::IS_FULL_BLOCK)
            == (class == ClassIndex::FULL_BLOCK_CLOSURE)
            && self.entry(usual).has(Entry::IS_BLOCK_CONTEXT) == (class == ClassIndex::BLOCK_CONTEXT);
        (self.entry(usual).has(Entry::IS_BLOCK) && has_class).then_some(usual)
    }

    fn require_block(&mut self, block: Value, routine: RoutineId) -> Path {
        let slot = if self.entry(routine).has(Entry::IS_BLOCK_CONTEXT) {
            block_context::START
        } else {
            closure::START
        };
        let (method, start) = (self.entry(routine).method.get(), self.load_field(block, slot));
        let require_same = |builder: &mut Self, actual: Value, expected: Oop| {
            let expected = builder.literal(expected);
            builder.require(Test::Compare(Relation::Equal), &[actual, expected], true, ExitReason::WrongBlock)
        };
        let (is_full, copied) = (
            self.entry(routine).has(Entry::IS_FULL_BLOCK),
            usize::from(self.entry(routine).copied_count.get()),
        );
        if copied > 0 {
            let first = if is_full { closure::FULL_FIRST_COPIED } else { closure::FIRST_COPIED };
            let (slots, expected) = (self.short_slot_count(block), self.graph.word((first + copied) as i64));
            self.require(Test::Compare(Relation::Equal), &[slots, expected], true, ExitReason::WrongBlock)?;
        }
        if is_full {
            return require_same(self, start, method);
        }
        let start_pc = self.program.heap().initial_pc(self.header_of(method)) + self.first_pc(routine);
        require_same(self, start, Oop::small(start_pc as i64))?;
        let outer = self.outer_context(block, routine);
        let actual = self.load_field(outer, context::METHOD);
        require_same(self, actual, method)
    }
}
