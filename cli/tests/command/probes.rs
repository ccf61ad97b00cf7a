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

#[test]
fn an_interpreted_super_send_keeps_a_narrow_receiver_from_compiled_code() {
    let statements = "| wide narrow object |
        wide := Probe vars: 'a b c d' methods: #('run d := 5. ^d').
        narrow := Object subclass: #Narrow
            instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Probes'.
        narrow compile: 'run ^super run'.
        object := narrow new. narrow instVarAt: 1 put: wide. narrow flushCache.
        Probe heat: [object run]";
    agree(&format!("--- narrow\n{statements}\n=> nil"), &["--jit=eager", "--interpret", "Narrow>>run"]);
}
