//! SurfacePlugin: pixels in C memory, which a Form stands for by having a surface's number as its bits.

mod drawing;
mod registry;

use std::ffi::c_int;

use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

pub use self::drawing::draw_locked;
pub use self::registry::function_named;
use self::registry::{Format, Surface};
use super::address_in;
use crate::objects::{elements_mut, require};

pub const PLUGIN: Plugin = Plugin {
    name: "SurfacePlugin",
    named: &[
        ("primitiveCreateManualSurface", primitive!(create_manual)),
        ("primitiveDestroyManualSurface", primitive!(destroy_manual)),
        ("primitiveFindSurface", primitive!(find)),
        ("primitiveRegisterSurface", primitive!(register)),
        ("primitiveSetManualSurfacePointer", primitive!(set_manual_pointer)),
        ("primitiveUnregisterSurface", primitive!(unregister)),
    ],
    numbered: &[],
};

pub fn create_manual(
    vm: &mut Proxy,
    _: Oop,
    width: c_int,
    height: c_int,
    pitch: c_int,
    depth: c_int,
    is_big_endian: bool,
) -> Answer<c_int> {
    vm.sandbox().check_foreign_code()?;
    let has_room = i64::from(pitch) >= i64::from(width) * i64::from(depth) / 8;
    require(width >= 0 && height >= 0 && (1..=32).contains(&depth) && has_room, Failure::BadArgument)?;
    let format = Format { width, height, depth, is_big_endian: is_big_endian.into(), pitch };
    registry::add(Surface::Manual { format, address: 0 }).ok_or(Failure::LimitExceeded)
}

pub fn destroy_manual(vm: &mut Proxy, receiver: Oop, id: c_int) -> Answer<()> {
    require(unregister(vm, receiver, id)?, Failure::NotFound)
}

pub fn set_manual_pointer(vm: &mut Proxy, _: Oop, id: c_int, pointer: usize) -> Answer<()> {
    vm.sandbox().check_foreign_code()?;
    match registry::surfaces().get_mut(&id) {
        Some(Surface::Manual { address, .. }) => *address = pointer,
        _ => return Err(Failure::NotFound),
    }
    Ok(())
}

/// The surface's number goes into the bytes of `holder`.
fn register(vm: &mut Proxy, _: Oop, handle: Oop, dispatch: Oop, holder: Oop) -> Answer<bool> {
    vm.sandbox().check_foreign_code()?;
    let addresses = address_in(vm.heap(), handle).zip(address_in(vm.heap(), dispatch));
    let (handle, dispatch) = addresses.ok_or(Failure::BadArgument)?;
    let holder = elements_mut(vm.heap_mut(), holder)?.first_chunk_mut().ok_or(Failure::BadArgument)?;
    let mut id = c_int::from_ne_bytes(*holder);
    let is_done = registry::register(handle, dispatch, Some(&mut id)) != 0;
    *holder = id.to_ne_bytes();
    Ok(is_done)
}

fn unregister(vm: &mut Proxy, _: Oop, id: c_int) -> Answer<bool> {
    vm.sandbox().check_foreign_code()?;
    Ok(registry::unregister(id) != 0)
}

/// As much of the surface's handle as fits goes into the bytes of `holder`.
fn find(vm: &mut Proxy, _: Oop, id: c_int, holder: Oop) -> Answer<bool> {
    vm.sandbox().check_foreign_code()?;
    let (holder, mut handle) = (elements_mut::<u8>(vm.heap_mut(), holder)?, 0);
    let is_found = registry::find(id, 0, Some(&mut handle)) != 0;
    if is_found {
        holder.iter_mut().zip(handle.to_le_bytes()).for_each(|(place, byte)| *place = byte);
    }
    Ok(is_found)
}
