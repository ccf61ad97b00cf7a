//! Between UTF-8, which the compiler reads, and the characters that the image's strings hold.
//! `utf8.st` does the same inside the image.

use simoun_image::{Heap, Oop};

/// A byte that is no part of valid UTF-8 becomes this character plus its value, and is written back
/// as itself. No real text has these, since they are halves of UTF-16 pairs.
const ESCAPES: u32 = 0xDC00;

pub fn decode(utf8: &[u8]) -> impl Iterator<Item = u32> {
    utf8.utf8_chunks().flat_map(|chunk| {
        let escaped = chunk.invalid().iter().map(|&byte| ESCAPES + u32::from(byte));
        chunk.valid().chars().map(u32::from).chain(escaped)
    })
}

pub fn encode(codes: &[u32]) -> Vec<u8> {
    let mut utf8 = Vec::with_capacity(codes.len());
    for &code in codes {
        match (char::from_u32(code), code.wrapping_sub(ESCAPES)) {
            (None, byte @ 0x80..=0xFF) => utf8.push(byte as u8),
            (character, _) => {
                utf8.extend(
                    character.unwrap_or(char::REPLACEMENT_CHARACTER).encode_utf8(&mut [0; 4]).bytes(),
                );
            }
        }
    }
    utf8
}

/// Of a string or a symbol, whether it has a byte or a word for each character.
pub fn codes(heap: &Heap, string: Oop) -> Option<Vec<u32>> {
    match heap.bytes(string) {
        Some(bytes) => Some(bytes.iter().copied().map(u32::from).collect()),
        None => heap.elements::<u32>(string).map(<[u32]>::to_vec),
    }
}
