//! Rules 34 and 41 from a 32-bit source onto a form of 16 or 8 bits: each destination pixel is
//! widened, blended, and dithered back.

use super::blend::{self, OPAQUE};
use super::color_map::widen_16;
use super::copy::{Area, Blit};
use super::rules::Rule;

const ORDERED_DITHER: [[u32; 4]; 4] = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];
/// For each value of the three bits that a channel loses, in how many of 16 places it rounds up.
const ROUNDS_UP: [u32; 8] = [0, 2, 4, 6, 8, 12, 14, 16];
/// At depth 8, the low bits of every channel are set in a chequered pattern.
const CHEQUER: u32 = 0x1F1F_1F1F;
const VISIBLE: u32 = 0x20;
const NEARLY_OPAQUE: u32 = 0xE0;

fn narrow_to_16(pixel: u32, place: u32) -> u32 {
    let channel =
        |value: u32| (value >> 3 & 31).saturating_sub(1) + u32::from(place < ROUNDS_UP[value as usize & 7]);
    (channel(pixel >> 16) << 10 | channel(pixel >> 8) << 5 | channel(pixel)).max(1)
}

/// As a 32-bit pixel, where zero is transparent and so black is 1.
fn palette_color(index: u32) -> u32 {
    if index == 0 { 0 } else { OPAQUE | crate::display::pixels::PALETTE[index as u8 as usize].max(1) }
}

impl Blit<'_> {
    pub(super) fn blend_onto_16(&mut self, area: Area, source_bits: &[u32]) {
        let (rule, component) = (self.rule, self.arguments.component_alpha);
        self.change_pixels(area, source_bits, |source, dest, column, y| {
            let dest = OPAQUE | widen_16(dest);
            let blended = match rule {
                Rule::ComponentAlpha => (source & !OPAQUE != 0).then(|| component.blend(source, dest)),
                _ => (source & OPAQUE != 0).then(|| blend::scaled_blend(source, dest)),
            };
            Some(narrow_to_16(blended?, ORDERED_DITHER[y % 4][(area.source_x + column) % 4]))
        });
    }

    pub(super) fn blend_onto_8(&mut self, area: Area, source_bits: &[u32]) {
        let (rule, component, map) = (self.rule, self.arguments.component_alpha, self.map);
        self.change_pixels(area, source_bits, |source, dest, column, y| {
            // The pattern runs on from the end of one row into the next.
            let step = area.x + area.y + (y - area.y) * (area.width + 1) + column;
            let source = if step % 2 == 1 { source | CHEQUER } else { source };
            let [alpha, red, green, blue] = source.to_be_bytes().map(u32::from);
            let blended = match rule {
                Rule::ComponentAlpha => match (red + green + blue) / 3 {
                    ..VISIBLE => return None,
                    VISIBLE..=NEARLY_OPAQUE => component.blend(source, palette_color(dest)),
                    _ => component.blend(u32::MAX, palette_color(dest)),
                },
                _ => match alpha {
                    ..VISIBLE => return None,
                    VISIBLE..NEARLY_OPAQUE => blend::scaled_blend(source, palette_color(dest)),
                    _ => source,
                },
            };
            Some(map.map(blended))
        });
    }

    /// Gives `change` each source and destination pixel, its column in the area and its destination row.
    fn change_pixels(
        &mut self,
        area: Area,
        source_bits: &[u32],
        change: impl Fn(u32, u32, usize, usize) -> Option<u32>,
    ) {
        let Some(source) = self.source else { return };
        for row in 0..area.height {
            let y = area.y + row;
            let pixels = &source.layout.row(source_bits, area.source_y + row)[area.source_x..][..area.width];
            for (column, &pixel) in pixels.iter().enumerate() {
                let x = area.x + column;
                if let Some(changed) = change(pixel, self.dest.pixel(self.dest_bits, x, y), column, y) {
                    self.dest.set_pixel(self.dest_bits, x, y, changed);
                }
            }
        }
    }
}
