//! Saving and resuming. Whatever happens meanwhile, the file is the old image or the new one.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use crate::support::{Outcome, Scratch, built_in_image, in_every_mode};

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

const SAVE: [&str; 4] = ["--headless", "my.image", "-e", "Smalltalk at: #Kept put: 1; snapshot"];
const NOBODY: u32 = 65534;

fn assert_saved(scratch: &Scratch, image: &str) {
    scratch.run(&["eval", "--image", image, "Kept + 41"]).prints("42");
    let length = scratch.read(image).len();
    assert!(length < built_in_image().len() * 3 / 2, "the file has kept its second copy");
    assert_eq!(unfinished_files(scratch), 0);
}

fn unfinished_files(scratch: &Scratch) -> usize {
    let names = fs::read_dir(scratch.0.path()).unwrap().map(|entry| entry.unwrap().file_name());
    names.filter(|name| name.to_string_lossy().starts_with(".simoun-")).count()
}

/// A second name makes a save rewrite the file, where it would have replaced it.
fn with_image(is_linked: bool) -> Scratch {
    let scratch = Scratch::with_image();
    if is_linked {
        fs::hard_link(scratch.path("my.image"), scratch.path("twin.image")).unwrap();
    }
    scratch
}

fn is_root(scratch: &Scratch) -> bool {
    scratch.0.path().metadata().unwrap().uid() == 0
}

#[test]
fn an_image_that_is_started_through_a_link_knows_its_real_path() {
    let (scratch, elsewhere) = (Scratch::with_image(), Scratch::new());
    symlink(scratch.path("my.image"), elsewhere.path("enlace ñ.image")).unwrap();
    let script = "Smalltalk at: #Kept put: 1; snapshot. Smalltalk imageName";
    let real = scratch.path("my.image").canonicalize().unwrap();
    elsewhere.run(&["--headless", "enlace ñ.image", "-e", script]).prints(&format!("'{}'", real.display()));
    assert!(elsewhere.path("enlace ñ.image").is_symlink());
    assert_saved(&scratch, "my.image");
}

#[test]
fn an_embedded_snapshot_is_an_ordinary_one() {
    let scratch = Scratch::with_image();
    let script = "!Object methodsFor: 'tests'!\nsaveEmbedded <primitive: 247> ^#failed! !
        Smalltalk at: #Kept put: 1. Transcript print: nil saveEmbedded; newLine. Smalltalk quit: 0!";
    let script = scratch.write("save.st", script);
    scratch.run(&["--headless", "my.image", "-s", script.to_str().unwrap()]).prints("false");
    scratch.run(&["--headless", "my.image"]).prints("true");
}

#[test]
fn saving_follows_a_link_to_a_file_that_is_not_there_yet() {
    let scratch = Scratch::new();
    symlink("real.image", scratch.path("link.image")).unwrap();
    scratch.run(&["eval", "Smalltalk at: #Kept put: 1; saveAs: 'link.image'"]).prints("false");
    assert_saved(&scratch, "real.image");
}

#[test]
fn saving_keeps_permissions_and_extended_attributes() {
    for is_linked in [false, true] {
        let scratch = with_image(is_linked);
        let image = scratch.path("my.image");
        fs::set_permissions(&image, Permissions::from_mode(0o640)).unwrap();
        // Not every file system has them.
        let note = xattr::set(&image, "user.note", b"mine").ok().map(|()| b"mine".to_vec());
        scratch.run(&SAVE).prints("false");
        assert_eq!(image.metadata().unwrap().mode() & 0o777, 0o640);
        assert_eq!(xattr::get(&image, "user.note").ok().flatten(), note);
        assert_saved(&scratch, if is_linked { "twin.image" } else { "my.image" });
    }
}

#[test]
#[ignore = "needs root"]
fn as_root_a_save_leaves_the_file_to_its_owner() {
    let scratch = Scratch::with_image();
    let identity = || scratch.path("my.image").metadata().map(|it| (it.ino(), it.uid(), it.gid())).unwrap();
    chown(scratch.path("my.image"), Some(NOBODY), Some(NOBODY)).unwrap();
    let before = identity();
    scratch.run(&SAVE).prints("false");
    assert_eq!(identity(), before);
    assert_saved(&scratch, "my.image");
}

#[test]
#[ignore = "needs leave to mount in a namespace of its own"]
fn an_image_that_is_mounted_as_a_single_file_is_saved() {
    let scratch = Scratch::with_image();
    let save = format!("\"$0\" --headless mounted.image -e \"{}\"", SAVE[3]);
    let mount = "touch mounted.image && mount --bind my.image mounted.image";
    scratch
        .shell(&format!("unshare --map-root-user --mount sh -c '{mount} && {save}' \"$0\""))
        .prints("false");
    assert_saved(&scratch, "my.image");
}

/// Root may write anywhere, so it runs the command as someone else, who may be unable to reach it.
fn run_unprivileged(scratch: &Scratch, arguments: &[&str]) -> Outcome {
    if !is_root(scratch) {
        return scratch.run(arguments);
    }
    let tools = Scratch::new();
    tools.shell("cp \"$0\" simoun && chmod 755 . simoun").exits(0);
    scratch.spawn(Command::new(tools.path("simoun")).uid(NOBODY).args(arguments)).finish()
}

#[test]
fn a_writable_image_in_a_read_only_folder_is_saved() {
    let scratch = Scratch::with_image();
    scratch.shell("chmod 666 my.image && chmod 555 .").exits(0);
    let outcome = run_unprivileged(&scratch, &SAVE);
    scratch.shell("chmod 755 .").exits(0);
    outcome.prints("false");
    assert_saved(&scratch, "my.image");
}

/// The save failed and said so, the image ran on, and nothing in the folder has changed.
fn assert_untouched(scratch: &Scratch, outcome: Outcome) {
    outcome.prints("#runningOn").complains("cannot save");
    assert!(scratch.read("my.image") == built_in_image());
    assert_eq!(unfinished_files(scratch), 0);
}

#[test]
fn a_read_only_image_is_not_replaced() {
    let scratch = Scratch::with_image();
    scratch.shell("chmod 444 my.image && chmod 777 .").exits(0);
    assert_untouched(&scratch, run_unprivileged(&scratch, &["--headless", "my.image", "-e", TRY_TO_SAVE]));
}

#[test]
fn only_a_regular_file_is_replaced() {
    let script = "[Smalltalk saveAs: 'pipe'] on: Error do: [:error | #runningOn]";
    let outcome = Scratch::new().shell(&format!("mkfifo pipe && \"$0\" eval \"{script}\" && test -p pipe"));
    outcome.prints("#runningOn").complains("not a regular file");
}

#[test]
fn a_save_that_runs_out_of_room_leaves_the_old_image() {
    for (is_linked, room) in [(false, 100_000), (true, 100_000), (true, built_in_image().len() * 3 / 2)] {
        let scratch = with_image(is_linked);
        let command = format!("prlimit --fsize={room} \"$0\" --headless my.image -e \"{TRY_TO_SAVE}\"");
        assert_untouched(&scratch, scratch.shell(&command));
    }
}

#[test]
fn an_error_from_close_fails_the_save() {
    let scratch = Scratch::with_image();
    scratch.write("failing_close.c", include_str!("failing_close.c"));
    scratch.shell("cc -shared -fPIC -o failing_close.so failing_close.c").exits(0);
    let command = format!("LD_PRELOAD=./failing_close.so \"$0\" --headless my.image -e \"{TRY_TO_SAVE}\"");
    assert_untouched(&scratch, scratch.shell(&command));
}

#[test]
fn several_vms_may_save_and_load_one_image_at_once() {
    let script = "1 to: 8 do: [:turn | Smalltalk snapshot ifTrue: [Smalltalk quit: 0]]. Smalltalk quit: 0";
    for is_linked in [false, true] {
        let scratch = with_image(is_linked);
        let savers = [(); 3].map(|()| scratch.start(&["--headless", "my.image", "-e", script]));
        for _ in 0..8 {
            scratch.run(&["inspect", "my.image"]).exits(0);
        }
        savers.into_iter().for_each(|saver| assert_eq!(saver.finish().exits(0).stderr, ""));
        assert_eq!(unfinished_files(&scratch), 0);
    }
}

/// Each run goes on from the file that the last kill left.
fn kill_during_saves(kills: u32, is_linked: bool) {
    // Each generation is saved whole or not at all if every element of the ballast agrees.
    let save_for_ever = "| ballast |
        ballast := Array new: 300000 withAll: 0.
        [Smalltalk snapshot ifTrue: [
            Transcript print: ballast asSet size; newLine.
            Smalltalk arguments isEmpty ifTrue: [Smalltalk quit: 0]].
        Transcript show: 'saving'; newLine.
        ballast atAllPut: ballast first + 1] repeat";
    let (mut random, mut caught_writing) = (fastrand::Rng::with_seed(1980), 0);
    let scratch = with_image(is_linked);
    let length = || scratch.path("my.image").metadata().unwrap().len();
    let is_writing =
        || unfinished_files(&scratch) > 0 || length() > built_in_image().len() as u64 + 2_500_000;
    for _ in 0..kills {
        let mut saver = scratch.start(&["--headless", "my.image", "-e", save_for_ever]);
        saver.wait_for("saving");
        // Writing is a small part of a save, so half of the kills are aimed at it.
        let is_aimed = random.bool();
        while is_aimed && !is_writing() && !saver.ends_within(Duration::ZERO) {}
        sleep(Duration::from_micros(random.u64(..if is_aimed { 4000 } else { 40_000 })));
        drop(saver);
        caught_writing += u32::from(is_writing());
        scratch.run(&["--headless", "my.image"]).prints("1");
        assert_eq!(unfinished_files(&scratch), 0);
    }
    assert!(!is_linked || scratch.read("twin.image") == scratch.read("my.image"));
    let way = if is_linked { "rewritten in place" } else { "replaced" };
    println!("{caught_writing} of {kills} kills came while the file was being {way}");
}

#[test]
fn killed_during_saves() {
    kill_during_saves(20, false);
}

#[test]
fn killed_during_saves_in_place() {
    kill_during_saves(20, true);
}

#[test]
#[ignore = "the long form of killed_during_saves"]
fn killed_during_saves_200_times() {
    kill_during_saves(200, false);
}

#[test]
#[ignore = "the long form of killed_during_saves_in_place"]
fn killed_during_saves_in_place_200_times() {
    kill_during_saves(200, true);
}

#[test]
fn a_failed_save_runs_on_even_if_it_cannot_be_reported() {
    let script = "[Smalltalk saveAs: 'no/such.image'] on: Error do: [:error | #runningOn]";
    Scratch::new().shell(&format!("\"$0\" eval \"{script}\" 2>/dev/full")).prints("#runningOn");
}
