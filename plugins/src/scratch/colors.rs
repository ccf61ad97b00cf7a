//! Scratch's pixels, and its effects on their colour. Zero is transparent, so black is one.

pub const TRANSPARENT: u32 = 0;
const BLACK: u32 = 1;
/// Saturation and brightness are in thousandths.
const FULL: i64 = 1000;

pub fn without_alpha(pixel: u32) -> u32 {
    pixel & 0xFF_FFFF
}

pub fn channels(pixel: u32) -> [i64; 3] {
    [16, 8, 0].map(|shift| i64::from(pixel >> shift & 0xFF))
}

pub fn pixel(channels: [i64; 3]) -> u32 {
    channels.iter().fold(0, |pixel, &channel| pixel << 8 | channel as u32).max(BLACK)
}

#[derive(Clone, Copy, PartialEq)]
pub struct Color {
    /// In degrees.
    hue: i64,
    saturation: i64,
    brightness: i64,
}

impl Color {
    pub fn of(pixel: u32) -> Color {
        let [red, green, blue] = channels(pixel);
        let (least, most) = (red.min(green).min(blue), red.max(green).max(blue));
        let (primary, lean) = match most {
            _ if most == red => (0, green - blue),
            _ if most == green => (120, blue - red),
            _ => (240, red - green),
        };
        Color {
            hue: (primary + 60 * lean / (most - least).max(1)).rem_euclid(360),
            saturation: (most - least) * FULL / most.max(1),
            brightness: most * FULL / 255,
        }
    }

    pub fn pixel(self) -> u32 {
        /// Millionths in one level of a channel, rounded up.
        const LEVEL: i64 = 3922;
        let dimmed = |degrees: i64| (FULL - self.saturation * degrees / 60) * self.brightness / LEVEL;
        // A channel is full within 60 degrees of its primary, and fades over the next 60.
        pixel([0, 120, 240].map(|primary| {
            let distance = ((self.hue - primary + 180).rem_euclid(360) - 180).abs();
            dimmed((distance - 60).clamp(0, 60))
        }))
    }

    /// Blacks and greys have no hue to turn, so they are first tinted red.
    pub fn turned(self, degrees: i64) -> Option<Color> {
        const DARKEST: i64 = 110;
        const PALEST: i64 = 90;
        let saturation = if self.brightness < DARKEST { FULL } else { self.saturation.max(PALEST) };
        let hue = if self.brightness <= DARKEST || saturation == PALEST { 0 } else { self.hue };
        Some(Color {
            hue: (hue + degrees).rem_euclid(360),
            saturation,
            brightness: self.brightness.max(DARKEST),
        })
    }

    pub fn brightened(self, percent: i64) -> Option<Color> {
        Some(Color { brightness: raised(self.brightness, percent), ..self })
    }

    /// `None` for a grey, or for the one that stands for black, which stay as they are.
    pub fn saturated(self, percent: i64) -> Option<Color> {
        let has_hue = self.saturation > 0 && self != Color::of(BLACK);
        has_hue.then_some(Color { saturation: raised(self.saturation, percent), ..self })
    }
}

fn raised(level: i64, percent: i64) -> i64 {
    (level + percent * FULL / 100).clamp(0, FULL)
}
