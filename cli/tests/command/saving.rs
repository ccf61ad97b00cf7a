//! Saving and resuming. Whatever happens meanwhile, the file is the old image or the new one.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use crate::support::{Outcome, SIMOUN, Scratch, built_in_image, in_every_mode};

const TRY_TO_SAVE: &str = "[Smalltalk snapshot] on: Error do: [:error | #runningOn]";

fn hot_work_resumes(options: &[&str]) {
    let scratch = Scratch::with_image();
    let script = "| squares sum |
        squares := Generator on: [:out | 1 to: 3000 do: [:each | out yield: each * each]].
        sum := 0.
        (1 to: 3000) do: [:turn |
            sum := sum + squares next.
            (turn = 2000 and: [Smalltalk snapshot]) ifTrue: [Transcript show: 'resumed '; flush]].
        Transcript print: sum; newLine.
        Smalltalk quit: 0";
    scratch.run(&[options, &["--headless", "my.image", "-e", script]].concat()).prints("9004500500");
    scratch.run(&[options, &["--headless", "my.image"]].concat()).prints("resumed 9004500500");
}
in_every_mode!(hot_work_resumes);

#[test]
fn saving_follows_a_link_and_keeps_permissions() {
    let scratch = Scratch::with_image();
    symlink("my.image", scratch.path("enlace ñ.image")).unwrap();
    fs::set_permissions(scratch.path("my.image"), Permissions::from_mode(0o640)).unwrap();
    scratch
        .run(&["--headless", "enlace ñ.image", "-e", "Smalltalk at: #Kept put: 1; snapshot"])
        .prints("false");
    assert!(scratch.path("enlace ñ.image").is_symlink());
    assert_eq!(scratch.path("my.image").metadata().unwrap().mode() & 0o777, 0o640);
    scratch.run(&["eval", "--image", "my.image", "Kept + 41"]).prints("42");
}

/// The save failed and said so, the image ran on, and nothing in the folder has changed.
fn assert_untouched(scratch: &Scratch, outcome: Outcome) {
    outcome.prints("#runningOn").complains("cannot save");
    assert!(scratch.read("my.image") == built_in_image());
    assert_eq!(fs::read_dir(scratch.0.path()).unwrap().count(), 1);
}

#[test]
fn a_save_that_runs_out_of_room_leaves_the_old_image() {
    let scratch = Scratch::with_image();
    let outcome =
        scratch.shell(&format!("prlimit --fsize=100000 \"$0\" --headless my.image -e \"{TRY_TO_SAVE}\""));
    assert_untouched(&scratch, outcome);
}

#[test]
fn a_save_in_a_read_only_folder_leaves_the_old_image() {
    const NOBODY: u32 = 65534;
    let (scratch, tools) = (Scratch::with_image(), Scratch::new());
    // Root may write anywhere, and anyone else may be unable to reach the command where it is.
    tools.shell("cp \"$0\" simoun && chmod 755 . simoun").exits(0);
    let is_root = scratch.0.path().metadata().unwrap().uid() == 0;
    let mut command = Command::new(if is_root { tools.path("simoun") } else { SIMOUN.into() });
    if is_root {
        command.uid(NOBODY);
    }
    scratch.shell("chmod 666 my.image && chmod 555 .").exits(0);
    let outcome = scratch.spawn(command.args(["--headless", "my.image", "-e", TRY_TO_SAVE])).finish();
    scratch.shell("chmod 755 .").exits(0);
    assert_untouched(&scratch, outcome);
}

fn kill_during_saves(kills: u32) {
    // Each generation is saved whole or not at all if every element of the ballast agrees.
    let save_for_ever = "| ballast |
        ballast := Smalltalk at: #Ballast put: (Array new: 300000 withAll: 0).
        Smalltalk snapshot ifFalse: [
            Transcript show: 'saving'; newLine.
            [ballast atAllPut: ballast first + 1. Smalltalk snapshot] whileFalse].
        Transcript print: ballast asSet size; newLine.
        Smalltalk quit: 0";
    let (mut random, mut caught_writing) = (fastrand::Rng::with_seed(1980), 0);
    for _ in 0..kills {
        let scratch = Scratch::with_image();
        let mut saver = scratch.start(&["--headless", "my.image", "-e", save_for_ever]);
        saver.wait_for("saving");
        let unfinished_files = || fs::read_dir(scratch.0.path()).unwrap().count() - 1;
        // Writing is a small part of a save, so half of the kills are aimed at it.
        let is_aimed = random.bool();
        while is_aimed && unfinished_files() == 0 && !saver.ends_within(Duration::ZERO) {}
        sleep(Duration::from_micros(random.u64(..if is_aimed { 2000 } else { 30_000 })));
        drop(saver);
        caught_writing += unfinished_files();
        scratch.run(&["--headless", "my.image"]).prints("1");
    }
    println!("{caught_writing} of {kills} kills came while a file was being written");
}

#[test]
fn killed_during_saves() {
    kill_during_saves(20);
}

#[test]
#[ignore = "the long form of killed_during_saves"]
fn killed_during_saves_200_times() {
    kill_during_saves(200);
}

#[test]
fn a_failed_save_runs_on_even_if_it_cannot_be_reported() {
    let script = "[Smalltalk saveAs: 'no/such.image'] on: Error do: [:error | #runningOn]";
    Scratch::new().shell(&format!("\"$0\" eval \"{script}\" 2>/dev/full")).prints("#runningOn");
}
