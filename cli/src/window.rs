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

    let desktop = simoun_plugins::window::Desktop::connect().map_err(no_window)?;
    let name = launch.image.path.file_name().unwrap_or_default().display();
    let title = launch.vm.title.clone().unwrap_or_else(|| format!("{name} - Simoun"));
    desktop
        .serve(|link| launch.run(|vm, _| link.attach(vm, title).map_err(no_window)))
        .context("the window failed")?
}

#[cfg(not(feature = "window"))]
fn run_in_window(_: Launch) -> Result<ExitCode> {
    Err(no_window("this build lacks the `window` feature"))
}

fn no_window(cause: impl std::fmt::Display) -> anyhow::Error {
    anyhow!("cannot open a window: {cause}\nTo run without one, use --headless.")
}
