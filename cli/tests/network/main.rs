//! Sockets, name lookup and TLS, on the loopback interface.

mod sockets;
#[path = "../support/mod.rs"]
mod support;
#[cfg(feature = "tls")]
mod tls;
