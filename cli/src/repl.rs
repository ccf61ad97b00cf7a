//! `simoun repl`: reads lines on a thread of its own, so that the image's processes run meanwhile.

use std::collections::VecDeque;
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use anyhow::Result;
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{Config, DefaultEditor};
use simoun_vm::{Ending, Signaller};

use crate::args::{SessionArgs, VmArgs};
use crate::evaluator::{self, script::Nesting};

pub fn run(session: SessionArgs, vm: VmArgs) -> Result<ExitCode> {
    let (says_ready, ready) = mpsc::channel();
    evaluator::run(session, vm, Some(says_ready), |vm, signals| {
        signals.on_interrupt(evaluator::interrupt);
        let vm = vm.signaller().clone();
        thread::Builder::new().name("console".into()).spawn(move || {
            let failure = converse(&vm, &ready).inspect_err(|error| crate::complain(error)).err();
            let status = failure.map_or(0, |_| crate::UNUSABLE.into());
            vm.run_on_vm(move |vm| _ = vm.stop(Ending::Quit(status)));
        })?;
        Ok(())
    })
}

fn converse(vm: &Signaller, ready: &Receiver<()>) -> rustyline::Result<()> {
    let (mut history, mut lines) = (DefaultHistory::new(), Lines::default());
    while ready.recv().is_ok() {
        // An editor takes SIGINT for itself as long as it lives, so none may outlast its entry.
        let mut editor = DefaultEditor::with_history(Config::default(), history)?;
        let Some(entry) = read_entry(&mut editor, &mut lines)? else { break };
        editor.add_history_entry(entry.trim_end())?;
        history = std::mem::take(editor.history_mut());
        drop(editor);
        vm.run_on_vm(|vm| evaluator::submit(vm, entry));
    }
    Ok(())
}

/// As many lines as it takes to close what they open. `None` at the end of the input.
fn read_entry(editor: &mut DefaultEditor, lines: &mut Lines) -> rustyline::Result<Option<String>> {
    let (mut entry, mut nesting) = (String::new(), Nesting::default());
    loop {
        match lines.next(editor, if entry.is_empty() { "st> " } else { "  > " }) {
            Ok(line) if entry.is_empty() && line.trim().is_empty() => {}
            Ok(line) => {
                entry += &line;
                nesting.read(&line);
                if nesting.is_closed() {
                    return Ok(Some(entry));
                }
                entry.push('\n');
            }
            Err(ReadlineError::Interrupted) => (entry, nesting) = Default::default(),
            Err(ReadlineError::Eof) => return Ok((!entry.is_empty()).then_some(entry)),
            Err(error) => return Err(error),
        }
    }
}

/// Piped text may start with a byte order mark, and end its lines with CR, where an editor reads on.
#[derive(Default)]
struct Lines {
    read_ahead: VecDeque<String>,
}

impl Lines {
    fn next(&mut self, editor: &mut DefaultEditor, prompt: &str) -> rustyline::Result<String> {
        loop {
            if let Some(line) = self.read_ahead.pop_front() {
                return Ok(line);
            }
            let text = editor.readline(prompt)?;
            self.read_ahead.extend(text.trim_start_matches('\u{feff}').split('\r').map(str::to_owned));
        }
    }
}
