//! What is alike in Spur's two word sizes: object headers, and the objects that its own memory
//! manager keeps in an image file after `nil`, `false` and `true`. Those are its free lists, then its
//! hidden roots, which lead to the class table and the mourners.

use std::io::{self, Write};

use super::bodies::{self, Saved, Words};
use super::{LoadError, damaged};
use crate::{ClassIndex, Format, Header, Heap, Oop};

/// Two long words end each segment: the words skipped before the next one, and that one's size.
pub const BRIDGE_BYTES: usize = 16;
/// Any aligned address would do, since every VM relocates what it loads.
pub const SAVED_BASE: u64 = 0x1000_0000;
pub const FIXED_OBJECTS: usize = 3;
pub const IMAGE_FLAGS: u64 = Header::READ_ONLY | Header::PINNED;

const HIDDEN_POINTERS: ClassIndex = ClassIndex(16);
const HIDDEN_WORDS: ClassIndex = ClassIndex(18);
const HIDDEN_DOUBLE_WORDS: ClassIndex = ClassIndex(19);

const CLASS_PAGES: usize = 4096;
const CLASSES_PER_PAGE: usize = 1024;
const HIDDEN_ROOTS: usize = CLASS_PAGES + 8;
const MOURN_QUEUE_ROOT: usize = CLASS_PAGES + 2;

/// A page of the mourn queue, which is a stack of untagged words.
mod queue_page {
    pub const SLOTS: usize = 4092;
    pub const COUNT: usize = 0;
    pub const ROOT: usize = 1;
    pub const NEXT: usize = 3;
    pub const FIRST_ENTRY: usize = 4;
    pub const ENTRIES: usize = SLOTS - FIRST_ENTRY;
}

/// The bytes that an object takes in a file whose slots are this wide.
pub fn footprint(slots: usize, word_size: usize) -> usize {
    8 + (slots.max(1) * word_size).next_multiple_of(8) + if slots >= Header::OVERFLOW_SLOTS { 8 } else { 0 }
}

/// An object's header, after its overflow word if it needs one.
pub fn header_words(header: Header, slots: usize) -> impl Iterator<Item = u64> {
    let overflow = (Header::OVERFLOW_SLOTS as u64) << Header::SLOTS_SHIFT | slots as u64;
    (slots >= Header::OVERFLOW_SLOTS).then_some(overflow).into_iter().chain([header.0])
}

/// Reads the object that starts at `next` and steps over it, unless it does not fit before `end`.
pub fn next_object(words: &Words, next: &mut usize, end: usize) -> Option<(Header, Saved)> {
    let (word_size, long) =
        (words.dialect.word_size, |at: usize| (at + 2 <= end).then(|| Header(words.long(at))));
    let (at, slots) = match long(*next)?.short_slot_count() {
        Header::OVERFLOW_SLOTS => (*next + 2, words.all[*next] as usize),
        slots => (*next, slots),
    };
    let (header, format) = long(at).map(|header| (header, header.format()))?;
    *next = at + 2 + (slots.max(1) * word_size / 4).next_multiple_of(2);
    let unused = format.unused_elements() << format.element_shift();
    let bytes = (word_size * slots).checked_sub(unused).filter(|_| *next <= end && unused < word_size)?;
    Some((header, Saved { at, body: at + 2, bytes, kind: format.kind() }))
}

/// The bytes of a saved object that lie before its oop, and all its bytes.
pub fn extent(heap: &Heap, object: Oop) -> (usize, usize) {
    let slots = bodies::saved_bytes(heap, object).div_ceil(heap.dialect.word_size);
    (if slots >= Header::OVERFLOW_SLOTS { 8 } else { 0 }, footprint(slots, heap.dialect.word_size))
}

/// The object is saved with the class, the hash and the flags of `header`.
pub fn write_object(
    heap: &Heap,
    object: Oop,
    header: Header,
    address: impl Fn(Oop) -> u64,
    out: &mut impl Write,
) -> io::Result<()> {
    let (word_size, bytes) = (heap.dialect.word_size, bodies::saved_bytes(heap, object));
    let (kind, slots) = (header.format().kind(), bytes.div_ceil(word_size));
    let format = Format(kind.0 + ((word_size * slots - bytes) >> kind.element_shift()) as u8);
    let flags = header.0 & (IMAGE_FLAGS | Header::REMEMBERED);
    let header = Header::new(header.class(), format, slots).with_hash(header.hash()).with(flags, true);
    header_words(header, slots).try_for_each(|word| out.write_all(&word.to_le_bytes()))?;
    bodies::write(heap, &heap.dialect, object, bytes.max(1).next_multiple_of(8), address, out)
}

/// The bytes between a segment and the next, from the first word of its bridge.
pub fn bridge_span(word: u64, word_size: usize) -> u64 {
    if Header(word).short_slot_count() == 0 { 0 } else { (word << 8 >> 8) * word_size as u64 }
}

/// The index that an instance is saved with. Other VMs expect a class to be found at its hash
/// alone, which `become:` may have changed, unless they know its index.
pub fn saved_class(heap: &Heap, object: Oop) -> ClassIndex {
    let own = object.header().class();
    heap.index_of_class(heap.class_of(object)).filter(|_| own >= ClassIndex::FIRST_ASSIGNED).unwrap_or(own)
}

/// A file that is being loaded.
pub trait Source {
    fn object(&self, saved: u64) -> Option<Oop>;
    /// The words of the hidden object that `saved` names, if it has `slots` of them.
    fn hidden_words(&self, saved: u64, slots: usize) -> Option<Vec<u64>>;
}

pub struct HiddenRoots {
    classes: Vec<(ClassIndex, Oop)>,
    mourners: Vec<Oop>,
}

impl HiddenRoots {
    /// `roots` are the words of the second of the file's `hidden_count` hidden objects.
    pub fn read(
        source: &impl Source,
        nil: Oop,
        roots: &[u64],
        hidden_count: usize,
    ) -> Result<Self, LoadError> {
        if roots.len() != HIDDEN_ROOTS {
            return damaged("it has no class table");
        }
        let (mut classes, mut mourners) = (Vec::new(), Vec::new());
        for (page_index, &page) in roots[..CLASS_PAGES].iter().enumerate() {
            if source.object(page) == Some(nil) {
                continue;
            }
            let Some(entries) = source.hidden_words(page, CLASSES_PER_PAGE) else {
                return damaged(format!("page {page_index} of its class table is missing"));
            };
            for (index, saved) in (page_index * CLASSES_PER_PAGE..).zip(entries) {
                match source.object(saved) {
                    Some(class) if class == nil => {}
                    Some(class) if class.header().format().is_pointers() => {
                        classes.push((ClassIndex(index as u32), class));
                    }
                    _ => return damaged(format!("entry {index} of its class table is no class")),
                }
            }
        }
        let mut page = roots[MOURN_QUEUE_ROOT];
        for _ in 0..hidden_count {
            let Some(words) = source.hidden_words(page, queue_page::SLOTS) else { break };
            let entries = words[queue_page::FIRST_ENTRY..].iter().take(words[queue_page::COUNT] as usize);
            mourners.extend(entries.filter_map(|&saved| source.object(saved)));
            page = words[queue_page::NEXT];
        }
        Ok(HiddenRoots { classes, mourners })
    }

    pub fn install(self, heap: &mut Heap) {
        self.classes.into_iter().for_each(|(index, class)| heap.set_class_at(index, class));
        heap.mourners.extend(self.mourners);
        heap.wants_finalization = !heap.mourners.is_empty();
    }
}

/// The hidden objects as they lie in a file.
pub fn hidden_objects(heap: &Heap, saved: impl Fn(Oop) -> u64) -> Vec<u8> {
    let (word_size, mut bytes) = (heap.dialect.word_size, Vec::new());
    let words = if word_size == 8 {
        (HIDDEN_DOUBLE_WORDS, Format::DOUBLE_WORDS)
    } else {
        (HIDDEN_WORDS, Format::WORDS)
    };
    let pointers = (HIDDEN_POINTERS, Format::INDEXABLE);
    let mut push =
        |(class, format): (ClassIndex, Format), slots: usize, contents: &mut dyn Iterator<Item = u64>| {
            bytes.extend(header_words(Header::new(class, format, slots), slots).flat_map(u64::to_le_bytes));
            let filler = if format.is_pointers() { SAVED_BASE } else { 0 };
            for word in contents.chain(std::iter::repeat(filler)).take(slots) {
                bytes.extend(&word.to_le_bytes()[..word_size]);
            }
        };
    let (size, free_lists) = (|slots| footprint(slots, word_size), 8 * word_size);
    let class_pages = heap.class_table().len().div_ceil(CLASSES_PER_PAGE);
    let queue_pages = heap.mourners.len().div_ceil(queue_page::ENTRIES);
    let pages_start = SAVED_BASE as usize + FIXED_OBJECTS * size(0) + size(free_lists) + size(HIDDEN_ROOTS);
    let class_page = |index: usize| (pages_start + index * size(CLASSES_PER_PAGE) + 8) as u64;
    let queue_page = |index: usize| class_page(class_pages) + (index * size(queue_page::SLOTS)) as u64;

    let mut roots: Vec<u64> = (0..class_pages).map(class_page).collect();
    if queue_pages > 0 {
        roots.resize(MOURN_QUEUE_ROOT, SAVED_BASE);
        roots.push(queue_page(0));
    }
    push(words, free_lists, &mut std::iter::empty());
    push(pointers, HIDDEN_ROOTS, &mut roots.into_iter());

    let is_duplicate = |index: usize, class: Oop| {
        index >= ClassIndex::FIRST_ASSIGNED.0 as usize
            && heap.index_of_class(class).is_some_and(|own| own.0 as usize != index)
    };
    let mut classes = (heap.class_table().iter().enumerate())
        .map(|(index, &class)| if is_duplicate(index, class) { SAVED_BASE } else { saved(class) });
    for _ in 0..class_pages {
        push(pointers, CLASSES_PER_PAGE, &mut classes);
    }

    // Every page of the queue but its first is full.
    let mourners: Vec<u64> = heap.mourners.iter().map(|&mourner| saved(mourner)).collect();
    for (index, entries) in mourners.rchunks(queue_page::ENTRIES).rev().enumerate() {
        let mut fields = [0; queue_page::FIRST_ENTRY];
        fields[queue_page::COUNT] = entries.len() as u64;
        fields[queue_page::ROOT] = MOURN_QUEUE_ROOT as u64;
        fields[queue_page::NEXT] = if index + 1 < queue_pages { queue_page(index + 1) } else { 0 };
        push(words, queue_page::SLOTS, &mut fields.into_iter().chain(entries.iter().copied()));
    }
    bytes
}

/// `left` is how much of the file's data follows the `count` segments before this one.
pub fn check_segment(count: usize, saved_at: u64, bytes: u64, left: u64) -> Result<(), LoadError> {
    if bytes > left || bytes < BRIDGE_BYTES as u64 || !(bytes | saved_at).is_multiple_of(8) {
        return damaged(format!("segment {} has an impossible size or place", count + 1));
    }
    Ok(())
}

#[inline]
pub fn check_class(heap: &Heap, object: Oop, offset: usize) -> Result<(), LoadError> {
    let class = object.header().class();
    if heap.class_at(class) == heap.nil() {
        return damaged(format!("the object at byte {offset} has the unknown class index {}", class.0));
    }
    Ok(())
}
