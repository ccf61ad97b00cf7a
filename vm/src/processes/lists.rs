//! The linked lists that processes wait in: semaphores, mutexes and the scheduler's own.
//!
//! The image may have put anything on one. A list ends at the first link that is no process.

use simoun_image::layout::{process, process_list};
use simoun_image::{Fields, Heap, Oop};

use crate::common::CircleCheck;

pub type Process = Fields<{ process::LIST + 1 }>;

#[derive(Clone, Copy)]
pub struct ProcessList(pub Fields<{ process_list::LAST + 1 }>);

impl ProcessList {
    /// `None` for an object that is too small to be one.
    #[inline(always)]
    pub fn of(heap: &Heap, list: Oop) -> Option<ProcessList> {
        heap.fields(list).map(ProcessList)
    }

    #[inline(always)]
    pub fn first(self, heap: &Heap) -> Option<Process> {
        heap.fields(self.0.get(process_list::FIRST))
    }

    #[inline(always)]
    pub fn add_last(self, heap: &mut Heap, link: Process) {
        let is_empty = self.0.get(process_list::FIRST) == heap.nil();
        let last: Option<Process> = if is_empty { None } else { heap.fields(self.0.get(process_list::LAST)) };
        match last {
            Some(last) => heap.set(last, process::NEXT_LINK, link.oop()),
            None => heap.set(self.0, process_list::FIRST, link.oop()),
        }
        heap.set(self.0, process_list::LAST, link.oop());
        heap.set(link, process::LIST, self.0.oop());
    }

    pub fn add_first(self, heap: &mut Heap, link: Process) {
        match self.first(heap) {
            Some(first) => heap.set(link, process::NEXT_LINK, first.oop()),
            None => heap.set(self.0, process_list::LAST, link.oop()),
        }
        heap.set(self.0, process_list::FIRST, link.oop());
        heap.set(link, process::LIST, self.0.oop());
    }

    #[inline(always)]
    pub fn remove_first(self, heap: &mut Heap) -> Option<Process> {
        let first = self.first(heap)?;
        self.unlink_after(heap, None, first);
        Some(first)
    }

    /// Answers whether `link` was there.
    pub fn remove(self, heap: &mut Heap, link: Process) -> bool {
        let (mut previous, mut next) = (None, self.first(heap));
        let mut cycle = CircleCheck::new();
        while let Some(each) = next.filter(|&each| each != link) {
            if cycle.has_seen(each) {
                return false;
            }
            (previous, next) = (next, heap.fields(each.get(process::NEXT_LINK)));
        }
        next.inspect(|_| self.unlink_after(heap, previous, link)).is_some()
    }

    #[inline(always)]
    fn unlink_after(self, heap: &mut Heap, previous: Option<Process>, link: Process) {
        let (nil, last) = (heap.nil(), self.0.get(process_list::LAST));
        let is_last = last == link.oop() || heap.follow(last) == link.oop();
        let next: Oop = if is_last { nil } else { link.get(process::NEXT_LINK) };
        match previous {
            Some(previous) => heap.set(previous, process::NEXT_LINK, next),
            None => heap.set(self.0, process_list::FIRST, next),
        }
        if is_last {
            heap.set(self.0, process_list::LAST, previous.map_or(nil, Fields::oop));
        }
        heap.set(link, process::NEXT_LINK, nil);
    }

    /// The process that a signal to this semaphore is for. If none is waiting, it keeps the signal.
    #[inline(always)]
    pub fn release_waiter(self, heap: &mut Heap) -> Option<Process> {
        let (waiter, semaphore) = (self.remove_first(heap), self.0.oop());
        if waiter.is_none()
            && let Some(excess) = heap.field(semaphore, process_list::EXCESS_SIGNALS).as_small()
        {
            heap.store(semaphore, process_list::EXCESS_SIGNALS, Oop::small(excess + 1));
        }
        waiter
    }
}
