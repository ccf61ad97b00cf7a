//! What a program sees of the collections of old space that go on while it runs.

use crate::mechanisms::Statistics;
use crate::support::in_every_mode;

/// Enough garbage goes straight to old space for `count` cycles to end.
const AWAIT_CYCLES: &str = "await: count during: aBlock | end | end := self collections + count.
    [self collections < end] whileTrue: [ByteArray new: 300000. aBlock value]";
const COLLECTIONS: &str = "collections ^Smalltalk vmParameterAt: 7";

fn with_cycles(options: &[&str], methods: &[&str], statements: &str, answer: &str) {
    let methods = [methods, &[AWAIT_CYCLES, COLLECTIONS]].concat();
    let statistics = Statistics::of(options, &methods, statements, answer);
    assert!(statistics.count("/gc/cycles") >= 2 && statistics.count("/gc/full_collections") == 0);
    assert!(statistics.0["gc"]["stop_ms"]["longest"].as_f64().unwrap() > 0.0);
}

fn the_barrier_sees_an_old_object_move_behind_the_marker(options: &[&str]) {
    let methods = [
        "swap: other | mine | mine := field. field := other field. other field: mine",
        "field ^field",
        "field: value field := value",
        "shuffle: far among: near seed: start | seed | seed := start.
            300 timesRepeat: [| one other kept |
                one := (seed := seed * 16807 \\\\ 2147483647) \\\\ far size + 1.
                other := (seed := seed * 16807 \\\\ 2147483647) \\\\ far size + 1.
                kept := far at: one. far at: one put: (far at: other). far at: other put: kept.
                (near at: one) swap: (near at: other)].
            ^seed",
    ];
    let statements = "| far near seed sample |
        far := (1 to: 200000) collect: [:each | Array with: each].
        near := (1 to: 200000) collect: [:each | Sample new field: (Array with: each); yourself].
        seed := 1. sample := Sample new.
        sample await: 4 during: [seed := sample shuffle: far among: near seed: seed].
        {far inject: 0 into: [:sum :each | sum + each first]. near inject: 0 into: [:sum :each | sum + each field first]}";
    with_cycles(options, &methods, statements, "#(20000100000 20000100000)");
}
in_every_mode!(the_barrier_sees_an_old_object_move_behind_the_marker:
    off ["--jit=off"] quick ["--jit=quick"] eager ["--jit=eager"]);

#[test]
fn a_cycle_lets_the_dead_go_and_no_search_finds_them() {
    let statements = "| all weak | all := (1 to: 200000) collect: [:each | Sample new].
        weak := WeakArray new: 2. weak at: 1 put: (all at: 1); at: 2 put: (all at: 2).
        all first await: 1 during: [].
        2 to: all size by: 2 do: [:index | all at: index put: nil].
        all first await: 2 during: [].
        {weak first == all first. weak last. Sample allInstances size}";
    with_cycles(&["--jit=off"], &[], statements, "#(true nil 100000)");
}

#[test]
fn a_walk_that_stops_at_a_new_object_misses_none_although_there_are_holes() {
    let statements = "| all marker each count | all := (1 to: 200000) collect: [:index | Sample new].
        all first await: 1 during: [].
        2 to: all size by: 2 do: [:index | all at: index put: nil].
        all first await: 2 during: [].
        Sample class compile: 'first <primitive: 77>'.
        each := Sample first. marker := Sample new. count := 0.
        [each == marker] whileFalse: [count := count + 1. Array new: 100. each := each next].
        count";
    with_cycles(&["--jit=off"], &["next <primitive: 78>"], statements, "100000");
}

#[test]
fn memory_follows_what_is_alive() {
    let statements = "| all seed | all := Array new: 500000. seed := 1.
        1 to: 12000000 do: [:turn |
            all at: (seed := seed * 16807 \\\\ 2147483647) \\\\ all size + 1 put: (Array new: turn \\\\ 7 + turn // 2000000)].
        (Smalltalk vmParameterAt: 1) < 100000000";
    with_cycles(&[], &[], statements, "true");
}
