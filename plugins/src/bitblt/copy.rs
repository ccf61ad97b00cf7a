//! Clipping, and the pipeline that every drawing operation shares.
//!
//! Work goes a row at a time through stages that are each one plain loop over a slice: unpack the
//! source's pixels, map them, pack them as the destination's words, mask them with the halftone, and
//! merge them by the rule. A stage with nothing to do is skipped.

use super::color_map::ColorMap;
use super::form::{Layout, Span};
use super::measure;
use super::rules::{self, Rule, RuleArguments};
use crate::simd::vectorised;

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
    pub(super) pixels: Vec<u32>,
    words: Vec<u32>,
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

    fn halftone_at(&self, y: usize) -> u32 {
        if let [only] = self.halftone { *only } else { self.halftone[y % self.halftone.len()] }
    }

    fn fill(&mut self, area: Area, buffers: &mut Buffers) {
        let span = self.dest.span(area.x, area.width);
        let mut buffered = None;
        for y in area.y..area.y + area.height {
            let word = self.halftone_at(y);
            if self.rule == Rule::Store {
                self.change_span(span, y, |_, dest| fill(dest, word));
                continue;
            }
            let words = sized(&mut buffers.words, span.words);
            if buffered.replace(word) != Some(word) {
                fill(words, word);
            }
            self.merge_row(span, y, words, false);
        }
    }

    fn blend_onto_32(&mut self, area: Area, source: Layout, bits: &[u32]) {
        for row in 0..area.height {
            let from = &source.row(bits, area.source_y + row)[area.source_x..][..area.width];
            let onto = &mut self.dest_bits[(area.y + row) * self.dest.pitch + area.x..][..area.width];
            match self.rule {
                Rule::ComponentAlpha => rules::merge_covered(&self.arguments.component_alpha, from, onto),
                _ => rules::merge_visible(from, onto),
            }
        }
    }

    fn copy_words(&mut self, area: Area, source: Source, buffers: &mut Buffers) {
        let span = self.dest.span(area.x, area.width);
        let start = source.layout.bit_of(area.source_x) as isize - (self.dest.bit_of(area.x) % 32) as isize;
        let aligned = (start % 32 == 0).then_some((start / 32) as usize);
        for row in rows(area, source) {
            let (y, source_y) = (area.y + row, area.source_y + row);
            match (aligned, source.bits) {
                (Some(first), Some(bits)) if self.halftone_at(y) == u32::MAX => {
                    self.merge_row(span, y, &source.layout.row(bits, source_y)[first..][..span.words], false);
                }
                _ => {
                    let words = sized(&mut buffers.words, span.words);
                    source.layout.extract(
                        source.layout.row(source.bits.unwrap_or(self.dest_bits), source_y),
                        start,
                        words,
                    );
                    self.apply_halftone(y, words);
                    self.merge_row(span, y, words, false);
                }
            }
        }
    }

    fn copy_pixels(&mut self, area: Area, source: Source, buffers: &mut Buffers) {
        for row in rows(area, source) {
            self.draw_pixels(area, area.y + row, buffers, |dest_bits, pixels| {
                let from = source.layout.row(source.bits.unwrap_or(dest_bits), area.source_y + row);
                source.layout.unpack(from, area.source_x, pixels);
            });
        }
    }

    /// Draws row `y` of the area from the unmapped source pixels that `produce` writes.
    /// It is also given the destination's bits, in case they are its source.
    pub(super) fn draw_pixels(
        &mut self,
        area: Area,
        y: usize,
        buffers: &mut Buffers,
        produce: impl FnOnce(&[u32], &mut [u32]),
    ) {
        let span = self.dest.span(area.x, area.width);
        let per_word = 32 >> self.dest.depth.ilog2();
        let padded = sized(&mut buffers.pixels, span.words * per_word);
        let (before, rest) = padded.split_at_mut(area.x & (per_word - 1));
        let (pixels, after) = rest.split_at_mut(area.width);
        produce(self.dest_bits, pixels);
        self.map.apply(pixels);
        let words = if per_word == 1 {
            padded
        } else {
            before.fill(0);
            after.fill(0);
            let words = sized(&mut buffers.words, span.words);
            self.dest.pack(padded, words);
            words
        };
        self.apply_halftone(y, words);
        self.merge_row(span, y, words, true);
    }

    fn apply_halftone(&self, y: usize, words: &mut [u32]) {
        let halftone = self.halftone_at(y);
        if halftone != u32::MAX {
            words.iter_mut().for_each(|word| *word &= halftone);
        }
    }

    /// If `isolated`, rules that work across pixels see zeros beside the span.
    fn merge_row(&mut self, span: Span, y: usize, source: &[u32], isolated: bool) {
        let (rule, depth, arguments) = (self.rule, self.dest.depth, self.arguments);
        self.change_span(span, y, |measurements, dest| {
            if isolated {
                dest[0] &= span.left_mask;
                dest[span.words - 1] &= span.right_mask;
            }
            match rule {
                Rule::SumDifferences { whole_words } => {
                    measurements.difference +=
                        measure::sum_differences(depth, (!whole_words).then_some(span), source, dest);
                }
                Rule::Tally { whole_words } => {
                    measure::tally(depth, (!whole_words).then_some(span), dest, &mut measurements.tallies)
                }
                _ => rules::merge(rule, depth, &arguments, source, dest),
            }
        });
    }

    /// Lets `change` work on whole words, then restores the pixels that share them with the span.
    #[inline(always)]
    fn change_span(&mut self, span: Span, y: usize, change: impl FnOnce(&mut Measurements, &mut [u32])) {
        let dest = &mut self.dest_bits[y * self.dest.pitch + span.first..][..span.words];
        if span.left_mask & span.right_mask == u32::MAX {
            return change(&mut self.measurements, dest);
        }
        let last = span.words - 1;
        let (left, right) = (dest[0], dest[last]);
        change(&mut self.measurements, dest);
        dest[0] = dest[0] & span.left_mask | left & !span.left_mask;
        dest[last] = dest[last] & span.right_mask | right & !span.right_mask;
    }
}

/// The area's rows, in an order that reads each before it is overwritten.
fn rows(area: Area, source: Source) -> impl Iterator<Item = usize> + use<> {
    let upwards = source.bits.is_none() && area.y > area.source_y;
    (0..area.height).map(move |row| if upwards { area.height - 1 - row } else { row })
}

fn fill(words: &mut [u32], word: u32) {
    vectorised(
        #[inline(always)]
        || words.fill(word),
    )
}
