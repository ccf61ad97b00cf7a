//! What the VM asks of the operating system that the standard library has no call for.
#![allow(unsafe_code)]

/// Seconds east of Greenwich.
pub fn utc_offset_at(unix_seconds: i64) -> i64 {
    // SAFETY: all zeroes is a valid `tm`, and both pointers are to locals.
    unsafe {
        let mut local = std::mem::zeroed();
        libc::localtime_r(&unix_seconds, &mut local);
        local.tm_gmtoff
    }
}

/// Keeps the calling thread from taking the core of the thread that wakes it. It is only advice.
pub fn never_preempt_others() {
    // SAFETY: the parameter is a local, and zero names this thread.
    unsafe { libc::sched_setscheduler(0, libc::SCHED_BATCH, &libc::sched_param { sched_priority: 0 }) };
}
