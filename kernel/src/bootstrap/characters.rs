//! What `Character` knows of Unicode, as sorted strings in its class variables.

use simoun_image::Oop;

use crate::layout::class;
use crate::linker::Linker;

/// The planes after these have no letters.
const BEYOND_ASCII: std::ops::Range<char> = '\u{80}'..'\u{40000}';

pub fn install_tables(linker: &mut Linker, character_class: Oop) {
    let mut is_in_letters = false;
    let bounds: String = BEYOND_ASCII
        .filter(|each| std::mem::replace(&mut is_in_letters, each.is_alphabetic()) != is_in_letters)
        .collect();
    let (lowercase, raised) = changed_by(char::to_uppercase);
    let (uppercase, lowered) = changed_by(char::to_lowercase);
    let pool = linker.heap.fetch(character_class, class::POOL);
    for (name, table) in [
        ("LetterBounds", bounds),
        ("Lowercase", lowercase),
        ("Raised", raised),
        ("Uppercase", uppercase),
        ("Lowered", lowered),
    ] {
        let (name, table) = (linker.symbol(name), linker.string(table));
        linker.bind(pool, name, table);
    }
}

/// The characters that `mapping` changes, and what each becomes. One that would become several, as
/// `ß` would, stays itself.
fn changed_by<To: ExactSizeIterator<Item = char>>(mapping: impl Fn(char) -> To) -> (String, String) {
    let pair = |each| match mapping(each) {
        several if several.len() > 1 => Some((each, each)),
        mut one => one.next().filter(|&other| other != each).map(|other| (each, other)),
    };
    BEYOND_ASCII.filter(|each| each.is_lowercase() || each.is_uppercase()).filter_map(pair).unzip()
}
