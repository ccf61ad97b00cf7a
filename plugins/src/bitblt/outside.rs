//! Forms whose pixels are outside the heap. The `bits` of such a Form are the number of a surface, and
//! mean something only while that is locked.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ptr;

use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Arguments, Failure, Proxy, Transfer};

use super::form::Layout;
use crate::objects::require;

/// Of a locked surface.
#[derive(Clone, Copy)]
pub struct Pixels {
    pub bits: Oop,
    pub address: usize,
    pub layout: Layout,
}

thread_local! {
    /// The destination and the source of what is being drawn.
    static LOCKED: Cell<[Option<Pixels>; 2]> = const { Cell::new([None; 2]) };
}

impl Pixels {
    #[cold]
    pub(super) fn of(bits: Oop) -> Option<Pixels> {
        LOCKED.get().into_iter().flatten().find(|pixels| pixels.bits == bits)
    }

    pub(super) fn words(self) -> *mut [u32] {
        let start = ptr::with_exposed_provenance_mut(self.address);
        ptr::slice_from_raw_parts_mut(start, self.layout.pitch * self.layout.height)
    }
}

/// Lets `draw` use these surfaces.
///
/// # Safety
/// Their addresses are aligned, and are of all the words that their layouts have.
#[cfg(feature = "ffi")]
pub unsafe fn with_pixels<T>(pixels: [Option<Pixels>; 2], draw: impl FnOnce() -> T) -> T {
    LOCKED.set(pixels);
    let answer = draw();
    LOCKED.set([None; 2]);
    answer
}

/// Runs a primitive of a BitBlt. Only if that refuses the forms is it worth looking for surfaces.
#[inline(always)]
pub(super) fn drawing(
    vm: &mut Proxy,
    arguments: Arguments,
    draw: fn(&mut Proxy, Arguments) -> Answer,
) -> Answer<Transfer> {
    match draw(vm, arguments) {
        #[cfg(feature = "ffi")]
        Err(Failure::BadReceiver) => crate::ffi::surfaces::draw_locked(vm, arguments, draw),
        answer => answer.map(Transfer::returning),
    }
}

/// The words of a destination, those of its source unless they are the same, and the rest of the heap.
type Borrowed<'a> = (&'a mut [u32], Option<&'a [u32]>, &'a Heap);

/// For when either form is a surface. Fails if different ones overlap.
#[cold]
pub(super) fn borrow(heap: &mut Heap, dest: Oop, source: Option<Oop>) -> Answer<Borrowed<'_>> {
    let to = match Pixels::of(dest) {
        Some(pixels) => pixels.words(),
        None => ptr::from_mut(heap.bits_mut(dest).ok_or(Failure::NoModification)?),
    };
    let from = source.filter(|&source| source != dest).and_then(|source| {
        Pixels::of(source).map(|pixels| pixels.words().cast_const()).or(heap.bits(source).map(ptr::from_ref))
    });
    let end = |words: *const [u32]| words.addr() + words.len() * size_of::<u32>();
    require(from.is_none_or(|from| end(from) <= to.addr() || end(to) <= from.addr()), Failure::BadReceiver)?;
    // SAFETY: they are apart, and are objects or else what `with_pixels` was promised. The caller does
    // not ask the heap for the destination.
    Ok(unsafe { (&mut *to, from.map(|from| &*from), heap) })
}
