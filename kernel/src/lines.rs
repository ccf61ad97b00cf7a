//! The table by which a method that a script defined knows the line of each of its sends.
//!
//! It is an Array of pairs: an offset in the bytecodes and the line from there on, or else the negated
//! index of a literal block and that block's table. `CompiledCode>>lineAt:` reads it.

use simoun_image::{Heap, Oop};

use crate::compiler::{Code, Literal};

pub struct Lines {
    first: usize,
    /// The positions of the source's line ends.
    ends: Vec<usize>,
}

impl Lines {
    pub fn of(source: &[u8], first: usize) -> Lines {
        let is_end =
            |&at: &usize| source[at] == b'\n' || source[at] == b'\r' && source.get(at + 1) != Some(&b'\n');
        Lines { first, ends: (0..source.len()).filter(is_end).collect() }
    }

    pub fn table(&self, heap: &mut Heap, code: &Code) -> Oop {
        let line = |position| self.first.saturating_add(self.ends.partition_point(|&end| end < position));
        let mut lines: Vec<_> =
            code.positions.iter().map(|&(offset, position)| [offset, line(position)]).collect();
        lines.dedup_by_key(|&mut [_, line]| line);
        let mut pairs: Vec<_> =
            lines.into_iter().flatten().map(|number| heap.integer(number as i64)).collect();
        for (index, literal) in (1..).zip(&code.literals) {
            if let Literal::Block(block) = literal {
                pairs.extend([Oop::small(-index), self.table(heap, block)]);
            }
        }
        heap.new_array(&pairs)
    }
}
