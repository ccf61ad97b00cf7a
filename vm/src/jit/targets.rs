//! What a link jumps to for each kind of method.

use simoun_compiler::{Request, Start, Tier};
use simoun_image::bytecode::Operand;
use simoun_image::header::slot_offset;
use simoun_image::primitive::{self, Quick};
use simoun_image::shared::{FALSE_OFFSET, Link, RoutineId, TRUE_OFFSET};
use simoun_image::{ClassIndex, Oop};
use simoun_profiler::picking::CALLS_BEFORE_FAST_PATH;

use super::Jit;
use crate::common::JitMode;
use crate::sends::Found;

impl Jit<'_> {
    /// Sets the way into a routine for every caller: `code`, or else the interpreter.
    pub fn set_code(&mut self, id: RoutineId, code: Option<usize>) {
        let (entry, stubs) = (self.code.entry(id), &self.code.stubs);
        let target = if entry.tries_primitive() { stubs.primitive } else { code.unwrap_or(stubs.interpret) };
        entry.code.set(code.unwrap_or(0));
        let old = entry.link.target.replace(target);
        if old != target {
            self.sends().retarget_links(id, target);
        }
    }

    /// The target and the operand of a link to `id`, for receivers of `class` or of any. `None`
    /// while it is too soon to make that link.
    pub fn target_for(&mut self, id: RoutineId, class: Option<ClassIndex>) -> Option<(usize, Option<i32>)> {
        let (entry, stubs) = (self.code.entry(id), &self.code.stubs);
        let (number, general) = (entry.primitive_number.get(), entry.link.target.get());
        let named = class
            .and_then(|class| self.heap.class_format(self.heap.class_at(class)))
            .map_or(0, |shape| shape.named);
        let is_unswitchable = primitive::is_unswitchable_block_value(number);
        let is_block_value = primitive::is_block_value(number) || is_unswitchable;
        let block_stubs = &stubs.block_values[usize::from(is_unswitchable)];
        Some(match (Quick::of(number), class) {
            (Some(Quick::Field(index)), _) if index < named => (stubs.answer_field, Some(slot_offset(index))),
            (Some(Quick::Operand(operand)), _) => match operand {
                Operand::Receiver => (stubs.answer_self, None),
                Operand::Integer(value) => (stubs.answer_immediate, Some(Oop::small(value).bits() as i32)),
                Operand::Boolean(value) => {
                    (stubs.answer_special, Some(if value { TRUE_OFFSET } else { FALSE_OFFSET }))
                }
                _ => (stubs.answer_special, Some(0)),
            },
            // Pharo sends this to every class, each of which would need a fast path of its own.
            (_, Some(_)) if number == primitive::CLASS && entry.argument_count() == 0 => {
                (stubs.answer_class, None)
            }
            _ if number == primitive::PERFORM && entry.argument_count() > 0 => (stubs.perform, None),
            _ if number == primitive::PERFORM_WITH_ARGUMENTS && entry.argument_count() == 2 => {
                (stubs.perform_with_arguments, None)
            }
            (_, Some(ClassIndex::BLOCK_CLOSURE)) if is_block_value => (block_stubs.closure, None),
            (_, Some(ClassIndex::BLOCK_CONTEXT)) if is_block_value => (block_stubs.block_context, None),
            (_, Some(ClassIndex::FULL_BLOCK_CLOSURE)) if is_block_value => (block_stubs.full_closure, None),
            (_, Some(class)) if simoun_compiler::has_fast_path(number) => {
                let class = class_of_fast_path(number, class);
                let fast_path = self.has_earned_fast_path(id, class).then(|| self.fast_path(id, class))?;
                (fast_path.unwrap_or(general), None)
            }
            _ => (general, None),
        })
    }

    /// Lets generated code take the global cache's link for a `perform:`, as it does for a site.
    pub fn link_for_perform(&mut self, class: ClassIndex, selector: Oop, id: RoutineId) {
        let has_target =
            |link| self.code.records.get::<Link>(link).target.get() != self.code.stubs.global_miss;
        if self.compilations.options.jit == JitMode::Off
            || self.caches.global.link_for(class, selector).is_none_or(has_target)
            || self.is_replaced_value(class, selector, Found::Routine(id))
        {
            return;
        }
        if let Some(target) = self.target_for(id, Some(class))
            && let Some(link) = self.caches.global.link_for(class, selector)
        {
            self.sends().link_globally(link, id, target);
        }
    }

    /// Counts a call. Most classes get a primitive only a few times, which would not repay compiling it.
    fn has_earned_fast_path(&mut self, id: RoutineId, class: ClassIndex) -> bool {
        if self.compilations.options.jit == JitMode::Eager
            || self.code.tiers(id).versions.contains_key(&(Tier::Quick, Start::FastPath(class)))
        {
            return true;
        }
        let calls = self.compilations.primitive_calls.entry((id, class)).or_default();
        *calls = calls.saturating_add(1);
        *calls >= CALLS_BEFORE_FAST_PATH
    }

    /// These are a few instructions each, so they are made on the spot.
    fn fast_path(&mut self, id: RoutineId, class: ClassIndex) -> Option<usize> {
        let request = Request { routine: id, tier: Tier::Quick, start: Start::FastPath(class) };
        if self.code.tiers(id).code(request).is_none() {
            self.compile(request, "a site links to its primitive");
        }
        self.code.tiers(id).code(request).map(|code| code.entry)
    }
}

/// The class whose fast path serves `class`. Hashing is the same for all plain objects, and a Set of
/// classes hashes an instance of every metaclass.
fn class_of_fast_path(number: u16, class: ClassIndex) -> ClassIndex {
    let is_hash = matches!(number, primitive::IDENTITY_HASH | primitive::CLASS_HASH);
    if is_hash && class >= ClassIndex::FIRST_ASSIGNED { ClassIndex::ARRAY } else { class }
}
