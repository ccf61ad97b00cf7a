//! System calls that an image makes with numbers of its own: of signals, descriptors and settings.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_long};
use std::io::{Error, Result};
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};

use crate::signals::check;

pub fn kill(process: i32, signal: c_int) -> Result<()> {
    // SAFETY: it takes only numbers.
    check(unsafe { libc::kill(process, signal) })
}

pub fn this_thread() -> usize {
    // SAFETY: it takes nothing.
    unsafe { libc::pthread_self() as usize }
}

pub fn standard(number: RawFd) -> Option<BorrowedFd<'static>> {
    // SAFETY: Rust opens these three before `main`, and nothing here closes them.
    (0..=2).contains(&number).then(|| unsafe { BorrowedFd::borrow_raw(number) })
}

/// A copy of any descriptor, with the lowest free number from `least` on. No child inherits it.
pub fn duplicate(descriptor: RawFd, least: RawFd) -> Result<OwnedFd> {
    // SAFETY: the original is left as it is, and nobody else has the copy.
    unsafe {
        let copy = libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, least);
        if copy < 0 { Err(Error::last_os_error()) } else { Ok(OwnedFd::from_raw_fd(copy)) }
    }
}

/// Makes `target` stand for what `source` does. Children inherit it only if it is a standard stream.
pub fn redirect(target: BorrowedFd, source: RawFd) -> Result<()> {
    let target = target.as_raw_fd();
    // SAFETY: the target stays open throughout, so its owner still has a descriptor to close.
    unsafe {
        check(libc::dup2(source, target).min(0))?;
        check(libc::fcntl(target, libc::F_SETFD, if target > 2 { libc::FD_CLOEXEC } else { 0 }))
    }
}

/// Waits until one of the descriptors is ready, or a signal comes. They need not be open.
pub fn poll(descriptors: &mut [libc::pollfd]) {
    // SAFETY: the pointer and the count are a slice's.
    unsafe { libc::poll(descriptors.as_mut_ptr(), descriptors.len() as libc::nfds_t, -1) };
}

#[derive(Clone, Copy)]
pub enum Lock {
    None,
    Shared,
    Exclusive,
}

/// Locks or unlocks `length` bytes from `start`, without waiting. A length of zero has no end.
pub fn set_lock(file: BorrowedFd, lock: Lock, start: i64, length: i64) -> Result<()> {
    control_lock(file, libc::F_SETLK, lock, start, length).map(drop)
}

/// Answers whether the lock could be taken, and the system's account of what is in its way.
pub fn test_lock(file: BorrowedFd, lock: Lock, start: i64, length: i64) -> Result<(bool, [i64; 5])> {
    let it = control_lock(file, libc::F_GETLK, lock, start, length)?;
    let is_free = i64::from(it.l_type) == i64::from(libc::F_UNLCK);
    Ok((is_free, [it.l_pid.into(), it.l_type.into(), it.l_whence.into(), it.l_start, it.l_len]))
}

fn control_lock(
    file: BorrowedFd,
    command: c_int,
    lock: Lock,
    start: i64,
    length: i64,
) -> Result<libc::flock> {
    let kind = match lock {
        Lock::None => libc::F_UNLCK,
        Lock::Shared => libc::F_RDLCK,
        Lock::Exclusive => libc::F_WRLCK,
    };
    let whence = libc::SEEK_SET as _;
    let mut region =
        libc::flock { l_type: kind as _, l_whence: whence, l_start: start, l_len: length, l_pid: 0 };
    // SAFETY: both commands take a pointer to such a structure.
    check(unsafe { libc::fcntl(file.as_raw_fd(), command, &mut region) }).map(|()| region)
}

/// These three answer -1 for a setting that is unknown or has no limit.
pub fn system_setting(name: c_int) -> c_long {
    // SAFETY: it takes only a number.
    unsafe { libc::sysconf(name) }
}

pub fn path_setting(path: &CStr, name: c_int) -> c_long {
    // SAFETY: the path is a C string.
    unsafe { libc::pathconf(path.as_ptr(), name) }
}

pub fn file_setting(file: BorrowedFd, name: c_int) -> c_long {
    // SAFETY: it takes only numbers.
    unsafe { libc::fpathconf(file.as_raw_fd(), name) }
}

pub fn text_setting(name: c_int) -> Option<Vec<u8>> {
    // SAFETY: each call is told the size of its buffer.
    unsafe {
        let mut text = vec![0u8; libc::confstr(name, std::ptr::null_mut(), 0)];
        libc::confstr(name, text.as_mut_ptr().cast(), text.len());
        text.pop().map(|_| text)
    }
}
