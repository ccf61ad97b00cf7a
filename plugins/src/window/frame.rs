//! The picture that the window shows, in true colour, and which parts of it are not there yet.

use crate::display::{Bounds, Layout, true_color};

/// More damaged parts than this are merged into one.
const MOST_PARTS: usize = 16;

#[derive(Default)]
pub struct Frame {
    width: usize,
    height: usize,
    pixels: Vec<u32>,
    damage: Vec<Bounds>,
}

impl Frame {
    /// Copies part of the Display. Answers whether the window was up to date until now.
    pub fn update(&mut self, layout: Layout, bits: &[u32], mut part: Bounds) -> bool {
        let was_shown = self.damage.is_empty();
        if (self.width, self.height) != (layout.width, layout.height) {
            self.damage([0, 0, self.width, self.height]);
            (self.width, self.height) = (layout.width, layout.height);
            self.pixels = vec![0; self.width * self.height];
            part = [0, 0, self.width, self.height];
        }
        let [left, top, right, bottom] = part;
        for y in top..bottom {
            true_color(layout, layout.row(bits, y), left, &mut self.pixels[y * self.width..][left..right]);
        }
        self.damage(part);
        was_shown
    }

    pub fn damage(&mut self, part: Bounds) {
        if self.damage.iter().any(|&known| union(known, part) == known) {
            return;
        }
        self.damage.retain(|&known| union(known, part) != part);
        let merged =
            if self.damage.len() < MOST_PARTS { part } else { self.damage.drain(..).fold(part, union) };
        self.damage.push(merged);
    }

    /// What has changed within a window of this size.
    pub fn take_damage(&mut self, width: usize, height: usize) -> Vec<Bounds> {
        let clip = |[left, top, right, bottom]: Bounds| [left, top, right.min(width), bottom.min(height)];
        self.damage
            .drain(..)
            .map(clip)
            .filter(|[left, top, right, bottom]| left < right && top < bottom)
            .collect()
    }

    /// The pixels from `x` on in row `y`. The window is black where the Display does not reach.
    pub fn read(&self, x: usize, y: usize, pixels: &mut [u32]) {
        let row = self.pixels.get(y * self.width..(y + 1) * self.width).and_then(|row| row.get(x..));
        let row = row.unwrap_or_default();
        let (inside, outside) = pixels.split_at_mut(row.len().min(pixels.len()));
        inside.copy_from_slice(&row[..inside.len()]);
        outside.fill(0);
    }
}

fn union(a: Bounds, b: Bounds) -> Bounds {
    [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::tests::seeded(200))]

        #[test]
        fn copying_only_the_damage_keeps_a_window_right(
            strokes in prop::collection::vec((0..40usize, 0..30usize, 1..9usize, 1..9usize, 0..20u8), 1..80),
        ) {
            let layout = Layout::new(48, 38, 32, 48 * 38).unwrap();
            let (mut frame, mut display, mut window) = (Frame::default(), vec![0; 48 * 38], vec![0; 48 * 38]);
            for (number, (x, y, width, height, pause)) in strokes.into_iter().enumerate() {
                (y..y + height).for_each(|y| display[y * 48 + x..][..width].fill(number as u32 + 1));
                frame.update(layout, &display, [x, y, x + width, y + height]);
                if pause == 0 {
                    for [left, top, right, bottom] in frame.take_damage(48, 38) {
                        (top..bottom).for_each(|y| frame.read(left, y, &mut window[y * 48..][left..right]));
                    }
                    prop_assert_eq!(&window, &display);
                }
            }
        }
    }
}
