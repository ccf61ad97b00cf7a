//! The colour that a stroke and a fill leave on a pixel.

use std::array::from_fn;

/// Blue, green, red and alpha, as in a pixel's bytes. Alpha is sampled where green is.
pub type Channels = [f32; 4];

pub const GREEN: usize = 1;
const ALPHA: usize = 3;

/// Less ink than this leaves a pixel to the morph behind.
const FAINTEST: f32 = 1.0 / 127.0;

#[derive(Clone, Copy, Default)]
pub struct Color {
    /// Up to 255. Alpha's is full, so that it blends as the others do.
    levels: Channels,
    pub opacity: f32,
}

impl Color {
    pub fn new(red: f64, green: f64, blue: f64, opacity: f64) -> Color {
        let unit = |value: f64| value.clamp(0.0, 1.0) as f32;
        Color { levels: [blue, green, red, 1.0].map(|level| unit(level) * 255.0), opacity: unit(opacity) }
    }
}

pub enum Paint {
    Stroke(Color),
    Fill(Color),
    Both { stroke: Color, fill: Color },
}

impl Paint {
    pub fn fills(&self) -> bool {
        !matches!(self, Paint::Stroke(_))
    }

    pub fn opaque_fill(&self) -> Option<u32> {
        match self {
            Paint::Fill(fill) | Paint::Both { fill, .. } if fill.opacity == 1.0 => Some(pack(fill.levels)),
            _ => None,
        }
    }

    /// `None` where the path leaves no mark. Pixels are not premultiplied.
    #[inline]
    pub fn over(&self, pixel: u32, ink: Channels, is_inside: [bool; 4], visible: f32) -> Option<u32> {
        if !is_inside[GREEN] && ink.iter().all(|&amount| amount < FAINTEST) {
            return None;
        }
        let ink = ink.map(|amount| amount.min(1.0));
        let (levels, opacity): (Channels, Channels) = match self {
            Paint::Stroke(stroke) => (stroke.levels, ink.map(|amount| amount * stroke.opacity)),
            // A pen of no width leaves half its ink on the edge itself, fading to either side.
            Paint::Fill(fill) => (
                fill.levels,
                from_fn(|at| if is_inside[at] { 1.0 - ink[at] } else { ink[at] } * fill.opacity),
            ),
            Paint::Both { stroke, fill } => {
                let bare: Channels = from_fn(|at| if is_inside[at] { 1.0 - ink[at] } else { 0.0 });
                (
                    from_fn(|at| stroke.levels[at] + (fill.levels[at] - stroke.levels[at]) * bare[at]),
                    from_fn(|at| ink[at] * stroke.opacity + bare[at] * fill.opacity),
                )
            }
        };
        let behind = pixel.to_le_bytes().map(f32::from);
        let front = opacity.map(|opacity| opacity * visible);
        let back = front.map(|front| (1.0 - front) * behind[ALPHA] / 255.0);
        let mut mixed: Channels = from_fn(|at| match front[at] > 0.0 {
            true => (front[at] * levels[at] + back[at] * behind[at]) / (front[at] + back[at]),
            false => behind[at],
        });
        mixed[ALPHA] = (front[ALPHA] + back[ALPHA]) * 255.0;
        Some(pack(mixed))
    }
}

fn pack(levels: Channels) -> u32 {
    u32::from_le_bytes(levels.map(|level| (level + 0.5) as u8))
}
