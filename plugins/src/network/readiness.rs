//! The thread that waits on every socket at once, and signals the semaphores that the image waits on.

use std::io;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mio::event::Event;
use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Registry, Token, Waker};
use rustc_hash::FxHashMap;
use simoun_vm::Signaller;

const STOP: Token = Token(usize::MAX);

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

    fn grant(&self, signaller: &Signaller) {
        if self.is_pending.swap(false, Ordering::SeqCst) {
            signaller.signal_semaphore(self.semaphore);
        }
    }
}

pub struct Wishes {
    pub connection: Wish,
    pub reading: Wish,
    pub writing: Wish,
}

impl Wishes {
    pub fn new(connection: usize, reading: usize, writing: usize) -> Wishes {
        let wish = |semaphore, is_pending| Wish { semaphore, is_pending: AtomicBool::new(is_pending) };
        Wishes {
            connection: wish(connection, false),
            reading: wish(reading, true),
            writing: wish(writing, false),
        }
    }

    /// Wakes whoever waits on a socket that has closed.
    pub fn grant_all(&self, signaller: &Signaller) {
        [&self.connection, &self.reading, &self.writing].iter().for_each(|wish| wish.grant(signaller));
    }

    fn grant_for(&self, event: &Event, signaller: &Signaller) {
        if event.is_error() || event.is_read_closed() || event.is_write_closed() {
            return self.grant_all(signaller);
        }
        self.connection.grant(signaller);
        if event.is_readable() {
            self.reading.grant(signaller);
        }
        if event.is_writable() {
            self.writing.grant(signaller);
        }
    }
}

/// By file descriptor. An entry outlives its socket, until the descriptor is used again.
#[derive(Clone, Default)]
struct Watched(Arc<Mutex<FxHashMap<Token, Arc<Wishes>>>>);

impl Watched {
    fn lock(&self) -> MutexGuard<'_, FxHashMap<Token, Arc<Wishes>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Watcher {
    pub signaller: Signaller,
    registry: Registry,
    watched: Watched,
    stop: Waker,
}

impl Watcher {
    pub fn start(signaller: Signaller) -> io::Result<Watcher> {
        let (poll, watched) = (Poll::new()?, Watched::default());
        let (registry, stop) = (poll.registry().try_clone()?, Waker::new(poll.registry(), STOP)?);
        let watcher = Watcher { signaller: signaller.clone(), registry, watched: watched.clone(), stop };
        std::thread::Builder::new()
            .name("network".into())
            .spawn(move || watch(poll, &watched, &signaller))?;
        Ok(watcher)
    }

    /// Watches a socket until it is closed.
    pub fn watch(&self, socket: &impl AsRawFd, wishes: &Arc<Wishes>) -> io::Result<()> {
        let token = Token(socket.as_raw_fd() as usize);
        self.watched.lock().insert(token, wishes.clone());
        self.registry.register(
            &mut SourceFd(&socket.as_raw_fd()),
            token,
            Interest::READABLE | Interest::WRITABLE,
        )
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        _ = self.stop.wake();
    }
}

fn watch(mut poll: Poll, watched: &Watched, signaller: &Signaller) {
    let mut events = Events::with_capacity(1024);
    loop {
        match poll.poll(&mut events, None) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return log::error!("cannot wait for sockets: {error}"),
            Ok(()) => {}
        }
        let watched = watched.lock();
        for event in &events {
            let Some(wishes) = watched.get(&event.token()) else { return };
            wishes.grant_for(event, signaller);
        }
    }
}
