//! FilePlugin's primitives for directories and their entries.

use std::ffi::{OsStr, OsString};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use simoun_image::{Heap, Oop};
use simoun_vm::plugin::clock::{SECONDS_FROM_1901_TO_1970, time_zone_at};
use simoun_vm::plugin::{Answer, Failure, Proxy};

use super::{LONGEST_PATH, checked};
use crate::objects::{HostName, host_string, require};

/// A file's time as seconds since 1901: local, unless the image's header asks for UTC.
pub fn image_time(heap: &Heap, unix_seconds: i64) -> i64 {
    const FILE_TIMES_IN_UTC: u64 = 1 << 9;
    let offset = if heap.settings.has(FILE_TIMES_IN_UTC) { 0 } else { time_zone_at(unix_seconds).0 };
    unix_seconds.saturating_add(SECONDS_FROM_1901_TO_1970 + offset)
}

pub fn names_in(directory: &Path) -> io::Result<Vec<OsString>> {
    fs::read_dir(directory)?.map(|entry| Ok(entry?.file_name())).collect()
}

/// The empty path is the working directory.
fn directory_path(HostName(path): HostName) -> PathBuf {
    if path.as_os_str().is_empty() { ".".into() } else { path }
}

/// Not `join`, which would let an absolute name escape the directory.
fn path_in(directory: &Path, name: &OsStr) -> PathBuf {
    OsString::from_iter([directory.as_os_str(), "/".as_ref(), name]).into()
}

/// A link that leads nowhere describes itself.
fn metadata(path: &Path) -> Option<fs::Metadata> {
    fs::metadata(path).or_else(|_| fs::symlink_metadata(path)).ok()
}

/// Its name, the times of its creation and last change, whether it is a directory, and its size.
fn entry(heap: &mut Heap, name: &OsStr, metadata: Option<fs::Metadata>) -> Oop {
    let (created, modified, is_directory, size) = metadata.map_or((0, 0, false, 0), |file| {
        (image_time(heap, file.ctime()), image_time(heap, file.mtime()), file.is_dir(), file.len())
    });
    let size = heap.integer(if is_directory { 0 } else { size });
    let fields = [
        host_string(heap, name),
        heap.integer(created),
        heap.integer(modified),
        heap.boolean(is_directory),
        size,
    ];
    heap.new_array(&fields)
}

/// The image asks for entries one at a time, in order, so the last listing is kept.
#[derive(Default)]
struct Listing {
    directory: PathBuf,
    names: Vec<OsString>,
    last_index: usize,
}

pub fn entry_at(vm: &mut Proxy, _: Oop, directory: HostName, index: usize) -> Answer<Option<Oop>> {
    let directory = directory_path(directory);
    vm.sandbox().check_path(&directory)?;
    let (listing, heap) = vm.state_and_heap::<Listing>();
    if index <= 1 || index - 1 != listing.last_index || directory != listing.directory {
        listing.names = checked(names_in(&directory))?;
        listing.directory = directory;
    }
    listing.last_index = index;
    Ok(listing
        .names
        .get(index.wrapping_sub(1))
        .map(|name| entry(heap, name, metadata(&path_in(&listing.directory, name)))))
}

pub fn entry_named(
    vm: &mut Proxy,
    _: Oop,
    directory: HostName,
    HostName(name): HostName,
) -> Answer<Option<Oop>> {
    let path = path_in(&directory_path(directory), name.as_os_str());
    vm.sandbox().check_path(&path)?;
    require(path.as_os_str().len() < LONGEST_PATH, Failure::Generic)?;
    Ok(metadata(&path).map(|metadata| entry(vm.heap_mut(), name.as_os_str(), Some(metadata))))
}

pub fn create(vm: &mut Proxy, _: Oop, HostName(path): HostName) -> Answer<()> {
    vm.sandbox().check_path(&path)?;
    checked(fs::create_dir(path))
}

pub fn delete(vm: &mut Proxy, _: Oop, HostName(path): HostName) -> Answer<()> {
    vm.sandbox().check_path(&path)?;
    checked(fs::remove_dir(path))
}

pub fn delimiter(vm: &mut Proxy, _: Oop) -> Answer {
    vm.heap().character(std::path::MAIN_SEPARATOR.into()).ok_or(Failure::Generic)
}

/// Files here have neither, so there is nothing to get or to set.
pub fn mac_type_and_creator(_: &mut Proxy, _: Oop, _path: HostName, _type: Oop, _creator: Oop) -> Answer<()> {
    Ok(())
}

pub fn working_directory(vm: &mut Proxy, _: Oop) -> Answer {
    Ok(host_string(vm.heap_mut(), checked(env::current_dir())?))
}

pub fn set_working_directory(vm: &mut Proxy, _: Oop, HostName(path): HostName) -> Answer<()> {
    vm.sandbox().check_path(&path)?;
    checked(env::set_current_dir(path))
}
