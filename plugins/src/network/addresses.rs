//! Addresses as images hold them: four bytes of IPv4, or an opaque SocketAddress of either family.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6};

use bytemuck::{Pod, Zeroable};
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, FromOop, IntoAnswer, Vm};

use crate::objects::overwrite;

/// The image's numbers for address families.
pub mod family {
    pub const UNSPECIFIED: u8 = 0;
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

pub struct Address(pub SocketAddr);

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
    pub const SIZE: usize = size_of::<Encoded>();

    pub fn family(&self) -> u8 {
        if self.0.is_ipv4() { family::IPV4 } else { family::IPV6 }
    }

    pub fn store(&self, heap: &mut Heap, object: Oop) -> Answer<()> {
        let (host, scope) = match self.0 {
            SocketAddr::V4(address) => (address.ip().to_ipv6_mapped(), 0),
            SocketAddr::V6(address) => (*address.ip(), address.scope_id()),
        };
        let (port, scope) = (self.0.port().to_be_bytes(), scope.to_be_bytes());
        let encoded = Encoded { family: self.family(), port, host: host.octets(), scope };
        overwrite(heap, object, bytemuck::bytes_of(&encoded))
    }
}

impl FromOop for Address {
    fn from_oop(heap: &Heap, oop: Oop) -> Option<Address> {
        let encoded: &Encoded = bytemuck::try_from_bytes(heap.bytes(oop)?).ok()?;
        let (host, port) = (Ipv6Addr::from(encoded.host), u16::from_be_bytes(encoded.port));
        Some(Address(match encoded.family {
            family::IPV4 => (host.to_ipv4_mapped()?, port).into(),
            family::IPV6 => SocketAddrV6::new(host, port, 0, u32::from_be_bytes(encoded.scope)).into(),
            _ => return None,
        }))
    }
}

pub fn set_port(vm: &mut Vm, object: Oop, port: u16) -> Answer<()> {
    let mut address = Address::from_oop(&vm.heap, object).ok_or(super::Failure::BadReceiver)?;
    address.0.set_port(port);
    address.store(&mut vm.heap, object)
}
