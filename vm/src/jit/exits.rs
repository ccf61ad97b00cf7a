//! Compiled code calling the VM other than by a send: polls, failed guards and services.

use simoun_compiler::Lessons;
use simoun_compiler::maps::{ActivationMap, ExitReason, Safepoint, SafepointKind};
use simoun_image::bytecode::Instruction;
use simoun_image::shared::{Entry, RoutineId, Service, Site};

use super::Code;
use crate::Vm;
use crate::transfer::Transfer;

/// How often reflection may take apart one piece of code's inlined frames before that is not done
/// to it again.
const TOLERATED_CONVERSIONS: u32 = 30;

/// An exit costs about as much as this many sends that miss their cache.
const SENDS_PER_EXIT: usize = 16;

impl Vm {
    /// The top frame has stopped at a poll or an exit, and its registers are saved.
    pub(super) fn stop_at_safepoint(&mut self) -> Transfer {
        let (code, &safepoint) = self.safepoint_of(self.top()).expect("only compiled frames poll");
        let code = code.clone();
        let innermost = *code.maps.activations(&safepoint).last().expect("a safepoint has an activation");
        let transfer = match safepoint.kind {
            SafepointKind::Exit(reason) => return self.exit(&code, innermost, reason),
            SafepointKind::Hot => self.note_hot(code.routine, innermost.pc),
            _ => self.check_interrupts(true),
        };
        let is_still_polling =
            || self.safepoint_of(self.top()).is_some_and(|(_, now)| now.kind == safepoint.kind);
        if transfer.target == Transfer::RETURN && is_still_polling() {
            return Transfer::jumping(self.jit.stubs.restore_registers, self.side.address_of(code.routine.0));
        }
        transfer
    }

    fn exit(&mut self, code: &Code, at: ActivationMap, reason: ExitReason) -> Transfer {
        *self.statistics.exits.entry(reason).or_default() += 1;
        self.explain(|explanations, vm| explanations.note_exit(vm, code, at, reason));
        self.convert(self.top());
        if reason == ExitReason::Stress {
            let exits = self.statistics.exits[&reason];
            self.heap.shared().guards_until_stress.set(1 + exits.wrapping_mul(0x9E37_79B9) % 499);
        }
        if self.top().stack().any(|oop| self.heap.follow(oop) != oop) {
            self.note_forwarder(SENDS_PER_EXIT);
        } else if reason.is_wrong_guess() && code.is_optimised() {
            self.record_feedback(at);
            if code.is_valid.get() {
                match reason {
                    ExitReason::Hoisted => self.routine_mut(code.routine).tiers.hoisting_failed = true,
                    _ => self.lessons_for(code.routine, at.routine, at.pc).wrong_guesses += 1,
                }
                let why = format!("{reason:?} at {} of {}", at.pc, self.routine_name(at.routine));
                self.invalidate(code, &why);
            }
        }
        Transfer::interpreting()
    }

    /// Meeting a forwarder is no wrong guess. But it stays in some slot until a collection, which is
    /// asked for once such meetings have cost about as much as one would.
    pub(crate) fn note_forwarder(&mut self, cost_in_sends: usize) {
        const BYTES_PER_SEND: usize = 32;
        self.forwarders_met += cost_in_sends;
        if self.forwarders_met * BYTES_PER_SEND > self.heap.old_bytes() {
            self.forwarders_met = 0;
            self.heap.request_full_collection();
        }
    }

    fn lessons_for(&mut self, root: RoutineId, routine: RoutineId, pc: u32) -> &mut Lessons {
        self.routine_mut(root).tiers.lessons.entry((routine, pc)).or_default()
    }

    /// The interpreter is about to do a send that compiled code could not, and it records nothing.
    fn record_feedback(&mut self, at: ActivationMap) {
        let Some(&offset) = self.routine(at.routine).sites.get(&at.pc) else { return };
        let method = self.heap.method(self.entry(at.routine).method.get());
        let decoded =
            method.and_then(|method| method.header.bytecode_set().decode(method.bytecodes, at.pc as usize));
        let Some((Instruction::Send { arguments, .. }, _)) = decoded else { return };
        let values: Vec<_> = self.top().stack().map(|oop| self.heap.follow(oop)).collect();
        let Some(&[receiver, ref arguments @ ..]) =
            values.len().checked_sub(arguments + 1).map(|first| &values[first..])
        else {
            return;
        };
        let site: &Site = self.side.at(offset);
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
        self.note_receiver(offset, self.heap.class_index(receiver));
    }

    /// The image's reflection has converted a frame of `code`.
    pub(crate) fn note_conversion(&mut self, code: &Code, safepoint: &Safepoint) {
        self.statistics.conversions += 1;
        let [.., caller, callee] = code.maps.activations(safepoint)[..] else { return };
        code.conversions.update(|count| count + 1);
        if code.conversions.get() > TOLERATED_CONVERSIONS && code.is_valid.get() {
            // Other code learns from a method, but each has its own blocks to give to a helper.
            let root =
                if self.entry(callee.routine).has(Entry::IS_BLOCK) { code.routine } else { caller.routine };
            self.lessons_for(root, caller.routine, caller.pc).needs_own_frame = true;
            self.invalidate(code, "the image keeps asking for the contexts of its inlined activations");
        }
    }

    pub(super) fn serve(&mut self, service: Service) -> Transfer {
        let pushed = self.sp();
        let value = |depth: isize| pushed.at(1 + depth).oop();
        let index = |depth| value(depth).untagged() as usize;
        match service {
            Service::NonLocalReturn => {
                self.non_local_return(self.heap.follow(value(1)), self.heap.follow(value(0)))
            }
            Service::ReadField => Transfer::returning(self.read_field(self.heap.follow(value(1)), index(0))),
            Service::WriteField => {
                self.write_field(self.heap.follow(value(2)), index(1), self.heap.follow(value(0)), None)
            }
        }
    }
}
