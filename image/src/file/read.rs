//! Loading a 64-bit Spur image. Its segments are read straight into old space, and every size,
//! class index and pointer is checked before anything runs.
#![allow(unsafe_code)]

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use byteorder::{LittleEndian, ReadBytesExt};

use super::header::FileHeader;
use super::spur::{self, BRIDGE_BYTES, HiddenRoots, Source};
use super::{LoadError, damaged};
use crate::address::{Address, objects_between};
use crate::header::footprint;
use crate::{ClassIndex, Format, Header, Heap, MethodHeader, Oop};

/// Each piece of the file is checked while it is still in the processor's cache.
const PIECE_BYTES: usize = 256 << 10;

#[derive(Clone)]
struct Segment {
    saved_at: u64,
    file_offset: u64,
    start: Address,
    bytes: usize,
}

/// `None` unless `saved` is the address of a word in one of the segments.
#[inline(always)]
fn relocated(segments: &[Segment], saved: u64) -> Option<Address> {
    let segment = match segments {
        [only] => only,
        all => &all[all.partition_point(|segment| segment.saved_at <= saved).checked_sub(1)?],
    };
    // Turning the low bits to the top makes one comparison do for the alignment too.
    let word = saved.wrapping_sub(segment.saved_at).rotate_right(3) as usize;
    (word < segment.bytes / 8).then(|| segment.start + 8 * word)
}

struct Loader {
    heap: Heap,
    segments: Vec<Segment>,
    /// Where the first object starts that has not been looked at.
    next: Address,
    /// One bit for each word: set where an object that the image may refer to has its header, and set
    /// where a slot points to.
    headers: Vec<u64>,
    targets: Vec<u64>,
    /// By class index, from the first instance to the end of the last.
    extents: Vec<Option<Range<Address>>>,
    hidden: Vec<Oop>,
    forwarders: Vec<Oop>,
}

/// The heap, and its special objects array if that is an object.
pub fn load(
    file: &mut (impl Read + Seek),
    header: &FileHeader,
    limit: usize,
) -> Result<(Heap, Option<Oop>), LoadError> {
    let mut heap = Heap::reserve(header.dialect, limit)?;
    // Clearing the pages takes longer than reading into them.
    heap.space.prepare_beyond(heap.old_top, header.data_bytes as usize);
    let (next, bitmap) = (heap.old_top, || vec![0; header.data_bytes as usize / 8 / 64 + 1]);
    let segments = find_segments(file, header, next)?;
    heap.old_top = segments.last().map_or(next, |last| last.start + last.bytes);
    let (extents, hidden, forwarders) = Default::default();
    let mut loader =
        Loader { heap, segments, next, headers: bitmap(), targets: bitmap(), extents, hidden, forwarders };
    loader.read_segments(file)?;
    loader.check_fixed_objects()?;
    loader.read_hidden_roots()?;
    for hidden in &loader.hidden {
        hidden.start().fill_gap(hidden.footprint());
    }
    loader.check_references()?;
    loader.shorten_chains()?;
    let special_objects = loader.object(header.special_objects);
    let Loader { mut heap, mut extents, .. } = loader;
    extents.resize(heap.class_table().len(), None);
    heap.classes.extents = extents.into_iter().map(|extent| extent.unwrap_or(next..next)).collect();
    heap.classes.loaded_top = heap.old_top;
    Ok((heap, special_objects))
}

/// They will lie one after the other from `start` on, without their bridges.
fn find_segments(
    file: &mut (impl Read + Seek),
    header: &FileHeader,
    mut start: Address,
) -> Result<Vec<Segment>, LoadError> {
    let (mut saved_at, mut bytes, mut left) = (header.base, header.first_segment_bytes, header.data_bytes);
    let mut segments = Vec::new();
    while bytes != 0 {
        spur::check_segment(segments.len(), saved_at, bytes, left)?;
        let objects = bytes as usize - BRIDGE_BYTES;
        segments.push(Segment { saved_at, file_offset: file.stream_position()?, start, bytes: objects });
        file.seek_relative(objects as i64)?;
        let span = spur::bridge_span(file.read_u64::<LittleEndian>()?, 8);
        (saved_at, left) = (saved_at.saturating_add(bytes).saturating_add(span), left - bytes);
        (start, bytes) = (start + objects, file.read_u64::<LittleEndian>()?);
    }
    if left != 0 { damaged("its segments do not add up to its size") } else { Ok(segments) }
}

fn bad_slot<T>(index: usize, offset: usize) -> Result<T, LoadError> {
    damaged(format!("slot {index} of the object at byte {offset} points to no object"))
}

impl Loader {
    fn read_segments(&mut self, file: &mut (impl Read + Seek)) -> Result<(), LoadError> {
        for Segment { file_offset, start, bytes, .. } in self.segments.clone() {
            file.seek(SeekFrom::Start(file_offset))?;
            for offset in (0..bytes).step_by(PIECE_BYTES) {
                let size = PIECE_BYTES.min(bytes - offset);
                // SAFETY: the heap has room for these bytes, and nothing refers to them yet.
                file.read_exact(unsafe { (start + offset).slice_mut(size) })?;
                self.take_objects_below(start + offset + size)?;
            }
        }
        Ok(())
    }

    /// Goes on through the objects that have been read whole.
    fn take_objects_below(&mut self, loaded: Address) -> Result<(), LoadError> {
        let (base, mut next, top) = (self.heap.space.old.start, self.next, self.heap.old_top);
        while next + footprint(0) <= loaded || loaded == top && next < top {
            let (object, offset) = (next.object(), next - base);
            let header = object.header();
            let (format, slots) = (header.format(), object.slot_count());
            if object.start() != next || slots > (top - next) / 8 || object.end() > top {
                return damaged(format!("the object at byte {offset} has an impossible size"));
            }
            if object.end() > loaded {
                break;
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
            self.note_instance(object, header.class());
            self.relocate_slots(object)?;
            let word = (object.address() - base) / 8;
            self.headers[word / 64] |= 1 << (word % 64);
        }
        self.next = next;
        Ok(())
    }

    #[inline(always)]
    fn note_instance(&mut self, object: Oop, class: ClassIndex) {
        if class == ClassIndex::FORWARDER {
            return self.forwarders.push(object);
        }
        if class.0 as usize >= self.extents.len() {
            self.extents.resize(class.0 as usize + 1, None);
        }
        self.extents[class.0 as usize].get_or_insert(object.start()..object.end()).end = object.end();
    }

    /// What a slot points to may not have been read yet, so that is only noted.
    #[inline(always)]
    fn relocate_slots(&mut self, object: Oop) -> Result<(), LoadError> {
        let base = self.heap.space.old.start;
        // SAFETY: these are the slots of one object, and the loop reads no slot otherwise.
        let slots = unsafe { object.slot(0).slice_mut::<Oop>(object.pointer_count()) };
        let (segments, targets) = (&self.segments[..], &mut self.targets[..]);
        for (index, slot) in slots.iter_mut().enumerate() {
            if let Some(target) = relocated(segments, slot.bits()) {
                let word = (target - base) / 8;
                targets[word / 64] |= 1 << (word % 64);
                *slot = Oop::from_word(target.0 as u64);
            } else if !slot.tag().0.is_power_of_two() {
                return bad_slot(index, object.address() - base);
            }
        }
        Ok(())
    }

    fn check_fixed_objects(&self) -> Result<(), LoadError> {
        let top = self.heap.old_top;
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

    fn read_hidden_roots(&mut self) -> Result<(), LoadError> {
        let roots = self.hidden.get(1).map_or(&[][..], |roots| roots.slot(0).slice(roots.slot_count()));
        HiddenRoots::read(self, self.heap.nil(), roots, self.hidden.len())?.install(&mut self.heap);
        Ok(())
    }

    /// Every class index has a class, and every slot points to an object.
    fn check_references(&self) -> Result<(), LoadError> {
        let base = self.heap.space.old.start;
        for first in self.extents.iter().flatten().map(|extent| extent.start.object()) {
            spur::check_class(&self.heap, first, first.address() - base)?;
        }
        if self.targets.iter().zip(&self.headers).all(|(targets, headers)| targets & !headers == 0) {
            return Ok(());
        }
        objects_between(base, self.heap.old_top).try_for_each(|object| {
            let is_stray = |slot: &Oop| !slot.is_immediate() && !self.is_object(slot.address());
            let stray = object.slot(0).slice::<Oop>(object.pointer_count()).iter().position(is_stray);
            stray.map_or(Ok(()), |index| bad_slot(index, object.address() - base))
        })
    }

    /// Following a cycle of forwarders would never end.
    fn shorten_chains(&self) -> Result<(), LoadError> {
        let forwarders = &self.forwarders;
        for &forwarder in forwarders {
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
        relocated(&self.segments, saved)
            .filter(|&address| self.is_object(address))
            .map(|at| Oop::from_word(at.0 as u64))
    }

    fn hidden_words(&self, saved: u64, slots: usize) -> Option<Vec<u64>> {
        let object = Oop::from_word(relocated(&self.segments, saved)?.0 as u64);
        (self.hidden.binary_search(&object).is_ok() && object.slot_count() == slots)
            .then(|| object.slot(0).slice(slots).to_vec())
    }
}
