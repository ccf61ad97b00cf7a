//! What `libffi` needs to know of a function's types. Working that out costs more than most calls.

use std::rc::Rc;

use libffi::middle::{Cif, Type};
use rustc_hash::FxHashMap;
use simoun_host::foreign::{INTEGER_REGISTERS, InRegisters};
use simoun_image::{Heap, Oop};

use super::types::{Atom, ELLIPSIS, Shape, compiled_spec};
use super::{Outcome, Problem};

const MOST_KEPT: usize = 4096;
const RECENT_PLACES: usize = 32;

pub struct Signature {
    pub result: Shape,
    /// Each with its place among the function's types.
    pub parameters: Vec<(usize, Shape)>,
    pub interface: Cif,
    pub in_registers: Option<InRegisters>,
    /// The words of each type, as they were.
    specs: Vec<Vec<u32>>,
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
        let interface = interface.or(Err(Problem::WrongType))?;
        let specs = types.iter().map(|&each| compiled_spec(heap, each).map(<[u32]>::to_vec));
        Ok(Signature { result, parameters, interface, in_registers, specs: specs.collect::<Outcome<_>>()? })
    }

    #[inline]
    fn describes(&self, heap: &Heap, types: &[Oop]) -> bool {
        let is_same = |(spec, &each): (&Vec<u32>, &Oop)| match (&spec[..], compiled_spec(heap, each)) {
            // Most have one word, which is not worth a call to `memcmp`.
            ([word], Ok([other])) => word == other,
            (words, Ok(others)) => words == others,
            (_, Err(_)) => false,
        };
        self.specs.len() == types.len() && self.specs.iter().zip(types).all(is_same)
    }
}

/// They are filed under the words of their types, which the image may compile anew at any time.
#[derive(Default)]
pub struct Signatures {
    /// A call shares its own, because a callback may empty this.
    all: FxHashMap<Vec<u32>, Rc<Signature>>,
    /// The last that was used, by the function's address. Checking one costs less than making a key.
    recent: [Option<Rc<Signature>>; RECENT_PLACES],
    /// Kept for its memory.
    key: Vec<u32>,
}

impl Signatures {
    /// `types` are the result's ExternalType, then those of the arguments.
    #[inline]
    pub fn of(&mut self, heap: &Heap, address: usize, types: &[Oop]) -> Outcome<Rc<Signature>> {
        const FUNCTION_ALIGNMENT: usize = 16;
        let place = address / FUNCTION_ALIGNMENT % RECENT_PLACES;
        if let Some(recent) = self.recent[place].as_ref().filter(|it| it.describes(heap, types)) {
            return Ok(recent.clone());
        }
        let signature = self.search(heap, types)?;
        Ok(self.recent[place].insert(signature).clone())
    }

    #[inline(never)]
    fn search(&mut self, heap: &Heap, types: &[Oop]) -> Outcome<Rc<Signature>> {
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
