//! The order of a run. Each round visits every workload on every VM, so that neither a lucky memory
//! layout nor a busy moment favours one of them.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use crate::args::Args;
use crate::catalog::{self, Workload};
use crate::machine::{Bootstrap, Launcher, Machine};
use crate::own;
use crate::report::{Report, Status, WorkloadReport};
use crate::script::Timing;
use crate::trial::Trial;

/// Where a run of everything leaves the flamegraph of its first whole program.
const SHOWCASE: &str = "flamegraph.svg";
/// Long enough to gather the samples that a readable flamegraph takes.
const SHORTEST_PROFILE: Duration = Duration::from_secs(1);

/// What is known so far about one workload.
struct Record {
    workload: &'static Workload,
    status: Status,
    /// One list for each machine.
    trials: Vec<Vec<Trial>>,
}

impl Record {
    /// Answers the trial if it succeeded and agrees with the earlier ones, and else notes why not.
    fn accept(&mut self, machine: &Machine, outcome: Result<Option<Trial>>) -> Option<Trial> {
        let earlier = self.trials.iter().flatten().next();
        let failed = |why: String| Status::Failed { reason: format!("on {}: {why}", machine.name) };
        self.status = match (outcome, earlier) {
            (Ok(Some(trial)), Some(earlier)) if trial.answer != earlier.answer => failed(format!(
                "answered {}, but an earlier process answered {}",
                trial.answer, earlier.answer
            )),
            (Ok(Some(trial)), _) => return Some(trial),
            (Ok(None), None) => Status::NotAvailable,
            (Ok(None), Some(_)) => failed("not available, though it ran in an earlier process".into()),
            (Err(error), _) => failed(format!("{error:#}")),
        };
        None
    }
}

/// Runs the workloads that `args` select, with a progress bar on stderr.
pub fn measure(args: &Args, simoun: &Path, vm_options: &[String], bootstrap: Bootstrap) -> Result<Report> {
    let (files, names): (Vec<_>, Vec<_>) =
        args.names.iter().cloned().partition(|name| own::is_file_name(name));
    let mut workloads =
        if names.is_empty() && !files.is_empty() { Vec::new() } else { catalog::select(&names)? };
    for file in &files {
        workloads.push(own::read(file)?);
    }
    let machines = Machine::all(args, simoun, vm_options)?;
    if let Some(image) = &args.image {
        ensure!(image.is_file(), "there is no image file at {}", image.display());
    }
    if let Some(directory) = &args.profile {
        fs::create_dir_all(directory).with_context(|| format!("cannot create {}", directory.display()))?;
    }
    let launcher = Launcher { args, bootstrap };
    let no_trials = || machines.iter().map(|_| Vec::new()).collect();
    let mut records: Vec<_> = workloads
        .into_iter()
        .map(|workload| Record { workload, status: Status::Measured, trials: no_trials() })
        .collect();

    let rounds = usize::from(args.rounds);
    let progress = ProgressBar::new((rounds * records.len() * machines.len()) as u64)
        .with_style(ProgressStyle::with_template("{bar:30} {percent:>3}% {elapsed:>4}  {msg}")?);
    for round in 0..rounds {
        for record in &mut records {
            for turn in 0..machines.len() {
                let index = (round + turn) % machines.len();
                let machine = &machines[index];
                if record.status == Status::Measured {
                    progress.set_message(format!("{} on {}", record.workload.name, machine.name));
                    let outcome = launcher.trial(machine, record.workload, args.timing(), None);
                    let trial = record.accept(machine, outcome);
                    record.trials[index].extend(trial);
                    if let Status::Failed { reason } = &record.status {
                        progress.println(format!("{} failed {reason}", record.workload.name));
                    }
                }
                progress.inc(1);
            }
        }
    }
    let flamegraphs = profile(&launcher, &machines[0], &mut records, &progress);
    progress.finish_and_clear();

    let names: Vec<_> = machines.into_iter().map(|machine| machine.name).collect();
    let summary =
        |record: Record| WorkloadReport::new(record.workload, record.status, &names, &record.trials);
    let workloads = records.into_iter().map(summary).collect();
    Ok(Report::new(args, names, workloads, flamegraphs))
}

/// Writes the flamegraphs, in processes of their own so that profiling is in none of the times.
fn profile(
    launcher: &Launcher,
    simoun: &Machine,
    records: &mut [Record],
    progress: &ProgressBar,
) -> Vec<PathBuf> {
    let args = launcher.args;
    let timing = Timing { time: args.time.max(SHORTEST_PROFILE), ..args.timing() };
    let mut written = Vec::new();
    for record in records.iter_mut().filter(|record| record.status == Status::Measured) {
        let workload = record.workload;
        let path = match &args.profile {
            Some(directory) => directory.join(workload.name).with_extension("svg"),
            None if args.names.is_empty() && written.is_empty() && workload.is_whole_program() => {
                SHOWCASE.into()
            }
            None => continue,
        };
        progress.set_message(format!("profiling {}", workload.name));
        if record.accept(simoun, launcher.trial(simoun, workload, timing, Some(&path))).is_some() {
            written.push(path);
        }
    }
    written
}
