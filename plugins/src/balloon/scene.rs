//! The shapes that wait to be drawn, and drawing them.
//!
//! Coordinates count samples, of which a pixel has one, two or four each way. A sample takes the fill
//! of the uppermost region over it, and a pixel is the mean of its samples.

use std::collections::BTreeMap;
use std::ops::Range;

use super::fills::{Pattern, Picture};
use crate::geometry::{Point, across, point};

/// A scene with more edges than this is refused.
const MOST_EDGES: usize = 1 << 22;

/// Zero is nothing, a value with any alpha is a colour, and any other counts the scene's patterns from one.
pub type Fill = u32;

pub fn is_color(fill: Fill) -> bool {
    fill >> 24 != 0
}

/// In the order of drawing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Region {
    pub depth: i32,
    /// Zero for an area, which every edge turns on or off. Otherwise the side of a square that is
    /// dragged along the edges.
    pub pen: u32,
    pub fill: Fill,
}

impl Region {
    /// How far the pen reaches before and after the point that it is on.
    fn reach(&self) -> (f64, f64) {
        (f64::from(self.pen / 2), f64::from(self.pen.div_ceil(2)))
    }
}

/// Its upper end is first.
type Edge = [Point; 2];

#[derive(Default)]
pub struct Scene {
    pub patterns: Vec<Pattern>,
    regions: BTreeMap<Region, Vec<Edge>>,
    edge_count: usize,
}

impl Scene {
    pub fn is_empty(&self) -> bool {
        self.regions.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.edge_count >= MOST_EDGES
    }

    pub fn add(&mut self, region: Region, points: &[Point]) {
        if region.fill != 0 && points.len() > 1 && !self.is_full() {
            let downward =
                |ends: &[Point]| if ends[0].y <= ends[1].y { [ends[0], ends[1]] } else { [ends[1], ends[0]] };
            self.regions.entry(region).or_default().extend(points.windows(2).map(downward));
            self.edge_count += points.len() - 1;
        }
    }

    /// The columns and the rows of pixels that anything might cover.
    pub fn extent(&self, samples: usize) -> [Range<usize>; 2] {
        let (mut least, mut most) = ([f64::MAX; 2], [0.0f64; 2]);
        for (region, edges) in &self.regions {
            let (before, after) = region.reach();
            for end in edges.as_flattened() {
                least = [least[0].min(end.x - before), least[1].min(end.y - before)];
                most = [most[0].max(end.x + after), most[1].max(end.y + after)];
            }
        }
        [0, 1].map(|axis| least[axis] as usize / samples..(most[axis].ceil() as usize).div_ceil(samples))
    }

    /// The pixels of an area that is not empty, row after row.
    pub fn render(
        mut self,
        samples: usize,
        [columns, rows]: &[Range<usize>; 2],
        pictures: &[Option<Picture>],
    ) -> Vec<u32> {
        let mut sweeps: Vec<_> =
            self.regions.iter_mut().map(|(&region, edges)| Sweep::new(region, edges)).collect();
        let (width, left) = (columns.len() * samples, (columns.start * samples) as f64);
        let (mut fills, mut pixels) =
            (vec![0; width * samples], Vec::with_capacity(columns.len() * rows.len()));
        for y in rows.clone() {
            fills.fill(0);
            for (line, number) in fills.chunks_mut(width).zip(y * samples..) {
                sweeps.iter_mut().for_each(|sweep| sweep.paint(line, left, number as f64 + 0.5));
            }
            pixels.extend(columns.clone().enumerate().map(|(index, x)| {
                let color_of = |fill: Fill| match self.patterns.get((fill as usize).wrapping_sub(1)) {
                    Some(pattern) => pattern.color_at(point(x as f64, y as f64) * samples as f64, pictures),
                    None => fill,
                };
                mean(fills.chunks(width).flat_map(|line| &line[index * samples..][..samples]), color_of)
            }));
        }
        pixels
    }
}

fn mean<'a>(fills: impl Iterator<Item = &'a Fill>, color_of: impl Fn(Fill) -> u32) -> u32 {
    let (mut sums, mut count, mut latest) = ([0u32; 4], 0u32, (0, 0));
    for &fill in fills {
        if fill != latest.0 {
            latest = (fill, color_of(fill));
        }
        sums.iter_mut().zip(latest.1.to_le_bytes()).for_each(|(sum, level)| *sum += u32::from(level));
        count += 1;
    }
    u32::from_le_bytes(sums.map(|sum| (sum >> count.trailing_zeros()) as u8))
}

/// One region's progress down the scene.
struct Sweep<'a> {
    region: Region,
    waiting: &'a [Edge],
    active: Vec<Edge>,
    crossings: Vec<f64>,
}

impl Sweep<'_> {
    fn new(region: Region, edges: &mut [Edge]) -> Sweep<'_> {
        edges.sort_unstable_by(|a, b| a[0].y.total_cmp(&b[0].y));
        Sweep { region, waiting: edges, active: Vec::new(), crossings: Vec::new() }
    }

    /// Marks the samples of `line`, which starts at `left`, whose centres the region covers at `y`.
    fn paint(&mut self, line: &mut [Fill], left: f64, y: f64) {
        let (before, after) = self.region.reach();
        while let Some((edge, rest)) = self.waiting.split_first().filter(|(edge, _)| edge[0].y - before <= y)
        {
            self.active.push(*edge);
            self.waiting = rest;
        }
        self.active.retain(|edge| y < edge[1].y + after);
        let mut mark = |from: f64, to: f64| {
            let [start, end] = [from, to].map(|x| ((x - left + 0.5) as usize).min(line.len()));
            line[start.min(end)..end].fill(self.region.fill);
        };
        let parts = self.active.iter().map(|&[from, to]| across(from, to, y - after, y + before));
        if self.region.pen > 0 {
            return parts.for_each(|(least, most)| mark(least - before, most + after));
        }
        self.crossings.clear();
        self.crossings.extend(parts.map(|(x, _)| x));
        self.crossings.sort_unstable_by(f64::total_cmp);
        self.crossings.as_chunks().0.iter().for_each(|&[from, to]| mark(from, to));
    }
}
