//! The block functions of SHA-1, SHA-2 and MD5. The image does the padding and keeps the state.

use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Plugin, Proxy, primitive};

use crate::objects::{elements, exactly, overwrite};

pub const SHA1: Plugin = Plugin {
    name: "DSAPrims",
    named: &[
        ("primitiveExpandBlock", primitive!(expand_sha1_block)),
        ("primitiveHashBlock", primitive!(hash_sha1_block)),
        ("primitiveHasSecureHashPrimitive", primitive!(|_: &mut Proxy, _: Oop| Ok(true))),
    ],
    numbered: &[],
};

pub const MD5: Plugin = Plugin {
    name: "MD5Plugin",
    named: &[
        ("primitivePluginAvailable", primitive!(|_: &mut Proxy, _: Oop| Ok(true))),
        ("primitiveProcessBufferWithState", primitive!(hash_md5_block)),
    ],
    numbered: &[],
};

pub const SHA2: Plugin = Plugin {
    name: "SHA2Plugin",
    named: &[
        ("primitiveIsPluginAvailable", primitive!(|_: &mut Proxy, _: Oop| Ok(true))),
        ("primitiveSHA256ProcessBufferUpdatingHash", primitive!(hash_sha256_block)),
        ("primitiveSHA512ProcessBufferUpdatingHash", primitive!(hash_sha512_block)),
        ("primitiveCopyWordsIntoBytesBigEndian", primitive!(spell_words)),
        ("primitiveCopyDoubleWordsIntoBytesBigEndian", primitive!(spell_double_words)),
    ],
    numbered: &[],
};

const SHA1_ROUNDS: usize = 80;

/// The image holds the message schedule between the two steps, so no library's function fits.
fn expand_sha1_block(vm: &mut Proxy, _: Oop, block: Oop, schedule: Oop) -> Answer<()> {
    let block: [u8; 64] = exactly(vm.heap(), block)?;
    let mut words: Vec<u32> = block.as_chunks().0.iter().map(|&word| u32::from_be_bytes(word)).collect();
    for round in words.len()..SHA1_ROUNDS {
        words.push(
            (words[round - 3] ^ words[round - 8] ^ words[round - 14] ^ words[round - 16]).rotate_left(1),
        );
    }
    overwrite(vm.heap_mut(), schedule, &words)
}

fn hash_sha1_block(vm: &mut Proxy, _: Oop, schedule: Oop, state: Oop) -> Answer<()> {
    let (words, before): ([u32; SHA1_ROUNDS], [u32; 5]) =
        (exactly(vm.heap(), schedule)?, exactly(vm.heap(), state)?);
    let after = words.into_iter().enumerate().fold(before, |[a, b, c, d, e], (round, word)| {
        let (mixed, constant) = match round / 20 {
            0 => (b & c | !b & d, 0x5A82_7999),
            1 => (b ^ c ^ d, 0x6ED9_EBA1),
            2 => (b & c | b & d | c & d, 0x8F1B_BCDC),
            _ => (b ^ c ^ d, 0xCA62_C1D6),
        };
        [
            [mixed, constant, e, word].into_iter().fold(a.rotate_left(5), u32::wrapping_add),
            a,
            b.rotate_left(30),
            c,
            d,
        ]
    });
    overwrite(vm.heap_mut(), state, &[0, 1, 2, 3, 4].map(|index| before[index].wrapping_add(after[index])))
}

fn hash_sha256_block(vm: &mut Proxy, _: Oop, block: Oop, state: Oop) -> Answer<()> {
    let mut words = exactly(vm.heap(), state)?;
    sha2::block_api::compress256(&mut words, &[exactly(vm.heap(), block)?]);
    overwrite(vm.heap_mut(), state, &words)
}

fn hash_sha512_block(vm: &mut Proxy, _: Oop, block: Oop, state: Oop) -> Answer<()> {
    let mut words = exactly(vm.heap(), state)?;
    sha2::block_api::compress512(&mut words, &[exactly(vm.heap(), block)?]);
    overwrite(vm.heap_mut(), state, &words)
}

fn spell_words(vm: &mut Proxy, _: Oop, words: Oop, bytes: Oop) -> Answer<()> {
    let spelt: Vec<_> =
        elements::<u32>(vm.heap(), words)?.iter().flat_map(|word| word.to_be_bytes()).collect();
    overwrite(vm.heap_mut(), bytes, &spelt)
}

fn spell_double_words(vm: &mut Proxy, _: Oop, words: Oop, bytes: Oop) -> Answer<()> {
    let spelt: Vec<_> =
        elements::<u64>(vm.heap(), words)?.iter().flat_map(|word| word.to_be_bytes()).collect();
    overwrite(vm.heap_mut(), bytes, &spelt)
}

fn hash_md5_block(vm: &mut Proxy, _: Oop, block: Oop, state: Oop) -> Answer<()> {
    let mut words: [u32; 4] = bytemuck::cast(exactly::<u8, 16>(vm.heap(), state)?);
    md5::block_api::compress(&mut words, &[exactly(vm.heap(), block)?]);
    overwrite(vm.heap_mut(), state, bytemuck::bytes_of(&words))
}

/// Answers the block.
pub fn hash_md5_words(vm: &mut Proxy, _: Oop, block: Oop, state: Oop) -> Answer {
    let mut words = exactly(vm.heap(), state)?;
    md5::block_api::compress(&mut words, &[bytemuck::cast(exactly::<u32, 16>(vm.heap(), block)?)]);
    overwrite(vm.heap_mut(), state, &words).map(|()| block)
}
