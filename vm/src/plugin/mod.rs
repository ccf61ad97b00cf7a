//! How a primitive is written. Plugins need nothing else from this crate.
//!
//! A primitive is a function of the VM's `Proxy`, its receiver and its arguments, each typed:
//!
//! ```ignore
//! fn byte_at(vm: &mut Proxy, receiver: Oop, index: usize) -> Answer<u8> {
//!     let bytes = vm.heap().bytes(receiver).ok_or(Failure::BadReceiver)?;
//!     bytes.get(index.wrapping_sub(1)).copied().ok_or(Failure::BadIndex)
//! }
//! ```
//!
//! `primitive!(byte_at)` makes it callable from the interpreter and from compiled code. Objects do
//! not move while it runs, and it is never given a forwarder. If it fails it must leave its
//! arguments as they were. An oop is stale once the primitive returns, so plugin state keeps a
//! `Root` instead.

mod callbacks;
mod conversions;
mod definition;
mod evaluation;
mod forking;
mod proxy;
mod waiting;

pub use conversions::{FromOop, IntoAnswer};
pub use definition::Definition;
pub use proxy::Proxy;

pub use crate::common::{Answer, Ending, Failure, Sandbox, Transfer};
pub use crate::memory::Root;
pub use crate::primitive;
pub use crate::processes::{EventSource, Request, clock};
pub use crate::runtime::{Plugin, Primitive, Signaller};
pub use crate::stack::Arguments;

/// The major and minor version of the `InterpreterProxy` that plugins in C are given.
pub const C_INTERFACE_VERSION: (u8, u8) = (1, 17);
