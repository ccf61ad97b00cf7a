//! JPEGReadWriter2Plugin. The image allocates structures for the codec, of whatever size it is told.
//! Only the decompressor's is used, to hold the picture's width, height and number of components.

mod decoding;

use std::borrow::Cow;

use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

use self::decoding::{Header, Picture};
use crate::bitblt::Form;
use crate::bitblt::color_map::widen_16;
use crate::objects::{bytes, elements_mut, exactly, overwrite, require};

pub const PLUGIN: Plugin = Plugin {
    name: "JPEGReadWriter2Plugin",
    named: &[
        ("primImageWidth", primitive!(header_field::<0>)),
        ("primImageHeight", primitive!(header_field::<1>)),
        ("primImageNumComponents", primitive!(header_field::<2>)),
        ("primJPEGCompressStructSize", primitive!(structure_size)),
        ("primJPEGDecompressStructSize", primitive!(structure_size)),
        ("primJPEGErrorMgr2StructSize", primitive!(structure_size)),
        ("primJPEGPluginIsPresent", primitive!(|_: &mut Proxy, _: Oop| Ok(true))),
        ("primJPEGReadHeaderfromByteArrayerrorMgr", primitive!(read_header)),
        ("primJPEGReadImagefromByteArrayonFormdoDitheringerrorMgr", primitive!(read_image)),
        ("primJPEGWriteImageonByteArrayformqualityprogressiveJPEGerrorMgr", primitive!(write_image)),
        ("primSupports8BitGrayscaleJPEGs", primitive!(|_: &mut Proxy, _: Oop| Ok(true))),
    ],
    numbered: &[],
};

const DEFAULT_QUALITY: u8 = 75;
const ORDERED_DITHER: [[u32; 4]; 4] = [[14, 6, 12, 4], [1, 9, 3, 11], [13, 5, 15, 7], [2, 10, 0, 8]];

fn structure_size(_: &mut Proxy, _: Oop) -> Answer<usize> {
    Ok(size_of::<Header>())
}

fn header_field<const INDEX: usize>(vm: &mut Proxy, _: Oop, structure: Oop) -> Answer<u16> {
    let header: Header = bytemuck::cast(exactly::<u8, { size_of::<Header>() }>(vm.heap(), structure)?);
    Ok(header[INDEX])
}

/// What is not a JPEG file has a width and a height of zero, which is how the image finds out.
fn read_header(vm: &mut Proxy, _: Oop, structure: Oop, file: Oop, _errors: Oop) -> Answer<()> {
    let header = decoding::header(bytes(vm.heap(), file)?).unwrap_or_default();
    overwrite(vm.heap_mut(), structure, bytemuck::bytes_of(&header))
}

/// A form of 16 or 32 bits, or of 8 bits of grey.
fn picture(vm: &Proxy, form: Oop) -> Answer<Form> {
    Form::of(vm.heap(), form).ok().filter(|form| form.layout.depth >= 8).ok_or(Failure::BadArgument)
}

fn read_image(
    vm: &mut Proxy,
    _: Oop,
    _structure: Oop,
    file: Oop,
    form: Oop,
    dither: bool,
    _errors: Oop,
) -> Answer<()> {
    let Form { layout, bits, .. } = picture(vm, form)?;
    let Picture { width, height, samples } =
        decoding::decode(bytes(vm.heap(), file)?, layout.width, layout.height)
            // Images take no notice when this primitive fails, and show a black picture.
            .inspect_err(|error| log::warn!("cannot decode a JPEG file: {error}"))
            .or(Err(Failure::BadArgument))?;
    let colors = samples.as_chunks::<3>().0;
    require(
        width > 0 && width <= layout.width && height <= layout.height && colors.len() == width * height,
        Failure::BadArgument,
    )?;
    let bits = vm.heap_mut().bits_mut(bits).ok_or(Failure::NoModification)?;
    for (y, row) in colors.chunks_exact(width).enumerate() {
        if layout.depth == 32 {
            let opaque = |&[red, green, blue]: &[u8; 3]| u32::from_be_bytes([u8::MAX, red, green, blue]);
            bits[y * layout.pitch..].iter_mut().zip(row).for_each(|(pixel, color)| *pixel = opaque(color));
            continue;
        }
        for (x, color) in row.iter().enumerate() {
            let [red, green, blue] = color.map(u32::from);
            let narrow = |value: u32| match value * 31 / 16 {
                sixteenths if dither => {
                    sixteenths / 16 + u32::from(ORDERED_DITHER[y % 4][x % 4] < sixteenths % 16)
                }
                _ => value >> 3,
            };
            let pixel = match layout.depth {
                16 => 0x8000 | narrow(red) << 10 | narrow(green) << 5 | narrow(blue),
                _ => green,
            };
            layout.set_pixel(bits, x, y, pixel);
        }
    }
    Ok(())
}

/// Answers the file's size, or zero if it does not fit in `destination`.
#[allow(clippy::too_many_arguments)]
fn write_image(
    vm: &mut Proxy,
    _: Oop,
    _structure: Oop,
    destination: Oop,
    form: Oop,
    quality: i64,
    progressive: bool,
    _errors: Oop,
) -> Answer<usize> {
    let form = picture(vm, form)?;
    let (layout, bits) = (form.layout, form.words(vm.heap()));
    let (Ok(width), Ok(height)) = (layout.width.try_into(), layout.height.try_into()) else {
        return Err(Failure::LimitExceeded);
    };
    let pixels = (0..layout.height).flat_map(|y| (0..layout.width).map(move |x| layout.pixel(bits, x, y)));
    let (samples, kind): (Cow<[u8]>, _) = match layout.depth {
        32 => (bytemuck::cast_slice(bits).into(), ColorType::Bgra),
        16 => (pixels.flat_map(|pixel| widen_16(pixel).to_le_bytes()).collect(), ColorType::Bgra),
        _ => (pixels.map(|pixel| pixel as u8).collect(), ColorType::Luma),
    };
    let mut file = Vec::new();
    let mut encoder =
        Encoder::new(&mut file, if quality > 0 { quality.min(100) as u8 } else { DEFAULT_QUALITY });
    encoder.set_sampling_factor(SamplingFactor::R_4_2_0);
    encoder.set_progressive(progressive);
    encoder.encode(&samples, width, height, kind).or(Err(Failure::BadArgument))?;
    let Some(room) = elements_mut(vm.heap_mut(), destination)?.get_mut(..file.len()) else { return Ok(0) };
    room.copy_from_slice(&file);
    Ok(file.len())
}
