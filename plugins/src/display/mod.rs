//! The display and input primitives, on any `Screen`. Until one is attached, it is headless.

mod cursor;
pub(crate) mod formats;
pub(crate) mod host_window;
pub(crate) mod pixels;
mod screen;

use simoun_image::Oop;
use simoun_image::file::Settings;
use simoun_image::layout::Special;
use simoun_image::primitive as number;
use simoun_vm::plugin::{Answer, Arguments, Failure, Plugin, Proxy, primitive};

pub use self::cursor::Cursor;
pub use self::formats::Formats;
pub use self::pixels::{from_five_bits, true_color};
use self::screen::Headless;
pub use self::screen::{Bounds, Event, Layout, Monitor, Screen};
use crate::bitblt::Form;
use crate::objects::{bytes, require, require_writable, store_integer};

pub(crate) const PLUGIN: Plugin = Plugin {
    name: "",
    named: &[
        ("primitiveScreenDepth", primitive!(|_: &mut Proxy, _: Oop| Ok(SCREEN_DEPTH))),
        ("primitiveScreenScaleFactor", primitive!(|vm: &mut Proxy, _: Oop| Ok(screen(vm).scale_factor()))),
    ],
    numbered: &[
        (number::MOUSE_POINT, primitive!(mouse_point)),
        (number::SUPPORTS_DEPTH, primitive!(supports_depth)),
        (number::SET_DISPLAY_MODE, primitive!(set_display_mode)),
        (number::INPUT_SEMAPHORE, primitive!(set_input_semaphore)),
        (number::NEXT_EVENT, primitive!(next_event)),
        (number::BE_CURSOR, primitive!(be_cursor)),
        (number::BE_DISPLAY, primitive!(be_display)),
        (number::SCREEN_SIZE, primitive!(screen_size)),
        (number::MOUSE_BUTTONS, primitive!(|vm: &mut Proxy, _: Oop| Ok(screen(vm).mouse_buttons()))),
        (number::KEYBOARD_NEXT, primitive!(|vm: &mut Proxy, _: Oop| Ok(screen(vm).keystroke(true)))),
        (number::KEYBOARD_PEEK, primitive!(|vm: &mut Proxy, _: Oop| Ok(screen(vm).keystroke(false)))),
        (number::DEFER_UPDATES, primitive!(defer_updates)),
        (number::SHOW_RECTANGLE, primitive!(show_rectangle)),
        (number::INTERRUPT_KEY, primitive!(set_interrupt_key)),
        // Neither window system has a bell within reach.
        (number::BEEP, primitive!(|_: &mut Proxy, _: Oop| Ok(()))),
        (number::CLIPBOARD, primitive!(clipboard)),
        // What has been shown is already on its way to the screen.
        (number::FORCE_DISPLAY_UPDATE, primitive!(|_: &mut Proxy, _: Oop| Ok(()))),
        (number::SET_FULL_SCREEN, primitive!(set_full_screen)),
    ],
};

/// Screens are given the Display at any depth, and show it in true colour.
const SCREEN_DEPTH: u32 = 32;

/// The header flag of an image that understands wheel events.
const WANTS_WHEEL_EVENTS: u64 = 1 << 7;

struct Display {
    screen: Box<dyn Screen>,
    /// The image will say what to show, so drawing alone shows nothing.
    defers_updates: bool,
}

impl Default for Display {
    fn default() -> Display {
        Display { screen: Box::<Headless>::default(), defers_updates: false }
    }
}

pub fn attach(vm: &mut Proxy, screen: Box<dyn Screen>) {
    vm.state::<Display>().screen = screen;
}

pub(crate) fn has_window(vm: &mut Proxy) -> bool {
    screen(vm).is_window()
}

/// For a copy of the VM. The window is its parent's, and even dropping it would be felt there.
pub(crate) fn abandon_window(vm: &mut Proxy) {
    if has_window(vm) {
        std::mem::forget(std::mem::take(vm.state::<Display>()));
        vm.set_window_system("none");
    }
}

fn screen(vm: &mut Proxy) -> &mut dyn Screen {
    &mut *vm.state::<Display>().screen
}

/// Tells the screen that part of `form` has changed, if that is the Display.
#[inline]
pub(crate) fn note_drawing(vm: &mut Proxy, form: Oop, part: Bounds) {
    if form == vm.heap().special(Special::Display) && !vm.state::<Display>().defers_updates {
        show(vm, part);
    }
}

fn show(vm: &mut Proxy, [left, top, right, bottom]: Bounds) {
    let (display, heap) = vm.state_and_heap::<Display>();
    let Ok(form) = Form::of(heap, heap.special(Special::Display)) else { return };
    let (right, bottom) = (right.min(form.layout.width), bottom.min(form.layout.height));
    if left < right && top < bottom {
        display.screen.show(form.layout, form.words(heap), [left, top, right, bottom]);
    }
}

fn show_rectangle(vm: &mut Proxy, _: Oop, left: i64, right: i64, top: i64, bottom: i64) -> Answer<()> {
    show(vm, [left, top, right, bottom].map(|edge| edge.max(0) as usize));
    Ok(())
}

fn defer_updates(vm: &mut Proxy, _: Oop, defers: bool) -> Answer<()> {
    vm.state::<Display>().defers_updates = defers;
    Ok(())
}

/// The form's bits may be missing for now: images drop them while they resize or save.
fn be_display(vm: &mut Proxy, form: Oop) -> Answer<()> {
    require(vm.heap().pointers(form).is_some_and(|slots| slots.len() >= 4), Failure::BadReceiver)?;
    vm.heap_mut().set_special(Special::Display, form);
    Ok(())
}

/// Any mask is the argument.
fn be_cursor(vm: &mut Proxy, arguments: Arguments) -> Answer<()> {
    let mask = if arguments.count() == 0 { None } else { arguments.get(vm.heap(), 0)? };
    let cursor = Cursor::of(vm.heap(), vm.heap().follow(arguments.receiver()), mask)?;
    screen(vm).set_cursor(cursor);
    Ok(())
}

/// The size of the window when the image was saved.
pub(crate) fn saved_size(settings: &Settings) -> (u16, u16) {
    let unpacked = |size: u32| {
        Some(((size >> 16) as u16, size as u16)).filter(|&(width, height)| width > 0 && height > 0)
    };
    unpacked(settings.window_size).or(unpacked(Settings::default().window_size)).unwrap_or((1, 1))
}

fn screen_size(vm: &mut Proxy, _: Oop) -> Answer {
    let (width, height) = screen(vm).size().unwrap_or(saved_size(&vm.heap().settings));
    vm.heap_mut().settings.window_size = u32::from(width) << 16 | u32::from(height);
    Ok(vm.heap_mut().new_point(Oop::small(width.into()), Oop::small(height.into())))
}

fn supports_depth(_: &mut Proxy, _: Oop, depth: i64) -> Answer<bool> {
    Ok(Layout::new(0, 0, depth, 0).is_some())
}

fn set_display_mode(
    vm: &mut Proxy,
    receiver: Oop,
    depth: i64,
    width: u16,
    height: u16,
    full_screen: bool,
) -> Answer<()> {
    require(supports_depth(vm, receiver, depth)? && width > 0 && height > 0, Failure::BadArgument)?;
    screen(vm).resize(width, height);
    set_full_screen(vm, receiver, full_screen)
}

fn set_full_screen(vm: &mut Proxy, _: Oop, on: bool) -> Answer<()> {
    let flags = &mut vm.heap_mut().settings.flags;
    *flags = if on { *flags | Settings::FULL_SCREEN } else { *flags & !Settings::FULL_SCREEN };
    screen(vm).set_full_screen(on);
    Ok(())
}

/// With an argument it sets the text, and without one answers it.
fn clipboard(vm: &mut Proxy, arguments: Arguments) -> Answer {
    let (display, heap) = vm.state_and_heap::<Display>();
    if arguments.count() == 0 {
        return Ok(heap.new_string(&display.screen.clipboard()));
    }
    display.screen.set_clipboard(bytes(heap, arguments.get(heap, 0)?)?);
    Ok(arguments.receiver())
}

fn mouse_point(vm: &mut Proxy, _: Oop) -> Answer {
    let (x, y) = screen(vm).mouse_position();
    let (x, y) = (vm.heap_mut().integer(x), vm.heap_mut().integer(y));
    Ok(vm.heap_mut().new_point(x, y))
}

/// With nothing queued, the event is all zeros.
fn next_event(vm: &mut Proxy, _: Oop, array: Oop) -> Answer<()> {
    require_writable(vm.heap(), array, Event::default().len())?;
    let wants_wheel = vm.heap().settings.has(WANTS_WHEEL_EVENTS);
    for (index, value) in screen(vm).next_event(wants_wheel).unwrap_or_default().into_iter().enumerate() {
        store_integer(vm.heap_mut(), array, index, value);
    }
    Ok(())
}

fn set_input_semaphore(vm: &mut Proxy, _: Oop, index: usize) -> Answer<()> {
    screen(vm).set_input_semaphore(index);
    Ok(())
}

fn set_interrupt_key(vm: &mut Proxy, _: Oop, keystroke: u32) -> Answer<()> {
    screen(vm).set_interrupt_key(keystroke);
    Ok(())
}
