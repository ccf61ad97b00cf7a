//! `simoun bench`: workloads in portable Smalltalk, and the runner that turns their timings into ratios.

mod args;
mod catalog;
mod machine;
mod own;
mod report;
mod schedule;
mod script;
mod statistics;
mod table;
mod trial;

use std::io::Write;
use std::path::Path;

use anyhow::Result;

pub use args::Args;
pub use catalog::{WORKLOADS, Workload};
pub use machine::Bootstrap;
pub use report::Report;
pub use schedule::measure;
pub use script::{Host, Timing, script};

/// Does what `args` ask, with results on `out`.
///
/// `simoun` is the executable to measure and `vm_options` go to each of its processes, as `--name=value`.
/// Answers false if a workload gave a wrong answer or did not finish, and an error for bad usage.
pub fn run(
    args: &Args,
    simoun: &Path,
    vm_options: &[String],
    bootstrap: Bootstrap,
    out: &mut dyn Write,
) -> Result<bool> {
    if let Some(name) = &args.script {
        let workload = if own::is_file_name(name) { own::read(name)? } else { Workload::named(name)? };
        write!(out, "{}", script(workload, args.host(), args.timing()))?;
        return Ok(true);
    }
    if args.list {
        writeln!(out, "{}", table::catalog(WORKLOADS))?;
        return Ok(true);
    }
    let report = measure(args, simoun, vm_options, bootstrap)?;
    let text = if args.json { serde_json::to_string_pretty(&report)? } else { report.to_string() };
    writeln!(out, "{text}")?;
    Ok(report.passed())
}
