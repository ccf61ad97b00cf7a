//! Signals, and standard streams that go away.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use crate::support::{SIMOUN, Scratch};

const BUSY: &str = "Object compile: 'spin Transcript show: #started; newLine. [true] whileTrue'.
    Object compile: 'doze Semaphore new wait'.
    [nil doze] fork. Processor yield. nil spin";

#[test]
fn sigusr1_prints_every_stack_and_the_image_runs_on() {
    let scratch = Scratch::new();
    let mut running = scratch.start(&["eval", BUSY]);
    running.wait_for("started");
    running.signal("USR1");
    running.wait_for("Object>>spin");
    running.wait_for("Object>>doze");
    running.signal("TERM");
    running.finish().exits(143);
}

#[test]
fn sighup_sigint_and_sigterm_end_a_busy_or_an_idle_image_with_its_reports_written() {
    for (signal, status) in [("HUP", 129), ("INT", 130), ("TERM", 143)] {
        for script in [BUSY, "Transcript show: 'started'; newLine. Semaphore new wait"] {
            let scratch = Scratch::new();
            let mut running = scratch.start(&["eval", "--stats", "stats.json", script]);
            running.wait_for("started");
            running.signal(signal);
            running.finish().exits(status);
            assert!(serde_json::from_slice::<serde_json::Value>(&scratch.read("stats.json")).is_ok());
        }
    }
}

#[test]
fn a_signal_that_was_ignored_stays_ignored() {
    let scratch = Scratch::new();
    let script = "trap '' HUP INT; exec \"$0\" eval \"$1\"";
    let mut running = scratch.spawn(Command::new("sh").args(["-c", script, SIMOUN, BUSY]));
    running.wait_for("started");
    ["HUP", "INT", "TERM"].into_iter().for_each(|signal| running.signal(signal));
    running.finish().exits(143);
}

#[test]
fn nohandlers_leaves_sigusr1_to_the_system() {
    let scratch = Scratch::new();
    let mut running = scratch.start(&["-nohandlers", "eval", BUSY]);
    running.wait_for("started");
    running.signal("USR1");
    assert_eq!(running.finish().status.signal(), Some(signal_hook::consts::SIGUSR1));
}

#[test]
fn output_that_nobody_reads_is_dropped() {
    let scratch = Scratch::with_image();
    scratch
        .write("chatty.st", "1 to: 30000 do: [:each | Transcript print: each; newLine]. Smalltalk quit: 5");
    for command in ["eval -f chatty.st", "eval --image my.image -f chatty.st"] {
        scratch
            .shell(&format!("(\"$0\" {command}; echo status $? >&2) | head -1"))
            .prints("1")
            .complains("status 5");
        scratch.shell(&format!("\"$0\" {command} <&- >&- 2>&-")).exits(5);
    }
}

#[test]
fn output_that_cannot_be_written_is_a_failure() {
    let scratch = Scratch::with_image();
    scratch.shell("\"$0\" eval 1 >/dev/full").exits(1);
    scratch.shell("\"$0\" eval --image my.image 1 >/dev/full").exits(1).complains("cannot write");
    scratch.shell("\"$0\" absent.image 2>/dev/full").exits(2);
}

#[test]
fn files_that_were_left_open_are_flushed() {
    let scratch = Scratch::new();
    scratch.run(&["eval", "(FileStream fileNamed: 'open.txt') nextPutAll: 'kept'"]).exits(0);
    assert_eq!(scratch.read("open.txt"), b"kept");
    let lost = scratch.run(&["eval", "(FileStream fileNamed: '/dev/full') nextPutAll: 'lost'"]);
    lost.exits(1).complains("No space left");
}
