//! The report of a crash. A thread that has crashed is like one that the sampler has interrupted: it
//! may be at any instruction. So its Smalltalk stack is read as one last sample.
#![allow(unsafe_code)]

use std::io;

use simoun_host::crashes::{self, Crash, Step};
use simoun_host::{foreign, report};
use simoun_profiler::{Kind, native};

use super::activity::Activity;
use super::capture::Probe;
use super::stacks::Level;
use crate::{PrimitiveName, Vm};

const MAX_LINES: usize = 100;

/// Something that is worth writing out before the process dies. It runs on another thread.
pub type Rescue = Box<dyn FnOnce(&mut Vm, &Interrupted) + Send>;

/// What the VM was in the middle of, and may have left half done.
pub struct Interrupted {
    pub is_collecting: bool,
    pub primitive: Option<PrimitiveName>,
}

/// From now on, a crash on any thread prints where it was and the Smalltalk stack, and runs the
/// rescues. Call it once in a process, on the thread that runs the VM.
pub fn report_crashes(vm: &'static mut Vm, rescues: Vec<Rescue>) -> io::Result<&'static mut Vm> {
    let address = std::ptr::from_mut(vm).expose_provenance();
    // SAFETY: the VM lives for ever, and a step runs only once its thread has stopped for good. The
    // VM may be in any state, which is why the process is given up whatever a step does.
    let stopped = move || unsafe { &mut *std::ptr::with_exposed_provenance_mut::<Vm>(address) };
    let mut steps: Vec<Step> = vec![
        Box::new(move |crash| print_place(stopped(), crash)),
        Box::new(move |crash| print_stack(stopped(), crash)),
    ];
    steps.extend(rescues.into_iter().map(|rescue| -> Step {
        Box::new(move |_| {
            let vm = stopped();
            let interrupted = interrupted(vm);
            rescue(vm, &interrupted)
        })
    }));
    crashes::report(steps).map(|()| vm)
}

fn interrupted(vm: &Vm) -> Interrupted {
    let activity = Activity::current(vm.heap.shared());
    let method = activity.primitive().map(|routine| vm.entry(routine).method.get());
    Interrupted {
        is_collecting: matches!(activity, Activity::SCAVENGING | Activity::COLLECTING),
        primitive: method.and_then(|method| PrimitiveName::of(&vm.heap, method)),
    }
}

fn print_place(vm: &Vm, crash: &Crash) {
    let (zone, address) = (&vm.jit.zone, crash.instruction);
    if let Some(function) = crash.foreign_function() {
        report(format_args!("Foreign function: {function}\n"));
    }
    if let Some(code) = zone.code_at(address) {
        let (name, offset) = (vm.routine_name(code.routine), address - code.start);
        report(format_args!("Compiled method: {name}, at byte {offset} of its code\n"));
    } else if zone.stubs().contains(&address) {
        report(format_args!("Instruction: byte {} of the VM's stubs\n", address - zone.base()));
    } else {
        let place = foreign::place_of(address).unwrap_or_else(|| format!("{address:#x}"));
        report(format_args!("Instruction: {place}\n"));
        native::names(address).iter().for_each(|name| report(format_args!("  in {name}\n")));
    }
}

/// Line by line, because naming the next one may crash too.
fn print_stack(vm: &mut Vm, crash: &Crash) {
    let (probe, mut levels) = (Probe::for_one_sample(vm), Vec::new());
    report(format_args!("Smalltalk stack:\n"));
    probe.capture(crash.watched, 0);
    probe.drain(|sample| vm.levels_of(sample, &mut levels));
    if levels.len() > MAX_LINES {
        levels.splice(MAX_LINES.., [Level::Vm("...", Kind::Label)]);
    }
    levels.iter().for_each(|level| report(format_args!("  {}\n", level.name(vm).0)));
}
