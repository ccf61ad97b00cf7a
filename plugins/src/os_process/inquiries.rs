//! Questions about files, this process and the system.

use std::ffi::CString;
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;

use simoun_host::unix;
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, Proxy};

use super::children::process;
use super::{CName, or_error_number};
use crate::files::descriptors::descriptor;
use crate::objects::HostName;

/// It differs from one run to the next.
pub fn session_number(vm: &mut Proxy) -> u32 {
    vm.state::<RandomState>().hash_one(()) as u32
}

pub fn session(vm: &mut Proxy, _: Oop) -> Answer {
    let session = session_number(vm);
    Ok(vm.heap_mut().new_byte_array(&session.to_ne_bytes()))
}

pub fn thread(vm: &mut Proxy, _: Oop) -> Answer {
    Ok(vm.heap_mut().new_byte_array(&unix::this_thread().to_ne_bytes()))
}

pub fn group_of(_: &mut Proxy, _: Oop, member: i32) -> Answer<i32> {
    rustix::process::getpgid(process(member)?).map(|group| group.as_raw_pid()).or(Err(Failure::Generic))
}

pub fn error_message(_: &mut Proxy, _: Oop, number: i32) -> Answer<String> {
    let message = std::io::Error::from_raw_os_error(number).to_string();
    Ok(message.trim_end_matches(&format!(" (os error {number})")).to_owned())
}

/// The four octal digits of a file's mode.
fn digits(heap: &mut Heap, file: &fs::Metadata) -> Oop {
    heap.new_array(&[9, 6, 3, 0].map(|shift| Oop::small((file.mode() >> shift & 7).into())))
}

pub fn protection(vm: &mut Proxy, _: Oop, CName(path): CName) -> Answer {
    vm.sandbox().check_path(&path)?;
    or_error_number(fs::metadata(path).map(|file| digits(vm.heap_mut(), &file)))
}

pub fn owners_and_protection(vm: &mut Proxy, _: Oop, CName(path): CName) -> Answer {
    vm.sandbox().check_path(&path)?;
    let heap = vm.heap_mut();
    or_error_number(fs::metadata(path).map(|file| {
        let parts = [heap.integer(file.uid()), heap.integer(file.gid()), digits(heap, &file)];
        heap.new_array(&parts)
    }))
}

pub fn real_path(vm: &mut Proxy, _: Oop, CName(path): CName) -> Answer<HostName> {
    vm.sandbox().check_path(&path)?;
    path.canonicalize().map(HostName).or(Err(Failure::NotFound))
}

pub fn has_space(vm: &mut Proxy, _: Oop, bytes: u64, CName(folder): CName) -> Answer<bool> {
    vm.sandbox().check_path(&folder)?;
    let disk = rustix::fs::statvfs(folder).or(Err(Failure::NotFound))?;
    Ok(disk.f_bavail.saturating_mul(disk.f_frsize) >= bytes)
}

pub fn system_setting(_: &mut Proxy, _: Oop, name: i32) -> Answer<i64> {
    Ok(unix::system_setting(name))
}

pub fn text_setting(vm: &mut Proxy, _: Oop, name: i32) -> Answer<Option<Oop>> {
    Ok(unix::text_setting(name).map(|text| vm.heap_mut().new_string(&text)))
}

pub fn path_setting(vm: &mut Proxy, _: Oop, CName(path): CName, name: i32) -> Answer<i64> {
    vm.sandbox().check_path(&path)?;
    let path = CString::new(path.into_os_string().into_vec()).or(Err(Failure::BadArgument))?;
    Ok(unix::path_setting(&path, name))
}

pub fn file_setting(vm: &mut Proxy, _: Oop, handle: Oop, name: i32) -> Answer<i64> {
    Ok(unix::file_setting(descriptor(vm, handle)?, name))
}
