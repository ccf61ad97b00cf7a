//! Saving to a path. Whenever the save stops, the file holds the old image or the new one, whole.

mod background;
mod in_place;
mod replacement;

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use rustix::fs::{FlockOperation, fcntl_lock};

use crate::Heap;
use replacement::Replacement;

/// Writing in larger pieces than this gains nothing.
const BUFFER_BYTES: usize = 256 << 10;

/// Opens an image for loading, once no save is rewriting it, and clears up after a save that was killed.
pub fn open(path: &Path) -> io::Result<File> {
    let file = File::open(path)?;
    // A file system without locks still has images to load.
    _ = fcntl_lock(&file, FlockOperation::LockShared);
    replacement::remove_abandoned(path);
    Ok(file)
}

/// Saves at `path`, or at the end of its symbolic links. The usual way is to write a new file and
/// rename it. Where that would change more than the contents, or cannot be done, the file is rewritten.
pub fn save(heap: &Heap, path: &Path) -> io::Result<()> {
    let path = &link_target(path)?;
    let old = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let new = Replacement::for_new_file(path)?;
            new.fill(heap)?;
            return new.rename();
        }
        Ok(metadata) if !metadata.is_file() => return Err(io::Error::other("it is not a regular file")),
        // This also keeps a read-only file safe from the renaming.
        _ => File::options().read(true).write(true).open(path)?,
    };
    if let Some(new) = Replacement::like(&old, path) {
        new.fill(heap)?;
        // Only trying tells that the file is a mount point.
        if new.rename().is_ok() {
            return Ok(());
        }
    }
    in_place::save(heap, old)
}

/// The file need not exist yet.
fn link_target(path: &Path) -> io::Result<PathBuf> {
    match path.canonicalize() {
        Err(error) if error.kind() == ErrorKind::NotFound => match path.read_link() {
            Ok(target) => link_target(&path.with_file_name("").join(target)),
            Err(_) => std::path::absolute(path),
        },
        resolved => resolved,
    }
}

/// Some file systems report a failed write only when a descriptor is closed, which dropping ignores.
fn close(file: File) -> io::Result<()> {
    Ok(nix::unistd::close(file)?)
}
