//! Objects whose shape is checked once, for code that then reads and writes them many times.

use crate::{Format, Heap, Oop};

/// An object, no forwarder and no context, whose first `N` slots hold oops. Like an oop, it is good
/// until the next collection or `become:`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Fields<const N: usize>(Oop);

impl<const N: usize> Fields<N> {
    #[inline(always)]
    pub fn oop(self) -> Oop {
        self.0
    }

    /// The same object, with fewer of its slots in view.
    #[inline(always)]
    pub fn first<const M: usize>(self) -> Fields<M> {
        const { assert!(M <= N) };
        Fields(self.0)
    }

    /// It may be a forwarder.
    #[inline(always)]
    pub fn get(self, index: usize) -> Oop {
        assert!(index < N);
        self.0.slot(index).oop()
    }
}

impl Heap {
    #[inline(always)]
    pub fn fields<const N: usize>(&self, oop: Oop) -> Option<Fields<N>> {
        let is_usual =
            self.header(oop).is_some_and(|it| it.format() == Format::FIXED && it.short_slot_count() >= N);
        if is_usual {
            return Some(Fields(oop));
        }
        if oop == self.nil() { None } else { self.unusual_fields(oop) }
    }

    #[cold]
    fn unusual_fields<const N: usize>(&self, oop: Oop) -> Option<Fields<N>> {
        let object = oop.followed();
        (self.has_fields(object, N) && !self.class_index(object).is_context()).then_some(Fields(object))
    }

    /// Stores with the write barrier, but heeds neither `READ_ONLY` nor `WATCHED`.
    #[inline(always)]
    pub fn set<const N: usize>(&mut self, object: Fields<N>, index: usize, value: Oop) {
        assert!(index < N);
        object.0.slot(index).set_oop(value);
        self.note_store(object.0, index, value);
    }
}
