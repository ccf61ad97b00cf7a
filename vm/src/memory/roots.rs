//! Every reference into the heap that the VM holds, as the collector asks for them.

use simoun_compiler::maps::Location;
use simoun_image::shared::{RoutineId, Site};
use simoun_image::{Oop, Retained, Roots};

use super::held::HeldObjects;
use crate::code::CodeSpace;
use crate::jit::Compilations;
use crate::sends::Caches;
use crate::stack::Segments;

pub struct AllRoots<'vm> {
    pub held: &'vm mut HeldObjects,
    pub segments: &'vm mut Segments,
    pub code: &'vm mut CodeSpace,
    pub caches: &'vm mut Caches,
    pub compilations: &'vm mut Compilations,
    pub nil: Oop,
    pub is_scavenge: bool,
    /// The routines whose methods a full collection has found dead.
    pub dead: Vec<RoutineId>,
}

impl AllRoots<'_> {
    /// Moves a routine's oops, and answers its method's old and new places.
    fn visit_routine(&self, id: RoutineId, visit: &mut dyn FnMut(Oop) -> Oop) -> (Oop, Oop) {
        let entry = self.code.entry(id);
        for &site in self.code.tiers(id).sites.values() {
            let selector = &self.code.records.get::<Site>(site).first.selector;
            selector.set(visit(selector.get()));
        }
        let moved = visit(entry.method.get());
        (entry.method.replace(moved), moved)
    }
}

impl Roots for AllRoots<'_> {
    fn strong(&mut self, visit: &mut dyn FnMut(Oop) -> Oop) {
        self.held.visit(visit);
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
                frame.visit(&self.code.zone, self.code.shared(), &mut |oop| visit(oop, &mut saw_young));
            }
            segment.is_clean = !saw_young;
        }
        if self.is_scavenge {
            self.compilations
                .visit_young_literals(&mut self.code.zone, nil, &mut |oop| visit(oop, &mut saw_young));
            let mut young = std::mem::take(&mut self.code.routines.young);
            young.sort_unstable();
            young.dedup();
            let mut moves = Vec::new();
            young.retain(|&id| {
                saw_young = false;
                moves.push(self.visit_routine(id, &mut |oop| visit(oop, &mut saw_young)));
                saw_young
            });
            self.code.routines.young = young;
            self.code.routines.refile(moves.into_iter());
        }
    }

    fn weak(&mut self, visit: &mut dyn FnMut(Oop) -> Option<Oop>) {
        let mut moves = Vec::new();
        for id in self.code.routines.iter().map(|routine| routine.id).collect::<Vec<_>>() {
            let method = self.code.entry(id).method.get();
            if visit(method).is_some() {
                moves.push(self.visit_routine(id, &mut |oop| visit(oop).unwrap_or(self.nil)));
            } else {
                self.code.routines.unfile(method);
                self.code.entry(id).method.set(self.nil);
                self.dead.push(id);
            }
        }
        self.code.routines.refile(moves.into_iter().filter(|(from, to)| from != to));
        // A link's place in the table follows from its selector's address.
        self.caches.global.retain(|link| visit(link.selector.get()) == Some(link.selector.get()));
        self.compilations.visit_literals(&mut self.code.zone, visit);
    }

    /// Code holds its literals weakly, but a frame that is running it needs those that it would be
    /// converted with. If any other dies, that is what will happen to it.
    fn retained(&mut self, keep: &mut dyn FnMut(Retained)) {
        for frame in self.segments.in_use().flat_map(|id| self.segments[id].frames()) {
            let Some((code, safepoint)) = frame.safepoint(self.code) else { continue };
            let (activations, virtuals) = (code.maps.activations(safepoint), code.maps.virtuals(safepoint));
            activations
                .iter()
                .for_each(|each| keep(Retained::Object(self.code.entry(each.routine).method.get())));
            let spans =
                activations.iter().map(|each| each.values).chain(virtuals.iter().map(|each| each.fields));
            for &location in spans.flat_map(|span| code.maps.locations(span)) {
                if let Location::Literal(index) = location {
                    keep(Retained::Object(self.code.zone.literal(code, index.into())));
                }
            }
            // An object that was never made has no instance to keep its class.
            virtuals.iter().for_each(|object| keep(Retained::Class(object.class)));
        }
    }
}
