//! Frames and contexts, the interpreter, sends, processes and the numbered primitives.
#![allow(dead_code)]
mod events;
pub mod plugin;
mod stack;
mod transfer;
mod vm;
pub use vm::Vm;
