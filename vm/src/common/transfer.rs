//! What happens next. Every routine of the runtime leaves the top frame in `Shared::sp` and `fp`,
//! and answers one of these to the interpreter and to generated code alike.

use simoun_image::Oop;

/// Two words, so that it comes back in registers.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
#[must_use]
pub struct Transfer {
    pub(crate) value: u64,
    /// One of the constants below, or machine code to jump to.
    pub(crate) target: usize,
}

impl Transfer {
    /// Hands the value to the return address on top of the stack.
    pub(crate) const RETURN: usize = 0;
    /// The top frame is interpreted and expects no value.
    pub(crate) const INTERPRET: usize = 1;
    /// Only a primitive answers this, and only to its caller.
    pub(crate) const FAILED: usize = 2;
    /// The image has quit, or cannot go on.
    pub(crate) const STOP: usize = 3;

    #[inline(always)]
    pub fn returning(value: Oop) -> Transfer {
        Transfer { value: value.bits(), target: Self::RETURN }
    }

    #[inline(always)]
    pub fn failing(failure: Failure) -> Transfer {
        Transfer { value: failure as u64, target: Self::FAILED }
    }

    pub fn is_failure(self) -> bool {
        self.target == Self::FAILED
    }

    pub fn is_stop(self) -> bool {
        self.target == Self::STOP
    }

    pub(crate) const fn interpreting() -> Transfer {
        Transfer { value: 0, target: Self::INTERPRET }
    }

    pub(crate) const fn stopping() -> Transfer {
        Transfer { value: 0, target: Self::STOP }
    }

    /// Enters machine code, with the address of `link` where it expects it.
    #[inline(always)]
    pub(crate) fn jumping(code: usize, link: usize) -> Transfer {
        Transfer { value: link as u64, target: code }
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    pub(crate) fn value(self) -> Oop {
        debug_assert_eq!(self.target, Self::RETURN);
        // SAFETY: `returning` was given an oop, or generated code has returned one.
        unsafe { Oop::from_raw(self.value) }
    }
}

pub type Answer<T = Oop> = Result<T, Failure>;

/// Why a primitive failed. The values are positions in the image's table of error codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Generic = 1,
    BadReceiver,
    BadArgument,
    BadIndex,
    BadNumberOfArguments,
    Inappropriate,
    Unsupported,
    NoModification,
    NoMemory,
    NoCMemory,
    NotFound,
    BadMethod,
    NamedInternal,
    ObjectMayMove,
    LimitExceeded,
    ObjectIsPinned,
    WritePastObject,
    /// Made by `os_error`, which keeps the code.
    OsError = 21,
    OperationFailed = 24,
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The image quit, with this status.
    Quit(i32),
    /// The image cannot go on. The text names the cause and shows the Smalltalk stack.
    Fault(String),
    /// `Request::Terminate` came.
    Terminated,
}
