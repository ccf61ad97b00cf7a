//! Bootstraps the built-in image, which the command embeds.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    // Cargo also runs this again whenever the kernel changes.
    println!("cargo::rerun-if-changed=build.rs");
    let image = simoun_kernel::bootstrap(&[]).map_err(|error| error.to_string())?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("built-in.image"), image)?)
}
