//! How a Form lays out its pixels, and moving them between packed words and one word each.

use crate::simd::vectorised;

/// Calls `$function::<DEPTH>` with a depth below 32 as a constant, so that its inner loop unrolls.
macro_rules! with_packed_depth {
    ($depth:expr, $function:ident($($argument:expr),*)) => {
        match $depth {
            1 => $function::<1>($($argument),*),
            2 => $function::<2>($($argument),*),
            4 => $function::<4>($($argument),*),
            8 => $function::<8>($($argument),*),
            _ => $function::<16>($($argument),*),
        }
    };
}

/// A word whose low `count` bits are set, for a count from 1 to 32.
pub const fn low_bits(count: u32) -> u32 {
    u32::MAX >> (32 - count)
}

/// The shape of a Form's bits. Every row starts on a word.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    pub width: usize,
    pub height: usize,
    /// Bits in a pixel: 1, 2, 4, 8, 16 or 32.
    pub depth: u32,
    /// Whether a word's leftmost pixel is its most significant. A negative depth says it is not.
    pub big_endian: bool,
    /// Words in a row.
    pub pitch: usize,
}

impl Layout {
    /// The layout of a Form with these fields, if they make sense and fit in `words` words.
    pub fn new(width: i64, height: i64, signed_depth: i64, words: usize) -> Option<Layout> {
        let (width, height) = (u32::try_from(width).ok()? as usize, u32::try_from(height).ok()? as usize);
        let depth = signed_depth.unsigned_abs();
        if !depth.is_power_of_two() || depth > 32 {
            return None;
        }
        let pitch = (width * depth as usize).div_ceil(32);
        let layout = Layout { width, height, depth: depth as u32, big_endian: signed_depth > 0, pitch };
        (pitch * height <= words).then_some(layout)
    }

    /// Where pixel `x` starts, in bits from the left edge.
    #[inline]
    pub fn bit_of(&self, x: usize) -> usize {
        x * self.depth as usize
    }

    #[inline]
    pub fn row<'a>(&self, bits: &'a [u32], y: usize) -> &'a [u32] {
        &bits[y * self.pitch..][..self.pitch]
    }

    /// The index of the word that holds a pixel, and the pixel's shift within it.
    #[inline]
    fn locate(&self, x: usize, y: usize) -> (usize, u32) {
        let bit = self.bit_of(x);
        (y * self.pitch + bit / 32, shift_of(bit, self.depth, self.big_endian))
    }

    #[inline]
    pub fn pixel(&self, bits: &[u32], x: usize, y: usize) -> u32 {
        let (index, shift) = self.locate(x, y);
        (bits[index] >> shift) & low_bits(self.depth)
    }

    #[inline]
    pub fn set_pixel(&self, bits: &mut [u32], x: usize, y: usize, pixel: u32) {
        let (index, shift) = self.locate(x, y);
        let mask = low_bits(self.depth) << shift;
        bits[index] = (bits[index] & !mask) | ((pixel << shift) & mask);
    }

    /// The words of a row that hold the `width` pixels from `x`. The width is not zero.
    #[inline]
    pub fn span(&self, x: usize, width: usize) -> Span {
        let (start, end) = (self.bit_of(x), self.bit_of(x + width));
        let (before, after) = ((start % 32) as u32, (end.wrapping_neg() % 32) as u32);
        let (left, right) = match self.big_endian {
            true => (u32::MAX >> before, u32::MAX << after),
            false => (u32::MAX << before, u32::MAX >> after),
        };
        let words = end.div_ceil(32) - start / 32;
        let (left_mask, right_mask) = if words == 1 { (left & right, left & right) } else { (left, right) };
        Span { first: start / 32, words, left_mask, right_mask }
    }

    /// Reads the pixels of `row` from `x` on, one to each element of `pixels`.
    #[inline]
    pub fn unpack(&self, row: &[u32], x: usize, pixels: &mut [u32]) {
        match self.depth {
            32 => pixels.copy_from_slice(&row[x..][..pixels.len()]),
            depth => with_packed_depth!(depth, unpack(row, x, self.big_endian, pixels)),
        }
    }

    /// Packs `pixels`, whose first belongs at the start of a word, into `words`. The depth is below 32.
    pub fn pack(&self, pixels: &[u32], words: &mut [u32]) {
        with_packed_depth!(self.depth, pack(pixels, self.big_endian, words))
    }

    /// Fills rows of `width` words with the bits of each row of `bits` from bit `start` on.
    /// Bits beyond a row read as zero.
    pub fn extract(&self, bits: &[u32], start: isize, words: &mut [u32], width: usize) {
        let (first, skew) = (start.div_euclid(32), start.rem_euclid(32) as u32);
        // Shifting in two steps keeps the count below 32 when there is no skew.
        if self.big_endian {
            join_words(bits, self.pitch, first, words, width, |left, right| {
                left << skew | right >> 1 >> (31 - skew)
            });
        } else {
            join_words(bits, self.pitch, first, words, width, |left, right| {
                left >> skew | right << 1 << (31 - skew)
            });
        }
    }
}

/// Makes each word from two neighbours in a row of `bits`, of which the first may be at index -1.
fn join_words(
    bits: &[u32],
    pitch: usize,
    first: isize,
    words: &mut [u32],
    width: usize,
    join: impl Fn(u32, u32) -> u32,
) {
    vectorised(
        #[inline(always)]
        move || {
            for (y, words) in words.chunks_exact_mut(width).enumerate() {
                let row = &bits[y * pitch..][..pitch];
                let at = |index: usize| row.get(index.wrapping_add_signed(first)).copied().unwrap_or(0);
                let last = width - 1;
                (words[0], words[last]) = (join(at(0), at(1)), join(at(last), at(width)));
                if last > 1 {
                    let inner = &row[(first + 1) as usize..][..last];
                    for ((word, &left), &right) in words[1..last].iter_mut().zip(inner).zip(&inner[1..]) {
                        *word = join(left, right);
                    }
                }
            }
        },
    )
}

/// A run of words in a row, and which bits of the outermost two belong to it.
#[derive(Clone, Copy)]
pub struct Span {
    pub first: usize,
    pub words: usize,
    pub left_mask: u32,
    pub right_mask: u32,
}

impl Span {
    pub fn is_whole(&self) -> bool {
        self.left_mask & self.right_mask == u32::MAX
    }

    /// Clears the bits of its words that lie beside the span.
    pub fn isolate(&self, words: &mut [u32]) {
        words[0] &= self.left_mask;
        words[self.words - 1] &= self.right_mask;
    }

    pub fn mask_of(&self, word: usize) -> u32 {
        match word {
            0 => self.left_mask,
            _ if word == self.words - 1 => self.right_mask,
            _ => u32::MAX,
        }
    }
}

#[inline(always)]
fn shift_of(bit: usize, depth: u32, big_endian: bool) -> u32 {
    (bit % 32) as u32 ^ if big_endian { 32 - depth } else { 0 }
}

#[inline]
fn unpack<const DEPTH: u32>(row: &[u32], x: usize, big_endian: bool, pixels: &mut [u32]) {
    /// Shorter runs, such as a glyph's, are not worth splitting at word boundaries.
    const LONG_RUN: usize = 32;
    let per_word = (32 / DEPTH) as usize;
    let pick =
        |word: u32, x: usize| (word >> shift_of(x * DEPTH as usize, DEPTH, big_endian)) & low_bits(DEPTH);
    let one_by_one = |pixels: &mut [u32], x: usize| {
        for (pixel, x) in pixels.iter_mut().zip(x..) {
            *pixel = pick(row[x / per_word], x);
        }
    };
    if pixels.len() < LONG_RUN {
        return one_by_one(pixels, x);
    }
    let (head, rest) = pixels.split_at_mut(x.wrapping_neg() % per_word);
    let (body, tail) = rest.split_at_mut(rest.len() - rest.len() % per_word);
    one_by_one(head, x);
    one_by_one(tail, x + head.len() + body.len());
    let words = &row[x.div_ceil(per_word)..];
    vectorised(
        #[inline(always)]
        || {
            for (group, &word) in body.chunks_exact_mut(32 / DEPTH as usize).zip(words) {
                for (x, pixel) in group.iter_mut().enumerate() {
                    *pixel = pick(word, x);
                }
            }
        },
    );
}

fn pack<const DEPTH: u32>(pixels: &[u32], big_endian: bool, words: &mut [u32]) {
    vectorised(
        #[inline(always)]
        || {
            for (word, group) in words.iter_mut().zip(pixels.chunks_exact(32 / DEPTH as usize)) {
                *word = group.iter().enumerate().fold(0, |word, (x, pixel)| {
                    word | (pixel & low_bits(DEPTH)) << shift_of(x * DEPTH as usize, DEPTH, big_endian)
                });
            }
        },
    );
}
