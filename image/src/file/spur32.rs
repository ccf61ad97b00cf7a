//! Loading and writing 32-bit Spur images. Their headers are those of memory, but for the count of
//! slots and of unused elements.

use std::io::{self, Read, Write};

use super::header::FileHeader;
use super::narrow::Narrower;
use super::spur::{self, BRIDGE_BYTES, FIXED_OBJECTS, HiddenRoots, SAVED_BASE, Source};
use super::widen::{Saved, Segment, Widener};
use super::{LoadError, check_fixed_objects, damaged};
use crate::{ClassIndex, Format, Header, Heap, Oop};

const WORD_SIZE: usize = 4;
const IMAGE_FLAGS: u64 = Header::READ_ONLY | Header::PINNED;

struct Loader {
    file: Widener,
    objects: Vec<(Saved, Oop)>,
    hidden: Vec<Saved>,
}

/// The heap, and its special objects array if that is an object.
pub fn load(
    file: &mut impl Read,
    header: &FileHeader,
    limit: usize,
) -> Result<(Heap, Option<Oop>), LoadError> {
    let mut loader =
        Loader { file: Widener::new(file, header, limit)?, objects: Vec::new(), hidden: Vec::new() };
    let (mut saved_at, mut bytes, mut start) = (header.base, header.first_segment_bytes, 0);
    while bytes != 0 {
        let count = loader.file.segments.len();
        spur::check_segment(count, saved_at, bytes, header.data_bytes - 4 * start as u64)?;
        let bridge = start + (bytes as usize - BRIDGE_BYTES) / 4;
        loader.file.segments.push(Segment { saved_at, words: start..bridge });
        loader.find_objects(start, bridge)?;
        saved_at = saved_at.saturating_add(bytes + spur::bridge_span(loader.long(bridge), WORD_SIZE));
        (start, bytes) = (bridge + BRIDGE_BYTES / 4, loader.long(bridge + 2));
    }
    if start != loader.file.words.len() {
        return damaged("its segments do not add up to its size");
    }
    check_fixed_objects(loader.objects.iter().map(|&(_, object)| object))?;
    let roots = loader.hidden.get(1).map(|roots| loader.widened(roots)).unwrap_or_default();
    HiddenRoots::read(&loader, loader.file.heap.nil(), &roots, loader.hidden.len())?
        .install(&mut loader.file.heap);
    for (saved, object) in &loader.objects {
        spur::check_class(&loader.file.heap, *object, 4 * saved.at)?;
        loader.file.fill(saved, *object)?;
    }
    let special_objects = loader.object(header.special_objects);
    Ok((loader.file.heap, special_objects))
}

impl Loader {
    fn long(&self, at: usize) -> u64 {
        u64::from(self.file.words[at + 1]) << 32 | u64::from(self.file.words[at])
    }

    fn widened(&self, saved: &Saved) -> Vec<u64> {
        self.file.slots(saved).iter().map(|&word| word.into()).collect()
    }

    /// A bridge follows `end`, so a header that overflows it can still be read.
    fn find_objects(&mut self, mut next: usize, end: usize) -> Result<(), LoadError> {
        while next < end {
            let (at, slots) = match Header(self.long(next)).short_slot_count() {
                Header::OVERFLOW_SLOTS => (next + 2, self.file.words[next] as usize),
                slots => (next, slots),
            };
            let header = Header(self.long(at));
            let (format, is_hidden) = (header.format(), header.class() < ClassIndex::FIRST_ORDINARY);
            next = at + 2 + slots.max(1).next_multiple_of(2);
            // Only half as many elements can be unused as in a 64-bit slot.
            let unused = format.unused_elements() << format.element_shift();
            let Some(bytes) =
                (4 * slots).checked_sub(unused).filter(|_| next <= end && (unused < 4 || is_hidden))
            else {
                return damaged(format!("the object at byte {} has an impossible size", 4 * at));
            };
            let saved = Saved { at, body: at + 2, bytes, kind: format.kind() };
            if is_hidden {
                self.hidden.push(saved);
                continue;
            }
            let object = self.file.allocate(&saved, header.class())?;
            object.set_header(object.header().with_hash(header.hash()).with(header.0 & IMAGE_FLAGS, true));
            self.objects.push((saved, object));
        }
        Ok(())
    }
}

impl Source for Loader {
    fn object(&self, saved: u64) -> Option<Oop> {
        self.file.object_at(self.file.word_at(saved)?)
    }

    fn hidden_words(&self, saved: u64, slots: usize) -> Option<Vec<u64>> {
        let index = self.hidden.binary_search_by_key(&self.file.word_at(saved)?, |hidden| hidden.at).ok()?;
        Some(self.widened(&self.hidden[index])).filter(|words| words.len() == slots)
    }
}

pub fn store(heap: &Heap, out: &mut impl Write) -> io::Result<()> {
    let mut file = Narrower::new(heap);
    for (index, object) in heap.objects().enumerate() {
        if index == FIXED_OBJECTS {
            file.end += spur::hidden_objects(heap, |_| 0).len() as u64;
        }
        let slots = file.body_bytes(object).div_ceil(WORD_SIZE);
        let overflow = if slots >= Header::OVERFLOW_SLOTS { 8 } else { 0 };
        file.place(object, overflow, spur::footprint(slots, WORD_SIZE))?;
    }
    let data_bytes = file.end - SAVED_BASE + BRIDGE_BYTES as u64;
    FileHeader::of(heap, data_bytes, file.address(heap.special_objects()).into()).write(out)?;
    for (index, object) in heap.objects().enumerate() {
        if index == FIXED_OBJECTS {
            out.write_all(&spur::hidden_objects(heap, |oop| file.address(oop).into()))?;
        }
        let (old, bytes) = (object.header(), file.body_bytes(object));
        let (kind, slots) = (old.format().kind(), bytes.div_ceil(WORD_SIZE));
        let format = Format(kind.0 + ((WORD_SIZE * slots - bytes) >> kind.element_shift()) as u8);
        let header = Header::new(spur::saved_class(heap, object), format, slots);
        for word in spur::header_words(header.with_hash(old.hash()).with(old.0 & IMAGE_FLAGS, true), slots) {
            out.write_all(&word.to_le_bytes())?;
        }
        file.write_body(object, bytes.max(1).next_multiple_of(8), out)?;
    }
    out.write_all(&[0; BRIDGE_BYTES])
}
