//! MiscPrimitivePlugin: the inner loops of String, and of a Bitmap's hibernation.
//! Each takes what it works on as arguments, and ignores its receiver.

mod run_length;
mod search;

use std::cmp::Ordering;

use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

use self::search::Table;
use crate::objects::{bytes, elements, elements_mut, range, require};

pub const PLUGIN: Plugin = Plugin {
    name: "MiscPrimitivePlugin",
    named: &[
        ("primitiveCompareString", primitive!(compare)),
        ("primitiveCompressToByteArray", primitive!(compress)),
        ("primitiveConvert8BitSigned", primitive!(widen_samples)),
        ("primitiveDecompressFromByteArray", primitive!(decompress)),
        ("primitiveFindFirstInString", primitive!(find_first_in_set)),
        ("primitiveFindSubstring", primitive!(find_substring)),
        ("primitiveIndexOfAsciiInString", primitive!(index_of)),
        ("primitiveStringHash", primitive!(hash)),
        ("primitiveTranslateStringWithTable", primitive!(translate)),
    ],
    numbered: &[],
};

#[inline(always)]
fn table(heap: &Heap, table: Oop) -> Answer<&Table> {
    bytes(heap, table)?.first_chunk().ok_or(Failure::BadArgument)
}

/// Searches from `start`. Indices count from one, and zero means not found.
#[inline(always)]
fn search_from(string: &[u8], start: i64, find: impl FnOnce(&[u8]) -> Option<usize>) -> Answer<usize> {
    require(start > 0, Failure::BadIndex)?;
    Ok(string.get(start as usize - 1..).and_then(find).map_or(0, |offset| start as usize + offset))
}

fn compare(vm: &mut Proxy, _: Oop, left: Oop, right: Oop, order: Oop) -> Answer<u8> {
    let heap = vm.heap();
    Ok(match search::compare(bytes(heap, left)?, bytes(heap, right)?, table(heap, order)?) {
        Ordering::Less => 1,
        Ordering::Equal => 2,
        Ordering::Greater => 3,
    })
}

fn hash(vm: &mut Proxy, _: Oop, string: Oop, initial: i64) -> Answer<u32> {
    Ok(search::hash(bytes(vm.heap(), string)?, initial as u32))
}

fn index_of(vm: &mut Proxy, _: Oop, byte: i64, string: Oop, start: i64) -> Answer<usize> {
    search_from(bytes(vm.heap(), string)?, start, |rest| memchr::memchr(byte.try_into().ok()?, rest))
}

fn find_first_in_set(vm: &mut Proxy, _: Oop, string: Oop, set: Oop, start: i64) -> Answer<usize> {
    let set = <&Table>::try_from(bytes(vm.heap(), set)?).ok();
    search_from(bytes(vm.heap(), string)?, start, |rest| search::find_member(rest, set?))
}

fn find_substring(vm: &mut Proxy, _: Oop, key: Oop, body: Oop, start: i64, matching: Oop) -> Answer<usize> {
    let (key, matching) = (bytes(vm.heap(), key)?, table(vm.heap(), matching)?);
    search_from(bytes(vm.heap(), body)?, start.max(1), |rest| search::find_substring(key, rest, matching))
}

fn translate(vm: &mut Proxy, _: Oop, string: Oop, start: usize, stop: usize, translation: Oop) -> Answer<()> {
    let translation = *table(vm.heap(), translation)?;
    let string = elements_mut::<u8>(vm.heap_mut(), string)?;
    require(start > 0 && stop <= string.len(), Failure::BadIndex)?;
    for byte in string.get_mut(start - 1..stop).unwrap_or_default() {
        *byte = translation[usize::from(*byte)];
    }
    Ok(())
}

/// Answers how many bytes the code took.
fn compress(vm: &mut Proxy, _: Oop, bitmap: Oop, destination: Oop) -> Answer<usize> {
    let code = run_length::compress(elements(vm.heap(), bitmap)?);
    let destination = elements_mut(vm.heap_mut(), destination)?;
    destination.get_mut(..code.len()).ok_or(Failure::Unsupported)?.copy_from_slice(&code);
    Ok(code.len())
}

fn decompress(vm: &mut Proxy, _: Oop, bitmap: Oop, code: Oop, start: usize) -> Answer<()> {
    let (code, limit) = (bytes(vm.heap(), code)?, elements::<u32>(vm.heap(), bitmap)?.len());
    let code = &code[range(start, 0, code.len())?.start..];
    let words = run_length::decompress(code, limit).ok_or(Failure::BadIndex)?;
    elements_mut(vm.heap_mut(), bitmap)?[..words.len()].copy_from_slice(&words);
    Ok(())
}

/// Turns signed 8-bit sound samples into 16-bit ones.
fn widen_samples(vm: &mut Proxy, _: Oop, samples: Oop, buffer: Oop) -> Answer<()> {
    let wide: Vec<u16> = bytes(vm.heap(), samples)?.iter().map(|&sample| u16::from(sample) << 8).collect();
    let buffer = vm.heap_mut().bits_mut::<u16>(buffer).and_then(|buffer| buffer.get_mut(..wide.len()));
    buffer.ok_or(Failure::BadArgument)?.copy_from_slice(&wide);
    Ok(())
}
