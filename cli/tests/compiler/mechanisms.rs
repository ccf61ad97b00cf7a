//! Each of these fails if a mechanism silently stops being used, which would change no result.

use serde_json::Value;

use crate::listing::Listing;
use crate::script;
use crate::support::Scratch;

pub struct Statistics(pub Value);

impl Statistics {
    #[track_caller]
    pub fn of(options: &[&str], methods: &[&str], statements: &str, answer: &str) -> Statistics {
        let (scratch, script) = (Scratch::new(), script(methods, statements));
        scratch.run(&[&["eval", "--stats=stats.json", &script], options].concat()).prints(answer);
        let statistics: Value = serde_json::from_slice(&scratch.read("stats.json")).unwrap();
        assert_eq!(statistics["compiler"]["refused"], Value::Array(Vec::new()));
        Statistics(statistics)
    }

    #[track_caller]
    pub fn count(&self, path: &str) -> u64 {
        self.0.pointer(path).and_then(Value::as_u64).unwrap_or_else(|| panic!("no {path} in {:#}", self.0))
    }

    /// A store into a read-only object is no guess: it always goes to the interpreter.
    fn exits(&self) -> u64 {
        let exits = self.0["compiler"]["exits"].as_object().unwrap();
        exits.iter().filter(|(reason, _)| *reason != "GuardedStore").filter_map(|(_, n)| n.as_u64()).sum()
    }
}

/// Defines 40 classes, and sends one message from one site to instances of the first few.
fn sending(options: &[&str], classes: u64, turns: u64) -> Statistics {
    let method = "ask: all times: turns | sum | sum := 0.
        1 to: turns do: [:turn | 1 to: all size do: [:index | sum := sum + (all at: index) answer]].
        ^sum";
    let statements = format!(
        "| all | all := (1 to: 40) collect: [:index |
            (Sample subclass: ('Sample', index printString) asSymbol instanceVariableNames: ''
                classVariableNames: '' poolDictionaries: '' category: 'Tests')
                    compile: (index odd ifTrue: ['answer ^1'] ifFalse: ['answer field := 1. ^field']); new].
        Sample new ask: (all first: {classes}) times: {turns}"
    );
    Statistics::of(options, &[method], &statements, &(classes * turns).to_string())
}

const QUICK_CODE: [&str; 2] = ["--jit=eager", "--optimise-limit=0"];

#[test]
fn a_site_that_has_met_its_classes_stays_in_machine_code() {
    for options in [&QUICK_CODE[..], &["--jit=eager"]] {
        for classes in [1, 2, 6, 40] {
            let [short, long] = [1000, 9000].map(|turns| sending(options, classes, turns));
            for counter in ["/sends/misses", "/sends/crossings"] {
                let (short, long) = (short.count(counter), long.count(counter));
                assert!(long < short + 50, "{counter} went from {short} to {long} with {classes} classes");
            }
        }
    }
}

#[test]
fn a_site_becomes_a_pic_and_then_probes_the_global_table() {
    let sites = [1, 2, 6, 40].map(|classes| {
        let statistics = sending(&QUICK_CODE, classes, 100);
        ["/sends/polymorphic_sites", "/sends/megamorphic_sites"].map(|counter| statistics.count(counter))
    });
    let [pics, probes] = sites[0];
    assert_eq!(sites[1..], [[pics + 1, probes], [pics + 1, probes], [pics + 1, probes + 1]]);
}

/// Samples come by the clock, so this gives the work more time until `counter` has moved.
fn eventually(mode: &str, work: &str, counter: &str) -> Statistics {
    let runs = [50, 500, 5000].into_iter().map(|milliseconds| {
        let statements = format!(
            "| end | end := Time millisecondClockValue + {milliseconds}.
            [Time millisecondClockValue < end] whileTrue: [{work}]. 0"
        );
        Statistics::of(&[mode], &[], &statements, "0")
    });
    runs.into_iter().find(|statistics| statistics.count(counter) > 0).expect(counter)
}

#[test]
fn samples_pick_methods_for_the_quick_tier() {
    let statistics = eventually("--jit=quick", "18 benchFib", "/compiler/quick_compilations");
    assert!(statistics.count("/compiler/picked_by_samples") > 0);
    assert_eq!(statistics.count("/compiler/optimised_compilations"), 0);
}

#[test]
fn hot_quick_code_is_optimised() {
    eventually("--jit=on", "18 benchFib", "/compiler/optimised_compilations");
}

#[test]
fn a_running_loop_moves_into_compiled_code() {
    eventually("--jit=quick", "nil", "/compiler/loop_entries");
}

#[test]
fn a_loop_that_runs_once_is_optimised_in_the_middle() {
    let allocated = |options: &[&str]| {
        let statements = "| sum | sum := 0. 1 to: 2000000 do: [:each | sum := sum + (each @ 1) y]. sum";
        Statistics::of(options, &[], statements, "2000000").count("/gc/allocated_bytes")
    };
    assert!(allocated(&["--jit=eager"]) * 10 < allocated(&QUICK_CODE));
}

#[test]
fn hashing_in_64_bits_allocates_no_large_integers() {
    let method = "hash: turns | hash | hash := 1.
        1 to: turns do: [:each |
            hash := (hash * 6364136223846793005 + each bitAnd: 16rFFFFFFFFFFFFFFFF) bitShift: -20].
        ^hash";
    let step = |hash: u64, each| hash.wrapping_mul(6364136223846793005).wrapping_add(each) >> 20;
    let answer = (1..=500_000).fold(1, step).to_string();
    let allocated = |options: &[&str]| {
        Statistics::of(options, &[method], "Sample new hash: 500000", &answer).count("/gc/allocated_bytes")
    };
    assert!(allocated(&["--jit=eager"]) * 10 < allocated(&QUICK_CODE));
}

#[test]
fn the_interpreter_alone_compiles_nothing() {
    let statistics = Statistics::of(&["--jit=off"], &[], "24 benchFib", "150049");
    assert_eq!(statistics.count("/compiler/quick_compilations"), 0);
}

#[test]
fn no_method_of_the_class_librarys_tests_is_refused() {
    let scratch = Scratch::new();
    let tests =
        [include_str!("../../../kernel/tests/check.st"), include_str!("../../../kernel/tests/library.st")];
    scratch.write("tests.st", tests.join("\n"));
    scratch.run(&["eval", "--jit=eager", "--stats=stats.json", "--file=tests.st"]).exits(0);
    let statistics = Statistics(serde_json::from_slice(&scratch.read("stats.json")).unwrap());
    assert_eq!(statistics.0["compiler"]["refused"], Value::Array(Vec::new()));
    assert!(statistics.count("/compiler/quick_compilations") > 500);
    assert!(statistics.count("/compiler/optimised_compilations") > 50);
}

#[test]
fn a_guess_that_failed_is_not_made_again() {
    let fickle = [
        "(#(1 2.5 1152921504606846975 1.0e300) atWrap: turn // 50) * 3 + 1",
        "({#(1 2). 'ab'. #[1 2]. 1 to: 2} atWrap: turn // 50) at: 2",
        "[#(1 2 3) at: turn // 50 \\\\ 5] on: Error do: [:error | 0]",
        "turn \\\\ 50 = 0 ifTrue: [Shared := turn]. Shared",
        "({[1]. [turn]. [field]} atWrap: turn // 50) value",
        "1 bitShift: turn // 50 \\\\ 70",
        "[turn // (turn \\\\ 50)] on: ZeroDivide do: [:error | 0]",
        "self setIsReadOnlyObject: turn \\\\ 50 = 0. [field := turn] on: Error do: [:error | 0]",
    ];
    for work in fickle {
        let method = format!("turn: turn {work}");
        let [short, long] = [20_000, 100_000].map(|turns| {
            let statements = format!("1 to: {turns} do: [:turn | Sample new turn: turn]. 0");
            Statistics::of(&["--jit=eager"], &[&method], &statements, "0")
        });
        let invalidations = [&short, &long].map(|statistics| statistics.count("/compiler/invalidations"));
        assert!(
            invalidations[1] <= invalidations[0] + 3 && invalidations[1] < 40,
            "{work}: {invalidations:?}"
        );
        assert!(long.exits() <= short.exits() + 10, "{work}: {} and {:#}", short.exits(), long.0["compiler"]);
    }
}

#[test]
fn a_float_that_only_an_exit_needs_may_become_a_constant() {
    let method = "compare: x | point | point := 1 @ 2. x odd ifTrue: [x printString]. ^x < (point y + 1.5)";
    let statements = "(1 to: 500) count: [:each | Sample new compare: each]";
    for options in [&["--jit=eager"][..], &["--jit=eager", "--stress=deopt"]] {
        Statistics::of(options, &[method], statements, "3");
    }
}

#[test]
fn unwinding_converts_no_frames() {
    let method = "fail: turns 1 to: turns do: [:turn |
        [[Error signal] ensure: [field := turn]] on: Error do: [:error | error return: 0]]. ^field";
    let [short, long] = [2000, 9000].map(|turns| {
        let statements = format!("Sample new fail: {turns}");
        Statistics::of(&["--jit=eager"], &[method], &statements, &turns.to_string())
            .count("/compiler/conversions")
    });
    assert!(long < short + 50, "conversions went from {short} to {long}");
}

#[test]
fn a_method_that_is_voided_is_compiled_again() {
    let statements = "CompiledMethod compile: 'void <primitive: 215>'.
        Sample new perform: #answer. (Sample >> #answer) void. Sample new perform: #answer";
    assert_eq!(Listing::all(&["Sample>>answer"], &["answer ^3 + 4"], statements).len(), 2);
}
