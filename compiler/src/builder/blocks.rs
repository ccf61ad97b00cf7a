//! Closures and the contexts that they refer to, and calling a block.

use std::cmp::Reverse;

use simoun_image::layout::{block_context, closure, context};
use simoun_image::shared::{Entry, RoutineId};
use simoun_image::{ClassIndex, Format, Header, MethodHeader, Oop};

use super::sends::Send;
use super::tuning::*;
use super::{Builder, Path};
use crate::ir::*;
use crate::maps::{ActivationMap, ExitReason};
use crate::techniques::Technique;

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
        let routine = self.program.block(method, Some(start), arguments, copied);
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
        let is_ordinary = !without_context && !receiver_on_stack;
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
        if let Some(known) = self.closures.get(&block).cloned() {
            if class != ClassIndex::BLOCK_CONTEXT {
                self.guard(Test::IsIntact, &[block], true, ExitReason::WrongBlock)?;
            }
            return self.run_block(send, &known);
        }
        let (likely, is_steady) = self.likely_blocks(send, class);
        let send = &Send { cases: likely.len(), ..*send };
        if likely.iter().all(|&each| self.refusal_to_inline(each, send, false).is_some()) {
            return self.send_through_site(send);
        }
        for (index, &routine) in likely.iter().enumerate() {
            let rest = (likely.len() - 1 - index) as f32;
            let other_share = (!is_steady).then_some((rest / (rest + 1.0)).max(UNSEEN_BLOCKS));
            self.attempt_unless_last(other_share, |builder| {
                builder.require_block(block, routine)?;
                let known = builder.read_closure(block, routine);
                builder.with_exits(|builder| builder.run_block(send, &known))
            })?;
        }
        self.send_through_site(send)
    }

    fn run_block(&mut self, send: &Send, known: &KnownBlock) -> Path {
        if self.entry(known.routine).argument_count() != send.arguments
            || self.entry(known.routine).has(Entry::IS_MALFORMED)
        {
            return self.send_through_site(send);
        }
        let is_on_stack = |&(index, scope): &(usize, u16)| {
            self.activations.get(index).is_some_and(|home| home.scope == scope)
        };
        let home = known.home.filter(is_on_stack).map(|(index, _)| index);
        self.inline_or_call(send, known.routine, Some(known), home)
    }

    /// The blocks that the send is likely to run, the likeliest first, and whether there is only one to expect.
    fn likely_blocks(&self, send: &Send, class: ClassIndex) -> (Vec<RoutineId>, bool) {
        let links = self.site(send).links(self.program.records());
        let Some(link) = links.iter().find(|link| link.seen_class() == Some(class)) else {
            return (Vec::new(), false);
        };
        let is_steady = link.block_changes.get() <= MOST_BLOCK_CHANGES && send.lessons.wrong_guesses == 0;
        let mut seen = vec![RoutineId(link.operand.get())];
        if !is_steady {
            seen =
                if self.graph.uses(Technique::Blocks) { self.program.blocks_seen(link) } else { Vec::new() };
        }
        let mut likely = seen.clone();
        likely.sort_by_key(|&routine| (Reverse(seen.iter().filter(|&&it| it == routine).count()), routine));
        likely.dedup();
        let are_few = likely.len() <= MOST_BLOCKS;
        likely.retain(|&routine| are_few && self.is_block_of(routine, class));
        (likely, is_steady)
    }

    /// Whether closures of this class can run the routine, which may be no more.
    fn is_block_of(&self, routine: RoutineId, class: ClassIndex) -> bool {
        routine != RoutineId::NONE
            && self.program.may_inline(routine)
            && self.entry(routine).has(Entry::IS_BLOCK)
            && self.entry(routine).has(Entry::IS_FULL_BLOCK) == (class == ClassIndex::FULL_BLOCK_CLOSURE)
            && self.entry(routine).has(Entry::IS_BLOCK_CONTEXT) == (class == ClassIndex::BLOCK_CONTEXT)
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
        if is_full {
            require_same(self, start, method)?;
        } else {
            let start_pc = self.program.heap().initial_pc(self.header_of(method)) + self.first_pc(routine);
            require_same(self, start, Oop::small(start_pc as i64))?;
            let outer = self.outer_context(block, routine);
            let actual = self.load_field(outer, context::METHOD);
            require_same(self, actual, method)?;
        }
        if copied > 0 {
            let first = if is_full { closure::FULL_FIRST_COPIED } else { closure::FIRST_COPIED };
            let (slots, expected) = (self.short_slot_count(block), self.graph.word((first + copied) as i64));
            self.require(Test::Compare(Relation::Equal), &[slots, expected], true, ExitReason::WrongBlock)?;
        }
        Ok(())
    }
}
