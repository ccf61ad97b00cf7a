//! Loading an image file, or the built-in image, into a heap of a suitable limit.

use std::io::Cursor;
use std::path::{Path, PathBuf, absolute};

use anyhow::{Context, Result};
use simoun_image::Heap;
use simoun_image::file::{self, LoadError};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::pharo::Pharo;

const BUILT_IN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/built-in.image"));

/// Where the built-in image saves itself unless it is given another name.
const BUILT_IN_NAME: &str = "built-in.image";

pub struct Image {
    pub heap: Heap,
    /// Absolute and without symbolic links, so that the image finds the files that are beside it.
    pub path: PathBuf,
    pub pharo: Pharo,
}

/// `None` is the built-in image.
pub fn load(name: Option<&Path>, max_heap: Option<usize>) -> Result<Image> {
    let limit = max_heap.unwrap_or_else(default_heap_limit);
    let Some(name) = name.map(with_suffix) else {
        let heap = file::read(Cursor::new(BUILT_IN), limit).context("cannot load the built-in image")?;
        return Ok(Image { heap, path: absolute(BUILT_IN_NAME)?, pharo: Pharo::No });
    };
    let read = || -> Result<Image, LoadError> {
        let path = name.canonicalize()?;
        let heap = file::read(file::open(&path)?, limit)?;
        Ok(Image { pharo: Pharo::of(&heap), heap, path })
    };
    read().with_context(|| name.display().to_string())
}

/// A class without instances may not be in the table, but its metaclass is.
pub fn class_names(heap: &Heap) -> impl Iterator<Item = String> {
    let classes = heap.class_table().iter().filter_map(|&metaclass| heap.sole_instance(metaclass));
    classes.map(|class| heap.class_name(class))
}

/// The `.image` may be left off.
fn with_suffix(name: &Path) -> PathBuf {
    let longer = name.with_added_extension("image");
    if !name.is_file() && longer.is_file() { longer } else { name.into() }
}

/// A runaway image should meet its low-space warning well before the host swaps or kills it.
fn default_heap_limit() -> usize {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
    );
    let memory = system.cgroup_limits().map_or(system.total_memory(), |container| container.total_memory);
    (memory / 2) as usize
}
