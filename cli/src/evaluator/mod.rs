//! Evaluating scripts with an image's own compiler.
//!
//! When the image first has nothing to do, the VM forks a process that has its compiler evaluate one
//! do-it. That installs `driver.st` and the image's [`dialect`], and runs the driver, which fetches
//! its work and hands back results through the one primitive in `requests`.

mod dialect;
mod requests;
pub mod script;
mod unattended;

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::ExitCode;
use std::sync::mpsc::Sender;

use anyhow::{Context, Result};
use simoun_vm::plugin::{Ending, Proxy, Root};

use crate::args::{SessionArgs, VmArgs};
use crate::launch::Launch;
use crate::signals::Signals;
pub use dialect::Dialect;
use script::Step;

#[derive(Default)]
struct Session {
    dialect: Option<&'static Dialect>,
    /// The semaphore that the driver waits on, once it is running.
    wake: Option<Root>,
    /// How often the image has asked for input before that.
    early_polls: u32,
    /// A script that the driver has not begun.
    submitted: Option<String>,
    steps: VecDeque<Step>,
    /// The steps of this script that the driver has been given. The last is under way.
    begun: Vec<Step>,
    arguments: Vec<OsString>,
    /// The script's value is not printed.
    is_quiet: bool,
    /// A script has been taken, so the image's start-up is over.
    has_started: bool,
    is_interrupted: bool,
    has_answered: bool,
    /// Hears whenever the driver is ready for a script. Without it, the first script ends the run.
    console: Option<Sender<()>>,
}

/// Starts the image with a driver. `prepare` arranges for scripts to be submitted.
pub fn run(
    SessionArgs { image, reports }: SessionArgs,
    mut vm: VmArgs,
    console: Option<Sender<()>>,
    prepare: impl FnOnce(&mut Proxy, &Signals) -> Result<()> + Send + 'static,
) -> Result<ExitCode> {
    let is_file = image.is_some();
    let image = crate::images::load(image.as_deref(), vm.max_heap)?;
    let image_arguments = crate::pharo::keep_running(image.pharo, &mut vm);
    let plugins = [requests::PLUGIN].into_iter().chain(is_file.then_some(unattended::PLUGIN)).collect();
    Launch { image, image_arguments, plugins, vm, reports }.run(move |vm, signals| {
        let dialect = Dialect::of(vm.heap()).filter(|dialect| vm.global_class(dialect.classes[0]).is_some());
        let dialect = dialect.with_context(|| {
            format!("{}: this image has no compiler that eval and repl can drive", vm.image_path().display())
        })?;
        if is_file {
            let changes = vm.image_path().with_extension("changes");
            let copy =
                scratch_copy(&changes).with_context(|| format!("cannot copy {}", changes.display()))?;
            simoun_plugins::stand_in_for(vm, &changes, copy);
        }
        *vm.state() = Session { dialect: Some(dialect), console, ..Session::default() };
        vm.when_idle(|vm| start_driver(vm, dialect));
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

fn start_driver(vm: &mut Proxy, dialect: &Dialect) {
    let source = vm.heap_mut().new_string(dialect.do_it().as_bytes());
    if let Some(compiler) = vm.global_class(dialect.classes[0]) {
        // Pharo has deprecated this message on the class side, where the others have it.
        let instance = vm.heap_mut().instantiate(compiler, 0);
        instance
            .into_iter()
            .chain([compiler])
            .find_map(|receiver| vm.fork_send(receiver, "evaluate:", &[source]));
    }
    // The driver does not wait until it is running, so by the next pause it has started or failed.
    vm.when_idle(|vm| {
        if vm.state::<Session>().wake.is_none() {
            let stacks = vm.all_backtraces();
            _ = vm.stop(Ending::Fault(format!("the image could not start the evaluator\n{stacks}")));
        }
    });
}

pub fn configure(vm: &mut Proxy, arguments: Vec<OsString>, prints_value: bool) {
    let session = vm.state::<Session>();
    (session.arguments, session.is_quiet) = (arguments, !prints_value);
}

pub fn submit(vm: &mut Proxy, script: String) {
    vm.state::<Session>().submitted = Some(script);
    wake_driver(vm);
}

/// Ends the evaluation that is under way, if one is.
pub fn interrupt(vm: &mut Proxy) {
    vm.state::<Session>().is_interrupted = true;
    wake_driver(vm);
}

fn wake_driver(vm: &mut Proxy) {
    if let Some(semaphore) = vm.held_by(|session: &Session| session.wake.as_ref()) {
        vm.signal(semaphore);
    }
}
