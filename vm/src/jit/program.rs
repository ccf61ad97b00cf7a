//! The compiler's view of the running system.

use std::rc::Rc;

use simoun_compiler::maps::Maps;
use simoun_compiler::{Lessons, Program, Request, SendSite, Start, Technique, Tier};
use simoun_image::bytecode::Body;
use simoun_image::shared::{BranchCounts, Link, RoutineId, Site};
use simoun_image::{ClassIndex, Heap, Oop, RecordArea};

use super::Jit;
use crate::code::RoutineKey;
use crate::sends::Found;

impl Program for Jit<'_> {
    fn heap(&self) -> &Heap {
        self.heap
    }

    fn records(&self) -> &RecordArea {
        &self.code.records
    }

    fn body(&self, routine: RoutineId) -> Rc<Body> {
        self.code.routine(routine).body.clone()
    }

    fn optimised_code(&self, routine: RoutineId) -> Option<(usize, &Maps)> {
        let request = Request { routine, tier: Tier::Optimised, start: Start::Activation };
        self.code.tiers(routine).code(request).map(|code| (code.instruction_bytes, &code.maps))
    }

    fn may_inline(&self, routine: RoutineId) -> bool {
        self.code.routines.try_at(self.code.entry(routine), routine).is_some() && self.may_compile(routine)
    }

    fn block(
        &mut self,
        method: Oop,
        start: Option<usize>,
        arguments: usize,
        copied: usize,
    ) -> Option<RoutineId> {
        let start = start.map(|start| start as u32);
        self.code.routine_for(
            self.heap,
            method,
            RoutineKey::Block { start, arguments: arguments as u16, copied: copied as u16 },
        )
    }

    fn block_context(&mut self, method: Oop, start: usize, arguments: usize) -> Option<RoutineId> {
        self.code.routine_for(
            self.heap,
            method,
            RoutineKey::BlockContext { start: start as u32, arguments: u8::try_from(arguments).ok()?.into() },
        )
    }

    fn site(&mut self, send: SendSite) -> i32 {
        self.sends().site_for(send)
    }

    fn branch_counts(&mut self, routine: RoutineId, pc: u32) -> i32 {
        self.code.tiers(routine).branches.get(&pc).copied().unwrap_or_else(|| {
            let offset = self.code.records.allocate::<BranchCounts>();
            self.code.records.get::<BranchCounts>(offset).0.iter().for_each(|count| count.set(0));
            self.code.tiers_mut(routine).branches.insert(pc, offset);
            offset
        })
    }

    fn branches_taken(&self, routine: RoutineId) -> u64 {
        let branches = self.code.tiers(routine).branches.values();
        let counts = branches.flat_map(|&offset| &self.code.records.get::<BranchCounts>(offset).0);
        counts.map(|count| u64::from(count.get())).sum()
    }

    fn blocks_seen(&self, link: &Link) -> Vec<RoutineId> {
        self.caches.blocks.seen_by(self.code.records.offset_of(std::ptr::from_ref(link) as usize))
    }

    fn lookup(&mut self, site: i32, class: ClassIndex) -> Option<(RoutineId, ClassIndex)> {
        let (start, link) =
            (self.sends().lookup_class(site, class), &self.code.records.get::<Site>(site).first);
        let selector = link.selector.get();
        match self.lookup_only(start, selector, link.argument_count.get().into()) {
            found if self.is_replaced_value(class, selector, found) => None,
            Found::Routine(routine) => Some((routine, start)),
            _ => None,
        }
    }

    fn class_index(&mut self, class: Oop) -> Option<ClassIndex> {
        self.heap.register_class(class)
    }

    fn is_constant(&self, binding: Oop) -> bool {
        self.heap
            .header(binding)
            .is_some_and(|header| !self.compilations.variable_bindings.contains(&header.hash()))
    }

    fn lessons(&self, root: RoutineId, routine: RoutineId, pc: u32) -> Lessons {
        self.code.tiers(root).lessons.get(&(routine, pc)).copied().unwrap_or_default()
    }

    fn techniques_denied(&self, root: RoutineId) -> Vec<Technique> {
        [&self.compilations.options.without[..], &self.code.tiers(root).failed_techniques].concat()
    }

    fn prunes(&self, root: RoutineId) -> bool {
        const TOLERATED_INVALIDATIONS: u32 = 4;
        self.code.tiers(root).invalidations < TOLERATED_INVALIDATIONS
    }

    fn stresses_guards(&self) -> bool {
        self.compilations.options.stress_deopt
    }
}
