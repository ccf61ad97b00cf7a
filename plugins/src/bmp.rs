//! BMPReadWriterPlugin: one row of a 24-bit BMP file, to and from 32-bit pixels.

use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

use crate::objects::{bytes, elements, elements_mut, range};

pub const PLUGIN: Plugin = Plugin {
    name: "BMPReadWriterPlugin",
    named: &[
        ("primitiveRead24BmpLine", primitive!(read_row)),
        ("primitiveWrite24BmpLine", primitive!(write_row)),
    ],
    numbered: &[],
};

/// Black gets a trace of blue, so that it is not taken for transparent.
fn read_row(vm: &mut Proxy, _: Oop, row: Oop, bitmap: Oop, start: usize, width: usize) -> Answer<()> {
    let colors = bytes(vm.heap(), row)?.as_chunks().0.get(..width).ok_or(Failure::BadIndex)?;
    let opaque =
        |&[blue, green, red]: &[u8; 3]| u32::from_be_bytes([0, red, green, blue]).max(1) | 0xFF00_0000;
    let pixels: Vec<u32> = colors.iter().map(opaque).collect();
    let bitmap = elements_mut(vm.heap_mut(), bitmap)?;
    let place = range(start, width, bitmap.len())?;
    bitmap[place].copy_from_slice(&pixels);
    Ok(())
}

fn write_row(vm: &mut Proxy, _: Oop, row: Oop, bitmap: Oop, start: usize, width: usize) -> Answer<()> {
    let bitmap = elements::<u32>(vm.heap(), bitmap)?;
    let pixels = &bitmap[range(start, width, bitmap.len())?];
    let colors: Vec<u8> = pixels.iter().flat_map(|pixel| pixel.to_le_bytes().into_iter().take(3)).collect();
    elements_mut(vm.heap_mut(), row)?
        .get_mut(..colors.len())
        .ok_or(Failure::BadIndex)?
        .copy_from_slice(&colors);
    Ok(())
}
