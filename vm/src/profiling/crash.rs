//! The report of a crash. A thread that has crashed is like one that the sampler has interrupted: it
//! may be at any instruction. So its Smalltalk stack is read as one last sample.

use simoun_host::crashes::Crash;
use simoun_host::{foreign, report};
use simoun_profiler::{Kind, native};

use super::Profiling;
use super::capture::Probe;
use super::stacks::Level;
use crate::code::PrimitiveName;
use crate::common::Activity;

const MAX_LINES: usize = 100;

/// What the VM was in the middle of, and may have left half done.
pub struct Interrupted {
    pub is_collecting: bool,
    pub primitive: Option<PrimitiveName>,
}

impl Profiling<'_> {
    pub fn interrupted(&self) -> Interrupted {
        let activity = Activity::current(self.code.shared());
        let method = activity.primitive().map(|routine| self.code.entry(routine).method.get());
        Interrupted {
            is_collecting: matches!(
                activity,
                Activity::SCAVENGING | Activity::MARKING | Activity::COLLECTING
            ),
            primitive: method.and_then(|method| PrimitiveName::of(self.heap, method)),
        }
    }

    pub fn print_place(&self, crash: &Crash) {
        let (zone, address) = (&self.code.zone, crash.instruction);
        if let Some(function) = crash.foreign_function() {
            report(format_args!("Foreign function: {function}\n"));
        }
        if let Some(code) = zone.code_at(address) {
            let (name, offset) = (self.code.routine_name(self.heap, code.routine), address - code.start);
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
    pub fn print_stack(&mut self, crash: &Crash) {
        let (probe, mut levels) = (Probe::for_one_sample(self), Vec::new());
        report(format_args!("Smalltalk stack:\n"));
        probe.capture(crash.watched, 0);
        probe.drain(|sample| self.levels_of(sample, &mut levels));
        if levels.len() > MAX_LINES {
            levels.splice(MAX_LINES.., [Level::Vm("...", Kind::Label)]);
        }
        levels.iter().for_each(|level| report(format_args!("  {}\n", level.name(self).0)));
    }
}
