//! Bytecodes in words.

use std::collections::BTreeSet;

use simoun_image::Oop;
use simoun_image::bytecode::{BytecodeSet, Instruction, Lookup, Operand, Selector, Variable};
use simoun_image::layout::association;
use simoun_image::shared::RoutineId;

use super::Profiling;

/// What an instruction does, and what to. `literal` names the literal at an index.
fn words(instruction: Instruction, literal: &dyn Fn(usize) -> String) -> (&'static str, String) {
    let operand = |operand| match operand {
        Operand::Receiver => "self".to_owned(),
        Operand::Nil => "nil".to_owned(),
        Operand::Boolean(value) => value.to_string(),
        Operand::Integer(value) => value.to_string(),
        Operand::Character(code) => format!("character {code}"),
        Operand::Literal(index) => literal(index),
    };
    let variable = |variable| match variable {
        Variable::Field { index, .. } => format!("field {index}"),
        Variable::Temporary(index) => format!("temporary {index}"),
        Variable::Remote { index, vector } => format!("slot {index} of temporary {vector}"),
        Variable::Global(index) => format!("global {}", literal(index)),
    };
    match instruction {
        Instruction::Push(value) => ("push", operand(value)),
        Instruction::Load(from) => ("push", variable(from)),
        Instruction::Store { variable: to, pop } => {
            (if pop { "pop into" } else { "store into" }, variable(to))
        }
        Instruction::Pop => ("pop", String::new()),
        Instruction::Duplicate => ("duplicate", String::new()),
        Instruction::PushContext | Instruction::PushHome => ("push", "thisContext".into()),
        Instruction::BlockCopy { .. } => ("send", "blockCopy:".into()),
        Instruction::PushProcess => ("push", "thisProcess".into()),
        Instruction::NewArray { size, .. } => ("make array", format!("of {size}")),
        Instruction::Closure { copied, .. } | Instruction::FullClosure { copied, .. } => {
            ("make closure", format!("copying {copied}"))
        }
        Instruction::Send { selector, lookup, .. } => (
            if lookup == Lookup::Ordinary { "send" } else { "super send" },
            match selector {
                Selector::Literal(index) => literal(index),
                Selector::Special(special) => special.name().to_owned(),
            },
        ),
        Instruction::Jump(target) => ("jump", format!("to {target}")),
        Instruction::JumpIf { condition, target } => {
            (if condition { "jump if true" } else { "jump if false" }, format!("to {target}"))
        }
        Instruction::Return(value) => ("return", value.map(operand).unwrap_or_default()),
        Instruction::BlockReturn(value) => ("block return", value.map(operand).unwrap_or_default()),
        Instruction::Nop => ("nop", String::new()),
    }
}

/// As much as can be said without the bytes that follow.
pub fn name_of_byte(set: BytecodeSet, byte: u8) -> String {
    let words_of =
        |bytes: &[u8]| set.decode(bytes, 0).map(|(it, _)| words(it, &|index| format!("literal {index}")));
    if let Some((verb, object)) = words_of(&[byte]) {
        return format!("{verb} {}", if verb.starts_with("jump") { "" } else { &object })
            .trim_end()
            .to_owned();
    }
    let verbs: BTreeSet<_> =
        (0..=u8::MAX).filter_map(|next| Some(words_of(&[byte, next, next, next])?.0)).collect();
    verbs.first().filter(|_| verbs.len() == 1).map_or("extension".into(), |verb| format!("{verb} (long)"))
}

impl Profiling<'_> {
    /// The pc and the text of each of a routine's instructions, without those of its blocks.
    pub(super) fn bytecodes_of(&self, routine: RoutineId) -> Vec<(u32, String)> {
        let entry = self.code.entry(routine);
        let Some(method) = self.heap.method(entry.method.get()) else { return Vec::new() };
        let literal = |index| self.literal_name(self.heap.fetch(entry.method.get(), index + 1));
        let reached =
            (0..method.bytecodes.len()).filter(|&pc| self.code.routine(routine).body.depth_at(pc).is_some());
        let line = |pc| {
            let (verb, object) =
                words(method.header.bytecode_set().decode(method.bytecodes, pc)?.0, &literal);
            Some((pc as u32, format!("{verb} {object}").trim_end().to_owned()))
        };
        reached.filter_map(line).collect()
    }

    /// A selector or a string is shown by its text, and a binding by its key's.
    fn literal_name(&self, literal: Oop) -> String {
        const LONGEST: usize = 60;
        let heap = &*self.heap;
        let is_number = heap.float_value(literal).is_some() || heap.integer_value::<i128>(literal).is_some();
        let text = heap.text(literal).or_else(|| heap.text(heap.fetch(literal, association::KEY)));
        let name = text.filter(|_| !is_number).unwrap_or_else(|| heap.describe(literal));
        name.chars().take(LONGEST).map(|each| if each.is_control() { ' ' } else { each }).collect()
    }
}
