//! Tests of the `simoun` command, as its users run it.

mod clocks;
mod collections;
mod confined;
mod corpus;
mod damaged;
mod eval;
#[cfg(feature = "ffi")]
mod foreign;
mod formats;
mod hostile;
mod launching;
mod library;
mod parameters;
mod probes;
mod repl;
mod running_out;
mod saving;
mod scripts;
mod stopping;
#[path = "../support/mod.rs"]
mod support;
mod text;
mod usage;
mod values;
