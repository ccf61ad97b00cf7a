//! What the image knows types, definitions, workers and callbacks by. It takes a handle for an address,
//! but never reads through one. So each is just a number, and a stale one makes a primitive fail.

use rustc_hash::FxHashMap;
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure};

use crate::ffi::{HANDLE_SLOT, address_in};
use crate::objects::overwrite;

/// No number is used twice, and none is null.
pub struct Handles<T> {
    latest: usize,
    all: FxHashMap<usize, T>,
}

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Handles { latest: 0, all: FxHashMap::default() }
    }
}

impl<T> Handles<T> {
    /// The handle that `add` will answer.
    pub fn next(&self) -> usize {
        self.latest + 1
    }

    pub fn add(&mut self, value: T) -> usize {
        self.latest = self.next();
        self.all.insert(self.latest, value);
        self.latest
    }

    #[inline]
    pub fn get(&self, handle: usize) -> Answer<&T> {
        self.all.get(&handle).ok_or(Failure::BadArgument)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.all.values_mut()
    }

    pub fn remove(&mut self, handle: usize) -> Answer<T> {
        self.all.remove(&handle).ok_or(Failure::BadArgument)
    }

    /// Adds `value`, and makes it what `owner` stands for.
    pub fn attach(&mut self, heap: &mut Heap, owner: Oop, value: T) -> Answer<()> {
        set_handle(heap, owner, self.next())?;
        self.add(value);
        Ok(())
    }

    /// Removes what `owner` stands for, and leaves its handle null.
    pub fn detach(&mut self, heap: &mut Heap, owner: Oop) -> Answer<T> {
        let handle = handle_of(heap, owner)?;
        self.get(handle)?;
        set_handle(heap, owner, 0)?;
        self.remove(handle)
    }
}

/// What an ExternalAddress holds.
#[inline]
pub fn address(heap: &Heap, object: Oop) -> Answer<usize> {
    address_in(heap, heap.follow(object)).ok_or(Failure::BadArgument)
}

pub fn set_address(heap: &mut Heap, object: Oop, value: usize) -> Answer<()> {
    address(heap, object)?;
    overwrite(heap, heap.follow(object), &value.to_ne_bytes())
}

#[inline]
pub fn handle_of(heap: &Heap, owner: Oop) -> Answer<usize> {
    address(heap, heap.fetch(heap.follow(owner), HANDLE_SLOT))
}

pub fn set_handle(heap: &mut Heap, owner: Oop, handle: usize) -> Answer<()> {
    set_address(heap, heap.fetch(owner, HANDLE_SLOT), handle)
}
