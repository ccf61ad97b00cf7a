//! Writing a profile to a file and reading one back, in the format that the file's name asks for.

mod firefox;
mod flamegraph;
mod folded;
mod pprof;
mod svg;
mod table;
mod tree;

use std::io::{BufRead, Error, ErrorKind, Result, Write};
use std::path::{Path, PathBuf};

use crate::comparison::Comparison;
use crate::{Profile, Unit, View};

/// The most that a profile which is read may weigh. It leaves room to add and scale weights.
const HEAVIEST: u64 = 1 << 56;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Flamegraph,
    Folded,
    Pprof,
    Table,
    Timeline,
}

impl Format {
    pub fn of(path: &Path) -> Result<Format> {
        let name = path.to_string_lossy();
        [
            (".svg", Format::Flamegraph),
            (".folded", Format::Folded),
            (".pb.gz", Format::Pprof),
            (".json", Format::Timeline),
            (".txt", Format::Table),
        ]
        .into_iter()
        .find_map(|(ending, format)| name.ends_with(ending).then_some(format))
        .or((name == "-").then_some(Format::Table))
        .ok_or_else(|| unsuitable("a profile's name ends in .svg, .folded, .pb.gz, .json or .txt, or is -"))
    }

    /// A timeline has everything, because its viewer has views of its own.
    pub fn render(self, profile: &Profile, view: &View) -> Result<Vec<u8>> {
        match self {
            Format::Flamegraph => flamegraph::render(profile, view).map(String::into_bytes),
            Format::Folded => Ok(folded::render(profile, view).into_bytes()),
            Format::Pprof => pprof::render(profile, view),
            Format::Table => Ok(table::render(profile, view).into_bytes()),
            Format::Timeline => firefox::render(profile),
        }
    }

    /// Of an earlier profile and a later one.
    pub fn render_difference(self, profiles: [&Profile; 2], view: &View) -> Result<String> {
        if let [Unit::Bytes, Unit::Samples(_)] | [Unit::Samples(_), Unit::Bytes] = profiles.map(|it| it.unit)
        {
            return Err(unsuitable("one profile is of time, and the other of allocations"));
        }
        match self {
            Format::Flamegraph => flamegraph::difference(&Comparison::new(profiles, view), view),
            Format::Table => Ok(table::difference(&Comparison::new(profiles, view))),
            _ => Err(unsuitable("a difference is written as .svg or .txt")),
        }
    }

    pub fn read(self, input: impl BufRead) -> Result<Profile> {
        match self {
            Format::Folded => folded::read(input),
            Format::Pprof => pprof::read(input),
            Format::Timeline => firefox::read(input),
            _ => Err(unsuitable("only a profile that was saved as .folded, .pb.gz or .json can be read")),
        }
    }
}

fn unsuitable(why: &str) -> Error {
    Error::new(ErrorKind::InvalidInput, why)
}

fn damaged() -> Error {
    Error::new(ErrorKind::InvalidData, "its tables do not fit together")
}

fn measure(unit: Unit) -> &'static str {
    match unit {
        Unit::Samples(_) => "Time",
        Unit::Bytes => "Allocated",
        Unit::Unknown => "Count",
    }
}

fn title(profile: &Profile, view: &View) -> String {
    let busy: u64 = view.busy_stacks(profile).map(|(_, weight)| weight).sum();
    let idle = view.stacks(profile).map(|(_, weight)| weight).sum::<u64>() - busy;
    let mut title = format!("{}: {}", measure(profile.unit), profile.unit.amount(busy));
    title.extend((idle > 0).then(|| format!(", and {} idle", profile.unit.amount(idle))));
    title.extend(
        (busy + idle < profile.total()).then(|| format!(", out of {}", profile.unit.amount(profile.total()))),
    );
    title
}

fn title_of_difference(comparison: &Comparison) -> String {
    let [before, after] = comparison.all.map(|weight| comparison.unit.amount(weight));
    format!("{}: {before} before, {after} after", measure(comparison.unit))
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

    pub fn is_timeline(&self) -> bool {
        Format::of(&self.0).is_ok_and(|format| format == Format::Timeline)
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        if self.is_stderr() { std::io::stderr().write_all(bytes) } else { std::fs::write(&self.0, bytes) }
    }

    pub fn write_profile(&self, profile: &Profile, view: &View) -> Result<()> {
        self.write(&Format::of(&self.0)?.render(profile, view)?)
    }
}
