//! The combination rules: how source words change destination words.

use super::blend::{self, ComponentAlpha, OPAQUE};
use super::block::Block;
use super::color_map::widen_16;
use super::form::low_bits;

/// The truth tables that answer one of their inputs.
const SOURCE: u8 = 3;
const DESTINATION: u8 = 5;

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
    /// What rule 37 was before it rounded to nearest, and what images from before Spur test for.
    ClassicMultiply,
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

pub fn merge(rule: Rule, arguments: &RuleArguments, block: Block) {
    let depth = block.depth;
    match rule {
        // For a short row, calling `memcpy` costs more than it saves.
        Rule::Store if block.width < 64 => block.boolean(SOURCE),
        Rule::Store => block.for_each_row(|source, dest| dest.copy_from_slice(source)),
        Rule::Boolean(table) => block.boolean(table),
        Rule::AddWords => block.words(u32::wrapping_add),
        Rule::SubtractWords => block.words(u32::wrapping_sub),
        Rule::Add => block.channels(|s, d, bits| s.saturating_add(d).min(low_bits(bits) as u8)),
        Rule::Difference => block.channels(|s, d, _| s.abs_diff(d)),
        Rule::Maximum => block.channels(|s, d, _| s.max(d)),
        Rule::Minimum => block.channels(|s, d, _| s.min(d)),
        Rule::MinimumOfInverse => block.channels(|s, d, bits| (s ^ low_bits(bits) as u8).min(d)),
        Rule::Multiply => block.channels(|s, d, bits| {
            let product = u16::from(s) * u16::from(d) + (1 << (bits - 1));
            ((product + (product >> bits)) >> bits) as u8
        }),
        Rule::ClassicMultiply => {
            block.channels(|s, d, bits| (((u32::from(s) + 1) * (u32::from(d) + 1) - 1) >> bits) as u8)
        }
        Rule::Paint => block.pixels(|s, d| if s == 0 { d } else { s }),
        Rule::Erase => block.pixels(|s, d| if s == 0 { d } else { 0 }),
        Rule::ClearEqual => block.pixels(|s, d| if s == d { 0 } else { d }),
        Rule::ReversePixels => block.words(|_, d| reverse_pixels(d, depth)),
        Rule::FixAlpha if depth == 32 => {
            block.words(|s, d| if d != 0 && d & OPAQUE == 0 { d | s & OPAQUE } else { d })
        }
        Rule::Blend => block.words(blend::alpha_blend),
        Rule::ConstantBlend { paint } if depth == 32 => {
            let alpha = arguments.constant_alpha;
            block.words(|s, d| if paint & (s == 0) { d } else { blend::constant_blend(s, d, alpha) })
        }
        Rule::ConstantBlend { paint } if depth == 16 => {
            let alpha = arguments.constant_alpha;
            block.fields::<16, 16>(
                |s, d| if paint & (s == 0) { d } else { blend::constant_blend_16(s, d, alpha) },
            )
        }
        Rule::ScaledBlend { .. } => block.words(blend::scaled_blend),
        Rule::UnscaledBlend => block.words(blend::unscaled_blend),
        Rule::Scale => block.words(|_, d| blend::scale(d)),
        Rule::Unscale => block.words(|_, d| blend::unscale(d)),
        Rule::ComponentAlpha if depth == 32 => block.words(|s, d| arguments.component_alpha.blend(s, d)),
        Rule::ComponentAlpha => {
            // Meaningful only from a 32-bit source, which `dither` handles; this is what other VMs draw.
            let widen = |pixel| if depth == 16 { OPAQUE | widen_16(pixel) } else { OPAQUE };
            block.pixels(|s, d| (arguments.component_alpha.blend(widen(s), widen(d)) >> (32 - depth)).max(1))
        }
        Rule::FixAlpha | Rule::ConstantBlend { .. } | Rule::SumDifferences { .. } | Rule::Tally { .. } => {}
    }
}

/// Rule 34 between two 32-bit forms, where a source pixel without alpha is skipped whatever its colour.
pub fn merge_visible(block: Block) {
    // Balloon draws row by row, and most of its rows hide what is behind them.
    let is_opaque = |run: &[u32]| run.iter().fold(OPAQUE, |all, pixel| all & pixel) == OPAQUE;
    if block.height == 1 && block.source[..block.width].chunks(64).all(is_opaque) {
        return block.for_each_row(|source, dest| dest.copy_from_slice(source));
    }
    block.words(|s, d| if s & OPAQUE == 0 { d } else { blend::scaled_blend(s, d) })
}

/// Rule 41 between two 32-bit forms, where a source pixel without colour is skipped whatever its alpha.
pub fn merge_covered(rule: &ComponentAlpha, block: Block) {
    block.words(|s, d| if s & !OPAQUE == 0 { d } else { rule.blend(s, d) })
}

fn reverse_pixels(word: u32, depth: u32) -> u32 {
    let pixel = |shift: u32| (word >> shift & low_bits(depth)) << (32 - depth - shift);
    (0..32).step_by(depth as usize).map(pixel).fold(0, |all, pixel| all | pixel)
}
