//! Stands in for `x64/` on a processor that has no back end. There the VM always runs as it does
//! under `--jit=off`, so there is no machine code for these functions to be asked about.
#![allow(unsafe_code)]

use simoun_image::Oop;
use simoun_image::shared::Shared;

use super::{CacheOffsets, RuntimeCalls, Stubs};
use crate::common::Transfer;

pub const IS_AVAILABLE: bool = false;
pub const CLASS_CHECK_BYTES: usize = 0;

pub fn generate(_: usize, _: &Shared, _: CacheOffsets, _: &RuntimeCalls) -> (Stubs, Vec<u8>) {
    (Stubs::without_code(), Vec::new())
}

/// # Safety
/// It is never called.
pub unsafe fn enter<V>(_: *const Stubs, _: Transfer, _: Oop, _: *mut V) -> Transfer {
    unreachable!("nothing is compiled for this processor")
}

pub fn invalidated() -> [u8; 0] {
    []
}

pub fn disassemble(_: &[u8]) -> Vec<(usize, String)> {
    Vec::new()
}

pub fn words_above_return_address(_: &[u8], _: Option<usize>, _: usize) -> Option<usize> {
    None
}
