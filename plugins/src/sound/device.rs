//! The host's sound device.

use std::error::Error;
use std::sync::Arc;

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{BufferSize, Stream, StreamConfig};

use super::queue::{PERIOD, Queue, frames_in};

/// Plays from the queue until the answer is dropped. The system converts the rate.
pub fn open(queue: Arc<Queue>) -> Result<Stream, Box<dyn Error>> {
    let device = cpal::default_host().default_output_device().ok_or("there is no output device")?;
    let buffer_size = BufferSize::Fixed(frames_in(PERIOD, queue.rate) as u32);
    let stream = device.build_output_stream(
        StreamConfig { channels: 2, sample_rate: queue.rate, buffer_size },
        move |samples: &mut [i16], _| queue.play(samples.as_chunks_mut().0),
        |error| log::info!("sound: {error}"),
        None,
    )?;
    stream.play()?;
    Ok(stream)
}
