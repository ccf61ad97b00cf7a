//! Collections and other events, for the log and for a timeline.

use std::time::Instant;

use simoun_profiler::{Event, Marker};

use super::Profiling;
use crate::common::Activity;
use crate::processes::active_process;

/// One that is under way.
pub struct Collection {
    event: Event,
    interrupted: Activity,
    /// When it began, and the bytes of the nursery and of old space then. Only if someone wants to know.
    before: Option<(Instant, [usize; 2])>,
}

fn log_level(event: Event) -> log::Level {
    if event == Event::FullCollection { log::Level::Info } else { log::Level::Debug }
}

impl Profiling<'_> {
    /// Names whatever the collection could move or free. Answers what to hand to `end_collection`.
    pub fn begin_collection(&mut self, event: Event) -> Option<Collection> {
        let is_scavenge = event == Event::Scavenge;
        // Work on old space may include a scavenge, which is no collection of its own.
        if matches!(Activity::current(self.code.shared()), Activity::MARKING | Activity::COLLECTING) {
            return None;
        }
        self.with_profiler(|profiler, view| {
            profiler.name_samples(view, active_process(view.heap));
            profiler.time.before_collection(is_scavenge);
            if let Some(allocations) = &mut profiler.allocations {
                allocations.names.before_collection(is_scavenge);
                allocations.pause(view);
            }
        });
        let is_wanted = self.has_timeline() || log::log_enabled!(target: "gc", log_level(event));
        let activity = match event {
            Event::Scavenge => Activity::SCAVENGING,
            Event::Slice => Activity::MARKING,
            _ => Activity::COLLECTING,
        };
        Some(Collection {
            event,
            interrupted: activity.begin(self.code.shared()),
            before: is_wanted.then(|| (Instant::now(), [self.heap.young_bytes(), self.heap.old_bytes()])),
        })
    }

    pub fn end_collection(&mut self, collection: Option<Collection>) {
        let Some(Collection { event, interrupted, before }) = collection else { return };
        interrupted.begin(self.code.shared());
        self.with_profiler(|profiler, view| profiler.allocations.iter_mut().for_each(|it| it.resume(view)));
        let Some((start, [young, old])) = before else { return };
        let [young, old, young_now, old_now] =
            [young, old, self.heap.young_bytes(), self.heap.old_bytes()].map(|bytes| bytes as f64 / 1e6);
        let detail = format!("young {young:.1} to {young_now:.1} MB, old {old:.1} to {old_now:.1} MB");
        let name = match event {
            Event::Scavenge => "scavenge",
            Event::Slice => "slice",
            _ => "full collection",
        };
        let time = start..Instant::now();
        let milliseconds = (time.end - start).as_secs_f64() * 1e3;
        log::log!(target: "gc", log_level(event), "{name} in {milliseconds:.2} ms: {detail}");
        self.with_profiler(|profiler, _| profiler.time.profile.add_marker(Marker { event, time, detail }));
    }

    /// Puts this moment on the timeline, if there is one.
    #[inline]
    pub fn mark(&mut self, event: Event, detail: impl FnOnce(&Profiling) -> String) {
        if self.has_timeline() {
            let now = Instant::now();
            self.with_profiler(|profiler, view| {
                profiler.time.profile.add_marker(Marker { event, time: now..now, detail: detail(view) })
            });
        }
    }

    #[inline]
    fn has_timeline(&self) -> bool {
        self.recorder.profiler.as_ref().is_some_and(|profiler| profiler.time.profile.has_timeline())
    }
}
