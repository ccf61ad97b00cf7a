//! Everything in the compiler that knows x86-64.

pub mod convention;
