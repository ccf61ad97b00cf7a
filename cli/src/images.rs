//! Loading an image file, or the built-in image, into a heap of a suitable limit.

use std::fs::File;
use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result};
use simoun_image::Heap;
use simoun_image::file::{self, LoadError};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

const BUILT_IN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/built-in.image"));

/// Where the built-in image saves itself unless it is given another name.
pub const BUILT_IN_NAME: &str = "built-in.image";

pub fn load(path: Option<&Path>, max_heap: Option<usize>) -> Result<Heap> {
    let limit = max_heap.unwrap_or_else(default_heap_limit);
    match path {
        Some(path) => File::open(path)
            .map_err(LoadError::from)
            .and_then(|image| file::read(image, limit))
            .with_context(|| path.display().to_string()),
        None => file::read(Cursor::new(BUILT_IN), limit).context("cannot load the built-in image"),
    }
}

/// A runaway image should meet its low-space warning well before the host swaps or kills it.
fn default_heap_limit() -> usize {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
    );
    let memory = system.cgroup_limits().map_or(system.total_memory(), |container| container.total_memory);
    (memory / 2) as usize
}
