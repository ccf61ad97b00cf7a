//! FileAttributesPlugin: what `stat` and `access` say of a file, and reading directories with it.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, lchown};
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::fs::{Access, FileType};
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

use super::LONGEST_PATH;
use super::directories::{image_time, names_in};
use super::handles::Handles;
use crate::objects::HostName;

pub const PLUGIN: Plugin = Plugin {
    name: "FileAttributesPlugin",
    named: &[
        ("primitiveChangeMode", primitive!(change_mode)),
        ("primitiveChangeOwner", primitive!(change_owner::<true>)),
        ("primitiveClosedir", primitive!(close_directory)),
        ("primitiveFileAttribute", primitive!(attribute)),
        ("primitiveFileAttributes", primitive!(attributes)),
        ("primitiveFileExists", primitive!(exists)),
        ("primitiveFileMasks", primitive!(type_masks)),
        ("primitiveOpendir", primitive!(open_directory)),
        ("primitivePathMax", primitive!(|_: &mut Proxy, _: Oop| Ok(LONGEST_PATH))),
        ("primitivePlatToStPath", primitive!(same_path)),
        ("primitiveReaddir", primitive!(read_directory)),
        ("primitiveRewinddir", primitive!(rewind_directory)),
        ("primitiveStToPlatPath", primitive!(same_path)),
        ("primitiveSymlinkChangeOwner", primitive!(change_owner::<false>)),
        ("primitiveVersionString", primitive!(|_: &mut Proxy, _: Oop| Ok(INTERFACE_VERSION.to_owned()))),
    ],
    numbered: &[],
};

const INTERFACE_VERSION: &str = "2.0.9";

/// The plugin's own error codes, which images turn into exceptions.
mod error {
    pub const PATH_TOO_LONG: i64 = -1;
    pub const CANNOT_STAT: i64 = -3;
    pub const INVALID_ARGUMENTS: i64 = -6;
    pub const CANNOT_OPEN_DIRECTORY: i64 = -9;
}

fn check_path(vm: &mut Proxy, path: &Path) -> Answer<()> {
    if path.as_os_str().len() >= LONGEST_PATH {
        return Err(vm.os_error(error::PATH_TOO_LONG));
    }
    vm.sandbox().check_path(path)
}

/// A link's target, mode, inode, device, links, owner, group, size, and the times of access,
/// modification and change. The time of creation and Windows' attributes are nil.
fn status(heap: &mut Heap, path: &Path, follow_links: bool) -> Option<[Oop; 13]> {
    let file = if follow_links { fs::metadata(path) } else { fs::symlink_metadata(path) }.ok()?;
    let mut fields = [heap.nil(); 13];
    if file.is_symlink() {
        fields[0] = heap.new_byte_array(fs::read_link(path).ok()?.as_os_str().as_bytes());
    }
    let size = if file.is_dir() { 0 } else { file.len() };
    let numbers = [
        file.mode().into(),
        file.ino(),
        file.dev(),
        file.nlink(),
        file.uid().into(),
        file.gid().into(),
        size,
    ];
    let times = [file.atime(), file.mtime(), file.ctime()].map(|time| i128::from(image_time(heap, time)));
    for (field, number) in fields[1..].iter_mut().zip(numbers.map(i128::from).into_iter().chain(times)) {
        *field = heap.integer(number);
    }
    Some(fields)
}

/// Whether this process may read, write and execute it.
fn access(heap: &Heap, path: &Path) -> [Oop; 3] {
    [Access::READ_OK, Access::WRITE_OK, Access::EXEC_OK]
        .map(|mode| heap.boolean(rustix::fs::access(path, mode).is_ok()))
}

fn exists(vm: &mut Proxy, _: Oop, HostName(path): HostName) -> Answer<bool> {
    check_path(vm, &path).map(|()| path.exists())
}

fn attribute(vm: &mut Proxy, _: Oop, HostName(path): HostName, number: usize) -> Answer {
    check_path(vm, &path)?;
    let value = match number {
        1..=12 => status(vm.heap_mut(), &path, true).map(|fields| fields[number - 1]),
        13..=15 => Some(access(vm.heap(), &path)[number - 13]),
        16 => fs::symlink_metadata(path).ok().map(|file| vm.heap().boolean(file.is_symlink())),
        _ => return Err(Failure::BadArgument),
    };
    value.ok_or_else(|| vm.os_error(error::CANNOT_STAT))
}

fn attributes(vm: &mut Proxy, _: Oop, HostName(path): HostName, wanted: u32) -> Answer {
    check_path(vm, &path)?;
    const STATUS: u32 = 1;
    const ACCESS: u32 = 2;
    const OF_LINK: u32 = 4;
    let mut parts = Vec::new();
    if wanted & STATUS != 0 {
        let fields = status(vm.heap_mut(), &path, wanted & OF_LINK == 0)
            .ok_or_else(|| vm.os_error(error::CANNOT_STAT))?;
        parts.push(vm.heap_mut().new_array(&fields));
    }
    if wanted & ACCESS != 0 {
        let fields = access(vm.heap(), &path);
        parts.push(vm.heap_mut().new_array(&fields));
    }
    match parts[..] {
        [] => Err(vm.os_error(error::INVALID_ARGUMENTS)),
        [only] => Ok(only),
        _ => Ok(vm.heap_mut().new_array(&parts)),
    }
}

/// The bits of a mode that hold a file's type, then each type.
fn type_masks(vm: &mut Proxy, _: Oop) -> Answer {
    use FileType::{BlockDevice, CharacterDevice, Directory, Fifo, RegularFile, Socket, Symlink};
    let types = [Socket, Symlink, RegularFile, BlockDevice, Directory, CharacterDevice, Fifo]
        .map(FileType::as_raw_mode);
    let all = types.iter().fold(0, |all, bits| all | bits);
    let masks: Vec<Oop> = [all].into_iter().chain(types).map(|mask| Oop::small(mask.into())).collect();
    Ok(vm.heap_mut().new_array(&masks))
}

fn changed(vm: &mut Proxy, outcome: io::Result<()>) -> Answer {
    outcome.map_err(|error| {
        error.raw_os_error().map_or(Failure::BadArgument, |code| vm.os_error(code.into()))
    })?;
    Ok(vm.heap().nil())
}

fn change_mode(vm: &mut Proxy, _: Oop, HostName(path): HostName, mode: u32) -> Answer {
    check_path(vm, &path)?;
    changed(vm, fs::set_permissions(path, fs::Permissions::from_mode(mode)))
}

/// A negative owner or group stays as it is.
fn change_owner<const FOLLOW_LINKS: bool>(
    vm: &mut Proxy,
    _: Oop,
    HostName(path): HostName,
    owner: i64,
    group: i64,
) -> Answer {
    check_path(vm, &path)?;
    let (owner, group) = (owner.try_into().ok(), group.try_into().ok());
    changed(vm, if FOLLOW_LINKS { chown(path, owner, group) } else { lchown(path, owner, group) })
}

/// The image and the host both spell paths in UTF-8.
fn same_path(vm: &mut Proxy, _: Oop, HostName(path): HostName) -> Answer {
    Ok(vm.heap_mut().new_byte_array(path.as_os_str().as_bytes()))
}

struct OpenDirectory {
    path: PathBuf,
    unread: std::vec::IntoIter<OsString>,
}

impl OpenDirectory {
    fn new(vm: &mut Proxy, path: PathBuf) -> Answer<OpenDirectory> {
        check_path(vm, &path)?;
        let names = names_in(&path).map_err(|_| vm.os_error(error::CANNOT_OPEN_DIRECTORY))?;
        Ok(OpenDirectory { path, unread: names.into_iter() })
    }

    /// The entry's name, its status or nil, and a place for the directory's handle.
    fn next(&mut self, heap: &mut Heap) -> Option<[Oop; 3]> {
        let name = self.unread.next()?;
        let status =
            status(heap, &self.path.join(&name), true).map_or(heap.nil(), |fields| heap.new_array(&fields));
        Some([heap.new_byte_array(name.as_bytes()), status, heap.nil()])
    }
}

/// Answers the first entry with a handle for the rest, or nil if there is none.
fn open_directory(vm: &mut Proxy, _: Oop, HostName(path): HostName) -> Answer<Option<Oop>> {
    let mut directory = OpenDirectory::new(vm, path)?;
    let (directories, heap) = vm.state_and_heap::<Handles<OpenDirectory>>();
    Ok(directory.next(heap).map(|[name, status, _]| {
        let handle = directories.insert(heap, directory);
        heap.new_array(&[name, status, handle])
    }))
}

fn read_directory(vm: &mut Proxy, _: Oop, handle: Oop) -> Answer<Option<Oop>> {
    let (directories, heap) = vm.state_and_heap::<Handles<OpenDirectory>>();
    Ok(directories.get(heap, handle)?.next(heap).map(|entry| heap.new_array(&entry)))
}

fn rewind_directory(vm: &mut Proxy, receiver: Oop, handle: Oop) -> Answer<Option<Oop>> {
    let (directories, heap) = vm.state_and_heap::<Handles<OpenDirectory>>();
    let path = directories.get(heap, handle)?.path.clone();
    let reopened = OpenDirectory::new(vm, path)?;
    let (directories, heap) = vm.state_and_heap::<Handles<OpenDirectory>>();
    *directories.get(heap, handle)? = reopened;
    read_directory(vm, receiver, handle)
}

fn close_directory(vm: &mut Proxy, _: Oop, handle: Oop) -> Answer {
    let (directories, heap) = vm.state_and_heap::<Handles<OpenDirectory>>();
    directories.remove(heap, handle).and(Ok(handle))
}
