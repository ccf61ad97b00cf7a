//! Going between objects and the addresses of their contents.

use simoun_image::{Header, Oop};
use simoun_vm::plugin::{Answer, Failure, Proxy};

use crate::ffi::memory;
use crate::ffi::values::LARGEST_FRAME_WORDS;
use crate::objects::require;

const HEADER_BYTES: u64 = size_of::<Header>() as u64;

pub fn address_of(vm: &mut Proxy, _: Oop, object: Oop) -> Answer<u64> {
    vm.sandbox().check_foreign_code()?;
    require(vm.heap().has_flag(object, Header::PINNED), Failure::ObjectMayMove)?;
    Ok(object.bits() + HEADER_BYTES)
}

#[allow(unsafe_code)]
pub fn object_at(vm: &mut Proxy, _: Oop, address: usize) -> Answer {
    vm.sandbox().check_foreign_code()?;
    require(
        memory::offset(address, 1).is_ok() && address.is_multiple_of(size_of::<Oop>()),
        Failure::BadArgument,
    )?;
    // SAFETY: the image promises that `address_of` gave this, for an object that it still has pinned.
    Ok(unsafe { Oop::from_raw(address as u64 - HEADER_BYTES) })
}

/// Copies a structure. Either end is an ExternalAddress, or an object with bits.
pub fn copy(vm: &mut Proxy, _: Oop, from: Oop, to: Oop, size: usize) -> Answer<()> {
    vm.sandbox().check_foreign_code()?;
    require(size / size_of::<u64>() <= LARGEST_FRAME_WORDS, Failure::LimitExceeded)?;
    let mut bytes = vec![0; size];
    memory::read(vm.heap(), from, 1, &mut bytes)?;
    memory::write(vm, to, 1, &bytes)
}
