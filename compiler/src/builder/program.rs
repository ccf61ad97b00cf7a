//! What the builder asks of the running system, and what it answers.

use std::rc::Rc;

use simoun_image::bytecode::Body;
use simoun_image::shared::{Link, RoutineId};
use simoun_image::{ClassIndex, Heap, Oop, RecordArea};

use crate::ir::Graph;
use crate::maps::Maps;
use crate::techniques::Technique;

/// A send in the bytecodes.
#[derive(Clone, Copy, Debug)]
pub struct SendSite {
    pub routine: RoutineId,
    pub pc: u32,
    pub selector: Oop,
    pub arguments: usize,
    pub is_super: bool,
    pub is_arithmetic: bool,
}

/// What earlier code for the same root has learnt the hard way at one bytecode.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lessons {
    pub wrong_guesses: u8,
    /// What was inlined at the send that returns here kept being asked for its context.
    pub needs_own_frame: bool,
}

/// The running system, as the compiler sees it.
pub trait Program {
    fn heap(&self) -> &Heap;
    fn records(&self) -> &RecordArea;
    fn body(&self, routine: RoutineId) -> Rc<Body>;
    /// The bytes and the maps of the routine's own optimised code.
    fn optimised_code(&self, routine: RoutineId) -> Option<(usize, &Maps)>;
    /// False for a routine that must stay interpreted, or is no more.
    fn may_inline(&self, routine: RoutineId) -> bool;
    /// The block at `start` in `method`, or the CompiledBlock `method`.
    fn block(
        &mut self,
        method: Oop,
        start: Option<usize>,
        arguments: usize,
        copied: usize,
    ) -> Option<RoutineId>;
    fn block_context(&mut self, method: Oop, start: usize, arguments: usize) -> Option<RoutineId>;
    /// The offset of the send's `Site`.
    fn site(&mut self, send: SendSite) -> i32;
    /// The offset of the `BranchCounts` of the conditional jump at `pc`.
    fn branch_counts(&mut self, routine: RoutineId, pc: u32) -> i32;
    /// How many conditional jumps the routine's quick code has run.
    fn branches_taken(&self, routine: RoutineId) -> u64;
    /// The blocks that a link for `value` has lately changed to, each as often as it did. It is only a hint.
    fn blocks_seen(&self, link: &Link) -> Vec<RoutineId>;
    /// What the send at `site` runs for a receiver of `class`, and the class that the lookup starts in.
    fn lookup(&mut self, site: i32, class: ClassIndex) -> Option<(RoutineId, ClassIndex)>;
    /// The index that instances of `class` get.
    fn class_index(&mut self, class: Oop) -> Option<ClassIndex>;
    /// False once the binding or the number has been seen to change.
    fn is_constant(&self, binding: Oop) -> bool;
    fn lessons(&self, root: RoutineId, routine: RoutineId, pc: u32) -> Lessons;
    /// Those that are turned off, and those whose guesses have failed in the root's loops.
    fn techniques_denied(&self, root: RoutineId) -> Vec<Technique>;
    /// False once the root has so often run into sends that had never run that it should keep them all.
    fn prunes(&self, root: RoutineId) -> bool;
    fn stresses_guards(&self) -> bool;
}

/// A lookup whose answer the code has built in. The selector is an index into the literals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AssumedLookup {
    pub class: ClassIndex,
    /// For a super send, the literal whose superclass that is.
    pub above: Option<u16>,
    pub selector: u16,
    pub routine: RoutineId,
}

/// What must stay true for the code to be right.
#[derive(Clone, Debug, Default)]
pub struct Assumptions {
    pub lookups: Vec<AssumedLookup>,
    /// The literals whose contents the code has built in: bindings, and LargeIntegers.
    pub bindings: Vec<u16>,
}

/// Why a send in optimised code was or was not inlined.
#[derive(Clone, Copy, Debug)]
pub struct Decision {
    /// An index into `Maps::scopes`.
    pub scope: u16,
    pub pc: u32,
    pub callee: Option<RoutineId>,
    pub outcome: &'static str,
}

/// The answer of `build`. Only the graph leaves the VM's thread: it names oops by their index in
/// `literals`, which the collector keeps up to date meanwhile.
pub struct Unit {
    pub graph: Graph,
    pub literals: Vec<Oop>,
    pub assumptions: Assumptions,
    pub decisions: Vec<Decision>,
}
