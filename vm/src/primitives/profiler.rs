//! Profiling from inside an image.

use simoun_image::Oop;
use simoun_profiler::export::{Destination, Format};

use crate::plugin::{Answer, Failure, Plugin, primitive};
use crate::runtime::Vm;

pub const PLUGIN: Plugin = Plugin {
    name: "ProfilerPlugin",
    named: &[
        ("primitiveRestartProfile", primitive!(restart)),
        ("primitiveOpenProfile", primitive!(open)),
        ("primitiveCloseProfile", primitive!(close)),
        ("primitiveWriteRetainers", primitive!(write_retainers)),
    ],
    numbered: &[],
};

fn restart(vm: &mut Vm, _: Oop) -> Answer<()> {
    vm.profiling().restart_profile();
    Ok(())
}

/// Answers the number to close it by. Fails unless the file can be written, in a known format.
fn open(vm: &mut Vm, _: Oop, path: Oop) -> Answer<u32> {
    let path = vm.heap.text(path).ok_or(Failure::BadArgument)?;
    vm.sandbox.check_path(path.as_ref())?;
    Format::of(path.as_ref()).map_err(|_| Failure::BadArgument)?;
    let opened =
        Destination::new(path.as_ref()).and_then(|destination| vm.profiling().open_excerpt(destination));
    opened.map_err(|_| Failure::OperationFailed)
}

fn close(vm: &mut Vm, _: Oop, number: u32) -> Answer<()> {
    vm.profiling().close_excerpt(number).map_err(|_| Failure::OperationFailed)
}

fn write_retainers(vm: &mut Vm, _: Oop, path: Oop) -> Answer<()> {
    let path = vm.heap.text(path).ok_or(Failure::BadArgument)?;
    vm.sandbox.check_path(path.as_ref())?;
    let destination = Destination::new(path.as_ref()).map_err(|_| Failure::OperationFailed)?;
    destination.write(vm.memory().survey().report().as_bytes()).map_err(|_| Failure::OperationFailed)
}
