//! Keys, buttons and modifiers, in the codes that images expect.

use winit::event::{KeyEvent, MouseButton};
use winit::keyboard::{Key, KeyCode, KeyLocation, ModifiersState, NamedKey, PhysicalKey};

const SHIFT: u32 = 1;
const CONTROL: u32 = 2;
const OPTION: u32 = 4;
pub const COMMAND: u32 = 8;

/// The wheel's arrows come with every modifier, which tells them from the keyboard's.
pub const EVERY_MODIFIER: u32 = SHIFT | CONTROL | OPTION | COMMAND;

pub const LEFT: char = '\x1C';
pub const RIGHT: char = '\x1D';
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
pub fn characters(event: &KeyEvent, modifiers: u32) -> Vec<char> {
    if let Key::Named(name) = event.logical_key
        && let Some(character) = editing_key(name)
    {
        return vec![character];
    }
    let text = if event.state.is_pressed() { event.text.as_deref() } else { event.logical_key.to_text() };
    let latin = latin_character(event.physical_key, modifiers).filter(|_| modifiers & !SHIFT != 0);
    let shortcut = |typed| latin.filter(|_| is_of_another_script(typed)).unwrap_or(typed);
    text.unwrap_or_default().chars().map(shortcut).collect()
}

/// From Greek on, but for more Latin letters, punctuation and symbols.
fn is_of_another_script(character: char) -> bool {
    character >= '\u{370}' && !matches!(character, '\u{1E00}'..='\u{1EFF}' | '\u{2000}'..='\u{2BFF}')
}

/// What the key in this place types on an American keyboard. Images name their shortcuts in Latin.
fn latin_character(key: PhysicalKey, modifiers: u32) -> Option<char> {
    use KeyCode::*;
    #[rustfmt::skip]
    const PLACES: [KeyCode; 47] = [
        Backquote, Digit1, Digit2, Digit3, Digit4, Digit5, Digit6, Digit7, Digit8, Digit9, Digit0, Minus, Equal,
        KeyQ, KeyW, KeyE, KeyR, KeyT, KeyY, KeyU, KeyI, KeyO, KeyP, BracketLeft, BracketRight, Backslash,
        KeyA, KeyS, KeyD, KeyF, KeyG, KeyH, KeyJ, KeyK, KeyL, Semicolon, Quote,
        KeyZ, KeyX, KeyC, KeyV, KeyB, KeyN, KeyM, Comma, Period, Slash,
    ];
    const PLAIN: &[u8; 47] = br"`1234567890-=qwertyuiop[]\asdfghjkl;'zxcvbnm,./";
    const SHIFTED: &[u8; 47] = br#"~!@#$%^&*()_+QWERTYUIOP{}|ASDFGHJKL:"ZXCVBNM<>?"#;
    let place = PLACES.iter().position(|&place| key == place)?;
    Some(if modifiers & SHIFT == 0 { PLAIN } else { SHIFTED }[place].into())
}

/// A key that types nothing, and only goes down and up.
pub struct SilentKey {
    pub code: u32,
    pub unicode: u32,
    /// What it is the key for, if it is a modifier.
    pub modifier: ModifiersState,
}

/// Modifiers have the codes of Cog on X11, and function keys those of the Macintosh. All fit in a byte,
/// because Cuis takes a larger code for an accent.
pub fn silent_key(event: &KeyEvent) -> Option<SilentKey> {
    use NamedKey::*;
    const FUNCTION_KEYS: [NamedKey; 20] =
        [F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12, F13, F14, F15, F16, F17, F18, F19, F20];
    const FUNCTION_KEY_CODE: u32 = 16;
    const F1_UNICODE: u32 = 0xF704;
    let Key::Named(name) = event.logical_key else { return None };
    let (left_code, modifier) = match name {
        Shift => (255, ModifiersState::SHIFT),
        CapsLock => (253, ModifiersState::empty()),
        Control => (251, ModifiersState::CONTROL),
        Super => (249, ModifiersState::SUPER),
        // Shift turns Alt into Meta.
        Alt | Meta => (247, ModifiersState::ALT),
        _ => {
            let unicode = F1_UNICODE + FUNCTION_KEYS.iter().position(|&key| key == name)? as u32;
            return Some(SilentKey { code: FUNCTION_KEY_CODE, unicode, modifier: ModifiersState::empty() });
        }
    };
    Some(SilentKey {
        code: left_code - u32::from(event.location == KeyLocation::Right),
        unicode: 0,
        modifier,
    })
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
        NamedKey::ArrowLeft => LEFT,
        NamedKey::ArrowRight => RIGHT,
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
