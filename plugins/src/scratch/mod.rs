//! ScratchPlugin: what Scratch cannot do without, for its effects, its presentation mode and its sounds.

mod colors;
mod picture;

use std::env;

use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Arguments, Failure, Plugin, Proxy, primitive};

use self::colors::{Color, TRANSPARENT, without_alpha};
use self::picture::Picture;
use crate::display::host_window::set_title;
use crate::objects::{HostName, elements, elements_mut, require};

/// A primitive that takes a Bitmap, another for the result, and an amount.
macro_rules! recoloring {
    ($effect:expr) => {
        primitive!(|vm: &mut Proxy, _: Oop, input: Oop, output: Oop, amount: i32| {
            recolor(vm, input, output, |color| $effect(color, amount.into()))
        })
    };
}

/// One that takes their width too, before the amount.
macro_rules! distorting {
    ($effect:expr) => {
        primitive!(|vm: &mut Proxy, _: Oop, input: Oop, output: Oop, width: usize, amount: i32| {
            repaint(vm, input, output, width, |picture, output| $effect(picture, amount.into(), output))
        })
    };
}

pub const PLUGIN: Plugin = Plugin {
    name: "ScratchPlugin",
    named: &[
        ("primitiveBlur", primitive!(blur)),
        ("primitiveBrightnessShift", recoloring!(Color::brightened)),
        ("primitiveCondenseSound", primitive!(condense_sound)),
        ("primitiveDoubleSize", primitive!(double_size)),
        ("primitiveExtractChannel", primitive!(extract_channel)),
        ("primitiveFisheye", distorting!(Picture::fisheye)),
        ("primitiveGetFolderPath", primitive!(folder_path)),
        ("primitiveHueShift", recoloring!(Color::turned)),
        ("primitiveInterpolate", primitive!(interpolate)),
        ("primitiveSaturationShift", recoloring!(Color::saturated)),
        (
            "primitiveSetWindowTitle",
            primitive!(|vm: &mut Proxy, it: Oop, title: Oop| set_title(vm, it, 1, title)),
        ),
        ("primitiveWhirl", distorting!(Picture::whirl)),
    ],
    numbered: &[],
};

fn picture(vm: &Proxy, bitmap: Oop, width: usize) -> Answer<Picture> {
    Picture::new(elements(vm.heap(), bitmap)?, width).ok_or(Failure::BadArgument)
}

/// The pixels of `output`, which has as many as `input`.
fn counterpart(vm: &mut Proxy, input: Oop, output: Oop) -> Answer<&mut [u32]> {
    require(vm.heap().element_count(input) == vm.heap().element_count(output), Failure::BadArgument)?;
    elements_mut(vm.heap_mut(), output)
}

fn recolor(vm: &mut Proxy, input: Oop, output: Oop, effect: impl Fn(Color) -> Option<Color>) -> Answer<()> {
    let pixels = elements::<u32>(vm.heap(), input)?.to_vec();
    for (pixel, result) in pixels.into_iter().map(without_alpha).zip(counterpart(vm, input, output)?) {
        if pixel != TRANSPARENT
            && let Some(color) = effect(Color::of(pixel))
        {
            *result = color.pixel();
        }
    }
    Ok(())
}

fn repaint(
    vm: &mut Proxy,
    input: Oop,
    output: Oop,
    width: usize,
    effect: impl FnOnce(&Picture, &mut [u32]),
) -> Answer<()> {
    effect(&picture(vm, input, width)?, counterpart(vm, input, output)?);
    Ok(())
}

fn blur(vm: &mut Proxy, _: Oop, input: Oop, output: Oop, width: usize) -> Answer<()> {
    repaint(vm, input, output, width, Picture::blur)
}

fn interpolate(vm: &mut Proxy, _: Oop, bitmap: Oop, width: usize, x: i64, y: i64) -> Answer<u32> {
    Ok(picture(vm, bitmap, width)?.between(x, y))
}

/// Takes a Bitmap with its width and height, the same of the one to draw in, and where in that.
fn double_size(vm: &mut Proxy, arguments: Arguments) -> Answer<()> {
    let number = |index: usize| arguments.get::<u16>(vm.heap(), index).map(usize::from);
    let (width, height, pitch, left, top) = (number(1)?, number(2)?, number(4)?, number(6)?, number(7)?);
    let pixels = elements::<u32>(vm.heap(), arguments.get(vm.heap(), 0)?)?;
    let pixels = pixels.get(..width * height).ok_or(Failure::BadArgument)?;
    let wide: Vec<u32> = pixels.iter().flat_map(|&pixel| [pixel; 2]).collect();
    let output = arguments.get(vm.heap(), 3)?;
    let output = elements_mut::<u32>(vm.heap_mut(), output)?;
    require(width > 0 && left + 2 * width <= pitch, Failure::BadArgument)?;
    let rows = output.get_mut(top * pitch..(top + 2 * height) * pitch).ok_or(Failure::BadArgument)?;
    for (row, source) in rows.chunks_mut(pitch).zip(wide.chunks(2 * width).flat_map(|row| [row; 2])) {
        row[left..][..source.len()].copy_from_slice(source);
    }
    Ok(())
}

/// Stores what `summary` makes of each run of `length` samples.
fn summarize_sound(
    vm: &mut Proxy,
    input: Oop,
    output: Oop,
    length: usize,
    summary: impl Fn(&[i16]) -> i16,
) -> Answer<()> {
    require(length > 0, Failure::BadArgument)?;
    let samples = vm.heap().bits(input).ok_or(Failure::BadArgument)?;
    let summaries: Vec<i16> = samples.chunks_exact(length).map(summary).collect();
    let place = vm.heap_mut().bits_mut(output).and_then(|samples| samples.get_mut(..summaries.len()));
    place.ok_or(Failure::BadArgument)?.copy_from_slice(&summaries);
    Ok(())
}

fn condense_sound(vm: &mut Proxy, _: Oop, input: Oop, output: Oop, length: usize) -> Answer<()> {
    let loudest = |run: &[i16]| run.iter().map(|sample| sample.saturating_abs()).fold(0, i16::max);
    summarize_sound(vm, input, output, length, loudest)
}

fn extract_channel(vm: &mut Proxy, _: Oop, stereo: Oop, mono: Oop, is_right: bool) -> Answer<()> {
    summarize_sound(vm, stereo, mono, 2, |frame| frame[usize::from(is_right)])
}

/// The user's home folder, or one of the usual ones in it.
fn folder_path(_: &mut Proxy, _: Oop, which: usize) -> Answer<HostName> {
    let home = env::home_dir().ok_or(Failure::NotFound)?;
    let usual = ["Desktop", "Documents", "Pictures", "Music"].get(which.wrapping_sub(2));
    // Scratch cannot make its projects' folder inside one that is missing.
    Ok(HostName(usual.map(|name| home.join(name)).filter(|folder| folder.is_dir()).unwrap_or(home)))
}
