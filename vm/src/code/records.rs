//! The records that generated code shares with the VM: entries, send sites, caches and branch counts.
//! A freed record is reused only for one of the same type, so a stale offset still names a record of
//! that type.
#![allow(unsafe_code)]

use std::any::TypeId;

use rustc_hash::FxHashMap;
use simoun_image::RecordArea;
use simoun_image::shared::{Entry, Record, RoutineId};

const BATCH_BYTES: usize = 64;
/// Only a large program has more records than this, and it can afford huge pages for the rest.
const BYTES_ON_SMALL_PAGES: i32 = 4 << 20;

pub struct Records {
    area: RecordArea,
    next: i32,
    free: FxHashMap<TypeId, Vec<i32>>,
}

impl std::ops::Deref for Records {
    type Target = RecordArea;

    #[inline(always)]
    fn deref(&self) -> &RecordArea {
        &self.area
    }
}

impl Records {
    pub fn new(area: RecordArea) -> Records {
        Records { next: area.offsets().start, free: FxHashMap::default(), area }
    }

    #[inline(always)]
    pub fn entry(&self, id: RoutineId) -> &Entry {
        // SAFETY: the VM only has ids that `allocate` has answered for an entry.
        unsafe { self.area.get_unchecked(id.0) }
    }

    /// A new record is all zeroes, and a reused one is as it was left.
    pub fn allocate<T: Record + 'static>(&mut self) -> i32 {
        self.free.get_mut(&TypeId::of::<T>()).and_then(Vec::pop).unwrap_or_else(|| {
            // A small record by itself would be padded to the alignment of the next.
            let count = (BATCH_BYTES / size_of::<T>()).max(1);
            let first = self.reserve::<T>(count);
            (1..count).rev().for_each(|index| self.free::<T>(first + (index * size_of::<T>()) as i32));
            first
        })
    }

    /// Call it once all the tables have been reserved.
    pub fn expect_growth(&self) {
        self.area.renew_with_huge_pages(self.next.saturating_add(BYTES_ON_SMALL_PAGES)..RecordArea::END);
    }

    /// That many new records in a row.
    pub fn reserve<T: Record>(&mut self, count: usize) -> i32 {
        let offset = (self.next + align_of::<T>() as i32 - 1) & -(align_of::<T>() as i32);
        self.next = offset + (count * size_of::<T>()) as i32;
        assert!(self.next <= RecordArea::END, "more live methods than the record area can hold");
        offset
    }

    pub fn free<T: Record + 'static>(&mut self, offset: i32) {
        self.free.entry(TypeId::of::<T>()).or_default().push(offset);
    }
}
