//! The profiler that people read. Picking methods for the compiler needs none of it.
//!
//! A timer's signal stops the VM at any instruction. `capture` copies raw words there and trips the
//! stack limit. At the next interrupt check, process switch or collection, `stacks` makes
//! activations of those words, and `names` adds them to the profile.

mod addresses;
mod allocations;
mod bytecodes;
mod capture;
mod counts;
mod crash;
mod events;
mod explain;
mod listening;
mod names;
mod perf_map;
mod stacks;

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use simoun_host::sampler::Sampler;
use simoun_image::{Heap, Oop};
use simoun_profiler::export::Destination;
use simoun_profiler::{Event, Mark, Profile, Unit, View};

use crate::code::{Code, CodeSpace};
use crate::common::{Activity, Share, Statistics};
use crate::processes::active_process;
use crate::stack::{Segments, Stack};
use addresses::Addresses;
use allocations::Allocations;
use capture::Probe;
use explain::Explanations;
use listening::Listener;
use names::Names;
use perf_map::PerfMap;
use stacks::Level;

pub use counts::Counts;
pub use crash::Interrupted;

/// Samples a second: primes, so that they keep step with none of the image's timers. Under a
/// hypervisor a signal costs tens of microseconds, and the shares of time alone need fewer.
const RATE: u32 = 331;
const RATE_WITHOUT_STACKS: u32 = 199;
const MAX_EXCERPTS: usize = 64;

/// What to record over a whole run, besides the shares of time.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Samples a second.
    pub rate: Option<u32>,
    pub stacks: bool,
    /// The time of each sample, and markers.
    pub timeline: bool,
    pub rust_frames: bool,
    pub allocations: bool,
    /// Of bytecodes and primitives.
    pub counts: bool,
    /// Methods, as `Class>>selector`.
    pub explained: Vec<String>,
    pub perf_map: bool,
}

impl Settings {
    /// Only the counting interpreter tells which bytecode it is at.
    pub fn needs_counts(&self) -> bool {
        self.counts || !self.explained.is_empty()
    }

    fn needs_stacks(&self) -> bool {
        self.stacks || self.needs_counts()
    }
}

/// What was recorded since the start, or since the image last asked for a fresh one.
pub struct Recording {
    pub time: Profile,
    pub allocations: Option<Profile>,
    /// These two are text, for people.
    pub counts: Option<String>,
    pub explanations: Option<String>,
    pub shares: [(Share, Duration); Share::ALL.len()],
}

struct Profiler {
    /// `None` if it runs for the sake of its excerpts only.
    settings: Option<Settings>,
    interval: Duration,
    allocations: Option<Allocations>,
    explanations: Option<Explanations>,
    perf_map: Option<PerfMap>,
    sampler: Sampler,
    probe: Rc<Probe>,
    time: Names,
    /// Stretches of the run that are to be written to files of their own.
    excerpts: BTreeMap<u32, (Mark, Destination)>,
    last_excerpt: u32,
    /// Only while a profiler in the image is running.
    listener: Option<Listener>,
    keeps_addresses: bool,
}

impl Profiler {
    fn start(view: &mut Profiling, settings: Option<Settings>) -> io::Result<Box<Profiler>> {
        let wanted = settings.clone().unwrap_or_default();
        let usual = if settings.is_none() || wanted.needs_stacks() { RATE } else { RATE_WITHOUT_STACKS };
        let interval = Duration::from_secs(1) / wanted.rate.unwrap_or(usual).max(1);
        let probe = Rc::new(Probe::new(view, interval, wanted.rust_frames));
        probe.wants_stacks.set(wanted.needs_stacks());
        let mut time = Names::new(Unit::Samples(interval));
        if wanted.timeline {
            time.profile.keep_timeline();
        }
        Ok(Box::new(Profiler {
            settings,
            interval,
            sampler: Sampler::start(interval, probe.clone())?,
            probe,
            allocations: wanted.allocations.then(|| Allocations::start(view)).transpose()?,
            perf_map: wanted.perf_map.then(|| PerfMap::create(view)).transpose()?,
            explanations: (!wanted.explained.is_empty()).then(|| Explanations::new(wanted.explained)),
            time,
            excerpts: BTreeMap::new(),
            last_excerpt: 0,
            listener: None,
            keeps_addresses: false,
        }))
    }

    fn has_samples(&self) -> bool {
        self.probe.has_samples() || self.allocations.as_ref().is_some_and(Allocations::has_samples)
    }

    fn name_samples(&mut self, view: &mut Profiling, previous: Oop) {
        let mut levels = Vec::new();
        self.probe.drain(|sample| {
            view.levels_of(sample, &mut levels);
            let leaves = self.time.rust_frames(&sample.rust_frames);
            let process = view.process_of(sample, previous);
            let stack = self.time.add(view, process, &levels, &leaves, sample.weight);
            sample.time.inspect(|&time| self.time.profile.note_time(stack, sample.weight, time));
            if let Some(listener) = &mut self.listener {
                listener.offer(view.heap, process, &levels);
            }
            if self.keeps_addresses {
                view.recorder.addresses.add(sample.address, sample.weight);
            }
            if let Some(explanations) = &mut self.explanations {
                explanations.note_sample(view, sample);
            }
            if let (Some(counts), None, Some(&Level::Primitive(routine))) =
                (&view.recorder.counts, sample.generated, levels.first())
            {
                counts.charge_primitive(view, routine, sample.weight);
            }
        });
        if let Some(allocations) = &mut self.allocations {
            allocations.name_samples(view, previous);
        }
    }
}

/// What is being recorded, if anything is.
#[derive(Default)]
pub struct Recorder {
    profiler: Option<Box<Profiler>>,
    /// Only while bytecodes and primitives are counted.
    pub counts: Option<Rc<Counts>>,
    addresses: Addresses,
}

impl Recorder {
    /// For a copy of the process, which would write over its parent's files.
    pub fn abandon_profile(&mut self) {
        self.profiler = None;
    }

    /// Whether some are waiting to be named.
    #[inline(always)]
    pub fn has_samples(&self) -> bool {
        self.profiler.as_ref().is_some_and(|profiler| profiler.has_samples())
    }

    /// Whether some method is being explained, instruction by instruction.
    pub fn explains(&self) -> bool {
        self.profiler.as_ref().is_some_and(|profiler| profiler.explanations.is_some())
    }
}

/// The recorder, with what it takes to put names to what it has seen.
pub struct Profiling<'vm> {
    pub recorder: &'vm mut Recorder,
    pub segments: &'vm mut Segments,
    pub heap: &'vm mut Heap,
    pub code: &'vm mut CodeSpace,
    pub statistics: &'vm mut Statistics,
}

impl Profiling<'_> {
    #[inline(always)]
    fn stack(&mut self) -> Stack<'_> {
        Stack { segments: self.segments, heap: self.heap, code: self.code, statistics: self.statistics }
    }

    /// Must be called on the thread that runs the VM.
    pub fn start(&mut self, settings: Settings) -> io::Result<()> {
        if settings.perf_map {
            self.code.zone.become_anonymous()?;
        }
        if settings.needs_counts() {
            self.recorder.counts = Some(Rc::new(Counts::new()));
        }
        self.recorder.profiler = Some(Profiler::start(self, Some(settings))?);
        Ok(())
    }

    /// Also writes the excerpts that are still open. `None` if nothing was being recorded.
    pub fn stop(&mut self) -> Option<Recording> {
        self.name_samples_of_active_process();
        let Profiler { sampler, probe, time, interval, excerpts, allocations, explanations, .. } =
            *self.recorder.profiler.take()?;
        let allocations = allocations.map(|allocations| allocations.names.profile);
        drop(sampler);
        for (mark, destination) in excerpts.into_values() {
            if let Err(error) = destination.write_profile(&time.profile.since(&mark), &View::default()) {
                log::error!("cannot write {}: {error}", destination.0.display());
            }
        }
        let spent = |share: Share| interval.mul_f64(probe.ticks[share as usize].load(Relaxed) as f64);
        Some(Recording {
            time: time.profile,
            allocations,
            counts: self.recorder.counts.take().map(|counts| counts.report(self, interval)),
            explanations: explanations.map(|explanations| explanations.report(self)),
            shares: Share::ALL.map(|share| (share, spent(share))),
        })
    }

    /// Starts a profile of what comes next, whether or not a longer one is being taken. Answers
    /// the number to close it by.
    pub fn open_excerpt(&mut self, destination: Destination) -> io::Result<u32> {
        self.name_samples_of_active_process();
        let profiler = self.recorder.profiler.take().map_or_else(|| Profiler::start(self, None), Ok)?;
        let profiler = self.recorder.profiler.insert(profiler);
        if profiler.excerpts.len() == MAX_EXCERPTS {
            return Err(io::Error::other(format!("{MAX_EXCERPTS} profiles are open already")));
        }
        profiler.probe.wants_stacks.set(true);
        if destination.is_timeline() {
            profiler.time.profile.keep_timeline();
        }
        profiler.last_excerpt = profiler.last_excerpt.wrapping_add(1);
        profiler.excerpts.insert(profiler.last_excerpt, (profiler.time.profile.mark(), destination));
        Ok(profiler.last_excerpt)
    }

    /// Writes the excerpt's file.
    pub fn close_excerpt(&mut self, number: u32) -> io::Result<()> {
        self.name_samples_of_active_process();
        let profiler = self.recorder.profiler.as_mut().ok_or(ErrorKind::NotFound)?;
        let (mark, destination) = profiler.excerpts.remove(&number).ok_or(ErrorKind::NotFound)?;
        let profile = profiler.time.profile.since(&mark);
        self.stop_what_is_unwanted();
        let interrupted = Activity::PROFILING.begin(self.code.shared());
        let written = destination.write_profile(&profile, &View::default());
        interrupted.begin(self.code.shared());
        written
    }

    fn stop_what_is_unwanted(&mut self) {
        let Some(profiler) = &self.recorder.profiler else { return };
        if profiler.excerpts.is_empty() && profiler.listener.is_none() && !profiler.keeps_addresses {
            match &profiler.settings {
                Some(settings) => profiler.probe.wants_stacks.set(settings.needs_stacks()),
                None => self.recorder.profiler = None,
            }
        }
    }

    pub fn restart_profile(&mut self) {
        self.name_samples_of_active_process();
        let Some(profiler) = &mut self.recorder.profiler else { return };
        profiler.probe.ticks.iter().for_each(|ticks| ticks.store(0, Relaxed));
        profiler.time.profile.clear();
        self.heap.statistics.forget_single_pauses();
        profiler.allocations.iter_mut().for_each(|allocations| allocations.names.profile.clear());
        profiler.explanations.iter_mut().for_each(Explanations::clear_samples);
        self.recorder.counts.iter().for_each(|counts| counts.clear());
        profiler.excerpts.values_mut().for_each(|(mark, _)| *mark = Mark::default());
    }

    /// The top frame is parked. `previous` is the process that ran last, if there has been a switch.
    #[inline]
    pub fn name_samples(&mut self, previous: Oop) {
        if self.recorder.has_samples() {
            self.with_profiler(|profiler, view| profiler.name_samples(view, previous));
        }
    }

    #[inline]
    pub fn name_samples_of_active_process(&mut self) {
        if self.recorder.has_samples() {
            self.name_samples(active_process(self.heap));
        }
    }

    /// The code has just been installed.
    pub fn profile_code(&mut self, code: &Code) {
        self.mark(Event::Compilation, |view| view.code.describe_code(view.heap, code));
        self.explain(|explanations, view| explanations.note_code(view, code));
        self.with_profiler(|profiler, view| {
            profiler.perf_map.iter_mut().for_each(|map| map.note_code(view, code))
        });
    }

    /// Does nothing unless some method is being explained.
    pub fn explain(&mut self, note: impl FnOnce(&mut Explanations, &Profiling)) {
        self.with_profiler(|profiler, view| profiler.explanations.as_mut().map_or((), |all| note(all, view)));
    }

    #[inline]
    fn with_profiler(&mut self, work: impl FnOnce(&mut Profiler, &mut Profiling)) {
        if let Some(mut profiler) = self.recorder.profiler.take() {
            let interrupted = Activity::PROFILING.begin(self.code.shared());
            work(&mut profiler, self);
            interrupted.begin(self.code.shared());
            self.recorder.profiler = Some(profiler);
        }
    }
}
