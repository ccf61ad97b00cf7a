//! The named primitives for the window's title, size and place, and for files dropped on it.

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
        ("primitiveHostWindowSize", primitive!(size)),
        ("primitiveHostWindowSizeSet", primitive!(resize)),
        ("primitiveHostWindowTitle", primitive!(set_title)),
    ],
    numbered: &[],
};

pub const DROP: Plugin = Plugin {
    name: "DropPlugin",
    named: &[
        ("primitiveDropRequestFileHandle", primitive!(open_dropped_file)),
        ("primitiveDropRequestFileName", primitive!(dropped_file_name)),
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

/// The user has handed it over, so even an image in its sandbox may read it.
fn open_dropped_file(vm: &mut Proxy, _: Oop, number: usize) -> Answer {
    let path = dropped_file(vm, number)?;
    files::open_anywhere(vm, &path, false)
}
