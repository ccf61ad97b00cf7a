//! The frame layout that interpreted and compiled activations share. Stacks grow down, and these
//! are word offsets from a frame pointer.
//!
//! ```text
//!       receiver, or closure     pushed by the caller, owned by the callee
//!       arguments
//!  +1   return address           also tells which kind of frame the caller has
//!   0   caller's frame pointer
//!  -1   context, or zero
//!       interpreted: the fields below, then temporaries and the operand stack
//!       compiled: spilled values, described by the call site's map
//! ```
//!
//! A caller restores its own stack pointer, so a callee may replace its arguments with others.

pub const LAST_ARGUMENT: isize = 2;
pub const RETURN_ADDRESS: isize = 1;
pub const CALLER: isize = 0;
pub const CONTEXT: isize = -1;

/// The first word that a compiled frame spills to.
pub const FIRST_SPILL: isize = -2;

/// The offset of the routine's `Entry` in the record area.
pub const ROUTINE: isize = -2;
/// The pc in the low half and the stack depth in the high half, while the frame is not running.
pub const POSITION: isize = -3;
pub const METHOD: isize = -4;
/// The closure of a block activation, else nil.
pub const CLOSURE: isize = -5;
pub const RECEIVER: isize = -6;
/// Arguments are copied here, so that one subtraction finds any temporary.
pub const FIRST_TEMPORARY: isize = -7;

/// Words in an interpreted frame besides its temporaries and operands.
pub const INTERPRETED_OVERHEAD: usize = (RETURN_ADDRESS - RECEIVER + 1) as usize;

/// Bytes below the stack limit. A compiled frame, and the interpreted frames that it may turn
/// into, must each fit in half of it.
pub const HEADROOM: usize = 16 << 10;

/// The bytes that a compiled frame may allocate without looking at eden when it returns.
pub const UNCHECKED_FRAME_ALLOCATION: usize = 4 << 10;
/// The bytes that any compiled frame may allocate between two interrupt checks.
pub const LARGEST_CODE_ALLOCATION: usize = 4 << 20;
/// How far compiled code can get past eden's limit: every frame of a 64 KB segment, at three words
/// each, takes its share, and one takes the most.
pub const EDEN_OVERRUN: usize = (64 << 10) / 24 * UNCHECKED_FRAME_ALLOCATION + LARGEST_CODE_ALLOCATION;
