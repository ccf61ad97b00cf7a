//! Looking inside a primitive's arguments, and failing if they are not what it needs.

use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use bytemuck::Pod;
use simoun_image::{Heap, Oop, Others};
use simoun_vm::plugin::{Answer, Failure, FromOop, IntoAnswer};

#[inline(always)]
pub fn bytes(heap: &Heap, object: Oop) -> Answer<&[u8]> {
    elements(heap, object)
}

/// The elements of a bits object whose elements have the size of `T`.
#[inline(always)]
pub fn elements<T: Pod>(heap: &Heap, object: Oop) -> Answer<&[T]> {
    heap.elements(object).ok_or(Failure::BadArgument)
}

/// As `elements`, of an object that has exactly `N`.
#[inline]
pub fn exactly<T: Pod, const N: usize>(heap: &Heap, object: Oop) -> Answer<[T; N]> {
    elements(heap, object)?.try_into().or(Err(Failure::BadArgument))
}

#[inline]
pub fn elements_mut<T: Pod>(heap: &mut Heap, object: Oop) -> Answer<&mut [T]> {
    Ok(elements_mut_and_others(heap, object)?.0)
}

#[inline]
pub fn elements_mut_and_others<T: Pod>(heap: &mut Heap, object: Oop) -> Answer<(&mut [T], Others<'_>)> {
    elements::<T>(heap, object)?;
    heap.bits_mut_and_others(object).ok_or(Failure::NoModification)
}

/// Replaces all the elements of `object`, which has as many.
pub fn overwrite<T: Pod>(heap: &mut Heap, object: Oop, values: &[T]) -> Answer<()> {
    let elements = elements_mut(heap, object)?;
    require(elements.len() == values.len(), Failure::BadArgument)?;
    elements.copy_from_slice(values);
    Ok(())
}

#[inline]
pub fn require(condition: bool, failure: Failure) -> Answer<()> {
    if condition { Ok(()) } else { Err(failure) }
}

/// A pointer object with at least `count` slots, which a primitive may store into.
pub fn require_writable(heap: &Heap, object: Oop, count: usize) -> Answer<()> {
    let is_context = heap.class_index(object).is_context();
    require(heap.has_fields(object, count) && !is_context, Failure::BadReceiver)?;
    require(!heap.is_read_only(object), Failure::NoModification)
}

/// An instance variable, as a `T`.
#[inline]
pub fn field<T: FromOop>(heap: &Heap, object: Oop, index: usize) -> Answer<T> {
    T::from_oop(heap, heap.fetch(object, index)).ok_or(Failure::BadReceiver)
}

pub fn store_integer(heap: &mut Heap, object: Oop, index: usize, value: i64) {
    let value = heap.integer(value);
    heap.store(object, index, value);
}

/// The `count` elements from `start`, which counts from one, in a collection of `size`.
#[inline]
pub fn range(start: usize, count: usize, size: usize) -> Answer<Range<usize>> {
    let first = start.checked_sub(1).ok_or(Failure::BadIndex)?;
    Ok(first..first.checked_add(count).filter(|&end| end <= size).ok_or(Failure::BadIndex)?)
}

/// A Float, or a SmallInteger as one.
#[derive(Clone, Copy)]
pub struct Real(pub f64);

impl FromOop for Real {
    #[inline]
    fn from_oop(heap: &Heap, oop: Oop) -> Option<Real> {
        oop.as_small().map(|small| small as f64).or_else(|| heap.float_value(oop)).map(Real)
    }
}

/// A String or a ByteArray, whose bytes go to the operating system as they are.
pub struct HostName(pub PathBuf);

impl FromOop for HostName {
    fn from_oop(heap: &Heap, oop: Oop) -> Option<HostName> {
        Some(HostName(OsStr::from_bytes(heap.bytes(oop)?).into()))
    }
}

impl IntoAnswer for HostName {
    fn into_oop(self, heap: &mut Heap, _: Oop) -> Oop {
        host_string(heap, self.0)
    }
}

pub fn host_string(heap: &mut Heap, name: impl AsRef<OsStr>) -> Oop {
    heap.new_string(name.as_ref().as_bytes())
}

/// A String or a ByteArray that holds UTF-8.
pub struct Text(pub String);

impl FromOop for Text {
    fn from_oop(heap: &Heap, oop: Oop) -> Option<Text> {
        Some(Text(str::from_utf8(heap.bytes(oop)?).ok()?.to_owned()))
    }
}

/// The bytes that some elements of a bits object take, and log2 of an element's size.
pub fn byte_range(heap: &Heap, buffer: Oop, start: usize, count: usize) -> Answer<(Range<usize>, u32)> {
    let shift =
        heap.format_of(buffer).filter(|format| format.is_bits()).ok_or(Failure::BadArgument)?.element_shift();
    let elements = range(start, count, heap.element_count(buffer))?;
    Ok((elements.start << shift..elements.end << shift, shift))
}
