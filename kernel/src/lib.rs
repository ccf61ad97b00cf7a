//! The built-in image.
pub mod compiler;
