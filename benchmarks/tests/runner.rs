//! The runner against stand-ins for VMs: shell scripts that log their arguments and print a fixed report.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Mutex;

use anyhow::Result;
use clap::Parser;
use serde_json::{Value, json};
use simoun_benchmarks::{Args, Report, measure};
use tempfile::TempDir;

/// First run 40 ms and warm 10 ms, or three times that under `--jit=off`.
const SIMOUN: &str = r#"
case "$*" in *--jit=off*) scale=3 ;; *) scale=1 ;; esac
printf '@@first %s\n@@answer 724\n' $((40000 * scale))
for time in 90000 10000 9000; do echo "@@warm $((time * scale))"; done
echo '{"time_share": {"compiled": 0.75, "gc": 0.25}, "more": 1}' > stats.json"#;
const PEER: &str = r"printf '@@first 20000\n@@answer 724\n@@warm 20000\n'";

/// A script cannot start while another thread's child holds it open for writing.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    args: Args,
}

struct Outcome {
    report: Result<Report>,
    /// One line for each process, with the stand-ins' directory written as `$DIR`.
    calls: Vec<String>,
    directory: TempDir,
}

impl Outcome {
    fn json(&self) -> Value {
        serde_json::to_value(self.report.as_ref().unwrap()).unwrap()
    }

    fn table(&self) -> String {
        self.report.as_ref().unwrap().to_string()
    }
}

fn bench(simoun: &str, peer: &str, arguments: &str) -> Outcome {
    let _guard = ONE_AT_A_TIME.lock();
    let directory = tempfile::tempdir().unwrap();
    let home = directory.path().to_str().unwrap();
    for (name, body) in [("simoun", simoun), ("peer", peer)] {
        let path = directory.path().join(name);
        fs::write(&path, format!("#!/bin/sh\necho \"{name} $*\" >> '{home}/calls'\n{body}\n")).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    for name in ["calls", "a.image", "a.changes", "V5.sources", "other.image"] {
        fs::write(directory.path().join(name), "").unwrap();
    }
    let words = shlex::split(&format!("bench {}", arguments.replace("$DIR", home))).unwrap();
    let bootstrap = |script: &str| Ok(format!("image of {script}").into_bytes());
    let options = ["--jit=quick".to_owned(), "--max-heap=1G".to_owned()];
    let report =
        measure(&Command::parse_from(words).args, &directory.path().join("simoun"), &options, &bootstrap);
    let calls = fs::read_to_string(directory.path().join("calls")).unwrap().replace(home, "$DIR");
    Outcome { report, calls: calls.lines().map(String::from).collect(), directory }
}

#[test]
fn times_become_ratios_and_means() {
    let outcome = bench(SIMOUN, PEER, "queens life --vs $DIR/peer");
    let json = outcome.json();
    let queens = &json["workloads"][0];
    assert_eq!((&queens["name"], &queens["status"]), (&json!("queens"), &json!("measured")));
    assert_eq!(queens["times"]["simoun"]["warm_ms"], json!({"median": 10.0, "min": 10.0, "max": 10.0}));
    assert_eq!(queens["time_share"], json!({"compiled": 0.75, "gc": 0.25}));
    assert_eq!(queens["speedups"]["interpreter"], json!({"first": 3.0, "warm": 3.0}));
    assert_eq!(json["geometric_means"]["kernels"]["peer"], json!({"first": 0.5, "warm": 2.0}));
    let table = outcome.table().split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(table.contains("queens 40.0 ± 0% 10.0 ± 0% 75% 3.00x (3.00x) 2.00x (0.50x)"), "{table}");
    assert!(outcome.report.unwrap().passed());
}

#[test]
fn a_command_is_measured_from_outside_with_its_peak_memory() {
    let peer = format!("large=$(head -c 30000000 /dev/zero | tr '\\0' x)\n{PEER}");
    let outcome = bench("echo '@@answer 724'", &peer, "start --rounds 1 --no-interpreter --vs $DIR/peer");
    assert!(!outcome.calls[0].contains("--stats"));
    let json = outcome.json();
    let figure =
        |machine: &str, name: &str| json["workloads"][0]["times"][machine][name]["median"].as_f64().unwrap();
    assert!(figure("peer", "peak_mb") > 28.0 && figure("simoun", "peak_mb") < 28.0, "{json:#}");
    let mean = |name: &str| json["geometric_means"]["commands"]["peer"][name].as_f64().unwrap();
    assert!((mean("whole") * figure("simoun", "whole_ms") / figure("peer", "whole_ms") - 1.0).abs() < 1e-9);
    assert!((mean("memory") * figure("peer", "peak_mb") / figure("simoun", "peak_mb") - 1.0).abs() < 1e-9);
    assert!(outcome.table().contains("peak, MB") && !outcome.table().contains("warm"));
}

#[test]
fn rounds_interleave_the_machines_and_rotate_their_order() {
    let peer = format!("grep -q QueensBenchmark \"$2\" && {PEER}");
    let outcome = bench(SIMOUN, &peer, "queens --rounds 2 --vs '$DIR/peer -quiet'");
    let simoun = "simoun eval --jit=quick --max-heap=1G --stats stats.json -f workload.st";
    let interpreter = "simoun eval --max-heap=1G --jit=off -f workload.st";
    let peer = "peer -quiet workload.image";
    assert_eq!(outcome.calls, [simoun, interpreter, peer, interpreter, peer, simoun]);
}

#[test]
fn only_simoun_is_told_what_to_interpret() {
    let outcome = bench(SIMOUN, PEER, "interpreted-to-compiled --rounds 1 --no-interpreter --vs $DIR/peer");
    assert!(outcome.calls[0].starts_with("simoun eval --interpret CrossingBenchmark>>caller: "));
    assert_eq!(outcome.calls[1..], ["peer workload.image"]);
}

#[test]
fn each_process_gets_a_fresh_copy_of_the_image() {
    let files = "[ -f a.changes -a -f V5.sources -a ! -e other.image -a ! -s a.image ] || exit 1";
    let peer = format!("{files}\necho saved > \"$1\"\n{PEER}");
    let outcome = bench(SIMOUN, &peer, "queens --image $DIR/a.image --vs $DIR/peer");
    assert!(outcome.calls[0].starts_with("simoun --headless "));
    assert_eq!(fs::read(outcome.directory.path().join("a.image")).unwrap(), b"");
    assert!(outcome.report.unwrap().passed());
}

#[test]
fn whatever_goes_wrong_fails_the_run_and_is_named() {
    let cases = [
        ("echo '@@failed Error: wrong answer 3'", "wrong answer 3"),
        (&PEER.replace("724", "725"), "answered 725, but an earlier process answered 724"),
        (&format!("{PEER}; echo boom >&2; exit 3"), "boom"),
        ("true", "ended without a report"),
        ("echo '@@unavailable'", "not available"),
        ("exec sleep 60", "did not finish"),
    ];
    for (peer, reason) in cases {
        let outcome = bench(SIMOUN, peer, "queens --timeout 2 --vs $DIR/peer");
        let table = outcome.table();
        assert!(table.contains("queens failed on peer") && table.contains(reason), "{table}");
        assert!(!outcome.report.unwrap().passed());
    }
}

#[test]
fn a_workload_that_the_image_lacks_is_tried_once_and_fails_nothing() {
    let outcome = bench("echo '@@unavailable '", PEER, "browsing --vs $DIR/peer");
    assert_eq!(outcome.calls.len(), 1);
    assert!(outcome.table().contains("Not available in this image: browsing"));
    assert!(outcome.report.unwrap().passed());
}

#[test]
fn slow_workloads_run_only_when_named() {
    let names = |selection: &str| {
        let json = bench(SIMOUN, PEER, &format!("{selection} --rounds 1 --no-interpreter")).json();
        json["workloads"].as_array().unwrap().iter().map(|each| each["name"].clone()).collect::<Vec<_>>()
    };
    assert!(!names("").contains(&json!("full-collection")));
    assert!(!names("primitives").contains(&json!("full-collection")));
    assert_eq!(names("full-collection queens queens"), ["queens", "full-collection"]);
}

#[test]
fn a_default_run_profiles_one_whole_program_and_the_option_profiles_each() {
    let profiled = |outcome: &Outcome| outcome.calls.iter().filter(|call| call.contains("--profile")).count();
    let default = bench(SIMOUN, PEER, "--rounds 1 --no-interpreter");
    assert_eq!((profiled(&default), &default.json()["flamegraphs"]), (1, &json!(["flamegraph.svg"])));
    assert_eq!(profiled(&bench(SIMOUN, PEER, "json")), 0);
    let each = bench(SIMOUN, PEER, "queens json --profile $DIR/graphs");
    assert_eq!(profiled(&each), 2);
    assert!(each.calls.last().unwrap().contains("--profile $DIR/graphs/json.svg"));
}

#[test]
fn bad_usage_is_refused_before_anything_runs() {
    let cases = [
        ("kings", "no workload or group named 'kings'"),
        ("--image $DIR/none.image", "no image file"),
        ("--vs ''", "needs a command"),
        ("--vs '\"cog'", "unclosed quote"),
        ("--vs $DIR/none", "cannot find"),
    ];
    for (arguments, cause) in cases {
        let outcome = bench(SIMOUN, PEER, arguments);
        assert!(outcome.report.is_err_and(|error| error.to_string().contains(cause)), "{arguments}");
        assert!(outcome.calls.is_empty());
    }
}
