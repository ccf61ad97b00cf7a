//! Copying into a segment the objects that can be reached only through its roots.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Addressing, CLASS_GRAIN, FIRST_INSIDE_CLASS, LITTLE_ENDIAN, ORDER_SHIFT, OUTSIDE_CLASS, SegmentError,
};
use crate::file::{classic, spur};
use crate::{ClassIndex, Dialect, Format, Header, Heap, Oop};

/// Answers the segment's words and its out pointers. `held` are objects that the VM refers to, and
/// no context may be in a frame.
pub fn store(heap: &Heap, roots: Oop, held: &[Oop]) -> Result<(Vec<u32>, Vec<Oop>), SegmentError> {
    let (addressing, is_spur) = (Addressing::of(&heap.dialect), heap.dialect.is_spur());
    let is_class = |object: Oop| heap.index_of_class(object).is_some();
    let mut inside = inside_objects(heap, roots, held);
    if is_spur {
        inside[1..].sort_by_key(|&object| !is_class(object));
    }

    let (mut addresses, mut end, mut outside) = (FxHashMap::default(), addressing.first_object, Vec::new());
    for &object in &inside {
        let (before, bytes) =
            if is_spur { spur::extent(heap, object) } else { classic::extent(heap, object) };
        addresses.insert(object, end + before as u64);
        end += bytes as u64;
    }
    if end >= addressing.first_outside {
        return Err(SegmentError::Inexpressible);
    }
    for &object in &inside {
        let class = (is_spur || classic::extent(heap, object).0 > 0).then(|| heap.class_of(object));
        for oop in class.into_iter().chain(referents(heap, object, usize::MAX)) {
            addresses.entry(oop).or_insert_with(|| {
                outside.push(oop);
                addressing.outside(outside.len() - 1)
            });
        }
    }

    // Nothing reads what lies above a context's stack pointer, so nil need not be an out pointer for that.
    let address = |object: Oop| addresses.get(&object).copied().unwrap_or(Oop::INTEGER_TAG);
    // The classic interpreter would accept Floats in the host's order, and misread them.
    let dialect = Dialect { format: heap.dialect.format & !u32::from(!is_spur), ..heap.dialect };
    let version = dialect.format | LITTLE_ENDIAN << ORDER_SHIFT;
    let mut bytes = version.to_le_bytes().repeat(addressing.version_words);
    for &object in &inside {
        let written = if is_spur {
            let class = class_field(addressing, address(heap.class_of(object)))?;
            // A class is marked, and gets its index for a hash wherever it is loaded.
            let header = match object.header().with(Header::TRANSIENT, false).with_class(class) {
                header if is_class(object) => header.with_hash(0).with(Header::REMEMBERED, true),
                header => header,
            };
            spur::write_object(heap, object, header, address, &mut bytes)
        } else {
            classic::write_object(heap, &dialect, object, address, &mut bytes)
        };
        written.or(Err(SegmentError::Inexpressible))?;
    }
    Ok((bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect(), outside))
}

fn class_field(addressing: Addressing, address: u64) -> Result<ClassIndex, SegmentError> {
    let (flag, place) = match addressing.outside_index(address) {
        Some(index) => (OUTSIDE_CLASS, index as u64),
        None => (0, address / CLASS_GRAIN + u64::from(FIRST_INSIDE_CLASS)),
    };
    (place < OUTSIDE_CLASS.into())
        .then_some(ClassIndex(flag | place as u32))
        .ok_or(SegmentError::Inexpressible)
}

/// The objects in the first `slots` of `object`.
fn referents(heap: &Heap, object: Oop, slots: usize) -> impl Iterator<Item = Oop> {
    heap.references(object).iter().take(slots).map(|&oop| heap.follow(oop)).filter(|oop| !oop.is_immediate())
}

/// `roots` comes first. Weak slots keep no object out of the segment, but do lead into it.
fn inside_objects(heap: &Heap, roots: Oop, held: &[Oop]) -> Vec<Oop> {
    let constants = heap.nil()..=heap.boolean(true);
    let mut barrier: Vec<Oop> =
        referents(heap, roots, usize::MAX).filter(|it| !constants.contains(it)).collect();
    barrier.push(roots);
    let mut seen: FxHashSet<Oop> = barrier.iter().copied().collect();

    let well_known = heap.class_table()[..ClassIndex::FIRST_ASSIGNED.0 as usize].iter();
    let mut starts: Vec<Oop> = held.iter().chain(well_known).chain(&heap.mourners).copied().collect();
    starts.push(heap.special_objects());
    trace(heap, &mut seen, starts, |object| match object.header().format() {
        Format::WEAK => heap.named_count(object),
        _ => usize::MAX,
    });
    barrier.iter().for_each(|root| _ = seen.remove(root));
    trace(heap, &mut seen, vec![roots], |_| usize::MAX)
}

/// Answers, breadth first, what `starts` lead to without passing through what has been seen.
fn trace(heap: &Heap, seen: &mut FxHashSet<Oop>, starts: Vec<Oop>, slots: impl Fn(Oop) -> usize) -> Vec<Oop> {
    let starts = starts.into_iter().map(|oop| heap.follow(oop));
    let (mut found, mut next) =
        (Vec::from_iter(starts.filter(|&it| !it.is_immediate() && seen.insert(it))), 0);
    while let Some(&object) = found.get(next) {
        let class = std::iter::once(heap.class_of(object));
        found.extend(class.chain(referents(heap, object, slots(object))).filter(|&oop| seen.insert(oop)));
        next += 1;
    }
    found
}
