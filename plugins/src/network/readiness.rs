//! Waiting on every socket at once, and signalling the semaphores that the image waits on.
//!
//! An idle VM does the waiting itself, so a request costs no hand-over between threads. A thread
//! waits too, for when the VM is busy.

use std::cell::Cell;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use mio::event::Event;
use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Registry, Token};
use rustc_hash::FxHashMap;
use rustix::event::{PollFd, PollFlags, poll};
use simoun_vm::{EventSource, Signaller};

/// After it has woken, the thread leaves the sockets to the VM for this long.
const RESPITE: Duration = Duration::from_millis(2);
const MOST_EVENTS: usize = 1024;

const TRANSFERS: Interest = Interest::READABLE.add(Interest::WRITABLE);
#[cfg(target_os = "linux")]
const CHANGES: Interest = TRANSFERS.add(Interest::PRIORITY);
#[cfg(not(target_os = "linux"))]
const CHANGES: Interest = TRANSFERS;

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

struct Queue {
    poll: Poll,
    events: Events,
    /// By file descriptor. An entry outlives its socket, until the descriptor is used again.
    wishes: FxHashMap<Token, Arc<Wishes>>,
}

struct Watched {
    /// It is readable while the queue has events, so threads wait for those without holding the lock.
    registry: Registry,
    queue: Mutex<Queue>,
    is_over: AtomicBool,
}

impl Watched {
    fn new() -> io::Result<Watched> {
        let queue = Queue {
            poll: Poll::new()?,
            events: Events::with_capacity(MOST_EVENTS),
            wishes: FxHashMap::default(),
        };
        Ok(Watched {
            registry: queue.poll.registry().try_clone()?,
            queue: queue.into(),
            is_over: false.into(),
        })
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn grant_ready(&self, semaphores: &mut Vec<usize>) {
        let Queue { poll, events, wishes } = &mut *self.queue();
        if poll.poll(events, Some(Duration::ZERO)).is_ok() {
            events.iter().for_each(|event| wishes[&event.token()].grant_for(event, semaphores));
        }
    }
}

/// One thread's place to wait. Whichever thread wakes first takes the events.
struct Waiter {
    watched: Arc<Watched>,
    /// Writing to the rope makes the bell readable.
    rope: UnixStream,
    bell: UnixStream,
}

impl Waiter {
    fn new(watched: &Arc<Watched>) -> io::Result<Arc<Waiter>> {
        let (rope, bell) = UnixStream::pair()?;
        rope.set_nonblocking(true)?;
        Ok(Arc::new(Waiter { watched: watched.clone(), rope, bell }))
    }
}

impl EventSource for Waiter {
    fn wait(&self, timeout: Option<Duration>) -> Vec<usize> {
        let mut waits = [self.watched.registry.as_fd(), self.bell.as_fd()]
            .map(|file| PollFd::from_borrowed_fd(file, PollFlags::IN));
        _ = poll(&mut waits, timeout.and_then(|timeout| timeout.try_into().ok()).as_ref());
        let [has_events, has_rung] = waits.map(|wait| !wait.revents().is_empty());
        if has_rung {
            _ = (&self.bell).read(&mut [0; 512]);
        }
        let mut semaphores = Vec::new();
        if has_events {
            self.watched.grant_ready(&mut semaphores);
        }
        semaphores
    }

    fn wake(&self) {
        _ = (&self.rope).write(&[0]);
    }
}

pub struct Watcher {
    /// The socket that the image has just moved data through, until it next asks any for data.
    pub just_used: Cell<Option<RawFd>>,
    thread: Arc<Waiter>,
}

impl Watcher {
    pub fn start(signaller: Signaller) -> io::Result<Watcher> {
        let watched = Arc::new(Watched::new()?);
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
        let (watched, descriptor) = (&self.thread.watched, socket.as_fd().as_raw_fd());
        let token = Token(descriptor as usize);
        watched.queue().wishes.insert(token, wishes.clone());
        watched.registry.register(&mut SourceFd(&descriptor), token, CHANGES)
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.thread.watched.is_over.store(true, Ordering::SeqCst);
        self.thread.wake();
    }
}
