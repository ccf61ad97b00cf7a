//! A list for each block, all in one allocation. Quick code has hundreds of tiny blocks, and a vector
//! for each would cost more than the work that is done on them.

use std::ops::{Index, Range};

use crate::ir::{Block, Graph, Table};

pub struct Lists<T> {
    items: Vec<T>,
    extents: Table<Range<usize>>,
    /// Where the list that is being made starts.
    start: usize,
}

impl<T> Lists<T> {
    pub fn new(graph: &Graph, capacity: usize) -> Lists<T> {
        Lists { items: Vec::with_capacity(capacity), extents: graph.per_block(0..0), start: 0 }
    }

    pub fn push(&mut self, item: T) {
        self.items.push(item);
    }

    /// What has been pushed since the last call is the list of `block`.
    pub fn finish(&mut self, block: Block) -> &mut [T] {
        self.extents[block] = self.start..self.items.len();
        &mut self.items[std::mem::replace(&mut self.start, self.extents[block].end)..]
    }
}

impl<T> Index<Block> for Lists<T> {
    type Output = [T];

    #[inline]
    fn index(&self, block: Block) -> &[T] {
        &self.items[self.extents[block].clone()]
    }
}
