//! Objects whose bytes C has the address of, for the length of one call.
//!
//! A callback may collect. An old object is pinned when the first one comes. A young one cannot be
//! pinned where it is, so C is given a copy, which is kept in step whenever control changes hands.

use simoun_image::{Header, Heap, Oop};
use simoun_vm::plugin::{Proxy, Root};
use smallvec::SmallVec;

#[derive(Default)]
pub struct Loans(SmallVec<[Loan; 2]>);

struct Loan {
    /// Stale during a callback, and only then is there a root.
    object: Oop,
    root: Option<Root>,
    terms: Terms,
}

enum Terms {
    InPlace { must_unpin: bool },
    Copied(Duplicate),
}

struct Duplicate {
    /// In words, to be aligned as the object is. Zeroes follow the bytes, to end a string.
    words: Vec<u64>,
    size: usize,
    /// What the object held when the callback began.
    before: Vec<u8>,
}

impl Duplicate {
    #[inline(always)]
    fn of(bytes: &[u8]) -> Duplicate {
        let (whole, rest) = bytes.as_chunks();
        let last = rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        let mut words = Vec::with_capacity(whole.len() + 1);
        words.extend(whole.iter().map(|&word| u64::from_le_bytes(word)));
        words.push(last);
        Duplicate { words, size: bytes.len(), before: Vec::new() }
    }

    fn bytes(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.size]
    }

    fn write_to(&mut self, heap: &mut Heap, object: Oop) {
        if let Some(bytes) = heap.bits_mut::<u8>(object).filter(|bytes| bytes.len() == self.size) {
            bytes.copy_from_slice(self.bytes());
        }
    }

    /// Takes only what has changed, because the callback may also have written through C's pointer.
    fn take_changes(&mut self, now: &[u8]) {
        if now != self.before {
            let copy = bytemuck::cast_slice_mut::<_, u8>(&mut self.words);
            for ((byte, &now), _) in
                copy.iter_mut().zip(now).zip(&self.before).filter(|((_, now), before)| now != before)
            {
                *byte = now;
            }
        }
    }
}

impl Loans {
    /// The address for C to use. `None` unless the object has bits that may be written.
    #[inline]
    pub fn lend(&mut self, heap: &mut Heap, object: Oop) -> Option<usize> {
        let is_young = heap.is_young(object);
        let bytes = heap.bits_mut::<u8>(object)?;
        Some(if super::is_expected() { self.note(object, bytes, is_young) } else { address_of(bytes) })
    }

    fn note(&mut self, object: Oop, bytes: &mut [u8], is_young: bool) -> usize {
        let place = self.0.iter().position(|loan| loan.object == object).unwrap_or_else(|| {
            let place = self.0.len();
            self.0.push(Loan { object, root: None, terms: Terms::InPlace { must_unpin: false } });
            // Made where it is to stay: moving a Duplicate that has just been written stalls the processor.
            if is_young {
                self.0[place].terms = Terms::Copied(Duplicate::of(bytes));
            }
            place
        });
        match &mut self.0[place].terms {
            Terms::InPlace { .. } => address_of(bytes),
            Terms::Copied(copy) => address_of(copy.bytes()),
        }
    }

    pub(super) fn before_callback(&mut self, vm: &mut Proxy) {
        for Loan { object, root, terms } in &mut self.0 {
            match terms {
                Terms::InPlace { .. } if vm.heap().has_flag(*object, Header::PINNED) => {}
                // Only `become:` in an earlier callback can have made it young.
                Terms::InPlace { .. } if vm.heap().is_young(*object) => {}
                Terms::InPlace { must_unpin } => {
                    vm.heap_mut().set_pinned(*object, true);
                    *must_unpin = true;
                }
                Terms::Copied(copy) => {
                    copy.write_to(vm.heap_mut(), *object);
                    vm.heap().bits(*object).unwrap_or_default().clone_into(&mut copy.before);
                }
            }
            *root = Some(vm.hold(*object));
        }
    }

    pub(super) fn after_callback(&mut self, vm: &mut Proxy) {
        for Loan { object, root, terms } in &mut self.0 {
            *object = vm.release(root.take().expect("it was held before the callback"));
            if let Terms::Copied(copy) = terms {
                copy.take_changes(vm.heap().bits(*object).unwrap_or_default());
            }
        }
    }

    pub(super) fn end(&mut self, vm: &mut Proxy) {
        for Loan { object, terms, .. } in &mut self.0 {
            match terms {
                Terms::InPlace { must_unpin: false } => {}
                Terms::InPlace { must_unpin: true } => _ = vm.heap_mut().set_pinned(*object, false),
                Terms::Copied(copy) => copy.write_to(vm.heap_mut(), *object),
            }
        }
    }

    /// What to tell the image of an address that the call has answered, which may be inside a copy.
    #[inline]
    pub fn lasting_address(&self, heap: &Heap, address: usize) -> usize {
        let in_object = |loan: &Loan| {
            let Terms::Copied(copy) = &loan.terms else { return None };
            let offset = address.checked_sub(copy.words.as_ptr().addr()).filter(|&it| it <= copy.size)?;
            Some(heap.bits::<u8>(loan.object)?.as_ptr().expose_provenance() + offset)
        };
        self.0.iter().find_map(in_object).unwrap_or(address)
    }
}

fn address_of(bytes: &mut [u8]) -> usize {
    bytes.as_mut_ptr().expose_provenance()
}
