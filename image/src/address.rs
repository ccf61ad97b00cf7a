//! Heap words. Every read and write of object memory in this crate ends up here.
//!
//! The invariant behind each block: an `Address` lies in the heap's mapping, and an `Oop` that is
//! not immediate names a header there. The loader checks it, and allocation and collection keep it.
#![allow(unsafe_code)]

use crate::header::footprint;
use crate::layout::context;
use crate::{ClassIndex, Format, Header, MethodHeader, Oop};

/// The place of a word, as opposed to a reference to an object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) struct Address(pub usize);

/// What heap words can be seen as. An oop is no `Pod`, or any bits could be cast to one.
pub(crate) trait Plain: Copy {}
impl<T: bytemuck::Pod> Plain for T {}
impl Plain for Oop {}

impl std::ops::Add<usize> for Address {
    type Output = Address;
    #[inline]
    fn add(self, bytes: usize) -> Address {
        Address(self.0 + bytes)
    }
}

impl std::ops::Sub for Address {
    type Output = usize;
    #[inline]
    fn sub(self, lower: Address) -> usize {
        self.0 - lower.0
    }
}

impl Address {
    #[inline(always)]
    pub fn read(self) -> u64 {
        // SAFETY: the module's invariant.
        unsafe { *(self.0 as *const u64) }
    }

    #[inline(always)]
    pub fn write(self, word: u64) {
        // SAFETY: the module's invariant.
        unsafe { *(self.0 as *mut u64) = word }
    }

    #[inline(always)]
    pub fn oop(self) -> Oop {
        Oop::from_word(self.read())
    }

    #[inline(always)]
    pub fn set_oop(self, oop: Oop) {
        self.write(oop.bits());
    }

    /// The callers bound the lifetime by a borrow of the heap.
    #[inline(always)]
    pub fn slice<'heap, T: Plain>(self, length: usize) -> &'heap [T] {
        // SAFETY: the module's invariant; addresses are word-aligned and any bits are a `T`.
        unsafe { std::slice::from_raw_parts(self.0 as *const T, length) }
    }

    #[inline(always)]
    pub fn fill<T: Plain>(self, length: usize, value: T) {
        // SAFETY: the slice does not outlive this line.
        unsafe { self.slice_mut(length) }.fill(value);
    }

    /// `values` do not overlap their new place.
    #[inline(always)]
    pub fn copy_from<T: Plain>(self, values: &[T]) {
        // SAFETY: the slice does not outlive this line.
        unsafe { self.slice_mut(values.len()) }.copy_from_slice(values);
    }

    /// # Safety
    /// The elements are in the heap, and nothing else refers to them while the slice lives.
    #[inline(always)]
    pub unsafe fn slice_mut<'heap, T: Plain>(self, length: usize) -> &'heap mut [T] {
        // SAFETY: as for `slice`, and the caller's promise.
        unsafe { std::slice::from_raw_parts_mut(self.0 as *mut T, length) }
    }

    /// The ranges may overlap only if `to` is the lower one.
    #[inline(always)]
    pub fn move_down(self, to: Address, bytes: usize) {
        // Most objects are a few words, for which calling `memmove` costs more than the copy.
        if bytes <= 32 {
            to.write(self.read());
            (to + 8).write((self + 8).read());
            if bytes > 16 {
                (to + 16).write((self + 16).read());
                if bytes > 24 {
                    (to + 24).write((self + 24).read());
                }
            }
        } else {
            // SAFETY: the module's invariant, for both ranges.
            unsafe { std::ptr::copy(self.0 as *const u8, to.0 as *mut u8, bytes) }
        }
    }

    #[inline(always)]
    pub fn prefetch(self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch never faults.
        unsafe {
            std::arch::x86_64::_mm_prefetch(self.0 as *const i8, std::arch::x86_64::_MM_HINT_T0);
        }
    }

    /// The object whose storage starts here, after its overflow word if it has one.
    #[inline(always)]
    pub fn object(self) -> Oop {
        Oop::from_word(if overflows(self) { self.0 + 8 } else { self.0 } as u64)
    }

    /// Starts an object here, leaving its body as it is.
    #[inline(always)]
    pub fn start_object(self, class: ClassIndex, format: Format, slots: usize) -> Oop {
        let mut header = self;
        if slots >= Header::OVERFLOW_SLOTS {
            self.write((Header::OVERFLOW_SLOTS as u64) << Header::SLOTS_SHIFT | slots as u64);
            header = self + 8;
        }
        header.write(Header::new(class, format, slots).0);
        Oop::from_word(header.0 as u64)
    }

    /// Makes `bytes` of dead space walkable. One word is too small for an object, so it is zero.
    pub fn fill_gap(self, bytes: usize) {
        match bytes / 8 {
            0 => {}
            words @ ..=256 => self.fill(words, 0_u64),
            words => _ = self.start_object(ClassIndex::FILLER, Format::DOUBLE_WORDS, words - 2),
        }
    }
}

/// Whether the header or the overflow word here is that of a large object. As a predicted branch, this
/// lets a walk go on to the next object without waiting for the answer.
#[inline(always)]
fn overflows(word: Address) -> bool {
    #[cold]
    fn rarely() {}
    let overflows = Header(word.read()).short_slot_count() == Header::OVERFLOW_SLOTS;
    if overflows {
        rarely();
    }
    overflows
}

/// The objects between two addresses, forwarders included.
#[inline]
pub(crate) fn objects_between(mut next: Address, end: Address) -> impl Iterator<Item = Oop> {
    std::iter::from_fn(move || {
        while next < end {
            // Each step waits for the last, so the processor cannot run ahead by itself.
            (next + 1024).prefetch();
            let header = Header(next.read());
            if header.short_slot_count() != Header::OVERFLOW_SLOTS && header.class() != ClassIndex::FILLER {
                let object = Oop::from_word(next.0 as u64);
                next = object.slot(header.short_slot_count().max(1));
                return Some(object);
            }
            if header.0 == 0 {
                next = next + 8;
                continue;
            }
            let object = next.object();
            next = object.end();
            if object.header().class() != ClassIndex::FILLER {
                return Some(object);
            }
        }
        None
    })
}

/// What only makes sense for an oop that is not immediate.
impl Oop {
    #[inline(always)]
    pub(crate) fn address(self) -> Address {
        debug_assert!(!self.is_immediate());
        Address(self.bits() as usize)
    }

    #[inline(always)]
    pub(crate) fn header(self) -> Header {
        Header(self.address().read())
    }

    #[inline(always)]
    pub(crate) fn set_header(self, header: Header) {
        self.address().write(header.0);
    }

    #[inline(always)]
    pub(crate) fn slot(self, index: usize) -> Address {
        self.address() + (8 + 8 * index)
    }

    #[inline(always)]
    pub(crate) fn slot_count(self) -> usize {
        match overflows(self.address()) {
            true => (Address(self.address().0 - 8).read() << 8 >> 8) as usize,
            false => self.header().short_slot_count(),
        }
    }

    #[inline(always)]
    pub(crate) fn start(self) -> Address {
        if overflows(self.address()) { Address(self.address().0 - 8) } else { self.address() }
    }

    #[inline(always)]
    pub(crate) fn end(self) -> Address {
        self.slot(self.slot_count().max(1))
    }

    #[inline(always)]
    pub(crate) fn footprint(self) -> usize {
        footprint(self.slot_count())
    }

    /// How many leading slots hold oops. What lies above a context's stack pointer is junk.
    #[inline(always)]
    pub(crate) fn pointer_count(self) -> usize {
        let (header, slots) = (self.header(), self.slot_count());
        let format = header.format();
        if format.is_pointers() {
            if header.class().is_context() && slots > context::FIRST_TEMPORARY {
                let depth = self.slot(context::STACK_POINTER).oop().as_index().unwrap_or(0);
                return slots.min(context::FIRST_TEMPORARY + depth);
            }
            slots
        } else if format.is_method() {
            slots.min(1 + MethodHeader(self.slot(0).oop()).literal_count())
        } else {
            (format == Format::FORWARDER) as usize
        }
    }

    #[inline(always)]
    pub(crate) fn followed(mut self) -> Oop {
        while !self.is_immediate() && self.header().is_forwarder() {
            self = self.next_in_chain();
        }
        self
    }

    /// What this forwarder leads to. If that is another, it is bypassed from now on, so that an object
    /// which becomes one thing after another does not cost more each time.
    #[cold]
    fn next_in_chain(self) -> Oop {
        let next = self.slot(0).oop();
        let is_remembered = |oop: Oop| oop.header().has(Header::REMEMBERED);
        // An old forwarder that is not remembered must not come to refer to a young object.
        if !next.is_immediate()
            && next.header().is_forwarder()
            && (is_remembered(self) || !is_remembered(next))
        {
            self.slot(0).set_oop(next.slot(0).oop());
        }
        next
    }

    /// Keeps the size, so that the heap stays walkable.
    #[inline(always)]
    pub(crate) fn forward_to(self, target: Oop) {
        let kept = self.header().0 & (0xFF << Header::SLOTS_SHIFT | Header::REMEMBERED);
        self.set_header(Header(kept | Header::new(ClassIndex::FORWARDER, Format::FORWARDER, 0).0));
        self.slot(0).set_oop(target);
    }
}
