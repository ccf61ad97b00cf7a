//! What an image can observe of hot code, in every mode.
//!
//! A probe in `../probes/` is a `--- name` line, statements, and `=> ` before their value's printString.
//! One whose name ends in `(64-bit)` or `(Sista)` is only for the images that are.

use simoun_kernel::ImageFormat;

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
    agree_in(&Scratch::new(), &[&["eval"], options].concat(), text, |_| true);
}

/// `command` goes before the image's `-f -`.
fn agree_in(scratch: &Scratch, command: &[&str], text: &str, applies: impl Fn(&str) -> bool) {
    // Only the sampler needs time to find what is hot.
    let milliseconds = if command.contains(&"--jit=on") || command.contains(&"--jit=quick") { 20 } else { 0 };
    let mut failures = Vec::new();
    for (name, statements, answer) in probes(text).filter(|(name, ..)| applies(name)) {
        let script = format!("{HELPERS}\nProbe heatFor: {milliseconds}!\n{}", statements.replace('!', "!!"));
        let outcome = scratch.feed(&[command, &["-f", "-"]].concat(), &script);
        if !outcome.status.success() || outcome.stdout.trim_end() != answer {
            failures.push(format!("{name}: expected {answer}, and got {outcome:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn agree_in_format(format: ImageFormat, text: &str, options: &[&str]) {
    let is_narrow = matches!(format, ImageFormat::Sista32 | ImageFormat::V3In32);
    let is_v3 = matches!(format, ImageFormat::V3In64 | ImageFormat::V3In32);
    let applies =
        |name: &str| !(is_narrow && name.ends_with("(64-bit)") || is_v3 && name.ends_with("(Sista)"));
    agree_in(
        &Scratch::with_image_in(format),
        &[options, &["--headless", "my.image"]].concat(),
        text,
        applies,
    );
}

macro_rules! probe_files {
    ($($name:ident)*) => {$(
        mod $name {
            use super::*;

            const TEXT: &str = include_str!(concat!("../probes/", stringify!($name), ".probes"));

            fn built_in(options: &[&str]) {
                agree(TEXT, options);
            }
            in_every_mode!(built_in);

            fn v3_in_64_bits(options: &[&str]) {
                agree_in_format(ImageFormat::V3In64, TEXT, options);
            }
            in_every_mode!(v3_in_64_bits: on ["--jit=on"] stress_deopt ["--jit=eager", "--stress=deopt"]);

            fn v3_in_32_bits(options: &[&str]) {
                agree_in_format(ImageFormat::V3In32, TEXT, options);
            }
            in_every_mode!(v3_in_32_bits: off ["--jit=off"] quick ["--jit=quick"] eager ["--jit=eager"]);

            fn sista_in_32_bits(options: &[&str]) {
                agree_in_format(ImageFormat::Sista32, TEXT, options);
            }
            in_every_mode!(sista_in_32_bits: eager ["--jit=eager"]);
        }
    )*};
}
probe_files!(contexts memory numbers optimiser processes sends);
probe_files!(reflection identity objects ephemerons scheduling misuse);

/// Each probe breaks one thing that compiled code has built in.
fn assumptions(options: &[&str]) {
    let options = [options, &["--interpret", "Probe class>>coldSendTo:"]].concat();
    agree(include_str!("../probes/assumptions.probes"), &options);
}
in_every_mode!(assumptions: off ["--jit=off"] on ["--jit=on"] eager ["--jit=eager"]);

#[test]
fn lookups_are_made_again_at_the_sample_after_a_flush() {
    agree(include_str!("../probes/sampled.probes"), &["--jit=on"]);
}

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
