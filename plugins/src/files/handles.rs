//! Handles on things outside the heap. A handle is a ByteArray that holds a key and a random
//! session number, so one that is forged, closed, or saved by an earlier run names nothing.

use std::hash::{BuildHasher, RandomState};

use rustc_hash::FxHashMap;
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure};

pub struct Handles<T> {
    session: u64,
    last_key: u64,
    open: FxHashMap<u64, T>,
}

/// Keys below this are chosen by the caller.
const FIRST_ASSIGNED_KEY: u64 = 3;

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Handles {
            session: RandomState::new().hash_one(()),
            last_key: FIRST_ASSIGNED_KEY - 1,
            open: FxHashMap::default(),
        }
    }
}

impl<T> Handles<T> {
    pub fn insert(&mut self, heap: &mut Heap, value: T) -> Oop {
        self.last_key += 1;
        self.open.insert(self.last_key, value);
        self.handle(heap, self.last_key)
    }

    /// Another handle on a standard stream, which is opened if need be.
    pub fn standard(&mut self, heap: &mut Heap, key: u64, open: impl FnOnce() -> Option<T>) -> Option<Oop> {
        if let std::collections::hash_map::Entry::Vacant(entry) = self.open.entry(key) {
            entry.insert(open()?);
        }
        Some(self.handle(heap, key))
    }

    /// As long as other VMs make them, so that those find a saved one stale rather than malformed.
    /// The word in the middle is left for a file's C stream.
    fn handle(&self, heap: &mut Heap, key: u64) -> Oop {
        heap.new_byte_array(bytemuck::bytes_of(&[self.session, 0, key]))
    }

    pub fn key(&self, heap: &Heap, handle: Oop) -> Answer<u64> {
        match heap.bits::<u64>(handle) {
            Some(&[session, _, key]) if session == self.session => Ok(key),
            Some(&[_, _, _]) => Err(Failure::Generic),
            _ => Err(Failure::BadArgument),
        }
    }

    pub fn get(&mut self, heap: &Heap, handle: Oop) -> Answer<&mut T> {
        self.open.get_mut(&self.key(heap, handle)?).ok_or(Failure::Generic)
    }

    #[cfg(feature = "tls")]
    pub fn at_key(&mut self, key: u64) -> Option<&mut T> {
        self.open.get_mut(&key)
    }

    /// Whether this run made the handle, and has since closed it.
    pub fn is_closed(&self, heap: &Heap, handle: Oop) -> bool {
        self.key(heap, handle).is_ok_and(|key| key <= self.last_key && !self.open.contains_key(&key))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.open.values_mut()
    }

    pub fn remove_where(&mut self, is_it: impl Fn(&T) -> bool) -> Option<T> {
        self.open.extract_if(|_, value| is_it(value)).next().map(|(_, value)| value)
    }

    pub fn remove(&mut self, heap: &Heap, handle: Oop) -> Answer<T> {
        self.open.remove(&self.key(heap, handle)?).ok_or(Failure::Generic)
    }
}
