//! The numbered primitives, and the table in which methods find theirs.

mod contexts;
mod control;
pub mod floats;
mod indexing;
pub mod integers;
mod memory;
mod methods;
mod objects;
mod parameters;
mod pharo;
mod processes;
mod segments;
mod snapshot;
mod system;
mod time;

use rustc_hash::FxHashMap;
use simoun_image::{Heap, Oop, classic, primitive};

use crate::Vm;
use crate::plugin::{Failure, FromOop, Plugin, Primitive};

const BUILT_IN: [Plugin; 16] = [
    integers::PLUGIN,
    floats::PLUGIN,
    indexing::PLUGIN,
    objects::PLUGIN,
    methods::PLUGIN,
    control::PLUGIN,
    contexts::PLUGIN,
    processes::PLUGIN,
    memory::PLUGIN,
    parameters::PLUGIN,
    segments::PLUGIN,
    snapshot::PLUGIN,
    system::PLUGIN,
    time::PLUGIN,
    pharo::PLUGIN,
    crate::profiling::plugin::PLUGIN,
];

/// What a method asks for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum PrimitiveName {
    Numbered(u16),
    /// The module is empty for one that belongs to none.
    Named {
        module: String,
        name: String,
    },
}

impl PrimitiveName {
    /// `None` for a method without a primitive, or with one that is only a marker or a quick answer.
    pub fn of(heap: &Heap, method: Oop) -> Option<PrimitiveName> {
        match heap.method(method)?.primitive() {
            0
            | primitive::SIMULATION_GUARD
            | primitive::ATOMIC_MARKER
            | primitive::UNWIND_MARKER
            | primitive::HANDLER_MARKER => None,
            number if primitive::QUICK.contains(&number) => None,
            primitive::NAMED => {
                let part = |index| heap.text(heap.fetch(heap.fetch(method, 1), index));
                Some(PrimitiveName::Named { module: part(0).unwrap_or_default(), name: part(1)? })
            }
            number => Some(PrimitiveName::numbered(number)),
        }
    }

    /// `number` is in Spur's numbering, or retired from it.
    fn numbered(number: u16) -> PrimitiveName {
        classic::primitive_name(number).map_or(PrimitiveName::Numbered(number), |(module, name)| {
            PrimitiveName::Named { module: module.into(), name: name.into() }
        })
    }
}

impl std::fmt::Display for PrimitiveName {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            PrimitiveName::Numbered(number) => write!(out, "{}", number & !classic::RETIRED),
            PrimitiveName::Named { module, name } if module.is_empty() => write!(out, "{name}"),
            PrimitiveName::Named { module, name } => write!(out, "{module}.{name}"),
        }
    }
}

const MISSING: Primitive = crate::primitive!(|vm: &mut Vm, arguments: crate::plugin::Arguments| {
    let is_named = vm.entry(arguments.routine).primitive_number.get() == primitive::NAMED;
    Err::<Oop, _>(if is_named { Failure::NotFound } else { Failure::Generic })
});

pub struct PrimitiveTable {
    /// Position 0 stands for a primitive that is missing.
    definitions: Vec<Primitive>,
    /// The definitions that a stand-in has replaced, if one has.
    originals: Vec<Primitive>,
    positions: FxHashMap<PrimitiveName, u16>,
    modules: Vec<&'static str>,
    /// How many sends are under way in Rust without a frame of their own.
    pub(crate) nesting: u32,
}

impl PrimitiveTable {
    const QUICK: u16 = 1;

    /// A plugin's primitive replaces a built-in one of the same name or number.
    pub fn new(plugins: Vec<Plugin>) -> PrimitiveTable {
        let definitions = vec![MISSING, methods::QUICK];
        let mut table = PrimitiveTable {
            definitions,
            originals: Vec::new(),
            positions: FxHashMap::default(),
            modules: Vec::new(),
            nesting: 0,
        };
        for plugin in BUILT_IN.into_iter().chain(plugins) {
            let numbered = plugin
                .numbered
                .iter()
                .map(|&(number, definition)| (PrimitiveName::Numbered(number), definition));
            let named = (plugin.named.iter()).map(|&(name, definition)| {
                (PrimitiveName::Named { module: plugin.name.into(), name: name.into() }, definition)
            });
            for (name, definition) in numbered.chain(named) {
                table.positions.insert(name, table.definitions.len() as u16);
                table.definitions.push(definition);
            }
            if !plugin.name.is_empty() && !table.modules.contains(&plugin.name) {
                table.modules.push(plugin.name);
            }
        }
        table
    }

    pub fn has(&self, name: &PrimitiveName) -> bool {
        self.positions.contains_key(name)
    }

    #[inline(always)]
    pub(crate) fn definition(&self, position: u16) -> Primitive {
        self.definitions[position as usize]
    }

    fn find(&self, name: &PrimitiveName) -> Option<Primitive> {
        self.positions.get(name).map(|&position| self.original(position))
    }

    /// Has every method call `stand_in` instead of its primitive.
    pub(crate) fn intercept(&mut self, stand_in: Primitive) {
        if self.originals.is_empty() {
            self.originals = self.definitions.clone();
        }
        self.definitions.fill(stand_in);
    }

    pub(crate) fn original(&self, position: u16) -> Primitive {
        self.originals.get(position as usize).copied().unwrap_or(self.definition(position))
    }

    pub(crate) fn name_at(&self, position: u16) -> Option<&PrimitiveName> {
        self.positions.iter().find_map(|(name, &each)| (each == position).then_some(name))
    }
}

impl Vm {
    /// Where the table has the primitive of `method`, or zero.
    pub(crate) fn primitive_for(&mut self, method: Oop, number: u16) -> u16 {
        if primitive::QUICK.contains(&number) || number == primitive::CONTEXT_GETTER {
            return PrimitiveTable::QUICK;
        }
        let Some(name) = PrimitiveName::of(&self.heap, method).filter(|_| number != 0) else { return 0 };
        self.primitives.positions.get(&name).copied().unwrap_or_else(|| {
            log::info!("primitive {name} of {} is missing", self.heap.method_name(method));
            self.statistics.missing_primitives.insert(name.to_string());
            0
        })
    }
}

/// A SmallInteger that counts from one, as an offset from zero. One below 1 is too large for anything.
#[derive(Clone, Copy)]
struct Index(usize);

impl FromOop for Index {
    #[inline(always)]
    fn from_oop(_: &Heap, oop: Oop) -> Option<Index> {
        oop.as_small().map(|index| Index(usize::try_from(index - 1).unwrap_or(usize::MAX / 2)))
    }
}

/// A SmallInteger, and no larger integer.
#[derive(Clone, Copy)]
struct Small(i64);

impl FromOop for Small {
    #[inline(always)]
    fn from_oop(_: &Heap, oop: Oop) -> Option<Small> {
        oop.as_small().map(Small)
    }
}
