//! An X server to open windows on, act on and look at.

use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::support::{PATIENCE, Running, Scratch};

pub const SCREEN: &str = include_str!("../host/screen.st");

pub struct Desktop {
    pub display: String,
    _server: Running,
    pub scratch: Scratch,
}

pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "never saw {what}");
        thread::sleep(Duration::from_millis(30));
    }
}

impl Desktop {
    const WIDTH: usize = 1200;
    const HEIGHT: usize = 800;

    pub fn start() -> Desktop {
        let scratch = Scratch::plain();
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-nocursor", "-screen", "0"]);
        let server = Running::start(
            command.arg(format!("{}x{}x24", Self::WIDTH, Self::HEIGHT)).arg("-fbdir").arg(scratch.folder()),
        );
        Desktop { display: format!(":{}", server.line()), _server: server, scratch }
    }

    /// With no window manager, the window is at the corner and has to be given the keyboard.
    pub fn open(&self, command: &mut Command) -> Running {
        let image = Running::start(command.env("DISPLAY", &self.display).env("LC_ALL", "C.UTF-8"));
        self.act("search --sync --onlyvisible --class simoun windowfocus --sync");
        image
    }

    pub fn run(&self, script: &str) -> Running {
        self.open(&mut self.scratch.script(&[], "HostWindowPlugin", &format!("{SCREEN}{script}!")))
    }

    /// Runs another client of this server. No argument holds a space.
    pub fn beside(&self, line: &str) -> Running {
        let mut command = Command::new("env");
        command.env("DISPLAY", &self.display).env("HOME", self.scratch.folder());
        Running::start(command.args(line.split(' ')))
    }

    pub fn act(&self, commands: &str) {
        let seconds = PATIENCE.as_secs();
        self.scratch
            .shell(&format!("env DISPLAY={} timeout {seconds} xdotool {commands}", self.display))
            .exits(0);
    }

    /// Xvfb keeps the screen in a file, after a header.
    pub fn screenshot(&self) -> impl Fn(usize, usize) -> u32 + use<> {
        let file = fs::read(self.scratch.path("Xvfb_screen0")).unwrap();
        move |x, y| {
            let pixels = file[file.len() - 4 * Self::WIDTH * Self::HEIGHT..].as_chunks().0;
            u32::from_le_bytes(pixels[y * Self::WIDTH + x]) & 0xFF_FFFF
        }
    }

    pub fn await_pixel(&self, x: usize, y: usize, color: u32) {
        eventually(&format!("{color:06X} at {x}, {y}"), || self.screenshot()(x, y) == color);
    }
}
