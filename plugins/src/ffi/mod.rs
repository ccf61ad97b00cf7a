//! SqueakFFIPrims: calls to C functions, and access to C memory.

pub mod alien;
mod call;
mod libraries;
mod memory;
mod reentry;
mod signatures;
pub mod surfaces;
pub mod threaded;
mod types;
mod values;

use std::ffi::{c_int, c_long, c_longlong, c_short};
use std::path::PathBuf;

use simoun_image::layout::Special;
use simoun_image::primitive as number;
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Arguments, Failure, FromOop, Plugin, Proxy, Transfer, primitive};

use self::memory::{atom_at, integer_at, integer_at_put};
use self::types::Atom;
use crate::objects::{HostName, bytes, overwrite};

macro_rules! getter {
    ($type:ty) => {
        primitive!(|vm: &mut Proxy, holder: Oop, start: usize| {
            integer_at(vm, holder, start, size_of::<$type>(), <$type>::MIN != 0)
        })
    };
}

macro_rules! setter {
    ($type:ty) => {
        primitive!(|vm: &mut Proxy, holder: Oop, start: usize, value: i128| {
            integer_at_put(vm, holder, start, value, size_of::<$type>(), <$type>::MIN != 0)
        })
    };
}

pub const PLUGIN: Plugin = Plugin {
    name: "SqueakFFIPrims",
    named: &[
        ("primitiveCDataModel", primitive!(data_model)),
        ("primitiveCallout", primitive!(call_out)),
        ("primitiveCalloutWithArgs", primitive!(call_out_with)),
        ("primitiveCreateManualSurface", primitive!(surfaces::create_manual)),
        ("primitiveDestroyManualSurface", primitive!(surfaces::destroy_manual)),
        ("primitiveExternalAddressAsInteger", primitive!(address_as_integer)),
        ("primitiveExternalAddressFromInteger", primitive!(address_from_integer)),
        ("primitiveFFIAllocate", primitive!(memory::allocate)),
        (
            "primitiveFFIDoubleAt",
            primitive!(|vm: &mut Proxy, it: Oop, at: usize| atom_at(vm, it, at, Atom::Double)),
        ),
        ("primitiveFFIDoubleAtPut", primitive!(memory::double_at_put)),
        (
            "primitiveFFIFloatAt",
            primitive!(|vm: &mut Proxy, it: Oop, at: usize| atom_at(vm, it, at, Atom::Float)),
        ),
        ("primitiveFFIFloatAtPut", primitive!(memory::float_at_put)),
        ("primitiveFFIFree", primitive!(memory::free)),
        ("primitiveFFIGetLastError", primitive!(|vm: &mut Proxy, _: Oop| Ok(*vm.state::<Problem>() as u8))),
        ("primitiveFFIIntegerAt", primitive!(integer_at)),
        ("primitiveFFIIntegerAtPut", primitive!(integer_at_put)),
        ("primitiveForceLoad", primitive!(force_load)),
        ("primitiveLoadSymbolFromModule", primitive!(load_symbol)),
        ("primitiveSetManualSurfacePointer", primitive!(surfaces::set_manual_pointer)),
        ("primitiveSignedInt8At", getter!(i8)),
        ("primitiveSignedInt8AtPut", setter!(i8)),
        ("primitiveSignedInt16At", getter!(i16)),
        ("primitiveSignedInt16AtPut", setter!(i16)),
        ("primitiveSignedInt32At", getter!(i32)),
        ("primitiveSignedInt32AtPut", setter!(i32)),
        ("primitiveSignedInt64At", getter!(i64)),
        ("primitiveSignedInt64AtPut", setter!(i64)),
        ("primitiveStructureElementAlignment", primitive!(alignment)),
        ("primitiveUnsignedInt8At", getter!(u8)),
        ("primitiveUnsignedInt8AtPut", setter!(u8)),
        ("primitiveUnsignedInt16At", getter!(u16)),
        ("primitiveUnsignedInt16AtPut", setter!(u16)),
        ("primitiveUnsignedInt32At", getter!(u32)),
        ("primitiveUnsignedInt32AtPut", setter!(u32)),
        ("primitiveUnsignedInt64At", getter!(u64)),
        ("primitiveUnsignedInt64AtPut", setter!(u64)),
    ],
    numbered: &[(number::CALL_OUT, primitive!(call_out))],
};

/// Of every ExternalObject.
const HANDLE_SLOT: usize = 0;
const LIBRARY_NAME_SLOT: usize = 1;

/// Why a call could not be made, in the image's numbers. The VM keeps the latest.
#[derive(Clone, Copy, Debug, Default)]
enum Problem {
    #[default]
    Unknown = 0,
    NotAFunction = 1,
    BadArguments = 2,
    IntegerAsPointer = 4,
    CoercionFailed = 6,
    WrongType = 7,
    StructureSize = 8,
    CallType = 9,
    BadReturn = 10,
    BadAddress = 11,
    NoModule = 12,
    AddressNotFound = 13,
    VoidArgument = 14,
    ModuleNotFound = 15,
    BadLibrary = 16,
    FrameTooBig = 19,
}

type Outcome<T> = Result<T, Problem>;

fn reporting<T>(vm: &mut Proxy, work: impl FnOnce(&mut Proxy) -> Outcome<T>) -> Answer<T> {
    vm.sandbox().check_foreign_code()?;
    work(vm).map_err(|problem| {
        *vm.state() = problem;
        Failure::Generic
    })
}

#[inline]
fn is_kind_of(heap: &Heap, object: Oop, class: Special) -> bool {
    inherits(heap, heap.class_of(object), heap.special(class))
}

#[inline]
fn inherits(heap: &Heap, class: Oop, ancestor: Oop) -> bool {
    class == ancestor || heap.ancestry(class).any(|each| each == ancestor)
}

/// What an ExternalAddress holds.
#[inline]
fn address_in(heap: &Heap, object: Oop) -> Option<usize> {
    let address = usize::from_ne_bytes(heap.bytes(object)?.try_into().ok()?);
    is_kind_of(heap, object, Special::ClassExternalAddress).then_some(address)
}

fn new_bytes(heap: &mut Heap, class: Special, bytes: &[u8]) -> Answer {
    let object = heap.instantiate(heap.special(class), bytes.len()).ok_or(Failure::NotFound)?;
    overwrite(heap, object, bytes).map(|()| object)
}

fn new_address(heap: &mut Heap, address: usize) -> Answer {
    new_bytes(heap, Special::ClassExternalAddress, &address.to_ne_bytes())
}

/// From a name, or from an ExternalLibrary.
fn library_name(heap: &Heap, library: Oop) -> Outcome<PathBuf> {
    let is_object = is_kind_of(heap, library, Special::ClassExternalLibrary);
    let name = if is_object { heap.fetch(library, LIBRARY_NAME_SLOT) } else { library };
    HostName::from_oop(heap, name).map(|name| name.0).ok_or(Problem::BadLibrary)
}

/// The function is the method's first literal.
fn call_out(vm: &mut Proxy, arguments: Arguments) -> Answer<Transfer> {
    let function = vm.heap().fetch(vm.primitive_method(arguments), 1);
    let receiver = vm.heap().follow(arguments.receiver());
    reporting(vm, |vm| call::call(vm, function, receiver, arguments.all().skip(1), arguments))
}

fn call_out_with(vm: &mut Proxy, sent: Arguments) -> Answer<Transfer> {
    let from_last = |depth| sent.from_last(depth).map(|oop| vm.heap().follow(oop));
    let (function, arguments) = from_last(1).zip(from_last(0)).ok_or(Failure::BadNumberOfArguments)?;
    reporting(vm, |vm| {
        let arguments = vm.heap().array(arguments).ok_or(Problem::BadArguments)?.to_vec();
        call::call(vm, function, function, arguments.into_iter(), sent)
    })
}

fn force_load(vm: &mut Proxy, library: Oop) -> Answer<()> {
    reporting(vm, |vm| libraries::load(vm, &library_name(vm.heap(), library)?).map(drop))
}

fn load_symbol(vm: &mut Proxy, _: Oop, name: Oop, module: Option<HostName>) -> Answer {
    vm.sandbox().check_foreign_code()?;
    let (name, module) = (bytes(vm.heap(), name)?.to_vec(), module.map(|name| name.0).unwrap_or_default());
    let address = libraries::symbol(vm, &module, &name).or(Err(Failure::NotFound))?;
    new_address(vm.heap_mut(), address)
}

fn address_as_integer(vm: &mut Proxy, address: Oop) -> Answer<usize> {
    address_in(vm.heap(), address).ok_or(Failure::BadReceiver)
}

fn address_from_integer(vm: &mut Proxy, _: Oop, address: usize) -> Answer {
    new_address(vm.heap_mut(), address)
}

fn alignment(_: &mut Proxy, _: Oop, atom: u32) -> Answer<usize> {
    Atom::numbered(atom).map(Atom::size).ok_or(Failure::BadArgument)
}

/// Answers the model's name. Given a ByteArray, it also fills that with the sizes of C's types.
fn data_model(vm: &mut Proxy, arguments: Arguments) -> Answer<String> {
    macro_rules! sizes {
        ($($type:ty),*) => { [$(size_of::<$type>() as u8),*] };
    }
    if arguments.count() > 0 {
        let sizes = sizes![u8, c_short, c_int, c_long, c_longlong, libc::wchar_t, f32, f64, usize];
        let array = arguments.get(vm.heap(), 0)?;
        overwrite(vm.heap_mut(), array, &sizes)?;
    }
    Ok("LP64".into())
}
