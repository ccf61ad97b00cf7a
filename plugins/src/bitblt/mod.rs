//! BitBltPlugin: the primitives of BitBlt and WarpBlt.

mod blend;
mod block;
pub mod color_map;
mod compare;
mod copy;
mod dither;
mod fields;
pub mod form;
mod measure;
pub mod outside;
mod rules;
mod strokes;
#[cfg(test)]
mod tests;
mod warp;

use simoun_image::primitive as number;
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Arguments, Failure, Plugin, Primitive, Proxy, primitive};

use self::blend::ComponentAlpha;
use self::copy::{Blit, Buffers};
pub use self::fields::Form;
#[cfg(feature = "ffi")]
pub use self::fields::bits_of_forms;
use self::fields::{Coordinate, Fields, slot};
use self::rules::{Rule, RuleArguments};
use self::strokes::Glyph;
use self::warp::{Point, Warp};
use crate::objects::{bytes, field, range, require, require_writable, store_integer};

/// These two also draw on surfaces. The image does with them what the others then fail to do.
const COPY_BITS: Primitive = primitive!(|vm: &mut Proxy, it: Arguments| outside::drawing(vm, it, copy_bits));
const WARP_BITS: Primitive = primitive!(|vm: &mut Proxy, it: Arguments| outside::drawing(vm, it, warp_bits));

pub const PLUGIN: Plugin = Plugin {
    name: "BitBltPlugin",
    named: &[
        ("primitiveCompareColors", primitive!(compare::compare_colors)),
        ("primitiveCopyBits", COPY_BITS),
        ("primitiveDisplayString", primitive!(display_string)),
        ("primitiveDrawLoop", primitive!(draw_loop)),
        ("primitivePixelValueAt", primitive!(pixel_value_at)),
        ("primitivePixelValueAtPut", primitive!(pixel_value_at_put)),
        ("primitiveWarpBits", WARP_BITS),
    ],
    numbered: &[
        (number::COPY_BITS, COPY_BITS),
        (number::SCAN_CHARACTERS, primitive!(scan_characters)),
        (number::DRAW_LOOP, primitive!(draw_loop)),
        (number::WARP_BITS, WARP_BITS),
    ],
};

/// Nothing can interrupt a primitive, so these bound how long one takes.
const LONGEST_LINE: u32 = 1 << 24;
const MOST_SMOOTHING: i64 = 64;

/// Borrows the forms, runs `operation`, and shows what it drew if that was on the Display.
fn draw<R>(
    vm: &mut Proxy,
    fields: &Fields,
    arguments: RuleArguments,
    operation: impl FnOnce(&mut Blit, &mut Buffers) -> R,
) -> Answer<R> {
    let (buffers, heap) = vm.state_and_heap::<Buffers>();
    let mut blit = fields.borrow(heap, arguments)?;
    let answer = operation(&mut blit, buffers);
    let Blit { damage, measurements, .. } = blit;
    if !measurements.tallies.is_empty() {
        crate::objects::overwrite(heap, fields.map_table, &measurements.tallies)?;
    } else if let Some(damage) = damage {
        crate::display::note_drawing(vm, fields.dest.object, damage);
    }
    Ok(answer)
}

#[cfg(feature = "ffi")]
pub fn is_sound(heap: &Heap, bit_blt: Oop) -> bool {
    Fields::of(heap, bit_blt).is_ok()
}

/// Draws for a plugin in C. A span is the left and right ends of a row, and its y. It changes `bit_blt`.
#[cfg(feature = "ffi")]
pub fn copy_span(vm: &mut Proxy, bit_blt: Oop, span: Option<[i32; 3]>) -> Answer<()> {
    if let Some([left, right, y]) = span.map(|span| span.map(i64::from)) {
        let width = (slot::DEST_Y + 1, right - left);
        for (index, value) in [(slot::DEST_X, left), (slot::DEST_Y, y), (slot::SOURCE_X, left), width] {
            store_integer(vm.heap_mut(), bit_blt, index, value);
        }
    }
    let fields = Fields::of(vm.heap(), bit_blt)?;
    draw(vm, &fields, RuleArguments::default(), |blit, buffers| blit.copy_bits(buffers)).map(drop)
}

fn copy_bits(vm: &mut Proxy, arguments: Arguments) -> Answer {
    let heap = vm.heap();
    let receiver = heap.follow(arguments.receiver());
    let fields = Fields::of(heap, receiver)?;
    let mut rule_arguments = RuleArguments::default();
    let tables: [Option<[u8; 256]>; 2];
    match fields.rule {
        Rule::ConstantBlend { .. } => rule_arguments.constant_alpha = arguments.get::<u8>(heap, 0)?.into(),
        Rule::ComponentAlpha => {
            tables = [2, 3].map(|index| heap.bytes(arguments.get(heap, index).ok()?)?.first_chunk().copied());
            rule_arguments.component_alpha = ComponentAlpha {
                color: arguments.get::<i64>(heap, 0)? as u32,
                alpha: if arguments.count() > 1 {
                    arguments.get::<i64>(heap, 1)? as u32 & 0xFF
                } else {
                    0xFF
                },
                gamma: tables[0].as_ref(),
                ungamma: tables[1].as_ref(),
            };
        }
        _ => {}
    }
    let difference = draw(vm, &fields, rule_arguments, |blit, buffers| {
        blit.copy_bits(buffers);
        blit.measurements.difference
    })?;
    Ok(if let Rule::SumDifferences { .. } = fields.rule {
        vm.heap_mut().integer(difference)
    } else {
        receiver
    })
}

/// The fields of a BitBlt that is to be used without arguments for its rule.
fn plain_fields(heap: &Heap, receiver: Oop) -> Answer<Fields> {
    let fields = Fields::of(heap, receiver)?;
    require(!fields.rule.takes_arguments(), Failure::BadArgument)?;
    Ok(fields)
}

/// A BitBlt that is to draw its source's first row in one place after another, wherever it was aimed.
pub struct RowCopier(Fields);

impl RowCopier {
    pub fn of(heap: &Heap, bit_blt: Oop) -> Answer<RowCopier> {
        plain_fields(heap, bit_blt).map(RowCopier)
    }

    pub fn destination(&self) -> Form {
        self.0.dest
    }

    pub fn copy(&self, vm: &mut Proxy, x: usize, y: usize, width: usize) -> Answer<()> {
        draw(vm, &self.0, RuleArguments::default(), |blit, buffers| {
            blit.target = copy::Rectangle { x: x as i64, y: y as i64, width: width as i64, height: 1 };
            (blit.source_x, blit.source_y) = (0, 0);
            blit.copy_bits(buffers);
        })
    }
}

fn draw_loop(vm: &mut Proxy, receiver: Oop, delta_x: i32, delta_y: i32) -> Answer<()> {
    let fields = plain_fields(vm.heap(), receiver)?;
    require_writable(vm.heap(), receiver, slot::COUNT)?;
    require(delta_x.unsigned_abs().max(delta_y.unsigned_abs()) <= LONGEST_LINE, Failure::LimitExceeded)?;
    let end = draw(vm, &fields, RuleArguments::default(), |blit, buffers| {
        blit.draw_line(delta_x.into(), delta_y.into(), buffers);
        blit.target
    })?;
    store_integer(vm.heap_mut(), receiver, slot::DEST_X, end.x);
    store_integer(vm.heap_mut(), receiver, slot::DEST_Y, end.y);
    Ok(())
}

/// A strike font's tables: a glyph's index for each character, and where each glyph starts.
struct Font<'heap> {
    glyph_map: &'heap [Oop],
    x_table: &'heap [Oop],
}

impl Font<'_> {
    fn new(heap: &Heap, glyph_map: Oop, x_table: Oop) -> Answer<Font<'_>> {
        let glyph_map = heap.array(glyph_map).filter(|map| map.len() == 256).ok_or(Failure::BadArgument)?;
        Ok(Font { glyph_map, x_table: heap.array(x_table).ok_or(Failure::BadArgument)? })
    }

    #[inline]
    fn glyph(&self, character: u8) -> Answer<Glyph> {
        let index = self.glyph_map[usize::from(character)].as_index().ok_or(Failure::BadIndex)?;
        let edge = |index: usize| {
            let x = self.x_table.get(index).and_then(|x| i32::try_from(x.as_small()?).ok());
            x.map(i64::from).ok_or(Failure::BadIndex)
        };
        Ok(Glyph { x: edge(index)?, width: edge(index + 1)? - edge(index)? })
    }
}

#[allow(clippy::too_many_arguments)]
fn display_string(
    vm: &mut Proxy,
    receiver: Oop,
    string: Oop,
    start: usize,
    stop: usize,
    glyph_map: Oop,
    x_table: Oop,
    kern: i16,
) -> Answer<()> {
    let fields = plain_fields(vm.heap(), receiver)?;
    require_writable(vm.heap(), receiver, slot::COUNT)?;
    let (font, string) = (Font::new(vm.heap(), glyph_map, x_table)?, bytes(vm.heap(), string)?);
    require(start > 0 && stop <= string.len(), Failure::BadArgument)?;
    let characters = string.get(start - 1..stop).unwrap_or_default();
    let mut glyphs = Vec::with_capacity(characters.len());
    for &character in characters {
        glyphs.push(font.glyph(character)?);
    }
    let end = draw(vm, &fields, RuleArguments::default(), |blit, buffers| {
        blit.draw_glyphs(&glyphs, kern.into(), buffers);
        blit.target.x
    })?;
    store_integer(vm.heap_mut(), receiver, slot::DEST_X, end);
    Ok(())
}

/// Measures characters until one has a stop condition, or would cross `right_x`.
#[allow(clippy::too_many_arguments)]
fn scan_characters(
    vm: &mut Proxy,
    scanner: Oop,
    start: usize,
    stop: usize,
    string: Oop,
    right_x: i64,
    stops: Oop,
    kern: i16,
) -> Answer {
    const DEST_X: usize = 0;
    const LAST_INDEX: usize = 1;
    const X_TABLE: usize = 2;
    const GLYPH_MAP: usize = 3;
    const END_OF_RUN: usize = 256;
    const CROSSED_X: usize = 257;

    let heap = vm.heap_mut();
    require_writable(heap, scanner, GLYPH_MAP + 1)?;
    let font = Font::new(heap, heap.fetch(scanner, GLYPH_MAP), heap.fetch(scanner, X_TABLE))?;
    let stops = heap.array(stops).filter(|stops| stops.len() > CROSSED_X).ok_or(Failure::BadArgument)?;
    let string = bytes(heap, string)?;
    let mut x = i64::from(field::<i32>(heap, scanner, DEST_X)?);
    let (mut last, mut reason) = (stop, stops[END_OF_RUN]);
    for index in range(start, stop.saturating_add(1).saturating_sub(start), string.len())? {
        if let Some(condition) = heap.not_nil(stops[usize::from(string[index])]) {
            (last, reason) = (index + 1, condition);
            break;
        }
        let next_x = x + font.glyph(string[index])?.width;
        if next_x > right_x {
            (last, reason) = (index + 1, stops[CROSSED_X]);
            break;
        }
        x = next_x + i64::from(kern);
    }
    store_integer(heap, scanner, DEST_X, x);
    store_integer(heap, scanner, LAST_INDEX, last as i64);
    Ok(heap.follow(reason))
}

fn warp_bits(vm: &mut Proxy, arguments: Arguments) -> Answer {
    let heap = vm.heap();
    let receiver = heap.follow(arguments.receiver());
    let fields = plain_fields(heap, receiver)?;
    let mut corners = [Point::default(); 4];
    for (corner, x_slot) in corners.iter_mut().zip((slot::FIRST_CORNER..).step_by(slot::CORNER_SIZE)) {
        let (Coordinate(x), Coordinate(y)) =
            (field(heap, receiver, x_slot)?, field(heap, receiver, x_slot + 1)?);
        *corner = Point { x, y };
    }
    let smoothing = if arguments.count() == 2 { arguments.get(heap, 0)? } else { 1 };
    require((1..=MOST_SMOOTHING).contains(&smoothing), Failure::BadArgument)?;
    let mut source_colors = Vec::new();
    if let Some(source) = fields.source.filter(|source| source.layout.depth < 16 && smoothing > 1) {
        let colors = heap.elements::<u32>(arguments.get(heap, 1)?);
        source_colors.extend(
            colors.and_then(|colors| colors.get(..1 << source.layout.depth)).ok_or(Failure::BadArgument)?,
        );
    }
    let warp = Warp { corners, smoothing, source_colors: &source_colors };
    draw(vm, &fields, RuleArguments::default(), |blit, buffers| blit.warp_bits(&warp, buffers))?;
    Ok(receiver)
}

/// Outside the form, pixels are transparent.
fn pixel_value_at(vm: &mut Proxy, form: Oop, x: i64, y: i64) -> Answer<u32> {
    let form = Form::of(vm.heap(), form)?;
    let (x, y, layout) = (x as usize, y as usize, form.layout);
    Ok(if x < layout.width && y < layout.height { layout.pixel(form.words(vm.heap()), x, y) } else { 0 })
}

/// Answers the pixel that was there.
fn pixel_value_at_put(vm: &mut Proxy, form: Oop, x: usize, y: usize, pixel: u32) -> Answer<u32> {
    let Form { layout, bits, .. } = Form::of(vm.heap(), form)?;
    require(x < layout.width && y < layout.height, Failure::BadArgument)?;
    let bits = vm.heap_mut().bits_mut(bits).ok_or(Failure::NoModification)?;
    let previous = layout.pixel(bits, x, y);
    layout.set_pixel(bits, x, y, pixel);
    Ok(previous)
}
