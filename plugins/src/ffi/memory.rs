//! Reading and writing C values, in a byte object or at an ExternalAddress.
//!
//! A byte object's bounds are checked. An address is only checked for being near null: that it
//! names the memory the image says it does is the promise that all use of FFI rests on.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::ptr::{self, with_exposed_provenance, with_exposed_provenance_mut};

use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, Proxy};

use super::types::Atom;
use super::values::atom_object;
use super::{address_in, new_address};
use crate::objects::{Real, overwrite, range, require};

/// Nothing is ever mapped below this.
const FIRST_PAGE_END: usize = 4096;

/// `start` counts from one.
pub fn offset(address: usize, start: usize) -> Answer<usize> {
    require(address >= FIRST_PAGE_END, Failure::BadReceiver)?;
    start.checked_sub(1).and_then(|offset| address.checked_add(offset)).ok_or(Failure::BadIndex)
}

#[inline]
pub fn read(heap: &Heap, holder: Oop, start: usize, into: &mut [u8]) -> Answer<()> {
    if let Some(address) = address_in(heap, holder) {
        // SAFETY: the image promises that the address is of this many readable bytes.
        unsafe { ptr::copy(with_exposed_provenance(offset(address, start)?), into.as_mut_ptr(), into.len()) };
        return Ok(());
    }
    let bytes = heap.bits::<u8>(holder).ok_or(Failure::BadReceiver)?;
    into.copy_from_slice(&bytes[range(start, into.len(), bytes.len())?]);
    Ok(())
}

fn require_reachable(vm: &Proxy, holder: Oop) -> Answer<()> {
    vm.sandbox()
        .check_foreign_code()
        .or_else(|refusal| require(address_in(vm.heap(), holder).is_none(), refusal))
}

pub fn write(vm: &mut Proxy, holder: Oop, start: usize, from: &[u8]) -> Answer<()> {
    require_reachable(vm, holder)?;
    let heap = vm.heap_mut();
    if let Some(address) = address_in(heap, holder) {
        // SAFETY: the image promises that the address is of this many writable bytes.
        unsafe { ptr::copy(from.as_ptr(), with_exposed_provenance_mut(offset(address, start)?), from.len()) };
        return Ok(());
    }
    let part = range(start, from.len(), heap.bits::<u8>(holder).ok_or(Failure::BadReceiver)?.len())?;
    heap.bits_mut(holder).ok_or(Failure::NoModification)?[part].copy_from_slice(from);
    Ok(())
}

pub fn c_string(address: usize) -> Option<Vec<u8>> {
    let start = with_exposed_provenance(offset(address, 1).ok()?);
    // SAFETY: the image promises that the function answers a terminated string.
    Some(unsafe { CStr::from_ptr(start) }.to_bytes().to_vec())
}

pub fn allocate(vm: &mut Proxy, _: Oop, size: usize) -> Answer {
    vm.sandbox().check_foreign_code()?;
    new_address(vm.heap_mut(), allocate_zeroed(size)?)
}

pub fn allocate_zeroed(size: usize) -> Answer<usize> {
    // SAFETY: any size may be asked for.
    let address = unsafe { libc::calloc(size.max(1), 1) }.expose_provenance();
    require(address != 0, Failure::NoCMemory).map(|()| address)
}

/// Leaves the address null, so that it cannot be freed twice.
pub fn free(vm: &mut Proxy, object: Oop) -> Answer<()> {
    vm.sandbox().check_foreign_code()?;
    let address = offset(address_in(vm.heap(), object).ok_or(Failure::BadReceiver)?, 1)?;
    overwrite(vm.heap_mut(), object, &0usize.to_ne_bytes())?;
    free_at(address);
    Ok(())
}

pub fn free_at(address: usize) {
    // SAFETY: the image promises that the address came from C's allocator.
    unsafe { libc::free(with_exposed_provenance_mut(address)) };
}

pub fn atom_at(vm: &mut Proxy, holder: Oop, start: usize, atom: Atom) -> Answer {
    require_reachable(vm, holder)?;
    let mut bytes = [0; size_of::<u64>()];
    read(vm.heap(), holder, start, &mut bytes[..atom.size()])?;
    Ok(atom_object(vm.heap_mut(), atom, u64::from_le_bytes(bytes)))
}

fn require_integer_size(size: usize) -> Answer<()> {
    require(matches!(size, 1 | 2 | 4 | 8), Failure::BadArgument)
}

pub fn integer_at(vm: &mut Proxy, holder: Oop, start: usize, size: usize, is_signed: bool) -> Answer {
    require_integer_size(size)?;
    atom_at(vm, holder, start, Atom::Integer { size, is_signed })
}

pub fn integer_at_put(
    vm: &mut Proxy,
    holder: Oop,
    start: usize,
    value: i128,
    size: usize,
    is_signed: bool,
) -> Answer<i128> {
    require_integer_size(size)?;
    let count = 1 << (8 * size);
    let least = if is_signed { -count / 2 } else { 0 };
    require((least..least + count).contains(&value), Failure::BadArgument)?;
    write(vm, holder, start, &value.to_le_bytes()[..size]).map(|()| value)
}

pub fn float_at_put(vm: &mut Proxy, holder: Oop, start: usize, Real(value): Real) -> Answer<f64> {
    write(vm, holder, start, &(value as f32).to_le_bytes()).map(|()| value)
}

pub fn double_at_put(vm: &mut Proxy, holder: Oop, start: usize, Real(value): Real) -> Answer<f64> {
    write(vm, holder, start, &value.to_le_bytes()).map(|()| value)
}
