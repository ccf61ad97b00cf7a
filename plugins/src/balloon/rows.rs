//! Drawing a scene, one row of pixels at a time.
//!
//! Between the pixels that edges cross, a row is the same all along. So it is cut into *stretches*, and
//! only the first pixel of each is sampled.

use std::ops::Range;

use smallvec::SmallVec;

use super::fills::{Pattern, Pictures};
use super::scene::{Fill, Scene, Sweep};
use crate::geometry::point;

/// Part of one of a row's lines of samples, which a region covers.
struct Mark {
    line: usize,
    samples: Range<usize>,
    fill: Fill,
}

pub struct Rows<'scene> {
    patterns: &'scene [Pattern],
    sweeps: Vec<Sweep<'scene>>,
    columns: Range<usize>,
    /// Log2 of the samples in a pixel, each way.
    smoothing: u32,
    /// In the order of drawing.
    marks: Vec<Mark>,
    /// The pixel that each stretch starts at, and then where the last one ends.
    cuts: Vec<usize>,
    /// The place in `cuts` of each pixel that is there.
    places: Vec<usize>,
    /// The samples of each stretch, line after line.
    fills: Vec<Fill>,
    pixels: Vec<u32>,
}

impl<'scene> Rows<'scene> {
    pub fn new(scene: &'scene mut Scene, samples: usize, columns: Range<usize>) -> Rows<'scene> {
        let (patterns, sweeps) = scene.start_sweeping();
        Rows {
            patterns,
            sweeps,
            smoothing: samples.ilog2(),
            marks: Vec::new(),
            cuts: Vec::new(),
            places: vec![0; columns.len() + 1],
            fills: Vec::new(),
            pixels: vec![0; columns.len()],
            columns,
        }
    }

    /// The column where something is first drawn in row `y`, and the pixels from there to the last such.
    /// Each row is lower than the one before.
    pub fn draw(&mut self, y: usize, pictures: Pictures) -> (usize, &[u32]) {
        self.mark(y);
        self.cut();
        let Some((&first, &last)) = self.cuts.first().zip(self.cuts.last()) else { return (0, &[]) };
        self.sample();
        (0..self.cuts.len() - 1).for_each(|stretch| self.paint(stretch, y, pictures));
        (self.columns.start + first, &self.pixels[first..last])
    }

    fn mark(&mut self, y: usize) {
        let (left, width) = (self.columns.start << self.smoothing, self.columns.len() << self.smoothing);
        self.marks.clear();
        for sweep in &mut self.sweeps {
            for line in 0..1 << self.smoothing {
                sweep.cover(((y << self.smoothing) + line) as f64 + 0.5, |from, to, fill| {
                    let [start, end] =
                        [from, to].map(|x| ((x - left as f64 + 0.5) as u32 as usize).min(width));
                    self.marks.extend((start < end).then_some(Mark { line, samples: start..end, fill }));
                });
            }
        }
    }

    /// A pixel that has a mark's end inside it is a stretch by itself.
    fn cut(&mut self) {
        self.cuts.clear();
        for end in self.marks.iter().flat_map(|mark| [mark.samples.start, mark.samples.end]) {
            for cut in [end >> self.smoothing, (end + (1 << self.smoothing) - 1) >> self.smoothing] {
                if self.cuts.get(self.places[cut]) != Some(&cut) {
                    self.places[cut] = self.cuts.len();
                    self.cuts.push(cut);
                }
            }
        }
        self.cuts.sort_unstable();
        self.cuts.iter().enumerate().for_each(|(place, &cut)| self.places[cut] = place);
    }

    fn sample(&mut self) {
        let (width, within) = (self.cuts.len() << self.smoothing, (1 << self.smoothing) - 1);
        self.fills.clear();
        self.fills.resize(width << self.smoothing, 0);
        for Mark { line, samples, fill } in &self.marks {
            let place =
                |x: usize| line * width + (self.places[x >> self.smoothing] << self.smoothing) + (x & within);
            self.fills[place(samples.start)..place(samples.end)].fill(*fill);
        }
    }

    fn paint(&mut self, stretch: usize, y: usize, pictures: Pictures) {
        let side = 1 << self.smoothing;
        let (mut colors, mut patterns) = (0, SmallVec::<[(usize, u64); 4]>::new());
        for line in 0..side {
            for &fill in &self.fills[(line * self.cuts.len() + stretch) * side..][..side] {
                match (fill as usize).wrapping_sub(1) {
                    index if index >= self.patterns.len() => colors += spread(fill),
                    index => match patterns.iter_mut().find(|(known, _)| *known == index) {
                        Some((_, count)) => *count += 1,
                        None => patterns.push((index, 1)),
                    },
                }
            }
        }
        let (start, mean) = (self.cuts[stretch], |sum: u64| gather(sum >> (2 * self.smoothing)));
        let pixels = &mut self.pixels[start..self.cuts[stretch + 1]];
        let paint = |index: usize, x: usize, pixels: &mut [u32]| {
            let first = point((self.columns.start + x) as f64, y as f64) * side as f64;
            self.patterns[index].paint(first, side as f64, pixels, pictures);
        };
        match patterns[..] {
            [] => pixels.fill(mean(colors)),
            [(index, count)] if count as usize == side * side => paint(index, start, pixels),
            _ => {
                for (pixel, x) in pixels.iter_mut().zip(start..) {
                    *pixel = mean(patterns.iter().fold(colors, |sum, &(index, count)| {
                        let mut color = [0];
                        paint(index, x, &mut color);
                        sum + spread(color[0]) * count
                    }));
                }
            }
        }
    }
}

const CHANNELS: u64 = 0x00FF_00FF_00FF_00FF;

/// Gives each channel sixteen bits, so that colours can be added.
fn spread(color: u32) -> u64 {
    (u64::from(color) | u64::from(color) << 24) & CHANNELS
}

fn gather(channels: u64) -> u32 {
    (channels & CHANNELS | (channels & CHANNELS) >> 24) as u32
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::fills::Axes;
    use super::super::scene::Region;
    use super::*;

    const SIDE: usize = 24;

    /// A pen, a fill and corners.
    type Shape = (u32, Fill, Vec<(i8, i8)>);

    fn scene(shapes: &[Shape]) -> Scene {
        let mut scene = Scene::default();
        for is_radial in [false, true] {
            let axes = Axes::new(point(9.0, 4.0), [point(32.0, 0.0), point(0.0, 16.0)]);
            scene.patterns.push(Pattern::Gradient {
                axes,
                ramp: vec![!0, 0xFF10_2030, 0x8000_4000],
                is_radial,
            });
        }
        for ((pen, fill, corners), depth) in shapes.iter().zip(0..) {
            let outline: Vec<_> =
                corners.iter().chain(&corners[..1]).map(|&(x, y)| point(x.into(), y.into())).collect();
            scene.add(Region { depth, pen: *pen, fill: *fill }, &outline);
        }
        scene
    }

    proptest! {
        #![proptest_config(crate::tests::seeded(200))]

        #[test]
        fn a_stretch_is_what_each_of_its_pixels_would_be_alone(
            shapes in prop::collection::vec((
                0..3u32,
                prop::sample::select(&[1, 2, 0xFFFF_0000, 0x4000_2040][..]),
                prop::collection::vec((-9..99i8, -9..99i8), 3..6),
            ), 1..5),
            smoothing in 0..3u32,
        ) {
            let draw = |columns: Range<usize>, picture: &mut [[u32; SIDE]; SIDE]| {
                let mut scene = scene(&shapes);
                let mut rows = Rows::new(&mut scene, 1usize << smoothing, columns);
                for (y, line) in picture.iter_mut().enumerate() {
                    let (left, row) = rows.draw(y, &|_| None);
                    line[left..][..row.len()].copy_from_slice(row);
                }
            };
            let [mut whole, mut by_columns] = [[[0; SIDE]; SIDE]; 2];
            draw(0..SIDE, &mut whole);
            (0..SIDE).for_each(|x| draw(x..x + 1, &mut by_columns));
            prop_assert_eq!(whole, by_columns);
        }
    }
}
