//! Starts one VM on one workload, in a fresh process and a scratch directory.

use std::fs::{self, File};
use std::path::{Path, PathBuf, absolute};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use simoun_host::measuring::{self, Cost};

use crate::args::Args;
use crate::catalog::Workload;
use crate::script::{Host, Timing, script};
use crate::trial::{TimeShare, Trial};

/// Answers the bytes of a built-in image that holds a chunk-format script and runs it at start-up.
pub type Bootstrap<'a> = &'a dyn Fn(&str) -> Result<Vec<u8>>;

const SCRIPT: &str = "workload.st";
const STATS: &str = "stats.json";
const BOOTSTRAPPED_IMAGE: &str = "workload.image";
const LINES_OF_CONTEXT: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Subject,
    Interpreter,
    Peer,
}

/// A VM with its options: one column of the results.
pub struct Machine {
    pub name: String,
    role: Role,
    program: PathBuf,
    options: Vec<String>,
}

impl Machine {
    /// Simoun first, then everything it is compared with.
    pub fn all(args: &Args, simoun: &Path, vm_options: &[String]) -> Result<Vec<Machine>> {
        let program = absolute(simoun)?;
        let simoun = |name: &str, role, options| Machine {
            name: name.into(),
            role,
            program: program.clone(),
            options,
        };
        let mut machines = vec![simoun("simoun", Role::Subject, vm_options.to_vec())];
        if !args.no_interpreter {
            let others = vm_options.iter().filter(|option| !option.starts_with("--jit=")).cloned();
            machines.push(simoun(
                "interpreter",
                Role::Interpreter,
                others.chain(["--jit=off".into()]).collect(),
            ));
        }
        for command in &args.vs {
            let mut peer = Machine::peer(command)?;
            if machines.iter().any(|machine| machine.name == peer.name) {
                peer.name = format!("{} #{}", peer.name, machines.len() + 1);
            }
            machines.push(peer);
        }
        Ok(machines)
    }

    fn peer(command: &str) -> Result<Machine> {
        let words =
            shlex::split(command).with_context(|| format!("--vs has an unclosed quote: {command}"))?;
        let (program, options) = words.split_first().context("--vs needs a command")?;
        let name = program.rsplit('/').next().unwrap_or(program).to_owned();
        // Absolute, because the process starts in the scratch directory.
        let program =
            absolute(which::which(program).ok().with_context(|| format!("cannot find the peer {program}"))?)?;
        Ok(Machine { name, role: Role::Peer, program, options: options.to_vec() })
    }
}

/// What every process of a run shares.
pub struct Launcher<'a> {
    pub args: &'a Args,
    pub bootstrap: Bootstrap<'a>,
}

impl Launcher<'_> {
    /// Times `workload` in one process. Answers `None` if the image lacks what the workload needs.
    pub fn trial(
        &self,
        machine: &Machine,
        workload: &Workload,
        timing: Timing,
        profile: Option<&Path>,
    ) -> Result<Option<Trial>> {
        let scratch = tempfile::tempdir()?;
        // Cuis puts its user files beside the image's directory.
        let directory = scratch.path().join("image");
        fs::create_dir(&directory)?;
        let host = self.args.host();
        let script = script(workload, host, timing);
        fs::write(directory.join(SCRIPT), &script)?;

        let mut command = Command::new(&machine.program);
        // A command is what a user would type, and Cuis has a way of its own to run any script.
        let is_run_by_image = machine.role == Role::Peer
            || host == Host::Cuis
            || workload.is_command() && host != Host::BuiltIn;
        if machine.role != Role::Peer {
            command.arg(if is_run_by_image { "--headless" } else { "eval" });
            command.args(workload.interpreted.iter().flat_map(|method| ["--interpret", method]));
        }
        command.args(&machine.options);
        // Sampling would be part of a command's time.
        let has_stats = machine.role == Role::Subject && !workload.is_command();
        if has_stats {
            command.args(["--stats", STATS]);
        }
        if let Some(profile) = profile {
            command.arg("--profile").arg(absolute(profile)?);
        }
        match &self.args.image {
            Some(image) => {
                let (before, after): (&[&str], &[&str]) = match host {
                    _ if !is_run_by_image => (&["--image"], &["-f"]),
                    Host::Pharo => (&[], &["st"]),
                    Host::Squeak => (&[], &[]),
                    Host::Cuis | Host::BuiltIn => (&[], &["-s"]),
                };
                command
                    .args(before)
                    .arg(copy_image(image, &directory)?)
                    .args(after)
                    .arg(directory.join(SCRIPT))
            }
            None if machine.role == Role::Peer => {
                fs::write(directory.join(BOOTSTRAPPED_IMAGE), (self.bootstrap)(&script)?)?;
                command.arg(BOOTSTRAPPED_IMAGE)
            }
            None => command.args(["-f", SCRIPT]),
        };

        let (output, cost) =
            output_of(command, &directory, timing.warm_up + timing.time + self.args.timeout)?;
        let Some(mut trial) = Trial::parse(&output, workload.is_command().then_some(cost))? else {
            return Ok(None);
        };
        if has_stats {
            trial.time_share =
                time_share(&directory.join(STATS)).context("cannot read what --stats wrote")?;
        }
        Ok(Some(trial))
    }
}

/// Copies an image with its changes and the sources files beside it, and answers the copy's path.
fn copy_image(image: &Path, directory: &Path) -> Result<PathBuf> {
    let image = absolute(image)?;
    let (home, name) = image.parent().zip(image.file_name()).context("the image is not a file")?;
    for entry in fs::read_dir(home)? {
        let entry = entry?;
        let path = entry.path();
        let is_sources = path.extension().is_some_and(|extension| extension == "sources");
        if path == image || path == image.with_extension("changes") || is_sources {
            // Unlike `fs::copy`, this leaves a writable copy of a read-only file.
            let mut original =
                File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
            std::io::copy(&mut original, &mut File::create(directory.join(entry.file_name()))?)?;
        }
    }
    Ok(directory.join(name))
}

/// Runs `command` to a successful end and answers what it printed on either stream.
fn output_of(mut command: Command, directory: &Path, limit: Duration) -> Result<(String, Cost)> {
    let log_path = directory.join("output.log");
    let log = File::create(&log_path)?;
    command.current_dir(directory).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
    let ending = measuring::run(&mut command, limit);
    let ending = ending.with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let Some((status, cost)) = ending else { bail!("did not finish in {limit:.1?}") };
    let output = String::from_utf8_lossy(&fs::read(log_path)?).into_owned();
    let start = output.lines().take(LINES_OF_CONTEXT).map(|line| format!("\n    {line}"));
    ensure!(status.success(), "ended with {status}{}", start.collect::<String>());
    Ok((output, cost))
}

fn time_share(stats: &Path) -> Result<TimeShare> {
    #[derive(Deserialize)]
    struct Stats {
        time_share: TimeShare,
    }
    Ok(serde_json::from_slice::<Stats>(&fs::read(stats)?)?.time_share)
}
