//! Turning a Cursor, which is a small Form, into a picture for the window system.

use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure};

use crate::bitblt::Form;
use crate::objects::{field, require};

/// A Point: where the form's corner is from the hot spot.
const OFFSET_SLOT: usize = 4;
const LARGEST_SIDE: usize = 256;

#[derive(Clone, PartialEq, Eq)]
pub struct Cursor {
    pub width: u16,
    pub height: u16,
    pub hot_spot: (u16, u16),
    /// Red, green, blue and alpha, not multiplied together.
    pub pixels: Vec<[u8; 4]>,
}

impl Cursor {
    /// A 32-bit form has its own alpha. Any other is black where it is set, and white where only
    /// the mask is.
    pub(super) fn of(heap: &Heap, cursor: Oop, mask: Option<Oop>) -> Answer<Cursor> {
        let form = Form::of(heap, cursor)?;
        let mask = mask.map_or(Ok(form), |mask| Form::of(heap, mask))?;
        let (width, height) = (form.layout.width, form.layout.height);
        require([width, height].iter().all(|side| (1..=LARGEST_SIDE).contains(side)), Failure::BadReceiver)?;
        require(mask.layout.width >= width && mask.layout.height >= height, Failure::BadArgument)?;
        let color = |index: usize| {
            let pixel = |form: Form| form.layout.pixel(form.words(heap), index % width, index / width);
            match (pixel(form), pixel(mask)) {
                (argb, _) if form.layout.depth == 32 => without_premultiplying(argb),
                (0, 0) => [0; 4],
                (0, _) => [255; 4],
                _ => [0, 0, 0, 255],
            }
        };
        let hot = |axis: usize, side: usize| {
            let offset: i32 = field(heap, heap.fetch(cursor, OFFSET_SLOT), axis).unwrap_or(0);
            offset.saturating_neg().clamp(0, side as i32 - 1) as u16
        };
        Ok(Cursor {
            width: width as u16,
            height: height as u16,
            hot_spot: (hot(0, width), hot(1, height)),
            pixels: (0..width * height).map(color).collect(),
        })
    }
}

fn without_premultiplying(argb: u32) -> [u8; 4] {
    let [alpha, red, green, blue] = argb.to_be_bytes();
    let full = |channel: u8| (u32::from(channel) * 255 / u32::from(alpha.max(1))).min(255) as u8;
    [full(red), full(green), full(blue), alpha]
}
