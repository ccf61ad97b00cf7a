//! Making a copy of the process that goes on running.
//!
//! A copy has only the thread that made it, and a lock that another thread held just then stays
//! locked for ever. So the copy first *renews* itself: it starts its threads again, and takes each
//! lock that it will need. Its parent waits to hear of that, and replaces a copy that has stuck.
#![allow(unsafe_code)]

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitOptions};

use crate::{crashes, forwarding, signals};

/// How long each attempt has to renew itself, which takes it a few milliseconds.
const PATIENCE: [Duration; 3] = [Duration::from_secs(2), Duration::from_secs(5), Duration::from_secs(20)];

type Renewal = Box<dyn Fn() -> io::Result<()> + Send>;

static RENEWALS: Mutex<Vec<Renewal>> = Mutex::new(Vec::new());
static IS_COPY: AtomicBool = AtomicBool::new(false);

fn renewals() -> MutexGuard<'static, Vec<Renewal>> {
    RENEWALS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls `start` now, and again in every copy. It is for a thread that serves the whole process.
pub fn now_and_in_copies(start: impl Fn() -> io::Result<()> + Send + 'static) -> io::Result<()> {
    start().map(|()| renewals().push(Box::new(start)))
}

/// A copy has no main thread to return to.
pub fn is_copy() -> bool {
    IS_COPY.load(SeqCst)
}

/// Answers the copy's process id, and zero in the copy. What `hold` answers is kept while the process
/// is copied, and is for locks that are often taken. The parent does nothing until `renew` has ended.
pub fn fork<Held>(hold: impl Fn() -> Held, mut renew: impl FnMut() -> io::Result<()>) -> io::Result<i32> {
    for patience in PATIENCE {
        let (parent_end, copy_end) = UnixStream::pair()?;
        parent_end.set_read_timeout(Some(patience))?;
        let mut held = (io::stdout().lock(), io::stderr().lock(), None);
        _ = held.0.flush();
        held.2 = Some(hold());
        // SAFETY: the C library puts its own state in order, and the copy does so for the rest.
        let (id, error) = (unsafe { libc::fork() }, io::Error::last_os_error());
        drop(held);
        if id < 0 {
            return Err(error);
        }
        let Some(copy) = Pid::from_raw(id) else {
            drop(parent_end);
            if renew_process().and_then(|()| renew()).and_then(|()| report_ready(copy_end)).is_err() {
                // SAFETY: it takes only a number. Nothing of the parent's is to be written out twice.
                unsafe { libc::_exit(1) };
            }
            return Ok(0);
        };
        drop(copy_end);
        let Err(error) = let_go_once_ready(parent_end) else { return Ok(id) };
        _ = rustix::process::kill_process(copy, Signal::KILL);
        _ = rustix::io::retry_on_intr(|| rustix::process::waitpid(Some(copy), WaitOptions::empty()));
        if error.kind() != ErrorKind::WouldBlock {
            break;
        }
    }
    Err(io::Error::other("the copy could not start its threads"))
}

fn renew_process() -> io::Result<()> {
    IS_COPY.store(true, SeqCst);
    // Signals go to a process's first thread by choice, and that is now the one that runs Smalltalk.
    signals::use_signal_stack_for_all()?;
    // Every thread takes a lock of the standard library's as it starts and ends.
    _ = std::thread::Builder::new().spawn(|| ())?.join();
    crashes::renew()?;
    forwarding::renew()?;
    renewals().iter().try_for_each(|start| start())
}

/// It waits for an answer, so that a copy which has been given up never runs.
fn report_ready(mut parent: UnixStream) -> io::Result<()> {
    parent.write_all(&[0])?;
    parent.read_exact(&mut [0])
}

fn let_go_once_ready(mut copy: UnixStream) -> io::Result<()> {
    crate::sampler::undisturbed(|| copy.read_exact(&mut [0]))?;
    copy.write_all(&[0])
}
