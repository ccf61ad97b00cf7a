//! Waiting on every socket at once, and signalling the semaphores that the image waits on.
//!
//! An idle VM does the waiting itself, so a request costs no hand-over between threads. A thread
//! waits too, for when the VM is busy.

use std::cell::Cell;
use std::io;
use std::os::fd::{AsFd, RawFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use simoun_host::polling::{Bell, Event, Poller};
use simoun_vm::plugin::{EventSource, Signaller};

/// After it has woken, the thread leaves the sockets to the VM for this long.
const RESPITE: Duration = Duration::from_millis(2);

/// One thing that the image can wait for. It is signalled only if the image was last told "not yet",
/// so that excess signals do not pile up.
pub struct Wish {
    pub semaphore: usize,
    is_pending: AtomicBool,
}

impl Wish {
    /// Set it before asking the system, so that a change just after the answer is not lost.
    pub fn set_pending(&self, is_pending: bool) {
        self.is_pending.store(is_pending, Ordering::SeqCst);
    }

    pub fn is_pending(&self) -> bool {
        self.is_pending.load(Ordering::SeqCst)
    }

    /// Answers the semaphore to signal.
    pub fn grant(&self) -> Option<usize> {
        (self.is_pending() && self.is_pending.swap(false, Ordering::SeqCst)).then_some(self.semaphore)
    }
}

pub struct Wishes {
    pub connection: Wish,
    pub reading: Wish,
    pub writing: Wish,
    /// The last read took all that there was, and nothing has been seen to arrive since.
    is_dry: AtomicBool,
    /// A read may stop short of the end of the stream, an error or urgent data, with no event to follow.
    is_irregular: AtomicBool,
    /// The system has told of the end of the stream or of an error, perhaps behind data yet to be read.
    is_ending: AtomicBool,
}

impl Wishes {
    pub fn new(connection: usize, reading: usize, writing: usize) -> Wishes {
        let wish = |semaphore, is_pending| Wish { semaphore, is_pending: AtomicBool::new(is_pending) };
        Wishes {
            connection: wish(connection, false),
            reading: wish(reading, true),
            writing: wish(writing, false),
            is_dry: AtomicBool::new(false),
            is_irregular: AtomicBool::new(false),
            is_ending: AtomicBool::new(false),
        }
    }

    /// As with a wish, set it before reading.
    pub fn set_dry(&self, is_dry: bool) {
        self.is_dry.store(is_dry, Ordering::SeqCst);
    }

    pub fn is_dry(&self) -> bool {
        self.is_dry.load(Ordering::SeqCst) && !self.is_irregular.load(Ordering::SeqCst)
    }

    pub fn is_ending(&self) -> bool {
        self.is_ending.load(Ordering::SeqCst)
    }

    pub fn all(&self) -> [&Wish; 3] {
        [&self.connection, &self.reading, &self.writing]
    }

    fn grant_for(&self, event: &Event, semaphores: &mut Vec<usize>) {
        let is_ending = event.is_read_closed() || event.is_write_closed() || event.is_error();
        // Images wait for a disconnection without asking for it.
        if is_ending && !self.is_ending.swap(true, Ordering::SeqCst) {
            self.connection.set_pending(true);
        }
        if is_ending || event.is_priority() {
            self.is_irregular.store(true, Ordering::SeqCst);
            return semaphores.extend(self.all().into_iter().filter_map(Wish::grant));
        }
        semaphores.extend(self.connection.grant());
        if event.is_readable() {
            self.set_dry(false);
            semaphores.extend(self.reading.grant());
        }
        if event.is_writable() {
            semaphores.extend(self.writing.grant());
        }
    }
}

struct Watched {
    sockets: Poller<Arc<Wishes>>,
    is_over: AtomicBool,
}

/// One thread's place to wait.
struct Waiter {
    watched: Arc<Watched>,
    bell: Bell,
}

impl Waiter {
    fn new(watched: &Arc<Watched>) -> io::Result<Arc<Waiter>> {
        Ok(Arc::new(Waiter { watched: watched.clone(), bell: Bell::new()? }))
    }
}

impl EventSource for Waiter {
    fn wait(&self, timeout: Option<Duration>) -> Vec<usize> {
        let mut semaphores = Vec::new();
        self.watched
            .sockets
            .wait(&self.bell, timeout, |wishes, event| wishes.grant_for(event, &mut semaphores));
        semaphores
    }

    fn wake(&self) {
        self.bell.ring();
    }
}

pub struct Watcher {
    /// The socket that the image has just moved data through, until it next asks any for data.
    pub just_used: Cell<Option<RawFd>>,
    thread: Arc<Waiter>,
}

impl Watcher {
    pub fn start(signaller: Signaller) -> io::Result<Watcher> {
        let watched = Arc::new(Watched { sockets: Poller::new()?, is_over: false.into() });
        let waiter = Waiter::new(&watched)?;
        signaller.idle_in(Waiter::new(&watched)?);
        let watcher = Watcher { just_used: Cell::new(None), thread: waiter.clone() };
        std::thread::Builder::new().name("network".into()).spawn(move || {
            while !watched.is_over.load(Ordering::SeqCst) {
                signaller.signal_semaphores(waiter.wait(None));
                std::thread::sleep(RESPITE);
            }
        })?;
        Ok(watcher)
    }

    /// Watches a socket until it is closed.
    pub fn watch(&self, socket: &impl AsFd, wishes: &Arc<Wishes>) -> io::Result<()> {
        self.thread.watched.sockets.watch(socket, wishes.clone())
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.thread.watched.is_over.store(true, Ordering::SeqCst);
        self.thread.wake();
    }
}
