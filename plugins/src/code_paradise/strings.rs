//! Strings of bytes or of words, taken alike as code points.

use std::fmt::{self, Write};

use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, FromOop, Proxy};

pub struct Text(pub Vec<u32>);

impl FromOop for Text {
    fn from_oop(heap: &Heap, oop: Oop) -> Option<Text> {
        let narrow = heap.bytes(oop).map(|bytes| bytes.iter().copied().map(u32::from).collect());
        narrow.or_else(|| heap.elements::<u32>(oop).map(<[u32]>::to_vec)).map(Text)
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Text {
        Text(text.chars().map(u32::from).collect())
    }
}

impl fmt::Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|&code| out.write_char(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)))
    }
}

fn narrowed(codes: &[u32]) -> Option<Vec<u8>> {
    codes.iter().map(|&code| u8::try_from(code).ok()).collect()
}

/// Fails if the class holds bytes and the text does not fit them.
pub fn instantiate(vm: &mut Proxy, class: Oop, Text(codes): Text) -> Answer {
    let string = vm.heap_mut().instantiate(class, codes.len()).ok_or(Failure::BadReceiver)?;
    if let Some(words) = vm.heap_mut().elements_mut::<u32>(string) {
        words.copy_from_slice(&codes);
    } else {
        let bytes = vm.heap_mut().elements_mut::<u8>(string).ok_or(Failure::BadReceiver)?;
        bytes.copy_from_slice(&narrowed(&codes).ok_or(Failure::BadArgument)?);
    }
    Ok(string)
}

/// A ByteString if that will do, or else a WideString.
pub fn new(vm: &mut Proxy, codes: &[u32]) -> Answer {
    let class = match narrowed(codes) {
        Some(_) => vm.heap().special(simoun_image::layout::Special::ClassByteString),
        None => vm.global_class("WideString").ok_or(Failure::NotFound)?,
    };
    instantiate(vm, class, Text(codes.to_vec()))
}

pub fn new_array<'a>(vm: &mut Proxy, texts: impl Iterator<Item = &'a [u32]>) -> Answer {
    let strings: Vec<Oop> = texts.map(|codes| new(vm, codes)).collect::<Answer<_>>()?;
    Ok(vm.heap_mut().new_array(&strings))
}

pub fn edit(vm: &mut Proxy, text: Text, change: fn(&str) -> &str) -> Answer {
    new(vm, &Text::from(change(&text.to_string())).0)
}

pub fn concatenate(vm: &mut Proxy, first: Text, second: Text) -> Answer {
    new(vm, &[first.0, second.0].concat())
}

/// 1, 2 or 3 for before, equal or after.
pub fn compare(_: &mut Proxy, left: Text, right: Text) -> Answer<i8> {
    Ok(left.0.cmp(&right.0) as i8 + 2)
}

/// Each character stays one character, which the string's class must be able to hold.
fn with_case<I: Iterator<Item = char>>(vm: &mut Proxy, string: Oop, case: fn(char) -> I) -> Answer {
    let limit = if vm.heap().bytes(string).is_some() { u8::MAX.into() } else { u32::MAX };
    let change =
        |code| char::from_u32(code).and_then(|it| case(it).next()).map(u32::from).filter(|&it| it <= limit);
    let codes = super::text_of(vm.heap(), string)?.0.into_iter().map(|code| change(code).unwrap_or(code));
    instantiate(vm, vm.heap().class_of(string), Text(codes.collect()))
}

pub fn as_uppercase(vm: &mut Proxy, string: Oop) -> Answer {
    with_case(vm, string, char::to_uppercase)
}

pub fn as_lowercase(vm: &mut Proxy, string: Oop) -> Answer {
    with_case(vm, string, char::to_lowercase)
}

pub fn find_tokens(vm: &mut Proxy, text: Text, delimiters: Text) -> Answer {
    new_array(vm, text.0.split(|code| delimiters.0.contains(code)).filter(|token| !token.is_empty()))
}

pub fn index_of(vm: &mut Proxy, text: Text, wanted: Oop) -> Answer<usize> {
    let wanted = vm.heap().character_code(wanted);
    Ok(text.0.iter().position(|&code| Some(code) == wanted).map_or(0, |index| index + 1))
}

pub fn includes(_: &mut Proxy, text: Text, part: Text) -> Answer<bool> {
    Ok(text.to_string().contains(&part.to_string()))
}

/// Dictionaries in the image were filled by this hash, so it cannot be another.
pub fn hash(_: &mut Proxy, text: Text) -> Answer<u32> {
    const INITIAL: u32 = 0x3400;
    const MULTIPLIER: u32 = simoun_image::primitive::HASH_MULTIPLIER as u32;
    Ok(text
        .0
        .iter()
        .fold(INITIAL, |hash, &code| hash.wrapping_add(code).wrapping_mul(MULTIPLIER) & 0xFFF_FFFF))
}

/// Whether it prints without quotes: a word or keywords, or a binary selector.
pub fn is_literal_symbol(_: &mut Proxy, symbol: Text) -> Answer<bool> {
    let name = symbol.to_string();
    let is_binary =
        |it: char| "!%&*+,-/<=>?@\\`|×÷".contains(it) || ('~'..='¿').contains(&it) && !it.is_alphabetic();
    let is_word = name.starts_with(|it: char| it.is_ascii_alphabetic())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == ':');
    Ok(is_word || !name.is_empty() && name.chars().all(is_binary))
}
