//! WarpBlt: fills the target from any quadrilateral of the source, optionally averaging samples.

use super::color_map::{ChannelShifts, index_bits, widen_16};
use super::copy::{Blit, Buffers};
use super::form::Layout;
use super::rules::Rule;

/// Source coordinates are fixed-point numbers with this many bits of fraction.
const FRACTION_BITS: u32 = 14;

#[derive(Clone, Copy, Debug, Default)]
pub struct Point {
    pub x: i64,
    pub y: i64,
}

impl Point {
    #[inline(always)]
    fn advanced(self, step: Point, count: i64) -> Point {
        Point {
            x: self.x.wrapping_add(step.x.wrapping_mul(count)),
            y: self.y.wrapping_add(step.y.wrapping_mul(count)),
        }
    }
}

/// The start and the step of a walk from `from` to `to` that visits `count` points.
fn walk(from: Point, to: Point, count: i64) -> (Point, Point) {
    let steps = (count - 1).max(1);
    let axis = |from: i64, to: i64| {
        let distance = to.wrapping_sub(from);
        let step =
            distance.signum() * (distance.wrapping_abs().wrapping_add(1 << FRACTION_BITS) / (steps + 1) + 1);
        (if step < 0 { to.wrapping_sub(steps.wrapping_mul(step)) } else { from }, step)
    };
    let ((x, step_x), (y, step_y)) = (axis(from.x, to.x), axis(from.y, to.y));
    (Point { x, y }, Point { x: step_x, y: step_y })
}

pub struct Warp<'a> {
    /// Where the top left, bottom left, bottom right and top right of the target come from.
    pub corners: [Point; 4],
    /// Each pixel averages this many samples squared.
    pub smoothing: i64,
    /// The 32-bit colour of every source pixel value. Needed to smooth a source below 16 bits.
    pub source_colors: &'a [u32],
}

/// Outside the form, pixels are transparent.
#[inline(always)]
fn sample(source: &Layout, bits: &[u32], at: Point) -> u32 {
    let (x, y) = ((at.x >> FRACTION_BITS) as usize, (at.y >> FRACTION_BITS) as usize);
    match source.depth {
        _ if x >= source.width || y >= source.height => 0,
        32 => bits[y * source.pitch + x],
        _ => source.pixel(bits, x, y),
    }
}

impl Warp<'_> {
    /// Averages a grid of samples. When painting, transparent ones are left out unless they are most.
    #[inline(always)]
    fn average(
        &self,
        source: &Layout,
        bits: &[u32],
        origin: Point,
        [across, down]: [Point; 2],
        paint: bool,
    ) -> Option<u32> {
        // Two channels to a sum, 32 bits apart.
        let (mut red_blue, mut alpha_green, mut count) = (0u64, 0u64, 0u32);
        let spread = |pair: u32| u64::from(pair & 0xFF) | u64::from(pair & 0xFF_0000) << 16;
        for row in 0..self.smoothing {
            for column in 0..self.smoothing {
                let pixel = sample(source, bits, origin.advanced(down, row).advanced(across, column));
                if paint && pixel == 0 {
                    continue;
                }
                let color = match source.depth {
                    32 => pixel,
                    16 => widen_16(pixel),
                    _ => self.source_colors[pixel as usize],
                };
                (red_blue, alpha_green, count) =
                    (red_blue + spread(color), alpha_green + spread(color >> 8), count + 1);
            }
        }
        if count == 0 || i64::from(count) < self.smoothing * self.smoothing / 2 {
            return None;
        }
        let mean = |sum: u64| if count == 4 { sum as u32 / 4 } else { sum as u32 / count };
        Some(
            mean(alpha_green >> 32) << 24
                | mean(red_blue >> 32) << 16
                | mean(alpha_green) << 8
                | mean(red_blue),
        )
    }

    /// Does what `average` does, for a row of 32-bit pixels whose samples all lie in the same rows of the
    /// source, as they do when a form is only scaled. Those rows are summed once. Answers false, and does
    /// nothing, where it does not apply.
    fn average_row(
        &self,
        (source, bits): (&Layout, &[u32]),
        (start, step): (Point, Point),
        [across, down]: [Point; 2],
        pixels: &mut [u32],
    ) -> bool {
        /// Four channels to a sum, 16 bits apart.
        const CHANNELS: u64 = 0x00FF_00FF_00FF_00FF;
        const RECIPROCAL_BITS: u32 = 24;
        let is_sparse = source.width > 2 * pixels.len() * self.smoothing as usize;
        if source.depth != 32 || self.smoothing > 16 || step.y != 0 || down.x != 0 || is_sparse {
            return false;
        }
        let mut sums = vec![0u64; source.width];
        let rows = (0..self.smoothing).map(|row| (start.advanced(down, row).y >> FRACTION_BITS) as usize);
        for y in rows.filter(|&y| y < source.height) {
            for (sum, &pixel) in sums.iter_mut().zip(&bits[y * source.pitch..]) {
                *sum += (u64::from(pixel) | u64::from(pixel) << 24) & CHANNELS;
            }
        }
        let reciprocal = (1u64 << RECIPROCAL_BITS).div_ceil((self.smoothing * self.smoothing) as u64);
        for (pixel, at) in pixels.iter_mut().zip((0..).map(|column| start.advanced(step, column))) {
            let columns =
                (0..self.smoothing).map(|column| (at.advanced(across, column).x >> FRACTION_BITS) as usize);
            let sum: u64 = columns.map(|x| sums.get(x).unwrap_or(&0)).sum();
            let mean =
                |channel: u32| (((sum >> (16 * channel) & 0xFFFF) * reciprocal) >> RECIPROCAL_BITS) as u32;
            *pixel = mean(3) << 24 | mean(1) << 16 | mean(2) << 8 | mean(0);
        }
        true
    }
}

impl Blit<'_> {
    pub fn warp_bits(&mut self, warp: &Warp, buffers: &mut Buffers) {
        let (Some(source), Some(area)) = (self.source, self.clipped(None)) else { return };
        self.note_damage(area);
        if warp.smoothing > 1 && !self.map.explicit {
            // Averages have eight bits a channel, whatever the source has.
            if !self.map.table.is_empty() {
                self.map.shifts = ChannelShifts::resizing(8, index_bits(self.map.table.len()).unwrap_or(0));
            } else if self.dest.depth == 16 {
                self.map.shifts = ChannelShifts::resizing(8, 5);
            }
        }
        // Pixels that smoothing leaves transparent are not mapped, so it does its own mapping.
        let map = if warp.smoothing > 1 { std::mem::take(&mut self.map) } else { self.map };
        let [top_left, bottom_left, bottom_right, top_right] = warp.corners;
        let (left, left_step) = walk(top_left, bottom_left, self.target.height);
        let (right, right_step) = walk(top_right, bottom_right, self.target.height);
        let paint = self.rule == Rule::Paint;
        let target = self.target;
        self.draw_pixels(area, buffers, |dest_bits, row, pixels| {
            let row = (area.y + row) as i64 - target.y;
            let (start, step) =
                walk(left.advanced(left_step, row), right.advanced(right_step, row), target.width);
            let start = start.advanced(step, area.x as i64 - target.x);
            let (layout, bits) = (source.layout, source.bits.unwrap_or(dest_bits));
            let places = (0..).map(|column| start.advanced(step, column));
            if warp.smoothing == 1 {
                return pixels
                    .iter_mut()
                    .zip(places)
                    .for_each(|(pixel, at)| *pixel = sample(&layout, bits, at));
            }
            let grid = [step, left_step]
                .map(|step| Point { x: step.x / warp.smoothing, y: step.y / warp.smoothing });
            if !paint && warp.average_row((&layout, bits), (start, step), grid, pixels) {
                return map.apply(pixels);
            }
            for (pixel, at) in pixels.iter_mut().zip(places) {
                *pixel = warp.average(&layout, bits, at, grid, paint).map_or(0, |color| map.map(color));
            }
        });
    }
}
