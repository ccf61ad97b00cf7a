//! The profiler, through the real command and the built-in image.

mod support;

use std::collections::BTreeMap;

use serde_json::Value;
use support::{Outcome, Running, Scratch};

const PARTS: &str = include_str!("profiling/parts.st");
const SPLIT: &str = include_str!("profiling/split.st");
const PLANTED: &str = include_str!("profiling/planted.st");
const FILE_IN: &str = include_str!("../../profiler/smalltalk/Flamegraph.st");
const MODES: [&str; 4] = ["--jit=off", "--jit=quick", "--jit=on", "--jit=eager"];

/// A folder whose `script.st` has the parts to profile, and then `statements`.
fn with_script(statements: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch
        .write("script.st", [FILE_IN, PARTS, SPLIT, PLANTED, "parts := Parts new!", statements].join("\n"));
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
        "| n | n := 7 raisedTo: 100000. parts for: 200 do: [n * n]; for: 200 do: [parts collect]; sleep",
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
        "([parts spinFor: 200] newProcess) name: 'Größe <&;>'; priority: 50; resume. parts descend: 1",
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
    let run = with_script("parts for: 200 do: [parts collect]; restartProfile; spinFor: 200");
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
    let run = with_script("parts spinFor: 200. nil frobnicate");
    run.start_script("--profile p.svg --stats s.json").finish().exits(1);
    assert!(run.text("p.svg").contains("Parts&gt;&gt;spin") && run.stats()["time_share"].is_object());
}

#[test]
fn reports_are_written_on_ctrl_c_and_sigterm() {
    for (name, status, ending) in
        [("INT", 130, "parts spinFor: 60000"), ("TERM", 143, "(Delay forSeconds: 60) wait")]
    {
        let run = with_script(&format!("parts spinFor: 200. Transcript show: 'ready'; cr; flush. {ending}"));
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
        "parts for: 200 do: [parts collect]. [parts spinFor: 200. 42] flamegraphTo: 'block.folded'",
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
    let run = with_script("parts spinFor: 200");
    run.succeed("--profile a.folded --profile b.folded");
    run.run(&["diff", "a.folded", "b.folded", "-o", "d.svg"]).exits(0);
    assert!(run.text("d.svg").contains("Parts&gt;&gt;spin"));
    run.run(&["diff", "a.folded", "b.folded", "-o", "d.txt"]).exits(0);
    assert!(run.text("d.txt").ends_with("No method changed by more than the noise.\n"));
    run.run(&["diff", "a.folded", "b.folded", "-o", "d.folded"]).refuses(".svg or .txt");
    run.run(&["diff", "a.folded", "script.st", "-o", "d.svg"])
        .exits(2)
        .complains("cannot read script.st: line 1");
}

/// The rows of a report's first table.
fn first_rows(report: &str) -> Vec<&str> {
    report.lines().skip(3).take_while(|row| !row.is_empty()).collect()
}

#[test]
fn a_planted_slow_spot_is_the_first_row() {
    for selector in ["search:", "dispatch:", "allocate:", "scan:", "deoptimise:"] {
        let run = with_script(&format!(
            "| it n | it := Planted new. n := 0. parts restartProfile; for: 400 do: [it {selector} (n := n + 1) printString]"
        ));
        let table = run.succeed("--profile -").stderr;
        assert!(first_rows(&table)[0].contains(&format!(" Planted>>{selector} ")), "{table}");
    }
}

#[test]
fn the_table_of_allocations_says_who_allocates() {
    let table =
        with_script("1 to: 20 do: [:i | Planted new allocate: i]").succeed("--profile-allocations -").stderr;
    assert!(
        first_rows(&table)[0].contains(" Planted>>allocate: ") && first_rows(&table)[0].contains("% Array"),
        "{table}"
    );
}

#[test]
fn a_timeline_has_threads_and_markers_and_is_drawn_again() {
    let run = with_script(
        "([parts spinFor: 200] newProcess) name: 'other'; priority: 50; resume. parts collect; small; spinFor: 200; mix: 1.5 with: 2",
    );
    let folded = run.folded("--jit=eager --profile t.json");
    let timeline: Value = serde_json::from_str(&run.text("t.json")).unwrap();
    let thread = |name: &str| {
        timeline["threads"].as_array().unwrap().iter().find(|it| it["name"].as_str().unwrap().contains(name))
    };
    assert!(thread("'other'").unwrap()["samples"]["length"].as_u64() > Some(0));
    for marker in ["Scavenge", "Full collection", "Compilation", "Deoptimisation"] {
        assert!(
            thread("Collector").unwrap()["stringArray"].as_array().unwrap().contains(&marker.into()),
            "{marker}"
        );
    }
    run.run(&["draw", "t.json", "-o", "again.folded"]).exits(0);
    assert_eq!(run.text("again.folded"), folded);
    run.run(&["draw", "t.json", "--inverted", "--process", "other", "-o", "other.svg"]).exits(0);
    assert!(
        run.text("other.svg").contains("Parts&gt;&gt;spin")
            && !run.text("other.svg").contains("Parts&gt;&gt;collect")
    );
    run.run(&["draw", "t.json", "--focus", "No>>such"]).refuses("no stack of t.json matches");
}

#[test]
fn eval_in_an_image_leaves_out_the_start_up() {
    let run = Scratch::with_image();
    run.run(&[
        "eval",
        "--image",
        "my.image",
        "--profile-rate",
        "20000",
        "--profile",
        "p.folded",
        "28 benchFib",
    ])
    .exits(0);
    assert_has(&run.text("p.folded"), &["benchFib"]);
    assert_eq!(weight(&run.text("p.folded"), &["ClassDescription>>compile:"]), 0);
}

#[test]
fn leaks_are_found_in_saved_images_and_in_running_ones() {
    let run = with_script(
        "Smalltalk at: #Kept put: Planted new. Smalltalk saveAs: 'before.image'.
        1 to: 2000 do: [:i | (Smalltalk at: #Kept) remember: 'a'; chain: 'b'].
        Smalltalk saveAs: 'after.image'. 'inside.txt' writeRetainers.
        Transcript show: 'ready'; cr; flush. Semaphore new wait",
    );
    let mut child = run.start_script("--profile-heap exit.txt");
    child.wait_for("ready");
    child.signal("URG");
    child.wait_for("Largest classes");
    child.signal("TERM");
    let reports = [
        child.finish().stderr,
        run.text("inside.txt"),
        run.text("exit.txt"),
        run.run(&["retainers", "after.image"]).stdout,
        run.run(&["diff", "before.image", "after.image"]).stdout,
    ];
    for report in reports {
        let rows = first_rows(&report);
        assert!(
            rows[0].contains(" in Planted #History") && rows[2].contains("by Planted.classPool > "),
            "{report}"
        );
        assert!(rows[3].contains("a PlantedLink in ") && rows[4].contains("80000 PlantedLink"), "{report}");
        assert!(rows[5].contains("#Kept > a Planted.entries > a PlantedLink"), "{report}");
    }
}

#[test]
fn collections_are_logged_and_so_is_a_shortage_with_its_classes() {
    let run = with_script("| it | it := Planted new. [it chain: 'leak'] repeat");
    let outcome = run.shell("SIMOUN_LOG=gc=debug \"$0\" --max-heap 32M script.st");
    outcome
        .exits(1)
        .complains("scavenge in ")
        .complains("full collection in ")
        .complains("running out of memory");
    assert!(
        outcome
            .stderr
            .split_once("Largest classes")
            .unwrap()
            .1
            .lines()
            .nth(1)
            .unwrap()
            .contains("PlantedLink")
    );
}

#[test]
fn a_stuck_image_names_its_living_processes_and_what_they_wait_on() {
    let run = with_script(
        "| start | start := [:name :block | block newProcess name: name; priority: 50; resume; yourself].
        Smalltalk at: #Gate put: Semaphore new.
        start value: 'waiter' value: [(Smalltalk at: #Gate) wait].
        start value: 'napper' value: [(Delay forSeconds: 600) wait].
        Smalltalk at: #Dead put: {start value: 'finished' value: []. (start value: 'killed' value: [Semaphore new wait]) terminate}.
        Transcript show: 'ready'; cr; flush. Semaphore new wait",
    );
    let mut child = run.start_script("");
    child.wait_for("ready");
    child.signal("USR1");
    child.wait_for("'waiter'");
    child.signal("TERM");
    let report = child.finish().stderr;
    let title = |name: &str| report.lines().find(|line| line.starts_with(&format!("Process '{name}'")));
    assert!(title("waiter").unwrap().ends_with("at priority 50, waiting on a Semaphore, #Gate"), "{report}");
    assert!(title("napper").unwrap().ends_with(" of a Delay"), "{report}");
    assert_eq!([title("finished"), title("killed")], [None; 2], "{report}");
}

#[test]
fn an_unusable_file_is_refused_before_the_run() {
    for (options, cause) in [("--profile p.png", ".folded"), ("--profile missing/p.svg", "No such file")] {
        let outcome = with_script("Transcript show: 'ran'").start_script(options).finish();
        assert_eq!(outcome.exits(2).complains(cause).stdout, "");
    }
}

/// Each part's share of the samples is its share of the image's clock.
#[test]
#[ignore = "takes 20 s, and needs a core to itself"]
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
            let timed = 100.0 * time / clock.values().sum::<f64>();
            assert!(
                (sampled - timed).abs() < 4.0,
                "{mode}: {part} has {sampled:.1}% of the samples and {timed:.1}% of the time"
            );
        }
        assert_eq!(clock.len(), 4);
    }
}
