//! Jumps and returns. A conditional jump counts which way it goes.

use dynasmrt::DynamicLabel;
use simoun_image::bytecode::{Instruction, Operand};
use simoun_image::shared::{FALSE_OFFSET, Service, TRUE_OFFSET};

use super::{Translator, position_of};
use crate::backend::Place;
use crate::ir::Op;
use crate::maps::{ExitReason, SafepointKind};
use crate::x64::emit::Emitter;
use crate::x64::encode::*;
use crate::x64::instruction::{Bookkeeping, Callee, Check};

/// The ways on from a test whose answer a conditional jump takes.
#[derive(Clone, Copy)]
pub struct Branch {
    /// The answer that makes it jump.
    pub condition: bool,
    pub taken: DynamicLabel,
    pub onward: DynamicLabel,
    target: usize,
}

pub const fn boolean(value: bool) -> Place {
    Place::Constant(Op::Special(if value { TRUE_OFFSET } else { FALSE_OFFSET }))
}

impl Branch {
    /// Falls through if the register holds the answer that makes it jump.
    pub fn test(self, out: &mut Emitter, answer: u8, not_boolean: DynamicLabel) {
        let (equal, answer) = (Check::Cmp(Condition::Equal), Place::Register(answer));
        out.check(equal, &[answer, boolean(!self.condition)], false, self.onward);
        out.check(equal, &[answer, boolean(self.condition)], true, not_boolean);
    }
}

impl Translator<'_> {
    pub fn label_at(&self, pc: usize) -> DynamicLabel {
        self.bytecodes[position_of(&self.bytecodes, pc)].label.expect("the target of a jump has a label")
    }

    pub fn go_to(&mut self, target: usize) {
        self.flush();
        if target <= self.bytecode().pc {
            self.check(Bookkeeping::Poll, SafepointKind::Poll, target);
            self.check(Bookkeeping::Heat(self.out.request.routine), SafepointKind::Hot, target);
        }
        self.out.code.jump(self.label_at(target));
    }

    fn branch(&mut self, condition: bool, target: usize) -> Branch {
        Branch { condition, taken: self.out.code.label(), onward: self.out.code.label(), target }
    }

    pub fn jump_if(&mut self, condition: bool, target: usize) {
        self.flush_below(1);
        let answer = self.in_register(self.stack.top(0), RAX);
        self.pop(1);
        let (branch, not_boolean) = (self.branch(condition, target), self.exit_with(answer));
        branch.test(&mut self.out, answer, not_boolean);
        self.finish_branch(branch);
    }

    /// For a conditional jump that has popped no Boolean, which is in this register.
    pub fn exit_with(&mut self, answer: u8) -> DynamicLabel {
        self.push(Place::Register(answer));
        let exit = self.exit(ExitReason::NotBoolean);
        self.pop(1);
        exit
    }

    /// Moves on to the next bytecode if that is a conditional jump which only this one leads to.
    pub fn take_jump_along(&mut self) -> Option<Branch> {
        let next = self.bytecodes[self.current + 1];
        let Instruction::JumpIf { condition, target } = next.instruction else { return None };
        next.label.is_none().then(|| {
            self.current += 1;
            self.branch(condition, target)
        })
    }

    /// The test has fallen through to here if the jump is to be taken.
    pub fn finish_branch(&mut self, branch: Branch) {
        let counts = self.program.branch_counts(self.out.request.routine, self.bytecode().pc as u32);
        let count = |answer: bool| Bookkeeping::Count(counts + 4 * i32::from(answer));
        self.out.code.bind(branch.taken);
        self.out.bookkeeping(count(branch.condition), &[], None);
        self.go_to(branch.target);
        self.out.code.bind(branch.onward);
        self.out.bookkeeping(count(!branch.condition), &[], None);
    }

    /// Ends a bytecode that has popped its operands, of which none is in `rax`, and only tests them.
    pub fn answer_test(&mut self, check: Check, operands: &[Place], expected: bool, branch: Option<Branch>) {
        let Some(branch) = branch else {
            let done = self.out.code.label();
            self.out.code.load(RAX, boolean(false));
            self.out.check(check, operands, expected, done);
            self.out.code.load(RAX, boolean(true));
            self.out.code.bind(done);
            return self.push(Place::Register(RAX));
        };
        self.out.check(check, operands, expected == branch.condition, branch.onward);
        self.finish_branch(branch);
    }

    pub fn return_to_caller(&mut self, operand: Option<Operand>) {
        let answer = match operand {
            Some(operand) => self.operand(operand),
            None => self.stack.top(0),
        };
        self.out.epilogue(answer);
        self.stack.reset(0);
    }

    /// `^` in a block. The image sees the pc after it, and the VM checks that before going on there.
    pub fn return_from_home(&mut self, operand: Option<Operand>) {
        if let Some(operand) = operand {
            let answer = self.operand(operand);
            self.push(answer);
        }
        self.flush_below(1);
        self.out.code.load(RAX, self.stack.top(0));
        self.pop(1);
        let (closure, depth) = (self.stack.closure.expect("a block has one"), self.stack.depth());
        let resumed = self.safepoint(SafepointKind::Send, self.bytecode().next_pc, depth);
        self.out.frame_bytes = self.stack.bytes_at(depth);
        let operands = [Place::Frame(closure), Place::Register(RAX)];
        self.out.call(Callee::Service(Service::NonLocalReturn), &operands, resumed);
        self.out.code.push(Place::Register(RAX));
        let exit =
            self.safepoint(SafepointKind::Exit(ExitReason::Interpreted), self.bytecode().pc, depth + 1);
        self.out.stop(exit);
    }
}
