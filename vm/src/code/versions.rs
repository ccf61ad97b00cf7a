//! The compiled versions of one routine.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use simoun_compiler::{Lessons, Request, Start, Technique, Tier};
use simoun_image::shared::RoutineId;

use super::zone::Code;

pub enum Version {
    Pending,
    Refused,
    Ready(Rc<Code>),
}

/// A routine's compiled code, and its history with the compiler.
#[derive(Default)]
pub struct Tiers {
    pub versions: FxHashMap<(Tier, Start), Version>,
    /// The record area's offsets of its send sites and branch counts, by pc.
    pub sites: FxHashMap<u32, i32>,
    pub branches: FxHashMap<u32, i32>,
    pub lessons: FxHashMap<(RoutineId, u32), Lessons>,
    pub invalidations: u32,
    /// Those that have put a guard in front of a loop, which then failed.
    pub failed_techniques: Vec<Technique>,
    pub interpreted_turns: u32,
    /// `Entry::activations` when the heat was last topped up.
    pub activations_before: u32,
}

impl Tiers {
    pub fn code(&self, request: Request) -> Option<&Rc<Code>> {
        match self.versions.get(&(request.tier, request.start))? {
            Version::Ready(code) => Some(code),
            _ => None,
        }
    }

    /// The code of the highest tier that starts here.
    pub fn best(&self, start: Start) -> Option<&Rc<Code>> {
        [Tier::Optimised, Tier::Quick]
            .into_iter()
            .find_map(|tier| self.code(Request { routine: RoutineId::NONE, tier, start }))
    }
}
