//! Throwing code away when what it assumes stops being true, and keeping its literals current.
//!
//! Invalidating walks no stack. It patches the instruction after each send, so that a frame which
//! is returned to converts itself.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use simoun_compiler::maps::{Location, SafepointKind};
use simoun_compiler::{AssumedLookup, Request, Start, Tier};
use simoun_image::shared::Entry;
use simoun_image::{Header, Oop, SideArea};

use super::{Code, Jit};
use crate::Vm;
use crate::sends::Found;

impl Jit {
    /// A scavenge keeps the literals of jobs and of code.
    pub fn visit_young_literals(&mut self, nil: Oop, visit: &mut dyn FnMut(Oop) -> Oop) {
        self.visit_jobs(visit);
        for code in std::mem::take(&mut self.zone.young) {
            self.zone.visit_literals(&code, visit);
            if self.zone.literals(&code).iter().any(|&literal| !literal.is_immediate() && literal < nil) {
                self.zone.young.push(code);
            }
        }
    }

    fn visit_jobs(&mut self, visit: &mut dyn FnMut(Oop) -> Oop) {
        self.jobs
            .pending
            .values_mut()
            .flat_map(|job| &mut job.literals)
            .for_each(|literal| *literal = visit(*literal));
    }

    /// A full collection does not. It marks the dead ones for `sweep_code`.
    pub fn visit_literals(&mut self, visit: &mut dyn FnMut(Oop) -> Option<Oop>) {
        let mut visit = |literal| visit(literal).unwrap_or(DEAD);
        self.visit_jobs(&mut visit);
        for code in self.zone.codes().cloned().collect::<Vec<_>>() {
            self.zone.visit_literals(&code, &mut visit);
        }
    }

    /// What a frame that goes on at `address` needs in order to be converted. If any other literal
    /// of its code dies, that is what will happen to it.
    pub fn retain_for_frame(&self, address: usize, side: &SideArea, keep: &mut dyn FnMut(Oop)) {
        let Some((code, safepoint)) = self.safepoint_at(address) else { return };
        let activations = code.maps.activations(safepoint);
        activations.iter().for_each(|activation| keep(side.entry(activation.routine).method.get()));
        let spans = activations
            .iter()
            .map(|each| each.values)
            .chain(code.maps.virtuals(safepoint).iter().map(|each| each.fields));
        for &location in spans.flat_map(|span| code.maps.locations(span)) {
            if let Location::Literal(index) = location {
                keep(self.zone.literal(code, index.into()));
            }
        }
    }
}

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

/// No literal is immediate, and collections pass over those.
const DEAD: Oop = Oop::small(0);

impl Vm {
    pub(crate) fn invalidate(&mut self, code: &Code, why: &str) {
        if !code.is_valid.replace(false) {
            return;
        }
        let request = Request { routine: code.routine, tier: code.tier, start: code.entered };
        log::debug!(target: "compiler", "invalidated {}: {why}", self.describe_request(request));
        self.statistics.invalidations += 1;
        self.explain(|explanations, vm| explanations.note_invalidation(vm, code, why));
        self.jit.zone.invalid_bytes += code.size();
        let patch = crate::code::backend::invalidated();
        for safepoint in code.maps.safepoints.iter().filter(|safepoint| safepoint.kind == SafepointKind::Send)
        {
            self.jit.zone.write(code.start + safepoint.offset as usize, &patch);
        }
        self.vacate(request);
    }

    /// The routine is without this code again, and may earn it anew.
    pub(super) fn vacate(&mut self, request: Request) {
        let id = request.routine;
        let tiers = &mut self.routine_mut(id).tiers;
        tiers.slots.remove(&(request.tier, request.start));
        tiers.invalidations += u32::from(request.tier == Tier::Optimised);
        match request.start {
            Start::FastPath(_) => return self.forget_routine(id),
            Start::Activation => self.use_best_code(id),
            Start::Loop(_) => {}
        }
        self.reheat(id);
        if request == (Request { routine: id, tier: Tier::Quick, start: Start::Activation }) {
            self.entry(id).set(Entry::IS_PICKED, false);
            self.entry(id).heat.set(0);
        }
    }

    fn invalidate_where(&mut self, why: &str, is_stale: impl Fn(&Vm, &Code) -> bool) {
        let stale: Vec<Rc<Code>> = self
            .jit
            .zone
            .codes()
            .filter(|code| code.is_valid.get() && is_stale(self, code))
            .cloned()
            .collect();
        stale.iter().for_each(|code| self.invalidate(code, why));
    }

    /// Also cancels the jobs that hold `object`.
    pub(crate) fn invalidate_code_that_holds(
        &mut self,
        object: Oop,
        why: &str,
        is_affected: impl Fn(&Code) -> bool,
    ) {
        self.invalidate_where(why, |vm, code| {
            is_affected(code) && vm.jit.zone.literals(code).contains(&object)
        });
        let cancelled: Vec<_> =
            self.jit.jobs.pending.extract_if(|_, job| job.literals.contains(&object)).collect();
        cancelled.into_iter().for_each(|(_, job)| self.vacate(job.request));
    }

    /// Code took this binding for a constant, and will not again.
    pub(crate) fn binding_changes(&mut self, binding: Oop) {
        if self.heap.has_flag(binding, Header::WATCHED) {
            self.heap.set_flag(binding, Header::WATCHED, false);
            self.jit.variable_bindings.extend(self.heap.identity_hash(binding));
            self.invalidate_code_that_holds(
                binding,
                "a global that it took for constant changed",
                Code::is_optimised,
            );
        }
    }

    /// Whether a lookup still finds the same method. `selector` and `above` are its literals.
    pub(super) fn lookup_holds(&mut self, lookup: AssumedLookup, selector: Oop, above: Option<Oop>) -> bool {
        let (selector, arguments) = (self.heap.follow(selector), self.entry(lookup.routine).argument_count());
        above.is_none_or(|class| self.above(self.heap.follow(class)) == lookup.class)
            && self.lookup_only(lookup.class, selector, arguments) == Found::Routine(lookup.routine)
    }

    /// Most flushes change nothing that code assumes, so the lookups are made again rather than
    /// given up. An image may flush just before it makes its change, so they are made twice.
    pub(crate) fn recheck_lookups(&mut self, hash: Option<u32>) {
        self.jit.wants_recheck |= hash.is_none();
        self.recheck_lookups_now(hash);
    }

    pub(super) fn recheck_lookups_now(&mut self, hash: Option<u32>) {
        for (code, lookup) in self.jit.dependents.of(hash) {
            let (selector, above) = (
                self.jit.zone.literal(&code, lookup.selector.into()),
                lookup.above.map(|class| self.jit.zone.literal(&code, class.into())),
            );
            if code.is_valid.get() && !self.lookup_holds(lookup, selector, above) {
                self.invalidate(&code, "a method that it had built in was replaced");
            }
        }
    }

    /// After a full collection: frees the code that is dead or invalid and has no frames.
    pub(crate) fn sweep_code(&mut self) {
        self.invalidate_code_that_holds(DEAD, "one of its literals died", |_| true);
        let frames = self.segments.in_use().flat_map(|id| self.segments[id].frames());
        let running: FxHashSet<usize> =
            frames.filter_map(|frame| Some(self.jit.zone.code_at(frame.resume.get())?.start)).collect();
        let was_full = self.jit.zone.is_full;
        if self.jit.zone.sweep(|code| running.contains(&code.start)) > self.jit.zone.capacity() / 2
            && was_full
        {
            self.invalidate_where("the code zone is full", |_, _| true);
            self.jit.zone.sweep(|code| running.contains(&code.start));
        }
        self.jit.dependents.forget_invalid();
    }
}
