//! Running images from before closures.
//!
//! A BlockContext is run as a closure would be: each `value` builds a frame, and that frame gets
//! another BlockContext for a context if the image asks for one. What is new is that the block's
//! temporaries are its home's. So the temporaries that a method shares with its blocks stay in its
//! context, married or not, and the rest stay in its frame.

use simoun_image::layout::{block_context, context};
use simoun_image::shared::{Entry, RoutineId};
use simoun_image::{ClassIndex, Oop};

use crate::Vm;
use crate::routines::RoutineKey;

impl Vm {
    /// `None` unless `block` can run.
    pub(crate) fn routine_of_block_context(&mut self, block: Oop) -> Option<RoutineId> {
        let (heap, method) = (&self.heap, self.heap.method_of_context(block));
        let header = heap
            .method(method)
            .filter(|_| heap.class_index(heap.home_context(block)) == ClassIndex::CONTEXT)?
            .header;
        let start =
            heap.fetch(block, block_context::START).as_index()?.checked_sub(heap.initial_pc(header))?;
        let arguments = heap.integer_value::<u8>(heap.fetch(block, block_context::ARGUMENT_COUNT))?.into();
        self.routine_for(method, RoutineKey::BlockContext { start: start.try_into().ok()?, arguments })
    }

    /// Whether this value of an activation's stack is in its context even while that is married.
    #[inline]
    pub(crate) fn is_shared_slot(&self, routine: RoutineId, index: usize) -> bool {
        let entry = self.entry(routine);
        entry.shared_temporaries.get() != 0
            && !entry.has(Entry::IS_BLOCK_CONTEXT)
            && self.routine(routine).body.shares(index)
    }

    /// Completes a frame's stack with what its context holds.
    pub(crate) fn read_shared_slots(&self, routine: RoutineId, home: Oop, stack: &mut [Oop]) {
        if self.entry(routine).shared_temporaries.get() != 0 {
            for (index, value) in
                stack.iter_mut().enumerate().filter(|&(index, _)| self.is_shared_slot(routine, index))
            {
                *value = self.heap.fetch(home, context::FIRST_TEMPORARY + index);
            }
        }
    }

    /// Whether a context inherits `method`. Newer compilers mark such methods by their bytecodes.
    pub(crate) fn is_method_of_contexts(&self, method: Oop) -> bool {
        let heap = &self.heap;
        ([ClassIndex::CONTEXT, ClassIndex::BLOCK_CONTEXT].into_iter())
            .flat_map(|index| heap.ancestry(heap.class_at(index)))
            .filter(|&class| heap.class_format(class).is_some_and(|shape| shape.named > 0))
            .any(|class| heap.selector_in(class, method).is_some())
    }
}
