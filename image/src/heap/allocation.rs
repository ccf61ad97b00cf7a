//! Making objects. Allocating never collects: it overflows into old space and trips the stack
//! limit, so callers may hold plain oops.

use crate::address::Address;
use crate::header::footprint;
use crate::layout::{Special, context};
use crate::{ClassIndex, Format, Header, Heap, MethodHeader, Oop};

/// Copying anything larger through the nursery costs more than it saves.
const LARGEST_YOUNG_BYTES: usize = 256 << 10;
/// How far past its limit eden may be filled while a scavenge is being asked for.
const EDEN_GRACE_BYTES: usize = 1 << 20;

impl Heap {
    /// An object whose body the caller must fill.
    #[inline(always)]
    fn allocate_raw(&mut self, class: ClassIndex, format: Format, slots: usize) -> Oop {
        let (shared, bytes) = (self.shared(), footprint(slots));
        let top = shared.eden_top.get();
        if top + bytes >= shared.eden_limit.get() || bytes > LARGEST_YOUNG_BYTES {
            return self.allocate_beyond_eden(class, format, slots);
        }
        shared.eden_top.set(top + bytes);
        Address(top).start_object(class, format, slots)
    }

    #[cold]
    fn allocate_beyond_eden(&mut self, class: ClassIndex, format: Format, slots: usize) -> Oop {
        let (shared, bytes) = (self.shared(), footprint(slots));
        let top = shared.eden_top.get();
        if bytes > LARGEST_YOUNG_BYTES || top > shared.eden_limit.get() + EDEN_GRACE_BYTES {
            self.statistics.allocated_old_bytes += bytes as u64;
            let hole = self.may_fill_holes().then(|| self.take_hole(class, bytes)).flatten();
            let start = hole.unwrap_or_else(|| self.take_top(bytes));
            return self.start_old_object(start, class, format, slots);
        }
        shared.eden_top.set(top + bytes);
        self.trip();
        Address(top).start_object(class, format, slots)
    }

    /// After every other object in old space.
    pub(crate) fn allocate_old(&mut self, class: ClassIndex, format: Format, slots: usize) -> Oop {
        let start = self.take_top(footprint(slots));
        self.start_old_object(start, class, format, slots)
    }

    fn start_old_object(&mut self, start: Address, class: ClassIndex, format: Format, slots: usize) -> Oop {
        if self.wants_old_space_collected() {
            self.trip();
        }
        start.start_object(class, format, slots)
    }

    fn take_top(&mut self, bytes: usize) -> Address {
        let start = self.old_top;
        self.old_top = start + bytes;
        assert!(self.old_top <= self.space.old.end, "the heap's reserved address space is used up");
        start
    }

    /// Room among the objects of old space, for an instance of `class`.
    #[inline(always)]
    pub(crate) fn take_hole(&mut self, class: ClassIndex, bytes: usize) -> Option<Address> {
        let start = self.holes.as_mut()?.take(bytes)?;
        self.gap_bytes -= bytes;
        self.classes.lower_floor(class, start);
        Some(start)
    }

    #[inline(always)]
    fn clear(&self, object: Oop, format: Format, slots: usize) {
        let filler = if format.is_pointers() { self.nil().bits() } else { 0 };
        object.slot(0).fill(slots.max(1), filler);
    }

    /// An object of `elements` nils or zeroes, named variables included. `kind` is a format as a
    /// class states it. For the VM's own small needs: this ignores the heap's limit.
    #[inline]
    pub fn allocate(&mut self, class: ClassIndex, kind: Format, elements: usize) -> Oop {
        let (format, slots) = kind.sized(elements);
        let object = self.allocate_raw(class, format, slots);
        self.clear(object, format, slots);
        object
    }

    /// Whether `elements` of this kind would still be within the heap's limit.
    #[inline]
    pub fn has_room_for(&self, kind: Format, elements: usize) -> bool {
        let bytes = elements.saturating_mul(1 << kind.element_shift());
        match bytes {
            0..=LARGEST_YOUNG_BYTES => {
                self.fits(bytes, self.limits.overdrawn.saturating_sub(self.old_bytes()))
            }
            _ => self.can_grow_by(bytes),
        }
    }

    /// As `allocate`, but `None` if the heap's limit does not allow it.
    #[inline]
    pub fn try_allocate(&mut self, class: ClassIndex, kind: Format, elements: usize) -> Option<Oop> {
        self.has_room_for(kind, elements).then(|| self.allocate(class, kind, elements))
    }

    /// An instance of `class` with `indexable` elements after its named variables. `None` if it is
    /// no class, cannot have that many elements, or the heap's limit does not allow it.
    #[inline]
    pub fn instantiate(&mut self, class: Oop, indexable: usize) -> Option<Oop> {
        let shape = self.class_format(class)?;
        let allowed = match shape.kind {
            Format::EMPTY | Format::FIXED | Format::EPHEMERON => indexable == 0,
            kind => kind.is_indexable() && !kind.is_method(),
        };
        let index = allowed.then(|| self.register_class(class)).flatten()?;
        if index < ClassIndex::FIRST_ASSIGNED && !index.admits(shape) {
            return None;
        }
        let named = if shape.kind.is_pointers() { shape.named } else { 0 };
        self.try_allocate(index, shape.kind, indexable.checked_add(named)?)
    }

    /// A pointer object that holds `values`.
    #[inline(always)]
    pub fn allocate_with(&mut self, class: ClassIndex, format: Format, values: &[Oop]) -> Oop {
        let object = self.allocate_raw(class, format, values.len());
        object.slot(0).copy_from(values);
        self.note_stores(object, 0, values.len());
        object
    }

    /// A context with room for `capacity` values, of which `stack` are in use. The stack pointer
    /// in `fields` is ignored.
    #[inline(always)]
    pub fn new_context(
        &mut self,
        fields: [Oop; context::FIRST_TEMPORARY],
        stack: impl ExactSizeIterator<Item = Oop>,
        capacity: usize,
    ) -> Oop {
        let (class, fields) = self.context_fields(fields);
        self.allocate_context(class, fields, stack, capacity)
    }

    /// As `new_context`, but the fields are those of a context of `class` already.
    #[inline(always)]
    pub fn allocate_context(
        &mut self,
        class: ClassIndex,
        fields: [Oop; context::FIRST_TEMPORARY],
        stack: impl ExactSizeIterator<Item = Oop>,
        capacity: usize,
    ) -> Oop {
        let object = self.allocate_raw(class, Format::FIXED_AND_INDEXABLE, fields.len() + capacity);
        self.fill_context(object, fields, stack, capacity);
        object
    }

    /// Gives a context other contents, as far as they fit.
    #[inline(always)]
    pub fn refill_context(
        &mut self,
        context: Oop,
        fields: [Oop; context::FIRST_TEMPORARY],
        stack: impl ExactSizeIterator<Item = Oop>,
    ) {
        let capacity = self.slot_count(context).checked_sub(fields.len());
        if let Some(capacity) = capacity.filter(|_| self.class_index(context).is_context()) {
            self.fill_context(context, fields, stack, capacity);
        }
    }

    #[inline(always)]
    fn fill_context(
        &mut self,
        object: Oop,
        mut fields: [Oop; context::FIRST_TEMPORARY],
        mut stack: impl ExactSizeIterator<Item = Oop>,
        capacity: usize,
    ) {
        let depth = stack.len().min(capacity);
        fields[context::STACK_POINTER] = Oop::small(depth as i64);
        object.slot(0).copy_from(&fields);
        for index in fields.len()..fields.len() + depth {
            object.slot(index).set_oop(stack.next().unwrap_or(self.nil()));
        }
        self.note_stores(object, 0, fields.len() + depth);
    }

    /// A method with nil literals and `bytecode_count` zeroes.
    pub fn new_method(
        &mut self,
        class: ClassIndex,
        header: MethodHeader,
        bytecode_count: usize,
    ) -> Option<Oop> {
        let bytes = bytecode_count.checked_add(header.bytecodes_offset() - 8)?;
        let method = self.try_allocate(class, Format::METHOD, bytes)?;
        method.slot(0).set_oop(header.0);
        method.slot(1).fill(header.literal_count(), self.nil());
        Some(method)
    }

    #[inline]
    pub fn new_array(&mut self, values: &[Oop]) -> Oop {
        self.allocate_with(ClassIndex::ARRAY, Format::INDEXABLE, values)
    }

    #[inline]
    pub fn new_point(&mut self, x: Oop, y: Oop) -> Oop {
        let class = self.special_class(Special::ClassPoint);
        self.allocate_with(class, Format::FIXED, &[x, y])
    }

    #[inline]
    pub fn new_bytes(&mut self, class: ClassIndex, bytes: &[u8]) -> Oop {
        let object = self.allocate(class, Format::BYTES, bytes.len());
        object.slot(0).copy_from(bytes);
        object
    }

    pub fn new_string(&mut self, bytes: &[u8]) -> Oop {
        let class = self.special_class(Special::ClassByteString);
        self.new_bytes(class, bytes)
    }

    pub fn new_byte_array(&mut self, bytes: &[u8]) -> Oop {
        let class = self.special_class(Special::ClassByteArray);
        self.new_bytes(class, bytes)
    }

    /// A copy with an identity of its own, neither read-only nor pinned.
    #[inline]
    pub fn shallow_copy(&mut self, object: Oop) -> Oop {
        let Some(header) = self.header(object) else { return object };
        let copy = self.allocate_raw(header.class(), header.format(), object.slot_count());
        self.copy_body(object, copy);
        copy
    }

    /// As `shallow_copy`, but after every other object in old space. `object` is no immediate.
    pub fn old_copy(&mut self, object: Oop) -> Oop {
        assert!(!object.is_immediate());
        let copy = self.allocate_old(object.header().class(), object.header().format(), object.slot_count());
        self.copy_body(object, copy);
        copy
    }

    /// The objects have the same number of slots.
    #[inline]
    pub(crate) fn copy_body(&mut self, from: Oop, to: Oop) {
        let slots = from.slot_count();
        to.slot(0).copy_from(from.slot(0).slice::<u64>(slots));
        if !self.is_young(to) {
            self.note_stores(to, 0, to.pointer_count());
        }
    }

    /// Overwrites `to` with the contents of `from`, if they have the same class and size.
    pub fn copy_contents(&mut self, from: Oop, to: Oop) -> bool {
        let shape = |object| self.header(object).map(|h| (h.class(), h.format(), self.slot_count(object)));
        let alike = shape(from).is_some() && shape(from) == shape(to);
        if alike && from != to {
            self.copy_body(from, to);
        }
        alike
    }

    /// Stops `object` from moving, or lets it again. A young object must first move to old space,
    /// which leaves a forwarder; the answer is where it is now.
    pub fn set_pinned(&mut self, mut object: Oop, pinned: bool) -> Oop {
        if pinned && self.is_young(object) {
            let header = object.header();
            let tenured = self.allocate_old(header.class(), header.format(), object.slot_count());
            tenured.set_header(header);
            self.copy_body(object, tenured);
            object.forward_to(tenured);
            if header.has(Header::KNOWN) {
                self.classes.follow_forwarders();
            }
            object = tenured;
        }
        self.set_flag(object, Header::PINNED, pinned);
        object
    }
}
