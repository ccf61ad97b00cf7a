//! What the driver can ask of the command. A request is an Array: its name, then its arguments.
//! Text crosses as UTF-8 in byte Strings.

use std::io::{self, Write};

use simoun_image::Oop;
use simoun_kernel::compiler::with_plain_line_ends;
use simoun_vm::plugin::{Answer, Ending, Failure, Plugin, Proxy, Transfer, primitive};

use super::{Session, script};
use crate::output::Stdout;

pub const PLUGIN: Plugin =
    Plugin { name: "EvaluatorPlugin", named: &[("primitiveRequest", primitive!(request))], numbered: &[] };

fn request(vm: &mut Proxy, request: Oop) -> Answer<Transfer> {
    vm.heap().array(request).ok_or(Failure::BadReceiver)?;
    let is_interactive = vm.state::<Session>().console.is_some();
    let part = |index| vm.heap().fetch(request, index);
    let text = |index| vm.heap().bytes(part(index)).map(<[u8]>::to_vec).ok_or(Failure::BadArgument);
    let mut answer = vm.heap().nil();
    match text(0)?.as_slice() {
        b"listen" if vm.heap().pointers(part(1)).is_some() => {
            let semaphore = vm.hold(part(1));
            vm.state::<Session>().wake = Some(semaphore);
            vm.state::<Session>().tell_console();
        }
        b"isInteractive" => answer = vm.heap().boolean(is_interactive),
        b"takeInterrupt" => answer = truth(vm, |session| std::mem::take(&mut session.is_interrupted)),
        b"takeScript" => answer = take_script(vm),
        b"isQuiet" => answer = truth(vm, |session| session.is_quiet),
        b"arguments" => answer = arguments(vm),
        b"lineOfSource" => {
            let source = with_plain_line_ends(&String::from_utf8_lossy(&text(1)?));
            let step =
                vm.state::<Session>().begun.iter().rfind(|step| step.source().trim_end() == source.trim());
            answer = step.map_or(answer, |step| Oop::small(step.line() as i64));
        }
        b"nextStep" => answer = next_step(vm),
        b"show" => return Ok(show(&text(1)?, vm)),
        b"answer" => {
            let line = [text(1)?, b"\n".into()].concat();
            vm.state::<Session>().has_answered = true;
            if !vm.state::<Session>().is_quiet {
                return Ok(show(&line, vm));
            }
        }
        b"report" => _ = io::stderr().write_all(&[text(1)?, b"\n".into()].concat()),
        b"syntaxError" => {
            let [message, before] =
                [text(1)?, text(2)?].map(|text| String::from_utf8_lossy(&text).into_owned());
            let error = script::locate(vm.state::<Session>().begun.last(), &before, message);
            _ = writeln!(io::stderr(), "SyntaxError: {error}");
        }
        b"failed" if !is_interactive => return Ok(vm.stop(Ending::Quit(1))),
        b"failed" => {}
        b"finished" if is_interactive => vm.state::<Session>().tell_console(),
        b"finished" if vm.state::<Session>().has_answered => return Ok(vm.stop(Ending::Quit(0))),
        b"finished" => return Ok(vm.stop(Ending::Fault("the script's process was terminated".into()))),
        _ => return Err(Failure::BadArgument),
    }
    Ok(Transfer::returning(answer))
}

fn truth(vm: &mut Proxy, question: impl FnOnce(&mut Session) -> bool) -> Oop {
    let answer = question(vm.state());
    vm.heap().boolean(answer)
}

/// Whether it is for a reader, and its text; or nil after the last.
fn next_step(vm: &mut Proxy) -> Oop {
    let (session, heap) = vm.state_and_heap::<Session>();
    let Some(step) = session.steps.pop_front() else { return heap.nil() };
    let text = heap.new_string(step.source().as_bytes());
    let answer = heap.new_array(&[heap.boolean(step.is_read), text]);
    session.begun.push(step);
    answer
}

/// A profile begins with the first script, and so has neither the image's start-up nor the driver's.
fn take_script(vm: &mut Proxy) -> Oop {
    let is_taken = vm.state::<Session>().take_script();
    if is_taken && !std::mem::replace(&mut vm.state::<Session>().has_started, true) {
        vm.restart_profile();
    }
    vm.heap().boolean(is_taken)
}

fn arguments(vm: &mut Proxy) -> Oop {
    let (session, heap) = vm.state_and_heap::<Session>();
    let texts = session.arguments.iter().map(|word| heap.new_string(word.to_string_lossy().as_bytes()));
    let texts: Vec<_> = texts.collect();
    heap.new_array(&texts)
}

fn show(text: &[u8], vm: &mut Proxy) -> Transfer {
    match Stdout.write_all(text) {
        Err(error) => vm.stop(Ending::Fault(format!("cannot write to stdout: {error}"))),
        Ok(()) => Transfer::returning(vm.heap().nil()),
    }
}

impl Session {
    fn take_script(&mut self) -> bool {
        let Some((script, dialect)) = self.submitted.take().zip(self.dialect) else { return false };
        self.steps = script::steps(&script, !dialect.reads_chunks).into();
        self.begun.clear();
        true
    }

    fn tell_console(&self) {
        if let Some(console) = &self.console {
            _ = console.send(());
        }
    }
}
