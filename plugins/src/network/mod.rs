//! SocketPlugin: streams and datagrams, over IPv4 and IPv6 or in the Unix domain.

mod addresses;
#[cfg(feature = "tls")]
pub mod hellos;
mod options;
mod readiness;
mod resolver;
mod socket;
mod waking;

use std::net::Ipv4Addr;
use std::rc::Rc;

use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Arguments, Failure, IntoAnswer, Plugin, Proxy, primitive};
use socket2::{Domain, SockAddr, Type};

use self::addresses::{Address, Host, family};
use self::readiness::{Watcher, Wishes};
use self::resolver::{HOST, SERVICE};
use self::socket::{Datagram, Socket};
use crate::files::handles::Handles;
use crate::host::allow_many_descriptors;
use crate::objects::{Text, byte_range, bytes, overwrite};

/// A primitive whose only argument is a socket.
macro_rules! asking {
    ($question:expr) => {
        primitive!(
            |vm: &mut Proxy, _: Oop, handle: Oop| using(vm, handle, |socket, _| Ok(socket).map($question))
        )
    };
}

pub const PLUGIN: Plugin = Plugin {
    name: "SocketPlugin",
    named: &[
        ("primitiveDisableSocketAccess", primitive!(disable_access)),
        (
            "primitiveHasSocketAccess",
            primitive!(|vm: &mut Proxy, _: Oop| Ok(vm.sandbox().check_sockets().is_ok())),
        ),
        ("primitiveInitializeNetwork", primitive!(resolver::initialize)),
        ("primitiveResolverAbortLookup", primitive!(resolver::abort)),
        ("primitiveResolverAddressLookupResult", primitive!(resolver::address_lookup_result)),
        ("primitiveResolverError", primitive!(resolver::error)),
        ("primitiveResolverGetAddressInfo", primitive!(resolver::get_address_info)),
        ("primitiveResolverGetAddressInfoFamily", primitive!(resolver::address_info_family)),
        ("primitiveResolverGetAddressInfoNext", primitive!(resolver::address_info_next)),
        ("primitiveResolverGetAddressInfoProtocol", primitive!(resolver::address_info_protocol)),
        ("primitiveResolverGetAddressInfoResult", primitive!(resolver::address_info_result)),
        ("primitiveResolverGetAddressInfoSize", primitive!(resolver::address_info_size)),
        ("primitiveResolverGetAddressInfoType", primitive!(resolver::address_info_type)),
        ("primitiveResolverGetNameInfo", primitive!(resolver::get_name_info)),
        ("primitiveResolverGetNameInfoHostResult", primitive!(resolver::name_info_result::<HOST>)),
        ("primitiveResolverGetNameInfoHostSize", primitive!(resolver::name_info_size::<HOST>)),
        ("primitiveResolverGetNameInfoServiceResult", primitive!(resolver::name_info_result::<SERVICE>)),
        ("primitiveResolverGetNameInfoServiceSize", primitive!(resolver::name_info_size::<SERVICE>)),
        ("primitiveResolverHostNameResult", primitive!(host_name_result)),
        (
            "primitiveResolverHostNameSize",
            primitive!(|_: &mut Proxy, _: Oop| Ok(resolver::host_name()?.len())),
        ),
        ("primitiveResolverLocalAddress", primitive!(resolver::local_address)),
        ("primitiveResolverNameLookupResult", primitive!(resolver::name_lookup_result)),
        ("primitiveResolverStartAddressLookup", primitive!(resolver::start_address_lookup)),
        ("primitiveResolverStartNameLookup", primitive!(resolver::start_name_lookup)),
        ("primitiveResolverStatus", primitive!(resolver::status)),
        ("primitiveSocketAbortConnection", asking!(Socket::abort)),
        ("primitiveSocketAccept", primitive!(accept)),
        ("primitiveSocketAccept3Semaphores", primitive!(accept)),
        ("primitiveSocketAddressGetPort", primitive!(addresses::port)),
        ("primitiveSocketAddressSetPort", primitive!(addresses::set_port)),
        ("primitiveSocketBindTo", primitive!(bind)),
        ("primitiveSocketBindToPort", primitive!(bind_to_port)),
        ("primitiveSocketCloseConnection", asking!(Socket::close)),
        ("primitiveSocketConnectTo", primitive!(connect)),
        ("primitiveSocketConnectToPort", primitive!(connect_to_port)),
        ("primitiveSocketConnectionStatus", asking!(|socket| socket.status() as u8)),
        ("primitiveSocketCreate", primitive!(create)),
        ("primitiveSocketCreate3Semaphores", primitive!(create)),
        ("primitiveSocketDestroy", primitive!(destroy)),
        ("primitiveSocketError", asking!(|socket| socket.error)),
        ("primitiveSocketGetOptions", primitive!(get_option)),
        ("primitiveSocketListenOnPort", primitive!(listen_on_port)),
        ("primitiveSocketListenOnPortBacklog", primitive!(listen_on_port)),
        ("primitiveSocketListenOnPortBacklogInterface", primitive!(listen_on_port)),
        ("primitiveSocketListenWithBacklog", primitive!(listen)),
        ("primitiveSocketListenWithOrWithoutBacklog", primitive!(listen_on_port)),
        ("primitiveSocketLocalAddress", asking!(|socket| Host::of(socket.local_address().internet()))),
        ("primitiveSocketLocalAddressResult", primitive!(local_address_result)),
        ("primitiveSocketLocalAddressSize", asking!(|socket| socket.local_address().encoded().len())),
        ("primitiveSocketLocalPort", asking!(|socket| socket.local_address().internet().port())),
        (
            "primitiveSocketReceiveDataAvailable",
            primitive!(|vm: &mut Proxy, _: Oop, handle: Oop| is_ready(vm, handle, Socket::has_data)),
        ),
        ("primitiveSocketReceiveDataBufCount", primitive!(receive)),
        ("primitiveSocketReceiveUDPDataBufCount", primitive!(receive_datagram)),
        ("primitiveSocketRemoteAddress", asking!(|socket| Host::of(socket.remote_address().internet()))),
        ("primitiveSocketRemoteAddressResult", primitive!(remote_address_result)),
        ("primitiveSocketRemoteAddressSize", asking!(|socket| socket.remote_address().encoded().len())),
        ("primitiveSocketRemotePort", asking!(|socket| socket.remote_address().internet().port())),
        ("primitiveSocketSendDataBufCount", primitive!(send)),
        (
            "primitiveSocketSendDone",
            primitive!(|vm: &mut Proxy, _: Oop, handle: Oop| is_ready(vm, handle, Socket::can_send)),
        ),
        ("primitiveSocketSendUDPDataBufCount", primitive!(send_datagram)),
        ("primitiveSocketSetOptions", primitive!(set_option)),
    ],
    numbered: &[],
};

#[derive(Default)]
struct Network {
    sockets: Handles<Socket>,
    /// Started with the first socket.
    watcher: Option<Rc<Watcher>>,
    #[cfg(feature = "tls")]
    hellos: hellos::Hellos,
}

fn socket_and_heap(vm: &mut Proxy, handle: Oop) -> Answer<(&mut Socket, &mut Heap)> {
    let (network, heap) = vm.state_and_heap::<Network>();
    Ok((network.sockets.get(heap, handle)?, heap))
}

/// The system's number for a socket.
pub fn number(vm: &mut Proxy, _: Oop, handle: Oop) -> Answer<i32> {
    let socket = socket(vm, handle)?;
    // A listener for one connection has another number once it has taken that.
    socket.advance();
    socket.descriptor().ok_or(Failure::Generic)
}

fn socket(vm: &mut Proxy, handle: Oop) -> Answer<&mut Socket> {
    Ok(socket_and_heap(vm, handle)?.0)
}

/// If `action` ends the socket, or finds that it has ended, everyone who waits on it is woken.
fn using<T>(
    vm: &mut Proxy,
    handle: Oop,
    action: impl FnOnce(&mut Socket, &mut Heap) -> Answer<T>,
) -> Answer<T> {
    let (socket, heap) = socket_and_heap(vm, handle)?;
    let answer = action(socket, heap);
    if socket.take_has_just_ended() {
        let semaphores = waking::everyone(heap, &socket.wishes);
        vm.signaller().signal_semaphores(semaphores);
    }
    answer
}

/// A process that was woken by a socket's destruction may ask before the image has dropped the handle.
fn is_ready(vm: &mut Proxy, handle: Oop, question: fn(&mut Socket) -> bool) -> Answer<bool> {
    using(vm, handle, |socket, _| Ok(question(socket))).or_else(|failure| {
        let (network, heap) = vm.state_and_heap::<Network>();
        network.sockets.is_closed(heap, handle).then_some(false).ok_or(failure)
    })
}

/// Connections that are already open go on.
fn disable_access(vm: &mut Proxy, _: Oop) -> Answer<()> {
    vm.sandbox_mut().deny_sockets();
    Ok(())
}

/// For a copy of the VM, which would otherwise take its parent's events.
pub fn renew(vm: &mut Proxy) -> std::io::Result<()> {
    resolver::fail_lookup(vm);
    let signaller = vm.signaller().clone();
    let Network { sockets, watcher: Some(watcher), .. } = vm.state() else { return Ok(()) };
    *watcher = Rc::new(Watcher::start(signaller)?);
    sockets.values_mut().try_for_each(|socket| socket.move_to(watcher))
}

fn watcher(vm: &mut Proxy) -> Answer<Rc<Watcher>> {
    if let Some(watcher) = &vm.state::<Network>().watcher {
        return Ok(watcher.clone());
    }
    allow_many_descriptors();
    let watcher = Watcher::start(vm.signaller().clone()).or(Err(Failure::OperationFailed))?;
    Ok(vm.state::<Network>().watcher.insert(Rc::new(watcher)).clone())
}

/// The arguments from `first` on: the indices of three semaphores, or of one that does for all.
fn wishes(heap: &Heap, arguments: Arguments, first: usize) -> Answer<Wishes> {
    let connection = arguments.get(heap, first)?;
    let other = |offset: usize| arguments.get(heap, first + offset).unwrap_or(connection);
    Ok(Wishes::new(connection, other(1), other(2)))
}

fn new_handle(vm: &mut Proxy, socket: std::io::Result<Socket>) -> Answer {
    let (network, heap) = vm.state_and_heap::<Network>();
    Ok(network.sockets.insert(heap, socket.or(Err(Failure::OperationFailed))?))
}

/// Takes a family, a type, two buffer sizes and the semaphores. The system sizes buffers better.
fn create(vm: &mut Proxy, arguments: Arguments) -> Answer {
    vm.sandbox().check_sockets()?;
    let domain = match arguments.get(vm.heap(), 0)? {
        family::UNSPECIFIED | family::IPV4 => Domain::IPV4,
        family::LOCAL => Domain::UNIX,
        family::IPV6 => Domain::IPV6,
        _ => return Err(Failure::Unsupported),
    };
    let kind = *[Type::STREAM, Type::DGRAM]
        .get(arguments.get::<usize>(vm.heap(), 1)?)
        .ok_or(Failure::Unsupported)?;
    let socket = Socket::new(domain, kind, wishes(vm.heap(), arguments, 4)?, watcher(vm)?);
    new_handle(vm, socket)
}

/// Takes the listener, two buffer sizes and the semaphores.
fn accept(vm: &mut Proxy, arguments: Arguments) -> Answer {
    vm.sandbox().check_sockets()?;
    let (listener, wishes) = (arguments.get(vm.heap(), 0)?, wishes(vm.heap(), arguments, 3)?);
    let accepted = socket(vm, listener)?.accept(wishes);
    new_handle(vm, accepted)
}

fn destroy(vm: &mut Proxy, _: Oop, handle: Oop) -> Answer<()> {
    let (network, heap) = vm.state_and_heap::<Network>();
    let semaphores = waking::waiters(heap, &network.sockets.remove(heap, handle)?.wishes);
    vm.signaller().signal_semaphores(semaphores);
    #[cfg(feature = "tls")]
    hellos::forget(vm, handle);
    Ok(())
}

/// Does something to a socket. If that goes wrong, the primitive fails and the socket says why.
fn attempt(
    vm: &mut Proxy,
    handle: Oop,
    action: impl FnOnce(&mut Socket) -> std::io::Result<()>,
) -> Answer<()> {
    vm.sandbox().check_sockets()?;
    let socket = socket(vm, handle)?;
    let outcome = action(socket);
    socket.noting(outcome).ok_or(Failure::OperationFailed)
}

/// A local address is a file, which the sandbox has its say on.
fn check_address(vm: &Proxy, address: &Address) -> Answer<()> {
    if let Address::Local(path) = address { vm.sandbox().check_path(path) } else { Ok(()) }
}

fn bind(vm: &mut Proxy, _: Oop, handle: Oop, address: Address) -> Answer<()> {
    check_address(vm, &address)?;
    attempt(vm, handle, |socket| socket.bind(&address))
}

fn bind_to_port(vm: &mut Proxy, receiver: Oop, handle: Oop, host: Host, port: u16) -> Answer<()> {
    bind(vm, receiver, handle, Address::new(host, port))
}

fn listen(vm: &mut Proxy, _: Oop, handle: Oop, backlog: i32) -> Answer<()> {
    attempt(vm, handle, |socket| socket.listen(backlog))
}

/// Takes the socket and a port, then perhaps a backlog, then perhaps an interface.
fn listen_on_port(vm: &mut Proxy, arguments: Arguments) -> Answer<()> {
    let heap = vm.heap();
    let (handle, port): (Oop, u16) = (arguments.get(heap, 0)?, arguments.get(heap, 1)?);
    let backlog = if arguments.count() > 2 { arguments.get(heap, 2)? } else { 1 };
    let host = if arguments.count() > 3 { arguments.get(heap, 3)? } else { Host(Ipv4Addr::UNSPECIFIED) };
    attempt(vm, handle, |socket| socket.bind(&Address::new(host, port)).and_then(|()| socket.listen(backlog)))
}

/// The image learns of a refusal from the socket's status, whether that comes at once or later.
fn connect(vm: &mut Proxy, _: Oop, handle: Oop, address: Address) -> Answer<()> {
    vm.sandbox().check_sockets().and(check_address(vm, &address))?;
    let socket = socket(vm, handle)?;
    let outcome = socket.connect(&address);
    socket.noting(outcome);
    Ok(())
}

fn connect_to_port(vm: &mut Proxy, receiver: Oop, handle: Oop, host: Host, port: u16) -> Answer<()> {
    connect(vm, receiver, handle, Address::new(host, port))
}

fn local_address_result(vm: &mut Proxy, _: Oop, handle: Oop, address: Oop) -> Answer<()> {
    socket(vm, handle)?.local_address().store(vm.heap_mut(), address)
}

fn remote_address_result(vm: &mut Proxy, _: Oop, handle: Oop, address: Oop) -> Answer<()> {
    socket(vm, handle)?.remote_address().store(vm.heap_mut(), address)
}

fn host_name_result(vm: &mut Proxy, _: Oop, string: Oop) -> Answer<()> {
    overwrite(vm.heap_mut(), string, resolver::host_name()?.as_bytes())
}

/// The answer's size counts elements.
fn receive_into(vm: &mut Proxy, handle: Oop, buffer: Oop, start: usize, count: usize) -> Answer<Datagram> {
    using(vm, handle, |socket, heap| {
        let (part, shift) = byte_range(heap, buffer, start, count)?;
        let received = socket.receive(&mut heap.bits_mut(buffer).ok_or(Failure::NoModification)?[part]);
        Ok(Datagram { size: received.size >> shift, ..received })
    })
}

fn receive(vm: &mut Proxy, _: Oop, handle: Oop, buffer: Oop, start: usize, count: usize) -> Answer<usize> {
    Ok(receive_into(vm, handle, buffer, start, count)?.size)
}

fn receive_datagram(
    vm: &mut Proxy,
    receiver: Oop,
    handle: Oop,
    buffer: Oop,
    start: usize,
    count: usize,
) -> Answer {
    let Datagram { size, sender, was_cut_short } = receive_into(vm, handle, buffer, start, count)?;
    let (heap, sender) = (vm.heap_mut(), sender.internet());
    let (size, host) = (heap.integer(size as u64), Host::of(sender).into_oop(heap, receiver));
    Ok(heap.new_array(&[size, host, Oop::small(sender.port().into()), heap.boolean(was_cut_short)]))
}

fn send_from(
    vm: &mut Proxy,
    handle: Oop,
    to: Option<SockAddr>,
    buffer: Oop,
    start: usize,
    count: usize,
) -> Answer<usize> {
    using(vm, handle, |socket, heap| {
        let (part, shift) = byte_range(heap, buffer, start, count)?;
        let sent = socket.send(&heap.bits(buffer).ok_or(Failure::BadArgument)?[part], to);
        Ok(sent.ok_or(Failure::OperationFailed)? >> shift)
    })
}

fn send(vm: &mut Proxy, _: Oop, handle: Oop, buffer: Oop, start: usize, count: usize) -> Answer<usize> {
    let sent = send_from(vm, handle, None, buffer, start, count)?;
    #[cfg(feature = "tls")]
    hellos::notice(vm, handle, buffer, start, sent);
    Ok(sent)
}

#[allow(clippy::too_many_arguments)]
fn send_datagram(
    vm: &mut Proxy,
    _: Oop,
    handle: Oop,
    buffer: Oop,
    Host(host): Host,
    port: u16,
    start: usize,
    count: usize,
) -> Answer<usize> {
    vm.sandbox().check_sockets()?;
    send_from(vm, handle, Some(std::net::SocketAddr::from((host, port)).into()), buffer, start, count)
}

/// An error code, which is zero for none, and the option's value.
fn option_answer(heap: &mut Heap, value: std::io::Result<i64>) -> Oop {
    let error = value.as_ref().err().map_or(0, |error| error.raw_os_error().unwrap_or(libc::EBADF));
    let answer = [heap.integer(error), heap.integer(value.unwrap_or(0))];
    heap.new_array(&answer)
}

fn get_option(vm: &mut Proxy, _: Oop, handle: Oop, Text(name): Text) -> Answer {
    let value = socket(vm, handle)?.host().and_then(|host| options::get(host, &name));
    Ok(option_answer(vm.heap_mut(), value))
}

fn set_option(vm: &mut Proxy, _: Oop, handle: Oop, Text(name): Text, value: Oop) -> Answer {
    let (socket, heap) = socket_and_heap(vm, handle)?;
    let value = bytes(heap, value)?;
    let outcome = socket.host().and_then(|host| {
        options::set(host, &name, value)?;
        Ok(options::get(host, &name).unwrap_or(0))
    });
    Ok(option_answer(heap, outcome))
}
