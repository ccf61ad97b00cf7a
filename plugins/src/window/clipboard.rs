//! The desktop's clipboard, as images see it: bytes, whose lines end in a carriage return.
#![allow(unsafe_code)]

use winit::event_loop::OwnedDisplayHandle;
use winit::raw_window_handle::{HasDisplayHandle, RawDisplayHandle};

use super::Outcome;
use super::selection::Selection;

pub enum Clipboard {
    /// With the other formats, once the image has asked for one.
    X11(arboard::Clipboard, Option<Selection>),
    /// Fields are dropped in order, so the connection outlives its user.
    Wayland { clipboard: smithay_clipboard::Clipboard, _connection: OwnedDisplayHandle },
}

impl Clipboard {
    /// Wayland offers the clipboard only to the connection whose window has the keyboard.
    pub fn on(connection: OwnedDisplayHandle) -> Outcome<Clipboard> {
        let RawDisplayHandle::Wayland(handle) = connection.display_handle()?.as_raw() else {
            return Ok(Clipboard::X11(arboard::Clipboard::new()?, None));
        };
        // SAFETY: the display is open for as long as `connection`, which is kept, and dropped afterwards.
        let clipboard = unsafe { smithay_clipboard::Clipboard::new(handle.display.as_ptr()) };
        Ok(Clipboard::Wayland { clipboard, _connection: connection })
    }

    pub fn selection(&mut self) -> Option<&mut Selection> {
        let Clipboard::X11(_, selection) = self else { return None };
        if selection.is_none() {
            *selection = Selection::connect().inspect_err(|error| log::warn!("no clipboard: {error}")).ok();
        }
        selection.as_mut()
    }

    /// Empty unless the clipboard holds text.
    pub fn text(&mut self) -> Vec<u8> {
        let text = match self {
            Clipboard::X11(clipboard, _) => clipboard.get_text().unwrap_or_default(),
            Clipboard::Wayland { clipboard, .. } => clipboard.load().unwrap_or_default(),
        };
        text.replace("\r\n", "\r").replace('\n', "\r").into_bytes()
    }

    pub fn set_text(&mut self, text: &[u8]) {
        // Images from before Unicode copy one byte to a character.
        let latin_1 = |_| text.iter().copied().map(char::from).collect();
        let text = str::from_utf8(text).map_or_else(latin_1, str::to_owned);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        match self {
            Clipboard::X11(clipboard, _) => {
                _ = clipboard.set_text(text).inspect_err(|error| log::warn!("cannot copy: {error}"));
            }
            Clipboard::Wayland { clipboard, .. } => clipboard.store(text),
        }
    }
}
