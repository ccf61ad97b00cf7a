//! From a JPEG file to red, green and blue. `zune-jpeg` is the faster decoder, but refuses some files that
//! the standard allows, such as those that sample colour at every third pixel. `jpeg-decoder` reads those.

use std::error::Error;

use jpeg_decoder::PixelFormat;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

/// The width, the height, and one component for grey or three for colour. Images take any other
/// number for grey, so that is not what a file of four inks is said to have.
pub type Header = [u16; 3];

pub struct Picture {
    pub width: usize,
    pub height: usize,
    pub samples: Vec<u8>,
}

/// A decoder that refuses pictures beyond this size.
fn fast_decoder(file: &[u8], width: usize, height: usize) -> JpegDecoder<ZCursor<&[u8]>> {
    let options = DecoderOptions::default().set_max_width(width).set_max_height(height);
    JpegDecoder::new_with_options(ZCursor::new(file), options.jpeg_set_out_colorspace(ColorSpace::RGB))
}

pub fn header(file: &[u8]) -> Option<Header> {
    let header = |width, height, is_grey| [width, height, if is_grey { 1 } else { 3 }];
    let mut decoder = fast_decoder(file, u16::MAX.into(), u16::MAX.into());
    if decoder.decode_headers().is_ok() {
        return decoder.info().map(|info| header(info.width, info.height, info.components == 1));
    }
    let mut decoder = jpeg_decoder::Decoder::new(file);
    decoder.read_info().ok()?;
    decoder.info().map(|info| header(info.width, info.height, info.pixel_format == PixelFormat::L8))
}

/// Refuses a picture beyond this size.
pub fn decode(file: &[u8], most_width: usize, most_height: usize) -> Result<Picture, Box<dyn Error>> {
    let mut decoder = fast_decoder(file, most_width, most_height);
    if let (Ok(samples), Some((width, height))) = (decoder.decode(), decoder.dimensions()) {
        return Ok(Picture { width, height, samples });
    }
    let mut decoder = jpeg_decoder::Decoder::new(file);
    decoder.read_info()?;
    let info = decoder.info().ok_or("it has no picture")?;
    let (width, height) = (info.width.into(), info.height.into());
    if width > most_width || height > most_height {
        return Err("its picture is larger than the form".into());
    }
    let samples = decoder.decode()?;
    let samples = match info.pixel_format {
        PixelFormat::RGB24 => samples,
        PixelFormat::L8 => samples.into_iter().flat_map(|grey| [grey; 3]).collect(),
        PixelFormat::CMYK32 => samples.as_chunks().0.iter().flat_map(light_through_inks).collect(),
        PixelFormat::L16 => return Err("its samples have more than 8 bits".into()),
    };
    Ok(Picture { width, height, samples })
}

fn light_through_inks(&[cyan, magenta, yellow, black]: &[u8; 4]) -> [u8; 3] {
    [cyan, magenta, yellow].map(|ink| (u16::from(!ink) * u16::from(!black) / 255) as u8)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ORANGE: [u8; 3] = [234, 144, 34];

    /// One unit of a flat orange, with this many blocks of brightness across and down for one of colour.
    fn orange_file(across: u8, down: u8) -> Vec<u8> {
        let segment = |marker: u8, parts: &[&[u8]]| {
            [&[0xFF, marker, 0, parts.concat().len() as u8 + 2], &parts.concat()[..]].concat()
        };
        // A difference's code is four bits that give its length. A zero bit ends a block.
        let block = |difference: i32| match 32 - difference.abs().leading_zeros() as usize {
            0 => "00000".to_owned(),
            length => format!(
                "{length:04b}{:0length$b}0",
                (difference - i32::from(difference < 0)) & ((1 << length) - 1)
            ),
        };
        let [brightness, blueness, redness] = [158, 58, 182].map(|level| block(level - 128));
        let bits =
            brightness + &block(0).repeat(usize::from(across * down) - 1) + &blueness + &redness + "1111111";
        let scan = bits
            .as_bytes()
            .as_chunks::<8>()
            .0
            .iter()
            .map(|byte| byte.iter().fold(0, |all, bit| all << 1 | bit & 1));
        [
            vec![0xFF, 0xD8],
            segment(0xDB, &[&[0], &[8; 64]]),
            segment(
                0xC0,
                &[&[8, 0, 8 * down, 0, 8 * across, 3, 1, across << 4 | down, 0, 2, 0x11, 0, 3, 0x11, 0]],
            ),
            segment(0xC4, &[&[0, 0, 0, 0, 8], &[0; 12], &[0, 1, 2, 3, 4, 5, 6, 7]]),
            segment(0xC4, &[&[0x10, 1], &[0; 16]]),
            segment(0xDA, &[&[3, 1, 0, 2, 0, 3, 0, 0, 63, 0]]),
            scan.collect(),
            vec![0xFF, 0xD9],
        ]
        .concat()
    }

    fn assert_is_orange(file: &[u8], width: u16, height: u16) {
        assert_eq!(header(file), Some([width, height, 3]));
        let samples = decode(file, width.into(), height.into()).unwrap().samples;
        assert_eq!(samples.len(), usize::from(3 * width * height));
        assert!(
            samples.iter().zip(ORANGE.iter().cycle()).all(|(got, &wanted)| got.abs_diff(wanted) < 4),
            "{samples:?}"
        );
        assert!(decode(file, usize::from(width) - 1, height.into()).is_err());
    }

    #[test]
    fn every_sampling_keeps_its_colour() {
        for (across, down) in (1..=4).flat_map(|across| (1..=4).map(move |down| (across, down))) {
            // The standard allows ten blocks in a unit.
            if across * down <= 8 {
                assert_is_orange(&orange_file(across, down), 8 * u16::from(across), 8 * u16::from(down));
            }
        }
    }

    #[test]
    fn four_inks_are_a_colour() {
        for kind in [jpeg_encoder::ColorType::Cmyk, jpeg_encoder::ColorType::CmykAsYcck] {
            let (mut file, [cyan, magenta, yellow]) = (Vec::new(), ORANGE.map(|light| !light));
            jpeg_encoder::Encoder::new(&mut file, 100)
                .encode(&[cyan, magenta, yellow, 0].repeat(64), 8, 8, kind)
                .unwrap();
            assert_is_orange(&file, 8, 8);
        }
    }
}
