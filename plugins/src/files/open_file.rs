//! A buffered file. Images read and write a byte at a time and ask for the position constantly,
//! so none of those costs a system call.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Seek, SeekFrom, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileExt;
use std::time::Duration;

use simoun_host::c_streams::SharedFile;
use simoun_vm::plugin::Signaller;

use super::watch::{Watch, has_input, has_room};

const BUFFER_SIZE: usize = 8192;
/// Systems cut a read short at about twice this.
const LEAST_LIMIT_ON_A_READ: usize = 1 << 30;
/// In bytes. Images peek by reading a character and stepping back over it.
const LONGEST_CHARACTER: u64 = 4;
/// A writer that is only just behind its reader is not worth a switch of process.
const BRIEF_WAIT: Duration = Duration::from_micros(200);
/// The user has only so much memory for pipes, so one is widened only once it has carried this many bytes.
const BUSY_PIPE: u64 = 1 << 20;

pub struct OpenFile {
    file: SharedFile,
    writable: bool,
    /// Pipes and terminals are not.
    seekable: bool,
    terminal: bool,
    /// It gives less than is asked for only at its end. The files of `/proc`, whose size is zero, do not.
    is_stored: bool,
    position: u64,
    /// The last block read, of which `consumed` bytes lie before the position.
    block: Vec<u8>,
    consumed: usize,
    /// Bytes that belong just before the position. Never held together with a block.
    unwritten: Vec<u8>,
    last_read_was_empty: bool,
    watch: Watch,
    pub is_buffered: bool,
    /// Unless it is, a read answers nothing where it would have waited.
    pub is_blocking: bool,
    /// Another descriptor shares the system's position, so that is the one that counts.
    is_lent: bool,
}

fn is_stored(file: &File) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0)
}

impl AsFd for OpenFile {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

impl OpenFile {
    pub fn new(mut file: File, writable: bool) -> OpenFile {
        let terminal = file.is_terminal();
        let position = file.stream_position().ok().filter(|_| !terminal);
        OpenFile {
            is_stored: is_stored(&file),
            file: SharedFile::new(file),
            writable,
            seekable: position.is_some(),
            terminal,
            position: position.unwrap_or(0),
            block: Vec::new(),
            consumed: 0,
            unwritten: Vec::new(),
            last_read_was_empty: false,
            watch: Watch::default(),
            is_buffered: true,
            is_blocking: true,
            is_lent: false,
        }
    }

    /// For when its descriptor has come to stand for another file, which it shares.
    pub fn start_afresh(&mut self) -> io::Result<()> {
        (self.terminal, self.is_stored) = (self.file.is_terminal(), is_stored(&self.file));
        self.seekable = !self.terminal && (&*self.file).stream_position().is_ok();
        self.is_lent = self.seekable;
        self.note_end(false);
        self.forget_block();
        self.follow_others()
    }

    /// From now on it shares its position with whoever has a copy of its descriptor.
    pub fn lend(&mut self) -> io::Result<()> {
        self.follow_others()?;
        self.is_lent = self.seekable;
        self.flush()?;
        self.lead_others()
    }

    fn follow_others(&mut self) -> io::Result<()> {
        let before = self.position;
        if self.is_lent {
            self.position = (&*self.file).stream_position()?;
        }
        if self.position != before {
            self.forget_block();
        }
        Ok(())
    }

    fn lead_others(&mut self) -> io::Result<()> {
        if self.is_lent { (&*self.file).seek(SeekFrom::Start(self.position)).map(drop) } else { Ok(()) }
    }

    pub fn position(&mut self) -> u64 {
        _ = self.follow_others();
        self.position
    }

    /// A pipe or terminal can only step back within its last block, which is enough for `peek`.
    pub fn set_position(&mut self, position: u64) -> io::Result<()> {
        self.flush()?;
        let is_peek = position > 0
            && self
                .position
                .checked_sub(position)
                .is_some_and(|step| (1..=LONGEST_CHARACTER.min(self.consumed as u64)).contains(&step));
        if self.seekable && !is_peek && i64::try_from(position).is_ok() {
            // Another handle may have written there since.
            self.forget_block();
        } else {
            let offset = position.checked_sub(self.position - self.consumed as u64);
            self.consumed = offset
                .filter(|&offset| offset <= self.block.len() as u64)
                .ok_or(ErrorKind::NotSeekable)? as usize;
        }
        self.position = position;
        self.note_end(self.last_read_was_empty && !self.seekable);
        self.lead_others()
    }

    /// Reads do not move the system's position, from which the next program to share it would go on.
    pub fn share_position(&mut self) -> io::Result<()> {
        self.lend()
    }

    pub fn has_read_ahead(&self) -> bool {
        self.consumed < self.block.len()
    }

    pub fn has_read_the_end(&self) -> bool {
        self.last_read_was_empty
    }

    pub fn c_stream(&self) -> usize {
        self.file.stream_address()
    }

    pub fn is_terminal(&self) -> bool {
        self.terminal
    }

    /// Whether looking at the next byte would wait for a writer.
    pub fn would_wait(&mut self) -> bool {
        !self.seekable && self.is_blocking && self.flush().is_ok() && !self.has_input(BRIEF_WAIT)
    }

    fn has_input(&self, patience: Duration) -> bool {
        self.has_read_ahead() || has_input(&self.file, Some(patience))
    }

    pub fn watch(&self, signaller: Signaller) -> io::Result<()> {
        self.watch.start(&self.file, signaller)
    }

    pub fn forget_watch(&mut self) {
        self.watch = Watch::default();
    }

    pub fn is_watched(&self) -> bool {
        self.watch.is_on()
    }

    pub fn size(&mut self) -> io::Result<u64> {
        self.flush()?;
        Ok(self.file.metadata()?.len())
    }

    pub fn at_end(&mut self) -> io::Result<bool> {
        self.follow_others()?;
        // Looking ahead on a terminal would wait for the user.
        Ok(if self.terminal || self.declines_to_wait() {
            self.last_read_was_empty
        } else {
            self.look_ahead()?.is_empty()
        })
    }

    fn declines_to_wait(&self) -> bool {
        !self.is_blocking && !self.has_input(Duration::ZERO)
    }

    /// Fills `buffer` unless the file ends first. A pipe gives the whole elements that it has, and a
    /// terminal at most a line.
    pub fn read(&mut self, buffer: &mut [u8], element_size: usize) -> io::Result<usize> {
        if self.declines_to_wait() {
            return Ok(0);
        }
        self.follow_others()?;
        let mut filled = 0;
        while filled < buffer.len() {
            let rest = &mut buffer[filled..];
            let mut has_ended = false;
            let count = if rest.len() >= BUFFER_SIZE && !self.has_read_ahead() {
                self.flush()?;
                let count = self.read_once(rest)?;
                has_ended = self.is_stored && count < rest.len().min(LEAST_LIMIT_ON_A_READ);
                if count > 0 {
                    // What a pipe has given cannot be read again, so the end of it is kept to step back over.
                    let kept = if self.seekable { 0 } else { count.min(BUFFER_SIZE) };
                    self.forget_block();
                    self.block.extend_from_slice(&rest[count - kept..count]);
                    self.consumed = kept;
                }
                count
            } else {
                let count = self.look_ahead()?.read(rest)?;
                self.consumed += count;
                count
            };
            if !self.seekable && (self.position..self.position + count as u64).contains(&BUSY_PIPE) {
                simoun_host::widen_pipe(&self.file);
            }
            self.position += count as u64;
            filled += count;
            let may_stop = !self.seekable && filled < buffer.len() && filled.is_multiple_of(element_size);
            if count == 0 || has_ended || may_stop && (self.terminal || !self.has_input(Duration::ZERO)) {
                break;
            }
        }
        self.lead_others().map(|()| filled)
    }

    fn look_ahead(&mut self) -> io::Result<&[u8]> {
        if self.consumed == self.block.len() {
            self.flush()?;
            let mut block = [0; BUFFER_SIZE];
            let count = self.read_once(&mut block)?;
            if count > 0 {
                self.forget_block();
                self.block.extend_from_slice(&block[..count]);
            }
        }
        Ok(&self.block[self.consumed..])
    }

    fn read_once(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = loop {
            match if self.seekable {
                self.file.read_at(buffer, self.position)
            } else {
                (&*self.file).read(buffer)
            } {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                // Another program may have left a shared stream non-blocking.
                Err(error) if error.kind() == ErrorKind::WouldBlock => _ = has_input(&self.file, None),
                outcome => break outcome?,
            }
        };
        self.note_end(count == 0);
        Ok(count)
    }

    fn note_end(&mut self, is_at_end: bool) {
        if std::mem::replace(&mut self.last_read_was_empty, is_at_end) != is_at_end {
            self.file.set_at_end(is_at_end);
        }
    }

    fn forget_block(&mut self) {
        self.block.clear();
        self.consumed = 0;
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        if !self.writable {
            return Err(ErrorKind::PermissionDenied.into());
        }
        self.follow_others()?;
        self.forget_block();
        if self.unwritten.len() + bytes.len() > BUFFER_SIZE {
            self.flush()?;
        }
        if bytes.len() > BUFFER_SIZE || self.is_lent || !self.is_buffered {
            self.write_at(bytes, self.position)?;
        } else {
            self.unwritten.extend_from_slice(bytes);
        }
        self.position += bytes.len() as u64;
        self.lead_others()
    }

    pub fn is_unbuffered_pipe(&self) -> bool {
        !self.is_buffered && !self.seekable && self.writable
    }

    /// Writes as much to a pipe as it takes without waiting. Answers how to write the rest, if any is left.
    pub fn write_what_fits(&mut self, mut bytes: &[u8]) -> io::Result<Option<impl FnOnce() + Send + use<>>> {
        self.position += bytes.len() as u64;
        while !bytes.is_empty() && has_room(&self.file) {
            bytes = &bytes[(&*self.file).write(&bytes[..bytes.len().min(libc::PIPE_BUF)])?..];
        }
        if bytes.is_empty() {
            return Ok(None);
        }
        let (mut pipe, rest) = (self.file.try_clone()?, bytes.to_vec());
        // If the reader has gone meanwhile, the next write fails.
        Ok(Some(move || _ = pipe.write_all(&rest)))
    }

    fn write_at(&self, bytes: &[u8], position: u64) -> io::Result<()> {
        if self.seekable { self.file.write_all_at(bytes, position) } else { (&*self.file).write_all(bytes) }
    }

    /// What cannot be written is kept, so that flushing again can succeed once there is room.
    pub fn flush(&mut self) -> io::Result<()> {
        self.write_at(&self.unwritten, self.position - self.unwritten.len() as u64)?;
        self.unwritten.clear();
        Ok(())
    }

    pub fn sync(&mut self) -> io::Result<()> {
        self.flush()?;
        self.file.sync_all()
    }

    pub fn truncate(&mut self, size: u64) -> io::Result<()> {
        self.flush()?;
        self.forget_block();
        self.file.set_len(size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use std::io::Cursor;

    proptest! {
        #![proptest_config(crate::tests::seeded(200))]
        #[test]
        fn behaves_like_an_unbuffered_file(
            steps in prop::collection::vec((0..7, prop_oneof![0..20usize, 0..3 * BUFFER_SIZE], any::<u8>()), 1..30),
        ) {
            let mut file = OpenFile::new(tempfile::tempfile()?, true);
            let mut model = Cursor::new(Vec::new());
            for (action, amount, seed) in steps {
                match action {
                    0 => {
                        let bytes: Vec<u8> = (0..=amount).map(|index| seed.wrapping_add((index % 251) as u8)).collect();
                        file.write(&bytes)?;
                        model.write_all(&bytes)?;
                    }
                    1 => {
                        let (mut got, mut expected) = (vec![0; amount], vec![0; amount]);
                        prop_assert_eq!(file.read(&mut got, 1)?, model.read(&mut expected)?);
                        prop_assert_eq!(got, expected);
                    }
                    2 => {
                        file.set_position(amount as u64)?;
                        model.set_position(amount as u64);
                    }
                    3 => {
                        file.truncate(amount as u64)?;
                        model.get_mut().resize(amount, 0);
                    }
                    4 => {
                        model.set_position(model.position().saturating_sub(amount as u64 % 6));
                        file.set_position(model.position())?;
                    }
                    5 => prop_assert_eq!(file.size()?, model.get_ref().len() as u64),
                    _ => prop_assert_eq!(file.at_end()?, model.position() >= model.get_ref().len() as u64),
                }
                prop_assert_eq!(file.position(), model.position());
            }
        }
    }
}
