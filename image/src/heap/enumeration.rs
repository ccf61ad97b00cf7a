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

    /// After `become:` a class may have several indices, and then this compares classes.
    pub fn instances_of(&self, class: Oop) -> impl Iterator<Item = Oop> {
        let table = self.class_table().iter().zip(0..).skip(ClassIndex::FIRST_ORDINARY.0 as usize);
        let indices: Vec<_> =
            table.filter(|&(&each, _)| each == class).map(|(_, index)| ClassIndex(index)).collect();
        let (first, has_others) = (indices.first().copied().unwrap_or(ClassIndex::FILLER), indices.len() > 1);
        self.where_instances_lie(&indices).filter(move |object| {
            let index = object.header().class();
            index == first
                || has_others && self.class_at(index) == class && index >= ClassIndex::FIRST_ORDINARY
        })
    }

    /// The objects of those parts of the heap that may have instances with these indices.
    pub fn where_instances_lie(&self, indices: &[ClassIndex]) -> impl Iterator<Item = Oop> + use<'_> {
        let (classes, base) = (&self.classes, self.space.old.start);
        let floor = indices.iter().map(|index| *classes.floors.get(index.0 as usize).unwrap_or(&base)).min();
        let extents = indices.iter().map(|index| classes.extents.get(index.0 as usize).cloned());
        let (loaded, rest) = match extents.collect::<Option<Vec<_>>>() {
            Some(extents) => {
                let occupied = extents.into_iter().filter(|extent| !extent.is_empty());
                let hull = occupied.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
                (hull.unwrap_or(base..base), floor.map(|floor| floor.max(classes.loaded_top)))
            }
            None => (base..base, floor),
        };
        objects_between(loaded.start, loaded.end)
            .chain(rest.into_iter().flat_map(|start| self.all_from(start)))
    }
}
