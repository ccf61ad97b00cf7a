//! Sockets, name lookup and TLS, on the loopback interface.

#[path = "../host/mod.rs"]
mod host;
mod sockets;
#[cfg(feature = "tls")]
mod tls;
