//! Points, affine transforms, and curves cut into straight pieces.

use std::ops::{Add, Mul, Sub};

/// How far, in pixels, a straight piece may stray from its curve.
const TOLERANCE: f64 = 0.02;
const MOST_PIECES: f64 = 4096.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

pub const fn point(x: f64, y: f64) -> Point {
    Point { x, y }
}

impl Point {
    pub fn length(self) -> f64 {
        (self.x * self.x + self.y * self.y).sqrt()
    }

    pub fn towards(self, other: Point, fraction: f64) -> Point {
        self + (other - self) * fraction
    }

    pub fn is_finite(self) -> bool {
        self.x.is_finite() && self.y.is_finite()
    }
}

impl Add for Point {
    type Output = Point;

    fn add(self, other: Point) -> Point {
        point(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Point;

    fn sub(self, other: Point) -> Point {
        point(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f64> for Point {
    type Output = Point;

    fn mul(self, factor: f64) -> Point {
        point(self.x * factor, self.y * factor)
    }
}

/// Two rows of three.
#[derive(Clone, Copy)]
pub struct Transform(pub [f64; 6]);

impl Default for Transform {
    fn default() -> Transform {
        Transform([1.0, 0.0, 0.0, 0.0, 1.0, 0.0])
    }
}

impl Transform {
    pub fn position(&self, position: Point) -> Point {
        self.direction(position) + point(self.0[2], self.0[5])
    }

    pub fn direction(&self, Point { x, y }: Point) -> Point {
        point(self.0[0] * x + self.0[1] * y, self.0[3] * x + self.0[4] * y)
    }
}

/// The least and the greatest x of the part of a line that lies between two heights.
pub fn across(from: Point, to: Point, top: f64, bottom: f64) -> (f64, f64) {
    let height = to.y - from.y;
    let x_at = |y: f64| from.towards(to, ((y - from.y) / height).clamp(0.0, 1.0)).x;
    let (a, b) = if height == 0.0 { (from.x, to.x) } else { (x_at(top), x_at(bottom)) };
    (a.min(b), a.max(b))
}

/// Evenly spaced fractions from zero to one, enough for a curve whose second derivative is at most
/// `bend` long.
pub fn fractions(bend: f64) -> impl Iterator<Item = f64> {
    let pieces = ((bend / (8.0 * TOLERANCE)).sqrt().ceil().clamp(1.0, MOST_PIECES) as u32).max(1);
    (0..=pieces).map(move |piece| f64::from(piece) / f64::from(pieces))
}

/// Points along the Bézier curve, of any degree, that has these control points.
pub fn bezier<const N: usize>(controls: [Point; N]) -> impl Iterator<Item = Point> {
    let bends = controls.windows(3).map(|three| (three[0] - three[1] * 2.0 + three[2]).length());
    let bend = bends.fold(0.0, f64::max) * ((N - 1) * (N - 2)) as f64;
    fractions(bend).map(move |fraction| {
        let mut points = controls;
        for count in (1..N).rev() {
            (0..count).for_each(|index| points[index] = points[index].towards(points[index + 1], fraction));
        }
        if fraction == 1.0 { controls[N - 1] } else { points[0] }
    })
}
