//! Loading and writing images from before Spur. An object there has one to three header words:
//!
//! ```text
//! size in bytes   if it does not fit below
//! class           unless it is one of the 31 compact classes
//! hash:12  compact class:5  format:4  words:6      the object's oop points here
//! ```
//!
//! The two lowest bits of each say how many there are.

use std::io::{self, Read, Write};

use rustc_hash::FxHashMap;

use super::bodies::{self, Saved};
use super::header::FileHeader;
use super::narrow::Narrower;
use super::spur::SAVED_BASE;
use super::widen::{Segment, Widener};
use super::{LoadError, check_fixed_objects, damaged};
use crate::layout::{Special, behavior};
use crate::{ClassIndex, Dialect, Format, Heap, Oop, classic};

const TYPE_MASK: u32 = 3;
const WITH_SIZE_AND_CLASS: u32 = 0;
const WITH_CLASS: u32 = 1;
const FREE: u32 = 2;
const SHORT: u32 = 3;
const SIZE_MASK: u32 = 0xFC;
const FORMAT_SHIFT: u32 = 8;
const COMPACT_SHIFT: u32 = 12;
const COMPACT_CLASSES: usize = 31;
const HASH_SHIFT: u32 = 17;
const HASH_MASK: u32 = 0xFFF;
/// Zero is a hash like any other here, but in memory it means that there is none yet. The image
/// never sees this bit, nor any other above its twelve.
const HAS_HASH: u32 = 1 << 21;

/// The classes that the VM and the compiler know by their index.
const WELL_KNOWN: [(Special, ClassIndex); 14] = [
    (Special::ClassSmallInteger, ClassIndex::SMALL_INTEGER),
    (Special::ClassLargeNegativeInteger, ClassIndex::LARGE_NEGATIVE_INTEGER),
    (Special::ClassLargePositiveInteger, ClassIndex::LARGE_POSITIVE_INTEGER),
    (Special::ClassFloat, ClassIndex::BOXED_FLOAT),
    (Special::ClassMessage, ClassIndex::MESSAGE),
    (Special::ClassContext, ClassIndex::CONTEXT),
    (Special::ClassBlockContext, ClassIndex::BLOCK_CONTEXT),
    (Special::ClassBlockClosure, ClassIndex::BLOCK_CLOSURE),
    (Special::ClassByteArray, ClassIndex::BYTE_ARRAY),
    (Special::ClassArray, ClassIndex::ARRAY),
    (Special::ClassByteString, ClassIndex::BYTE_STRING),
    (Special::ClassBitmap, ClassIndex::BITMAP),
    (Special::ClassPoint, ClassIndex::POINT),
    (Special::ClassCharacter, ClassIndex::BOXED_CHARACTER),
];

struct Loader {
    file: Widener,
    /// In the file's order.
    objects: Vec<Saved>,
}

/// The heap, and its special objects array.
pub fn load(
    file: &mut impl Read,
    header: &FileHeader,
    limit: usize,
) -> Result<(Heap, Option<Oop>), LoadError> {
    let mut file = Widener::new(file, header, limit)?;
    file.segments.push(Segment { saved_at: header.base, words: 0..file.words.all.len() });
    let mut loader = Loader { objects: find_objects(&file.words.all, 0)?, file };
    let specials = loader.slots_of(header.special_objects as u32).to_vec();
    let special = |which: Special| specials.get(which as usize).copied();
    if specials.len() <= Special::CompactClasses as usize {
        return damaged("its special objects array is no object, or too short");
    }
    let compact_classes = loader.slots_of(specials[Special::CompactClasses as usize]).to_vec();

    // These three may be anywhere in the file, but come first in memory.
    let fixed = [Special::Nil, Special::False, Special::True].map(|which| loader.saved(special(which)?));
    let mut made = Vec::with_capacity(loader.objects.len());
    for saved in fixed.iter().flatten().chain(&loader.objects) {
        if loader.file.object_at(saved.at).is_none() {
            let object = loader.file.allocate(saved, ClassIndex::ARRAY)?;
            object.set_header(object.header().with_hash(hash_of(&loader.file.words.all, saved)));
            made.push((*saved, object));
        }
    }
    check_fixed_objects(made.iter().map(|&(_, object)| object))?;

    let mut indices = FxHashMap::default();
    for (which, index) in WELL_KNOWN {
        let class = match which {
            Special::ClassBlockClosure if !header.dialect.has_closures() => None,
            // The oldest images do not list it.
            Special::ClassLargeNegativeInteger => {
                special(which).or_else(|| loader.subclass_of(special(Special::ClassLargePositiveInteger)?))
            }
            _ => special(which),
        };
        if let Some((class, object)) = class.and_then(|class| Some((class, loader.class(class)?))) {
            loader.file.heap.set_class_at(index, object);
            indices.insert(class, index);
        }
    }
    for (saved, object) in &made {
        let class = class_of(&loader.file.words.all, saved).and_then(|class| match class {
            Class::At(address) => Some(address),
            Class::Compact(index) => compact_classes.get(index).copied(),
        });
        let index = class.and_then(|class| {
            indices.get(&class).copied().or_else(|| {
                let index = loader.class(class).and_then(|object| enter(&mut loader.file.heap, object))?;
                Some(*indices.entry(class).or_insert(index))
            })
        });
        let Some(index) = index.filter(|index| !index.is_immediate()) else {
            return damaged(format!("the object at byte {} has no class", 4 * saved.at));
        };
        object.set_header(object.header().with_class(index));
        loader.file.fill(saved, *object)?;
    }
    let special_objects = loader.object(header.special_objects as u32);
    Ok((loader.file.heap, special_objects))
}

/// Enters a class at an index whose low bits are its hash, so that it is found as quickly as in Spur.
fn enter(heap: &mut Heap, class: Oop) -> Option<ClassIndex> {
    let candidates =
        (class.header().hash() & HASH_MASK..HAS_HASH).step_by(HASH_MASK as usize + 1).map(ClassIndex);
    let index = candidates
        .filter(|&index| index >= ClassIndex::FIRST_ASSIGNED)
        .find(|&index| heap.class_at(index) == heap.nil())?;
    heap.set_identity_hash(class, index.0);
    heap.set_class_at(index, class);
    Some(index)
}

/// How a saved object names its class.
pub enum Class {
    /// Counted from zero.
    Compact(usize),
    At(u32),
}

pub fn class_of(words: &[u32], saved: &Saved) -> Option<Class> {
    match (words[saved.at] >> COMPACT_SHIFT) as usize & COMPACT_CLASSES {
        0 if words[saved.at] & TYPE_MASK == SHORT => None,
        0 => Some(Class::At(words[saved.at - 1] & !TYPE_MASK)),
        index => Some(Class::Compact(index - 1)),
    }
}

pub fn hash_of(words: &[u32], saved: &Saved) -> u32 {
    words[saved.at] >> HASH_SHIFT & HASH_MASK | HAS_HASH
}

pub fn find_objects(words: &[u32], mut next: usize) -> Result<Vec<Saved>, LoadError> {
    let mut objects = Vec::new();
    while let Some(&first) = words.get(next) {
        let kind = first & TYPE_MASK;
        let at =
            next + [WITH_CLASS, WITH_SIZE_AND_CLASS].iter().position(|&it| it == kind).map_or(0, |it| it + 1);
        let header = words.get(at).copied().filter(|header| header & TYPE_MASK == kind);
        let bytes = match kind {
            WITH_SIZE_AND_CLASS | FREE => header.map(|_| first & !TYPE_MASK),
            _ => header.map(|header| header & SIZE_MASK),
        };
        let (header, bytes) = (header.unwrap_or(0), bytes.unwrap_or(0) as usize);
        let code = header >> FORMAT_SHIFT & 15;
        let unused = if kind != FREE && code >= 8 { code as usize & 3 } else { 0 };
        next = at + bytes / 4;
        if bytes < 4 + unused || next > words.len() {
            return damaged(format!("the object at byte {} has an impossible size", 4 * at));
        }
        match classic::format(code) {
            _ if kind == FREE => {}
            Some(kind) => objects.push(Saved { at, body: at + 1, bytes: bytes - 4 - unused, kind }),
            None => return damaged(format!("the object at byte {} has an impossible format", 4 * at)),
        }
    }
    Ok(objects)
}

impl Loader {
    fn saved(&self, oop: u32) -> Option<Saved> {
        let at = self.file.word_at(oop.into())?;
        Some(self.objects[self.objects.binary_search_by_key(&at, |saved| saved.at).ok()?])
    }

    fn slots_of(&self, oop: u32) -> &[u32] {
        self.saved(oop).filter(|saved| saved.kind.is_pointers()).map_or(&[], |saved| self.file.slots(&saved))
    }

    fn object(&self, oop: u32) -> Option<Oop> {
        self.file.object_at(self.file.word_at(oop.into())?)
    }

    fn instance_kind(slots: &[u32]) -> Option<Format> {
        let word = slots.get(behavior::FORMAT).filter(|&word| word & 1 != 0)?;
        Some(classic::class_format(*word as usize >> 1)?.kind)
    }

    fn class(&self, oop: u32) -> Option<Oop> {
        Self::instance_kind(self.slots_of(oop)).and(self.object(oop))
    }

    fn subclass_of(&self, class: u32) -> Option<u32> {
        let is_subclass = |saved: &&Saved| {
            let slots = self.file.slots(saved);
            saved.kind == Format::FIXED
                && slots.get(behavior::SUPERCLASS) == Some(&class)
                && Self::instance_kind(slots) == Self::instance_kind(self.slots_of(class))
        };
        let saved = self.objects.iter().find(is_subclass)?;
        Some((self.file.segments[0].saved_at + 4 * saved.at as u64) as u32)
    }
}

/// Counted from one, or zero if the object's class is not compact.
fn compact_index(heap: &Heap, object: Oop) -> usize {
    let (class, compact_classes) =
        (heap.class_of(object), heap.references(heap.special(Special::CompactClasses)));
    let position = compact_classes.iter().take(COMPACT_CLASSES).position(|&each| heap.follow(each) == class);
    position.map_or(0, |index| index + 1)
}

/// The type of an object's header, the words before its oop, and the bytes from there on.
fn shape(heap: &Heap, object: Oop) -> (u32, usize, usize) {
    match 4 + bodies::saved_bytes(heap, object).next_multiple_of(4) {
        bytes if bytes > SIZE_MASK as usize => (WITH_SIZE_AND_CLASS, 2, bytes),
        bytes if compact_index(heap, object) == 0 => (WITH_CLASS, 1, bytes),
        bytes => (SHORT, 0, bytes),
    }
}

/// The bytes of a saved object that lie before its oop, and all its bytes.
pub fn extent(heap: &Heap, object: Oop) -> (usize, usize) {
    let (_, extra, bytes) = shape(heap, object);
    (4 * extra, 4 * extra + bytes)
}

pub fn write_object(
    heap: &Heap,
    dialect: &Dialect,
    object: Oop,
    address: impl Fn(Oop) -> u64,
    out: &mut impl Write,
) -> io::Result<()> {
    let ((kind, extra, bytes), header) = (shape(heap, object), object.header());
    let code = classic::format_code(header.format().kind())
        .ok_or_else(|| io::Error::other(format!("its format cannot hold {}", heap.describe(object))))?;
    // Other VMs give every object its hash as they make it.
    let hash = if header.hash() == 0 { address(object) as u32 >> 2 } else { header.hash() };
    let base = (hash & HASH_MASK) << HASH_SHIFT
        | (compact_index(heap, object) as u32) << COMPACT_SHIFT
        | (code + (bytes - 4 - bodies::saved_bytes(heap, object)) as u32) << FORMAT_SHIFT
        | if kind == WITH_SIZE_AND_CLASS { 0 } else { bytes as u32 };
    for word in &[bytes as u32, address(heap.class_of(object)) as u32, base][2 - extra..] {
        out.write_all(&(word | kind).to_le_bytes())?;
    }
    bodies::write(heap, dialect, object, bytes - 4, address, out)
}

pub fn store(heap: &Heap, out: &mut impl Write) -> io::Result<()> {
    let mut file = Narrower::new(heap);
    heap.objects().try_for_each(|object| file.place(object, extent(heap, object)))?;
    FileHeader::of(heap, file.end - SAVED_BASE, file.address(heap.special_objects())).write(out)?;
    heap.objects()
        .try_for_each(|object| write_object(heap, &heap.dialect, object, |oop| file.address(oop), out))
}
