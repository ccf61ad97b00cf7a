//! What an image has given up, as Etoys does before it runs a stranger's project. Nothing gives a
//! right back, and none of this is saved with the image.

use std::path::{Path, PathBuf};

use super::transfer::{Answer, Failure};

#[derive(Default)]
pub struct Sandbox {
    /// The one folder whose files may still be used, with its links resolved.
    folder: Option<PathBuf>,
    denies_sockets: bool,
    denies_saving: bool,
}

impl Sandbox {
    /// Only the first call counts.
    pub fn confine_files_to(&mut self, folder: &Path) {
        self.folder.get_or_insert_with(|| resolved(folder).unwrap_or_else(|| folder.to_owned()));
    }

    pub fn deny_sockets(&mut self) {
        self.denies_sockets = true;
    }

    pub fn deny_saving(&mut self) {
        self.denies_saving = true;
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// Both the entry that `path` names and whatever that links to must be in the folder.
    pub fn check_path(&self, path: &Path) -> Answer<()> {
        let Some(folder) = self.folder() else { return Ok(()) };
        let is_inside = |place: Option<PathBuf>| place.is_some_and(|place| place.starts_with(folder));
        permit(is_inside(entry(path)) && is_inside(resolved(path)))
    }

    pub fn check_sockets(&self) -> Answer<()> {
        permit(!self.denies_sockets)
    }

    pub fn check_saving(&self) -> Answer<()> {
        permit(!self.denies_saving)
    }

    /// C code and raw memory would be a way around any restriction.
    pub fn check_foreign_code(&self) -> Answer<()> {
        permit(self.folder.is_none() && !self.denies_sockets && !self.denies_saving)
    }
}

fn permit(is_allowed: bool) -> Answer<()> {
    if is_allowed { Ok(()) } else { Err(Failure::Generic) }
}

/// Where the last name of `path` is, without following it.
fn entry(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let Some(name) = path.file_name() else { return path.canonicalize().ok() };
    Some(path.parent()?.canonicalize().ok()?.join(name))
}

/// Where `path` leads, or would if it were created. A link to nothing leads nowhere.
fn resolved(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().or_else(|| entry(path).filter(|entry| !entry.is_symlink()))
}
