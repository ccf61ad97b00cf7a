//! The VM's half of a sample: from raw words to the activations that they stood for, inlined ones
//! included, and on below the segment. It runs before any routine or code can be freed.

use simoun_compiler::Start;
use simoun_image::Oop;
use simoun_image::shared::RoutineId;
use simoun_profiler::Kind;

use super::Profiling;
use super::capture::{MAX_DEPTH, RawFrame, Sample};
use crate::code::backend::words_above_return_address;
use crate::code::{Code, PrimitiveName};
use crate::common::Activity;
use crate::processes::active_process;
use crate::stack::{Activation, Word};

/// One level of a sampled stack.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Level {
    Routine(RoutineId, Kind),
    /// An activation that has no frame, of this method or of a block in it.
    Context {
        method: Oop,
        is_block: bool,
    },
    /// The primitive of a routine.
    Primitive(RoutineId),
    Vm(&'static str, Kind),
}

impl Level {
    pub fn is_activation(self) -> bool {
        !matches!(self, Level::Primitive(_) | Level::Vm(_, Kind::Runtime))
    }

    pub fn name(self, view: &Profiling) -> (String, Kind) {
        match self {
            Level::Routine(routine, kind) => (view.code.routine_name(view.heap, routine), kind),
            Level::Context { method, is_block } => {
                let prefix = if is_block { "[] in " } else { "" };
                (format!("{prefix}{}", view.heap.method_name(method)), Kind::Interpreted)
            }
            Level::Primitive(routine) => {
                let name = PrimitiveName::of(view.heap, view.code.entry(routine).method.get());
                (
                    name.map_or("(quick primitive)".into(), |name| format!("(primitive {name})")),
                    Kind::Primitive,
                )
            }
            Level::Vm(name, kind) => (name.into(), kind),
        }
    }
}

impl Profiling<'_> {
    /// A sample from any segment but the running one belongs to the `previous` process.
    pub(super) fn process_of(&self, sample: &Sample, previous: Oop) -> Oop {
        let is_running = self.segments.holding(Word(sample.fp)) == Some(self.segments.active);
        if is_running { active_process(self.heap) } else { previous }
    }

    /// The levels of a sample, innermost first.
    pub(super) fn levels_of(&mut self, sample: &Sample, levels: &mut Vec<Level>) {
        levels.clear();
        let top = match sample.generated {
            Some(address) => self.add_generated(address, sample, levels),
            None => self.add_activity(sample, levels),
        };
        for &frame in top.iter().chain(sample.frames.iter().skip(1)) {
            self.add_frame(frame, levels);
        }
        // A segment that has gone since was returned from, into the one that is running now.
        let mut next = match self.segments.holding(Word(sample.fp)) {
            Some(segment) => self.stack().below_segment(segment),
            None => self.segments.top_of(self.segments.active).map(|top| top.innermost(self.code)),
        };
        for _ in sample.frames.len()..MAX_DEPTH {
            let Some(activation) = next else { return };
            match activation {
                Activation::Single(context) => levels.push(self.level_of_context(context)),
                Activation::Framed(frame, _) => {
                    let raw = RawFrame { resume: frame.resume.get(), routine: frame.routine(self.code) };
                    self.add_frame(raw, levels);
                }
            }
            next = self.stack().below(activation);
        }
        levels.push(Level::Vm("(deep stack)", Kind::Label));
    }

    /// Adds what the VM was doing for the top frame, and answers that frame.
    fn add_activity(&self, sample: &Sample, levels: &mut Vec<Level>) -> Option<RawFrame> {
        let top = sample.frames.first().copied();
        match sample.activity {
            // A running frame has no address to go on at.
            Activity::INTERPRETING => return top.map(|top| RawFrame { resume: 0, ..top }),
            other => match other.primitive() {
                Some(routine) => self.add_primitive(routine, levels),
                None => levels.push(level_of(other)),
            },
        }
        top
    }

    /// Adds what the instruction belongs to. Answers the top frame if that is still to be added,
    /// because the instruction has none of its own.
    fn add_generated(&self, address: usize, sample: &Sample, levels: &mut Vec<Level>) -> Option<RawFrame> {
        let top = sample.frames.first().copied();
        let Some(code) = self.code.zone.code_at(address) else {
            levels.push(Level::Vm(self.code.stubs.purpose_at(address), Kind::Runtime));
            return top;
        };
        if let Start::FastPath(_) = code.entered {
            self.add_primitive(code.routine, levels);
            return top;
        }
        let offset = address - code.start;
        let entry = (code.entered == Start::Activation).then(|| code.entry - code.start);
        let resume = match words_above_return_address(self.code.zone.instructions(code), entry, offset) {
            None => {
                self.add_position(code, offset, levels);
                return None;
            }
            Some(0) => top?.resume,
            Some(_) => sample.second_word,
        };
        self.add_routine(code.routine, tier_of(code), levels);
        Some(RawFrame { resume, ..top? })
    }

    fn add_frame(&self, frame: RawFrame, levels: &mut Vec<Level>) {
        let Some(code) = self.code.zone.code_at(frame.resume) else {
            return self.add_routine(frame.routine, Kind::Interpreted, levels);
        };
        let offset = frame.resume - code.start;
        let Some(safepoint) = code.maps.safepoint(offset) else {
            return self.add_position(code, offset.saturating_sub(1), levels);
        };
        for inlined in code.maps.activations(safepoint).iter().skip(1).rev() {
            self.add_routine(inlined.routine, Kind::Inlined, levels);
        }
        self.add_routine(code.routine, tier_of(code), levels);
    }

    fn add_position(&self, code: &Code, offset: usize, levels: &mut Vec<Level>) {
        let mut index = code.maps.position(offset).map_or(0, |position| position.scope);
        while let Some(scope) = code.maps.scopes.get(usize::from(index))
            && let Some((caller, _)) = scope.caller
        {
            self.add_routine(scope.routine, Kind::Inlined, levels);
            index = caller;
        }
        self.add_routine(code.routine, tier_of(code), levels);
    }

    fn add_primitive(&self, routine: RoutineId, levels: &mut Vec<Level>) {
        levels.extend(self.code.is_routine(routine).then_some(Level::Primitive(routine)));
        self.add_routine(routine, Kind::Primitive, levels);
    }

    fn add_routine(&self, routine: RoutineId, kind: Kind, levels: &mut Vec<Level>) {
        levels.extend(self.code.is_routine(routine).then_some(Level::Routine(routine, kind)));
    }

    fn level_of_context(&self, context: Oop) -> Level {
        use simoun_image::layout::context::{CLOSURE, METHOD};
        let is_block = self.heap.fetch(context, CLOSURE) != self.heap.nil();
        Level::Context { method: self.heap.fetch(context, METHOD), is_block }
    }
}

fn level_of(activity: Activity) -> Level {
    let (name, kind) = match activity {
        Activity::SCAVENGING => ("(scavenge)", Kind::Collector),
        Activity::MARKING => ("(marking)", Kind::Collector),
        Activity::COLLECTING => ("(full collection)", Kind::Collector),
        Activity::IDLE => ("(idle)", Kind::Idle),
        Activity::COMPILING => ("(compiling)", Kind::Runtime),
        Activity::PROFILING => ("(profiling)", Kind::Runtime),
        Activity::LOOKING_UP => ("(method lookup)", Kind::Runtime),
        Activity::DEOPTIMISING => ("(deoptimising)", Kind::Runtime),
        Activity::CHECKING_INTERRUPTS => ("(interrupt check)", Kind::Runtime),
        Activity::CHANGING_SEGMENT => ("(changing stack segment)", Kind::Runtime),
        Activity::UNWINDING => ("(non-local return)", Kind::Runtime),
        Activity::REFLECTING => ("(context access)", Kind::Runtime),
        _ => ("(changing tier)", Kind::Runtime),
    };
    Level::Vm(name, kind)
}

fn tier_of(code: &Code) -> Kind {
    if code.is_optimised() { Kind::Optimised } else { Kind::Quick }
}
