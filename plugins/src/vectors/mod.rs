//! VectorEnginePlugin: the antialiased strokes, fills and text that Cuis 7 draws with.
//!
//! The image sets a pen and colours, describes a path, and asks for it to be blended. The path is kept
//! as segments until then, so the work arrays that the image offers are not used. Its whole-pixel
//! primitives are the same as its sub-pixel ones, with the three colours sampled at one point.

mod paint;
mod path;
mod raster;
mod text;

use std::array::from_fn;

use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Arguments, Failure, Plugin, Proxy, primitive};

use self::paint::{Color, Paint};
use self::path::{Dashes, Path, Pen};
use self::raster::{Filter, Raster, Target};
use self::text::Font;
use crate::geometry::{self, Point, Transform, point};
use crate::objects::{Real, bytes, elements, elements_mut, range, require};

/// Lists each of the second group of primitives twice: also with `WP`, for whole pixels, after its name.
macro_rules! named {
    ($($name:literal $definition:expr,)* ; $($paired:literal $shared:expr,)*) => {
        &[$(($name, primitive!($definition)),)*
          $(($paired, primitive!($shared)), (concat!($paired, "WP"), primitive!($shared)),)*]
    };
}

pub const PLUGIN: Plugin = Plugin {
    name: "VectorEnginePlugin",
    named: named! {
        "dashedStrokeBitsSet" set_dashes,
        "pluginApiVersion" |_: &mut Proxy, _: Oop| Ok(INTERFACE_VERSION),
        "primAntiAliasingWidthsubPixelDelta" set_filter,
        "primClearClippingSpec" |vm: &mut Proxy, _: Oop| with(vm, |engine| engine.openings = None),
        // The image clips the area that it asks to have blended, and a pixel's own alpha says the rest.
        "primClipLeftclipTopclipRightclipBottom" |_: &mut Proxy, _: Arguments| Ok(()),
        "primTargetAssumedOpaque" |_: &mut Proxy, _: Arguments| Ok(()),
        "primCurrentMorphId" |vm: &mut Proxy, _: Oop, id: u32| with(vm, |engine| engine.owner = id),
        "primFillRGBA" |vm: &mut Proxy, levels: Arguments| color(vm, levels).map(|color| engine(vm).fill = color),
        "primGeometryTxSet" set_transform,
        "primInitializePath" |vm: &mut Proxy, _: Oop| with(vm, |engine| engine.path.clear()),
        "primNewTrajectoryFragment" |vm: &mut Proxy, _: Oop| with(vm, |engine| engine.path.end_outline()),
        "primResetContour" reset_contour,
        "primSetClippingSpec" set_openings,
        "primSpanBottom" |vm: &mut Proxy, _: Oop| Ok(engine(vm).span[3]),
        "primSpanLeft" |vm: &mut Proxy, _: Oop| Ok(engine(vm).span[0]),
        "primSpanRight" |vm: &mut Proxy, _: Oop| Ok(engine(vm).span[2]),
        "primSpanTop" |vm: &mut Proxy, _: Oop| Ok(engine(vm).span[1]),
        "primStrokeRGBA" |vm: &mut Proxy, levels: Arguments| color(vm, levels).map(|color| engine(vm).stroke = color),
        "primStrokeWidthHop" set_stroke_width,
        "primUpdateContourLastLine" finish_path,
        ;
        "primArc" arc,
        "primBlendFillOnly" |vm: &mut Proxy, area: Arguments| blend(vm, area, |_, fill| Paint::Fill(fill)),
        "primBlendStrokeAndFill" |vm: &mut Proxy, area: Arguments| blend(vm, area, |stroke, fill| Paint::Both { stroke, fill }),
        "primBlendStrokeOnly" |vm: &mut Proxy, area: Arguments| blend(vm, area, |stroke, _| Paint::Stroke(stroke)),
        "primCubicBezier" curve::<4>,
        "primDisplayByteString" |vm: &mut Proxy, arguments: Arguments| text(vm, arguments, Encoding::Latin1),
        "primDisplayUtf32" |vm: &mut Proxy, arguments: Arguments| text(vm, arguments, Encoding::Utf32),
        "primDisplayUtf8" |vm: &mut Proxy, arguments: Arguments| text(vm, arguments, Encoding::Utf8),
        "primLine" curve::<2>,
        "primPathSequence" path_sequence,
        "primQuadraticBezier" curve::<3>,
        "primSetTarget" set_target,
    },
    numbered: &[],
};

const INTERFACE_VERSION: u8 = 7;
const FORM_BITS_SLOT: usize = 0;

#[derive(Default)]
struct Engine {
    slots: Option<Slots>,
    width: usize,
    height: usize,
    owner: u32,
    openings: Option<Vec<[i32; 2]>>,
    transform: Transform,
    filter: Filter,
    pen: Pen,
    stroke: Color,
    fill: Color,
    path: Path,
    /// The left, top, right and bottom pixels that the finished path may touch.
    span: [i32; 4],
    raster: Raster,
}

/// Which of the receiver's instance variables hold the target. Every primitive has that receiver, so
/// no oop need be kept between them.
#[derive(Clone, Copy)]
struct Slots {
    form: usize,
    owners: usize,
    contour: usize,
}

impl Engine {
    /// In the order that the image gives them: both ends, then the controls.
    fn add_curve<const N: usize>(&mut self, mut points: [Point; N]) {
        points[1..].rotate_left(1);
        self.add_bezier(points);
    }

    fn add_bezier<const N: usize>(&mut self, controls: [Point; N]) {
        let controls = controls.map(|control| self.transform.position(control));
        let mut pen = self.pen;
        // Cuis spaces the dabs of a straight line evenly, and counts them along the nearer axis.
        if let (Some(_), &[from, to]) = (pen.dashes, &controls[..]) {
            let step = to - from;
            pen.stride = step.length() / ((step.x.abs().max(step.y.abs()) / pen.hop).trunc() + 1.0);
        }
        self.path.add(pen, geometry::bezier(controls));
    }

    fn require_room(&self) -> Answer<()> {
        require(!self.path.is_full(), Failure::LimitExceeded)
    }
}

fn engine(vm: &mut Proxy) -> &mut Engine {
    vm.state()
}

fn with(vm: &mut Proxy, change: impl FnOnce(&mut Engine)) -> Answer<()> {
    change(engine(vm));
    Ok(())
}

/// `N` numbers, from the argument at `first` on.
fn reals<const N: usize>(heap: &Heap, arguments: Arguments, first: usize) -> Answer<[f64; N]> {
    let mut numbers = [0.0; N];
    for (number, index) in numbers.iter_mut().zip(first..) {
        *number = arguments.get::<Real>(heap, index)?.0;
    }
    Ok(numbers)
}

fn color(vm: &Proxy, arguments: Arguments) -> Answer<Color> {
    reals(vm.heap(), arguments, 0).map(|[red, green, blue, opacity]| Color::new(red, green, blue, opacity))
}

/// Takes the form's bits, the morph ids, three work arrays, the contour, the width and the height.
fn set_target(vm: &mut Proxy, arguments: Arguments) -> Answer<()> {
    let (engine, heap) = vm.state_and_heap::<Engine>();
    let fields = heap.pointers(arguments.receiver()).ok_or(Failure::BadReceiver)?;
    let slot_of = |index: usize, reach: &dyn Fn(Oop) -> Oop| {
        let wanted: Oop = arguments.get(heap, index)?;
        fields.iter().position(|&field| reach(heap.follow(field)) == wanted).ok_or(Failure::BadArgument)
    };
    let form = slot_of(0, &|field| heap.fetch(field, FORM_BITS_SLOT))?;
    let slots = Slots { form, owners: slot_of(1, &|field| field)?, contour: slot_of(5, &|field| field)? };
    let (width, height): (u32, u32) = (arguments.get(heap, 6)?, arguments.get(heap, 7)?);
    (engine.slots, engine.width, engine.height) = (Some(slots), width as usize, height as usize);
    Ok(())
}

fn set_transform(vm: &mut Proxy, arguments: Arguments) -> Answer<()> {
    engine(vm).transform = Transform(reals(vm.heap(), arguments, 0)?);
    Ok(())
}

fn set_filter(vm: &mut Proxy, _: Oop, Real(width): Real, Real(spread): Real) -> Answer<()> {
    with(vm, |engine| engine.filter = Filter { width: width as f32, spread: spread as f32 })
}

fn set_stroke_width(vm: &mut Proxy, _: Oop, Real(width): Real, Real(hop): Real) -> Answer<()> {
    const SHORTEST_HOP: f64 = 0.01;
    let hop = hop.max(SHORTEST_HOP);
    with(vm, |engine| {
        engine.pen = Pen { reach: (width as f32 + engine.filter.width) / 2.0, hop, stride: hop, ..engine.pen }
    })
}

fn set_dashes(vm: &mut Proxy, _: Oop, bits: u64, count: u32, Real(length): Real, offset: u32) -> Answer<()> {
    with(vm, |engine| {
        engine.pen.dashes = (count > 0 && length > 0.0).then_some(Dashes { bits, count, length, offset })
    })
}

fn set_openings(vm: &mut Proxy, _: Oop, rows: Oop) -> Answer<()> {
    let (engine, heap) = vm.state_and_heap::<Engine>();
    engine.openings = Some(elements(heap, rows)?.as_chunks().0.to_vec());
    Ok(())
}

fn curve<const N: usize>(vm: &mut Proxy, arguments: Arguments) -> Answer<()> {
    let mut points = [Point::default(); N];
    for (index, place) in points.iter_mut().enumerate() {
        *place = reals(vm.heap(), arguments, 2 * index).map(|[x, y]| point(x, y))?;
    }
    let engine = engine(vm);
    engine.add_curve(points);
    engine.require_room()
}

/// The transform moves the centre and scales the radii. The image has put its turn in the rotation.
fn arc(vm: &mut Proxy, arguments: Arguments) -> Answer<()> {
    let [x, y, radius_x, radius_y, start, sweep, cos, sin] = reals(vm.heap(), arguments, 0)?;
    let engine = engine(vm);
    let center = engine.transform.position(point(x, y));
    let [wide, high] = [point(radius_x, 0.0), point(0.0, radius_y)]
        .map(|radius| engine.transform.direction(radius).length());
    let ellipse = Transform([cos * wide, -sin * high, center.x, sin * wide, cos * high, center.y]);
    let angles = geometry::fractions(wide.max(high) * sweep * sweep).map(|fraction| start + sweep * fraction);
    engine.path.add(engine.pen, angles.map(|angle| ellipse.position(point(angle.cos(), angle.sin()))));
    engine.require_room()
}

/// Each command is a number and its points: 0 moves, and 1, 2 and 3 draw a curve of that degree.
fn path_sequence(vm: &mut Proxy, _: Oop, commands: Oop, size: usize) -> Answer<()> {
    let (engine, heap) = vm.state_and_heap::<Engine>();
    let mut rest = elements::<f32>(heap, commands)?.get(..size).ok_or(Failure::BadIndex)?;
    let (mut first, mut pen) = (Point::default(), Point::default());
    while let [command @ (0.0 | 1.0 | 2.0 | 3.0), after @ ..] = rest
        && let Some((numbers, after)) = after.split_at_checked(2 * (*command as usize).max(1))
    {
        let given = |index: usize| point(numbers[2 * index].into(), numbers[2 * index + 1].into());
        let place = |index: usize| index.checked_sub(1).map_or(pen, given);
        match *command as u8 {
            0 => {
                engine.path.end_outline();
                first = given(0);
            }
            1 => engine.add_curve::<2>(from_fn(place)),
            2 => engine.add_curve::<3>(from_fn(place)),
            _ => engine.add_curve::<4>(from_fn(place)),
        }
        (pen, rest) = (given(0), after);
    }
    if engine.fill.opacity > 0.0 && pen != first {
        engine.add_curve([pen, first]);
    }
    engine.require_room()
}

#[derive(PartialEq)]
enum Encoding {
    Latin1,
    Utf8,
    Utf32,
}

/// Takes a string, its first and last index, an origin, a scale, and the font's two tables.
fn text(vm: &mut Proxy, arguments: Arguments, encoding: Encoding) -> Answer<f64> {
    let (engine, heap) = vm.state_and_heap::<Engine>();
    let (string, first, last): (Oop, usize, usize) =
        (arguments.get(heap, 0)?, arguments.get(heap, 1)?, arguments.get(heap, 2)?);
    let part = |size: usize| {
        if first > last { Ok(0..0) } else { range(first, (last - first).saturating_add(1), size) }
    };
    let codes: Vec<u32> = match encoding {
        Encoding::Utf32 => {
            elements(heap, string).and_then(|words: &[u32]| Ok(words[part(words.len())?].to_vec()))?
        }
        _ => match bytes(heap, string).and_then(|bytes| Ok(&bytes[part(bytes.len())?]))? {
            bytes if encoding == Encoding::Utf8 => {
                String::from_utf8_lossy(bytes).chars().map(u32::from).collect()
            }
            bytes => bytes.iter().copied().map(u32::from).collect(),
        },
    };
    let [x, y, scale_x, scale_y] = reals(heap, arguments, 3)?;
    let (glyphs, starts) =
        (elements(heap, arguments.get(heap, 7)?)?, elements(heap, arguments.get(heap, 8)?)?);
    let font = Font { glyphs, starts, is_latin_1: encoding == Encoding::Latin1 };
    let end = font.lay_out(&codes, point(x, y), point(scale_x, scale_y), |outline| {
        engine.path.end_outline();
        outline.iter().for_each(|&curve| engine.add_bezier(curve));
        engine.require_room().ok()
    });
    engine.require_room().and(end.ok_or(Failure::BadArgument))
}

/// For each row, the leftmost and the rightmost x that the current morph has drawn.
fn contour(heap: &mut Heap, receiver: Oop, slots: Slots) -> Answer<&mut [[f32; 2]]> {
    Ok(elements_mut(heap, heap.fetch(receiver, slots.contour))?.as_chunks_mut().0)
}

/// An image that has just started may ask for this before it has named a target.
fn reset_contour(vm: &mut Proxy, receiver: Oop, top: usize, bottom: i32) -> Answer<()> {
    const FAR_RIGHT: f32 = 1e6;
    let Some(slots) = engine(vm).slots else { return Ok(()) };
    let rows =
        contour(vm.heap_mut(), receiver, slots)?.iter_mut().take((i64::from(bottom) + 1).max(0) as usize);
    rows.skip(top).for_each(|row| *row = [FAR_RIGHT, 0.0]);
    Ok(())
}

/// Works out the span, and adds the path to the contour.
fn finish_path(vm: &mut Proxy, receiver: Oop) -> Answer<()> {
    let (engine, heap) = vm.state_and_heap::<Engine>();
    engine.path.end_outline();
    engine.path.widen_rows(contour(heap, receiver, engine.slots.ok_or(Failure::Inappropriate)?)?);
    let (least, most) =
        engine.path.widen((point(engine.width as f64, engine.height as f64), Point::default()));
    let margin = point((engine.pen.reach + engine.filter.spread).into(), engine.pen.reach.into());
    let (least, most) = (least - margin, most + margin);
    engine.span = [least.x + 1.0, least.y + 1.0, most.x + 1.0, most.y].map(|edge| edge as i32);
    Ok(())
}

/// Takes the left, top, right and bottom pixels of the area to paint.
fn blend(vm: &mut Proxy, arguments: Arguments, paint: fn(Color, Color) -> Paint) -> Answer<()> {
    let (engine, heap) = vm.state_and_heap::<Engine>();
    let (slots, receiver) = (engine.slots.ok_or(Failure::Inappropriate)?, arguments.receiver());
    let [left, top, right, bottom] = reals(heap, arguments, 0)?;
    let bits = heap.fetch(heap.fetch(receiver, slots.form), FORM_BITS_SLOT);
    let [pixels, owners] =
        heap.two_bits_mut([bits, heap.fetch(receiver, slots.owners)]).ok_or(Failure::BadReceiver)?;
    require(engine.width * engine.height <= pixels.len().min(owners.len()), Failure::BadReceiver)?;
    let area = (
        left as usize..((right + 1.0) as usize).min(engine.width),
        top as usize..((bottom + 1.0) as usize).min(engine.height),
    );
    if !area.0.is_empty() && !area.1.is_empty() {
        let mut target = Target {
            width: engine.width,
            pixels,
            owners,
            owner: engine.owner,
            openings: engine.openings.as_deref(),
        };
        let style = (engine.filter, &paint(engine.stroke, engine.fill));
        engine.raster.draw(&mut engine.path.segments, style, &mut target, area);
    }
    Ok(())
}
