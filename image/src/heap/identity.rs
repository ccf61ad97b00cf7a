//! Identity hashes and `become:`, which leaves forwarders rather than scan the heap.
#![allow(unsafe_code)]

use crate::{Format, Header, Heap, Oop};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Become {
    /// References swap, and each keeps its hash.
    TwoWay,
    OneWay {
        copy_hash: bool,
    },
    /// One way, into a copy that first takes the object's present body, if it has the same size.
    Move,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BecomeError {
    /// An immediate, `nil`, `true` or `false` would have to change.
    Inappropriate,
    ReadOnly,
    Pinned,
}

impl Heap {
    /// Assigned on first use. Immediates have none here: the image computes theirs.
    #[inline]
    pub fn identity_hash(&mut self, oop: Oop) -> Option<u32> {
        while self.header(oop)?.hash() == 0 {
            self.hash_seed ^= self.hash_seed << 13;
            self.hash_seed ^= self.hash_seed >> 17;
            self.hash_seed ^= self.hash_seed << 5;
            self.set_identity_hash(oop, self.hash_seed & self.dialect.hash_mask());
        }
        Some(oop.header().hash())
    }

    pub fn set_identity_hash(&mut self, oop: Oop, hash: u32) {
        if let Some(header) = self.header(oop) {
            oop.set_header(header.with_hash(hash & Header::HASH_MASK as u32));
        }
    }

    /// Checks every pair, so that a refused `become:` changes nothing.
    pub fn check_become(&self, pairs: &[(Oop, Oop)], how: Become) -> Result<(), BecomeError> {
        let check = |oop: Oop| match self.header(oop) {
            None => Err(BecomeError::Inappropriate),
            Some(_) if (self.nil()..=self.boolean(true)).contains(&oop) => Err(BecomeError::Inappropriate),
            Some(header) if header.has(Header::PINNED) => Err(BecomeError::Pinned),
            Some(header) if header.has(Header::READ_ONLY) => Err(BecomeError::ReadOnly),
            Some(_) => Ok(()),
        };
        pairs.iter().try_for_each(|&(from, to)| {
            check(from)?;
            match how {
                Become::TwoWay => check(to),
                Become::OneWay { copy_hash } if to.is_immediate() => {
                    let is_class = self.index_of_class(from).is_some();
                    if copy_hash || is_class { Err(BecomeError::Inappropriate) } else { Ok(()) }
                }
                Become::OneWay { .. } | Become::Move => Ok(()),
            }
        })
    }

    /// The pairs have passed `check_become`.
    pub fn exchange_identities(&mut self, pairs: &[(Oop, Oop)], how: Become) {
        let involves_known =
            pairs.iter().any(|&(a, b)| self.has_flag(a, Header::KNOWN) || self.has_flag(b, Header::KNOWN));
        for &(from, to) in pairs {
            let (from, to) = (from.followed(), to.followed());
            match how {
                _ if from == to || from.is_immediate() => {}
                Become::TwoWay if from.slot_count() == to.slot_count() => self.swap_bodies(from, to),
                Become::TwoWay => {
                    let (new_from, new_to) = (self.copy_as(to, from), self.copy_as(from, to));
                    self.forward(from, new_from);
                    self.forward(to, new_to);
                }
                Become::Move => {
                    self.copy_contents(from, to);
                    self.set_identity_hash(to, from.header().hash());
                    self.forward(from, to);
                }
                Become::OneWay { copy_hash } => {
                    if copy_hash && !(self.nil()..=self.boolean(true)).contains(&to) {
                        self.set_identity_hash(to, from.header().hash());
                    }
                    self.forward(from, to);
                }
            }
        }
        if involves_known {
            self.classes.follow_forwarders();
        }
    }

    /// The old forwarders that may lead to a young object.
    pub fn remembered_forwarders(&self) -> impl Iterator<Item = Oop> {
        self.remembered().map(|slots| slots.object).filter(|object| object.header().is_forwarder())
    }

    /// A copy of `contents` that has the hash of `identity`.
    fn copy_as(&mut self, contents: Oop, identity: Oop) -> Oop {
        let copy = self.shallow_copy(contents);
        self.set_identity_hash(copy, identity.header().hash());
        copy
    }

    fn forward(&mut self, from: Oop, to: Oop) {
        from.forward_to(to);
        debug_assert_eq!(from.header().format(), Format::FORWARDER);
        self.note_store(from, 0, to);
    }

    fn swap_bodies(&mut self, a: Oop, b: Oop) {
        let (of_a, of_b, slots) = (a.header(), b.header(), a.slot_count());
        a.set_header(of_a.with_class(of_b.class()).with_format(of_b.format()));
        b.set_header(of_b.with_class(of_a.class()).with_format(of_a.format()));
        // SAFETY: they are two objects of this many slots.
        unsafe { a.slot(0).slice_mut::<u64>(slots).swap_with_slice(b.slot(0).slice_mut(slots)) };
        for object in [a, b] {
            self.note_new_class(object);
            self.note_stores(object, 0, object.pointer_count());
        }
    }
}
