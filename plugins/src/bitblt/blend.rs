//! The arithmetic of the alpha rules, on 32-bit ARGB pixels. Rounding is part of each rule's
//! definition, because images compare the pixels they draw. Written without branches, to vectorise.

pub const OPAQUE: u32 = 0xFF00_0000;
/// Two channels side by side, each with room for a product.
const PAIR: u32 = 0x00FF_00FF;

/// Multiplies the two channels that `PAIR` selects by `alpha`.
#[inline(always)]
fn times(pair: u32, alpha: u32) -> u32 {
    (pair & PAIR) * alpha
}

/// Divides both halves by 255, to the nearest.
#[inline(always)]
fn rounded(products: u32) -> u32 {
    let biased = products + 0x0080_0080;
    ((biased + ((biased >> 8) & PAIR)) >> 8) & PAIR
}

/// Divides both halves by 255, after adding `bias` to each.
#[inline(always)]
fn divided(products: u32, bias: u32) -> u32 {
    let biased = products + bias * 0x0001_0001;
    ((biased + (((biased - 0x0001_0001) >> 8) & PAIR)) >> 8) & PAIR
}

/// Rule 24: the source's colour is not premultiplied.
#[inline(always)]
pub fn alpha_blend(source: u32, dest: u32) -> u32 {
    let alpha = source >> 24;
    let mix = |source: u32, dest: u32| divided(times(source, alpha) + times(dest, 255 - alpha), 255);
    mix(source, dest) | mix(source >> 8 | 0xFF_0000, dest >> 8) << 8
}

/// Rules 30 and 31 at depth 32: one alpha for the whole source.
#[inline(always)]
pub fn constant_blend(source: u32, dest: u32, alpha: u32) -> u32 {
    let mix = |source: u32, dest: u32| rounded(times(source, alpha) + times(dest, 255 - alpha));
    mix(source, dest) | mix(source >> 8, dest >> 8) << 8
}

/// Rules 30 and 31 on one 16-bit pixel.
#[inline(always)]
pub fn constant_blend_16(source: u32, dest: u32, alpha: u32) -> u32 {
    let mix =
        |shift: u32| rounded((source >> shift & 31) * alpha + (dest >> shift & 31) * (255 - alpha)) << shift;
    mix(0) | mix(5) | mix(10)
}

/// Rule 34: the source's colour is premultiplied by its alpha.
#[inline(always)]
pub fn scaled_blend(source: u32, dest: u32) -> u32 {
    let clear = 255 - (source >> 24);
    let mix = |source: u32, dest: u32| {
        let sum = rounded(times(dest, clear)) + (source & PAIR);
        let carries = sum & 0x0100_0100;
        (sum | (carries - (carries >> 8))) & PAIR
    };
    mix(source, dest) | mix(source >> 8, dest >> 8) << 8
}

/// Rule 42: premultiplies a pixel by its alpha.
#[inline(always)]
pub fn scale(pixel: u32) -> u32 {
    let scaled = |pair: u32| divided(times(pair, pixel >> 24), 128);
    pixel & OPAQUE | scaled(pixel) | (scaled(pixel >> 8) & 0xFF) << 8
}

/// Rule 43: undoes `scale`.
pub fn unscale(pixel: u32) -> u32 {
    let alpha = pixel >> 24;
    if alpha == 0 {
        return 0;
    }
    let channel = |shift: u32| (((pixel >> shift & 0xFF) * 510 + alpha + 1) / (2 * alpha)).min(255) << shift;
    pixel & OPAQUE | channel(16) | channel(8) | channel(0)
}

/// Rule 44: neither colour is premultiplied, and the destination may be translucent.
pub fn unscaled_blend(source: u32, dest: u32) -> u32 {
    let alpha = source >> 24;
    if alpha == 0 {
        return dest;
    }
    let total = rounded(255 * alpha + (255 - alpha) * (dest >> 24));
    let channel = |shift: u32| {
        let sum = (source >> shift & 0xFF) * alpha + (dest >> shift & 0xFF) * (total - alpha);
        ((sum + total / 2) / total) << shift
    };
    total << 24 | channel(16) | channel(8) | channel(0)
}

/// Rule 41, for subpixel text: each channel of the source is the alpha with which `color` is drawn.
#[derive(Clone, Copy, Default)]
pub struct ComponentAlpha<'a> {
    pub color: u32,
    pub alpha: u32,
    pub gamma: Option<&'a [u8; 256]>,
    pub ungamma: Option<&'a [u8; 256]>,
}

impl ComponentAlpha<'_> {
    #[inline(always)]
    pub fn blend(&self, source: u32, dest: u32) -> u32 {
        let through = |table: Option<&[u8; 256]>, value: u32| {
            table.map_or(value, |table| table[value as u8 as usize].into())
        };
        let coverage = |shift: u32| match (source >> shift & 0xFF, self.alpha) {
            (coverage, 255) => coverage,
            (coverage, alpha) => (coverage * alpha) >> 8,
        };
        let channel = |shift: u32| {
            let linear = |pixel: u32| through(self.ungamma, pixel >> shift & 0xFF);
            let sum = ((linear(dest) * (255 - coverage(shift))) >> 8)
                + ((linear(self.color) * coverage(shift)) >> 8);
            through(self.gamma, sum) << shift
        };
        let alpha = (((dest >> 24) * (255 - coverage(24))) >> 8) + coverage(24);
        if source == 0 { dest } else { alpha << 24 | channel(16) | channel(8) | channel(0) }
    }
}
