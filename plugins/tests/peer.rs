//! Seeded random cases in Cuis 5 must come out as they do on another VM.

mod support;

use std::process::Command;
use std::{env, fs};

fn compare(cases: &str, lines: usize) {
    let folder = support::copy_from_corpus("cuis5-tests");
    let [image, results] = ["tests.image", "results.txt"].map(|name| folder.path().join(name));
    let script = format!(
        "{} [{cases}] on: Error do: [:error | say value: {{error}}].
        {} asFileEntry forceWriteStreamDo: [:file | file nextPutAll: out contents].
        Smalltalk quitPrimitive: 0",
        include_str!("scripts/prelude.st"),
        support::literal(&results),
    );
    let changes = fs::read(image.with_extension("changes")).unwrap();
    support::run(&image, &script);
    let ours = fs::read_to_string(&results).unwrap();

    // Cuis stops to ask about changes that the last run did not save.
    fs::write(image.with_extension("changes"), changes).unwrap();
    fs::remove_file(&results).unwrap();
    let peer = env::var("SIMOUN_PEER").expect("SIMOUN_PEER names the other VM");
    let mut words = peer.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    assert!(
        command
            .args(words)
            .arg(&image)
            .arg("-s")
            .arg(image.with_file_name("script.st"))
            .status()
            .unwrap()
            .success()
    );
    let theirs = fs::read_to_string(&results).unwrap();

    ours.lines().zip(theirs.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    assert_eq!([ours.lines().count(), theirs.lines().count()], [lines; 2]);
}

#[test]
#[ignore = "needs the cuis5-tests image and SIMOUN_PEER"]
fn bitblt() {
    compare(include_str!("scripts/bitblt.st"), 30000);
}

#[test]
#[ignore = "needs the cuis5-tests image and SIMOUN_PEER"]
fn integers() {
    compare(include_str!("scripts/integers.st"), 8000);
}

#[test]
#[ignore = "needs the cuis5-tests image and SIMOUN_PEER"]
fn strings() {
    compare(include_str!("scripts/strings.st"), 4000);
}

#[test]
#[ignore = "needs the cuis5-tests image and SIMOUN_PEER"]
fn codecs() {
    compare(include_str!("scripts/codecs.st"), 600);
}
