//! `simoun eval`: evaluates one expression or script.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, io};

use anyhow::{Context, Result};

use crate::args::{EvalArgs, VmArgs};
use crate::launch::Launch;
use crate::{evaluator, images};

enum Source {
    Expression(OsString),
    /// `-` is stdin.
    File(PathBuf),
}

pub fn run(EvalArgs { expression, file, session }: EvalArgs, vm: VmArgs) -> Result<ExitCode> {
    let source = match expression {
        Some(expression) if expression != "-" => Source::Expression(expression),
        _ => Source::File(file.unwrap_or("-".into())),
    };
    if session.image.is_some() {
        let script = source.text()?;
        return evaluator::run(session, vm, None, move |vm, _| {
            evaluator::submit(vm, script);
            Ok(())
        });
    }
    // The built-in image has a command line of its own, which is quicker than compiling a driver.
    let image_arguments = match source {
        Source::Expression(expression) => vec!["-e".into(), expression],
        Source::File(path) => vec!["-f".into(), path.into()],
    };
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
