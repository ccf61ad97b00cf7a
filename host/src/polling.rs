//! Waiting for any of many sockets to change.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use mio::event::Event;
use mio::unix::SourceFd;
use mio::{Events, Poll, Registry, Token};
use rustc_hash::FxHashMap;
use rustix::event::{PollFd, PollFlags, poll};

const MOST_EVENTS: usize = 1024;

/// A set of sockets, each with a `T` that stands for it. Several threads can wait on it at once.
pub struct Poller<T> {
    /// It is readable while the queue has events, so threads wait for those without holding the lock.
    registry: Registry,
    queue: Mutex<Queue<T>>,
}

struct Queue<T> {
    poll: Poll,
    events: Events,
    /// By file descriptor. An entry outlives its socket, until the descriptor is used again.
    watched: FxHashMap<u32, (Token, T)>,
    /// The high half of each token. A closed socket has events for as long as another process has it
    /// open, and those are not for the one that now has its descriptor.
    count: u32,
}

impl<T> Poller<T> {
    pub fn new() -> io::Result<Poller<T>> {
        let queue = Queue {
            poll: Poll::new()?,
            events: Events::with_capacity(MOST_EVENTS),
            watched: FxHashMap::default(),
            count: 0,
        };
        Ok(Poller { registry: queue.poll.registry().try_clone()?, queue: queue.into() })
    }

    /// Watches a socket until it is closed. An event tells of a change, and is not repeated.
    pub fn watch(&self, socket: &impl AsFd, stand_in: T) -> io::Result<()> {
        let descriptor = socket.as_fd().as_raw_fd();
        let mut queue = self.queue();
        queue.count = queue.count.wrapping_add(1);
        let token = Token((queue.count as usize) << u32::BITS | descriptor as usize);
        queue.watched.insert(descriptor as u32, (token, stand_in));
        drop(queue);
        self.registry.register(&mut SourceFd(&descriptor), token, crate::system::SOCKET_CHANGES)
    }

    /// Waits for events, the bell or the timeout. Whichever thread wakes first takes the events.
    pub fn wait(&self, bell: &Bell, timeout: Option<Duration>, mut take: impl FnMut(&T, &Event)) {
        let mut waits = [self.registry.as_fd(), bell.bell.as_fd()]
            .map(|file| PollFd::from_borrowed_fd(file, PollFlags::IN));
        _ = poll(&mut waits, timeout.and_then(|timeout| timeout.try_into().ok()).as_ref());
        let [has_events, has_rung] = waits.map(|wait| !wait.revents().is_empty());
        if has_rung {
            _ = (&bell.bell).read(&mut [0; 512]);
        }
        if has_events {
            let Queue { poll, events, watched, .. } = &mut *self.queue();
            if poll.poll(events, Some(Duration::ZERO)).is_ok() {
                for event in &*events {
                    let (token, stand_in) = &watched[&(event.token().0 as u32)];
                    if *token == event.token() {
                        take(stand_in, event);
                    }
                }
            }
        }
    }

    fn queue(&self) -> MutexGuard<'_, Queue<T>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Wakes the one thread that waits with it.
pub struct Bell {
    /// Writing to the rope makes the bell readable.
    rope: UnixStream,
    bell: UnixStream,
}

impl Bell {
    pub fn new() -> io::Result<Bell> {
        let (rope, bell) = UnixStream::pair()?;
        rope.set_nonblocking(true)?;
        Ok(Bell { rope, bell })
    }

    /// Ends the wait that is going on, or else the next one.
    pub fn ring(&self) {
        _ = (&self.rope).write(&[0]);
    }
}
