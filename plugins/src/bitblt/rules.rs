//! The combination rules: how a run of source words changes a run of destination words.

use super::blend::{self, ComponentAlpha, OPAQUE};
use super::color_map::widen_16;
use super::form::low_bits;
use crate::simd::vectorised;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Store,
    /// Rules 0 to 14, whose number is their truth table.
    Boolean(u8),
    AddWords,
    SubtractWords,
    Add,
    Difference,
    Maximum,
    Minimum,
    MinimumOfInverse,
    Multiply,
    Paint,
    Erase,
    ClearEqual,
    ReversePixels,
    FixAlpha,
    Blend,
    /// With a constant alpha. Painting skips transparent source pixels.
    ConstantBlend {
        paint: bool,
    },
    /// Rule 34 dithers onto shallower forms; its twins 35 and 36 do not.
    ScaledBlend {
        dither: bool,
    },
    UnscaledBlend,
    Scale,
    Unscale,
    ComponentAlpha,
    /// Measures instead of drawing. The older variants also count what shares a word with the area.
    SumDifferences {
        whole_words: bool,
    },
    Tally {
        whole_words: bool,
    },
}

impl Rule {
    pub fn numbered(number: i64) -> Option<Rule> {
        const DESTINATION: u8 = 5;
        Some(match number {
            3 => Rule::Store,
            0..=14 => Rule::Boolean(number as u8),
            // Meant as "all ones", but it has always left the destination alone.
            15 => Rule::Boolean(DESTINATION),
            18 => Rule::AddWords,
            19 => Rule::SubtractWords,
            20 => Rule::Add,
            21 => Rule::Difference,
            22 | 32 => Rule::SumDifferences { whole_words: number == 22 },
            23 | 33 => Rule::Tally { whole_words: number == 23 },
            24 => Rule::Blend,
            25 => Rule::Paint,
            26 => Rule::Erase,
            27 => Rule::Maximum,
            28 => Rule::Minimum,
            29 => Rule::MinimumOfInverse,
            30 | 31 => Rule::ConstantBlend { paint: number == 31 },
            34..=36 => Rule::ScaledBlend { dither: number == 34 },
            37 => Rule::Multiply,
            38 => Rule::ReversePixels,
            39 => Rule::ClearEqual,
            40 => Rule::FixAlpha,
            41 => Rule::ComponentAlpha,
            42 => Rule::Scale,
            43 => Rule::Unscale,
            44 => Rule::UnscaledBlend,
            _ => return None,
        })
    }

    /// The source form of these rules is not even used for clipping.
    pub fn ignores_source(self) -> bool {
        matches!(self, Rule::Boolean(0 | 5 | 10))
    }

    /// Whether a pixel's result depends on the others in its word.
    pub fn mixes_pixels(self) -> bool {
        use Rule::*;
        matches!(
            self,
            AddWords | SubtractWords | ReversePixels | Scale | Unscale | Tally { whole_words: true }
        ) || matches!(self, Blend | ScaledBlend { .. } | UnscaledBlend)
    }

    /// Whether the rule takes arguments of `copyBits`, which the other primitives cannot give it.
    pub fn takes_arguments(self) -> bool {
        matches!(self, Rule::ConstantBlend { .. } | Rule::ComponentAlpha)
    }
}

/// The arguments of `copyBits` that some rules take.
#[derive(Clone, Copy, Default)]
pub struct RuleArguments<'a> {
    pub constant_alpha: u32,
    pub component_alpha: ComponentAlpha<'a>,
}

/// Combines `source` into `dest`, word by word.
pub fn merge(rule: Rule, depth: u32, arguments: &RuleArguments, source: &[u32], dest: &mut [u32]) {
    let run = Run { source, dest, depth };
    match rule {
        Rule::Store => run.dest.copy_from_slice(source),
        Rule::Boolean(table) => {
            let [both, source_only, dest_only, neither] =
                [0, 1, 2, 3].map(|bit| u32::from(table >> bit & 1).wrapping_neg());
            run.words(|s, d| s & (d & both | !d & source_only) | !s & (d & dest_only | !d & neither))
        }
        Rule::AddWords => run.words(u32::wrapping_add),
        Rule::SubtractWords => run.words(u32::wrapping_sub),
        Rule::Add => run.channels(|s, d, bits| s.saturating_add(d).min(low_bits(bits) as u8)),
        Rule::Difference => run.channels(|s, d, _| s.abs_diff(d)),
        Rule::Maximum => run.channels(|s, d, _| s.max(d)),
        Rule::Minimum => run.channels(|s, d, _| s.min(d)),
        Rule::MinimumOfInverse => run.channels(|s, d, bits| (s ^ low_bits(bits) as u8).min(d)),
        Rule::Multiply => run.channels(|s, d, bits| {
            let product = u16::from(s) * u16::from(d) + (1 << (bits - 1));
            ((product + (product >> bits)) >> bits) as u8
        }),
        Rule::Paint => run.pixels(|s, d| if s == 0 { d } else { s }),
        Rule::Erase => run.pixels(|s, d| if s == 0 { d } else { 0 }),
        Rule::ClearEqual => run.pixels(|s, d| if s == d { 0 } else { d }),
        Rule::ReversePixels => run.words(|_, d| reverse_pixels(d, depth)),
        Rule::FixAlpha if depth == 32 => {
            run.words(|s, d| if d != 0 && d & OPAQUE == 0 { d | s & OPAQUE } else { d })
        }
        Rule::Blend => run.words(blend::alpha_blend),
        Rule::ConstantBlend { paint } if depth == 32 => {
            let alpha = arguments.constant_alpha;
            run.words(|s, d| if paint & (s == 0) { d } else { blend::constant_blend(s, d, alpha) })
        }
        Rule::ConstantBlend { paint } if depth == 16 => {
            let alpha = arguments.constant_alpha;
            run.fields::<16, 16>(
                |s, d| if paint & (s == 0) { d } else { blend::constant_blend_16(s, d, alpha) },
            )
        }
        Rule::ScaledBlend { .. } => run.words(blend::scaled_blend),
        Rule::UnscaledBlend => run.words(blend::unscaled_blend),
        Rule::Scale => run.words(|_, d| blend::scale(d)),
        Rule::Unscale => run.words(|_, d| blend::unscale(d)),
        Rule::ComponentAlpha if depth == 32 => run.words(|s, d| arguments.component_alpha.blend(s, d)),
        Rule::ComponentAlpha => {
            // Meaningful only from a 32-bit source, which `dither` handles; this is what other VMs draw.
            let widen = |pixel| if depth == 16 { OPAQUE | widen_16(pixel) } else { OPAQUE };
            run.pixels(|s, d| (arguments.component_alpha.blend(widen(s), widen(d)) >> (32 - depth)).max(1))
        }
        Rule::FixAlpha | Rule::ConstantBlend { .. } | Rule::SumDifferences { .. } | Rule::Tally { .. } => {}
    }
}

/// Rule 34 between two 32-bit forms, where a source pixel without alpha is skipped whatever its colour.
pub fn merge_visible(source: &[u32], dest: &mut [u32]) {
    Run { source, dest, depth: 32 }.words(|s, d| if s & OPAQUE == 0 { d } else { blend::scaled_blend(s, d) })
}

/// Rule 41 between two 32-bit forms, where a source pixel without colour is skipped whatever its alpha.
pub fn merge_covered(rule: &ComponentAlpha, source: &[u32], dest: &mut [u32]) {
    Run { source, dest, depth: 32 }.words(|s, d| if s & !OPAQUE == 0 { d } else { rule.blend(s, d) })
}

fn reverse_pixels(word: u32, depth: u32) -> u32 {
    let pixel = |shift: u32| (word >> shift & low_bits(depth)) << (32 - depth - shift);
    (0..32).step_by(depth as usize).map(pixel).fold(0, |all, pixel| all | pixel)
}

/// Source and destination words, to be combined in units of some size.
struct Run<'a> {
    source: &'a [u32],
    dest: &'a mut [u32],
    depth: u32,
}

#[inline(never)]
fn combine_all<T: Copy>(source: &[T], dest: &mut [T], combine: impl Fn(T, T) -> T) {
    vectorised(
        #[inline(always)]
        move || {
            for (d, &s) in dest.iter_mut().zip(source) {
                *d = combine(s, *d);
            }
        },
    )
}

impl Run<'_> {
    fn words(self, combine: impl Fn(u32, u32) -> u32) {
        combine_all(self.source, self.dest, combine)
    }

    fn bytes(self, combine: impl Fn(u8, u8) -> u8) {
        combine_all(bytemuck::cast_slice(self.source), bytemuck::cast_slice_mut(self.dest), combine)
    }

    /// Combines the whole fields of `BITS` bits in each group of `GROUP`. Bits left over become zero.
    fn fields<const BITS: u32, const GROUP: u32>(self, combine: impl Fn(u32, u32) -> u32) {
        self.words(
            #[inline(always)]
            move |s, d| {
                let per_group = GROUP / BITS;
                (0..32 / GROUP * per_group).fold(0, |word, field| {
                    let shift = field / per_group * GROUP + field % per_group * BITS;
                    word | combine(s >> shift & low_bits(BITS), d >> shift & low_bits(BITS)) << shift
                })
            },
        )
    }

    fn pixels(self, combine: impl Fn(u32, u32) -> u32) {
        match self.depth {
            1 => self.bits(combine),
            2 => self.fields::<2, 32>(combine),
            4 => self.fields::<4, 32>(combine),
            8 => self.bytes(move |s, d| combine(s.into(), d.into()) as u8),
            16 => self.fields::<16, 32>(combine),
            _ => self.words(combine),
        }
    }

    /// Combines colour channels, or whole pixels below 16 bits. `combine` is also told their width.
    fn channels(self, combine: impl Fn(u8, u8, u32) -> u8 + Copy) {
        let narrow = move |s: u32, d: u32, bits| u32::from(combine(s as u8, d as u8, bits));
        match self.depth {
            1 => self.bits(move |s, d| narrow(s, d, 1)),
            2 => self.fields::<2, 32>(move |s, d| narrow(s, d, 2)),
            4 => self.fields::<4, 32>(move |s, d| narrow(s, d, 4)),
            16 => self.fields::<5, 16>(move |s, d| narrow(s, d, 5)),
            _ => self.bytes(move |s, d| combine(s, d, 8)),
        }
    }

    /// Any function of two bits is one of the Boolean rules.
    fn bits(self, combine: impl Fn(u32, u32) -> u32) {
        let table = combine(1, 1) | combine(1, 0) << 1 | combine(0, 1) << 2 | combine(0, 0) << 3;
        merge(Rule::Boolean(table as u8), 1, &RuleArguments::default(), self.source, self.dest)
    }
}
