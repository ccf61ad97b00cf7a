//! The catalog against the files in `workloads/`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use simoun_benchmarks::{Host, Timing, WORKLOADS, script};

#[test]
fn every_file_is_listed() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("workloads");
    let entries = |directory: &Path| fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let groups = entries(&root).filter(|path| path.is_dir());
    let files: BTreeSet<_> = groups.flat_map(|group| entries(&group)).collect();
    assert_eq!(files, WORKLOADS.iter().map(|workload| root.join(workload.path)).collect());
}

#[test]
fn names_are_unambiguous_and_groups_are_together() {
    let groups = WORKLOADS.chunk_by(|a, b| a.group() == b.group()).map(|group| group[0].group());
    let mut seen = BTreeSet::new();
    for name in groups.chain(WORKLOADS.iter().map(|workload| workload.name)) {
        assert!(seen.insert(name), "{name} appears twice");
    }
}

#[test]
fn each_source_defines_its_class_and_the_methods_kept_interpreted() {
    for workload in WORKLOADS.iter().filter(|workload| !workload.is_command()) {
        assert!(workload.source.contains(&format!("subclass: #{}\n", workload.class)), "{}", workload.name);
        for method in workload.interpreted {
            let (class, selector) = method.split_once(">>").unwrap();
            let selector_of = |line: &str| line.split(' ').step_by(2).collect::<String>();
            assert_eq!(class, workload.class);
            assert!(workload.source.lines().any(|line| selector_of(line) == selector), "{method}");
        }
    }
}

#[test]
fn a_script_for_cuis_quotes_the_whole_source() {
    let timing = Timing { warm_up: Duration::from_millis(2), time: Duration::from_secs(1) };
    for workload in WORKLOADS.iter().filter(|workload| !workload.is_command()) {
        let script = script(workload, Host::Cuis, timing);
        assert!(script.replace("''", "'").contains(workload.source), "{}", workload.name);
        assert!(script.contains("reportAfter: 2000 for: 1000000"));
    }
}
