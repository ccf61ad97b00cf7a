//! Saving into the image's own file, with no room but that file.
//!
//! A header says where the objects start, and every VM seeks there. So the new objects are written
//! where they overlap none of the old, and then one write of the header, which is within a sector,
//! changes from the old image to the new. Doing that twice brings them to the front.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use rustix::fs::{FlockOperation, fcntl_lock};

use super::{BUFFER_BYTES, close};
use crate::Heap;
use crate::file::header::FileHeader;

pub fn save(heap: &Heap, mut file: File) -> io::Result<()> {
    // Loading waits for this, where the file system has locks.
    _ = fcntl_lock(&file, FlockOperation::LockExclusive);
    let new_end = write_objects(heap, io::sink())?.count;
    let front = FileHeader::size(&heap.dialect) as u64;
    let old = objects_in(&mut file)?;
    if new_end <= old.start {
        put(heap, &file, front)?;
        _ = file.set_len(new_end);
    } else {
        put(heap, &file, old.end.max(new_end).next_multiple_of(front))?;
        // The image is saved now. The rest only makes its file smaller.
        _ = put(heap, &file, front).and_then(|()| file.set_len(new_end));
    }
    close(file)
}

/// The part of the file that must stay as it is until the header changes.
fn objects_in(file: &mut File) -> io::Result<Range<u64>> {
    Ok(match FileHeader::read(file) {
        Ok(header) => file.stream_position().map(|start| start..start + header.data_bytes)?,
        Err(_) => 0..file.metadata()?.len(),
    })
}

/// Writes the objects at `start`, and when they are safely there, the header that says so.
fn put(heap: &Heap, mut file: &File, start: u64) -> io::Result<()> {
    let too_large = || io::Error::other("a file that cannot be replaced can hold an image of up to 4 GB");
    let offset = u32::try_from(start).map_err(|_| too_large())?;
    let length = file.metadata()?.len();
    file.seek(SeekFrom::Start(start))?;
    let written = write_objects(heap, BufWriter::with_capacity(BUFFER_BYTES, file)).and_then(|mut split| {
        split.flush()?;
        file.sync_all()?;
        Ok(split.header)
    });
    let mut header = written.inspect_err(|_| _ = file.set_len(length))?;
    FileHeader::move_objects(&mut header, offset);
    file.write_all_at(&header, 0)?;
    file.sync_all()
}

fn write_objects<W: Write>(heap: &Heap, objects: W) -> io::Result<Split<W>> {
    let mut split = Split { header: vec![0; FileHeader::size(&heap.dialect)], objects, count: 0 };
    crate::file::write(heap, &mut split)?;
    Ok(split)
}

/// Keeps an image's header, and passes on the rest.
struct Split<W> {
    header: Vec<u8>,
    objects: W,
    /// Of the bytes that both have had.
    count: u64,
}

impl<W: Write> Write for Split<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = match self.header.get_mut(self.count as usize..) {
            Some(mut room @ [_, ..]) => room.write(bytes)?,
            _ => self.objects.write(bytes)?,
        };
        self.count += taken as u64;
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.objects.flush()
    }
}
