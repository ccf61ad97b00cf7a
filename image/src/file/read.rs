//! Loading a 64-bit Spur image. Its segments are read straight into old space, and every size,
//! class index and pointer is checked before anything runs.
#![allow(unsafe_code)]

use std::io::Read;

use super::header::FileHeader;
use super::spur::{self, BRIDGE_BYTES, HiddenRoots, Source};
use super::{LoadError, damaged};
use crate::address::{Address, objects_between};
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

/// The heap, and its special objects array if that is an object.
pub fn load(
    file: &mut impl Read,
    header: &FileHeader,
    limit: usize,
) -> Result<(Heap, Option<Oop>), LoadError> {
    let mut heap = Heap::reserve(header.dialect, limit)?;
    // Clearing the pages takes longer than reading into them.
    heap.space.prepare_beyond(heap.old_top, header.data_bytes as usize);
    let headers = vec![0; header.data_bytes as usize / 8 / 64 + 1];
    let mut loader = Loader { heap, segments: Vec::new(), headers, hidden: Vec::new() };
    loader.read_segments(file, header)?;
    loader.find_objects()?;
    loader.read_hidden_roots()?;
    for hidden in &loader.hidden {
        hidden.start().fill_gap(hidden.footprint());
    }
    loader.relocate_objects()?;
    let special_objects = loader.object(header.special_objects);
    Ok((loader.heap, special_objects))
}

impl Loader {
    fn read_segments(&mut self, file: &mut impl Read, header: &FileHeader) -> Result<(), LoadError> {
        let (mut saved_at, mut bytes, mut left) =
            (header.base, header.first_segment_bytes, header.data_bytes);
        while bytes != 0 {
            spur::check_segment(self.segments.len(), saved_at, bytes, left)?;
            let start = self.heap.old_top;
            // SAFETY: the heap has room for these bytes, and nothing refers to them yet.
            file.read_exact(unsafe { start.slice_mut(bytes as usize) })?;
            let bridge = start + (bytes as usize - BRIDGE_BYTES);
            self.segments.push(Segment { saved_at, start, bytes: bridge - start });
            self.heap.old_top = bridge;
            let span = spur::bridge_span(bridge.read(), 8);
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
            if object.start() != next || slots > (top - next) / 8 || object.end() > top {
                return damaged(format!("the object at byte {offset} has an impossible size"));
            }
            // Cog leaves an object its overflow word when it shortens it, as it does an image segment.
            let header = if object.address() != next && slots < Header::OVERFLOW_SLOTS {
                next.fill_gap(8);
                Header(header.0 << 8 >> 8 | (slots as u64) << Header::SLOTS_SHIFT)
            } else {
                header
            };
            object.set_header(header.with(Header::TRANSIENT, false));
            next = object.end();
            if header.class() < ClassIndex::FIRST_ORDINARY && header.class() != ClassIndex::FORWARDER {
                self.hidden.push(object);
                continue;
            }
            let is_sound = match format {
                _ if header.class() == ClassIndex::FORWARDER => format == Format::FORWARDER,
                _ if format.is_method() => MethodHeader::from_image(&self.heap.dialect, object.slot(0).oop())
                    .is_some_and(|header| header.bytecodes_offset() - 8 <= self.heap.body(object).len()),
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

    fn read_hidden_roots(&mut self) -> Result<(), LoadError> {
        let roots = self.hidden.get(1).map_or(&[][..], |roots| roots.slot(0).slice(roots.slot_count()));
        HiddenRoots::read(self, self.heap.nil(), roots, self.hidden.len())?.install(&mut self.heap);
        Ok(())
    }

    fn relocate_objects(&mut self) -> Result<(), LoadError> {
        let (base, mut forwarders) = (self.heap.space.old.start, Vec::new());
        for object in objects_between(base, self.heap.old_top) {
            let (class, offset) = (object.header().class(), object.address() - base);
            if class == ClassIndex::FORWARDER {
                forwarders.push(object);
            } else {
                spur::check_class(&self.heap, object, offset)?;
            }
            // SAFETY: these are the slots of one object, and the loop reads no slot otherwise.
            let slots = unsafe { object.slot(0).slice_mut::<Oop>(object.pointer_count()) };
            for (index, slot) in slots.iter_mut().enumerate() {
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
            let chain: Vec<Oop> = chain.take(forwarders.len() + 1).collect();
            if chain.len() > forwarders.len() {
                return damaged("its forwarders form a cycle");
            }
            // So that no chain is walked twice.
            let target = forwarder.followed();
            chain.iter().for_each(|each| each.slot(0).set_oop(target));
        }
        Ok(())
    }
}

impl Source for Loader {
    #[inline(always)]
    fn object(&self, saved: u64) -> Option<Oop> {
        self.relocated(saved).filter(|&address| self.is_object(address)).map(|at| Oop::from_word(at.0 as u64))
    }

    fn hidden_words(&self, saved: u64, slots: usize) -> Option<Vec<u64>> {
        let object = Oop::from_word(self.relocated(saved)?.0 as u64);
        (self.hidden.binary_search(&object).is_ok() && object.slot_count() == slots)
            .then(|| object.slot(0).slice(slots).to_vec())
    }
}
