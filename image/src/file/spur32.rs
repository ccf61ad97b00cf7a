//! Loading and writing 32-bit Spur images. Their headers are those of memory, but for the count of
//! slots and of unused elements.

use std::io::{self, Read, Write};

use super::bodies::Saved;
use super::header::FileHeader;
use super::narrow::Narrower;
use super::spur::{self, BRIDGE_BYTES, FIXED_OBJECTS, HiddenRoots, IMAGE_FLAGS, SAVED_BASE, Source};
use super::widen::{Segment, Widener};
use super::{LoadError, check_fixed_objects, damaged};
use crate::{ClassIndex, Header, Heap, Oop};

const WORD_SIZE: usize = 4;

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
        saved_at =
            saved_at.saturating_add(bytes + spur::bridge_span(loader.file.words.long(bridge), WORD_SIZE));
        (start, bytes) = (bridge + BRIDGE_BYTES / 4, loader.file.words.long(bridge + 2));
    }
    if start != loader.file.words.all.len() {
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
    fn widened(&self, saved: &Saved) -> Vec<u64> {
        self.file.slots(saved).iter().map(|&word| word.into()).collect()
    }

    fn find_objects(&mut self, mut next: usize, end: usize) -> Result<(), LoadError> {
        while next < end {
            let start = next;
            let Some((header, saved)) = spur::next_object(&self.file.words, &mut next, end) else {
                return damaged(format!("the object at byte {} has an impossible size", 4 * start));
            };
            if header.class() < ClassIndex::FIRST_ORDINARY {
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
        file.place(object, spur::extent(heap, object))?;
    }
    let data_bytes = file.end - SAVED_BASE + BRIDGE_BYTES as u64;
    FileHeader::of(heap, data_bytes, file.address(heap.special_objects())).write(out)?;
    for (index, object) in heap.objects().enumerate() {
        if index == FIXED_OBJECTS {
            out.write_all(&spur::hidden_objects(heap, |oop| file.address(oop)))?;
        }
        let header =
            object.header().with(Header::TRANSIENT, false).with_class(spur::saved_class(heap, object));
        spur::write_object(heap, object, header, |oop| file.address(oop), out)?;
    }
    out.write_all(&[0; BRIDGE_BYTES])
}
