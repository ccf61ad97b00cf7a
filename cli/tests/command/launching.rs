//! The command lines that were written for Cog and for the Pharo VM.

use std::fs;

use crate::support::{Outcome, Scratch, simoun};

/// What the image is told of the words before it and after it.
const WORDS: &str = "((-1 to: -9 by: -1), (4 to: 9) collect: [:index | Smalltalk getSystemAttribute: index])
    reject: [:word | word isNil]";

fn run(scratch: &Scratch, options: &str, expression: &str) -> Outcome {
    let options: Vec<&str> = options.split_whitespace().collect();
    scratch.run(&[&options[..], &["my.image", "-e", expression]].concat())
}

#[test]
fn options_that_tune_the_other_vms_are_taken_with_one_dash_or_two() {
    let scratch = Scratch::with_image();
    let options = "-encoding UTF-8 -textenc UTF-8 -pathenc UTF-8 -memory 256m -eden 8m -stackpages 64
        -codesize 2m -cogmaxlits 60 -numextsems 512 -noheartbeat -trace -trace=259 -browserPipes 3 4 -xshm
        -vm-sound-pulse -vm-display-X11 -vm sound=ALSA,display=X11 -plugins /nowhere -nohandlers -fullscreen
        -title eval -display :77 -maxoldspace 0 -logLevel=4 -edenSize 8m -worker -maxFramesToLog=5 -jit=off";
    for dashes in [" -", " --"] {
        run(&scratch, &format!(" -nodisplay {options}").replace(" -", dashes), "6 * 7").prints("42");
    }
    simoun(&["-encoding", "UTF-8", "eval", "-memory", "1g", "-3 + 1", "-nosound"]).prints("-2");
}

#[test]
fn every_way_to_ask_for_no_window_works_and_the_image_sees_it() {
    let scratch = Scratch::with_image();
    run(&scratch, "-vm-display-X11", "1").exits(2).complains("cannot open a window");
    for option in
        ["-headless", "--nodisplay", "--vm-display-null", "-vm display=none", "-vm sound-null,display=null"]
    {
        let words = option.replace(' ', "' '");
        run(&scratch, option, WORDS).prints(&format!("#('{words}' '-vm-display-null')"));
    }
}

#[test]
fn options_that_mean_something_here_are_honoured() {
    let scratch = Scratch::with_image();
    for limit in ["-maxoldspace 100k", "--maxOldSpaceSize=100K"] {
        run(&scratch, limit, "1").refuses("limited to 102400");
    }
    assert_eq!(simoun(&["-version"]).exits(0).stdout, simoun(&["--version"]).stdout);
    // Launch scripts look for this word before they choose a sound server.
    assert!(simoun(&["-help"]).exits(0).stdout.contains("vm-sound-pulse"));

    let folder = scratch.0.path().to_str().unwrap();
    scratch.write("note.txt", "here");
    simoun(&[
        "-headless",
        "--workingDirectory",
        folder,
        "my.image",
        "-e",
        "FileStream contentsOf: 'note.txt'",
    ])
    .prints("'here'");
    simoun(&["--workingDirectory=absent", "my.image"]).refuses("cannot change to absent");

    run(&scratch, "-headless -fullscreen", "Smalltalk snapshot").prints("false");
    let saved = simoun_image::file::read(fs::File::open(scratch.path("my.image")).unwrap(), 1 << 30).unwrap();
    assert!(saved.settings.has(simoun_image::file::Settings::FULL_SCREEN));
}

#[test]
fn a_mistaken_option_is_named_whole() {
    for (arguments, cause) in [
        (&["-enconding", "UTF-8", "my.image"][..], "'-enconding'"),
        (&["--enconding", "UTF-8", "my.image"], "'--enconding'"),
        (&["-hedless", "my.image"], "'-hedless'"),
        (&["repl", "-bogus"], "'-bogus'"),
        (&["-vm-screen-null", "my.image"], "'vm-screen-null'"),
        (&["-memory"], "a value is required for '-memory'"),
    ] {
        simoun(arguments).exits(2).complains(cause);
    }
}

#[test]
fn the_suffix_of_an_image_may_be_left_off() {
    let scratch = Scratch::with_image();
    fs::copy(scratch.path("my.image"), scratch.path("Cuis7.9.image")).unwrap();
    fs::create_dir(scratch.path("Cuis7.9")).unwrap();
    for name in ["my", "Cuis7.9"] {
        let script = format!("Smalltalk imageName endsWith: '/{name}.image'");
        scratch.run(&["--headless", name, "-e", &script]).prints("true");
        scratch.run(&["eval", "--image", name, &script]).prints("true");
    }
    scratch.run(&["--headless", "other"]).refuses("other: No such file");
}

/// An image with these classes, which prints the words that it is given.
fn image_with(classes: &[&str]) -> Scratch {
    let definitions = classes.iter().map(|name| {
        format!("Object subclass: #{name} instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: ''!")
    });
    let print = format!("Transcript print: ({}); newLine. Smalltalk quit: 0", WORDS.replace("4 to", "2 to"));
    let scratch = Scratch::new();
    scratch.write("my.image", simoun_kernel::bootstrap(&[&definitions.collect::<String>(), &print]).unwrap());
    scratch
}

#[test]
fn a_pharo_that_opens_its_own_window_is_always_told_that_the_vm_has_none() {
    let scratch = image_with(&["CommandLineArguments", "TFRunner"]);
    let told = "'--headless' '-vm-display-null'";
    scratch.run(&["my.image", "eval", "3+4"]).prints(&format!("#({told} 'eval' '3+4')"));
    scratch
        .run(&["my.image", "--interactive"])
        .prints(&format!("#({told} '--interactive')"))
        .complains("DISPLAY");
    scratch.run(&["--interactive", "my.image"]).prints(&format!("#('--interactive' {told} '--interactive')"));
}

#[test]
fn an_older_pharo_gets_a_window_unless_it_is_given_a_command() {
    let scratch = image_with(&["CommandLineArguments"]);
    scratch.run(&["my.image", "eval", "3+4"]).prints("#('--headless' '-vm-display-null' 'eval' '3+4')");
    for arguments in [&["my.image"][..], &["my.image", "--interactive"], &["--interactive", "my.image", "st"]]
    {
        scratch.run(arguments).exits(2).complains("cannot open a window");
    }
}
