//! Operations made of many copies: a line drawn with a pen, and a string drawn from a strike font.

use super::copy::{Area, Blit, Buffers};

/// The columns of a font's form that hold one character.
#[derive(Clone, Copy)]
pub struct Glyph {
    pub x: i64,
    pub width: i64,
}

impl Blit<'_> {
    /// Moves the target along a line, copying at every point except the two ends.
    pub fn draw_line(&mut self, delta_x: i64, delta_y: i64, buffers: &mut Buffers) {
        let (long, short) = (delta_x.abs().max(delta_y.abs()), delta_x.abs().min(delta_y.abs()));
        let shallow = delta_x.abs() > delta_y.abs();
        let mut error = long / 2;
        for step in 1..=long {
            error -= short;
            let diagonal = error < 0;
            if diagonal {
                error += long;
            }
            self.target.x += if shallow || diagonal { delta_x.signum() } else { 0 };
            self.target.y += if !shallow || diagonal { delta_y.signum() } else { 0 };
            if step < long {
                self.copy_bits(buffers);
            }
        }
    }

    /// Draws glyphs from left to right, leaving the target after the last.
    pub fn draw_glyphs(&mut self, glyphs: &[Glyph], kern: i64, buffers: &mut Buffers) {
        // Glyphs are a few pixels wide, so those that touch go through the pipeline as one long row.
        let batched = self.source.filter(|source| source.bits.is_some() && self.converts(source.layout));
        let mut touching: Vec<Area> = Vec::with_capacity(glyphs.len());
        for glyph in glyphs {
            (self.source_x, self.target.width) = (glyph.x, glyph.width);
            match batched {
                None => self.copy_bits(buffers),
                Some(source) => touching.extend(self.clipped(Some(source.layout))),
            }
            self.target.x += glyph.width + kern;
        }
        let Some((font, font_bits)) = batched.and_then(|source| Some((source.layout, source.bits?))) else {
            return;
        };
        let joins = self.dest.depth == 32 || !self.rule.mixes_pixels();
        for run in touching.chunk_by(|left, right| joins && left.x + left.width == right.x) {
            let area = Area { width: run.iter().map(|glyph| glyph.width).sum(), ..run[0] };
            self.note_damage(area);
            self.draw_pixels(area, buffers, |_, row, pixels| {
                let font_row = font.row(font_bits, area.source_y + row);
                for glyph in run {
                    font.unpack(font_row, glyph.source_x, &mut pixels[glyph.x - area.x..][..glyph.width]);
                }
            });
        }
    }
}
