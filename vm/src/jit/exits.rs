//! Leaving compiled code for the interpreter, and what the compiler learns from that.

use simoun_compiler::maps::{ActivationMap, ExitReason};
use simoun_compiler::{Lessons, Technique};
use simoun_image::bytecode::Instruction;
use simoun_image::shared::{Entry, RoutineId, Site};
use simoun_profiler::Event;

use super::Jit;
use crate::code::Code;
use crate::common::Transfer;

/// An exit costs about as much as this many sends that miss their cache.
const SENDS_PER_EXIT: usize = 16;

impl Jit<'_> {
    /// A guard of the top frame has failed.
    pub fn exit(&mut self, code: &Code, at: ActivationMap, reason: ExitReason) -> Transfer {
        *self.statistics.exits.entry(reason).or_default() += 1;
        self.profiling().explain(|explanations, view| explanations.note_exit(view, code, at, reason));
        self.profiling().mark(Event::Deoptimisation, |view| {
            format!("{reason:?} at {} of {}", at.pc, view.code.routine_name(view.heap, at.routine))
        });
        self.stack().convert_top();
        if reason == ExitReason::Stress {
            let exits = self.statistics.exits[&reason];
            self.code.shared().guards_until_stress.set(1 + exits.wrapping_mul(0x9E37_79B9) % 499);
        }
        if self.segments.top().stack().any(|oop| self.heap.follow(oop) != oop) {
            self.note_forwarder(SENDS_PER_EXIT);
        } else if reason.is_wrong_guess() && code.is_optimised() {
            self.record_feedback(at);
            if code.is_valid.get() {
                let failed = &mut self.code.tiers_mut(code.routine).failed_techniques;
                match reason {
                    ExitReason::Hoisted => failed.push(Technique::Hoisting),
                    ExitReason::Predicted => failed.push(Technique::Prediction),
                    _ => self.lessons_for(code.routine, at.routine, at.pc).wrong_guesses += 1,
                }
                let why =
                    format!("{reason:?} at {} of {}", at.pc, self.code.routine_name(self.heap, at.routine));
                self.invalidate(code, &why);
            }
        }
        Transfer::interpreting()
    }

    /// Meeting a forwarder is no wrong guess. But it stays in some slot until a collection, which is
    /// asked for once such meetings have cost about as much as one would.
    pub fn note_forwarder(&mut self, cost_in_sends: usize) {
        const BYTES_PER_SEND: usize = 32;
        self.compilations.forwarders_met += cost_in_sends;
        if self.compilations.forwarders_met * BYTES_PER_SEND > self.heap.old_bytes() {
            self.compilations.forwarders_met = 0;
            self.heap.request_collection();
        }
    }

    fn lessons_for(&mut self, root: RoutineId, routine: RoutineId, pc: u32) -> &mut Lessons {
        self.code.tiers_mut(root).lessons.entry((routine, pc)).or_default()
    }

    /// The interpreter is about to do a send that compiled code could not, and it records nothing.
    fn record_feedback(&mut self, at: ActivationMap) {
        let Some(&offset) = self.code.tiers(at.routine).sites.get(&at.pc) else { return };
        let method = self.heap.method(self.code.entry(at.routine).method.get());
        let decoded =
            method.and_then(|method| method.header.bytecode_set().decode(method.bytecodes, at.pc as usize));
        let Some((Instruction::Send { arguments, .. }, _)) = decoded else { return };
        let values: Vec<_> = self.segments.top().stack().map(|oop| self.heap.follow(oop)).collect();
        let Some(&[receiver, ref arguments @ ..]) =
            values.len().checked_sub(arguments + 1).map(|first| &values[first..])
        else {
            return;
        };
        let site: &Site = self.code.records.get(offset);
        if let [argument] = arguments {
            // Arithmetic that had never run need not be taken for arithmetic that overflows.
            if receiver.is_small()
                && argument.is_small()
                && !site.has_met_integers.get()
                && site.is_arithmetic.get()
            {
                return site.has_met_integers.set(true);
            }
            site.argument_tags.update(|tags| tags | 1 << argument.tag().0);
        }
        let class = self.heap.class_index(receiver);
        self.sends().note_receiver(offset, class);
    }

    /// The image's reflection keeps converting some frames, so their callees get frames of their own.
    pub fn stop_inlining_what_is_overexposed(&mut self) {
        for (code, safepoint) in std::mem::take(&mut self.segments.overexposed) {
            if let [.., caller, callee] = code.maps.activations(&safepoint)[..]
                && code.is_valid.get()
            {
                // Other code learns from a method, but each has its own blocks to give to a helper.
                let root = if self.code.entry(callee.routine).has(Entry::IS_BLOCK) {
                    code.routine
                } else {
                    caller.routine
                };
                self.lessons_for(root, caller.routine, caller.pc).needs_own_frame = true;
                self.invalidate(&code, "the image keeps asking for the contexts of its inlined activations");
            }
        }
    }
}
