//! The literals of code and of jobs, as the collector sees them.

use simoun_image::Oop;

use super::Compilations;
use crate::code::Zone;

/// No literal is immediate, and collections pass over those.
pub const DEAD: Oop = Oop::small(0);

impl Compilations {
    /// A scavenge keeps the literals of jobs and of code.
    pub fn visit_young_literals(&mut self, zone: &mut Zone, nil: Oop, visit: &mut dyn FnMut(Oop) -> Oop) {
        self.visit_jobs(visit);
        for code in std::mem::take(&mut zone.young) {
            zone.visit_literals(&code, visit);
            if zone.literals(&code).any(|literal| !literal.is_immediate() && literal < nil) {
                zone.young.push(code);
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
    pub fn visit_literals(&mut self, zone: &mut Zone, visit: &mut dyn FnMut(Oop) -> Option<Oop>) {
        let mut visit = |literal| visit(literal).unwrap_or(DEAD);
        self.visit_jobs(&mut visit);
        for code in zone.codes().cloned().collect::<Vec<_>>() {
            zone.visit_literals(&code, &mut visit);
        }
    }
}
