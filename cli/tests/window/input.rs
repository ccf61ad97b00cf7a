//! Keys, buttons and dropped files.

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    ClientMessageEvent, ConnectionExt, EventMask, InputFocus, PropMode, SELECTION_NOTIFY_EVENT,
    SelectionNotifyEvent,
};
use x11rb::wrapper::ConnectionExt as _;

use crate::desktop::{Desktop, SCREEN};

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn keys_arrive_with_their_codes_and_modifiers() {
    let desktop = Desktop::start();
    let image = desktop.run("[| key | key := nil awaitKey. {key at: 3. key at: 5. key at: 6} say] repeat");
    desktop.act("key a shift+b ctrl+c alt+d Return Left");
    image.expect(&["#(97 0 97)", "#(66 1 66)", "#(3 2 99)", "#(100 8 100)", "#(13 0 13)", "#(28 0 28)"]);
    desktop.scratch.shell(&format!("setxkbmap -display {} de", desktop.display)).exits(0);
    desktop.act("key dead_circumflex e odiaeresis");
    image.expect(&["#(144 0 234)", "#(154 0 246)"]);
    desktop.scratch.shell(&format!("setxkbmap -display {} ru", desktop.display)).exits(0);
    // By their key codes: Control, Alt and Shift, and the keys in the places of C and D.
    desktop.act("key 54 37+54 64+40 37+50+54");
    image.expect(&["#(63 0 1089)", "#(3 2 99)", "#(100 8 100)", "#(3 3 67)"]);
}

/// Xlib's own input method stands in for one such as IBus, which commits text in the same way.
#[test]
#[ignore = "needs Xvfb and xdotool"]
fn text_from_an_input_method_arrives_once() {
    let desktop = Desktop::start();
    let rules = desktop.scratch.write("compose", "<n> <i> : \"日本\"\n");
    let script = format!("{SCREEN}[(nil awaitKey at: 6) say] repeat!");
    let mut command = desktop.scratch.script(&[], "HostWindowPlugin", &script);
    let image = desktop.open(command.env("XCOMPOSEFILE", rules).env("XMODIFIERS", "@im=local"));
    desktop.act("key a n i b");
    image.expect(&["97", "26085", "26412", "98"]);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn a_notch_of_the_wheel_is_one_arrow_with_every_modifier() {
    let desktop = Desktop::start();
    let image = desktop.run("[| key | key := nil awaitKey. {key at: 3. key at: 5} say] repeat");
    desktop.act("key a");
    image.expect(&["#(97 0)"]);
    desktop.act("mousemove 9 9 click 4 click 4 click 5 click 6 click 7 key ctrl+Up");
    image.expect(&["#(30 15)", "#(30 15)", "#(31 15)", "#(28 15)", "#(29 15)", "#(30 2)"]);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn modifiers_function_keys_and_the_focus_give_events() {
    let desktop = Desktop::start();
    let image = desktop.run(
        "nil awaitKey; awaitEvent. [| event | event := nil awaitEvent.
        event first = 2 ifTrue: [(event copyFrom: 3 to: 6) say]. event first = 5 ifTrue: [(event at: 3) say]] repeat",
    );
    desktop.act("key a 50 105 F5");
    image.expect(&["#(255 1 1 0)", "#(255 2 0 0)", "#(250 1 2 0)", "#(250 2 0 0)"]);
    image.expect(&["#(16 1 0 63240)", "#(16 2 0 63240)"]);
    let (server, _) = x11rb::connect(Some(&desktop.display)).unwrap();
    let window = server.get_input_focus().unwrap().reply().unwrap().focus;
    for (focus, action) in [(x11rb::NONE, "7"), (window, "4")] {
        server.set_input_focus(InputFocus::NONE, focus, x11rb::CURRENT_TIME).unwrap().check().unwrap();
        image.expect(&[action]);
    }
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

/// Drops files on the window that has the keyboard, as a file manager does.
fn drop_files(display: &str, addresses: &str) -> Result<(), Box<dyn std::error::Error>> {
    const VERSION: u32 = 5 << 24;
    let (server, screen) = x11rb::connect(Some(display))?;
    let atom = |name: &str| server.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
    let (source, window) = (server.setup().roots[screen].root, server.get_input_focus()?.reply()?.focus);
    let say = |message: &str, data: [u32; 5]| {
        let event = ClientMessageEvent::new(32, window, atom(message), data);
        server.send_event(false, window, EventMask::NO_EVENT, event).unwrap().check()
    };
    let (selection, target) = (atom("XdndSelection"), atom("text/uri-list"));
    server.set_selection_owner(source, selection, x11rb::CURRENT_TIME)?;
    say("XdndEnter", [source, VERSION, target, 0, 0])?;
    say("XdndPosition", [source, 0, 0, 0, atom("XdndActionCopy")])?;
    let Event::SelectionRequest(request) = server.wait_for_event()? else {
        panic!("no files were asked for")
    };
    server.change_property8(PropMode::REPLACE, window, request.property, target, addresses.as_bytes())?;
    let (response_type, property) = (SELECTION_NOTIFY_EVENT, request.property);
    let answer = SelectionNotifyEvent {
        response_type,
        requestor: window,
        selection,
        target,
        property,
        ..Default::default()
    };
    server.send_event(false, window, EventMask::NO_EVENT, answer)?;
    Ok(say("XdndDrop", [source, 0, 0, 0, 0])?)
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn dropped_files_arrive_as_one_event() {
    let desktop = Desktop::start();
    let script = "| event | [(event := nil awaitEvent) first = 3] whileFalse. (event at: 7) say.
        1 to: 2 do: [:index | (FileStream contentsOf: (String fromUtf8Bytes: (nil dropRequestFileName: index))) say].
        (nil dropRequestFileName: 3) say. ((nil dropRequestURI: 2) last: 14) say!";
    let image = desktop.open(&mut desktop.scratch.script(&[], "DropPlugin", &format!("{SCREEN}{script}")));
    desktop.scratch.write("one", "first");
    desktop.scratch.write("añ two", "second");
    let folder = desktop.scratch.folder().display();
    drop_files(&desktop.display, &format!("file://{folder}/one\r\nfile://{folder}/a%C3%B1%20two\r\n"))
        .unwrap();
    image.expect(&["2", "'first'", "'second'", "#failed", "'/a%C3%B1%20two'"]);
}
