//! IA32ABI: the primitives of the Alien package, which Squeak, Cuis and Pharo 8 make callbacks with.

mod callbacks;
mod calls;
pub(super) mod data;
mod memory;

use simoun_image::Oop;
use simoun_vm::plugin::{Arguments, Plugin, Proxy, primitive};

use super::types::Atom;

const WORD: usize = size_of::<usize>();

macro_rules! getter {
    ($type:ty) => {
        getter!(= Atom::Integer { size: size_of::<$type>(), is_signed: <$type>::MIN != 0 })
    };
    (= $atom:expr) => {
        primitive!(|vm: &mut Proxy, alien: Oop, start: usize| memory::atom_at(vm, alien, start, $atom))
    };
}

macro_rules! setter {
    ($type:ty) => {
        primitive!(|vm: &mut Proxy, alien: Oop, start: usize, value: $type| {
            memory::write(vm, alien, start, &value.to_le_bytes()).map(|()| value)
        })
    };
}

macro_rules! call {
    ($how:ident, $result:ident) => {
        primitive!(|vm: &mut Proxy, arguments: Arguments| calls::$how(vm, arguments, calls::Kind::$result))
    };
}

pub const PLUGIN: Plugin = Plugin {
    name: "IA32ABI",
    named: &[
        ("primAddressField", primitive!(memory::address_field)),
        ("primAddressFieldPut", primitive!(memory::address_field_put)),
        ("primAlienCopyInto", primitive!(memory::copy_into)),
        ("primAlienReplace", primitive!(memory::replace)),
        ("primAllocateExecutablePage", primitive!(callbacks::allocate_executable_page)),
        ("primBoxedFree", primitive!(memory::boxed_free)),
        ("primCallOutDoubleReturn", call!(with_arguments, Double)),
        ("primCallOutFloatReturn", call!(with_arguments, Float)),
        ("primCallOutIntegralReturn", call!(with_arguments, Integer)),
        ("primCalloc", primitive!(memory::allocate)),
        ("primDoubleAt", getter!(= Atom::Double)),
        ("primDoubleAtPut", primitive!(memory::double_at_put)),
        ("primFloatAt", getter!(= Atom::Float)),
        ("primFloatAtPut", primitive!(memory::float_at_put)),
        ("primFree", primitive!(memory::free)),
        ("primInLibraryFindSymbol", primitive!(calls::find_symbol)),
        ("primLoadLibrary", primitive!(calls::load_library)),
        ("primMalloc", primitive!(memory::allocate)),
        ("primMostRecentCallbackContext", primitive!(callbacks::most_recent_context)),
        ("primOopAt", primitive!(memory::oop_at)),
        ("primOopAtPut", primitive!(memory::oop_at_put)),
        ("primReturnAsFromContextThrough", primitive!(callbacks::return_as)),
        ("primSignedByteAt", getter!(i8)),
        ("primSignedByteAtPut", setter!(i8)),
        ("primSignedLongAt", getter!(i32)),
        ("primSignedLongAtPut", setter!(i32)),
        ("primSignedLongLongAt", getter!(i64)),
        ("primSignedLongLongAtPut", setter!(i64)),
        ("primSignedShortAt", getter!(i16)),
        ("primSignedShortAtPut", setter!(i16)),
        ("primSignedWordAt", getter!(i64)),
        ("primSignedWordAtPut", setter!(i64)),
        ("primSizeField", primitive!(memory::size_field)),
        ("primSizeFieldPut", primitive!(memory::size_field_put)),
        ("primStrlenFromStartIndex", primitive!(memory::string_length)),
        ("primStrlenThroughPointerAtIndex", primitive!(memory::string_length_through_pointer)),
        ("primThunkEntryAddress", primitive!(callbacks::thunk_entry_address)),
        ("primUnsignedByteAt", getter!(u8)),
        ("primUnsignedByteAtPut", setter!(u8)),
        ("primUnsignedLongAt", getter!(u32)),
        ("primUnsignedLongAtPut", setter!(u32)),
        ("primUnsignedLongLongAt", getter!(u64)),
        ("primUnsignedLongLongAtPut", setter!(u64)),
        ("primUnsignedShortAt", getter!(u16)),
        ("primUnsignedShortAtPut", setter!(u16)),
        ("primUnsignedWordAt", getter!(u64)),
        ("primUnsignedWordAtPut", setter!(u64)),
        ("primVarArgsCallOutDoubleReturn", call!(with_array, Double)),
        ("primVarArgsCallOutFloatReturn", call!(with_array, Float)),
        ("primVarArgsCallOutIntegralReturn", call!(with_array, Integer)),
    ],
    numbered: &[],
};
