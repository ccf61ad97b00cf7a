//! ZipPlugin: checksums, and the inner loops of the image's inflate and deflate streams.

mod codes;
mod deflate;
mod inflate;

use bytemuck::Pod;
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

use self::deflate::{BitWriter, Deflater, Tree};
use self::inflate::BitReader;
use crate::objects::{
    bytes, elements, elements_mut, elements_mut_and_others, field, overwrite, require, require_writable,
    store_integer,
};

pub const PLUGIN: Plugin = Plugin {
    name: "ZipPlugin",
    named: &[
        ("primitiveDeflateBlock", primitive!(deflate_block)),
        ("primitiveDeflateUpdateHashTable", primitive!(slide_hash_table)),
        ("primitiveInflateDecompressBlock", primitive!(inflate_block)),
        ("primitiveUpdateAdler32", primitive!(update_adler32)),
        ("primitiveUpdateGZipCrc32", primitive!(update_crc32)),
        ("primitiveZipSendBlock", primitive!(send_block)),
    ],
    numbered: &[],
};

/// PositionableStream's variables. The modules below count from the end of ReadStream's or WriteStream's.
mod stream {
    pub const COLLECTION: usize = 0;
    pub const POSITION: usize = 1;
    pub const READ_LIMIT: usize = 2;
}

mod inflater {
    pub const STATE: usize = 0;
    pub const BITS: usize = 1;
    pub const BIT_COUNT: usize = 2;
    pub const SOURCE: usize = 3;
    pub const SOURCE_POSITION: usize = 4;
    pub const SOURCE_LIMIT: usize = 5;
    /// The bit of the state that outlasts a block.
    pub const NO_MORE_DATA: i64 = 1;
    /// InflateStream has at least this many variables, and ReadStream fewer.
    pub const SIZE: usize = 13;
}

mod deflater {
    pub const HASH_HEADS: usize = 0;
    pub const HASH_TAILS: usize = 1;
    pub const HASH: usize = 2;
    pub const POSITION: usize = 3;
    pub const LITERALS: usize = 5;
    pub const DISTANCES: usize = 6;
    pub const LITERAL_FREQUENCIES: usize = 7;
    pub const DISTANCE_FREQUENCIES: usize = 8;
    pub const LITERAL_COUNT: usize = 9;
    pub const MATCH_COUNT: usize = 10;
}

mod encoder {
    pub const BITS: usize = 0;
    pub const BIT_COUNT: usize = 1;
    /// ZipEncoder and DeflateStream have at least this many variables, and WriteStream fewer.
    pub const SIZE: usize = 7;
}

mod tree {
    pub const BIT_LENGTHS: usize = 0;
    pub const CODES: usize = 1;
}

/// Where a stream's own variables start. Dialects differ in how many it inherits, so this is the
/// size of its nearest superclass with fewer than `own_size`.
fn first_own_slot(heap: &Heap, stream: Oop, own_size: usize, last_used: usize) -> Answer<usize> {
    let mut sizes = heap.ancestry(heap.class_of(stream)).filter_map(|class| heap.class_format(class));
    let first = sizes.find(|shape| shape.named < own_size).ok_or(Failure::BadReceiver)?.named;
    require_writable(heap, stream, first + last_used + 1)?;
    Ok(first)
}

/// The bits that a stream has not yet used or written, and how many they are.
fn waiting_bits(heap: &Heap, stream: Oop, bits: usize, count: usize) -> Answer<(u64, u32)> {
    let (bits, count) = (field::<u32>(heap, stream, bits)?, field::<u32>(heap, stream, count)?);
    require(count <= u32::BITS, Failure::BadReceiver)?;
    Ok((bits.into(), count))
}

fn checked_part(heap: &Heap, collection: Oop, start: usize, stop: usize) -> Answer<&[u8]> {
    bytes(heap, collection)?.get(start.wrapping_sub(1)..stop).ok_or(Failure::BadIndex)
}

fn update_adler32(
    vm: &mut Proxy,
    _: Oop,
    checksum: u32,
    start: usize,
    stop: usize,
    collection: Oop,
) -> Answer<u32> {
    let mut adler = adler2::Adler32::from_checksum(checksum);
    adler.write_slice(checked_part(vm.heap(), collection, start, stop)?);
    Ok(adler.checksum())
}

/// The image keeps the register, which is the complement of the checksum.
fn update_crc32(
    vm: &mut Proxy,
    _: Oop,
    register: u32,
    start: usize,
    stop: usize,
    collection: Oop,
) -> Answer<u32> {
    let mut crc = crc32fast::Hasher::new_with_initial(!register);
    crc.update(checked_part(vm.heap(), collection, start, stop)?);
    Ok(!crc.finalize())
}

fn inflate_block(vm: &mut Proxy, receiver: Oop, literals: Oop, distances: Oop) -> Answer<()> {
    let heap = vm.heap_mut();
    let own = first_own_slot(heap, receiver, inflater::SIZE, inflater::SOURCE_LIMIT)?;
    let (bits, count) = waiting_bits(heap, receiver, own + inflater::BITS, own + inflater::BIT_COUNT)?;
    let state: i64 = field(heap, receiver, own + inflater::STATE)?;
    let position = field(heap, receiver, own + inflater::SOURCE_POSITION)?;
    let limit = field(heap, receiver, own + inflater::SOURCE_LIMIT)?;
    let mut filled = field(heap, receiver, stream::READ_LIMIT)?;
    let source = heap.fetch(receiver, own + inflater::SOURCE);
    // Only what lies beyond the read limit is written, so a failure changes nothing that counts.
    let (output, others) = elements_mut_and_others(heap, heap.fetch(receiver, stream::COLLECTION))?;
    let (Some(source), Some(literals), Some(distances)) =
        (others.bits(source), others.bits(literals), others.bits(distances))
    else {
        return Err(Failure::BadArgument);
    };
    let mut input = BitReader { source, position, bits, count };
    let ended = inflate::inflate(&mut input, limit, [literals, distances], output, &mut filled)
        .ok_or(Failure::Generic)?;
    for (slot, value) in [
        (stream::READ_LIMIT, filled as i64),
        (own + inflater::STATE, if ended { state & inflater::NO_MORE_DATA } else { state }),
        (own + inflater::BITS, input.bits as i64),
        (own + inflater::BIT_COUNT, input.count.into()),
        (own + inflater::SOURCE_POSITION, input.position as i64),
    ] {
        store_integer(heap, receiver, slot, value);
    }
    Ok(())
}

/// Moves every position back by `delta`, after the image has moved its text.
fn slide_hash_table(vm: &mut Proxy, _: Oop, table: Oop, delta: u32) -> Answer<()> {
    elements_mut::<u32>(vm.heap_mut(), table)?
        .iter_mut()
        .for_each(|position| *position = position.saturating_sub(delta));
    Ok(())
}

/// A copy of an array to work on, since only one object can be borrowed for writing.
struct Draft<T> {
    object: Oop,
    values: Vec<T>,
}

impl<T: Pod> Draft<T> {
    fn of(heap: &mut Heap, owner: Oop, slot: usize) -> Answer<Draft<T>> {
        let object = heap.fetch(owner, slot);
        Ok(Draft { object, values: elements_mut(heap, object)?.to_vec() })
    }

    fn exactly<const N: usize>(&mut self) -> Answer<&mut [T; N]> {
        self.values.as_mut_slice().try_into().or(Err(Failure::BadReceiver))
    }

    fn commit(self, heap: &mut Heap) -> Answer<()> {
        overwrite(heap, self.object, &self.values)
    }
}

fn deflate_block(
    vm: &mut Proxy,
    receiver: Oop,
    last: i32,
    chain_length: usize,
    good_match: usize,
) -> Answer<bool> {
    let heap = vm.heap_mut();
    let own = first_own_slot(heap, receiver, encoder::SIZE, deflater::MATCH_COUNT)?;
    let mut literals = Draft::of(heap, receiver, own + deflater::LITERALS)?;
    let mut words = |slot| Draft::<u32>::of(heap, receiver, own + slot);
    let (mut heads, mut tails, mut distances) =
        (words(deflater::HASH_HEADS)?, words(deflater::HASH_TAILS)?, words(deflater::DISTANCES)?);
    let mut literal_frequencies = words(deflater::LITERAL_FREQUENCIES)?;
    let mut distance_frequencies = words(deflater::DISTANCE_FREQUENCIES)?;
    require(distances.values.len() >= literals.values.len(), Failure::BadReceiver)?;
    let Ok(last) = usize::try_from(last) else { return Ok(false) };
    let number = |slot| field::<u32>(heap, receiver, slot).map(|number| number as usize);
    let mut deflater = Deflater {
        text: bytes(heap, heap.fetch(receiver, stream::COLLECTION))?,
        text_end: number(stream::POSITION)?,
        hash_heads: heads.exactly()?,
        hash_tails: tails.exactly()?,
        hash: number(own + deflater::HASH)?,
        position: number(own + deflater::POSITION)?,
        literals: &mut literals.values,
        distances: &mut distances.values,
        literal_frequencies: literal_frequencies.exactly()?,
        distance_frequencies: distance_frequencies.exactly()?,
        literal_count: number(own + deflater::LITERAL_COUNT)?,
        match_count: number(own + deflater::MATCH_COUNT)?,
        chain_length,
        good_match,
    };
    require(last.max(deflater.text_end) <= deflater.text.len(), Failure::BadIndex)?;
    let is_full = deflater.deflate_through(last);
    for (slot, value) in [
        (deflater::HASH, deflater.hash),
        (deflater::POSITION, deflater.position),
        (deflater::LITERAL_COUNT, deflater.literal_count),
        (deflater::MATCH_COUNT, deflater.match_count),
    ] {
        store_integer(heap, receiver, own + slot, value as i64);
    }
    literals.commit(heap)?;
    for draft in [heads, tails, distances, literal_frequencies, distance_frequencies] {
        draft.commit(heap)?;
    }
    Ok(is_full)
}

fn huffman_tree(heap: &Heap, object: Oop) -> Answer<Tree<'_>> {
    let words = |slot| elements(heap, heap.fetch(object, slot));
    Ok(Tree { bit_lengths: words(tree::BIT_LENGTHS)?, codes: words(tree::CODES)? })
}

/// Encodes tokens until they or the buffer run out. Answers how many bytes of text they stand for.
fn send_block(
    vm: &mut Proxy,
    receiver: Oop,
    literals: Oop,
    distances: Oop,
    literal_tree: Oop,
    distance_tree: Oop,
) -> Answer<usize> {
    let heap = vm.heap_mut();
    let own = first_own_slot(heap, receiver, encoder::SIZE, encoder::BIT_COUNT)?;
    [literals, distances]
        .into_iter()
        .try_for_each(|tokens| require_writable(heap, tokens, stream::READ_LIMIT + 1))?;
    let (bits, count) = waiting_bits(heap, receiver, own + encoder::BITS, own + encoder::BIT_COUNT)?;
    let (buffer, start) =
        (heap.fetch(receiver, stream::COLLECTION), field::<usize>(heap, receiver, stream::POSITION)?);
    let room = bytes(heap, buffer)?.len().checked_sub(start).ok_or(Failure::BadReceiver)?;
    // With less room, the image would call again for ever. Its own code can grow the buffer.
    require(room >= BitWriter::LONGEST_TOKEN, Failure::Generic)?;
    let trees = [huffman_tree(heap, literal_tree)?, huffman_tree(heap, distance_tree)?];
    let mut unsent =
        field::<usize>(heap, literals, stream::POSITION)?..field(heap, literals, stream::READ_LIMIT)?;
    let tokens = bytes(heap, heap.fetch(literals, stream::COLLECTION))?.get(unsent.clone());
    let tokens =
        tokens.zip(elements::<u32>(heap, heap.fetch(distances, stream::COLLECTION))?.get(unsent.clone()));
    let (token_literals, token_distances) = tokens.ok_or(Failure::BadIndex)?;
    let (mut writer, mut text_length) = (BitWriter { bytes: Vec::new(), bits, count }, 0);
    for (&literal, &distance) in token_literals.iter().zip(token_distances) {
        if writer.bytes.len() + BitWriter::LONGEST_TOKEN > room {
            break;
        }
        text_length += writer.put_token(literal, distance, trees).ok_or(Failure::Generic)?;
        unsent.start += 1;
    }
    let end = start + writer.bytes.len();
    elements_mut(heap, buffer)?[start..end].copy_from_slice(&writer.bytes);
    store_integer(heap, literals, stream::POSITION, unsent.start as i64);
    store_integer(heap, distances, stream::POSITION, unsent.start as i64);
    store_integer(heap, receiver, stream::POSITION, end as i64);
    store_integer(heap, receiver, own + encoder::BITS, writer.bits as i64);
    store_integer(heap, receiver, own + encoder::BIT_COUNT, writer.count.into());
    Ok(text_length)
}
