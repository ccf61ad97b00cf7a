//! SoundPlugin: sound output. With no device, samples are used up at the same pace in silence, so an
//! image that waits for a sound to end goes on.

pub(crate) mod adpcm;
#[cfg(feature = "sound")]
mod device;
pub(crate) mod mixers;
mod queue;

use std::any::Any;
use std::sync::Arc;

use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

use self::queue::Queue;
use crate::objects::{Real, range, require};

pub(crate) const PLUGIN: Plugin = Plugin {
    name: "SoundPlugin",
    named: &[
        ("primitiveSoundAvailableSpace", primitive!(available_space)),
        ("primitiveSoundGetVolume", primitive!(volume)),
        ("primitiveSoundPlaySamples", primitive!(play_samples)),
        ("primitiveSoundSetLeftVolume", primitive!(set_volume)),
        ("primitiveSoundStart", primitive!(start_without_semaphore)),
        ("primitiveSoundStartWithSemaphore", primitive!(start)),
        ("primitiveSoundStop", primitive!(stop)),
        // Nothing records, but Scratch asks for this whenever it stops its scripts.
        ("primitiveSoundStopRecording", primitive!(|_: &mut Proxy, _: Oop| Ok(()))),
    ],
    numbered: &[],
};

const HIGHEST_RATE: u32 = 384_000;
const LARGEST_BUFFER_FRAMES: usize = 1 << 20;

struct Sound {
    is_muted: bool,
    volume: [f64; 2],
    playing: Option<Playing>,
}

impl Default for Sound {
    fn default() -> Sound {
        Sound { is_muted: false, volume: [1.0; 2], playing: None }
    }
}

struct Playing {
    queue: Arc<Queue>,
    channels: usize,
    /// Empties the queue until it is dropped.
    _output: Box<dyn Any>,
}

/// Leaves the sound device alone.
pub fn mute(vm: &mut Proxy) {
    vm.state::<Sound>().is_muted = true;
}

/// For a copy of the VM. The device is its parent's, so it goes on playing to nobody.
pub(crate) fn renew(vm: &mut Proxy) -> std::io::Result<()> {
    mute(vm);
    if let Some(playing) = &mut vm.state::<Sound>().playing {
        // The old thread may have held the queue's lock.
        playing.queue.room();
        let silence = Box::new(playing.queue.clone().drain_silently()?);
        std::mem::forget(std::mem::replace(&mut playing._output, silence));
    }
    Ok(())
}

#[cfg(feature = "sound")]
fn audible_output(queue: &Arc<Queue>) -> Option<Box<dyn Any>> {
    Some(Box::new(device::open(queue.clone()).inspect_err(|error| log::warn!("no sound: {error}")).ok()?))
}

#[cfg(not(feature = "sound"))]
fn audible_output(_: &Arc<Queue>) -> Option<Box<dyn Any>> {
    None
}

fn start(vm: &mut Proxy, _: Oop, frames: usize, rate: u32, is_stereo: bool, semaphore: usize) -> Answer<()> {
    require(frames <= LARGEST_BUFFER_FRAMES && (1..=HIGHEST_RATE).contains(&rate), Failure::BadArgument)?;
    let queue = Arc::new(Queue::new(frames, rate, vm.signaller().clone(), semaphore));
    let sound = vm.state::<Sound>();
    sound.playing = None;
    let output = match if sound.is_muted { None } else { audible_output(&queue) } {
        Some(device) => device,
        None => Box::new(queue.clone().drain_silently().or(Err(Failure::OperationFailed))?),
    };
    sound.playing = Some(Playing { queue, channels: 1 + usize::from(is_stereo), _output: output });
    Ok(())
}

/// No semaphore has the index zero.
fn start_without_semaphore(
    vm: &mut Proxy,
    receiver: Oop,
    frames: usize,
    rate: u32,
    is_stereo: bool,
) -> Answer<()> {
    start(vm, receiver, frames, rate, is_stereo, 0)
}

fn stop(vm: &mut Proxy, _: Oop) -> Answer<()> {
    vm.state::<Sound>().playing = None;
    Ok(())
}

/// In bytes.
fn available_space(vm: &mut Proxy, _: Oop) -> Answer<usize> {
    let playing = vm.state::<Sound>().playing.as_ref();
    Ok(playing.map_or(0, |playing| playing.queue.room() * playing.channels * size_of::<i16>()))
}

/// Answers how many frames were taken.
fn play_samples(vm: &mut Proxy, _: Oop, count: usize, buffer: Oop, start: usize) -> Answer<usize> {
    let (sound, heap) = vm.state_and_heap::<Sound>();
    let Playing { queue, channels, .. } = sound.playing.as_ref().ok_or(Failure::Inappropriate)?;
    let samples = heap.bits::<i16>(buffer).ok_or(Failure::BadArgument)?;
    let part = range(start, count, samples.len() / channels)?;
    let [left, right] = sound.volume;
    let at_volume = |frame: &[i16]| {
        [(f64::from(frame[0]) * left) as i16, (f64::from(frame[channels - 1]) * right) as i16]
    };
    Ok(queue.add(samples[part.start * channels..part.end * channels].chunks(*channels).map(at_volume)))
}

fn volume(vm: &mut Proxy, _: Oop) -> Answer {
    let volume = vm.state::<Sound>().volume.map(|side| vm.heap_mut().float(side));
    Ok(vm.heap_mut().new_array(&volume))
}

/// Of this image's sound only.
fn set_volume(vm: &mut Proxy, _: Oop, Real(left): Real, Real(right): Real) -> Answer<()> {
    vm.state::<Sound>().volume = [left, right].map(|side| side.clamp(0.0, 1.0));
    Ok(())
}
