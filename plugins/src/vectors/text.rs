//! Laying out text from the image's tables of TrueType outlines.
//!
//! A glyph is a run of floats: its advance, its left, right, bottom and top, and a count of outlines.
//! Each outline is a count of curves and a starting point, then for each curve its end and its control
//! point, both measured from where that curve starts.

use crate::geometry::{Point, point};

const DOTLESS_I: u32 = 0x131;
const COMBINING_MARKS: std::ops::RangeInclusive<u32> = 0x300..=0x36F;
/// The space, in font units, between a letter and a mark that had to be lifted clear of it.
const MARK_GAP: f64 = 100.0;

pub struct Font<'a> {
    pub glyphs: &'a [f32],
    /// Where each glyph starts, counted from one. A negative entry is where the table for the next
    /// byte of UTF-8 starts.
    pub starts: &'a [i32],
    /// Whether `starts` is a single table, for one-byte characters.
    pub is_latin_1: bool,
}

impl Font<'_> {
    /// The first glyph stands for any that is missing.
    fn glyph(&self, code: u32) -> Option<&[f32]> {
        let mut buffer = [code as u8; 4];
        let length = if self.is_latin_1 {
            1
        } else {
            char::from_u32(code).unwrap_or_default().encode_utf8(&mut buffer).len()
        };
        let mut entry = 0i32;
        for &byte in &buffer[..length] {
            entry = *self.starts.get(entry.unsigned_abs() as usize + usize::from(byte))?;
            if entry >= 0 {
                break;
            }
        }
        self.glyphs.get(entry.max(1) as usize - 1..)
    }

    /// Calls `draw` with each outline, as quadratic curves. Answers the x where the next glyph would go,
    /// or `None` if the tables are malformed.
    pub fn lay_out(
        &self,
        codes: &[u32],
        mut origin: Point,
        scale: Point,
        mut draw: impl FnMut(&[[Point; 3]]) -> Option<()>,
    ) -> Option<f64> {
        let scaled = |x: f32, y: f32| point(f64::from(x) * scale.x, f64::from(y) * scale.y);
        let (mut letter, mut curves) = (None, Vec::new());
        for (index, &code) in codes.iter().enumerate() {
            let is_marked = codes.get(index + 1).is_some_and(|next| COMBINING_MARKS.contains(next));
            let code = if code == 'i' as u32 && is_marked { DOTLESS_I } else { code };
            let (&[advance, left, right, bottom, top, outlines], mut rest) =
                self.glyph(code)?.split_first_chunk()?;
            let [advance, left, right, bottom, top] = [advance, left, right, bottom, top].map(f64::from);
            let anchor = anchor(code, advance, left + right);
            let mut place = origin;
            if advance != 0.0 {
                letter = Some((anchor, top));
            } else if let Some((letter_anchor, letter_top)) = letter {
                let lift = if letter_top > bottom { letter_top - bottom + MARK_GAP } else { 0.0 };
                place = place + point((anchor - letter_anchor) * scale.x, lift * scale.y);
            }
            for _ in 0..outlines as usize {
                let (&[count, x, y], after) = rest.split_first_chunk()?;
                let (numbers, after) = after.split_at_checked((count as usize).checked_mul(4)?)?;
                let start = place + scaled(x, y);
                let mut from = start;
                curves.clear();
                for &[x, y, control_x, control_y] in numbers.as_chunks().0 {
                    let to = from + scaled(x, y);
                    curves.push([from, from + scaled(control_x, control_y), to]);
                    from = to;
                }
                curves.push([from, from.towards(start, 0.5), start]);
                draw(&curves)?;
                rest = after;
            }
            origin.x += advance * scale.x;
        }
        Some(origin.x)
    }
}

/// How far back from a glyph's end is the point at which a mark and its letter line up. These are the
/// proportions that Cuis uses.
fn anchor(code: u32, advance: f64, left_plus_right: f64) -> f64 {
    const GRAVE: u32 = 0x300;
    const ACUTE: u32 = 0x301;
    match code {
        GRAVE => advance - left_plus_right * 0.43,
        ACUTE => advance - left_plus_right * 0.65,
        // These span two letters.
        0x35C..=0x363 => 0.0,
        _ => advance - left_plus_right * 0.51,
    }
}
