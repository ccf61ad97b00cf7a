//! Objects that Rust code holds across a collection.

use simoun_image::layout::Special;
use simoun_image::{Heap, Oop};
use smallvec::SmallVec;

/// Keeps one object alive, and knows where it is, until it is released.
#[must_use]
pub struct Root(usize);

/// Some objects that are held for the length of one operation. The last kept is the first taken back.
#[must_use]
pub struct Kept(usize);

pub struct HeldObjects {
    /// The special selectors, out of their array so that a bytecode finds one in a single load.
    pub special_selectors: [Oop; 32],
    kept: Vec<Oop>,
    roots: Vec<Oop>,
    vacant: Vec<usize>,
}

impl HeldObjects {
    pub fn new(heap: &Heap) -> HeldObjects {
        let special_selectors = special_selectors(heap);
        HeldObjects { special_selectors, kept: Vec::new(), roots: Vec::new(), vacant: Vec::new() }
    }

    pub fn reload_special_selectors(&mut self, heap: &Heap) {
        self.special_selectors = special_selectors(heap);
    }

    pub fn keep(&mut self, objects: impl IntoIterator<Item = Oop>) -> Kept {
        let first = self.kept.len();
        self.kept.extend(objects);
        Kept(first)
    }

    /// Where they are now. They may be forwarders.
    pub fn take_back(&mut self, Kept(first): Kept) -> SmallVec<[Oop; 4]> {
        self.kept.drain(first..).collect()
    }

    pub fn hold(&mut self, object: Oop) -> Root {
        let place = self.vacant.pop().unwrap_or(self.roots.len());
        self.roots.resize(self.roots.len().max(place + 1), object);
        self.roots[place] = object;
        Root(place)
    }

    /// It may be a forwarder.
    pub fn get(&self, root: &Root) -> Oop {
        self.roots[root.0]
    }

    pub fn release(&mut self, Root(place): Root) -> Oop {
        self.vacant.push(place);
        std::mem::replace(&mut self.roots[place], Oop::small(0))
    }

    /// Those that are kept, and those of roots.
    pub fn all(&self) -> Vec<Oop> {
        [&self.kept[..], &self.roots].concat()
    }

    pub(super) fn visit(&mut self, visit: &mut dyn FnMut(Oop) -> Oop) {
        let all = self.kept.iter_mut().chain(&mut self.roots).chain(&mut self.special_selectors);
        all.for_each(|oop| *oop = visit(*oop));
    }
}

fn special_selectors(heap: &Heap) -> [Oop; 32] {
    std::array::from_fn(|index| heap.fetch(heap.special(Special::SpecialSelectors), 2 * index))
}
