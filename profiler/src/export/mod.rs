//! Writing a profile to a file, in the format that the file's name asks for.

mod flamegraph;
mod folded;
mod pprof;
mod table;

use std::io::{Error, ErrorKind, Result, Write};
use std::path::{Path, PathBuf};

pub use flamegraph::difference;
pub use folded::read as read_folded;

use crate::Profile;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Flamegraph,
    Folded,
    Pprof,
    Table,
}

impl Format {
    pub fn of(path: &Path) -> Result<Format> {
        let name = path.to_string_lossy();
        [
            (".svg", Format::Flamegraph),
            (".folded", Format::Folded),
            (".pb.gz", Format::Pprof),
            (".txt", Format::Table),
        ]
        .into_iter()
        .find_map(|(ending, format)| name.ends_with(ending).then_some(format))
        .or((name == "-").then_some(Format::Table))
        .ok_or_else(|| {
            Error::new(
                ErrorKind::InvalidInput,
                "a profile's name ends in .svg, .folded, .pb.gz or .txt, or is -",
            )
        })
    }

    pub fn render(self, profile: &Profile) -> Result<Vec<u8>> {
        match self {
            Format::Flamegraph => flamegraph::render(profile).map(String::into_bytes),
            Format::Folded => Ok(folded::render(profile).into_bytes()),
            Format::Pprof => pprof::render(profile),
            Format::Table => Ok(table::render(profile).into_bytes()),
        }
    }
}

/// Where a report goes: a file, or stderr for `-`.
#[derive(Clone, Debug, PartialEq)]
pub struct Destination(pub PathBuf);

impl Destination {
    /// Fails now, rather than after the run, if the file cannot be written. The image may change
    /// the working directory meanwhile.
    pub fn new(path: &Path) -> Result<Destination> {
        if path == "-" {
            return Ok(Destination(path.into()));
        }
        let is_new = std::fs::symlink_metadata(path).is_err();
        std::fs::File::options().append(true).create(true).open(path)?;
        if is_new {
            std::fs::remove_file(path)?;
        }
        std::path::absolute(path).map(Destination)
    }

    pub fn is_stderr(&self) -> bool {
        self.0 == Path::new("-")
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        if self.is_stderr() { std::io::stderr().write_all(bytes) } else { std::fs::write(&self.0, bytes) }
    }

    pub fn write_profile(&self, profile: &Profile) -> Result<()> {
        self.write(&Format::of(&self.0)?.render(profile)?)
    }
}
