//! The bodies of saved objects, whichever headers go before them and however wide their slots are.
#![allow(unsafe_code)]

use std::io::{self, Write};

use crate::layout::context;
use crate::{ClassIndex, Dialect, Format, Heap, MethodHeader, Oop};

/// An object among `Words`. Places there are counted in 32-bit words.
#[derive(Clone, Copy)]
pub struct Saved {
    /// Where oops for it point.
    pub at: usize,
    pub body: usize,
    /// The body's size, without padding.
    pub bytes: usize,
    pub kind: Format,
}

/// The contents of a 32-bit image file, or of an image segment.
pub struct Words {
    /// In the host's byte order.
    pub all: Vec<u32>,
    pub dialect: Dialect,
    /// Then the bytes of strings and methods are reversed within each word.
    pub is_big_endian: bool,
    pub floats_start_high: bool,
}

impl Words {
    #[inline]
    pub fn long(&self, at: usize) -> u64 {
        u64::from(self.all[at + 1]) << 32 | u64::from(self.all[at])
    }

    #[inline]
    fn slot(&self, saved: &Saved, index: usize) -> u64 {
        match self.dialect.word_size {
            4 => self.all[saved.body + index].into(),
            _ => self.long(saved.body + 2 * index),
        }
    }

    #[inline]
    fn oop(&self, slot: u64, object: impl Fn(u64) -> Option<Oop>) -> Option<Oop> {
        match slot & (self.dialect.word_size as u64 - 1) {
            0 => object(slot),
            tag if self.dialect.word_size == 8 => tag.is_power_of_two().then(|| Oop::from_word(slot)),
            Oop::CHARACTER_TAG => self.dialect.immediate_characters.then(|| Oop::character(slot as u32 >> 2)),
            _ => Some(Oop::small((slot as i32 >> 1).into())),
        }
    }

    fn immediate(&self, saved: &Saved, index: usize) -> Option<Oop> {
        let is_there = self.dialect.word_size * (index + 1) <= saved.bytes;
        is_there.then(|| self.oop(self.slot(saved, index), |_| None))?
    }

    fn method_header(&self, saved: &Saved) -> Option<MethodHeader> {
        let header = MethodHeader::from_image(&self.dialect, self.immediate(saved, 0)?)?;
        (self.dialect.word_size * (1 + header.literal_count()) <= saved.bytes).then_some(header)
    }

    /// The format and the number of slots that an object has in memory, if it can be an object.
    pub fn shape(&self, saved: &Saved) -> Option<(Format, usize)> {
        let word_size = self.dialect.word_size;
        let elements = match saved.kind {
            kind if kind.is_pointers() => saved.bytes / word_size,
            kind if kind.is_method() => {
                saved.bytes + (8 - word_size) * (1 + self.method_header(saved)?.literal_count())
            }
            kind if kind.is_bits() && saved.bytes.trailing_zeros() >= kind.element_shift() => {
                saved.bytes >> kind.element_shift()
            }
            _ => return None,
        };
        Some(saved.kind.sized(elements))
    }

    /// Writes the body of an object of that shape, without the write barrier. A context or a Float
    /// has its class by now. The error is a slot for which `find` has no object.
    pub fn fill(
        &self,
        heap: &Heap,
        saved: &Saved,
        object: Oop,
        find: impl Fn(u64) -> Option<Oop>,
    ) -> Result<(), usize> {
        let (slots, class) = (saved.bytes / self.dialect.word_size, object.header().class());
        let header = saved.kind.is_method().then(|| self.method_header(saved)).flatten();
        let pointers = match header {
            Some(header) => 1 + header.literal_count(),
            // What lies above a context's stack pointer may be left over from anything.
            None if class.is_context() && saved.kind.is_pointers() && slots > context::FIRST_TEMPORARY => {
                let depth = self.immediate(saved, context::STACK_POINTER).and_then(Oop::as_index);
                slots.min(context::FIRST_TEMPORARY + depth.unwrap_or(0))
            }
            None if saved.kind.is_pointers() => slots,
            None => 0,
        };
        for index in 0..pointers {
            object.slot(index).set_oop(self.oop(self.slot(saved, index), &find).ok_or(index)?);
        }
        if saved.kind.is_pointers() {
            object.slot(pointers).fill(slots.max(1) - pointers, heap.nil());
            return Ok(());
        }
        header.into_iter().for_each(|header| object.slot(0).set_oop(header.0));
        let start = saved.body + pointers * self.dialect.word_size / 4;
        let rest = &self.all[start..saved.body + saved.bytes.div_ceil(4)];
        if !rest.len().is_multiple_of(2) {
            object.slot(pointers + rest.len() / 2).write(0);
        }
        // SAFETY: the object has just been made, with room for the rest.
        let body = unsafe { object.slot(pointers).slice_mut::<u32>(rest.len()) };
        body.copy_from_slice(rest);
        if self.is_big_endian && saved.kind.element_shift() == 0 {
            body.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        if is_float(heap, object) && (self.is_big_endian || self.floats_start_high) {
            body.reverse();
        }
        Ok(())
    }
}

fn is_float(heap: &Heap, object: Oop) -> bool {
    heap.class_index(object) == ClassIndex::BOXED_FLOAT && heap.elements::<u32>(object).is_some()
}

/// The size of an object's saved body, without padding.
pub fn saved_bytes(heap: &Heap, object: Oop) -> usize {
    let slots =
        if object.header().format().is_pointers() { object.slot_count() } else { object.pointer_count() };
    heap.body(object).len() - (8 - heap.dialect.word_size) * slots
}

fn saved_slot(dialect: &Dialect, oop: Oop, address: impl Fn(Oop) -> u64) -> io::Result<u64> {
    match (oop.as_small(), oop.as_character()) {
        _ if !oop.is_immediate() => Ok(address(oop)),
        _ if dialect.word_size == 8 => Ok(oop.bits()),
        (Some(integer), _) if dialect.small_integer(integer).is_some() => Ok((integer << 1 | 1) as u64),
        (_, Some(code)) if dialect.immediate_characters => Ok(u64::from(code) << 2 | Oop::CHARACTER_TAG),
        _ => Err(io::Error::other(format!("format {} cannot hold the immediate {oop:?}", dialect.format))),
    }
}

/// Writes an object's body, and zeroes up to `padded` bytes.
pub fn write(
    heap: &Heap,
    dialect: &Dialect,
    object: Oop,
    padded: usize,
    address: impl Fn(Oop) -> u64,
    out: &mut impl Write,
) -> io::Result<()> {
    let (format, references) = (object.header().format(), heap.references(object));
    let unused = if format.is_pointers() { object.slot_count() - references.len() } else { 0 };
    for (index, &oop) in references.iter().chain(std::iter::repeat_n(&heap.nil(), unused)).enumerate() {
        let oop = if index == 0 && format.is_method() { MethodHeader(oop).for_image() } else { oop };
        let slot = saved_slot(dialect, heap.follow(oop), &address)?;
        out.write_all(&slot.to_le_bytes()[..dialect.word_size])?;
    }
    let rest = &heap.body(object)[8 * (references.len() + unused)..];
    if is_float(heap, object) && dialect.floats_start_high() {
        rest.chunks(4).rev().try_for_each(|word| out.write_all(word))?;
    } else {
        out.write_all(rest)?;
    }
    out.write_all(&[0; 8][..padded - saved_bytes(heap, object)])
}
