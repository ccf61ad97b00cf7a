//! Turning a path into pixels, a row at a time.
//!
//! Each of a pixel's colours is sampled at its own point. A sample's ink falls off in a straight line
//! with its distance from the nearest segment, and it is inside if the path winds around it.

use std::array::from_fn;
use std::ops::Range;

use super::paint::{Channels, GREEN, Paint};
use super::path::Segment;

/// Where the samples are, and how wide an edge is blurred.
#[derive(Clone, Copy, Default)]
pub struct Filter {
    pub width: f32,
    /// Red is sampled this far to the left of green, and blue this far to the right.
    pub spread: f32,
}

impl Filter {
    fn offsets(&self) -> Channels {
        [self.spread, 0.0, -self.spread, 0.0]
    }
}

pub struct Target<'a> {
    pub width: usize,
    pub pixels: &'a mut [u32],
    /// Which morph drew each pixel last.
    pub owners: &'a mut [u32],
    pub owner: u32,
    /// For each row, the first and the last column that the enclosing morph leaves open.
    pub openings: Option<&'a [[i32; 2]]>,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    ink: Channels,
    /// How the winding number differs from that of the pixel to the left.
    turns: [i32; 4],
}

/// All clear between rows.
#[derive(Default)]
pub struct Raster {
    cells: Vec<Cell>,
    /// A bit for each cell that is not clear.
    touched: Vec<u64>,
}

impl Raster {
    pub fn draw(
        &mut self,
        segments: &mut [Segment],
        (filter, paint): (Filter, &Paint),
        target: &mut Target,
        (columns, rows): (Range<usize>, Range<usize>),
    ) {
        self.cells.resize(self.cells.len().max(target.width), Cell::default());
        self.touched.resize(self.cells.len().div_ceil(64), 0);
        let first_row = |segment: &Segment| (segment.top() - f64::from(segment.reach)).ceil() as usize;
        segments.sort_by_cached_key(first_row);
        let (mut waiting, mut active) = (segments.iter().peekable(), Vec::<&Segment>::new());
        for y in rows {
            active.extend(std::iter::from_fn(|| waiting.next_if(|segment| first_row(segment) <= y)));
            active.retain(|segment| segment.bottom() + f64::from(segment.reach) >= y as f64);
            for segment in &active {
                self.ink(segment, filter, y as f64, &columns);
                if paint.fills() {
                    self.wind(segment, filter, y as f64, &columns);
                }
            }
            self.paint_row(paint, target, y, columns.clone());
        }
    }

    fn touch(&mut self, x: usize) -> &mut Cell {
        self.touched[x / 64] |= 1 << (x % 64);
        &mut self.cells[x]
    }

    fn ink(&mut self, segment: &Segment, filter: Filter, y: f64, columns: &Range<usize>) {
        let reach = f64::from(segment.reach);
        if reach <= 0.0 {
            return;
        }
        let ((left, right), margin) =
            (segment.across(y - reach, y + reach), reach + f64::from(filter.spread));
        let (first, end) = ((left - margin + 1.0) as usize, (right + margin + 1.0) as usize);
        let step = segment.to - segment.from;
        let (across, down, below) = (step.x as f32, step.y as f32, (y - segment.from.y) as f32);
        let per_square = 1.0 / (across * across + down * down).max(1e-12);
        let (offsets, slope) = (filter.offsets(), 1.0 / filter.width);
        for x in first.max(columns.start)..end.min(columns.end) {
            let beside = (x as f64 - segment.from.x) as f32;
            let ink = &mut self.touch(x).ink;
            *ink = from_fn(|channel| {
                let beside = beside + offsets[channel];
                let nearest = ((beside * across + below * down) * per_square).clamp(0.0, 1.0);
                let (dx, dy) = (beside - nearest * across, below - nearest * down);
                let amount = (segment.reach - (dx * dx + dy * dy).sqrt()) * slope;
                if amount > ink[channel] { amount } else { ink[channel] }
            });
        }
    }

    fn wind(&mut self, segment: &Segment, filter: Filter, y: f64, columns: &Range<usize>) {
        if segment.top() < y && y <= segment.bottom() {
            let (crossing, turn) =
                (segment.across(y, y).0, if segment.to.y > segment.from.y { 1 } else { -1 });
            for (channel, offset) in filter.offsets().into_iter().enumerate() {
                let x = ((crossing - f64::from(offset) + 1.0) as usize).max(columns.start);
                if x < columns.end {
                    self.touch(x).turns[channel] += turn;
                }
            }
        }
    }

    /// Between touched cells nothing changes, so those stretches are painted whole.
    fn paint_row(&mut self, paint: &Paint, target: &mut Target, y: usize, columns: Range<usize>) {
        let opening = target.openings.map(|rows| rows.get(y).copied().unwrap_or([0, -1]));
        let mut row = Row {
            pixels: &mut target.pixels[y * target.width..][..target.width],
            owners: &mut target.owners[y * target.width..][..target.width],
            owner: target.owner,
            opening: opening.map_or([i32::MIN.into(), i32::MAX.into()], |ends| ends.map(i64::from)),
            paint,
        };
        let (mut winding, mut done) = ([0; 4], columns.start);
        for word in columns.start / 64..columns.end.div_ceil(64) {
            let mut bits = std::mem::take(&mut self.touched[word]);
            while bits != 0 {
                let x = word * 64 + bits.trailing_zeros() as usize;
                if winding[GREEN] != 0 {
                    row.fill(done..x);
                }
                let cell = std::mem::take(&mut self.cells[x]);
                winding = from_fn(|channel| winding[channel] + cell.turns[channel]);
                row.blend(x, cell.ink, winding.map(|turns| turns != 0));
                (bits, done) = (bits & (bits - 1), x + 1);
            }
        }
        if winding[GREEN] != 0 {
            row.fill(done..columns.end);
        }
    }
}

struct Row<'a> {
    pixels: &'a mut [u32],
    owners: &'a mut [u32],
    owner: u32,
    opening: [i64; 2],
    paint: &'a Paint,
}

impl Row<'_> {
    /// How much shows in the outermost pixels of the opening, which soften its edge.
    const RIM: [f32; 2] = [0.25, 0.75];

    #[inline]
    fn blend(&mut self, x: usize, ink: Channels, is_inside: [bool; 4]) {
        let Ok(depth) = usize::try_from((x as i64 - self.opening[0]).min(self.opening[1] - x as i64)) else {
            return;
        };
        if let Some(pixel) =
            self.paint.over(self.pixels[x], ink, is_inside, *Self::RIM.get(depth).unwrap_or(&1.0))
        {
            (self.pixels[x], self.owners[x]) = (pixel, self.owner);
        }
    }

    fn fill(&mut self, columns: Range<usize>) {
        let mut solid = columns.start..columns.start;
        if let Some(color) = self.paint.opaque_fill() {
            let within = |x: i64| x.clamp(columns.start as i64, columns.end as i64) as usize;
            let start = within(self.opening[0] + Self::RIM.len() as i64);
            solid = start..within(self.opening[1] + 1 - Self::RIM.len() as i64).max(start);
            self.pixels[solid.clone()].fill(color);
            self.owners[solid.clone()].fill(self.owner);
        }
        (columns.start..solid.start)
            .chain(solid.end..columns.end)
            .for_each(|x| self.blend(x, [0.0; 4], [true; 4]));
    }
}
