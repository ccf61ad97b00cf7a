//! The ephemerons whose keys are not marked yet. A key has `Header::AWAITED` set, so marking it finds
//! its ephemerons, and a chain of any length takes linear time.

use rustc_hash::FxHashMap;

use crate::{Header, Oop};

/// Growing one table of a million keys would be a long stop.
const TABLES: usize = 64;

struct Waiter {
    /// `None` once it has been released.
    ephemeron: Option<Oop>,
    /// The one that came before it with the same key.
    previous: Option<u32>,
}

#[derive(Default)]
pub struct Waiting {
    waiters: Vec<Waiter>,
    /// The last waiter for each key.
    tables: Vec<FxHashMap<Oop, u32>>,
}

impl Waiting {
    fn table_for(&mut self, key: Oop) -> &mut FxHashMap<Oop, u32> {
        self.tables.resize_with(TABLES, FxHashMap::default);
        &mut self.tables[(key.bits() >> 12) as usize % TABLES]
    }

    pub fn add(&mut self, ephemeron: Oop, key: Oop) {
        key.set_header(key.header().with(Header::AWAITED, true));
        let position = self.waiters.len() as u32;
        let previous = self.table_for(key).insert(key, position);
        self.waiters.push(Waiter { ephemeron: Some(ephemeron), previous });
    }

    /// Takes out those that waited for `key`.
    pub fn release(&mut self, key: Oop) -> impl Iterator<Item = Oop> {
        key.set_header(key.header().with(Header::AWAITED, false));
        let mut next = self.table_for(key).remove(&key);
        std::iter::from_fn(move || {
            let waiter = &mut self.waiters[next? as usize];
            next = waiter.previous;
            waiter.ephemeron.take()
        })
    }

    pub fn all(&self) -> impl Iterator<Item = Oop> {
        self.waiters.iter().filter_map(|waiter| waiter.ephemeron)
    }
}
