//! One bit for each word of old space. Counting the set bits below an object gives its place after
//! compaction, so objects need no forwarding word.

use crate::address::Address;

pub struct LiveWords {
    base: Address,
    pub bits: Vec<u64>,
}

impl LiveWords {
    pub fn new(base: Address, top: Address) -> LiveWords {
        LiveWords { base, bits: vec![0; (top - base) / 8 / 64 + 2] }
    }

    /// The element of `bits` that covers `address`, and the bit within it.
    #[inline(always)]
    pub fn position(&self, address: Address) -> (usize, usize) {
        let word = (address - self.base) / 8;
        (word / 64, word % 64)
    }

    #[inline(always)]
    pub fn contains(&self, address: Address) -> bool {
        let (block, bit) = self.position(address);
        self.bits[block] >> bit & 1 != 0
    }

    #[inline(always)]
    pub fn insert(&mut self, start: Address, bytes: usize) {
        let ((mut block, bit), mut words) = (self.position(start), bytes / 8);
        if bit + words < 64 {
            self.bits[block] |= ((1 << words) - 1) << bit;
            return;
        }
        self.bits[block] |= !0 << bit;
        words -= 64 - bit;
        block += 1;
        self.bits[block..block + words / 64].fill(!0);
        self.bits[block + words / 64] |= (1 << (words % 64)) - 1;
    }

    /// The first word at or after `from` that is live, or dead if `live` is false.
    #[inline(always)]
    pub fn next(&self, from: Address, live: bool) -> Option<Address> {
        let flip = if live { 0 } else { !0 };
        let (mut block, bit) = self.position(from);
        let mut candidates = (self.bits[block] ^ flip) & !0 << bit;
        while candidates == 0 {
            block += 1;
            candidates = self.bits.get(block)? ^ flip;
        }
        Some(self.base + 8 * (64 * block + candidates.trailing_zeros() as usize))
    }
}
