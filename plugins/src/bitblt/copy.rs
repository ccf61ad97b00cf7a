//! Clipping, and the pipeline that every drawing operation shares.
//!
//! Work goes a band of rows at a time through stages that are each one plain loop: unpack the
//! source's pixels, map them, pack them as the destination's words, mask them with the halftone, and
//! merge them by the rule. A stage with nothing to do is skipped.

use std::ops::Range;

use super::block::Block;
use super::color_map::ColorMap;
use super::form::{Layout, Span};
use super::measure;
use super::rules::{self, Rule, RuleArguments};

/// A rectangle as the image gives it. Its fields are small enough that sums cannot overflow.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rectangle {
    pub x: i64,
    pub y: i64,
    pub width: i64,
    pub height: i64,
}

/// What is left of an operation after clipping: not empty, and inside both forms.
#[derive(Clone, Copy, Debug)]
pub struct Area {
    pub x: usize,
    pub y: usize,
    pub width: usize,
    pub height: usize,
    pub source_x: usize,
    pub source_y: usize,
}

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub layout: Layout,
    /// `None` when they are the destination's own bits.
    pub bits: Option<&'a [u32]>,
}

/// Rows between stages. They are kept from one operation to the next, so drawing does not allocate.
#[derive(Default)]
pub struct Buffers {
    /// One pixel to an element, lined up with the destination's words.
    pixels: Vec<u32>,
    words: Vec<u32>,
    /// The outermost words of each destination row, as they were.
    edges: Vec<[u32; 2]>,
}

/// What the measuring rules have found.
#[derive(Default)]
pub struct Measurements {
    pub difference: u64,
    pub tallies: Vec<u32>,
}

/// A BitBlt's fields, checked, and borrowed from the heap.
pub struct Blit<'a> {
    pub rule: Rule,
    pub arguments: RuleArguments<'a>,
    pub dest: Layout,
    pub dest_bits: &'a mut [u32],
    pub source: Option<Source<'a>>,
    /// One word for each row, repeating. Not empty.
    pub halftone: &'a [u32],
    pub map: ColorMap<'a>,
    pub target: Rectangle,
    pub source_x: i64,
    pub source_y: i64,
    pub clip: Rectangle,
    pub measurements: Measurements,
    /// The left, top, right and bottom of all that was drawn.
    pub damage: Option<[usize; 4]>,
}

pub const NO_HALFTONE: &[u32] = &[u32::MAX];

/// The first `length` elements of a buffer, which grows as needed.
fn sized(buffer: &mut Vec<u32>, length: usize) -> &mut [u32] {
    if buffer.len() < length {
        buffer.resize(length, 0);
    }
    &mut buffer[..length]
}

impl Blit<'_> {
    /// Clips the target to the clipping rectangle, the destination, and `source` if there is one.
    pub(super) fn clipped(&self, source: Option<Layout>) -> Option<Area> {
        let axis = |start: i64,
                    length: i64,
                    clip: i64,
                    clip_length: i64,
                    dest: usize,
                    source: Option<(i64, usize)>| {
            let (mut low, mut high) =
                (start.max(clip).max(0), (start + length).min(clip + clip_length).min(dest as i64));
            let mut source_low = 0;
            if let Some((source_start, extent)) = source {
                let origin = start - source_start;
                (low, high) = (low.max(origin), high.min(origin + extent as i64));
                source_low = low - origin;
            }
            (low < high).then_some((low as usize, (high - low) as usize, source_low as usize))
        };
        let (target, clip) = (self.target, self.clip);
        let across = source.map(|source| (self.source_x, source.width));
        let down = source.map(|source| (self.source_y, source.height));
        let (x, width, source_x) = axis(target.x, target.width, clip.x, clip.width, self.dest.width, across)?;
        let (y, height, source_y) =
            axis(target.y, target.height, clip.y, clip.height, self.dest.height, down)?;
        Some(Area { x, y, width, height, source_x, source_y })
    }

    pub(super) fn note_damage(&mut self, area: Area) {
        let (right, bottom) = (area.x + area.width, area.y + area.height);
        let [l, t, r, b] = self.damage.unwrap_or([area.x, area.y, right, bottom]);
        self.damage = Some([l.min(area.x), t.min(area.y), r.max(right), b.max(bottom)]);
    }

    pub fn copy_bits(&mut self, buffers: &mut Buffers) {
        let Some(area) = self.clipped(self.source.map(|source| source.layout)) else { return };
        self.note_damage(area);
        let Some(source) = self.source else { return self.fill(area, buffers) };
        let blends = matches!(self.rule, Rule::ScaledBlend { dither: true } | Rule::ComponentAlpha);
        match (source.bits.filter(|_| blends && source.layout.depth == 32), self.dest.depth) {
            (Some(bits), 32) => self.blend_onto_32(area, source.layout, bits),
            (Some(bits), 16) => self.blend_onto_16(area, bits),
            (Some(bits), 8) if self.rule == Rule::ComponentAlpha || !self.map.is_identity() => {
                self.blend_onto_8(area, bits)
            }
            _ if self.converts(source.layout) => self.copy_pixels(area, source, buffers),
            _ => self.copy_words(area, source, buffers),
        }
    }

    /// Whether source pixels must be handled one by one, rather than a word at a time.
    pub(super) fn converts(&self, source: Layout) -> bool {
        source.depth != self.dest.depth
            || source.big_endian != self.dest.big_endian
            || !self.map.is_identity()
    }

    fn fill(&mut self, area: Area, buffers: &mut Buffers) {
        let span = self.dest.span(area.x, area.width);
        let words = sized(&mut buffers.words, span.words);
        let step = if self.halftone.len() == 1 { area.height } else { 1 };
        let mut y = area.y;
        while y < area.y + area.height {
            words.fill(self.halftone[y % self.halftone.len()]);
            self.merge(
                Band { span, rows: y..y + step, source: words, source_pitch: 0, isolated: false },
                &mut buffers.edges,
            );
            y += step;
        }
    }

    fn blend_onto_32(&mut self, area: Area, source: Layout, bits: &[u32]) {
        let block = Block {
            source: &bits[area.source_y * source.pitch + area.source_x..],
            source_pitch: source.pitch,
            dest: &mut self.dest_bits[area.y * self.dest.pitch + area.x..],
            dest_pitch: self.dest.pitch,
            width: area.width,
            height: area.height,
            depth: 32,
        };
        match self.rule {
            Rule::ComponentAlpha => rules::merge_covered(&self.arguments.component_alpha, block),
            _ => rules::merge_visible(block),
        }
    }

    fn copy_words(&mut self, area: Area, source: Source, buffers: &mut Buffers) {
        let (span, pitch) = (self.dest.span(area.x, area.width), source.layout.pitch);
        let start = source.layout.bit_of(area.source_x) as isize - (self.dest.bit_of(area.x) % 32) as isize;
        let usable_in_place = start % 32 == 0 && self.halftone == NO_HALFTONE;
        let first = usable_in_place.then(|| area.source_y * pitch + (start / 32) as usize);
        match (first, source.bits) {
            (Some(first), Some(bits)) => {
                let rows = area.y..area.y + area.height;
                self.merge(
                    Band { span, rows, source: &bits[first..], source_pitch: pitch, isolated: false },
                    &mut buffers.edges,
                );
            }
            (Some(first), None) if self.rule == Rule::Store && span.is_whole() => {
                for row in bands(area, 1, source.overtakes(area)).map(|rows| rows.start - area.y) {
                    let from = first + row * pitch;
                    self.dest_bits
                        .copy_within(from..from + span.words, (area.y + row) * self.dest.pitch + span.first);
                }
            }
            _ => {
                for rows in bands(area, band_height(span.words), source.overtakes(area)) {
                    let words = sized(&mut buffers.words, span.words * rows.len());
                    let bits = &source.bits.unwrap_or(self.dest_bits)
                        [(area.source_y + rows.start - area.y) * pitch..];
                    source.layout.extract(bits, start, words, span.words);
                    self.apply_halftone(rows.start, words, span.words);
                    self.merge(
                        Band { span, rows, source: words, source_pitch: span.words, isolated: false },
                        &mut buffers.edges,
                    );
                }
            }
        }
    }

    fn copy_pixels(&mut self, area: Area, source: Source, buffers: &mut Buffers) {
        self.draw_pixels(area, buffers, |dest_bits, row, pixels| {
            let from = source.layout.row(source.bits.unwrap_or(dest_bits), area.source_y + row);
            source.layout.unpack(from, area.source_x, pixels);
        });
    }

    /// Draws the area from the unmapped source pixels that `produce` writes for each of its rows.
    /// That is also given the destination's bits, in case they are its source.
    pub(super) fn draw_pixels(
        &mut self,
        area: Area,
        buffers: &mut Buffers,
        produce: impl Fn(&[u32], usize, &mut [u32]),
    ) {
        let span = self.dest.span(area.x, area.width);
        let per_word = 32 >> self.dest.depth.ilog2();
        let (pitch, indent) = (span.words * per_word, area.x & (per_word - 1));
        for rows in bands(area, band_height(pitch), self.source.is_some_and(|source| source.overtakes(area)))
        {
            let pixels = sized(&mut buffers.pixels, pitch * rows.len());
            for (index, y) in rows.clone().enumerate() {
                produce(self.dest_bits, y - area.y, &mut pixels[index * pitch + indent..][..area.width]);
            }
            self.map.apply(pixels);
            let words = if per_word == 1 {
                pixels
            } else {
                let words = sized(&mut buffers.words, span.words * rows.len());
                self.dest.pack(pixels, words);
                words.chunks_exact_mut(span.words).for_each(|row| span.isolate(row));
                words
            };
            self.apply_halftone(rows.start, words, span.words);
            self.merge(
                Band { span, rows, source: words, source_pitch: span.words, isolated: true },
                &mut buffers.edges,
            );
        }
    }

    fn apply_halftone(&self, top: usize, words: &mut [u32], pitch: usize) {
        if self.halftone != NO_HALFTONE {
            for (row, y) in words.chunks_exact_mut(pitch).zip(top..) {
                let halftone = self.halftone[y % self.halftone.len()];
                row.iter_mut().for_each(|word| *word &= halftone);
            }
        }
    }

    /// Applies the rule to whole words, then restores the pixels that share them with the span.
    fn merge(
        &mut self,
        Band { span, rows, source, source_pitch, isolated }: Band,
        edges: &mut Vec<[u32; 2]>,
    ) {
        let (dest_pitch, depth, last) = (self.dest.pitch, self.dest.depth, span.words - 1);
        let dest = &mut self.dest_bits[rows.start * dest_pitch + span.first..];
        edges.clear();
        if !span.is_whole() {
            edges.extend((0..rows.len()).map(|index| {
                let row = &mut dest[index * dest_pitch..][..=last];
                let before = [row[0], row[last]];
                if isolated {
                    span.isolate(row);
                }
                before
            }));
        }
        let block =
            Block { source, source_pitch, dest, dest_pitch, width: span.words, height: rows.len(), depth };
        let Measurements { difference, tallies } = &mut self.measurements;
        match self.rule {
            Rule::SumDifferences { whole_words } => block.for_each_row(|source, dest| {
                *difference += measure::sum_differences(depth, (!whole_words).then_some(span), source, dest);
            }),
            Rule::Tally { whole_words } => block
                .for_each_row(|_, dest| measure::tally(depth, (!whole_words).then_some(span), dest, tallies)),
            rule => rules::merge(rule, &self.arguments, block),
        }
        for (index, [left, right]) in edges.iter().enumerate() {
            let row = &mut dest[index * dest_pitch..][..=last];
            row[0] = row[0] & span.left_mask | left & !span.left_mask;
            row[last] = row[last] & span.right_mask | right & !span.right_mask;
        }
    }
}

/// Source words that are ready to be merged into some rows of the destination.
struct Band<'a> {
    span: Span,
    rows: Range<usize>,
    source: &'a [u32],
    source_pitch: usize,
    /// Rules that mix the pixels of a word are to see zeros beside the span.
    isolated: bool,
}

impl Source<'_> {
    /// Whether drawing from the top down would overwrite rows before they are read.
    fn overtakes(&self, area: Area) -> bool {
        self.bits.is_none() && area.y > area.source_y
    }
}

/// About as many rows as stay in the fastest cache between stages.
fn band_height(pitch: usize) -> usize {
    (2048 >> pitch.ilog2()).max(1)
}

/// The area's destination rows, `height` at a time.
fn bands(area: Area, height: usize, upwards: bool) -> impl Iterator<Item = Range<usize>> {
    (0..area.height).step_by(height).map(move |done| {
        let count = height.min(area.height - done);
        let top = area.y + if upwards { area.height - done - count } else { done };
        top..top + count
    })
}
