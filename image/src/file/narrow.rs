//! Writing the bodies of objects with 32-bit slots, whichever headers go before them.

use std::io::{self, Write};

use super::spur::SAVED_BASE;
use super::widen::is_float;
use crate::{Heap, MethodHeader, Oop};

/// No object is smaller, so no two start within this many bytes.
const GRAIN: usize = 16;

pub struct Narrower<'heap> {
    heap: &'heap Heap,
    addresses: Vec<u32>,
    /// The address after the last object that has been placed.
    pub end: u64,
}

impl<'heap> Narrower<'heap> {
    pub fn new(heap: &'heap Heap) -> Self {
        Narrower {
            heap,
            addresses: vec![0; (heap.old_top - heap.nil().address()) / GRAIN + 1],
            end: SAVED_BASE,
        }
    }

    fn index(&self, object: Oop) -> usize {
        (object.address() - self.heap.nil().address()) / GRAIN
    }

    /// Gives `object` the next `bytes` of the file. Its oop points `offset` bytes into them.
    pub fn place(&mut self, object: Oop, offset: usize, bytes: usize) -> io::Result<()> {
        let index = self.index(object);
        self.addresses[index] = (self.end + offset as u64) as u32;
        self.end += bytes as u64;
        u32::try_from(self.end)
            .map(drop)
            .map_err(|_| io::Error::other("the heap is too large for a 32-bit image"))
    }

    pub fn address(&self, object: Oop) -> u32 {
        self.addresses[self.index(object)]
    }

    fn saved(&self, oop: Oop) -> io::Result<u32> {
        let dialect = &self.heap.dialect;
        match (oop.as_small(), oop.as_character()) {
            _ if !oop.is_immediate() => Ok(self.address(oop)),
            (Some(integer), _) if dialect.small_integer(integer).is_some() => Ok((integer << 1 | 1) as u32),
            (_, Some(code)) if dialect.immediate_characters => Ok(code << 2 | 2),
            _ => {
                Err(io::Error::other(format!("format {} cannot hold the immediate {oop:?}", dialect.format)))
            }
        }
    }

    /// The size of an object's body in the file, without padding.
    pub fn body_bytes(&self, object: Oop) -> usize {
        let narrowed =
            if object.header().format().is_pointers() { object.slot_count() } else { object.pointer_count() };
        self.heap.body(object).len() - 4 * narrowed
    }

    /// Writes an object's body, and zeroes up to `padded` bytes.
    pub fn write_body(&self, object: Oop, padded: usize, out: &mut impl Write) -> io::Result<()> {
        let (heap, format) = (self.heap, object.header().format());
        let references = heap.references(object);
        let unused = if format.is_pointers() { object.slot_count() - references.len() } else { 0 };
        for (index, &oop) in references.iter().chain(std::iter::repeat_n(&heap.nil(), unused)).enumerate() {
            let oop = if index == 0 && format.is_method() { MethodHeader(oop).for_image() } else { oop };
            out.write_all(&self.saved(oop)?.to_le_bytes())?;
        }
        let rest = &heap.body(object)[8 * (references.len() + unused)..];
        if is_float(heap, object) && heap.dialect.floats_start_high() {
            rest.chunks(4).rev().try_for_each(|word| out.write_all(word))?;
        } else {
            out.write_all(rest)?;
        }
        out.write_all(&[0; 8][..padded - self.body_bytes(object)])
    }
}
