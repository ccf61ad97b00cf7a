//! Files that are not plain ones, and the limits of the process.

mod host;

use std::fs::File;
use std::io::{self, Write};
use std::process::{Command, Stdio};

use host::{Folder, Running};

const READING: &str = "!Object methodsFor: 'testing'!
    input: count | buffer | buffer := String new: count.
        ^buffer first: (nil fileRead: nil fileStdioHandles first with: buffer with: 1 with: count)!
    save <primitive: 97>! !";

fn command(folder: &Folder, options: &[&str], script: &str) -> Command {
    folder.script(&[&["--headless"], options].concat(), "FilePlugin", &format!("{READING}\n{script}!"))
}

fn feed(image: &Running, text: &str) {
    image.child.stdin.as_ref().unwrap().write_all(text.as_bytes()).unwrap();
}

#[test]
fn a_read_from_a_pipe_answers_what_is_there() {
    let folder = Folder::new();
    let mut image = Running::with_input(
        &mut command(&folder, &[], "3 timesRepeat: [(nil input: 100) say]"),
        Stdio::piped(),
    );
    for word in ["first", "second"] {
        feed(&image, word);
        image.expect(&[&format!("'{word}'")]);
    }
    image.child.stdin = None;
    image.expect(&["''"]);
}

#[test]
fn other_processes_run_while_one_waits_for_input() {
    let script = "| waiting | waiting := Semaphore new.
        [[waiting wait. #waiting say] repeat] forkAt: Processor activePriority - 1.
        1 to: 30 do: [:each | waiting signal. {each. nil input: 9. each} say].
        waiting signal. (nil fileAtEnd: nil fileStdioHandles first) say";
    for options in [&["--jit=off"][..], &["--jit=eager"], &["--jit=eager", "--stress=gc"]] {
        let folder = Folder::new();
        let mut image = Running::with_input(&mut command(&folder, options, script), Stdio::piped());
        for each in 1..=30 {
            image.expect(&["#waiting"]);
            feed(&image, "word");
            image.expect(&[&format!("#({each} 'word' {each})")]);
        }
        image.expect(&["#waiting"]);
        image.child.stdin = None;
        image.expect(&["true"]);
    }
}

#[test]
fn a_reader_that_is_suspended_ended_or_saved_loses_no_input() {
    let script = "| reader | (#(1 2) collect: [:each | [(nil input: 9) say] forkAt: Processor activePriority + 1]) in: [:readers |
            readers first terminate. reader := readers last].
        reader suspend; resume. nil save. #waiting say. Semaphore new wait";
    let folder = Folder::new();
    let image = Running::with_input(&mut command(&folder, &[], script), Stdio::piped());
    image.expect(&["#waiting"]);
    feed(&image, "kept");
    image.expect(&["'kept'"]);
}

#[test]
fn the_next_command_goes_on_from_where_redirected_input_was_left() {
    let folder = Folder::new();
    let input = File::open(folder.write("input", "one two")).unwrap();
    let mut command = command(&folder, &[], "(nil input: 4) say. Smalltalk quitPrimitive: 0");
    assert_eq!(command.stdin(input.try_clone().unwrap()).output().unwrap().stdout, b"'one '\n");
    assert_eq!(io::read_to_string(input).unwrap(), "two");
}

#[test]
fn more_files_can_be_open_than_the_soft_limit_allows() {
    let folder = Folder::new();
    let script = "((1 to: 4000) collect: [:each | nil fileOpen: 'script.st' with: false]) in: [:files | (files includes: #failed) say]";
    let simoun = command(&folder, &[], script);
    let mut shell = Command::new("sh");
    shell
        .args(["-c", r#"ulimit -S -n 1024 && exec "$@""#, "sh"])
        .arg(simoun.get_program())
        .args(simoun.get_args());
    Running::start(shell.current_dir(folder.path())).expect(&["false"]);
}
