//! How a primitive is written. Plugins need nothing else from this crate.
//!
//! A primitive is a function of the VM, its receiver and its arguments, each typed:
//!
//! ```ignore
//! fn byte_at(vm: &mut Vm, receiver: Oop, index: usize) -> Answer<u8> {
//!     let bytes = vm.heap.bytes(receiver).ok_or(Failure::BadReceiver)?;
//!     bytes.get(index.wrapping_sub(1)).copied().ok_or(Failure::BadIndex)
//! }
//! ```
//!
//! `primitive!(byte_at)` makes it callable from the interpreter and from compiled code. Objects do
//! not move while it runs, and it is never given a forwarder. If it fails it must leave its
//! arguments as they were. An oop kept in plugin state is stale once the primitive returns.

mod callbacks;
mod conversions;
mod crashes;
mod definition;
mod evaluation;
mod proxy;
mod waiting;

pub use conversions::{FromOop, IntoAnswer};
pub use crashes::{Rescue, report_crashes};
pub use definition::Definition;

pub use crate::common::{Answer, Failure, Transfer};
pub use crate::memory::Root;
pub use crate::primitive;
pub use crate::runtime::{Plugin, Primitive, Signaller, Vm};
pub use crate::stack::Arguments;
