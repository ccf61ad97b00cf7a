//! What the registers hold where blocks meet, and the moves that make each edge agree.

use smallvec::SmallVec;

use super::allocate::{Allocator, Place, Registers, Step};
use super::lists::Lists;
use super::liveness::outgoing;
use crate::ir::*;

/// A loop leaves this many registers of each kind for the values that it computes.
const WORKING_REGISTERS: u32 = 3;

/// Each is to a place, from a place.
type Moves = SmallVec<[(Place, Place); 16]>;

impl Allocator<'_> {
    /// `after` has the registers at the end of each block that has been allocated.
    pub fn registers_on_entry(&mut self, block: Block, after: &Table<Option<Registers>>) -> Registers {
        let graph = self.graph;
        let known =
            || graph[block].predecessors.iter().filter_map(|&from| Some((from, after[from].as_ref()?)));
        let Some((likeliest, &arriving)) =
            known().max_by(|(a, _), (b, _)| graph[*a].frequency.total_cmp(&graph[*b].frequency))
        else {
            return Registers::default();
        };
        let mut registers = Registers::default();
        for (register, value) in
            arriving.held().filter(|&(_, value)| self.liveness.is_live_into(block, value))
        {
            let is_dirty =
                known().any(|(_, other)| other.of(value).is_some_and(|register| other.is_dirty(register)));
            registers.set(register, value, is_dirty);
        }
        let (around, start) = (self.loop_extent(block), self.liveness.extent[block].0);
        let body = self.flow.loop_headed_by(block);
        if body.is_some() {
            registers = Registers::default();
        }
        let mut phis: SmallVec<[(Value, Value); 8]> =
            outgoing(graph, likeliest).filter(|_| !graph[block].phis.is_empty()).collect();
        phis.sort_by_key(|&(phi, _)| self.liveness.distance(phi, start, around));
        for (phi, input) in phis {
            // One that only states want is better off in the frame than in a register that a loop could use.
            let is_wanted = self.liveness.distance(phi, start, around) != u32::MAX;
            self.preferred[phi] = self.give_register(
                &mut registers,
                phi,
                arriving.of(input),
                if is_wanted { 1 } else { 5 },
                true,
            );
        }
        if let Some((_, extent)) = body.filter(|body| !self.makes_calls(body)).zip(around) {
            let mut invariants: Vec<Value> = self.liveness.on_entry[block]
                .iter()
                .copied()
                .filter(|&value| self.liveness.is_used_within(value, extent))
                .collect();
            invariants.sort_by_key(|&value| self.liveness.distance(value, start, around));
            for value in invariants {
                self.give_register(&mut registers, value, arriving.of(value), WORKING_REGISTERS, false);
            }
        }
        registers
    }

    /// Unless that would leave fewer than `spare` free.
    fn give_register(
        &self,
        registers: &mut Registers,
        value: Value,
        hint: Option<u8>,
        spare: u32,
        is_dirty: bool,
    ) -> Option<u8> {
        let free = Some(registers.free(self.class_of(value))).filter(|free| free.count_ones() > spare)?;
        let register = hint.filter(|hint| free >> hint & 1 != 0).unwrap_or(free.ilog2() as u8);
        registers.set(register, value, is_dirty);
        Some(register)
    }

    /// On most of its turns, that is. Registers do not outlast a call.
    fn makes_calls(&self, body: &Loop) -> bool {
        let is_usual = |block: Block| {
            !self.graph[block].is_cold
                && self.graph[block].frequency > self.graph[body.header].frequency / 2.0
        };
        let mut tiles =
            body.blocks.iter().filter(|&&block| is_usual(block)).flat_map(|&block| &self.selected[block]);
        tiles.any(|tile| self.graph[tile.value].op.effect() == Effect::Calls)
    }

    pub fn moves_on_edge(
        &mut self,
        (from, leaving): (Block, &Registers),
        (to, entering): (Block, &Registers),
        steps: &mut Lists<Step>,
    ) {
        let mut moves = Moves::new();
        for (register, value) in leaving.held().filter(|&(register, _)| leaving.is_dirty(register)) {
            if self.liveness.is_live_into(to, value)
                && entering.of(value).is_none_or(|there| !entering.is_dirty(there))
            {
                moves.push((Place::Frame(self.slot(value)), Place::Register(register)));
            }
        }
        for (register, value) in entering.held() {
            if self.liveness.is_live_into(to, value) {
                moves.push((Place::Register(register), self.place_in(leaving, value)));
            }
        }
        for (phi, input) in outgoing(self.graph, from) {
            moves.push((self.place_in(entering, phi), self.place_in(leaving, input)));
        }
        moves.retain(|(to, from)| to != from);
        in_sequence(moves, Place::Register(self.file.aside), steps);
    }
}

/// Orders moves that are meant to happen at once.
fn in_sequence(mut moves: Moves, aside: Place, steps: &mut Lists<Step>) {
    while let Some(&(_, blocked)) = moves.first() {
        let (to, from) = match moves.iter().position(|&(to, _)| moves.iter().all(|&(_, from)| from != to)) {
            Some(ready) => moves.swap_remove(ready),
            None => {
                moves.iter_mut().filter(|(_, from)| *from == blocked).for_each(|(_, from)| *from = aside);
                (aside, blocked)
            }
        };
        steps.push(Step::Move { to, from });
    }
}
