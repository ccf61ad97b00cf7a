//! Emits the instruction that was selected for each step: the plain ones and control flow here, and
//! the sequences in the files beside.
//!
//! Whatever is rare goes out of line, after the last block. A jump to a block that only jumps goes
//! straight to where that leads.

use dynasmrt::{DynamicLabel, dynasm};
use simoun_image::shared::Stub;
use simoun_image::{Dialect, frame};
use smallvec::SmallVec;

use super::convention;
use super::encode::*;
use super::instruction::{Bookkeeping, Instruction};
use crate::backend::{Lowered, Place, Step, allocation_budget};
use crate::ir::{Block, Graph, Origin, Table};
use crate::maps::{MachineCode, Maps, SourcePosition};
use crate::request::{Refusal, Request, Start};

type OutOfLine<'graph> = Box<dyn FnOnce(&mut Emitter<'graph>) + 'graph>;

pub struct Emitter<'graph> {
    pub code: Encoder,
    pub request: Request,
    pub dialect: Dialect,
    pub maps: Maps,
    pub frame_bytes: i32,
    pub checks_on_return: bool,
    origin: Origin,
    out_of_line: Vec<(DynamicLabel, Origin, OutOfLine<'graph>)>,
}

/// A graph, and what was selected for each of its nodes.
type Selected<'graph> = (&'graph Graph, &'graph Table<Option<Instruction>>);

/// Answers the code, and how much of it is instructions.
pub fn run(graph: &Graph, lowered: Lowered<Instruction>) -> Result<(MachineCode, usize), Refusal> {
    let Lowered { layout, steps, moves, instructions, slot_count, maps } = lowered;
    let is_frameless = matches!(graph.request.start, Start::FastPath(_));
    if is_frameless && slot_count > 0 {
        return Err(Refusal::NoFastPath);
    }
    let mut emitter = Emitter::new(graph.request, graph.dialect, graph.blocks.len());
    emitter.maps = maps;
    emitter.maps.share_stretches();
    emitter.maps.scopes.clone_from(&graph.scopes);
    emitter.frame_bytes = 8 * (slot_count as i32 - frame::CONTEXT as i32);
    emitter.checks_on_return = allocation_budget::checks_on_return(graph)?;
    let entry = convention::checked_entry(&mut emitter.code.asm);
    emitter.note_origin(Origin::default());
    emitter.prologue();

    let only_jumps = |block: Block| {
        block != Graph::ENTRY
            && steps[block].len() + moves[block].len() == 1
            && graph[block].successors.len() == 1
    };
    let destination = |block: Block| {
        std::iter::successors(Some(block), |&each| only_jumps(each).then(|| graph[each].successors[0]))
            .last()
            .unwrap_or(block)
    };
    let labels = Table((0..graph.blocks.len()).map(|_| emitter.code.label()).collect());
    let blocks: Vec<Block> = layout.iter().copied().filter(|&block| !only_jumps(block)).collect();
    for (index, &block) in blocks.iter().enumerate() {
        let successors = graph[block].successors.iter().map(|&to| destination(to));
        let targets: SmallVec<[_; 2]> =
            successors.map(|to| (labels[to], blocks.get(index + 1) == Some(&to))).collect();
        emitter.code.bind(labels[block]);
        emitter.block((graph, &instructions), &steps[block], &moves[block], &targets);
    }
    emitter.finish(entry, graph.parameter_count)
}

pub fn register(place: Place) -> u8 {
    let Place::Register(register) = place else { unreachable!("the pattern asked for a register") };
    register
}

pub fn immediate(place: Place) -> i32 {
    Encoder::immediate_of(place).expect("the pattern asked for an immediate")
}

impl<'graph> Emitter<'graph> {
    /// The count of blocks is a guide to how much room it will need.
    pub fn new(request: Request, dialect: Dialect, blocks: usize) -> Self {
        Emitter {
            code: Encoder::new(matches!(request.start, Start::FastPath(_)), blocks),
            request,
            dialect,
            maps: Maps::default(),
            frame_bytes: -8 * frame::CONTEXT as i32,
            checks_on_return: false,
            origin: Origin::default(),
            out_of_line: Vec::with_capacity(16),
        }
    }

    /// Answers the code, and how much of it is instructions.
    pub fn finish(mut self, entry: usize, parameter_count: usize) -> Result<(MachineCode, usize), Refusal> {
        while let Some((label, origin, emit)) = self.out_of_line.pop() {
            self.note_origin(origin);
            self.code.bind(label);
            emit(&mut self);
        }
        // A return address has to lie inside its code.
        dynasm!(self.code.asm; .arch x64; int3);

        let (instructions, mut maps) = (self.code.offset() - 1, self.maps);
        maps.safepoints.sort_unstable_by_key(|safepoint| safepoint.offset);
        let bytes = self.code.finish().ok_or_else(|| Refusal::Fault("a label is missing".to_owned()))?;
        Ok((MachineCode { bytes, entry, parameter_count, maps, listing: None }, instructions))
    }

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

    pub fn note_origin(&mut self, origin: Origin) {
        self.origin = origin;
        if self.maps.positions.last().is_none_or(|last| (last.scope, last.pc) != (origin.scope, origin.pc)) {
            self.maps.positions.push(SourcePosition {
                offset: self.code.offset() as u32,
                scope: origin.scope,
                pc: origin.pc,
            });
        }
    }

    pub fn mark_safepoint(&mut self, safepoint: Option<usize>) {
        self.maps.safepoints[safepoint.expect("the node has a state")].offset = self.code.offset() as u32;
    }

    /// `targets` has each successor's label, and whether it comes next.
    fn block(
        &mut self,
        selected: Selected,
        steps: &[Step],
        moves: &[Step],
        targets: &[(DynamicLabel, bool)],
    ) {
        let (body, last) = steps.split_at(steps.len() - 1);
        match (body, moves, targets) {
            ([body @ .., Step::Do { value, safepoint, .. }], [], &[(header, false)])
                if matches!(selected.1[*value], Some(Instruction::Bookkeeping(Bookkeeping::Poll))) =>
            {
                body.iter().for_each(|step| self.step(selected, step, targets));
                self.note_origin(selected.0[*value].origin);
                self.poll_and_jump(header, *safepoint);
            }
            _ => body.iter().chain(moves).chain(last).for_each(|step| self.step(selected, step, targets)),
        }
    }

    fn step(&mut self, (graph, instructions): Selected, step: &Step, targets: &[(DynamicLabel, bool)]) {
        let (value, result, operands, safepoint) = match *step {
            Step::Do { value, result, ref operands, safepoint } => (value, result, &operands[..], safepoint),
            Step::Move { to, from } => return self.code.store(self.code.located(to), from),
        };
        self.note_origin(graph[value].origin);
        match instructions[value].expect("only what was selected has a step") {
            Instruction::Nothing => {}
            Instruction::Mov => self.code.load(result, operands[0]),
            Instruction::Movzx(size) => self.code.movzx(size, result, self.code.located(operands[0])),
            Instruction::Movsx(size) => self.code.movsx(size, result, self.code.located(operands[0])),
            Instruction::Store(size) => {
                self.code.store_sized(size, self.code.located(operands[0]), operands[1])
            }
            Instruction::LoadSingle => {
                self.code.sse(Sse::Movss, result, self.code.located(operands[0]));
                self.code.sse(Sse::Cvtss2sd, result, Rm::Register(result));
            }
            Instruction::StoreSingle => {
                self.code.load(FLOAT_SCRATCH, operands[1]);
                self.code.sse(Sse::Cvtsd2ss, FLOAT_SCRATCH, Rm::Register(FLOAT_SCRATCH));
                self.code.sse(Sse::StoreMovss, FLOAT_SCRATCH, self.code.located(operands[0]));
            }
            Instruction::Lea => self.code.lea(result, self.code.located(operands[0])),
            Instruction::Arithmetic(alu) => self.arithmetic(alu, result, operands[0], operands[1]),
            Instruction::CheckedArithmetic(alu) => self.checked(alu, result, operands, safepoint),
            Instruction::Shift(shift) => {
                self.code.load(result, operands[0]);
                self.code.shift(shift, result, immediate(operands[1]) as u32 & 63);
            }
            Instruction::Cmov(holds) => self.select(holds, result, operands),
            Instruction::Scan(scan) => self.scan(scan, result, operands),
            Instruction::Float(sse) => {
                let right = self.code.rm(operands[1]);
                self.code.load(result, operands[0]);
                self.code.sse(sse, result, right);
            }
            Instruction::Guard(check, expected) => {
                let exit = self.later(move |this| this.stop(safepoint));
                self.check(check, operands, expected, exit);
            }
            Instruction::Branch(check) => {
                let (if_true, if_false) = (targets[0], targets[1]);
                let (expected, onward, other) =
                    if if_false.1 { (false, if_false, if_true) } else { (true, if_true, if_false) };
                self.check(check, operands, expected, other.0);
                self.jump_unless_next(onward);
            }
            Instruction::Jmp => self.jump_unless_next(targets[0]),
            Instruction::Ret => self.epilogue(operands[0]),
            Instruction::Stop => self.stop(safepoint),
            Instruction::Call(callee) => self.call(callee, operands, safepoint),
            Instruction::TailPrimitive(routine) => self.go_to_stub(Stub::Primitive, routine),
            Instruction::Number(which) => self.number(which, result, operands),
            Instruction::Object(which) => self.object(which, result, operands),
            Instruction::Bookkeeping(which) => self.bookkeeping(which, operands, safepoint),
        }
    }

    fn jump_unless_next(&mut self, (label, is_next): (DynamicLabel, bool)) {
        if !is_next {
            self.code.jump(label);
        }
    }
}
