//! Sends. Optimised code tests for the classes that the site has
//! seen, unless it knows the class already, and goes straight to each one's method.

use std::cmp::Reverse;

use simoun_image::bytecode::{Lookup, Selector, SpecialSelector};
use simoun_image::layout::Special;
use simoun_image::primitive::{self, Quick};
use simoun_image::shared::{RoutineId, Site};
use simoun_image::{ClassIndex, Oop};
use smallvec::SmallVec;

use super::program::{AssumedLookup, Lessons, SendSite};
use super::tuning::{FEW_CASES, GUESSES, MOST_DIRECT_CALLS, RARELY, UNSEEN_CLASSES};
use super::{Builder, Path, has_fast_path};
use crate::ir::*;
use crate::maps::{ActivationMap, ExitReason};
use crate::techniques::Technique;

#[derive(Clone, Copy)]
pub(super) struct Send {
    pub site: i32,
    pub selector: Oop,
    pub arguments: usize,
    /// For a super send, the method that it is in.
    pub super_from: Option<Oop>,
    /// Which of the operators that the interpreter inlines it is.
    pub arithmetic: Option<SpecialSelector>,
    pub lessons: Lessons,
    /// How many classes are being told apart here.
    pub cases: usize,
}

pub(super) type Types = SmallVec<[Type; Site::PIC_LINKS]>;

impl Builder<'_> {
    pub(super) fn site(&self, send: &Send) -> &Site {
        self.program.records().get(send.site)
    }

    /// The send at `pc` of any routine.
    pub(super) fn send_at(
        &mut self,
        routine: RoutineId,
        pc: usize,
        selector: Selector,
        arguments: usize,
        lookup: Lookup,
    ) -> Send {
        let (heap, method, pc) = (self.program.heap(), self.entry(routine).method.get(), pc as u32);
        let (selector, arithmetic) = match selector {
            Selector::Literal(index) => (heap.fetch(method, 1 + index), None),
            Selector::Special(which) => (
                heap.fetch(heap.special(Special::SpecialSelectors), 2 * which as usize),
                which.is_arithmetic().then_some(which),
            ),
        };
        let (is_super, is_arithmetic) = (lookup != Lookup::Ordinary, arithmetic.is_some());
        let site = self.program.site(SendSite { routine, pc, selector, arguments, is_super, is_arithmetic });
        let lessons = self.program.lessons(self.root(), routine, pc);
        Send {
            site,
            selector,
            arguments,
            super_from: is_super.then_some(method),
            arithmetic,
            lessons,
            cases: 1,
        }
    }

    pub(super) fn send(&mut self, selector: Selector, arguments: usize, lookup: Lookup) -> Path {
        match selector {
            Selector::Special(which @ (SpecialSelector::Identical | SpecialSelector::NotIdentical)) => {
                let expected = which == SpecialSelector::Identical;
                return self.answer_test(2, Test::Identical, &self.top_values(2), expected);
            }
            Selector::Special(SpecialSelector::Class) => return self.answer_class(1),
            _ => {}
        }
        if lookup == Lookup::DirectedSuper {
            // The class on top is the method's own. An exit must find it there still.
            self.state_before();
            self.here.values.pop();
        }
        let mut send = self.send_at(self.current().routine, self.current().pc, selector, arguments, lookup);
        if lookup == Lookup::Ordinary && arguments == 1 {
            self.try_unsigned(&send)?;
        }
        match send.arithmetic {
            Some(which) => self.speculate_on_numbers(&mut send, which),
            None => {
                let seen = self.seen_types(&send);
                self.dispatch(&mut send, seen)
            }
        }
    }

    pub(super) fn send_through_site(&mut self, send: &Send) -> Path {
        self.answer_call(Op::Send(send.site), send)
    }

    pub(super) fn answer_call(&mut self, op: Op, send: &Send) -> Path {
        let count = send.arguments + 1;
        let answer = self.call(op, &self.top_values(count), count);
        self.answer(count, answer)
    }

    /// For the rare call beside a fast path. Guessing that it answers the same class keeps that class known
    /// where the two meet. The guard belongs to the next bytecode.
    fn answer_call_with_class(&mut self, op: Op, send: &Send, class: ClassIndex) -> Path {
        let (count, routine, next_pc) = (send.arguments + 1, self.current().routine, self.current().next_pc);
        let answer = self.call(op, &self.top_values(count), count);
        self.here.values.truncate(self.here.values.len() - count);
        self.here.values.push(answer);
        if self.program.lessons(self.root(), routine, next_pc as u32).wrong_guesses == 0 {
            let after = self.state_at(next_pc, &self.here.values.clone());
            let before = self.state_before.replace(after);
            let passes = self.guard(Test::HasClass(class), &[answer], true, ExitReason::WrongClass);
            self.state_before = before;
            passes?;
        }
        self.next()
    }

    /// Answers `true` where the test answers `expected`, and `false` elsewhere.
    pub(super) fn answer_test(
        &mut self,
        count: usize,
        test: Test,
        arguments: &[Value],
        expected: bool,
    ) -> Path {
        self.either(test, arguments, |builder, holds| {
            let answer = builder.boolean(holds == expected);
            builder.answer(count, answer)
        })
    }

    /// `None` for a megamorphic site. The two classes of float count as one type.
    pub(super) fn seen_types(&self, send: &Send) -> Option<Types> {
        let (site, mut types) = (self.site(send), Types::new());
        for class in site.links(self.program.records()).iter().filter_map(|link| link.seen_class()) {
            let seen = if Type::Class(class).is_float() { Type::Float } else { Type::Class(class) };
            if !types.contains(&seen) {
                types.push(seen);
            }
        }
        (!site.is_megamorphic.get()).then_some(types)
    }

    /// Whether the site is likely to meet classes that it has not seen.
    pub(super) fn distrusts_feedback(&self, send: &Send) -> bool {
        send.lessons.wrong_guesses >= GUESSES || !self.current().has_feedback
    }

    /// Leaves the code at a send that has never run, if that can be told and has not misled too often.
    pub(super) fn exit_if_unreached(&mut self, send: &Send, has_run: bool) -> Path {
        let is_trusted = self.current().has_feedback
            && send.lessons.wrong_guesses == 0
            && self.program.prunes(self.root());
        if !has_run && is_trusted { Err(self.exit(ExitReason::Unreached)) } else { Ok(()) }
    }

    pub(super) fn dispatch(&mut self, send: &mut Send, seen: Option<Types>) -> Path {
        let receiver = self.top(send.arguments);
        if send.arithmetic.is_none() {
            self.exit_if_unreached(send, seen.as_ref().is_none_or(|seen| !seen.is_empty()))?;
        }
        let known = self.type_of(receiver);
        if known != Type::Unknown {
            return self.invoke(send, known);
        }
        let is_megamorphic = seen.is_none();
        let Some(mut seen) = self
            .possible_types(receiver, seen)
            .or_else(|| self.latest_type(send))
            .filter(|seen| !seen.is_empty())
        else {
            self.decide(None, "its site is megamorphic, or has not run");
            return self.send_through_site(send);
        };
        send.cases = seen.len();
        let only_calls = seen.len() > FEW_CASES && !seen.iter().any(|&each| self.is_worth_a_case(send, each));
        if only_calls && seen.len() > MOST_DIRECT_CALLS {
            self.decide(None, "none of its many methods is small");
            return self.send_through_site(send);
        }
        // Sites keep no counts, but how often each method has run is a fair guide.
        seen.sort_by_cached_key(|&each| {
            Reverse(self.target(send, each).map(|(routine, _)| self.entry(routine).activations.get()))
        });
        // With nothing inlined, a wrong guess would not be worth compiling again for.
        let keeps_send = only_calls || is_megamorphic || self.distrusts_feedback(send);
        for (index, &each) in seen.iter().enumerate() {
            let rest = (seen.len() - 1 - index) as f32;
            let other_share = if rest > 0.0 {
                Some(rest / (rest + 1.0))
            } else {
                keeps_send.then_some(if is_megamorphic { UNSEEN_CLASSES } else { RARELY })
            };
            self.attempt_unless_last(other_share, |builder| {
                builder.require_type(send, each)?;
                builder.with_exits(|builder| builder.invoke(send, each))
            })?;
        }
        self.send_through_site(send)
    }

    /// A site is shared by all the callers of its method, but the root's own receiver inherits from the root's
    /// class. If the site has seen too many classes to tell, that class itself is the best guess.
    fn possible_types(&self, receiver: Value, seen: Option<Types>) -> Option<Types> {
        let (root, heap) = (&self.activations[0], self.program.heap());
        if self.activations.len() == 1 || root.waiting[ActivationMap::RECEIVER] != receiver {
            return seen;
        }
        let class = heap.method_class(root.method);
        let Some(seen) = seen else {
            let index = heap.index_of_class(class);
            return index
                .filter(|&index| !Type::Class(index).is_float())
                .map(|index| Types::from_slice(&[Type::Class(index)]));
        };
        let inherits = |each: &Type| {
            let Type::Class(index) = *each else { return true };
            heap.ancestry(heap.class_at(index)).any(|it| it == class)
        };
        let possible: Types = seen.iter().copied().filter(inherits).collect();
        Some(if possible.is_empty() { seen } else { possible })
    }

    /// A site in a shared method is megamorphic as a whole, and yet most of its callers bring it one class each.
    /// This code is being optimised because it has just run, so the class that came last is likely its own.
    fn latest_type(&mut self, send: &Send) -> Option<Types> {
        let (class, heap) = (ClassIndex(self.site(send).first.operand.get() as u32), self.program.heap());
        let is_class = heap.index_of_class(heap.class_at(class)) == Some(class);
        let latest = if Type::Class(class).is_float() { Type::Float } else { Type::Class(class) };
        let applies = is_class && send.super_from.is_none() && self.graph.uses(Technique::Megamorphic);
        (applies && self.is_worth_a_case(send, latest)).then(|| Types::from_slice(&[latest]))
    }

    /// `nil`, `true` and `false` are tested for as objects, and are constants from then on.
    fn require_type(&mut self, send: &Send, wanted: Type) -> Path {
        let (receiver, heap) = (self.top(send.arguments), self.program.heap());
        let Type::Class(class) = wanted else {
            return self.require(Test::IsFloat, &[receiver], true, ExitReason::WrongClass);
        };
        let Some(sole) = [heap.nil(), heap.boolean(true), heap.boolean(false)]
            .into_iter()
            .find(|&sole| heap.class_index(sole) == class)
        else {
            return self.require_class(receiver, class);
        };
        let sole = self.literal(sole);
        self.require(Test::Compare(Relation::Equal), &[receiver, sole], true, ExitReason::WrongClass)?;
        let position = self.here.values.len() - 1 - send.arguments;
        self.here.values[position] = sole;
        Ok(())
    }

    fn is_worth_a_case(&mut self, send: &Send, receiver: Type) -> bool {
        self.target(send, receiver).is_some_and(|(routine, _)| {
            let number = self.entry(routine).primitive_number.get();
            Quick::of(number).is_some()
                || has_fast_path(number)
                || self.refusal_to_inline(routine, send, false).is_none()
        })
    }

    /// The method for receivers of this type, and whether all of them run that very one: the two
    /// classes of float may instead have the same primitive.
    fn target(&mut self, send: &Send, receiver: Type) -> Option<(RoutineId, bool)> {
        let Type::Class(class) = receiver else {
            let boxed = self.assume_lookup(send, ClassIndex::BOXED_FLOAT)?;
            let small = if self.graph.dialect.immediate_floats {
                self.assume_lookup(send, ClassIndex::SMALL_FLOAT)?
            } else {
                boxed
            };
            let [of_boxed, of_small] =
                [boxed, small].map(|routine| self.entry(routine).primitive_number.get());
            return (boxed == small || of_boxed + primitive::SMALL_FLOAT_OFFSET == of_small)
                .then_some((boxed, boxed == small));
        };
        Some((self.assume_lookup(send, class)?, true))
    }

    pub(super) fn assume_lookup(&mut self, send: &Send, class: ClassIndex) -> Option<RoutineId> {
        let (routine, start) = self.program.lookup(send.site, class)?;
        let (heap, method) = (self.program.heap(), self.entry(routine).method.get());
        let held = [heap.class_at(class), heap.class_at(start), method];
        held.into_iter().for_each(|oop| _ = self.literal(oop));
        let above =
            send.super_from.map(|method| self.literal_index(self.program.heap().method_class(method)));
        let assumed =
            AssumedLookup { class: start, above, selector: self.literal_index(send.selector), routine };
        if !self.assumptions.lookups.contains(&assumed) {
            self.assumptions.lookups.push(assumed);
        }
        Some(routine)
    }

    /// The receiver is known to have this type.
    fn invoke(&mut self, send: &Send, known: Type) -> Path {
        let Some((routine, is_exact)) = self.target(send, known) else { return self.send_through_site(send) };
        let (number, receiver, count) =
            (self.entry(routine).primitive_number.get(), self.top(send.arguments), send.arguments + 1);
        self.rely_on_types(&[receiver]);
        match (Quick::of(number), known) {
            (Some(Quick::Operand(operand)), _) => {
                let answer = self.operand(operand, receiver);
                self.answer(count, answer)
            }
            (Some(Quick::Field(index)), Type::Class(class)) if index < self.named_count(class) => {
                let answer = self.load_field(receiver, index);
                self.answer(count, answer)
            }
            (
                _,
                Type::Class(
                    class @ (ClassIndex::BLOCK_CLOSURE
                    | ClassIndex::FULL_BLOCK_CLOSURE
                    | ClassIndex::BLOCK_CONTEXT),
                ),
            ) if primitive::is_block_value(number) => self.call_block(send, class),
            // Its site links to a stub that needs no call to the VM.
            _ if matches!(number, primitive::PERFORM | primitive::PERFORM_WITH_ARGUMENTS)
                || primitive::is_unswitchable_block_value(number)
                || self.has_only_its_own_fast_path(number, count) =>
            {
                self.send_through_site(send)
            }
            _ if number == 0 => self.inline_or_call(send, routine, None, Some(self.activations.len())),
            _ => {
                // Arithmetic gets here only once its own fast path has not applied.
                if has_fast_path(number) && send.arithmetic.is_none() {
                    let may_fail = send.lessons.wrong_guesses > 0 || self.often_fails(number, count, known);
                    self.attempt_unless_last(may_fail.then_some(RARELY), |builder| {
                        builder.fast_path(number, count, known)
                    })?;
                }
                self.try_bytes(send, routine)?;
                if number == primitive::POINTS_TO && count == 2 {
                    self.try_literal_includes()?;
                }
                let op = if is_exact { Op::Call(routine) } else { Op::Send(send.site) };
                match self.usual_answer(number, count, known) {
                    Some(Type::Class(class)) => self.answer_call_with_class(op, send, class),
                    _ => self.answer_call(op, send),
                }
            }
        }
    }

    pub(super) fn named_count(&self, class: ClassIndex) -> usize {
        let heap = self.program.heap();
        heap.class_format(heap.class_at(class))
            .filter(|shape| shape.kind.is_pointers())
            .map_or(0, |shape| shape.named)
    }
}
