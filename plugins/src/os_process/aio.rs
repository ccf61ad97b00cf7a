//! AioPlugin: signalling a semaphore when a descriptor is ready. The image asks afresh each time.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use libc::{POLLERR, POLLHUP, POLLIN, POLLNVAL, POLLOUT, POLLPRI, pollfd};
use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, Signaller, primitive};

use super::constant;
use crate::files::descriptors;
use crate::objects::require;

pub const PLUGIN: Plugin = Plugin {
    name: "AioPlugin",
    named: &[
        ("primitiveModuleName", constant!("AioPlugin".to_owned())),
        ("primitiveVersionString", constant!("2.2.6".to_owned())),
        ("primitiveOSFileHandle", primitive!(descriptors::number)),
        ("primitiveOSSocketHandle", primitive!(crate::network::number)),
        ("primitiveAioEnable", primitive!(enable)),
        ("primitiveAioHandle", primitive!(handle)),
        ("primitiveAioSuspend", primitive!(suspend)),
        ("primitiveAioDisable", primitive!(disable)),
    ],
    numbered: &[],
};

/// What the image can wait for, in the order of its arguments and of the bits that it is answered.
const EVENTS: [i16; 3] = [POLLPRI, POLLIN, POLLOUT];

struct Interest {
    semaphore: usize,
    events: i16,
}

#[derive(Clone, Default)]
struct Interests(Arc<Mutex<BTreeMap<RawFd, Interest>>>);

impl Interests {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<RawFd, Interest>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs until the other end of `bell` is closed.
    fn watch(self, mut bell: UnixStream, signaller: Signaller) {
        let wait = |fd, events| pollfd { fd, events, revents: 0 };
        loop {
            let mut waits = vec![wait(bell.as_raw_fd(), POLLIN)];
            waits.extend(
                self.lock().iter().filter(|(_, it)| it.events != 0).map(|(&fd, it)| wait(fd, it.events)),
            );
            simoun_host::unix::poll(&mut waits);
            // After a change, a number may stand for another file than the one that was ready.
            if waits[0].revents == 0 {
                signaller.signal_semaphores(waits[1..].iter().filter_map(|wait| self.grant(wait)).collect());
            } else if matches!(bell.read(&mut [0; 512]), Ok(0)) {
                return;
            }
        }
    }

    fn grant(&self, wait: &pollfd) -> Option<usize> {
        let mut interests = self.lock();
        let interest = interests.get_mut(&wait.fd)?;
        // After an end or an error nothing more will happen, and neither a read nor a write would wait.
        let is_over = wait.revents & (POLLHUP | POLLERR | POLLNVAL) != 0;
        let granted = interest.events & if is_over { POLLIN | POLLOUT } else { wait.revents };
        interest.events &= if is_over { 0 } else { !granted };
        (granted != 0).then_some(interest.semaphore)
    }
}

#[derive(Default)]
struct Aio {
    interests: Interests,
    /// Wakes the thread, which starts with the first interest.
    rope: Option<UnixStream>,
}

impl Aio {
    fn start(&mut self, signaller: Signaller) -> io::Result<()> {
        if self.rope.is_none() {
            let ((rope, bell), interests) = (UnixStream::pair()?, self.interests.clone());
            rope.set_nonblocking(true)?;
            std::thread::Builder::new().name("aio".into()).spawn(|| interests.watch(bell, signaller))?;
            self.rope = Some(rope);
        }
        Ok(())
    }

    fn change<T>(&self, change: impl FnOnce(&mut BTreeMap<RawFd, Interest>) -> T) -> T {
        let answer = change(&mut self.interests.lock());
        _ = self.rope.as_ref().map(|mut rope| rope.write(&[0]));
        answer
    }
}

/// For a copy of the VM.
pub fn renew(vm: &mut Proxy) -> io::Result<()> {
    let signaller = vm.signaller().clone();
    let aio = vm.state::<Aio>();
    // The old thread may have held the lock.
    drop(aio.interests.lock());
    aio.rope.take().map_or(Ok(()), |_| aio.start(signaller))
}

fn enable(vm: &mut Proxy, _: Oop, number: RawFd, semaphore: usize, _is_external: bool) -> Answer<usize> {
    vm.sandbox().check_foreign_code().and(require(number >= 0, Failure::BadArgument))?;
    declare(vm, number, Interest { semaphore, events: 0 }).map(|()| semaphore)
}

/// Once.
pub fn signal_when_readable(vm: &mut Proxy, number: RawFd, semaphore: usize) -> Answer<()> {
    declare(vm, number, Interest { semaphore, events: POLLIN })
}

fn declare(vm: &mut Proxy, number: RawFd, interest: Interest) -> Answer<()> {
    let signaller = vm.signaller().clone();
    let aio = vm.state::<Aio>();
    aio.start(signaller).or(Err(Failure::LimitExceeded))?;
    aio.change(|interests| interests.insert(number, interest));
    Ok(())
}

/// Gives `change` the events that are `chosen`, and answers them as bits.
fn adjust(
    vm: &mut Proxy,
    number: RawFd,
    chosen: [bool; 3],
    change: impl FnOnce(&mut Interest, i16),
) -> Answer<u8> {
    require(number >= 0, Failure::BadArgument)?;
    let chosen = || (0..EVENTS.len()).filter(|&index| chosen[index]);
    let events = chosen().map(|index| EVENTS[index]).sum();
    vm.state::<Aio>().change(|interests| interests.get_mut(&number).map(|interest| change(interest, events)));
    Ok(chosen().map(|index| 1 << index).sum())
}

fn handle(vm: &mut Proxy, _: Oop, number: RawFd, exceptions: bool, reads: bool, writes: bool) -> Answer<u8> {
    let (is_readable, mut ready) = (reads && descriptors::has_read_ahead(vm, number), Vec::new());
    let bits = adjust(vm, number, [exceptions, reads, writes], |interest, events| {
        interest.events |= events;
        if is_readable {
            interest.events &= !POLLIN;
            ready.push(interest.semaphore);
        }
    });
    vm.signaller().signal_semaphores(ready);
    bits
}

fn suspend(vm: &mut Proxy, _: Oop, number: RawFd, exceptions: bool, reads: bool, writes: bool) -> Answer<u8> {
    adjust(vm, number, [exceptions, reads, writes], |interest, events| interest.events &= !events)
}

fn disable(vm: &mut Proxy, _: Oop, number: RawFd) -> Answer<RawFd> {
    require(number >= 0, Failure::BadArgument)?;
    forget(vm, number);
    Ok(number)
}

/// A descriptor stays open for as long as it is being waited for.
pub fn forget(vm: &mut Proxy, number: RawFd) {
    let aio = vm.state::<Aio>();
    if aio.interests.lock().contains_key(&number) {
        aio.change(|interests| interests.remove(&number));
    }
}
