//! The `simoun` command.

mod args;
mod eval;
mod evaluator;
mod images;
mod inspect;
mod launch;
mod output;
mod profile;
mod repl;
mod signals;
mod stats;
mod window;

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;

use args::{Command, CommandLine, VmArgs};
use launch::Launch;
use output::Stdout;

/// The exit status for bad usage or an unusable image.
const UNUSABLE: u8 = 2;

fn main() -> ExitCode {
    env_logger::Builder::from_env(env_logger::Env::new().filter_or("SIMOUN_LOG", "warn")).init();
    run(CommandLine::of_process()).unwrap_or_else(|error| {
        complain(format!("{error:#}"));
        ExitCode::from(UNUSABLE)
    })
}

fn run(CommandLine { command, mut image_and_arguments, vm, reports }: CommandLine) -> Result<ExitCode> {
    signals::survive_file_size_limit()?;
    match command {
        None => {
            let image = Some(image_and_arguments.remove(0).into());
            window::run(Launch {
                image,
                image_arguments: image_and_arguments,
                plugins: Vec::new(),
                vm,
                reports,
            })
        }
        Some(Command::Diff(args)) => args.run().map(|()| ExitCode::SUCCESS),
        Some(Command::Eval(args)) => eval::run(args, vm),
        Some(Command::Repl(args)) => repl::run(args, vm),
        Some(Command::Bench(args)) => bench(&args, &vm),
        Some(Command::Inspect { image }) => inspect::run(&image, &vm),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "simoun", &mut script);
            Stdout.write_all(&script)?;
            Ok(ExitCode::SUCCESS)
        }
        Some(Command::Manual { folder }) => {
            clap_mangen::generate_to(CommandLine::command(), &folder)
                .with_context(|| format!("cannot write to {}", folder.display()))?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn bench(args: &simoun_benchmarks::Args, vm: &VmArgs) -> Result<ExitCode> {
    let bootstrap = |script: &str| Ok(simoun_kernel::bootstrap(&[script])?);
    let passed =
        simoun_benchmarks::run(args, &std::env::current_exe()?, &vm.spelled_out(), &bootstrap, &mut Stdout)?;
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn complain(message: impl Display) {
    simoun_vm::report(format_args!("simoun: {message}\n"));
}
