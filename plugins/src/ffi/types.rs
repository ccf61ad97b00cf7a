//! C types, read from the image's ExternalTypes.
//!
//! A type is compiled to words. The first gives its kind and size. A structure's fields follow, and
//! a structure inside another ends with a word that has only the structure flag.

use libffi::middle::Type;
use simoun_host::foreign::Register;
use simoun_image::{Heap, Oop};

use super::{Outcome, Problem};

const COMPILED_SPEC_SLOT: usize = 0;
const REFERENT_CLASS_SLOT: usize = 1;

const SIZE_MASK: u32 = 0xFFFF;
const STRUCTURE: u32 = 1 << 16;
const POINTER: u32 = 1 << 17;
const ATOMIC: u32 = 1 << 18;
const ATOM_SHIFT: u32 = 24;
const ATOM_MASK: u32 = 0xF;
/// The whole of the `...` that comes before a function's variable arguments.
pub const ELLIPSIS: u32 = 1 << 31;

pub const DEEPEST_NESTING: usize = 64;
/// Larger structures are passed in memory, whatever their fields.
const LARGEST_IN_REGISTERS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atom {
    Void,
    Bool,
    Integer { size: usize, is_signed: bool },
    Character { size: usize },
    Float,
    Double,
}

impl Atom {
    pub const ADDRESS: Atom = Atom::Integer { size: size_of::<usize>(), is_signed: false };

    pub fn numbered(number: u32) -> Option<Atom> {
        Some(match number {
            0 => Atom::Void,
            1 => Atom::Bool,
            2..=9 => Atom::Integer { size: 1 << (number / 2 - 1), is_signed: number % 2 == 1 },
            10 | 11 => Atom::Character { size: 1 },
            12 => Atom::Float,
            13 => Atom::Double,
            14 => Atom::Character { size: 2 },
            15 => Atom::Character { size: 4 },
            _ => return None,
        })
    }

    fn of(word: u32) -> Option<Atom> {
        Atom::numbered(word >> ATOM_SHIFT & ATOM_MASK).filter(|_| word & ATOMIC != 0)
    }

    /// Also its alignment.
    pub fn size(self) -> usize {
        match self {
            Atom::Void | Atom::Bool => 1,
            Atom::Integer { size, .. } | Atom::Character { size } => size,
            Atom::Float => 4,
            Atom::Double => 8,
        }
    }

    pub fn register(self) -> Register {
        if self.is_floating() { Register::Float } else { Register::Integer }
    }

    fn is_floating(self) -> bool {
        matches!(self, Atom::Float | Atom::Double)
    }

    pub fn for_libffi(self) -> Type {
        match (self, self.size()) {
            (Atom::Void, _) => Type::void(),
            (Atom::Float, _) => Type::f32(),
            (Atom::Double, _) => Type::f64(),
            (Atom::Integer { is_signed: true, .. }, 1) => Type::i8(),
            (Atom::Integer { is_signed: true, .. }, 2) => Type::i16(),
            (Atom::Integer { is_signed: true, .. }, 4) => Type::i32(),
            (_, 1) => Type::u8(),
            (_, 2) => Type::u16(),
            (_, 4) => Type::u32(),
            _ => Type::u64(),
        }
    }
}

pub enum Shape {
    Atom(Atom),
    /// To an atom, or else to a structure.
    Pointer(Option<Atom>),
    /// `cells` are equal in size, and travel in the same registers as the real fields would.
    Structure {
        size: usize,
        cells: Vec<Atom>,
    },
}

impl Shape {
    pub fn of(words: &[u32]) -> Outcome<Shape> {
        Ok(match *words.first().ok_or(Problem::WrongType)? {
            word if word & POINTER != 0 => Shape::Pointer(Atom::of(word)),
            word if word & STRUCTURE != 0 => Layout::read(&mut words.iter().copied(), 0)?.shape()?,
            word => Shape::Atom(Atom::of(word).ok_or(Problem::WrongType)?),
        })
    }

    pub fn for_libffi(&self) -> Type {
        match self {
            Shape::Atom(atom) => atom.for_libffi(),
            Shape::Pointer(_) => Type::pointer(),
            Shape::Structure { cells, .. } => Type::structure(cells.iter().map(|cell| cell.for_libffi())),
        }
    }

    pub fn register(&self) -> Option<Register> {
        match self {
            Shape::Atom(atom) => Some(atom.register()),
            Shape::Pointer(_) => Some(Register::Integer),
            Shape::Structure { .. } => None,
        }
    }

    /// The room for a value, in words. `libffi` may touch a whole register more than a structure needs.
    pub fn room(&self) -> usize {
        let size = if let Shape::Structure { size, .. } = *self { size } else { 0 };
        size.div_ceil(size_of::<u64>()) + 1
    }
}

#[inline]
pub fn compiled_spec(heap: &Heap, external_type: Oop) -> Outcome<&[u32]> {
    heap.elements(heap.fetch(external_type, COMPILED_SPEC_SLOT)).ok_or(Problem::WrongType)
}

/// The ExternalStructure that wraps values of this type.
pub fn referent_class(heap: &Heap, external_type: Oop) -> Option<Oop> {
    heap.not_nil(heap.fetch(external_type, REFERENT_CLASS_SLOT))
}

/// Every atom in a value, by offset.
struct Layout {
    size: usize,
    atoms: Vec<(usize, Atom)>,
}

impl Layout {
    fn read(words: &mut impl Iterator<Item = u32>, depth: usize) -> Outcome<Layout> {
        let first = words.next().ok_or(Problem::WrongType)?;
        Layout::starting_with(first, words, depth)
    }

    fn starting_with(word: u32, rest: &mut impl Iterator<Item = u32>, depth: usize) -> Outcome<Layout> {
        let size = (word & SIZE_MASK) as usize;
        if word & (STRUCTURE | POINTER) != STRUCTURE {
            let atom = if word & POINTER != 0 { Some(Atom::ADDRESS) } else { Atom::of(word) };
            return Ok(Layout { size, atoms: vec![(0, atom.ok_or(Problem::WrongType)?)] });
        }
        let mut fields = Vec::new();
        while let Some(word) = rest.next().filter(|&word| word != STRUCTURE) {
            if depth == DEEPEST_NESTING {
                return Err(Problem::StructureSize);
            }
            fields.push(Layout::starting_with(word, rest, depth + 1)?);
        }
        Ok(Layout::arrange(size, &fields))
    }

    /// The words give no offsets. Fields that exactly fill the size are packed, those that overfill
    /// it are a union's, and any others have C's padding between them.
    fn arrange(size: usize, fields: &[Layout]) -> Layout {
        let (total, mut end, mut atoms) =
            (fields.iter().map(|field| field.size).sum::<usize>(), 0usize, Vec::new());
        for field in fields {
            let start = match total.cmp(&size) {
                std::cmp::Ordering::Equal => end,
                std::cmp::Ordering::Greater => 0,
                std::cmp::Ordering::Less => end.next_multiple_of(field.alignment()),
            };
            atoms.extend(field.atoms.iter().map(|&(offset, atom)| (start + offset, atom)));
            end = start + field.size;
        }
        Layout { size, atoms }
    }

    fn alignment(&self) -> usize {
        self.atoms.iter().map(|(_, atom)| atom.size()).max().unwrap_or(1)
    }

    fn shape(&self) -> Outcome<Shape> {
        let is_misaligned = self.atoms.iter().any(|(offset, atom)| offset % atom.size() != 0);
        if self.size == 0 || is_misaligned && self.size <= LARGEST_IN_REGISTERS {
            return Err(Problem::StructureSize);
        }
        let width = self.alignment();
        let integer = Atom::Integer { size: width, is_signed: false };
        let float = if width == Atom::Float.size() { Atom::Float } else { Atom::Double };
        let mut cells = vec![None; self.size.div_ceil(width)];
        for &(offset, atom) in &self.atoms {
            let cell = cells.get_mut(offset / width).ok_or(Problem::StructureSize)?;
            *cell = Some(if atom.is_floating() && *cell != Some(integer) { float } else { integer });
        }
        // A field that is declared wider than its type is an array, so it goes on as it began.
        let continued = |last: &mut Atom, cell: Option<Atom>| {
            *last = cell.unwrap_or(*last);
            Some(*last)
        };
        Ok(Shape::Structure { size: self.size, cells: cells.into_iter().scan(integer, continued).collect() })
    }
}
