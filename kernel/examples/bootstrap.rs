//! Writes the built-in image to a file, with any sources compiled in: `bootstrap IMAGE [SOURCE...]`.

use std::error::Error;
use std::process::ExitCode;

fn write_image() -> Result<(), Box<dyn Error>> {
    let mut paths = std::env::args_os().skip(1);
    let image = paths.next().ok_or("usage: bootstrap IMAGE [SOURCE...]")?;
    let sources = paths.map(std::fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
    let sources: Vec<&str> = sources.iter().map(String::as_str).collect();
    Ok(std::fs::write(image, simoun_kernel::bootstrap(&sources)?)?)
}

fn main() -> ExitCode {
    write_image().inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
