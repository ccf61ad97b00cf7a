//! Throwing code away when what it assumes stops being true.
//!
//! Invalidating walks no stack. It patches the instruction after each send, so that a frame which
//! is returned to converts itself.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use simoun_compiler::maps::SafepointKind;
use simoun_compiler::{AssumedLookup, Request, Start, Tier};
use simoun_image::shared::Entry;
use simoun_image::{Header, Oop};

use super::Jit;
use super::literals::DEAD;
use crate::code::Code;
use crate::sends::Found;

/// The lookups that installed code has built in, by the identity hash of their selector.
#[derive(Default)]
pub struct Dependents(FxHashMap<u32, Vec<(Rc<Code>, AssumedLookup)>>);

impl Dependents {
    pub fn add(&mut self, hash: u32, code: &Rc<Code>, lookup: AssumedLookup) {
        self.0.entry(hash).or_default().push((code.clone(), lookup));
    }

    /// Those of one selector, or all.
    fn of(&self, hash: Option<u32>) -> Vec<(Rc<Code>, AssumedLookup)> {
        hash.map_or_else(
            || self.0.values().flatten().cloned().collect(),
            |hash| self.0.get(&hash).cloned().unwrap_or_default(),
        )
    }

    fn forget_invalid(&mut self) {
        self.0.retain(|_, dependents| {
            dependents.retain(|(code, _)| code.is_valid.get());
            !dependents.is_empty()
        });
    }
}

impl Jit<'_> {
    pub fn invalidate(&mut self, code: &Code, why: &str) {
        if !code.is_valid.replace(false) {
            return;
        }
        let request = code.request();
        log::debug!(target: "compiler", "invalidated {}: {why}", self.code.describe_request(self.heap, request));
        self.statistics.invalidations += 1;
        self.profiling().explain(|explanations, view| explanations.note_invalidation(view, code, why));
        self.profiling().mark(simoun_profiler::Event::Invalidation, |view| {
            format!("{}: {why}", view.code.describe_code(view.heap, code))
        });
        self.code.zone.invalid_bytes += code.size();
        let patch = crate::code::backend::invalidated();
        for safepoint in code.maps.safepoints.iter().filter(|safepoint| safepoint.kind == SafepointKind::Send)
        {
            self.code.zone.write(code.start + safepoint.offset as usize, &patch);
        }
        self.vacate(request);
    }

    /// The routine is without this code again, and may earn it anew.
    pub(super) fn vacate(&mut self, request: Request) {
        let id = request.routine;
        let tiers = self.code.tiers_mut(id);
        tiers.versions.remove(&(request.tier, request.start));
        tiers.invalidations += u32::from(request.tier == Tier::Optimised);
        match request.start {
            Start::FastPath(_) => return self.sends().forget_routine(id),
            Start::Activation => self.use_best_code(id),
            Start::Loop(_) => {}
        }
        self.reheat(id);
        if request == (Request { routine: id, tier: Tier::Quick, start: Start::Activation }) {
            self.code.entry(id).set(Entry::IS_PICKED, false);
            self.code.entry(id).heat.set(0);
        }
    }

    fn invalidate_where(&mut self, why: &str, is_stale: impl Fn(&Self, &Code) -> bool) {
        let stale: Vec<Rc<Code>> = self
            .code
            .zone
            .codes()
            .filter(|code| code.is_valid.get() && is_stale(self, code))
            .cloned()
            .collect();
        stale.iter().for_each(|code| self.invalidate(code, why));
    }

    /// Also cancels the jobs that hold `object`.
    pub fn invalidate_code_that_holds(
        &mut self,
        object: Oop,
        why: &str,
        is_affected: impl Fn(&Code) -> bool,
    ) {
        self.invalidate_where(why, |jit, code| {
            is_affected(code) && jit.code.zone.literals(code).any(|literal| literal == object)
        });
        let cancelled: Vec<_> =
            self.compilations.jobs.pending.extract_if(|_, job| job.literals.contains(&object)).collect();
        cancelled.into_iter().for_each(|(_, job)| self.vacate(job.request));
    }

    /// The image has changed `method`. Whoever runs it next verifies and compiles it afresh.
    pub fn retire_method(&mut self, method: Oop) {
        for id in self.code.routines.unfile(method) {
            self.code.entry(id).set(Entry::IS_RETIRED, true);
            self.code.entry(id).set(Entry::IS_PICKED, false);
            self.sends().forget_routine(id);
        }
        self.invalidate_code_that_holds(method, "its method changed", |_| true);
        self.heap.set_flag(method, Header::WATCHED, false);
    }

    /// Code took this binding for a constant, and will not again.
    pub fn binding_changes(&mut self, binding: Oop) {
        if self.heap.has_flag(binding, Header::WATCHED) {
            self.heap.set_flag(binding, Header::WATCHED, false);
            self.compilations.variable_bindings.extend(self.heap.identity_hash(binding));
            self.invalidate_code_that_holds(
                binding,
                "a global that it took for constant changed",
                Code::is_optimised,
            );
        }
    }

    /// Whether a lookup still finds the same method. `selector` and `above` are its literals.
    pub(super) fn lookup_holds(&mut self, lookup: AssumedLookup, selector: Oop, above: Option<Oop>) -> bool {
        let (selector, arguments) =
            (self.heap.follow(selector), self.code.entry(lookup.routine).argument_count());
        above.is_none_or(|class| self.heap.superclass_index(self.heap.follow(class)) == lookup.class)
            && self.lookup_only(lookup.class, selector, arguments) == Found::Routine(lookup.routine)
    }

    /// Most flushes change nothing that code assumes, so the lookups are made again rather than
    /// given up. An image may flush just before it makes its change, so they are made twice.
    pub fn recheck_lookups(&mut self, hash: Option<u32>) {
        self.compilations.wants_recheck |= hash.is_none();
        self.recheck_lookups_now(hash);
    }

    pub(super) fn recheck_lookups_now(&mut self, hash: Option<u32>) {
        for (code, lookup) in self.compilations.dependents.of(hash) {
            let (selector, above) = (
                self.code.zone.literal(&code, lookup.selector.into()),
                lookup.above.map(|class| self.code.zone.literal(&code, class.into())),
            );
            if code.is_valid.get() && !self.lookup_holds(lookup, selector, above) {
                self.invalidate(&code, "a method that it had built in was replaced");
            }
        }
    }

    /// After a full collection: frees the code that is dead or invalid and has no frames.
    pub fn sweep_code(&mut self) {
        self.invalidate_code_that_holds(DEAD, "one of its literals died", |_| true);
        let frames = self.segments.in_use().flat_map(|id| self.segments[id].frames());
        let running: FxHashSet<usize> =
            frames.filter_map(|frame| Some(self.code.zone.code_at(frame.resume.get())?.start)).collect();
        let was_full = self.code.zone.is_full;
        if self.code.zone.sweep(|code| running.contains(&code.start)) > self.code.zone.capacity() / 2
            && was_full
        {
            self.invalidate_where("the code zone is full", |_, _| true);
            self.code.zone.sweep(|code| running.contains(&code.start));
        }
        self.compilations.dependents.forget_invalid();
        self.compilations.primitive_calls.clear();
    }
}
