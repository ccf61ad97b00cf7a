//! The numbers that only Pharo's VM gives a meaning: C values inside bits objects, comparing bits,
//! and making objects in old space.

use bytemuck::Pod;
use simoun_image::layout::Special;
use simoun_image::{Heap, Oop};

use super::objects::{new, new_pinned_with_size, new_with_size};
use crate::plugin::{Answer, Failure, Plugin, Vm, primitive};

/// Each C type has a primitive that loads it, and 15 numbers on, one that stores it.
macro_rules! c_values {
    ($(($number:literal, $raw:ty, $to_image:expr, $from_image:expr)),* ; $($others:expr),*) => {
        &[$(
            ($number, primitive!(|vm: &mut Vm, object: Oop, offset: i64| {
                let to_image: fn(&mut Heap, $raw) -> Option<Oop> = $to_image;
                let raw = load(&vm.heap, object, offset)?;
                to_image(&mut vm.heap, raw).ok_or(Failure::Inappropriate)
            })),
            ($number + 15, primitive!(|vm: &mut Vm, object: Oop, offset: i64, value: Oop| {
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
        (600, u8, |heap, byte| Some(heap.boolean(byte != 0)), |heap, oop| heap.boolean_value(oop).map(u8::from)),
        (601, u8, integer, Heap::integer_value),
        (602, i8, integer, Heap::integer_value),
        (603, u16, integer, Heap::integer_value),
        (604, i16, integer, Heap::integer_value),
        (605, u32, integer, Heap::integer_value),
        (606, i32, integer, Heap::integer_value),
        (607, u64, integer, Heap::integer_value),
        (608, i64, integer, Heap::integer_value),
        (609, u64, external_address, |heap, oop| load(heap, oop, 0).ok()),
        (610, u8, character, character_code),
        (611, u16, character, character_code),
        (612, u32, character, character_code),
        (613, f32, |heap, float| Some(heap.float(float.into())), |heap, oop| Some(heap.float_value(oop)? as f32)),
        (614, f64, |heap, float| Some(heap.float(float)), Heap::float_value);
        (156, primitive!(has_same_bits)),
        // Where an object starts its life only affects speed.
        (596, primitive!(new)),
        (597, primitive!(new_with_size)),
        (598, primitive!(|vm: &mut Vm, class: Oop| new(vm, class).map(|it| vm.heap.set_pinned(it, true)))),
        (599, primitive!(new_pinned_with_size))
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
