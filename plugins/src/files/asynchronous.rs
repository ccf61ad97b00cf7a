//! AsynchFilePlugin: files and terminals whose transfers signal a semaphore when they can be finished.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::SeqCst;

use rustc_hash::FxHashMap;
use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

use super::checked;
use super::watch::await_room;
use crate::objects::{HostName, byte_range, require};
use crate::os_process::aio;
use crate::os_process::inquiries::session_number;

pub const PLUGIN: Plugin = Plugin {
    name: "AsynchFilePlugin",
    named: &[
        ("primitiveAsyncFileClose", primitive!(close)),
        ("primitiveAsyncFileOpen", primitive!(open)),
        ("primitiveAsyncFileReadResult", primitive!(read_result)),
        ("primitiveAsyncFileReadStart", primitive!(start_read)),
        ("primitiveAsyncFileWriteResult", primitive!(write_result)),
        ("primitiveAsyncFileWriteStart", primitive!(start_write)),
    ],
    numbered: &[],
};

/// What a transfer answers in place of a count of bytes. The end of a file is an error.
const BUSY: i64 = -1;
const ERROR: i64 = -2;

/// The session and a key, which is never zero. Plugins in C know this layout.
pub type Handle = [u64; 2];

struct AsyncFile {
    /// It does not block.
    file: Arc<File>,
    semaphore: usize,
    /// The result of the latest write, until it has been asked for.
    written: Arc<AtomicI64>,
}

#[derive(Default)]
struct Open {
    files: FxHashMap<u64, AsyncFile>,
    count: u64,
}

/// Never zero, which tells a plugin in C that there is no session.
pub fn session(vm: &mut Proxy) -> u32 {
    session_number(vm).max(1)
}

/// Takes a file that does not block.
pub fn attach(vm: &mut Proxy, key: u64, file: File, semaphore: usize) -> Handle {
    let file = AsyncFile { file: file.into(), semaphore, written: Arc::new(BUSY.into()) };
    vm.state::<Open>().files.insert(key, file);
    [session(vm).into(), key]
}

pub fn detach(vm: &mut Proxy, handle: Handle) -> Answer<()> {
    let number = file_of(vm, handle)?.file.as_raw_fd();
    aio::forget(vm, number);
    vm.state::<Open>().files.remove(&handle[1]);
    Ok(())
}

fn handle(vm: &Proxy, object: Oop) -> Answer<Handle> {
    vm.heap().bits::<u64>(object).and_then(|words| words.try_into().ok()).ok_or(Failure::BadArgument)
}

fn file_of(vm: &mut Proxy, [its_session, key]: Handle) -> Answer<&AsyncFile> {
    require(its_session == u64::from(session(vm)), Failure::Generic)?;
    vm.state::<Open>().files.get(&key).ok_or(Failure::Generic)
}

/// Answers the file and its semaphore. A negative position leaves it where it is.
fn file_at(vm: &mut Proxy, object: Oop, position: i64) -> Answer<(Arc<File>, usize)> {
    let AsyncFile { file, semaphore, .. } = file_of(vm, handle(vm, object)?)?;
    match u64::try_from(position).map(|position| file.as_ref().seek(SeekFrom::Start(position))) {
        Ok(Err(error)) if error.kind() != ErrorKind::NotSeekable => checked(Err(error)),
        _ => Ok((file.clone(), *semaphore)),
    }
}

fn open(vm: &mut Proxy, _: Oop, HostName(path): HostName, writable: bool, semaphore: usize) -> Answer {
    vm.sandbox().check_path(&path)?;
    let mut options = File::options();
    options.read(true).write(writable).create(writable).mode(0o644).custom_flags(libc::O_NONBLOCK);
    let file = checked(options.open(path))?;
    let open = vm.state::<Open>();
    open.count += 1;
    // The keys of the files that plugins in C attach are addresses, and so are even.
    let key = 2 * open.count + 1;
    let handle = attach(vm, key, file, semaphore);
    Ok(vm.heap_mut().new_byte_array(bytemuck::bytes_of(&handle)))
}

fn close(vm: &mut Proxy, _: Oop, object: Oop) -> Answer<()> {
    detach(vm, handle(vm, object)?)
}

fn start_read(vm: &mut Proxy, _: Oop, object: Oop, position: i64, _count: usize) -> Answer<()> {
    let (file, semaphore) = file_at(vm, object, position)?;
    aio::signal_when_readable(vm, file.as_raw_fd(), semaphore)
}

/// Answers a count of bytes, whatever the buffer's elements are.
fn read_result(vm: &mut Proxy, _: Oop, object: Oop, buffer: Oop, start: usize, count: usize) -> Answer<i64> {
    let (bytes, _) = byte_range(vm.heap(), buffer, start, count)?;
    let (file, semaphore) = file_at(vm, object, -1)?;
    let buffer = &mut vm.heap_mut().bits_mut(buffer).ok_or(Failure::NoModification)?[bytes];
    match file.as_ref().read(buffer) {
        Err(error) if error.kind() == ErrorKind::WouldBlock => {
            aio::signal_when_readable(vm, file.as_raw_fd(), semaphore).map(|()| BUSY)
        }
        Ok(0) | Err(_) => Ok(ERROR),
        Ok(count) => Ok(count as i64),
    }
}

fn start_write(
    vm: &mut Proxy,
    _: Oop,
    object: Oop,
    position: i64,
    buffer: Oop,
    start: usize,
    count: usize,
) -> Answer<()> {
    let (bytes, _) = byte_range(vm.heap(), buffer, start, count)?;
    let (file, semaphore) = file_at(vm, object, position)?;
    let (written, signaller) = (file_of(vm, handle(vm, object)?)?.written.clone(), vm.signaller().clone());
    let mut rest = &vm.heap().bits(buffer).ok_or(Failure::BadArgument)?[bytes.clone()];
    written.store(BUSY, SeqCst);
    let finish = move |outcome: io::Result<()>| {
        written.store(outcome.map_or(ERROR, |()| bytes.len() as i64), SeqCst);
        signaller.signal_semaphore(semaphore);
    };
    let outcome = write_what_fits(&file, &mut rest);
    if outcome.is_err() || rest.is_empty() {
        finish(outcome);
        return Ok(());
    }
    let rest = rest.to_vec();
    let thread = std::thread::Builder::new().name("output".into());
    thread.spawn(move || finish(write_all(&file, &rest))).map(drop).or(Err(Failure::LimitExceeded))
}

fn write_what_fits(mut file: &File, rest: &mut &[u8]) -> io::Result<()> {
    while !rest.is_empty() {
        match file.write(rest) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => break,
            count => *rest = &rest[count?..],
        }
    }
    Ok(())
}

fn write_all(file: &File, mut rest: &[u8]) -> io::Result<()> {
    while !rest.is_empty() {
        await_room(file)?;
        write_what_fits(file, &mut rest)?;
    }
    Ok(())
}

fn write_result(vm: &mut Proxy, _: Oop, object: Oop) -> Answer<i64> {
    Ok(file_of(vm, handle(vm, object)?)?.written.swap(BUSY, SeqCst))
}
