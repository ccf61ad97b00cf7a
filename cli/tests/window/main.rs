//! The window and its input, on an X server of the test's own. Sound is here too, as the rest of a desktop.

mod host;

use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use host::{Folder, PATIENCE, Running};

const SCREEN: &str = include_str!("host/screen.st");

#[test]
fn without_a_display_it_names_headless() {
    let folder = Folder::new();
    let output = folder.script(&[], "", "3 say!").output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    assert!(String::from_utf8_lossy(&output.stderr).contains("--headless"));
}

#[test]
fn sound_is_used_up_without_a_device() {
    let script = "| ready left | ready := Semaphore new. left := 4000.
        nil soundStartWithSemaphore: 1000 with: 8000 with: true with: ready register.
        nil soundAvailableSpace say.
        [left > 0] whileTrue: [left := left - (nil soundPlaySamples: left with: (Bitmap new: 4000) with: 1). ready wait].
        (nil soundPlaySamples: 2 with: (Bitmap new: 1) with: 1) say. nil soundStop; soundAvailableSpace. left say!";
    let folder = Folder::new();
    Running::start(&mut folder.script(&["--headless", "--no-sound"], "SoundPlugin", script))
        .expect(&["4000", "#failed", "0"]);
}

/// ALSA's `file` device hands the frames to `od`, which prints each that differs from the one before.
#[cfg(feature = "sound")]
#[test]
fn sound_reaches_the_device_or_else_is_used_up() {
    let script = "| ready left | ready := Semaphore new. nil soundStartWithSemaphore: 1000 with: 8000 with: true with: ready register.
        left := nil soundAvailableSpace.
        nil soundPlaySamples: 2 with: ((Bitmap new: 2) at: 1 put: 16r20001; at: 2 put: 16rFFFC0003; yourself) with: 1.
        [nil soundAvailableSpace < left] whileTrue: [ready wait]. ready wait. nil soundStop. #stopped say!";
    let file_device =
        r#"pcm.default { type file slave.pcm { type null } file "|od -An -td2 -w4 | grep [1-9] | xargs" }"#;
    for (configuration, lines) in [(file_device, &["1 2 3 -4", "#stopped"][..]), ("", &["#stopped"])] {
        let folder = Folder::new();
        let mut command = folder.script(&["--headless"], "SoundPlugin", script);
        Running::start(command.env("ALSA_CONFIG_PATH", folder.write("alsa.conf", configuration)))
            .expect(lines);
    }
}

struct Desktop {
    display: String,
    _server: Running,
    folder: Folder,
}

fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "never saw {what}");
        thread::sleep(Duration::from_millis(30));
    }
}

impl Desktop {
    const WIDTH: usize = 1200;
    const HEIGHT: usize = 800;

    fn start() -> Desktop {
        let folder = Folder::new();
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-nocursor", "-screen", "0"]);
        let server = Running::start(
            command.arg(format!("{}x{}x24", Self::WIDTH, Self::HEIGHT)).arg("-fbdir").arg(folder.path()),
        );
        Desktop { display: format!(":{}", server.line()), _server: server, folder }
    }

    /// With no window manager, the window is at the corner and has to be given the keyboard.
    fn open(&self, command: &mut Command) -> Running {
        let image = Running::start(command.env("DISPLAY", &self.display).env("LC_ALL", "C.UTF-8"));
        self.act("search --sync --onlyvisible --name Simoun windowfocus --sync");
        image
    }

    fn run(&self, script: &str) -> Running {
        self.open(&mut self.folder.script(&[], "HostWindowPlugin", &format!("{SCREEN}{script}!")))
    }

    fn act(&self, commands: &str) {
        let seconds = PATIENCE.as_secs();
        self.folder.run(&format!("env DISPLAY={} timeout {seconds} xdotool {commands}", self.display));
    }

    /// Xvfb keeps the screen in a file, after a header.
    fn screenshot(&self) -> impl Fn(usize, usize) -> u32 + use<> {
        let file = fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        move |x, y| {
            let pixels = file[file.len() - 4 * Self::WIDTH * Self::HEIGHT..].as_chunks().0;
            u32::from_le_bytes(pixels[y * Self::WIDTH + x]) & 0xFF_FFFF
        }
    }

    fn await_pixel(&self, x: usize, y: usize, color: u32) {
        eventually(&format!("{color:06X} at {x}, {y}"), || self.screenshot()(x, y) == color);
    }
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn every_depth_shows_its_colours() {
    // A depth, a word of pixels, and the colours of the first two.
    let cases = [
        (1, 0x4000_0000u32, [0xFF_FFFF, 0]),
        (2, 0xE000_0000, [0x80_8080, 0xFF_FFFF]),
        (4, 0x4600_0000, [0xFF_0000, 0xFF]),
        (8, 0x4F27_0000, [0x33_9900, 0xF7_F7F7]),
        (-8, 0x0805, [0xFF00, 0xFF_FF00]),
        (16, 0x7C00_0210, [0xFF_0000, 0x8484]),
        (32, 0xFF12_3456, [0x12_3456; 2]),
    ];
    let forms: String = cases.iter().map(|(depth, word, _)| format!("({depth} {word}) ")).collect();
    let desktop = Desktop::start();
    let _image = desktop.run(&format!(
        "#({forms}) do: [:case | {{(Bitmap new: 4096) atAllPut: case last; yourself. 64. 64. case first}} beDisplay.
            nil showLeft: 0 right: 64 top: 0 bottom: 64; awaitKey]"
    ));
    for (_, _, [first, second]) in cases {
        desktop.await_pixel(32, 9, first);
        desktop.await_pixel(33, 9, second);
        desktop.act("key a");
    }
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn only_what_the_image_shows_changes() {
    let desktop = Desktop::start();
    let _image = desktop.run(
        "| bits | bits := (Bitmap new: 4096) atAllPut: 1; yourself. {bits. 64. 64. 32} beDisplay.
        nil showLeft: 0 right: 64 top: 0 bottom: 64. bits atAllPut: 2.
        nil showLeft: 10 right: 20 top: 30 bottom: 999; awaitKey",
    );
    desktop.await_pixel(19, 63, 2);
    let pixel = desktop.screenshot();
    assert_eq!([pixel(10, 30), pixel(9, 30), pixel(20, 30), pixel(10, 29), pixel(10, 64)], [2, 1, 1, 1, 0]);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn keys_arrive_with_their_codes_and_modifiers() {
    let desktop = Desktop::start();
    let image = desktop.run("[| key | key := nil awaitKey. {key at: 3. key at: 5. key at: 6} say] repeat");
    desktop.act("key a shift+b ctrl+c alt+d Return Left");
    image.expect(&["#(97 0 97)", "#(66 1 66)", "#(3 2 99)", "#(100 8 100)", "#(13 0 13)", "#(28 0 28)"]);
    desktop.folder.run(&format!("setxkbmap -display {} de", desktop.display));
    desktop.act("key dead_circumflex e odiaeresis");
    image.expect(&["#(144 0 234)", "#(154 0 246)"]);
    desktop.act("mousemove 9 9 click 5");
    image.expect(&["#(31 2 31)"]);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn buttons_arrive_where_they_were_pressed() {
    let desktop = Desktop::start();
    let image = desktop.run(
        "[| event | event := nil awaitEvent.
        (event first = 1 and: [(event at: 5) > 0]) ifTrue: [(event copyFrom: 3 to: 6) say]] repeat",
    );
    desktop.act("mousemove 30 40 click 1 click 2 mousemove 50 60 keydown ctrl click 3 keyup ctrl");
    image.expect(&["#(30 40 4 0)", "#(30 40 2 0)", "#(50 60 1 2)"]);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn an_image_that_polls_misses_no_click_or_key() {
    let desktop = Desktop::start();
    let image = desktop.run(
        "| key | [(key := nil polledKey) isNil] whileTrue: [(Delay forMilliseconds: 20) wait].
        {key. nil polledPoint x. nil polledButtons bitAnd: 7. nil polledButtons bitAnd: 7} say",
    );
    desktop.act("mousemove 30 40 click 1 key alt+x");
    image.expect(&["#(2168 30 4 0)"]);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_interrupt_key_stops_a_compiled_loop() {
    let desktop = Desktop::start();
    let image = desktop.run(
        "| count | count := 0.
        [[(count := count + 1) = 50000000 ifTrue: [count say]] repeat] on: UserInterrupt do: [:interrupt | #stopped say]",
    );
    image.expect(&["50000000"]);
    desktop.act("key alt+period");
    image.expect(&["#stopped"]);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_size_the_title_and_the_clipboard_are_shared_with_the_desktop() {
    let desktop = Desktop::start();
    let image = desktop.run(
        "{Bitmap new: 16. 16. 16. 1. -3 @ -3} beCursor. nil awaitKey; clipboard: 'añ', (String with: Character cr).
        nil hostWindowTitle: 1 with: 'Renamed'.
        [nil screenSize = (500 @ 300)] whileFalse: [(Delay forMilliseconds: 20) wait]. #resized say. nil awaitKey",
    );
    desktop.act("key a search --sync --name Renamed windowsize 500 300");
    image.expect(&["#resized"]);
    let other = Folder::new();
    let mut reader = other.script(&[], "", &format!("{SCREEN}nil clipboard asByteArray asArray say!"));
    Running::start(reader.env("DISPLAY", &desktop.display)).expect(&["#(97 195 177 13)"]);
}

#[test]
#[ignore = "needs Xvfb, xdotool and Debian's scratch"]
fn scratch_builds_and_runs_a_script() {
    const MOTION: u32 = 0x4A_6CD4;
    const PEN: u32 = 0x00_A178;
    const CAT: u32 = 0x23_1F20;
    const INK: u32 = 0x00_00FF;
    let desktop = Desktop::start();
    let image = desktop.folder.write("Scratch.image", fs::read("/usr/share/scratch/Scratch.image").unwrap());
    let _scratch =
        desktop.open(desktop.folder.simoun().arg("--no-sound").arg(image).env("HOME", desktop.folder.path()));
    // Scratch takes a hasty hand for a double click.
    let click = |x: usize, y: usize| desktop.act(&format!("mousemove {x} {y} sleep 0.6 click 1 sleep 0.6"));
    // It also polls the mouse, so on a busy machine it can miss a drag, or take it for a long press.
    let take_block = |category: usize, from: usize, to: usize, color: u32| {
        eventually("a block in the hand", || {
            click(500, 600);
            click(55, category);
            desktop.await_pixel(15, from, color);
            desktop.act(&format!(
                "mousemove 30 {from} sleep 0.6 mousedown 1 sleep 0.6 mousemove 50 {from} sleep 0.6"
            ));
            desktop.act(&format!("mousemove 300 {to} sleep 1 mouseup 1 sleep 1"));
            (to - 3..to + 3).any(|y| desktop.screenshot()(285, y) == color)
        })
    };
    desktop.await_pixel(765, 285, CAT);

    // "pen down", then "move 150 steps".
    take_block(131, 218, 200, PEN);
    take_block(60, 176, 221, MOTION);
    click(333, 221);
    desktop.act("key 1 5 0 Return");
    click(300, 200);
    desktop.await_pixel(860, 251, INK);
    desktop.await_pixel(765 + 150, 285, CAT);
}
