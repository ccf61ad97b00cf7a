//! The two kinds of context. Before closures, a block is itself a context, a BlockContext: it has
//! a home where others have a method, a closure and a receiver.

use crate::layout::{block_context, closure, context};
use crate::{ClassIndex, Heap, Oop};

impl Heap {
    #[inline]
    pub fn is_context(&self, oop: Oop) -> bool {
        self.class_index(oop).is_context() && self.slot_count(oop) >= context::FIRST_TEMPORARY
    }

    /// Takes away a context's sender and its pc. The temporaries that only its frame had become nil,
    /// because debuggers still ask for them.
    #[inline(never)]
    pub fn mark_dead(&mut self, context: Oop) {
        self.store_all(context, context::SENDER, &[self.nil(); 2]);
        let count = self.temporary_count_of(context);
        if self.references(context).len() < context::FIRST_TEMPORARY + count {
            self.set_stack_depth(context, count);
        }
    }

    /// With the arguments. A block inside its method's code says nothing of the temporaries that it pushes.
    fn temporary_count_of(&self, activation: Oop) -> usize {
        let block = self.closure_of_context(activation);
        if self.is_block_context(activation) {
            0
        } else if self.fetch(block, closure::START).is_small() {
            let arguments = self.fetch(block, closure::ARGUMENT_COUNT).as_index().unwrap_or(0);
            arguments + self.slot_count(block).saturating_sub(closure::FIRST_COPIED)
        } else {
            self.method(self.method_of_context(activation))
                .map_or(0, |method| method.header.temporary_count())
        }
    }

    /// Whether a context inherits `method`. Newer compilers mark such methods by their bytecodes.
    pub fn is_method_of_contexts(&self, method: Oop) -> bool {
        ([ClassIndex::CONTEXT, ClassIndex::BLOCK_CONTEXT].into_iter())
            .flat_map(|index| self.ancestry(self.class_at(index)))
            .filter(|&class| self.class_format(class).is_some_and(|shape| shape.named > 0))
            .any(|class| self.selector_in(class, method).is_some())
    }

    #[inline(always)]
    pub fn is_block_context(&self, oop: Oop) -> bool {
        self.class_index(oop) == ClassIndex::BLOCK_CONTEXT
    }

    /// The context that holds an activation's method and receiver: itself, or a BlockContext's home.
    #[inline]
    pub fn home_context(&self, activation: Oop) -> Oop {
        if self.is_block_context(activation) {
            self.fetch(activation, block_context::HOME)
        } else {
            activation
        }
    }

    #[inline]
    pub fn method_of_context(&self, activation: Oop) -> Oop {
        self.fetch(self.home_context(activation), context::METHOD)
    }

    #[inline]
    pub fn receiver_of_context(&self, activation: Oop) -> Oop {
        self.fetch(self.home_context(activation), context::RECEIVER)
    }

    /// The block that a context runs, or nil. A BlockContext says all that its block does.
    #[inline]
    pub fn closure_of_context(&self, activation: Oop) -> Oop {
        if self.is_block_context(activation) { activation } else { self.fetch(activation, context::CLOSURE) }
    }

    /// The class and the slots of a context, from the slots that it would have if its block were a closure.
    #[inline(always)]
    pub fn context_fields(
        &self,
        mut fields: [Oop; context::FIRST_TEMPORARY],
    ) -> (ClassIndex, [Oop; context::FIRST_TEMPORARY]) {
        let block = fields[context::CLOSURE];
        if !self.is_block_context(block) {
            return (ClassIndex::CONTEXT, fields);
        }
        for index in [block_context::ARGUMENT_COUNT, block_context::START, block_context::HOME] {
            fields[index] = self.fetch(block, index);
        }
        (ClassIndex::BLOCK_CONTEXT, fields)
    }

    /// What `blockCopy:` answers. `start` is a pc as the image counts it.
    pub fn new_block_context(&mut self, home: Oop, start: Oop, argument_count: Oop) -> Oop {
        let fields = [self.nil(), start, Oop::small(0), argument_count, start, home];
        let capacity = self.slot_count(home).saturating_sub(fields.len());
        self.allocate_context(ClassIndex::BLOCK_CONTEXT, fields, std::iter::empty(), capacity)
    }
}
