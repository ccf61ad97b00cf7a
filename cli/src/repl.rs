//! `simoun repl`: reads lines on a thread of its own, so that the image's processes run meanwhile.

use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use anyhow::Result;
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{Config, DefaultEditor};
use simoun_vm::{Ending, Signaller};

use crate::args::{SessionArgs, VmArgs};
use crate::evaluator::{self, script};

pub fn run(session: SessionArgs, vm: VmArgs) -> Result<ExitCode> {
    let (says_ready, ready) = mpsc::channel();
    evaluator::run(session, vm, Some(says_ready), |vm, signals| {
        signals.on_interrupt(evaluator::interrupt);
        let vm = vm.signaller.clone();
        thread::Builder::new().name("console".into()).spawn(move || {
            let failure = converse(&vm, &ready).inspect_err(|error| crate::complain(error)).err();
            let status = failure.map_or(0, |_| crate::UNUSABLE.into());
            vm.run_on_vm(move |vm| _ = vm.stop(Ending::Quit(status)));
        })?;
        Ok(())
    })
}

fn converse(vm: &Signaller, ready: &Receiver<()>) -> rustyline::Result<()> {
    let mut history = DefaultHistory::new();
    while ready.recv().is_ok() {
        // An editor takes SIGINT for itself as long as it lives, so none may outlast its entry.
        let mut editor = DefaultEditor::with_history(Config::default(), history)?;
        let Some(entry) = read_entry(&mut editor)? else { break };
        editor.add_history_entry(entry.trim_end())?;
        history = std::mem::take(editor.history_mut());
        drop(editor);
        vm.run_on_vm(|vm| evaluator::submit(vm, entry));
    }
    Ok(())
}

/// As many lines as it takes to close what they open. `None` at the end of the input.
fn read_entry(editor: &mut DefaultEditor) -> rustyline::Result<Option<String>> {
    let mut entry = String::new();
    loop {
        match editor.readline(if entry.is_empty() { "st> " } else { "  > " }) {
            Ok(line) if entry.is_empty() && line.trim().is_empty() => {}
            Ok(line) => {
                entry += &line;
                if script::is_complete(&entry) {
                    return Ok(Some(entry));
                }
                entry.push('\n');
            }
            Err(ReadlineError::Interrupted) => entry.clear(),
            Err(ReadlineError::Eof) => return Ok((!entry.is_empty()).then_some(entry)),
            Err(error) => return Err(error),
        }
    }
}
