//! The surfaces that exist, and the C functions that SurfacePlugin offers for them. Those functions are
//! not told which VM is asking, so the process has one registry.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::{Mutex, MutexGuard, PoisonError};

type AreaFunction = unsafe extern "C" fn(usize, c_int, c_int, c_int, c_int) -> c_int;

/// The functions of a surface's owner. Each is given the surface's handle.
#[derive(Clone, Copy)]
#[repr(C)]
struct Dispatch {
    major_version: c_int,
    minor_version: c_int,
    format: Option<unsafe extern "C" fn(usize, *mut c_int, *mut c_int, *mut c_int, *mut c_int) -> c_int>,
    lock: Option<unsafe extern "C" fn(usize, *mut c_int, c_int, c_int, c_int, c_int) -> usize>,
    unlock: Option<AreaFunction>,
    show: Option<AreaFunction>,
}

#[derive(Clone, Copy, Default)]
pub struct Format {
    pub width: c_int,
    pub height: c_int,
    pub depth: c_int,
    pub is_big_endian: c_int,
    /// Bytes in a row.
    pub pitch: c_int,
}

#[derive(Clone, Copy)]
pub enum Surface {
    /// Memory that the image has described itself.
    Manual { format: Format, address: usize },
    /// `dispatch` is the address of its owner's functions.
    Owned { handle: usize, dispatch: usize },
}

pub fn surfaces() -> MutexGuard<'static, BTreeMap<c_int, Surface>> {
    static SURFACES: Mutex<BTreeMap<c_int, Surface>> = Mutex::new(BTreeMap::new());
    SURFACES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Answers its number.
pub fn add(surface: Surface) -> Option<c_int> {
    let mut surfaces = surfaces();
    let id = surfaces.last_key_value().map_or(Some(0), |(last, _)| last.checked_add(1))?;
    surfaces.insert(id, surface);
    Some(id)
}

/// The registry is not locked afterwards, because an owner's function may use it.
pub fn surface(id: c_int) -> Option<Surface> {
    surfaces().get(&id).copied()
}

fn functions(dispatch: usize) -> Dispatch {
    // SAFETY: whoever registers a surface promises that its functions are there until it is removed.
    unsafe { std::ptr::with_exposed_provenance::<Dispatch>(dispatch).read_unaligned() }
}

pub extern "C" fn register(handle: usize, dispatch: usize, id: Option<&mut c_int>) -> c_int {
    let is_usable = crate::ffi::memory::offset(dispatch, 1).is_ok() && functions(dispatch).major_version == 1;
    let added = |id: &mut c_int| add(Surface::Owned { handle, dispatch }).map(|new| *id = new);
    id.filter(|_| is_usable).and_then(added).is_some().into()
}

pub extern "C" fn unregister(id: c_int) -> c_int {
    surfaces().remove(&id).is_some().into()
}

/// Unless `wanted` is null, the surface must have those functions. A manual surface's handle is null.
pub extern "C" fn find(id: c_int, wanted: usize, found: Option<&mut usize>) -> c_int {
    let handle = match surface(id) {
        Some(Surface::Owned { handle, dispatch }) if wanted == 0 || wanted == dispatch => handle,
        Some(Surface::Manual { .. }) if wanted == 0 => 0,
        _ => return 0,
    };
    found.map(|found| *found = handle).is_some().into()
}

pub extern "C" fn format(
    id: c_int,
    width: &mut c_int,
    height: &mut c_int,
    depth: &mut c_int,
    is_big_endian: &mut c_int,
) -> c_int {
    match surface(id) {
        Some(Surface::Manual { format, .. }) => {
            (*width, *height, *depth, *is_big_endian) =
                (format.width, format.height, format.depth, format.is_big_endian);
            1
        }
        // SAFETY: the owner's promise.
        Some(Surface::Owned { handle, dispatch }) => (functions(dispatch).format)
            .map_or(-1, |format| unsafe { format(handle, width, height, depth, is_big_endian) }),
        None => 0,
    }
}

/// Answers the address of the surface's first pixel, or null.
pub extern "C" fn lock(
    id: c_int,
    pitch: &mut c_int,
    x: c_int,
    y: c_int,
    width: c_int,
    height: c_int,
) -> usize {
    match surface(id) {
        Some(Surface::Manual { format, address }) => {
            *pitch = format.pitch;
            address
        }
        Some(Surface::Owned { handle, dispatch }) => {
            // SAFETY: the owner's promise.
            functions(dispatch).lock.map_or(0, |lock| unsafe { lock(handle, pitch, x, y, width, height) })
        }
        None => 0,
    }
}

fn tell_owner(
    id: c_int,
    choose: fn(Dispatch) -> Option<AreaFunction>,
    [x, y, width, height]: [c_int; 4],
) -> c_int {
    match surface(id) {
        Some(Surface::Manual { .. }) => 1,
        Some(Surface::Owned { handle, dispatch }) => {
            // SAFETY: the owner's promise.
            choose(functions(dispatch)).map_or(-1, |tell| unsafe { tell(handle, x, y, width, height) })
        }
        None => 0,
    }
}

/// The area is what has changed.
pub extern "C" fn unlock(id: c_int, x: c_int, y: c_int, width: c_int, height: c_int) -> c_int {
    tell_owner(id, |functions| functions.unlock, [x, y, width, height])
}

extern "C" fn show(id: c_int, x: c_int, y: c_int, width: c_int, height: c_int) -> c_int {
    tell_owner(id, |functions| functions.show, [x, y, width, height])
}

/// The address of one of the functions above, by the name that an FFI call knows it by.
pub fn function_named(name: &[u8]) -> Option<usize> {
    let function = match name {
        b"ioFindSurface" => find as *const (),
        b"ioGetSurfaceFormat" => format as *const (),
        b"ioLockSurface" => lock as *const (),
        b"ioRegisterSurface" => register as *const (),
        b"ioShowSurface" => show as *const (),
        b"ioUnlockSurface" => unlock as *const (),
        b"ioUnregisterSurface" => unregister as *const (),
        _ => return None,
    };
    Some(function.expose_provenance())
}
