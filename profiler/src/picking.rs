//! How samples choose what is compiled.
//!
//! Each routine has a store of *heat*, and moves up a tier when that runs out. Real programs have
//! flat profiles, so a sample also counts for the frames under the top one, and sends between
//! interpreted and compiled code count for the interpreted side: compilation spreads from each
//! sampled method along the calls that it keeps making.

use std::time::Duration;

/// An interpreted routine starts with this much. By the time that it has run out, interpreting has
/// taken about as long as compiling will.
pub const INTERPRETED_HEAT: i32 = 1000;
/// What a turn of an interpreted loop costs.
pub const TURN_COST: i32 = 3;
/// What a send between interpreted and compiled code costs the interpreted side.
pub const CROSSING_COST: i32 = 25;
/// How often compiled code calls a primitive for one class before it gets a fast path for that class.
pub const CALLS_BEFORE_FAST_PATH: u8 = 100;
/// Quick code starts with this much. An activation or a turn of a loop costs one.
pub const QUICK_HEAT: i32 = 3000;
/// How many frames a sample counts for.
pub const SAMPLED_FRAMES: usize = 12;

/// What a sample costs a routine whose frame is `depth` below the top.
pub const fn sample_cost(depth: usize, is_interpreted: bool) -> i32 {
    let whole = if is_interpreted { INTERPRETED_HEAT + 1 } else { QUICK_HEAT / 8 };
    if depth == 0 { whole } else { whole / 3 }
}

/// How many routines may have been given quick code once the VM has been busy for so long.
pub const fn quick_code_ration(busy: Duration) -> u64 {
    const AT_ONCE: u64 = 2000;
    const EACH_SECOND: u64 = 1500;
    AT_ONCE + EACH_SECOND * busy.as_millis() as u64 / 1000
}

/// Samples come fast while much time is interpreted, and slowly afterwards.
pub struct SamplingRate {
    interval: Duration,
}

impl Default for SamplingRate {
    fn default() -> SamplingRate {
        SamplingRate { interval: Self::FASTEST * 2 }
    }
}

impl SamplingRate {
    const FASTEST: Duration = Duration::from_micros(250);
    const SLOWEST: Duration = Duration::from_millis(4);

    pub fn interval(&self) -> Duration {
        self.interval
    }

    /// Answers the new interval if this sample has changed it.
    pub fn note(&mut self, was_interpreted: bool) -> Option<Duration> {
        let wanted = if was_interpreted { self.interval / 4 } else { self.interval * 9 / 8 };
        let old = std::mem::replace(&mut self.interval, wanted.clamp(Self::FASTEST, Self::SLOWEST));
        (old != self.interval).then_some(self.interval)
    }
}
