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
    /// How far into its dashes a line starts, in pixels.
    pub lead: f64,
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
        let mut travelled = pen.dashes.map_or(0.0, |dashes| pen.lead / dashes.length);
        for to in points {
            match pen.dashes {
                Some(dashes) => travelled = self.add_dashed(pen.reach, dashes, travelled, from, to),
                None => self.push(Segment { from, to, reach: pen.reach, is_implied: false }),
            }
            from = to;
        }
        self.outline = Some((first, from));
    }

    /// Distances are in lengths of the pattern. Answers the one at `to`.
    fn add_dashed(&mut self, reach: f32, dashes: Dashes, start: f64, from: Point, to: Point) -> f64 {
        let length = (to - from).length() / dashes.length;
        let at = |distance: f64| from.towards(to, (distance - start) / length);
        let mut distance = start;
        while distance < start + length && !self.is_full() {
            let next = (distance.floor() + 1.0).min(start + length);
            let reach = if dashes.is_inked(distance as u64) { reach } else { 0.0 };
            self.push(Segment { from: at(distance), to: at(next), reach, is_implied: false });
            distance = next;
        }
        start + length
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
