//! A window on X11 or Wayland.
//!
//! The main thread runs the `Desktop`, and the VM's thread has a `Screen` that talks to it. They
//! share the picture and the input queue. Neither waits for the other once the window is open.

mod clipboard;
mod desktop;
mod frame;
mod input;
mod keys;
mod presenter;
mod selection;
mod wheel;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};

use simoun_image::file::Settings;
use simoun_vm::plugin::Proxy;
use winit::event_loop::EventLoopProxy;

use self::clipboard::Clipboard;
pub use self::desktop::Desktop;
use self::frame::Frame;
use self::input::Input;
use crate::display::{self, Bounds, Cursor, Event, Formats, Layout, Monitor, Screen};

/// The window systems take larger sizes badly.
const LARGEST_SIDE: u16 = 16_384;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WindowError(String);

impl WindowError {
    /// Without the place in its own source that `winit` puts first.
    fn because(cause: impl std::fmt::Display) -> WindowError {
        let text = cause.to_string();
        let after_place = text.strip_prefix("os error at ").and_then(|rest| rest.split_once(": "));
        WindowError(after_place.map_or(text.as_str(), |(_, cause)| cause).to_owned())
    }
}

/// What the VM's thread asks of the main one.
enum Command {
    Open { title: String, shared: Arc<Shared>, opened: mpsc::Sender<Result<Opened, WindowError>> },
    Present,
    Resize(u16, u16),
    MoveTo(i32, i32),
    MovePointer(i32, i32),
    FullScreen(bool),
    Title(String),
    Cursor(Cursor),
    Close,
}

/// The name of the window system, and its clipboard.
type Opened = (&'static str, Clipboard);

struct Shared {
    frame: Mutex<Frame>,
    input: Mutex<Input>,
    geometry: Mutex<Geometry>,
}

/// In the monitor's own pixels.
struct Geometry {
    size: (u16, u16),
    position: Option<(i32, i32)>,
    scale_factor: f64,
    monitors: Vec<Monitor>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The way to the `Desktop` from another thread.
pub struct Link(EventLoopProxy<Command>);

impl Link {
    /// Opens the window, as the image left it, and makes it the VM's screen.
    pub fn attach(self, vm: &mut Proxy, title: String) -> Result<(), WindowError> {
        let (width, height) = display::saved_size(&vm.heap().settings);
        let size = (width.min(LARGEST_SIDE), height.min(LARGEST_SIDE));
        let shared = Arc::new(Shared {
            frame: Mutex::default(),
            input: Mutex::new(Input::new(vm.signaller().clone(), vm.clock_origin())),
            geometry: Mutex::new(Geometry { size, position: None, scale_factor: 1.0, monitors: Vec::new() }),
        });
        let (opened, outcome) = mpsc::channel();
        self.send(Command::Open { title, shared: shared.clone(), opened });
        let (window_system, clipboard) = outcome.recv().map_err(WindowError::because)??;
        vm.set_window_system(window_system);
        if vm.heap().settings.has(Settings::FULL_SCREEN) {
            self.send(Command::FullScreen(true));
        }
        let window = Window { link: self, shared, cursor: None, clipboard };
        display::attach(vm, Box::new(window));
        Ok(())
    }

    /// A desktop that has gone has already told the VM to stop.
    fn send(&self, command: Command) {
        _ = self.0.send_event(command);
    }
}

struct Window {
    link: Link,
    shared: Arc<Shared>,
    cursor: Option<Cursor>,
    clipboard: Clipboard,
}

impl Screen for Window {
    fn size(&self) -> Option<(u16, u16)> {
        Some(lock(&self.shared.geometry).size)
    }

    /// The image asks for the size straight away, so it is given the one it hopes for.
    fn resize(&mut self, width: u16, height: u16) {
        let (width, height) = (width.min(LARGEST_SIDE), height.min(LARGEST_SIDE));
        lock(&self.shared.geometry).size = (width, height);
        self.link.send(Command::Resize(width, height));
    }

    fn clipboard(&mut self) -> Vec<u8> {
        self.clipboard.text()
    }

    fn set_clipboard(&mut self, text: &[u8]) {
        self.clipboard.set_text(text);
    }

    fn formats(&mut self) -> Option<&mut dyn Formats> {
        Some(self.clipboard.selection()?)
    }

    fn is_window(&self) -> bool {
        true
    }

    fn scale_factor(&self) -> f64 {
        lock(&self.shared.geometry).scale_factor
    }

    fn set_full_screen(&mut self, on: bool) {
        self.link.send(Command::FullScreen(on));
    }

    fn set_title(&mut self, title: String) {
        self.link.send(Command::Title(title));
    }

    fn position(&self) -> Option<(i32, i32)> {
        lock(&self.shared.geometry).position
    }

    fn move_to(&mut self, x: i32, y: i32) {
        self.link.send(Command::MoveTo(x, y));
    }

    fn monitors(&self) -> Vec<Monitor> {
        lock(&self.shared.geometry).monitors.clone()
    }

    fn move_pointer(&mut self, x: i32, y: i32) {
        self.link.send(Command::MovePointer(x, y));
    }

    fn set_cursor(&mut self, cursor: Cursor) {
        if self.cursor.as_ref() != Some(&cursor) {
            self.link.send(Command::Cursor(self.cursor.insert(cursor).clone()));
        }
    }

    fn show(&mut self, layout: Layout, bits: &[u32], part: Bounds) {
        if lock(&self.shared.frame).update(layout, bits, part) {
            self.link.send(Command::Present);
        }
    }

    fn set_input_semaphore(&mut self, index: usize) {
        lock(&self.shared.input).semaphore = Some(index);
    }

    fn set_interrupt_key(&mut self, keystroke: u32) {
        lock(&self.shared.input).interrupt_key = keystroke;
    }

    fn next_event(&mut self, wants_wheel: bool) -> Option<Event> {
        lock(&self.shared.input).next_event(wants_wheel)
    }

    fn dropped_file(&self, index: usize) -> Option<PathBuf> {
        lock(&self.shared.input).dropped_files.get(index).cloned()
    }

    fn mouse_position(&self) -> (i32, i32) {
        lock(&self.shared.input).position
    }

    fn mouse_buttons(&mut self) -> u32 {
        lock(&self.shared.input).poll_buttons()
    }

    fn keystroke(&mut self, consume: bool) -> Option<u32> {
        lock(&self.shared.input).poll_keyboard(consume)
    }
}
