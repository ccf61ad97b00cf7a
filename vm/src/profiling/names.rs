//! Names for the levels of a stack, each looked up once, and the profile that they are added to.

use rustc_hash::FxHashMap;
use simoun_image::Oop;
use simoun_image::layout::process;
use simoun_profiler::{FrameId, Kind, Profile, StackId, Unit, native};

use super::Profiling;
use super::stacks::Level;
use crate::processes::name_of_process;

/// Any more share one root.
const MAX_PROCESSES: usize = 1000;
/// Rust frames from these outwards are the same in every sample.
const OUTER_FUNCTIONS: [&str; 2] = ["busy_with", "run_until_stopped"];

pub struct Names {
    pub profile: Profile,
    levels: FxHashMap<Level, FrameId>,
    /// Contexts are known by their method's address, which holds until the next collection.
    contexts: FxHashMap<Level, FrameId>,
    /// By identity hash. A process keeps the name that it had when it was first seen.
    processes: FxHashMap<u32, FrameId>,
    /// `None` stands for one of the outer functions.
    rust_functions: FxHashMap<usize, Vec<Option<FrameId>>>,
}

impl Names {
    pub fn new(unit: Unit) -> Names {
        Names {
            profile: Profile::new(unit),
            levels: FxHashMap::default(),
            contexts: FxHashMap::default(),
            processes: FxHashMap::default(),
            rust_functions: FxHashMap::default(),
        }
    }

    /// Any collection moves methods, and a full one frees routines for reuse.
    pub fn before_collection(&mut self, is_scavenge: bool) {
        self.contexts.clear();
        if !is_scavenge {
            self.levels.clear();
        }
    }

    /// `levels` are innermost first, and so are the `leaves` that go on top of them.
    pub fn add(
        &mut self,
        view: &mut Profiling,
        process: Oop,
        levels: &[Level],
        leaves: &[FrameId],
        weight: u64,
    ) -> StackId {
        let mut stack = Vec::with_capacity(1 + levels.len() + leaves.len());
        stack.push(self.process(view, process));
        stack.extend(levels.iter().rev().map(|&level| self.level(view, level)));
        stack.extend(leaves.iter().rev());
        self.profile.add(stack, weight)
    }

    fn level(&mut self, view: &Profiling, level: Level) -> FrameId {
        let known = if let Level::Context { .. } = level { &mut self.contexts } else { &mut self.levels };
        *known.entry(level).or_insert_with(|| {
            let (name, kind) = level.name(view);
            self.profile.intern(&name, kind)
        })
    }

    fn process(&mut self, view: &mut Profiling, process: Oop) -> FrameId {
        let (hash, number) = (view.heap.identity_hash(process).unwrap_or(0), self.processes.len() + 1);
        if number > MAX_PROCESSES && !self.processes.contains_key(&hash) {
            return self.level(view, Level::Vm("Process (others)", Kind::Label));
        }
        *self.processes.entry(hash).or_insert_with(|| {
            let name =
                name_of_process(view.heap, process).map(|name| format!(" '{name}'")).unwrap_or_default();
            let priority = view.heap.describe(view.heap.fetch(process, process::PRIORITY));
            self.profile.intern(&format!("Process {number}{name} (priority {priority})"), Kind::Label)
        })
    }

    /// Both are innermost first.
    pub fn rust_frames(&mut self, addresses: &[usize]) -> Vec<FrameId> {
        for &address in addresses {
            self.rust_functions.entry(address).or_insert_with(|| {
                let frame = |name: &String| {
                    let is_outer = OUTER_FUNCTIONS.iter().any(|outer| name.contains(outer));
                    (!is_outer).then(|| self.profile.intern(name, Kind::Rust))
                };
                native::names(address).iter().map(frame).collect()
            });
        }
        addresses.iter().flat_map(|address| &self.rust_functions[address]).map_while(|&frame| frame).collect()
    }
}
