//! ADPCMCodecPlugin: each sample as a few bits that say how far it is from the one before.
//!
//! A frame starts with a whole sample and the index of its step. Nothing is stored until all is known
//! to fit, so a primitive that fails has changed nothing.

use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

use super::mixers::{Samples, integers};
use crate::objects::{bytes, range, require, require_writable, store_integer};

pub const PLUGIN: Plugin = Plugin {
    name: "ADPCMCodecPlugin",
    named: &[
        ("primitiveDecodeMono", primitive!(decode_mono)),
        ("primitiveDecodeStereo", primitive!(decode_stereo)),
        ("primitiveEncodeMono", primitive!(encode_mono)),
    ],
    numbered: &[],
};

mod slot {
    /// This and the next are integers, or for stereo two samples each.
    pub const PREDICTED: usize = 0;
    pub const INDEX: usize = 1;
    pub const FRAME_MASK: usize = 5;
    /// How many of its bits are in use comes next, and then how many bytes have been.
    pub const CURRENT_BYTE: usize = 6;
    pub const ENCODED: usize = 9;
    pub const SAMPLES: usize = 10;
    pub const RIGHT_SAMPLES: usize = 11;
    pub const SAMPLE_INDEX: usize = 12;
    pub const BITS_PER_SAMPLE: usize = 13;
    pub const STEPS: usize = 14;
    pub const INDEX_CHANGES: usize = 15;
}

const LAST_INDEX: i64 = 88;
const SAMPLE_BITS: i64 = 16;
const INDEX_BITS: i64 = 6;

struct Tables<'heap> {
    frame_mask: usize,
    bits: i64,
    steps: Samples<'heap>,
    index_changes: Samples<'heap>,
}

impl Tables<'_> {
    fn of(heap: &Heap, codec: Oop) -> Answer<Tables<'_>> {
        require_writable(heap, codec, slot::INDEX_CHANGES + 1)?;
        let ([mask], [bits]) =
            (integers(heap, codec, slot::FRAME_MASK)?, integers(heap, codec, slot::BITS_PER_SAMPLE)?);
        require((2..=8).contains(&bits), Failure::BadReceiver)?;
        let [steps, changes] =
            [slot::STEPS, slot::INDEX_CHANGES].map(|slot| Samples::in_slot(heap, codec, slot));
        Ok(Tables { frame_mask: mask as usize, bits, steps: steps?, index_changes: changes? })
    }

    fn starts_frame(&self, position: usize) -> bool {
        (position + 1) & self.frame_mask == 1
    }

    fn sign(&self) -> i64 {
        1 << (self.bits - 1)
    }

    /// Each bit of a code's magnitude, from the highest, with the share of `step` that it stands for.
    fn shares(&self, step: i64) -> impl Iterator<Item = (i64, i64)> {
        (0..self.bits - 1).map(move |place| (self.sign() >> (place + 1), step >> place))
    }
}

#[derive(Clone, Copy)]
struct Channel {
    predicted: i64,
    index: i64,
}

impl Channel {
    fn step(self, tables: &Tables) -> Answer<i64> {
        tables.steps.at(self.index + 1)
    }

    #[inline]
    fn follow(&mut self, tables: &Tables, code: i64, step: i64) -> Answer<()> {
        let shares = tables.shares(step).map(|(bit, share)| share * i64::from(code & bit != 0));
        let change = shares.sum::<i64>() + (step >> (tables.bits - 1));
        let change = if code & tables.sign() == 0 { change } else { -change };
        self.predicted = (self.predicted + change).clamp(i16::MIN.into(), i16::MAX.into());
        self.index =
            (self.index + tables.index_changes.at((code & (tables.sign() - 1)) + 1)?).clamp(0, LAST_INDEX);
        Ok(())
    }
}

/// The place in the encoded bytes.
struct Cursor {
    /// The low `count` bits are those of the current byte that are yet to be read, or have been written.
    bits: i64,
    count: i64,
    bytes: usize,
}

impl Cursor {
    fn of(heap: &Heap, codec: Oop) -> Answer<Cursor> {
        let [bits, count, bytes] = integers(heap, codec, slot::CURRENT_BYTE)?;
        require((0..=8).contains(&count) && (0..256).contains(&bits) && bytes >= 0, Failure::BadReceiver)?;
        Ok(Cursor { bits, count, bytes: bytes as usize })
    }

    #[inline]
    fn read(&mut self, encoded: &[u8], width: i64) -> Answer<i64> {
        while self.count < width {
            self.bits = self.bits << 8 | i64::from(*encoded.get(self.bytes).ok_or(Failure::BadIndex)?);
            (self.count, self.bytes) = (self.count + 8, self.bytes + 1);
        }
        Ok(self.take(width))
    }

    /// A byte that is just full stays the current one.
    #[inline]
    fn write(&mut self, output: &mut Vec<u8>, width: i64, value: i64) {
        (self.bits, self.count) = ((self.bits << width) + value, self.count + width);
        while self.count > 8 {
            output.push(self.take(8) as u8);
        }
    }

    #[inline]
    fn take(&mut self, width: i64) -> i64 {
        self.count -= width;
        let taken = self.bits >> self.count;
        self.bits &= (1 << self.count) - 1;
        taken
    }

    fn store(self, heap: &mut Heap, codec: Oop, samples_done: usize) {
        store_integers(heap, codec, slot::CURRENT_BYTE, &[self.bits, self.count, self.bytes as i64]);
        store_integer(heap, codec, slot::SAMPLE_INDEX, samples_done as i64);
    }
}

fn store_integers(heap: &mut Heap, codec: Oop, first: usize, values: &[i64]) {
    values.iter().zip(first..).for_each(|(&value, slot)| store_integer(heap, codec, slot, value));
}

fn buffer(heap: &Heap, codec: Oop, slot: usize) -> Oop {
    heap.follow(heap.fetch(codec, slot))
}

/// Where the next `count` samples are in the buffer in `slot`.
fn next_samples(heap: &Heap, codec: Oop, slot: usize, count: usize) -> Answer<std::ops::Range<usize>> {
    let [done] = integers(heap, codec, slot::SAMPLE_INDEX)?;
    range(
        (done + 1) as usize,
        count,
        heap.bits::<i16>(buffer(heap, codec, slot)).ok_or(Failure::BadReceiver)?.len(),
    )
}

fn samples_mut(heap: &mut Heap, codec: Oop, slot: usize) -> Answer<&mut [i16]> {
    heap.bits_mut(buffer(heap, codec, slot)).ok_or(Failure::NoModification)
}

fn decode<const N: usize>(
    heap: &mut Heap,
    codec: Oop,
    count: usize,
    channels: &mut [Channel; N],
) -> Answer<()> {
    let (slots, mut place) = (&[slot::SAMPLES, slot::RIGHT_SAMPLES][..N], 0..0);
    for &slot in slots {
        place = next_samples(heap, codec, slot, count)?;
        samples_mut(heap, codec, slot)?;
    }
    let (tables, mut cursor) = (Tables::of(heap, codec)?, Cursor::of(heap, codec)?);
    let encoded = bytes(heap, buffer(heap, codec, slot::ENCODED))?;
    let mut decoded = [(); N].map(|()| Vec::with_capacity(count));
    for position in 0..count {
        for (channel, samples) in channels.iter_mut().zip(&mut decoded) {
            if tables.starts_frame(position) {
                channel.predicted = (cursor.read(encoded, SAMPLE_BITS)? as i16).into();
                channel.index = cursor.read(encoded, INDEX_BITS)?;
            } else {
                channel.follow(&tables, cursor.read(encoded, tables.bits)?, channel.step(&tables)?)?;
            }
            samples.push(channel.predicted as i16);
        }
    }
    for (&slot, samples) in slots.iter().zip(decoded) {
        samples_mut(heap, codec, slot)?[place.clone()].copy_from_slice(&samples);
    }
    cursor.store(heap, codec, place.end);
    Ok(())
}

fn decode_mono(vm: &mut Proxy, codec: Oop, count: usize) -> Answer<()> {
    let heap = vm.heap_mut();
    let [predicted, index] = integers(heap, codec, slot::PREDICTED)?;
    let mut channels = [Channel { predicted, index }];
    decode(heap, codec, count, &mut channels)?;
    store_integers(heap, codec, slot::PREDICTED, &[channels[0].predicted, channels[0].index]);
    Ok(())
}

fn decode_stereo(vm: &mut Proxy, codec: Oop, count: usize) -> Answer<()> {
    fn pair(heap: &mut Heap, codec: Oop, slot: usize) -> Answer<&mut [i16; 2]> {
        samples_mut(heap, codec, slot)?.first_chunk_mut().ok_or(Failure::BadReceiver)
    }
    let heap = vm.heap_mut();
    let (predicted, index) = (*pair(heap, codec, slot::PREDICTED)?, *pair(heap, codec, slot::INDEX)?);
    let mut channels =
        [0, 1].map(|side| Channel { predicted: predicted[side].into(), index: index[side].into() });
    decode(heap, codec, count, &mut channels)?;
    *pair(heap, codec, slot::PREDICTED)? = channels.map(|channel| channel.predicted as i16);
    *pair(heap, codec, slot::INDEX)? = channels.map(|channel| channel.index as i16);
    Ok(())
}

/// The index for a frame whose first two samples are this far apart.
fn index_for(tables: &Tables, distance: i64) -> i64 {
    const HIGHEST: i64 = (1 << INDEX_BITS) - 1;
    (1..HIGHEST).find(|&index| tables.steps.at(index).is_ok_and(|step| step >= distance)).unwrap_or(HIGHEST)
}

/// The step starts at the smallest, and a new frame does not change it. Other VMs encode so too.
fn encode_mono(vm: &mut Proxy, codec: Oop, count: usize) -> Answer<()> {
    let heap = vm.heap_mut();
    let (tables, mut cursor) = (Tables::of(heap, codec)?, Cursor::of(heap, codec)?);
    let ([predicted, index], place) =
        (integers(heap, codec, slot::PREDICTED)?, next_samples(heap, codec, slot::SAMPLES, count)?);
    let samples =
        &heap.bits::<i16>(buffer(heap, codec, slot::SAMPLES)).ok_or(Failure::BadReceiver)?[place.clone()];
    let (mut channel, mut step, mut output) = (Channel { predicted, index }, tables.steps.at(1)?, Vec::new());
    // The image keeps the written bits at the high end of the byte.
    cursor.bits >>= 8 - cursor.count;
    for (position, &sample) in samples.iter().enumerate() {
        if tables.starts_frame(position) {
            channel.predicted = sample.into();
            if let Some(&next) = samples.get(position + 1) {
                channel.index = index_for(&tables, next.abs_diff(sample).into());
            }
            cursor.write(&mut output, SAMPLE_BITS, (sample as u16).into());
            cursor.write(&mut output, INDEX_BITS, channel.index);
            continue;
        }
        let difference = i64::from(sample) - channel.predicted;
        let (mut code, mut rest) = (if difference < 0 { tables.sign() } else { 0 }, difference.abs());
        for (bit, share) in tables.shares(step) {
            let fits = i64::from(rest >= share);
            (code, rest) = (code + fits * bit, rest - fits * share);
        }
        channel.follow(&tables, code, step)?;
        step = channel.step(&tables)?;
        cursor.write(&mut output, tables.bits, code);
    }
    cursor.bits <<= 8 - cursor.count;
    output.extend((cursor.count > 0).then_some(cursor.bits as u8));
    let encoded = heap.bits_mut(buffer(heap, codec, slot::ENCODED)).ok_or(Failure::NoModification)?;
    let written = range(cursor.bytes + 1, output.len(), encoded.len())?;
    cursor.bytes = written.end;
    encoded[written].copy_from_slice(&output);
    cursor.store(heap, codec, place.end);
    store_integers(heap, codec, slot::PREDICTED, &[channel.predicted, channel.index]);
    Ok(())
}
