//! Scripts as programs: their arguments, their output, and the lines of their errors.

use crate::support::Scratch;

const FAILING: &str = "#!/usr/bin/env simoun
!Object methodsFor: 'failing'!
halve: numbers
	^numbers collect: [:each |
		each
			/ 0]! !
| numbers |
numbers := #(1 2).
numbers isEmpty ifFalse: [
	nil halve: numbers].
numbers size";

/// `image` has the options that choose one.
pub fn behave(scratch: &Scratch, image: &[&str]) {
    let run = |before: &[&str], after: &[&str]| scratch.run(&[before, image, after].concat());
    let echo =
        "#!/usr/bin/env simoun\nSmalltalk scriptArguments do: [:each | Transcript show: each, '!']. 42";
    for name in ["echo.st", "echo"] {
        scratch.write(name, echo);
        assert_eq!(
            run(&[], &[name, "größe", "--help", "a b"]).exits(0).stdout.trim_end(),
            "größe!--help!a b!"
        );
    }
    run(&["eval"], &["Smalltalk scriptArguments last size", "a", "--", "-bc"]).prints("3");
    scratch.write("count.st", "Smalltalk scriptArguments size");
    run(&["eval"], &["-f", "count.st", "a", "b"]).prints("2");

    for ending in ["\n", "\r\n"] {
        scratch.write("failing.st", FAILING.replace('\n', ending));
        run(&[], &["failing.st"])
            .exits(1)
            .complains(">>halve: (line 6)")
            .complains(">>halve: (line 4)")
            .complains("DoIt (line 10)");
    }
}

#[test]
fn in_the_built_in_image() {
    behave(&Scratch::new(), &[]);
    behave(&Scratch::with_image(), &["--image", "my.image"]);
}

#[test]
fn an_error_has_its_line_in_embedded_blocks_too() {
    let scratch = Scratch::with_image_in(simoun_kernel::ImageFormat::V3In32);
    scratch.write("failing.st", FAILING);
    scratch
        .run(&["--headless", "my.image", "-s", "failing.st"])
        .complains(">>halve: (line 6)")
        .complains("DoIt (line 10)");
}

#[test]
#[ignore = "needs cuis7 in $SIMOUN_CORPUS"]
fn in_cuis_7() {
    let (scratch, image) = crate::corpus::copy_of("cuis7");
    behave(&scratch, &["--image", &image]);
}

#[test]
#[ignore = "needs pharo8 in $SIMOUN_CORPUS"]
fn in_pharo_8() {
    behave(&crate::corpus::copy_of("pharo8").0, &["--image", "pharo8/Pharo.image"]);
}

#[test]
fn bench_times_a_file_of_statements_or_a_class_of_its_own() {
    let scratch = Scratch::new();
    let bench =
        |name| scratch.run(&["bench", name, "--rounds=1", "--warm-up=0", "--time=0", "--no-interpreter"]);
    scratch.write("plain.st", "| word | word := 'Hi!'. word size benchFib \"done\"");
    scratch.write("chunks.st", "!Object methodsFor: 'mine'!\nmine ^3! !\n\nnil mine\n");
    for name in ["plain.st", "chunks.st"] {
        assert!(bench(name).exits(0).stdout.contains(name));
    }
    let class = "Benchmark subclass: #Mine instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Mine'!";
    scratch.write("wrong.st", format!("{class}\n!Mine methodsFor: 'mine'!\nrun ^1!\nexpected ^2! !\n"));
    assert!(bench("wrong.st").exits(1).stdout.contains("wrong answer 1"));
    bench("missing.st").refuses("cannot read missing.st");
}
