//! When a routine, or a loop that is running, moves up a tier.

use simoun_compiler::{Request, Start, Tier};
use simoun_image::shared::{Entry, RoutineId};
use simoun_image::{Oop, frame};
use simoun_profiler::picking::{
    CROSSING_COST, INTERPRETED_HEAT, QUICK_HEAT, SAMPLED_FRAMES, TURN_COST, sample_cost,
};
use smallvec::SmallVec;

use super::{Compilations, Jit};
use crate::common::{JitMode, Transfer};
use crate::stack::{Frame, Position};

/// Turns of a picked routine's interpreted loops before one is worth entering in the middle.
const TURNS_BEFORE_ENTRY: u32 = 200;
/// A loop that has found no code looks again after this many turns.
const TURNS_BETWEEN_LOOKS: u32 = 50;
/// Quick code's heat under `--jit=eager`: just enough to gather some feedback.
const EAGER_HEAT: i32 = 12;
/// A routine whose optimised code has been thrown away this often stays in the quick tier.
const MAX_INVALIDATIONS: u32 = 40;

impl Compilations {
    /// An interpreted loop has turned. Answers whether it should call `Jit::enter_loop`.
    #[inline(always)]
    pub fn count_turn(&mut self, entry: &Entry) -> bool {
        if entry.has(Entry::IS_PICKED) {
            self.turns_to_skip = self.turns_to_skip.saturating_sub(1);
            self.turns_to_skip == 0
        } else {
            entry.heat.update(|heat| heat - TURN_COST);
            entry.heat.get() < 0
        }
    }
}

impl Jit<'_> {
    pub(super) fn may_compile(&self, id: RoutineId) -> bool {
        let pinned = &self.compilations.options.interpreted;
        self.compilations.options.jit != JitMode::Off
            && !self.code.entry(id).has(Entry::IS_MALFORMED | Entry::IS_RETIRED | Entry::HAS_SHORT_RECEIVERS)
            && (pinned.is_empty() || !pinned.contains(&self.code.routine_name(self.heap, id)))
    }

    /// Tops up the heat of quick code. Each invalidation makes it gather feedback for longer.
    pub(super) fn reheat(&mut self, id: RoutineId) {
        let heat = match self.compilations.options.jit {
            JitMode::Eager => EAGER_HEAT,
            JitMode::On => QUICK_HEAT,
            JitMode::Quick | JitMode::Off => i32::MAX,
        };
        let activations = self.code.entry(id).activations.get();
        if self.code.tiers(id).activations_before != activations {
            self.code.tiers_mut(id).activations_before = activations;
        }
        let patience = 1 << (self.code.tiers(id).invalidations / 3).min(8);
        self.code.entry(id).heat.set(heat.saturating_mul(patience));
    }

    fn pick(&mut self, id: RoutineId, why: &'static str) {
        self.reheat(id);
        if !self.may_compile(id) {
            return;
        }
        if self.can_afford_quick_code() || self.has_run_once(id) {
            self.code.entry(id).set(Entry::IS_PICKED, true);
            self.compile_if_called_again(id, why);
        } else {
            self.code.entry(id).heat.set(INTERPRETED_HEAT);
        }
    }

    pub(super) fn has_run_once(&self, id: RoutineId) -> bool {
        self.code.entry(id).interpretations.get() == 1 && self.compilations.options.jit != JitMode::Eager
    }

    /// Code that starts at the top is of no use to the one activation of a do-it or a main loop.
    fn compile_if_called_again(&mut self, id: RoutineId, why: &'static str) {
        if self.code.entry(id).code.get() == 0 && !self.has_run_once(id) {
            self.compile(Request { routine: id, tier: Tier::Quick, start: Start::Activation }, why);
        }
    }

    pub fn compile_if_eager(&mut self, id: RoutineId) {
        if self.compilations.options.jit == JitMode::Eager && !self.code.entry(id).has(Entry::IS_PICKED) {
            self.pick(id, "--jit=eager");
        }
    }

    /// Takes heat from an interpreted routine. Answers whether that has picked it.
    #[inline]
    fn charge(&mut self, id: RoutineId, cost: i32, why: &'static str) -> bool {
        let entry = self.code.entry(id);
        if entry.has(Entry::IS_PICKED) {
            self.compile_if_called_again(id, why);
            return false;
        }
        entry.heat.set(entry.heat.get() - cost);
        let is_spent = entry.heat.get() < 0;
        if is_spent {
            self.pick(id, why);
        }
        is_spent && self.code.entry(id).has(Entry::IS_PICKED)
    }

    pub fn take_sample(&mut self) {
        self.statistics.samples += 1;
        if std::mem::take(&mut self.compilations.wants_recheck) {
            self.recheck_lookups_now(None);
        }
        let frames: SmallVec<[Frame; SAMPLED_FRAMES]> = self
            .segments
            .top_of(self.segments.active)
            .into_iter()
            .flat_map(Frame::and_callers)
            .take(SAMPLED_FRAMES)
            .collect();
        let mut found_cold = false;
        for (depth, &frame) in frames.iter().enumerate() {
            let id = frame.routine(self.code);
            if !self.code.entry(id).has(Entry::IS_PICKED) {
                found_cold |= depth == 0;
                self.statistics.picked_by_samples +=
                    u64::from(self.charge(id, sample_cost(depth, true), "samples"));
            } else if self.segments.is_interpreted(frame) {
                self.compile_if_called_again(id, "samples");
            } else {
                self.code.entry(id).heat.update(|heat| heat.saturating_sub(sample_cost(depth, false)).max(0));
            }
        }
        if let Some(interval) = self.compilations.rate.note(found_cold) {
            self.compilations.events.set_sample_interval(Some(interval));
        }
    }

    pub fn note_crossing(&mut self, interpreted: RoutineId, why: &'static str) {
        self.statistics.crossings += 1;
        self.statistics.picked_by_crossings += u64::from(self.charge(interpreted, CROSSING_COST, why));
    }

    /// The top frame is calling compiled code.
    pub fn note_crossing_into_compiled_code(&mut self) {
        if self.segments.is_interpreted(self.segments.top()) {
            self.note_crossing(self.segments.top().routine(self.code), "it keeps calling compiled code");
        }
    }

    /// Compiled code has caused the top frame, which is interpreted, to run.
    pub fn note_crossing_into_interpreter(&mut self) {
        self.note_crossing(self.segments.top().routine(self.code), "compiled code keeps calling it");
    }

    fn may_optimise(&self, id: RoutineId) -> bool {
        matches!(self.compilations.options.jit, JitMode::On | JitMode::Eager)
            && self.code.tiers(id).invalidations < MAX_INVALIDATIONS
    }

    /// The top frame is interpreted, and at the head of a loop. Its routine is picked, or out of heat.
    pub fn enter_loop(&mut self) -> Transfer {
        let (top, id) = (self.segments.top(), self.segments.top().routine(self.code));
        if self.charge(id, 0, "its loops keep running") && self.has_run_once(id) {
            self.code.tiers_mut(id).interpreted_turns = TURNS_BEFORE_ENTRY;
        }
        if !self.code.entry(id).has(Entry::IS_PICKED) {
            return Transfer::interpreting();
        }
        let pc = Position::of(top.fp).pc
            - self.heap.method_header(self.code.entry(id).method.get()).bytecodes_offset();
        let (start, is_eager) = (Start::Loop(pc as u32), self.compilations.options.jit == JitMode::Eager);
        // The image may have left more on the stack than the bytecodes account for.
        self.check_receiver(id, top.fp.at(frame::RECEIVER).oop());
        if self.code.routine(id).body.depth_at(pc) != Some(top.depth())
            || self.code.entry(id).has(Entry::HAS_SHORT_RECEIVERS)
        {
            return Transfer::interpreting();
        }
        let tiers = self.code.tiers_mut(id);
        if tiers.best(start).is_none() && (is_eager || tiers.interpreted_turns >= TURNS_BEFORE_ENTRY) {
            tiers.interpreted_turns = 0;
            self.compile(Request { routine: id, tier: Tier::Quick, start }, "its loop keeps running");
        }
        let Some(entry) = self.code.tiers(id).best(start).map(|code| code.entry) else {
            self.compilations.turns_to_skip = TURNS_BETWEEN_LOOKS;
            self.code.tiers_mut(id).interpreted_turns += TURNS_BETWEEN_LOOKS;
            return Transfer::interpreting();
        };

        self.statistics.loop_entries += 1;
        let (context, header) =
            (top.context(), [frame::CLOSURE, frame::RECEIVER].map(|field| top.fp.at(field).oop()));
        let parameters: SmallVec<[Oop; 16]> = header.into_iter().chain(top.stack()).collect();
        self.segments.replace_frame_with_send(top, &parameters);
        let frame =
            Frame { fp: self.segments.sp().at(-1), resume: self.segments.sp().at(-1 + frame::CONTEXT) };
        frame.fp.at(frame::CALLER).set(self.segments.fp().0);
        frame.fp.at(frame::CONTEXT).set(context.map_or(0, |context| context.bits() as usize));
        if let Some(context) = context {
            self.heap.store(context, simoun_image::layout::context::SENDER, frame.as_sender());
        }
        self.segments.set_top(frame);
        Transfer::jumping(entry, self.code.records.address_of(id.0))
    }

    /// The quick code of the top frame has run out of heat, at `pc`.
    pub fn note_hot(&mut self, id: RoutineId, pc: u32) -> Transfer {
        let activations =
            self.code.entry(id).activations.get().wrapping_sub(self.code.tiers(id).activations_before);
        self.reheat(id);
        if !self.may_optimise(id) {
            self.code.entry(id).heat.set(i32::MAX);
            return self.stack().proceed();
        }
        let request = |start| Request { routine: id, tier: Tier::Optimised, start };
        let can_afford = self.can_afford_optimising();
        if activations > 0 && can_afford {
            self.compile(request(Start::Activation), "its quick code is hot");
        }
        // With few activations to its heat, a routine will not soon get to its new code by returning.
        let is_loop = self.code.routine(id).body.loops.iter().any(|&(header, _)| header == pc as usize);
        if is_loop && activations <= 1 && can_afford {
            self.compile(request(Start::Loop(pc)), "its loop is hot");
        }
        if is_loop && self.code.tiers(id).code(request(Start::Loop(pc))).is_some() {
            self.stack().convert_top();
            return self.enter_loop();
        }
        self.stack().proceed()
    }
}
