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
    let entries = fs::read_dir(corpus.join(name)).unwrap().map(Result::unwrap);
    for file in entries.filter(|entry| entry.path().is_file()) {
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

    let changes = scratch.path(&image.replace(".image", ".changes"));
    let lost = b"\n\n!Object methodsFor: 'lost'!\nlost ^1! !\n";
    fs::write(&changes, [before[1].as_slice(), lost].concat()).unwrap();
    eval(&["nil respondsTo: #lost"], "").prints("false");

    fs::remove_file(&changes).unwrap();
    assert!(eval(&["3 + 4"], "").exits(0).stdout.ends_with("7\n"));
    assert!(!changes.exists());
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

/// These lack some of Cuis's names, and word their errors in their own ways.
fn another_family_evaluates(name: &str, file: &str) {
    let (scratch, _) = copy_of(name);
    let image = format!("{name}/{file}");
    let before = scratch.read(&image);
    let eval = |script: &str| scratch.feed(&["eval", "--image", &image, "-"], script);
    eval("{'olé 日本' size. 2 raisedTo: 70}").prints("#(6 1180591620717411303424)");
    eval("Transcript show: 'é日'; cr. Warning signal: 'mind'. 1").prints("é日\n1").complains("mind");
    eval(&eval::COUNTER.replace('\n', "\r\n").replace("Counter", "Tally")).prints("12");
    eval("#(1) do: [:each | each foo]").exits(1).complains("foo").complains(">>do:");
    eval("[1 / 0] fork. Semaphore new wait").exits(1).complains("ZeroDivide");
    eval("1.\n'é' + ) 4").exits(1).complains("line 2, column 7");
    eval("self halt").exits(1).complains("Halt");
    eval("self confirm: 'Sure?'").exits(1).complains("Sure?");
    eval("Processor activeProcess terminate").exits(1).complains("terminated");
    eval("SmalltalkImage current snapshot: true andQuit: true")
        .exits(1)
        .complains("leave an image unchanged");

    let mut repl = scratch.start(&["repl", "--image", &image]);
    repl.type_in(
        "x := 3\nnil foo\nx + )\n[Transcript show: 'stuck'; cr. [true] whileTrue] ensure: [x := x + 4]\n",
    );
    repl.wait_for("stuck");
    repl.signal("INT");
    repl.type_in("x\n");
    repl.finish().prints("3\nstuck\n7").complains("UserInterrupt");
    assert!(scratch.read(&image) == before);

    let once = ["bench", "--rounds=1", "--warm-up=0", "--time=0", "--no-interpreter", "--image", &image];
    assert!(
        scratch
            .run(&[&once[..], &["queens", "json", "calendar"]].concat())
            .exits(0)
            .stdout
            .contains("queens")
    );
}

#[test]
#[ignore = "needs squeak-android in $SIMOUN_CORPUS"]
fn squeak_3_11_evaluates() {
    another_family_evaluates("squeak-android", "android.image");
}

#[test]
#[ignore = "needs pharo12 in $SIMOUN_CORPUS"]
fn pharo_12_evaluates() {
    another_family_evaluates("pharo12", "Pharo.image");
}

#[test]
#[ignore = "needs pharo12 in $SIMOUN_CORPUS"]
fn pharo_12_has_retainers_that_are_named_after_its_globals() {
    let scratch = copy_of("pharo12").0;
    let leak = "Smalltalk at: #Hoard put: (ByteArray new: 60000000). 1";
    scratch.run(&["pharo12/Pharo", "eval", "--save", leak]).exits(0);
    let report = scratch.run(&["retainers", "pharo12/Pharo.image"]);
    assert!(report.exits(0).stdout.contains("#Hoard"), "{report:?}");
}

#[test]
#[cfg(feature = "ffi")]
#[ignore = "needs pharo12 in $SIMOUN_CORPUS"]
fn pharo_12_calls_c_and_is_called_back() {
    let sort = "| bytes | bytes := #[3 1 2] copy.
        Object compile: 'sort: bytes by: order
            ^self ffiCall: #(void qsort(void *bytes, size_t 3, size_t 1, FFICallback order)) library: LibC'.
        nil sort: bytes by: (FFICallback signature: #(int (void *a, void *b))
            block: [:a :b | (a unsignedByteAt: 1) - (b unsignedByteAt: 1)]).
        bytes";
    copy_of("pharo12").0.run(&["pharo12/Pharo", "eval", sort]).prints("#[1 2 3]");
}

#[test]
#[ignore = "needs pharo8 in $SIMOUN_CORPUS"]
fn pharo_8_evaluates() {
    another_family_evaluates("pharo8", "Pharo.image");
}

#[test]
#[ignore = "needs pharo8 in $SIMOUN_CORPUS"]
fn pharo_8_runs_its_own_command_line_without_a_display() {
    copy_of("pharo8").0.run(&["pharo8/Pharo", "eval", "3+4"]).prints("7");
}

#[test]
#[ignore = "needs pharo8 in $SIMOUN_CORPUS"]
fn pharo_8_digests_twice_with_md5() {
    let twice = "MD5 hashMessage: 'abc'. (MD5 hashMessage: 'abc') hex";
    copy_of("pharo8").0.run(&["pharo8/Pharo", "eval", twice]).prints("'900150983cd24fb0d6963f7d28e17f72'");
}
