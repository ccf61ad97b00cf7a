//! The VM's side of collection and `become:`: its roots, and what it assumes about objects.

use rustc_hash::FxHashSet;
use simoun_compiler::maps::{ActivationMap, Location};
use simoun_image::shared::{RoutineId, Shared, Site};
use simoun_image::{Become, Header, Heap, Oop, Retained, Roots, SideArea};

use crate::Vm;
use crate::jit::{Code, Jit};
use crate::plugin::{Answer, Failure};
use crate::routines::Routines;
use crate::stack::{Frame, Segments, Top};
use crate::transfer::Transfer;

struct VmRoots<'vm> {
    shared: &'vm Shared,
    side: &'vm SideArea,
    segments: &'vm mut Segments,
    routines: &'vm mut Routines,
    jit: &'vm mut Jit,
    handles: &'vm mut Vec<Oop>,
    special_selectors: &'vm mut [Oop],
    nil: Oop,
    is_scavenge: bool,
    dead: Vec<RoutineId>,
}

impl VmRoots<'_> {
    /// Moves a routine's oops, and answers its method's old and new places.
    fn visit_routine(&self, id: RoutineId, visit: &mut dyn FnMut(Oop) -> Oop) -> (Oop, Oop) {
        let entry = self.side.entry(id);
        for &site in self.routines.at(entry).sites.values() {
            let selector = &self.side.at::<Site>(site).first.selector;
            selector.set(visit(selector.get()));
        }
        let moved = visit(entry.method.get());
        (entry.method.replace(moved), moved)
    }
}

impl Roots for VmRoots<'_> {
    fn strong(&mut self, visit: &mut dyn FnMut(Oop) -> Oop) {
        self.handles.iter_mut().chain(self.special_selectors.iter_mut()).for_each(|oop| *oop = visit(*oop));
        let (nil, mut saw_young) = (self.nil, false);
        let mut visit = |oop: Oop, saw_young: &mut bool| {
            let moved = visit(oop);
            *saw_young |= !moved.is_immediate() && moved < nil;
            moved
        };
        for id in self.segments.in_use().collect::<Vec<_>>() {
            if self.is_scavenge && self.segments[id].is_clean {
                continue;
            }
            saw_young = false;
            let segment = &mut self.segments[id];
            segment.visit_links(&mut |oop| visit(oop, &mut saw_young));
            for frame in segment.frames() {
                frame.visit(self.jit, self.shared, &mut |oop| visit(oop, &mut saw_young));
            }
            segment.is_clean = !saw_young;
        }
        if self.is_scavenge {
            self.jit.visit_young_literals(nil, &mut |oop| visit(oop, &mut saw_young));
            let mut young = std::mem::take(&mut self.routines.young);
            young.sort_unstable();
            young.dedup();
            let mut moves = Vec::new();
            young.retain(|&id| {
                saw_young = false;
                moves.push(self.visit_routine(id, &mut |oop| visit(oop, &mut saw_young)));
                saw_young
            });
            self.routines.young = young;
            self.routines.refile(moves.into_iter());
        }
    }

    fn weak(&mut self, visit: &mut dyn FnMut(Oop) -> Option<Oop>) {
        let mut moves = Vec::new();
        for id in self.routines.iter().map(|routine| routine.id).collect::<Vec<_>>() {
            let method = self.side.entry(id).method.get();
            if visit(method).is_some() {
                moves.push(self.visit_routine(id, &mut |oop| visit(oop).unwrap_or(self.nil)));
            } else {
                self.routines.unfile(method);
                self.side.entry(id).method.set(self.nil);
                self.dead.push(id);
            }
        }
        self.routines.refile(moves.into_iter().filter(|(from, to)| from != to));
        self.jit.visit_literals(visit);
    }

    /// Code holds its literals weakly, but a frame that is running it needs some.
    fn retained(&mut self, keep: &mut dyn FnMut(Retained)) {
        for frame in self.segments.in_use().flat_map(|id| self.segments[id].frames()) {
            self.jit.retain_for_frame(frame.resume.get(), self.side, &mut |oop| keep(Retained::Object(oop)));
            // An object that was never made has no instance to keep its class.
            let virtuals = self
                .jit
                .safepoint_at(frame.resume.get())
                .map_or(&[][..], |(code, safepoint)| code.maps.virtuals(safepoint));
            virtuals.iter().for_each(|object| keep(Retained::Class(object.class)));
        }
    }
}

pub fn special_selectors(heap: &Heap) -> [Oop; 32] {
    std::array::from_fn(|index| {
        heap.fetch(heap.special(simoun_image::layout::Special::SpecialSelectors), 2 * index)
    })
}

impl Vm {
    /// Runs `collect` with every root. The top frame must be parked, and what it has pushed for a
    /// send is not kept.
    fn with_roots<R>(
        &mut self,
        is_scavenge: bool,
        collect: impl FnOnce(&mut Heap, &mut dyn Roots) -> R,
    ) -> (R, Vec<RoutineId>) {
        self.record_top();
        self.statistics.note_stack_scan(self.segments.count());
        let mut roots = VmRoots {
            shared: self.side.shared(),
            side: &self.side,
            segments: &mut self.segments,
            routines: &mut self.routines,
            jit: &mut self.jit,
            handles: &mut self.handles,
            special_selectors: &mut self.special_selectors,
            nil: self.heap.nil(),
            is_scavenge,
            dead: Vec::new(),
        };
        (collect(&mut self.heap, &mut roots), roots.dead)
    }

    pub(crate) fn scavenge(&mut self) {
        self.scavenge_tenuring(false);
    }

    pub(crate) fn scavenge_tenuring(&mut self, tenure_all: bool) {
        self.forget_young_cache_keys();
        self.collecting(true, |vm| vm.with_roots(true, |heap, roots| heap.scavenge(roots, tenure_all)));
        if self.heap.wants_finalization || self.heap.wants_full_collection() {
            self.heap.trip();
        }
    }

    /// Only the running process keeps its frames, so that one which nothing refers to can die.
    pub(crate) fn collect_fully(&mut self) {
        self.collecting(false, Vm::collect_and_sweep);
    }

    fn collect_and_sweep(&mut self) {
        self.spill_idle_segments();
        self.scavenge_tenuring(true);
        let (freed_classes, dead) = self.with_roots(false, |heap, roots| heap.collect_old_space(roots));
        self.sweep_code();
        self.sweep_caches(&freed_classes, &dead);
        dead.into_iter().for_each(|id| self.free_routine(id));
        let reserve = self.low_space_threshold.max(self.heap.limit() / 16);
        if self.low_space_threshold > 0 && self.heap.old_bytes() + reserve > self.heap.limit() {
            (self.low_space_threshold, self.is_space_low) = (0, true);
        }
        self.heap.trip();
    }

    pub(crate) fn collect_if_needed(&mut self) -> Result<(), Transfer> {
        if self.heap.wants_scavenge() || self.options.stress_gc {
            self.scavenge();
        }
        if self.heap.wants_full_collection() || self.jit.zone.wants_sweep() {
            self.collect_fully();
            if self.heap.is_exhausted() {
                let megabytes = self.heap.limit() >> 20;
                return Err(self.fault(format!(
                    "out of memory: the heap is limited to {megabytes} MB (see --max-heap and ulimit -v)"
                )));
            }
        }
        Ok(())
    }

    /// Every store that the image asks for comes here first, unless it has seen that the object
    /// is neither read-only nor watched.
    #[inline]
    pub fn prepare_store(&mut self, object: Oop) -> Answer<()> {
        match self.heap.header(object) {
            Some(header) if !header.has(Header::GUARDED) => Ok(()),
            Some(header) if !header.has(Header::READ_ONLY) => {
                self.stop_watching(object);
                Ok(())
            }
            _ => Err(Failure::NoModification),
        }
    }

    #[cold]
    fn stop_watching(&mut self, object: Oop) {
        if self.heap.method(object).is_some() {
            self.retire_method(object);
        } else {
            self.binding_changes(object);
        }
    }

    /// Whether `oop` is a method that frames may be running.
    fn has_run(&self, oop: Oop) -> bool {
        self.heap.has_flag(oop, Header::KNOWN) && self.heap.method(oop).is_some()
    }

    /// Changes a method's header, literals or bytecodes, and hands `answer` to the top frame. Frames trust what
    /// was verified, so they become contexts, which are checked again when they are resumed.
    pub(crate) fn edit_method(
        &mut self,
        method: Oop,
        answer: Oop,
        edit: impl FnOnce(&mut Heap),
    ) -> Answer<Transfer> {
        if self.heap.is_read_only(method) {
            return Err(Failure::NoModification);
        }
        let spilled = self.has_run(method).then(|| self.spill_everything(Top::Holding(answer)));
        self.prepare_store(method)?;
        edit(&mut self.heap);
        Ok(spilled.map_or(Transfer::returning(answer), |context| self.resume_changed(context, None)))
    }

    /// Something about these objects has changed other than their slots. Frames get what they have
    /// become, and optimised code that may know facts about them is invalidated.
    pub(crate) fn refresh_frames(&mut self, changed: &[Oop], why: &'static str) {
        let many: FxHashSet<Oop> =
            if changed.len() > 8 { changed.iter().copied().collect() } else { FxHashSet::default() };
        let is_changed =
            |oop: Oop| if many.is_empty() { changed.contains(&oop) } else { many.contains(&oop) };
        let mut stale = Vec::new();
        self.record_top();
        for id in self.segments.in_use().collect::<Vec<_>>() {
            let mut segment_holds = false;
            for frame in self.segments[id].frames() {
                let mut holds = false;
                frame.visit(&self.jit, self.heap.shared(), &mut |oop| {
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
        stale.into_iter().for_each(|code| self.invalidate(&code, why));
    }

    /// The object has changed class.
    pub(crate) fn forget_facts_about(&mut self, object: Oop, why: &'static str) {
        if self.heap.has_flag(object, Header::KNOWN) {
            self.invalidate_code_that_holds(object, why, Code::is_optimised);
        }
        self.refresh_frames(&[object], why);
    }

    /// Moves an object to old space, and answers where it is there. What was pushed for the
    /// current send is lost.
    pub(crate) fn tenure(&mut self, object: Oop) -> Oop {
        self.handles.push(object);
        self.scavenge_tenuring(true);
        self.handles.pop().expect("it was just pushed")
    }

    /// Whether any frame stands for an instance of `class`, or any object, that was never made.
    pub(crate) fn has_virtual_objects(&mut self, class: Option<Oop>) -> bool {
        self.record_top();
        let frames = self.segments.in_use().flat_map(|id| self.segments[id].frames());
        let mut virtuals = frames
            .filter_map(|frame| self.safepoint_of(frame))
            .flat_map(|(code, safepoint)| code.maps.virtuals(safepoint));
        virtuals.any(|object| class.is_none_or(|class| self.heap.class_at(object.class) == class))
    }

    /// The frame's code, unless that can go on whatever has happened to the objects in the frame.
    /// Quick code assumes only that its receiver has the variables that it uses.
    fn code_with_facts(&self, frame: Frame) -> Option<std::rc::Rc<Code>> {
        let (code, safepoint) = self.safepoint_of(frame)?;
        let root = code.maps.activations(safepoint)[0];
        let fits = match code.maps.locations(root.values).get(ActivationMap::RECEIVER) {
            Some(&Location::Oop(place)) => {
                let receiver = Oop::from_bits(frame.read(place, self.heap.shared()));
                self.heap.has_fields(receiver, self.routine(code.routine).body.field_count)
            }
            _ => true,
        };
        (code.is_optimised() || !fits).then(|| code.clone())
    }

    /// The pairs have passed `Heap::check_become`. The top frame gets `answer`, or what that becomes.
    pub(crate) fn exchange_identities(&mut self, pairs: &[(Oop, Oop)], how: Become, answer: Oop) -> Transfer {
        let sides = if how == Become::TwoWay { 2 } else { 1 };
        let changed: Vec<Oop> =
            pairs.iter().flat_map(|&(from, to)| [from, to].into_iter().take(sides)).collect();
        // A frame cannot follow its method or its context into another identity, but a context can.
        let is_running = |&oop: &Oop| self.is_context(oop) || self.has_run(oop);
        let spilled = (changed.iter().any(is_running)).then(|| self.spill_everything(Top::Holding(answer)));

        let known: Vec<Oop> =
            changed.iter().copied().filter(|&oop| self.heap.has_flag(oop, Header::KNOWN)).collect();
        for &object in &known {
            self.stop_watching(object);
            self.invalidate_code_that_holds(object, "become: changed one of its literals", |_| true);
        }
        let specials = self.heap.special_objects();
        self.heap.exchange_identities(pairs, how);
        if changed.contains(&specials) {
            self.special_selectors = special_selectors(&self.heap);
        }
        self.refresh_frames(&changed, "become: changed an object in its frame");
        if known.iter().any(|&object| self.heap.method(self.heap.follow(object)).is_none()) {
            self.follow_site_selectors();
            self.flush_all();
        }
        let transfer = match spilled {
            Some(context) => self.resume_changed(self.heap.follow(context), None),
            None => Transfer::returning(self.heap.follow(answer)),
        };
        // Comparisons with these skip the check for a forwarder, so none may be left.
        let is_constant =
            |oop: Oop| oop.is_immediate() || (self.heap.nil()..=self.heap.boolean(true)).contains(&oop);
        if pairs.iter().any(|&(_, to)| is_constant(to)) {
            return self.during(transfer, |vm| {
                vm.collect_fully();
                Ok(())
            });
        }
        transfer
    }

    /// Does something that may collect, and keeps the value that `transfer` is about to return.
    pub(crate) fn during(
        &mut self,
        transfer: Transfer,
        collect: fn(&mut Vm) -> Result<(), Transfer>,
    ) -> Transfer {
        if transfer.target == Transfer::STOP {
            return transfer;
        }
        let is_return = transfer.target == Transfer::RETURN;
        self.handles.push(if is_return { transfer.value() } else { self.heap.nil() });
        let outcome = collect(self);
        let value = self.handles.pop().expect("it was just pushed");
        outcome.err().unwrap_or(if is_return { Transfer::returning(value) } else { transfer })
    }
}
