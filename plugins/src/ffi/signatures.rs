//! What `libffi` needs to know of a function's types. Working that out costs more than most calls.

use std::rc::Rc;

use libffi::middle::{Cif, Type};
use rustc_hash::FxHashMap;
use simoun_host::foreign::{INTEGER_REGISTERS, InRegisters};
use simoun_image::{Heap, Oop};

use super::types::{Atom, ELLIPSIS, Shape, compiled_spec};
use super::{Outcome, Problem};

const MOST_KEPT: usize = 4096;

pub struct Signature {
    pub result: Shape,
    /// Each with its place among the function's types.
    pub parameters: Vec<(usize, Shape)>,
    pub interface: Cif,
    pub in_registers: Option<InRegisters>,
}

impl Signature {
    fn new(heap: &Heap, types: &[Oop]) -> Outcome<Signature> {
        let result = Shape::of(compiled_spec(heap, *types.first().ok_or(Problem::BadArguments)?)?)?;
        let (mut parameters, mut fixed) = (Vec::new(), None);
        for (place, &parameter) in types.iter().enumerate().skip(1) {
            match compiled_spec(heap, parameter)? {
                [ELLIPSIS] => fixed = fixed.or(Some(parameters.len())),
                words => parameters.push((place, Shape::of(words)?)),
            }
        }
        let is_scalar = |(_, shape): &&(usize, Shape)| !matches!(shape, Shape::Structure { .. });
        let in_registers = parameters.iter().take(INTEGER_REGISTERS).take_while(is_scalar).count();
        let shapes = parameters.iter().enumerate().map(|(index, (_, shape))| match shape {
            // Images declare `int` for addresses, and Cog passes all of those. A real `int` ignores the rest.
            Shape::Atom(Atom::Integer { size: 4, .. }) if index < in_registers => Type::u64(),
            _ => shape.for_libffi(),
        });
        let interface = match fixed {
            Some(fixed) => Cif::try_new_variadic(shapes, fixed, result.for_libffi()),
            None => Cif::try_new(shapes, result.for_libffi()),
        };
        // An argument may be too large for a narrow type, and it is `libffi` that cuts it down.
        let is_narrow = |shape: &Shape| matches!(shape, Shape::Atom(atom) if atom.size() < size_of::<i32>());
        let registers = parameters.iter().map(|(_, shape)| shape.register().filter(|_| !is_narrow(shape)));
        let in_registers = result
            .register()
            .filter(|_| fixed.is_none())
            .and_then(|result| InRegisters::plan(registers, result));
        Ok(Signature { result, parameters, interface: interface.or(Err(Problem::WrongType))?, in_registers })
    }
}

/// They are filed under the words of their types, which the image may compile anew at any time.
#[derive(Default)]
pub struct Signatures {
    /// A call shares its own, because a callback may empty this.
    all: FxHashMap<Vec<u32>, Rc<Signature>>,
    /// Kept for its memory.
    key: Vec<u32>,
}

impl Signatures {
    /// `types` are the result's ExternalType, then those of the arguments.
    pub fn of(&mut self, heap: &Heap, types: &[Oop]) -> Outcome<Rc<Signature>> {
        self.key.clear();
        for &each in types {
            let words = compiled_spec(heap, each)?;
            self.key.push(words.len() as u32);
            words.iter().for_each(|&word| self.key.push(word));
        }
        if let Some(known) = self.all.get(&self.key) {
            return Ok(known.clone());
        }
        let signature = Rc::new(Signature::new(heap, types)?);
        if self.all.len() == MOST_KEPT {
            self.all.clear();
        }
        self.all.insert(self.key.clone(), signature.clone());
        Ok(signature)
    }
}
