//! Endless recursion and allocation.

use crate::support::{Scratch, in_every_mode, simoun};

const RUNAWAYS: [&str; 3] = [
    "| deeper | deeper := [:depth | (deeper value: depth + 1) + 1]. deeper value: 0",
    "| list | [true] whileTrue: [list := Array with: list]",
    "| all | all := OrderedCollection new. [true] whileTrue: [all add: (ByteArray new: 100000)]",
];

fn low_space_can_be_recovered_from_again_and_again(options: &[&str]) {
    for runaway in RUNAWAYS {
        let script = format!("(1 to: 3) collect: [:turn | [{runaway}] on: OutOfMemory do: [:error | turn]]");
        simoun(&[options, &["eval", "--max-heap=32M", &script]].concat()).prints("#(1 2 3)");
    }
}
in_every_mode!(low_space_can_be_recovered_from_again_and_again: off ["--jit=off"] on ["--jit=on"] eager ["--jit=eager"]);

#[test]
fn unhandled_it_is_an_error_with_a_stack() {
    for runaway in RUNAWAYS {
        simoun(&["eval", "--max-heap=32M", runaway]).exits(1).complains("OutOfMemory").complains("DoIt");
    }
}

/// An image's watcher gives one warning, and has its own idea of whom to blame.
pub fn a_real_image_goes_on(scratch: &Scratch, image: &str) {
    let too_large = [
        "Array new: 100000000",
        "| other | other := [Array new: 100000000] newProcess. other priority: Processor activePriority + 1. other resume. 1",
    ];
    let input = [&RUNAWAYS[..], &too_large, &["(Array new: 3000000) size\n"]].concat().join("\n");
    let outcome = scratch.feed(&["repl", "--max-heap=100M", "--image", image], &input);
    outcome.prints("1\n3000000");
    assert_eq!(outcome.stderr.matches("Space is low").count(), RUNAWAYS.len() + too_large.len());
}

#[test]
fn the_repl_goes_on() {
    let input = RUNAWAYS.join("\n") + "\n3 + 4\n";
    Scratch::new().feed(&["repl", "--max-heap=32M"], &input).prints("7").complains("OutOfMemory");
}

#[test]
fn an_image_that_takes_no_notice_is_stopped_with_its_stack() {
    for runaway in &RUNAWAYS[..2] {
        let script = format!("Smalltalk lowSpaceSemaphore: nil. [{runaway}] value");
        simoun(&["eval", "--max-heap=32M", &script]).exits(1).complains("--max-heap").complains("DoIt");
    }
}

#[test]
fn an_image_that_frees_nothing_is_stopped_too() {
    let script = "| list | [[[list := Array with: list] repeat] on: OutOfMemory do: [:error | nil]] repeat";
    simoun(&["eval", "--max-heap=32M", script]).exits(1).complains("--max-heap");
}

#[test]
fn an_image_larger_than_the_limit_is_refused() {
    Scratch::with_image().run(&["--max-heap=100K", "my.image"]).refuses("the heap is limited to");
}

#[test]
fn a_full_code_zone_evicts() {
    let scratch = Scratch::new();
    let work = "(1 to: 30) inject: 0 into: [:sum :turn |
        sum + (Compiler evaluate: '((1 to: 200) collect: [:each | each / 7.0]) printString size + ', turn printString)
            + ((1 to: 300) collect: [:each | (each / 3) printString]) asSet asSortedCollection size]";
    scratch.write("work.st", work);
    let expected = scratch.run(&["eval", "--jit=off", "-f", "work.st"]).stdout;
    // The zone is a file in memory, so this limit shrinks it.
    let confined = "SIMOUN_LOG=compiler=debug prlimit --fsize=150000 \"$0\" eval --jit=eager -f work.st";
    let outcome = scratch.shell(&format!("{confined} 2>&1 | grep -v '^.DEBUG.*\\(picked\\|compiled\\)'"));
    assert!(outcome.stdout.contains("the code zone is full"), "{outcome:?}");
    assert!(outcome.stdout.ends_with(&format!("\n{expected}")) && !expected.is_empty(), "{outcome:?}");
}

#[test]
fn garbage_made_on_the_way_back_from_a_recursion_is_collected() {
    let script = "Object compile: 'up: n n = 0 ifTrue: [^0]. self up: n - 1.
        Array basicNew: 30000; basicNew: 30000; basicNew: 30000; basicNew: 30000. ^n'. nil up: 2500";
    simoun(&["eval", "--max-heap=32M", script]).prints("2500");
}

#[test]
fn a_method_that_the_compiler_refuses_is_logged_and_interpreted() {
    let scratch = Scratch::new();
    let statements = "sum := sum + n. ".repeat(1500);
    scratch.write(
        "long.st",
        format!("Object compile: 'long: n | sum | sum := 0. {statements} ^sum'. nil long: 3"),
    );
    // No code may take more than a quarter of the zone.
    let outcome = scratch.shell("SIMOUN_LOG=warn prlimit --fsize=150000 \"$0\" eval --jit=eager -f long.st");
    outcome.prints("4500").complains("refused Object>>long:");
}

/// None of these meets an interrupt check between its allocations, and each makes several times
/// as much garbage as the heap may ever hold.
fn garbage_made_between_interrupt_checks_is_collected(options: &[&str]) {
    let nils = "nil. ".repeat(40);
    let on_the_way_back = [
        "k := Array new: 250. ".repeat(400),
        "k := Array basicNew: 250. ".repeat(400),
        format!("k := {{{nils}}}. ").repeat(1000),
        "k := thisContext copy. ".repeat(1000),
    ];
    let recursions = on_the_way_back.iter().flat_map(|garbage| {
        [
            format!("r: n n = 0 ifTrue: [^0]. self r: n - 1. {garbage} ^n"),
            format!("r: n n = 0 ifTrue: [^0]. [self r: n - 1. {garbage} ^n] value"),
        ]
    });
    let straight = "k := ByteArray basicNew: 1000000. ".repeat(1000);
    for method in recursions.chain([format!("r: n n > 1 ifTrue: [{straight}]. ^n")]) {
        let script = format!(
            "(Object subclass: #Waster instanceVariableNames: 'k' classVariableNames: '' poolDictionaries: ''
                category: 'Probes') compile: '{method}'!
            1 to: 300 do: [:turn | Waster new r: 1]. Waster new r: 1500"
        );
        Scratch::new()
            .feed(&[options, &["eval", "--max-heap=32M", "-f", "-"]].concat(), &script)
            .prints("1500");
    }
}
in_every_mode!(garbage_made_between_interrupt_checks_is_collected:
    off ["--jit=off"] quick ["--jit=quick"] on ["--jit=on"] eager ["--jit=eager"]);

/// The method has no fallback that could collect and try again.
fn a_primitive_collects_before_it_fails(options: &[&str]) {
    for (primitive, send) in [
        ("try: size <primitive: 71>", "Array try: 125000"),
        ("try: size <primitive: 581>", "ByteArray try: 1000000"),
        ("try <primitive: 148>", "model try"),
        ("try: size header: header <primitive: 79>", "CompiledMethod try: 1000000 header: 1"),
        ("try: size <primitive: 180>", "model copy. nil try: 1500000"),
    ] {
        let script = format!(
            "| live model | Object compile: '{primitive} ^nil'.
            live := (1 to: 30) collect: [:each | ByteArray new: 1000000]. model := ByteArray new: 1000000.
            ((1 to: 200) select: [:turn | [{send}] value isNil]) size + live size"
        );
        simoun(&[options, &["eval", "--max-heap=50M", &script]].concat()).prints("30");
    }
}
in_every_mode!(a_primitive_collects_before_it_fails: off ["--jit=off"] eager ["--jit=eager"]);
