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

    /// Along each axis: where a run of pixels starts, and how far each pixel takes it.
    fn locate(&self, first: Point, step: f64) -> [Course; 2] {
        let offset = first - self.origin;
        self.gradients.map(|Point { x, y }| Course { start: x * offset.x + y * offset.y, step: x * step })
    }
}

/// Keeps a pixel that falls exactly on a boundary from being rounded to the wrong side.
const NUDGE: f64 = 1e-6;

#[derive(Clone, Copy)]
struct Course {
    start: f64,
    step: f64,
}

impl Course {
    /// Which of the axis's `count` equal parts each pixel is in. Beyond the axis they repeat, or else
    /// the nearest serves.
    #[inline(always)]
    fn parts(self, count: usize, repeat: bool) -> impl Iterator<Item = usize> {
        const FRACTION_BITS: u32 = 30;
        let fixed = |parts: f64| (parts * f64::from(1 << FRACTION_BITS)).ceil() as i64;
        let (mut place, mut step) =
            (fixed(self.start * count as f64 + NUDGE), fixed(self.step * count as f64));
        let whole = fixed(count as f64);
        if repeat {
            (place, step) = (place.rem_euclid(whole), step.rem_euclid(whole));
        }
        std::iter::repeat_with(move || {
            let part = place.max(0).min(whole - 1) >> FRACTION_BITS;
            place = place.wrapping_add(step);
            if repeat && place >= whole {
                place -= whole;
            }
            part as usize
        })
    }
}

pub enum Pattern {
    /// The ramp is not empty.
    Gradient { axes: Axes, ramp: Vec<u32>, is_radial: bool },
    /// The form is one of the engine's `forms`, by its index there.
    Picture { axes: Axes, form: usize, colors: Vec<u32>, is_tiled: bool, tint: Option<ColorTransform> },
}

/// Finds one of the engine's `forms`: its shape and its bits, if it has pixels.
pub type Pictures<'heap> = &'heap dyn Fn(usize) -> Option<(Layout, &'heap [u32])>;

impl Pattern {
    /// Colours a run of pixels. The first is at `first`, and each is `step` to the right of the last.
    pub fn paint(&self, first: Point, step: f64, pixels: &mut [u32], pictures: Pictures) {
        let (Pattern::Gradient { axes, .. } | Pattern::Picture { axes, .. }) = self;
        let [along, across] = axes.locate(first, step);
        match self {
            Pattern::Gradient { ramp, is_radial: false, .. } => pixels
                .iter_mut()
                .zip(along.parts(ramp.len(), false))
                .for_each(|(pixel, part)| *pixel = ramp[part]),
            Pattern::Gradient { ramp, .. } => {
                for (pixel, number) in pixels.iter_mut().zip(0..) {
                    let [x, y] = [along, across].map(|course| course.start + course.step * f64::from(number));
                    let part = (Point { x, y }.length() * ramp.len() as f64 + NUDGE) as u32;
                    *pixel = ramp[(part as usize).min(ramp.len() - 1)];
                }
            }
            Pattern::Picture { form, colors, is_tiled, tint, .. } => {
                let Some((layout, bits)) = pictures(*form) else { return pixels.fill(0) };
                let places = along.parts(layout.width, *is_tiled).zip(across.parts(layout.height, *is_tiled));
                let run = pixels.iter_mut().zip(places);
                match layout.depth {
                    32 => run.for_each(|(result, (x, y))| *result = visible(bits[y * layout.pitch + x])),
                    depth => run.for_each(|(result, (x, y))| {
                        *result = match layout.pixel(bits, x, y) {
                            index if depth < 16 => colors.get(index as usize).copied().unwrap_or(0),
                            0 => 0,
                            pixel => from_five_bits(pixel) | OPAQUE,
                        }
                    }),
                }
                if tint.is_some() {
                    pixels.iter_mut().for_each(|pixel| *pixel = tinted(*pixel, *tint));
                }
            }
        }
    }
}

/// Old forms leave alpha out of their colours.
fn visible(pixel: u32) -> u32 {
    if pixel != 0 && pixel & OPAQUE == 0 { pixel | OPAQUE } else { pixel }
}
