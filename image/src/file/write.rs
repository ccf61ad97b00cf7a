//! Writing a 64-bit Spur image, as one segment, without changing the heap.

use std::io::{self, Write};

use super::header::FileHeader;
use super::spur::{self, BRIDGE_BYTES, queue_page};
use crate::address::objects_between;
use crate::header::footprint;
use crate::{ClassIndex, Format, Header, Heap, Oop};

/// Any aligned address would do, since every VM relocates what it loads.
const SAVED_BASE: u64 = 0x1000_0000;
const FIXED_OBJECTS: usize = 3;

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
    assert_eq!(heap.young_bytes(), 0, "an image is collected before it is written");
    let class_pages = heap.class_table().len().div_ceil(spur::CLASSES_PER_PAGE);
    let queue_pages = heap.mourners.len().div_ceil(queue_page::SLOTS - queue_page::FIRST_ENTRY);
    let hidden_bytes = footprint(spur::FREE_LISTS)
        + footprint(spur::HIDDEN_ROOTS)
        + class_pages * footprint(spur::CLASSES_PER_PAGE)
        + queue_pages * footprint(queue_page::SLOTS);
    let placement = Placement::new(heap, hidden_bytes);
    let data_bytes = placement.end - SAVED_BASE + BRIDGE_BYTES as u64;
    let header = FileHeader {
        dialect: heap.dialect,
        data_bytes,
        base: SAVED_BASE,
        special_objects: placement.saved(heap.special_objects()),
        settings: heap.settings,
        first_segment_bytes: data_bytes,
    };
    header.write(placement.end as u32 | 1, out)?;

    let mut words = Vec::new();
    for (index, object) in objects(heap).enumerate() {
        if index == FIXED_OBJECTS {
            push_hidden_objects(heap, &placement, class_pages, queue_pages, &mut words);
        }
        // Other VMs expect a class to be found at its hash alone, which `become:` may have changed.
        let class = heap.index_of_class(heap.class_of(object)).unwrap_or(object.header().class());
        push_header(
            object.header().with(Header::TRANSIENT, false).with_class(class),
            object.slot_count(),
            &mut words,
        );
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

fn push_header(header: Header, slots: usize, words: &mut Vec<u64>) {
    if slots >= Header::OVERFLOW_SLOTS {
        words.push((Header::OVERFLOW_SLOTS as u64) << Header::SLOTS_SHIFT | slots as u64);
    }
    words.push(header.0);
}

fn push_hidden_objects(
    heap: &Heap,
    placement: &Placement,
    class_pages: usize,
    queue_pages: usize,
    words: &mut Vec<u64>,
) {
    let mut push = |format: Format, slots: usize, contents: &mut dyn Iterator<Item = u64>| {
        let (class, filler) =
            if format.is_pointers() { (spur::HIDDEN_POINTERS, SAVED_BASE) } else { (spur::HIDDEN_WORDS, 0) };
        push_header(Header::new(class, format, slots), slots, words);
        words.extend(contents.chain(std::iter::repeat(filler)).take(slots));
    };
    let pages_start = SAVED_BASE as usize
        + FIXED_OBJECTS * footprint(0)
        + footprint(spur::FREE_LISTS)
        + footprint(spur::HIDDEN_ROOTS);
    let class_page = |index: usize| (pages_start + index * footprint(spur::CLASSES_PER_PAGE) + 8) as u64;
    let queue_page = |index: usize| class_page(class_pages) + (index * footprint(queue_page::SLOTS)) as u64;

    let mut roots: Vec<u64> = (0..class_pages).map(class_page).collect();
    if queue_pages > 0 {
        roots.resize(spur::MOURN_QUEUE_ROOT, SAVED_BASE);
        roots.push(queue_page(0));
    }
    push(Format::DOUBLE_WORDS, spur::FREE_LISTS, &mut std::iter::empty());
    push(Format::INDEXABLE, spur::HIDDEN_ROOTS, &mut roots.into_iter());

    let is_duplicate = |index: usize, class: Oop| {
        index >= ClassIndex::FIRST_ASSIGNED.0 as usize
            && heap.index_of_class(class).is_some_and(|own| own.0 as usize != index)
    };
    let mut classes = (heap.class_table().iter().enumerate())
        .map(|(index, &class)| if is_duplicate(index, class) { SAVED_BASE } else { placement.saved(class) });
    for _ in 0..class_pages {
        push(Format::INDEXABLE, spur::CLASSES_PER_PAGE, &mut classes);
    }

    // Every page of the queue but its first is full.
    let mourners: Vec<u64> = heap.mourners.iter().map(|&mourner| placement.saved(mourner)).collect();
    for (index, entries) in mourners.rchunks(queue_page::SLOTS - queue_page::FIRST_ENTRY).rev().enumerate() {
        let mut fields = [0; queue_page::FIRST_ENTRY];
        fields[queue_page::COUNT] = entries.len() as u64;
        fields[queue_page::ROOT] = spur::MOURN_QUEUE_ROOT as u64;
        fields[queue_page::NEXT] = if index + 1 < queue_pages { queue_page(index + 1) } else { 0 };
        push(Format::DOUBLE_WORDS, queue_page::SLOTS, &mut fields.into_iter().chain(entries.iter().copied()));
    }
}
