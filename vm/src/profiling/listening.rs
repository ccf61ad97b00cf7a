//! Handing single samples to a profiler that is written in Smalltalk.

use std::io;
use std::time::Instant;

use simoun_image::shared::RoutineId;
use simoun_image::{Heap, Oop};

use super::stacks::Level;
use super::{Profiler, Profiling, Settings};

/// Such profilers are run on a second or so of work, which takes more samples than the usual rate gives.
const RATE: u32 = 997;

/// Is given a sample's process, and the routines at the top of its stack, innermost first.
type Receiver = Box<dyn FnOnce(&mut Heap, Oop, Vec<RoutineId>)>;

#[derive(Default)]
pub(super) struct Listener {
    wanted: Option<(Instant, Receiver)>,
}

impl Listener {
    pub fn offer(&mut self, heap: &mut Heap, process: Oop, levels: &[Level]) {
        if let Some((_, receiver)) = self.wanted.take_if(|(due, _)| *due <= Instant::now()) {
            let routines =
                levels.iter().filter(|level| level.is_activation()).map_while(|level| match level {
                    Level::Routine(routine, _) => Some(*routine),
                    _ => None,
                });
            receiver(heap, process, routines.collect());
        }
    }
}

impl Profiling<'_> {
    /// Hands over the first sample from `due` on. Sampling goes on until `stop_listening`.
    pub fn listen(&mut self, due: Instant, receiver: Receiver) -> io::Result<()> {
        self.sample_for_image()?.listener = Some(Listener { wanted: Some((due, receiver)) });
        Ok(())
    }

    /// How often a listener can have a sample, to the nearest whole number and at least once.
    pub fn samples_per_millisecond(&self) -> u32 {
        let rate =
            self.recorder.profiler.as_ref().map_or(RATE.into(), |it| it.interval.as_secs_f64().recip());
        (rate / 1000.0).round().max(1.0) as u32
    }

    /// Shares the sampler if it is running, and starts it if not.
    pub(super) fn sample_for_image(&mut self) -> io::Result<&mut Profiler> {
        self.name_samples_of_active_process();
        let profiler = match self.recorder.profiler.take() {
            Some(running) => running,
            None => {
                let settings = Settings { rate: Some(RATE), ..Settings::default() };
                Box::new(Profiler { settings: None, ..*Profiler::start(self, Some(settings))? })
            }
        };
        let profiler = self.recorder.profiler.insert(profiler);
        profiler.probe.wants_stacks.set(true);
        Ok(profiler)
    }

    pub fn stop_listening(&mut self) {
        if self.recorder.profiler.as_mut().is_some_and(|profiler| profiler.listener.take().is_some()) {
            self.stop_what_is_unwanted();
        }
    }
}
