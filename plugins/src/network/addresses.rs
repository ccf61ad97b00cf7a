//! Addresses as images hold them: four bytes of IPv4, or an opaque SocketAddress of any family.

use std::ffi::OsStr;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use bytemuck::{Pod, Zeroable};
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, FromOop, IntoAnswer, Proxy};
use socket2::SockAddr;

use crate::objects::overwrite;

/// The image's numbers for address families.
pub mod family {
    pub const UNSPECIFIED: u8 = 0;
    pub const LOCAL: u8 = 1;
    pub const IPV4: u8 = 2;
    pub const IPV6: u8 = 3;
}

pub struct Host(pub Ipv4Addr);

impl Host {
    /// An IPv6 address has no such form, and reads as zeros.
    pub fn of(address: SocketAddr) -> Host {
        match address.ip().to_canonical() {
            std::net::IpAddr::V4(host) => Host(host),
            std::net::IpAddr::V6(_) => Host(Ipv4Addr::UNSPECIFIED),
        }
    }
}

impl FromOop for Host {
    fn from_oop(heap: &Heap, oop: Oop) -> Option<Host> {
        Some(Host(<[u8; 4]>::try_from(heap.bytes(oop)?).ok()?.into()))
    }
}

impl IntoAnswer for Host {
    fn into_oop(self, heap: &mut Heap, _: Oop) -> Oop {
        heap.new_byte_array(&self.0.octets())
    }
}

#[derive(Clone)]
pub enum Address {
    Internet(SocketAddr),
    /// A Unix-domain socket's file. The image holds its family, and then the path.
    Local(PathBuf),
}

impl Default for Address {
    fn default() -> Address {
        Address::Internet(NO_ADDRESS)
    }
}

const NO_ADDRESS: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::UNSPECIFIED), 0);

/// An IPv4 host is kept in its IPv6-mapped form.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Encoded {
    family: u8,
    port: [u8; 2],
    host: [u8; 16],
    scope: [u8; 4],
}

impl Address {
    pub fn new(Host(host): Host, port: u16) -> Address {
        Address::Internet((host, port).into())
    }

    pub fn of(address: &SockAddr) -> Address {
        let local = || Address::Local(address.as_pathname().map(PathBuf::from).unwrap_or_default());
        address.as_socket().map_or_else(local, Address::Internet)
    }

    pub fn for_system(&self) -> std::io::Result<SockAddr> {
        match self {
            Address::Internet(address) => Ok((*address).into()),
            Address::Local(path) => SockAddr::unix(path),
        }
    }

    /// A local address has neither a host nor a port, and reads as zeros.
    pub fn internet(&self) -> SocketAddr {
        if let Address::Internet(address) = self { *address } else { NO_ADDRESS }
    }

    pub fn family(&self) -> u8 {
        match self {
            Address::Internet(SocketAddr::V4(_)) => family::IPV4,
            Address::Internet(SocketAddr::V6(_)) => family::IPV6,
            Address::Local(_) => family::LOCAL,
        }
    }

    pub fn encoded(&self) -> Vec<u8> {
        let (host, scope) = match self {
            Address::Internet(SocketAddr::V4(address)) => (address.ip().to_ipv6_mapped(), 0),
            Address::Internet(SocketAddr::V6(address)) => (*address.ip(), address.scope_id()),
            Address::Local(path) => return [&[family::LOCAL], path.as_os_str().as_bytes()].concat(),
        };
        let (port, scope) = (self.internet().port().to_be_bytes(), scope.to_be_bytes());
        bytemuck::bytes_of(&Encoded { family: self.family(), port, host: host.octets(), scope }).to_vec()
    }

    pub fn store(&self, heap: &mut Heap, object: Oop) -> Answer<()> {
        overwrite(heap, object, &self.encoded())
    }
}

impl FromOop for Address {
    fn from_oop(heap: &Heap, oop: Oop) -> Option<Address> {
        let bytes = heap.bytes(oop)?;
        if let [family::LOCAL, path @ ..] = bytes {
            return Some(Address::Local(OsStr::from_bytes(path).into()));
        }
        let encoded: &Encoded = bytemuck::try_from_bytes(bytes).ok()?;
        let (host, port) = (Ipv6Addr::from(encoded.host), u16::from_be_bytes(encoded.port));
        Some(Address::Internet(match encoded.family {
            family::IPV4 => (host.to_ipv4_mapped()?, port).into(),
            family::IPV6 => SocketAddrV6::new(host, port, 0, u32::from_be_bytes(encoded.scope)).into(),
            _ => return None,
        }))
    }
}

fn internet_address(heap: &Heap, object: Oop) -> Answer<SocketAddr> {
    let Some(Address::Internet(address)) = Address::from_oop(heap, object) else {
        return Err(Failure::BadReceiver);
    };
    Ok(address)
}

pub fn port(vm: &mut Proxy, object: Oop) -> Answer<u16> {
    Ok(internet_address(vm.heap(), object)?.port())
}

pub fn set_port(vm: &mut Proxy, object: Oop, port: u16) -> Answer<()> {
    let mut address = internet_address(vm.heap(), object)?;
    address.set_port(port);
    Address::Internet(address).store(vm.heap_mut(), object)
}
