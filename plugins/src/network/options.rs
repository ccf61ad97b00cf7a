//! Socket options, which the image names and gives as text.

use std::io;
use std::net::Ipv4Addr;
use std::time::Duration;

use socket2::Socket;

pub fn get(socket: &Socket, name: &str) -> io::Result<i64> {
    Ok(match name {
        "SO_BROADCAST" => socket.broadcast()?.into(),
        "SO_KEEPALIVE" => socket.keepalive()?.into(),
        "SO_LINGER" => socket.linger()?.map_or(0, |time| time.as_secs() as i64),
        "SO_OOBINLINE" => socket.out_of_band_inline()?.into(),
        "SO_RCVBUF" => socket.recv_buffer_size()? as i64,
        "SO_REUSEADDR" => socket.reuse_address()?.into(),
        "SO_REUSEPORT" => socket.reuse_port()?.into(),
        "SO_SNDBUF" => socket.send_buffer_size()? as i64,
        #[cfg(target_os = "linux")]
        "TCP_CORK" => socket.tcp_cork()?.into(),
        "TCP_MAXSEG" => socket.tcp_mss()?.into(),
        "TCP_NODELAY" => socket.tcp_nodelay()?.into(),
        "IP_TTL" => socket.ttl_v4()?.into(),
        "IP_MULTICAST_IF" => u32::from_ne_bytes(socket.multicast_if_v4()?.octets()).into(),
        "IP_MULTICAST_LOOP" => socket.multicast_loop_v4()?.into(),
        "IP_MULTICAST_TTL" => socket.multicast_ttl_v4()?.into(),
        "IPV6_V6ONLY" => socket.only_v6()?.into(),
        _ => return Err(unknown()),
    })
}

/// A value is a decimal number. An interface is four bytes, and a multicast group is four before those.
pub fn set(socket: &Socket, name: &str, value: &[u8]) -> io::Result<()> {
    let invalid = || io::Error::from_raw_os_error(libc::EINVAL);
    let number = || String::from_utf8_lossy(value).trim().parse::<u32>().map_err(|_| invalid());
    let flag = || number().map(|number| number != 0);
    let host = |index: usize| {
        value.as_chunks::<4>().0.get(index).map(|&bytes| Ipv4Addr::from(bytes)).ok_or_else(invalid)
    };
    match name {
        "SO_BROADCAST" => socket.set_broadcast(flag()?),
        "SO_KEEPALIVE" => socket.set_keepalive(flag()?),
        "SO_OOBINLINE" => socket.set_out_of_band_inline(flag()?),
        "SO_RCVBUF" => socket.set_recv_buffer_size(number()? as usize),
        "SO_REUSEADDR" => socket.set_reuse_address(flag()?),
        "SO_REUSEPORT" => socket.set_reuse_port(flag()?),
        "SO_SNDBUF" => socket.set_send_buffer_size(number()? as usize),
        "SO_LINGER" => socket.set_linger(flag()?.then_some(Duration::from_secs(number()?.into()))),
        #[cfg(target_os = "linux")]
        "TCP_CORK" => socket.set_tcp_cork(flag()?),
        "TCP_MAXSEG" => socket.set_tcp_mss(number()?),
        "TCP_NODELAY" => socket.set_tcp_nodelay(flag()?),
        "IP_TTL" => socket.set_ttl_v4(number()?),
        "IP_MULTICAST_IF" => socket.set_multicast_if_v4(&host(0)?),
        "IP_MULTICAST_LOOP" => socket.set_multicast_loop_v4(flag()?),
        "IP_MULTICAST_TTL" => socket.set_multicast_ttl_v4(number()?),
        "IP_ADD_MEMBERSHIP" => socket.join_multicast_v4(&host(0)?, &host(1)?),
        "IP_DROP_MEMBERSHIP" => socket.leave_multicast_v4(&host(0)?, &host(1)?),
        "IPV6_V6ONLY" => socket.set_only_v6(flag()?),
        _ => Err(unknown()),
    }
}

fn unknown() -> io::Error {
    io::Error::from_raw_os_error(libc::ENOPROTOOPT)
}
