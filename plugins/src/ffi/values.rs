//! Converting between objects and C values.
//!
//! A value sits at the start of a buffer of words, which on a little-endian host is also where a
//! narrower one belongs.

use simoun_image::layout::Special;
use simoun_image::{Heap, Oop};

use super::types::{Atom, Buffer, CType, Shape};
use super::{HANDLE_SLOT, Outcome, Problem, address_in, is_kind_of, memory, new_address, new_bytes};

/// Of an ExternalData.
const TYPE_SLOT: usize = 1;

/// The arguments of one call, and the copies of strings that they point to.
#[derive(Default)]
pub struct Outgoing {
    pub values: Vec<Buffer>,
    strings: Vec<Vec<u8>>,
}

impl Outgoing {
    pub fn add(&mut self, heap: &mut Heap, kind: &CType, argument: Oop) -> Outcome<()> {
        let is_wrapped = is_kind_of(heap, argument, Special::ClassExternalStructure);
        let is_acceptable = |class| {
            heap.ancestry(heap.class_of(argument)).any(|ancestor| ancestor == class)
                || is_kind_of(heap, argument, Special::ClassExternalData)
        };
        if is_wrapped && !kind.class.is_none_or(is_acceptable) {
            return Err(Problem::CoercionFailed);
        }
        let value = if is_wrapped { heap.fetch(argument, HANDLE_SLOT) } else { argument };
        let mut buffer = kind.buffer();
        match kind.shape {
            Shape::Atom(atom) => buffer[0] = atom_bits(heap, atom, value)?,
            Shape::Pointer(target) => buffer[0] = self.pointer(heap, target, value, is_wrapped)? as u64,
            Shape::Structure { size, .. } if is_wrapped => {
                let bytes = &mut bytemuck::cast_slice_mut(&mut buffer)[..size];
                memory::read(heap, value, 1, bytes).or(Err(Problem::StructureSize))?;
            }
            Shape::Structure { .. } => return Err(Problem::CoercionFailed),
        }
        self.values.push(buffer);
        Ok(())
    }

    /// Nothing moves during a call, so C is given the object's own bytes and may write to them.
    fn pointer(
        &mut self,
        heap: &mut Heap,
        target: Option<Atom>,
        value: Oop,
        is_wrapped: bool,
    ) -> Outcome<usize> {
        if let Some(address) = address_in(heap, value) {
            return Ok(address);
        }
        if value == heap.nil() {
            return Ok(0);
        }
        if heap.integer_value::<i128>(value).is_some() {
            return Err(Problem::IntegerAsPointer);
        }
        let bytes = heap.bits::<u8>(value).filter(|_| heap.float_value(value).is_none());
        let bytes = bytes.filter(|_| is_wrapped || target.is_some()).ok_or(Problem::CoercionFailed)?;
        let is_text =
            target == Some(Atom::Character { size: 1 }) && !is_kind_of(heap, value, Special::ClassByteArray);
        if is_text || heap.is_read_only(value) {
            let copy = self.strings.push_mut([bytes, &[0]].concat());
            return Ok(copy.as_mut_ptr().expose_provenance());
        }
        Ok(heap.bits_mut::<u8>(value).ok_or(Problem::CoercionFailed)?.as_mut_ptr().expose_provenance())
    }
}

/// Numbers, characters, booleans and nil all convert to one another, as they would in C.
fn atom_bits(heap: &Heap, atom: Atom, value: Oop) -> Outcome<u64> {
    let float = heap.float_value(value);
    let integer = (heap.integer_value::<i128>(value))
        .filter(|integer| (i64::MIN.into()..=u64::MAX.into()).contains(integer))
        .or_else(|| heap.character_code(value).map(Into::into))
        .or_else(|| heap.boolean_value(value).map(Into::into))
        .or_else(|| (value == heap.nil()).then_some(0))
        .or(float.map(|float| float as i128))
        .ok_or(Problem::CoercionFailed)?;
    let float = float.unwrap_or(integer as f64);
    Ok(match atom {
        Atom::Void => return Err(Problem::VoidArgument),
        Atom::Bool => (integer != 0).into(),
        Atom::Integer { .. } | Atom::Character { .. } => integer as u64,
        Atom::Float => (float as f32).to_bits().into(),
        Atom::Double => float.to_bits(),
    })
}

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

pub fn result_object(heap: &mut Heap, kind: &CType, result: &[u64]) -> Outcome<Oop> {
    let value = match kind.shape {
        Shape::Atom(atom) => atom_object(heap, atom, result[0]),
        Shape::Pointer(Some(Atom::Character { size: 1 })) if kind.class.is_none() => {
            return Ok(memory::c_string(result[0] as usize).map_or(heap.nil(), |text| heap.new_string(&text)));
        }
        Shape::Pointer(_) => new_address(heap, result[0] as usize).or(Err(Problem::BadReturn))?,
        Shape::Structure { size, .. } => {
            let bytes = &bytemuck::cast_slice(result)[..size];
            new_bytes(heap, Special::ClassByteArray, bytes).or(Err(Problem::BadReturn))?
        }
    };
    match (kind.class, &kind.shape) {
        (Some(class), _) => wrap(heap, class, &[value]),
        (None, Shape::Pointer(_)) => {
            let mut fields = [value; 2];
            fields[TYPE_SLOT] = kind.object;
            wrap(heap, heap.special(Special::ClassExternalData), &fields)
        }
        (None, _) => Ok(value),
    }
}

fn wrap(heap: &mut Heap, class: Oop, fields: &[Oop]) -> Outcome<Oop> {
    heap.instantiate(class, 0).filter(|&object| heap.store_all(object, 0, fields)).ok_or(Problem::BadReturn)
}
