//! The window and its input, on servers of the test's own. Sound is here too, as the rest of a desktop.

mod desktop;
mod input;
mod scratch;
mod screen;
mod sound;
#[path = "../support/mod.rs"]
mod support;
mod wayland;
