//! The command line of `simoun bench`.

use std::path::PathBuf;
use std::time::Duration;

use crate::script::{Host, Timing};

#[derive(clap::Args, Clone, Debug)]
#[group(id = "bench")]
pub struct Args {
    /// Workloads, groups or your own .st files to run [default: all but the slow ones]
    #[arg(value_name = "NAME")]
    pub names: Vec<String>,

    /// Run in this Cuis, Pharo or Squeak image instead of the built-in one
    #[arg(long)]
    pub image: Option<PathBuf>,

    /// The kind of that image, if it is not Cuis.
    #[arg(skip)]
    pub family: Option<Host>,

    /// Run on another VM as well; may be repeated
    #[arg(long, value_name = "PEER COMMAND")]
    pub vs: Vec<String>,

    /// Print JSON instead of a table
    #[arg(long)]
    pub json: bool,

    /// Fresh processes for each workload on each VM
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    pub rounds: u16,

    /// How long each process runs before it counts as warm; with 0, profiles include the first run
    #[arg(long, value_name = "SECONDS", default_value = "0.15", value_parser = seconds)]
    pub warm_up: Duration,

    /// How long each process measures warm runs
    #[arg(long, value_name = "SECONDS", default_value = "0.1", value_parser = seconds)]
    pub time: Duration,

    /// Give up on a process that overruns its warm-up and time by this much
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    pub timeout: Duration,

    /// Leave out the comparison with --jit=off
    #[arg(long)]
    pub no_interpreter: bool,

    /// Write a flamegraph of each workload to DIR/NAME.svg
    #[arg(long, value_name = "DIR")]
    pub profile: Option<PathBuf>,

    /// List the workloads and run nothing
    #[arg(long)]
    pub list: bool,

    /// Print the script of one workload and run nothing
    #[arg(long, value_name = "NAME")]
    pub script: Option<String>,
}

impl Args {
    pub(crate) fn timing(&self) -> Timing {
        Timing { warm_up: self.warm_up, time: self.time }
    }

    pub(crate) fn host(&self) -> Host {
        if self.image.is_some() { self.family.unwrap_or(Host::Cuis) } else { Host::BuiltIn }
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    const DAY: f64 = 86_400.0;
    let seconds = text.parse().ok().filter(|seconds| (0.0..=DAY).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds from 0 to 86400")
}
