//! What is written out after a crash, before the process dies.

use anyhow::{Context, Result};
use simoun_vm::{Interrupted, PrimitiveName, Vm, report_crashes};

use crate::args::Reports;

pub fn report(vm: &'static mut Vm, reports: Reports) -> Result<&'static mut Vm> {
    let write_reports = move |vm: &mut Vm, interrupted: &Interrupted| {
        // Samples are named from objects, which a collection may have half moved.
        if !interrupted.is_collecting {
            reports.write(vm).unwrap_or_else(|error| crate::complain(format!("{error:#}")));
        }
    };
    report_crashes(vm, vec![Box::new(write_files), Box::new(write_reports)])
        .context("cannot watch for crashes")
}

/// A file's buffer can be trusted unless a primitive was changing it.
fn write_files(vm: &mut Vm, interrupted: &Interrupted) {
    if !matches!(&interrupted.primitive, Some(PrimitiveName::Named { module, .. }) if module == "FilePlugin")
    {
        simoun_plugins::close_files(vm.proxy());
    }
}
