//! Bootstraps the built-in image, which the command embeds, and has the command export names to plugins.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

/// What plugins in C may link to. `plugins/src/external/exports.rs` defines them.
const EXPORTS: [&str; 6] = [
    "asyncFileAttach",
    "asyncFileClose",
    "signalSemaphoreWithIndex",
    "sqGetInterpreterProxy",
    "sqUnixAsyncFileSessionID",
    "success",
];

fn main() -> Result<(), Box<dyn Error>> {
    // Cargo also runs this again whenever the kernel changes.
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        for name in EXPORTS {
            println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={name}");
        }
    }
    let image = simoun_kernel::bootstrap(&[]).map_err(|error| error.to_string())?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("built-in.image"), image)?)
}
