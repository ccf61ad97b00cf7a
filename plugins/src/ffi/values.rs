//! Converting between objects and C values.
//!
//! A value sits at the start of a buffer of words, which on a little-endian host is also where a
//! narrower one belongs.

use simoun_image::layout::Special;
use simoun_image::{Heap, Oop};
use smallvec::SmallVec;

use super::alien::data::{Data, is_alien};
use super::reentry::Loans;
use super::types::{Atom, Shape, referent_class};
use super::{
    HANDLE_SLOT, Outcome, Problem, address_in, inherits, is_kind_of, memory, new_address, new_bytes,
};

/// Of an ExternalData.
const TYPE_SLOT: usize = 1;

/// Keeps a call's arguments well within the thread's stack.
pub const LARGEST_FRAME_WORDS: usize = 1 << 16;

/// The arguments of one call, and the copies of strings that they point to.
#[derive(Default)]
pub struct Outgoing {
    words: SmallVec<[u64; 16]>,
    strings: SmallVec<[Vec<u8>; 4]>,
}

impl Outgoing {
    /// Does what `add` would for a number that needs no conversion, while the arguments are few.
    #[inline]
    pub fn try_add_number(&mut self, heap: &Heap, shape: &Shape, argument: Oop) -> bool {
        let bits = match shape {
            _ if self.words.len() >= self.words.inline_size() => None,
            Shape::Atom(Atom::Integer { .. }) => argument.as_small().map(|integer| integer as u64),
            Shape::Atom(Atom::Double) => heap.float_value(argument).map(f64::to_bits),
            _ => None,
        };
        bits.map(|bits| self.words.push(bits)).is_some()
    }

    /// `shape` is that of the ExternalType `kind`.
    pub fn add(
        &mut self,
        heap: &mut Heap,
        loans: &mut Loans,
        kind: Oop,
        shape: &Shape,
        argument: Oop,
    ) -> Outcome<()> {
        let is_wrapped =
            heap.pointers(argument).is_some() && is_kind_of(heap, argument, Special::ClassExternalStructure);
        let is_acceptable = |class| {
            inherits(heap, heap.class_of(argument), class)
                || is_kind_of(heap, argument, Special::ClassExternalData)
        };
        if is_wrapped && !referent_class(heap, kind).is_none_or(is_acceptable) {
            return Err(Problem::CoercionFailed);
        }
        let value = if is_wrapped { heap.fetch(argument, HANDLE_SLOT) } else { argument };
        let start = self.words.len();
        match *shape {
            Shape::Atom(atom) => self.words.push(atom_bits(heap, atom, value)?),
            Shape::Pointer(target) => {
                let address = self.pointer(heap, loans, target, value, is_wrapped)?;
                self.words.push(address as u64);
            }
            Shape::Structure { size, .. } if is_wrapped => {
                self.words.resize(start + shape.room(), 0);
                let bytes = &mut bytemuck::cast_slice_mut(&mut self.words[start..])[..size];
                memory::read(heap, value, 1, bytes).or(Err(Problem::StructureSize))?;
            }
            Shape::Structure { .. } => return Err(Problem::CoercionFailed),
        }
        if self.words.len() > LARGEST_FRAME_WORDS { Err(Problem::FrameTooBig) } else { Ok(()) }
    }

    /// One for each argument, if none is a structure.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// Each value is at the start of one of these. `shapes` are those that were added.
    pub fn values<'a>(&self, shapes: impl Iterator<Item = &'a Shape>) -> impl Iterator<Item = &[u64]> {
        shapes.scan(&self.words[..], |rest, shape| {
            let length = if matches!(shape, Shape::Structure { .. }) { shape.room() } else { 1 };
            Some(std::mem::replace(rest, &rest[length..]))
        })
    }

    /// C may write to the bytes of an object, unless that is text or is read-only.
    fn pointer(
        &mut self,
        heap: &mut Heap,
        loans: &mut Loans,
        target: Option<Atom>,
        value: Oop,
        is_wrapped: bool,
    ) -> Outcome<usize> {
        // These two are common, and need no search of their superclasses.
        let class = heap.class_of(value);
        let is_plain =
            class == heap.special(Special::ClassByteArray) || class == heap.special(Special::ClassByteString);
        if !is_plain && let Some(address) = address_in(heap, value) {
            return Ok(address);
        }
        if value == heap.nil() {
            return Ok(0);
        }
        if !is_plain && heap.integer_value::<i128>(value).is_some() {
            return Err(Problem::IntegerAsPointer);
        }
        let (offset, is_text) = if !is_plain && is_alien(heap, value) {
            match Data::of(heap, value).or(Err(Problem::CoercionFailed))? {
                Data::Outside { address, .. } => return Ok(address),
                Data::Inside { offset, .. } => (offset, false),
            }
        } else if is_wrapped || target.is_some() {
            let is_for_text = target == Some(Atom::Character { size: 1 });
            (0, is_for_text && !inherits(heap, class, heap.special(Special::ClassByteArray)))
        } else {
            return Err(Problem::CoercionFailed);
        };
        let bytes = heap.bits::<u8>(value).filter(|_| heap.float_value(value).is_none());
        let bytes = bytes.ok_or(Problem::CoercionFailed)?;
        if is_text || heap.is_read_only(value) {
            let mut copy = Vec::with_capacity(bytes.len() + 1);
            copy.extend_from_slice(bytes);
            copy.push(0);
            let address = copy.as_mut_ptr().expose_provenance();
            self.strings.push(copy);
            return Ok(address + offset);
        }
        Ok(loans.lend(heap, value).ok_or(Problem::CoercionFailed)? + offset)
    }
}

/// Numbers, characters, booleans and nil all convert to one another, as they would in C.
fn atom_bits(heap: &Heap, atom: Atom, value: Oop) -> Outcome<u64> {
    let float = heap.float_value(value);
    if let (Atom::Double, Some(float)) = (atom, float) {
        return Ok(float.to_bits());
    }
    let integer = (heap.integer_value::<i128>(value))
        .filter(|integer| (i64::MIN.into()..=u64::MAX.into()).contains(integer))
        .or_else(|| heap.character_code(value).map(Into::into))
        .or_else(|| heap.boolean_value(value).map(Into::into))
        .or_else(|| (value == heap.nil()).then_some(0))
        .or_else(|| float.map(|float| float as i128))
        .ok_or(Problem::CoercionFailed)?;
    Ok(match atom {
        Atom::Void => return Err(Problem::VoidArgument),
        Atom::Bool => (integer != 0).into(),
        Atom::Integer { .. } | Atom::Character { .. } => integer as u64,
        Atom::Float => (float.unwrap_or(integer as f64) as f32).to_bits().into(),
        Atom::Double => (integer as f64).to_bits(),
    })
}

#[inline]
pub fn atom_object(heap: &mut Heap, atom: Atom, bits: u64) -> Oop {
    let unused = u64::BITS - 8 * atom.size() as u32;
    let unsigned = bits << unused >> unused;
    match atom {
        Atom::Void => heap.nil(),
        Atom::Bool => heap.boolean(unsigned != 0),
        Atom::Integer { is_signed: true, .. } => heap.integer((bits << unused) as i64 >> unused),
        Atom::Integer { .. } => heap.integer(unsigned),
        Atom::Character { .. } => {
            heap.character(unsigned & u64::from(Oop::MAX_CHARACTER)).unwrap_or(heap.nil())
        }
        Atom::Float => heap.float(f32::from_bits(bits as u32).into()),
        Atom::Double => heap.float(f64::from_bits(bits)),
    }
}

#[inline]
pub fn result_object(
    heap: &mut Heap,
    loans: &Loans,
    kind: Oop,
    shape: &Shape,
    result: &[u64],
) -> Outcome<Oop> {
    let class = referent_class(heap, kind);
    let value = match *shape {
        Shape::Atom(atom) => atom_object(heap, atom, result[0]),
        Shape::Pointer(Some(Atom::Character { size: 1 })) if class.is_none() => {
            return Ok(memory::c_string(result[0] as usize).map_or(heap.nil(), |text| heap.new_string(&text)));
        }
        Shape::Pointer(_) => {
            let address = loans.lasting_address(heap, result[0] as usize);
            new_address(heap, address).or(Err(Problem::BadReturn))?
        }
        Shape::Structure { size, .. } => {
            let bytes = &bytemuck::cast_slice(result)[..size];
            new_bytes(heap, Special::ClassByteArray, bytes).or(Err(Problem::BadReturn))?
        }
    };
    match (class, shape) {
        (Some(class), _) => wrap(heap, class, &[value]),
        (None, Shape::Pointer(_)) => {
            let mut fields = [value; 2];
            fields[TYPE_SLOT] = kind;
            wrap(heap, heap.special(Special::ClassExternalData), &fields)
        }
        (None, _) => Ok(value),
    }
}

fn wrap(heap: &mut Heap, class: Oop, fields: &[Oop]) -> Outcome<Oop> {
    heap.instantiate(class, 0).filter(|&object| heap.store_all(object, 0, fields)).ok_or(Problem::BadReturn)
}
