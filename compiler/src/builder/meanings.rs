//! Finds out whether an operator on large integers means what its name says, in this image.
//!
//! The interpreter inlines arithmetic only on SmallIntegers. Beyond those the image's methods decide,
//! and the image may redefine any of them. So they are run here on stand-ins for every pair of operands,
//! as far as a primitive whose meaning is known. Each lookup on the way is recorded as an assumption.
//! If a method does anything else, the operator is sent as usual.

use simoun_image::bytecode::{Instruction, Lookup, Operand, Selector, SpecialSelector, Variable};
use simoun_image::primitive::{self, Quick};
use simoun_image::shared::RoutineId;
use simoun_image::{ClassIndex, Oop};
use smallvec::SmallVec;

use super::Builder;
use super::sends::Send;

const SMALL: ClassIndex = ClassIndex::SMALL_INTEGER;
const LARGE: ClassIndex = ClassIndex::LARGE_POSITIVE_INTEGER;
pub(super) const NATURALS: &[ClassIndex] = &[SMALL, LARGE];

/// Real images take a few dozen bytecodes. This stops those that loop or recurse.
const MOST_STEPS: u32 = 200;

/// An operation on integers that are not negative. The argument has at most 64 bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    Add,
    Multiply,
    And,
    Or,
    Xor,
    /// By a SmallInteger of either sign, of at most 63 places.
    Shift,
    /// The argument is not zero.
    Modulo,
}

/// A value in a method that is being run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Term {
    Receiver,
    Argument,
    /// What the operation gives for those two.
    Result,
    Constant(Oop),
}

type Terms = SmallVec<[Term; 8]>;

/// The question for one choice of classes.
struct Trial {
    operation: Operation,
    /// Of the receiver, the argument and the result.
    classes: [ClassIndex; 3],
    steps: u32,
}

/// What a primitive does with some terms.
enum Outcome {
    Answers(Term),
    /// It answers the result, or fails and leaves that to the method.
    MayFail,
}

impl Builder<'_> {
    /// Whether `send` does this operation, for any natural receiver and an argument of these classes.
    pub(super) fn means(&mut self, send: &Send, operation: Operation, arguments: &[ClassIndex]) -> bool {
        NATURALS.iter().all(|&receiver| {
            arguments.iter().all(|&argument| {
                NATURALS.iter().all(|&result| {
                    let mut trial = Trial { operation, classes: [receiver, argument, result], steps: 0 };
                    self.try_send(&mut trial, send, &[Term::Receiver, Term::Argument]) == Some(Term::Result)
                })
            })
        })
    }

    fn class_of_term(&self, trial: &Trial, term: Term) -> ClassIndex {
        match term {
            Term::Receiver => trial.classes[0],
            Term::Argument => trial.classes[1],
            Term::Result => trial.classes[2],
            Term::Constant(oop) => self.program.heap().class_index(oop),
        }
    }

    fn try_send(&mut self, trial: &mut Trial, send: &Send, sent: &[Term]) -> Option<Term> {
        let are_small = sent.iter().all(|&term| self.class_of_term(trial, term) == SMALL);
        if let Some(number) = send.arithmetic.filter(|_| are_small).and_then(always_inlined)
            && let Outcome::Answers(answer) = self.try_primitive(trial, number, sent)?
        {
            return Some(answer);
        }
        let routine = self.assume_lookup(send, self.class_of_term(trial, sent[0]))?;
        let number = self.entry(routine).primitive_number.get();
        let outcome = match (number, Quick::of(number)) {
            (0, _) => return self.try_method(trial, routine, sent),
            (_, Some(Quick::Operand(operand))) => return self.term_for(routine, operand, sent[0]),
            (primitive::NOT_IDENTICAL, _) => return self.try_identity(false, sent),
            (primitive::NAMED, _) => self.try_named_primitive(trial, routine, sent)?,
            _ => self.try_primitive(trial, number, sent)?,
        };
        match outcome {
            Outcome::Answers(answer) => Some(answer),
            Outcome::MayFail => self.try_method(trial, routine, sent).filter(|&term| term == Term::Result),
        }
    }

    fn try_primitive(&self, trial: &Trial, number: u16, sent: &[Term]) -> Option<Outcome> {
        use primitive::*;
        let is_small =
            |index: usize| sent.get(index).is_some_and(|&it| self.class_of_term(trial, it) == SMALL);
        let (operation, always_succeeds) = match number {
            LESS | GREATER_OR_EQUAL if is_small(0) => return self.try_sign(trial, number == LESS, sent),
            LARGE_LESS | LARGE_GREATER_OR_EQUAL => return self.try_sign(trial, number == LARGE_LESS, sent),
            ADD => (Operation::Add, false),
            MULTIPLY => (Operation::Multiply, false),
            MODULO => (Operation::Modulo, is_small(0) && is_small(1)),
            BIT_AND => (Operation::And, is_small(0)),
            BIT_OR => (Operation::Or, is_small(0)),
            BIT_XOR => (Operation::Xor, is_small(0)),
            BIT_SHIFT => (Operation::Shift, is_small(0)),
            LARGE_ADD => (Operation::Add, true),
            LARGE_MULTIPLY => (Operation::Multiply, true),
            LARGE_MODULO => (Operation::Modulo, true),
            LARGE_BIT_AND => (Operation::And, true),
            LARGE_BIT_OR => (Operation::Or, true),
            LARGE_BIT_XOR => (Operation::Xor, true),
            LARGE_BIT_SHIFT => (Operation::Shift, true),
            _ => return None,
        };
        let outcome = if always_succeeds { Outcome::Answers(Term::Result) } else { Outcome::MayFail };
        trial.is_asked(operation, sent).then_some(outcome)
    }

    /// `< 0` if `is_less`, and otherwise `>= 0`.
    fn try_sign(&self, trial: &Trial, is_less: bool, sent: &[Term]) -> Option<Outcome> {
        let is_natural = match *sent.first()? {
            Term::Argument => trial.operation != Operation::Shift,
            term => !matches!(term, Term::Constant(_)),
        };
        let answer = Term::Constant(self.program.heap().boolean(!is_less));
        (is_natural && sent[1..] == [Term::Constant(Oop::small(0))]).then_some(Outcome::Answers(answer))
    }

    fn try_named_primitive(&self, trial: &Trial, routine: RoutineId, sent: &[Term]) -> Option<Outcome> {
        let (heap, [_, name]) = (
            self.program.heap(),
            self.primitive_name(routine).filter(|[module, _]| module == "LargeIntegers")?,
        );
        let is_positive = sent.get(2..) == Some(&[Term::Constant(heap.boolean(false))]);
        let holds = match name.as_str() {
            "primDigitAdd" => trial.is_asked(Operation::Add, sent),
            "primDigitMultiplyNegative" => is_positive && trial.is_asked(Operation::Multiply, &sent[..2]),
            "primDigitBitAnd" => trial.is_asked(Operation::And, sent),
            "primDigitBitOr" => trial.is_asked(Operation::Or, sent),
            "primDigitBitXor" => trial.is_asked(Operation::Xor, sent),
            "primDigitBitShiftMagnitude" => trial.is_asked(Operation::Shift, sent),
            "primNormalizePositive" => sent == [Term::Result] && trial.classes[2] == LARGE,
            _ => false,
        };
        holds.then_some(Outcome::Answers(Term::Result))
    }

    fn term_for(&self, routine: RoutineId, operand: Operand, receiver: Term) -> Option<Term> {
        let heap = self.program.heap();
        Some(Term::Constant(match operand {
            Operand::Receiver => return Some(receiver),
            Operand::Nil => heap.nil(),
            Operand::Boolean(value) => heap.boolean(value),
            Operand::Integer(value) => Oop::small(value),
            Operand::Literal(index) => {
                Some(heap.fetch(self.entry(routine).method.get(), 1 + index)).filter(|oop| oop.is_small())?
            }
            Operand::Character(_) => return None,
        }))
    }

    fn try_method(&mut self, trial: &mut Trial, routine: RoutineId, sent: &[Term]) -> Option<Term> {
        let (receiver, nil) = (sent[0], Term::Constant(self.program.heap().nil()));
        let mut stack = Terms::from_slice(&sent[1..]);
        stack.extend(std::iter::repeat_n(nil, self.entry(routine).local_count.get().into()));
        let mut next_pc = self.program.may_inline(routine).then(|| self.first_pc(routine))?;
        while trial.steps < MOST_STEPS {
            trial.steps += 1;
            let (pc, instruction);
            (pc, (instruction, next_pc)) = (next_pc, self.decode_in(routine, next_pc)?);
            match instruction {
                Instruction::Push(operand) => stack.push(self.term_for(routine, operand, receiver)?),
                Instruction::Load(Variable::Temporary(index)) => stack.push(*stack.get(index)?),
                Instruction::Store { variable: Variable::Temporary(index), pop } => {
                    *stack.get_mut(index)? = *stack.last()?;
                    stack.truncate(stack.len() - usize::from(pop));
                }
                Instruction::Pop => _ = stack.pop(),
                Instruction::Duplicate => stack.push(*stack.last()?),
                Instruction::Jump(target) => next_pc = target,
                Instruction::JumpIf { condition, target } => {
                    let Term::Constant(tested) = stack.pop()? else { return None };
                    if self.program.heap().boolean_value(tested)? == condition {
                        next_pc = target;
                    }
                }
                Instruction::Send { selector, arguments, lookup } if lookup != Lookup::DirectedSuper => {
                    let sent: Terms = stack.drain(stack.len().checked_sub(arguments + 1)?..).collect();
                    let answer = match selector {
                        Selector::Special(
                            which @ (SpecialSelector::Identical | SpecialSelector::NotIdentical),
                        ) => self.try_identity(which == SpecialSelector::Identical, &sent)?,
                        Selector::Special(SpecialSelector::Class) => return None,
                        _ => {
                            let send = self.send_at(routine, pc, selector, arguments, lookup);
                            self.try_send(trial, &send, &sent)?
                        }
                    };
                    stack.push(answer);
                }
                Instruction::Return(Some(operand)) => return self.term_for(routine, operand, receiver),
                Instruction::Return(None) => return stack.pop(),
                Instruction::Nop => {}
                _ => return None,
            }
        }
        None
    }

    fn try_identity(&self, expected: bool, sent: &[Term]) -> Option<Term> {
        let [Term::Constant(a), Term::Constant(b)] = sent else { return None };
        Some(Term::Constant(self.program.heap().boolean((a == b) == expected)))
    }
}

impl Trial {
    /// Whether this operation on these terms is the one in question.
    fn is_asked(&self, operation: Operation, sent: &[Term]) -> bool {
        let commutes = matches!(operation, Operation::Add | Operation::Multiply);
        operation == self.operation
            && (sent == [Term::Receiver, Term::Argument]
                || commutes && sent == [Term::Argument, Term::Receiver])
    }
}

/// The primitive that does what the interpreter does for two SmallIntegers, where that cannot outgrow
/// one. The others may be sent.
fn always_inlined(which: SpecialSelector) -> Option<u16> {
    Some(match which {
        SpecialSelector::Modulo => primitive::MODULO,
        SpecialSelector::BitAnd => primitive::BIT_AND,
        SpecialSelector::BitOr => primitive::BIT_OR,
        SpecialSelector::Less => primitive::LESS,
        SpecialSelector::GreaterOrEqual => primitive::GREATER_OR_EQUAL,
        _ => return None,
    })
}
