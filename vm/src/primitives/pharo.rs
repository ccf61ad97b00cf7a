//! The numbers that only Pharo's VM gives a meaning: C values inside bits objects, comparing bits,
//! and making objects in old space.

use bytemuck::Pod;
use simoun_image::layout::Special;
use simoun_image::primitive as number;
use simoun_image::{Heap, Oop};

use super::objects::{new, new_pinned_with_size, new_with_size};
use crate::plugin::{Answer, Failure, Plugin, primitive};
use crate::runtime::Vm;

/// Each C type has a primitive that loads it, and another that stores it.
macro_rules! c_values {
    ($(($number:expr, $raw:ty, $to_image:expr, $from_image:expr)),* ; $($others:expr),*) => {
        &[$(
            ($number, primitive!(|vm: &mut Vm, object: Oop, offset: i64| {
                let to_image: fn(&mut Heap, $raw) -> Option<Oop> = $to_image;
                let raw = load(&vm.heap, object, offset)?;
                to_image(&mut vm.heap, raw).ok_or(Failure::Inappropriate)
            })),
            ($number + number::STORE_OFFSET, primitive!(|vm: &mut Vm, object: Oop, offset: i64, value: Oop| {
                let from_image: fn(&Heap, Oop) -> Option<$raw> = $from_image;
                let raw = from_image(&vm.heap, value).ok_or(Failure::BadArgument)?;
                store(&mut vm.heap, object, offset, raw).and(Ok(value))
            })),
        )* $($others),*]
    };
}

pub const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[],
    numbered: c_values![
        (number::LOAD_BOOLEAN, u8, |heap, byte| Some(heap.boolean(byte != 0)), |heap, oop| heap.boolean_value(oop).map(u8::from)),
        (number::LOAD_UINT8, u8, integer, Heap::integer_value),
        (number::LOAD_INT8, i8, integer, Heap::integer_value),
        (number::LOAD_UINT16, u16, integer, Heap::integer_value),
        (number::LOAD_INT16, i16, integer, Heap::integer_value),
        (number::LOAD_UINT32, u32, integer, Heap::integer_value),
        (number::LOAD_INT32, i32, integer, Heap::integer_value),
        (number::LOAD_UINT64, u64, integer, Heap::integer_value),
        (number::LOAD_INT64, i64, integer, Heap::integer_value),
        (number::LOAD_POINTER, u64, external_address, |heap, oop| load(heap, oop, 0).ok()),
        (number::LOAD_CHAR8, u8, character, character_code),
        (number::LOAD_CHAR16, u16, character, character_code),
        (number::LOAD_CHAR32, u32, character, character_code),
        (number::LOAD_FLOAT32, f32, |heap, float| Some(heap.float(float.into())), |heap, oop| Some(heap.float_value(oop)? as f32)),
        (number::LOAD_FLOAT64, f64, |heap, float| Some(heap.float(float)), Heap::float_value);
        (number::HAS_SAME_BITS, primitive!(has_same_bits)),
        // Where an object starts its life only affects speed.
        (number::PHARO_NEW_OLD, primitive!(new)),
        (number::PHARO_NEW_OLD_WITH_SIZE, primitive!(new_with_size)),
        (number::PHARO_NEW_PINNED, primitive!(|vm: &mut Vm, class: Oop| new(vm, class).map(|it| vm.heap.set_pinned(it, true)))),
        (number::PHARO_NEW_PINNED_WITH_SIZE, primitive!(new_pinned_with_size))
    ],
};

fn integer(heap: &mut Heap, value: impl Into<i128>) -> Option<Oop> {
    Some(heap.integer(value))
}

fn character(heap: &mut Heap, code: impl Into<u64>) -> Option<Oop> {
    heap.character(code.into())
}

fn character_code<T: TryFrom<u32>>(heap: &Heap, character: Oop) -> Option<T> {
    heap.character_code(character)?.try_into().ok()
}

fn external_address(heap: &mut Heap, address: u64) -> Option<Oop> {
    let object = heap.instantiate(heap.special(Special::ClassExternalAddress), size_of::<u64>())?;
    store(heap, object, 0, address).ok().and(Some(object))
}

/// Offsets count bytes from zero, and need not be aligned.
fn span<T>(offset: i64) -> Answer<std::ops::Range<usize>> {
    usize::try_from(offset).map(|start| start..start + size_of::<T>()).or(Err(Failure::BadIndex))
}

fn load<T: Pod>(heap: &Heap, object: Oop, offset: i64) -> Answer<T> {
    let bytes = heap.bits::<u8>(object).ok_or(Failure::BadArgument)?;
    bytes.get(span::<T>(offset)?).map(bytemuck::pod_read_unaligned).ok_or(Failure::BadIndex)
}

fn store<T: Pod>(heap: &mut Heap, object: Oop, offset: i64, value: T) -> Answer<()> {
    load::<T>(heap, object, offset)?;
    let bytes = heap.bits_mut::<u8>(object).ok_or(Failure::NoModification)?;
    bytes[span::<T>(offset)?].copy_from_slice(bytemuck::bytes_of(&value));
    Ok(())
}

/// Fails unless the two have elements of the same width.
fn has_same_bits(vm: &mut Vm, left: Oop, right: Oop) -> Answer<bool> {
    let [of_left, of_right] =
        [left, right].map(|it| Some((vm.heap.format_of(it)?.kind(), vm.heap.bits::<u8>(it)?)));
    let alike = of_left.zip(of_right).filter(|(left, right)| left.0 == right.0);
    alike.map(|(left, right)| left.1 == right.1).ok_or(Failure::Generic)
}
