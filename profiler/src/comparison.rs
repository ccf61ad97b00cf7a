//! What changed between two profiles, told apart from what differs between any two runs.
//!
//! A method is judged against the rest of its profile, so a machine that was slower throughout changes
//! nothing. The method whose total moved most surely is taken first, and its stacks are set aside. Its
//! callers and callees have then not moved, and the next change can be looked for.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::costs::Charging;
use crate::{Frame, Profile, Unit, View};

/// A change is marked if it is this many standard deviations, and this share of a profile.
const SURE: f64 = 4.5;
const NOTABLE: f64 = 0.03;
/// A method's speed varies by about this share from run to run, however many samples there are.
const JITTER: f64 = 0.04;
/// So does the machine's, which matters when too little of a profile is left to measure it by.
const MACHINE_JITTER: f64 = 0.08;
/// The samples that it takes to measure the machine.
const YARDSTICK: f64 = 60.0;
/// Weights that are all multiples of anything less are so by chance.
const SMALLEST_STEP: u64 = 1000;
const MOST_MARKED: usize = 10;

/// Before, and after.
pub type Weights = [u64; 2];

pub struct Change<'a> {
    pub name: &'a str,
    pub weights: Weights,
    /// The growth beyond what the rest of the profile leads one to expect, as a share of the earlier one.
    pub growth: f64,
}

pub struct Comparison<'a> {
    pub unit: Unit,
    pub all: Weights,
    /// Without processes, which differ from run to run.
    pub stacks: Vec<Compared<'a>>,
    /// The largest first.
    pub marked: Vec<Change<'a>>,
    /// The costs of the other methods.
    pub unmarked: Vec<Change<'a>>,
}

pub struct Compared<'a> {
    pub frames: Vec<&'a Frame>,
    pub weights: Weights,
    charged: &'a str,
    pub charged_at: usize,
    /// Each that could be what changed.
    suspects: FxHashSet<&'a str>,
    /// The marked change that this stack is part of.
    pub marked: Option<&'a str>,
}

impl<'a> Compared<'a> {
    fn new(mut frames: Vec<&'a Frame>, weights: Weights, charging: &Charging) -> Compared<'a> {
        frames.drain(..usize::from(frames.len() > 1 && frames[0].is_process()));
        let position = charging.position(&frames);
        // These come in lumps, on top of whichever method happens to be running.
        let lump = frames.iter().find(|it| {
            matches!(&*it.name, "(full collection)" | "(marking)" | "(compiling)" | "(profiling)")
        });
        let charged = lump.unwrap_or(&frames[position]).method();
        let callers = frames[..position].iter().filter(|it| it.is_method() && !charging.is_library(it));
        let suspects = callers.map(|it| it.method()).filter(|_| lump.is_none()).chain([charged]).collect();
        Compared { frames, weights, charged, charged_at: position, suspects, marked: None }
    }
}

impl<'a> Comparison<'a> {
    pub fn new(profiles: [&'a Profile; 2], view: &View) -> Comparison<'a> {
        let charging = Charging::new(profiles.into_iter().flat_map(|profile| view.busy_stacks(profile)));
        // Samples that were taken at different rates are counted as the earlier profile's.
        let rate = match profiles.map(|profile| profile.unit) {
            [Unit::Samples(before), Unit::Samples(after)] => after.div_duration_f64(before),
            _ => 1.0,
        };
        let (mut later, mut counted) = (0, 0);
        let before = view.busy_stacks(profiles[0]).map(|(frames, weight)| (frames, [weight, 0]));
        let after = view.busy_stacks(profiles[1]).map(|(frames, weight)| {
            later += weight;
            let earlier = std::mem::replace(&mut counted, (later as f64 * rate).round() as u64);
            (frames, [0, counted - earlier])
        });
        let stacks = before.chain(after).map(|(frames, weights)| Compared::new(frames, weights, &charging));
        let stacks: Vec<_> = stacks.collect();
        let all = sum(stacks.iter().map(|stack| stack.weights));
        let (marked, unmarked) = Default::default();
        let mut comparison = Comparison { unit: profiles[0].unit, all, stacks, marked, unmarked };
        comparison.mark_changes();
        comparison
    }

    fn mark_changes(&mut self) {
        // Allocations are weighed in bytes, but sampled in steps of many.
        let step = self.stacks.iter().flat_map(|stack| stack.weights).fold(0, gcd);
        let sample = if step >= SMALLEST_STEP { step as f64 } else { 1.0 };
        let mut noise = Noise { sample, spread: 1.0 };
        noise.spread = noise.spread_of(&self.remaining_costs(), self.all);
        let mut marked = Vec::new();
        while let Some((name, weights)) = self.surest(&noise).filter(|_| marked.len() < MOST_MARKED) {
            let stacks = self.stacks.iter_mut().filter(|stack| stack.suspects.contains(name));
            stacks.for_each(|stack| _ = stack.marked.get_or_insert(name));
            marked.push((name, weights));
        }
        let (speed, earlier) = (noise.speed(self.remaining()).unwrap_or(1.0), self.all[0].max(1) as f64);
        let changes = |methods: Vec<(&'a str, Weights)>| {
            let change = |(name, weights @ [before, after]): (_, Weights)| Change {
                name,
                weights,
                growth: (after as f64 / speed - before as f64) / earlier,
            };
            let mut changes: Vec<_> = methods.into_iter().map(change).collect();
            changes.sort_by(|a, b| b.growth.abs().total_cmp(&a.growth.abs()).then(a.name.cmp(b.name)));
            changes
        };
        (self.marked, self.unmarked) =
            (changes(marked), changes(self.remaining_costs().into_iter().collect()));
    }

    /// The weight that is part of no marked change.
    pub fn remaining(&self) -> Weights {
        sum(self.remaining_stacks().map(|stack| stack.weights))
    }

    fn remaining_stacks(&self) -> impl Iterator<Item = &Compared<'a>> {
        self.stacks.iter().filter(|stack| stack.marked.is_none())
    }

    fn remaining_costs(&self) -> FxHashMap<&'a str, Weights> {
        by_name(self.remaining_stacks().map(|stack| (stack.charged, stack.weights)))
    }

    fn surest(&self, noise: &Noise) -> Option<(&'a str, Weights)> {
        let (costs, remaining) = (self.remaining_costs(), self.remaining());
        let cost = |name| costs.get(name).copied().unwrap_or_default();
        let totals = by_name(
            self.remaining_stacks().flat_map(|it| it.suspects.iter().map(|&name| (name, it.weights))),
        );
        let least = NOTABLE * self.all[0].min(self.all[1]) as f64;
        let scores = totals.iter().filter_map(|(&name, &total)| {
            let rest = [0, 1].map(|side| remaining[side] - total[side]);
            // A caller of nearly everything cannot be told from the machine.
            let is_trunk =
                noise.speed(rest).is_none() && 2 * (cost(name)[0] + cost(name)[1]) < total[0] + total[1];
            let (excess, deviations) = noise.judge(total, rest);
            // When one half of a program grows, the other shrinks beside it, but not by the clock.
            let is_by_the_clock = (total[1] as f64 - total[0] as f64) / excess > 0.5;
            let score = deviations * if is_by_the_clock { 1.0 } else { 0.6 };
            (!is_trunk && deviations >= SURE && excess.abs() >= least).then_some((name, score))
        });
        let scores: Vec<_> = scores.collect();
        let best = scores.iter().map(|&(_, score)| score).reduce(f64::max)?;
        // Of a chain of callers that moved together, the one that does the work is named.
        let close = scores.iter().filter(|&&(_, score)| score >= 0.85 * best).map(|&(name, _)| name);
        let name = close.max_by_key(|&name| {
            let ([before, after], total) = (cost(name), totals[name]);
            (before.abs_diff(after), std::cmp::Reverse(total[0] + total[1]), name)
        })?;
        Some((name, totals[name]))
    }
}

/// How much two runs of one program differ.
struct Noise {
    /// The weight of one.
    sample: f64,
    /// How many times the variance is that of independent samples. A busy machine's come in lumps.
    spread: f64,
}

impl Noise {
    /// How much longer the same work took in the later run, if there is enough of it to tell.
    fn speed(&self, [before, after]: Weights) -> Option<f64> {
        (before.min(after) as f64 >= YARDSTICK * self.sample).then(|| after as f64 / before as f64)
    }

    /// How far a method's later weight is from what `rest` predicts, and how many deviations that is.
    fn judge(&self, method: Weights, rest: Weights) -> (f64, f64) {
        let [before, after] = method.map(|weight| weight as f64);
        let (speed, unsureness) = match self.speed(rest) {
            Some(speed) => (speed, rest.iter().map(|&it| self.spread * self.sample / it as f64).sum()),
            None => (1.0, MACHINE_JITTER.powi(2)),
        };
        let (excess, smaller) = (after - speed * before, after.min(speed * before));
        let counting = self.spread * self.sample * speed * (before + after);
        (excess, excess.abs() / (counting + (unsureness + JITTER.powi(2)) * smaller.powi(2)).sqrt())
    }

    /// Most methods have not changed, so the middling one shows the noise.
    fn spread_of(&self, costs: &FxHashMap<&str, Weights>, all: Weights) -> f64 {
        const MEDIAN_SQUARED_DEVIATION: f64 = 0.455;
        let sampled = costs.values().filter(|cost| (cost[0] + cost[1]) as f64 >= 8.0 * self.sample);
        let deviation = |&cost: &Weights| self.judge(cost, [0, 1].map(|side| all[side] - cost[side])).1;
        let mut deviations: Vec<_> = sampled.map(deviation).collect();
        deviations.sort_by(f64::total_cmp);
        match deviations.len() {
            ..10 => 1.0,
            count => (deviations[count / 2].powi(2) / MEDIAN_SQUARED_DEVIATION).max(1.0),
        }
    }
}

fn sum(weights: impl Iterator<Item = Weights>) -> Weights {
    weights.fold([0; 2], |sum, each| [sum[0] + each[0], sum[1] + each[1]])
}

fn by_name<'a>(weights: impl Iterator<Item = (&'a str, Weights)>) -> FxHashMap<&'a str, Weights> {
    let mut sums = FxHashMap::<_, Weights>::default();
    for (name, each) in weights {
        let total = sums.entry(name).or_default();
        *total = sum([*total, each].into_iter());
    }
    sums
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
