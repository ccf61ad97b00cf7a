//! Making the objects of a segment. It may come from anywhere, so nothing in it is trusted.

use rustc_hash::FxHashSet;

use super::SegmentError::{self, Damaged};
use super::{Addressing, BIG_ENDIAN, CLASS_GRAIN, FIRST_INSIDE_CLASS, ORDER_SHIFT, OUTSIDE_CLASS};
use crate::file::bodies::{Saved, Words};
use crate::file::{classic, spur};
use crate::header::footprint;
use crate::layout::Special;
use crate::{ClassIndex, Dialect, Format, Header, Heap, Oop};

pub struct Loaded {
    /// A copy of the segment that holds only its version. The objects follow it in memory.
    pub remainder: Oop,
    /// The array of roots is the first.
    pub objects: Vec<Oop>,
}

/// An object of the segment, as its header describes it.
struct Entry {
    saved: Saved,
    class: Reference,
    hash: u32,
    flags: u64,
}

#[derive(Clone, Copy)]
enum Reference {
    Inside(u64),
    Outside(Oop),
}

struct Loader {
    words: Words,
    addressing: Addressing,
    outside: Vec<Oop>,
    entries: Vec<Entry>,
    objects: Vec<Oop>,
}

/// If this fails, no object has been made or changed.
pub fn load(heap: &mut Heap, segment: Oop, out_pointers: &[Oop]) -> Result<Loaded, SegmentError> {
    let words = read_words(heap, segment).ok_or(SegmentError::Version)?;
    let outside = out_pointers.iter().map(|&oop| heap.follow(oop)).collect();
    let addressing = Addressing::of(&heap.dialect);
    let mut loader = Loader { words, addressing, outside, entries: Vec::new(), objects: Vec::new() };
    let entries = if heap.dialect.is_spur() { loader.spur_entries() } else { loader.classic_entries(heap) };
    loader.entries = entries.filter(|entries| !entries.is_empty()).ok_or(Damaged)?;

    let (top, (format, slots)) = (heap.old_top, Format::WORDS.sized(1));
    let remainder = heap.allocate_old(heap.class_index(segment), format, slots);
    remainder.slot(0).write(loader.words.all[0].into());
    let outcome = loader.make_objects(heap);
    match outcome {
        Ok(()) => loader.admit_objects(heap),
        Err(_) => heap.old_top = top,
    }
    // Classes have been entered after their instances were made, or above the top.
    heap.classes.floors.iter_mut().for_each(|floor| *floor = top.min(*floor));
    outcome.map(|()| Loaded { remainder, objects: loader.objects })
}

/// A segment that was read from a file as bytes may have each of its words reversed.
fn read_words(heap: &Heap, segment: Oop) -> Option<Words> {
    let words = heap.elements::<u32>(segment)?;
    let is_alike = |other: &Dialect| Dialect { format: heap.dialect.format, ..*other } == heap.dialect;
    let dialect_of = |version: u32| Dialect::of(version & ((1 << ORDER_SHIFT) - 1)).filter(is_alike);
    let is_reversed = dialect_of(*words.first()?).is_none();
    let all: Vec<u32> =
        words.iter().map(|&word| if is_reversed { word.swap_bytes() } else { word }).collect();
    let (writer, is_big_endian) = (dialect_of(all[0])?, all[0] >> ORDER_SHIFT == BIG_ENDIAN);
    let floats_start_high = writer.floats_start_high();
    let words = Words { all, dialect: heap.dialect, is_big_endian, floats_start_high };
    (!(is_big_endian && writer.is_spur())).then_some(words)
}

impl Loader {
    fn reference(&self, address: u64) -> Option<Reference> {
        match self.addressing.outside_index(address) {
            Some(index) => self.outside.get(index).copied().map(Reference::Outside),
            None => Some(Reference::Inside(address)),
        }
    }

    fn object(&self, reference: Reference) -> Option<Oop> {
        match reference {
            Reference::Outside(oop) => Some(oop),
            Reference::Inside(address) => {
                let address_of = |entry: &Entry| self.addressing.inside(entry.saved.at);
                Some(self.objects[self.entries.binary_search_by_key(&address, address_of).ok()?])
            }
        }
    }

    fn classic_entries(&self, heap: &Heap) -> Option<Vec<Entry>> {
        let words = &self.words.all;
        let entry = |saved: Saved| {
            let class = match classic::class_of(words, &saved)? {
                classic::Class::Compact(index) => {
                    Reference::Outside(heap.fetch(heap.special(Special::CompactClasses), index))
                }
                classic::Class::At(address) => self.reference(address.into())?,
            };
            Some(Entry { saved, class, hash: classic::hash_of(words, &saved), flags: 0 })
        };
        classic::find_objects(words, self.addressing.version_words).ok()?.into_iter().map(entry).collect()
    }

    fn spur_entries(&self) -> Option<Vec<Entry>> {
        let (mut entries, mut next) = (Vec::new(), self.addressing.version_words);
        while next < self.words.all.len() {
            let (header, saved) = spur::next_object(&self.words, &mut next, self.words.all.len())?;
            let class = match header.class().0.checked_sub(OUTSIDE_CLASS) {
                Some(index) => Reference::Outside(*self.outside.get(index as usize)?),
                None => Reference::Inside(
                    CLASS_GRAIN * u64::from(header.class().0.checked_sub(FIRST_INSIDE_CLASS)?),
                ),
            };
            entries.push(Entry { saved, class, hash: header.hash(), flags: header.0 & spur::IMAGE_FLAGS });
        }
        Some(entries)
    }

    /// Nothing else comes to know of these objects yet, so they can still be taken back.
    fn make_objects(&mut self, heap: &mut Heap) -> Result<(), SegmentError> {
        for entry in &self.entries {
            let (format, slots) = self.words.shape(&entry.saved).ok_or(Damaged)?;
            let class = match entry.class {
                Reference::Outside(class) => heap.register_class(class).ok_or(Damaged)?,
                Reference::Inside(_) => ClassIndex::FIRST_ASSIGNED,
            };
            if !heap.can_grow_by(footprint(slots)) {
                return Err(SegmentError::NoMemory);
            }
            let object = heap.allocate_old(class, format, slots);
            object.set_header(object.header().with_hash(entry.hash).with(entry.flags, true));
            self.objects.push(object);
        }
        for (entry, &object) in self.entries.iter().zip(&self.objects) {
            let find = |address| self.object(self.reference(address)?);
            self.words.fill(heap, &entry.saved, object, find).or(Err(Damaged))?;
        }
        let mut new_classes = FxHashSet::default();
        for (entry, &object) in self.entries.iter().zip(&self.objects) {
            let class =
                self.object(entry.class).filter(|&class| suits(heap, object, class)).ok_or(Damaged)?;
            if matches!(entry.class, Reference::Inside(_)) {
                new_classes.insert(class);
            }
        }
        let has_room = heap.class_table().len() + new_classes.len() <= Header::CLASS_MASK as usize;
        has_room.then_some(()).ok_or(SegmentError::NoMemory)
    }

    fn admit_objects(&self, heap: &mut Heap) {
        for (entry, &object) in self.entries.iter().zip(&self.objects) {
            let class = self.object(entry.class).and_then(|class| heap.register_class(class));
            object.set_header(
                object.header().with_class(class.expect("it is a class, and the table has room")),
            );
            heap.note_stores(object, 0, object.pointer_count());
        }
    }
}

/// Whether `class` could have made `object`. Compiled code trusts the class for the size.
fn suits(heap: &Heap, object: Oop, class: Oop) -> bool {
    let (header, slots) = (object.header(), object.slot_count());
    heap.class_format(class).is_some_and(|shape| {
        let fits = match header.format().kind() {
            // An ephemeron that has fired has the fixed format.
            kind if !kind.is_indexable() => {
                shape.kind.is_pointers() && !shape.kind.is_indexable() && slots == shape.named
            }
            kind => kind == shape.kind && (!kind.is_pointers() || slots >= shape.named),
        };
        let is_odd_float = header.class() == ClassIndex::BOXED_FLOAT && heap.body(object).len() != 8;
        fits && header.class().admits(shape) && !is_odd_float
    })
}
