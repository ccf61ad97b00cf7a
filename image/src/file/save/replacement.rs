//! A new file beside the image, which takes the image's name once it is whole.
//!
//! Its own name follows from the image's, and whoever writes it holds its lock. So one that is not
//! locked was left by a kill, and the next load or save removes it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::hash::BuildHasher;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};

use rustc_hash::FxBuildHasher;
use rustix::fs::OFlags;
use xattr::FileExt;

use super::{BUFFER_BYTES, background, close};
use crate::Heap;

/// Each attempt that fails has waited for another save of the same image.
const ATTEMPTS: usize = 100;

pub struct Replacement<'a> {
    file: File,
    path: PathBuf,
    image: &'a Path,
}

impl<'a> Replacement<'a> {
    pub fn for_new_file(image: &'a Path) -> io::Result<Self> {
        // The umask applies, as it would to any new file.
        Self::create(image, 0o666)
    }

    /// `None` unless a new file can be all that `old` is: its only name, with its owner and attributes.
    pub fn like(old: &File, image: &'a Path) -> Option<Self> {
        let was = old.metadata().ok().filter(|was| was.nlink() == 1)?;
        let new = Self::create(image, 0o600).ok()?;
        let is = new.file.metadata().ok().filter(|is| (is.dev(), is.uid()) == (was.dev(), was.uid()))?;
        if is.gid() != was.gid() {
            fchown(&new.file, None, Some(was.gid())).ok()?;
        }
        copy_extended_attributes(old, &new.file).ok()?;
        new.file.set_permissions(was.permissions()).ok()?;
        Some(new)
    }

    fn create(image: &'a Path, mode: u32) -> io::Result<Self> {
        let path = path_beside(image);
        for _ in 0..ATTEMPTS {
            match File::options().write(true).create_new(true).mode(mode).open(&path) {
                Ok(file) => {
                    // Without locks, only a save of the same image at the same moment can disturb this one.
                    _ = file.lock();
                    if is_named(&file, &path) {
                        return Ok(Replacement { file, path, image });
                    }
                }
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    match remove_once_free(&path, |other| other.lock().or(Ok(()))) {
                        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                        _ => {}
                    }
                }
                Err(error) => return Err(error),
            }
        }
        Err(io::Error::other(format!("{} is always in use", path.display())))
    }

    pub fn fill(&self, heap: &Heap) -> io::Result<()> {
        let file = self.file.try_clone()?;
        background::write(&file, |out| {
            let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
            crate::file::write(heap, &mut out).and_then(|()| out.flush())
        })?;
        file.sync_all()?;
        close(file)
    }

    pub fn rename(self) -> io::Result<()> {
        if !is_named(&self.file, &self.path) {
            return Err(io::Error::other("its temporary file was removed"));
        }
        fs::rename(&self.path, self.image)?;
        // The image is in place now, so a folder that cannot be synced is no reason to report failure.
        _ = File::open(self.path.with_file_name("")).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

impl Drop for Replacement<'_> {
    fn drop(&mut self) {
        if is_named(&self.file, &self.path) {
            _ = fs::remove_file(&self.path);
        }
    }
}

pub fn remove_abandoned(image: &Path) {
    _ = remove_once_free(&path_beside(image), |other| other.try_lock().map_err(TryLockError::into));
}

fn remove_once_free(path: &Path, lock: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    // In a shared folder, anyone may have put a link or a pipe there.
    let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK;
    let file = File::options().write(true).custom_flags(flags.bits() as i32).open(path)?;
    lock(&file)?;
    if is_named(&file, path) { fs::remove_file(path) } else { Ok(()) }
}

/// The image's name is hashed, since it may already be as long as a name can be.
fn path_beside(image: &Path) -> PathBuf {
    image.with_file_name(format!(".simoun-{:016x}.tmp", FxBuildHasher.hash_one(image.file_name())))
}

fn is_named(file: &File, path: &Path) -> bool {
    let identity = |metadata: fs::Metadata| (metadata.dev(), metadata.ino());
    file.metadata().is_ok_and(|own| path.symlink_metadata().map(identity).ok() == Some(identity(own)))
}

/// Access control lists and security labels are among them.
fn copy_extended_attributes(from: &File, to: &File) -> io::Result<()> {
    let (wanted, inherited) = (extended_attributes(from)?, extended_attributes(to)?);
    for name in inherited.keys().filter(|name| !wanted.contains_key(*name)) {
        to.remove_xattr(name)?;
    }
    let mut missing = wanted.iter().filter(|&(name, value)| inherited.get(name) != Some(value));
    missing.try_for_each(|(name, value)| to.set_xattr(name, value))
}

fn extended_attributes(file: &File) -> io::Result<BTreeMap<OsString, Vec<u8>>> {
    match file.list_xattr() {
        Err(error) if error.kind() == ErrorKind::Unsupported => Ok(BTreeMap::new()),
        names => names?.map(|name| Ok((name.clone(), file.get_xattr(name)?.unwrap_or_default()))).collect(),
    }
}
