//! The plugins that work on floating-point numbers.

pub mod arrays;
pub mod math;
pub mod matrices;
