//! The arithmetic bytecodes. Two SmallIntegers are dealt with in line, and anything else is sent. The
//! site records which it was.
//!
//! The receiver is in `rdx` and stays there for that send, as the argument stays in `rsi`.

use std::mem::offset_of;

use dynasmrt::DynamicLabel;
use simoun_image::Oop;
use simoun_image::bytecode::SpecialSelector::{self, *};
use simoun_image::shared::Site;

use super::Translator;
use super::stack::RSI;
use crate::backend::Place;
use crate::maps::SafepointKind;
use crate::x64::emit::Emitter;
use crate::x64::encode::{Size, *};
use crate::x64::instruction::{Bookkeeping, Callee, Check};

const TAG: i32 = Oop::INTEGER_TAG as i32;
const RECEIVER: Place = Place::Register(RDX);
const ANSWER: Rm = Rm::Register(RAX);

fn comparison(which: SpecialSelector) -> Option<Condition> {
    Some(match which {
        Less => Condition::Less,
        Greater => Condition::Greater,
        LessOrEqual => Condition::LessOrEqual,
        GreaterOrEqual => Condition::GreaterOrEqual,
        Equal => Condition::Equal,
        NotEqual => Condition::NotEqual,
        _ => return None,
    })
}

/// The oop of a SmallInteger that fits in an instruction.
fn small_constant(value: Place) -> Option<i32> {
    Encoder::immediate_of(value).filter(|bits| bits & TAG != 0)
}

impl Translator<'_> {
    pub fn arithmetic(&mut self, which: SpecialSelector, site: i32) {
        let takes_constant = comparison(which).is_some() || matches!(which, Add | Subtract | BitAnd | BitOr);
        let argument = self.take_operands(|value| takes_constant && small_constant(value).is_some());
        let (depth, done) = (self.stack.depth(), self.out.code.label());
        let (safepoint, frame_bytes) =
            (self.safepoint(SafepointKind::Send, self.bytecode().next_pc, depth), self.stack.bytes_at(depth));
        let branch = comparison(which).and_then(|_| self.take_jump_along());
        let branching = branch.map(|branch| (branch, self.exit_with(RAX)));
        let send = self.out.later(move |out| {
            let tags = site + offset_of!(Site, argument_tags) as i32;
            match argument {
                Place::Register(_) => out.bookkeeping(Bookkeeping::MarkTag(tags), &[argument], None),
                _ => out.code.alu_immediate(Alu::Or, Size::Byte, at(NIL, tags), 1 << TAG),
            }
            out.frame_bytes = frame_bytes;
            out.call(Callee::Site(site), &[RECEIVER, argument], safepoint);
            branching.inspect(|&(branch, not_boolean)| branch.test(out, RAX, not_boolean));
            out.code.jump(branch.map_or(done, |branch| branch.taken));
        });

        // Only a SmallInteger has this bit.
        let mut tagged = RDX;
        if let Place::Register(argument) = argument {
            self.out.code.copy(RAX, RDX);
            self.out.code.alu(Alu::And, RAX, Rm::Register(argument));
            tagged = RAX;
        }
        self.out.check(Check::Tag(Oop::INTEGER_TAG), &[Place::Register(tagged)], true, send);
        self.out.bookkeeping(Bookkeeping::Mark(site + offset_of!(Site, has_met_integers) as i32), &[], None);
        match comparison(which) {
            Some(holds) => self.answer_test(Check::Cmp(holds), &[RECEIVER, argument], true, branch),
            None => {
                calculate(&mut self.out, which, argument, send);
                self.push(Place::Register(RAX));
            }
        }
        self.out.code.bind(done);
    }
}

/// Leaves the answer in `rax`, unless that is no SmallInteger.
fn calculate(out: &mut Emitter, which: SpecialSelector, argument: Place, send: DynamicLabel) {
    let code = &mut out.code;
    code.copy(RAX, RDX);
    match which {
        BitAnd | BitOr => {
            let alu = if which == BitAnd { Alu::And } else { Alu::Or };
            return match small_constant(argument) {
                Some(bits) => code.alu_immediate(alu, Size::Word, ANSWER, bits),
                None => code.alu(alu, RAX, Rm::Register(RSI)),
            };
        }
        Divide | Modulo | FloorDivide => return divide(code, which, send),
        Add | Subtract => {
            let alu = if which == Add { Alu::Add } else { Alu::Sub };
            match small_constant(argument) {
                Some(bits) => code.alu_immediate(alu, Size::Word, ANSWER, bits - TAG),
                None => {
                    code.lea(RCX, at(RSI, -TAG));
                    code.alu(alu, RAX, Rm::Register(RCX));
                }
            }
            code.jump_if(Condition::Overflow, send);
        }
        Multiply => {
            untag_argument(code);
            code.alu_immediate(Alu::Sub, Size::Word, ANSWER, TAG);
            code.alu(Alu::Imul, RAX, Rm::Register(RCX));
            code.jump_if(Condition::Overflow, send);
            code.alu_immediate(Alu::Or, Size::Word, ANSWER, TAG);
        }
        _ => shift(code, send),
    }
    if out.dialect.has_narrow_integers() {
        let spare_bits = out.dialect.max_small_integer().leading_zeros() - 1 - Oop::TAG_BITS;
        code.copy(RCX, RAX);
        code.shift(Shift::Left, RCX, spare_bits);
        code.shift(Shift::RightSigned, RCX, spare_bits);
        code.alu(Alu::Cmp, RCX, ANSWER);
        code.jump_if(Condition::NotEqual, send);
    }
}

/// Into `rcx`, with its sign in the flags.
fn untag_argument(code: &mut Encoder) {
    code.copy(RCX, RSI);
    code.shift(Shift::RightSigned, RCX, Oop::TAG_BITS);
}

/// Only by a positive divisor, which is nearly all of them.
fn divide(code: &mut Encoder, which: SpecialSelector, send: DynamicLabel) {
    untag_argument(code);
    code.test(RCX);
    code.jump_if(Condition::LessOrEqual, send);
    code.copy(SCRATCH_2, RDX);
    code.shift(Shift::RightSigned, RAX, Oop::TAG_BITS);
    code.idiv(RCX);
    code.copy(SCRATCH, RDX);
    code.copy(RDX, SCRATCH_2);
    // The processor rounds towards zero, which leaves a negative remainder where that is not down.
    match which {
        Divide => {
            code.test(SCRATCH);
            code.jump_if(Condition::NotEqual, send);
        }
        FloorDivide => {
            code.shift(Shift::RightSigned, SCRATCH, 63);
            code.alu(Alu::Add, RAX, Rm::Register(SCRATCH));
        }
        _ => {
            code.copy(RAX, SCRATCH);
            code.shift(Shift::RightSigned, RAX, 63);
            code.alu(Alu::And, RAX, Rm::Register(RCX));
            code.alu(Alu::Add, RAX, Rm::Register(SCRATCH));
        }
    }
    code.lea(RAX, indexed(None, RAX, Oop::TAG_BITS as u8, TAG));
}

fn shift(code: &mut Encoder, send: DynamicLabel) {
    const LONGEST: i32 = 63;
    let (right, done) = (code.label(), code.label());
    untag_argument(code);
    code.lea(SCRATCH, at(RCX, LONGEST));
    code.alu_immediate(Alu::Cmp, Size::Word, Rm::Register(SCRATCH), 2 * LONGEST);
    code.jump_if(Condition::Above, send);
    code.test(RCX);
    code.jump_if(Condition::Sign, right);
    code.alu_immediate(Alu::Sub, Size::Word, ANSWER, TAG);
    code.shift_by_cl(Shift::Left, RAX);
    code.copy(SCRATCH, RAX);
    code.shift_by_cl(Shift::RightSigned, SCRATCH);
    code.alu_immediate(Alu::Add, Size::Word, Rm::Register(SCRATCH), TAG);
    code.alu(Alu::Cmp, SCRATCH, Rm::Register(RDX));
    code.jump_if(Condition::NotEqual, send);
    code.jump(done);
    code.bind(right);
    code.imul_immediate(RCX, Rm::Register(RCX), -1);
    code.shift_by_cl(Shift::RightSigned, RAX);
    code.alu_immediate(Alu::And, Size::Word, ANSWER, !Oop::TAG_MASK as i32);
    code.bind(done);
    code.alu_immediate(Alu::Or, Size::Word, ANSWER, TAG);
}
