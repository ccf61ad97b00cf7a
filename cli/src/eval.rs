//! `simoun eval`: evaluates one expression or script. `simoun script.st` does too, and prints no value.

use std::ffi::OsString;
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use anyhow::{Context, Result};

use crate::args::{EvalArgs, SessionArgs, VmArgs};
use crate::launch::Launch;
use crate::{evaluator, images};

enum Source {
    Expression(OsString),
    /// `-` is stdin.
    File(PathBuf),
}

pub fn run(EvalArgs { expression, file, arguments, session }: EvalArgs, vm: VmArgs) -> Result<ExitCode> {
    let mut words = expression.into_iter().chain(arguments);
    let source = match file.map(Source::File).or_else(|| words.next().map(Source::Expression)) {
        Some(Source::Expression(dash)) if dash == "-" => Source::File(dash.into()),
        source => source.context("there is nothing to evaluate")?,
    };
    evaluate(source, words.collect(), true, session, vm)
}

/// Its name ends in `.st`, or it starts with `#!`. An image may start so too, but is no text.
pub fn is_script(path: &Path) -> bool {
    const PAST_AN_IMAGE_HEADER: u64 = 1024;
    let mut start = Vec::new();
    if path.is_file() {
        _ = fs::File::open(path).and_then(|file| file.take(PAST_AN_IMAGE_HEADER).read_to_end(&mut start));
    }
    !start.contains(&0) && (start.starts_with(b"#!") || path.extension().is_some_and(|it| it == "st"))
}

/// The first word is the script's path.
pub fn run_script(mut words: Vec<OsString>, session: SessionArgs, vm: VmArgs) -> Result<ExitCode> {
    evaluate(Source::File(words.remove(0).into()), words, false, session, vm)
}

fn evaluate(
    source: Source,
    arguments: Vec<OsString>,
    prints_value: bool,
    session: SessionArgs,
    vm: VmArgs,
) -> Result<ExitCode> {
    if session.image.is_some() {
        let script = source.text()?;
        return evaluator::run(session, vm, None, move |vm, _| {
            evaluator::configure(vm, arguments, prints_value);
            evaluator::submit(vm, script);
            Ok(())
        });
    }
    // The built-in image has a command line of its own, which is quicker than compiling a driver.
    let mut image_arguments = match source {
        Source::Expression(expression) => vec!["-e".into(), expression],
        Source::File(path) => vec![if prints_value { "-f" } else { "-s" }.into(), path.into()],
    };
    image_arguments.extend(arguments);
    let image = images::load(None, vm.max_heap)?;
    Launch { image, image_arguments, plugins: Vec::new(), vm, reports: session.reports }.run(|_, _| Ok(()))
}

impl Source {
    fn text(self) -> Result<String> {
        match self {
            Source::Expression(words) => String::from_utf8(words.into_vec()).context("the expression"),
            Source::File(path) if path == *"-" => {
                io::read_to_string(io::stdin()).context("cannot read stdin")
            }
            Source::File(path) => {
                fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
            }
        }
    }
}
