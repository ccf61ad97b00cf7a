//! How often each bytecode and each primitive ran, and for how long. The counts are exact and the
//! times are sampled. Counting is done by a second copy of the interpreter's loop, and by a stand-in
//! for every primitive, so it costs nothing until it is asked for.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::fmt::Write;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Duration;

use rustc_hash::FxHashMap;
use simoun_image::bytecode::BytecodeSet;
use simoun_image::shared::RoutineId;

use super::Profiling;
use super::bytecodes::name_of_byte;

const SETS: [BytecodeSet; 2] = [BytecodeSet::V3, BytecodeSet::Sista];
const BYTECODES: usize = SETS.len() * 256;

#[derive(Clone, Copy, Default)]
struct PrimitiveCounts {
    calls: u64,
    failures: u64,
    ticks: u64,
}

pub struct Counts {
    /// The running bytecode's index, plus its pc times the number of indices.
    current: AtomicUsize,
    runs: [Cell<u64>; BYTECODES],
    ticks: [AtomicU64; BYTECODES],
    /// By position in the table of primitives.
    primitives: RefCell<FxHashMap<u16, PrimitiveCounts>>,
}

impl Counts {
    pub(super) fn new() -> Counts {
        Counts {
            current: AtomicUsize::new(0),
            runs: [const { Cell::new(0) }; BYTECODES],
            ticks: [const { AtomicU64::new(0) }; BYTECODES],
            primitives: RefCell::default(),
        }
    }

    /// The interpreter is about to run `byte`, which is at `pc` bytes from its method's header.
    #[inline(always)]
    pub fn note_bytecode(&self, is_sista: bool, byte: u8, pc: usize) {
        let index = usize::from(is_sista) * 256 + usize::from(byte);
        self.runs[index].update(|runs| runs + 1);
        self.current.store(pc * BYTECODES + index, Relaxed);
    }

    pub(super) fn current_pc(&self) -> usize {
        self.current.load(Relaxed) / BYTECODES
    }

    pub(super) fn charge_bytecode(&self, ticks: u64) {
        self.ticks[self.current.load(Relaxed) % BYTECODES].fetch_add(ticks, Relaxed);
    }

    pub fn note_primitive(&self, position: u16, has_failed: bool) {
        let mut primitives = self.primitives.borrow_mut();
        let counts = primitives.entry(position).or_default();
        counts.calls += 1;
        counts.failures += u64::from(has_failed);
    }

    pub(super) fn charge_primitive(&self, view: &Profiling, routine: RoutineId, ticks: u64) {
        self.primitives.borrow_mut().entry(view.code.entry(routine).primitive.get()).or_default().ticks +=
            ticks;
    }

    pub(super) fn clear(&self) {
        self.runs.iter().for_each(|runs| runs.set(0));
        self.ticks.iter().for_each(|ticks| ticks.store(0, Relaxed));
        self.primitives.borrow_mut().clear();
    }

    pub(super) fn report(&self, view: &Profiling, interval: Duration) -> String {
        let bytecodes = (0..BYTECODES).map(|index| {
            let (set, byte) = (SETS[index / 256], index as u8);
            let name = format!("{set:?} {byte:3}  {}", name_of_byte(set, byte));
            (self.ticks[index].load(Relaxed), self.runs[index].get(), name)
        });
        let primitives = self.primitives.borrow();
        let primitives = primitives.iter().map(|(&position, counts)| {
            let name =
                view.code.primitives.name_at(position).map_or("quick methods".into(), ToString::to_string);
            let failures =
                if counts.failures > 0 { format!("  ({} failed)", counts.failures) } else { String::new() };
            (counts.ticks, counts.calls, name + &failures)
        });
        table("bytecode", bytecodes.collect(), interval)
            + "\n"
            + &table("primitive", primitives.collect(), interval)
    }
}

/// A row has ticks, a count and a name.
fn table(heading: &str, mut rows: Vec<(u64, u64, String)>, interval: Duration) -> String {
    rows.retain(|&(_, count, _)| count > 0);
    rows.sort_by_key(|&(ticks, count, _)| Reverse((ticks, count)));
    let mut text = format!("{:>14} {:>9} {:>9}  {heading}\n", "count", "ms", "ns each");
    for (ticks, count, name) in rows {
        let seconds = interval.as_secs_f64() * ticks as f64;
        _ = writeln!(text, "{count:14} {:9.0} {:9.1}  {name}", seconds * 1e3, seconds * 1e9 / count as f64);
    }
    text
}
