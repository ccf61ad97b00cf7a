//! The state that generated code shares with the VM. All of it is addressed from `nil`.

use std::cell::Cell;
use std::sync::atomic::{AtomicI32, AtomicU16, Ordering};

use crate::{ClassIndex, Oop};

/// Where `false` and `true` lie, in bytes from `nil`. These three never move.
pub const FALSE_OFFSET: i32 = 16;
pub const TRUE_OFFSET: i32 = 32;

/// Routines that generated code reaches through `Shared::stubs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stub {
    /// The receiver's class is not in the site.
    SendMiss,
    /// The stack limit tripped before a frame was built; the link names the routine.
    Interpret,
    /// Runs the full definition of the linked routine's primitive.
    Primitive,
    /// A guard has failed, or a loop's interrupt check or heat count has tripped. It saves every
    /// register, and the safepoint says which it was.
    Stop,
    /// A call returned into code that has been invalidated.
    Invalidated,
    /// Takes the place of a return when eden is full. The answer is in its register.
    CollectAndReturn,
    /// Performs a `Service` on the arguments that were pushed.
    Service,
}

impl Stub {
    pub const COUNT: usize = Stub::Service as usize + 1;

    pub const fn offset(self) -> i32 {
        crate::shared_offset!(stubs) + 8 * self as i32
    }
}

/// Work that compiled code hands to the VM, as a call with arguments on the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Service {
    /// closure, value
    NonLocalReturn,
    /// object, index: the object may be a context whose fields are in a frame.
    ReadField,
    /// object, index, value
    WriteField,
}

impl Service {
    pub const ALL: [Service; 3] = [Service::NonLocalReturn, Service::ReadField, Service::WriteField];
}

/// Ends at `nil`. The busiest fields come last, where a one-byte displacement reaches them.
#[repr(C)]
#[non_exhaustive]
pub struct Shared {
    /// The general and then the floating-point registers, while the top frame polls or exits.
    pub registers: [Cell<u64>; 32],
    /// What a failed primitive hands to its method.
    pub primitive_error: Cell<Oop>,
    /// Under stress, guards count this down and fail at zero.
    pub guards_until_stress: Cell<u64>,
    /// The stack pointer of a block activation that must not switch process.
    pub unswitchable: Cell<usize>,
    pub stubs: [Cell<usize>; Stub::COUNT],
    /// What the VM is busy with, for the profiler's signal handler.
    pub activity: AtomicI32,
    /// How far a 32-bit hash is shifted right to give a position in the global cache.
    pub global_cache_shift: Cell<u32>,
    /// The thread's own stack pointer while generated code runs.
    pub host_sp: Cell<usize>,
    /// The address of the class table's first entry.
    pub class_table: Cell<usize>,
    pub vm: Cell<usize>,
    /// The top frame, while the VM rather than Smalltalk code is running.
    pub sp: Cell<usize>,
    pub fp: Cell<usize>,
    /// Added to a slot's shifted address, gives the address of its card.
    pub card_bias: Cell<usize>,
    /// A remembered set that reaches this far asks for a scavenge.
    pub remembered_limit: Cell<usize>,
    pub remembered_top: Cell<usize>,
    /// The write barrier remembers a store of an object that lies below this.
    pub barrier_limit: Cell<usize>,
    pub false_object: Cell<Oop>,
    pub true_object: Cell<Oop>,
    pub eden_limit: Cell<usize>,
    pub eden_top: Cell<usize>,
    /// For the low half-word of a stack pointer, which is its offset in its segment. So one limit
    /// serves every segment, and switching process cannot race with a thread that trips it.
    pub stack_limit: AtomicU16,
}

impl Shared {
    /// A stack limit that every stack pointer is below.
    pub const TRIPPED: u16 = u16::MAX;
    pub const UNTRIPPED: u16 = crate::frame::HEADROOM as u16;

    #[inline(always)]
    pub fn is_tripped(&self, sp: usize) -> bool {
        Self::is_past(sp, self.stack_limit.load(Ordering::Relaxed))
    }

    /// Makes the next interrupt check fail.
    #[inline]
    pub fn trip(&self) {
        self.stack_limit.store(Self::TRIPPED, Ordering::Relaxed);
    }

    /// A limit is an offset in a segment.
    #[inline(always)]
    pub fn is_past(sp: usize, limit: u16) -> bool {
        sp as u16 <= limit
    }

    #[inline(always)]
    pub fn nil(&self) -> Oop {
        Oop::from_word(self.false_object.get().bits() - FALSE_OFFSET as u64)
    }
}

/// A field's offset from `nil`.
#[macro_export]
macro_rules! shared_offset {
    ($field:ident) => {
        std::mem::offset_of!($crate::shared::Shared, $field) as i32
            - size_of::<$crate::shared::Shared>() as i32
    };
}

/// A record of the record area: nothing but cells of plain numbers.
pub trait Record: sealed::Sealed {}
impl<T: sealed::Sealed> Record for T {}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Link {}
    impl Sealed for super::Site {}
    impl Sealed for super::Entry {}
    impl Sealed for super::BranchCounts {}
    impl Sealed for super::BlockChange {}
    impl<T: Sealed, const N: usize> Sealed for [T; N] {}
}

/// A method or a block that has run, named by the offset of its `Entry`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Default)]
#[repr(transparent)]
pub struct RoutineId(pub i32);

impl RoutineId {
    pub const NONE: RoutineId = RoutineId(0);
}

/// Where a send to one class goes. It is an entry of a site or of a global cache alike, and its
/// target is entered with the link's address in a register.
#[derive(Clone)]
#[repr(C, align(32))]
pub struct Link {
    /// In the block cache, the closure's start and argument count instead.
    pub class: Cell<ClassIndex>,
    pub routine: Cell<RoutineId>,
    pub target: Cell<usize>,
    /// In the block cache, the method instead.
    pub selector: Cell<Oop>,
    /// An inline answer or the offset of the slot that holds it; for `value`, the last block run;
    /// in the block cache, the closure's size; in the first link of a megamorphic site, the last class met.
    pub operand: Cell<i32>,
    /// How often a `value` has run another block than the last one.
    pub block_changes: Cell<u16>,
    pub argument_count: Cell<u16>,
}

impl Link {
    /// Set in `class` while the lookup has to be made again: the link then matches no receiver, but
    /// the site still knows that it has seen the class.
    pub const STALE: u32 = 1 << 31;

    /// `None` for a link that has never been used.
    #[inline]
    pub fn seen_class(&self) -> Option<ClassIndex> {
        Some(ClassIndex(self.class.get().0 & !Self::STALE)).filter(|&class| class != ClassIndex::FILLER)
    }
}

/// A send in compiled code: its inline cache, and what it has seen.
#[repr(C, align(64))]
pub struct Site {
    pub first: Link,
    /// Where the send calls: the first link's class check, the PIC search or the global probe.
    pub dispatch: Cell<usize>,
    /// The offset of the PIC's links, once there is more than one class.
    pub pic: Cell<i32>,
    /// The routine that holds the send, and its pc there.
    pub owner: Cell<RoutineId>,
    pub pc: Cell<u32>,
    /// Quick code has found two SmallIntegers for this arithmetic.
    pub has_met_integers: Cell<bool>,
    /// Bit `t` is set once arithmetic was sent with an argument of tag `t`.
    pub argument_tags: Cell<u8>,
    pub is_megamorphic: Cell<bool>,
    pub is_super: Cell<bool>,
    /// Quick code does this send itself when it finds SmallIntegers.
    pub is_arithmetic: Cell<bool>,
    /// It is on the list of the sites that a flush of everything has to visit.
    pub is_listed: Cell<bool>,
}

impl Site {
    pub const PIC_LINKS: usize = 6;

    /// The links that are searched: the first alone, or else the PIC's.
    #[inline]
    pub fn links<'records>(&'records self, records: &'records crate::RecordArea) -> &'records [Link] {
        match self.pic.get() {
            0 => std::slice::from_ref(&self.first),
            pic => records.get::<[Link; Self::PIC_LINKS]>(pic),
        }
    }
}

/// How often a conditional jump in quick code found `false` and `true`.
#[repr(C)]
pub struct BranchCounts(pub [Cell<u32>; 2]);

/// A link for `value`, by its offset, has run another block than its last one.
#[repr(C)]
pub struct BlockChange {
    pub link: Cell<i32>,
    pub routine: Cell<RoutineId>,
}

/// The way into a method or a block.
#[repr(C, align(64))]
pub struct Entry {
    /// For callers that know their callee. Its target runs the primitive, if there is one.
    pub link: Link,
    /// The compiled bytecodes, or zero.
    pub code: Cell<usize>,
    /// The function that defines the primitive.
    pub definition: Cell<usize>,
    pub method: Cell<Oop>,
    /// Counts down on activations, loops and samples; the routine moves up a tier at zero.
    pub heat: Cell<i32>,
    /// Activations of the quick code.
    pub activations: Cell<u32>,
    /// Activations in the interpreter.
    pub interpretations: Cell<u32>,
    pub index: Cell<u32>,
    /// The first bytecode, in bytes from the method's header.
    pub start: Cell<u32>,
    /// Where the VM's table has the primitive's definition, or zero.
    pub primitive: Cell<u16>,
    pub primitive_number: Cell<u16>,
    /// Temporaries that start as nil.
    pub local_count: Cell<u16>,
    pub copied_count: Cell<u16>,
    pub flags: Cell<u16>,
    /// The indexable slots of its contexts.
    pub context_size: Cell<u16>,
    /// `Body::shared`, for the interpreter.
    pub shared_temporaries: Cell<u64>,
}

impl Entry {
    pub const IS_SISTA: u16 = 1;
    pub const IS_BLOCK: u16 = 2;
    pub const IS_FULL_BLOCK: u16 = 4;
    /// Marked with primitive 198.
    pub const IS_UNWIND: u16 = 8;
    /// Marked with primitive 199.
    pub const IS_HANDLER: u16 = 16;
    /// Activating it never switches process.
    pub const IS_ATOMIC: u16 = 32;
    /// Its bytecodes failed verification.
    pub const IS_MALFORMED: u16 = 64;
    /// Its last temporary starts as the error code of its primitive.
    pub const WANTS_ERROR: u16 = 128;
    /// It only answers an instance variable.
    pub const IS_GETTER: u16 = 256;
    /// It has been chosen for compiling, so its interpreted loops look for code to move into.
    pub const IS_PICKED: u16 = 512;
    /// The image has changed its method since it was verified. It serves running frames only.
    pub const IS_RETIRED: u16 = 1024;
    pub const IS_BLOCK_CONTEXT: u16 = 1 << 14;
    /// It has met a receiver that lacks some of its instance variables, so it is never compiled.
    pub const HAS_SHORT_RECEIVERS: u16 = 1 << 15;

    #[inline(always)]
    pub fn has(&self, flags: u16) -> bool {
        self.flags.get() & flags != 0
    }

    pub fn set(&self, flags: u16, on: bool) {
        self.flags.set(if on { self.flags.get() | flags } else { self.flags.get() & !flags });
    }

    #[inline(always)]
    pub fn argument_count(&self) -> usize {
        self.link.argument_count.get() as usize
    }

    /// Whether a send has to go through the VM's table of primitives, if only to get an error code.
    #[inline(always)]
    pub fn tries_primitive(&self) -> bool {
        self.primitive.get() != 0 || self.has(Entry::WANTS_ERROR)
    }

    /// How many of the first values of its stack a married context holds. Without BlockContexts,
    /// those are the arguments.
    #[inline(always)]
    pub fn kept_by_context(&self) -> usize {
        match self.shared_temporaries.get() {
            // It pops its arguments.
            _ if self.has(Entry::IS_BLOCK_CONTEXT) => 0,
            0 => self.argument_count(),
            _ => self.argument_count() + self.local_count.get() as usize,
        }
    }
}
