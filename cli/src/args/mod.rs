//! The command line.

mod spellings;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use simoun_profiler::export::Destination;
use simoun_vm::{JitMode, Options, Technique};

use crate::profile::{self, ProfileArgs};
use crate::saved::{DiffArgs, DrawArgs, RetainersArgs};

const AFTER_HELP: &str = "\
The options of Cog and of the Pharo VM are taken too, with one dash or two: -vm-display-null,
-vm-sound-pulse, -encoding UTF-8, -maxoldspace 2g and the rest.

SIMOUN_LOG=debug logs what is picked, compiled and invalidated, and why.";

/// Runs Squeak, Cuis and Pharo images.
#[derive(Parser, Debug)]
#[command(name = "simoun", version, arg_required_else_help = true, subcommand_negates_reqs = true)]
#[command(
    override_usage = "simoun [OPTIONS] <IMAGE> [ARGS]...\n       simoun [OPTIONS] <SCRIPT.st> [ARGS]...\n       simoun <COMMAND> [OPTIONS]"
)]
#[command(args_override_self = true, disable_help_subcommand = true)]
#[command(after_help = AFTER_HELP)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Option<Command>,

    /// The image or the script to run, then the arguments that it is given
    #[arg(value_hint = clap::ValueHint::FilePath)]
    #[arg(value_names = ["IMAGE", "ARGS"], num_args = 1.., required = true, trailing_var_arg = true)]
    pub image_and_arguments: Vec<OsString>,

    /// Run the script in this image instead of the built-in one; its files are left unchanged
    #[arg(long, value_name = "IMAGE", id = "script_image")]
    pub image: Option<PathBuf>,

    #[command(flatten)]
    pub vm: VmArgs,

    #[command(flatten)]
    pub reports: Reports,
}

#[derive(Subcommand, Debug)]
pub enum Command {
    /// Evaluate Smalltalk and print the value
    Eval(EvalArgs),
    /// Read, evaluate and print, in a loop
    Repl(SessionArgs),
    /// Time workloads against the interpreter and other VMs
    Bench(simoun_benchmarks::Args),
    /// Show an image's format, sizes, largest classes and missing primitives
    Inspect { image: PathBuf },
    /// Show which objects of an image retain the most memory, and the way to each
    Retainers(RetainersArgs),
    /// Write a saved profile in another format or view
    Draw(DrawArgs),
    /// Show what grew and shrank between two profiles, or between two images
    Diff(DiffArgs),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a folder
    #[command(hide = true)]
    Manual { folder: PathBuf },
}

#[derive(Args, Debug)]
#[command(group = clap::ArgGroup::new("source").required(true).multiple(true))]
pub struct EvalArgs {
    /// Statements to evaluate; - reads them from stdin
    #[arg(value_name = "EXPR", group = "source", allow_hyphen_values = true)]
    pub expression: Option<OsString>,

    /// Evaluate a file of statements or chunks; - is stdin
    #[arg(short, long, group = "source")]
    pub file: Option<PathBuf>,

    /// For `Smalltalk scriptArguments`; put -- before any that starts with a dash
    #[arg(value_name = "ARGS")]
    pub arguments: Vec<OsString>,

    #[command(flatten)]
    pub session: SessionArgs,
}

#[derive(Args, Debug)]
pub struct SessionArgs {
    /// Evaluate in this image instead of the built-in one; its files are left unchanged
    #[arg(long)]
    pub image: Option<PathBuf>,

    #[command(flatten)]
    pub reports: Reports,
}

/// What is written when the VM stops.
#[derive(Args, Clone, Debug, Default, PartialEq)]
pub struct Reports {
    /// Write counts and times on exit, as JSON; - prints a table on stderr
    #[arg(long, value_name = "FILE", value_parser = profile::any_file())]
    pub stats: Option<Destination>,

    #[command(flatten)]
    pub profile: ProfileArgs,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "VM options")]
pub struct VmArgs {
    /// Open no window
    #[arg(long, global = true)]
    pub headless: bool,

    /// Play no sound
    #[arg(long, global = true)]
    pub no_sound: bool,

    /// Open a window even for Pharo, which has none by default
    #[arg(long, global = true)]
    pub interactive: bool,

    /// Fill the screen with the window
    #[arg(long, global = true)]
    pub full_screen: bool,

    /// The window's title
    #[arg(long, global = true, value_name = "TEXT")]
    pub title: Option<String>,

    /// Open the window on this X11 display
    #[arg(long, global = true, value_name = "NAME")]
    pub display: Option<OsString>,

    /// Look here too for the libraries that the image calls
    #[arg(long, global = true, value_name = "FOLDER")]
    pub plugins: Option<PathBuf>,

    /// Change to this folder first
    #[arg(long, global = true, value_name = "FOLDER")]
    pub working_directory: Option<PathBuf>,

    /// Leave crashes, SIGUSR1, SIGUSR2 and SIGURG to the system or a debugger
    #[arg(long, global = true)]
    pub no_handlers: bool,

    /// When methods are compiled
    #[arg(long, global = true, value_name = "MODE", default_value = "on")]
    jit: Jit,

    /// The heap's limit, such as 512M or 4G [default: half of the machine's or container's memory]
    #[arg(long, global = true, value_name = "SIZE", value_parser = heap_size)]
    pub max_heap: Option<usize>,

    /// Make rare events common, to find bugs in the VM
    #[arg(long, global = true, value_name = "WHAT", value_delimiter = ',')]
    stress: Vec<Stress>,

    /// Never compile or inline this method; may be repeated
    #[arg(long, global = true, value_name = "Class>>selector", value_parser = method_name)]
    interpret: Vec<String>,

    /// Print this method's IR and machine code when it is compiled; may be repeated
    #[arg(long, global = true, value_name = "Class>>selector", value_parser = method_name)]
    print_code: Vec<String>,

    /// Optimise only the first N times, to bisect to a miscompiled method
    #[arg(long, global = true, value_name = "N")]
    optimise_limit: Option<u64>,

    /// Optimise without these techniques, to bisect to a faulty one
    #[arg(long, global = true, value_name = "TECHNIQUE", value_delimiter = ',')]
    optimise_without: Vec<Technique>,

    /// The words before the image, which it may ask for.
    #[arg(skip)]
    pub words: Vec<OsString>,
}

#[derive(ValueEnum, Clone, Copy, Debug)]
enum Jit {
    /// Compile what the profiler finds hot, and optimise what stays hot
    On,
    /// The first tier only
    Quick,
    /// Compile and optimise almost at once, synchronously and repeatably
    Eager,
    /// Interpret only
    Off,
}

#[derive(ValueEnum, Clone, Copy, Debug, PartialEq)]
enum Stress {
    /// Collect very often, poison freed memory and verify the heap
    Gc,
    /// Start marking old space again as soon as it has been marked
    Marking,
    /// Fail the guards of optimised code very often
    Deopt,
}

impl CommandLine {
    /// Ends the process, with help or an error, unless its arguments ask for something to be run.
    pub fn of_process() -> CommandLine {
        let mut words: Vec<OsString> = std::env::args_os().collect();
        let mut command = CommandLine::command();
        command.build();
        let ours = spellings::translate(&command, words.get(1..).unwrap_or_default())
            .unwrap_or_else(|mistake| command.error(ErrorKind::UnknownArgument, mistake).exit());
        let matches = command.get_matches_from(words.iter().take(1).chain(&ours));
        let mut line = CommandLine::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        if line.command.is_some() && (line.reports != Reports::default() || line.image.is_some()) {
            let message = "--image, --stats and --profile go after the command's name";
            CommandLine::command().error(ErrorKind::ArgumentConflict, message).exit();
        }
        // The image gets its arguments as they were typed, even those that Cog would have known.
        line.image_and_arguments = words.split_off(words.len() - line.image_and_arguments.len());
        if line.command.is_none() {
            line.vm.words = words.split_off(1);
        }
        line
    }
}

impl VmArgs {
    pub fn options(&self, image_path: PathBuf, image_arguments: Vec<OsString>) -> Options {
        Options {
            image_path,
            image_arguments,
            vm_arguments: self.words.clone(),
            jit: match self.jit {
                Jit::On => JitMode::On,
                Jit::Quick => JitMode::Quick,
                Jit::Eager => JitMode::Eager,
                Jit::Off => JitMode::Off,
            },
            stress_gc: self.stress.contains(&Stress::Gc),
            stress_marking: self.stress.contains(&Stress::Marking),
            stress_deopt: self.stress.contains(&Stress::Deopt),
            interpreted: self.interpret.clone(),
            printed: self.print_code.clone(),
            optimise_limit: self.optimise_limit,
            without: self.optimise_without.clone(),
            ..Options::default()
        }
    }

    /// The same options for another `simoun` process, each as `--name=value`.
    pub fn spelled_out(&self) -> Vec<String> {
        let mut words = vec![format!("--jit={}", name_of(self.jit))];
        words.extend(self.max_heap.map(|size| format!("--max-heap={size}")));
        words.extend(self.stress.iter().map(|&stress| format!("--stress={}", name_of(stress))));
        words.extend(self.interpret.iter().map(|method| format!("--interpret={method}")));
        words.extend(self.print_code.iter().map(|method| format!("--print-code={method}")));
        words.extend(self.optimise_limit.map(|limit| format!("--optimise-limit={limit}")));
        words.extend(self.optimise_without.iter().map(|it| format!("--optimise-without={}", it.name())));
        words
    }
}

fn name_of(value: impl ValueEnum) -> String {
    value.to_possible_value().expect("no value is skipped").get_name().to_owned()
}

fn heap_size(text: &str) -> Result<usize, &'static str> {
    /// A heap reserves twice its limit, and a process has 128T of addresses.
    const LARGEST: u64 = 16 << 40;
    match parse_size::Config::new().with_binary().parse_size(text) {
        Ok(bytes @ ..=LARGEST) => Ok(bytes as usize),
        _ => Err("expected a size such as 512M or 4G, and at most 16T"),
    }
}

pub fn method_name(text: &str) -> Result<String, &'static str> {
    text.contains(">>")
        .then(|| text.to_owned())
        .ok_or("expected a name such as 'Integer>>benchFib', in quotes")
}
