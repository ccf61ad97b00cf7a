//! Writing a 64-bit Spur image, as one segment, without changing the heap.

use std::io::{self, Write};

use super::header::FileHeader;
use super::spur::{self, BRIDGE_BYTES, FIXED_OBJECTS, SAVED_BASE};
use crate::address::objects_between;
use crate::{Header, Heap, Oop};

/// Log2 of the bytes of old space that share an element of `Placement::first_shifts`.
const STRETCH_SHIFT: u32 = 10;
/// Words are gathered until there are this many to write.
const BATCH: usize = 1 << 15;

/// Where each object goes in the file.
struct Placement {
    /// From each of these objects on, add this much to an address.
    shifts: Vec<(Oop, u64)>,
    /// For each stretch of old space, the last of `shifts` that starts no later than it does.
    first_shifts: Vec<u32>,
    nil: Oop,
    end: u64,
}

impl Placement {
    fn new(heap: &Heap, hidden_bytes: usize) -> Placement {
        let mut placement =
            Placement { shifts: Vec::new(), first_shifts: Vec::new(), nil: heap.nil(), end: SAVED_BASE };
        for (index, object) in objects(heap).enumerate() {
            if index == FIXED_OBJECTS {
                placement.end += hidden_bytes as u64;
            }
            let shift = placement.end.wrapping_sub(object.start().0 as u64);
            if placement.shifts.last().is_none_or(|&(_, last)| last != shift) {
                placement.shifts.push((object, shift));
            }
            placement.end += object.footprint() as u64;
        }
        let starts = (heap.space.old.start.0..heap.old_top.0).step_by(1 << STRETCH_SHIFT);
        let mut index = 0;
        for start in starts {
            index = placement.last_shift_from(index, start as u64);
            placement.first_shifts.push(index as u32);
        }
        placement
    }

    #[inline]
    fn last_shift_from(&self, index: usize, address: u64) -> usize {
        index + self.shifts[index + 1..].iter().take_while(|(first, _)| first.bits() <= address).count()
    }

    fn saved(&self, oop: Oop) -> u64 {
        if oop.is_immediate() {
            return oop.bits();
        }
        let first = self.first_shifts[(oop.bits() - self.nil.bits()) as usize >> STRETCH_SHIFT];
        oop.bits().wrapping_add(self.shifts[self.last_shift_from(first as usize, oop.bits())].1)
    }
}

fn objects(heap: &Heap) -> impl Iterator<Item = Oop> {
    objects_between(heap.space.old.start, heap.old_top)
}

pub fn store(heap: &Heap, out: &mut impl Write) -> io::Result<()> {
    let placement = Placement::new(heap, spur::hidden_objects(heap, |_| 0).len());
    let data_bytes = placement.end - SAVED_BASE + BRIDGE_BYTES as u64;
    FileHeader::of(heap, data_bytes, placement.saved(heap.special_objects())).write(out)?;

    let mut words = Vec::new();
    for (index, object) in objects(heap).enumerate() {
        if index == FIXED_OBJECTS {
            flush(&mut words, out)?;
            out.write_all(&spur::hidden_objects(heap, |oop| placement.saved(oop)))?;
        }
        let header =
            object.header().with(Header::TRANSIENT, false).with_class(spur::saved_class(heap, object));
        words.extend(spur::header_words(header, object.slot_count()));
        let (pointers, slots) = (object.pointer_count(), object.slot_count());
        for piece in heap.references(object).chunks(BATCH) {
            words.extend(piece.iter().map(|&oop| placement.saved(oop)));
            flush_if_full(&mut words, out)?;
        }
        if object.header().format().is_pointers() || slots == 0 {
            words.resize(words.len() + slots.max(1) - pointers, SAVED_BASE);
        } else {
            for piece in object.slot(pointers).slice::<u64>(slots - pointers).chunks(BATCH) {
                words.extend_from_slice(piece);
                flush_if_full(&mut words, out)?;
            }
        }
    }
    words.extend([0; BRIDGE_BYTES / 8]);
    flush(&mut words, out)
}

#[inline]
fn flush_if_full(words: &mut Vec<u64>, out: &mut impl Write) -> io::Result<()> {
    if words.len() < BATCH { Ok(()) } else { flush(words, out) }
}

fn flush(words: &mut Vec<u64>, out: &mut impl Write) -> io::Result<()> {
    out.write_all(bytemuck::cast_slice(words))?;
    words.clear();
    Ok(())
}
