//! The signal handler's half of a sample: raw words of the running segment, copied to memory that
//! was set aside. The runtime may be halfway through rearranging the frames, so nothing that is
//! read here is trusted, here or later.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

use simoun_host::Registers;
use simoun_host::sampler::Observer;
use simoun_host::time::Usage;
use simoun_image::shared::{RoutineId, Shared};
use simoun_image::{RecordArea, frame};
use simoun_profiler::native;

use super::Profiling;
use super::counts::Counts;
use crate::common::{Activity, Share};
use crate::stack::Word;

/// A sample holds the innermost frames only, so a deep stack costs no more than this many.
pub const MAX_DEPTH: usize = 400;
const MAX_RUST_DEPTH: usize = 48;
/// Samples wait to be named only while a primitive or the collector runs.
const CAPACITY: usize = 256;

#[derive(Clone, Copy)]
pub struct RawFrame {
    /// The address that it goes on at.
    pub resume: usize,
    /// Meaningless unless it is interpreted.
    pub routine: RoutineId,
}

#[derive(Default)]
pub struct Sample {
    pub weight: u64,
    /// `None` until the first is taken here.
    pub time: Option<Instant>,
    pub activity: Activity,
    /// The instruction, wherever it was.
    pub address: usize,
    /// The instruction, if it was in generated code.
    pub generated: Option<usize>,
    /// The word above the top frame's `resume`.
    pub second_word: usize,
    /// The interpreter's, from its method's header, if bytecodes are being counted.
    pub pc: usize,
    /// The top frame, which tells the segment.
    pub fp: usize,
    /// Innermost first. The first one's `resume` is the word on top of the stack.
    pub frames: Vec<RawFrame>,
    pub rust_frames: Vec<usize>,
}

pub struct Probe {
    area: RecordArea,
    code: Range<usize>,
    stacks: Range<usize>,
    pub ticks: [AtomicU64; Share::ALL.len()],
    interval: Duration,
    /// At the last tick.
    usage: Cell<Usage>,
    /// The part of a tick that the thread has run for and that is not counted yet.
    credit: Cell<f64>,
    pub wants_stacks: Cell<bool>,
    wants_rust_frames: bool,
    counts: Option<Rc<Counts>>,
    /// The handler fills the one at `count`, and the VM reads those before it.
    samples: Box<[RefCell<Sample>]>,
    count: AtomicUsize,
    /// The weight that came when there was no room. It counts for the last sample.
    surplus: AtomicU64,
}

impl Probe {
    pub fn new(view: &Profiling, interval: Duration, wants_rust_frames: bool) -> Probe {
        Probe {
            interval,
            wants_rust_frames,
            counts: view.recorder.counts.clone(),
            ..Probe::with_capacity(view, CAPACITY)
        }
    }

    pub fn for_one_sample(view: &Profiling) -> Probe {
        Probe::with_capacity(view, 1)
    }

    fn with_capacity(view: &Profiling, capacity: usize) -> Probe {
        let sample = |_| {
            let (frames, rust_frames) = (Vec::with_capacity(MAX_DEPTH), Vec::with_capacity(MAX_RUST_DEPTH));
            RefCell::new(Sample { frames, rust_frames, ..Sample::default() })
        };
        Probe {
            area: view.code.records.clone(),
            code: view.code.zone.base()..view.code.zone.base() + view.code.zone.capacity(),
            stacks: view.segments.addresses(),
            ticks: Default::default(),
            interval: Duration::ZERO,
            usage: Cell::new(Usage::now()),
            credit: Cell::new(0.5),
            wants_stacks: Cell::new(false),
            wants_rust_frames: false,
            counts: None,
            samples: (0..capacity).map(sample).collect(),
            count: AtomicUsize::new(0),
            surplus: AtomicU64::new(0),
        }
    }

    #[inline]
    pub fn has_samples(&self) -> bool {
        self.count.load(Relaxed) != 0
    }

    /// Hands over the waiting samples, and those that are taken meanwhile.
    pub fn drain(&self, mut take: impl FnMut(&Sample)) {
        let mut taken = 0;
        while self.count.compare_exchange(taken, 0, SeqCst, SeqCst).is_err() {
            let mut sample = self.samples[taken].borrow_mut();
            taken += 1;
            if taken == self.samples.len() {
                sample.weight += self.surplus.swap(0, SeqCst);
            }
            take(&sample);
        }
    }

    /// Copies the stack, and trips the limit so that it is named soon.
    pub fn capture(&self, at: Registers, weight: u64) {
        let (shared, index) = (self.area.shared(), self.count.load(SeqCst));
        let Some(mut sample) = self.samples.get(index).and_then(|slot| slot.try_borrow_mut().ok()) else {
            self.surplus.fetch_add(weight, SeqCst);
            return;
        };
        // A stub that has changed to the thread's own stack has parked the frame first.
        let is_generated = self.code.contains(&at.ip) && self.stacks.contains(&at.sp);
        let (sp, fp) = if is_generated { (at.sp, at.fp) } else { (shared.sp.get(), shared.fp.get()) };
        (sample.weight, sample.activity, sample.fp) = (weight, Activity::current(shared), fp);
        sample.time = Some(Instant::now());
        sample.address = at.ip;
        sample.generated = is_generated.then_some(at.ip);
        sample.second_word = self.read(Word(sp).at(1)).unwrap_or(0);
        sample.pc = self.counts.as_ref().map_or(0, |counts| counts.current_pc());
        sample.frames.clear();
        sample.frames.extend(self.frames(Word(sp), Word(fp)).take(MAX_DEPTH));
        sample.rust_frames.clear();
        if self.wants_rust_frames && !self.code.contains(&at.ip) {
            native::trace(at.ip, &mut sample.rust_frames);
        }
        drop(sample);
        self.count.store(index + 1, SeqCst);
        shared.stack_limit.store(Shared::TRIPPED, SeqCst);
    }

    /// The ticks that passed while other programs had the processor are no method's fault. They would
    /// all go to the few places where the VM wakes a thread, and so loses its turn.
    fn without_queueing(&self, ticks: u64) -> u64 {
        let now = Usage::now();
        let Some(running) = now.running_without_a_wait_since(self.usage.replace(now)) else { return ticks };
        let earned = self.credit.get() + running.div_duration_f64(self.interval);
        let counted = ticks.min(earned.round() as u64);
        self.credit.set((earned - counted as f64).min(1.0));
        counted
    }

    fn frames(&self, sp: Word, fp: Word) -> impl Iterator<Item = RawFrame> {
        let caller = |&(_, fp): &(Word, Word)| {
            let caller = Word(self.read(fp.at(frame::CALLER))?);
            (caller > fp).then_some((fp.at(frame::RETURN_ADDRESS), caller))
        };
        std::iter::successors(Some((sp, fp)), caller).map_while(|(resume, fp)| {
            let routine = RoutineId(self.read(fp.at(frame::ROUTINE))? as i32);
            Some(RawFrame { resume: self.read(resume).unwrap_or(0), routine })
        })
    }

    fn read(&self, word: Word) -> Option<usize> {
        (self.stacks.contains(&word.0) && word.0.is_multiple_of(8)).then(|| word.get())
    }
}

impl Observer for Probe {
    fn tick(&self, at: Registers, ticks: u64) {
        let ticks @ 1.. = self.without_queueing(ticks) else { return };
        let activity = Activity::current(self.area.shared());
        let share = if self.code.contains(&at.ip) { Share::Compiled } else { Share::of(activity) };
        self.ticks[share as usize].fetch_add(ticks, Relaxed);
        if let (Share::Interpreter, Some(counts)) = (share, &self.counts) {
            counts.charge_bytecode(ticks);
        }
        if self.wants_stacks.get() {
            self.capture(at, ticks);
        }
    }
}
