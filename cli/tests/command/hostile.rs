//! No Smalltalk program crashes the VM: seeded scripts in `../hostile/` call every numbered
//! primitive with generated arguments, run damaged bytecodes, and re-link running contexts.
//!
//! Under `--stress=gc` the heap is verified at every full collection, which the scripts ask for.

use crate::support::{Scratch, in_every_mode};

/// The number that each of the first `count` cases printed.
fn run(script: &str, options: &[&str], count: usize) -> Vec<u64> {
    let scratch = Scratch::with_image();
    scratch.write("script.st", [include_str!("../hostile/cases.st"), script].concat());
    let arguments = ["--headless", "--max-heap=256M", "my.image", "-s", "script.st", "1", &count.to_string()];
    let outcome = scratch.run(&[options, &arguments].concat());
    let lines = outcome.exits(0).stdout.lines();
    let results: Vec<u64> = lines.filter_map(|line| line.split_once(' ')?.1.parse().ok()).collect();
    assert_eq!(results.len(), count, "{outcome:#?}");
    results
}

fn count_positive(results: &[u64]) -> usize {
    results.iter().filter(|&&count| count > 0).count()
}

fn every_numbered_primitive_answers_or_fails(options: &[&str]) {
    let answered = run(include_str!("../hostile/primitives.st"), options, 599);
    assert!(count_positive(&answered) > 150, "too few primitives ever answered");
}
in_every_mode!(every_numbered_primitive_answers_or_fails);

fn damaged_bytecodes_run_or_raise_an_error(options: &[&str]) {
    let finished = run(include_str!("../hostile/bytecodes.st"), options, 30);
    assert!(count_positive(&finished) > 0, "no damaged method ever ran to its end");
}
in_every_mode!(damaged_bytecodes_run_or_raise_an_error);

fn relinked_contexts_behave_as_when_interpreted(options: &[&str]) {
    let digests = |options| run(include_str!("../hostile/contexts.st"), options, 100);
    assert_eq!(digests(options), digests(&["--jit=off"]));
}
in_every_mode!(relinked_contexts_behave_as_when_interpreted:
    on ["--jit=on"] eager ["--jit=eager"] stress ["--jit=eager", "--stress=gc,deopt"]);
