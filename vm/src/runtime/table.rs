//! The table in which methods find their primitives.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Vm;
use crate::code::{PrimitiveDirectory, PrimitiveName};
use crate::common::Transfer;
use crate::stack::Arguments;

/// A family of primitives. With an empty name, the named ones belong to no module.
#[derive(Clone, Copy)]
pub struct Plugin {
    pub name: &'static str,
    pub named: &'static [(&'static str, Primitive)],
    pub numbered: &'static [(u16, Primitive)],
}

impl Plugin {
    /// A plugin and a primitive of this name are called in place of every plugin that is not there.
    pub const ANY: &str = PrimitiveName::ANY;
}

/// Generated code calls these itself.
pub type Primitive = extern "C" fn(&mut Vm, Arguments) -> Transfer;

pub struct PrimitiveTable {
    definitions: Vec<Primitive>,
    /// The definitions that a stand-in has replaced, if one has.
    originals: Vec<Primitive>,
    positions: FxHashMap<PrimitiveName, u16>,
    pub(crate) modules: Vec<&'static str>,
}

impl PrimitiveTable {
    /// A later primitive replaces an earlier one of the same name or number.
    pub(crate) fn of(
        missing: Primitive,
        quick: Primitive,
        plugins: impl Iterator<Item = Plugin>,
    ) -> PrimitiveTable {
        let mut table = PrimitiveTable {
            definitions: vec![missing, quick],
            originals: Vec::new(),
            positions: FxHashMap::default(),
            modules: Vec::new(),
        };
        for plugin in plugins {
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
            if !["", Plugin::ANY].contains(&plugin.name) && !table.modules.contains(&plugin.name) {
                table.modules.push(plugin.name);
            }
        }
        table
    }

    pub fn has(&self, name: &PrimitiveName) -> bool {
        self.positions.contains_key(name)
    }

    pub(crate) fn directory(&self) -> PrimitiveDirectory {
        let addresses = self.definitions.iter().map(|&definition| definition as usize).collect();
        let modules = self.modules.clone();
        PrimitiveDirectory { positions: self.positions.clone(), modules, addresses, missing: BTreeSet::new() }
    }

    #[inline(always)]
    pub(crate) fn definition(&self, position: u16) -> Primitive {
        self.definitions[position as usize]
    }

    pub(crate) fn find(&self, name: &PrimitiveName) -> Option<Primitive> {
        name.position_in(&self.positions, &self.modules).map(|position| self.original(position))
    }

    /// Has every method that is yet to run call a stand-in, which counts the calls of its primitive.
    pub(crate) fn count_calls(&mut self, directory: &mut PrimitiveDirectory) {
        if self.originals.is_empty() {
            self.originals = self.definitions.clone();
        }
        self.definitions.fill(counted);
        directory.addresses.fill(counted as Primitive as usize);
    }

    fn original(&self, position: u16) -> Primitive {
        self.originals.get(position as usize).copied().unwrap_or(self.definition(position))
    }
}

extern "C" fn counted(vm: &mut Vm, arguments: Arguments) -> Transfer {
    let position = vm.code.entry(arguments.routine).primitive.get();
    let transfer = vm.primitives.original(position)(vm, arguments);
    if let Some(counts) = &vm.recorder.counts {
        counts.note_primitive(position, transfer.target == Transfer::FAILED);
    }
    transfer
}
