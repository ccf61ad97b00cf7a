//! The user's input, both as a queue of events and as the state that older images poll.

use std::collections::VecDeque;
use std::path::PathBuf;

use simoun_vm::plugin::clock::Moment;
use simoun_vm::plugin::{Request, Signaller};

use super::keys::{self, COMMAND, EVERY_MODIFIER, SilentKey};
use crate::display::Event;

#[derive(Clone, Copy)]
enum Kind {
    Mouse = 1,
    Keyboard = 2,
    Drop = 3,
    Window = 5,
    Wheel = 7,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Press {
    Character = 0,
    Down = 1,
    Up = 2,
}

const DROPPED: i64 = 4;
const CLOSE_REQUESTED: i64 = 2;
const ACTIVATED: i64 = 4;
const DEACTIVATED: i64 = 7;
const MAIN_WINDOW: i64 = 1;
const WHEEL_NOTCH: f64 = 120.0;

/// An image reads only one of the two queues, so the oldest entries of the other are dropped.
const LONGEST_QUEUE: usize = 16_384;
/// Behind this many unread events, only the latest of a run of mouse movements is kept.
const LONGEST_TRAIL: usize = 32;

pub struct Input {
    pub signaller: Signaller,
    pub semaphore: Option<usize>,
    pub interrupt_key: u32,
    pub dropped_files: Vec<PathBuf>,
    pub position: (i32, i32),
    clock_origin: Moment,
    events: VecDeque<Event>,
    keystrokes: VecDeque<u32>,
    buttons: u32,
    /// Pressed since the last poll, so that a quick click is not missed.
    unseen_buttons: u32,
    modifiers: u32,
    last_was_movement: bool,
    /// Turning of the wheel that has not yet come to a notch, and whether it was sideways.
    notches: f64,
    is_sideways: bool,
    reads_events: bool,
    wants_wheel: bool,
}

impl Input {
    pub fn new(signaller: Signaller, clock_origin: Moment) -> Input {
        Input {
            signaller,
            semaphore: None,
            interrupt_key: COMMAND << 8 | '.' as u32,
            dropped_files: Vec::new(),
            clock_origin,
            events: VecDeque::new(),
            keystrokes: VecDeque::new(),
            position: (0, 0),
            buttons: 0,
            unseen_buttons: 0,
            modifiers: 0,
            last_was_movement: false,
            notches: 0.0,
            is_sideways: false,
            reads_events: false,
            wants_wheel: false,
        }
    }

    pub fn next_event(&mut self, wants_wheel: bool) -> Option<Event> {
        (self.reads_events, self.wants_wheel) = (true, wants_wheel);
        self.events.pop_front()
    }

    pub fn poll_buttons(&mut self) -> u32 {
        self.buttons | std::mem::take(&mut self.unseen_buttons) | self.modifiers << 3
    }

    pub fn poll_keyboard(&mut self, consume: bool) -> Option<u32> {
        if consume { self.keystrokes.pop_front() } else { self.keystrokes.front().copied() }
    }

    pub fn move_mouse(&mut self, x: i32, y: i32) {
        self.position = (x, y);
        if self.last_was_movement && self.events.len() > LONGEST_TRAIL {
            self.events.pop_back();
        }
        self.record_mouse();
        self.last_was_movement = true;
    }

    pub fn set_buttons(&mut self, buttons: u32, are_down: bool) {
        self.buttons = if are_down { self.buttons | buttons } else { self.buttons & !buttons };
        if !self.reads_events {
            self.unseen_buttons |= self.buttons;
        }
        self.record_mouse();
    }

    pub fn set_modifiers(&mut self, modifiers: u32) {
        if std::mem::replace(&mut self.modifiers, modifiers) != modifiers {
            self.record_mouse();
        }
    }

    /// In notches, which are positive away from the user and to the right.
    pub fn turn_wheel(&mut self, x: f64, y: f64) {
        if self.wants_wheel {
            let [x, y] = [x, y].map(|notches| (notches * WHEEL_NOTCH) as i64);
            return self.record(Kind::Wheel, [x, y, self.buttons.into(), self.modifiers.into(), 0]);
        }
        // Fingers on a touchpad drift across the way that they mean to go, which must not add up.
        let is_sideways = x.abs() > y.abs();
        if std::mem::replace(&mut self.is_sideways, is_sideways) != is_sideways {
            self.notches = 0.0;
        }
        self.notches += if is_sideways { x } else { y };
        let arrow = match (is_sideways, self.notches > 0.0) {
            (true, true) => keys::RIGHT,
            (true, false) => keys::LEFT,
            (false, true) => keys::UP,
            (false, false) => keys::DOWN,
        };
        for _ in 0..self.notches.abs() as u8 {
            for press in [Press::Down, Press::Character, Press::Up] {
                self.record_key(arrow, press, EVERY_MODIFIER);
            }
        }
        self.notches = self.notches.fract();
    }

    pub fn is_interrupt(&self, character: char) -> bool {
        self.modifiers << 8 | keys::legacy_code(character, self.modifiers) == self.interrupt_key
    }

    pub fn modifiers(&self) -> u32 {
        self.modifiers
    }

    pub fn record_key(&mut self, character: char, press: Press, modifiers: u32) {
        let code = keys::legacy_code(character, modifiers);
        if press == Press::Character && self.semaphore.is_none() {
            enqueue(&mut self.keystrokes, modifiers << 8 | code);
        }
        self.record(Kind::Keyboard, [code.into(), press as i64, modifiers.into(), character as i64, 0]);
    }

    /// What an input method has composed. The modifiers that it took are no part of it.
    pub fn record_text(&mut self, text: &str) {
        for character in text.chars() {
            for press in [Press::Down, Press::Character, Press::Up] {
                self.record_key(character, press, 0);
            }
        }
    }

    pub fn record_silent_key(&mut self, key: &SilentKey, press: Press, modifiers: u32) {
        self.record(Kind::Keyboard, [key.code.into(), press as i64, modifiers.into(), key.unicode.into(), 0]);
    }

    pub fn set_focus(&mut self, has_focus: bool) {
        self.record(Kind::Window, [if has_focus { ACTIVATED } else { DEACTIVATED }, 0, 0, 0, 0]);
    }

    pub fn drop_files(&mut self, files: Vec<PathBuf>) {
        let ((x, y), count) = (self.position, files.len() as i64);
        self.dropped_files = files;
        self.record(Kind::Drop, [DROPPED, x.into(), y.into(), self.modifiers.into(), count]);
    }

    /// The image decides whether to save and quit, unless it is too old to be asked.
    pub fn request_close(&mut self) {
        match self.reads_events {
            true => self.record(Kind::Window, [CLOSE_REQUESTED, 0, 0, 0, 0]),
            false => self.signaller.request(Request::Terminate),
        }
    }

    fn record_mouse(&mut self) {
        let (x, y) = self.position;
        self.record(Kind::Mouse, [x.into(), y.into(), self.buttons.into(), self.modifiers.into(), 0]);
    }

    fn record(&mut self, kind: Kind, [a, b, c, d, e]: [i64; 5]) {
        let time = simoun_vm::plugin::clock::milliseconds_since(self.clock_origin);
        enqueue(&mut self.events, [kind as i64, time, a, b, c, d, e, MAIN_WINDOW]);
        self.last_was_movement = false;
        // An image that polls is woken all the same: no semaphore has the index zero.
        self.signaller.signal_semaphore(self.semaphore.unwrap_or(0));
    }
}

fn enqueue<T>(queue: &mut VecDeque<T>, entry: T) {
    if queue.len() == LONGEST_QUEUE {
        queue.pop_front();
    }
    queue.push_back(entry);
}
