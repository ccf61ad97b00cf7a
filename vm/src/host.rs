//! What the VM asks of the operating system that the standard library has no call for.
#![allow(unsafe_code)]

/// The seconds east of Greenwich at that moment, and whether they include daylight saving.
pub fn time_zone_at(unix_seconds: i64) -> (i64, bool) {
    // SAFETY: all zeroes is a valid `tm`, and both pointers are to locals.
    unsafe {
        let mut local = std::mem::zeroed();
        libc::localtime_r(&unix_seconds, &mut local);
        (local.tm_gmtoff, local.tm_isdst > 0)
    }
}

/// Keeps the calling thread from taking the core of the thread that wakes it. It is only advice.
pub fn never_preempt_others() {
    // SAFETY: the parameter is a local, and zero names this thread.
    unsafe { libc::sched_setscheduler(0, libc::SCHED_BATCH, &libc::sched_param { sched_priority: 0 }) };
}

/// The limit on the size of a file that this process writes, in bytes.
pub fn largest_file() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the pointer is to a local.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur as usize
}

/// Unlike `eprintln!`, this does not panic when stderr is full or closed.
pub fn report(text: std::fmt::Arguments) {
    _ = std::io::Write::write_fmt(&mut std::io::stderr(), text);
}
