//! What an image can observe of hot code, in every mode.
//!
//! A probe in `../probes/` is a `--- name` line, statements, and `=> ` before their value's printString.

use crate::support::{Scratch, in_every_mode};

const HELPERS: &str = include_str!("../probes/helpers.st");

/// The name, the statements and the answer of each.
fn probes(text: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    text.strip_prefix("--- ").unwrap().split("\n--- ").map(|probe| {
        let (name, rest) = probe.split_once('\n').unwrap();
        let (statements, answer) = rest.rsplit_once("\n=> ").unwrap();
        (name, statements, answer.trim_end())
    })
}

pub fn agree(text: &str, options: &[&str]) {
    // Only the sampler needs time to find what is hot.
    let milliseconds = if options.contains(&"--jit=on") || options.contains(&"--jit=quick") { 20 } else { 0 };
    let scratch = Scratch::new();
    let mut failures = Vec::new();
    for (name, statements, answer) in probes(text) {
        let script = format!("{HELPERS}\nProbe heatFor: {milliseconds}!\n{}", statements.replace('!', "!!"));
        let outcome = scratch.feed(&[&["eval", "-f", "-"], options].concat(), &script);
        if !outcome.status.success() || outcome.stdout.trim_end() != answer {
            failures.push(format!("{name}: expected {answer}, and got {outcome:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

macro_rules! probe_files {
    ($($name:ident)*) => {$(
        fn $name(options: &[&str]) {
            agree(include_str!(concat!("../probes/", stringify!($name), ".probes")), options);
        }
        in_every_mode!($name);
    )*};
}
probe_files!(contexts memory numbers processes sends);
probe_files!(reflection identity objects ephemerons scheduling misuse);
