//! A wheel that reaches X11 as buttons, as it does over VNC, is reported as turning both when its button
//! goes down and when it comes up. Only the device's own events tell the two apart.

use std::ops::RangeInclusive;

const WHEEL_BUTTONS: RangeInclusive<u32> = 4..=7;

#[derive(Default)]
pub struct Wheel {
    /// Whether the button went down, if the device has said so since the last turn.
    announced: Option<bool>,
    is_buttons: bool,
    is_down: bool,
}

impl Wheel {
    pub fn note_button(&mut self, button: u32, is_down: bool) {
        self.announced = WHEEL_BUTTONS.contains(&button).then_some(is_down);
    }

    /// Whether this turn only repeats the last. A window without the focus hears nothing from the device,
    /// and takes the wheel to be of the kind that it last was.
    pub fn is_echo(&mut self, has_focus: bool) -> bool {
        let announced = self.announced.take();
        self.is_buttons = announced.is_some() || self.is_buttons && !has_focus;
        self.is_down = announced.unwrap_or(!self.is_down);
        self.is_buttons && !self.is_down
    }
}
