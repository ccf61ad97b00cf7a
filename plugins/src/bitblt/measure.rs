//! The rules that read pixels without drawing: summing differences, and tallying colours.

use super::color_map::{channel_bits, index_bits, table_index};
use super::form::{Span, low_bits};

/// The source and destination pixels of a span, or of all the words it touches.
fn pixel_pairs<'a>(
    depth: u32,
    span: Option<Span>,
    source: &'a [u32],
    dest: &'a [u32],
) -> impl Iterator<Item = (u32, u32)> + 'a {
    source.iter().zip(dest).enumerate().flat_map(move |(index, (&s, &d))| {
        let mask = span.map_or(u32::MAX, |span| span.mask_of(index));
        let shifts = (0..32).step_by(depth as usize).filter(move |shift| mask >> shift & 1 != 0);
        shifts.map(move |shift| (s >> shift & low_bits(depth), d >> shift & low_bits(depth)))
    })
}

/// Sums the differences in red, green and blue, or below 16 bits counts the pixels that differ.
pub fn sum_differences(depth: u32, span: Option<Span>, source: &[u32], dest: &[u32]) -> u64 {
    let difference = |(s, d): (u32, u32)| match channel_bits(depth) {
        Some(bits) => (0..3)
            .map(|i| (s >> (i * bits) & low_bits(bits)).abs_diff(d >> (i * bits) & low_bits(bits)))
            .sum(),
        None => u32::from(s != d),
    };
    pixel_pairs(depth, span, source, dest).map(difference).map(u64::from).sum()
}

/// Counts each destination pixel in `tallies`, which is indexed like a colour map's table.
pub fn tally(depth: u32, span: Option<Span>, dest: &[u32], tallies: &mut [u32]) {
    let Some(mask) = tallies.len().checked_sub(1) else { return };
    let to = index_bits(tallies.len()).unwrap_or(0);
    pixel_pairs(depth, span, dest, dest).for_each(|(pixel, _)| {
        let index = channel_bits(depth).map_or(pixel, |from| table_index(pixel, from, to)) as usize & mask;
        tallies[index] = tallies[index].wrapping_add(1);
    });
}
