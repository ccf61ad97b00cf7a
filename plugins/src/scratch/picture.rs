//! Scratch's effects that move pixels about or mix them.

use super::colors::{TRANSPARENT, channels, pixel, without_alpha};

/// A place between pixels is counted in parts of one.
const PARTS: i64 = 1024;

/// A copy of a Bitmap, which may also be where the result goes.
pub struct Picture {
    pixels: Vec<u32>,
    width: i64,
    height: i64,
}

impl Picture {
    pub fn new(pixels: &[u32], width: usize) -> Option<Picture> {
        let height = pixels.len().checked_div(width)? as i64;
        let pixels = pixels.iter().copied().map(without_alpha).collect();
        Some(Picture { pixels, width: width.try_into().ok()?, height })
    }

    fn at(&self, x: i64, y: i64) -> u32 {
        self.pixels[(y.min(self.height - 1) * self.width + x.min(self.width - 1)) as usize]
    }

    /// A mixture of the four pixels around a place, which is given in parts.
    pub fn between(&self, x: i64, y: i64) -> u32 {
        if !(0..self.width).contains(&x.div_euclid(PARTS)) || !(0..self.height).contains(&y.div_euclid(PARTS))
        {
            return TRANSPARENT;
        }
        let row = |row: i64| mix(self.at(x / PARTS, row), self.at(x / PARTS + 1, row), x % PARTS);
        mix(row(y / PARTS), row(y / PARTS + 1), y % PARTS)
    }

    /// Leaves alone the pixels of `output` for which `color` has none.
    fn paint(&self, output: &mut [u32], color: impl Fn(i64, i64) -> Option<u32>) {
        for (row, y) in output.chunks_exact_mut(self.width as usize).zip(0..) {
            row.iter_mut().zip(0..).for_each(|(pixel, x)| *pixel = color(x, y).unwrap_or(*pixel));
        }
    }

    fn center(&self) -> (f64, f64) {
        ((self.width / 2) as f64, (self.height / 2) as f64)
    }

    fn near_center(&self, x: f64, y: f64) -> u32 {
        let (center_x, center_y) = self.center();
        self.between((PARTS as f64 * (center_x + x)) as i64, (PARTS as f64 * (center_y + y)) as i64)
    }

    /// Within the ellipse that fills the picture, raises each distance from the centre to a power.
    pub fn fisheye(&self, percent: i64, output: &mut [u32]) {
        let (center_x, center_y) = self.center();
        self.paint(output, |x, y| {
            let (across, down) = ((x as f64 - center_x) / center_x, (y as f64 - center_y) / center_y);
            let distance = (across * across + down * down).sqrt().powf(percent as f64 / 100.0);
            Some(if distance <= 1.0 {
                let (sine, cosine) = down.atan2(across).sin_cos();
                self.near_center(distance * cosine * center_x, distance * sine * center_y)
            } else {
                self.at(x, y)
            })
        })
    }

    /// Turns the centre by `degrees`, and less and less of what is farther from it.
    pub fn whirl(&self, degrees: i64, output: &mut [u32]) {
        let (center_x, center_y) = self.center();
        let radius = center_x.min(center_y);
        let (squeeze_x, squeeze_y) = (center_y / radius, center_x / radius);
        let twist = -std::f64::consts::PI * degrees as f64 / 180.0;
        self.paint(output, |x, y| {
            let (across, down) = (squeeze_x * (x as f64 - center_x), squeeze_y * (y as f64 - center_y));
            let nearness = 1.0 - (across * across + down * down).sqrt() / radius;
            (nearness > 0.0).then(|| {
                let (sine, cosine) = (twist * (nearness * nearness)).sin_cos();
                let (x, y) = (cosine * across - sine * down, sine * across + cosine * down);
                self.near_center(x / squeeze_x, y / squeeze_y)
            })
        })
    }

    /// Each pixel inside the border becomes the mean of the visible ones among its nearest nine.
    pub fn blur(&self, output: &mut [u32]) {
        self.paint(output, |x, y| {
            ((1..self.width - 1).contains(&x) && (1..self.height - 1).contains(&y)).then(|| {
                let near = (0..9).map(|index| self.at(x + index % 3 - 1, y + index / 3 - 1));
                let visible = near.filter(|&pixel| pixel != TRANSPARENT).map(channels);
                let (count, sums) = visible.fold((0, [0; 3]), |(count, sums), each| {
                    (count + 1, std::array::from_fn(|channel| sums[channel] + each[channel]))
                });
                if count == 0 { TRANSPARENT } else { pixel(sums.map(|sum| sum / count)) }
            })
        })
    }
}

/// Goes `parts` of the way from one pixel to another. A transparent one gives way to its neighbour.
fn mix(from: u32, to: u32, parts: i64) -> u32 {
    match (from, to) {
        _ if parts == 0 => from,
        (TRANSPARENT, only) | (only, TRANSPARENT) => only,
        _ => {
            let (from, to) = (channels(from), channels(to));
            pixel(std::array::from_fn(|channel| {
                (from[channel] * (PARTS - parts) + to[channel] * parts) / PARTS
            }))
        }
    }
}
