//! How images from before Spur encode method headers, class formats and primitive numbers.

use std::ops::RangeInclusive;

use crate::{ClassFormat, Dialect, Format, MethodHeader, Oop, primitive};

/// Added to a primitive's number where the same number in Spur would mean something else.
pub const RETIRED: u16 = 1 << 14;

/// These ranges held files, sound, sockets and the like until primitives got names.
const RENUMBERED: [RangeInclusive<u16>; 6] =
    [150..=164, 170..=187, 189..=194, 200..=229, 234..=246, 520..=569];

/// Spur's number for a primitive of this image.
pub fn primitive_number(dialect: &Dialect, number: u16) -> u16 {
    const BLOCK_CONTEXT_VALUE: u16 = 81;
    const BLOCK_CONTEXT_VALUE_WITH_ARGUMENTS: u16 = 82;
    match number {
        _ if dialect.is_spur() => number,
        BLOCK_CONTEXT_VALUE => primitive::BLOCK_VALUE,
        BLOCK_CONTEXT_VALUE_WITH_ARGUMENTS => primitive::BLOCK_VALUE_WITH_ARGUMENTS,
        _ if !dialect.has_closures() && RENUMBERED.iter().any(|range| range.contains(&number)) => {
            RETIRED + number
        }
        _ => number,
    }
}

/// The module and the name that a retired number's primitive has today.
pub fn primitive_name(number: u16) -> Option<(&'static str, &'static str)> {
    const FILES: &str = "FilePlugin";
    const STRINGS: &str = "MiscPrimitivePlugin";
    Some(match number.checked_sub(RETIRED)? {
        150 => (FILES, "primitiveFileAtEnd"),
        151 => (FILES, "primitiveFileClose"),
        152 => (FILES, "primitiveFileGetPosition"),
        153 => (FILES, "primitiveFileOpen"),
        154 => (FILES, "primitiveFileRead"),
        155 => (FILES, "primitiveFileSetPosition"),
        156 => (FILES, "primitiveFileDelete"),
        157 => (FILES, "primitiveFileSize"),
        158 => (FILES, "primitiveFileWrite"),
        159 => (FILES, "primitiveFileRename"),
        160 => (FILES, "primitiveDirectoryCreate"),
        161 => (FILES, "primitiveDirectoryDelimitor"),
        162 => (FILES, "primitiveDirectoryLookup"),
        163 => (FILES, "primitiveDirectoryDelete"),
        234 => (STRINGS, "primitiveDecompressFromByteArray"),
        235 => (STRINGS, "primitiveCompareString"),
        236 => (STRINGS, "primitiveConvert8BitSigned"),
        237 => (STRINGS, "primitiveCompressToByteArray"),
        243 => (STRINGS, "primitiveTranslateStringWithTable"),
        244 => (STRINGS, "primitiveFindFirstInString"),
        245 => (STRINGS, "primitiveIndexOfAsciiInString"),
        246 => (STRINGS, "primitiveFindSubstring"),
        _ => return None,
    })
}

/// What an old header's four format bits stand for. The two lowest count unused bytes.
pub(crate) fn format(code: u32) -> Option<Format> {
    Some(match code {
        0..=4 => Format(code as u8),
        6 => Format::WORDS,
        8..=11 => Format::BYTES,
        12..=15 => Format::METHOD,
        _ => return None,
    })
}

pub(crate) fn format_code(kind: Format) -> Option<u32> {
    (0..16).find(|&code| format(code) == Some(kind))
}

/// A class's format word is its instances' header, with two more bits of size above it.
#[inline]
pub(crate) fn class_format(word: usize) -> Option<ClassFormat> {
    let words = word >> 10 & 0xC0 | word >> 1 & 0x3F;
    Some(ClassFormat { kind: format(word as u32 >> 7 & 15)?, named: words.checked_sub(1)? })
}

/// In memory an old method's header has Spur's fields, so that the collector and the interpreter
/// know one layout. The bits that a 32-bit image cannot reach hold the rest.
impl MethodHeader {
    const PRIMITIVE_SHIFT: u32 = 30;
    /// The old header's nine lowest bits, and its three highest.
    const LOW_SHIFT: u32 = 46;
    const HIGH_SHIFT: u32 = 55;
    const MARK_SHIFT: u32 = 59;
    /// Frame size, temporaries and arguments have not moved.
    const UNMOVED: i64 = 0x7FF << 17;

    /// The header that an image means by the SmallInteger `value`.
    pub fn from_image(dialect: &Dialect, value: Oop) -> Option<MethodHeader> {
        let bits = value.as_small()?;
        if dialect.is_spur() {
            return Some(MethodHeader(value)).filter(|header| !header.is_classic());
        }
        let (low, literals, high) = (bits & 0x1FF, bits >> 9 & 0xFF, bits >> 28 & 7);
        let primitive = i64::from(primitive_number(dialect, (low | (high & 1) << 9) as u16));
        let hidden = primitive << Self::PRIMITIVE_SHIFT | low << Self::LOW_SHIFT | high << Self::HIGH_SHIFT;
        Some(MethodHeader(Oop::small(1 << Self::MARK_SHIFT | hidden | bits & Self::UNMOVED | literals)))
    }

    pub fn for_image(self) -> Oop {
        if !self.is_classic() {
            return self.0;
        }
        let (low, high) = (self.field(Self::LOW_SHIFT, 9), self.field(Self::HIGH_SHIFT, 3));
        let bits = (high << 28 | self.literal_count() << 9 | low) as i64 | self.0.untagged() & Self::UNMOVED;
        Oop::small(bits << 33 >> 33)
    }

    #[inline]
    pub const fn is_classic(self) -> bool {
        self.0.untagged() >> Self::MARK_SHIFT == 1
    }

    /// Zero in Spur, where a bytecode names the primitive.
    #[inline]
    pub(crate) const fn classic_primitive(self) -> u16 {
        if self.is_classic() { self.field(Self::PRIMITIVE_SHIFT, 16) as u16 } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1996), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_image_reads_back_the_header_that_it_wrote(bits in -(1i64 << 30)..1 << 30) {
            let header = MethodHeader::from_image(&Dialect::CLASSIC, Oop::small(bits)).unwrap();
            prop_assert_eq!(header.for_image(), Oop::small(bits));
            prop_assert_eq!(header.literal_count() as i64, bits >> 9 & 255);
            prop_assert_eq!(header.argument_count() as i64, bits >> 24 & 15);
            prop_assert!(!header.has_primitive());
        }
    }
}
