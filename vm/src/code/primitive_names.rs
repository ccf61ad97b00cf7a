//! Which primitive a method asks for, and where the VM's table has it.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use simoun_image::{Heap, Oop, classic, primitive};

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
    pub const ANY: &str = "*";

    /// That of the primitive itself, or else of the one that stands for those of other `modules`.
    pub(crate) fn position_in(
        &self,
        positions: &FxHashMap<PrimitiveName, u16>,
        modules: &[&str],
    ) -> Option<u16> {
        let any = || match self {
            PrimitiveName::Named { module, .. }
                if !module.is_empty() && !modules.contains(&module.as_str()) =>
            {
                positions.get(&PrimitiveName::Named { module: Self::ANY.into(), name: Self::ANY.into() })
            }
            _ => None,
        };
        positions.get(self).or_else(any).copied()
    }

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
    pub(crate) fn numbered(number: u16) -> PrimitiveName {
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

/// What a new routine needs to know of the table of primitives.
#[derive(Clone, Default)]
pub struct PrimitiveDirectory {
    pub positions: FxHashMap<PrimitiveName, u16>,
    pub modules: Vec<&'static str>,
    /// By position, the address of the function that generated code calls.
    pub addresses: Vec<usize>,
    /// Those that methods which ran have asked for, and that Simoun lacks.
    pub missing: BTreeSet<String>,
}

impl PrimitiveDirectory {
    /// Position 0 stands for a primitive that is missing, and this one for all quick methods.
    const QUICK: u16 = 1;

    /// Where the table has the primitive of `method`, or zero.
    pub fn position_for(&mut self, heap: &Heap, method: Oop, number: u16) -> u16 {
        if primitive::QUICK.contains(&number) || number == primitive::CONTEXT_GETTER {
            return Self::QUICK;
        }
        let Some(name) = PrimitiveName::of(heap, method).filter(|_| number != 0) else { return 0 };
        name.position_in(&self.positions, &self.modules).unwrap_or_else(|| {
            self.note_missing(heap, method, &name);
            0
        })
    }

    pub fn note_missing(&mut self, heap: &Heap, method: Oop, name: &PrimitiveName) {
        log::info!("primitive {name} of {} is missing", heap.method_name(method));
        self.missing.insert(name.to_string());
    }

    pub fn name_at(&self, position: u16) -> Option<&PrimitiveName> {
        self.positions.iter().find_map(|(name, &each)| (each == position).then_some(name))
    }
}
