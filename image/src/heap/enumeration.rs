//! Walking every object.

use std::ops::Range;

use crate::address::{Address, objects_between};
use crate::{ClassIndex, Heap, Oop};

impl Heap {
    /// Old space first, so that objects made during a walk come last.
    pub(crate) fn regions(&self) -> [Range<Address>; 3] {
        [
            self.space.old.start..self.old_top,
            self.space.survivors[self.survivor.0]..self.survivor.1,
            self.space.eden..Address(self.shared().eden_top.get()),
        ]
    }

    /// Every object that the image can see, and the dead ones that are not yet collected.
    pub fn objects(&self) -> impl Iterator<Item = Oop> {
        self.objects_from(self.space.old.start)
    }

    /// The rest of `objects` after `object`.
    pub fn objects_after(&self, object: Oop) -> impl Iterator<Item = Oop> {
        self.objects_from(if object.is_immediate() { self.space.old.start } else { object.start() }).skip(1)
    }

    fn objects_from(&self, start: Address) -> impl Iterator<Item = Oop> {
        self.all_from(start).filter(|object| object.header().class() >= ClassIndex::FIRST_ORDINARY)
    }

    /// Forwarders too. An object starts there, or old space ends.
    #[inline]
    pub(crate) fn all_from(&self, start: Address) -> impl Iterator<Item = Oop> {
        let [mut old, mut survivors, mut eden] = self.regions();
        let holes = self.holes.as_ref().filter(|_| start >= old.start);
        match start {
            _ if start >= old.start => old.start = holes.map_or(start, |holes| holes.end.max(start)),
            _ if survivors.contains(&start) => (old.start, survivors.start) = (old.end, start),
            _ => (old.start, survivors.start, eden.start) = (old.end, survivors.end, start),
        }
        let packed =
            [old, survivors, eden].into_iter().flat_map(|region| objects_between(region.start, region.end));
        holes.into_iter().flat_map(move |holes| holes.objects_from(start)).chain(packed)
    }

    /// Where the next object will be made in the nursery, and in old space.
    pub fn allocation_tops(&self) -> [usize; 2] {
        [self.shared().eden_top.get(), self.old_top.0]
    }

    /// The class and the addresses of each object made between two tops of one space, with no
    /// collection in between.
    ///
    /// # Safety
    /// `start` and `end` are such tops.
    #[allow(unsafe_code)]
    pub unsafe fn extents_between(
        &self,
        start: usize,
        end: usize,
    ) -> impl Iterator<Item = (ClassIndex, Range<usize>)> {
        objects_between(Address(start), Address(end))
            .map(|object| (object.header().class(), object.start().0..object.end().0))
    }

    /// After `become:` a class may have several indices, so this compares classes. It skips the part of
    /// old space that was there before the class was.
    pub fn instances_of(&self, class: Oop) -> impl Iterator<Item = Oop> {
        let indices = self.class_table().iter().enumerate().filter(|&(_, &each)| each == class);
        let floors =
            indices.map(|(index, _)| *self.classes.floors.get(index).unwrap_or(&self.space.old.start));
        floors.min().into_iter().flat_map(|floor| self.all_from(floor)).filter(move |object| {
            let index = object.header().class();
            self.class_at(index) == class && index >= ClassIndex::FIRST_ORDINARY
        })
    }
}
