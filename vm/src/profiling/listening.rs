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
        profiler.listener = Some(Listener { wanted: Some((due, receiver)) });
        Ok(())
    }

    pub fn stop_listening(&mut self) {
        if self.recorder.profiler.as_mut().is_some_and(|profiler| profiler.listener.take().is_some()) {
            self.stop_what_is_unwanted();
        }
    }
}
