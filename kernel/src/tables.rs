//! Reads and extends the image's symbol table and IdentityDictionaries, probing as `hashed.st` does.

use simoun_image::layout::association::KEY;
use simoun_image::primitive::{HASH_MASK, HASH_MULTIPLIER};
use simoun_image::{ClassIndex, Format, Heap, Oop};

use crate::layout::hashed_collection::{ARRAY, TALLY};
use crate::text::codes;

#[derive(Clone, Copy)]
pub enum Table {
    /// A Set of Symbols.
    Symbols(Oop),
    /// An IdentityDictionary.
    Bindings(Oop),
}

/// `String>>hash`.
fn string_hash(codes: &[u32]) -> usize {
    let step = |hash, &code| ((hash + i64::from(code)) * HASH_MULTIPLIER) & HASH_MASK;
    codes.iter().fold(codes.len() as i64, step) as usize
}

/// Every index of a table of `size` slots, in the order they are tried for `hash`.
fn probes(hash: usize, size: usize) -> impl Iterator<Item = usize> {
    (0..size).map(move |step| (hash + step) % size)
}

pub fn find_symbol(heap: &Heap, set: Oop, name: &[u32]) -> Option<Oop> {
    Table::Symbols(set)
        .entries_from(heap, string_hash(name))
        .find(|&entry| codes(heap, entry).as_deref() == Some(name))
}

pub fn find_binding(heap: &Heap, dictionary: Oop, key: Oop) -> Option<Oop> {
    let hash = heap.header(key)?.hash() as usize;
    Table::Bindings(dictionary).entries_from(heap, hash).find(|&entry| heap.fetch(entry, KEY) == key)
}

impl Table {
    fn object(self) -> Oop {
        let (Self::Symbols(object) | Self::Bindings(object)) = self;
        object
    }

    fn slots(self, heap: &Heap) -> &[Oop] {
        heap.array(heap.fetch(self.object(), ARRAY)).unwrap_or_default()
    }

    fn entries_from(self, heap: &Heap, hash: usize) -> impl Iterator<Item = Oop> {
        let slots = self.slots(heap);
        probes(hash, slots.len()).map_while(|index| heap.not_nil(heap.follow(slots[index])))
    }

    pub fn clear(self, heap: &mut Heap) {
        heap.store(self.object(), TALLY, Oop::small(0));
        self.move_to_slots(heap, 3);
    }

    /// The table must not have an equal entry.
    pub fn add(self, heap: &mut Heap, entry: Oop) {
        let size = self.slots(heap).len();
        let tally = heap.fetch(self.object(), TALLY).as_index().unwrap_or(0).min(size) + 1;
        if tally * 4 > size * 3 {
            self.move_to_slots(heap, size * 2 + 1);
        }
        self.place(heap, entry);
        heap.store(self.object(), TALLY, Oop::small(tally as i64));
    }

    fn move_to_slots(self, heap: &mut Heap, size: usize) {
        let entries: Vec<Oop> =
            self.slots(heap).iter().filter_map(|&slot| heap.not_nil(heap.follow(slot))).collect();
        let array = heap.allocate(ClassIndex::ARRAY, Format::INDEXABLE, size);
        heap.store(self.object(), ARRAY, array);
        entries.into_iter().for_each(|entry| self.place(heap, entry));
    }

    fn place(self, heap: &mut Heap, entry: Oop) {
        let hash = match self {
            Self::Symbols(_) => codes(heap, entry).map_or(0, |codes| string_hash(&codes)),
            Self::Bindings(_) => heap.identity_hash(heap.fetch(entry, KEY)).unwrap_or(0) as usize,
        };
        let slots = self.slots(heap);
        if let Some(free) = probes(hash, slots.len()).find(|&index| slots[index] == heap.nil()) {
            heap.store(heap.fetch(self.object(), ARRAY), free, entry);
        }
    }
}
