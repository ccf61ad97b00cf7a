//! Making objects of 64-bit slots from those of a 32-bit file, whichever headers they had there.

use std::io::Read;

use super::bodies::{Saved, Words};
use super::header::FileHeader;
use super::{LoadError, damaged};
use crate::header::footprint;
use crate::{ClassIndex, Heap, Oop};

/// The words of the file that were at one range of addresses.
pub struct Segment {
    pub saved_at: u64,
    pub words: std::ops::Range<usize>,
}

pub struct Widener {
    pub heap: Heap,
    pub words: Words,
    pub segments: Vec<Segment>,
    /// For each word that an oop may point to, one more than the object's distance from nil in slots.
    places: Vec<u32>,
}

impl Widener {
    pub fn new(file: &mut impl Read, header: &FileHeader, limit: usize) -> Result<Widener, LoadError> {
        if !header.data_bytes.is_multiple_of(4) {
            return damaged("its size is not a whole number of words");
        }
        let mut words = vec![0u32; header.data_bytes as usize / 4];
        file.read_exact(bytemuck::cast_slice_mut(&mut words))?;
        if header.is_big_endian {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        let (heap, places) = (Heap::reserve(header.dialect, limit)?, vec![0; words.len()]);
        let FileHeader { dialect, is_big_endian, .. } = *header;
        let words =
            Words { all: words, dialect, is_big_endian, floats_start_high: dialect.floats_start_high() };
        Ok(Widener { heap, words, segments: Vec::new(), places })
    }

    /// The word that an address in the file names.
    #[inline]
    pub fn word_at(&self, saved: u64) -> Option<usize> {
        let segment =
            &self.segments[self.segments.partition_point(|each| each.saved_at <= saved).checked_sub(1)?];
        let offset = (saved - segment.saved_at) as usize;
        (offset.is_multiple_of(4) && offset / 4 < segment.words.len())
            .then(|| segment.words.start + offset / 4)
    }

    #[inline]
    pub fn object_at(&self, word: usize) -> Option<Oop> {
        let slots = self.places[word].checked_sub(1)?;
        Some(Oop::from_word(self.heap.nil().bits() + 8 * u64::from(slots)))
    }

    pub fn slots(&self, saved: &Saved) -> &[u32] {
        &self.words.all[saved.body..][..saved.bytes / 4]
    }

    /// Makes room for an object, whose body `fill` writes once every other one has its place.
    pub fn allocate(&mut self, saved: &Saved, class: ClassIndex) -> Result<Oop, LoadError> {
        let Some((format, slots)) = self.words.shape(saved) else {
            return damaged(format!("the object at byte {} has an impossible format", 4 * saved.at));
        };
        let (needed, limit) = (self.heap.old_bytes() + footprint(slots), self.heap.limit());
        if needed > limit {
            return Err(LoadError::TooLarge { needed: needed.max(8 * self.words.all.len()) as u64, limit });
        }
        let object = self.heap.allocate_old(class, format, slots);
        self.places[saved.at] = ((object.address() - self.heap.nil().address()) / 8 + 1) as u32;
        Ok(object)
    }

    /// The object has its class by now.
    pub fn fill(&self, saved: &Saved, object: Oop) -> Result<(), LoadError> {
        let find = |address| self.object_at(self.word_at(address)?);
        self.words.fill(&self.heap, saved, object, find).or_else(|index| {
            damaged(format!("slot {index} of the object at byte {} points to no object", 4 * saved.at))
        })
    }
}
