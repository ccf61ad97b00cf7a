//! Bytecodes to SSA, by running them abstractly.
//!
//! An `Edge` is one way of getting to a bytecode, with the values that the stack has on that way.
//! In optimised code a failed test is an exit, unless feedback says that the path is used. In a
//! primitive's fast path it leads to the full primitive.

mod arithmetic;
mod attempts;
mod block_contexts;
mod blocks;
mod bytecodes;
mod bytes;
mod contexts;
mod control;
mod elements;
mod emit;
mod inlining;
mod meanings;
mod primitives;
pub mod program;
mod proofs;
mod sends;
mod speculation;
mod tuning;
mod unsigned;

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use simoun_image::bytecode::Body;
use simoun_image::shared::{Entry, RoutineId};
use simoun_image::{ClassIndex, Oop, frame, shared_offset};
use smallvec::{SmallVec, smallvec};

pub use primitives::has_fast_path;

use crate::ir::*;
use crate::maps::{ActivationMap, ExitReason, Scope};
use crate::request::{Refusal, Request, Start, Tier};
use program::{Assumptions, Decision, Program, Unit};

/// Beyond this a method is left to the interpreter.
const MAX_NODES: usize = 200_000;

/// The path that was being built has ended.
struct Ended;
type Path<T = ()> = Result<T, Ended>;

#[derive(Clone)]
struct Edge {
    block: Block,
    /// The innermost activation's, laid out as in an `ActivationMap`.
    values: SmallVec<[Value; 12]>,
    /// What the tests on the way here have proved.
    facts: SmallVec<[Fact; 6]>,
    /// The proofs of all that the current bytecode has required so far.
    required: Proofs,
    frequency: f32,
}

#[derive(Clone, Copy)]
struct Fact {
    value: Value,
    known: Type,
    proof: Proof,
}

struct OpenLoop {
    header_pc: usize,
    last_pc: usize,
    header: Block,
    /// As on entry, but with a phi for each value that the loop changes.
    values: SmallVec<[Value; 12]>,
    entry_frequency: f32,
}

/// The root, or a method or a block that is being inlined.
struct Activation {
    routine: RoutineId,
    method: Oop,
    body: Rc<Body>,
    scope: u16,
    /// Where `^` returns from, as an index into `Builder::activations`, if that is in this code.
    home: Option<usize>,
    /// The context that has the temporaries which it shares with BlockContexts.
    home_context: Option<Value>,
    /// What makes it safe to use the slots of its receiver, its closure and its home context.
    standing: Proofs,
    /// Its quick code has run enough for silence to mean something.
    has_feedback: bool,
    /// It is one of several methods that its send may run.
    is_one_of_many: bool,
    pc: usize,
    next_pc: usize,
    pending: BTreeMap<usize, SmallVec<[Edge; 1]>>,
    loops: Vec<OpenLoop>,
    /// Its own values, while something is being inlined into it.
    waiting: SmallVec<[Value; 12]>,
    /// Each has only the answer for its values.
    returns: Vec<Edge>,
}

/// What a failed test leads to.
enum Failure {
    Exit,
    /// Another attempt at the same bytecode, along these edges.
    Retry(Vec<Edge>),
    /// The full primitive.
    Primitive,
}

struct Builder<'program> {
    program: &'program mut dyn Program,
    graph: Graph,
    is_optimising: bool,
    activations: Vec<Activation>,
    here: Edge,
    /// The state before the current bytecode, once something has needed it.
    state_before: Option<StateId>,
    failure: Failure,
    /// Something may have written to the boxes that were made before this node.
    last_write: Value,
    closures: FxHashMap<Value, blocks::KnownBlock>,
    /// The contexts that have been pushed to be sent `blockCopy:`.
    homes: FxHashSet<Value>,
    /// The classes whose instance variables the code uses, in the order in which it met them.
    owners: Vec<ClassIndex>,
    literals: Vec<Oop>,
    literal_indices: FxHashMap<Oop, u16>,
    assumptions: Assumptions,
    decisions: Vec<Decision>,
    refusal: Option<Refusal>,
}

pub fn build(program: &mut dyn Program, request: Request) -> Result<Unit, Refusal> {
    let mut graph = Graph::new(request, program.heap().dialect);
    graph.without = program.techniques_denied(request.routine);
    graph.verifies |= program.stresses_guards();
    let here = Edge {
        block: graph.block(1.0, false),
        values: SmallVec::new(),
        facts: SmallVec::new(),
        // Whoever enters the code has checked its parameters.
        required: smallvec![Proof::Given],
        frequency: 1.0,
    };
    let mut builder = Builder {
        program,
        graph,
        is_optimising: request.tier == Tier::Optimised,
        activations: Vec::new(),
        here,
        state_before: None,
        failure: Failure::Exit,
        last_write: Value(0),
        closures: FxHashMap::default(),
        homes: FxHashSet::default(),
        owners: Vec::new(),
        literals: Vec::new(),
        literal_indices: FxHashMap::default(),
        assumptions: Assumptions::default(),
        decisions: Vec::new(),
        refusal: None,
    };
    let is_block = builder.entry(request.routine).has(Entry::IS_BLOCK);
    builder.push_activation(request.routine, (!is_block).then_some(0), smallvec![Proof::Given]);
    match request.start {
        Start::Activation => builder.build_activation(),
        Start::Loop(pc) => builder.build_from_loop(pc as usize),
        Start::FastPath(class) => builder.build_fast_path(class),
    }
    let Builder { graph, literals, assumptions, decisions, refusal, .. } = builder;
    refusal.map_or(Ok(Unit { graph, literals, assumptions, decisions }), Err)
}

impl Builder<'_> {
    fn entry(&self, routine: RoutineId) -> &Entry {
        self.program.records().entry(routine)
    }

    fn current(&self) -> &Activation {
        self.activations.last().expect("the root is always there")
    }

    fn current_mut(&mut self) -> &mut Activation {
        self.activations.last_mut().expect("the root is always there")
    }

    fn root(&self) -> RoutineId {
        self.graph.request.routine
    }

    fn refuse(&mut self, refusal: Refusal) -> Ended {
        self.refusal.get_or_insert(refusal);
        Ended
    }

    /// Holding the method as a literal is what ties the code's life and validity to it.
    fn push_activation(&mut self, routine: RoutineId, home: Option<usize>, standing: Proofs) {
        let (method, activations) = (self.entry(routine).method.get(), self.entry(routine).activations.get());
        self.literal(method);
        let caller = self.activations.last().map(|caller| (caller.scope, caller.pc as u32));
        self.graph.scopes.push(Scope { routine, caller });
        let pc = self.first_pc(routine);
        self.activations.push(Activation {
            routine,
            method,
            body: self.program.body(routine),
            scope: self.graph.scopes.len() as u16 - 1,
            home,
            home_context: None,
            standing,
            has_feedback: routine == self.root()
                || activations >= tuning::TELLING_ACTIVATIONS
                || self.program.branches_taken(routine) >= tuning::TELLING_BRANCHES,
            is_one_of_many: false,
            pc,
            next_pc: pc,
            pending: BTreeMap::new(),
            loops: Vec::new(),
            waiting: SmallVec::new(),
            returns: Vec::new(),
        });
    }

    fn first_pc(&self, routine: RoutineId) -> usize {
        let entry = self.entry(routine);
        let header = simoun_image::MethodHeader(self.program.heap().fetch(entry.method.get(), 0));
        entry.start.get() as usize - header.bytecodes_offset()
    }

    fn parameters(&mut self, count: usize) -> SmallVec<[Value; 12]> {
        self.graph.parameter_count = count;
        (0..count as u16).map(|index| self.add(Op::Parameter(index), &[])).collect()
    }

    fn build_activation(&mut self) {
        let root = self.root();
        let sent = self.parameters(1 + self.entry(root).argument_count());
        let block = self.entry(root).has(Entry::IS_BLOCK).then(|| self.read_closure(sent[0], root));
        self.start_activation(root, &sent, block.as_ref());
        if self.entry(root).has(Entry::WANTS_ERROR) {
            let nil = self.nil();
            let error = self.load(Width::Oop, Area::Volatile, nil, shared_offset!(primitive_error).into());
            *self.here.values.last_mut().expect("the error has a temporary") = error;
        }
        if block.is_none() || self.require_fields().is_ok() {
            self.run_activation();
        }
    }

    /// Sets `here` to the values that the routine's first bytecode sees.
    fn start_activation(&mut self, routine: RoutineId, sent: &[Value], block: Option<&blocks::KnownBlock>) {
        let (nil, locals) = (self.nil(), self.entry(routine).local_count.get().into());
        let context =
            self.graph.constant(if self.activations.len() == 1 { Op::OwnContext } else { Op::NoContext });
        self.here.values = match block {
            Some(block) => smallvec![context, sent[0], block.receiver],
            None => smallvec![context, nil, sent[0]],
        };
        self.here.values.extend_from_slice(&sent[1..]);
        self.here.values.extend(block.into_iter().flat_map(|block| block.copied.iter().copied()));
        self.here.values.extend(std::iter::repeat_n(nil, locals));
    }

    fn build_from_loop(&mut self, pc: usize) {
        let Some(depth) = self.current().body.depth_at(pc) else {
            self.refuse(Refusal::IrregularLoop);
            return;
        };
        self.here.values = self.parameters(ActivationMap::STACK - 1 + depth);
        self.here.values.insert(ActivationMap::CONTEXT, self.graph.constant(Op::OwnContext));
        if self.current().home.is_some() {
            self.here.values[ActivationMap::CLOSURE] = self.nil();
        }
        self.current_mut().pc = pc;
        self.run_activation();
    }

    /// The state with `values` for the innermost activation, about to run the bytecode at `pc`.
    fn state_at(&mut self, pc: usize, values: &[Value]) -> StateId {
        let mut state = State::default();
        let (innermost, callers) = self.activations.split_last().expect("the root is always there");
        let all = callers
            .iter()
            .map(|caller| (caller, caller.next_pc, &caller.waiting[..]))
            .chain([(innermost, pc, values)]);
        for (activation, pc, values) in all {
            state.activations.push(StateActivation {
                routine: activation.routine,
                pc: pc as u32,
                count: values.len() as u32,
            });
            state.values.extend_from_slice(values);
        }
        if 8 * (state.values.len() + state.activations.len() * frame::INTERPRETED_OVERHEAD)
            > frame::HEADROOM / 2
        {
            self.refuse(Refusal::FrameTooLarge);
        }
        self.graph.state(state)
    }

    /// Leaves the code, for the interpreter to run the current bytecode.
    fn exit(&mut self, reason: ExitReason) -> Ended {
        let state = self.state_before();
        let exit = self.add(Op::Exit(reason), &[]);
        self.graph[exit].state = Some(state);
        self.graph[self.here.block].is_cold = self.here.block != Graph::ENTRY;
        Ended
    }

    /// A bytecode leaves `here.values` alone until nothing can fail any more.
    fn state_before(&mut self) -> StateId {
        self.state_before.unwrap_or_else(|| {
            let state = self.state_at(self.current().pc, &self.here.values.clone());
            *self.state_before.insert(state)
        })
    }

    /// Adds a node that may stop the code, with the bytecode at `pc` to come.
    fn stop_at(&mut self, pc: usize, op: Op) {
        let state = self.state_at(pc, &self.here.values.clone());
        let node = self.add(op, &[]);
        self.graph[node].state = Some(state);
    }
}
