//! What the VM needs to know about a compiled frame wherever it can stop: which words hold oops,
//! and how to rebuild the activations that an interpreter would have there.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use simoun_image::shared::RoutineId;
use simoun_image::{ClassIndex, Format};

/// Where a compiled frame keeps a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// In words from the frame pointer.
    Frame(i16),
    /// An index into `Shared::registers`. Only polls and exits have these.
    Register(u8),
}

/// How to come by a value that the bytecodes would have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Oop(Place),
    /// The 64 bits of an integer that is not negative.
    Unsigned(Place),
    /// An unboxed float.
    Float(Place),
    /// The oop or, if that is the immediate 0.0, the unboxed float.
    OopOrFloat(Place, Place),
    Nil,
    Boolean(bool),
    /// The bits of a small immediate.
    Immediate(i32),
    /// An index into `Maps::wide_immediates`.
    WideImmediate(u32),
    /// An index into the code's literals.
    Literal(u16),
    /// An object that was never made: an index into the safepoint's virtual objects.
    Virtual(u16),
    /// The context of the outermost activation, which is made on demand.
    FrameContext,
    /// An inlined activation that has no context.
    Absent,
}

/// A stretch of one of the tables in `Maps`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    fn of<T>(self, table: &[T]) -> &[T] {
        &table[self.start as usize..self.end as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ActivationMap {
    pub routine: RoutineId,
    /// The next bytecode to run.
    pub pc: u32,
    /// Context, closure, receiver, then the temporaries and operands.
    pub values: Span,
}

impl ActivationMap {
    pub const CONTEXT: usize = 0;
    pub const CLOSURE: usize = 1;
    pub const RECEIVER: usize = 2;
    pub const STACK: usize = 3;
}

/// One that holds bits is a box, and its one field is the unboxed number.
#[derive(Clone, Copy, Debug)]
pub struct VirtualObject {
    pub class: ClassIndex,
    pub format: Format,
    /// More than `fields` for a context, whose unused slots have no values.
    pub slots: u32,
    pub fields: Span,
}

/// Why compiled code hands an activation to the interpreter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ExitReason {
    /// A send that had never run.
    Unreached,
    WrongClass,
    WrongBlock,
    Overflow,
    /// An index was out of bounds, or a primitive's fast path did not apply for another reason.
    PrimitiveFailed,
    /// A guard in front of a loop, for what only some turns require or for the range of its counter.
    Predicted,
    /// A guard that was moved in front of a loop.
    Hoisted,
    /// A store met a read-only or a watched object.
    GuardedStore,
    NotBoolean,
    Forwarded,
    /// A rare bytecode that only the interpreter has.
    Interpreted,
    /// `--stress=deopt` made a guard fail.
    Stress,
}

impl ExitReason {
    /// Whether the code had made a guess that it must not make again.
    pub fn is_wrong_guess(self) -> bool {
        self <= ExitReason::Hoisted
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SafepointKind {
    /// A call whose answer the innermost activation will push. The instruction after it has room
    /// to be patched when the code is invalidated.
    Send,
    /// A call that answers nothing.
    Call,
    /// The interrupt check of a loop.
    Poll,
    /// The heat count of quick code has run out, on entry or in a loop.
    Hot,
    Exit(ExitReason),
}

#[derive(Clone, Copy, Debug)]
pub struct Safepoint {
    /// The return address, from the start of the code.
    pub offset: u32,
    pub kind: SafepointKind,
    /// Each temporary that is no argument has a place to itself, and the code knows nothing of its value.
    pub has_variables: bool,
    /// Outermost first.
    pub activations: Span,
    pub virtuals: Span,
    pub oops: Span,
}

impl Safepoint {
    #[inline]
    pub fn inlining_depth(&self) -> usize {
        (self.activations.end - self.activations.start - 1) as usize
    }
}

/// From `offset` on, the instructions belong to the bytecode at `pc` of `scope`.
#[derive(Clone, Copy, Debug)]
pub struct SourcePosition {
    pub offset: u32,
    pub scope: u16,
    pub pc: u32,
}

/// A routine in its place in the tree of inlined calls. Scope 0 is the root.
#[derive(Clone, Copy, Debug)]
pub struct Scope {
    pub routine: RoutineId,
    /// The scope that calls it, and the pc of the send there.
    pub caller: Option<(u16, u32)>,
}

#[derive(Clone, Debug, Default)]
pub struct Maps {
    /// In order of offset.
    pub safepoints: Vec<Safepoint>,
    pub activations: Vec<ActivationMap>,
    pub virtuals: Vec<VirtualObject>,
    pub locations: Vec<Location>,
    pub oops: Vec<Place>,
    pub wide_immediates: Vec<u64>,
    /// In order of offset.
    pub positions: Vec<SourcePosition>,
    pub scopes: Vec<Scope>,
}

/// Leaves in the table one copy of each stretch that any of the spans has.
fn share<'maps, T: Copy + Eq + Hash>(table: &mut Vec<T>, spans: impl Iterator<Item = &'maps mut Span>) {
    let (old, mut known) = (std::mem::take(table), FxHashMap::default());
    for span in spans {
        *span = *known.entry(span.of(&old)).or_insert_with_key(|stretch: &&[T]| {
            table.extend_from_slice(stretch);
            Span { start: (table.len() - stretch.len()) as u32, end: table.len() as u32 }
        });
    }
}

impl Maps {
    /// The callers of an inlined method have the same places at most of its safepoints, and the maps are
    /// kept for as long as the code is.
    pub(crate) fn share_stretches(&mut self) {
        let values = self.activations.iter_mut().map(|each| &mut each.values);
        share(&mut self.locations, values.chain(self.virtuals.iter_mut().map(|each| &mut each.fields)));
        share(&mut self.activations, self.safepoints.iter_mut().map(|each| &mut each.activations));
        share(&mut self.oops, self.safepoints.iter_mut().map(|each| &mut each.oops));
    }

    pub fn safepoint(&self, offset: usize) -> Option<&Safepoint> {
        let index = self.safepoints.binary_search_by_key(&offset, |safepoint| safepoint.offset as usize);
        Some(&self.safepoints[index.ok()?])
    }

    #[inline]
    pub fn activations(&self, safepoint: &Safepoint) -> &[ActivationMap] {
        safepoint.activations.of(&self.activations)
    }

    #[inline]
    pub fn virtuals(&self, safepoint: &Safepoint) -> &[VirtualObject] {
        safepoint.virtuals.of(&self.virtuals)
    }

    /// Each place once. The frame's context word is not among them.
    #[inline]
    pub fn oops(&self, safepoint: &Safepoint) -> &[Place] {
        safepoint.oops.of(&self.oops)
    }

    #[inline]
    pub fn locations(&self, span: Span) -> &[Location] {
        span.of(&self.locations)
    }

    pub fn has_loops(&self) -> bool {
        self.safepoints.iter().any(|safepoint| safepoint.kind == SafepointKind::Poll)
    }

    /// How many activations the deepest scope has around it, itself included.
    pub fn depth(&self) -> usize {
        let mut depths = Vec::with_capacity(self.scopes.len());
        for scope in &self.scopes {
            depths.push(1 + scope.caller.map_or(0, |(caller, _)| depths[caller as usize]));
        }
        depths.into_iter().max().unwrap_or(0)
    }

    /// What the instruction at `offset` was compiled from.
    pub fn position(&self, offset: usize) -> Option<SourcePosition> {
        let after = self.positions.partition_point(|position| position.offset as usize <= offset);
        Some(self.positions[after.checked_sub(1)?])
    }
}

/// Runs at any address. Its literals go right after it.
#[derive(Clone, Debug)]
pub struct MachineCode {
    pub bytes: Vec<u8>,
    pub entry: usize,
    /// The words that its caller pushes.
    pub parameter_count: usize,
    pub maps: Maps,
    /// The IR and the disassembly, if they were asked for.
    pub listing: Option<String>,
}
