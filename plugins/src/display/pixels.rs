//! The colours that a Form's pixels stand for, at every depth.

use super::Layout;

/// Reads the pixels of `row` from `x` on, as red, green and blue in the low three bytes.
pub fn true_color(layout: Layout, row: &[u32], x: usize, pixels: &mut [u32]) {
    layout.unpack(row, x, pixels);
    match layout.depth {
        32 => pixels.iter_mut().for_each(|pixel| *pixel &= 0xFF_FFFF),
        16 => pixels.iter_mut().for_each(|pixel| *pixel = from_five_bits(*pixel)),
        _ => pixels.iter_mut().for_each(|pixel| *pixel = PALETTE[*pixel as u8 as usize]),
    }
}

/// Each channel's top bits are repeated below it, so that white stays white.
pub fn from_five_bits(pixel: u32) -> u32 {
    let spread = (pixel & 0x7C00) << 9 | (pixel & 0x3E0) << 6 | (pixel & 0x1F) << 3;
    spread | (spread >> 5 & 0x07_0707)
}

/// Every depth up to eight uses the start of this: ten named colours, greys, and a colour cube.
pub const PALETTE: [u32; 256] = {
    const fn grey(thirty_seconds: u32) -> u32 {
        (thirty_seconds * 255 + 16) / 32 * 0x01_0101
    }
    let named = [0xFF_FFFF, 0, 0xFF_FFFF, grey(16), 0xFF_0000, 0xFF00, 0xFF, 0xFFFF, 0xFF_FF00, 0xFF_00FF];
    let eighths = [1, 2, 3, 5, 6, 7];
    let (mut colors, mut index) = ([0; 256], 0);
    while index < 256 {
        let cube = (index as u32).wrapping_sub(40);
        colors[index] = match index {
            0..10 => named[index],
            10..16 => grey(4 * eighths[index - 10]),
            // The thirty-seconds that are not eighths.
            16..40 => grey((index as u32 - 16) * 4 / 3 + 1),
            _ => ((cube / 36) << 16 | (cube % 6) << 8 | (cube / 6 % 6)) * 0x33,
        };
        index += 1;
    }
    colors
};
