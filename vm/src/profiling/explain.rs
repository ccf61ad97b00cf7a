//! Why is this method slow? Follows a few named methods, and their blocks, through the compiler.
//! Everything is put into words as it happens, because code and routines may be gone by the end.

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Write;

use rustc_hash::FxHashMap;
use simoun_compiler::maps::{ActivationMap, ExitReason};
use simoun_image::shared::{RoutineId, Site};

use super::Profiling;
use super::capture::Sample;
use crate::code::Code;
use crate::code::backend::disassemble;
use crate::common::Activity;

/// Of each method, the latest pieces of code and the first different events are kept.
const MAX_LISTINGS: usize = 64;
const MAX_EVENTS: usize = 200;

/// One machine instruction.
struct Line {
    offset: usize,
    text: String,
    /// The bytecode that it was made from.
    source: String,
    /// Where the explained method is meanwhile. `None` for the rest of a caller that has inlined it.
    pc: Option<u32>,
    ticks: u64,
}

/// A piece of code that is the method's, or that has the method inlined.
struct Listing {
    title: String,
    /// `None` once other code has taken its place.
    address: Option<usize>,
    is_valid: bool,
    decisions: Vec<String>,
    lines: Vec<Line>,
}

#[derive(Default)]
pub struct Explanation {
    name: String,
    /// Those of the routine that was seen last. A block is explained apart from its method.
    bytecodes: Vec<(u32, String)>,
    interpreted: FxHashMap<u32, u64>,
    listings: VecDeque<Listing>,
    /// Failed guards and invalidations, each with how often it came.
    events: BTreeMap<String, u64>,
}

pub struct Explanations {
    names: Vec<String>,
    /// By the name of the method and the first bytecodes of the routine, which tell its blocks apart.
    all: BTreeMap<(String, u32, Vec<u8>), Explanation>,
}

impl Explanations {
    pub fn new(names: Vec<String>) -> Explanations {
        Explanations { names, all: BTreeMap::new() }
    }

    /// `None` unless the routine is one of those asked about.
    fn of(&mut self, view: &Profiling, routine: RoutineId) -> Option<&mut Explanation> {
        let method = view.code.entry(routine).method.get();
        let name = view.heap.method_name(method);
        let bytes = self.names.contains(&name).then(|| view.heap.method(method))??.bytecodes.to_vec();
        let is_block = view.code.entry(routine).has(simoun_image::shared::Entry::IS_BLOCK);
        let key = (name, if is_block { view.code.entry(routine).start.get() } else { 0 }, bytes);
        if self.all.len() >= MAX_EVENTS && !self.all.contains_key(&key) {
            return None;
        }
        Some(self.all.entry(key).or_insert_with(|| Explanation {
            name: view.code.routine_name(view.heap, routine),
            bytecodes: view.bytecodes_of(routine),
            ..Explanation::default()
        }))
    }

    fn listings(&mut self) -> impl Iterator<Item = &mut Listing> {
        self.all.values_mut().flat_map(|each| &mut each.listings)
    }

    pub fn note_code(&mut self, view: &Profiling, code: &Code) {
        self.listings().for_each(|listing| _ = listing.address.take_if(|address| *address == code.start));
        for routine in routines_in(code) {
            if let Some(explanation) = self.of(view, routine) {
                if explanation.listings.len() == MAX_LISTINGS {
                    explanation.listings.pop_front();
                }
                explanation.listings.push_back(Listing::new(view, code, routine));
            }
        }
    }

    pub fn note_invalidation(&mut self, view: &Profiling, code: &Code, why: &str) {
        self.listings().filter(|it| it.address == Some(code.start)).for_each(|it| it.is_valid = false);
        self.note_event(view, code, || {
            format!("{} was thrown away: {why}", view.code.describe_code(view.heap, code))
        });
    }

    pub fn note_exit(&mut self, view: &Profiling, code: &Code, at: ActivationMap, reason: ExitReason) {
        self.note_event(view, code, || {
            let place = format!("{} at {}", view.code.routine_name(view.heap, at.routine), at.pc);
            format!(
                "{} left for the interpreter in {place}: {}",
                view.code.describe_code(view.heap, code),
                in_words(reason)
            )
        });
    }

    fn note_event(&mut self, view: &Profiling, code: &Code, event: impl Fn() -> String) {
        if !self.listings().any(|listing| listing.address == Some(code.start)) {
            return;
        }
        for routine in routines_in(code) {
            if let Some(Explanation { events, .. }) = self.of(view, routine)
                && (events.len() < MAX_EVENTS || events.contains_key(&event()))
            {
                *events.entry(event()).or_default() += 1;
            }
        }
    }

    pub fn note_sample(&mut self, view: &Profiling, sample: &Sample) {
        if let Some(address) = sample.generated {
            let Some(start) = view.code.zone.code_at(address).map(|code| code.start) else { return };
            for listing in self.listings().filter(|listing| listing.address == Some(start)) {
                if let Some(line) = listing.lines.iter_mut().rfind(|line| line.offset <= address - start) {
                    line.ticks += sample.weight;
                }
            }
        } else if let Some(routine) = sample.frames.first().map(|top| top.routine)
            && sample.activity == Activity::INTERPRETING
            && view.code.is_routine(routine)
            && let Some(explanation) = self.of(view, routine)
        {
            let pc = sample.pc.wrapping_sub(
                view.heap.method_header(view.code.entry(routine).method.get()).bytecodes_offset(),
            );
            // Just after a send or a return, the pc is still the other method's.
            let owner = explanation.bytecodes.iter().rfind(|&&(start, _)| start as usize <= pc);
            if let Some(&(start, _)) = owner.or(explanation.bytecodes.first()) {
                *explanation.interpreted.entry(start).or_default() += sample.weight;
            }
        }
    }

    pub fn clear_samples(&mut self) {
        self.all.values_mut().for_each(|each| each.interpreted.clear());
        self.listings().flat_map(|listing| &mut listing.lines).for_each(|line| line.ticks = 0);
    }

    pub fn report(mut self, view: &Profiling) -> String {
        let mut states = FxHashMap::default();
        for routine in view.code.routines.iter() {
            if let Some(explanation) = self.of(view, routine.id) {
                states.insert(std::ptr::from_ref(explanation), state_of(view, routine.id));
            }
        }
        let mut text = String::new();
        for name in self.names.iter().filter(|&name| !self.all.keys().any(|key| &key.0 == name)) {
            _ = writeln!(text, "== {name}: no method of this name was seen to run\n");
        }
        for explanation in self.all.values() {
            let (tier, megamorphic) =
                states.remove(&std::ptr::from_ref(explanation)).unwrap_or(("gone", Vec::new()));
            text += &explanation.report(tier, megamorphic);
        }
        text
    }
}

fn routines_in(code: &Code) -> Vec<RoutineId> {
    let mut routines: Vec<_> =
        code.maps.scopes.iter().map(|scope| scope.routine).chain([code.routine]).collect();
    routines.sort_unstable();
    routines.dedup();
    routines
}

/// The tier that a send to the routine runs in now, and the pcs of its megamorphic sends.
fn state_of(view: &Profiling, routine: RoutineId) -> (&'static str, Vec<u32>) {
    let code = view.code.zone.code_at(view.code.entry(routine).code.get());
    let tier = code.map_or("interpreted", |code| if code.is_optimised() { "optimised" } else { "quick" });
    let sites = view.code.tiers(routine).sites.iter();
    (
        tier,
        sites
            .filter(|&(_, &site)| view.code.records.get::<Site>(site).is_megamorphic.get())
            .map(|(&pc, _)| pc)
            .collect(),
    )
}

fn in_words(reason: ExitReason) -> &'static str {
    match reason {
        ExitReason::Unreached => "this path had never run",
        ExitReason::WrongClass => "an object was of another class than before",
        ExitReason::WrongBlock => "another block came than before",
        ExitReason::Overflow => "a SmallInteger overflowed",
        ExitReason::PrimitiveFailed => "a primitive's fast path did not apply",
        ExitReason::Predicted => "a guess that was made in front of the loop was wrong",
        ExitReason::Hoisted => "a check that was moved out of the loop failed",
        ExitReason::GuardedStore => "it stored into a read-only or watched object",
        ExitReason::NotBoolean => "a condition was not a Boolean",
        ExitReason::Forwarded => "become: had changed an object",
        ExitReason::Interpreted => "only the interpreter has this bytecode",
        ExitReason::Stress => "--stress=deopt",
    }
}

impl Listing {
    fn new(view: &Profiling, code: &Code, explained: RoutineId) -> Listing {
        let scopes = &code.maps.scopes;
        let names: Vec<_> =
            scopes.iter().map(|scope| view.code.routine_name(view.heap, scope.routine)).collect();
        let bytecodes: Vec<_> = scopes.iter().map(|scope| view.bytecodes_of(scope.routine)).collect();
        let source = |scope: u16, pc: u32| {
            let bytecode = bytecodes[usize::from(scope)].iter().rfind(|&&(start, _)| start <= pc);
            format!("{} {pc}: {}", names[usize::from(scope)], bytecode.map_or("", |(_, text)| text))
        };
        let pc_in_explained = |scope: u16, pc: u32| {
            std::iter::successors(Some((scope, pc)), |&(scope, _)| scopes[usize::from(scope)].caller)
                .find_map(|(scope, pc)| (scopes[usize::from(scope)].routine == explained).then_some(pc))
        };
        let first_pc =
            (code.routine == explained).then(|| bytecodes.first()?.first().map(|&(pc, _)| pc)).flatten();
        let line = |(offset, text)| match code.maps.position(offset) {
            Some(at) => Line {
                offset,
                text,
                source: source(at.scope, at.pc),
                pc: pc_in_explained(at.scope, at.pc),
                ticks: 0,
            },
            None => Line { offset, text, source: "entry".into(), pc: first_pc, ticks: 0 },
        };
        let decisions = code
            .decisions
            .iter()
            .filter(|it| pc_in_explained(it.scope, it.pc).is_some() || it.callee == Some(explained));
        let decisions = decisions.map(|it| {
            let callee = it
                .callee
                .map(|callee| format!(" -> {}", view.code.routine_name(view.heap, callee)))
                .unwrap_or_default();
            format!("{}{callee}: {}", source(it.scope, it.pc), it.outcome)
        });
        Listing {
            title: view.code.describe_code(view.heap, code),
            address: Some(code.start),
            is_valid: true,
            decisions: decisions.collect(),
            lines: disassemble(view.code.zone.instructions(code))
                .into_iter()
                .map(line)
                .filter(|line| line.pc.is_some())
                .collect(),
        }
    }

    fn ticks(&self) -> u64 {
        self.lines.iter().map(|line| line.ticks).sum()
    }

    fn report(&self) -> String {
        let fate = if self.is_valid { "" } else { ", thrown away" };
        let mut text = format!("\nIn {}: {} samples{fate}\n", self.title, self.ticks());
        self.decisions.iter().for_each(|decision| _ = writeln!(text, "  {decision}"));
        let mut last_source = "";
        for line in &self.lines {
            let is_new = std::mem::replace(&mut last_source, &line.source) != line.source;
            let source = if is_new { last_source } else { "" };
            let row =
                format!("{:>9} {:5x}  {:48} {source}", blank_if_zero(line.ticks), line.offset, line.text);
            _ = writeln!(text, "{}", row.trim_end());
        }
        text
    }
}

impl Explanation {
    fn report(&self, tier: &str, megamorphic: Vec<u32>) -> String {
        let mut compiled = FxHashMap::<Option<u32>, u64>::default();
        for line in self.listings.iter().flat_map(|listing| &listing.lines) {
            *compiled.entry(line.pc).or_default() += line.ticks;
        }
        let mut text = format!("== {}: {tier}\n\ninterpreted  compiled    pc\n", self.name);
        for (pc, bytecode) in &self.bytecodes {
            let [interpreted, compiled] = [self.interpreted.get(pc), compiled.get(&Some(*pc))]
                .map(|ticks| blank_if_zero(ticks.copied().unwrap_or(0)));
            let remark = if megamorphic.contains(pc) { "   <- megamorphic" } else { "" };
            _ = writeln!(text, "{interpreted:>11} {compiled:>9} {pc:5}  {bytecode}{remark}");
        }
        _ = writeln!(text, "\nDeoptimisations:{}", if self.events.is_empty() { " none" } else { "" });
        self.events.iter().for_each(|(event, count)| _ = writeln!(text, "{count:>9} x {event}"));
        // The code that took the most time comes first. Of the rest, only the latest is worth reading.
        let mut listings: Vec<_> =
            self.listings.iter().rev().enumerate().filter(|(age, it)| *age == 0 || it.ticks() > 0).collect();
        listings.sort_by_key(|(_, listing)| std::cmp::Reverse(listing.ticks()));
        listings.iter().for_each(|(_, listing)| text += &listing.report());
        text + "\n"
    }
}

fn blank_if_zero(ticks: u64) -> String {
    if ticks == 0 { String::new() } else { ticks.to_string() }
}
