//! The numbered primitives that load and store a C value at an offset from an ExternalAddress.
#![allow(unsafe_code)]

use std::ptr::{self, with_exposed_provenance_mut};

use simoun_image::Oop;
use simoun_image::primitive as number;
use simoun_vm::plugin::{Answer, Failure, Primitive, Proxy, primitive};

use super::handles::address;
use super::types::{Type, integer};
use crate::ffi::memory;
use crate::ffi::types::Atom;

macro_rules! accessors {
    ($($number:ident: $type:expr,)*) => {
        &[$(
            (
                number::$number + number::EXTERNAL_OFFSET,
                primitive!(|vm: &mut Proxy, base: Oop, offset: i64| load(vm, base, offset, &const { $type })),
            ),
            (
                number::$number + number::EXTERNAL_OFFSET + number::STORE_OFFSET,
                primitive!(|vm: &mut Proxy, base: Oop, offset: i64, value: Oop| {
                    store(vm, base, offset, &const { $type }, value)
                }),
            ),
        )*]
    };
}

pub const PRIMITIVES: &[(u16, Primitive)] = accessors! {
    LOAD_BOOLEAN: Type::Atom(Atom::Bool),
    LOAD_UINT8: integer::<u8>(false),
    LOAD_INT8: integer::<i8>(true),
    LOAD_UINT16: integer::<u16>(false),
    LOAD_INT16: integer::<i16>(true),
    LOAD_UINT32: integer::<u32>(false),
    LOAD_INT32: integer::<i32>(true),
    LOAD_UINT64: integer::<u64>(false),
    LOAD_INT64: integer::<i64>(true),
    LOAD_POINTER: Type::Pointer,
    LOAD_CHAR8: Type::Atom(Atom::Character { size: 1 }),
    LOAD_CHAR16: Type::Atom(Atom::Character { size: 2 }),
    LOAD_CHAR32: Type::Atom(Atom::Character { size: 4 }),
    LOAD_FLOAT32: Type::Atom(Atom::Float),
    LOAD_FLOAT64: Type::Atom(Atom::Double),
};

/// Offsets count bytes from zero, and may be negative.
#[inline(always)]
fn place(vm: &Proxy, base: Oop, offset: i64) -> Answer<*mut u8> {
    vm.sandbox().check_foreign_code()?;
    let base = memory::offset(address(vm.heap(), base)?, 1).or(Err(Failure::BadArgument))?;
    base.checked_add_signed(offset as isize).map(with_exposed_provenance_mut).ok_or(Failure::BadIndex)
}

#[inline(always)]
fn load(vm: &mut Proxy, base: Oop, offset: i64, kind: &Type) -> Answer {
    let mut bits = 0u64;
    // SAFETY: the image promises that there is such a value to read.
    unsafe { ptr::copy(place(vm, base, offset)?, (&raw mut bits).cast(), kind.size()) };
    kind.object_for(vm.heap_mut(), &[bits])
}

#[inline(always)]
fn store(vm: &mut Proxy, base: Oop, offset: i64, kind: &Type, value: Oop) -> Answer {
    let heap = vm.heap();
    // Any bytes will do for a pointer.
    let as_bytes = || Some(u64::from_ne_bytes(*heap.bits(value)?.first_chunk()?));
    let bits = if let Type::Pointer = kind { as_bytes() } else { kind.bits_of(heap, value) };
    let bits = bits.ok_or(Failure::BadArgument)?;
    // SAFETY: the image promises that there is room for such a value.
    unsafe { ptr::copy((&raw const bits).cast(), place(vm, base, offset)?, kind.size()) };
    Ok(value)
}
