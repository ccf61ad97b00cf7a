//! Whether colours of two forms touch where the forms overlap, which is how sprites sense each other.

use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Failure, Proxy};

use super::fields::Fields;
use super::rules::RuleArguments;

/// The low bits of a test say which pairs of pixels count.
const KIND: u8 = 3;
const BOTH_MATCH: u8 = 0;
const NEITHER_MATCHES: u8 = 1;
const ONLY_DEST_MATCHES: u8 = 2;
/// Without this, the answer is 1 if there is any such pair.
const COUNT_ALL: u8 = 8;

/// A colour of 32 bits need not come with its alpha.
fn as_pixel(color: u32, depth: u32) -> u32 {
    if depth == 32 && color != 0 { color | 0xFF00_0000 } else { color }
}

pub fn compare_colors(vm: &mut Proxy, bit_blt: Oop, in_source: u32, in_dest: u32, test: u8) -> Answer<usize> {
    let wanted = match test & KIND {
        BOTH_MATCH => (true, true),
        NEITHER_MATCHES => (false, false),
        ONLY_DEST_MATCHES => (false, true),
        _ => return Err(Failure::BadArgument),
    };
    let blit = Fields::of(vm.heap(), bit_blt)?.borrow(vm.heap_mut(), RuleArguments::default())?;
    let source = blit.source.ok_or(Failure::BadReceiver)?;
    let area = blit.clipped(Some(source.layout)).ok_or(Failure::Generic)?;
    let colors = (as_pixel(in_source, source.layout.depth), as_pixel(in_dest, blit.dest.depth));
    let source_bits = source.bits.unwrap_or(blit.dest_bits);
    let places = (0..area.height).flat_map(|y| (0..area.width).map(move |x| (x, y)));
    let mut pairs = places.filter(|(x, y)| {
        let from_source = source.layout.pixel(source_bits, area.source_x + x, area.source_y + y);
        let from_dest = blit.dest.pixel(blit.dest_bits, area.x + x, area.y + y);
        (from_source == colors.0, from_dest == colors.1) == wanted
    });
    Ok(if test & COUNT_ALL == 0 { pairs.next().is_some().into() } else { pairs.count() })
}
