//! The addresses of the instructions that were sampled, for an image that makes its own profile of the VM.

use std::collections::VecDeque;
use std::io;

use super::Profiling;

/// The latest addresses, oldest first. They outlast the sampler.
#[derive(Default)]
pub struct Addresses {
    latest: VecDeque<u64>,
    capacity: usize,
}

impl Addresses {
    /// A sample that stands for several ticks is entered as often, so that counts are times.
    pub(super) fn add(&mut self, address: usize, ticks: u64) {
        let count = self.capacity.min(ticks as usize);
        self.latest.drain(..(self.latest.len() + count).saturating_sub(self.capacity));
        self.latest.extend(std::iter::repeat_n(address as u64, count));
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// It never shrinks, and growing empties it.
    pub fn make_room_for(&mut self, count: usize) {
        if count > self.capacity {
            *self = Addresses { latest: VecDeque::new(), capacity: count };
        }
    }

    pub fn clear(&mut self) {
        self.latest.clear();
    }

    pub fn all(&mut self) -> &[u64] {
        self.latest.make_contiguous()
    }
}

impl Profiling<'_> {
    /// With every sample that has been taken so far.
    pub fn addresses(&mut self) -> &mut Addresses {
        self.name_samples_of_active_process();
        &mut self.recorder.addresses
    }

    pub fn keeps_addresses(&self) -> bool {
        self.recorder.profiler.as_ref().is_some_and(|profiler| profiler.keeps_addresses)
    }

    pub fn start_keeping_addresses(&mut self) -> io::Result<()> {
        self.sample_for_image().map(|profiler| profiler.keeps_addresses = true)
    }

    pub fn stop_keeping_addresses(&mut self) {
        self.name_samples_of_active_process();
        self.recorder.profiler.iter_mut().for_each(|profiler| profiler.keeps_addresses = false);
        self.stop_what_is_unwanted();
    }
}
