//! Emits the allocated steps: frames, calls and control flow here, the rest in the files beside.
//!
//! Whatever is rare goes out of line, after the last block. A jump to a block that only jumps goes
//! straight to where that leads.

use std::mem::offset_of;

use dynasmrt::{DynamicLabel, DynasmApi, dynasm};
use simoun_image::shared::{Entry, Link, RoutineId, Site, Stub};
use simoun_image::{Oop, frame, shared_offset};

use super::allocate::{Allocated, Place, Step};
use super::convention;
use super::encode::*;
use super::patterns::Form;
use crate::ir::*;
use crate::maps::{Maps, SourcePosition};
use crate::{MachineCode, Refusal, Start};

type OutOfLine<'graph> = Box<dyn FnOnce(&mut Emitter<'graph>) + 'graph>;

pub struct Emitter<'graph> {
    pub code: Encoder,
    pub graph: &'graph Graph,
    maps: Maps,
    frame_bytes: i32,
    checks_on_return: bool,
    origin: Origin,
    out_of_line: Vec<(DynamicLabel, Origin, OutOfLine<'graph>)>,
}

/// Answers the code, and how much of it is instructions.
pub fn run(graph: &Graph, layout: &[Block], allocated: Allocated) -> Result<(MachineCode, usize), Refusal> {
    let Allocated { steps, slot_count, maps } = allocated;
    let is_frameless = matches!(graph.request.start, Start::FastPath(_));
    if is_frameless && slot_count > 0 {
        return Err(Refusal::NoFastPath);
    }
    let frame_bytes = 8 * (slot_count as i32 - frame::CONTEXT as i32);
    let mut emitter = Emitter {
        code: Encoder::new(is_frameless),
        graph,
        maps,
        frame_bytes,
        checks_on_return: crate::allocation_budget::checks_on_return(graph)?,
        origin: Origin::default(),
        out_of_line: Vec::new(),
    };
    let entry = emitter.prologue();

    let only_jumps =
        |block: Block| block != Graph::ENTRY && steps[block].len() == 1 && graph[block].successors.len() == 1;
    let destination = |block: Block| {
        std::iter::successors(Some(block), |&each| only_jumps(each).then(|| graph[each].successors[0]))
            .last()
            .unwrap_or(block)
    };
    let labels = Table((0..graph.blocks.len()).map(|_| emitter.code.label()).collect());
    let blocks: Vec<Block> = layout.iter().copied().filter(|&block| !only_jumps(block)).collect();
    for (index, &block) in blocks.iter().enumerate() {
        let successors: Vec<_> = graph[block].successors.iter().map(|&to| destination(to)).collect();
        let targets: Vec<_> =
            successors.iter().map(|to| (labels[*to], blocks.get(index + 1) == Some(to))).collect();
        emitter.code.bind(labels[block]);
        emitter.block(&steps[block], &targets);
    }
    while let Some((label, origin, emit)) = emitter.out_of_line.pop() {
        emitter.note_origin(origin);
        emitter.code.bind(label);
        emit(&mut emitter);
    }
    // A return address has to lie inside its code.
    dynasm!(emitter.code.asm; .arch x64; int3);

    let (instructions, mut maps) = (emitter.code.offset() - 1, emitter.maps);
    maps.safepoints.sort_unstable_by_key(|safepoint| safepoint.offset);
    maps.scopes.clone_from(&graph.scopes);
    let bytes = emitter.code.finish().ok_or_else(|| Refusal::Fault("a label is missing".to_owned()))?;
    Ok((
        MachineCode { bytes, entry, parameter_count: graph.parameter_count, maps, listing: None },
        instructions,
    ))
}

pub fn register(place: Place) -> u8 {
    let Place::Register(register) = place else { unreachable!("the pattern asked for a register") };
    register
}

impl<'graph> Emitter<'graph> {
    /// Answers the label of code that will be emitted out of line.
    pub fn later(&mut self, emit: impl FnOnce(&mut Emitter<'graph>) + 'graph) -> DynamicLabel {
        let label = self.code.label();
        self.out_of_line.push((label, self.origin, Box::new(emit)));
        label
    }

    /// If the condition holds, runs something out of line and comes back to the label answered,
    /// which the caller has to bind.
    pub fn rarely(
        &mut self,
        condition: Condition,
        emit: impl FnOnce(&mut Emitter<'graph>) + 'graph,
    ) -> DynamicLabel {
        let back = self.code.label();
        let away = self.later(move |this| {
            emit(this);
            this.code.jump(back);
        });
        self.code.jump_if(condition, away);
        back
    }

    /// As `rarely`, coming back to right here.
    pub fn detour(&mut self, condition: Condition, emit: impl FnOnce(&mut Emitter<'graph>) + 'graph) {
        let back = self.rarely(condition, emit);
        self.code.bind(back);
    }

    fn note_origin(&mut self, origin: Origin) {
        self.origin = origin;
        if self.maps.positions.last().is_none_or(|last| (last.scope, last.pc) != (origin.scope, origin.pc)) {
            self.maps.positions.push(SourcePosition {
                offset: self.code.offset() as u32,
                scope: origin.scope,
                pc: origin.pc,
            });
        }
    }

    fn mark_safepoint(&mut self, safepoint: Option<usize>) {
        self.maps.safepoints[safepoint.expect("the node has a state")].offset = self.code.offset() as u32;
    }

    pub fn stop(&mut self, safepoint: Option<usize>) {
        self.code.call(at(NIL, Stub::Stop.offset()));
        self.mark_safepoint(safepoint);
    }

    fn go_to_stub(&mut self, stub: Stub, routine: RoutineId) {
        self.code.lea(RCX, at(NIL, routine.0));
        self.code.op(Size::Half, &[0xFF], 4, at(NIL, stub.offset()));
    }

    fn compare_with_stack_limit(&mut self) {
        dynasm!(self.code.asm; .arch x64; cmp sp, [BYTE r15 + shared_offset!(stack_limit) as i8]);
    }

    /// Always the long form, so that invalidating the code can overwrite it.
    fn reset_stack_pointer(&mut self) {
        dynasm!(self.code.asm; .arch x64; lea rsp, [DWORD rbp - self.frame_bytes]);
    }

    fn prologue(&mut self) -> usize {
        let (entry, routine) = (convention::checked_entry(&mut self.code.asm), self.graph.request.routine);
        self.note_origin(Origin::default());
        match self.graph.request.start {
            Start::Activation => {
                let interpret = self.later(move |this| this.go_to_stub(Stub::Interpret, routine));
                self.compare_with_stack_limit();
                self.code.jump_if(Condition::BelowOrEqual, interpret);
                dynasm!(self.code.asm; .arch x64; push rbp; mov rbp, rsp; push BYTE 0);
                if self.frame_bytes > 8 {
                    self.code.alu_immediate(Alu::Sub, Size::Word, Rm::Register(RSP), self.frame_bytes - 8);
                }
            }
            Start::Loop(_) => self.reset_stack_pointer(),
            Start::FastPath(_) => {}
        }
        entry
    }

    /// `targets` has each successor's label, and whether it comes next.
    fn block(&mut self, steps: &[Step], targets: &[(DynamicLabel, bool)]) {
        match (steps, targets) {
            // A loop's interrupt check can be its backward jump too.
            ([body @ .., Step::Do { value: poll, safepoint, .. }, _], &[(header, false)])
                if self.graph[*poll].op == Op::Poll =>
            {
                body.iter().for_each(|step| self.step(step, targets));
                self.note_origin(self.graph[*poll].origin);
                self.compare_with_stack_limit();
                self.code.jump_if(Condition::Above, header);
                self.stop(*safepoint);
                self.code.jump(header);
            }
            _ => steps.iter().for_each(|step| self.step(step, targets)),
        }
    }

    fn step(&mut self, step: &Step, targets: &[(DynamicLabel, bool)]) {
        let (value, form, result, operands, safepoint) = match *step {
            Step::Do { value, form, result, ref operands, safepoint } => {
                (value, form, result, &operands[..], safepoint)
            }
            Step::Move { to, from } => {
                let to = self.code.rm(to);
                return self.code.store(to, from);
            }
        };
        self.note_origin(self.graph[value].origin);
        match self.graph[value].op {
            _ if form == Form::Lea => {
                let address = self.code.rm(operands[0]);
                self.code.lea(result, address);
            }
            Op::Jump => self.jump_unless_next(targets[0]),
            Op::Branch(test) => {
                let (if_true, if_false) = (targets[0], targets[1]);
                let (expected, onward, other) =
                    if if_false.1 { (false, if_false, if_true) } else { (true, if_true, if_false) };
                self.test(test, operands, expected, other.0);
                self.jump_unless_next(onward);
            }
            Op::Guard { test, expected, .. } => {
                let exit = self.later(move |this| this.stop(safepoint));
                self.test(test, operands, expected, exit);
            }
            Op::Exit(_) => self.stop(safepoint),
            Op::Return => {
                self.code.load(RAX, operands[0]);
                if !self.code.is_frameless {
                    dynasm!(self.code.asm; .arch x64; leave);
                }
                if self.checks_on_return {
                    let collect = self.later(|this| {
                        dynasm!(this.code.asm; .arch x64; jmp QWORD [r15 + Stub::CollectAndReturn.offset()])
                    });
                    self.code.load_rm(SCRATCH, at(NIL, shared_offset!(eden_top)));
                    self.code.alu(Alu::Cmp, SCRATCH, at(NIL, shared_offset!(eden_limit)));
                    self.code.jump_if(Condition::AboveOrEqual, collect);
                }
                dynasm!(self.code.asm; .arch x64; ret);
            }
            Op::TailPrimitive(routine) => self.go_to_stub(Stub::Primitive, routine),
            op @ (Op::Send(_) | Op::Call(_) | Op::Service(_)) => self.call(op, operands, safepoint),
            op @ (Op::Poll | Op::Heat(_) | Op::Stress | Op::Count(_) | Op::Mark(_) | Op::MarkTag(_)) => {
                self.bookkeeping(op, operands, safepoint)
            }
            Op::Checked(binary) => self.checked(binary, result, operands, safepoint),
            op @ (Op::Binary(_)
            | Op::Float(_)
            | Op::SquareRoot
            | Op::IntegerToFloat
            | Op::Truncate
            | Op::Box(_)
            | Op::Unbox
            | Op::ImmediateFloat
            | Op::UnboxUnsigned) => {
                self.number(op, result, operands);
            }
            op => self.object(op, result, operands),
        }
    }

    fn jump_unless_next(&mut self, (label, is_next): (DynamicLabel, bool)) {
        if !is_next {
            self.code.jump(label);
        }
    }

    fn call(&mut self, op: Op, operands: &[Place], safepoint: Option<usize>) {
        operands.iter().for_each(|&operand| self.code.push(operand));
        let through = match op {
            Op::Send(site) => {
                self.code.load(RDX, operands[0]);
                self.code.lea(RCX, at(NIL, site));
                at(RCX, offset_of!(Site, dispatch) as i32)
            }
            Op::Call(routine) => {
                self.code.lea(RCX, at(NIL, routine.0));
                at(RCX, offset_of!(Link, target) as i32)
            }
            Op::Service(service) => {
                self.code.load_word(RCX, service as i64);
                at(NIL, Stub::Service.offset())
            }
            _ => unreachable!("{op:?} is no call"),
        };
        self.code.call(through);
        self.mark_safepoint(safepoint);
        self.reset_stack_pointer();
    }

    fn bookkeeping(&mut self, op: Op, operands: &[Place], safepoint: Option<usize>) {
        let stop = move |this: &mut Self| this.stop(safepoint);
        match op {
            Op::Poll => {
                self.compare_with_stack_limit();
                self.detour(Condition::BelowOrEqual, stop);
            }
            Op::Heat(routine) => {
                self.code.alu_immediate(
                    Alu::Sub,
                    Size::Half,
                    at(NIL, routine.0 + offset_of!(Entry, heat) as i32),
                    1,
                );
                self.detour(Condition::Sign, stop);
            }
            Op::Stress => {
                self.code.alu_immediate(
                    Alu::Sub,
                    Size::Word,
                    at(NIL, shared_offset!(guards_until_stress)),
                    1,
                );
                self.detour(Condition::LessOrEqual, stop);
            }
            Op::Count(offset) => self.code.op(Size::Half, &[0xFF], 0, at(NIL, offset)),
            Op::Mark(offset) => self.code.store_immediate(Size::Byte, at(NIL, offset), 1),
            Op::MarkTag(offset) => {
                self.code.copy(SCRATCH, register(operands[0]));
                dynasm!(self.code.asm; .arch x64
                    ; and r11d, BYTE Oop::TAG_MASK as i8
                    ; xor r10d, r10d
                    ; bts r10d, r11d
                    ; or BYTE [r15 + offset], r10b
                );
            }
            _ => unreachable!("{op:?} keeps no books"),
        }
    }
}
