//! Trials summed up as times and ratios. These types are also the schema of `--json`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use crate::args::Args;
use crate::catalog::Workload;
use crate::statistics::{Time, geometric_mean, mean};
use crate::trial::{TimeShare, Trial};

#[derive(Serialize)]
pub struct Report {
    /// `None` for the built-in image.
    pub image: Option<String>,
    pub rounds: u16,
    /// Simoun first, then the machines it is compared with.
    pub machines: Vec<String>,
    pub workloads: Vec<WorkloadReport>,
    /// By group, over its measured workloads.
    pub geometric_means: BTreeMap<&'static str, Speedups>,
    pub flamegraphs: Vec<String>,
}

#[derive(Serialize, PartialEq, Eq)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Status {
    Measured,
    NotAvailable,
    Failed { reason: String },
}

#[derive(Serialize)]
pub struct WorkloadReport {
    pub name: &'static str,
    pub group: &'static str,
    #[serde(flatten)]
    pub status: Status,
    #[serde(flatten)]
    pub measurement: Option<Measurement>,
}

#[derive(Serialize)]
pub struct Measurement {
    pub answer: String,
    /// By machine.
    pub times: BTreeMap<String, Times>,
    pub speedups: Speedups,
    /// Simoun's, as the mean of its processes.
    pub time_share: TimeShare,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Times {
    /// For the warm time each process counts once, with the median of its warm runs.
    Runs {
        first_ms: Time,
        warm_ms: Time,
    },
    Command {
        whole_ms: Time,
        peak_mb: Time,
    },
}

/// By the machine that Simoun is compared with.
pub type Speedups = BTreeMap<String, Speedup>;

/// Another machine's time divided by Simoun's. For memory, it is Simoun's peak divided by the other's.
#[derive(Serialize, Clone, Copy)]
#[serde(untagged)]
pub enum Speedup {
    Runs { first: f64, warm: f64 },
    Command { whole: f64, memory: f64 },
}

impl Speedup {
    fn ratios(self) -> [f64; 2] {
        match self {
            Speedup::Runs { first: one, warm: other } | Speedup::Command { whole: one, memory: other } => {
                [one, other]
            }
        }
    }

    /// One of the same kind.
    fn with_ratios(self, [one, other]: [f64; 2]) -> Speedup {
        match self {
            Speedup::Runs { .. } => Speedup::Runs { first: one, warm: other },
            Speedup::Command { .. } => Speedup::Command { whole: one, memory: other },
        }
    }
}

impl Report {
    pub(crate) fn new(
        args: &Args,
        machines: Vec<String>,
        workloads: Vec<WorkloadReport>,
        flamegraphs: Vec<PathBuf>,
    ) -> Self {
        let geometric_means = workloads
            .chunk_by(|a, b| a.group == b.group)
            .filter_map(|group| Some((group[0].group, mean_speedups(group)?)))
            .collect();
        let text = |path: &PathBuf| path.display().to_string();
        Report {
            image: args.image.as_ref().map(text),
            rounds: args.rounds,
            machines,
            workloads,
            geometric_means,
            flamegraphs: flamegraphs.iter().map(text).collect(),
        }
    }

    pub fn passed(&self) -> bool {
        !self.workloads.iter().any(|workload| matches!(workload.status, Status::Failed { .. }))
    }
}

impl WorkloadReport {
    /// `trials` holds one list for each of `machines`.
    pub(crate) fn new(
        workload: &Workload,
        status: Status,
        machines: &[String],
        trials: &[Vec<Trial>],
    ) -> Self {
        let measurement = (status == Status::Measured).then(|| Measurement::new(machines, trials));
        WorkloadReport { name: workload.name, group: workload.group(), status, measurement }
    }
}

impl Measurement {
    fn new(machines: &[String], trials: &[Vec<Trial>]) -> Self {
        let times: BTreeMap<_, _> =
            machines.iter().cloned().zip(trials.iter().map(|each| Times::of(each))).collect();
        let speedup = |other: &String| (other.clone(), times[&machines[0]].speedup_over(&times[other]));
        let ours = &trials[0];
        let share =
            |kind: &String| mean(ours.iter().map(|trial| *trial.time_share.get(kind).unwrap_or(&0.0)));
        Measurement {
            answer: ours[0].answer.clone(),
            speedups: machines[1..].iter().map(speedup).collect(),
            time_share: ours[0].time_share.keys().map(|kind| (kind.clone(), share(kind))).collect(),
            times,
        }
    }
}

impl Times {
    fn of(trials: &[Trial]) -> Self {
        let first_ms = Time::of(trials.iter().map(|trial| trial.first_ms));
        let warm = |trial: &Trial| Time::of(trial.warm_ms.iter().copied()).median;
        match trials.iter().map(|trial| trial.peak_mb).collect::<Option<Vec<_>>>() {
            Some(peaks) => Times::Command { whole_ms: first_ms, peak_mb: Time::of(peaks) },
            None => Times::Runs { first_ms, warm_ms: Time::of(trials.iter().map(warm)) },
        }
    }

    pub(crate) fn figures(&self) -> [Time; 2] {
        match *self {
            Times::Runs { first_ms: one, warm_ms: other }
            | Times::Command { whole_ms: one, peak_mb: other } => [one, other],
        }
    }

    fn speedup_over(&self, other: &Times) -> Speedup {
        let [one, two] = [0, 1].map(|index| other.figures()[index].median / self.figures()[index].median);
        match self {
            Times::Runs { .. } => Speedup::Runs { first: one, warm: two },
            Times::Command { .. } => Speedup::Command { whole: one, memory: two.recip() },
        }
    }
}

fn mean_speedups(group: &[WorkloadReport]) -> Option<Speedups> {
    let measured: Vec<_> =
        group.iter().filter_map(|each| Some(&each.measurement.as_ref()?.speedups)).collect();
    let over = |machine: &String| {
        let mean = |index: usize| geometric_mean(measured.iter().map(|each| each[machine].ratios()[index]));
        measured[0][machine].with_ratios([0, 1].map(mean))
    };
    Some(measured.first()?.keys().map(|machine| (machine.clone(), over(machine))).collect())
}
