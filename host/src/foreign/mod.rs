//! Calling C code that knows nothing of the VM.
#![allow(unsafe_code)]

#[cfg_attr(target_arch = "x86_64", path = "x64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "arm64.rs")]
mod processor;
mod registers;
pub mod thunks;

use std::cell::Cell;
use std::ffi::{CStr, c_void};

pub use processor::INTEGER_REGISTERS;
pub use registers::{InRegisters, Register};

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

/// Suspends what `call` has arranged, for `work` that the C code has called back for.
#[inline]
pub fn called_back<T>(work: impl FnOnce() -> T) -> T {
    let calling = CALLING.replace(std::ptr::null());
    let answer = crate::sampler::sampled(work);
    CALLING.set(calling);
    answer
}

/// A way out of C code that does not wait for it to return.
#[derive(Default)]
pub struct Exit {
    stack_pointer: Cell<usize>,
}

impl Exit {
    /// Returns when `work` does, or when something inside it takes this exit.
    #[inline]
    pub fn around<F: FnMut()>(&self, work: &mut F) {
        extern "C" fn run<F: FnMut()>(work: *mut c_void) {
            // SAFETY: it is the closure that `around` has borrowed.
            unsafe { (*work.cast::<F>())() }
        }
        // SAFETY: `run` is given what it expects, and the cell outlives the call.
        unsafe { processor::enter(std::ptr::from_mut(work).cast(), run::<F>, self.stack_pointer.as_ptr()) }
    }

    /// # Safety
    /// This thread is inside `around`, and no Rust frame since then has anything to drop.
    pub unsafe fn take(&self) -> ! {
        // SAFETY: the caller's promise.
        unsafe { processor::abandon(self.stack_pointer.get()) }
    }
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
