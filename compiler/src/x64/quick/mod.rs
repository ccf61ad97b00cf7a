//! Quick code, straight from the bytecodes: each becomes a few fixed instructions. The code assumes
//! nothing, and records in its sites and branch counts what it meets.
//!
//! Making it has to cost little more than interpreting the method a few times, and keeping it little
//! memory. So there is no graph and no register allocation, and all its maps share one list of places.

mod arithmetic;
mod closures;
mod control;
mod sends;
mod stack;
mod variables;

use std::mem::offset_of;
use std::rc::Rc;

use dynasmrt::DynamicLabel;
use simoun_image::bytecode::{Body, Instruction};
use simoun_image::frame::UNCHECKED_FRAME_ALLOCATION;
use simoun_image::shared::Entry;
use simoun_image::{Method, MethodHeader, Oop, shared_offset};

use self::stack::Stack;
use super::emit::Emitter;
use super::encode::*;
use super::instruction::Bookkeeping;
use super::{convention, with_listing};
use crate::Program;
use crate::backend::{Place, allocation_budget};
use crate::ir::Origin;
use crate::maps::{ExitReason, MachineCode, SafepointKind, Scope};
use crate::request::{Refusal, Request, Start};

/// A bytecode that can run.
#[derive(Clone, Copy)]
struct Bytecode {
    instruction: Instruction,
    pc: usize,
    /// Where it ends, and where the activation goes on. A closure's own bytecodes lie between the two.
    end: usize,
    next_pc: usize,
    /// Set if anything but the bytecode before it leads here.
    label: Option<DynamicLabel>,
}

struct Translator<'program> {
    program: &'program mut dyn Program,
    out: Emitter<'static>,
    entry: &'program Entry,
    header: MethodHeader,
    body: Rc<Body>,
    bytecodes: Vec<Bytecode>,
    /// The position of the one that is being translated.
    current: usize,
    stack: Stack,
    literals: Vec<Oop>,
    /// The subroutine that makes the frame's context, and how many arguments that context keeps.
    marriage: Option<(DynamicLabel, usize)>,
}

/// Answers the code, and the literals that go after it.
pub fn translate(
    program: &mut dyn Program,
    request: Request,
    wants_listing: bool,
) -> Result<(MachineCode, Vec<Oop>), Refusal> {
    let (records, body) = (program.records().clone(), program.body(request.routine));
    let (entry, heap) = (records.entry(request.routine), program.heap());
    let method = heap.method(entry.method.get()).expect("a routine has a method");
    let mut out = Emitter::new(request, heap.dialect, body.instruction_count());
    let (bytecodes, header) = (decode(&method, &body, request.start, &mut out.code), method.header);
    out.maps.scopes.push(Scope { routine: request.routine, caller: None });
    let stack = Stack::new(entry, &body, request.start, &bytecodes);
    stack.describe(&body, &mut out.maps);
    // Holding the method as a literal is what ties the code's life and validity to it.
    let literals = vec![entry.method.get()];
    let mut translator = Translator {
        program,
        out,
        entry,
        header,
        body,
        bytecodes,
        current: 0,
        stack,
        literals,
        marriage: None,
    };
    translator.out.checks_on_return =
        allocation_budget::exceeds(UNCHECKED_FRAME_ALLOCATION, translator.most_bytes())?;
    // Each may have a literal of its own.
    if translator.bytecodes.len() > u16::MAX.into() {
        return Err(Refusal::TooLarge);
    }

    let offset = convention::checked_entry(&mut translator.out.code.asm);
    translator.enter(request.start);
    while translator.current < translator.bytecodes.len() {
        translator.translate_bytecode();
    }
    let Translator { out, stack, literals, .. } = translator;
    Ok((with_listing(out.finish(offset, stack.parameter_count)?, wants_listing.then(String::new)), literals))
}

/// In order of pc.
fn decode(method: &Method, body: &Body, start: Start, code: &mut Encoder) -> Vec<Bytecode> {
    let mut bytecodes = Vec::with_capacity(body.instruction_count());
    bytecodes.extend(body.pcs().map(|pc| {
        let decoded = method.header.bytecode_set().decode(method.bytecodes, pc);
        let (instruction, end) = decoded.expect("the method was verified");
        let next_pc = if let Instruction::Closure { end: after, .. } = instruction { after } else { end };
        Bytecode { instruction, pc, end, next_pc, label: None }
    }));
    let mut label = |bytecodes: &mut [Bytecode], pc| {
        let position = position_of(bytecodes, pc);
        bytecodes[position].label.get_or_insert_with(|| code.label());
    };
    if let Start::Loop(pc) = start {
        label(&mut bytecodes, pc as usize);
    }
    for position in 0..bytecodes.len() {
        let Bytecode { instruction, next_pc, .. } = bytecodes[position];
        if let Instruction::Jump(target) | Instruction::JumpIf { target, .. } = instruction {
            label(&mut bytecodes, target);
        }
        // A jump may land in the middle of a bytecode, and another then starts there.
        if goes_on(instruction) && bytecodes[position + 1].pc != next_pc {
            label(&mut bytecodes, next_pc);
        }
    }
    bytecodes
}

fn position_of(bytecodes: &[Bytecode], pc: usize) -> usize {
    bytecodes.binary_search_by_key(&pc, |each| each.pc).expect("verifying has followed every jump")
}

fn goes_on(instruction: Instruction) -> bool {
    !matches!(instruction, Instruction::Jump(_) | Instruction::Return(_) | Instruction::BlockReturn(_))
}

impl Translator<'_> {
    fn bytecode(&self) -> Bytecode {
        self.bytecodes[self.current]
    }

    fn method_literal(&self, index: usize) -> Oop {
        self.program.heap().fetch(self.entry.method.get(), 1 + index)
    }

    /// Builds the frame, and leads to the first bytecode that is to run.
    fn enter(&mut self, start: Start) {
        let routine = self.out.request.routine;
        self.out.note_origin(Origin::default());
        self.out.prologue();
        if let Start::Loop(pc) = start {
            self.current = position_of(&self.bytecodes, pc as usize);
            self.push_home_slot();
            self.copy_parameters(self.stack.parameter_count - 2);
            self.find_home();
            self.out.code.jump(self.label_at(pc as usize));
            self.current = 0;
            return self.stack.reset(self.body.depth_at(self.bytecode().pc).unwrap_or(0));
        }
        self.open_closure();
        let wants_error = self.entry.has(Entry::WANTS_ERROR);
        for _ in usize::from(wants_error)..self.entry.local_count.get().into() {
            self.push(Place::Register(NIL));
        }
        if wants_error {
            self.push(stack::memory(NIL, shared_offset!(primitive_error)));
        }
        self.flush();
        self.out.bookkeeping(
            Bookkeeping::Count(routine.0 + offset_of!(Entry, activations) as i32),
            &[],
            None,
        );
        self.check(Bookkeeping::Heat(routine), SafepointKind::Hot, self.bytecode().pc);
        self.require_fields();
        self.find_home();
    }

    fn translate_bytecode(&mut self) {
        let Bytecode { instruction, pc, label, .. } = self.bytecode();
        if let Some(label) = label {
            self.flush();
            self.stack.reset(self.body.depth_at(pc).expect("it can run"));
            self.out.code.bind(label);
        }
        self.out.note_origin(Origin { scope: 0, pc: pc as u32 });
        match instruction {
            Instruction::Push(operand) => {
                let value = self.operand(operand);
                self.push(value);
            }
            Instruction::Load(variable) => self.load_variable(variable),
            Instruction::Store { variable, pop } => self.store_variable(variable, pop),
            Instruction::Pop => self.pop(1),
            Instruction::Duplicate => self.push(self.stack.top(0)),
            Instruction::PushContext => {
                let context = self.own_context();
                self.push(context);
            }
            Instruction::PushHome => self.push_home(),
            Instruction::BlockCopy { start, .. } => self.block_copy(start),
            Instruction::PushProcess => self.leave_to_interpreter(),
            Instruction::NewArray { size, pop } => self.new_array(size, pop),
            Instruction::Closure { arguments, copied, .. } => self.embedded_closure(arguments, copied),
            Instruction::FullClosure { literal, copied, receiver_on_stack, without_context } => {
                self.full_closure(literal, copied, receiver_on_stack, without_context)
            }
            Instruction::Send { selector, arguments, lookup } => self.send(selector, arguments, lookup),
            Instruction::Jump(target) => self.go_to(target),
            Instruction::JumpIf { condition, target } => self.jump_if(condition, target),
            Instruction::Return(operand) if self.entry.has(Entry::IS_BLOCK) => self.return_from_home(operand),
            Instruction::Return(operand) | Instruction::BlockReturn(operand) => {
                self.return_to_caller(operand)
            }
            Instruction::Nop => {}
        }
        // A comparison may have taken the jump after it along.
        let Bytecode { instruction, next_pc, .. } = self.bytecode();
        if goes_on(instruction) && self.bytecodes[self.current + 1].pc != next_pc {
            self.go_to(next_pc);
        }
        self.current += 1;
    }

    /// For a bytecode that is too rare to have instructions.
    fn leave_to_interpreter(&mut self) {
        let exit = self.exit(ExitReason::Interpreted);
        self.out.code.jump(exit);
        let (popped, pushed) = self.bytecode().instruction.stack_effect();
        self.stack.reset(self.stack.depth() - popped + pushed);
    }
}
