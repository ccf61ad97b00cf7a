//! Runs one VM, from loading its image to the exit status.

use std::ffi::OsString;
use std::process::ExitCode;
use std::thread;

use anyhow::{Context, Result};
use simoun_host::budget::Part;
use simoun_vm::plugin::{Plugin, Proxy};
use simoun_vm::{Ending, Vm};

use crate::args::{Reports, VmArgs};
use crate::images::Image;
use crate::pharo::{self, Pharo};
use crate::signals::Signals;
use crate::{crashes, stats};

const FAILURE: u8 = 1;

pub struct Launch {
    pub image: Image,
    pub image_arguments: Vec<OsString>,
    /// Besides the usual ones.
    pub plugins: Vec<Plugin>,
    pub vm: VmArgs,
    pub reports: Reports,
}

impl Launch {
    /// The VM gets a thread of its own, because a window needs the main one. `prepare` runs there,
    /// before the image does.
    pub fn run(
        self,
        prepare: impl FnOnce(&mut Proxy, &Signals) -> Result<()> + Send + 'static,
    ) -> Result<ExitCode> {
        let thread = thread::Builder::new().name("vm".into()).stack_size(Part::DeepStack.bytes());
        let vm = thread.spawn(move || self.run_here(prepare))?;
        vm.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn run_here(self, prepare: impl FnOnce(&mut Proxy, &Signals) -> Result<()>) -> Result<ExitCode> {
        let Image { heap, path, pharo } = self.image;
        let mut options = self.vm.options(path, self.image_arguments);
        options.inlines_full_closures = pharo == Pharo::ForOwnVm;
        let plugins = [pharo::plugins_for(pharo), self.plugins].concat();
        // The process ends with the VM, and the system frees a heap faster than dropping it would.
        let vm = Box::leak(Vm::new(heap, plugins, options).context("cannot start the VM")?);
        let vm = if self.vm.no_handlers { vm } else { crashes::report(vm, self.reports.clone())? };
        let signals = Signals::forward_to(vm.proxy().signaller().clone(), !self.vm.no_handlers)?;
        if self.vm.no_sound {
            simoun_plugins::sound::mute(vm.proxy());
        }
        prepare(vm.proxy(), &signals)?;
        self.reports.profile.start(vm, self.reports.stats.is_some())?;

        let mut status = match vm.run() {
            Ending::Quit(status) => status as u8,
            Ending::Terminated => signals.exit_status(),
            Ending::Fault(report) => {
                crate::complain(report.trim_end());
                FAILURE
            }
        };
        simoun_plugins::signal_children_on_exit(vm.proxy());
        if !simoun_plugins::close_files(vm.proxy()) {
            status = FAILURE;
        }
        if simoun_host::forking::is_copy() {
            std::process::exit(status.into());
        }
        self.reports.write(vm).map(|()| status.into())
    }
}

impl Reports {
    /// Stops the profiler, and writes what it recorded.
    pub fn write(&self, vm: &mut Vm) -> Result<()> {
        let Some(recording) = vm.stop_profiling() else { return Ok(()) };
        let stats = self.stats.iter().try_for_each(|file| stats::write(vm, &recording, file));
        self.profile.write(vm.proxy(), &recording).and(stats)
    }
}
