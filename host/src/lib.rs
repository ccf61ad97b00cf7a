//! What Simoun asks of the operating system that the standard library has no call for.
//!
//! The modules here are written for any Unix. What differs from one system to the next is in
//! `system/`, which has one file for each, all with the same names in them.

pub mod budget;
pub mod c_streams;
pub mod code;
pub mod crashes;
pub mod foreign;
pub mod forking;
pub mod forwarding;
pub mod guards;
pub mod measuring;
pub mod pages;
pub mod polling;
pub mod relay;
pub mod sampler;
mod signals;
#[cfg_attr(target_os = "linux", path = "system/linux.rs")]
#[cfg_attr(target_os = "macos", path = "system/macos.rs")]
mod system;
pub mod time;
pub mod unix;

pub use signals::{Registers, disregard, is_ignored};
pub use system::{never_preempt_others, widen_pipe};

/// Writes to stderr. Unlike `eprintln!`, this does not panic when stderr is full or closed.
pub fn report(text: std::fmt::Arguments) {
    _ = std::io::Write::write_fmt(&mut std::io::stderr(), text);
}
