//! The write barrier, and the remembered set that it fills. `compiler/src/x64/objects.rs` emits the same.
//!
//! A store into an old object is remembered if the value is below `Shared::barrier_limit`. That is `nil`,
//! so that only young values count, except while old space is being marked.
//!
//! An entry of the set is an object, and stands for its first slots. For any later slot it is the slot's
//! address plus one, and then the object, and stands for the slot's card.

use std::ops::Range;

use crate::address::Address;
use crate::space::{CARD_SHIFT, UNCARDED_SLOTS, card};
use crate::{Header, Heap, Oop};

/// Some slots of an old object. It need not have them all, and they need not all hold oops.
#[derive(Clone)]
pub(crate) struct Slots {
    pub object: Oop,
    pub range: Range<usize>,
}

impl Slots {
    pub fn all(object: Oop) -> Slots {
        Slots { object, range: 0..object.pointer_count() }
    }

    #[inline(always)]
    pub fn prefetch(&self) {
        self.object.address().prefetch();
        self.object.slot(self.range.start).prefetch();
    }
}

impl Heap {
    #[inline(always)]
    pub(crate) fn note_store(&mut self, object: Oop, index: usize, value: Oop) {
        if !self.is_young(object)
            && !value.is_immediate()
            && (value.bits() as usize) < self.shared().barrier_limit.get()
        {
            self.remember(object, index, value);
        }
    }

    #[inline]
    pub(crate) fn note_stores(&mut self, object: Oop, start: usize, count: usize) {
        if !self.is_young(object) {
            self.note_stores_into_old(object, start..start + count);
        }
    }

    fn note_stores_into_old(&mut self, object: Oop, range: Range<usize>) {
        const MANY: usize = 1 << 12;
        if range.len() < MANY || !self.is_marking() {
            return range.for_each(|index| self.note_store(object, index, object.slot(index).oop()));
        }
        // The marker can take its time over these, and a scavenge cannot.
        range.clone().for_each(|index| self.remember_if_young(object, index, object.slot(index).oop()));
        self.with_marking(|marking, heap| marking.rescan_all(heap, &[Slots { object, range }]));
        self.request_collection();
    }

    #[inline(always)]
    pub(crate) fn remember_if_young(&mut self, object: Oop, index: usize, value: Oop) {
        if self.is_young(value) && !self.is_young(object) {
            self.remember(object, index, value);
        }
    }

    #[inline]
    fn remember(&mut self, object: Oop, index: usize, value: Oop) {
        if index < UNCARDED_SLOTS {
            if object.header().has(Header::REMEMBERED) {
                return;
            }
            object.set_header(object.header().with(Header::REMEMBERED, true));
        } else {
            let flags =
                if self.is_young(value) { card::REMEMBERED } else { card::REMEMBERED | card::HAS_OLD };
            let card = self.space.card(object.slot(index));
            if std::mem::replace(card, *card | flags) != 0 {
                return;
            }
            self.add_to_remembered_set(object.slot(index).0 as u64 + 1);
        }
        self.add_to_remembered_set(object.bits());
        if self.remembers_too_much() {
            self.trip();
        }
    }

    #[inline(always)]
    fn add_to_remembered_set(&mut self, word: u64) {
        let top = &self.shared().remembered_top;
        Address(top.get()).write(word);
        top.set(top.get() + 8);
    }

    /// A scavenge would take too long if the set grew any further.
    #[inline]
    pub(crate) fn remembers_too_much(&self) -> bool {
        self.shared().remembered_top.get() >= self.shared().remembered_limit.get()
    }

    pub(crate) fn remembered(&self) -> impl Iterator<Item = Slots> {
        const CARD_BYTES: usize = 1 << CARD_SHIFT;
        let mut words = self.space.remembered.slice::<Oop>(self.remembered_counts().0).iter().copied();
        std::iter::from_fn(move || match words.next()? {
            slot if slot.is_immediate() => {
                let (card, object) = (Address(slot.bits() as usize & !(CARD_BYTES - 1)), words.next()?);
                let first = (card - object.slot(0)) / 8;
                Some(Slots { object, range: first.max(UNCARDED_SLOTS)..first + CARD_BYTES / 8 })
            }
            object => Some(Slots { object, range: 0..UNCARDED_SLOTS }),
        })
    }

    /// Empties the set. Each entry must be given to `forget` before its slots are stored into.
    pub(crate) fn take_remembered(&mut self, entries: &mut Vec<Slots>) {
        entries.clear();
        entries.extend(self.remembered());
        self.shared().remembered_top.set(self.space.remembered.0);
    }

    /// Answers whether an old object may have been stored there.
    #[inline(always)]
    pub(crate) fn forget(&mut self, Slots { object, range }: &Slots) -> bool {
        if range.start > 0 {
            return std::mem::take(self.space.card(object.slot(range.start))) & card::HAS_OLD != 0;
        }
        object.set_header(object.header().with(Header::REMEMBERED, false));
        true
    }

    pub(crate) fn is_remembered(&self, object: Oop, index: usize) -> bool {
        match index {
            ..UNCARDED_SLOTS => object.header().has(Header::REMEMBERED),
            _ => self.space.is_card_marked(object.slot(index)),
        }
    }
}
