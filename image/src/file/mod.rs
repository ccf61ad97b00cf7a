//! Reading and writing image files, and the segments that an image makes of its parts.

mod bodies;
mod classic;
mod header;
mod narrow;
mod read;
mod save;
pub mod segment;
mod spur;
mod spur32;
mod widen;
mod write;

use std::io::{Read, Seek, Write};

pub use header::Settings;
pub use save::{open, save};
pub use spur::footprint as spur_footprint;

use crate::layout::Special;
use crate::{ClassIndex, Heap, Oop};

/// Why a file cannot be run. Each reads as the end of "IMAGE: ...".
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("this is {0}, not a Smalltalk image")]
    NotAnImage(&'static str),
    #[error("image format {0} ({1}) is not supported")]
    UnsupportedFormat(u32, &'static str),
    #[error("the image is truncated: it has {actual} bytes of {expected}")]
    Truncated { expected: u64, actual: u64 },
    #[error("the image needs {needed} bytes, and the heap is limited to {limit}")]
    TooLarge { needed: u64, limit: usize },
    #[error("the image is damaged: {0}")]
    Damaged(String),
}

/// Loads and checks an image, into a heap that may grow to `limit` bytes.
pub fn read(mut file: impl Read + Seek, limit: usize) -> Result<Heap, LoadError> {
    let header = header::FileHeader::read(&mut file)?;
    let limit = limit.min(Heap::largest_limit());
    if header.data_bytes > limit as u64 {
        return Err(LoadError::TooLarge { needed: header.data_bytes, limit });
    }
    let (mut heap, special_objects) = match header.dialect {
        dialect if !dialect.is_spur() => classic::load(&mut file, &header, limit),
        dialect if dialect.word_size == 4 => spur32::load(&mut file, &header, limit),
        _ => read::load(&mut file, &header, limit),
    }?;
    let Some(special_objects) = special_objects else {
        return damaged("its special objects array is no object");
    };
    (heap.special_objects, heap.settings) = (special_objects, header.settings);
    check_essentials(&heap)?;
    // A loader may enter a class after it has made its instances.
    heap.classes.floors.clear();
    heap.schedule_next(0);
    Ok(heap)
}

fn damaged<T>(cause: impl Into<String>) -> Result<T, LoadError> {
    Err(LoadError::Damaged(cause.into()))
}

/// `objects` lie one after the other from the start of old space.
fn check_fixed_objects(objects: impl Iterator<Item = Oop>) -> Result<(), LoadError> {
    match objects.take(spur::FIXED_OBJECTS).filter(|object| object.slot_count() == 0).count() {
        spur::FIXED_OBJECTS => Ok(()),
        _ => damaged("it does not start with nil, false and true"),
    }
}

/// The VM makes instances of these classes without asking.
fn check_essentials(heap: &Heap) -> Result<(), LoadError> {
    if heap.special(Special::True) != heap.boolean(true) {
        return damaged("its special objects array does not hold true");
    }
    let essential = [
        ClassIndex::SMALL_INTEGER,
        ClassIndex::LARGE_NEGATIVE_INTEGER,
        ClassIndex::LARGE_POSITIVE_INTEGER,
        ClassIndex::BOXED_FLOAT,
        ClassIndex::CONTEXT,
        ClassIndex::ARRAY,
    ];
    match essential.into_iter().find(|&index| heap.class_format(heap.class_at(index)).is_none()) {
        Some(index) => damaged(format!("it has no class at index {}", index.0)),
        None => Ok(()),
    }
}

/// The bytes that an object takes in a file of its image's format, with its header.
pub fn saved_size(heap: &Heap, object: Oop) -> usize {
    match object {
        _ if object.is_immediate() => 0,
        _ if heap.dialect.is_spur() => spur::extent(heap, object).1,
        _ => classic::extent(heap, object).1,
    }
}

/// The heap must have just been collected in full, and hold no context that is still in a frame.
pub fn write(heap: &Heap, out: &mut impl Write) -> std::io::Result<()> {
    assert_eq!(heap.young_bytes(), 0, "an image is collected before it is written");
    match heap.dialect {
        dialect if !dialect.is_spur() => classic::store(heap, out),
        dialect if dialect.word_size == 4 => spur32::store(heap, out),
        _ => write::store(heap, out),
    }
}
