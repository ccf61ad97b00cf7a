//! Runs a loop with the widest vector instructions that this processor has.
#![allow(unsafe_code)]

/// Calls `work`, which is compiled twice: for any processor, and for those with AVX2.
/// Mark the closure `#[inline(always)]`, or only the first version exists.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has AVX2, as just checked.
        return unsafe { with_avx2(work) };
    }
    work()
}
