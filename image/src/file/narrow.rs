//! Where each object goes in a 32-bit file.

use std::io;

use super::spur::SAVED_BASE;
use crate::{Heap, Oop};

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
    pub fn place(&mut self, object: Oop, (offset, bytes): (usize, usize)) -> io::Result<()> {
        let index = self.index(object);
        self.addresses[index] = (self.end + offset as u64) as u32;
        self.end += bytes as u64;
        u32::try_from(self.end)
            .map(drop)
            .map_err(|_| io::Error::other("the heap is too large for a 32-bit image"))
    }

    pub fn address(&self, object: Oop) -> u64 {
        self.addresses[self.index(object)].into()
    }
}
