//! Scratch files that the image gets when it opens certain others, which it thus cannot change.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use simoun_vm::plugin::Proxy;

#[derive(Default)]
struct StandIns(Vec<(PathBuf, File)>);

/// From now on, opening `path` opens `file`.
pub fn stand_in_for(vm: &mut Proxy, path: &Path, file: File) {
    vm.state::<StandIns>().0.push((path.to_owned(), file));
}

pub(super) fn open(vm: &mut Proxy, path: &Path, writable: bool) -> Option<io::Result<File>> {
    // The original need not exist, but its folder does.
    let folder = |path: &Path| std::path::absolute(path).ok()?.parent()?.canonicalize().ok();
    let is_same = |other: &Path| other.file_name() == path.file_name() && folder(other) == folder(path);
    let (_, file) = vm.state::<StandIns>().0.iter_mut().find(|(original, _)| is_same(original))?;
    // One for a missing original is missing too, until something is written.
    if !writable && file.metadata().is_ok_and(|it| it.len() == 0) {
        return None;
    }
    Some(file.rewind().and_then(|()| file.try_clone()))
}
