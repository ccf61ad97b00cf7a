//! What the process has from whoever started it, and the options that change that.
#![allow(unsafe_code)]

use std::env;
use std::path::absolute;

use anyhow::{Context, Result};

use crate::args::VmArgs;

/// Must be called before any thread is started.
pub fn prepare(vm: &VmArgs) -> Result<()> {
    if let Some(folder) = &vm.working_directory {
        env::set_current_dir(folder).with_context(|| format!("cannot change to {}", folder.display()))?;
    }
    let plugins = vm.plugins.as_ref().map(absolute).transpose()?;
    // SAFETY: there is no other thread yet that could be reading the environment.
    unsafe {
        // These reach the libraries that the image calls too, such as the one that draws Pharo's window.
        if let Some(display) = &vm.display {
            env::set_var("DISPLAY", display);
            env::remove_var("WAYLAND_DISPLAY");
        }
        if let Some(folder) = plugins {
            env::set_var("SQUEAK_PLUGINS", folder);
        }
    }
    Ok(())
}
