//! Evaluating scripts with an image's own compiler.
//!
//! When the image first has nothing to do, the VM forks `Compiler evaluate:` with a driver: one of
//! `dialects/`, followed by `driver.st`. The driver fetches its work and hands back results through
//! the one primitive in `requests`.

mod requests;
pub mod script;

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::ExitCode;
use std::sync::mpsc::Sender;

use anyhow::{Context, Result};
use simoun_vm::{Ending, Vm};

use crate::args::{SessionArgs, VmArgs};
use crate::launch::Launch;
use crate::signals::Signals;
use script::Step;

/// What the driver needs to know of one family of images.
struct Dialect {
    /// Its source is for the images that have these classes.
    classes: &'static [&'static str],
    source: &'static str,
    is_whole_driver: bool,
    /// Whether its `evaluate` block takes a whole file in chunk format.
    reads_chunks: bool,
}

/// It has the source of a dialect put into it, unless that is a whole driver.
const DRIVER: &str = include_str!("driver.st");

const DIALECTS: &[Dialect] = &[
    Dialect {
        classes: &["Compiler", "Script", "ChunkReader"],
        source: include_str!("dialects/built-in.st"),
        is_whole_driver: false,
        reads_chunks: true,
    },
    Dialect {
        classes: &["Compiler", "CodePackage", "SyntaxErrorNotification"],
        source: include_str!("dialects/cuis.st"),
        is_whole_driver: false,
        reads_chunks: false,
    },
    Dialect {
        classes: &["Compiler", "BlockContext", "ClassCategoryReader"],
        source: include_str!("dialects/squeak.st"),
        is_whole_driver: true,
        reads_chunks: false,
    },
];

#[derive(Default)]
struct Session {
    dialect: Option<&'static Dialect>,
    /// Where `Vm::handles` has the semaphore that the driver waits on, once it is running.
    wake: Option<usize>,
    /// A script that the driver has not begun.
    submitted: Option<String>,
    steps: VecDeque<Step>,
    current: Option<Step>,
    is_interrupted: bool,
    has_answered: bool,
    /// Hears whenever the driver is ready for a script. Without it, the first script ends the run.
    console: Option<Sender<()>>,
}

/// Starts the image with a driver. `prepare` arranges for scripts to be submitted.
pub fn run(
    SessionArgs { image, reports }: SessionArgs,
    vm: VmArgs,
    console: Option<Sender<()>>,
    prepare: impl FnOnce(&mut Vm, &Signals) -> Result<()> + Send + 'static,
) -> Result<ExitCode> {
    let is_file = image.is_some();
    let image = crate::images::load(image.as_deref(), vm.max_heap)?;
    let plugins = [requests::PLUGIN].into_iter().chain(is_file.then_some(requests::NO_SAVING)).collect();
    Launch { image, image_arguments: Vec::new(), plugins, vm, reports }.run(move |vm, signals| {
        let has_classes =
            |dialect: &&Dialect| dialect.classes.iter().all(|name| vm.global_class(name).is_some());
        let dialect = DIALECTS.iter().find(has_classes).with_context(|| {
            format!("{}: this image has no compiler that eval and repl can drive", vm.image_path.display())
        })?;
        if is_file {
            let changes = vm.image_path.with_extension("changes");
            let copy =
                scratch_copy(&changes).with_context(|| format!("cannot copy {}", changes.display()))?;
            simoun_plugins::stand_in_for(vm, &changes, copy);
        }
        *vm.state() = Session { dialect: Some(dialect), console, ..Session::default() };
        vm.when_idle = Some(Box::new(|vm| start_driver(vm, dialect)));
        prepare(vm, signals)
    })
}

/// An image logs to its changes file from the start, and takes an unfinished log for a crash.
fn scratch_copy(path: &Path) -> io::Result<File> {
    let mut copy = tempfile::tempfile()?;
    match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        original => _ = io::copy(&mut original?, &mut copy)?,
    }
    Ok(copy)
}

fn start_driver(vm: &mut Vm, dialect: &Dialect) {
    let source = if dialect.is_whole_driver {
        dialect.source.into()
    } else {
        DRIVER.replace("\"DIALECT\"", dialect.source)
    };
    let source = vm.heap.new_string(source.as_bytes());
    if let Some(compiler) = vm.global_class("Compiler") {
        vm.fork_send(compiler, "evaluate:", &[source]);
    }
    // The driver does not wait until it is running, so by the next pause it has started or failed.
    vm.when_idle = Some(Box::new(|vm| {
        if vm.state::<Session>().wake.is_none() {
            let stacks = vm.all_backtraces();
            _ = vm.stop(Ending::Fault(format!("the image could not start the evaluator\n{stacks}")));
        }
    }));
}

pub fn submit(vm: &mut Vm, script: String) {
    vm.state::<Session>().submitted = Some(script);
    wake_driver(vm);
}

/// Ends the evaluation that is under way, if one is.
pub fn interrupt(vm: &mut Vm) {
    vm.state::<Session>().is_interrupted = true;
    wake_driver(vm);
}

fn wake_driver(vm: &mut Vm) {
    if let Some(handle) = vm.state::<Session>().wake {
        vm.signal(vm.heap.follow(vm.handles[handle]));
    }
}
