//! The VM's own Rust frames, for those who work on it.
#![allow(unsafe_code)]

/// From a signal handler: the instructions that the interrupted thread is at, innermost first.
/// Fills `addresses` no further than its capacity. The walk ends by itself at generated code.
pub fn trace(interrupted: usize, addresses: &mut Vec<usize>) {
    // SAFETY: on Linux this is the system's unwinder, which needs no lock of the library's.
    unsafe {
        backtrace::trace_unsynchronized(|frame| {
            let address = frame.ip() as usize;
            if address == interrupted || !addresses.is_empty() {
                // A return address may already belong to the next line, or the next function.
                addresses.push(address.saturating_sub(usize::from(!addresses.is_empty())));
            }
            addresses.len() < addresses.capacity()
        });
    }
}

/// The functions that the instruction at `address` is in, innermost first, without closures.
pub fn names(address: usize) -> Vec<String> {
    let mut names = Vec::new();
    // The library takes every address for a return address, and looks one byte before it.
    backtrace::resolve((address + 1) as *mut _, |symbol| {
        names.extend(symbol.name().map(|name| format!("{name:#}")))
    });
    names.retain(|name| !name.starts_with("{closure") && !name.starts_with("call_once"));
    // Inlined functions have no path, but all their type arguments.
    names.iter_mut().for_each(|name| {
        name.truncate(name.find('<').filter(|&at| !name[..at].contains(':') && at > 0).unwrap_or(name.len()))
    });
    names
}
