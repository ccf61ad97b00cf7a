//! Files that are not plain ones, and the limits of the process.

mod support;

use std::fs::File;
use std::io;
use std::process::Command;

use support::{Running, Scratch};

const READING: &str = "!Object methodsFor: 'testing'!
    input: count | buffer | buffer := String new: count.
        ^buffer first: (nil fileRead: nil fileStdioHandles first with: buffer with: 1 with: count)!
    save <primitive: 97>! !";

fn command(scratch: &Scratch, options: &[&str], script: &str) -> Command {
    scratch.script(&[&["--headless"], options].concat(), "FilePlugin", &format!("{READING}\n{script}!"))
}

#[test]
fn a_read_from_a_pipe_answers_what_is_there() {
    let scratch = Scratch::new();
    let mut image = Running::start(&mut command(&scratch, &[], "3 timesRepeat: [(nil input: 100) say]"));
    for word in ["first", "second"] {
        image.type_in(word);
        image.expect(&[&format!("'{word}'")]);
    }
    image.close_input();
    image.expect(&["''"]);
}

#[test]
fn other_processes_run_while_one_waits_for_input() {
    let script = "| waiting | waiting := Semaphore new.
        [[waiting wait. #waiting say] repeat] forkAt: Processor activePriority - 1.
        1 to: 30 do: [:each | waiting signal. {each. nil input: 9. each} say].
        waiting signal. (nil fileAtEnd: nil fileStdioHandles first) say";
    for options in [&["--jit=off"][..], &["--jit=eager"], &["--jit=eager", "--stress=gc"]] {
        let scratch = Scratch::new();
        let mut image = Running::start(&mut command(&scratch, options, script));
        for each in 1..=30 {
            image.expect(&["#waiting"]);
            image.type_in("word");
            image.expect(&[&format!("#({each} 'word' {each})")]);
        }
        image.expect(&["#waiting"]);
        image.close_input();
        image.expect(&["true"]);
    }
}

#[test]
fn a_reader_that_is_suspended_ended_or_saved_loses_no_input() {
    let script = "| reader | (#(1 2) collect: [:each | [(nil input: 9) say] forkAt: Processor activePriority + 1]) in: [:readers |
            readers first terminate. reader := readers last].
        reader suspend; resume. nil save. #waiting say. Semaphore new wait";
    let scratch = Scratch::new();
    let mut image = Running::start(&mut command(&scratch, &[], script));
    image.expect(&["#waiting"]);
    image.type_in("kept");
    image.expect(&["'kept'"]);
}

#[test]
fn the_next_command_goes_on_from_where_redirected_input_was_left() {
    let scratch = Scratch::new();
    let input = File::open(scratch.write("input", "one two")).unwrap();
    let mut command = command(&scratch, &[], "(nil input: 4) say. Smalltalk quitPrimitive: 0");
    Running::with_input(&mut command, input.try_clone().unwrap().into()).finish().prints("'one '");
    assert_eq!(io::read_to_string(input).unwrap(), "two");
}

#[test]
fn more_files_can_be_open_than_the_soft_limit_allows() {
    let scratch = Scratch::new();
    let script = "((1 to: 4000) collect: [:each | nil fileOpen: 'script.st' with: false]) in: [:files | (files includes: #failed) say]";
    let simoun = command(&scratch, &[], script);
    let mut shell = Command::new("sh");
    shell
        .args(["-c", r#"ulimit -S -n 1024 && exec "$@""#, "sh"])
        .arg(simoun.get_program())
        .args(simoun.get_args());
    Running::start(shell.current_dir(scratch.folder())).expect(&["false"]);
}

/// The pipe cannot take all that is written until the same process has read some of it.
#[test]
fn asynchronous_transfers_signal_when_they_can_be_finished() {
    let script = "| done ready file buffer reader count | done := Semaphore new. ready := Semaphore new.
        file := nil asyncFileOpen: 'data' with: true with: done register. buffer := String new: 5.
        nil asyncFileWriteStart: file with: 2 with: 'abcdef' with: 2 with: 4. done wait.
        {nil asyncFileWriteResult: file. nil asyncFileWriteResult: file} say.
        nil asyncFileReadStart: file with: 3 with: 5. done wait.
        {nil asyncFileReadResult: file with: buffer with: 1 with: 5. buffer first: 3.
            nil asyncFileReadResult: file with: buffer with: 1 with: 5} say.
        {nil asyncFileClose: file. nil asyncFileClose: file} say.
        file := nil asyncFileOpen: 'pipe' with: true with: done register.
        reader := nil asyncFileOpen: 'pipe' with: false with: ready register. buffer := String new: 3000000.
        nil asyncFileWriteStart: file with: -1 with: buffer with: 1 with: buffer size.
        (nil asyncFileWriteResult: file) say. count := 0.
        [count < buffer size] whileTrue: [nil asyncFileReadStart: reader with: -1 with: 99999. ready wait.
            count := count + (nil asyncFileReadResult: reader with: buffer with: 1 with: 99999)].
        done wait. {count. nil asyncFileWriteResult: file} say!";
    let scratch = Scratch::new();
    scratch.shell("mkfifo pipe").exits(0);
    Running::start(&mut scratch.script(&["--headless"], "AsynchFilePlugin", script)).expect(&[
        "#(4 -1)",
        "#(3 'cde' -2)",
        "#(nil #failed)",
        "-1",
        "#(3000000 3000000)",
    ]);
}
