//! Reading and writing image files.

mod header;
mod read;
mod spur;
mod write;

use std::io::{BufWriter, Read, Seek, Write};
use std::path::Path;

pub use header::Settings;

use crate::Heap;

/// Why a file cannot be run. Each reads as the end of "IMAGE: ...".
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("this is {0}, not a Smalltalk image")]
    NotAnImage(&'static str),
    #[error("image format {0} ({1}) is not supported")]
    UnsupportedFormat(u32, &'static str),
    #[error("the image is truncated: it has {actual} bytes of {expected}")]
    Truncated { expected: u64, actual: u64 },
    #[error("the image needs {needed} bytes, and the heap is limited to {limit}")]
    TooLarge { needed: u64, limit: usize },
    #[error("the image is damaged: {0}")]
    Damaged(String),
}

/// Loads and checks an image, into a heap that may grow to `limit` bytes.
pub fn read(mut file: impl Read + Seek, limit: usize) -> Result<Heap, LoadError> {
    let header = header::FileHeader::read(&mut file)?;
    read::load(&mut file, &header, limit)
}

/// The heap must have just been collected in full, and hold no context that is still in a frame.
pub fn write(heap: &Heap, out: &mut impl Write) -> std::io::Result<()> {
    write::store(heap, out)
}

/// Replaces the file at `path`, or at the end of its symlinks, whole or not at all.
pub fn save(heap: &Heap, path: &Path) -> std::io::Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    let mut builder = tempfile::Builder::new();
    builder.prefix(".simoun-").suffix(".tmp");
    // The umask applies to these, as it would to any new file.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let temporary = builder.tempfile_in(folder)?;
    if let Ok(old) = path.metadata() {
        // Renaming would get round the protection of a read-only file.
        std::fs::OpenOptions::new().write(true).open(&path)?;
        temporary.as_file().set_permissions(old.permissions())?;
    }
    let mut out = BufWriter::with_capacity(1 << 20, temporary.as_file());
    write(heap, &mut out)?;
    out.into_inner()?.sync_all()?;
    temporary.persist(&path)?;
    // The image is in place now, so a folder that cannot be synced is no reason to report failure.
    _ = std::fs::File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}
