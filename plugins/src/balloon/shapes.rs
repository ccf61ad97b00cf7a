//! The primitives that add shapes and fills to an engine's scene.

use std::f64::consts::TAU;
use std::iter::repeat_n;

use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, FromOop, Proxy};

use super::fills::{Axes, Pattern, tinted};
use super::scene::{Fill, Region, is_color};
use super::{Engine, engine_and_heap};
use crate::geometry::{self, Point, point};
use crate::objects::{Real, elements, field, require};

/// A Point, cut down to whole numbers.
pub struct Whole(pub Point);

impl FromOop for Whole {
    fn from_oop(heap: &Heap, oop: Oop) -> Option<Whole> {
        let coordinate = |axis| field(heap, oop, axis).ok().map(|Real(value)| f64::from(value as i32));
        Some(Whole(point(coordinate(0)?, coordinate(1)?)))
    }
}

impl Engine {
    fn exactly_placed(&self, place: Point) -> Point {
        (self.transform.position(place) + self.offset) * self.samples as f64
    }

    /// The corner of the sample that a point falls in.
    fn placed(&self, place: Point) -> Point {
        let Point { x, y } = self.exactly_placed(place);
        point(f64::from(x as i32), f64::from(y as i32))
    }

    fn curve(&self, controls: [Point; 3]) -> Vec<Point> {
        let [start, via, end] = controls.map(|control| self.placed(control));
        if via == start || via == end {
            vec![start, end]
        } else {
            // How finely a curve is cut goes by its size in pixels.
            let scale = self.samples as f64;
            geometry::bezier([start, via, end].map(|control| control * scale.recip()))
                .map(|place| place * scale)
                .collect()
        }
    }

    fn region(&self, pen: u32, fill: Fill) -> Answer<Region> {
        require(is_color(fill) || fill as usize <= self.scene.patterns.len(), Failure::BadArgument)?;
        Ok(Region { depth: self.depth, pen, fill: tinted(fill, self.tint) })
    }

    /// Crossing these edges turns each of `fills` on or off.
    fn add(&mut self, points: &[Point], fills: &[Fill], (width, line): (i32, Fill)) -> Answer<()> {
        for &fill in fills {
            self.scene.add(self.region(0, fill)?, points);
        }
        if width > 0 {
            let [wide, high] =
                [point(1.0, 0.0), point(0.0, 1.0)].map(|axis| self.transform.direction(axis).length());
            let pen = (f64::from(width) * wide.min(high) * self.samples as f64).round() as u32;
            self.scene.add(self.region(pen.max(1), line)?, points);
        }
        require(!self.scene.is_full(), Failure::LimitExceeded)
    }

    fn axes(&self, origin: Point, vectors: [Whole; 2]) -> Axes {
        let start = self.placed(origin);
        Axes::new(start, vectors.map(|Whole(vector)| self.placed(origin + vector) - start))
    }

    fn add_pattern(&mut self, pattern: Pattern) -> Answer<usize> {
        require(!is_color(self.scene.patterns.len() as Fill + 1), Failure::LimitExceeded)?;
        self.scene.patterns.push(pattern);
        Ok(self.scene.patterns.len())
    }
}

/// From an Array of Points, or words that hold one or half a point each.
fn points(heap: &Heap, object: Oop, count: usize) -> Answer<Vec<Point>> {
    fn paired<T: Copy + Into<f64>>(numbers: &[T]) -> Vec<Point> {
        numbers.as_chunks().0.iter().map(|&[x, y]| point(x.into(), y.into())).collect()
    }
    let points = match (heap.array(object), heap.bits::<i32>(object)) {
        (Some(slots), _) => {
            slots.iter().map_while(|&slot| Whole::from_oop(heap, slot)).map(|whole| whole.0).collect()
        }
        (_, Some(words)) if words.len() == count => paired::<i16>(bytemuck::cast_slice(words)),
        (_, words) => paired(words.ok_or(Failure::BadArgument)?),
    };
    require(points.len() == count, Failure::BadArgument).map(|()| points)
}

fn curves(heap: &Heap, object: Oop, count: u32) -> Answer<Vec<[Point; 3]>> {
    Ok(points(heap, object, 3 * count as usize)?.as_chunks().0.to_vec())
}

pub fn line(
    vm: &mut Proxy,
    receiver: Oop,
    Whole(from): Whole,
    Whole(to): Whole,
    left: Fill,
    right: Fill,
) -> Answer<()> {
    bezier(vm, receiver, Whole(from), Whole(to), Whole(to), left, right)
}

pub fn bezier(
    vm: &mut Proxy,
    receiver: Oop,
    from: Whole,
    to: Whole,
    via: Whole,
    left: Fill,
    right: Fill,
) -> Answer<()> {
    let (engine, _) = engine_and_heap(vm, receiver)?;
    engine.add(&engine.curve([from.0, via.0, to.0]), &[left, right], (0, 0))
}

pub fn rectangle(
    vm: &mut Proxy,
    receiver: Oop,
    Whole(from): Whole,
    Whole(to): Whole,
    fill: Fill,
    width: i32,
    line: Fill,
) -> Answer<()> {
    let (engine, _) = engine_and_heap(vm, receiver)?;
    let corners = [from, point(to.x, from.y), to, point(from.x, to.y), from];
    engine.add(&corners.map(|corner| engine.placed(corner)), &[fill], (width, line))
}

pub fn oval(
    vm: &mut Proxy,
    receiver: Oop,
    Whole(from): Whole,
    Whole(to): Whole,
    fill: Fill,
    width: i32,
    line: Fill,
) -> Answer<()> {
    let (engine, _) = engine_and_heap(vm, receiver)?;
    let half = |Point { x, y }: Point| point((x / 2.0).trunc(), (y / 2.0).trunc());
    let (center, radii) = (half(from + to), half(to - from));
    let at = |fraction: f64| {
        let (sin, cos) = (fraction.fract() * TAU).sin_cos();
        engine.exactly_placed(center + point(radii.x * cos, radii.y * sin))
    };
    let radius =
        (at(0.0) - at(0.5)).length().max((at(0.25) - at(0.75)).length()) / (2 * engine.samples) as f64;
    let outline: Vec<_> =
        geometry::fractions(radius * TAU * TAU).map(at).filter(|point| point.is_finite()).collect();
    engine.add(&outline, &[fill], (width, line))
}

pub fn polygon(
    vm: &mut Proxy,
    receiver: Oop,
    corners: Oop,
    count: usize,
    fill: Fill,
    width: i32,
    line: Fill,
) -> Answer<()> {
    let (engine, heap) = engine_and_heap(vm, receiver)?;
    let corners: Vec<_> =
        points(heap, corners, count)?.into_iter().map(|corner| engine.placed(corner)).collect();
    if let [first, .., last] = corners[..] {
        engine.add(&[last, first], &[fill], (0, 0))?;
    }
    engine.add(&corners, &[fill], (width, line))
}

pub fn bezier_shape(
    vm: &mut Proxy,
    receiver: Oop,
    controls: Oop,
    count: u32,
    fill: Fill,
    width: i32,
    line: Fill,
) -> Answer<()> {
    let (engine, heap) = engine_and_heap(vm, receiver)?;
    curves(heap, controls, count)?
        .into_iter()
        .try_for_each(|curve| engine.add(&engine.curve(curve), &[fill], (width, line)))
}

/// Each curve has its own fills and line, given in runs. A fill there counts from one in `fills`.
#[allow(clippy::too_many_arguments)]
pub fn compressed_shape(
    vm: &mut Proxy,
    receiver: Oop,
    controls: Oop,
    count: u32,
    lefts: Oop,
    rights: Oop,
    widths: Oop,
    lines: Oop,
    fills: Oop,
) -> Answer<()> {
    let (engine, heap) = engine_and_heap(vm, receiver)?;
    let expand = |&run: &u32| repeat_n(run as u16, (run >> 16) as usize);
    let runs = |object: Oop| elements(heap, object).map(|runs| runs.iter().flat_map(expand));
    let (mut runs, fills) =
        ([runs(lefts)?, runs(rights)?, runs(widths)?, runs(lines)?], elements(heap, fills)?);
    let fill =
        |number: u16| number.checked_sub(1).map_or(Some(&0), |index| fills.get(usize::from(index))).copied();
    let fill = |number: u16| fill(number).ok_or(Failure::BadIndex);
    for curve in curves(heap, controls, count)? {
        let [Some(left), Some(right), Some(width), Some(line)] = runs.each_mut().map(Iterator::next) else {
            return Err(Failure::BadArgument);
        };
        engine.add(&engine.curve(curve), &[fill(left)?, fill(right)?], (width.into(), fill(line)?))?;
    }
    Ok(())
}

pub fn gradient(
    vm: &mut Proxy,
    receiver: Oop,
    ramp: Oop,
    origin: Whole,
    along: Whole,
    across: Whole,
    is_radial: bool,
) -> Answer<usize> {
    let (engine, heap) = engine_and_heap(vm, receiver)?;
    let ramp: Vec<_> = elements(heap, ramp)?.iter().map(|&color| tinted(color, engine.tint)).collect();
    require(!ramp.is_empty(), Failure::BadArgument)?;
    engine.add_pattern(Pattern::Gradient { axes: engine.axes(origin.0, [along, across]), ramp, is_radial })
}

/// The form is read when the scene is drawn, from `position` in the engine's `forms`.
#[allow(clippy::too_many_arguments)]
pub fn picture(
    vm: &mut Proxy,
    receiver: Oop,
    _form: Oop,
    colors: Option<Oop>,
    is_tiled: bool,
    origin: Whole,
    along: Whole,
    across: Whole,
    position: usize,
) -> Answer<usize> {
    const MOST_INDEXED_COLORS: usize = 256;
    let (engine, heap) = engine_and_heap(vm, receiver)?;
    let colors = colors.and_then(|colors| heap.elements(colors)).unwrap_or_default();
    engine.add_pattern(Pattern::Picture {
        axes: engine.axes(origin.0, [along, across]),
        form: position.wrapping_sub(1),
        colors: colors.iter().take(MOST_INDEXED_COLORS).copied().collect(),
        is_tiled,
        tint: engine.tint,
    })
}
