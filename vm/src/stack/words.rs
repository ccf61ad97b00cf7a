//! The words of a Smalltalk stack.
//!
//! The invariant behind each block: a `Word` lies in the stack zone, which outlives every frame.
#![allow(unsafe_code)]

use simoun_image::Oop;
use simoun_image::shared::RoutineId;

/// The address of a word on a Smalltalk stack.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
#[repr(transparent)]
pub struct Word(pub usize);

impl Word {
    #[inline(always)]
    pub fn at(self, words: isize) -> Word {
        Word(self.0.wrapping_add_signed(8 * words))
    }

    #[inline(always)]
    pub fn get(self) -> usize {
        // SAFETY: the module's invariant.
        unsafe { *(self.0 as *const usize) }
    }

    #[inline(always)]
    pub fn set(self, value: usize) {
        // SAFETY: the module's invariant.
        unsafe { *(self.0 as *mut usize) = value }
    }

    #[inline(always)]
    pub fn oop(self) -> Oop {
        oop_in_frame(self.get() as u64)
    }

    #[inline(always)]
    pub fn set_oop(self, oop: Oop) {
        self.set(oop.bits() as usize);
    }

    #[inline(always)]
    pub fn push(&mut self, value: usize) {
        *self = self.at(-1);
        self.set(value);
    }

    #[inline(always)]
    pub fn push_oop(&mut self, oop: Oop) {
        self.push(oop.bits() as usize);
    }

    /// Word by word, because the words have just been written and wider reads would have to wait.
    pub fn copy_to(self, destination: Word, bytes: usize) {
        (0..bytes as isize / 8)
            .for_each(|index| destination.at(index).set(std::hint::black_box(self.at(index).get())));
    }
}

/// For what a frame's layout or its map says is an oop.
#[inline(always)]
pub(super) fn oop_in_frame(bits: u64) -> Oop {
    // SAFETY: collections bring all of those up to date.
    unsafe { Oop::from_raw(bits) }
}

/// The receiver and the arguments of a send, where the sender pushed them.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Arguments {
    last: Word,
    count: u32,
    /// The method whose primitive is running.
    pub(crate) routine: RoutineId,
}

impl Arguments {
    /// The return address is at `sp`.
    #[inline(always)]
    pub(crate) fn below(sp: Word, count: usize, routine: RoutineId) -> Arguments {
        Arguments { last: sp.at(1), count: count as u32, routine }
    }

    /// Not counting the receiver.
    #[inline(always)]
    pub fn count(self) -> usize {
        self.count as usize
    }

    /// The last argument is at depth zero, and the receiver is deepest.
    #[inline(always)]
    pub fn from_last(self, depth: usize) -> Option<Oop> {
        (depth <= self.count()).then(|| self.last.at(depth as isize).oop())
    }

    #[inline(always)]
    pub fn receiver(self) -> Oop {
        self.last.at(self.count as isize).oop()
    }

    /// The receiver, then the arguments. They may be forwarders.
    #[inline(always)]
    pub fn all(self) -> impl ExactSizeIterator<Item = Oop> {
        (0..self.count as isize + 1).rev().map(move |depth| self.last.at(depth).oop())
    }
}
