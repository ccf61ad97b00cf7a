//! How many objects of each class there are, and their bytes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use rustc_hash::FxHashMap;
use simoun_image::{ClassIndex, Heap, Oop};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    pub objects: u64,
    pub bytes: u64,
}

impl std::ops::AddAssign for Count {
    fn add_assign(&mut self, other: Count) {
        *self = Count { objects: self.objects + other.objects, bytes: self.bytes + other.bytes };
    }
}

/// By the class's name.
#[derive(Default)]
pub struct Census(pub BTreeMap<String, Count>);

/// A census while it is being taken, by class index.
#[derive(Clone, Default)]
pub(super) struct Counting(FxHashMap<u32, Count>);

impl Counting {
    #[inline]
    pub fn add(&mut self, heap: &Heap, object: Oop) {
        *self.0.entry(heap.class_index(object).0).or_default() +=
            Count { objects: 1, bytes: heap.footprint(object) as u64 };
    }

    pub fn finish(self, heap: &Heap) -> Census {
        let mut census = Census::default();
        for (index, count) in self.0 {
            *census.0.entry(heap.class_name(heap.class_at(ClassIndex(index)))).or_default() += count;
        }
        census
    }
}

impl Census {
    /// Dead objects that have not been collected yet count too.
    pub fn of(heap: &Heap) -> Census {
        let mut counting = Counting::default();
        heap.objects().for_each(|object| counting.add(heap, object));
        counting.finish(heap)
    }

    pub fn total(&self) -> Count {
        let mut total = Count::default();
        self.0.values().for_each(|&count| total += count);
        total
    }

    /// Most bytes first.
    pub fn ranked(&self) -> Vec<(&str, Count)> {
        let mut classes: Vec<_> = self.0.iter().map(|(name, &count)| (name.as_str(), count)).collect();
        classes.sort_by_key(|(_, count)| Reverse(count.bytes));
        classes
    }

    pub fn table(&self, rows: usize) -> String {
        let mut text = format!("{:<36} {:>10} {:>12}\n", "Largest classes", "instances", "bytes");
        for (name, Count { objects, bytes }) in self.ranked().into_iter().take(rows) {
            _ = writeln!(text, "  {name:<34} {objects:>10} {bytes:>12}");
        }
        text
    }
}
