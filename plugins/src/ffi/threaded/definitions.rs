//! A TFFunctionDefinition: the types of a function, and how to call one that has them.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;

use libffi::low::{self, CodePtr, ffi_abi_FFI_DEFAULT_ABI};
use libffi::middle::Cif;
use simoun_host::foreign::InRegisters;
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Arguments, Failure, Proxy};
use smallvec::SmallVec;

use super::handles::{Handles, address, handle_of};
use super::types::{Type, Types};
use crate::ffi::memory;
use crate::ffi::types::Atom;
use crate::ffi::values::LARGEST_FRAME_WORDS;
use crate::objects::require;

/// Of a TFExternalFunction.
const DEFINITION_SLOT: usize = 1;

pub struct Definition {
    pub result: Type,
    parameters: Vec<Type>,
    pub interface: Cif,
    in_registers: Option<InRegisters>,
}

// SAFETY: `libffi` only reads an interface once that is prepared, and this one owns its types.
unsafe impl Send for Definition {}
// SAFETY: as above.
unsafe impl Sync for Definition {}

pub type Definitions = Handles<Arc<Definition>>;

/// The room for the result, and then each argument in a room of its own.
pub type Frame = SmallVec<[u64; 16]>;

impl Definition {
    /// `fixed` is the number of parameters that come before a `...`.
    pub fn new(parameters: Vec<Type>, result: Type, fixed: Option<usize>) -> Answer<Definition> {
        require(fixed.is_none_or(|fixed| fixed <= parameters.len()), Failure::BadArgument)?;
        let words: usize = parameters.iter().map(Type::room).sum();
        require(words <= LARGEST_FRAME_WORDS, Failure::LimitExceeded)?;
        let types = parameters.iter().map(Type::for_libffi);
        let interface = match fixed {
            Some(fixed) => Cif::try_new_variadic(types, fixed, result.for_libffi()),
            None => Cif::try_new(types, result.for_libffi()),
        };
        let in_registers = (result.register().filter(|_| fixed.is_none()))
            .and_then(|result| InRegisters::plan(parameters.iter().map(Type::register), result));
        let interface = interface.or(Err(Failure::BadArgument))?;
        Ok(Definition { result, parameters, interface, in_registers })
    }

    /// Fills an empty frame from an Array.
    #[inline]
    pub fn marshal(&self, heap: &Heap, arguments: Oop, frame: &mut Frame) -> Answer<()> {
        let arguments = heap.array(arguments).filter(|it| it.len() == self.parameters.len());
        (0..self.result.room()).for_each(|_| frame.push(0));
        for (parameter, &argument) in self.parameters.iter().zip(arguments.ok_or(Failure::BadArgument)?) {
            let argument = heap.follow(argument);
            if let Type::Structure(_) = parameter {
                let start = frame.len();
                frame.resize(start + parameter.room(), 0);
                let bytes = &mut bytemuck::cast_slice_mut(&mut frame[start..])[..parameter.size()];
                memory::read(heap, argument, 1, bytes).or(Err(Failure::BadArgument))?;
                continue;
            }
            let as_character = || match parameter {
                Type::Atom(Atom::Integer { size: 1, is_signed: false }) => {
                    Type::Atom(Atom::Character { size: 1 }).bits_of(heap, argument)
                }
                _ => None,
            };
            frame.push(parameter.bits_of(heap, argument).or_else(as_character).ok_or(Failure::BadArgument)?);
        }
        Ok(())
    }

    /// Leaves the result at the start of `frame`. `places` is scratch, so that nothing here needs dropping.
    ///
    /// # Safety
    /// `function` has these types, and `marshal` has filled the frame.
    #[inline]
    pub unsafe fn call(&self, function: usize, frame: &mut [u64], places: &mut Vec<*mut c_void>) {
        let (result, arguments) = frame.split_at_mut(self.result.room());
        if let Some(in_registers) = &self.in_registers {
            // SAFETY: the caller's promise.
            result[0] = unsafe { in_registers.call(function, arguments) };
            return;
        }
        let mut next = arguments.as_mut_ptr();
        for parameter in &self.parameters {
            places.push(next.cast());
            next = next.wrapping_add(parameter.room());
        }
        // SAFETY: the caller's promise, and every value has its room.
        unsafe { self.call_in_place(function, places.as_mut_ptr(), result.as_mut_ptr().cast()) }
    }

    /// # Safety
    /// `function` has these types, `places` has the address of each argument, and `result` has room.
    #[inline]
    pub unsafe fn call_in_place(&self, function: usize, places: *mut *mut c_void, result: *mut c_void) {
        let (interface, code) = (self.interface.as_raw_ptr(), CodePtr(with_exposed_provenance_mut(function)));
        // SAFETY: the caller's promise.
        unsafe { low::call_return_into(interface, code, places, result) }
    }

    /// Whether a call would get by without reading or writing through a null pointer.
    pub fn can_use(&self, places: usize, result: usize) -> bool {
        (places != 0 || self.parameters.is_empty()) && (result != 0 || self.result.is_void())
    }

    /// A function without a result answers the runner.
    #[inline]
    pub fn answer(&self, heap: &mut Heap, frame: &[u64], runner: Oop) -> Answer {
        if self.result.is_void() { Ok(runner) } else { self.result.object_for(heap, frame) }
    }
}

/// The address and the definition of a TFExternalFunction.
#[inline]
pub fn resolve(vm: &mut Proxy, function: Oop) -> Answer<(usize, Arc<Definition>)> {
    vm.sandbox().check_foreign_code()?;
    let (definitions, heap) = vm.state_and_heap::<Definitions>();
    let address = memory::offset(handle_of(heap, function)?, 1).or(Err(Failure::BadArgument))?;
    Ok((address, definitions.get(handle_of(heap, heap.fetch(function, DEFINITION_SLOT))?)?.clone()))
}

/// Takes the handles of the parameters' types, and of the result's.
pub fn define(vm: &mut Proxy, arguments: Arguments) -> Answer<()> {
    define_with(vm, arguments, None)
}

/// As `define`, and then the number of fixed parameters.
pub fn define_variadic(vm: &mut Proxy, arguments: Arguments) -> Answer<()> {
    define_with(vm, arguments, Some(arguments.get(vm.heap(), 2)?))
}

/// One more argument may name the calling convention.
fn define_with(vm: &mut Proxy, arguments: Arguments, fixed: Option<usize>) -> Answer<()> {
    let (types, heap) = vm.state_and_heap::<Types>();
    let required = 2 + usize::from(fixed.is_some());
    if arguments.count() > required {
        let convention: i64 = arguments.get(heap, required)?;
        require(convention == i64::from(ffi_abi_FFI_DEFAULT_ABI), Failure::Unsupported)?;
    }
    let parameters = types.listed(heap, arguments.get(heap, 0)?, address)?;
    let result = types.get(address(heap, arguments.get(heap, 1)?)?)?.clone();
    let definition = Definition::new(parameters, result, fixed)?;
    let (definitions, heap) = vm.state_and_heap::<Definitions>();
    definitions.attach(heap, heap.follow(arguments.receiver()), definition.into())
}

/// A call that is under way keeps it until that ends.
pub fn free(vm: &mut Proxy, definition: Oop) -> Answer<()> {
    let (definitions, heap) = vm.state_and_heap::<Definitions>();
    definitions.detach(heap, definition).map(drop)
}
