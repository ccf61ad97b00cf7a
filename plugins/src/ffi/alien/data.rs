//! Where an Alien's data is.
//!
//! An Alien is bytes, and its first word is a size. If that is positive, the data follows. Otherwise
//! the second word is the data's address, and the size is negated, or is zero for "not known".

use simoun_image::layout::Special;
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure};

use super::WORD;
use crate::ffi::{is_kind_of, memory};
use crate::objects::range;

#[derive(Clone, Copy)]
pub enum Data {
    /// In the bytes of an object.
    Inside {
        object: Oop,
        offset: usize,
        size: usize,
    },
    Outside {
        address: usize,
        size: Option<usize>,
    },
}

#[inline]
pub fn is_alien(heap: &Heap, object: Oop) -> bool {
    is_kind_of(heap, object, Special::ClassAlien)
}

/// Word 0 is the size, and word 1 the address.
#[inline]
pub fn word(heap: &Heap, alien: Oop, index: usize) -> Answer<usize> {
    let bytes = heap.bytes(alien).and_then(|bytes| bytes.get(index * WORD..)?.first_chunk());
    bytes.map(|&bytes| usize::from_le_bytes(bytes)).ok_or(Failure::BadReceiver)
}

impl Data {
    #[inline]
    pub fn of(heap: &Heap, alien: Oop) -> Answer<Data> {
        let fields = heap.bytes(alien).and_then(<[u8]>::split_first_chunk);
        let (&size, rest) = fields.ok_or(Failure::BadReceiver)?;
        let size = isize::from_le_bytes(size);
        Ok(if size > 0 {
            Data::Inside { object: alien, offset: WORD, size: size.unsigned_abs().min(rest.len()) }
        } else {
            let address = usize::from_le_bytes(*rest.first_chunk().ok_or(Failure::BadReceiver)?);
            Data::Outside { address, size: (size < 0).then_some(size.unsigned_abs()) }
        })
    }

    /// Of an Alien, or of any other object that has bits.
    pub fn of_any(heap: &Heap, object: Oop) -> Answer<Data> {
        if is_alien(heap, object) {
            return Data::of(heap, object);
        }
        let size = heap.bits::<u8>(object).ok_or(Failure::BadArgument)?.len();
        Ok(Data::Inside { object, offset: 0, size })
    }

    /// What a call passes or fills. For an Alien of no known size, that is the address itself.
    pub fn as_value(heap: &Heap, alien: Oop) -> Answer<Data> {
        Ok(match Data::of(heap, alien)? {
            Data::Outside { size: None, .. } => Data::Inside { object: alien, offset: WORD, size: WORD },
            data => data,
        })
    }

    pub fn size(self) -> Option<usize> {
        match self {
            Data::Inside { size, .. } => Some(size),
            Data::Outside { size, .. } => size,
        }
    }

    /// The address of `count` bytes from `start`, which counts from one. It is good until objects move.
    #[inline]
    pub fn readable(self, heap: &Heap, start: usize, count: usize) -> Answer<usize> {
        let first = range(start, count, self.size().unwrap_or(usize::MAX))?.start;
        match self {
            Data::Inside { object, offset, .. } => {
                let bytes = heap.bits::<u8>(object).ok_or(Failure::BadReceiver)?;
                Ok(bytes.as_ptr().expose_provenance() + offset + first)
            }
            Data::Outside { address, .. } => memory::offset(address, start),
        }
    }

    #[inline]
    pub fn writable(self, heap: &mut Heap, start: usize, count: usize) -> Answer<usize> {
        if let Data::Inside { object, .. } = self {
            heap.bits_mut::<u8>(object).ok_or(Failure::NoModification)?.as_mut_ptr().expose_provenance();
        }
        self.readable(heap, start, count)
    }
}
