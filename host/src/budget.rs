//! How the address space is shared out.
//!
//! The VM reserves far more addresses than it uses, which normally costs nothing. `ulimit -v` and
//! `ulimit -d` count reserved addresses too, so under either limit each part takes only its share.
//! The shares leave about a fifth for `malloc`, which serves the collector's tables, the compiler
//! and foreign libraries.

use std::io;

use rustix::process::{Resource, getrlimit};

const MB: usize = 1 << 20;
/// For the program itself, its libraries and its small threads.
const FIXED_BYTES: usize = 80 * MB;
/// Below this, the shares are too small for the VM to run in.
const LEAST_LIMIT: usize = 240 * MB;
const SHARES: usize = 64;

/// Something that reserves addresses.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    /// Objects, and all that is in the same mapping.
    Heap,
    SmalltalkStacks,
    /// One of the two views of the generated code.
    Code,
    /// The stack of the VM's thread, or of the compiler's.
    DeepStack,
}

impl Part {
    /// The most that it may reserve: a whole number of megabytes.
    pub fn bytes(self) -> usize {
        let (shares, least, most) = match self {
            Part::Heap => (44, 0, usize::MAX),
            Part::SmalltalkStacks => (3, 12 * MB, 2048 * MB),
            Part::Code => (1, 2 * MB, 128 * MB),
            // The compilers recurse, and so may a library that is called through the FFI.
            Part::DeepStack => (1, 8 * MB, 64 * MB),
        };
        (limit().saturating_sub(FIXED_BYTES) / SHARES * shares / MB * MB).clamp(least, most)
    }
}

/// Refuses a limit that is too small, and has `malloc` keep to a larger one. Call it before the
/// first thread starts.
pub fn adopt() -> io::Result<()> {
    let limit = limit();
    if limit < LEAST_LIMIT {
        let (has, needs) = (limit / MB, LEAST_LIMIT / MB);
        let cause =
            format!("`ulimit -v` or `ulimit -d` allows {has} MB of address space, and {needs} MB are needed");
        return Err(io::Error::new(io::ErrorKind::OutOfMemory, cause));
    }
    if limit != usize::MAX {
        crate::system::limit_malloc_reserve(limit / SHARES);
    }
    Ok(())
}

fn limit() -> usize {
    limit_on(Resource::As).min(limit_on(Resource::Data))
}

pub(crate) fn limit_on(resource: Resource) -> usize {
    getrlimit(resource).current.map_or(usize::MAX, |bytes| bytes as usize)
}
