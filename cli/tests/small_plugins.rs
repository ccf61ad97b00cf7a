//! Plugins that need nothing outside the VM, against known answers.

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

/// The hashes are what Cog prints for the same script.
#[test]
fn sounds_are_compressed_as_on_cog() {
    let scratch = Scratch::new();
    Running::start(&mut scratch.script(&["--headless"], "", include_str!("host/adpcm.st")))
        .expect(&["#(156607683 256070643 418165259)"]);
}

/// The sprite's row is 1 1 2 0, and what is under it is red, red, red and blue.
#[test]
fn colours_are_compared_where_forms_overlap() {
    let script = "| red stage sprite blit | red := 16rFFFF0000.
        stage := {(Bitmap new: 6) atAllPut: red; at: 5 put: 16rFF0000FF; yourself. 6. 1. 32}.
        sprite := {(Bitmap new: 1) at: 1 put: 16r01010200; yourself. 4. 1. 8}.
        blit := {stage. sprite. nil. 3. 1. 0. 9. 9. 0. 0. 0. 0. 9. 9. nil}.
        (#((1 16rFF0000 8) (1 16rFF0000 0) (0 16rFF0000 0) (0 0 9) (0 16rFF0000 10) (0 16rFF 10) (0 0 3))
            collect: [:case | blit compareColors: case first with: case second with: case last]) say!";
    let scratch = Scratch::new();
    Running::start(&mut scratch.script(&["--headless"], "BitBltPlugin", script))
        .expect(&["#(2 1 0 3 3 0 #failed)"]);
}

#[test]
fn formats_stay_on_the_clipboard_until_other_text_is_copied() {
    let script = "| board | board := nil ioCreateClipboard.
        nil ioClearClipboard: board; ioAddClipboardData: board with: #[1 2] with: 'image/png'.
        nil ioAddClipboardData: board with: 'text' with: 'UTF8_STRING'.
        {nil clipboard. nil ioGetClipboardFormat: board with: 1. nil ioGetClipboardFormat: board with: 3.
            (nil ioReadClipboardData: board with: 'image/png') asArray} say.
        nil clipboard: 'new'.
        {nil ioHasClipboardDataInFormat: board with: 'image/png'. (nil ioReadClipboardData: board with: 'UTF8_STRING') size} say!";
    let scratch = Scratch::new();
    let script = [include_str!("host/screen.st"), script].concat();
    Running::start(&mut scratch.script(&["--headless"], "ClipboardExtendedPlugin", &script))
        .expect(&["#('text' 'image/png' nil #(1 2))", "#(false 3)"]);
}

/// The digest of nothing from RFC 1321 starts with d41d8cd9.
#[test]
fn md5_hashes_a_block_of_words() {
    let script = "| state | state := Bitmap new: 4.
        1 to: 4 do: [:i | state at: i put: (#(16r67452301 16rEFCDAB89 16r98BADCFE 16r10325476) at: i)].
        nil mD5Transform: ((Bitmap new: 16) at: 1 put: 128; yourself) with: state. (state at: 1) say!";
    let scratch = Scratch::new();
    Running::start(&mut scratch.script(&["--headless"], "CroquetPlugin", script))
        .expect(&[&0xD41D_8CD9_u32.swap_bytes().to_string()]);
}
