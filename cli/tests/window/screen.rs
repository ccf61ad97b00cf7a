//! What the window shows, and what it shares with the desktop.

use crate::desktop::{Desktop, SCREEN};
use crate::support::{Running, Scratch};

#[test]
fn without_a_display_it_names_headless() {
    let scratch = Scratch::plain();
    let outcome = Running::start(&mut scratch.script(&[], "", "3 say!")).finish();
    assert_eq!(outcome.exits(2).complains("--headless").stdout, "");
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
fn the_size_the_title_and_the_clipboard_are_shared_with_the_desktop() {
    let desktop = Desktop::start();
    let image = desktop.run(
        "{Bitmap new: 16. 16. 16. 1. -3 @ -3} beCursor. nil awaitKey; clipboard: 'añ', (String with: Character cr).
        nil hostWindowTitle: 1 with: 'Renamed'.
        nil awaitSize: 500 @ 300. #resized say. nil awaitKey",
    );
    desktop.act("key a search --sync --name Renamed windowsize 500 300");
    image.expect(&["#resized"]);
    let other = Scratch::plain();
    let mut reader = other.script(&[], "", &format!("{SCREEN}nil clipboard asByteArray asArray say!"));
    Running::start(reader.env("DISPLAY", &desktop.display)).expect(&["#(97 195 177 13)"]);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn a_picture_and_its_text_are_pasted_into_another_program() {
    let desktop = Desktop::start();
    let run = |scratch: &Scratch, script: &str| {
        let script = format!("{SCREEN}| board | board := nil ioCreateClipboard. {script}!");
        Running::start(
            scratch.script(&[], "ClipboardExtendedPlugin", &script).env("DISPLAY", &desktop.display),
        )
    };
    let copier = run(
        &desktop.scratch,
        "nil ioAddClipboardData: board with: 'stale' with: 'text/html'; ioClearClipboard: board.
        nil ioAddClipboardData: board with: (ByteArray new: 3000000), #[7] with: 'image/png'.
        nil ioAddClipboardData: board with: 'ours' with: 'UTF8_STRING'. #copied say.
        [nil ioHasClipboardDataInFormat: board with: 'image/png'] whileTrue: [(Delay forMilliseconds: 20) wait].
        (String fromUtf8Bytes: (nil ioReadClipboardData: board with: 'UTF8_STRING')) say",
    );
    copier.expect(&["#copied"]);
    let other = Scratch::plain();
    let paster = run(
        &other,
        "{nil ioGetClipboardFormat: board with: 1. (nil ioReadClipboardData: board with: 'image/png') at: 3000001.
            nil ioReadClipboardData: board with: 'text/html'. nil clipboard} say.
        nil clipboard: 'theirs'. (Delay forSeconds: 600) wait",
    );
    paster.expect(&["#('image/png' 7 nil 'ours')"]);
    copier.expect(&["'theirs'"]);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_image_measures_the_monitor_and_moves_the_pointer() {
    let desktop = Desktop::start();
    let image = desktop.run(
        "nil awaitKey. {nil hostWindowScreenWorkAreaSize: 1. nil screenRectangles} say.
        nil setCursorPosition: 31 with: 17. [nil polledPoint = (31 @ 17)] whileFalse: [nil awaitEvent]. #moved say",
    );
    desktop.act("key a");
    image.expect(&[&format!("#(1200@800 #(0 {}))", 1200 << 16 | 800), "#moved"]);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn a_copy_of_the_vm_leaves_the_window_to_its_parent() {
    let desktop = Desktop::start();
    let script = "| child | nil awaitKey.
        (child := nil forkSqueak) = 0 ifTrue: [nil isConnectedToDisplay say. nil clipboard: 'its own'. Smalltalk quitPrimitive: 0].
        [(nil reapChildProcess: child) isNil] whileTrue: [(Delay forMilliseconds: 5) wait].
        {nil isConnectedToDisplay. nil clipboard} say. (nil awaitKey at: 3) say!";
    let modules = "UnixOSProcessPlugin XDisplayControlPlugin";
    let image = desktop.open(&mut desktop.scratch.script(&[], modules, &format!("{SCREEN}{script}")));
    desktop.act("key a");
    image.expect(&["false", "#(true '')"]);
    desktop.act("key b");
    image.expect(&["98"]);
}

#[test]
#[ignore = "needs Xvfb, xdotool and Openbox"]
fn the_window_fills_the_screen_and_asks_the_image_before_it_closes() {
    let desktop = Desktop::start();
    let manager = desktop.beside("openbox --sm-disable --startup echo");
    manager.line();
    let image = desktop.run(
        "| size event | size := nil screenSize.
        nil awaitKey; fullScreen: true; awaitSize: 1200 @ 800; fullScreen: false; awaitSize: size. #restored say.
        [(event := nil awaitEvent) first = 5 and: [(event at: 3) = 2]] whileFalse. (event at: 3) say",
    );
    desktop.act("key a");
    image.expect(&["#restored"]);
    desktop.act("key alt+F4");
    image.expect(&["2"]);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_image_is_told_the_scale_and_keeps_its_pixels() {
    let desktop = Desktop::start();
    let script = format!("{SCREEN}nil awaitKey. {{nil scaleFactor. nil screenSize}} say!");
    let image = desktop.open(desktop.scratch.script(&[], "", &script).env("WINIT_X11_SCALE_FACTOR", "1.5"));
    desktop.act("key a");
    image.expect(&["#(1.5 1024@768)"]);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn cogs_options_choose_the_display_and_the_title() {
    let desktop = Desktop::start();
    let options = ["-vm-display-X11", "-display", &desktop.display, "-title", "Chosen"];
    let _image = Running::start(&mut desktop.scratch.script(&options, "", "Semaphore new wait!"));
    desktop.act("search --sync --onlyvisible --name Chosen");
}
