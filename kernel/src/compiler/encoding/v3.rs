//! Encodes the V3 set with closures.

use super::{Constant, Encoded, FROM_STACK, Lookup, Op, Place};

const PUSH_INSTANCE: u8 = 0;
const PUSH_TEMPORARY: u8 = 16;
const PUSH_LITERAL: u8 = 32;
const PUSH_BINDING: u8 = 64;
const POP_INTO_INSTANCE: u8 = 96;
const POP_INTO_TEMPORARY: u8 = 104;
const PUSH_RECEIVER: u8 = 112;
const PUSH_MINUS_ONE: u8 = 116;
const RETURN_RECEIVER: u8 = 120;
const RETURN_TOP: u8 = 124;
const BLOCK_RETURN_TOP: u8 = 125;
const LONG_PUSH: u8 = 128;
const LONG_STORE: u8 = 129;
const LONG_POP_INTO: u8 = 130;
const LONG_SEND: u8 = 131;
const DO_ANYTHING: u8 = 132;
const SUPER_SEND: u8 = 133;
const POP: u8 = 135;
const DUPLICATE: u8 = 136;
const PUSH_CONTEXT: u8 = 137;
const NEW_ARRAY: u8 = 138;
const CALL_PRIMITIVE: u8 = 139;
const PUSH_SHARED: u8 = 140;
const STORE_SHARED: u8 = 141;
const POP_INTO_SHARED: u8 = 142;
const PUSH_CLOSURE: u8 = 143;
const JUMP: u8 = 144;
const JUMP_IF_FALSE: u8 = 152;
const LONG_JUMP: u8 = 164;
const LONG_JUMP_IF_TRUE: u8 = 168;
const LONG_JUMP_IF_FALSE: u8 = 172;
const SEND_SPECIAL: u8 = 176;
const SEND: u8 = 208;

/// In the top two bits of a long push or store's operand.
mod kind {
    pub const INSTANCE: u8 = 0;
    pub const TEMPORARY: u8 = 1 << 6;
    pub const LITERAL: u8 = 2 << 6;
    pub const BINDING: u8 = 3 << 6;
}

/// In the top three bits of `DO_ANYTHING`'s first operand.
mod action {
    pub const SEND: u8 = 0;
    pub const SUPER_SEND: u8 = 1 << 5;
    pub const PUSH_INSTANCE: u8 = 2 << 5;
    pub const PUSH_LITERAL: u8 = 3 << 5;
    pub const PUSH_BINDING: u8 = 4 << 5;
    pub const STORE_INSTANCE: u8 = 5 << 5;
    pub const POP_INTO_INSTANCE: u8 = 6 << 5;
    pub const STORE_BINDING: u8 = 7 << 5;
}

const TOO_FAR: &str = "in V3 bytecodes, a conditional or loop may span at most 1023 bytes of code";

pub fn immediate(constant: &Constant) -> Option<Vec<u8>> {
    constant
        .as_i64()
        .filter(|value| (-1..=2).contains(value))
        .map(|value| vec![PUSH_MINUS_ONE + (value + 1) as u8])
}

pub fn encode(op: Op, out: &mut Vec<u8>) -> Encoded {
    use Place::{Binding, ContextInstance, Instance, Shared, Slot};
    match op {
        Op::CallPrimitive(number) => out.extend([CALL_PRIMITIVE, number as u8, (number >> 8) as u8]),
        Op::PushPseudo(which) => out.push(PUSH_RECEIVER + which as u8),
        Op::PushContext => out.push(PUSH_CONTEXT),
        Op::PushLiteral(i @ ..32) => out.push(PUSH_LITERAL + i as u8),
        Op::PushLiteral(i @ ..64) => out.extend([LONG_PUSH, kind::LITERAL | i as u8]),
        Op::PushLiteral(i) => anything(action::PUSH_LITERAL, i, out)?,
        Op::Push(Slot(i @ ..16)) => out.push(PUSH_TEMPORARY + i as u8),
        Op::Push(Slot(i)) => out.extend([LONG_PUSH, kind::TEMPORARY | i as u8]),
        Op::Push(Instance(i @ ..16)) => out.push(PUSH_INSTANCE + i as u8),
        Op::Push(Instance(i @ ..64)) => out.extend([LONG_PUSH, kind::INSTANCE | i as u8]),
        Op::Push(Instance(i) | ContextInstance(i)) => anything(action::PUSH_INSTANCE, i, out)?,
        Op::Push(Binding(i @ ..32)) => out.push(PUSH_BINDING + i as u8),
        Op::Push(Binding(i @ ..64)) => out.extend([LONG_PUSH, kind::BINDING | i as u8]),
        Op::Push(Binding(i)) => anything(action::PUSH_BINDING, i, out)?,
        Op::Push(Shared { vector_slot, index }) => out.extend([PUSH_SHARED, index as u8, vector_slot as u8]),
        Op::Store(Slot(i)) => out.extend([LONG_STORE, kind::TEMPORARY | i as u8]),
        Op::Store(Instance(i @ ..64)) => out.extend([LONG_STORE, kind::INSTANCE | i as u8]),
        Op::Store(Instance(i) | ContextInstance(i)) => anything(action::STORE_INSTANCE, i, out)?,
        Op::Store(Binding(i @ ..64)) => out.extend([LONG_STORE, kind::BINDING | i as u8]),
        Op::Store(Binding(i)) => anything(action::STORE_BINDING, i, out)?,
        Op::Store(Shared { vector_slot, index }) => {
            out.extend([STORE_SHARED, index as u8, vector_slot as u8])
        }
        Op::PopInto(Slot(i @ ..8)) => out.push(POP_INTO_TEMPORARY + i as u8),
        Op::PopInto(Slot(i)) => out.extend([LONG_POP_INTO, kind::TEMPORARY | i as u8]),
        Op::PopInto(Instance(i @ ..8)) => out.push(POP_INTO_INSTANCE + i as u8),
        Op::PopInto(Instance(i @ ..64)) => out.extend([LONG_POP_INTO, kind::INSTANCE | i as u8]),
        Op::PopInto(Instance(i) | ContextInstance(i)) => anything(action::POP_INTO_INSTANCE, i, out)?,
        Op::PopInto(Binding(i @ ..64)) => out.extend([LONG_POP_INTO, kind::BINDING | i as u8]),
        Op::PopInto(Binding(i)) => {
            anything(action::STORE_BINDING, i, out)?;
            out.push(POP);
        }
        Op::PopInto(Shared { vector_slot, index }) => {
            out.extend([POP_INTO_SHARED, index as u8, vector_slot as u8])
        }
        Op::Pop => out.push(POP),
        Op::Duplicate => out.push(DUPLICATE),
        Op::PushNewArray(size) => out.extend([NEW_ARRAY, size as u8]),
        Op::PopIntoNewArray(size) => out.extend([NEW_ARRAY, FROM_STACK | size as u8]),
        Op::PushFullClosure { .. } => unreachable!("blocks are embedded in this set"),
        Op::PushEmbeddedClosure { arguments, copied: copied @ ..16, length: length @ ..0x10000 } => {
            out.extend([PUSH_CLOSURE, (copied << 4 | arguments) as u8, (length >> 8) as u8, length as u8]);
        }
        Op::PushEmbeddedClosure { .. } => {
            return Err(
                "in V3 bytecodes, a block may copy at most 15 values and have at most 65535 bytes of code",
            );
        }
        Op::SendSpecial(index) => out.push(SEND_SPECIAL + index as u8),
        Op::Send { selector, arity, lookup } => match (selector, arity, lookup) {
            (..16, ..3, Lookup::Ordinary) => out.push(SEND + (arity * 16 + selector) as u8),
            (..32, ..8, Lookup::Ordinary) => out.extend([LONG_SEND, (arity << 5 | selector) as u8]),
            (_, _, Lookup::Ordinary) => anything(action::SEND | arity as u8, selector, out)?,
            (..32, ..8, _) => out.extend([SUPER_SEND, (arity << 5 | selector) as u8]),
            _ => anything(action::SUPER_SEND | arity as u8, selector, out)?,
        },
        Op::ReturnPseudo(which) => out.push(RETURN_RECEIVER + which as u8),
        Op::ReturnTop => out.push(RETURN_TOP),
        Op::BlockReturnTop => out.push(BLOCK_RETURN_TOP),
        Op::Jump { condition, distance } => match (condition, distance) {
            (_, 1024..) => return Err(TOO_FAR),
            (None, 1..=8) => out.push(JUMP + distance as u8 - 1),
            (Some(false), 1..=8) => out.push(JUMP_IF_FALSE + distance as u8 - 1),
            (None, _) => long_jump(LONG_JUMP, distance as i16, out),
            (Some(true), _) => long_jump(LONG_JUMP_IF_TRUE, distance as i16, out),
            (Some(false), _) => long_jump(LONG_JUMP_IF_FALSE, distance as i16, out),
        },
        Op::JumpBack(1024..) => return Err(TOO_FAR),
        Op::JumpBack(distance) => long_jump(LONG_JUMP, -(distance as i16), out),
    }
    Ok(())
}

fn anything(action: u8, index: usize, out: &mut Vec<u8>) -> Encoded {
    let index = u8::try_from(index).or(Err("V3 bytecodes reach only 256 literals and instance variables"))?;
    out.extend([DO_ANYTHING, action, index]);
    Ok(())
}

/// The high byte of the distance is added to the opcode.
fn long_jump(opcode: u8, distance: i16, out: &mut Vec<u8>) {
    let [high, low] = distance.to_be_bytes();
    out.extend([opcode.wrapping_add(high), low]);
}
