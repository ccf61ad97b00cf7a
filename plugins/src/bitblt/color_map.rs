//! Colour maps: moving a pixel's channels by masks and shifts, then looking it up in a table.

use super::form::low_bits;
use crate::simd::vectorised;

/// Moves the four channels of a pixel.
#[derive(Clone, Copy)]
pub struct ChannelShifts {
    masks: [u32; 4],
    left: [u32; 4],
    right: [u32; 4],
}

impl ChannelShifts {
    /// Channels are in the order red, green, blue, alpha. A positive shift is to the left.
    /// Answers `None` for the identity.
    pub fn new(mut masks: [u32; 4], shifts: [i32; 4]) -> Option<ChannelShifts> {
        if shifts == [0; 4] && masks == [0xFF_0000, 0xFF00, 0xFF, 0xFF00_0000] {
            return None;
        }
        let (mut left, mut right) = ([0; 4], [0; 4]);
        for (channel, shift) in shifts.into_iter().enumerate() {
            match shift {
                0..32 => left[channel] = shift as u32,
                -31..0 => right[channel] = shift.unsigned_abs(),
                _ => masks[channel] = 0,
            }
        }
        Some(ChannelShifts { masks, left, right })
    }

    /// Changes the width of red, green and blue from `from` bits to `to`, dropping alpha.
    pub fn resizing(from: u32, to: u32) -> Option<ChannelShifts> {
        let growth = to as i32 - from as i32;
        let kept = ((1 << from.min(to)) - 1) << from.saturating_sub(to);
        let masks = [kept << (2 * from), kept << from, kept, 0];
        if growth == 0 { None } else { ChannelShifts::new(masks, [3 * growth, 2 * growth, growth, 0]) }
    }

    /// What takes a source pixel to an index into a plain table, or without one to the destination's depth.
    pub fn between(source_depth: u32, dest_depth: u32, table_size: usize) -> Option<ChannelShifts> {
        ChannelShifts::resizing(
            channel_bits(source_depth)?,
            index_bits(table_size).or(channel_bits(dest_depth))?,
        )
    }

    /// Zero is transparent, so no other pixel is allowed to become zero.
    #[inline(always)]
    fn apply(&self, pixel: u32) -> u32 {
        let channel = |index: usize| (pixel & self.masks[index]) << self.left[index] >> self.right[index];
        (channel(0) | channel(1) | channel(2) | channel(3)).max(pixel.min(1))
    }
}

#[derive(Clone, Copy, Default)]
pub struct ColorMap<'a> {
    pub shifts: Option<ChannelShifts>,
    /// Empty, or a power of two long.
    pub table: &'a [u32],
    /// The image gave the shifts in a ColorMap. Otherwise they follow from the depths.
    pub explicit: bool,
}

/// The width of red, green and blue in a pixel of this depth. Shallower pixels index a palette.
pub fn channel_bits(depth: u32) -> Option<u32> {
    match depth {
        16 => Some(5),
        32 => Some(8),
        _ => None,
    }
}

/// The width of red, green and blue in an index into a table of this size.
pub fn index_bits(table_size: usize) -> Option<u32> {
    (3..=5).find(|bits| table_size == 1 << (3 * bits))
}

impl ColorMap<'_> {
    pub fn is_identity(&self) -> bool {
        self.shifts.is_none() && self.table.is_empty()
    }

    #[inline]
    pub fn apply(&self, pixels: &mut [u32]) {
        if let Some(shifts) = self.shifts {
            vectorised(
                #[inline(always)]
                || pixels.iter_mut().for_each(|pixel| *pixel = shifts.apply(*pixel)),
            );
        }
        if let Some(mask) = self.table.len().checked_sub(1) {
            let table = &self.table[..=mask];
            pixels.iter_mut().for_each(|pixel| *pixel = table[*pixel as usize & mask]);
        }
    }

    #[inline(always)]
    pub fn map(&self, pixel: u32) -> u32 {
        let index = self.shifts.as_ref().map_or(pixel, |shifts| shifts.apply(pixel));
        self.table.len().checked_sub(1).map_or(index, |mask| self.table[index as usize & mask])
    }
}

/// The index of a pixel in a table with `to` bits a channel, which is at most `from`.
pub fn table_index(pixel: u32, from: u32, to: u32) -> u32 {
    ChannelShifts::resizing(from, to).map_or(pixel & low_bits(3 * from), |shifts| shifts.apply(pixel))
}

/// The red, green and blue of a 16-bit pixel at eight bits each.
#[inline(always)]
pub fn widen_16(pixel: u32) -> u32 {
    (pixel & 0x7C00) << 9 | (pixel & 0x3E0) << 6 | (pixel & 0x1F) << 3
}
