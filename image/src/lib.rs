//! Object memory: oops, headers, the class table, allocation, collection and `become:`; the
//! bytecode sets; the state that generated code shares; and image files.

mod address;
pub mod bytecode;
pub mod classic;
mod dialect;
pub mod file;
pub mod frame;
mod gc;
pub mod header;
mod heap;
pub mod layout;
mod method;
mod oop;
pub mod primitive;
pub mod shared;
mod space;

pub use dialect::Dialect;
pub use gc::{GcStatistics, NoRoots, Pauses, Progress, Retained, Roots};
pub use header::{ClassIndex, Format, Header};
pub use heap::{Become, BecomeError, ClassFormat, Fields, Heap, Others};
pub use method::{Method, MethodHeader};
pub use oop::Oop;
pub use space::{CARD_SHIFT, RecordArea, Tripwire, UNCARDED_SLOTS, card};
