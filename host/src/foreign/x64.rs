//! The System V calling convention of x86-64.

use std::arch::naked_asm;
use std::ffi::c_void;
use std::ops::Range;

use super::thunks::{Arrival, Callee};

/// How many integers and pointers a call passes in registers.
pub const INTEGER_REGISTERS: usize = 6;

/// This processor sees a write to code by itself.
///
/// # Safety
/// The addresses are mapped.
pub unsafe fn note_written(_code: Range<usize>) {}

/// Calls `work` with `data`, and notes the stack pointer that `abandon` needs.
#[unsafe(naked)]
pub unsafe extern "C" fn enter(data: *mut c_void, work: extern "C" fn(*mut c_void), noted: *mut usize) {
    naked_asm!(
        "push rbp; mov rbp, rsp; push rbx; push r12; push r13; push r14; push r15; push rax",
        "mov [rdx], rsp",
        "call rsi",
        "mov rdi, rsp",
        "jmp {}",
        sym abandon,
    )
}

/// Returns from the `enter` that noted this.
#[unsafe(naked)]
pub unsafe extern "C" fn abandon(stack_pointer: usize) -> ! {
    naked_asm!("mov rsp, rdi", "pop rax; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp", "ret")
}

/// It comes back in `rax` and `xmm0`.
#[repr(C)]
pub struct Results(u64, f64);

/// A thunk leaves the registers alone. It pushes the stack pointer twice, and then its own address.
#[allow(clippy::too_many_arguments)]
#[rustfmt::skip]
pub extern "C" fn entry<C: Callee>(
    rdi: usize, rsi: usize, rdx: usize, rcx: usize, r8: usize, r9: usize,
    xmm0: f64, xmm1: f64, xmm2: f64, xmm3: f64, xmm4: f64, xmm5: f64, xmm6: f64, xmm7: f64,
    thunk: usize, first_pushed: usize,
) -> Results {
    let mut integers = [rdi, rsi, rdx, rcx, r8, r9];
    let mut floats = [xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7];
    let bits = C::answer(&Arrival {
        thunk,
        // Above that word is the return address.
        stack: first_pushed + 2 * size_of::<usize>(),
        integers: integers.as_mut_ptr().expose_provenance(),
        floats: floats.as_mut_ptr().expose_provenance(),
        structure: rdi,
    });
    Results(bits, f64::from_bits(bits))
}
