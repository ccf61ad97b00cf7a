//! Making objects of 64-bit slots from those of a 32-bit file, whichever headers they had there.

use std::io::Read;

use super::header::FileHeader;
use super::{LoadError, damaged};
use crate::header::footprint;
use crate::layout::context;
use crate::{ClassIndex, Format, Heap, MethodHeader, Oop};

/// An object in the file. Places there are counted in 32-bit words.
#[derive(Clone, Copy)]
pub struct Saved {
    /// Where the file's oops for it point.
    pub at: usize,
    pub body: usize,
    /// The body's size, without padding.
    pub bytes: usize,
    pub kind: Format,
}

/// The words of the file that were at one range of addresses.
pub struct Segment {
    pub saved_at: u64,
    pub words: std::ops::Range<usize>,
}

pub struct Widener {
    pub heap: Heap,
    /// In the host's byte order.
    pub words: Vec<u32>,
    pub segments: Vec<Segment>,
    /// For each word that an oop may point to, one more than the object's distance from nil in slots.
    places: Vec<u32>,
    is_big_endian: bool,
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
        Ok(Widener { heap, words, segments: Vec::new(), places, is_big_endian: header.is_big_endian })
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
        Some(Oop::from_bits(self.heap.nil().bits() + 8 * u64::from(slots)))
    }

    #[inline]
    fn oop(&self, word: u32) -> Option<Oop> {
        match word & 3 {
            0 => self.object_at(self.word_at(word.into())?),
            2 => self.heap.dialect.immediate_characters.then(|| Oop::character(word >> 2)),
            _ => Some(Oop::small((word as i32 >> 1).into())),
        }
    }

    pub fn slots(&self, saved: &Saved) -> &[u32] {
        &self.words[saved.body..][..saved.bytes / 4]
    }

    fn method_header(&self, saved: &Saved) -> Option<MethodHeader> {
        let header = MethodHeader::from_image(&self.heap.dialect, self.oop(*self.slots(saved).first()?)?)?;
        (4 * (1 + header.literal_count()) <= saved.bytes).then_some(header)
    }

    /// Makes room for an object, whose body `fill` writes once every other one has its place.
    pub fn allocate(&mut self, saved: &Saved, class: ClassIndex) -> Result<Oop, LoadError> {
        let elements = match saved.kind {
            kind if kind.is_pointers() => Some(saved.bytes / 4),
            kind if kind.is_method() => {
                self.method_header(saved).map(|it| saved.bytes + 4 * (1 + it.literal_count()))
            }
            kind => (kind.is_bits() && saved.bytes.trailing_zeros() >= kind.element_shift())
                .then(|| saved.bytes >> kind.element_shift()),
        };
        let Some((format, slots)) = elements.map(|elements| saved.kind.sized(elements)) else {
            return damaged(format!("the object at byte {} has an impossible format", 4 * saved.at));
        };
        let (needed, limit) = (self.heap.old_bytes() + footprint(slots), self.heap.limit());
        if needed > limit {
            return Err(LoadError::TooLarge { needed: needed.max(8 * self.words.len()) as u64, limit });
        }
        let object = self.heap.allocate_old(class, format, slots);
        self.places[saved.at] = ((object.address() - self.heap.nil().address()) / 8 + 1) as u32;
        Ok(object)
    }

    /// The object has its class by now.
    pub fn fill(&self, saved: &Saved, object: Oop) -> Result<(), LoadError> {
        let (words, class) = (self.slots(saved), object.header().class());
        let header = saved.kind.is_method().then(|| self.method_header(saved)).flatten();
        let pointers = match header {
            Some(header) => 1 + header.literal_count(),
            // What lies above a context's stack pointer may be left over from anything.
            None if class.is_context()
                && saved.kind.is_pointers()
                && words.len() > context::FIRST_TEMPORARY =>
            {
                let depth = self.oop(words[context::STACK_POINTER]).and_then(Oop::as_index);
                words.len().min(context::FIRST_TEMPORARY + depth.unwrap_or(0))
            }
            None if saved.kind.is_pointers() => words.len(),
            None => 0,
        };
        for (index, &word) in words[..pointers].iter().enumerate() {
            let Some(oop) = self.oop(word) else {
                return damaged(format!(
                    "slot {index} of the object at byte {} points to no object",
                    4 * saved.at
                ));
            };
            object.slot(index).set_oop(oop);
        }
        if saved.kind.is_pointers() {
            object.slot(pointers).slice_mut(words.len().max(1) - pointers).fill(self.heap.nil());
            return Ok(());
        }
        header.into_iter().for_each(|header| object.slot(0).set_oop(header.0));
        let rest = &self.words[saved.body + pointers..saved.body + saved.bytes.div_ceil(4)];
        let body = object.slot(pointers).slice_mut::<u32>(rest.len());
        body.copy_from_slice(rest);
        if self.is_big_endian && saved.kind.element_shift() == 0 {
            body.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        if is_float(&self.heap, object) && (self.is_big_endian || self.heap.dialect.floats_start_high()) {
            body.reverse();
        }
        Ok(())
    }
}

pub fn is_float(heap: &Heap, object: Oop) -> bool {
    heap.class_index(object) == ClassIndex::BOXED_FLOAT && heap.elements::<u32>(object).is_some()
}
