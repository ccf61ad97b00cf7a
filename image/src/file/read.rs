//! Loading a 64-bit Spur image. Its segments are read straight into old space, and every size,
//! class index and pointer is checked before anything runs.

use std::io::Read;

use super::LoadError;
use super::header::FileHeader;
use super::spur::{self, BRIDGE_BYTES, queue_page};
use crate::address::{Address, objects_between};
use crate::header::footprint;
use crate::layout::Special;
use crate::{ClassIndex, Format, Header, Heap, MethodHeader, Oop};

struct Segment {
    saved_at: u64,
    start: Address,
    bytes: usize,
}

struct Loader {
    heap: Heap,
    segments: Vec<Segment>,
    /// One bit for each word, set where an object that the image may refer to has its header.
    headers: Vec<u64>,
    hidden: Vec<Oop>,
}

fn damaged<T>(cause: impl Into<String>) -> Result<T, LoadError> {
    Err(LoadError::Damaged(cause.into()))
}

pub fn load(file: &mut impl Read, header: &FileHeader, limit: usize) -> Result<Heap, LoadError> {
    if header.data_bytes > limit as u64 {
        return Err(LoadError::TooLarge { needed: header.data_bytes, limit });
    }
    let heap = Heap::reserve(header.dialect, limit)?;
    let headers = vec![0; header.data_bytes as usize / 8 / 64 + 1];
    let mut loader = Loader { heap, segments: Vec::new(), headers, hidden: Vec::new() };
    loader.heap.settings = header.settings;
    loader.read_segments(file, header)?;
    loader.find_objects()?;
    loader.read_hidden_roots()?;
    for hidden in &loader.hidden {
        hidden.start().fill_gap(hidden.footprint());
    }
    loader.relocate_objects()?;
    let Some(special_objects) = loader.object(header.special_objects) else {
        return damaged("its special objects array is no object");
    };
    let mut heap = loader.heap;
    heap.special_objects = special_objects;
    check_essentials(&heap)?;
    heap.full_collection_at = Heap::next_full_collection(heap.old_bytes(), limit);
    Ok(heap)
}

impl Loader {
    fn read_segments(&mut self, file: &mut impl Read, header: &FileHeader) -> Result<(), LoadError> {
        let (mut saved_at, mut bytes, mut left) =
            (header.base, header.first_segment_bytes, header.data_bytes);
        while bytes != 0 {
            if bytes > left || bytes < BRIDGE_BYTES as u64 || !(bytes | saved_at).is_multiple_of(8) {
                return damaged(format!(
                    "segment {} has an impossible size or place",
                    self.segments.len() + 1
                ));
            }
            let start = self.heap.old_top;
            file.read_exact(start.slice_mut(bytes as usize))?;
            let bridge = start + (bytes as usize - BRIDGE_BYTES);
            self.segments.push(Segment { saved_at, start, bytes: bridge - start });
            self.heap.old_top = bridge;
            let span =
                if Header(bridge.read()).short_slot_count() == 0 { 0 } else { bridge.read() << 8 >> 5 };
            (saved_at, left) = (saved_at.saturating_add(bytes).saturating_add(span), left - bytes);
            bytes = (bridge + 8).read();
        }
        if left != 0 { damaged("its segments do not add up to its size") } else { Ok(()) }
    }

    fn find_objects(&mut self) -> Result<(), LoadError> {
        let (base, mut next, top) = (self.heap.space.old.start, self.heap.space.old.start, self.heap.old_top);
        while next < top {
            let (object, offset) = (next.object(), next - base);
            let header = object.header();
            let (format, slots) = (header.format(), object.slot_count());
            if object.start() != next || slots > (top - next) / 8 || footprint(slots) > top - next {
                return damaged(format!("the object at byte {offset} has an impossible size"));
            }
            if (object.address() != next) != (slots >= Header::OVERFLOW_SLOTS)
                && header.class() != ClassIndex::FILLER
            {
                return damaged(format!("the object at byte {offset} states its size in the wrong form"));
            }
            next = object.end();
            object.set_header(header.with(Header::TRANSIENT, false));
            if header.class() < ClassIndex::FIRST_ORDINARY && header.class() != ClassIndex::FORWARDER {
                self.hidden.push(object);
                continue;
            }
            let is_sound = match format {
                _ if header.class() == ClassIndex::FORWARDER => format == Format::FORWARDER,
                _ if format.is_method() => {
                    let first = object.slot(0).oop();
                    first.is_small()
                        && MethodHeader(first).bytecodes_offset() - 8 <= self.heap.body(object).len()
                }
                _ => format.is_pointers() || format.is_bits(),
            };
            if !is_sound {
                return damaged(format!("the object at byte {offset} has an impossible format"));
            }
            let word = (object.address() - base) / 8;
            self.headers[word / 64] |= 1 << (word % 64);
        }
        let fixed = [self.heap.nil(), self.heap.boolean(false), self.heap.boolean(true)];
        if !fixed
            .iter()
            .all(|oop| oop.address() < top && self.is_object(oop.address()) && oop.slot_count() == 0)
        {
            return damaged("it does not start with nil, false and true");
        }
        Ok(())
    }

    #[inline(always)]
    fn is_object(&self, address: Address) -> bool {
        let word = (address - self.heap.space.old.start) / 8;
        self.headers[word / 64] >> (word % 64) & 1 != 0
    }

    #[inline(always)]
    fn relocated(&self, saved: u64) -> Option<Address> {
        let segment = match self.segments.as_slice() {
            [only] => only,
            all => &all[all.partition_point(|segment| segment.saved_at <= saved).checked_sub(1)?],
        };
        let offset = saved.wrapping_sub(segment.saved_at) as usize;
        (offset < segment.bytes && offset.is_multiple_of(8)).then(|| segment.start + offset)
    }

    #[inline(always)]
    fn object(&self, saved: u64) -> Option<Oop> {
        self.relocated(saved).filter(|&address| self.is_object(address)).map(|at| Oop::from_bits(at.0 as u64))
    }

    /// The words of the hidden object that `saved` names, if it has `slots` of them.
    fn hidden_words<'heap>(&self, saved: u64, slots: usize) -> Option<&'heap [u64]> {
        let object = Oop::from_bits(self.relocated(saved)?.0 as u64);
        (self.hidden.binary_search(&object).is_ok() && object.slot_count() == slots)
            .then(|| object.slot(0).slice(slots))
    }

    fn read_hidden_roots(&mut self) -> Result<(), LoadError> {
        let Some(roots) = self.hidden.get(1).filter(|roots| roots.slot_count() == spur::HIDDEN_ROOTS) else {
            return damaged("it has no class table");
        };
        let (roots, nil) = (roots.slot(0).slice::<u64>(spur::HIDDEN_ROOTS), Some(self.heap.nil()));
        for (page_index, &page) in roots[..spur::CLASS_PAGES].iter().enumerate() {
            if self.object(page) == nil {
                continue;
            }
            let Some(classes) = self.hidden_words(page, spur::CLASSES_PER_PAGE) else {
                return damaged(format!("page {page_index} of its class table is missing"));
            };
            for (index, &saved) in (page_index * spur::CLASSES_PER_PAGE..).zip(classes) {
                match self.object(saved) {
                    class if class == nil => {}
                    Some(class) if class.header().format().is_pointers() => {
                        self.heap.set_class_at(ClassIndex(index as u32), class);
                    }
                    _ => return damaged(format!("entry {index} of its class table is no class")),
                }
            }
        }
        let mut page = roots[spur::MOURN_QUEUE_ROOT];
        for _ in 0..self.hidden.len() {
            let Some(words) = self.hidden_words(page, queue_page::SLOTS) else { break };
            let entries = words[queue_page::FIRST_ENTRY..].iter().take(words[queue_page::COUNT] as usize);
            let mourners: Vec<Oop> = entries.filter_map(|&saved| self.object(saved)).collect();
            self.heap.mourners.extend(mourners);
            page = words[queue_page::NEXT];
        }
        self.heap.wants_finalization = !self.heap.mourners.is_empty();
        Ok(())
    }

    fn relocate_objects(&mut self) -> Result<(), LoadError> {
        let (base, mut forwarders) = (self.heap.space.old.start, Vec::new());
        for object in objects_between(base, self.heap.old_top) {
            let (class, offset) = (object.header().class(), object.address() - base);
            if class == ClassIndex::FORWARDER {
                forwarders.push(object);
            } else if self.heap.class_at(class) == self.heap.nil() {
                return damaged(format!(
                    "the object at byte {offset} has the unknown class index {}",
                    class.0
                ));
            }
            for (index, slot) in
                object.slot(0).slice_mut::<Oop>(object.pointer_count()).iter_mut().enumerate()
            {
                let tag = slot.tag().0;
                let checked =
                    if tag == 0 { self.object(slot.bits()) } else { tag.is_power_of_two().then_some(*slot) };
                let Some(oop) = checked else {
                    return damaged(format!(
                        "slot {index} of the object at byte {offset} points to no object"
                    ));
                };
                *slot = oop;
            }
        }
        // Following a cycle of forwarders would never end.
        for &forwarder in &forwarders {
            let is_forwarder = |oop: &Oop| self.heap.class_index(*oop) == ClassIndex::FORWARDER;
            let chain =
                std::iter::successors(Some(forwarder), |each| Some(each.slot(0).oop()).filter(is_forwarder));
            if chain.take(forwarders.len() + 1).count() > forwarders.len() {
                return damaged("its forwarders form a cycle");
            }
        }
        Ok(())
    }
}

/// The VM makes instances of these classes without asking.
fn check_essentials(heap: &Heap) -> Result<(), LoadError> {
    if heap.special(Special::True) != heap.boolean(true) {
        return damaged("its special objects array does not hold true");
    }
    let essential = [
        ClassIndex::SMALL_INTEGER,
        ClassIndex::LARGE_NEGATIVE_INTEGER,
        ClassIndex::LARGE_POSITIVE_INTEGER,
        ClassIndex::BOXED_FLOAT,
        ClassIndex::CONTEXT,
        ClassIndex::ARRAY,
    ];
    match essential.into_iter().find(|&index| heap.class_format(heap.class_at(index)).is_none()) {
        Some(index) => damaged(format!("it has no class at index {}", index.0)),
        None => Ok(()),
    }
}
