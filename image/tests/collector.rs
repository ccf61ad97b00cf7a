//! Random changes to a heap of every kind of object, while it is collected in every way. The stressed heap
//! verifies itself. This checks what is left: that only the dead are let go, and that all of them are.
#![allow(unsafe_code)]

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use simoun_image::file::Settings;
use simoun_image::{Become, ClassIndex, Dialect, Format, Heap, Oop, Progress};

/// The classes: plain, weak with no named variable, and ephemeron.
const KINDS: [Format; 3] = [Format::INDEXABLE, Format::WEAK, Format::EPHEMERON];
const ROOTS: usize = 40;
const EPHEMERON_SLOTS: usize = 3;

/// What can be reached, by identity hash, which follows an object wherever it moves.
type Graph = BTreeMap<u32, (Format, Vec<Option<u32>>)>;

struct World {
    heap: Heap,
    /// The classes, and then the program's variables.
    roots: Vec<Oop>,
    random: Rng,
    made: u32,
    /// How many weak slots have been cleared, and how many ephemerons have fired.
    losses: [usize; 2],
}

impl World {
    fn new(seed: u64) -> World {
        let mut heap = Heap::new(Dialect::of(68021).unwrap(), 1 << 30, [ClassIndex::ARRAY; 3]).unwrap();
        heap.settings.flags |= Settings::QUEUES_WEAKLINGS;
        let mut roots = Vec::new();
        for kind in KINDS {
            let named = if kind == Format::EPHEMERON { EPHEMERON_SLOTS as i64 } else { 0 };
            roots.push(heap.new_array(&[
                heap.nil(),
                heap.nil(),
                Oop::small(i64::from(kind.0) << 16 | named),
            ]));
        }
        heap.set_class_at(ClassIndex::ARRAY, roots[0]);
        roots.iter().for_each(|&class| _ = heap.register_class(class));
        // The first 64 MB are marked in a way of their own, so every other heap is beyond them.
        let padding =
            heap.allocate(ClassIndex::ARRAY, Format::BYTES, if seed % 2 == 1 { 64 << 20 } else { 0 });
        heap.store(roots[0], 0, padding);
        heap.stress();
        let mut world = World { heap, roots, random: Rng::with_seed(seed), made: 10_000, losses: [0; 2] };
        (0..ROOTS).for_each(|_| {
            let variable = world.instance(0, 100);
            world.roots.push(variable)
        });
        world
    }

    fn instance(&mut self, kind: usize, slots: usize) -> Oop {
        let object = self.heap.instantiate(self.roots[kind], slots).unwrap();
        self.made += 1;
        self.heap.set_identity_hash(object, self.made);
        object
    }

    fn make(&mut self) -> Oop {
        let slots =
            if self.random.u8(..40) == 0 { self.random.usize(60..700) } else { self.random.usize(1..6) };
        match self.random.u8(..12) {
            0 => self.instance(1, slots),
            1 => self.instance(2, 0),
            _ => self.instance(0, slots),
        }
    }

    /// Some object, found as a program would find it.
    fn pick(&mut self) -> Oop {
        let mut object = self.heap.follow(self.roots[KINDS.len() + self.random.usize(..ROOTS)]);
        for _ in 0..self.random.usize(..6) {
            let next = self.heap.fetch(object, self.random.usize(..self.heap.slot_count(object)));
            object = self.heap.not_nil(next).unwrap_or(object);
        }
        object
    }

    fn change(&mut self) {
        let (one, other) = (self.pick(), self.pick());
        let [at, from] = [one, other].map(|object| self.random.usize(..self.heap.slot_count(object)));
        let is_variable = self.roots.contains(&one) || self.roots.contains(&other);
        match self.random.u8(..100) {
            ..55 => {
                let new = self.make();
                self.heap.store(new, 0, other);
                self.heap.store(one, at, new);
            }
            // The only reference moves to where the marker may have been already.
            55..85 => {
                let moved = self.heap.fetch(other, from);
                self.heap.store(other, from, self.heap.nil());
                self.heap.store(one, at, moved);
            }
            85..92 => self.heap.store(one, at, other),
            92 => {
                let count = (self.heap.slot_count(one) - at).min(self.heap.slot_count(other) - from);
                assert!(self.heap.copy_slots((other, from), (one, at), count));
            }
            _ if is_variable => {}
            93..96 => _ = self.heap.change_class(one, self.roots[self.random.usize(..KINDS.len())]),
            96 => _ = self.heap.set_pinned(one, self.random.u8(..8) == 0),
            _ => {
                let how =
                    if self.random.bool() { Become::TwoWay } else { Become::OneWay { copy_hash: false } };
                if self.heap.check_become(&[(one, other)], how).is_ok() {
                    self.heap.exchange_identities(&[(one, other)], how);
                }
            }
        }
    }

    fn name(&self, oop: Oop) -> Option<u32> {
        Some(self.heap.header(self.heap.not_nil(self.heap.follow(oop))?)?.hash())
    }

    /// Without what only weak slots or the ephemerons of dead keys lead to.
    fn graph(&self) -> Graph {
        let (mut graph, mut work, mut waiting) =
            (Graph::new(), self.roots[KINDS.len()..].to_vec(), Vec::new());
        while !work.is_empty() {
            while let Some(oop) = work.pop() {
                let Some(name) = self.name(oop).filter(|name| !graph.contains_key(name)) else { continue };
                let (format, slots) =
                    (self.heap.format_of(self.heap.follow(oop)).unwrap(), self.heap.references(oop));
                graph.insert(name, (format, slots.iter().map(|&slot| self.name(slot)).collect()));
                match format {
                    Format::WEAK => {}
                    Format::EPHEMERON => waiting.push(slots),
                    _ => work.extend(slots),
                }
            }
            let is_ready =
                |slots: &mut &[Oop]| self.name(slots[0]).is_none_or(|key| graph.contains_key(&key));
            work.extend(waiting.extract_if(.., is_ready).flatten());
        }
        graph
    }

    fn collecting(&mut self, collect: impl FnOnce(&mut Heap, &mut Vec<Oop>)) {
        let before = self.graph();
        collect(&mut self.heap, &mut self.roots);
        let mourners: Vec<Oop> = self.heap.mourners.drain(..).collect();
        let (after, mourners): (_, BTreeSet<_>) =
            (self.graph(), mourners.iter().map(|&it| self.name(it)).collect());
        let is_dead = |name: Option<u32>| name.is_some_and(|name| !before.contains_key(&name));
        for (name, (format, slots)) in &before {
            let (new_format, new_slots) = &after[name];
            if format != new_format {
                assert!(*format == Format::EPHEMERON && is_dead(slots[0]) && mourners.contains(&Some(*name)));
                self.losses[1] += 1;
            }
            for (&old, new) in slots.iter().zip(new_slots).filter(|(old, new)| old != new) {
                assert!(
                    *format == Format::WEAK
                        && new.is_none()
                        && is_dead(old)
                        && mourners.contains(&Some(*name))
                );
                self.losses[0] += 1;
            }
        }
    }

    fn step(&mut self) {
        // SAFETY: every oop that is used afterwards is among the roots.
        self.collecting(|heap, roots| unsafe {
            heap.scavenge(roots, false);
            if heap.collect_slice(false) == Progress::NeedsRoots {
                heap.scavenge(roots, true);
                heap.mark_roots(roots);
            }
        });
    }
}

#[test]
fn only_the_dead_are_let_go_and_all_of_them_are() {
    for seed in 0..std::env::var("HEAPS").map_or(2, |count| count.parse().unwrap()) {
        let mut world = World::new(seed);
        for round in 1..=350 {
            (0..400).for_each(|_| world.change());
            world.step();
            if round % 150 == 0 {
                // SAFETY: as for a step.
                world.collecting(|heap, roots| unsafe { heap.collect_everything(roots) });
            }
        }
        let (cycles, losses, size) = (world.heap.statistics.cycles, world.losses, world.graph().len());
        assert!(
            cycles >= 4 && size > 2000 && !losses.contains(&0),
            "seed {seed}: {cycles} {size} {losses:?}"
        );

        // A dead ephemeron lives until the cycle after the one that fires it, and so does its key.
        let mut quiet_since = world.heap.statistics.cycles;
        while world.heap.statistics.cycles < quiet_since + 4 {
            let fired = world.losses[1];
            world.step();
            quiet_since = if world.losses[1] == fired { quiet_since } else { world.heap.statistics.cycles };
        }
        let fixtures = 4 + KINDS.len();
        assert_eq!(world.heap.objects().count(), world.graph().len() + fixtures, "seed {seed}");
    }
}
