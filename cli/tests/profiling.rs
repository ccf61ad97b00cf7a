//! The profiler, through the real command and the built-in image.

mod support;

use std::collections::BTreeMap;

use serde_json::Value;
use support::{Outcome, Running, Scratch};

const PARTS: &str = include_str!("profiling/parts.st");
const SPLIT: &str = include_str!("profiling/split.st");
const FILE_IN: &str = include_str!("../../profiler/smalltalk/Flamegraph.st");
const MODES: [&str; 4] = ["--jit=off", "--jit=quick", "--jit=on", "--jit=eager"];

/// A folder whose `script.st` has the parts to profile, and then `statements`.
fn with_script(statements: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("script.st", [FILE_IN, PARTS, SPLIT, "parts := Parts new!", statements].join("\n"));
    scratch
}

impl Scratch {
    fn start_script(&self, options: &str) -> Running {
        self.start(
            &["eval", "-f", "script.st"].into_iter().chain(options.split_whitespace()).collect::<Vec<_>>(),
        )
    }

    fn succeed(&self, options: &str) -> Outcome {
        let outcome = self.start_script(options).finish();
        outcome.exits(0);
        outcome
    }

    fn folded(&self, options: &str) -> String {
        self.succeed(&format!("{options} --profile p.folded"));
        self.text("p.folded")
    }

    fn stats(&self) -> Value {
        serde_json::from_str(&self.text("s.json")).unwrap()
    }
}

/// The weight of the stacks that have all these parts, in order.
fn weight(folded: &str, parts: &[&str]) -> u64 {
    let matches =
        |stack: &str| parts.iter().try_fold(stack, |rest, part| Some(rest.split_once(part)?.1)).is_some();
    let lines = folded.lines().map(|line| line.rsplit_once(' ').unwrap());
    lines.filter(|(stack, _)| matches(stack)).map(|(_, weight)| weight.parse::<u64>().unwrap()).sum()
}

#[track_caller]
fn assert_has(folded: &str, parts: &[&str]) {
    assert!(weight(folded, parts) > 0, "no stack has {parts:?} in\n{folded}");
}

#[test]
fn frames_show_their_tier() {
    let run = with_script("parts spinFor: 300");
    assert_has(&run.folded("--jit=off"), &["Parts>>spin_[0];Parts>>mix:with:_[0]"]);
    assert_has(&run.folded("--jit=quick"), &["Parts>>spin_[1];Parts>>mix:with:_[1]"]);
    assert_has(&run.folded("--jit=eager"), &["Parts>>spinFor:", "Parts>>spin_", "Parts>>mix:with:_[i]"]);
}

#[test]
fn primitives_and_collections_appear_under_their_causes() {
    let run = with_script(
        "| n | n := 7 raisedTo: 100000. parts for: 100 do: [n * n]; for: 100 do: [parts collect]; sleep",
    );
    for mode in MODES {
        let folded = run.folded(mode);
        assert_has(&folded, &["Parts>>for:do:", "LargePositiveInteger>>*_[p];(primitive 29)_[p]"]);
        assert_has(&folded, &["Parts>>collect", "(full collection)_[g]"]);
        assert_has(&folded, &["(priority 10)", "(idle)_[z]"]);
    }
}

#[test]
fn each_process_is_a_root() {
    let run = with_script(
        "([parts spinFor: 100] newProcess) name: 'Größe <&;>'; priority: 50; resume. parts descend: 1",
    );
    let folded = run.folded("");
    assert_has(&folded, &["'Größe <&；>' (priority 50);", "Parts>>spin_"]);
    assert_has(&folded, &["(priority 40);", "Parts>>descend:"]);
    assert_eq!(weight(&folded, &["Größe", "Parts>>descend:"]), 0);
}

#[test]
fn a_deep_stack_is_cut_short_and_folded() {
    let folded = with_script("parts descend: 200000").folded("--jit=off");
    assert_has(&folded, &[";(deep stack);Parts>>descend:_[0];Parts>>descend:_[0];Parts>>spinFor:"]);
    assert!(folded.lines().all(|line| line.split(';').count() < 40));
}

#[test]
fn sampling_fast_under_stress_changes_no_result() {
    let run = with_script(
        "| g sum | sum := 0. g := Generator on: [:it | 1 to: 3000 do: [:i | it yield: i printString]].
        [g atEnd] whileFalse: [sum := sum + ([g next size / 0] on: ZeroDivide do: [:e | e return: 1])]. sum",
    );
    for mode in MODES {
        let options = "--stress=gc,deopt --profile-rate 20000 --profile p.pb.gz --profile-allocations a.svg";
        assert_eq!(run.succeed(&format!("{mode} {options}")).stdout, "3000\n");
    }
}

#[test]
fn time_shares_add_up_and_start_afresh_with_the_profile() {
    let run = with_script("parts for: 100 do: [parts collect]; restartProfile; spinFor: 100");
    let folded = run.folded("--jit=off --stats s.json");
    assert_eq!(weight(&folded, &["Parts>>collect"]), 0);
    let stats = run.stats();
    let shares = ["interpreter", "compiled", "primitives", "gc", "runtime"]
        .map(|it| stats["time_share"][it].as_f64().unwrap());
    assert!((shares.iter().sum::<f64>() - 1.0).abs() < 0.001);
    assert!(shares[0] > 0.0 && shares[1] == 0.0 && shares[3] == 0.0, "{shares:?}");
}

#[test]
fn reports_are_written_after_an_error() {
    let run = with_script("parts spinFor: 50. nil frobnicate");
    run.start_script("--profile p.svg --stats s.json").finish().exits(1);
    assert!(run.text("p.svg").contains("Parts&gt;&gt;spin") && run.stats()["time_share"].is_object());
}

#[test]
fn reports_are_written_on_ctrl_c_and_sigterm() {
    for (name, status, ending) in
        [("INT", 130, "parts spinFor: 60000"), ("TERM", 143, "(Delay forSeconds: 60) wait")]
    {
        let run = with_script(&format!("parts spinFor: 50. Transcript show: 'ready'; cr; flush. {ending}"));
        let mut child = run.start_script("--profile p.folded --stats s.json");
        child.wait_for("ready");
        child.signal(name);
        child.finish().exits(status);
        assert_has(&run.text("p.folded"), &["Parts>>spin"]);
        assert!(run.stats()["time_share"].is_object());
    }
}

#[test]
fn a_signal_starts_and_stops_a_profile() {
    let run = with_script("Transcript show: 'ready'; cr; flush. parts spinFor: 60000");
    let mut child = run.start_script("");
    child.wait_for("ready");
    let name = format!("simoun-{}-1.svg", child.id());
    for expected in ["profiling into", "wrote"] {
        child.signal("USR2");
        child.wait_for(expected);
        std::thread::sleep(std::time::Duration::from_millis(200));
    }
    drop(child);
    assert!(run.text(&name).contains("Parts&gt;&gt;spin"));
}

#[test]
fn a_block_profiles_itself_with_or_without_a_longer_profile() {
    let run = with_script(
        "parts for: 50 do: [parts collect]. [parts spinFor: 50. 42] flamegraphTo: 'block.folded'",
    );
    for options in ["", "--profile p.folded"] {
        assert_eq!(run.succeed(options).stdout, "42\n");
        assert_has(&run.text("block.folded"), &["BlockClosure>>flamegraphTo:", "Parts>>spin"]);
        assert_eq!(weight(&run.text("block.folded"), &["Parts>>collect"]), 0);
    }
    assert_has(&run.text("p.folded"), &["Parts>>collect"]);
    with_script("[] flamegraphTo: 'missing/f.svg'").start_script("").finish().exits(1);
}

#[test]
fn allocations_are_weighed_by_stack_and_class() {
    let run = with_script("parts small; large");
    for mode in MODES {
        run.succeed(&format!("{mode} --profile-allocations a.folded"));
        let folded = run.text("a.folded");
        for (method, class, megabytes) in
            [("small", ";Array", 48.0), ("small", ";ByteArray", 16.0), ("large", "String", 64.0)]
        {
            let stacks: String = folded
                .split_inclusive('\n')
                .filter(|it| it.rsplit_once(' ').unwrap().0.ends_with(class))
                .collect();
            let found = weight(&stacks, &[&format!("Parts>>{method}")]) as f64 / 1e6;
            assert!((0.6..1.4).contains(&(found / megabytes)), "{mode}: {found} MB of {class} in\n{folded}");
        }
    }
}

#[test]
fn bytecodes_and_primitives_are_counted_exactly() {
    let run = with_script("parts restartProfile. 1 to: 1234 do: [:i | (i bitXor: 5) * 3]. nil");
    let table = run.succeed("--jit=off --profile-counts -").stderr;
    let count = |name: &str| {
        table.lines().find(|row| row.ends_with(name)).unwrap().split_whitespace().next().unwrap()
    };
    assert_eq!([count("send *"), count("  16")], ["1234"; 2], "{table}");
}

#[test]
fn a_method_is_explained() {
    let run = with_script(
        "parts spinFor: 200. 1 to: 100 do: [:i | parts mix: (i < 99 ifTrue: [i] ifFalse: [1.5]) with: 2].
        1 to: 100 do: [:i | #(1 $a 'b' #c 1.5 nil true false #(1)) do: [:each | parts visit: each]]",
    );
    let options = "--jit=eager --explain Parts>>spin --explain Parts>>mix:with: --explain Parts>>visit: --explain No>>such";
    let report = run.succeed(options).stderr;
    for part in [
        "== Parts>>spin: optimised",
        "send mix:with: -> Parts>>mix:with:: inlined",
        "send isNil   <- megamorphic",
        "an object was of another class than before",
        " imul ",
        "== No>>such: no method of this name was seen to run",
    ] {
        assert!(report.contains(part), "no {part} in\n{report}");
    }
}

#[test]
fn the_perf_map_names_generated_code() {
    let run = with_script("parts spin");
    let child = run.start_script("--jit=eager --perf-map");
    let path = format!("/tmp/perf-{}.map", child.id());
    child.finish().exits(0);
    let map = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    assert!(map.contains(" Parts>>spin (quick)\n"), "{map}");
    assert!(
        map.lines().all(|line| line.split(' ').take(2).all(|word| u64::from_str_radix(word, 16).is_ok()))
    );
}

#[test]
fn two_profiles_are_compared() {
    let run = with_script("parts spinFor: 50");
    run.succeed("--profile a.folded --profile b.folded");
    run.run(&["diff", "a.folded", "b.folded", "-o", "d.svg"]).exits(0);
    assert!(run.text("d.svg").contains("Parts&gt;&gt;spin"));
    run.run(&["diff", "a.folded", "script.st", "-o", "d.svg"])
        .exits(2)
        .complains("cannot read script.st: line 1");
}

#[test]
fn an_unusable_file_is_refused_before_the_run() {
    for (options, cause) in [("--profile p.png", ".folded"), ("--profile missing/p.svg", "No such file")] {
        let outcome = with_script("Transcript show: 'ran'").start_script(options).finish();
        assert_eq!(outcome.exits(2).complains(cause).stdout, "");
    }
}

/// Prints how far each part's share of the samples is from its share of the image's clock.
#[test]
#[ignore = "a measurement, which takes 20 s"]
fn shares_against_the_clock() {
    let run = with_script("Split new runFor: 5. nil");
    for mode in MODES {
        let out = run.succeed(&format!("{mode} --profile p.folded")).stdout;
        let lines = out.lines().filter_map(|line| line.split_once(' '));
        let clock: BTreeMap<_, f64> = lines.map(|(part, time)| (part, time.parse().unwrap())).collect();
        let folded = run.text("p.folded");
        for (part, time) in &clock {
            let sampled =
                100.0 * weight(&folded, &[&format!("Split>>{part}_")]) as f64 / weight(&folded, &[]) as f64;
            println!(
                "{mode:12} {part:10} clock {:5.1}%  samples {sampled:5.1}%",
                100.0 * time / clock.values().sum::<f64>()
            );
        }
        assert_eq!(clock.len(), 4);
    }
}
