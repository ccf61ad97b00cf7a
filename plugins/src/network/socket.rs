//! A socket as the image sees it: a status, and operations that never wait.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::io::{self, ErrorKind, Read};
use std::mem::MaybeUninit;
use std::net::SocketAddr;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use rustix::io::Errno;
use rustix::net::{RecvFlags, SocketAddrAny, SocketAddrUnix};
use socket2::{Domain, SockAddr, Type};

use super::addresses::Address;
use super::readiness::{Watcher, Wishes};

/// Finding out whether a stream has data reads up to this much, which saves reading it next.
const READ_AHEAD: usize = 2048;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Unconnected = 0,
    Waiting = 1,
    Connected = 2,
    OtherEndClosed = 3,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Fresh,
    Connecting,
    /// One that listens `once` turns into the first connection that it accepts.
    Listening {
        once: bool,
    },
    Connected,
    /// The other end will send no more, but may still read.
    Drained,
    Broken,
    Closed,
}

pub struct Socket {
    /// `None` once closed.
    host: Option<socket2::Socket>,
    state: State,
    /// The image has asked for data, and last heard that there is none. Only then does the status tell of
    /// the peer's close: one that has only stopped sending looks the same, and images send it no reply.
    awaits_data: bool,
    /// It has ended, and those who wait on it have yet to be woken.
    has_just_ended: bool,
    is_datagram: bool,
    /// Where a datagram socket that is not connected sends to.
    last_sender: Option<SockAddr>,
    /// Accepted from the system, and not yet by the image.
    caller: Option<socket2::Socket>,
    /// Read from the system, and not yet by the image.
    unread: VecDeque<u8>,
    /// The system's code for what last went wrong.
    pub error: i32,
    pub wishes: Arc<Wishes>,
    watcher: Rc<Watcher>,
}

/// What a datagram primitive needs to know besides the bytes.
#[derive(Default)]
pub struct Datagram {
    pub size: usize,
    pub sender: Address,
    pub was_cut_short: bool,
}

impl Socket {
    pub fn new(domain: Domain, kind: Type, wishes: Wishes, watcher: Rc<Watcher>) -> io::Result<Socket> {
        let host = socket2::Socket::new(domain, kind, None)?;
        let mut socket = Socket::around(wishes, watcher);
        // A server that restarts can have its port back at once, and datagram sockets can share one.
        host.set_reuse_address(true)?;
        if kind == Type::DGRAM {
            socket.is_datagram = true;
            socket.become_connection(host)?;
        } else {
            host.set_nonblocking(true)?;
            // Images buffer for themselves, and send a reply's head and body apart. Holding the second back
            // until the first is acknowledged would cost 40 ms. Accepted sockets inherit this.
            if domain != Domain::UNIX {
                host.set_tcp_nodelay(true)?;
            }
            socket.host = Some(host);
        }
        Ok(socket)
    }

    fn around(wishes: Wishes, watcher: Rc<Watcher>) -> Socket {
        let wishes = Arc::new(wishes);
        Socket {
            host: None,
            state: State::Fresh,
            awaits_data: false,
            has_just_ended: false,
            is_datagram: false,
            last_sender: None,
            caller: None,
            unread: VecDeque::new(),
            error: 0,
            wishes,
            watcher,
        }
    }

    fn become_connection(&mut self, host: socket2::Socket) -> io::Result<()> {
        host.set_nonblocking(true)?;
        self.watcher.watch(&host, &self.wishes)?;
        (self.host, self.state) = (Some(host), State::Connected);
        Ok(())
    }

    pub fn host(&self) -> io::Result<&socket2::Socket> {
        self.host.as_ref().ok_or(ErrorKind::NotConnected.into())
    }

    /// Keeps any error for the image to ask about.
    pub fn noting<T>(&mut self, outcome: io::Result<T>) -> Option<T> {
        let is_real = |error: &io::Error| error.kind() != ErrorKind::WouldBlock;
        if let Some(error) = outcome.as_ref().err().filter(|error| is_real(error)) {
            self.error = error.raw_os_error().unwrap_or(libc::EINVAL);
        }
        outcome.ok()
    }

    pub fn bind(&self, address: &Address) -> io::Result<()> {
        self.host()?.bind(&address.for_system()?)
    }

    /// A backlog of one or less means a single connection. A datagram socket has nothing to do.
    pub fn listen(&mut self, backlog: i32) -> io::Result<()> {
        if !self.is_datagram {
            self.host()?.listen(backlog.max(1))?;
            self.start(State::Listening { once: backlog <= 1 })?;
        }
        Ok(())
    }

    pub fn connect(&mut self, address: &Address) -> io::Result<()> {
        self.last_sender = None;
        match self.host()?.connect(&address.for_system()?) {
            // A local server's backlog is full, and the system will not go on trying.
            Err(error) if error.kind() == ErrorKind::WouldBlock => Err(Errno::CONNREFUSED.into()),
            Err(error) if error.raw_os_error() != Some(libc::EINPROGRESS) => Err(error),
            _ if self.is_datagram => Ok(()),
            _ => self.start(State::Connecting),
        }
    }

    fn start(&mut self, state: State) -> io::Result<()> {
        self.wishes.connection.set_pending(true);
        if std::mem::replace(&mut self.state, state) == State::Fresh {
            self.watcher.watch(self.host()?, &self.wishes)?;
        }
        Ok(())
    }

    pub fn move_to(&mut self, watcher: &Rc<Watcher>) -> io::Result<()> {
        self.watcher = watcher.clone();
        let watched = self.host.as_ref().filter(|_| self.state != State::Fresh);
        watched.map_or(Ok(()), |host| watcher.watch(host, &self.wishes))
    }

    pub fn accept(&mut self, wishes: Wishes) -> io::Result<Socket> {
        self.advance();
        let mut socket = Socket::around(wishes, self.watcher.clone());
        socket.become_connection(self.caller.take().ok_or(ErrorKind::WouldBlock)?)?;
        Ok(socket)
    }

    pub fn advance(&mut self) {
        let progress = match self.state {
            State::Connecting => self.finish_connecting(),
            State::Listening { once } if self.caller.is_none() => self.answer_caller(once),
            _ => Ok(()),
        };
        self.noting(progress);
    }

    pub fn status(&mut self) -> Status {
        self.advance();
        let may_have_ended = self.awaits_data && self.wishes.is_ending() && self.unread.is_empty();
        if self.state == State::Connected && may_have_ended {
            self.look_for_end();
        }
        match self.state {
            State::Fresh | State::Closed => Status::Unconnected,
            State::Listening { .. } if self.caller.is_some() => Status::Connected,
            State::Connecting | State::Listening { .. } => Status::Waiting,
            State::Connected => Status::Connected,
            State::Drained | State::Broken => Status::OtherEndClosed,
        }
    }

    /// While there is data to read, the stream has not ended.
    fn look_for_end(&mut self) {
        let outcome = self.host().and_then(|host| host.peek(&mut [MaybeUninit::uninit()]));
        if self.transferred(outcome) == Some(0) {
            self.end(State::Drained);
        }
    }

    fn end(&mut self, state: State) {
        self.has_just_ended |= std::mem::replace(&mut self.state, state) != state;
    }

    pub fn take_has_just_ended(&mut self) -> bool {
        std::mem::take(&mut self.has_just_ended)
    }

    fn finish_connecting(&mut self) -> io::Result<()> {
        self.wishes.connection.set_pending(true);
        if self.host()?.peer_addr().is_ok() {
            self.state = State::Connected;
        } else if let Some(error) = self.host()?.take_error()? {
            self.close();
            return Err(error);
        }
        Ok(())
    }

    fn answer_caller(&mut self, once: bool) -> io::Result<()> {
        self.wishes.connection.set_pending(true);
        let (caller, _) = self.host()?.accept()?;
        if once {
            return self.become_connection(caller);
        }
        self.caller = Some(caller);
        Ok(())
    }

    /// The system goes on sending what it has been given.
    pub fn close(&mut self) {
        self.let_go(None);
        self.caller = None;
        self.end(State::Closed);
        self.unread.clear();
        self.watcher.just_used.set(None);
    }

    pub fn abort(&mut self) {
        self.let_go(Some(Duration::ZERO));
        self.close();
    }

    /// With any longer `SO_LINGER` that the image has set, the system would make the whole VM wait.
    fn let_go(&mut self, linger: Option<Duration>) {
        _ = self.host.take().map(|host| host.set_linger(linger));
    }

    pub fn has_data(&mut self) -> bool {
        let was_just_used = self.watcher.just_used.take() == self.descriptor();
        if self.is_datagram {
            return self.read_datagram(&mut [0], RecvFlags::PEEK).is_some();
        }
        if self.unread.is_empty() {
            self.awaits_data = true;
            // Images ask again after each transfer. That once, the last read and the watcher can answer.
            self.wishes.reading.set_pending(true);
            if was_just_used && self.wishes.is_dry() {
                return false;
            }
            let mut buffer = [0; READ_AHEAD];
            let size = self.read_stream(&mut buffer, true);
            self.unread.extend(&buffer[..size]);
        }
        !self.unread.is_empty()
    }

    pub fn receive(&mut self, buffer: &mut [u8]) -> Datagram {
        if buffer.is_empty() {
            return Datagram::default();
        }
        if self.is_datagram {
            return self.read_datagram(buffer, RecvFlags::empty()).unwrap_or_default();
        }
        let mut size = self.unread.read(buffer).unwrap_or(0);
        if size == 0 || size < buffer.len() && self.unread.is_empty() && !self.wishes.is_dry() {
            size += self.read_stream(&mut buffer[size..], size == 0);
        }
        self.awaits_data = size == 0;
        self.watcher.just_used.set(self.descriptor());
        Datagram { size, ..Datagram::default() }
    }

    pub fn descriptor(&self) -> Option<RawFd> {
        self.host.as_ref().map(AsRawFd::as_raw_fd)
    }

    /// The end is left for the next read to find, unless `may_end`.
    fn read_stream(&mut self, buffer: &mut [u8], may_end: bool) -> usize {
        self.advance();
        let (Some(host), State::Connected) = (&self.host, self.state) else { return 0 };
        self.wishes.reading.set_pending(true);
        self.wishes.set_dry(true);
        let outcome = (&*host).read(buffer);
        let Some(size) = self.transferred(outcome) else { return 0 };
        match size {
            0 if may_end => self.end(State::Drained),
            _ => self.wishes.reading.set_pending(false),
        }
        if size == buffer.len() {
            self.wishes.set_dry(false);
        }
        size
    }

    fn read_datagram(&mut self, buffer: &mut [u8], flags: RecvFlags) -> Option<Datagram> {
        self.wishes.reading.set_pending(true);
        let mut buffers = [io::IoSliceMut::new(buffer)];
        let message = self.despite_refusals(|host| {
            Ok(rustix::net::recvmsg(host, &mut buffers, &mut Default::default(), flags)?)
        });
        let message = self.transferred(message)?;
        self.wishes.reading.set_pending(false);
        let sender = message.address.and_then(sender_address);
        if !flags.contains(RecvFlags::PEEK) {
            self.last_sender = sender.clone();
        }
        Some(Datagram {
            size: message.bytes,
            sender: sender.as_ref().map(Address::of).unwrap_or_default(),
            was_cut_short: message.flags.contains(rustix::net::ReturnFlags::TRUNC),
        })
    }

    /// The system tells of a datagram that was refused by failing the next transfer, whatever that is.
    fn despite_refusals<T>(
        &mut self,
        mut transfer: impl FnMut(&socket2::Socket) -> io::Result<T>,
    ) -> io::Result<T> {
        match transfer(self.host()?) {
            Err(error) if self.is_datagram && error.kind() == ErrorKind::ConnectionRefused => {
                self.noting::<()>(Err(error));
                transfer(self.host()?)
            }
            outcome => outcome,
        }
    }

    pub fn can_send(&mut self) -> bool {
        self.advance();
        matches!(self.state, State::Connected | State::Drained) && !self.wishes.writing.is_pending()
    }

    /// Answers how many bytes were taken. `None` is a datagram that can never be sent.
    pub fn send(&mut self, bytes: &[u8], to: Option<SockAddr>) -> Option<usize> {
        let Some(host) = &self.host else { return Some(0) };
        let to = to.or_else(|| self.last_sender.clone().filter(|_| host.peer_addr().is_err()));
        self.watcher.just_used.set(self.descriptor());
        self.wishes.writing.set_pending(true);
        // Rust programs ignore SIGPIPE, so a closed connection is only an error code.
        let outcome = self.despite_refusals(|host| {
            to.as_ref().map_or_else(|| host.send(bytes), |to| host.send_to(bytes, to))
        });
        let is_full = outcome
            .as_ref()
            .map_or_else(|error| error.kind() == ErrorKind::WouldBlock, |&sent| sent < bytes.len());
        if !is_full {
            self.wishes.writing.set_pending(false);
        }
        self.transferred(outcome).or((is_full || !self.is_datagram).then_some(0))
    }

    /// An error ends a stream, but only costs a datagram socket the one datagram.
    fn transferred<T>(&mut self, outcome: io::Result<T>) -> Option<T> {
        let has_failed = outcome.as_ref().is_err_and(|error| error.kind() != ErrorKind::WouldBlock);
        if has_failed && !self.is_datagram && matches!(self.state, State::Connected | State::Drained) {
            self.end(State::Broken);
        }
        self.noting(outcome)
    }

    pub fn local_address(&self) -> Address {
        self.host().and_then(|host| host.local_addr()).as_ref().map(Address::of).unwrap_or_default()
    }

    pub fn remote_address(&self) -> Address {
        let peer = self.host().and_then(|host| host.peer_addr()).ok();
        peer.as_ref().or(self.last_sender.as_ref()).map(Address::of).unwrap_or_default()
    }
}

fn sender_address(sender: SocketAddrAny) -> Option<SockAddr> {
    match SocketAddr::try_from(sender.clone()) {
        Ok(address) => Some(address.into()),
        Err(_) => {
            SockAddr::unix(OsStr::from_bytes(SocketAddrUnix::try_from(sender).ok()?.path_bytes()?)).ok()
        }
    }
}

impl Drop for Socket {
    /// The image is about to give this socket's semaphore indices to another.
    fn drop(&mut self) {
        self.wishes.all().iter().for_each(|wish| wish.set_pending(false));
        self.let_go(None);
    }
}
