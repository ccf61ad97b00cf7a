//! The path being drawn, as straight segments in the target's pixels.

use crate::geometry::{Point, across, point};

/// A path with more segments than this is refused.
const MOST_SEGMENTS: usize = 1 << 22;
/// Coordinates are kept within this, so that their squares are finite in single precision.
const FARTHEST: f64 = 1e9;

#[derive(Clone, Copy)]
pub struct Segment {
    pub from: Point,
    pub to: Point,
    /// How far the pen's ink reaches. It is zero in the gaps of a dashed line.
    pub reach: f32,
    /// Added only to close an outline for filling.
    pub is_implied: bool,
}

impl Segment {
    pub fn top(&self) -> f64 {
        self.from.y.min(self.to.y)
    }

    pub fn bottom(&self) -> f64 {
        self.from.y.max(self.to.y)
    }

    pub fn across(&self, top: f64, bottom: f64) -> (f64, f64) {
        across(self.from, self.to, top, bottom)
    }
}

/// A repeating pattern of equal lengths, each inked or not.
#[derive(Clone, Copy)]
pub struct Dashes {
    /// The first length is the highest of the low `count` bits.
    pub bits: u64,
    pub count: u32,
    pub length: f64,
    pub offset: u32,
}

impl Dashes {
    fn is_inked(&self, number: u64) -> bool {
        let place = (number % u64::from(self.count) + u64::from(self.offset)) % u64::from(self.count);
        self.bits.unbounded_shr(self.count - 1 - place as u32) & 1 == 1
    }
}

#[derive(Clone, Copy, Default)]
pub struct Pen {
    pub reach: f32,
    pub dashes: Option<Dashes>,
    /// The image's own pen draws in dabs, and measures its dashes as if those were this far apart.
    pub hop: f64,
    /// How far apart they really are.
    pub stride: f64,
}

#[derive(Default)]
pub struct Path {
    pub segments: Vec<Segment>,
    /// The first and the latest point of the outline that is being drawn.
    outline: Option<(Point, Point)>,
}

impl Path {
    pub fn clear(&mut self) {
        self.segments.clear();
        self.outline = None;
    }

    pub fn is_full(&self) -> bool {
        self.segments.len() >= MOST_SEGMENTS
    }

    /// Adds one line or curve. Dashes start afresh on each.
    pub fn add(&mut self, pen: Pen, points: impl Iterator<Item = Point>) {
        let near = |Point { x, y }| point(x.clamp(-FARTHEST, FARTHEST), y.clamp(-FARTHEST, FARTHEST));
        let mut points = points.filter(|point| point.is_finite()).map(near);
        let Some(mut from) = points.next() else { return };
        let (first, latest) = self.outline.unwrap_or((from, from));
        self.imply(latest, from);
        let mut dab = 1.0;
        for to in points {
            match pen.dashes {
                Some(dashes) => dab = self.add_dashed(pen, dashes, dab, from, to),
                None => self.push(Segment { from, to, reach: pen.reach, is_implied: false }),
            }
            from = to;
        }
        self.outline = Some((first, from));
    }

    /// Places count dabs. Answers the one at `to`.
    fn add_dashed(&mut self, pen: Pen, dashes: Dashes, start: f64, from: Point, to: Point) -> f64 {
        let (end, dabs_in_bit) = (start + (to - from).length() / pen.stride, dashes.length / pen.hop);
        let is_inked = |dab: f64| dashes.is_inked((dab / dabs_in_bit) as u64);
        let at = |place: f64| from.towards(to, (place - start) / (end - start));
        let mut place = start;
        while place < end && !self.is_full() {
            let dab = place.floor();
            let next_bit = (((dab / dabs_in_bit).floor() + 1.0) * dabs_in_bit).ceil().max(dab + 1.0);
            let last_inked = if is_inked(next_bit) { next_bit } else { next_bit - 1.0 };
            if is_inked(dab) && place <= last_inked {
                let from = at(std::mem::replace(&mut place, last_inked.min(end)));
                self.push(Segment { from, to: at(place), reach: pen.reach, is_implied: false });
            }
            if place < next_bit.min(end) {
                let from = at(std::mem::replace(&mut place, next_bit.min(end)));
                self.push(Segment { from, to: at(place), reach: 0.0, is_implied: false });
            }
        }
        end
    }

    pub fn end_outline(&mut self) {
        if let Some((first, latest)) = self.outline.take() {
            self.imply(latest, first);
        }
    }

    fn imply(&mut self, from: Point, to: Point) {
        if from != to {
            self.push(Segment { from, to, reach: 0.0, is_implied: true });
        }
    }

    fn push(&mut self, segment: Segment) {
        if !self.is_full() {
            self.segments.push(segment);
        }
    }

    fn drawn(&self) -> impl Iterator<Item = &Segment> {
        self.segments.iter().filter(|segment| !segment.is_implied)
    }

    /// Moves two corners apart until the path is between them.
    pub fn widen(&self, corners: (Point, Point)) -> (Point, Point) {
        self.drawn().flat_map(|segment| [segment.from, segment.to]).fold(
            corners,
            |(least, most), Point { x, y }| {
                (point(least.x.min(x), least.y.min(y)), point(most.x.max(x), most.y.max(y)))
            },
        )
    }

    /// Widens each row's leftmost and rightmost x to take in the path.
    pub fn widen_rows(&self, rows: &mut [[f32; 2]]) {
        for segment in self.drawn() {
            let (first, end) = ((segment.top() + 0.5) as usize, (segment.bottom() + 1.5) as usize);
            for (y, row) in rows.iter_mut().enumerate().take(end).skip(first) {
                let (left, right) = segment.across(y as f64 - 0.5, y as f64 + 0.5);
                *row = [row[0].min(left as f32), row[1].max(right as f32)];
            }
        }
    }
}
