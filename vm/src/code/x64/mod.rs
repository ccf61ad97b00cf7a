//! Everything in the VM that knows x86-64. `no_backend.rs` stands in for it on other processors.
#![allow(unsafe_code)]

mod stubs;

pub use simoun_compiler::x64::convention::{CLASS_CHECK_BYTES, invalidated};
pub use simoun_compiler::x64::disassemble;
use simoun_image::Oop;
pub use stubs::generate;

use super::Stubs;
use crate::common::Transfer;

pub const IS_AVAILABLE: bool = true;

/// Runs generated code until it wants the interpreter. Calls may nest.
///
/// # Safety
/// `stubs` were generated for the heap of `nil`, with functions that take `vm`, and the top frame is
/// ready for `transfer`. Nothing else uses `vm` meanwhile.
#[inline(always)]
pub unsafe fn enter<V>(stubs: *const Stubs, transfer: Transfer, nil: Oop, vm: *mut V) -> Transfer {
    let (value, target);
    // SAFETY: the stub takes and answers these registers, and preserves what the C convention asks.
    unsafe {
        // No `call`: the processor predicts a return from the last call, which has to be Smalltalk's own.
        std::arch::asm!(
            "lea r8, [rip + 2f]", "push r8", "jmp rax", "2:",
            inout("rax") (*stubs).enter as u64 => value,
            inout("rdx") nil.bits() as usize => target,
            in("rdi") transfer.value, in("rsi") transfer.target, in("rcx") vm,
            clobber_abi("C"),
        );
    }
    Transfer { value, target }
}

/// How many words the instruction at `offset` has pushed above its return address. `None` while the
/// code has its frame: after `push rbp; mov rbp, rsp`, and before the `ret`. Code that builds a
/// frame does so somewhere after `entry`.
pub fn words_above_return_address(bytes: &[u8], entry: Option<usize>, offset: usize) -> Option<usize> {
    const PROLOGUE: [u8; 4] = [0x55, 0x48, 0x89, 0xE5];
    const RETURN: u8 = 0xC3;
    if bytes.get(offset) == Some(&RETURN) {
        return Some(0);
    }
    let prologue = entry? + bytes[entry?..].windows(PROLOGUE.len()).position(|each| each == PROLOGUE)?;
    Some(offset.saturating_sub(prologue)).filter(|&past| past <= 1)
}
