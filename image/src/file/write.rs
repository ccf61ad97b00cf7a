//! Writing a 64-bit Spur image, as one segment, without changing the heap.

use std::io::{self, Write};

use super::header::FileHeader;
use super::spur::{self, BRIDGE_BYTES, FIXED_OBJECTS, SAVED_BASE};
use crate::address::objects_between;
use crate::{Header, Heap, Oop};

/// Where each object goes in the file.
struct Placement {
    /// From each of these objects on, add this much to an address.
    shifts: Vec<(Oop, u64)>,
    end: u64,
}

impl Placement {
    fn new(heap: &Heap, hidden_bytes: usize) -> Placement {
        let mut placement = Placement { shifts: Vec::new(), end: SAVED_BASE };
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
        placement
    }

    fn saved(&self, oop: Oop) -> u64 {
        if oop.is_immediate() {
            return oop.bits();
        }
        oop.bits().wrapping_add(self.shifts[self.shifts.partition_point(|&(first, _)| first <= oop) - 1].1)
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
        for piece in heap.references(object).chunks(1 << 16) {
            words.extend(piece.iter().map(|&oop| placement.saved(oop)));
            flush(&mut words, out)?;
        }
        if object.header().format().is_pointers() || slots == 0 {
            words.resize(words.len() + slots.max(1) - pointers, SAVED_BASE);
        } else {
            flush(&mut words, out)?;
            out.write_all(object.slot(pointers).slice(8 * (slots - pointers)))?;
        }
    }
    words.extend([0; BRIDGE_BYTES / 8]);
    flush(&mut words, out)
}

fn flush(words: &mut Vec<u64>, out: &mut impl Write) -> io::Result<()> {
    out.write_all(bytemuck::cast_slice(words))?;
    words.clear();
    Ok(())
}
