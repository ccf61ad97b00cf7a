//! Advisory locks on regions of files. None of these waits.

use simoun_host::unix::{self, Lock};
use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Proxy};

use crate::files::descriptors::{descriptor, status};

fn kind(is_exclusive: bool) -> Lock {
    if is_exclusive { Lock::Exclusive } else { Lock::Shared }
}

pub fn lock(vm: &mut Proxy, _: Oop, handle: Oop, start: i64, length: i64, is_exclusive: bool) -> Answer<i32> {
    Ok(status(unix::set_lock(descriptor(vm, handle)?, kind(is_exclusive), start, length)))
}

pub fn unlock(vm: &mut Proxy, _: Oop, handle: Oop, start: i64, length: i64) -> Answer<i32> {
    Ok(status(unix::set_lock(descriptor(vm, handle)?, Lock::None, start, length)))
}

/// Answers whether it could be locked, and then the holder, kind, origin, start and length of any obstacle.
pub fn test(vm: &mut Proxy, _: Oop, handle: Oop, start: i64, length: i64, is_exclusive: bool) -> Answer {
    let Ok((is_free, obstacle)) = unix::test_lock(descriptor(vm, handle)?, kind(is_exclusive), start, length)
    else {
        return Ok(Oop::small(-1));
    };
    let heap = vm.heap_mut();
    let parts = [&[heap.boolean(is_free)][..], &obstacle.map(|number| heap.integer(number))].concat();
    Ok(heap.new_array(&parts))
}
