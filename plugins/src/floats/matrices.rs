//! Matrix2x3Plugin: affine transformations, stored as two rows of three single floats.

use simoun_image::layout::{Special, point};
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

use crate::objects::{Real, exactly, field, overwrite, require, require_writable};

pub const PLUGIN: Plugin = Plugin {
    name: "Matrix2x3Plugin",
    named: &[
        ("primitiveComposeMatrix", primitive!(compose)),
        ("primitiveInvertPoint", primitive!(map_point::<INVERSE>)),
        ("primitiveInvertRectInto", primitive!(map_rectangle::<INVERSE>)),
        ("primitiveIsIdentity", primitive!(is_identity)),
        ("primitiveIsPureTranslation", primitive!(is_pure_translation)),
        ("primitiveTransformPoint", primitive!(map_point::<FORWARD>)),
        ("primitiveTransformRectInto", primitive!(map_rectangle::<FORWARD>)),
    ],
    numbered: &[],
};

const FORWARD: bool = false;
const INVERSE: bool = true;
const ORIGIN: usize = 0;
const CORNER: usize = 1;

type Matrix = [f32; 6];
type Point = [f64; 2];

fn matrix(heap: &Heap, object: Oop) -> Answer<Matrix> {
    exactly(heap, object)
}

fn is_identity(vm: &mut Proxy, receiver: Oop) -> Answer<bool> {
    Ok(matrix(vm.heap(), receiver)? == [1.0, 0.0, 0.0, 0.0, 1.0, 0.0])
}

fn is_pure_translation(vm: &mut Proxy, receiver: Oop) -> Answer<bool> {
    Ok(matches!(matrix(vm.heap(), receiver)?, [1.0, 0.0, _, 0.0, 1.0, _]))
}

fn compose(vm: &mut Proxy, outer: Oop, inner: Oop, result: Oop) -> Answer {
    let ([a, b, c, d, e, f], [g, h, i, j, k, l]) = (matrix(vm.heap(), outer)?, matrix(vm.heap(), inner)?);
    let product =
        [a * g + b * j, a * h + b * k, a * i + b * l + c, d * g + e * j, d * h + e * k, d * i + e * l + f];
    overwrite(vm.heap_mut(), result, &product).and(Ok(result))
}

fn apply(matrix: Matrix, [x, y]: Point, inverse: bool) -> Answer<Point> {
    let [a, b, c, d, e, f] = matrix.map(f64::from);
    if !inverse {
        return Ok([x * a + y * b + c, x * d + y * e + f]);
    }
    let determinant = f64::from(matrix[0] * matrix[4] - matrix[1] * matrix[3]);
    require(determinant != 0.0, Failure::Generic)?;
    let (x, y) = (x - c, y - f);
    Ok([x * e - b * y, a * y - x * d].map(|value| value * determinant.recip()))
}

fn read_point(heap: &Heap, object: Oop) -> Answer<Point> {
    require(heap.class_of(object) == heap.special(Special::ClassPoint), Failure::BadArgument)?;
    let (Real(x), Real(y)) = (field(heap, object, point::X)?, field(heap, object, point::Y)?);
    Ok([x, y])
}

/// Adds a half and truncates, which for negative coordinates is not the nearest integer.
fn rounded_point(heap: &mut Heap, point: Point) -> Answer {
    let [x, y] =
        point.map(|value| heap.dialect.small_integer((value + 0.5) as i64).filter(|_| !value.is_nan()));
    Ok(heap.new_point(x.ok_or(Failure::Generic)?, y.ok_or(Failure::Generic)?))
}

fn map_point<const DIRECTION: bool>(vm: &mut Proxy, receiver: Oop, point: Oop) -> Answer {
    let mapped = apply(matrix(vm.heap(), receiver)?, read_point(vm.heap(), point)?, DIRECTION)?;
    rounded_point(vm.heap_mut(), mapped)
}

/// Stores the bounds of the mapped rectangle into `result`.
fn map_rectangle<const DIRECTION: bool>(
    vm: &mut Proxy,
    receiver: Oop,
    rectangle: Oop,
    result: Oop,
) -> Answer {
    let heap = vm.heap_mut();
    require(heap.class_of(rectangle) == heap.class_of(result), Failure::BadArgument)?;
    require_writable(heap, result, CORNER + 1)?;
    let matrix = matrix(heap, receiver)?;
    let [left, top] = read_point(heap, heap.fetch(rectangle, ORIGIN))?;
    let [right, bottom] = read_point(heap, heap.fetch(rectangle, CORNER))?;
    let (mut low, mut high) = ([f64::INFINITY; 2], [f64::NEG_INFINITY; 2]);
    for corner in [[left, top], [right, top], [left, bottom], [right, bottom]] {
        let [x, y] = apply(matrix, corner, DIRECTION)?;
        (low, high) = ([low[0].min(x), low[1].min(y)], [high[0].max(x), high[1].max(y)]);
    }
    let bounds = [rounded_point(heap, low)?, rounded_point(heap, high)?];
    heap.store_all(result, ORIGIN, &bounds);
    Ok(result)
}
