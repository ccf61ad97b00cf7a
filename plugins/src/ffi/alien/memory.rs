//! Reading and writing an Alien's data. Its bounds are checked if it has any. That an address names
//! the memory the image says it does is the promise that all use of FFI rests on.
#![allow(unsafe_code)]

use std::ptr::{self, with_exposed_provenance, with_exposed_provenance_mut};

use simoun_host::foreign::thunks;
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, Proxy};

use super::WORD;
use super::data::{Data, word};
use crate::ffi::memory::{allocate_zeroed, c_string, free_at, offset};
use crate::ffi::types::Atom;
use crate::ffi::values::atom_object;
use crate::objects::{Real, require};

#[inline]
pub fn read_data(heap: &Heap, data: Data, start: usize, into: &mut [u8]) -> Answer<()> {
    let from = with_exposed_provenance(data.readable(heap, start, into.len())?);
    // SAFETY: the bytes are inside an object, or else the image promises that they can be read.
    unsafe { ptr::copy(from, into.as_mut_ptr(), into.len()) };
    Ok(())
}

#[inline]
pub fn write_data(heap: &mut Heap, data: Data, start: usize, from: &[u8]) -> Answer<()> {
    let into = with_exposed_provenance_mut(data.writable(heap, start, from.len())?);
    // SAFETY: the bytes are inside an object, or else the image promises that they can be written.
    unsafe { ptr::copy(from.as_ptr(), into, from.len()) };
    Ok(())
}

#[inline]
fn data_of(vm: &Proxy, alien: Oop) -> Answer<Data> {
    vm.sandbox().check_foreign_code()?;
    Data::of(vm.heap(), alien)
}

#[inline]
fn read(vm: &Proxy, alien: Oop, start: usize, size: usize) -> Answer<u64> {
    let mut bytes = [0; size_of::<u64>()];
    read_data(vm.heap(), data_of(vm, alien)?, start, &mut bytes[..size])?;
    Ok(u64::from_le_bytes(bytes))
}

#[inline]
pub fn write(vm: &mut Proxy, alien: Oop, start: usize, from: &[u8]) -> Answer<()> {
    let data = data_of(vm, alien)?;
    require(!vm.heap().is_read_only(alien), Failure::NoModification)?;
    write_data(vm.heap_mut(), data, start, from)
}

#[inline]
pub fn atom_at(vm: &mut Proxy, alien: Oop, start: usize, atom: Atom) -> Answer {
    let bits = read(vm, alien, start, atom.size())?;
    Ok(atom_object(vm.heap_mut(), atom, bits))
}

pub fn float_at_put(vm: &mut Proxy, alien: Oop, start: usize, value: Oop) -> Answer {
    write(vm, alien, start, &(real(vm.heap(), value)? as f32).to_le_bytes()).map(|()| value)
}

pub fn double_at_put(vm: &mut Proxy, alien: Oop, start: usize, value: Oop) -> Answer {
    write(vm, alien, start, &real(vm.heap(), value)?.to_le_bytes()).map(|()| value)
}

fn real(heap: &Heap, value: Oop) -> Answer<f64> {
    simoun_vm::plugin::FromOop::from_oop(heap, value).map(|Real(real)| real).ok_or(Failure::BadArgument)
}

pub fn oop_at(vm: &mut Proxy, alien: Oop, start: usize) -> Answer {
    // SAFETY: the image promises that this is what `oop_at_put` wrote, and that the object has not moved.
    Ok(vm.heap().follow(unsafe { Oop::from_raw(read(vm, alien, start, WORD)?) }))
}

pub fn oop_at_put(vm: &mut Proxy, alien: Oop, start: usize, value: Oop) -> Answer {
    write(vm, alien, start, &value.bits().to_le_bytes()).map(|()| value)
}

pub fn size_field(vm: &mut Proxy, alien: Oop) -> Answer<i64> {
    vm.sandbox().check_foreign_code()?;
    word(vm.heap(), alien, 0).map(|size| size as i64)
}

pub fn address_field(vm: &mut Proxy, alien: Oop) -> Answer<usize> {
    vm.sandbox().check_foreign_code()?;
    word(vm.heap(), alien, 1)
}

fn set_word(vm: &mut Proxy, alien: Oop, index: usize, value: usize) -> Answer<()> {
    vm.sandbox().check_foreign_code()?;
    word(vm.heap(), alien, index)?;
    let bytes = vm.heap_mut().bits_mut::<u8>(alien).ok_or(Failure::NoModification)?;
    bytes[index * WORD..][..WORD].copy_from_slice(&value.to_le_bytes());
    Ok(())
}

pub fn size_field_put(vm: &mut Proxy, alien: Oop, size: i64) -> Answer<i64> {
    set_word(vm, alien, 0, size as usize).map(|()| size)
}

pub fn address_field_put(vm: &mut Proxy, alien: Oop, address: usize) -> Answer<usize> {
    set_word(vm, alien, 1, address).map(|()| address)
}

/// How many there are from `start` to `stop`.
fn count(start: usize, stop: usize) -> Answer<usize> {
    start.checked_sub(1).and_then(|before| stop.checked_sub(before)).ok_or(Failure::BadIndex)
}

fn copy(vm: &mut Proxy, (from, start): (Data, usize), (to, at): (Oop, usize), count: usize) -> Answer<()> {
    vm.sandbox().check_foreign_code()?;
    let heap = vm.heap_mut();
    let data = Data::of_any(heap, to)?;
    require(!heap.is_read_only(to), Failure::NoModification)?;
    let (from, to) = (from.readable(heap, start, count)?, data.writable(heap, at, count)?);
    // SAFETY: each range is inside an object, or else the image promises that it is there.
    unsafe {
        ptr::copy::<u8>(with_exposed_provenance(from), with_exposed_provenance_mut(to), count);
        // This is how an image installs a thunk.
        thunks::note_written(to..to + count);
    }
    Ok(())
}

/// The source may also be an address.
pub fn replace(vm: &mut Proxy, to: Oop, start: usize, stop: usize, source: Oop, from: usize) -> Answer<()> {
    let source = match vm.heap().integer_value(source) {
        Some(address) => Data::Outside { address, size: None },
        None => Data::of_any(vm.heap(), source)?,
    };
    copy(vm, (source, from), (to, start), count(start, stop)?)
}

pub fn copy_into(vm: &mut Proxy, alien: Oop, start: usize, stop: usize, to: Oop, at: usize) -> Answer<()> {
    copy(vm, (Data::of(vm.heap(), alien)?, start), (to, at), count(start, stop)?)
}

/// It ends with the data, if no zero comes first.
pub fn string_length(vm: &mut Proxy, alien: Oop, start: usize) -> Answer<usize> {
    let data = data_of(vm, alien)?;
    let first = with_exposed_provenance(data.readable(vm.heap(), start, 1)?);
    // SAFETY: it reads only within the data. If that has no size, the image promises a zero.
    Ok(unsafe {
        data.size().map_or_else(|| libc::strlen(first), |size| libc::strnlen(first, size - (start - 1)))
    })
}

pub fn string_length_through_pointer(vm: &mut Proxy, alien: Oop, start: usize) -> Answer<usize> {
    c_string(read(vm, alien, start, WORD)? as usize).map(|text| text.len()).ok_or(Failure::BadReceiver)
}

pub fn allocate(vm: &mut Proxy, _: Oop, size: usize) -> Answer<usize> {
    vm.sandbox().check_foreign_code()?;
    require(size > 0, Failure::BadArgument)?;
    allocate_zeroed(size)
}

pub fn free(vm: &mut Proxy, _: Oop, address: usize) -> Answer<()> {
    vm.sandbox().check_foreign_code()?;
    offset(address, 1).map(free_at).or(Err(Failure::Inappropriate))
}

/// Leaves the Alien null, so that it cannot be freed twice.
pub fn boxed_free(vm: &mut Proxy, alien: Oop) -> Answer<()> {
    let Data::Outside { address, size: Some(_) } = data_of(vm, alien)? else {
        return Err(Failure::Inappropriate);
    };
    offset(address, 1).or(Err(Failure::Inappropriate))?;
    (0..2).try_for_each(|index| set_word(vm, alien, index, 0))?;
    free_at(address);
    Ok(())
}
