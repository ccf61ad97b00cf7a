//! Large and dynamic programs. Each of these fails if some work comes to grow faster than the job.

use crate::mechanisms::Statistics;

/// An expression for that many subclasses of `Sample`.
fn subclasses(count: u64) -> String {
    format!(
        "((1 to: {count}) collect: [:index | Sample subclass: ('Sample', index printString) asSymbol
            instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Tests'])"
    )
}

#[test]
fn each_lookup_is_made_once_however_many_there_are() {
    const PAIRS: u64 = 300 * 200;
    let statements = format!(
        "| objects selectors sum | objects := {} collect: [:each | each new].
        selectors := (1 to: 200) collect: [:index |
            Sample compile: 'm', index printString, ' field := 1. ^field'. ('m', index printString) asSymbol].
        Smalltalk garbageCollect. sum := 0.
        8 timesRepeat: [objects do: [:object | selectors do: [:each | sum := sum + (object perform: each)]]].
        sum",
        subclasses(300)
    );
    for mode in ["--jit=off", "--jit=on", "--jit=eager"] {
        let statistics = Statistics::of(&[mode], &[], &statements, &(8 * PAIRS).to_string());
        let lookups = statistics.count("/sends/lookups");
        assert!((PAIRS..2 * PAIRS).contains(&lookups), "{lookups} lookups with {mode}");
    }
}

#[test]
fn a_primitive_gets_no_fast_path_for_a_class_that_seldom_calls_it() {
    let statements = format!(
        "| classes end | classes := {}. end := Time millisecondClockValue + 200.
        [Time millisecondClockValue < end] whileTrue: [Sample new make: Sample].
        5 timesRepeat: [classes do: [:each | Sample new make: each]]. 0",
        subclasses(1000)
    );
    let statistics = Statistics::of(&["--jit=quick"], &["make: class ^class basicNew"], &statements, "0");
    assert!(statistics.count("/compiler/fast_paths") < 200, "{:#}", statistics.0);
}

#[test]
fn asking_a_class_for_its_class_or_its_hash_needs_no_code_of_its_own() {
    let [few, many] = [10, 300].map(|count| {
        let statements = format!(
            "{} count: [:each | each identityHash > 0 and: [(each perform: #class) == each class]]",
            subclasses(count)
        );
        Statistics::of(&["--jit=eager"], &[], &statements, &count.to_string()).count("/compiler/fast_paths")
    });
    assert!(many < few + 100, "fast paths went from {few} to {many}");
}

#[test]
fn dead_do_its_cause_collections() {
    let statements = "(1 to: 40000) inject: 0 into: [:sum :each | sum + (Compiler evaluate: '1')]";
    let collections = Statistics::of(&["--jit=off"], &[], statements, "40000").count("/gc/full_collections");
    assert!((2..10).contains(&collections), "{collections} collections");
}

#[test]
fn a_young_object_becomes_nil_without_a_full_collection() {
    let statements = "(1 to: 500) count: [:each | | holder | holder := {Object new}.
        holder first becomeForward: nil. holder first == nil]";
    for mode in ["--jit=off", "--jit=eager"] {
        assert_eq!(Statistics::of(&[mode], &[], statements, "500").count("/gc/full_collections"), 0);
    }
}

#[test]
fn ten_thousand_processes_that_take_turns_keep_their_frames() {
    let [short, long] = [10, 30].map(|laps| {
        let statements = format!(
            "| gates done | gates := (1 to: 10000) collect: [:each | Semaphore new]. done := Semaphore new.
            1 to: 10000 do: [:each |
                [{laps} timesRepeat: [(gates at: each) wait. (gates atWrap: each + 1) signal]. done signal] fork].
            gates first signal. 10000 timesRepeat: [done wait]. 0"
        );
        Statistics::of(&["--jit=off"], &[], &statements, "0").count("/processes/spilled_segments")
    });
    assert!(long < short + 20_000, "spilled segments went from {short} to {long}");
}
