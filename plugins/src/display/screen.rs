//! What the display and input primitives need from a window, and a screen that has none.

use std::path::PathBuf;

use super::cursor::Cursor;
use super::formats::Formats;
pub use crate::bitblt::form::Layout;

/// The left, top, right and bottom of part of the Display.
pub type Bounds = [usize; 4];

/// The eight integers of an event, as the image's sensor reads them. The first is its type.
pub type Event = [i64; 8];

/// Its place on the desktop, and its size.
pub type Monitor = [(i32, i32); 2];

/// The defaults are those of a screen that nobody looks at or types into.
pub trait Screen {
    /// `None` while it is the size that the image was saved with.
    fn size(&self) -> Option<(u16, u16)>;
    fn resize(&mut self, width: u16, height: u16);
    fn clipboard(&mut self) -> Vec<u8>;
    fn set_clipboard(&mut self, text: &[u8]);

    /// `None` if its clipboard holds only text.
    fn formats(&mut self) -> Option<&mut dyn Formats> {
        None
    }

    fn is_window(&self) -> bool {
        false
    }

    fn scale_factor(&self) -> f64 {
        1.0
    }

    fn set_full_screen(&mut self, _on: bool) {}

    fn set_title(&mut self, _title: String) {}

    /// Where the window is on the desktop, if that can be known.
    fn position(&self) -> Option<(i32, i32)> {
        None
    }

    fn move_to(&mut self, _x: i32, _y: i32) {}

    /// The one that the window is on comes first.
    fn monitors(&self) -> Vec<Monitor> {
        Vec::new()
    }

    /// To a place on the desktop.
    fn move_pointer(&mut self, _x: i32, _y: i32) {}

    fn set_cursor(&mut self, _cursor: Cursor) {}

    /// Shows part of the Display.
    fn show(&mut self, _layout: Layout, _bits: &[u32], _part: Bounds) {}

    /// Names the external semaphore to signal when an event arrives.
    fn set_input_semaphore(&mut self, _index: usize) {}

    fn set_interrupt_key(&mut self, _keystroke: u32) {}

    /// An image that does not want wheel events is sent control-arrow keys instead.
    fn next_event(&mut self, _wants_wheel: bool) -> Option<Event> {
        None
    }

    /// One of the files of the latest drop, counted from zero.
    fn dropped_file(&self, _index: usize) -> Option<PathBuf> {
        None
    }

    fn mouse_position(&self) -> (i32, i32) {
        (0, 0)
    }

    /// For images that poll: three buttons, then the modifier keys.
    fn mouse_buttons(&mut self) -> u32 {
        0
    }

    /// For images that poll: the next character, with its modifier keys above the low byte.
    fn keystroke(&mut self, _consume: bool) -> Option<u32> {
        None
    }
}

#[derive(Default)]
pub struct Headless {
    size: Option<(u16, u16)>,
    clipboard: Vec<u8>,
}

impl Screen for Headless {
    fn size(&self) -> Option<(u16, u16)> {
        self.size
    }

    fn resize(&mut self, width: u16, height: u16) {
        self.size = Some((width, height));
    }

    fn clipboard(&mut self) -> Vec<u8> {
        self.clipboard.clone()
    }

    fn set_clipboard(&mut self, text: &[u8]) {
        self.clipboard = text.to_vec();
    }
}
