//! Puts the harness, a workload and the statements that start it together into one script.

use std::time::Duration;

use crate::catalog::Workload;

const HARNESS: &str = include_str!("../workloads/harness.st");

/// The kind of image a script is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    /// Chunk format, for `simoun eval -f` or for the bootstrap.
    BuiltIn,
    /// Plain statements, for Cuis's `-s`.
    Cuis,
    /// Chunk format, for `simoun eval -f` or for Pharo's `st` command.
    Pharo,
    /// Chunk format, for `simoun eval -f` or as Squeak's first argument.
    Squeak,
}

/// How long one process runs its workload. It always makes a first run and at least one warm run.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// Counted from the start of the first run.
    pub warm_up: Duration,
    pub time: Duration,
}

/// The complete script that defines `workload`, times it, prints the harness's report and quits.
pub fn script(workload: &Workload, host: Host, timing: Timing) -> String {
    let (sources, report) = if workload.is_command() {
        (String::new(), format!(include_str!("../workloads/command.template"), expression = workload.source))
    } else {
        let (warm_up, time) = (timing.warm_up.as_micros(), timing.time.as_micros());
        let report = format!("((Smalltalk at: #{}) new reportAfter: {warm_up} for: {time})", workload.class);
        (format!("{HARNESS}\n{}", workload.source), report)
    };
    match host {
        Host::BuiltIn => format!("{sources}\nTranscript show: {report}; cr.\nSmalltalk quit: 0!\n"),
        Host::Pharo => {
            format!(include_str!("../workloads/pharo.template"), sources = stamped(&sources), report = report)
        }
        Host::Squeak => format!(
            include_str!("../workloads/squeak.template"),
            sources = stamped(&sources),
            report = report
        ),
        Host::Cuis => {
            format!(
                include_str!("../workloads/cuis.template"),
                sources = sources.replace('\'', "''"),
                report = report
            )
        }
    }
}

/// Pharo reads methods only under a heading that has a stamp.
fn stamped(sources: &str) -> String {
    let line = |line: &str| match line.strip_suffix('!') {
        Some(heading) if line.starts_with('!') && line.contains(" methodsFor: ") => {
            format!("{heading} stamp: 'bench'!\n")
        }
        _ => format!("{line}\n"),
    };
    sources.lines().map(line).collect()
}
