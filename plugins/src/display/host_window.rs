//! The named primitives for the window's title, size and place, for the monitors, and for files dropped on it.

use std::path::PathBuf;

use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

use super::{screen, screen_size};
use crate::files;
use crate::objects::{bytes, host_string, require};

pub const PLUGIN: Plugin = Plugin {
    name: "HostWindowPlugin",
    named: &[
        ("primitiveHostWindowPosition", primitive!(position)),
        ("primitiveHostWindowPositionSet", primitive!(move_to)),
        (
            "primitiveHostWindowScreenWorkAreaPosition",
            primitive!(|vm: &mut Proxy, _: Oop, window: u32| of_monitor(vm, window, 0)),
        ),
        (
            "primitiveHostWindowScreenWorkAreaSize",
            primitive!(|vm: &mut Proxy, _: Oop, window: u32| of_monitor(vm, window, 1)),
        ),
        ("primitiveHostWindowSize", primitive!(size)),
        ("primitiveHostWindowSizeSet", primitive!(resize)),
        ("primitiveHostWindowTitle", primitive!(set_title)),
        ("primitiveScreenRectangles", primitive!(monitors)),
        ("primitiveSetCursorPosition", primitive!(move_pointer)),
    ],
    numbered: &[],
};

pub const DROP: Plugin = Plugin {
    name: "DropPlugin",
    named: &[
        ("primitiveDropRequestFileHandle", primitive!(open_dropped_file)),
        ("primitiveDropRequestFileName", primitive!(dropped_file_name)),
        ("primitiveDropRequestURI", primitive!(dropped_uri)),
    ],
    numbered: &[],
};

/// There is one window, which images call zero or one.
fn require_main(window: u32) -> Answer<()> {
    require(window <= 1, Failure::BadArgument)
}

fn point(vm: &mut Proxy, x: i32, y: i32) -> Oop {
    let (x, y) = (vm.heap_mut().integer(x), vm.heap_mut().integer(y));
    vm.heap_mut().new_point(x, y)
}

fn position(vm: &mut Proxy, _: Oop, window: u32) -> Answer {
    require_main(window)?;
    let (x, y) = screen(vm).position().ok_or(Failure::Unsupported)?;
    Ok(point(vm, x, y))
}

fn move_to(vm: &mut Proxy, _: Oop, window: u32, x: i16, y: i16) -> Answer {
    require_main(window)?;
    screen(vm).move_to(x.into(), y.into());
    Ok(point(vm, x.into(), y.into()))
}

fn of_monitor(vm: &mut Proxy, window: u32, part: usize) -> Answer {
    require_main(window)?;
    let (x, y) = screen(vm).monitors().first().ok_or(Failure::Unsupported)?[part];
    Ok(point(vm, x, y))
}

/// The place and then the size of each, with x in the high half of 32 bits and y in the low.
fn monitors(vm: &mut Proxy, _: Oop) -> Answer {
    let packed = |(x, y): (i32, i32)| Oop::small((x << 16 | y & 0xFFFF).into());
    let points: Vec<_> = screen(vm).monitors().into_iter().flatten().map(packed).collect();
    Ok(vm.heap_mut().new_array(&points))
}

fn move_pointer(vm: &mut Proxy, _: Oop, x: i16, y: i16) -> Answer<()> {
    require(screen(vm).position().is_some(), Failure::Unsupported)?;
    screen(vm).move_pointer(x.into(), y.into());
    Ok(())
}

fn size(vm: &mut Proxy, receiver: Oop, window: u32) -> Answer {
    require_main(window)?;
    screen_size(vm, receiver)
}

fn resize(vm: &mut Proxy, receiver: Oop, window: u32, width: u16, height: u16) -> Answer {
    require_main(window)?;
    require(width > 0 && height > 0, Failure::BadArgument)?;
    screen(vm).resize(width, height);
    screen_size(vm, receiver)
}

pub fn set_title(vm: &mut Proxy, _: Oop, window: u32, title: Oop) -> Answer<()> {
    const LONGEST_TITLE: usize = 512;
    require_main(window)?;
    let title = String::from_utf8_lossy(bytes(vm.heap(), title)?);
    let title = title.chars().filter(|character| !character.is_control()).take(LONGEST_TITLE).collect();
    screen(vm).set_title(title);
    Ok(())
}

fn dropped_file(vm: &mut Proxy, number: usize) -> Answer<PathBuf> {
    screen(vm).dropped_file(number.wrapping_sub(1)).ok_or(Failure::BadIndex)
}

fn dropped_file_name(vm: &mut Proxy, _: Oop, number: usize) -> Answer {
    let path = dropped_file(vm, number)?;
    Ok(host_string(vm.heap_mut(), path))
}

fn dropped_uri(vm: &mut Proxy, _: Oop, number: usize) -> Answer<String> {
    let escaped = |&byte: &u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let path = dropped_file(vm, number)?;
    Ok(format!("file://{}", String::from_iter(path.as_os_str().as_encoded_bytes().iter().map(escaped))))
}

/// The user has handed it over, so even an image in its sandbox may read it.
fn open_dropped_file(vm: &mut Proxy, _: Oop, number: usize) -> Answer {
    let path = dropped_file(vm, number)?;
    files::open_anywhere(vm, &path, false)
}
