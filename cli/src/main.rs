//! The `simoun` command.

mod args;
mod crashes;
mod environment;
mod eval;
mod evaluator;
mod failing;
mod images;
mod inspect;
mod launch;
mod output;
mod pharo;
mod profile;
mod repl;
mod saved;
mod signals;
mod stats;
mod window;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;
use simoun_image::file::Settings;

use args::{Command, CommandLine, Reports, SessionArgs, VmArgs};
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

fn run(CommandLine { command, image_and_arguments, image, vm, reports }: CommandLine) -> Result<ExitCode> {
    simoun_host::budget::adopt()?;
    environment::prepare(&vm)?;
    signals::survive_failed_writes()?;
    match command {
        None if image.is_some() || eval::is_script(image_and_arguments[0].as_ref()) => {
            eval::run_script(image_and_arguments, SessionArgs { image, reports }, vm)
        }
        None => run_image(image_and_arguments, vm, reports),
        Some(Command::Diff(args)) => args.run(&vm).map(|()| ExitCode::SUCCESS),
        Some(Command::Draw(args)) => args.run().map(|()| ExitCode::SUCCESS),
        Some(Command::Retainers(args)) => args.run(&vm).map(|()| ExitCode::SUCCESS),
        Some(Command::Eval(args)) => eval::run(args, vm),
        Some(Command::Repl(args)) => repl::run(args, vm),
        Some(Command::Bench(args)) => bench(args, &vm),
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

fn run_image(mut image_arguments: Vec<OsString>, mut vm: VmArgs, reports: Reports) -> Result<ExitCode> {
    let mut image = images::load(Some(image_arguments.remove(0).as_ref()), vm.max_heap)?;
    pharo::adapt(image.pharo, &mut vm, &mut image_arguments);
    // Images look for this word, and then quit on an error rather than open a debugger.
    vm.words.extend(vm.headless.then(|| "-vm-display-null".into()));
    if vm.full_screen {
        image.heap.settings.flags |= Settings::FULL_SCREEN;
    }
    window::run(Launch { image, image_arguments, plugins: Vec::new(), vm, reports })
}

fn bench(mut args: simoun_benchmarks::Args, vm: &VmArgs) -> Result<ExitCode> {
    // The list and a script can be printed without the image being there.
    if let Some(Ok(image)) = args.image.as_deref().map(|name| images::load(Some(name), vm.max_heap)) {
        args.family = evaluator::Dialect::of(&image.heap).map(|dialect| dialect.host);
        args.image = Some(image.path);
    }
    let bootstrap = |script: &str| Ok(simoun_kernel::bootstrap(&[script])?);
    let passed =
        simoun_benchmarks::run(&args, &std::env::current_exe()?, &vm.spelled_out(), &bootstrap, &mut Stdout)?;
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn complain(message: impl Display) {
    simoun_vm::report(format_args!("simoun: {message}\n"));
}
