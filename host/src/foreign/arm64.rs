//! The calling convention of ARM64.

use std::arch::naked_asm;
use std::ffi::c_void;
use std::ops::Range;

use super::thunks::{Arrival, Callee};

/// How many integers and pointers a call passes in registers.
pub const INTEGER_REGISTERS: usize = 8;

/// Has the processor fetch these instructions anew.
///
/// # Safety
/// The addresses are mapped.
pub unsafe fn note_written(code: Range<usize>) {
    unsafe extern "C" {
        fn __clear_cache(start: usize, end: usize);
    }
    // SAFETY: the caller's promise.
    unsafe { __clear_cache(code.start, code.end) }
}

/// Calls `work` with `data`, and notes the stack pointer that `abandon` needs.
#[unsafe(naked)]
pub unsafe extern "C" fn enter(data: *mut c_void, work: extern "C" fn(*mut c_void), noted: *mut usize) {
    naked_asm!(
        "stp x29, x30, [sp, #-160]!",
        "mov x29, sp",
        "stp x19, x20, [sp, #16]",
        "stp x21, x22, [sp, #32]",
        "stp x23, x24, [sp, #48]",
        "stp x25, x26, [sp, #64]",
        "stp x27, x28, [sp, #80]",
        "stp d8, d9, [sp, #96]",
        "stp d10, d11, [sp, #112]",
        "stp d12, d13, [sp, #128]",
        "stp d14, d15, [sp, #144]",
        "str x29, [x2]",
        "blr x1",
        "mov x0, sp",
        "b {}",
        sym abandon,
    )
}

/// Returns from the `enter` that noted this.
#[unsafe(naked)]
pub unsafe extern "C" fn abandon(stack_pointer: usize) -> ! {
    naked_asm!(
        "mov sp, x0",
        "ldp x19, x20, [sp, #16]",
        "ldp x21, x22, [sp, #32]",
        "ldp x23, x24, [sp, #48]",
        "ldp x25, x26, [sp, #64]",
        "ldp x27, x28, [sp, #80]",
        "ldp d8, d9, [sp, #96]",
        "ldp d10, d11, [sp, #112]",
        "ldp d12, d13, [sp, #128]",
        "ldp d14, d15, [sp, #144]",
        "ldp x29, x30, [sp], #160",
        "ret",
    )
}

/// A thunk leaves the registers alone. It pushes the stack pointer, and then its own address plus this.
const THUNK_OFFSET: usize = 16;

#[unsafe(naked)]
pub unsafe extern "C" fn entry<C: Callee>() {
    naked_asm!(
        "stp x29, x30, [sp, #-144]!",
        "mov x29, sp",
        "stp x0, x1, [sp, #16]",
        "stp x2, x3, [sp, #32]",
        "stp x4, x5, [sp, #48]",
        "stp x6, x7, [sp, #64]",
        "stp d0, d1, [sp, #80]",
        "stp d2, d3, [sp, #96]",
        "stp d4, d5, [sp, #112]",
        "stp d6, d7, [sp, #128]",
        "ldp x0, x1, [sp, #144]",
        "add x2, sp, #16",
        "add x3, sp, #80",
        "mov x4, x8",
        "bl {}",
        "fmov d0, x0",
        "ldp x29, x30, [sp], #144",
        "ret",
        sym arrive::<C>,
    )
}

extern "C" fn arrive<C: Callee>(
    in_thunk: usize,
    stack: usize,
    integers: usize,
    floats: usize,
    structure: usize,
) -> u64 {
    C::answer(&Arrival { thunk: in_thunk - THUNK_OFFSET, stack, integers, floats, structure })
}
