//! C types as TFBasicType and TFStructType describe them, and the objects that stand for their values.

use std::ffi::{c_int, c_long, c_short};
use std::sync::Arc;

use libffi::middle;
use simoun_host::foreign::Register;
use simoun_image::layout::Special;
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, Proxy};

use super::handles::{Handles, address, handle_of};
use crate::ffi::types::{Atom, DEEPEST_NESTING};
use crate::ffi::values::{LARGEST_FRAME_WORDS, atom_object};
use crate::ffi::{new_address, new_bytes};
use crate::objects::{field, require, require_writable};

const TYPE_CODE_SLOT: usize = 2;
const MEMBERS_SLOT: usize = 1;
const OFFSETS_SLOT: usize = 2;

const WORD: usize = size_of::<u64>();

#[derive(Clone)]
pub enum Type {
    Atom(Atom),
    Pointer,
    Structure(Arc<Structure>),
}

pub struct Structure {
    members: Vec<Type>,
    size: usize,
    alignment: usize,
    depth: usize,
}

pub const fn integer<T>(is_signed: bool) -> Type {
    Type::Atom(Atom::Integer { size: size_of::<T>(), is_signed })
}

impl Type {
    fn numbered(code: u8) -> Option<Type> {
        Some(match code {
            1 => Type::Atom(Atom::Void),
            2 => Type::Atom(Atom::Float),
            3 => Type::Atom(Atom::Double),
            4..=11 => Type::Atom(Atom::Integer { size: 1 << (code % 4), is_signed: code >= 8 }),
            12 => Type::Pointer,
            13 | 14 => integer::<u8>(code == 14),
            15 | 16 => integer::<c_short>(code == 16),
            17 | 18 => integer::<c_int>(code == 18),
            19 | 20 => integer::<c_long>(code == 20),
            _ => return None,
        })
    }

    #[inline]
    pub fn size(&self) -> usize {
        match self {
            Type::Atom(atom) => atom.size(),
            Type::Pointer => size_of::<usize>(),
            Type::Structure(structure) => structure.size,
        }
    }

    /// The words that a value takes in a buffer. `libffi` may touch a register more than a structure needs.
    #[inline]
    pub fn room(&self) -> usize {
        if let Type::Structure(structure) = self { structure.size.div_ceil(WORD) + 1 } else { 1 }
    }

    fn alignment(&self) -> usize {
        if let Type::Structure(structure) = self { structure.alignment } else { self.size() }
    }

    fn depth(&self) -> usize {
        if let Type::Structure(structure) = self { structure.depth } else { 0 }
    }

    pub fn is_void(&self) -> bool {
        matches!(self, Type::Atom(Atom::Void))
    }

    pub fn register(&self) -> Option<Register> {
        match self {
            Type::Atom(atom) => Some(atom.register()),
            Type::Pointer => Some(Register::Integer),
            Type::Structure(_) => None,
        }
    }

    pub fn for_libffi(&self) -> middle::Type {
        match self {
            Type::Atom(atom) => atom.for_libffi(),
            Type::Pointer => middle::Type::pointer(),
            Type::Structure(structure) => {
                middle::Type::structure(structure.members.iter().map(Type::for_libffi))
            }
        }
    }

    /// The value as a register would hold it. `None` if it is of another kind, or does not fit.
    #[inline(always)]
    pub fn bits_of(&self, heap: &Heap, value: Oop) -> Option<u64> {
        let fitting = |number: i128, size: usize, is_signed: bool| {
            let bits = 8 * size as u32 - u32::from(is_signed);
            (number >> bits == 0 || is_signed && number >> bits == -1).then_some(number as u64)
        };
        match *self {
            Type::Atom(Atom::Integer { size, is_signed }) => {
                fitting(heap.integer_value(value)?, size, is_signed)
            }
            Type::Atom(Atom::Character { size }) => fitting(heap.character_code(value)?.into(), size, false),
            Type::Atom(Atom::Bool) => heap.boolean_value(value).map(u64::from),
            Type::Atom(Atom::Float) => Some((heap.float_value(value)? as f32).to_bits().into()),
            Type::Atom(Atom::Double) => heap.float_value(value).map(f64::to_bits),
            Type::Pointer => address(heap, value).ok().map(|address| address as u64),
            Type::Atom(Atom::Void) | Type::Structure(_) => None,
        }
    }

    /// The object for the value that `words` start with.
    #[inline(always)]
    pub fn object_for(&self, heap: &mut Heap, words: &[u64]) -> Answer {
        match self {
            Type::Atom(atom) => Ok(atom_object(heap, *atom, words[0])),
            Type::Pointer => new_address(heap, words[0] as usize),
            Type::Structure(structure) => {
                new_bytes(heap, Special::ClassByteArray, &bytemuck::cast_slice(words)[..structure.size])
            }
        }
    }
}

pub type Types = Handles<Type>;

impl Types {
    /// The types in an Array, whose elements give their handles by way of `handle`.
    pub fn listed(
        &self,
        heap: &Heap,
        array: Oop,
        handle: fn(&Heap, Oop) -> Answer<usize>,
    ) -> Answer<Vec<Type>> {
        let elements = heap.array(array).ok_or(Failure::BadArgument)?;
        elements.iter().map(|&each| self.get(handle(heap, each)?).cloned()).collect()
    }
}

pub fn fill_basic(vm: &mut Proxy, basic_type: Oop) -> Answer<()> {
    let (types, heap) = vm.state_and_heap::<Types>();
    let meaning = Type::numbered(field(heap, basic_type, TYPE_CODE_SLOT)?).ok_or(Failure::BadReceiver)?;
    types.attach(heap, basic_type, meaning)
}

pub fn byte_size(vm: &mut Proxy, any_type: Oop) -> Answer<usize> {
    let (types, heap) = vm.state_and_heap::<Types>();
    types.get(handle_of(heap, any_type)?).map(Type::size)
}

/// Lays the members out as C does, and tells the image their offsets.
pub fn define_structure(vm: &mut Proxy, structure_type: Oop) -> Answer<()> {
    let (types, heap) = vm.state_and_heap::<Types>();
    let members = types.listed(heap, heap.fetch(structure_type, MEMBERS_SLOT), handle_of)?;
    let offsets = heap.fetch(structure_type, OFFSETS_SLOT);
    require(heap.array(offsets).is_some_and(|it| it.len() == members.len()), Failure::BadReceiver)?;
    require_writable(heap, offsets, members.len())?;
    let alignment = members.iter().map(Type::alignment).max().ok_or(Failure::BadReceiver)?;
    let depth = 1 + members.iter().map(Type::depth).max().unwrap_or(0);
    let mut end = 0usize;
    let place = |member: &Type| {
        let start = end.next_multiple_of(member.alignment());
        end = start + member.size();
        Oop::small(start as i64)
    };
    let starts: Vec<Oop> = members.iter().map(place).collect();
    require(depth <= DEEPEST_NESTING && end / WORD < LARGEST_FRAME_WORDS, Failure::LimitExceeded)?;
    let structure = Structure { members, size: end.next_multiple_of(alignment), alignment, depth };
    types.attach(heap, structure_type, Type::Structure(structure.into()))?;
    heap.store_all(offsets, 0, &starts);
    Ok(())
}

/// Whatever was defined with it keeps working.
pub fn free_structure(vm: &mut Proxy, structure_type: Oop) -> Answer<()> {
    let (types, heap) = vm.state_and_heap::<Types>();
    types.detach(heap, structure_type).map(drop)
}
