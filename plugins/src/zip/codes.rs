//! How the deflate format (RFC 1951) splits a match's length and distance into a code and extra bits.

pub const MIN_MATCH: usize = 3;
pub const MAX_MATCH: usize = 258;
pub const END_OF_BLOCK: u32 = 256;
pub const LITERAL_CODES: usize = 286;
pub const DISTANCE_CODES: usize = 30;
pub const WINDOW: usize = 1 << 15;

pub struct Coded {
    pub code: usize,
    pub extra_bits: u32,
    pub extra: u32,
}

/// Each doubling of the value is shared among `1 << precision` codes.
fn logarithmic(value: u32, precision: u32, first_code: u32) -> Coded {
    let extra_bits = (value | 1).ilog2().saturating_sub(precision);
    let code = first_code + (extra_bits << precision) + (value >> extra_bits);
    Coded { code: code as usize, extra_bits, extra: value & ((1 << extra_bits) - 1) }
}

/// The code of a match that is `excess` bytes longer than the shortest. The format's own code for
/// the longest match is never used, because the image's tables stop short of it.
pub fn length_code(excess: u8) -> Coded {
    logarithmic(excess.into(), 2, END_OF_BLOCK + 1)
}

/// The distance is at least one.
pub fn distance_code(distance: u32) -> Coded {
    logarithmic(distance - 1, 1, 0)
}
