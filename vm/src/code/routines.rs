//! A routine is a method or a block that has run: what verifying it found, its send sites, and its
//! compiled code. It lives as long as its method does.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use simoun_image::bytecode::{self, Body, BytecodeSet, Instruction, Variable};
use simoun_image::layout::{closure, context};
use simoun_image::primitive::{self, Quick};
use simoun_image::shared::{BranchCounts, Entry, RoutineId, Site};
use simoun_image::{ClassIndex, Header, Heap, Method, Oop};
use simoun_profiler::picking::INTERPRETED_HEAT;
use smallvec::SmallVec;

use super::versions::Tiers;
use super::{CodeSpace, Pic};

pub struct Routine {
    pub id: RoutineId,
    pub key: RoutineKey,
    pub body: Rc<Body>,
    /// The identity hashes of the selectors that it has been found under.
    pub selectors: SmallVec<[u32; 2]>,
    /// The links that have led to it, as `sends/retargeting.rs` lists them.
    pub links: SmallVec<[i32; 4]>,
    /// Most routines never meet the compiler.
    tiers: Option<Box<Tiers>>,
}

/// With its method, this tells one routine from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RoutineKey {
    Method,
    /// `start` is `None` for a CompiledBlock, which has a method to itself.
    Block {
        start: Option<u32>,
        arguments: u16,
        copied: u16,
    },
    BlockContext {
        start: u32,
        arguments: u16,
    },
}

#[derive(Default)]
pub struct Routines {
    table: Vec<Option<Routine>>,
    vacant: Vec<u32>,
    by_method: FxHashMap<Oop, SmallVec<[RoutineId; 2]>>,
    /// Those whose method or selectors may be in the nursery.
    pub young: Vec<RoutineId>,
    no_tiers: Tiers,
}

impl Routines {
    pub fn iter(&self) -> impl Iterator<Item = &Routine> {
        self.table.iter().flatten()
    }

    pub fn count(&self) -> usize {
        self.table.len() - self.vacant.len()
    }

    pub fn at(&self, entry: &Entry) -> &Routine {
        self.table[entry.index.get() as usize].as_ref().expect("an entry in use has its routine")
    }

    /// `None` if the routine has been freed since `id` was noted.
    pub fn try_at(&self, entry: &Entry, id: RoutineId) -> Option<&Routine> {
        self.table.get(entry.index.get() as usize)?.as_ref().filter(|routine| routine.id == id)
    }

    pub fn of_method(&self, method: Oop) -> SmallVec<[RoutineId; 2]> {
        self.by_method.get(&method).cloned().unwrap_or_default()
    }

    /// Files routines under the places that their methods have moved to.
    pub fn refile(&mut self, moves: impl Iterator<Item = (Oop, Oop)>) {
        let moved: Vec<_> =
            moves.filter_map(|(from, to)| Some((to, self.by_method.remove(&from)?))).collect();
        self.by_method.extend(moved);
    }

    pub fn unfile(&mut self, method: Oop) -> SmallVec<[RoutineId; 2]> {
        self.by_method.remove(&method).unwrap_or_default()
    }
}

impl CodeSpace {
    #[inline(always)]
    pub fn entry(&self, id: RoutineId) -> &Entry {
        self.records.entry(id)
    }

    pub fn routine(&self, id: RoutineId) -> &Routine {
        self.routines.at(self.entry(id))
    }

    /// For a word that may be anything.
    pub fn is_routine(&self, id: RoutineId) -> bool {
        self.records.holds::<Entry>(id.0) && self.routines.try_at(self.entry(id), id).is_some()
    }

    pub fn routine_mut(&mut self, id: RoutineId) -> &mut Routine {
        let index = self.entry(id).index.get() as usize;
        self.routines.table[index].as_mut().expect("an entry in use has its routine")
    }

    pub fn tiers(&self, id: RoutineId) -> &Tiers {
        self.routine(id).tiers.as_deref().unwrap_or(&self.routines.no_tiers)
    }

    pub fn tiers_mut(&mut self, id: RoutineId) -> &mut Tiers {
        self.routine_mut(id).tiers.get_or_insert_default()
    }

    /// `None` unless `method` is a CompiledMethod or a CompiledBlock.
    pub fn routine_for(&mut self, heap: &mut Heap, method: Oop, key: RoutineKey) -> Option<RoutineId> {
        // The caller is about to read the entry anyway, and the routine would be one more cache miss.
        let has_key = |&&id: &&RoutineId| match key {
            RoutineKey::Method => !self.entry(id).has(Entry::IS_BLOCK),
            _ => self.routine(id).key == key,
        };
        let known = self.routines.by_method.get(&method).and_then(|ids| ids.iter().find(has_key));
        known.copied().or_else(|| self.create_routine(heap, method, key))
    }

    /// `None` unless `block` is a closure that can run.
    pub fn routine_of_closure(&mut self, heap: &mut Heap, block: Oop) -> Option<RoutineId> {
        if heap.is_block_context(block) {
            return self.routine_of_block_context(heap, block);
        }
        let arguments = u16::try_from(heap.fetch(block, closure::ARGUMENT_COUNT).as_small()?).ok()?;
        let (start, slots) = (heap.fetch(block, closure::START), heap.pointers(block)?.len());
        let (method, start, first_copied) = match start.as_index() {
            None => (start, None, closure::FULL_FIRST_COPIED),
            Some(pc) => {
                let outer = heap.fetch(block, closure::OUTER_CONTEXT);
                let method = (heap.class_index(outer) == ClassIndex::CONTEXT)
                    .then(|| heap.fetch(outer, context::METHOD))?;
                let start = pc.checked_sub(heap.initial_pc(heap.method(method)?.header))?;
                (method, Some(u32::try_from(start).ok()?), closure::FIRST_COPIED)
            }
        };
        let copied = u16::try_from(slots.checked_sub(first_copied)?).ok()?;
        self.routine_for(heap, method, RoutineKey::Block { start, arguments, copied })
    }

    /// The routine that a context is an activation of.
    pub fn routine_of_context(&mut self, heap: &mut Heap, activation: Oop) -> Option<RoutineId> {
        match heap.not_nil(heap.closure_of_context(activation)) {
            Some(block) => self.routine_of_closure(heap, block),
            None => self.routine_for(heap, heap.fetch(activation, context::METHOD), RoutineKey::Method),
        }
    }

    #[cold]
    fn create_routine(&mut self, heap: &mut Heap, method: Oop, key: RoutineKey) -> Option<RoutineId> {
        let parts = heap.method(method)?;
        let header = parts.header;
        let (start, arguments, copied, depth) = match key {
            RoutineKey::Method => (0, header.argument_count(), 0, header.temporary_count()),
            RoutineKey::Block { start: None, arguments, copied } => {
                (0, arguments.into(), copied, header.temporary_count())
            }
            RoutineKey::Block { start: Some(start), arguments, copied } => {
                (start as usize, arguments.into(), copied, arguments as usize + copied as usize)
            }
            RoutineKey::BlockContext { start, arguments } => (start as usize, arguments.into(), 0, 0),
        };
        let depth = depth.max(arguments + copied as usize);
        let body = match key {
            RoutineKey::BlockContext { .. } => bytecode::verify_block_context(heap, &parts, start, depth),
            _ => bytecode::verify(heap, &parts, start, depth),
        };
        let mut primitive = if key == RoutineKey::Method { parts.primitive() } else { 0 };
        let is_quick = primitive::QUICK.contains(&primitive);
        let is_getter = matches!(Quick::of(primitive), Some(Quick::Field(..=context::STACK_POINTER)));
        let reaches_contexts = header.is_classic()
            && (is_getter || body.as_ref().is_ok_and(|body| body.field_count > 0))
            && heap.is_method_of_contexts(method);
        if reaches_contexts && is_getter {
            primitive = primitive::CONTEXT_GETTER;
        }
        let flags = flags_of(&parts, key, primitive) | if body.is_err() { Entry::IS_MALFORMED } else { 0 };
        // A quick method needs no bytecodes after its primitive.
        if let Some(malformed) = body.as_ref().err().filter(|_| !is_quick) {
            log::warn!("{}: {malformed}", heap.method_name(method));
        }
        let mut body = body.unwrap_or_default();
        body.reaches_contexts = reaches_contexts;

        let id = RoutineId(self.records.allocate::<Entry>());
        let index = self.routines.vacant.pop().unwrap_or(self.routines.table.len() as u32);
        let definition = self.primitives.position_for(heap, method, primitive);
        let entry = self.records.entry(id);
        entry.index.set(index);
        entry.method.set(method);
        entry.start.set((header.bytecodes_offset() + start) as u32);
        entry.primitive.set(definition);
        entry.definition.set(self.primitives.addresses[usize::from(definition)]);
        entry.primitive_number.set(primitive);
        entry.local_count.set((depth - arguments) as u16 - copied);
        entry.copied_count.set(copied);
        entry.flags.set(flags);
        entry.context_size.set(header.frame_size().max(body.max_depth) as u16);
        entry.shared_temporaries.set(body.shared);
        entry.activations.set(0);
        entry.interpretations.set(0);
        entry.link.routine.set(id);
        entry.link.argument_count.set(arguments as u16);
        entry.heat.set(INTERPRETED_HEAT);
        entry.code.set(0);
        entry.link.target.set(if entry.tries_primitive() {
            self.stubs.primitive
        } else {
            self.stubs.interpret
        });
        let routine = Routine {
            id,
            key,
            body: Rc::new(body),
            selectors: SmallVec::new(),
            links: SmallVec::new(),
            tiers: None,
        };
        match self.routines.table.get_mut(index as usize) {
            Some(vacant) => *vacant = Some(routine),
            None => self.routines.table.push(Some(routine)),
        }
        self.routines.by_method.entry(method).or_default().push(id);
        if heap.is_young(method) {
            self.routines.young.push(id);
        }
        heap.set_flag(method, Header::WATCHED | Header::KNOWN, true);
        Some(id)
    }

    /// Its method is dead, so nothing runs it and no live code calls it. Its sites are off their lists.
    pub fn free_routine(&mut self, id: RoutineId) {
        let index = self.entry(id).index.get();
        let routine = self.routines.table[index as usize].take().expect("a routine is freed once");
        self.routines.vacant.push(index);
        self.records.free::<Entry>(id.0);
        let Some(tiers) = routine.tiers else { return };
        for &site in tiers.sites.values() {
            match self.records.get::<Site>(site).pic.get() {
                0 => {}
                pic => self.records.free::<Pic>(pic),
            }
            self.records.free::<Site>(site);
        }
        tiers.branches.values().for_each(|&counts| self.records.free::<BranchCounts>(counts));
    }
}

fn flags_of(method: &Method, key: RoutineKey, primitive: u16) -> u16 {
    const PRIMITIVE_CALL_BYTES: usize = 3;
    let set = method.header.bytecode_set();
    // A method asks for its error code by starting with a store, which then has nothing left to do.
    let wants_error = primitive != 0
        && matches!(
            set.decode(
                method.bytecodes,
                if method.header.has_primitive() { PRIMITIVE_CALL_BYTES } else { 0 }
            ),
            Some((Instruction::Store { variable: Variable::Temporary(_), pop: false }, _))
        )
        && method.header.temporary_count() > method.header.argument_count();
    [
        (Entry::IS_SISTA, set == BytecodeSet::Sista),
        (Entry::IS_BLOCK, key != RoutineKey::Method),
        (Entry::IS_FULL_BLOCK, matches!(key, RoutineKey::Block { start: None, .. })),
        (Entry::IS_BLOCK_CONTEXT, matches!(key, RoutineKey::BlockContext { .. })),
        (Entry::IS_UNWIND, primitive == primitive::UNWIND_MARKER),
        (Entry::IS_HANDLER, primitive == primitive::HANDLER_MARKER),
        (Entry::IS_ATOMIC, matches!(primitive, primitive::UNWIND_MARKER | primitive::ATOMIC_MARKER)),
        (Entry::IS_GETTER, primitive::QUICK_FIELDS.contains(&primitive)),
        (Entry::WANTS_ERROR, wants_error),
    ]
    .into_iter()
    .filter_map(|(flag, applies)| applies.then_some(flag))
    .sum()
}
