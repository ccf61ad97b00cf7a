//! The run-length code in which a Bitmap hibernates: its size, then runs that each start with
//! four times their length in words, plus their kind.

const SKIP: u32 = 0;
const REPEATED_BYTE: u32 = 1;
const REPEATED_WORD: u32 = 2;
const LITERAL_WORDS: u32 = 3;

/// Numbers below this take one byte. First bytes from here on start two, and 255 starts five.
const TWO_BYTES: u32 = 224;

fn put_number(code: &mut Vec<u8>, number: u32) {
    match number {
        ..TWO_BYTES => code.push(number as u8),
        TWO_BYTES..7936 => code.extend([((number >> 8) + TWO_BYTES) as u8, number as u8]),
        _ => code.extend([255].into_iter().chain(number.to_be_bytes())),
    }
}

fn take<'a>(code: &mut &'a [u8], count: usize) -> Option<&'a [u8]> {
    code.split_off(..count)
}

fn take_word(code: &mut &[u8]) -> Option<u32> {
    Some(u32::from_be_bytes(take(code, 4)?.try_into().ok()?))
}

fn take_number(code: &mut &[u8]) -> Option<u32> {
    match u32::from(take(code, 1)?[0]) {
        small @ ..TWO_BYTES => Some(small),
        255 => take_word(code),
        high => Some((high - TWO_BYTES) << 8 | u32::from(take(code, 1)?[0])),
    }
}

pub fn compress(mut words: &[u32]) -> Vec<u8> {
    let mut code = Vec::new();
    put_number(&mut code, words.len() as u32);
    while let Some(&word) = words.first() {
        let repeats = words.iter().take_while(|&&other| other == word).count();
        let (kind, length) = match word == word.rotate_left(8) {
            true => (REPEATED_BYTE, repeats),
            false if repeats > 1 => (REPEATED_WORD, repeats),
            false => {
                (LITERAL_WORDS, words.windows(2).position(|pair| pair[0] == pair[1]).unwrap_or(words.len()))
            }
        };
        put_number(&mut code, length as u32 * 4 + kind);
        match kind {
            REPEATED_BYTE => code.push(word as u8),
            REPEATED_WORD => code.extend(word.to_be_bytes()),
            _ => code.extend(words[..length].iter().flat_map(|word| word.to_be_bytes())),
        }
        words = &words[length..];
    }
    code
}

/// Decodes the runs that follow the size. Answers `None` if they are cut short or exceed `limit` words.
pub fn decompress(mut code: &[u8], limit: usize) -> Option<Vec<u32>> {
    let mut words = Vec::with_capacity(limit);
    while !code.is_empty() {
        let header = take_number(&mut code)?;
        let length = header as usize / 4;
        let end = Some(words.len() + length).filter(|&end| end <= limit)?;
        match header % 4 {
            SKIP => {}
            REPEATED_BYTE => words.resize(end, u32::from(take(&mut code, 1)?[0]) * 0x0101_0101),
            REPEATED_WORD => words.resize(end, take_word(&mut code)?),
            _ => words.extend(
                take(&mut code, 4 * length)?.as_chunks().0.iter().map(|&word| u32::from_be_bytes(word)),
            ),
        }
    }
    Some(words)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::tests::seeded(200))]
        #[test]
        fn decompressing_undoes_compressing(
            runs in prop::collection::vec((prop_oneof![Just(0x0707_0707), any::<u32>()], prop_oneof![1..3usize, 1..3000usize]), 0..12),
        ) {
            let words: Vec<u32> = runs.into_iter().flat_map(|(word, length)| vec![word; length]).collect();
            let mut code = &compress(&words)[..];
            prop_assert_eq!(take_number(&mut code), Some(words.len() as u32));
            prop_assert_eq!(decompress(code, words.len()), Some(words));
        }
    }
}
