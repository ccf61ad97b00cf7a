//! Register allocation, in one forward pass over the blocks, hot ones first.
//!
//! A value is stored to its frame slot only when it has to leave its register, on the path where
//! that happens. A merge takes over the registers of its likeliest predecessor and the others adapt,
//! so a call on a cold path costs the hot one nothing. That is what quick code, with a slow path for
//! every operator, needs of an allocator, besides being made quickly.

use simoun_image::frame;
use smallvec::SmallVec;

use super::lists::Lists;
use super::liveness::{Liveness, outgoing};
use super::select::{Address, Operand, Tile};
use super::target::{Overwrites, RegisterFile};
use crate::ir::*;
use crate::maps::Maps;
use crate::request::Refusal;

/// Where an operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(u8),
    /// In words from the frame pointer.
    Frame(i16),
    Memory(Address<u8>),
    Constant(Op),
}

pub enum Step {
    Move { to: Place, from: Place },
    Do { value: Value, result: u8, operands: SmallVec<[Place; 3]>, safepoint: Option<usize> },
}

/// What each register holds. A live value that is in none is in its slot.
#[derive(Clone, Copy, Default)]
pub struct Registers {
    values: [Value; 32],
    used: u32,
    /// Those whose value is not in its slot as well.
    dirty: u32,
}

fn members(mut set: u32) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as u8);
        set &= set.wrapping_sub(1);
        lowest
    })
}

impl Registers {
    #[inline]
    pub fn of(&self, value: Value) -> Option<u8> {
        members(self.used).find(|&register| self.values[register as usize % 32] == value)
    }

    #[inline]
    pub fn held(&self) -> impl Iterator<Item = (u8, Value)> {
        members(self.used).map(|register| (register, self.values[register as usize % 32]))
    }

    pub fn is_dirty(&self, register: u8) -> bool {
        self.dirty >> register & 1 != 0
    }

    pub fn set(&mut self, register: u8, value: Value, is_dirty: bool) {
        self.values[register as usize] = value;
        self.used |= 1 << register;
        self.dirty = self.dirty & !(1 << register) | u32::from(is_dirty) << register;
    }

    #[inline]
    fn release(&mut self, is_done: impl Fn(Value) -> bool) {
        let done = self
            .held()
            .filter(|&(_, value)| is_done(value))
            .fold(0, |set, (register, _)| set | 1 << register);
        (self.used, self.dirty) = (self.used & !done, self.dirty & !done);
    }

    pub fn free(&self, class: u32) -> u32 {
        class & !self.used
    }
}

pub struct Allocator<'graph> {
    pub graph: &'graph Graph,
    pub flow: &'graph Flow,
    pub selected: &'graph Lists<Tile>,
    pub file: RegisterFile,
    pub liveness: Liveness,
    pub registers: Registers,
    /// For each phi, the register that it has or that its inputs have gone to.
    pub preferred: Table<Option<u8>>,
    pub maps: Maps,
    /// The phi that each value flows to.
    destination: Table<Option<Value>>,
    slots: Table<Option<i16>>,
    /// For each slot, the spans of the values that it serves.
    slot_spans: Vec<SmallVec<[(u32, u32); 4]>>,
    steps: Lists<Step>,
    /// These two are empty between blocks, and are kept for their memory.
    aftermaths: Vec<Aftermath>,
    seen: Vec<Value>,
    position: u32,
    around: Option<(u32, u32)>,
    is_live: Table<bool>,
}

pub struct Allocated {
    pub steps: Lists<Step>,
    pub moves: Lists<Step>,
    pub slot_count: usize,
    pub maps: Maps,
}

pub fn run(
    graph: &Graph,
    flow: &Flow,
    layout: &[Block],
    selected: &Lists<Tile>,
    file: RegisterFile,
) -> Result<Allocated, Refusal> {
    let mut allocator = Allocator {
        graph,
        flow,
        selected,
        file,
        liveness: Liveness::of(graph, flow, selected),
        registers: Registers::default(),
        preferred: graph.per_value(None),
        maps: Maps::default(),
        destination: graph.per_value(None),
        slots: graph.per_value(None),
        slot_spans: Vec::new(),
        steps: Lists::new(graph, graph.nodes.len()),
        aftermaths: Vec::new(),
        seen: Vec::new(),
        position: 0,
        around: None,
        is_live: graph.per_value(false),
    };
    flow.order
        .iter()
        .flat_map(|&block| outgoing(graph, block))
        .for_each(|(phi, input)| allocator.destination[input] = Some(phi));
    let (mut before, mut after) = (graph.per_block(Registers::default()), graph.per_block(None));
    for &block in layout {
        before[block] = allocator.registers_on_entry(block, &after);
        allocator.registers = before[block];
        allocator.allocate_block(block);
        allocator.steps.finish(block);
        after[block] = Some(allocator.registers);
    }
    let mut moves = Lists::new(graph, graph.blocks.len());
    for &block in layout {
        if let (&[to], Some(leaving)) = (&graph[block].successors[..], &after[block]) {
            allocator.moves_on_edge((block, leaving), (to, &before[to]), &mut moves);
            moves.finish(block);
        }
    }
    let slot_count = allocator.slot_spans.len();
    if 8 * (slot_count + graph.parameter_count) > frame::HEADROOM / 4 {
        return Err(Refusal::FrameTooLarge);
    }
    Ok(Allocated { steps: allocator.steps, moves, slot_count, maps: allocator.maps })
}

/// What the end of an instruction means for the values around it.
#[derive(Default)]
struct Aftermath {
    dying: SmallVec<[Value; 4]>,
    /// Only where the collector may run.
    live: SmallVec<[Value; 12]>,
    is_result_used: bool,
}

impl Allocator<'_> {
    pub fn class_of(&self, value: Value) -> u32 {
        if self.graph[value].representation == Representation::Float {
            self.file.floats
        } else {
            self.file.general
        }
    }

    /// The extent of the innermost loop that `block` is in.
    pub fn loop_extent(&self, block: Block) -> Option<(u32, u32)> {
        let body = &self.flow.loops[self.flow.innermost[block]?];
        Some((self.liveness.extent[body.header].0, self.liveness.extent[*body.blocks.last()?].1))
    }

    /// A slot is chosen when it is first needed, and shared by values that are never live together.
    pub fn slot(&mut self, value: Value) -> i16 {
        if let Op::Parameter(index) = self.graph[value].op {
            return frame::LAST_ARGUMENT as i16 + (self.graph.parameter_count as i16 - 1 - index as i16);
        }
        *self.slots[value].get_or_insert_with(|| {
            let (first, last) = self.liveness.span[value];
            let place_in = |spans: &[(u32, u32)]| {
                let at = spans.partition_point(|&(_, end)| end < first);
                spans.get(at).is_none_or(|&(start, _)| last < start).then_some(at)
            };
            let found =
                self.slot_spans.iter().enumerate().find_map(|(index, spans)| Some((index, place_in(spans)?)));
            let (index, at) = found.unwrap_or_else(|| {
                self.slot_spans.push(SmallVec::new());
                (self.slot_spans.len() - 1, 0)
            });
            self.slot_spans[index].insert(at, (first, last));
            (frame::FIRST_SPILL as i16).saturating_sub_unsigned(index as u16)
        })
    }

    pub fn place_in(&mut self, registers: &Registers, value: Value) -> Place {
        self.place_given(registers.of(value), value)
    }

    fn place_given(&mut self, register: Option<u8>, value: Value) -> Place {
        match (register, self.graph[value].op) {
            (_, Op::Special(0)) => Place::Register(self.file.nil),
            (Some(register), _) => Place::Register(register),
            (None, op) if op.is_constant() => Place::Constant(op),
            (None, _) => Place::Frame(self.slot(value)),
        }
    }

    pub fn place(&mut self, value: Value) -> Place {
        self.place_given(self.registers.of(value), value)
    }

    fn save(&mut self, register: u8) {
        if self.registers.is_dirty(register) {
            let value = self.registers.values[register as usize];
            let to = Place::Frame(self.slot(value));
            self.steps.push(Step::Move { to, from: Place::Register(register) });
            self.registers.set(register, value, false);
        }
    }

    /// A register for `value`, taken from whatever is wanted latest if none is free.
    fn take_register(&mut self, value: Value, locked: u32) -> u8 {
        let class = self.class_of(value) & !locked;
        let free = self.registers.free(class);
        let hint = self.destination[value].and_then(|phi| self.preferred[phi]).or(self.preferred[value]);
        if free != 0 {
            return hint.filter(|hint| free >> hint & 1 != 0).unwrap_or(free.trailing_zeros() as u8);
        }
        let candidates = self.registers.held().filter(|(register, _)| class >> register & 1 != 0);
        let urgency = |&(register, held): &(u8, Value)| {
            (self.liveness.distance(held, self.position, self.around), !self.registers.is_dirty(register))
        };
        let (victim, evicted) = candidates.max_by_key(urgency).expect("no instruction locks every register");
        self.save(victim);
        self.registers.release(|held| held == evicted);
        victim
    }

    /// Those of the block's tiles, from the last to the first.
    fn find_aftermaths(&mut self, block: Block) {
        let graph = self.graph;
        let leaving =
            graph[block].successors.iter().flat_map(|&to| self.liveness.on_entry[to].iter().copied());
        let seen = &mut self.seen;
        for value in leaving
            .chain(outgoing(graph, block).map(|(_, input)| input))
            .filter(|&value| !graph[value].op.is_constant())
        {
            seen.extend((!std::mem::replace(&mut self.is_live[value], true)).then_some(value));
        }
        for tile in self.selected[block].iter().rev() {
            let op = graph[tile.value].op;
            let mut aftermath = Aftermath {
                is_result_used: std::mem::take(&mut self.is_live[tile.value]),
                ..Aftermath::default()
            };
            let may_collect = op.effect() == Effect::Calls || op == Op::Poll;
            if may_collect {
                seen.retain(|&value| self.is_live[value]);
                aftermath.live.extend_from_slice(seen);
            }
            let mut note_use = |used: Value, is_kept: bool| {
                if !graph[used].op.is_constant() && !std::mem::replace(&mut self.is_live[used], true) {
                    seen.push(used);
                    aftermath.dying.push(used);
                    if is_kept {
                        aftermath.live.push(used);
                    }
                }
            };
            graph.state_uses(tile.value).for_each(|used| note_use(used, may_collect));
            tile.inputs().for_each(|used| note_use(used, false));
            self.aftermaths.push(aftermath);
        }
        // A phi that nothing uses gives its register back at once.
        self.registers.release(|value| !self.is_live[value]);
        seen.drain(..).for_each(|value| self.is_live[value] = false);
    }

    fn allocate_block(&mut self, block: Block) {
        (self.position, self.around) = (self.liveness.extent[block].0, self.loop_extent(block));
        self.find_aftermaths(block);
        for tile in &self.selected[block] {
            let aftermath = self.aftermaths.pop().expect("each tile has one");
            self.position += 1;
            if !matches!(self.graph[tile.value].op, Op::Parameter(_)) {
                self.allocate(tile, &aftermath);
            }
        }
    }

    /// Answers the operands' places, and the registers that those take.
    fn load_operands(&mut self, tile: &Tile) -> (SmallVec<[Place; 3]>, u32) {
        let in_registers = |this: &Self, only_required: bool| {
            let values = tile.operands.iter().flat_map(|operand| operand.values(only_required));
            values
                .filter_map(|value| this.registers.of(value))
                .fold(0, |locked, register| locked | 1 << register)
        };
        let is_variadic = tile.operands.len() > 3;
        let mut locked = in_registers(self, is_variadic);
        for value in tile.operands.iter().flat_map(|operand| operand.values(true)) {
            if let from @ (Place::Frame(_) | Place::Constant(_)) = self.place(value) {
                let register = self.take_register(value, locked);
                self.steps.push(Step::Move { to: Place::Register(register), from });
                self.registers.set(register, value, false);
                locked |= 1 << register;
            }
        }
        (self.places_of(tile), locked)
    }

    fn places_of(&mut self, tile: &Tile) -> SmallVec<[Place; 3]> {
        let places = tile.operands.iter().map(|&operand| match operand {
            Operand::Register(value) | Operand::Anywhere(value) => self.place(value),
            Operand::Memory(Address { base, index, scale, displacement }) => {
                let [base, index] = [base, index]
                    .map(|part| part.map(|value| self.registers.of(value).unwrap_or(self.file.nil)));
                Place::Memory(Address { base, index, scale, displacement })
            }
        });
        places.collect()
    }

    /// The register of an operand that the result may overwrite.
    fn reusable(&self, tile: &Tile, aftermath: &Aftermath) -> Option<u8> {
        let inputs: SmallVec<[Value; 4]> = match tile.overwrites {
            Overwrites::None => return None,
            _ => tile.inputs().collect(),
        };
        let candidates = match tile.overwrites {
            Overwrites::Any => &inputs[..],
            Overwrites::FirstIfDistinct if inputs[1..].contains(&inputs[0]) => return None,
            _ => &inputs[..1],
        };
        let is_spent = |input: &&Value| {
            (aftermath.dying.contains(input) || self.graph[**input].op.is_constant())
                && self.class_of(**input) == self.class_of(tile.value)
        };
        candidates.iter().filter(is_spent).find_map(|&input| self.registers.of(input))
    }

    fn allocate(&mut self, tile: &Tile, aftermath: &Aftermath) {
        let (value, node) = (tile.value, &self.graph[tile.value]);
        let (mut operands, locked) = self.load_operands(tile);
        let mut result = self.file.answer;
        if node.op.effect() == Effect::Calls {
            self.registers.release(|held| !aftermath.live.contains(&held));
            members(self.registers.dirty).for_each(|register| self.save(register));
            self.registers = Registers::default();
        } else if node.representation != Representation::Nothing {
            result = self.reusable(tile, aftermath).unwrap_or_else(|| self.take_register(value, locked));
            // Making room may have sent one of many fields to the frame.
            if operands.len() > 3 {
                operands = self.places_of(tile);
            }
        }
        let safepoint =
            node.state.map(|state| self.record_safepoint(node.op, &self.graph[state], &aftermath.live));
        self.steps.push(Step::Do { value, result, operands, safepoint });
        self.registers.release(|held| aftermath.dying.contains(&held) || self.graph[held].op.is_constant());
        if aftermath.is_result_used {
            self.registers.set(result, value, true);
            if let Some(phi) = self.destination[value] {
                self.preferred[phi].get_or_insert(result);
            }
        }
    }
}
