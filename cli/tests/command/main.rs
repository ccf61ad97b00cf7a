//! Tests of the `simoun` command, as its users run it.

mod corpus;
mod damaged;
mod eval;
mod formats;
mod hostile;
mod launching;
mod library;
mod probes;
mod repl;
mod running_out;
mod saving;
mod stopping;
#[path = "../support/mod.rs"]
mod support;
mod usage;
