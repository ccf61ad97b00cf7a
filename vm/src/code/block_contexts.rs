//! Running images from before closures.
//!
//! A BlockContext is run as a closure would be: each `value` builds a frame, and that frame gets
//! another BlockContext for a context if the image asks for one. What is new is that the block's
//! temporaries are its home's. So the temporaries that a method shares with its blocks stay in its
//! context, married or not, and the rest stay in its frame.

use simoun_image::layout::{block_context, context};
use simoun_image::shared::{Entry, RoutineId};
use simoun_image::{ClassIndex, Heap, Oop};

use super::CodeSpace;
use super::routines::RoutineKey;

impl CodeSpace {
    /// `None` unless `block` can run.
    pub fn routine_of_block_context(&mut self, heap: &mut Heap, block: Oop) -> Option<RoutineId> {
        let method = heap.method_of_context(block);
        let header = heap
            .method(method)
            .filter(|_| heap.class_index(heap.home_context(block)) == ClassIndex::CONTEXT)?
            .header;
        let start =
            heap.fetch(block, block_context::START).as_index()?.checked_sub(heap.initial_pc(header))?;
        let arguments = heap.integer_value::<u8>(heap.fetch(block, block_context::ARGUMENT_COUNT))?.into();
        self.routine_for(heap, method, RoutineKey::BlockContext { start: start.try_into().ok()?, arguments })
    }

    /// Whether this value of an activation's stack is in its context even while that is married.
    #[inline]
    pub fn is_shared_slot(&self, routine: RoutineId, index: usize) -> bool {
        let entry = self.entry(routine);
        entry.shared_temporaries.get() != 0
            && !entry.has(Entry::IS_BLOCK_CONTEXT)
            && self.routine(routine).body.shares(index)
    }

    /// Completes a frame's stack with what its context holds.
    pub fn read_shared_slots(&self, heap: &Heap, routine: RoutineId, home: Oop, stack: &mut [Oop]) {
        if self.entry(routine).shared_temporaries.get() != 0 {
            for (index, value) in
                stack.iter_mut().enumerate().filter(|&(index, _)| self.is_shared_slot(routine, index))
            {
                *value = heap.fetch(home, context::FIRST_TEMPORARY + index);
            }
        }
    }
}
