//! Which socket carries which TLS client. The image never says, but the TLS plugin has to send the end of
//! a handshake itself. A client's first message has 32 random bytes, and whichever socket sends it is the one.

use rustc_hash::FxHashMap;
use simoun_image::Oop;
use simoun_vm::plugin::Proxy;

use super::Network;

/// The random bytes of a ClientHello.
pub type Hello = [u8; 32];

/// Sockets are named by their handles' keys. Each has at most one hello.
#[derive(Default)]
pub struct Hellos {
    senders: FxHashMap<Hello, u64>,
    sent: FxHashMap<u64, Hello>,
}

impl Hellos {
    fn forget(&mut self, socket: u64) {
        if let Some(hello) = self.sent.remove(&socket) {
            self.senders.remove(&hello);
        }
    }
}

pub fn parse(record: &[u8]) -> Option<Hello> {
    const HANDSHAKE: u8 = 22;
    const MAJOR_VERSION: u8 = 3;
    const CLIENT_HELLO: u8 = 1;
    const RANDOM_OFFSET: usize = 11;
    let [HANDSHAKE, MAJOR_VERSION, _, _, _, CLIENT_HELLO, ..] = record else { return None };
    record.get(RANDOM_OFFSET..)?.first_chunk().copied()
}

/// The image has just sent `count` bytes of `buffer`. A proxy in the same image may pass a hello on, so
/// only its first sender counts.
pub(super) fn notice(vm: &mut Proxy, handle: Oop, buffer: Oop, start: usize, count: usize) {
    let Some(hello) = vm.heap().bytes(buffer).and_then(|bytes| parse(&bytes[start - 1..][..count])) else {
        return;
    };
    let (Network { sockets, hellos, .. }, heap) = vm.state_and_heap();
    if let Ok(socket) = sockets.key(heap, handle)
        && !hellos.senders.contains_key(&hello)
    {
        hellos.forget(socket);
        hellos.senders.insert(hello, socket);
        hellos.sent.insert(socket, hello);
    }
}

pub(super) fn forget(vm: &mut Proxy, handle: Oop) {
    let (Network { sockets, hellos, .. }, heap) = vm.state_and_heap();
    if let Ok(socket) = sockets.key(heap, handle) {
        hellos.forget(socket);
    }
}

/// Sends `message` on the socket that sent `hello`, if one did. Answers how many bytes were taken.
pub fn send_after(vm: &mut Proxy, hello: &Hello, message: &[u8]) -> usize {
    let Network { sockets, hellos, .. } = vm.state();
    hellos.senders.get(hello).and_then(|&socket| sockets.at_key(socket)?.send(message, None)).unwrap_or(0)
}
