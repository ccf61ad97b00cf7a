//! The profiler that people read. Picking methods for the compiler needs none of it.
//!
//! A timer's signal stops the VM at any instruction. `capture` copies raw words there and trips the
//! stack limit. At the next interrupt check, process switch or collection, `stacks` makes
//! activations of those words, and `names` adds them to the profile.

mod activity;
mod capture;
mod names;
pub(crate) mod plugin;
mod stacks;

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

pub(crate) use activity::Activity;
pub use activity::Share;
use capture::Probe;
use names::Names;
use simoun_image::Oop;
use simoun_profiler::export::Destination;
use simoun_profiler::sampler::Sampler;
use simoun_profiler::{Mark, Profile, Unit};

use crate::Vm;
use crate::stack::Word;

/// Samples a second. A prime, so that it keeps step with none of the image's timers.
pub const DEFAULT_RATE: u32 = 997;
const MAX_EXCERPTS: usize = 64;

/// What to record over a whole run, besides the shares of time.
#[derive(Clone, Debug)]
pub struct Settings {
    pub rate: u32,
    pub stacks: bool,
    pub rust_frames: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { rate: DEFAULT_RATE, stacks: false, rust_frames: false }
    }
}

/// What was recorded since the start, or since the image last asked for a fresh one.
pub struct Recording {
    pub time: Profile,
    pub shares: [(Share, Duration); Share::ALL.len()],
}

pub(crate) struct Profiler {
    /// `None` if it runs for the sake of its excerpts only.
    settings: Option<Settings>,
    interval: Duration,
    sampler: Sampler,
    probe: Rc<Probe>,
    time: Names,
    /// Stretches of the run that are to be written to files of their own.
    excerpts: BTreeMap<u32, (Mark, Destination)>,
    last_excerpt: u32,
}

impl Profiler {
    fn start(vm: &Vm, settings: Option<Settings>) -> io::Result<Box<Profiler>> {
        let wanted = settings.clone().unwrap_or_default();
        let interval = Duration::from_secs(1) / wanted.rate.max(1);
        let probe = Rc::new(Probe::new(vm, wanted.rust_frames));
        probe.wants_stacks.set(wanted.stacks);
        Ok(Box::new(Profiler {
            settings,
            interval,
            sampler: Sampler::start(interval, probe.clone())?,
            probe,
            time: Names::new(Unit::Samples(interval)),
            excerpts: BTreeMap::new(),
            last_excerpt: 0,
        }))
    }

    /// Samples from any segment but the running one belong to the `previous` process.
    fn name_samples(&mut self, vm: &mut Vm, previous: Oop) {
        let mut levels = Vec::new();
        self.probe.drain(|sample| {
            let is_running = vm.segments.holding(Word(sample.fp)) == Some(vm.segments.active);
            let process = if is_running { vm.active_process() } else { previous };
            vm.levels_of(sample, &mut levels);
            let leaves = self.time.rust_frames(&sample.rust_frames);
            self.time.add(vm, process, &levels, &leaves, sample.weight);
        });
    }
}

impl Vm {
    /// Must be called on the thread that runs the VM.
    pub fn start_profiling(&mut self, settings: Settings) -> io::Result<()> {
        self.profiler = Some(Profiler::start(self, Some(settings))?);
        Ok(())
    }

    /// Also writes the excerpts that are still open. `None` if nothing was being recorded.
    pub fn stop_profiling(&mut self) -> Option<Recording> {
        self.name_samples(self.active_process());
        let Profiler { sampler, probe, time, interval, excerpts, .. } = *self.profiler.take()?;
        drop(sampler);
        for (mark, destination) in excerpts.into_values() {
            if let Err(error) = destination.write_profile(&time.profile.since(&mark)) {
                log::error!("cannot write {}: {error}", destination.0.display());
            }
        }
        let spent = |share: Share| interval.mul_f64(probe.ticks[share as usize].load(Relaxed) as f64);
        Some(Recording { time: time.profile, shares: Share::ALL.map(|share| (share, spent(share))) })
    }

    /// Starts a profile of what comes next, whether or not a longer one is being taken. Answers
    /// the number to close it by.
    pub fn open_excerpt(&mut self, destination: Destination) -> io::Result<u32> {
        self.name_samples(self.active_process());
        let profiler = self.profiler.take().map_or_else(|| Profiler::start(self, None), Ok)?;
        let profiler = self.profiler.insert(profiler);
        if profiler.excerpts.len() == MAX_EXCERPTS {
            return Err(io::Error::other(format!("{MAX_EXCERPTS} profiles are open already")));
        }
        profiler.probe.wants_stacks.set(true);
        profiler.last_excerpt = profiler.last_excerpt.wrapping_add(1);
        profiler.excerpts.insert(profiler.last_excerpt, (profiler.time.profile.mark(), destination));
        Ok(profiler.last_excerpt)
    }

    /// Writes the excerpt's file.
    pub fn close_excerpt(&mut self, number: u32) -> io::Result<()> {
        self.name_samples(self.active_process());
        let profiler = self.profiler.as_mut().ok_or(ErrorKind::NotFound)?;
        let (mark, destination) = profiler.excerpts.remove(&number).ok_or(ErrorKind::NotFound)?;
        let profile = profiler.time.profile.since(&mark);
        if profiler.excerpts.is_empty() {
            match &profiler.settings {
                Some(settings) => profiler.probe.wants_stacks.set(settings.stacks),
                None => self.profiler = None,
            }
        }
        self.busy_with(Activity::PROFILING, |_| destination.write_profile(&profile))
    }

    fn restart_profile(&mut self) {
        let Some(profiler) = &mut self.profiler else { return };
        profiler.probe.drain(|_| {});
        profiler.probe.ticks.iter().for_each(|ticks| ticks.store(0, Relaxed));
        profiler.time.profile.clear();
        profiler.excerpts.values_mut().for_each(|(mark, _)| *mark = Mark::default());
    }

    /// The top frame is parked. `previous` is the process that ran last, if there has been a switch.
    #[inline]
    pub(crate) fn name_samples(&mut self, previous: Oop) {
        if self.profiler.as_ref().is_some_and(|profiler| profiler.probe.has_samples()) {
            self.with_profiler(|profiler, vm| profiler.name_samples(vm, previous));
        }
    }

    /// Runs `collect`, after naming whatever it could move or free.
    pub(crate) fn collecting<T>(&mut self, is_scavenge: bool, collect: impl FnOnce(&mut Vm) -> T) -> T {
        if Activity::current(self.heap.shared()) == Activity::COLLECTING {
            return collect(self);
        }
        self.with_profiler(|profiler, vm| {
            profiler.name_samples(vm, vm.active_process());
            profiler.time.before_collection(is_scavenge);
        });
        self.busy_with(if is_scavenge { Activity::SCAVENGING } else { Activity::COLLECTING }, collect)
    }

    /// Sleeps until a request, the image's timer or `limit`. Not even the sampler ticks meanwhile.
    pub(crate) fn idle(&mut self, limit: Option<Instant>) {
        self.busy_with(Activity::IDLE, |vm| match &vm.profiler {
            Some(profiler) => profiler.sampler.undisturbed(|| vm.signaller.idle(limit)),
            None => vm.signaller.idle(limit),
        });
    }

    #[inline]
    fn with_profiler(&mut self, work: impl FnOnce(&mut Profiler, &mut Vm)) {
        if let Some(mut profiler) = self.profiler.take() {
            self.busy_with(Activity::PROFILING, |vm| work(&mut profiler, vm));
            self.profiler = Some(profiler);
        }
    }
}
