//! What a region is filled with: a colour, a gradient or a picture. Colours are premultiplied ARGB.

use crate::bitblt::form::Layout;
use crate::display::from_five_bits;
use crate::geometry::Point;

const OPAQUE: u32 = 0xFF00_0000;

/// A factor and then an addend, for each of red, green, blue and alpha.
#[derive(Clone, Copy)]
pub struct ColorTransform(pub [f32; 8]);

/// `color` as seen through any transform. It is zero if nothing of it shows.
pub fn tinted(color: u32, transform: Option<ColorTransform>) -> u32 {
    let Some(ColorTransform(terms)) = transform.filter(|_| color & OPAQUE != 0) else { return color };
    let [alpha, red, green, blue] = color.to_be_bytes().map(f32::from);
    let changed = |level: f32, channel: usize| level * terms[2 * channel] + terms[2 * channel + 1] * 256.0;
    let fading = changed(alpha, 3) / alpha;
    match [alpha, changed(red, 0), changed(green, 1), changed(blue, 2)].map(|level| (level * fading) as u8) {
        [0, ..] => 0,
        bytes => u32::from_be_bytes(bytes),
    }
}

/// A fill runs from zero to one along each of two vectors.
#[derive(Clone, Copy)]
pub struct Axes {
    origin: Point,
    gradients: [Point; 2],
}

impl Axes {
    pub fn new(origin: Point, vectors: [Point; 2]) -> Axes {
        let gradient = |vector: Point| vector * (1.0 / vector.length().powi(2).max(f64::MIN_POSITIVE));
        Axes { origin, gradients: vectors.map(gradient) }
    }

    fn locate(&self, place: Point) -> [f64; 2] {
        let offset = place - self.origin;
        self.gradients.map(|gradient| gradient.x * offset.x + gradient.y * offset.y)
    }
}

pub enum Pattern {
    /// The ramp is not empty.
    Gradient { axes: Axes, ramp: Vec<u32>, is_radial: bool },
    /// The form is one of the engine's `forms`, by its index there.
    Picture { axes: Axes, form: usize, colors: Vec<u32>, is_tiled: bool, tint: Option<ColorTransform> },
}

/// The shape and the bits of a form that has pixels.
pub type Picture<'heap> = (Layout, &'heap [u32]);

impl Pattern {
    pub fn color_at(&self, place: Point, pictures: &[Option<Picture>]) -> u32 {
        // Keeps a pixel that falls exactly on a boundary from being rounded to the wrong side.
        const NUDGE: f64 = 1e-6;
        let clamped = |fraction: f64, size: usize| ((fraction * size as f64 + NUDGE) as usize).min(size - 1);
        match self {
            Pattern::Gradient { axes, ramp, is_radial } => {
                let [along, across] = axes.locate(place);
                ramp[clamped(
                    if *is_radial { Point { x: along, y: across }.length() } else { along },
                    ramp.len(),
                )]
            }
            Pattern::Picture { axes, form, colors, is_tiled, tint } => {
                let Some(&Some((layout, bits))) = pictures.get(*form) else { return 0 };
                let index = |fraction: f64, size: usize| match is_tiled {
                    true => {
                        ((fraction * size as f64 + NUDGE).floor() as i64).rem_euclid(size as i64) as usize
                    }
                    false => clamped(fraction, size),
                };
                let [along, across] = axes.locate(place);
                let pixel = layout.pixel(bits, index(along, layout.width), index(across, layout.height));
                let color = match layout.depth {
                    16 | 32 if pixel == 0 => 0,
                    32 if pixel & OPAQUE == 0 => pixel | OPAQUE,
                    32 => pixel,
                    16 => from_five_bits(pixel) | OPAQUE,
                    _ => colors.get(pixel as usize).copied().unwrap_or(0),
                };
                tinted(color, *tint)
            }
        }
    }
}
