//! `simoun repl`, with its input on a pipe.

use std::process::Command;

use crate::eval::COUNTER;
use crate::support::{Running, SIMOUN, Scratch};

/// What holds in every image. `start` starts a REPL.
pub fn behaves(start: &dyn Fn() -> Running) {
    let mut repl = start();
    repl.type_in("x := 3\n\nx + [\n\t4] value\nnil foo\nx + )\n'a\nb' size + x\n");
    repl.finish().prints("3\n7\n6").complains("UndefinedObject>>foo").complains("line 1, column 5");

    let mut repl = start();
    repl.type_in(&COUNTER.replace("\n\tinstance", " instance").replace("\n\tclass", " class"));
    assert!(repl.finish().exits(0).stdout.ends_with("\n12\n"));

    let mut repl = start();
    repl.type_in(
        "[(Delay forMilliseconds: 20) wait. Transcript show: 'meanwhile'; newLine. nil bar] fork. 1\n",
    );
    repl.wait_for("UndefinedObject>>bar");
    repl.type_in("2\n");
    repl.finish().prints("1\nmeanwhile\n2");

    for stuck in ["[true] whileTrue", "Semaphore new wait"] {
        let mut repl = start();
        repl.type_in(&format!("[Transcript show: 'stuck'; newLine. {stuck}] ensure: [unwound := true]\n"));
        repl.wait_for("stuck");
        repl.signal("INT");
        repl.type_in("unwound\n");
        repl.finish().prints("stuck\ntrue").complains("UserInterrupt");
    }
}

#[test]
fn in_the_built_in_image() {
    let scratch = Scratch::new();
    behaves(&|| scratch.start(&["repl"]));
}

#[test]
fn piped_lines_may_have_any_ending_and_a_byte_order_mark() {
    let input = "!Object methodsFor: 'tests'!\nthree\n\t^3! !\nnil three\n\n\"(\n[\" 'a\n\n)' size\n";
    let scratch = Scratch::new();
    let expected = scratch.feed(&["repl"], input).stdout;
    assert!(expected.ends_with("3\n4\n"), "{expected}");
    for end in ["\n", "\r", "\r\n"] {
        let outcome = scratch.feed(&["repl"], &format!("\u{feff}{}", input.replace('\n', end)));
        assert_eq!((&*outcome.stdout, &*outcome.stderr), (&*expected, ""));
    }
}

#[test]
fn an_entry_may_have_many_lines() {
    Scratch::new().feed(&["repl"], &format!("#(\n{}) size\n", "1\n".repeat(400_000))).prints("400000");
}

#[test]
fn on_a_terminal_it_prompts_and_takes_control_keys() {
    let scratch = Scratch::new();
    let mut terminal = Command::new("script");
    terminal.args(["--quiet", "--return", "--command", "exec \"$SIMOUN\" repl", "/dev/null"]);
    let mut repl = scratch.spawn(terminal.env("SIMOUN", SIMOUN).env("SHELL", "/bin/sh"));
    repl.wait_for("st> ");
    repl.type_in("[Transcript print: 6 * 7; newLine. [true] whileTrue\r");
    repl.wait_for("  > ");
    repl.type_in("] value\r");
    repl.wait_for("42");
    repl.type_in("\x03");
    repl.wait_for("UserInterrupt");
}

#[test]
fn work_is_saved_and_taken_up_again() {
    let scratch = Scratch::new();
    scratch
        .feed(&["repl"], "Smalltalk at: #Kept put: 41\nSmalltalk saveAs: 'my.image'\n")
        .prints("41\nfalse");
    scratch.feed(&["repl", "--image", "my.image"], "Kept + 1\n").prints("42");
}
