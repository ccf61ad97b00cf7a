//! The numbered primitives.

mod contexts;
mod control;
mod floats;
mod indexing;
mod integers;
mod memory;
mod methods;
mod objects;
mod parameters;
mod pharo;
mod processes;
mod profiler;
mod segments;
mod snapshot;
mod system;
mod tallies;
mod time;
mod vm_profile;

use simoun_image::{Heap, Oop, primitive};

use crate::plugin::{Failure, FromOop, Plugin, Primitive};
use crate::runtime::{PrimitiveTable, Vm};

const BUILT_IN: [Plugin; 18] = [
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
    profiler::PLUGIN,
    tallies::PLUGIN,
    vm_profile::PLUGIN,
];

const MISSING: Primitive = crate::primitive!(|vm: &mut Vm, arguments: crate::plugin::Arguments| {
    let is_named = vm.code.entry(arguments.routine).primitive_number.get() == primitive::NAMED;
    Err::<Oop, _>(if is_named { Failure::NotFound } else { Failure::Generic })
});

impl PrimitiveTable {
    /// A plugin's primitive replaces a built-in one of the same name or number.
    pub fn new(plugins: Vec<Plugin>) -> PrimitiveTable {
        PrimitiveTable::of(MISSING, methods::QUICK, BUILT_IN.into_iter().chain(plugins))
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
