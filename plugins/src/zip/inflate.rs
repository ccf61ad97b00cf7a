//! The inner loop of FastInflateStream, on the Huffman tables that the image builds.

use super::codes::END_OF_BLOCK;

const LONGEST_CODE: u32 = 16;
/// Set in a table entry that leads to a subtable: the number of bits that index it.
const SUBTABLE_BITS: u32 = 0x3F00_0000;

#[derive(Clone, Copy)]
pub struct BitReader<'a> {
    pub source: &'a [u8],
    pub position: usize,
    pub bits: u64,
    /// How many of `bits` are waiting, at most 32.
    pub count: u32,
}

impl BitReader<'_> {
    #[inline]
    fn take(&mut self, count: u32) -> Option<usize> {
        if count > LONGEST_CODE {
            return None;
        }
        while self.count < count {
            self.bits |= u64::from(*self.source.get(self.position)?) << self.count;
            (self.position, self.count) = (self.position + 1, self.count + 8);
        }
        let taken = self.bits & ((1 << count) - 1);
        (self.bits, self.count) = (self.bits >> count, self.count - count);
        Some(taken as usize)
    }

    /// Answers a value in the low half, and in the high half how many extra bits follow.
    #[inline]
    fn decode(&mut self, table: &[u32]) -> Option<u32> {
        let (mut start, mut bits) = (2, table.first()? >> 24);
        loop {
            let entry = *table.get((start + self.take(bits)?).checked_sub(1)?)?;
            if entry & SUBTABLE_BITS == 0 {
                return Some(entry);
            }
            (start, bits) = (entry as usize & 0xFFFF, entry >> 24);
        }
    }
}

/// Decodes into `output` from `*filled` on, until it is full or the input reaches `limit`.
/// Answers whether the block ended, or `None` for bad data.
pub fn inflate(
    input: &mut BitReader,
    limit: usize,
    [literals, distances]: [&[u32]; 2],
    output: &mut [u8],
    filled: &mut usize,
) -> Option<bool> {
    while *filled < output.len() && input.position <= limit {
        let before = *input;
        let value = input.decode(literals)?;
        if value < END_OF_BLOCK {
            output[*filled] = value as u8;
            *filled += 1;
            continue;
        } else if value == END_OF_BLOCK {
            return Some(true);
        }
        // A length's count of extra bits is stored plus one, which tells it from a literal.
        let length = (value as usize & 0xFFFF) + input.take((value >> 16).saturating_sub(1))?;
        let value = input.decode(distances)?;
        let distance = (value as usize & 0xFFFF) + input.take(value >> 16)?;
        if *filled + length >= output.len() {
            *input = before;
            break;
        }
        let from = filled.checked_sub(distance).filter(|_| length > 0)?;
        if distance >= length {
            output.copy_within(from..from + length, *filled);
        } else {
            (0..length).for_each(|offset| output[*filled + offset] = output[from + offset]);
        }
        *filled += length;
    }
    Some(false)
}
