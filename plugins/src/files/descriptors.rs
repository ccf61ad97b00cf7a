//! The image's files as the system's descriptors: pipes, numbers, redirection, and what children get.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};

use rustc_hash::FxHashMap;
use simoun_host::c_streams;
use simoun_host::unix::{self, standard};
use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Failure, Proxy};

use super::handles::Handles;
use super::open_file::OpenFile;
use super::{Stream, checked, file, new_handle, standard_file, standard_handle, stream};

/// The descriptors that the image has made by number, and that no handle stands for.
#[derive(Default)]
struct Copies(FxHashMap<RawFd, OwnedFd>);

impl Stream {
    pub(super) fn number(&self) -> RawFd {
        match self {
            Stream::File(file) => file.as_fd().as_raw_fd(),
            Stream::Input(_) => 0,
            Stream::Output { number, .. } => *number,
        }
    }
}

fn numbered(vm: &mut Proxy, number: RawFd) -> Option<&mut Stream> {
    vm.state::<Handles<Stream>>().values_mut().find(|stream| stream.number() == number)
}

pub fn number(vm: &mut Proxy, _: Oop, handle: Oop) -> Answer<RawFd> {
    Ok(stream(vm, handle)?.0.number())
}

/// A handle on a standard stream, or on a descriptor that is not the VM's. Closing it closes that.
pub fn connect(vm: &mut Proxy, _: Oop, number: RawFd, writable: bool) -> Answer {
    if let Some(handle) = standard_handle(vm, number as u64) {
        return Ok(handle);
    }
    vm.sandbox().check_foreign_code()?;
    Ok(new_handle(vm, c_streams::adopt(number).ok_or(Failure::BadArgument)?, writable))
}

pub fn connect_to_c_stream(vm: &mut Proxy, receiver: Oop, pointer: Oop, writable: bool) -> Answer {
    vm.sandbox().check_foreign_code()?;
    let Some(&[address @ 1..=usize::MAX]) = vm.heap().bits(pointer) else { return Err(Failure::BadArgument) };
    #[allow(unsafe_code)]
    // SAFETY: the image is trusted with addresses, as it is in an FFI call.
    let number = unsafe { c_streams::descriptor_of(address) };
    connect(vm, receiver, number, writable)
}

/// With all that the image has written to it written out.
pub fn descriptor(vm: &mut Proxy, handle: Oop) -> Answer<BorrowedFd<'_>> {
    let stream = stream(vm, handle)?.0;
    checked(stream.flush())?;
    Ok(match stream {
        Stream::File(file) | Stream::Input(file) => OpenFile::as_fd(file),
        Stream::Output { number, .. } => standard(*number).expect("only the standard streams are outputs"),
    })
}

/// A descriptor for a child, which goes on from where the image is, as the image will from the child.
pub fn lend(vm: &mut Proxy, handle: Oop) -> Answer<OwnedFd> {
    if let Ok(file) = file(vm, handle) {
        checked(file.lend())?;
    }
    checked(descriptor(vm, handle)?.try_clone_to_owned())
}

/// Whether there is input that the system no longer knows of.
pub fn has_read_ahead(vm: &mut Proxy, number: RawFd) -> bool {
    numbered(vm, number).is_some_and(|stream| stream.file().is_ok_and(|file| file.has_read_ahead()))
}

pub fn signal_on_input(vm: &mut Proxy, receiver: Oop, handle: Oop, semaphore: usize) -> Answer<()> {
    let number = number(vm, receiver, handle)?;
    if has_read_ahead(vm, number) {
        vm.signaller().signal_semaphore(semaphore);
        return Ok(());
    }
    crate::os_process::aio::signal_when_readable(vm, number, semaphore)
}

/// Answers the end to read and the end to write.
pub fn create_pipe(vm: &mut Proxy, _: Oop) -> Answer {
    vm.sandbox().check_foreign_code()?;
    let (reader, writer) = checked(io::pipe())?;
    let ends = [(OwnedFd::from(reader), false), (writer.into(), true)]
        .map(|(end, writable)| new_handle(vm, end.into(), writable));
    file(vm, ends[1])?.is_buffered = false;
    Ok(vm.heap_mut().new_array(&ends))
}

/// As C does: 0 for success, and -1 for failure.
pub fn status<T, E>(outcome: Result<T, E>) -> i32 {
    if outcome.is_ok() { 0 } else { -1 }
}

pub fn flush(vm: &mut Proxy, _: Oop, handle: Oop) -> Answer<i32> {
    Ok(status(stream(vm, handle)?.0.flush()))
}

pub fn set_unbuffered(vm: &mut Proxy, receiver: Oop, handle: Oop) -> Answer<i32> {
    if let Ok(file) = file(vm, handle) {
        file.is_buffered = false;
    }
    flush(vm, receiver, handle)
}

/// The system is not told, because it would pass this on to every program that shares the stream.
pub fn set_blocking(vm: &mut Proxy, handle: Oop, is_blocking: bool) -> Answer<i32> {
    if let Ok(file) = stream(vm, handle)?.0.file() {
        file.is_blocking = is_blocking;
    }
    Ok(0)
}

pub fn has_read_the_end(vm: &mut Proxy, _: Oop, handle: Oop) -> Answer<bool> {
    Ok(stream(vm, handle)?.0.file().is_ok_and(|file| file.has_read_the_end()))
}

fn keep(vm: &mut Proxy, copy: OwnedFd) -> RawFd {
    let number = copy.as_raw_fd();
    vm.state::<Copies>().0.insert(number, copy);
    number
}

pub fn duplicate(vm: &mut Proxy, _: Oop, source: RawFd) -> Answer<RawFd> {
    vm.sandbox().check_foreign_code()?;
    Ok(unix::duplicate(source, 0).map_or(-1, |copy| keep(vm, copy)))
}

/// The target may be free, or the image's. It may not be one of the VM's own.
pub fn duplicate_to(vm: &mut Proxy, _: Oop, source: RawFd, target: RawFd) -> Answer<RawFd> {
    vm.sandbox().check_foreign_code()?;
    Ok(redirect(vm, source, target).map_or(-1, |()| target))
}

fn redirect(vm: &mut Proxy, source: RawFd, target: RawFd) -> io::Result<()> {
    io::stdout().flush()?;
    for number in [source, target] {
        if let Some(Ok(file)) = numbered(vm, number).map(Stream::file) {
            file.lend()?;
        }
    }
    if let Some(target) = standard(target).or(vm.state::<Copies>().0.get(&target).map(AsFd::as_fd)) {
        unix::redirect(target, source)?;
    } else if numbered(vm, target).is_none() {
        let copy = Some(unix::duplicate(source, target)?).filter(|copy| copy.as_raw_fd() == target);
        keep(vm, copy.ok_or(io::ErrorKind::ResourceBusy)?);
    }
    match numbered(vm, target) {
        Some(Stream::File(file)) => unix::redirect(file.as_fd(), source).and_then(|()| file.start_afresh()),
        Some(Stream::Input(file)) => {
            *file = OpenFile::new(standard_file(0).ok_or(io::ErrorKind::NotFound)?, false);
            Ok(())
        }
        _ => Ok(()),
    }
}

/// A standard stream goes to `/dev/null`, or else the next file to be opened would take its number.
pub fn close_number(vm: &mut Proxy, _: Oop, number: RawFd) -> Answer<i32> {
    vm.sandbox().check_foreign_code()?;
    crate::os_process::aio::forget(vm, number);
    if standard(number).is_some() {
        let nothing = File::options().read(true).write(true).open("/dev/null");
        return Ok(status(nothing.and_then(|nothing| redirect(vm, nothing.as_raw_fd(), number))));
    }
    Ok(match vm.state::<Handles<Stream>>().remove_where(|stream| stream.number() == number) {
        Some(stream) => status(super::dispose(vm, stream)),
        None => status(vm.state::<Copies>().0.remove(&number).ok_or(())),
    })
}
