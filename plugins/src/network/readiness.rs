//! Waiting on every socket at once, and signalling the semaphores that the image waits on.
//!
//! An idle VM does the waiting itself, so a request costs no hand-over between threads. A thread
//! waits too, for when the VM is busy.

use std::cell::Cell;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustc_hash::FxHashMap;
use rustix::event::epoll::{self, EventData, EventFlags};
use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd, poll};
use simoun_vm::{EventSource, Signaller};

/// After it has woken, the thread leaves the sockets to the VM for this long.
const RESPITE: Duration = Duration::from_millis(2);
const MOST_EVENTS: usize = 1024;

/// One thing that the image can wait for. It is signalled only if the image was last told "not yet",
/// so that excess signals do not pile up.
pub struct Wish {
    semaphore: usize,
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
    fn grant(&self) -> Option<usize> {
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
        }
    }

    /// As with a wish, set it before reading.
    pub fn set_dry(&self, is_dry: bool) {
        self.is_dry.store(is_dry, Ordering::SeqCst);
    }

    pub fn is_dry(&self) -> bool {
        self.is_dry.load(Ordering::SeqCst) && !self.is_irregular.load(Ordering::SeqCst)
    }

    /// For a socket that has closed.
    pub fn grant_all(&self) -> impl Iterator<Item = usize> {
        [&self.connection, &self.reading, &self.writing].into_iter().filter_map(Wish::grant)
    }

    fn grant_for(&self, event: EventFlags, semaphores: &mut Vec<usize>) {
        if !(EventFlags::IN | EventFlags::OUT).contains(event) {
            self.is_irregular.store(true, Ordering::SeqCst);
            return semaphores.extend(self.grant_all());
        }
        semaphores.extend(self.connection.grant());
        if event.contains(EventFlags::IN) {
            self.set_dry(false);
            semaphores.extend(self.reading.grant());
        }
        if event.contains(EventFlags::OUT) {
            semaphores.extend(self.writing.grant());
        }
    }
}

struct Watched {
    epoll: OwnedFd,
    /// By file descriptor. An entry outlives its socket, until the descriptor is used again.
    wishes: Mutex<FxHashMap<u64, Arc<Wishes>>>,
    is_over: AtomicBool,
}

impl Watched {
    fn wishes(&self) -> MutexGuard<'_, FxHashMap<u64, Arc<Wishes>>> {
        self.wishes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn grant_ready(&self, semaphores: &mut Vec<usize>) {
        let mut room = [MaybeUninit::uninit(); MOST_EVENTS];
        let Ok((events, _)) = epoll::wait(&self.epoll, &mut room, Some(&Timespec::default())) else { return };
        let wishes = self.wishes();
        events.iter().for_each(|event| wishes[&event.data.u64()].grant_for(event.flags, semaphores));
    }
}

/// One thread's place to wait. Whichever thread wakes first takes the events.
struct Waiter {
    watched: Arc<Watched>,
    bell: OwnedFd,
}

impl Waiter {
    fn new(watched: &Arc<Watched>) -> io::Result<Arc<Waiter>> {
        let bell = eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?;
        Ok(Arc::new(Waiter { watched: watched.clone(), bell }))
    }
}

impl EventSource for Waiter {
    fn wait(&self, timeout: Option<Duration>) -> Vec<usize> {
        let mut waits = [&self.watched.epoll, &self.bell].map(|file| PollFd::new(file, PollFlags::IN));
        _ = poll(&mut waits, timeout.and_then(|timeout| timeout.try_into().ok()).as_ref());
        let [has_events, has_rung] = waits.map(|wait| !wait.revents().is_empty());
        if has_rung {
            _ = rustix::io::read(&self.bell, &mut [0; size_of::<u64>()]);
        }
        let mut semaphores = Vec::new();
        if has_events {
            self.watched.grant_ready(&mut semaphores);
        }
        semaphores
    }

    fn wake(&self) {
        _ = rustix::io::write(&self.bell, &1u64.to_ne_bytes());
    }
}

pub struct Watcher {
    pub signaller: Signaller,
    /// The socket that the image has just moved data through, until it next asks any for data.
    pub just_used: Cell<Option<RawFd>>,
    thread: Arc<Waiter>,
}

impl Watcher {
    pub fn start(signaller: Signaller) -> io::Result<Watcher> {
        let epoll = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        let watched = Arc::new(Watched { epoll, wishes: Mutex::default(), is_over: AtomicBool::new(false) });
        let waiter = Waiter::new(&watched)?;
        signaller.idle_in(Waiter::new(&watched)?);
        let watcher =
            Watcher { signaller: signaller.clone(), just_used: Cell::new(None), thread: waiter.clone() };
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
        let (watched, key) = (&self.thread.watched, socket.as_fd().as_raw_fd() as u64);
        watched.wishes().insert(key, wishes.clone());
        let changes = EventFlags::IN | EventFlags::OUT | EventFlags::PRI | EventFlags::RDHUP | EventFlags::ET;
        Ok(epoll::add(&watched.epoll, socket, EventData::new_u64(key), changes)?)
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.thread.watched.is_over.store(true, Ordering::SeqCst);
        self.thread.wake();
    }
}
