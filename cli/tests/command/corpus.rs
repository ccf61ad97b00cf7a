//! Real images, from the folders of `$SIMOUN_CORPUS`.

use std::path::PathBuf;
use std::{env, fs};

use crate::support::Scratch;
use crate::{eval, probes, repl, running_out};

/// Images write beside their own folder too, so the copy is one level down.
pub fn copy_of(name: &str) -> (Scratch, String) {
    let corpus = env::var_os("SIMOUN_CORPUS")
        .map_or_else(|| env::home_dir().unwrap().join(".cache/simoun/corpus"), PathBuf::from);
    let scratch = Scratch::new();
    fs::create_dir(scratch.path(name)).unwrap();
    for file in fs::read_dir(corpus.join(name)).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), scratch.path(name).join(file.file_name())).unwrap();
    }
    (scratch, format!("{name}/{name}.image"))
}

fn cuis_evaluates(name: &str, save: &str) {
    let (scratch, image) = copy_of(name);
    let files = || [scratch.read(&image), scratch.read(&image.replace(".image", ".changes"))];
    let before = files();
    let eval = |arguments: &[&str], input: &str| {
        scratch.feed(&[&["eval", "--image", &image], arguments].concat(), input)
    };
    eval::behaves(&scratch, &eval);
    repl::behaves(&|| scratch.start(&["repl", "--image", &image]));

    let file_out = "'From Cuis'!\n!provides: 'Odd' 1 0!\n!Object commentStamp: '<historical>' prior: 0!\nIt's all.!
        !Object methodsFor: 'odd' stamp: 'x 1/1/2020 00:00'!\nodd ^3! !\n(Object sourceCodeAt: #odd) size + nil odd";
    eval(&["-f", "-"], file_out).prints("9");
    eval(&["self halt"], "").exits(1).complains("Halt");
    eval(&["self confirm: 'Sure?'"], "").exits(1).complains("Sure?");
    eval(&[save], "").exits(1).complains("leave an image unchanged");
    eval(&["(Smalltalk specialObjectsArray at: 18) first name includesSubString: 'Low'"], "").prints("true");
    running_out::a_real_image_goes_on(&scratch, &image);
    assert!(files() == before);
}

#[test]
#[ignore = "needs cuis5 in $SIMOUN_CORPUS"]
fn cuis_5_evaluates() {
    cuis_evaluates("cuis5", "Smalltalk snapshot: true andQuit: true");
}

#[test]
#[ignore = "needs cuis7 in $SIMOUN_CORPUS"]
fn cuis_7_evaluates() {
    cuis_evaluates("cuis7", "Smalltalk saveAndQuit");
}

#[test]
#[ignore = "needs cuis5 in $SIMOUN_CORPUS"]
fn cuis_5_runs_a_script_and_exits_with_its_status() {
    let (scratch, image) = copy_of("cuis5");
    scratch.write(
        "script.st",
        "StdIOWriteStream stdout nextPutAll: 6 factorial printString; flush. Smalltalk quitPrimitive: 3",
    );
    assert_eq!(scratch.run(&["--headless", &image, "-s", "script.st"]).exits(3).stdout, "720");
}

#[test]
#[ignore = "needs cuis5 in $SIMOUN_CORPUS"]
fn debugging_works_on_hot_frames() {
    let (scratch, image) = copy_of("cuis5");
    let image = scratch.path(&image);
    for mode in ["--jit=off", "--jit=on", "--jit=eager"] {
        probes::agree(
            include_str!("../probes/cuis/debugging.probes"),
            &[mode, "--image", image.to_str().unwrap()],
        );
    }
}
