//! Foreign functions that crash, sleep or play the part of the host.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use signal_hook::consts::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};

use crate::support::{Outcome, Running, Scratch, in_every_mode};

const CALLING: &str = "
    !ExternalFunction methodsFor: 'testing'!
    invoke: arguments <primitive: 'primitiveCalloutWithArgs' module: 'SqueakFFIPrims'> ^#failed! !
    !Object methodsFor: 'testing'!
    call: name in: module with: number
        ^(ExternalFunction new name: name module: module types: #(#(16r9040008) #(16r9040008))) invoke: {number}!
    call: name with: number
        ^self call: name in: 'mishaps' with: number!
    spin
        | turns | turns := 0.
        [turns := turns + 1. turns = 100000 ifTrue: [Transcript show: #spinning; newLine]. true] whileTrue! !
    #('open.txt' 'other.txt') do: [:name | (FileStream fileNamed: name) nextPutAll: (String new: 5000 withAll: $a)].
";

fn with_library() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("mishaps.c", include_str!("../host/mishaps.c"));
    scratch.shell("cc -shared -fPIC -w mishaps.c -o libmishaps.so").exits(0);
    scratch
}

/// `shell` sets the process up.
fn start(scratch: &Scratch, shell: &str, options: &[&str], script: &str) -> Running {
    scratch.write("script.st", [include_str!("../host/external.st"), CALLING, script].concat());
    let line = format!("ulimit -c 0; {shell} exec \"$0\" eval \"$@\" -f script.st");
    scratch.spawn(Command::new("sh").args(["-c", &line, crate::support::SIMOUN]).args(options))
}

#[track_caller]
fn dies_of(signal: i32, running: Running) -> Outcome {
    let outcome = running.finish();
    assert_eq!(outcome.status.signal(), Some(signal), "{outcome:#?}");
    outcome
}

#[track_caller]
fn assert_files_are_whole(scratch: &Scratch) {
    for name in ["open.txt", "other.txt"] {
        assert_eq!(scratch.read(name), [b'a'; 5000]);
        fs::remove_file(scratch.path(name)).unwrap();
    }
}

fn a_crash_is_explained_and_open_files_are_written(options: &[&str]) {
    let scratch = Scratch::new();
    dies_of(SIGSEGV, start(&scratch, "", options, "nil call: 'strlen' in: '' with: 16"))
        .complains("simoun: crashed with SIGSEGV (segmentation fault) at address 0x10\n")
        .complains("Foreign function: strlen\nInstruction: /")
        .complains("  ExternalFunction>>invoke:\n  Object>>call:in:with:\n  UndefinedObject>>DoIt\n");
    assert_files_are_whole(&scratch);
}
in_every_mode!(a_crash_is_explained_and_open_files_are_written: off ["--jit=off"] eager ["--jit=eager"]);

#[test]
fn every_kind_of_crash_is_explained() {
    let scratch = with_library();
    for (function, argument, signal, text) in [
        ("peek", 16, SIGSEGV, "(peek)"),
        ("read_past_a_file", 0, SIGBUS, "SIGBUS"),
        ("trap", 0, SIGILL, "SIGILL"),
        ("divide", 0, SIGFPE, "SIGFPE"),
        ("recurse", 0, SIGSEGV, "by overflowing a stack"),
        ("free_twice", 5000, SIGABRT, "SIGABRT"),
    ] {
        dies_of(signal, start(&scratch, "", &[], &format!("nil call: '{function}' with: {argument}")))
            .complains(text)
            .complains(&format!("Foreign function: {function}\n"))
            .complains("Object>>call:with:");
        assert_files_are_whole(&scratch);
    }
}

#[test]
fn the_profiles_are_written_after_a_crash() {
    let scratch = with_library();
    let options = ["--profile=time.folded", "--profile-allocations=space.folded", "--stats=stats.json"];
    let script = "1 to: 100 do: [:each | Array new: 9000]. nil call: 'doze' with: 30; call: 'peek' with: 16";
    dies_of(SIGSEGV, start(&scratch, "", &options, script)).complains("Foreign function: peek");
    let text = |name| String::from_utf8(scratch.read(name)).unwrap();
    assert!(text("time.folded").contains("Object>>call:with:") && text("space.folded").contains("Array"));
    assert!(serde_json::from_str::<serde_json::Value>(&text("stats.json")).is_ok());
}

#[test]
fn a_crash_on_another_thread_stops_the_image_and_is_explained() {
    let scratch = with_library();
    for then in ["nil spin", "Transcript show: #spinning; newLine. Semaphore new wait"] {
        let mut running = start(&scratch, "", &[], &format!("nil call: 'peek_on_a_thread' with: 16. {then}"));
        running.wait_for("spinning");
        running.type_in("\n");
        dies_of(SIGSEGV, running)
            .complains("at address 0x10, on a thread other than the VM's")
            .complains("(peek)\n")
            .complains("Smalltalk stack:\n  ");
    }
}

#[test]
fn a_crash_on_a_smalltalk_stack_names_the_compiled_method() {
    let crash = || {
        let scratch = Scratch::new();
        let mut running = start(&scratch, "", &["--jit=eager"], "nil spin");
        running.wait_for("spinning");
        let mut threads = fs::read_dir(format!("/proc/{}/task", running.id())).unwrap().map(Result::unwrap);
        let vm = threads.find(|thread| fs::read(thread.path().join("comm")).unwrap() == b"vm\n").unwrap();
        scratch.shell(&format!("kill -ILL {}", vm.file_name().display())).exits(0);
        dies_of(SIGILL, running).complains("  Object>>spin\n  UndefinedObject>>DoIt\n").stderr.clone()
    };
    // The signal may find the VM still printing, or compiling.
    assert!((0..20).any(|_| crash().contains("Compiled method: Object>>spin")));
}

#[test]
fn nohandlers_turns_the_report_off() {
    let scratch = Scratch::new();
    let outcome =
        dies_of(SIGSEGV, start(&scratch, "", &["--nohandlers"], "nil call: 'strlen' in: '' with: 16"));
    assert_eq!(outcome.stderr, "");
}

#[test]
fn samples_do_not_cut_a_foreign_sleep_short() {
    let scratch = with_library();
    for option in ["--stats=stats.json", "--profile=time.folded"] {
        start(&scratch, "", &[option], "nil call: 'doze' with: 100").finish().prints("0");
    }
}

#[test]
fn time_spent_suspended_counts_towards_a_delay() {
    let script = "[(Delay forMilliseconds: 10) wait. nil call: 'suspend' with: 3600] fork.
        Object compile: 'ticks <primitive: 135>'. (Delay forSeconds: 3600) wait. nil ticks // 3600000";
    start(&with_library(), "LD_PRELOAD=./libmishaps.so", &[], script).finish().prints("1");
}
