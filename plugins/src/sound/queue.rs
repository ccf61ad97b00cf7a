//! The samples between the image and whatever plays them.

use std::collections::VecDeque;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use simoun_vm::plugin::Signaller;

/// A left and a right sample.
pub type Frame = [i16; 2];

/// A device asks for about this much at a time.
pub const PERIOD: Duration = Duration::from_millis(20);

pub struct Queue {
    /// Frames in a second.
    pub rate: u32,
    frames: Mutex<VecDeque<Frame>>,
    capacity: usize,
    signaller: Signaller,
    semaphore: usize,
}

impl Queue {
    /// It holds at least a few periods, however small a buffer the image asked for.
    pub fn new(frames: usize, rate: u32, signaller: Signaller, semaphore: usize) -> Queue {
        let capacity = frames.max(frames_in(4 * PERIOD, rate));
        Queue { rate, frames: Mutex::default(), capacity, signaller, semaphore }
    }

    fn frames(&self) -> MutexGuard<'_, VecDeque<Frame>> {
        self.frames.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn room(&self) -> usize {
        self.capacity - self.frames().len()
    }

    /// Answers how many fitted.
    pub fn add(&self, frames: impl ExactSizeIterator<Item = Frame>) -> usize {
        let count = frames.len().min(self.room());
        self.frames().extend(frames.take(count));
        count
    }

    /// Fills `output`, with silence if the image has fallen behind, and asks the image for more.
    pub fn play(&self, output: &mut [Frame]) {
        let mut frames = self.frames();
        output.fill_with(|| frames.pop_front().unwrap_or_default());
        drop(frames);
        self.signaller.signal_semaphore(self.semaphore);
    }

    /// Plays to nobody, until the answer is dropped.
    pub fn drain_silently(self: Arc<Queue>) -> std::io::Result<mpsc::Sender<()>> {
        let (alive, stopped) = mpsc::channel();
        std::thread::Builder::new().name("silence".into()).spawn(move || {
            let (start, mut played) = (Instant::now(), 0);
            while stopped.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
                let due = frames_in(start.elapsed(), self.rate);
                self.play(&mut vec![Frame::default(); (due - played).min(self.capacity)]);
                played = due;
            }
        })?;
        Ok(alive)
    }
}

pub fn frames_in(time: Duration, rate: u32) -> usize {
    (time.as_secs_f64() * f64::from(rate)) as usize
}
