//! Jumps, merges, loops and returns.
//!
//! Bytecodes are built in order of pc, so every forward edge into one is known by then. Edges merge
//! as late as they can: each takes its own way through a jump, a return or a move of a temporary. So a
//! comparison, an `and:` or an inlined test that feeds a branch never makes a Boolean, and a `nil` that
//! one path has answered is not tested for again.

use simoun_image::bytecode::{Instruction, Selector, SpecialSelector, Variable};
use simoun_image::shared::{BranchCounts, RoutineId, Service};
use smallvec::{SmallVec, smallvec};

use super::tuning::{MOST_EDGES_APART, RARELY, TURNS};
use super::{Builder, Edge, Ended, OpenLoop, Path};
use crate::ir::*;
use crate::maps::{ActivationMap, ExitReason};
use crate::request::Refusal;
use crate::techniques::Technique;

type Groups = SmallVec<[SmallVec<[Edge; 1]>; 1]>;

/// Apart: those for which the answer is yes, those for which it is no, and the rest.
fn by_answer(edges: SmallVec<[Edge; 1]>, answer: impl Fn(&Edge) -> Option<bool>) -> Groups {
    let mut groups: Groups = smallvec![SmallVec::new(); 3];
    for edge in edges {
        groups[answer(&edge).map_or(2, usize::from)].push(edge);
    }
    groups
}

impl Builder<'_> {
    pub(super) fn decode(&self, pc: usize) -> Option<(Instruction, usize)> {
        self.decode_in(self.current().routine, pc)
    }

    pub(super) fn decode_in(&self, routine: RoutineId, pc: usize) -> Option<(Instruction, usize)> {
        let method = self.program.heap().method(self.entry(routine).method.get())?;
        method.header.bytecode_set().decode(method.bytecodes, pc)
    }

    /// Builds the current activation's bytecodes, starting from `here`.
    pub(super) fn run_activation(&mut self) {
        if self.find_home_context().is_err() {
            return;
        }
        let (pc, edge) = (self.current().pc, self.here.clone());
        self.current_mut().pending.insert(pc, smallvec![edge]);
        while let Some((pc, edges)) =
            self.current_mut().pending.pop_first().filter(|_| self.refusal.is_none())
        {
            let (instruction, next_pc) = self.decode(pc).expect("the method was verified");
            let activation = self.current_mut();
            (activation.pc, activation.next_pc) = (pc, next_pc);
            activation.loops.retain(|open| pc <= open.last_pc);
            let last_pc =
                activation.body.loops.iter().find(|&&(header, _)| header == pc).map(|&(_, last)| last);
            for group in self.groups(edges, instruction, last_pc.is_some()) {
                let Ok(edge) = self.merge(group) else { continue };
                (self.here, self.state_before) = (edge, None);
                self.here.required.clear();
                if let Some(last_pc) = last_pc {
                    self.open_loop(last_pc);
                }
                _ = self.build_instruction(instruction);
            }
        }
    }

    /// The edges that are to go through the instruction together.
    fn groups(&self, edges: SmallVec<[Edge; 1]>, instruction: Instruction, is_header: bool) -> Groups {
        match instruction {
            _ if is_header || edges.len() == 1 => smallvec![edges],
            Instruction::Jump(target) if target <= self.current().pc => smallvec![edges],
            Instruction::Return(_) if self.current().home.is_none() => smallvec![edges],
            Instruction::Jump(_) | Instruction::Return(None) | Instruction::BlockReturn(None) => {
                edges.into_iter().map(|edge| smallvec![edge]).collect()
            }
            Instruction::JumpIf { target, .. } if target <= self.current().pc => smallvec![edges],
            Instruction::JumpIf { .. } => self.by_truth(edges),
            _ if !self.graph.uses(Technique::Splitting) => smallvec![edges],
            Instruction::Send { arguments: 0, .. } => self.by_truth(edges),
            Instruction::Send {
                selector: Selector::Special(SpecialSelector::Identical | SpecialSelector::NotIdentical),
                ..
            } => by_answer(edges, |edge| {
                let operands = &edge.values[edge.values.len() - 2..];
                self.graph.decide(Test::Identical, operands, |value| self.type_on(edge, value))
            }),
            _ if edges.len() <= MOST_EDGES_APART && self.adds_no_node(instruction) => {
                edges.into_iter().map(|edge| smallvec![edge]).collect()
            }
            _ => smallvec![edges],
        }
    }

    fn adds_no_node(&self, instruction: Instruction) -> bool {
        match instruction {
            Instruction::Load(Variable::Temporary(index))
            | Instruction::Store { variable: Variable::Temporary(index), .. } => {
                !self.current().body.shares(index)
            }
            _ => matches!(instruction, Instruction::Push(_) | Instruction::Pop | Instruction::Duplicate),
        }
    }

    fn by_truth(&self, edges: SmallVec<[Edge; 1]>) -> Groups {
        by_answer(edges, |edge| self.boolean_of(*edge.values.last()?))
    }

    pub(super) fn merge(&mut self, edges: impl IntoIterator<Item = Edge>) -> Path<Edge> {
        let mut edges: SmallVec<[Edge; 4]> = edges.into_iter().collect();
        if edges.len() <= 1 {
            return edges.pop().ok_or(Ended);
        }
        let frequency = edges.iter().map(|edge| edge.frequency).sum();
        let mut merged = Edge { block: self.new_block(frequency), frequency, ..edges[0].clone() };
        Self::merge_facts(&mut merged, &edges[1..]);
        edges.iter().for_each(|edge| self.jump(edge.block, merged.block));
        for index in 0..merged.values.len() {
            let inputs: Arguments = edges.iter().map(|edge| edge.values[index]).collect();
            if inputs.iter().any(|&input| input != inputs[0]) {
                let types = edges.iter().map(|edge| self.type_on(edge, edge.values[index]));
                let known =
                    types.reduce(Type::join).filter(|known| self.is_optimising || known.is_immediate());
                merged.values[index] = self.graph.phi(merged.block, &inputs, Representation::Oop);
                self.graph[merged.values[index]].known = known.unwrap_or(Type::Unknown);
            }
        }
        Ok(merged)
    }

    fn jump(&mut self, from: Block, to: Block) {
        self.here.block = from;
        self.add(Op::Jump, &[]);
        self.graph.link(from, to);
    }

    fn open_loop(&mut self, last_pc: usize) {
        let (header_pc, entry_frequency) = (self.current().pc, self.here.frequency);
        self.stop_at(header_pc, Op::LoopEntry);
        let header = self.graph.block(entry_frequency * TURNS, self.graph[self.here.block].is_cold);
        self.jump(self.here.block, header);
        // What a later turn may write has not been built yet.
        self.last_write = Value(self.graph.nodes.len() as u32 - 1);
        (self.here.block, self.here.frequency) = (header, entry_frequency * TURNS);
        let mut changes = vec![false; self.here.values.len() - ActivationMap::STACK];
        let body = self.current().body.clone();
        for pc in (header_pc..=last_pc).filter(|&pc| body.depth_at(pc).is_some()) {
            let (instruction, _) = self.decode(pc).expect("the method was verified");
            let untouched = body.depth_at(pc).unwrap_or(0) - instruction.stack_effect().0;
            changes.iter_mut().skip(untouched).for_each(|changes| *changes = true);
            if let Instruction::Store { variable: Variable::Temporary(index), .. } = instruction
                && index < changes.len()
            {
                changes[index] = true;
            }
        }
        for (value, _) in
            self.here.values[ActivationMap::STACK..].iter_mut().zip(changes).filter(|&(_, changes)| changes)
        {
            *value = self.graph.phi(header, &[*value], Representation::Oop);
        }
        let open = OpenLoop { header_pc, last_pc, header, values: self.here.values.clone(), entry_frequency };
        self.current_mut().loops.push(open);
    }

    /// Ends this path at the bytecode after the current one.
    pub(super) fn next(&mut self) -> Path {
        self.go_to(self.current().next_pc)
    }

    /// Replaces the top `count` values with `answer`, and goes on to the next bytecode.
    pub(super) fn answer(&mut self, count: usize, answer: Value) -> Path {
        if matches!(self.graph.request.start, crate::request::Start::FastPath(_)) {
            self.add(Op::Return, &[answer]);
            return Err(Ended);
        }
        self.here.values.truncate(self.here.values.len() - count);
        self.here.values.push(answer);
        self.next()
    }

    pub(super) fn go_to(&mut self, target: usize) -> Path {
        let activation = self.current();
        if target <= activation.pc {
            return self.jump_back(target);
        }
        if activation
            .body
            .loops
            .iter()
            .any(|&(header, last)| activation.pc < header && header < target && target <= last)
        {
            return Err(self.refuse(Refusal::IrregularLoop));
        }
        let edge = self.here.clone();
        self.current_mut().pending.entry(target).or_default().push(edge);
        Err(Ended)
    }

    fn jump_back(&mut self, target: usize) -> Path {
        let pc = self.current().pc;
        // Loops that start together are built as one, whose last backward jump serves them all.
        let last = self
            .current()
            .body
            .loops
            .iter()
            .find(|&&(header, _)| header == target)
            .map_or(pc, |&(_, last)| last);
        if last != pc {
            let is_plain = matches!(self.decode(last), Some((Instruction::Jump(_), _)));
            return if is_plain { self.go_to(last) } else { Err(self.refuse(Refusal::IrregularLoop)) };
        }
        self.stop_at(target, Op::Poll);
        // Code that starts in an inner loop comes to the outer one's header from behind.
        let Some(open) = self.current_mut().loops.pop_if(|open| open.header_pc == target) else {
            let edge = self.here.clone();
            self.current_mut().loops.clear();
            self.current_mut().pending.insert(target, smallvec![edge]);
            return Err(Ended);
        };
        self.jump(self.here.block, open.header);
        for (&at_header, &now) in open.values.iter().zip(&self.here.values) {
            if self.graph[open.header].phis.contains(&at_header) {
                self.graph[at_header].arguments.push(now);
            }
        }
        Err(Ended)
    }

    pub(super) fn jump_if(&mut self, condition: bool, target: usize) -> Path {
        let (routine, pc) = (self.current().routine, self.current().pc as u32);
        let (counts, value) = (self.program.branch_counts(routine, pc), self.top(0));
        let [if_false, if_true] = self
            .program
            .records()
            .get::<BranchCounts>(counts)
            .0
            .each_ref()
            .map(|count| count.get() as f32 + 0.5);
        let is_measured = self.current().has_feedback;
        let share_of = |truth: bool| {
            if is_measured { (if truth { if_true } else { if_false }) / (if_true + if_false) } else { 0.5 }
        };
        let leaving =
            self.current().loops.last().filter(|open| target > open.last_pc).map(|open| open.entry_frequency);

        // Where a comparison has already branched, its two edges each stand for the whole.
        let is_decided = self.boolean_of(value).is_some();
        let whole = self.here.frequency * if is_decided { 2.0 } else { 1.0 };
        let (likelier, constant) = (share_of(true) >= 0.5, self.boolean(share_of(true) >= 0.5));
        self.either(Test::Compare(Relation::Equal), &[value, constant], |builder, matches| {
            let truth = matches == likelier;
            if !matches {
                let other = builder.boolean(truth);
                builder.guard(
                    Test::Compare(Relation::Equal),
                    &[value, other],
                    true,
                    ExitReason::NotBoolean,
                )?;
            }
            let frequency = match leaving {
                Some(entry_frequency) if truth == condition => {
                    entry_frequency * (whole / builder.scale()).min(1.0)
                }
                Some(_) => whole,
                None => whole * share_of(truth).max(RARELY),
            };
            builder.set_frequency(frequency, leaving.is_some() && truth == condition);
            builder.here.values.pop();
            if truth == condition { builder.go_to(target) } else { builder.next() }
        })
    }

    /// `^answer`.
    pub(super) fn return_from_home(&mut self, answer: Value, popped: usize) -> Path {
        if let Some(home) = self.current().home.filter(|&home| self.activations.get(home).is_some()) {
            return self.return_from(home, answer);
        }
        // The image sees the pc after the return, and the VM checks it before going on there.
        let closure = self.here.values[ActivationMap::CLOSURE];
        self.here.values.truncate(self.here.values.len() - popped);
        let state = self.state_at(self.current().next_pc, &self.here.values.clone());
        let resumed = self.add(Op::Service(Service::NonLocalReturn), &[closure, answer]);
        self.graph[resumed].state = Some(state);
        self.here.values.push(resumed);
        self.stop_at(self.current().pc, Op::Exit(ExitReason::Interpreted));
        Err(Ended)
    }

    /// Returns from one of the activations that are being built.
    pub(super) fn return_from(&mut self, index: usize, answer: Value) -> Path {
        if index == 0 {
            self.add(Op::Return, &[answer]);
        } else {
            let edge = Edge { values: smallvec![answer], ..self.here.clone() };
            self.activations[index].returns.push(edge);
        }
        Err(Ended)
    }
}
