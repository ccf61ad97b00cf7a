//! Calling the function that an Alien points to. It has no declared types: each argument's class says
//! where it goes.
#![allow(unsafe_code)]

use std::path::PathBuf;
use std::rc::Rc;

use libffi::middle::{Arg, Cif, CodePtr, Ret, Type};
use rustc_hash::FxHashMap;
use simoun_host::foreign::INTEGER_REGISTERS;
use simoun_image::layout::Special;
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Arguments, Failure, Proxy, Transfer};
use smallvec::SmallVec;

use super::WORD;
use super::data::{Data, is_alien, word};
use super::memory::{read_data, write_data};
use crate::ffi::reentry::{self, Loans};
use crate::ffi::values::LARGEST_FRAME_WORDS;
use crate::ffi::{is_kind_of, libraries, memory};
use crate::objects::{HostName, bytes, require};

const FLOAT_REGISTERS: usize = 8;
const MOST_INTERFACES: usize = 256;

/// Of a function's result.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Integer,
    Float,
    Double,
}

/// A call's arguments, by where they go.
#[derive(Default)]
struct Frame {
    integers: SmallVec<[u64; 8]>,
    floats: SmallVec<[u64; FLOAT_REGISTERS]>,
    stack: Vec<u64>,
    loans: Loans,
}

impl Frame {
    fn add(&mut self, heap: &mut Heap, argument: Oop) -> Answer<()> {
        if let Some(integer) = heap.integer_value::<i128>(argument) {
            require((i64::MIN.into()..=u64::MAX.into()).contains(&integer), Failure::BadArgument)?;
            self.add_integer(integer as u64);
        } else if let Some(float) = heap.float_value(argument) {
            match self.floats.len() {
                FLOAT_REGISTERS => self.stack.push(float.to_bits()),
                _ => self.floats.push(float.to_bits()),
            }
        } else if is_alien(heap, argument) {
            self.add_data(heap, Data::as_value(heap, argument)?)?;
        } else {
            // An UnsafeAlien stands for the address of the object in its one variable.
            require(is_kind_of(heap, argument, Special::ClassUnsafeAlien), Failure::BadArgument)?;
            let address = self.loans.lend(heap, heap.fetch(argument, 0)).ok_or(Failure::BadArgument)?;
            self.add_integer(address as u64);
        }
        require(self.stack.len() <= LARGEST_FRAME_WORDS, Failure::LimitExceeded)
    }

    fn add_integer(&mut self, bits: u64) {
        match self.integers.len() {
            INTEGER_REGISTERS => self.stack.push(bits),
            _ => self.integers.push(bits),
        }
    }

    /// Data of more than a word goes on the stack.
    fn add_data(&mut self, heap: &Heap, data: Data) -> Answer<()> {
        let size =
            data.size().filter(|size| size / WORD < LARGEST_FRAME_WORDS).ok_or(Failure::LimitExceeded)?;
        let mut words = SmallVec::<[u64; 4]>::from_elem(0, size.div_ceil(WORD));
        read_data(heap, data, 1, &mut bytemuck::cast_slice_mut(&mut words)[..size])?;
        match words[..] {
            [bits] => self.add_integer(bits),
            _ => self.stack.extend(words),
        }
        Ok(())
    }
}

/// By the number of floats, the number of words that follow them, and the result.
#[derive(Default)]
struct Interfaces(FxHashMap<(usize, usize, Kind), Rc<Cif>>);

impl Interfaces {
    fn of(&mut self, floats: usize, words: usize, kind: Kind) -> Rc<Cif> {
        if self.0.len() == MOST_INTERFACES {
            self.0.clear();
        }
        let interface = self.0.entry((floats, words, kind)).or_insert_with(|| {
            let result = match kind {
                Kind::Integer => Type::u64(),
                Kind::Float => Type::f32(),
                Kind::Double => Type::f64(),
            };
            let types =
                (0..floats + words).map(|index| if index < floats { Type::f64() } else { Type::u64() });
            Rc::new(Cif::new(types, result))
        });
        interface.clone()
    }
}

/// The first argument takes the result, and the rest are the function's.
pub fn with_arguments(vm: &mut Proxy, arguments: Arguments, kind: Kind) -> Answer<Transfer> {
    let values: SmallVec<[Oop; 16]> = arguments.all().skip(2).collect();
    call(vm, arguments, &values, kind)
}

pub fn with_array(vm: &mut Proxy, arguments: Arguments, kind: Kind) -> Answer<Transfer> {
    let values = vm.heap().array(arguments.get(vm.heap(), 1)?).ok_or(Failure::BadArgument)?.to_vec();
    call(vm, arguments, &values, kind)
}

fn call(vm: &mut Proxy, mut arguments: Arguments, values: &[Oop], kind: Kind) -> Answer<Transfer> {
    vm.sandbox().check_foreign_code()?;
    let (interfaces, heap) = vm.state_and_heap::<Interfaces>();
    let (result, mut address) = (arguments.get(heap, 0)?, [0; WORD]);
    read_data(heap, Data::as_value(heap, heap.follow(arguments.receiver()))?, 1, &mut address)?;
    let address = memory::offset(usize::from_le_bytes(address), 1)?;
    let mut frame = Frame::default();
    values.iter().try_for_each(|&value| frame.add(heap, heap.follow(value)))?;
    let Frame { mut integers, floats, stack, mut loans } = frame;
    if !stack.is_empty() {
        // With the registers full, `libffi` puts the rest on the stack.
        integers.resize(INTEGER_REGISTERS, 0);
    }
    let interface = interfaces.of(floats.len(), integers.len() + stack.len(), kind);
    let values: SmallVec<[Arg; 16]> = floats.iter().chain(&integers).chain(&stack).map(Arg::new).collect();
    let (code, mut bits) = (CodePtr(std::ptr::with_exposed_provenance_mut(address)), 0u64);
    // SAFETY: every value is a word, and the image promises that the function takes them. No oop but
    // the result is used afterwards.
    let outcome = unsafe {
        let code = || interface.call_return_into(code, &values, Ret::new(&mut bits));
        reentry::run(vm, &mut arguments, result, &mut loans, |_, _| format!("{address:#x}"), code)
    };
    let (heap, result) = match outcome {
        Ok(result) => (vm.heap_mut(), result),
        Err(stop) => return Ok(stop),
    };
    if is_alien(heap, result) {
        let bits =
            if kind == Kind::Integer { loans.lasting_address(heap, bits as usize) as u64 } else { bits };
        let data = Data::as_value(heap, result)?;
        let size = if kind == Kind::Float { size_of::<f32>() } else { WORD };
        write_data(heap, data, 1, &bits.to_le_bytes()[..size.min(data.size().unwrap_or(size))])?;
    }
    Ok(Transfer::returning(result))
}

/// The names of the libraries that the image has loaded. A handle counts from one.
#[derive(Default)]
struct Handles(Vec<PathBuf>);

pub fn load_library(vm: &mut Proxy, _: Oop, HostName(name): HostName) -> Answer<usize> {
    vm.sandbox().check_foreign_code()?;
    libraries::load(vm, &name).or(Err(Failure::NotFound))?;
    let names = &mut vm.state::<Handles>().0;
    Ok(1 + names.iter().position(|known| *known == name).unwrap_or_else(|| {
        names.push(name.clone());
        names.len() - 1
    }))
}

/// A null handle stands for everything that is loaded.
pub fn find_symbol(vm: &mut Proxy, library: Oop, name: Oop) -> Answer<usize> {
    vm.sandbox().check_foreign_code()?;
    require(is_alien(vm.heap(), library), Failure::BadArgument)?;
    let name = bytes(vm.heap(), name)?.to_vec();
    let library = match word(vm.heap(), library, 1)?.checked_sub(1) {
        Some(index) => vm.state::<Handles>().0.get(index).ok_or(Failure::NotFound)?.clone(),
        None => PathBuf::new(),
    };
    libraries::symbol(vm, &library, &name).or(Err(Failure::NotFound))
}
