//! Changes that the VM has to hear of: stores into watched objects, edits of methods, changes of class,
//! and `become:`.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use simoun_compiler::maps::{ActivationMap, Location};
use simoun_image::{Become, Header, Heap, Oop};

use super::Memory;
use crate::code::Code;
use crate::common::{Answer, Failure, Transfer};
use crate::stack::{Frame, Onward, Top};

impl Memory<'_> {
    /// The image is about to change an object that code has built in.
    #[cold]
    pub fn stop_watching(&mut self, object: Oop) {
        if self.heap.method(object).is_some() {
            self.jit().retire_method(object);
        } else {
            self.jit().binding_changes(object);
        }
    }

    /// Whether `oop` is a method that frames may be running.
    fn has_run(&self, oop: Oop) -> bool {
        self.heap.has_flag(oop, Header::KNOWN) && self.heap.method(oop).is_some()
    }

    /// Changes a method's header, literals or bytecodes, and hands `answer` to the top frame. Frames trust what
    /// was verified, so they become contexts, which are checked again when they are resumed.
    pub fn edit_method(&mut self, method: Oop, answer: Oop, edit: impl FnOnce(&mut Heap)) -> Answer<Onward> {
        if self.heap.is_read_only(method) {
            return Err(Failure::NoModification);
        }
        let spilled = self.has_run(method).then(|| self.stack().spill_everything(Top::Holding(answer)));
        if self.heap.has_flag(method, Header::WATCHED) {
            self.stop_watching(method);
        }
        edit(self.heap);
        Ok(spilled
            .map_or(Ok(Transfer::returning(answer)), |context| self.stack().resume_changed(context, None)))
    }

    /// Frames get what these objects have become, and optimised code that may know facts about them is
    /// invalidated.
    fn refresh_frames(&mut self, changed: &[Oop], why: &'static str) {
        let many: FxHashSet<Oop> =
            if changed.len() > 8 { changed.iter().copied().collect() } else { FxHashSet::default() };
        let is_changed =
            |oop: Oop| if many.is_empty() { changed.contains(&oop) } else { many.contains(&oop) };
        let mut stale = Vec::new();
        self.segments.record_top();
        for id in self.segments.in_use().collect::<Vec<_>>() {
            let (mut segment_holds, may_hold) = (false, self.segments.may_hold(id, changed, self.code));
            for frame in self.segments[id].frames().take_while(|_| may_hold) {
                let mut holds = false;
                frame.visit(&self.code.zone, self.code.shared(), &mut |oop| {
                    holds |= is_changed(oop);
                    if holds { self.heap.follow(oop) } else { oop }
                });
                segment_holds |= holds;
                stale.extend(holds.then(|| self.code_with_facts(frame)).flatten());
            }
            if segment_holds || matches!(self.segments[id].state, Top::Holding(_)) {
                self.segments[id].visit_links(&mut |oop| self.heap.follow(oop));
            }
        }
        stale.into_iter().for_each(|code| self.jit().invalidate(&code, why));
    }

    /// The object has changed class.
    pub fn forget_facts_about(&mut self, object: Oop, why: &'static str) {
        if self.heap.has_flag(object, Header::KNOWN) {
            self.jit().invalidate_code_that_holds(object, why, Code::is_optimised);
        }
        // It has kept its slots, and only optimised code knows more about it than that.
        for code in &self.stack().optimised_code_holding(object) {
            self.jit().invalidate(code, why);
        }
    }

    /// The frame's code, unless that can go on whatever has happened to the objects in the frame.
    /// Quick code assumes only that its receiver has the variables that it uses.
    fn code_with_facts(&self, frame: Frame) -> Option<Rc<Code>> {
        let (code, safepoint) = frame.safepoint(self.code)?;
        let root = code.maps.activations(safepoint)[0];
        let fits = match code.maps.locations(root.values).get(ActivationMap::RECEIVER) {
            Some(&Location::Oop(place)) => {
                let receiver = frame.oop_in(place, self.code.shared());
                self.heap.has_fields(receiver, self.code.routine(code.routine).body.field_count)
            }
            _ => true,
        };
        (code.is_optimised() || !fits).then(|| code.clone())
    }

    /// The pairs have passed `Heap::check_become`. The top frame gets `answer`, or what that becomes.
    pub fn exchange_identities(&mut self, pairs: &[(Oop, Oop)], how: Become, answer: Oop) -> Onward {
        let sides = if how == Become::TwoWay { 2 } else { 1 };
        let changed: Vec<Oop> =
            pairs.iter().flat_map(|&(from, to)| [from, to].into_iter().take(sides)).collect();
        // A frame cannot follow its method or its context into another identity, but a context can.
        let is_running = |&oop: &Oop| self.heap.is_context(oop) || self.has_run(oop);
        let spilled =
            (changed.iter().any(is_running)).then(|| self.stack().spill_everything(Top::Holding(answer)));

        let known: Vec<Oop> =
            changed.iter().copied().filter(|&oop| self.heap.has_flag(oop, Header::KNOWN)).collect();
        for &object in &known {
            self.stop_watching(object);
            self.jit().invalidate_code_that_holds(object, "become: changed one of its literals", |_| true);
        }
        let has_selectors = pairs
            .iter()
            .flat_map(|&(from, to)| [from, to])
            .any(|oop| self.sends().is_selector_of_a_site(oop));
        let specials = self.heap.special_objects();
        self.heap.exchange_identities(pairs, how);
        if changed.contains(&specials) {
            self.held.reload_special_selectors(self.heap);
        }
        self.refresh_frames(&changed, "become: changed an object in its frame");
        if has_selectors {
            self.sends().follow_site_selectors();
        }
        if has_selectors || known.iter().any(|&object| self.heap.method(self.heap.follow(object)).is_none()) {
            self.jit().flush_all();
        }
        let next = self.remove_forwarders_to_constants(&changed, self.heap.follow(spilled.unwrap_or(answer)));
        if spilled.is_some() {
            self.stack().resume_changed(next, None)
        } else {
            Ok(Transfer::returning(next))
        }
    }

    /// Comparisons with nil, true, false and immediates skip the check for a forwarder, so none may be
    /// left that leads to one. Answers where `kept` is afterwards.
    fn remove_forwarders_to_constants(&mut self, changed: &[Oop], kept: Oop) -> Oop {
        let heap = &*self.heap;
        let is_constant = |oop: Oop| oop.is_immediate() || (heap.nil()..=heap.boolean(true)).contains(&oop);
        let has_become_constant = |oop: &Oop| is_constant(heap.follow(*oop));
        if !changed.iter().any(has_become_constant) {
            return kept;
        }
        // A scavenge finds every reference to a young forwarder, but not to an old one that leads there.
        let is_old = |oop: &Oop| !heap.is_young(*oop);
        let has_old_forwarder = (changed.iter().copied().chain(heap.remembered_forwarders()))
            .any(|oop| is_old(&oop) && has_become_constant(&oop));
        let kept = self.held.keep([kept]);
        if has_old_forwarder {
            self.collect_fully()
        } else {
            self.scavenge()
        }
        self.held.take_back(kept)[0]
    }
}
