//! Writing a file on another thread, which takes the system longer than making its contents takes us.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use super::BUFFER_BYTES;

/// Pieces go to the other thread, and their memory comes back.
struct Pieces {
    full: SyncSender<Vec<u8>>,
    spare: Receiver<Vec<u8>>,
}

impl Write for Pieces {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (mut piece, count) =
            (self.spare.try_recv().unwrap_or_default(), bytes.len().min(2 * BUFFER_BYTES));
        piece.clear();
        piece.extend_from_slice(&bytes[..count]);
        self.full.send(piece).or(Err(ErrorKind::BrokenPipe))?;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Gives `fill` a way to write to `file`, and answers once all of that is written.
pub fn write(mut file: &File, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    const WAITING: usize = 1;
    let ((full, queue), (used, spare)) = (sync_channel::<Vec<u8>>(WAITING), sync_channel(WAITING + 2));
    thread::scope(|scope| {
        let drain = move || {
            queue.iter().try_for_each(|piece| file.write_all(&piece).map(|()| _ = used.try_send(piece)))
        };
        let Ok(writer) = thread::Builder::new().name("saving".into()).spawn_scoped(scope, drain) else {
            return fill(&mut file);
        };
        let filled = fill(&mut Pieces { full, spare });
        // If the writer has failed, that is why filling did.
        writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(filled)
    })
}
