//! The inner loops: a function of two words, pixels or channels, applied over a block of rows.

use bytemuck::Pod;

use super::form::low_bits;
use crate::simd::vectorised;

/// Rows of source words, and the rows of destination words that they change.
pub struct Block<'a> {
    pub source: &'a [u32],
    /// Zero repeats one row.
    pub source_pitch: usize,
    pub dest: &'a mut [u32],
    pub dest_pitch: usize,
    /// In words.
    pub width: usize,
    pub height: usize,
    pub depth: u32,
}

impl Block<'_> {
    #[inline(always)]
    pub fn for_each_row(self, mut work: impl FnMut(&[u32], &mut [u32])) {
        for row in 0..self.height {
            work(
                &self.source[row * self.source_pitch..][..self.width],
                &mut self.dest[row * self.dest_pitch..][..self.width],
            );
        }
    }

    /// Combines units of `T`, `N` at a time.
    #[inline(never)]
    fn units<T: Pod, const N: usize>(self, combine: impl Fn(T, T) -> T) {
        vectorised(
            #[inline(always)]
            move || {
                self.for_each_row(
                    #[inline(always)]
                    |source, dest| {
                        combine_row::<T, N>(
                            bytemuck::cast_slice(source),
                            bytemuck::cast_slice_mut(dest),
                            &combine,
                        )
                    },
                )
            },
        )
    }

    pub fn words(self, combine: impl Fn(u32, u32) -> u32) {
        self.units::<u32, 8>(combine)
    }

    fn bytes(self, combine: impl Fn(u8, u8) -> u8) {
        self.units::<u8, 32>(combine)
    }

    /// Applies a truth table to every bit.
    pub fn boolean(self, table: u8) {
        let [both, source_only, dest_only, neither] =
            [0, 1, 2, 3].map(|bit| u32::from(table >> bit & 1).wrapping_neg());
        self.words(move |s, d| s & (d & both | !d & source_only) | !s & (d & dest_only | !d & neither))
    }

    /// Combines the whole fields of `BITS` bits in each group of `GROUP`. Bits left over become zero.
    pub fn fields<const BITS: u32, const GROUP: u32>(self, combine: impl Fn(u32, u32) -> u32) {
        self.words(
            #[inline(always)]
            move |s, d| {
                let per_group = GROUP / BITS;
                (0..32 / GROUP * per_group).fold(0, |word, field| {
                    let shift = field / per_group * GROUP + field % per_group * BITS;
                    word | combine(s >> shift & low_bits(BITS), d >> shift & low_bits(BITS)) << shift
                })
            },
        )
    }

    pub fn pixels(self, combine: impl Fn(u32, u32) -> u32) {
        match self.depth {
            1 => self.bits(combine),
            2 => self.fields::<2, 32>(combine),
            4 => self.fields::<4, 32>(combine),
            8 => self.bytes(move |s, d| combine(s.into(), d.into()) as u8),
            16 => self.fields::<16, 32>(combine),
            _ => self.words(combine),
        }
    }

    /// Combines colour channels, or whole pixels below 16 bits. `combine` is also told their width.
    pub fn channels(self, combine: impl Fn(u8, u8, u32) -> u8 + Copy) {
        let narrow = move |s: u32, d: u32, bits| u32::from(combine(s as u8, d as u8, bits));
        match self.depth {
            1 => self.bits(move |s, d| narrow(s, d, 1)),
            2 => self.fields::<2, 32>(move |s, d| narrow(s, d, 2)),
            4 => self.fields::<4, 32>(move |s, d| narrow(s, d, 4)),
            16 => self.fields::<5, 16>(move |s, d| narrow(s, d, 5)),
            _ => self.bytes(move |s, d| combine(s, d, 8)),
        }
    }

    /// Any function of two bits is one of the Boolean rules.
    fn bits(self, combine: impl Fn(u32, u32) -> u32) {
        let table = combine(1, 1) | combine(1, 0) << 1 | combine(0, 1) << 2 | combine(0, 0) << 3;
        self.boolean(table as u8)
    }
}

#[inline(always)]
fn combine_row<T: Copy, const N: usize>(source: &[T], dest: &mut [T], combine: &impl Fn(T, T) -> T) {
    // What does not fill a vector is done as part of one that overlaps the vector before it.
    let last = dest.last_chunk::<N>().copied().zip(source.last_chunk::<N>());
    let Some((mut last, last_source)) = last else { return combine_each(source, dest, combine) };
    combine_each(last_source, &mut last, combine);
    let whole = (dest.len() - 1) / N * N;
    combine_each(&source[..whole], &mut dest[..whole], combine);
    let start = dest.len() - N;
    dest[start..].copy_from_slice(&last);
}

#[inline(always)]
fn combine_each<T: Copy>(source: &[T], dest: &mut [T], combine: &impl Fn(T, T) -> T) {
    for (d, &s) in dest.iter_mut().zip(source) {
        *d = combine(s, *d);
    }
}
