//! Checks a method or a block before it runs, so that the interpreter and the compiler need not:
//! every path decodes, stays in the method, and keeps to its literals and its stack.

use super::{Instruction, Lookup, Operand, Selector, Variable, classic};
use crate::{Heap, Method};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the bytecode at offset {pc} {fault}")]
pub struct Malformed {
    pub pc: usize,
    pub fault: &'static str,
}

/// What verification learns about the bytecodes of one activation, its embedded blocks aside.
#[derive(Clone, Debug, Default)]
pub struct Body {
    start: usize,
    /// The stack depth, temporaries included, before each instruction from `start` on.
    depths: Vec<u8>,
    instruction_count: usize,
    pub max_depth: usize,
    /// The instance variables that the receiver must have.
    pub field_count: usize,
    /// The first pc of each loop, and the pc of its last backward jump.
    pub loops: Vec<(usize, usize)>,
    pub makes_closures: bool,
    pub uses_context: bool,
    /// A bit for each temporary that BlockContexts use. These are kept in the home context, and
    /// their places in a frame only hold what they started as.
    pub shared: u64,
    /// The receiver may be a context, whichever form a bytecode has. Old compilers made no difference.
    pub reaches_contexts: bool,
}

const UNREACHED: u8 = u8::MAX;
/// Twice what the largest context holds: some old compilers understate a frame's size.
const MAX_DEPTH: usize = 128;

impl Body {
    #[inline]
    pub fn shares(&self, temporary: usize) -> bool {
        self.shared.unbounded_shr(temporary as u32) & 1 != 0
    }

    /// `None` unless an instruction that can run starts at `pc`.
    #[inline]
    pub fn depth_at(&self, pc: usize) -> Option<usize> {
        self.depths
            .get(pc.checked_sub(self.start)?)
            .filter(|&&depth| depth != UNREACHED)
            .map(|&depth| depth as usize)
    }

    /// The pc of each instruction that can run, in order.
    pub fn pcs(&self) -> impl Iterator<Item = usize> {
        (self.start..).zip(&self.depths).filter(|&(_, &depth)| depth != UNREACHED).map(|(pc, _)| pc)
    }

    pub fn instruction_count(&self) -> usize {
        self.instruction_count
    }
}

/// Verifies the bytecodes from `start`, where the stack is `depth` deep.
pub fn verify(heap: &Heap, method: &Method, start: usize, depth: usize) -> Result<Body, Malformed> {
    walk(heap, method, start, depth, 0)
}

/// Verifies a BlockContext's bytecodes, which start with only its arguments on the stack.
pub fn verify_block_context(
    heap: &Heap,
    method: &Method,
    start: usize,
    arguments: usize,
) -> Result<Body, Malformed> {
    walk(heap, method, start, arguments, all_temporaries(method))
}

fn all_temporaries(method: &Method) -> u64 {
    (1 << method.header.temporary_count()) - 1
}

fn walk(heap: &Heap, method: &Method, start: usize, depth: usize, shared: u64) -> Result<Body, Malformed> {
    let mut body = Body { start, depths: Vec::with_capacity(24), shared, ..Body::default() };
    let mut branches = vec![(start, depth)];
    while let Some((mut pc, mut depth)) = branches.pop() {
        loop {
            let malformed = |fault| Malformed { pc, fault };
            let (instruction, next) = method
                .header
                .bytecode_set()
                .decode(method.bytecodes, pc)
                .ok_or(malformed("is not an instruction"))?;
            let index = pc.checked_sub(start).ok_or(malformed("lies before its block"))?;
            if depth > MAX_DEPTH {
                return Err(malformed("has too deep a stack"));
            }
            if index >= body.depths.len() {
                body.depths.resize(index + 1, UNREACHED);
            }
            match std::mem::replace(&mut body.depths[index], depth as u8) {
                UNREACHED => body.max_depth = body.max_depth.max(depth),
                before if before as usize == depth => break,
                _ => return Err(malformed("is reached with different stack depths")),
            }
            body.instruction_count += 1;
            check_operands(heap, method, instruction, depth, &mut body).map_err(malformed)?;
            let (popped, pushed) = instruction.stack_effect();
            depth = depth.checked_sub(popped).ok_or(malformed("pops an empty stack"))? + pushed;
            if let Instruction::Jump(target) | Instruction::JumpIf { target, .. } = instruction
                && target <= pc
            {
                match body.loops.iter_mut().find(|(header, _)| *header == target) {
                    Some((_, last)) => *last = pc.max(*last),
                    None => body.loops.push((target, pc)),
                }
            }
            pc = match instruction {
                Instruction::Return(_) | Instruction::BlockReturn(_) => break,
                Instruction::Jump(target) | Instruction::Closure { end: target, .. } => target,
                Instruction::JumpIf { target, .. } => {
                    branches.push((target, depth));
                    next
                }
                _ => next,
            };
        }
    }
    // It is kept for as long as the method is.
    body.loops.shrink_to_fit();
    Ok(body)
}

fn check_operands(
    heap: &Heap,
    method: &Method,
    instruction: Instruction,
    depth: usize,
    body: &mut Body,
) -> Result<(), &'static str> {
    let literal =
        |index: usize| method.literals.get(index).copied().ok_or("names a literal that is not there");
    match instruction {
        Instruction::Push(Operand::Literal(index))
        | Instruction::Send { selector: Selector::Literal(index), .. } => {
            literal(index)?;
        }
        Instruction::Load(variable) | Instruction::Store { variable, .. } => match variable {
            Variable::Field { index, .. } => body.field_count = body.field_count.max(index + 1),
            Variable::Temporary(index) if body.shares(index) => {}
            Variable::Temporary(index) | Variable::Remote { vector: index, .. } if index >= depth => {
                return Err("names a temporary that is not there");
            }
            Variable::Global(index) if heap.pointers(literal(index)?).is_none_or(|slots| slots.len() < 2) => {
                return Err("uses a literal that is no binding as a variable");
            }
            _ => {}
        },
        Instruction::FullClosure { literal: index, .. } => {
            heap.method(heap.follow(literal(index)?))
                .ok_or("makes a closure of a literal that is no block")?;
            body.makes_closures = true;
        }
        Instruction::Closure { .. } => body.makes_closures = true,
        Instruction::BlockCopy { start, end } => {
            body.shared |=
                classic::temporaries_between(method.bytecodes, start, end) & all_temporaries(method);
            body.makes_closures = true;
        }
        Instruction::PushContext => body.uses_context = true,
        _ => {}
    }
    Ok(())
}

impl Instruction {
    /// How many values it pops, and how many it then pushes.
    pub fn stack_effect(self) -> (usize, usize) {
        use Instruction::*;
        match self {
            Push(_) | Load(_) | PushContext | PushHome | PushProcess | NewArray { pop: false, .. } => (0, 1),
            Store { pop: false, .. } => (1, 1),
            Store { pop: true, .. } | Pop | JumpIf { .. } | Return(None) | BlockReturn(None) => (1, 0),
            Duplicate => (1, 2),
            BlockCopy { .. } => (2, 1),
            NewArray { size: count, pop: true } | Closure { copied: count, .. } => (count, 1),
            FullClosure { copied, receiver_on_stack, .. } => (copied + receiver_on_stack as usize, 1),
            Send { arguments, lookup, .. } => (arguments + 1 + (lookup == Lookup::DirectedSuper) as usize, 1),
            Jump(_) | Return(Some(_)) | BlockReturn(Some(_)) | Nop => (0, 0),
        }
    }
}
