//! Keys, buttons and modifiers, in the codes that images expect.

use winit::event::{KeyEvent, MouseButton};
use winit::keyboard::{Key, ModifiersState, NamedKey};

const SHIFT: u32 = 1;
pub const CONTROL: u32 = 2;
const OPTION: u32 = 4;
pub const COMMAND: u32 = 8;

pub const UP: char = '\x1E';
pub const DOWN: char = '\x1F';

/// The upper half of the Macintosh character set, which is what the oldest images read.
const MAC_ROMAN: &str = "ÄÅÇÉÑÖÜáàâäãåçéèêëíìîïñóòôöõúùûü†°¢£§•¶ß®©™´¨≠ÆØ∞±≤≥¥µ∂∑∏π∫ªºΩæø\
    ¿¡¬√ƒ≈∆«»…\u{A0}ÀÃÕŒœ–—“”‘’÷◊ÿŸ⁄€‹›ﬁﬂ‡·‚„‰ÂÊÁËÈÍÎÏÌÓÔ\u{F8FF}ÒÚÛÙıˆ˜¯˘˙˚¸˝˛ˇ";

/// Alt and Super are the command key, and Control with Alt is the option key.
pub fn modifier_bits(state: ModifiersState) -> u32 {
    let bit = |is_down: bool, bit: u32| if is_down { bit } else { 0 };
    let chord = match (state.control_key(), state.alt_key()) {
        (true, true) => OPTION,
        (control, alt) => bit(control, CONTROL) | bit(alt, COMMAND),
    };
    chord | bit(state.shift_key(), SHIFT) | bit(state.super_key(), COMMAND)
}

/// Red, yellow and blue.
pub fn button_bit(button: MouseButton) -> u32 {
    match button {
        MouseButton::Left => 4,
        MouseButton::Middle => 2,
        MouseButton::Right => 1,
        _ => 0,
    }
}

/// What a key types, after any dead key before it. A modifier or a dead key types nothing.
pub fn characters(event: &KeyEvent) -> Vec<char> {
    match &event.logical_key {
        Key::Named(name) if let Some(character) = editing_key(*name) => vec![character],
        key => {
            let text = if event.state.is_pressed() { event.text.as_deref() } else { key.to_text() };
            text.unwrap_or_default().chars().collect()
        }
    }
}

fn editing_key(name: NamedKey) -> Option<char> {
    Some(match name {
        NamedKey::Home => '\x01',
        NamedKey::End => '\x04',
        NamedKey::Insert => '\x05',
        NamedKey::Backspace => '\x08',
        NamedKey::Tab => '\t',
        NamedKey::PageUp => '\x0B',
        NamedKey::PageDown => '\x0C',
        NamedKey::Enter => '\r',
        NamedKey::Escape => '\x1B',
        NamedKey::ArrowLeft => '\x1C',
        NamedKey::ArrowRight => '\x1D',
        NamedKey::ArrowUp => UP,
        NamedKey::ArrowDown => DOWN,
        NamedKey::Delete => '\x7F',
        _ => return None,
    })
}

/// The one-byte code that goes with a character's Unicode one.
pub fn legacy_code(character: char, modifiers: u32) -> u32 {
    match character {
        'a'..='z' | 'A'..='Z' if modifiers & CONTROL != 0 => character as u32 & 0x1F,
        '\0'..='\x7F' => character as u32,
        _ => MAC_ROMAN
            .chars()
            .zip(128..)
            .find(|&(known, _)| known == character)
            .map_or('?' as u32, |found| found.1),
    }
}
