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
    let collections = Statistics::of(&["--jit=off"], &[], statements, "40000").count("/gc/cycles");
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

/// Runs the block in `Shared` that many frames down, each of which has a context.
const DOWN: &str = "down: n n = 0 ifTrue: [^Shared value]. ^#(1) collect: [:each | Sample new down: n - 1]";

#[test]
fn become_reaches_a_waiting_frame_that_it_has_often_passed_over() {
    let methods = [DOWN, "field: value field := value", "fieldAfter: n Sample new down: n. ^field"];
    let statements = "(1 to: 30) count: [:turn | | old new |
        old := Sample new field: 0. new := Sample new field: turn.
        Sample classPool at: #Shared put: [
            10 timesRepeat: [(Array new: 1) become: (Array new: 1)]. old becomeForward: new].
        (old fieldAfter: 2000) = turn]";
    for mode in ["--jit=off", "--jit=quick", "--jit=eager"] {
        Statistics::of(&[mode], &methods, statements, "30");
    }
}

#[test]
fn a_change_of_class_reaches_a_waiting_frame_that_it_has_often_passed_over() {
    let methods = [
        DOWN,
        "kind ^1",
        "classLike: other <primitive: 115> ^self primitiveFailed",
        "ask: object object kind. self down: 20. ^object kind",
    ];
    let statements = format!(
        "| other | other := {} first. other compile: 'kind ^2'.
        (1 to: 400) count: [:turn | | object | object := Sample new.
            Sample classPool at: #Shared put: [
                5 timesRepeat: [Sample new classLike: other new].
                turn \\\\ 100 = 0 ifTrue: [object classLike: other new]].
            (Sample new ask: object) = 2]",
        subclasses(1)
    );
    for mode in ["--jit=off", "--jit=eager"] {
        Statistics::of(&[mode], &methods, &statements, "4");
    }
}

#[test]
fn a_context_that_was_cut_off_keeps_its_state_and_its_senders() {
    let methods = [
        "outer | mark | mark := 7. ^self middle: thisContext",
        "middle: outer ^self inner: outer",
        "inner: outer thisContext terminateTo: nil. Shared value: outer. Processor activeProcess suspend",
    ];
    let statements = "| done sum | done := Semaphore new. sum := 0.
        Sample classPool at: #Shared put: [:outer |
            outer sender notNil ifTrue: [sum := sum + (outer tempAt: 1)]. done signal].
        300 timesRepeat: [[Sample new outer] fork. done wait]. sum";
    for mode in ["--jit=off", "--jit=eager"] {
        Statistics::of(&[mode], &methods, statements, "2100");
    }
}

#[test]
fn all_instances_agrees_with_a_walk_of_the_whole_heap() {
    // A binding from the image's file becomes a Point, and then lies far from any other.
    let statements = "| binding agree |
        agree := [{Point. Association. Symbol. Metaclass. Semaphore} allSatisfy: [:kind | | instances |
            instances := kind allInstances.
            instances size = (Sample new everything count: [:each | each class == kind])]].
        binding := Association allInstances detect: [:each | each key == #Bag].
        Sample new make: binding like: 0 @ 0.
        {agree value. Point allInstances anySatisfy: [:each | each == binding]}";
    let methods = [
        "make: object like: other <primitive: 115> ^self primitiveFailed",
        "everything <primitive: 178> ^self primitiveFailed",
    ];
    Statistics::of(&["--jit=off"], &methods, statements, "#(true true)");
}
