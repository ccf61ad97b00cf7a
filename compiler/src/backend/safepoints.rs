//! Writes down where everything is at each point where the code can stop.

use simoun_image::shared::{Service, TRUE_OFFSET};

use super::allocate::{Allocator, Place};
use crate::ir::*;
use crate::maps::{self, ActivationMap, ExitReason, Location, Safepoint, SafepointKind, Span, VirtualObject};

fn span<T>(start: usize, table: &[T]) -> Span {
    Span { start: start as u32, end: table.len() as u32 }
}

impl Allocator<'_> {
    /// `live` is empty at an exit, which needs only the state. Answers the safepoint's index.
    pub fn record_safepoint(&mut self, op: Op, state: &State, live: &[Value]) -> usize {
        let kind = match op {
            Op::Guard { reason, .. } | Op::Exit(reason) => SafepointKind::Exit(reason),
            Op::Checked(_) => SafepointKind::Exit(ExitReason::Overflow),
            Op::Stress => SafepointKind::Exit(ExitReason::Stress),
            Op::Poll => SafepointKind::Poll,
            Op::Service(Service::WriteField) => SafepointKind::Call,
            _ => SafepointKind::Send,
        };
        let mut next = self.maps.locations.len() as u32;
        // A box that the state has twice must be made once, so it is listed as removed objects are.
        let mut shared = Arguments::new();
        for (index, &value) in state.values.iter().enumerate() {
            let is_unmade = matches!(self.graph[value].op, Op::Unmade(_));
            if is_unmade && !shared.contains(&value) && state.values[index + 1..].contains(&value) {
                shared.push(value);
            }
            let location = match shared.iter().position(|&each| each == value) {
                Some(position) => Location::Virtual((state.objects.len() + position) as u16),
                None => self.location(value, state),
            };
            self.maps.locations.push(location);
        }
        for &value in &shared {
            let location = self.location(value, state);
            self.maps.locations.push(location);
        }
        let mut take = |count: u32| {
            next += count;
            Span { start: next - count, end: next }
        };
        let (activations, virtuals, oops) =
            (self.maps.activations.len(), self.maps.virtuals.len(), self.maps.oops.len());
        for activation in &state.activations {
            self.maps.activations.push(ActivationMap {
                routine: activation.routine,
                pc: activation.pc,
                values: take(activation.count),
            });
        }
        for &(object, count) in &state.objects {
            let Op::Virtual(Shape { class, format, slots }) = self.graph[object].op else {
                unreachable!("it has been removed")
            };
            self.maps.virtuals.push(VirtualObject {
                class,
                format,
                slots: slots.into(),
                fields: take(count),
            });
        }
        for &value in &shared {
            let Op::Unmade(boxed) = self.graph[value].op else { unreachable!("only those are shared") };
            let Shape { class, format, slots } = boxed.shape();
            self.maps.virtuals.push(VirtualObject { class, format, slots: slots.into(), fields: take(1) });
        }
        for &value in live.iter().filter(|&&value| self.graph[value].representation == Representation::Oop) {
            let register = self.registers.of(value);
            self.maps.oops.extend(register.map(maps::Place::Register));
            if register.is_none_or(|register| !self.registers.is_dirty(register)) {
                let slot = self.slot(value);
                self.maps.oops.push(maps::Place::Frame(slot));
            }
        }
        let maps = &mut self.maps;
        let (activations, virtuals, oops) =
            (span(activations, &maps.activations), span(virtuals, &maps.virtuals), span(oops, &maps.oops));
        let is_variable = |&value: &Value| self.graph[value].op == Op::Variable;
        let has_variables = op.effect() == Effect::Calls
            && state.activations.len() == 1
            && state.values.iter().any(is_variable);
        maps.safepoints.push(Safepoint { offset: 0, kind, has_variables, activations, virtuals, oops });
        maps.safepoints.len() - 1
    }

    fn map_place(&mut self, value: Value) -> maps::Place {
        match self.place(value) {
            Place::Register(register) => maps::Place::Register(register),
            Place::Frame(slot) => maps::Place::Frame(slot),
            other => unreachable!("{other:?} is no place for a variable"),
        }
    }

    fn location(&mut self, value: Value, state: &State) -> Location {
        match (self.graph[value].op, &self.graph[value].arguments[..]) {
            (Op::Unmade(Boxed::Unsigned), &[bits]) => Location::Unsigned(self.map_place(bits)),
            (Op::Unmade(_), &[float]) => Location::Float(self.map_place(float)),
            (Op::Unmade(_), &[oop, float]) => {
                Location::OopOrFloat(self.map_place(oop), self.map_place(float))
            }
            (Op::Word(bits), _) => i32::try_from(bits).map_or_else(
                |_| {
                    self.maps.wide_immediates.push(bits as u64);
                    Location::WideImmediate(self.maps.wide_immediates.len() as u32 - 1)
                },
                Location::Immediate,
            ),
            (Op::Special(0) | Op::FrameSender, _) => Location::Nil,
            (Op::Special(offset), _) => Location::Boolean(offset == TRUE_OFFSET),
            (Op::Literal(index), _) => Location::Literal(index),
            (Op::OwnContext, _) => Location::FrameContext,
            (Op::NoContext, _) => Location::Absent,
            (Op::Virtual(_), _) => Location::Virtual(
                state.objects.iter().position(|&(each, _)| each == value).expect("the state lists it") as u16,
            ),
            _ => Location::Oop(self.map_place(value)),
        }
    }
}
