//! The file in which Linux's `perf` looks for the names of generated code.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;

use super::Profiling;
use crate::code::Code;

pub struct PerfMap(File);

impl PerfMap {
    pub fn create(view: &Profiling) -> io::Result<PerfMap> {
        // The directory is everyone's, so an earlier file is removed rather than followed or reused.
        let path = format!("/tmp/perf-{}.map", std::process::id());
        _ = std::fs::remove_file(&path);
        let mut map = PerfMap(File::options().write(true).create_new(true).mode(0o600).open(path)?);
        let stubs = view.code.zone.stubs();
        map.add(stubs.start, stubs.len(), "(dispatch)")?;
        Ok(map)
    }

    pub fn note_code(&mut self, view: &Profiling, code: &Code) {
        if let Err(error) =
            self.add(code.start, code.instruction_bytes, &view.code.describe_code(view.heap, code))
        {
            log::warn!("cannot write the perf map: {error}");
        }
    }

    fn add(&mut self, start: usize, size: usize, name: &str) -> io::Result<()> {
        self.0.write_all(format!("{start:x} {size:x} {}\n", name.replace(char::is_control, " ")).as_bytes())
    }
}
