//! Name lookup. The IPv4 primitives start a lookup on a thread and signal when it is done. The later
//! ones, for either family, have no semaphore, so the process that calls one waits in it.

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv4Addr};
use std::os::unix::ffi::OsStringExt;
use std::sync::{Arc, OnceLock};

use dns_lookup::{AddrInfoHints, LookupError};
use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Failure, Proxy, Transfer};

use super::addresses::{Address, Host, family};
use crate::objects::{HostName, Text, overwrite};

const NUMERIC: u32 = 1;
const PASSIVE: u32 = 2;
const MOST_NAMES_KEPT: usize = 1024;

/// The system's numbers, in the order of the image's.
const SOCKET_TYPES: [i32; 3] = [0, libc::SOCK_STREAM, libc::SOCK_DGRAM];
const PROTOCOLS: [i32; 3] = [0, libc::IPPROTO_TCP, libc::IPPROTO_UDP];

enum Found {
    Address(Ipv4Addr),
    Name(String),
    Error(i32),
}

/// An address, with the system's numbers for the type and the protocol that it is for.
struct Entry {
    address: Address,
    kind: i32,
    protocol: i32,
}

#[derive(Default)]
pub struct Resolver {
    semaphore: Option<usize>,
    /// Empty while its thread is busy. An abandoned thread fills one that nobody reads.
    lookup: Option<Arc<OnceLock<Found>>>,
    addresses: Arc<OnceLock<Vec<Entry>>>,
    addresses_read: usize,
    /// A host's and a service's, by the hash of the process that asked, the latest first. Images let
    /// only one process at a time ask for addresses, but not so for names.
    names: VecDeque<(Option<u32>, Names)>,
}

type Names = Arc<OnceLock<[Vec<u8>; 2]>>;

fn resolver(vm: &mut Proxy) -> &mut Resolver {
    vm.state()
}

fn found(vm: &mut Proxy) -> Option<&Found> {
    resolver(vm).lookup.as_ref()?.get()
}

pub fn initialize(vm: &mut Proxy, _: Oop, semaphore: usize) -> Answer<()> {
    resolver(vm).semaphore = Some(semaphore);
    Ok(())
}

pub fn status(vm: &mut Proxy, _: Oop) -> Answer<u8> {
    enum Status {
        Uninitialized,
        Ready,
        Busy,
        Failed,
    }
    let resolver = resolver(vm);
    Ok(match resolver.lookup.as_ref().map(|lookup| lookup.get()) {
        _ if resolver.semaphore.is_none() => Status::Uninitialized,
        Some(None) => Status::Busy,
        Some(Some(Found::Error(_))) => Status::Failed,
        _ => Status::Ready,
    } as u8)
}

pub fn error(vm: &mut Proxy, _: Oop) -> Answer<i32> {
    Ok(if let Some(&Found::Error(code)) = found(vm) { code } else { 0 })
}

pub fn abort(vm: &mut Proxy, _: Oop) -> Answer<()> {
    resolver(vm).lookup = None;
    Ok(())
}

/// For a copy of the VM, which lacks the thread of a lookup that was under way.
pub fn fail_lookup(vm: &mut Proxy) {
    if let Resolver { semaphore: Some(semaphore), lookup: Some(lookup), .. } = resolver(vm)
        && lookup.set(Found::Error(libc::EAI_AGAIN)).is_ok()
    {
        let semaphore = *semaphore;
        vm.signaller().signal_semaphore(semaphore);
    }
}

fn start(
    vm: &mut Proxy,
    look_up: impl FnOnce() -> Result<Found, LookupError> + Send + 'static,
) -> Answer<()> {
    vm.sandbox().check_sockets()?;
    let (signaller, semaphore) =
        (vm.signaller().clone(), resolver(vm).semaphore.ok_or(Failure::Inappropriate)?);
    let lookup = Arc::new(OnceLock::new());
    let result = lookup.clone();
    let thread = std::thread::Builder::new().name("resolver".into()).spawn(move || {
        result.get_or_init(|| look_up().unwrap_or_else(|error| Found::Error(error.error_num())));
        signaller.signal_semaphore(semaphore);
    });
    thread.or(Err(Failure::LimitExceeded))?;
    resolver(vm).lookup = Some(lookup);
    Ok(())
}

pub fn start_name_lookup(vm: &mut Proxy, _: Oop, Text(name): Text) -> Answer<()> {
    start(vm, move || {
        let hints = AddrInfoHints { address: libc::AF_INET, ..AddrInfoHints::default() };
        let first = dns_lookup::getaddrinfo(Some(&name), None, Some(hints))?.flatten().next();
        Ok(first.map_or(Found::Error(libc::EAI_NONAME), |info| Found::Address(Host::of(info.sockaddr).0)))
    })
}

pub fn start_address_lookup(vm: &mut Proxy, _: Oop, Host(host): Host) -> Answer<()> {
    // An unconnected socket's peer has no name, and no server need be asked for it.
    start(vm, move || match host.is_unspecified() {
        true => Ok(Found::Error(libc::EAI_NONAME)),
        false => dns_lookup::lookup_addr(&host.into()).map(Found::Name),
    })
}

pub fn name_lookup_result(vm: &mut Proxy, _: Oop) -> Answer<Host> {
    if let Some(&Found::Address(host)) = found(vm) { Ok(Host(host)) } else { Err(Failure::NotFound) }
}

pub fn address_lookup_result(vm: &mut Proxy, _: Oop) -> Answer<String> {
    if let Some(Found::Name(name)) = found(vm) { Ok(name.clone()) } else { Err(Failure::NotFound) }
}

/// The first interface that leads off this machine, or else the loopback one.
pub fn local_address(_: &mut Proxy, _: Oop) -> Answer<Host> {
    let outward = |interface: if_addrs::Interface| match interface.ip() {
        IpAddr::V4(host) if !host.is_loopback() => Some(host),
        _ => None,
    };
    let interfaces = if_addrs::get_if_addrs().or(Err(Failure::OperationFailed))?;
    Ok(Host(interfaces.into_iter().find_map(outward).unwrap_or(Ipv4Addr::LOCALHOST)))
}

pub fn host_name() -> Answer<String> {
    dns_lookup::get_hostname().or(Err(Failure::OperationFailed))
}

/// A name that is not found gives no addresses. In the local family, the service is a path.
#[allow(clippy::too_many_arguments)]
pub fn get_address_info(
    vm: &mut Proxy,
    receiver: Oop,
    Text(host): Text,
    HostName(service): HostName,
    flags: u32,
    family: u8,
    kind: usize,
    protocol: usize,
) -> Answer<Transfer> {
    vm.sandbox().check_sockets()?;
    let flag = |ours: u32, theirs: i32| if flags & ours != 0 { theirs } else { 0 };
    let hints = AddrInfoHints {
        flags: flag(NUMERIC, libc::AI_NUMERICHOST) | flag(PASSIVE, libc::AI_PASSIVE),
        address: match family {
            family::UNSPECIFIED => libc::AF_UNSPEC,
            family::LOCAL => libc::AF_UNIX,
            family::IPV4 => libc::AF_INET,
            family::IPV6 => libc::AF_INET6,
            _ => return Err(Failure::Unsupported),
        },
        socktype: *SOCKET_TYPES.get(kind).ok_or(Failure::BadArgument)?,
        protocol: *PROTOCOLS.get(protocol).ok_or(Failure::BadArgument)?,
    };
    let addresses = Arc::new(OnceLock::new());
    (resolver(vm).addresses, resolver(vm).addresses_read) = (addresses.clone(), 0);
    if family == family::LOCAL {
        let (address, kind) =
            (Address::Local(service), if kind == 0 { libc::SOCK_STREAM } else { hints.socktype });
        let entry = address.for_system().ok().map(|_| Entry { address, kind, protocol: 0 });
        _ = addresses.set(entry.into_iter().collect());
        return Ok(Transfer::returning(receiver));
    }
    let service = service.to_str().ok_or(Failure::BadArgument)?.to_owned();
    let is_quick = flags & NUMERIC != 0 || host.is_empty() || host.parse::<IpAddr>().is_ok();
    look_up(vm, receiver, is_quick, move || {
        let [host, service] =
            [&host, &service].map(|text| Some(text.as_str()).filter(|text| !text.is_empty()));
        let found = dns_lookup::getaddrinfo(host, service, Some(hints));
        let entries = found.into_iter().flatten().flatten().map(|info| Entry {
            address: Address::Internet(info.sockaddr),
            kind: info.socktype,
            protocol: info.protocol,
        });
        _ = addresses.set(entries.collect());
    })
}

fn look_up(
    vm: &mut Proxy,
    receiver: Oop,
    is_quick: bool,
    work: impl FnOnce() + Send + 'static,
) -> Answer<Transfer> {
    if !is_quick {
        return vm.run_in_background(receiver, work);
    }
    work();
    Ok(Transfer::returning(receiver))
}

fn current(vm: &mut Proxy) -> Answer<&Entry> {
    let resolver = resolver(vm);
    resolver.addresses.get().and_then(|all| all.get(resolver.addresses_read)).ok_or(Failure::NotFound)
}

pub fn address_info_size(vm: &mut Proxy, _: Oop) -> Answer<i64> {
    Ok(current(vm).map_or(-1, |entry| entry.address.encoded().len() as i64))
}

pub fn address_info_result(vm: &mut Proxy, _: Oop, address: Oop) -> Answer<()> {
    current(vm)?.address.clone().store(vm.heap_mut(), address)
}

pub fn address_info_family(vm: &mut Proxy, _: Oop) -> Answer<u8> {
    Ok(current(vm)?.address.family())
}

pub fn address_info_type(vm: &mut Proxy, _: Oop) -> Answer<usize> {
    current(vm).map(|entry| SOCKET_TYPES.iter().position(|&kind| kind == entry.kind).unwrap_or(0))
}

pub fn address_info_protocol(vm: &mut Proxy, _: Oop) -> Answer<usize> {
    current(vm).map(|entry| PROTOCOLS.iter().position(|&protocol| protocol == entry.protocol).unwrap_or(0))
}

pub fn address_info_next(vm: &mut Proxy, _: Oop) -> Answer<bool> {
    resolver(vm).addresses_read += 1;
    Ok(current(vm).is_ok())
}

/// An address whose name cannot be found is spelled in numbers.
pub fn get_name_info(vm: &mut Proxy, receiver: Oop, address: Address, flags: u32) -> Answer<Transfer> {
    vm.sandbox().check_sockets()?;
    let is_numeric = flags & NUMERIC != 0 || address.internet().ip().is_unspecified();
    let (asker, names) = (asker(vm), Names::default());
    resolver(vm).names.truncate(MOST_NAMES_KEPT - 1);
    resolver(vm).names.push_front((asker, names.clone()));
    look_up(vm, receiver, is_numeric, move || {
        _ = names.set(match address {
            Address::Local(path) => ["localhost".into(), path.into_os_string().into_vec()],
            Address::Internet(address) => {
                let found = if is_numeric { None } else { dns_lookup::getnameinfo(&address, 0).ok() };
                let (host, service) =
                    found.unwrap_or_else(|| (address.ip().to_string(), address.port().to_string()));
                [host.into(), service.into()]
            }
        });
    })
}

/// Tells the active process from others.
fn asker(vm: &mut Proxy) -> Option<u32> {
    let process = vm.active_process();
    vm.heap_mut().identity_hash(process)
}

pub const HOST: usize = 0;
pub const SERVICE: usize = 1;

fn name_info(vm: &mut Proxy, part: usize) -> Answer<Vec<u8>> {
    let asker = asker(vm);
    let (_, names) = resolver(vm).names.iter().find(|(hash, _)| *hash == asker).ok_or(Failure::NotFound)?;
    Ok(names.get().ok_or(Failure::NotFound)?[part].clone())
}

pub fn name_info_size<const PART: usize>(vm: &mut Proxy, _: Oop) -> Answer<usize> {
    Ok(name_info(vm, PART)?.len())
}

pub fn name_info_result<const PART: usize>(vm: &mut Proxy, _: Oop, string: Oop) -> Answer<()> {
    let name = name_info(vm, PART)?;
    overwrite(vm.heap_mut(), string, &name)
}
