//! The figures that steer speculation and inlining, each with its reason. None can change an answer.
//!
//! A *share* is the part of a bytecode's runs that takes some path. A *frequency* is how often a path
//! runs for each turn of the innermost loop around it, or for each activation.

// How often paths run. Block layout and register allocation go by this.

/// The share of a path that is expected not to be taken.
pub const RARELY: f32 = 1.0 / 256.0;
/// A block of less than this frequency goes out of line.
pub const COLD: f32 = 1.0 / 48.0;
/// The turns that a loop is taken to make. Counts would mislead, since a shared loop serves many callers.
pub const TURNS: f32 = 8.0;
/// The share left to the other kinds of number that an operator has met. Sites keep no counts.
pub const OTHER_NUMBERS: f32 = 0.5;
/// The share left to receivers that are no numbers, at an operator that has met numbers too.
pub const OTHER_CLASSES: f32 = 0.3;
/// The share of a float primitive's arguments that are SmallIntegers.
pub const MIXED_OPERANDS: f32 = 0.2;
/// The share left to other classes, at a megamorphic site where one has been guessed.
pub const UNSEEN_CLASSES: f32 = 0.3;
/// The share of Strings that are too long to be hashed or searched inline.
pub const LONG_STRINGS: f32 = 0.05;
/// The share left to other blocks, at a `value` that has run several.
pub const UNSEEN_BLOCKS: f32 = 0.1;

// How far feedback is trusted.

/// Fewer activations than this have not shown which paths are rare.
pub const TELLING_ACTIVATIONS: u32 = 8;
/// Nor have fewer conditional jumps than this, in a routine that has spent its few activations in loops.
pub const TELLING_BRANCHES: u64 = 500;
/// After this many wrong guesses at one send, it keeps a real send for whatever else may come.
pub const GUESSES: u8 = 2;
/// A `value` site that has changed blocks more often than this has no usual one.
pub const MOST_BLOCK_CHANGES: u16 = 6;
/// Such a site tests for each of the blocks that it has lately run, if they are no more than this.
pub const MOST_BLOCKS: usize = 6;
/// Up to this many classes, tests of the send's own are predicted better than those that all PICs share.
pub const MOST_DIRECT_CALLS: usize = 4;
/// A send with more classes than this is a case analysis, and each case gets less room.
pub const FEW_CASES: usize = 2;
/// Up to this many paths stay apart through the bytecodes that cost nothing, in case a test comes next.
pub const MOST_EDGES_APART: usize = 6;

// Inlining. Sizes are in bytecode instructions.

/// About the size of the send that it replaces, so it is inlined almost anywhere.
pub const TINY: usize = 12;
pub const WARM: usize = 45;
/// For a send that runs on most turns of a loop.
pub const HOT: usize = 110;
/// For a method that is given one of this code's closures, which inlining may then remove.
pub const WITH_BLOCK: usize = 140;
/// For such a closure's own block. Leaving it out would need the closure and its context made.
pub const OWN_BLOCK: usize = 400;
/// Below each of these frequencies, a send inlines nothing, only what is tiny, and only what is warm.
pub const HARDLY_EVER: f32 = 0.01;
pub const SELDOM: f32 = 0.08;
pub const SOMETIMES: f32 = 0.3;
/// Every exit rebuilds this many frames at most.
pub const MOST_DEPTH: usize = 24;
/// Copies of one method that may be inside each other. A helper such as `do:` is, when its loops nest.
pub const MOST_RECURSION: usize = 2;
/// Once the graph has this many nodes only what is tiny, or removes a closure, is inlined. At twice
/// as many nothing is. This bounds the time that building takes from the VM's thread.
pub const NODE_BUDGET: usize = 2500;
/// A method whose own optimised loops take more bytes than this would not fit in what is left.
pub const LARGE_CODE: usize = 4000;
/// A method that runs more conditional jumps than this for each call gains nothing from being inlined.
pub const LONG_RUNNING: u64 = 500;
