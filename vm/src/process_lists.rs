//! The linked lists that processes wait in: semaphores, mutexes and the scheduler's own.
//!
//! The image may have put anything on one. A list ends at the first link that is no process.

use simoun_image::layout::{process, process_list};
use simoun_image::{Fields, Oop};

use crate::Vm;
use crate::cycles::CycleCheck;

pub type Process = Fields<{ process::LIST + 1 }>;
pub type ProcessList = Fields<{ process_list::LAST + 1 }>;

impl Vm {
    #[inline(always)]
    pub(crate) fn first_in(&self, list: ProcessList) -> Option<Process> {
        self.heap.fields(list.get(process_list::FIRST))
    }

    #[inline(always)]
    pub(crate) fn add_last(&mut self, list: ProcessList, link: Process) {
        let is_empty = list.get(process_list::FIRST) == self.heap.nil();
        let last: Option<Process> =
            if is_empty { None } else { self.heap.fields(list.get(process_list::LAST)) };
        match last {
            Some(last) => self.heap.set(last, process::NEXT_LINK, link.oop()),
            None => self.heap.set(list, process_list::FIRST, link.oop()),
        }
        self.heap.set(list, process_list::LAST, link.oop());
        self.heap.set(link, process::LIST, list.oop());
    }

    pub(crate) fn add_first(&mut self, list: ProcessList, link: Process) {
        match self.first_in(list) {
            Some(first) => self.heap.set(link, process::NEXT_LINK, first.oop()),
            None => self.heap.set(list, process_list::LAST, link.oop()),
        }
        self.heap.set(list, process_list::FIRST, link.oop());
        self.heap.set(link, process::LIST, list.oop());
    }

    #[inline(always)]
    pub(crate) fn remove_first(&mut self, list: ProcessList) -> Option<Process> {
        let first = self.first_in(list)?;
        self.unlink_after(list, None, first);
        Some(first)
    }

    /// Answers whether `link` was there.
    pub(crate) fn remove(&mut self, list: ProcessList, link: Process) -> bool {
        let (mut previous, mut next) = (None, self.first_in(list));
        let mut cycle = CycleCheck::new();
        while let Some(each) = next.filter(|&each| each != link) {
            if cycle.has_seen(each) {
                return false;
            }
            (previous, next) = (next, self.heap.fields(each.get(process::NEXT_LINK)));
        }
        next.inspect(|_| self.unlink_after(list, previous, link)).is_some()
    }

    #[inline(always)]
    fn unlink_after(&mut self, list: ProcessList, previous: Option<Process>, link: Process) {
        let (nil, last) = (self.heap.nil(), list.get(process_list::LAST));
        let is_last = last == link.oop() || self.heap.follow(last) == link.oop();
        let next: Oop = if is_last { nil } else { link.get(process::NEXT_LINK) };
        match previous {
            Some(previous) => self.heap.set(previous, process::NEXT_LINK, next),
            None => self.heap.set(list, process_list::FIRST, next),
        }
        if is_last {
            self.heap.set(list, process_list::LAST, previous.map_or(nil, Fields::oop));
        }
        self.heap.set(link, process::NEXT_LINK, nil);
    }
}
