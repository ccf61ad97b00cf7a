//! Methods that run on receivers with too few instance variables, as they may after a class has
//! changed shape, after `become:`, or when one is installed in the wrong class.
//!
//! The interpreter checks each access: a missing variable reads as nil and ignores a store.
//! Compiled code does not check, so a routine that meets such a receiver stays interpreted.

use simoun_image::shared::{Entry, RoutineId};
use simoun_image::{ClassIndex, Oop};

use super::Jit;

impl Jit<'_> {
    #[inline]
    pub fn check_receiver(&mut self, id: RoutineId, receiver: Oop) {
        if !self.heap.has_fields(receiver, self.code.routine(id).body.field_count) {
            self.keep_interpreted(id);
        }
    }

    pub fn check_receiver_class(&mut self, id: RoutineId, class: ClassIndex) {
        let shape =
            self.heap.class_format(self.heap.class_at(class)).filter(|shape| shape.kind.is_pointers());
        if shape.map_or(0, |shape| shape.named) < self.code.routine(id).body.field_count {
            self.keep_interpreted(id);
        }
    }

    #[cold]
    fn keep_interpreted(&mut self, id: RoutineId) {
        if !self.code.entry(id).has(Entry::HAS_SHORT_RECEIVERS) {
            self.code.entry(id).set(Entry::HAS_SHORT_RECEIVERS, true);
            self.code.entry(id).set(Entry::IS_PICKED, false);
            self.invalidate_code_that_holds(
                self.code.entry(id).method.get(),
                "a receiver lacks its variables",
                |_| true,
            );
        }
    }
}
