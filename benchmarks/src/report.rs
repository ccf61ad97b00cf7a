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
pub struct Times {
    pub first_ms: Time,
    /// Each process counts once, with the median of its warm runs.
    pub warm_ms: Time,
}

/// By the machine that Simoun is compared with.
pub type Speedups = BTreeMap<String, Speedup>;

/// Another machine's time divided by Simoun's.
#[derive(Serialize, Clone, Copy)]
pub struct Speedup {
    pub first: f64,
    pub warm: f64,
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
        Times {
            first_ms: Time::of(trials.iter().map(|trial| trial.first_ms)),
            warm_ms: Time::of(trials.iter().map(|trial| Time::of(trial.warm_ms.iter().copied()).median)),
        }
    }

    fn speedup_over(&self, other: &Times) -> Speedup {
        Speedup {
            first: other.first_ms.median / self.first_ms.median,
            warm: other.warm_ms.median / self.warm_ms.median,
        }
    }
}

fn mean_speedups(group: &[WorkloadReport]) -> Option<Speedups> {
    let measured: Vec<_> =
        group.iter().filter_map(|each| Some(&each.measurement.as_ref()?.speedups)).collect();
    let over = |machine: &String| Speedup {
        first: geometric_mean(measured.iter().map(|speedups| speedups[machine].first)),
        warm: geometric_mean(measured.iter().map(|speedups| speedups[machine].warm)),
    };
    Some(measured.first()?.keys().map(|machine| (machine.clone(), over(machine))).collect())
}
