//! Runs an image in a window, unless it was asked to run without one.

use std::process::ExitCode;

use anyhow::{Result, anyhow};

use crate::launch::Launch;

pub fn run(launch: Launch) -> Result<ExitCode> {
    if launch.vm.headless { launch.run(|_, _| Ok(())) } else { run_in_window(launch) }
}

#[cfg(feature = "window")]
fn run_in_window(launch: Launch) -> Result<ExitCode> {
    use anyhow::Context;

    match simoun_plugins::window::Desktop::connect() {
        Ok(desktop) => desktop
            .serve(|link| launch.run(|vm, _| link.attach(vm).map_err(no_window)))
            .context("the window failed")?,
        // An image that cannot be used is reported first.
        Err(cause) => launch.run(|_, _| Err(no_window(cause))),
    }
}

#[cfg(not(feature = "window"))]
fn run_in_window(launch: Launch) -> Result<ExitCode> {
    launch.run(|_, _| Err(no_window("this build lacks the `window` feature")))
}

fn no_window(cause: impl std::fmt::Display) -> anyhow::Error {
    anyhow!("cannot open a window: {cause}\nTo run without one, use --headless.")
}
