//! Options, the image's arguments, exit statuses, and the commands that run no Smalltalk.

use crate::support::{Scratch, simoun};

#[test]
fn bad_usage_is_status_2_and_names_the_mistake() {
    let mistakes: [(&[&str], &str); 9] = [
        (&[], "Usage"),
        (&["--jit=fast", "my.image"], "on, quick, eager, off"),
        (&["--max-heap", "lots", "my.image"], "512M"),
        (&["eval", "--max-heap", "8E", "1"], "at most 16T"),
        (&["manual", "no-such-folder"], "no-such-folder"),
        (&["--interpret", "benchFib", "my.image"], "Integer>>benchFib"),
        (&["eval"], "<EXPR|--file <FILE>>"),
        (&["--stats", "-", "eval", "1"], "after the command"),
        (&["bench", "no-such-workload"], "no-such-workload"),
    ];
    for (arguments, cause) in mistakes {
        assert_eq!(simoun(arguments).exits(2).complains(cause).stdout, "");
    }
}

#[test]
fn the_image_gets_its_arguments_untouched() {
    Scratch::with_image()
        .run(&[
            "--headless",
            "my.image",
            "-e",
            "Smalltalk arguments allButFirst: 2",
            "--jit=off",
            "-headless",
            "--",
            "eval",
            "",
            "é",
        ])
        .prints("#('--jit=off' '-headless' '--' 'eval' '' 'é')");
}

#[test]
fn the_exit_status_is_the_images() {
    Scratch::with_image().run(&["--headless", "my.image", "-e", "Smalltalk quit: 42"]).exits(42);
}

#[test]
fn vm_options_go_on_either_side_of_a_command() {
    simoun(&["--max-heap=100K", "eval", "1"]).refuses("limited to 102400");
    simoun(&["eval", "1", "--max-heap=100K"]).refuses("limited to 102400");
    simoun(&["eval", "--max-heap=100K", "--max-heap=16T", "1"]).prints("1");
}

#[test]
fn inspect_shows_the_format_the_classes_and_what_is_missing() {
    let scratch = Scratch::new();
    let script = "Object compile: 'odd <primitive: ''primitiveOdd'' module: ''OddPlugin''>'.
        Smalltalk at: #Points put: ((1 to: 50000) collect: [:each | each @ each]).
        Smalltalk saveAs: 'my.image'";
    scratch.run(&["eval", script]).prints("false");
    let outcome = scratch.run(&["inspect", "my.image"]);
    let rows: Vec<Vec<&str>> =
        outcome.exits(0).stdout.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(rows[0], ["Format", "68533", "(64-bit)"]);
    let largest = rows.iter().position(|row| row.first() == Some(&"Largest")).unwrap() + 1;
    assert_eq!(rows[largest][..2], ["Point", "50000"]);
    assert!(outcome.stdout.contains(" 1 that Simoun lacks"), "{outcome:#?}");
    assert_eq!(rows[rows.len() - 1], ["OddPlugin.primitiveOdd", "Object>>odd"]);
}

#[test]
fn inspect_sets_apart_what_the_images_own_vm_fails_too() {
    let scratch = Scratch::new();
    let script = "Object compile: 'affinity <primitive: 229>'; compile: 'retired <primitive: 65>';
            compile: 'sdl <primitive: ''primitiveHasDisplayPlugin'' module: ''SDL2DisplayPlugin''>'.
        Smalltalk saveAs: 'cog.image'.
        #(CommandLineArguments TFRunner) do: [:name |
            Object subclass: name instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Tests'].
        Smalltalk saveAs: 'pharo.image'";
    scratch.run(&["eval", script]).prints("false");
    let expected = [
        ("cog.image", "Object>>sdl", "Cog", "229 (only in special builds)"),
        (
            "pharo.image",
            "Object>>affinity",
            "Pharo's VM",
            "SDL2DisplayPlugin.primitiveHasDisplayPlugin (for a VM with an SDL window of its own)",
        ),
    ];
    for (image, missing, vm, last) in expected {
        let outcome = scratch.run(&["inspect", image]);
        let ending = format!(
            "{missing}\n\nNot missing    2 that {vm} fails too\n  65 (retired stream primitives)\n  {last}"
        );
        assert!(outcome.exits(0).stdout.trim_end().ends_with(&ending), "{outcome:#?}");
        assert!(outcome.stdout.contains(" 1 that Simoun lacks"), "{outcome:#?}");
    }
}

#[test]
fn output_that_nobody_reads_is_dropped() {
    let scratch = Scratch::with_image();
    for command in ["completions bash", "bench --list", "inspect my.image"] {
        // `yes` ends when the reader has gone.
        let outcome =
            scratch.shell(&format!("(yes 2>/dev/null; \"$0\" {command}; echo status $? >&2) | true"));
        assert_eq!(outcome.stderr, "status 0\n");
    }
}

#[test]
fn completions_and_manual_pages_know_the_options() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(simoun(&["completions", shell]).exits(0).stdout.contains("max-heap"));
    }
    let scratch = Scratch::new();
    scratch.run(&["manual", "."]).exits(0);
    assert!(String::from_utf8(scratch.read("simoun-eval.1")).unwrap().contains(r"max\-heap"));
}
