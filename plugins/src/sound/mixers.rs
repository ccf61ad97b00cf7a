//! SoundGenerationPlugin: adding the next stretch of a sound to a stereo buffer.
//!
//! Each primitive works on copies, so one that meets an index out of range fails and changes nothing.

use std::ops::Range;

use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

use crate::objects::{field, range, require, require_writable, store_integer};

macro_rules! mixer {
    ($voice:ident) => {
        primitive!(|vm: &mut Proxy,
                    sound: Oop,
                    count: usize,
                    buffer: Oop,
                    start: usize,
                    left: i32,
                    right: i32| {
            let mut mix =
                Mix::new(vm.heap(), sound, Stretch::of(vm.heap(), buffer, start, count)?, [left, right])?;
            let changes = $voice(vm.heap_mut(), sound, &mut mix)?;
            mix.finish(vm.heap_mut(), sound, &changes)
        })
    };
}

pub const PLUGIN: Plugin = Plugin {
    name: "SoundGenerationPlugin",
    named: &[
        ("primitiveApplyReverb", primitive!(reverberate)),
        ("primitiveMixFMSound", mixer!(modulated)),
        ("primitiveMixLoopedSampledSound", mixer!(looped)),
        ("primitiveMixPluckedSound", mixer!(plucked)),
        ("primitiveMixSampledSound", mixer!(sampled)),
    ],
    numbered: &[],
};

/// One, in the fixed point of volumes and of most positions.
const ONE: i64 = 1 << 15;

/// Every sound has its volume, the step by which that changes and the level at which it stops, from
/// this slot on. A sound that is mixed here has the count of samples that it has left.
const VOLUME: usize = 3;
const REMAINING: usize = 7;

/// Slots of a sound, with their new values.
type Changes = Vec<(usize, i64)>;

/// Consecutive instance variables. Each fits 32 bits, so that no product below overflows.
pub(super) fn integers<const N: usize>(heap: &Heap, sound: Oop, first: usize) -> Answer<[i64; N]> {
    let mut values = [0; N];
    for (value, slot) in values.iter_mut().zip(first..) {
        *value = field::<i32>(heap, sound, slot)?.into();
    }
    Ok(values)
}

/// Samples that count from one.
#[derive(Clone, Copy)]
pub(super) struct Samples<'heap>(&'heap [i16]);

impl Samples<'_> {
    pub(super) fn in_slot(heap: &Heap, sound: Oop, slot: usize) -> Answer<Samples<'_>> {
        heap.bits(heap.follow(heap.fetch(sound, slot))).map(Samples).ok_or(Failure::BadReceiver)
    }

    #[inline]
    pub(super) fn at(self, index: i64) -> Answer<i64> {
        self.0.get((index - 1) as usize).map(|&sample| sample.into()).ok_or(Failure::BadIndex)
    }
}

/// A copy of some of a buffer's samples.
struct Stretch {
    buffer: Oop,
    place: Range<usize>,
    samples: Vec<i16>,
}

impl Stretch {
    /// `count` pairs of samples, left and right.
    fn of(heap: &Heap, buffer: Oop, start: usize, count: usize) -> Answer<Stretch> {
        let pairs = range(start, count, heap.bits::<i16>(buffer).ok_or(Failure::BadArgument)?.len() / 2)?;
        Stretch::at(heap, buffer, |_| 2 * pairs.start..2 * pairs.end)
    }

    fn in_slot(heap: &Heap, sound: Oop, slot: usize) -> Answer<Stretch> {
        Stretch::at(heap, heap.follow(heap.fetch(sound, slot)), |size| 0..size)
    }

    fn at(heap: &Heap, buffer: Oop, choose: impl FnOnce(usize) -> Range<usize>) -> Answer<Stretch> {
        require(!heap.is_read_only(buffer), Failure::NoModification)?;
        let all = heap.bits::<i16>(buffer).ok_or(Failure::BadArgument)?;
        let place = choose(all.len());
        Ok(Stretch { buffer, samples: all[place.clone()].to_vec(), place })
    }

    fn put_back(self, heap: &mut Heap) -> Answer<()> {
        heap.bits_mut(self.buffer).ok_or(Failure::NoModification)?[self.place].copy_from_slice(&self.samples);
        Ok(())
    }
}

#[inline]
fn add(sample: &mut i16, amount: i64) {
    *sample = (i64::from(*sample) + amount).clamp(-i64::from(i16::MAX), i16::MAX.into()) as i16;
}

/// What all the sounds have in common.
struct Mix {
    output: Stretch,
    count: usize,
    /// The volumes of the left and right channels.
    balance: [i64; 2],
    volume: i64,
    volume_step: i64,
    volume_limit: i64,
    remaining: i64,
}

impl Mix {
    fn new(heap: &Heap, sound: Oop, output: Stretch, balance: [i32; 2]) -> Answer<Mix> {
        require_writable(heap, sound, REMAINING + 1)?;
        let ([volume, volume_step, volume_limit], [remaining]) =
            (integers(heap, sound, VOLUME)?, integers(heap, sound, REMAINING)?);
        let (count, balance) = (output.samples.len() / 2, balance.map(i64::from));
        Ok(Mix { output, count, balance, volume, volume_step, volume_limit, remaining })
    }

    /// Adds to one pair of the output. `amount` is given a channel and its volume.
    #[inline]
    fn add_each(&mut self, pair: usize, amount: impl Fn(usize, i64) -> i64) {
        for channel in (0..2).filter(|&channel| self.balance[channel] > 0) {
            add(&mut self.output.samples[2 * pair + channel], amount(channel, self.balance[channel]));
        }
        self.volume += self.volume_step;
        if self.volume_step != 0 && (self.volume - self.volume_limit) * self.volume_step.signum() >= 0 {
            (self.volume, self.volume_step) = (self.volume_limit, 0);
        }
    }

    #[inline]
    fn add_mono(&mut self, pair: usize, sample: i64) {
        let sample = sample * self.volume / ONE;
        self.add_each(pair, |_, level| sample * level / ONE);
    }

    fn finish(self, heap: &mut Heap, sound: Oop, changes: &Changes) -> Answer<()> {
        let remaining = self.remaining - self.count as i64;
        self.output.put_back(heap)?;
        let common = [(VOLUME, self.volume), (VOLUME + 1, self.volume_step), (REMAINING, remaining)];
        common.iter().chain(changes).for_each(|&(slot, value)| store_integer(heap, sound, slot, value));
        Ok(())
    }
}

/// A wave table, read at a speed that a second reader of it modulates.
fn modulated(heap: &mut Heap, sound: Oop, mix: &mut Mix) -> Answer<Changes> {
    const TABLE: usize = 8;
    const POSITION: usize = 10;
    const MODULATOR: usize = 15;
    let table = Samples::in_slot(heap, sound, TABLE)?;
    let [size, mut position, step] = integers(heap, sound, POSITION - 1)?;
    let [depth, mut modulator, modulator_step] = integers(heap, sound, MODULATOR - 1)?;
    require(size > 0, Failure::BadReceiver)?;
    // Most steps stay within the table, and dividing would take longer than all the rest.
    let wrap =
        |position: i64| if (0..size).contains(&position) { position } else { position.rem_euclid(size) };
    for pair in 0..mix.count {
        mix.add_mono(pair, table.at(position / ONE + 1)?);
        if depth != 0 && modulator_step != 0 {
            position = wrap(position + step + depth * table.at(modulator / ONE + 1)?);
            modulator = wrap(modulator + modulator_step);
        } else {
            position = wrap(position + step);
        }
    }
    Ok(vec![(POSITION, position), (MODULATOR, modulator)])
}

/// A ring of samples, each of which is averaged with the next as it is played.
fn plucked(heap: &mut Heap, sound: Oop, mix: &mut Mix) -> Answer<Changes> {
    const RING: usize = 8;
    const POSITION: usize = 9;
    let mut ring = Stretch::in_slot(heap, sound, RING)?;
    let [mut position, step, limit] = integers(heap, sound, POSITION)?;
    for pair in 0..mix.count {
        let next = if position + step >= limit { ONE + position + step - limit } else { position + step };
        let average =
            (Samples(&ring.samples).at(position / ONE)? + Samples(&ring.samples).at(next / ONE)?) / 2;
        ring.samples[(position / ONE - 1) as usize] = average as i16;
        mix.add_mono(pair, average);
        position = next;
    }
    ring.put_back(heap).map(|()| vec![(POSITION, position)])
}

/// A recording, played once.
fn sampled(heap: &mut Heap, sound: Oop, mix: &mut Mix) -> Answer<Changes> {
    const SAMPLES: usize = 8;
    const FRACTION: usize = 11;
    const WHOLE: usize = 12;
    const FRACTION_BITS: u32 = 16;
    let samples = Samples::in_slot(heap, sound, SAMPLES)?;
    let [size, fraction, whole, step] = integers(heap, sound, FRACTION - 1)?;
    let mut position = (whole << FRACTION_BITS) + fraction;
    for pair in 0..mix.count {
        if position >> FRACTION_BITS > size {
            break;
        }
        mix.add_mono(pair, samples.at(position >> FRACTION_BITS)?);
        position += step;
    }
    Ok(vec![(FRACTION, position.rem_euclid(1 << FRACTION_BITS)), (WHOLE, position >> FRACTION_BITS)])
}

/// A recording in mono or stereo, a part of which is repeated until the note is released.
fn looped(heap: &mut Heap, sound: Oop, mix: &mut Mix) -> Answer<Changes> {
    const RELEASE: usize = 8;
    const LEFT: usize = 10;
    const POSITION: usize = 19;
    const SAMPLE: i64 = 512;
    let channels = [Samples::in_slot(heap, sound, LEFT)?, Samples::in_slot(heap, sound, LEFT + 1)?];
    let [last, loop_end, loop_length, mut position, step] = integers(heap, sound, POSITION - 3)?;
    let is_held = mix.remaining > integers::<1>(heap, sound, RELEASE)?[0];
    for pair in 0..mix.count {
        position += step;
        if is_held && position / SAMPLE > loop_end {
            position -= loop_length;
        }
        let (index, fraction) = (position / SAMPLE, position.rem_euclid(SAMPLE));
        let next = match loop_length {
            _ if index > last => return Ok(vec![(POSITION, position), (REMAINING, 0)]),
            _ if index < last => index + 1,
            0 => index,
            _ => (position - loop_length) / SAMPLE + 1,
        };
        let between =
            |it: Samples| Ok((it.at(index)? * (SAMPLE - fraction) + it.at(next)? * fraction) / SAMPLE);
        let (values, volume) = ([between(channels[0])?, between(channels[1])?], mix.volume);
        mix.add_each(pair, |channel, level| level * volume / ONE * values[channel] / ONE);
    }
    Ok(vec![(POSITION, position)])
}

/// Adds echoes of what was played earlier, which two rings remember.
fn reverberate(vm: &mut Proxy, sound: Oop, buffer: Oop, start: usize, count: usize) -> Answer<()> {
    const DELAYS: usize = 7;
    const GAINS: usize = 8;
    const POSITION: usize = 11;
    const LEFT: usize = 12;
    let heap = vm.heap_mut();
    require_writable(heap, sound, LEFT + 2)?;
    let mut output = Stretch::of(heap, buffer, start, count)?;
    let mut rings = [Stretch::in_slot(heap, sound, LEFT)?, Stretch::in_slot(heap, sound, LEFT + 1)?];
    let [tap_count, size, position] = integers(heap, sound, POSITION - 2)?;
    let words = |slot| heap.bits::<i32>(heap.follow(heap.fetch(sound, slot)))?.get(..tap_count as usize);
    let (delays, gains) = words(DELAYS).zip(words(GAINS)).ok_or(Failure::BadReceiver)?;
    let fits = |ring: &Stretch| size <= ring.samples.len() as i64;
    require((1..=size).contains(&position) && rings.iter().all(fits), Failure::BadReceiver)?;
    require(delays.iter().all(|&delay| (0..=size).contains(&delay.into())), Failure::BadIndex)?;
    let (size, mut now) = (size as usize, position as usize - 1);
    let [left, right] = rings.each_mut().map(|ring| &mut ring.samples[..size]);
    for pair in output.samples.as_chunks_mut::<2>().0 {
        let mut echoes = [0i64; 2];
        for (&delay, &gain) in delays.iter().zip(gains) {
            let then = now.checked_sub(delay as usize).unwrap_or(now + size - delay as usize);
            for (echo, heard) in echoes.iter_mut().zip([left[then], right[then]]) {
                *echo = echo.wrapping_add(i64::from(gain) * i64::from(heard));
            }
        }
        pair.iter_mut().zip(echoes).for_each(|(sample, echo)| add(sample, echo / ONE));
        [left[now], right[now]] = *pair;
        now = if now + 1 == size { 0 } else { now + 1 };
    }
    store_integer(heap, sound, POSITION, now as i64 + 1);
    rings.into_iter().chain([output]).try_for_each(|stretch| stretch.put_back(heap))
}
