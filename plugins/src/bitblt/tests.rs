//! The row pipeline must agree with copying one pixel at a time.

use proptest::prelude::*;

use super::color_map::{ChannelShifts, ColorMap};
use super::copy::{Blit, Buffers, Measurements, NO_HALFTONE, Rectangle, Source};
use super::form::{Layout, low_bits};
use super::rules::{Rule, RuleArguments};

const WORDS: usize = 600;

fn layouts() -> impl Strategy<Value = Layout> {
    (0..100i64, 0..6i64, 0..6, any::<bool>()).prop_map(|(width, height, log_depth, big_endian)| {
        Layout::new(width, height, (if big_endian { 1i64 } else { -1 }) << log_depth, WORDS).unwrap()
    })
}

fn rectangles() -> impl Strategy<Value = Rectangle> {
    (-9..40i64, -2..3i64, -2..120i64, -1..9i64).prop_map(|(x, y, width, height)| Rectangle {
        x,
        y,
        width,
        height,
    })
}

fn contains(rectangle: Rectangle, x: i64, y: i64) -> bool {
    (0..rectangle.width).contains(&(x - rectangle.x)) && (0..rectangle.height).contains(&(y - rectangle.y))
}

fn noise(seed: u32) -> Vec<u32> {
    (1..=WORDS as u32)
        .map(|index| (seed ^ index).wrapping_mul(0x9E37_79B9).rotate_left(index) & seed.rotate_left(index))
        .collect()
}

proptest! {
    #![proptest_config(crate::tests::seeded(5000))]
    #[test]
    fn copies_exactly_the_clipped_pixels(
        (dest, other) in (layouts(), layouts()),
        (same_depth, same_bits) in any::<(bool, bool)>(),
        (target, clip) in (rectangles(), rectangles()),
        (source_x, source_y) in (-9..40i64, -2..3i64),
        rule in prop::sample::select(&[1, 3, 4, 6, 7, 25, 26][..]),
        seeds: [u32; 2],
    ) {
        let [before, other_bits] = seeds.map(noise);
        let source = if same_depth || same_bits { dest } else { other };
        let source_bits = if same_bits { &before } else { &other_bits };
        let map = ColorMap { shifts: ChannelShifts::between(source.depth, dest.depth, 0), ..ColorMap::default() };
        let mut expected = before.clone();
        for (x, y) in (0..dest.width).flat_map(|x| (0..dest.height).map(move |y| (x, y))) {
            let (from_x, from_y) = ((x as i64 - target.x + source_x) as usize, (y as i64 - target.y + source_y) as usize);
            let inside = [target, clip].iter().all(|&rectangle| contains(rectangle, x as i64, y as i64));
            if inside && from_x < source.width && from_y < source.height {
                let s = map.map(source.pixel(source_bits, from_x, from_y)) & low_bits(dest.depth);
                let d = dest.pixel(&before, x, y);
                let pixel = match rule {
                    1 => s & d,
                    4 => !s & d,
                    6 => s ^ d,
                    7 => s | d,
                    25 | 26 if s == 0 => d,
                    26 => 0,
                    _ => s,
                };
                dest.set_pixel(&mut expected, x, y, pixel);
            }
        }
        let mut after = before.clone();
        let mut blit = Blit {
            rule: Rule::numbered(rule).unwrap(),
            arguments: RuleArguments::default(),
            dest,
            dest_bits: &mut after,
            source: Some(Source { layout: source, bits: (!same_bits).then_some(&other_bits) }),
            halftone: NO_HALFTONE,
            map,
            target,
            source_x,
            source_y,
            clip,
            measurements: Measurements::default(),
            damage: None,
        };
        blit.copy_bits(&mut Buffers::default());
        prop_assert_eq!(after, expected);
    }
}
