//! The shapes that wait to be drawn, and what they cover.
//!
//! Coordinates count samples, of which a pixel has one, two or four each way. A sample takes the fill
//! of the uppermost region over it, and a pixel is the mean of its samples.

use std::collections::BTreeMap;
use std::ops::Range;

use super::fills::Pattern;
use crate::geometry::{Point, across};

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

    /// The patterns, and a sweep for each region, in the order of drawing.
    pub fn start_sweeping(&mut self) -> (&[Pattern], Vec<Sweep<'_>>) {
        (&self.patterns, self.regions.iter_mut().map(|(&region, edges)| Sweep::new(region, edges)).collect())
    }
}

/// One region's progress down the scene.
pub struct Sweep<'a> {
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

    /// Gives `mark` the left and the right of each part that the region covers at `y`, and its fill.
    #[inline]
    pub fn cover(&mut self, y: f64, mut mark: impl FnMut(f64, f64, Fill)) {
        let (before, after) = self.region.reach();
        while let Some((edge, rest)) = self.waiting.split_first().filter(|(edge, _)| edge[0].y - before <= y)
        {
            self.active.push(*edge);
            self.waiting = rest;
        }
        self.active.retain(|edge| y < edge[1].y + after);
        let parts = self.active.iter().map(|&[from, to]| across(from, to, y - after, y + before));
        if self.region.pen > 0 {
            return parts.for_each(|(least, most)| mark(least - before, most + after, self.region.fill));
        }
        self.crossings.clear();
        self.crossings.extend(parts.map(|(x, _)| x));
        self.crossings.sort_unstable_by(f64::total_cmp);
        self.crossings.as_chunks().0.iter().for_each(|&[from, to]| mark(from, to, self.region.fill));
    }
}
