//! The built-in image's own tests, and the answers of the workloads that it can run.

use serde_json::Value;
use simoun_kernel::ImageFormat;

use crate::support::{Scratch, in_every_mode, simoun};

fn passes(tests: &str, options: &[&str]) {
    let script = [include_str!("../../../kernel/tests/check.st"), tests].concat();
    // Collecting constantly is slow, and the same in every format.
    let count = if options.contains(&"--stress=gc") { 1 } else { ImageFormat::ALL.len() };
    for format in ImageFormat::ALL.into_iter().take(count) {
        let command = [options, &["--headless", "my.image", "-s", "-"]].concat();
        let outcome = Scratch::with_image_in(format).feed(&command, &script);
        assert!(outcome.exits(0).stdout.ends_with(" passed, 0 failed\n"), "{format:?}: {outcome:#?}");
    }
}

fn classes(options: &[&str]) {
    passes(include_str!("../../../kernel/tests/library.st"), options);
}
in_every_mode!(classes);

fn compiling(options: &[&str]) {
    passes(include_str!("../../../kernel/tests/compiling.st"), options);
}
in_every_mode!(compiling);

fn workloads(options: &[&str]) {
    let once = ["bench", "--json", "--rounds=1", "--warm-up=0", "--time=0", "--no-interpreter"];
    let groups = ["commands", "exupery", "kernels", "classics", "programs", "mechanisms", "primitives"];
    let outcome = simoun(&[&once, options, &groups].concat());
    let report: Value = serde_json::from_str(&outcome.exits(0).stdout).unwrap();
    let workloads = report["workloads"].as_array().unwrap();
    let measured =
        |group| workloads.iter().filter(|w| w["group"] == group && w["status"] == "measured").count();
    assert_eq!(groups.map(measured), [5, 5, 18, 8, 6, 15, 6]);
}
in_every_mode!(workloads:
    off ["--jit=off"]
    on ["--jit=on"]
    eager ["--jit=eager"]
    stress_deopt ["--jit=eager", "--stress=deopt"]);
