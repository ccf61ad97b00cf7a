//! Plugins that only compute, against known answers.

mod support;

use support::{Running, Scratch};

/// The hashes are what Cog prints for the same script.
#[test]
fn sounds_are_mixed_as_on_cog() {
    let scratch = Scratch::new();
    Running::start(&mut scratch.script(&["--headless"], "", include_str!("host/mixers.st")))
        .expect(&["#(1311757609 2143042478 1492605657 1652303394 731918661)"]);
}

/// The digests of "abc" from FIPS 180, by their first four bytes.
#[test]
fn sha_2_hashes_a_block() {
    let script = "ArrayedCollection define: #Doubles instSpec: 9 variables: #() shared: '' category: 'Tests'!
        | initial block short long digest |
        initial := #(16r6A09E667F3BCC908 16rBB67AE8584CAA73B 16r3C6EF372FE94F82B 16rA54FF53A5F1D36F1
            16r510E527FADE682D1 16r9B05688C2B3E6C1F 16r1F83D9ABFB41BD6B 16r5BE0CD19137E2179).
        block := [:size | #[97 98 99 128], (ByteArray new: size - 5), #[24]].
        short := Bitmap new: 8. long := Doubles new: 8.
        1 to: 8 do: [:i | short at: i put: ((long at: i put: (initial at: i)) bitShift: -32)].
        nil sHA256ProcessBufferUpdatingHash: (block value: 64) with: short.
        nil copyWordsIntoBytesBigEndian: short with: (digest := ByteArray new: 32).
        (digest copyFrom: 1 to: 4) asArray say.
        nil sHA512ProcessBufferUpdatingHash: (block value: 128) with: long.
        nil copyDoubleWordsIntoBytesBigEndian: long with: (digest := ByteArray new: 64).
        (digest copyFrom: 1 to: 4) asArray say.
        (nil sHA512ProcessBufferUpdatingHash: (block value: 64) with: long) say!";
    let scratch = Scratch::new();
    Running::start(&mut scratch.script(&["--headless"], "SHA2Plugin", script)).expect(&[
        "#(186 120 22 191)",
        "#(221 175 53 161)",
        "#failed",
    ]);
}
