//! B2DPlugin: Balloon, with which Squeak and Etoys draw ovals, polygons, gradients and TrueType text.
//!
//! The image adds shapes to an engine and then asks for them to be drawn. They are kept here, and the
//! engine's work buffer holds only a key to them. Edges and fills that the image computes itself, which
//! no released image has, are not supported.

mod fills;
mod rows;
mod scene;
mod shapes;

use std::collections::BTreeMap;
use std::ops::Range;

use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

use self::fills::ColorTransform;
use self::rows::Rows;
use self::scene::Scene;
use self::shapes::Whole;
use crate::bitblt::{Form, RowCopier};
use crate::geometry::{Point, Transform};
use crate::objects::{bytes, elements, elements_mut, exactly, field, require, require_writable};

/// A primitive that has one argument and nothing to do.
macro_rules! ignored {
    () => {
        primitive!(|_: &mut Proxy, _: Oop, _: Oop| Ok(()))
    };
}

/// A primitive that has no arguments.
macro_rules! asking {
    ($question:expr) => {
        primitive!(|vm: &mut Proxy, receiver: Oop| engine(vm, receiver).map($question))
    };
}

pub const PLUGIN: Plugin = Plugin {
    name: "B2DPlugin",
    named: &[
        ("primitiveAddBezier", primitive!(shapes::bezier)),
        ("primitiveAddBezierShape", primitive!(shapes::bezier_shape)),
        ("primitiveAddBitmapFill", primitive!(shapes::picture)),
        ("primitiveAddCompressedShape", primitive!(shapes::compressed_shape)),
        ("primitiveAddGradientFill", primitive!(shapes::gradient)),
        ("primitiveAddLine", primitive!(shapes::line)),
        ("primitiveAddOval", primitive!(shapes::oval)),
        ("primitiveAddPolygon", primitive!(shapes::polygon)),
        ("primitiveAddRect", primitive!(shapes::rectangle)),
        ("primitiveCopyBuffer", primitive!(copy_buffer)),
        ("primitiveFinishedProcessing", asking!(|engine| engine.scene.is_empty())),
        ("primitiveGetAALevel", asking!(|engine| engine.samples)),
        ("primitiveGetClipRect", primitive!(clip_into)),
        ("primitiveGetDepth", asking!(|engine| engine.depth)),
        ("primitiveGetOffset", primitive!(offset)),
        ("primitiveInitializeBuffer", primitive!(initialize)),
        ("primitiveRenderImage", primitive!(render)),
        ("primitiveRenderScanline", primitive!(render)),
        ("primitiveSetAALevel", primitive!(set_smoothing)),
        ("primitiveSetBitBltPlugin", primitive!(choose_bit_blt)),
        ("primitiveSetClipRect", primitive!(set_clip)),
        ("primitiveSetColorTransform", primitive!(set_tint)),
        ("primitiveSetDepth", primitive!(set_depth)),
        ("primitiveSetEdgeTransform", primitive!(set_transform)),
        ("primitiveSetOffset", primitive!(set_offset)),
        // A scene never has to be drawn early or given more room, and no statistics are kept.
        ("primitiveGetFailureReason", asking!(|_| NOT_STOPPED)),
        ("primitiveNeedsFlush", asking!(|_| false)),
        ("primitiveNeedsFlushPut", ignored!()),
        ("primitiveGetBezierStats", ignored!()),
        ("primitiveGetCounts", ignored!()),
        ("primitiveGetTimes", ignored!()),
    ],
    numbered: &[],
};

mod slot {
    pub const WORK_BUFFER: usize = 0;
    /// The bits of the BitBlt's source, which is one row of pixels.
    pub const SPAN: usize = 1;
    pub const BIT_BLT: usize = 2;
    pub const FORMS: usize = 3;
}

/// The reason that asks the image for no help.
const NOT_STOPPED: u8 = 0;

/// Nothing says when the image has dropped an engine, so the oldest beyond this many are forgotten.
const MOST_ENGINES: usize = 1024;

#[derive(Default)]
struct Engine {
    scene: Scene,
    /// In a pixel, each way.
    samples: usize,
    offset: Point,
    /// Columns and rows.
    clip: [Range<usize>; 2],
    transform: Transform,
    tint: Option<ColorTransform>,
    depth: i32,
}

#[derive(Default)]
struct Engines {
    by_key: BTreeMap<u32, Engine>,
    last_key: u32,
}

fn engine_and_heap(vm: &mut Proxy, receiver: Oop) -> Answer<(&mut Engine, &Heap)> {
    let (engines, heap) = vm.state_and_heap::<Engines>();
    let key = elements(heap, heap.fetch(receiver, slot::WORK_BUFFER))?.first().ok_or(Failure::BadReceiver)?;
    // A buffer from before the image was saved names an engine with nothing in it.
    if !engines.by_key.contains_key(key) && engines.by_key.len() == MOST_ENGINES {
        engines.by_key.pop_first();
    }
    Ok((engines.by_key.entry(*key).or_insert_with(|| Engine { samples: 1, ..Engine::default() }), heap))
}

fn engine(vm: &mut Proxy, receiver: Oop) -> Answer<&mut Engine> {
    Ok(engine_and_heap(vm, receiver)?.0)
}

fn initialize(vm: &mut Proxy, _: Oop, buffer: Oop) -> Answer<()> {
    let (engines, heap) = vm.state_and_heap::<Engines>();
    let key = elements_mut(heap, buffer)?.first_mut().ok_or(Failure::BadArgument)?;
    engines.last_key = engines.last_key.wrapping_add(1);
    engines.by_key.remove(&std::mem::replace(key, engines.last_key));
    engines.by_key.remove(key);
    Ok(())
}

/// The image goes on with the new buffer, which is no smaller.
fn copy_buffer(vm: &mut Proxy, _: Oop, old: Oop, new: Oop) -> Answer<()> {
    let words = elements::<u32>(vm.heap(), old)?;
    let (key, size) = (*words.first().ok_or(Failure::BadArgument)?, words.len());
    let words = elements_mut(vm.heap_mut(), new)?;
    require(words.len() >= size, Failure::BadArgument).map(|()| words[0] = key)
}

/// Rows are always drawn by the built-in BitBlt.
fn choose_bit_blt(vm: &mut Proxy, _: Oop, name: Oop) -> Answer<()> {
    require(bytes(vm.heap(), name)? == crate::bitblt::PLUGIN.name.as_bytes(), Failure::Generic)
}

fn new_point(heap: &mut Heap, [x, y]: [i64; 2]) -> Oop {
    let (x, y) = (heap.integer(x), heap.integer(y));
    heap.new_point(x, y)
}

fn offset(vm: &mut Proxy, receiver: Oop) -> Answer {
    let offset = engine(vm, receiver)?.offset;
    Ok(new_point(vm.heap_mut(), [offset.x as i64, offset.y as i64]))
}

fn clip_into(vm: &mut Proxy, receiver: Oop, rectangle: Oop) -> Answer {
    let [columns, rows] = engine(vm, receiver)?.clip.clone();
    require_writable(vm.heap(), rectangle, 2).or(Err(Failure::BadArgument))?;
    vm.prepare_store(rectangle)?;
    let corners = [[columns.start, rows.start], [columns.end, rows.end]];
    let corners = corners.map(|corner| new_point(vm.heap_mut(), corner.map(|it| it as i64)));
    vm.heap_mut().store_all(rectangle, 0, &corners);
    Ok(rectangle)
}

fn set_smoothing(vm: &mut Proxy, receiver: Oop, level: i64) -> Answer<()> {
    engine(vm, receiver).map(|engine| engine.samples = 1 << level.clamp(1, 4).ilog2())
}

fn set_offset(vm: &mut Proxy, receiver: Oop, Whole(offset): Whole) -> Answer<()> {
    engine(vm, receiver).map(|engine| engine.offset = offset)
}

fn set_depth(vm: &mut Proxy, receiver: Oop, depth: i32) -> Answer<()> {
    engine(vm, receiver).map(|engine| engine.depth = depth)
}

fn set_clip(vm: &mut Proxy, receiver: Oop, rectangle: Oop) -> Answer<()> {
    let (Whole(from), Whole(to)) = (field(vm.heap(), rectangle, 0)?, field(vm.heap(), rectangle, 1)?);
    let clip = [from.x as usize..to.x as usize, from.y as usize..to.y as usize];
    engine(vm, receiver).map(|engine| engine.clip = clip)
}

fn set_transform(vm: &mut Proxy, receiver: Oop, matrix: Option<Oop>) -> Answer<()> {
    let matrix = matrix.map(|matrix| exactly::<f32, 6>(vm.heap(), matrix)).transpose()?;
    let transform = matrix.map_or_else(Transform::default, |terms| Transform(terms.map(f64::from)));
    engine(vm, receiver).map(|engine| engine.transform = transform)
}

fn set_tint(vm: &mut Proxy, receiver: Oop, terms: Option<Oop>) -> Answer<()> {
    let tint = terms.map(|terms| exactly(vm.heap(), terms).map(ColorTransform)).transpose()?;
    engine(vm, receiver).map(|engine| engine.tint = tint)
}

/// Draws the whole scene through the engine's BitBlt.
fn render(vm: &mut Proxy, receiver: Oop, _edge: Oop, _fill: Oop) -> Answer<u8> {
    let (engine, heap) = engine_and_heap(vm, receiver)?;
    let span = heap.fetch(receiver, slot::SPAN);
    let copier = RowCopier::of(heap, heap.fetch(receiver, slot::BIT_BLT))?;
    let (target, span_length) = (copier.destination().layout, elements::<u32>(heap, span)?.len());
    require(span_length > 0, Failure::BadReceiver)?;
    let (mut scene, limits) = (std::mem::take(&mut engine.scene), [target.width, target.height]);
    let extent = scene.extent(engine.samples);
    let area = [0, 1].map(|axis| {
        let (drawn, open) = (&extent[axis], &engine.clip[axis]);
        drawn.start.max(open.start)..drawn.end.min(open.end).min(limits[axis])
    });
    if area.iter().any(Range::is_empty) {
        return Ok(NOT_STOPPED);
    }
    let ([columns, lines], forms) = (area, heap.fetch(receiver, slot::FORMS));
    let mut rows = Rows::new(&mut scene, engine.samples, columns);
    for y in lines {
        let picture = |index: usize| {
            let form = Form::of(vm.heap(), vm.heap().fetch(forms, index)).ok()?;
            (form.layout.width * form.layout.height > 0).then(|| (form.layout, form.words(vm.heap())))
        };
        let (left, row) = rows.draw(y, &picture);
        for (part, x) in row.chunks(span_length).zip((left..).step_by(span_length)) {
            elements_mut(vm.heap_mut(), span)?[..part.len()].copy_from_slice(part);
            copier.copy(vm, x, y, part.len())?;
        }
    }
    Ok(NOT_STOPPED)
}
