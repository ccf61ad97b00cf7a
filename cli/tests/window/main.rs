//! The window and its input, on servers of the test's own. Sound is here too, as the rest of a desktop.

mod desktop;
#[path = "../host/mod.rs"]
mod host;
mod input;
mod scratch;
mod screen;
mod sound;
mod wayland;
