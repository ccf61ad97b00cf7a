//! Generated programs must print the same in every mode of the compiler.
//!
//! ```sh
//! SEEDS=0..50000 cargo test --release --test generated -- --ignored --nocapture
//! ```
//!
//! A program that fails is shrunk, and left as a script in `target/tmp`. `VM` may name another build
//! of the command, to see whether the programs find a fault that it is known to have.

mod grammar;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeSet;
use std::ops::Range;
use std::process::Command;

use grammar::Tree;
use simoun_kernel::ImageFormat;
use support::{Outcome, SIMOUN, Scratch};

const PRELUDE: &str = include_str!("prelude.st");
/// These stay interpreted, so that each program gets optimised code of its own.
const HARNESS: [&str; 10] = [
    "Generated class>>play",
    "Generated class>>try",
    "Generated>>round:",
    "Generated>>settle",
    "Generated>>meddle",
    "Generated>>heat",
    "Generated>>attempt:turns:",
    "[] in Generated>>attempt:turns:",
    "Generated>>tryRedefinition",
    "Generated>>scribbleOnCount",
];
const PROGRAMS_PER_PROCESS: usize = 100;

const INTERPRETED: &str = "--jit=off";
const EAGER: &str = "--jit=eager";
/// The first quarter of each batch of programs gets one of these too, in turn.
const OTHER_MODES: [&str; 4] = [
    "--jit=eager --stress=deopt",
    "--jit=eager --optimise-limit=0",
    "--jit=eager --stress=deopt",
    "--jit=quick",
];
/// This is slow, so it gets only the first few programs of each batch.
const COLLECTING: (&str, usize) = ("--jit=eager --stress=gc", 3);

#[derive(Clone, Copy)]
struct Mode {
    format: ImageFormat,
    options: &'static str,
}

fn script(programs: &[Tree]) -> String {
    programs.iter().fold(PRELUDE.to_owned(), |script, program| format!("{script}\n{program}")) + "nil"
}

fn run(programs: &[Tree], mode: Mode) -> Outcome {
    let scratch = Scratch::with_image_in(mode.format);
    scratch.write("programs.st", script(programs));
    let mut command = Command::new("env");
    command.args(["SIMOUN_LOG=compiler=debug", &std::env::var("VM").unwrap_or(SIMOUN.into())]);
    command.args(HARNESS.map(|method| format!("--interpret={method}"))).args(mode.options.split(' '));
    scratch.spawn(command.args(["--headless", "my.image", "-f", "programs.st"])).finish()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fault {
    Crashes,
    Disagrees,
    IsRefused,
}

/// The worst that has happened, and the index of the first program that it may have happened to.
fn fault(expected: &Outcome, actual: &Outcome) -> Option<(usize, Fault)> {
    let mut lines = actual.stdout.lines();
    if actual.status.code().is_none() {
        return Some((lines.count(), Fault::Crashes));
    }
    if let Some(index) = expected.stdout.lines().position(|line| lines.next() != Some(line)) {
        return Some((index, Fault::Disagrees));
    }
    let refusal = actual.stderr.lines().find(|line| line.contains("] refused "))?;
    let is_named = |line: &str| seed_in(line) == seed_in(refusal);
    Some((expected.stdout.lines().position(is_named).unwrap_or(0), Fault::IsRefused))
}

/// The seed of the first generated class that a line names.
fn seed_in(line: &str) -> Option<u64> {
    line.split('P').skip(1).find_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok())
}

fn fails(program: &Tree, mode: Mode, how: Fault) -> bool {
    let alone = std::slice::from_ref(program);
    let expected = run(alone, Mode { options: INTERPRETED, ..mode });
    expected.status.success() && fault(&expected, &run(alone, mode)).is_some_and(|(_, fault)| fault == how)
}

/// Simplifies the subtree at `path`, and then its parts, as far as the program still fails that way.
fn shrink(program: &mut Tree, path: &[usize], mode: Mode, how: Fault) {
    for replacement in program.at(path).unwrap().replacements() {
        let mut smaller = program.clone();
        *smaller.at(path).unwrap() = replacement;
        if fails(&smaller, mode, how) {
            *program = smaller;
            return shrink(program, path, mode, how);
        }
    }
    for part in (0..).map(|index| [path, &[index]].concat()) {
        if program.at(&part).is_none() {
            break;
        }
        shrink(program, &part, mode, how);
    }
}

/// A script that fails: one program from `first` on if any does so alone, and otherwise all of them.
fn reproduce(programs: &[Tree], first: usize, mode: Mode, how: Fault) -> String {
    let Some(mut culprit) = programs.iter().skip(first).find(|&each| fails(each, mode, how)).cloned() else {
        return script(programs);
    };
    shrink(&mut culprit, &[], mode, how);
    script(&[culprit])
}

/// Which programs came how far under `--jit=eager`, without stress.
#[derive(Default)]
struct Report {
    optimised: BTreeSet<u64>,
    deoptimised: BTreeSet<u64>,
    failures: Vec<String>,
}

impl Report {
    fn read_log(&mut self, log: &str) {
        for line in log.lines() {
            let Some((event, _)) = line.split_once(" (optimised") else { continue };
            if event.contains("] compiled ") {
                self.optimised.extend(seed_in(event));
            } else if event.contains("] invalidated ") {
                self.deoptimised.extend(seed_in(event));
            }
        }
    }

    fn check_batch(&mut self, seeds: Range<u64>, format: ImageFormat) {
        let programs: Vec<Tree> = seeds.clone().map(Tree::program).collect();
        let other = OTHER_MODES[seeds.start as usize / PROGRAMS_PER_PROCESS % OTHER_MODES.len()];
        let mut expected = run(&programs, Mode { format, options: INTERPRETED });
        let finished = expected.stdout.lines().filter_map(seed_in).eq(seeds.clone());
        assert!(finished && expected.status.success(), "{expected:#?}");
        let lines = std::mem::take(&mut expected.stdout);
        for (options, count) in [(EAGER, programs.len()), (other, PROGRAMS_PER_PROCESS / 4), COLLECTING] {
            let (mode, count) = (Mode { format, options }, count.min(programs.len()));
            expected.stdout =
                lines.split_inclusive('\n').take(count).filter(|line| line.starts_with('P')).collect();
            let actual = run(&programs[..count], mode);
            if options == EAGER {
                self.read_log(&actual.stderr);
            }
            if let Some((index, how)) = fault(&expected, &actual) {
                let path = format!("{}/generated-{}-{format:?}.st", env!("CARGO_TARGET_TMPDIR"), seeds.start);
                std::fs::write(&path, reproduce(&programs[..count], index, mode, how)).unwrap();
                eprintln!("{path} with {options}: {how:?}");
                return self.failures.push(path);
            }
        }
    }
}

fn check(seeds: Range<u64>, format: ImageFormat) {
    let mut report = Report::default();
    for start in seeds.clone().step_by(PROGRAMS_PER_PROCESS) {
        let end = seeds.end.min(start + PROGRAMS_PER_PROCESS as u64);
        report.check_batch(start..end, format);
        let (optimised, deoptimised) = (report.optimised.len(), report.deoptimised.len());
        let (count, failed) = (end - seeds.start, report.failures.len());
        eprintln!(
            "{count} programs in {format:?}: {optimised} optimised, {deoptimised} deoptimised, {failed} failed"
        );
    }
    assert!(report.failures.is_empty(), "{:#?}", report.failures);
    let count = seeds.count();
    assert!(report.optimised.len() * 10 >= count * 9, "too few programs reach optimised code");
    assert!(report.deoptimised.len() * 2 >= count, "too few programs deoptimise");
}

fn seeds_asked_for() -> Range<u64> {
    let seeds = std::env::var("SEEDS").unwrap_or("5000..20000".into());
    let (start, end) = seeds.split_once("..").expect("SEEDS is a range, such as 0..100000");
    start.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn some_programs_agree_in_64_bits() {
    check(0..2500, ImageFormat::Sista64);
}

#[test]
fn some_programs_agree_in_32_bits() {
    check(2500..5000, ImageFormat::Sista32);
}

#[test]
#[ignore = "takes minutes; SEEDS gives the range"]
fn a_range_of_programs_agree_in_64_bits() {
    check(seeds_asked_for(), ImageFormat::Sista64);
}

#[test]
#[ignore = "takes minutes; SEEDS gives the range"]
fn a_range_of_programs_agree_in_32_bits() {
    check(seeds_asked_for(), ImageFormat::Sista32);
}
