//! FilePlugin: files and the standard streams.

pub mod asynchronous;
pub mod attributes;
pub mod descriptors;
mod directories;
pub mod handles;
mod open_file;
pub mod stand_ins;
mod watch;

use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::os::fd::{AsFd, RawFd};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use simoun_host::c_streams::lasting_stream_on;
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Arguments, Failure, Plugin, Proxy, Transfer, primitive};

pub use self::directories::working_directory;
use self::handles::Handles;
use self::open_file::OpenFile;
use crate::host::{allow_many_descriptors, untrusted_folder};
use crate::objects::{HostName, byte_range};

pub const PLUGIN: Plugin = Plugin {
    name: "FilePlugin",
    named: &[
        ("primitiveConnectToFile", primitive!(descriptors::connect_to_c_stream)),
        ("primitiveConnectToFileDescriptor", primitive!(descriptors::connect)),
        ("primitiveDirectoryCreate", primitive!(directories::create)),
        ("primitiveDirectoryDelete", primitive!(directories::delete)),
        ("primitiveDirectoryDelimitor", primitive!(directories::delimiter)),
        ("primitiveDirectoryEntry", primitive!(directories::entry_named)),
        ("primitiveDirectoryGetMacTypeAndCreator", primitive!(directories::mac_type_and_creator)),
        ("primitiveDirectoryLookup", primitive!(directories::entry_at)),
        ("primitiveDirectorySetMacTypeAndCreator", primitive!(directories::mac_type_and_creator)),
        ("primitiveDisableFileAccess", primitive!(disable_access)),
        ("primitiveFileAtEnd", primitive!(at_end)),
        ("primitiveFileClose", primitive!(close)),
        ("primitiveFileDelete", primitive!(delete)),
        ("primitiveFileDescriptorType", primitive!(descriptor_type)),
        ("primitiveFileFlush", primitive!(flush)),
        ("primitiveFileGetPosition", primitive!(position)),
        ("primitiveFileOpen", primitive!(open)),
        ("primitiveFileOpenNew", primitive!(open_new)),
        ("primitiveFileRead", primitive!(read)),
        ("primitiveFileRename", primitive!(rename)),
        ("primitiveFileSetPosition", primitive!(set_position)),
        ("primitiveFileSize", primitive!(size)),
        ("primitiveFileStdioHandles", primitive!(stdio_handles)),
        ("primitiveFileSync", primitive!(sync)),
        ("primitiveFileTruncate", primitive!(truncate)),
        ("primitiveFileWrite", primitive!(write)),
        ("primitiveGetWorkingDirectory", primitive!(working_directory)),
        ("primitiveHasFileAccess", primitive!(|vm: &mut Proxy, _: Oop| Ok(vm.sandbox().folder().is_none()))),
        ("primitiveSetWorkingDirectory", primitive!(directories::set_working_directory)),
        ("primitiveWaitForDataWithSemaphore", primitive!(descriptors::signal_on_input)),
    ],
    numbered: &[],
};

/// In bytes, with the zero that ends it.
const LONGEST_PATH: usize = libc::PATH_MAX as usize;

enum Stream {
    File(OpenFile),
    Input(OpenFile),
    /// Goes through the process's own buffers, to stay in order with what the VM prints.
    Output {
        sink: Box<dyn Write>,
        number: RawFd,
        written: u64,
        c_stream: usize,
    },
}

impl Stream {
    fn file(&mut self) -> Answer<&mut OpenFile> {
        match self {
            Stream::File(file) | Stream::Input(file) => Ok(file),
            Stream::Output { .. } => Err(Failure::Generic),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Stream::File(file) | Stream::Input(file) => file.flush(),
            Stream::Output { sink, .. } => even_if_unread(sink.flush()),
        }
    }

    /// What has to be done before it is dropped.
    fn finish(&mut self) -> io::Result<()> {
        if let Stream::Input(file) = self {
            return file.share_position();
        }
        self.flush().inspect_err(|error| log::error!("a file lost its last writes: {error}"))
    }
}

/// Images expect no error code from this plugin, so the cause goes to the log.
fn checked<T>(outcome: io::Result<T>) -> Answer<T> {
    outcome.inspect_err(|error| log::debug!("a file primitive failed: {error}")).or(Err(Failure::Generic))
}

/// Output that nobody reads any more is dropped. Failing would leave a script waiting in a debugger.
fn even_if_unread(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

fn stream(vm: &mut Proxy, handle: Oop) -> Answer<(&mut Stream, &mut Heap)> {
    let (streams, heap) = vm.state_and_heap::<Handles<Stream>>();
    Ok((streams.get(heap, handle)?, heap))
}

fn file(vm: &mut Proxy, handle: Oop) -> Answer<&mut OpenFile> {
    stream(vm, handle)?.0.file()
}

pub fn new_handle(vm: &mut Proxy, file: File, writable: bool) -> Oop {
    allow_many_descriptors();
    let (streams, heap) = vm.state_and_heap::<Handles<Stream>>();
    let handle = streams.insert(heap, Stream::File(OpenFile::new(file, writable)));
    with_c_stream(vm, handle)
}

/// Other VMs keep a `FILE *` in a handle's second word, where Pharo's OSSubprocess looks for it.
fn with_c_stream(vm: &mut Proxy, handle: Oop) -> Oop {
    if let Ok((stream, heap)) = stream(vm, handle)
        && let Some([_, word, _]) = heap.bits_mut::<u64>(handle)
    {
        *word = match stream {
            Stream::File(file) | Stream::Input(file) => file.c_stream(),
            Stream::Output { c_stream, .. } => *c_stream,
        } as u64;
    }
    handle
}

fn disable_access(vm: &mut Proxy, _: Oop) -> Answer<()> {
    let folder = untrusted_folder(vm);
    vm.sandbox_mut().confine_files_to(&folder);
    Ok(())
}

fn open(vm: &mut Proxy, _: Oop, HostName(path): HostName, writable: bool) -> Answer {
    vm.sandbox().check_path(&path)?;
    open_anywhere(vm, &path, writable)
}

/// A file opened for writing is created if need be, and never truncated.
pub fn open_anywhere(vm: &mut Proxy, path: &Path, writable: bool) -> Answer {
    if let Some(file) = stand_ins::open(vm, path, writable) {
        return Ok(new_handle(vm, checked(file)?, writable));
    }
    let open =
        |readable| File::options().read(readable).write(writable).create(writable).truncate(false).open(path);
    let file = open(true).or_else(|error| {
        if writable && error.kind() == ErrorKind::PermissionDenied { open(false) } else { Err(error) }
    });
    Ok(new_handle(vm, checked(file)?, writable))
}

fn open_new(vm: &mut Proxy, _: Oop, HostName(path): HostName) -> Answer {
    vm.sandbox().check_path(&path)?;
    match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(Failure::Inappropriate),
        file => Ok(new_handle(vm, checked(file)?, true)),
    }
}

fn close(vm: &mut Proxy, _: Oop, handle: Oop) -> Answer<()> {
    let (streams, heap) = vm.state_and_heap::<Handles<Stream>>();
    let stream = streams.remove(heap, handle)?;
    checked(dispose(vm, stream))
}

fn dispose(vm: &mut Proxy, mut stream: Stream) -> io::Result<()> {
    crate::os_process::aio::forget(vm, stream.number());
    if stream.file().is_ok_and(|file| file.is_watched()) {
        vm.signaller().run_on_vm(Proxy::retry);
    }
    stream.finish()
}

/// Writes out the files that the image left open, and answers whether nothing was lost. It frees no
/// memory, because after a crash the allocator may be locked.
pub fn close_files(vm: &mut Proxy) -> bool {
    vm.state::<Handles<Stream>>().values_mut().filter_map(|stream| stream.finish().err()).count() == 0
}

/// Any error is the next write's to report.
pub fn flush_all(vm: &mut Proxy) {
    vm.state::<Handles<Stream>>().values_mut().for_each(|stream| _ = stream.flush());
}

/// For a copy of the VM, which lacks the threads that waited for input.
pub fn forget_watches(vm: &mut Proxy) {
    vm.state::<Handles<Stream>>().values_mut().flat_map(Stream::file).for_each(OpenFile::forget_watch);
}

fn standard_file(descriptor: u64) -> Option<File> {
    let duplicate = match descriptor {
        0 => io::stdin().as_fd().try_clone_to_owned(),
        1 => io::stdout().as_fd().try_clone_to_owned(),
        2 => io::stderr().as_fd().try_clone_to_owned(),
        _ => return None,
    };
    duplicate.ok().map(File::from)
}

/// `None` unless it is one of the three standard descriptors.
pub fn standard_handle(vm: &mut Proxy, descriptor: u64) -> Option<Oop> {
    let (streams, heap) = vm.state_and_heap::<Handles<Stream>>();
    let output =
        |sink, number| Stream::Output { sink, number, written: 0, c_stream: lasting_stream_on(number) };
    let open = || match descriptor {
        0 => Some(Stream::Input(OpenFile::new(standard_file(descriptor)?, false))),
        1 => Some(output(Box::new(io::stdout()), 1)),
        _ => Some(output(Box::new(io::stderr()), 2)),
    };
    let handle = (descriptor <= 2).then(|| streams.standard(heap, descriptor, open))??;
    Some(with_c_stream(vm, handle))
}

fn stdio_handles(vm: &mut Proxy, _: Oop) -> Answer {
    let handles = [0, 1, 2].map(|descriptor| standard_handle(vm, descriptor).unwrap_or(vm.heap().nil()));
    Ok(vm.heap_mut().new_array(&handles))
}

fn descriptor_type(_: &mut Proxy, _: Oop, descriptor: u64) -> Answer<i8> {
    const UNKNOWN: i8 = -1;
    const TERMINAL: i8 = 1;
    const PIPE: i8 = 2;
    const FILE: i8 = 3;
    Ok(match standard_file(descriptor) {
        None => UNKNOWN,
        Some(file) if file.is_terminal() => TERMINAL,
        Some(file) if checked(file.metadata())?.file_type().is_fifo() => PIPE,
        Some(_) => FILE,
    })
}

/// Only the process that asked waits for input, unless the VM has nothing else to run.
fn await_input(vm: &mut Proxy, handle: Oop, arguments: Arguments) -> Answer<Option<Transfer>> {
    let Ok(source) = stream(vm, handle)?.0.file() else { return Ok(None) };
    if !source.would_wait() {
        return Ok(None);
    }
    // A prompt should be seen before its answer is awaited. Any error is the next write's to report.
    _ = io::stdout().flush();
    let signaller = vm.signaller().clone();
    Ok(file(vm, handle)?.watch(signaller).ok().and_then(|()| vm.retry_later(arguments)))
}

/// Takes the file, a buffer, where in that to start, and how many elements to read.
fn read(vm: &mut Proxy, arguments: Arguments) -> Answer<Transfer> {
    let heap = vm.heap();
    let (handle, buffer): (Oop, Oop) = (arguments.get(heap, 0)?, arguments.get(heap, 1)?);
    let (bytes, shift) = byte_range(heap, buffer, arguments.get(heap, 2)?, arguments.get(heap, 3)?)?;
    if !bytes.is_empty()
        && let Some(switch) = await_input(vm, handle, arguments)?
    {
        return Ok(switch);
    }
    let (stream, heap) = stream(vm, handle)?;
    let buffer = heap.bits_mut(buffer).ok_or(Failure::NoModification)?;
    let count = checked(stream.file()?.read(&mut buffer[bytes], 1 << shift))? >> shift;
    Ok(Transfer::returning(heap.integer(count as u64)))
}

fn write(vm: &mut Proxy, _: Oop, handle: Oop, buffer: Oop, start: usize, count: usize) -> Answer<Transfer> {
    let (stream, heap) = stream(vm, handle)?;
    let (bytes, _) = byte_range(heap, buffer, start, count)?;
    let answer = heap.integer(count as u64);
    let bytes = &heap.bits(buffer).ok_or(Failure::BadArgument)?[bytes];
    checked(match stream {
        Stream::File(pipe) if pipe.is_unbuffered_pipe() => match checked(pipe.write_what_fits(bytes))? {
            Some(write_the_rest) => return vm.run_in_background(answer, write_the_rest),
            None => Ok(()),
        },
        Stream::File(file) | Stream::Input(file) => file.write(bytes),
        Stream::Output { sink, written, .. } => {
            even_if_unread(sink.write_all(bytes)).map(|()| *written += bytes.len() as u64)
        }
    })?;
    Ok(Transfer::returning(answer))
}

fn at_end(vm: &mut Proxy, arguments: Arguments) -> Answer<Transfer> {
    let handle = arguments.get(vm.heap(), 0)?;
    if file(vm, handle).is_ok_and(|file| !file.is_terminal())
        && let Some(switch) = await_input(vm, handle, arguments)?
    {
        return Ok(switch);
    }
    let is_at_end = stream(vm, handle)?.0.file().map_or(Ok(false), |file| checked(file.at_end()))?;
    Ok(Transfer::returning(vm.heap().boolean(is_at_end)))
}

fn size(vm: &mut Proxy, _: Oop, handle: Oop) -> Answer<u64> {
    stream(vm, handle)?.0.file().map_or(Ok(0), |file| checked(file.size()))
}

fn position(vm: &mut Proxy, _: Oop, handle: Oop) -> Answer<u64> {
    Ok(match stream(vm, handle)?.0 {
        Stream::File(file) | Stream::Input(file) => file.position(),
        Stream::Output { written, .. } => *written,
    })
}

fn set_position(vm: &mut Proxy, _: Oop, handle: Oop, position: u64) -> Answer<()> {
    checked(file(vm, handle)?.set_position(position))
}

fn flush(vm: &mut Proxy, _: Oop, handle: Oop) -> Answer<()> {
    checked(stream(vm, handle)?.0.flush())
}

fn sync(vm: &mut Proxy, _: Oop, handle: Oop) -> Answer<()> {
    checked(file(vm, handle)?.sync())
}

fn truncate(vm: &mut Proxy, _: Oop, handle: Oop, size: u64) -> Answer<()> {
    checked(file(vm, handle)?.truncate(size))
}

/// An empty directory can be deleted too.
fn delete(vm: &mut Proxy, _: Oop, HostName(path): HostName) -> Answer<()> {
    vm.sandbox().check_path(&path)?;
    let is_directory = checked(fs::symlink_metadata(&path))?.is_dir();
    checked(if is_directory { fs::remove_dir(path) } else { fs::remove_file(path) })
}

fn rename(vm: &mut Proxy, _: Oop, HostName(from): HostName, HostName(to): HostName) -> Answer<()> {
    vm.sandbox().check_path(&from).and(vm.sandbox().check_path(&to))?;
    checked(fs::rename(from, to))
}
