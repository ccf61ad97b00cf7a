//! The class table, and what a class says about its instances and methods.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::address::Address;
use crate::layout::{Special, behavior, closure, context, method_dictionary};
use crate::{ClassIndex, Format, Header, Heap, Oop};

/// What a class's format word says about its instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClassFormat {
    pub kind: Format,
    pub named: usize,
}

impl ClassIndex {
    /// Whether objects with this index may have that shape. The VM knows some classes by their
    /// index and looks inside their instances, whatever the image has done to their format.
    #[inline]
    pub(crate) fn admits(self, shape: ClassFormat) -> bool {
        match self {
            ClassIndex::CONTEXT | ClassIndex::BLOCK_CONTEXT => {
                shape.kind == Format::FIXED_AND_INDEXABLE && shape.named == context::FIRST_TEMPORARY
            }
            ClassIndex::BLOCK_CLOSURE | ClassIndex::FULL_BLOCK_CLOSURE => {
                shape.kind == Format::FIXED_AND_INDEXABLE && shape.named >= closure::FIRST_COPIED
            }
            ClassIndex::BOXED_FLOAT => shape.kind.is_bits(),
            _ => self >= ClassIndex::FIRST_ORDINARY,
        }
    }
}

/// Entries are weak: a class lives while it has instances or references.
pub(crate) struct ClassTable {
    pub entries: Vec<Oop>,
    /// In Spur a class's identity hash is its index. These are the indices, by hash, of classes
    /// that had another hash before they had an instance.
    displaced: FxHashMap<u32, Vec<ClassIndex>>,
    /// For each index, a place in old space that none of its old instances lies below. An object or a gap
    /// starts there, or old space ends. Only the classes that were entered while the image ran have
    /// one above `nil`, and the last indices may have none.
    pub floors: Vec<Address>,
    /// For each index, a stretch with all of its instances that lie below `loaded_top`, where the image
    /// ended when it was loaded. Collecting old space leaves none.
    pub extents: Vec<Range<Address>>,
    pub loaded_top: Address,
    /// No entry below this one is free.
    pub search_from: usize,
    pub has_young: bool,
    vacant: Oop,
}

impl ClassTable {
    pub fn new(nil: Oop) -> ClassTable {
        let first = ClassIndex::FIRST_ASSIGNED.0 as usize;
        let (displaced, floors) = Default::default();
        ClassTable {
            entries: vec![nil; first],
            displaced,
            floors,
            extents: Vec::new(),
            loaded_top: nil.address(),
            search_from: first,
            has_young: false,
            vacant: nil,
        }
    }

    pub fn follow_forwarders(&mut self) {
        for entry in &mut self.entries {
            *entry = entry.followed();
            if *entry != self.vacant {
                entry.set_header(entry.header().with(Header::KNOWN, true));
                self.has_young |= *entry < self.vacant;
            }
        }
    }

    #[inline(always)]
    pub fn lower_floor(&mut self, index: ClassIndex, instance: Address) {
        if instance < self.loaded_top
            && let Some(extent) = self.extents.get_mut(index.0 as usize)
        {
            *extent = self.vacant.address()..self.loaded_top;
        }
        if let Some(floor) = self.floors.get_mut(index.0 as usize) {
            *floor = instance.min(*floor);
        }
    }

    /// After marking: each floor goes up to the next live object, and then to where that will be.
    pub fn move_floors(
        &mut self,
        next_live: impl Fn(Address) -> Address,
        moved: impl Fn(Address) -> Address,
    ) {
        self.extents = Vec::new();
        let mut live = self.vacant.address();
        // In order, so that a long run of dead objects is passed once.
        let mut floors: Vec<_> = self.floors.iter_mut().filter(|floor| **floor > live).collect();
        floors.sort_unstable();
        for floor in floors {
            live = next_live(live.max(*floor));
            *floor = moved(live);
        }
    }

    /// Frees the indices of the dead classes, and answers them.
    pub fn sweep(&mut self, survivor: impl Fn(Oop) -> Option<Oop>) -> Vec<ClassIndex> {
        let mut freed = Vec::new();
        for (index, class) in self.entries.iter_mut().enumerate() {
            *class = survivor(*class).unwrap_or_else(|| {
                freed.push(ClassIndex(index as u32));
                self.search_from = self.search_from.min(index);
                self.vacant
            });
        }
        freed
    }

    fn vacancy(&mut self) -> Option<ClassIndex> {
        let free = self.entries[self.search_from..].iter().position(|&entry| entry == self.vacant);
        self.search_from = free.map_or(self.entries.len(), |offset| self.search_from + offset);
        (self.search_from as u64 <= Header::CLASS_MASK).then_some(ClassIndex(self.search_from as u32))
    }
}

impl Heap {
    /// The class at `index`, or nil.
    #[inline(always)]
    pub fn class_at(&self, index: ClassIndex) -> Oop {
        self.classes.entries.get(index.0 as usize).copied().unwrap_or(self.nil())
    }

    #[inline]
    pub fn class_of(&self, oop: Oop) -> Oop {
        self.class_at(self.class_index(oop.followed()))
    }

    pub fn class_table(&self) -> &[Oop] {
        &self.classes.entries
    }

    /// Enters `class` at a chosen index, which becomes its identity hash if it has none.
    pub fn set_class_at(&mut self, index: ClassIndex, class: Oop) {
        assert!(!class.is_immediate());
        let (position, nil) = (index.0 as usize, self.nil());
        if position >= self.classes.entries.len() {
            self.classes.entries.resize(position + 1, nil);
        }
        self.classes.entries[position] = class;
        self.shared().class_table.set(self.classes.entries.as_ptr() as usize);
        self.classes.has_young |= self.is_young(class);
        let header = class.header().with(Header::KNOWN, true);
        class.set_header(if header.hash() == 0 { header.with_hash(index.0) } else { header });
        if self.class_at(ClassIndex(class.header().hash())) != class {
            self.classes.displaced.entry(header.hash()).or_default().push(index);
        }
    }

    /// `None` unless `class` is in the table.
    #[inline]
    pub fn index_of_class(&self, class: Oop) -> Option<ClassIndex> {
        let hash = self.header(self.not_nil(class)?)?.hash();
        if self.class_at(ClassIndex(hash)) == class {
            return Some(ClassIndex(hash));
        }
        self.classes.displaced.get(&hash)?.iter().copied().find(|&index| self.class_at(index) == class)
    }

    /// The index of `class`, which is entered if need be. `None` if it is no class or the table is full.
    #[inline]
    pub fn register_class(&mut self, class: Oop) -> Option<ClassIndex> {
        self.index_of_class(class).or_else(|| {
            self.class_format(class)?;
            let index = self.classes.vacancy()?;
            self.set_class_at(index, class);
            let (floors, position) = (&mut self.classes.floors, index.0 as usize);
            floors.resize(floors.len().max(position + 1), self.space.old.start);
            floors[position] = self.old_top;
            Some(index)
        })
    }

    /// The index of a class in the special objects array. Array stands in if there is none.
    #[inline]
    pub fn special_class(&mut self, which: Special) -> ClassIndex {
        self.register_class(self.special(which)).unwrap_or(ClassIndex::ARRAY)
    }

    #[inline]
    pub fn class_format(&self, class: Oop) -> Option<ClassFormat> {
        let word = self.pointers(class)?.get(behavior::FORMAT)?.as_index()?;
        if !self.dialect.is_spur() {
            return crate::classic::class_format(word);
        }
        Some(ClassFormat { kind: Format((word >> 16 & 31) as u8).kind(), named: word & 0xFFFF })
    }

    /// How many slots of `object` come before its indexable ones.
    #[inline]
    pub fn named_count(&self, object: Oop) -> usize {
        match self.format_of(object) {
            Some(Format::FIXED | Format::EPHEMERON) => object.slot_count(),
            Some(Format::FIXED_AND_INDEXABLE | Format::WEAK) => self
                .class_format(self.class_of(object))
                .map_or(0, |shape| shape.named)
                .min(object.slot_count()),
            _ => 0,
        }
    }

    /// Makes `object` an instance of `class`, if its body suits that class.
    pub fn change_class(&mut self, object: Oop, class: Oop) -> bool {
        let (Some(header), Some(shape)) = (self.header(object), self.class_format(class)) else {
            return false;
        };
        let (old, slots) = (header.format(), object.slot_count());
        let format = if old.is_pointers() && shape.kind.is_pointers() {
            (slots == shape.named || slots > shape.named && shape.kind.is_indexable()).then_some(shape.kind)
        } else if old.is_bits() && shape.kind.is_bits() {
            let (bytes, shift) = (self.body(object).len(), shape.kind.element_shift());
            (bytes.trailing_zeros() >= shift).then(|| shape.kind.sized(bytes >> shift).0)
        } else {
            (old.is_method() && shape.kind.is_method()).then_some(old)
        };
        let (Some(format), Some(index)) = (format, self.register_class(class)) else { return false };
        // A context that turned into something else would show the junk above its stack pointer.
        let involves_context = header.class().is_context() || index.is_context();
        if !index.admits(shape) || involves_context && index != header.class() {
            return false;
        }
        object.set_header(object.header().with_class(index).with_format(format));
        self.note_new_class(object);
        true
    }

    /// `object` was not made as an instance of the class that it has now.
    pub(crate) fn note_new_class(&mut self, object: Oop) {
        if !self.is_young(object) {
            self.classes.lower_floor(object.header().class(), object.start());
            self.with_marking(|marking, heap| marking.note_new_class(heap, object));
        }
    }

    pub fn is_semaphore(&self, oop: Oop) -> bool {
        self.class_of(oop) == self.special(Special::ClassSemaphore)
    }

    /// The index of the class that a super send from `class` looks in first.
    pub fn superclass_index(&mut self, class: Oop) -> ClassIndex {
        self.register_class(self.fetch(class, behavior::SUPERCLASS)).unwrap_or(ClassIndex::FILLER)
    }

    /// `class` and its superclasses. A chain that loops is cut short.
    pub fn ancestry(&self, class: Oop) -> impl Iterator<Item = Oop> {
        const MAX_DEPTH: usize = 1 << 16;
        std::iter::successors(self.not_nil(class), |&each| {
            self.not_nil(self.fetch(each, behavior::SUPERCLASS))
        })
        .take(MAX_DEPTH)
    }

    /// What a method dictionary holds under `selector`.
    pub fn method_in(&self, dictionary: Oop, selector: Oop) -> Option<Oop> {
        let selectors = self.pointers(dictionary)?.get(method_dictionary::FIRST_SELECTOR..)?;
        let hash =
            self.header(selector).map_or(selector.untagged() as usize, |header| header.hash() as usize);
        let start = hash & selectors.len().checked_sub(1)?;
        let index = (start..selectors.len())
            .chain(0..start)
            .take_while(|&index| selectors[index] != self.nil())
            .find(|&index| selectors[index].followed() == selector)?;
        Some(self.fetch(self.fetch(dictionary, method_dictionary::METHODS), index))
    }
}
