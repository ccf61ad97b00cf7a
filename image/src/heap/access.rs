//! Reading and writing objects.
//!
//! These accessors are total, because an image can put any object anywhere: asked for what is not
//! there, they answer nil or `None`, or do nothing. They see through forwarders.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use bytemuck::Pod;

use crate::{ClassIndex, Format, Header, Heap, Oop};

impl Heap {
    /// The object that `oop` has become, which is nearly always itself.
    #[inline(always)]
    pub fn follow(&self, oop: Oop) -> Oop {
        oop.followed()
    }

    /// `None` for immediates. This one does not follow forwarders.
    #[inline(always)]
    pub fn header(&self, oop: Oop) -> Option<Header> {
        (!oop.is_immediate()).then(|| oop.header())
    }

    /// This one does not follow forwarders either: a cache miss does.
    #[inline(always)]
    pub fn class_index(&self, oop: Oop) -> ClassIndex {
        if oop.is_immediate() { oop.tag() } else { oop.header().class() }
    }

    #[inline(always)]
    pub fn format_of(&self, oop: Oop) -> Option<Format> {
        self.header(oop).map(Header::format)
    }

    /// Words in the body; zero for immediates.
    #[inline(always)]
    pub fn slot_count(&self, oop: Oop) -> usize {
        if oop.is_immediate() { 0 } else { oop.slot_count() }
    }

    /// The bytes that the object takes, with its header.
    pub fn footprint(&self, oop: Oop) -> usize {
        if oop.is_immediate() { 0 } else { oop.footprint() }
    }

    #[inline(always)]
    pub fn has_flag(&self, oop: Oop, flags: u64) -> bool {
        self.header(oop).is_some_and(|header| header.has(flags))
    }

    /// Sets or clears `Header::READ_ONLY`, `WATCHED` or `KNOWN`.
    #[inline]
    pub fn set_flag(&mut self, oop: Oop, flag: u64, on: bool) {
        assert!(
            flag & !(Header::GUARDED | Header::KNOWN | Header::PINNED) == 0,
            "the other bits are the heap's own"
        );
        if !oop.is_immediate() {
            oop.set_header(oop.header().with(flag, on));
        }
    }

    pub fn is_read_only(&self, oop: Oop) -> bool {
        oop.is_immediate() || oop.header().has(Header::READ_ONLY)
    }

    /// For the interpreter, whose indices were checked when the method was verified and linked.
    ///
    /// # Safety
    /// `object` is no immediate and has that slot.
    #[inline(always)]
    pub unsafe fn slot_unchecked(&self, object: Oop, index: usize) -> Oop {
        object.slot(index).oop()
    }

    /// An instance variable, or nil for a receiver that a method was not written for. It may be a
    /// forwarder.
    #[inline(always)]
    pub fn field(&self, object: Oop, index: usize) -> Oop {
        if has_plain_slot(object, index) {
            object.slot(index).oop()
        } else {
            self.irregular_field(object, index)
        }
    }

    #[inline(never)]
    fn irregular_field(&self, object: Oop, index: usize) -> Oop {
        self.pointers(object).map_or(self.nil(), |_| self.fetch(object, index))
    }

    /// Stores with the write barrier. Answers false, and stores nothing, if the object is read-only,
    /// watched, indexable, or not sure to have the slot.
    #[inline(always)]
    pub fn try_store_field(&mut self, object: Oop, index: usize, value: Oop) -> bool {
        let is_plain = has_plain_slot(object, index) && !object.header().has(Header::GUARDED);
        if is_plain {
            object.slot(index).set_oop(value);
            self.note_store(object, index, value);
        }
        is_plain
    }

    /// Slot `index`, counted from zero, or nil. Slot 0 of a method is its header.
    #[inline(always)]
    pub fn fetch(&self, object: Oop, index: usize) -> Oop {
        if has_pointer_slot(object, index) {
            object.slot(index).oop().followed()
        } else {
            self.fetch_irregular(object, index)
        }
    }

    #[inline(never)]
    fn fetch_irregular(&self, object: Oop, index: usize) -> Oop {
        self.references(object).get(index).map_or(self.nil(), |oop| oop.followed())
    }

    /// Whether `object` has at least this many slots that hold oops.
    pub fn has_fields(&self, object: Oop, count: usize) -> bool {
        count == 0 || self.pointers(object).is_some_and(|slots| slots.len() >= count)
    }

    /// Stores with the write barrier, but heeds neither `READ_ONLY` nor `WATCHED`.
    #[inline(always)]
    pub fn store(&mut self, object: Oop, index: usize, value: Oop) {
        if has_pointer_slot(object, index) {
            object.slot(index).set_oop(value);
            self.note_store(object, index, value);
        } else {
            self.store_irregular(object, index, value);
        }
    }

    #[inline(never)]
    fn store_irregular(&mut self, object: Oop, index: usize, value: Oop) {
        let object = object.followed();
        if !object.is_immediate() && index < object.pointer_count() {
            object.slot(index).set_oop(value);
            self.note_store(object, index, value);
        }
    }

    /// Stores `values` from slot `start` on. Answers false, and stores nothing, unless all fit.
    #[inline]
    pub fn store_all(&mut self, object: Oop, start: usize, values: &[Oop]) -> bool {
        let object = object.followed();
        if start.saturating_add(values.len()) > self.references(object).len() || object.is_immediate() {
            return false;
        }
        object.slot(start).copy_from(values);
        self.note_stores(object, start, values.len());
        true
    }

    /// Copies `count` slots as if one at a time from the first, which is what the image expects of
    /// overlapping ranges. Answers false, and copies nothing, unless both ranges exist.
    #[inline]
    pub fn copy_slots(&mut self, (from, start): (Oop, usize), (to, at): (Oop, usize), count: usize) -> bool {
        let (from, to) = (from.followed(), to.followed());
        let holds = |object: Oop, first: usize| {
            !object.is_immediate() && first.saturating_add(count) <= object.pointer_count()
        };
        if !holds(from, start) || !holds(to, at) {
            return false;
        }
        if from == to {
            (0..count).for_each(|index| to.slot(at + index).write(from.slot(start + index).read()));
        } else {
            to.slot(at).copy_from(from.slot(start).slice::<Oop>(count));
        }
        self.note_stores(to, at, count);
        true
    }

    /// Every slot that holds an oop; none for immediates and bits. Elements may be forwarders.
    #[inline(always)]
    pub fn references(&self, object: Oop) -> &[Oop] {
        let object = object.followed();
        if object.is_immediate() { &[] } else { object.slot(0).slice(object.pointer_count()) }
    }

    /// The slots of a pointer object. Elements may be forwarders.
    #[inline]
    pub fn pointers(&self, object: Oop) -> Option<&[Oop]> {
        self.format_of(object.followed())?.is_pointers().then(|| self.references(object))
    }

    /// The elements of an Array or the like: indexable pointers with no named variables.
    #[inline]
    pub fn array(&self, object: Oop) -> Option<&[Oop]> {
        (self.format_of(object.followed())? == Format::INDEXABLE).then(|| self.references(object))
    }

    /// The whole body, without padding.
    #[inline]
    pub(crate) fn body(&self, object: Oop) -> &[u8] {
        object.slot(0).slice(byte_size(object))
    }

    /// The elements of a bits object whose elements have the size of `T`.
    #[inline(always)]
    pub fn elements<T: Pod>(&self, object: Oop) -> Option<&[T]> {
        let (object, length) = bits_of::<T>(object, true)?;
        Some(object.slot(0).slice(length))
    }

    /// `None` for a read-only object too.
    #[inline]
    pub fn elements_mut<T: Pod>(&mut self, object: Oop) -> Option<&mut [T]> {
        let (object, length) = bits_of::<T>(object, true)?;
        // SAFETY: the slice is within the object, and borrows the heap exclusively.
        (!object.header().has(Header::READ_ONLY)).then(|| unsafe { object.slot(0).slice_mut::<T>(length) })
    }

    #[inline]
    pub fn bytes(&self, object: Oop) -> Option<&[u8]> {
        self.elements(object)
    }

    /// The body of any bits object, seen as whole `T`s whatever its own elements are.
    #[inline]
    pub fn bits<T: Pod>(&self, object: Oop) -> Option<&[T]> {
        let (object, length) = bits_of::<T>(object, false)?;
        Some(object.slot(0).slice(length))
    }

    /// `None` for a read-only object too.
    #[inline]
    pub fn bits_mut<T: Pod>(&mut self, object: Oop) -> Option<&mut [T]> {
        self.bits_mut_and_others(object).map(|(bits, _)| bits)
    }

    /// One bits object to write, and all the others to read meanwhile.
    #[inline]
    pub fn bits_mut_and_others<T: Pod>(&mut self, object: Oop) -> Option<(&mut [T], Others<'_>)> {
        let (object, length) = bits_of::<T>(object, false)?;
        let others = Others { except: object, heap: PhantomData };
        // SAFETY: as for `elements_mut`; `others` refuses this object.
        (!object.header().has(Header::READ_ONLY))
            .then(|| unsafe { (object.slot(0).slice_mut(length), others) })
    }

    /// Two different bits objects, both to be written.
    pub fn two_bits_mut<T: Pod>(&mut self, objects: [Oop; 2]) -> Option<[&mut [T]; 2]> {
        let [first, second] = objects.map(|object| {
            bits_of::<T>(object, false).filter(|(object, _)| !object.header().has(Header::READ_ONLY))
        });
        let both = [first?, second?];
        // SAFETY: as for `elements_mut`; they are two objects.
        (both[0].0 != both[1].0)
            .then(|| unsafe { both.map(|(object, length)| object.slot(0).slice_mut(length)) })
    }

    /// The bytecodes and trailer of a method.
    pub fn bytecodes_mut(&mut self, method: Oop) -> Option<&mut [u8]> {
        let parts = self.method(method)?;
        // SAFETY: as for `elements_mut`.
        Some(unsafe { method.slot(1 + parts.literals.len()).slice_mut(parts.bytecodes.len()) })
    }

    /// Moves a context's stack pointer, filling what it uncovers with nil. Answers false if the
    /// context is too small.
    #[inline]
    pub fn set_stack_depth(&mut self, context: Oop, depth: usize) -> bool {
        use crate::layout::context::{FIRST_TEMPORARY, STACK_POINTER};
        let end = depth.saturating_add(FIRST_TEMPORARY);
        if !self.class_index(context).is_context() || end > context.slot_count() {
            return false;
        }
        (context.pointer_count()..end).for_each(|index| context.slot(index).set_oop(self.nil()));
        context.slot(STACK_POINTER).set_oop(Oop::small(depth as i64));
        true
    }

    /// How many elements the body has, named variables included. A method's are all bytes.
    #[inline]
    pub fn element_count(&self, object: Oop) -> usize {
        self.format_of(object).map_or(0, |format| byte_size(object) >> format.element_shift())
    }
}

/// Read access to every bits object but the one that is being written.
#[derive(Clone, Copy)]
pub struct Others<'heap> {
    except: Oop,
    heap: PhantomData<&'heap Heap>,
}

impl<'heap> Others<'heap> {
    /// As `Heap::bits`, but `None` for the object that is being written.
    #[inline]
    pub fn bits<T: Pod>(self, object: Oop) -> Option<&'heap [T]> {
        let (object, length) = bits_of::<T>(object, false)?;
        (object != self.except).then(|| object.slot(0).slice(length))
    }
}

/// Whether the header alone shows that the slot is there and holds an oop.
#[inline(always)]
fn has_plain_slot(object: Oop, index: usize) -> bool {
    !object.is_immediate()
        && object.header().format() == Format::FIXED
        && index < object.header().short_slot_count()
}

/// The common case, from the header alone. A context's stack is only good up to its stack pointer.
#[inline(always)]
fn has_pointer_slot(object: Oop, index: usize) -> bool {
    !object.is_immediate() && {
        let header = object.header();
        let is_named = index < crate::layout::context::FIRST_TEMPORARY;
        header.format().is_pointers()
            && index < header.short_slot_count()
            && (is_named || header.format() != Format::FIXED_AND_INDEXABLE)
    }
}

#[inline(always)]
fn byte_size(object: Oop) -> usize {
    let format = object.header().format();
    (8 * object.slot_count()).saturating_sub(format.unused_elements() << format.element_shift())
}

#[inline(always)]
fn bits_of<T>(object: Oop, exact_width: bool) -> Option<(Oop, usize)> {
    // The formats of one width differ only in how many elements of the last word are unused.
    let per_word = (8 / size_of::<T>()).max(1);
    if 8_usize.is_multiple_of(size_of::<T>()) && !object.is_immediate() {
        let unused =
            usize::from(object.header().format().0).wrapping_sub(Format::of_width(size_of::<T>()).0.into());
        if unused < per_word {
            return Some((object, (per_word * object.slot_count()).saturating_sub(unused)));
        }
    }
    other_bits_of::<T>(object, exact_width)
}

#[inline(never)]
fn other_bits_of<T>(object: Oop, exact_width: bool) -> Option<(Oop, usize)> {
    let object = Some(object.followed()).filter(|object| !object.is_immediate())?;
    let format = object.header().format();
    (format.is_bits() && (!exact_width || 1 << format.element_shift() == size_of::<T>()))
        .then(|| (object, byte_size(object) / size_of::<T>()))
}
