//! Sending the damaged parts of the frame to the window system.
//!
//! X11 is spoken to directly, because `softbuffer`'s back end for it loads Xlib before `main`, which
//! every headless start would pay for.

use std::num::NonZeroU32;
use std::rc::Rc;
use std::sync::Mutex;

use winit::raw_window_handle::{HasWindowHandle, RawWindowHandle};
use winit::window::Window;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::xproto::{ConnectionExt, CreateGCAux, ImageFormat};
use x11rb::rust_connection::RustConnection;

use super::frame::Frame;
use super::{Outcome, lock};
use crate::display::Bounds;

pub trait Presenter {
    /// The name that images know the window system by.
    fn name(&self) -> &'static str;

    /// Holds the frame only while it copies from it, so that the VM never waits for the screen.
    fn present(&mut self, frame: &Mutex<Frame>, width: usize, height: usize) -> Outcome;
}

pub fn for_window(window: &Rc<Window>) -> Outcome<Box<dyn Presenter>> {
    Ok(match window.window_handle()?.as_raw() {
        RawWindowHandle::Xlib(handle) => Box::new(X11::new(handle.window as u32)?),
        _ => Box::new(Buffered {
            surface: softbuffer::Surface::new(&softbuffer::Context::new(window.clone())?, window.clone())?,
            size: (0, 0),
            last_damage: Vec::new(),
        }),
    })
}

struct X11 {
    connection: RustConnection,
    window: u32,
    graphics: u32,
    depth: u8,
    pixels: Vec<u32>,
}

impl X11 {
    fn new(window: u32) -> Outcome<X11> {
        let (connection, _) = RustConnection::connect(None)?;
        let depth = connection.get_geometry(window)?.reply()?.depth;
        if !matches!(depth, 24 | 32) {
            return Err(format!("the X server's screen is {depth} bits deep, not 24 or 32").into());
        }
        let graphics = connection.generate_id()?;
        connection.create_gc(graphics, window, &CreateGCAux::new())?.check()?;
        Ok(X11 { connection, window, graphics, depth, pixels: Vec::new() })
    }
}

impl Presenter for X11 {
    fn name(&self) -> &'static str {
        "X11"
    }

    fn present(&mut self, frame: &Mutex<Frame>, width: usize, height: usize) -> Outcome {
        const REQUEST_HEADER_BYTES: usize = 32;
        let room = (self.connection.maximum_request_bytes() - REQUEST_HEADER_BYTES) / size_of::<u32>();
        let damage = lock(frame).take_damage(width, height);
        for [left, top, right, bottom] in damage {
            let width = right - left;
            self.pixels.resize(width * (bottom - top), 0);
            let frame = lock(frame);
            self.pixels.chunks_mut(width).zip(top..).for_each(|(row, y)| frame.read(left, y, row));
            drop(frame);
            let rows = (room / width).max(1);
            for (strip, y) in self.pixels.chunks(rows * width).zip((top..).step_by(rows)) {
                let request = self.connection.put_image(
                    ImageFormat::Z_PIXMAP,
                    self.window,
                    self.graphics,
                    width as u16,
                    (strip.len() / width) as u16,
                    left as i16,
                    y as i16,
                    0,
                    self.depth,
                    bytemuck::cast_slice(strip),
                );
                request?.ignore_error();
            }
        }
        // Waiting for an answer keeps frames from queuing up in front of a slow server.
        self.connection.get_input_focus()?.reply()?;
        Ok(())
    }
}

struct Buffered {
    surface: softbuffer::Surface<Rc<Window>, Rc<Window>>,
    size: (usize, usize),
    /// Two buffers take turns, so each has missed the other's damage.
    last_damage: Vec<Bounds>,
}

impl Presenter for Buffered {
    fn name(&self) -> &'static str {
        "Wayland"
    }

    fn present(&mut self, frame: &Mutex<Frame>, width: usize, height: usize) -> Outcome {
        let positive = |length: usize| NonZeroU32::new(length as u32).unwrap_or(NonZeroU32::MIN);
        let everything = [0, 0, width, height];
        if std::mem::replace(&mut self.size, (width, height)) != (width, height) {
            self.surface.resize(positive(width), positive(height))?;
            self.last_damage.clear();
            lock(frame).damage(everything);
        }
        let mut buffer = self.surface.buffer_mut()?;
        let mut frame = lock(frame);
        let damage = frame.take_damage(width, height);
        let missed = std::mem::replace(&mut self.last_damage, damage.clone());
        let missed = if matches!(buffer.age(), 1 | 2) { missed } else { vec![everything] };
        for &[left, top, right, bottom] in missed.iter().chain(&damage) {
            (top..bottom).for_each(|y| frame.read(left, y, &mut buffer[y * width..][left..right]));
        }
        drop(frame);
        let rectangle = |&[left, top, right, bottom]: &Bounds| softbuffer::Rect {
            x: left as u32,
            y: top as u32,
            width: positive(right - left),
            height: positive(bottom - top),
        };
        Ok(buffer.present_with_damage(&damage.iter().map(rectangle).collect::<Vec<_>>())?)
    }
}
