//! Encodes the SistaV1 set.

use super::{Constant, Encoded, FROM_STACK, Lookup, Op, Place};

const PUSH_INSTANCE: u8 = 0;
const PUSH_BINDING: u8 = 16;
const PUSH_LITERAL: u8 = 32;
const PUSH_TEMPORARY: u8 = 64;
const PUSH_RECEIVER: u8 = 76;
const PUSH_ZERO: u8 = 80;
const PUSH_CONTEXT: u8 = 82;
const DUPLICATE: u8 = 83;
const RETURN_RECEIVER: u8 = 88;
const RETURN_TOP: u8 = 92;
const BLOCK_RETURN_TOP: u8 = 94;
const SEND_SPECIAL: u8 = 96;
const SEND: u8 = 128;
const JUMP: u8 = 176;
const JUMP_IF_TRUE: u8 = 184;
const JUMP_IF_FALSE: u8 = 192;
const POP_INTO_INSTANCE: u8 = 200;
const POP_INTO_TEMPORARY: u8 = 208;
const POP: u8 = 216;
const EXTEND_A: u8 = 224;
const EXTEND_B: u8 = 225;
const LONG_PUSH_INSTANCE: u8 = 226;
const LONG_PUSH_BINDING: u8 = 227;
const LONG_PUSH_LITERAL: u8 = 228;
const LONG_PUSH_TEMPORARY: u8 = 229;
const NEW_ARRAY: u8 = 231;
const PUSH_INTEGER: u8 = 232;
const PUSH_CHARACTER: u8 = 233;
const LONG_SEND: u8 = 234;
const SUPER_SEND: u8 = 235;
const LONG_JUMP: u8 = 237;
const LONG_JUMP_IF_TRUE: u8 = 238;
const LONG_JUMP_IF_FALSE: u8 = 239;
const LONG_POP_INTO_INSTANCE: u8 = 240;
const POP_INTO_BINDING: u8 = 241;
const LONG_POP_INTO_TEMPORARY: u8 = 242;
const STORE_INSTANCE: u8 = 243;
const STORE_BINDING: u8 = 244;
const STORE_TEMPORARY: u8 = 245;
const CALL_PRIMITIVE: u8 = 248;
const PUSH_CLOSURE: u8 = 249;
const PUSH_SHARED: u8 = 251;
const STORE_SHARED: u8 = 252;
const POP_INTO_SHARED: u8 = 253;

/// In a super send's extension B.
const DIRECTED: usize = 64;
const TOO_FAR: &str = "a conditional or loop may span at most 32767 bytes of code";

pub fn immediate(constant: &Constant) -> Option<Vec<u8>> {
    match (constant, constant.as_i64()) {
        (Constant::Character(code @ 0..=255), _) => Some(vec![PUSH_CHARACTER, *code as u8]),
        (_, Some(value @ 0..=1)) => Some(vec![PUSH_ZERO + value as u8]),
        (_, Some(value @ 2..=255)) => Some(vec![PUSH_INTEGER, value as u8]),
        _ => None,
    }
}

pub fn encode(op: Op, out: &mut Vec<u8>) -> Encoded {
    use Place::{Binding, ContextInstance, Instance, Shared, Slot};
    match op {
        Op::CallPrimitive(number) => out.extend([CALL_PRIMITIVE, number as u8, (number >> 8) as u8]),
        Op::PushPseudo(which) => out.push(PUSH_RECEIVER + which as u8),
        Op::PushContext => out.push(PUSH_CONTEXT),
        Op::PushLiteral(i @ ..32) => out.push(PUSH_LITERAL + i as u8),
        Op::PushLiteral(i) => long(LONG_PUSH_LITERAL, i, out),
        Op::Push(Slot(i @ ..12)) => out.push(PUSH_TEMPORARY + i as u8),
        Op::Push(Slot(i)) => long(LONG_PUSH_TEMPORARY, i, out),
        Op::Push(Instance(i @ ..16)) => out.push(PUSH_INSTANCE + i as u8),
        Op::Push(Instance(i) | ContextInstance(i)) => long(LONG_PUSH_INSTANCE, i, out),
        Op::Push(Binding(i @ ..16)) => out.push(PUSH_BINDING + i as u8),
        Op::Push(Binding(i)) => long(LONG_PUSH_BINDING, i, out),
        Op::Push(Shared { vector_slot, index }) => out.extend([PUSH_SHARED, index as u8, vector_slot as u8]),
        Op::Store(Slot(i)) => long(STORE_TEMPORARY, i, out),
        Op::Store(Instance(i) | ContextInstance(i)) => long(STORE_INSTANCE, i, out),
        Op::Store(Binding(i)) => long(STORE_BINDING, i, out),
        Op::Store(Shared { vector_slot, index }) => {
            out.extend([STORE_SHARED, index as u8, vector_slot as u8])
        }
        Op::PopInto(Slot(i @ ..8)) => out.push(POP_INTO_TEMPORARY + i as u8),
        Op::PopInto(Slot(i)) => long(LONG_POP_INTO_TEMPORARY, i, out),
        Op::PopInto(Instance(i @ ..8)) => out.push(POP_INTO_INSTANCE + i as u8),
        Op::PopInto(Instance(i) | ContextInstance(i)) => long(LONG_POP_INTO_INSTANCE, i, out),
        Op::PopInto(Binding(i)) => long(POP_INTO_BINDING, i, out),
        Op::PopInto(Shared { vector_slot, index }) => {
            out.extend([POP_INTO_SHARED, index as u8, vector_slot as u8])
        }
        Op::Pop => out.push(POP),
        Op::Duplicate => out.push(DUPLICATE),
        Op::PushNewArray(size) => out.extend([NEW_ARRAY, size as u8]),
        Op::PopIntoNewArray(size) => out.extend([NEW_ARRAY, FROM_STACK | size as u8]),
        Op::PushFullClosure { literal, copied } => {
            long(PUSH_CLOSURE, literal, out);
            out.push(copied as u8);
        }
        Op::PushEmbeddedClosure { .. } => unreachable!("blocks are compiled apart for this set"),
        Op::SendSpecial(index) => out.push(SEND_SPECIAL + index as u8),
        Op::Send { selector: i @ ..16, arity: arity @ ..3, lookup: Lookup::Ordinary } => {
            out.push(SEND + (arity * 16 + i) as u8);
        }
        Op::Send { selector, arity, lookup } => {
            extend(EXTEND_A, selector >> 5, out);
            extend(EXTEND_B, arity >> 3 | if lookup == Lookup::DirectedSuper { DIRECTED } else { 0 }, out);
            let opcode = if lookup == Lookup::Ordinary { LONG_SEND } else { SUPER_SEND };
            out.extend([opcode, (selector << 3 | arity & 7) as u8]);
        }
        Op::ReturnPseudo(which) => out.push(RETURN_RECEIVER + which as u8),
        Op::ReturnTop => out.push(RETURN_TOP),
        Op::BlockReturnTop => out.push(BLOCK_RETURN_TOP),
        Op::Jump { condition, distance } => {
            let (short, long) = match condition {
                None => (JUMP, LONG_JUMP),
                Some(true) => (JUMP_IF_TRUE, LONG_JUMP_IF_TRUE),
                Some(false) => (JUMP_IF_FALSE, LONG_JUMP_IF_FALSE),
            };
            match i16::try_from(distance).or(Err(TOO_FAR))?.to_be_bytes() {
                [0, low @ 1..=8] => out.push(short + low - 1),
                [0, low] => out.extend([long, low]),
                [high, low] => out.extend([EXTEND_B, high, long, low]),
            }
        }
        Op::JumpBack(distance) => {
            let [high, low] = i16::try_from(-(distance as isize)).or(Err(TOO_FAR))?.to_be_bytes();
            out.extend([EXTEND_B, high, LONG_JUMP, low]);
        }
    }
    Ok(())
}

fn long(opcode: u8, index: usize, out: &mut Vec<u8>) {
    extend(EXTEND_A, index >> 8, out);
    out.extend([opcode, index as u8]);
}

fn extend(extension: u8, value: usize, out: &mut Vec<u8>) {
    if value > 0 {
        extend(extension, value >> 8, out);
        out.extend([extension, value as u8]);
    }
}
