//! Calling C code that knows nothing of the VM.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, c_void};

/// Answers the name of a function. It is asked only after a crash.
pub(crate) type Name<'call> = &'call dyn Fn() -> String;

thread_local! {
    /// Null, or points to the `Name` of the innermost call that this thread is in.
    pub(crate) static CALLING: Cell<*const ()> = const { Cell::new(std::ptr::null()) };
}

/// Runs `call` so that no sampler interrupts it, and so that a crash report can name it.
#[inline]
pub fn call<T>(name: &dyn Fn() -> String, call: impl FnOnce() -> T) -> T {
    struct Restore(*const ());
    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            CALLING.set(self.0);
        }
    }
    let _restore = Restore(CALLING.replace(std::ptr::from_ref::<Name>(&name).cast()));
    crate::sampler::undisturbed(call)
}

/// The program or library that an instruction is in, its offset there, and the exported function
/// that it belongs to if there is one.
pub fn place_of(address: usize) -> Option<String> {
    // SAFETY: zeroes are a valid `Dl_info`, and the loader fills it with C strings or nulls.
    unsafe {
        let mut info = std::mem::zeroed();
        (libc::dladdr(address as *const c_void, &mut info) != 0 && !info.dli_fname.is_null()).then(|| {
            let (file, offset) = (CStr::from_ptr(info.dli_fname), address - info.dli_fbase as usize);
            let place = format!("{}+{offset:#x}", file.to_string_lossy());
            match info.dli_sname.is_null() {
                true => place,
                false => format!("{place} ({})", CStr::from_ptr(info.dli_sname).to_string_lossy()),
            }
        })
    }
}
